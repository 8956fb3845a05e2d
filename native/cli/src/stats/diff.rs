//! `tokenless stats diff`: what compression changed.

use std::io::Write;

use anstyle::{AnsiColor, Style};
use clap::{ArgGroup, Args};
use tokenless_core::stats::{Chain, DiffOptions, DiffScope, LineKind, Mode, Sort, Stats, TextDiff};

use super::print_json;
use crate::failure::Outcome;
use crate::report::share;
use crate::report::table::Column::{Figure, Text};
use crate::report::table::Table;
use crate::terminal::{Brush, grouped, visible};

#[derive(Args)]
#[command(group = ArgGroup::new("scope").required(true).args(["record_id", "session"]))]
pub struct Diff {
    /// As `stats list` gives it
    record_id: Option<i64>,
    /// An overview of this conversation
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only this call of the conversation, with its text
    #[arg(long, value_name = "ID", requires = "session", conflicts_with = "record_id")]
    tool_use_id: Option<String>,
    /// How many calls an overview holds
    #[arg(short, long, value_name = "N", default_value_t = DiffOptions::default().limit)]
    limit: usize,
    /// The order of an overview
    #[arg(long, value_parser = ["saved", "time"], default_value = "saved")]
    sort: String,
    /// Unchanged lines around each change
    #[arg(short = 'U', long, value_name = "N", default_value_t = DiffOptions::default().context)]
    context: usize,
    /// No colour, even on a terminal
    #[arg(long)]
    no_color: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Diff {
    pub fn run(self, stats: Stats, out: &mut impl Write) -> Outcome {
        let session_id = self.session.unwrap_or_default();
        let scope = match (self.record_id, self.tool_use_id) {
            (Some(record_id), _) => DiffScope::Record { record_id },
            (None, Some(tool_use_id)) => DiffScope::ToolUse { session_id, tool_use_id },
            (None, None) => DiffScope::Session { session_id },
        };
        let sort = if self.sort == "time" { Sort::Time } else { Sort::Saved };
        let diff = stats.diff(scope, &DiffOptions { limit: self.limit, sort, context: self.context })?;
        if self.json {
            return print_json(out, &diff);
        }
        let brush = Brush::new(!self.no_color);
        overview(&diff.chains).print(out, brush)?;
        diff.chains.iter().filter_map(|chain| chain.diff.as_ref()).try_for_each(|diff| print_lines(out, diff, brush))
    }
}

fn overview(chains: &[Chain]) -> Table {
    let columns = [
        Figure("ID"),
        Text("Tool"),
        Text("Call"),
        Text("Mode"),
        Figure("Before"),
        Figure("After"),
        Figure("Saved"),
        Figure("Saved %"),
        Figure("Retrieved"),
    ];
    let rows = chains.iter().map(|chain| {
        let sizes = chain.sizes;
        vec![
            chain.stages[0].record_id.to_string(),
            chain.tool_name.clone(),
            chain.tool_use_id.clone().unwrap_or_else(|| "-".to_owned()),
            if chain.mode == Mode::DryRun { "dry-run" } else { "active" }.to_owned(),
            grouped(sizes.before_tokens),
            grouped(sizes.after_tokens),
            grouped(sizes.saved_tokens),
            share(sizes.saved_tokens, sizes.before_tokens),
            grouped(sizes.retrieved_tokens),
        ]
    });
    Table::new(&columns, rows)
}

fn print_lines(out: &mut impl Write, diff: &TextDiff, brush: Brush) -> Outcome {
    if let Some(reason) = diff.omitted_reason {
        return Ok(writeln!(out, "\n[No diff: {reason}]")?);
    }
    writeln!(out, "\n{}\n{}", brush.bold("--- before"), brush.bold("+++ after"))?;
    for hunk in &diff.hunks {
        let place = format!("@@ -{},{} +{},{} @@", hunk.old_start, hunk.old_len, hunk.new_start, hunk.new_len);
        writeln!(out, "{}", brush.paint(AnsiColor::Cyan.on_default(), &place))?;
        for line in &hunk.lines {
            let (sign, style) = match line.kind {
                LineKind::Context => (' ', Style::new()),
                LineKind::Delete => ('-', AnsiColor::Red.on_default()),
                LineKind::Insert => ('+', AnsiColor::Green.on_default()),
            };
            writeln!(out, "{}", brush.paint(style, &format!("{sign}{}", visible(&line.text, "\t"))))?;
        }
    }
    if diff.truncated {
        writeln!(out, "[More follows: `tokenless stats show` has the whole text]")?;
    }
    Ok(())
}
