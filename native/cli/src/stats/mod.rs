//! `tokenless stats`: what was saved.

mod diff;
mod records;
mod switch;

use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Subcommand, value_parser};
use serde::Serialize;
use tokenless_core::replay::Example;
use tokenless_core::stats::{Comparison, Filter, Shown};
use tokenless_core::wire;

use crate::StashFlag;
use crate::failure::Outcome;
use crate::report::table::Column::{Figure, Text};
use crate::report::table::Table;
use crate::report::{EXAMPLES, Report, share};
use crate::terminal::{Brush, grouped};

#[derive(Subcommand)]
pub enum Stats {
    /// Tokens saved as a share of all tool output, net of retrievals
    Summary {
        /// Only the latest N calls
        #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
        limit: Option<u32>,
        /// Only this conversation
        #[arg(long, value_name = "ID")]
        session: Option<String>,
        /// The dry runs, which are otherwise left out
        #[arg(long)]
        dry_run: bool,
        /// Compare a conversation without compression to one with it
        #[arg(long, num_args = 2, value_names = ["BASELINE_SESSION", "TOKENLESS_SESSION"])]
        #[arg(action = clap::ArgAction::Set, conflicts_with_all = ["session", "dry_run"])]
        compare: Vec<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// The latest calls
    List {
        #[arg(short, long, value_name = "N", default_value_t = 20)]
        limit: u32,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// One call's text, before and after
    Show {
        /// As `stats list` gives it
        id: i64,
        /// Print JSON, with the text exactly as it was
        #[arg(long)]
        json: bool,
    },
    /// What changed in one call, or in the calls of a conversation
    Diff(diff::Diff),
    /// Write the summary as an HTML page that stands alone
    Report {
        /// Where to write it; `-` is standard output
        #[arg(short, long, value_name = "FILE", default_value = "tokenless-report.html")]
        output: PathBuf,
        /// Show the largest results before and after
        #[arg(long)]
        include_text: bool,
    },
    /// Whether calls are recorded, and when the last one was
    Status {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Record calls
    Enable,
    /// Stop recording calls
    Disable,
    /// Delete all statistics
    Clear {
        /// Do not ask first
        #[arg(short, long)]
        yes: bool,
    },
}

impl Stats {
    pub fn run(self, out: &mut impl Write) -> Outcome {
        let engine = StashFlag::default().engine()?;
        let stats = engine.stats();
        match self {
            Self::Summary { compare, limit, json, .. } if !compare.is_empty() => {
                let comparison = stats.compare(&compare[0], &compare[1], limit)?;
                for warning in &comparison.warnings {
                    writeln!(io::stderr(), "tokenless: {warning}, so the comparison may mislead")?;
                }
                if json { print_json(out, &comparison) } else { print_comparison(out, &comparison) }
            }
            Self::Summary { limit, session, dry_run, json, .. } => {
                let summary = stats.summary(&Filter { limit, session, dry_run })?;
                if json {
                    print_json(out, &summary)
                } else if summary.by_operation.is_empty() && summary.dry_run.records == 0 {
                    Ok(writeln!(out, "{}", records::NOTHING_YET)?)
                } else {
                    Ok(Report::of_stats(&summary, dry_run).print(out)?)
                }
            }
            Self::List { limit, json: true } => print_json(out, &stats.list(limit)?),
            Self::List { limit, .. } => records::list(out, &stats.list(limit)?),
            Self::Show { id, json: true } => print_json(out, &stats.show(id)?),
            Self::Show { id, .. } => records::show(out, &stats.show(id)?),
            Self::Diff(command) => command.run(stats, out),
            Self::Report { output, include_text } => {
                let summary = stats.summary(&Filter::default())?;
                let largest = if include_text { stats.largest(EXAMPLES)? } else { Vec::new() };
                let examples: Vec<_> = largest.into_iter().filter_map(example).collect();
                let mut report = Report::of_stats(&summary, false);
                report.examples = &examples;
                report.save(&output, out)
            }
            Self::Status { json } => switch::status(out, &engine, json),
            Self::Enable => switch::set(out, true),
            Self::Disable => switch::set(out, false),
            Self::Clear { yes } => {
                if !yes && !confirmed("Delete all statistics?")? {
                    return Ok(writeln!(out, "Cancelled.")?);
                }
                stats.clear()?;
                Ok(writeln!(out, "Statistics cleared.")?)
            }
        }
    }
}

pub fn print_json(out: &mut impl Write, value: &impl Serialize) -> Outcome {
    Ok(writeln!(out, "{}", wire::to_json(value)?)?)
}

fn print_comparison(out: &mut impl Write, comparison: &Comparison) -> Outcome {
    let Comparison { baseline_by_operation: baseline, tokenless_by_operation: tokenless, .. } = comparison;
    let row = |name: &str, before: i64, after: i64| {
        vec![name.to_owned(), grouped(before), grouped(after), grouped(before - after), share(before - after, before)]
    };
    let names: std::collections::BTreeSet<_> = baseline.keys().chain(tokenless.keys()).collect();
    let rows = names.into_iter().map(|name| {
        let [before, after] = [baseline, tokenless].map(|side| side.get(name).copied().unwrap_or(0));
        row(name, before, after)
    });
    let total = row("Total", comparison.baseline_tokens, comparison.tokenless_tokens);
    let columns = [Text("Operation"), Figure("Baseline"), Figure("Tokenless"), Figure("Saved"), Figure("Saved %")];
    Ok(Table::new(&columns, rows.chain([total])).print(out, Brush::new(true))?)
}

fn example(Shown { record, before_text, after_text }: Shown) -> Option<Example> {
    Some(Example {
        subject: format!("record {}", record.id),
        tool_name: record.tool_name,
        before_tokens: record.tally.before_tokens,
        after_tokens: record.tally.after_tokens,
        before_text: before_text?,
        after_text: after_text?,
    })
}

fn confirmed(question: &str) -> io::Result<bool> {
    write!(io::stderr(), "{question} [y/N] ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
