//! What `stats` and `replay` tell a person. A [`Report`] is worded once, and then printed or written as a page.

mod html;
pub mod table;

use std::io::{self, Write};

use tokenless_core::replay::{Example, Replay};
use tokenless_core::stats::{Breakdown, Summary, Tally, percent};

use self::table::Column::{Detail, Figure, Text};
use self::table::{Row, Table};
use crate::terminal::{Brush, counted, grouped};

/// How many before and after views a page holds, if it is asked for any.
pub const EXAMPLES: usize = 10;

/// A breakdown names this many, and adds up the rest.
const MAX_ROWS: usize = 10;

const CAVEAT: &str = "Counts are o200k tokens; your model's may differ. Tool output is only part of a bill.";

pub struct Report<'a> {
    summary: &'a Summary,
    /// Such as "Saved".
    verb: &'static str,
    /// What the headline rests on, in sentences.
    basis: Vec<String>,
    tables: Vec<Table>,
    pub examples: &'a [Example],
}

impl<'a> Report<'a> {
    pub fn of_stats(summary: &'a Summary, of_dry_runs: bool) -> Self {
        let Summary { tool_output: total, dry_run, .. } = summary;
        let mut basis = vec![before_and_after(total)];
        if !of_dry_runs {
            let failed = total.retrieve_misses + total.retrieve_errors;
            basis.push(format!(
                "Net of {} read back in {}{}.",
                counted(total.retrieved_tokens, "token"),
                counted(total.retrieve_hits + failed, "retrieval"),
                if failed > 0 { format!(", of which {} failed", grouped(failed)) } else { String::new() },
            ));
        }
        if summary.dry_run_records_excluded > 0 {
            let (calls, share) = (counted(dry_run.records, "dry run"), dry_run.net_percent());
            basis.push(format!("Not counted: {calls}, which would have saved {share:.1}% (see --dry-run)."));
        }
        let verb = if of_dry_runs { "Would have saved" } else { "Saved" };
        if let Some(schemas) = summary.by_operation.get("compress-schema") {
            basis.push(format!("Not counted: {} saved on tool definitions.", counted(schemas.tokens_saved(), "token")));
        }
        Self { summary, verb, basis, tables: breakdowns(summary, !of_dry_runs), examples: &[] }
    }

    pub fn of_replay(replay: &'a Replay) -> Self {
        let summary = &replay.summary;
        let mut basis = vec![
            before_and_after(&summary.tool_output),
            format!(
                "Replayed from {}. Any original that the agent retrieved would lower this.",
                counted(replay.transcripts as i64, "transcript")
            ),
        ];
        if summary.by_agent.contains_key("codex") {
            basis.push("Codex lets Tokenless replace only direct MCP results; its other output saves nothing.".into());
        }
        let asides = [
            (replay.copied_results, "Counted once:", "result", " that a fork had copied"),
            (replay.skipped_lines, "Skipped", "unreadable line", ""),
            (replay.unreadable.len(), "Skipped", "unreadable file", ""),
        ];
        for (number, verb, thing, rest) in asides.into_iter().filter(|(number, ..)| *number > 0) {
            basis.push(format!("{verb} {}{rest}.", counted(number as i64, thing)));
        }
        let mut tables = breakdowns(summary, false);
        tables.insert(2, largest_of("Shell program", &replay.by_program, false));
        let unhandled = replay.largest_unhandled.iter().map(|result| {
            let call = format!("{} {}", result.tool_name, result.subject);
            vec![call.trim_end().to_owned(), grouped(result.tokens), result.reason.to_owned()]
        });
        tables.push(Table::new(&[Text("Largest unchanged result"), Figure("Tokens"), Text("Why")], unhandled));
        Self { summary, verb: "Would have saved", basis, tables, examples: &replay.examples }
    }

    pub fn print(&self, out: &mut impl Write) -> io::Result<()> {
        let brush = Brush::new(true);
        let headline = format!("{} {:.1}% {}", self.verb, self.summary.tool_output.net_percent(), self.headline_end());
        writeln!(out, "{}\n{}", brush.bold(&headline), self.basis.join("\n"))?;
        for table in self.tables() {
            writeln!(out)?;
            table.print(out, brush)?;
        }
        writeln!(out, "\n{}", brush.dim(CAVEAT))
    }

    fn headline_end(&self) -> String {
        let total = &self.summary.tool_output;
        format!(
            "of all tool output: {} of {}.",
            grouped(total.net_tokens_saved()),
            counted(total.before_tokens, "token")
        )
    }

    fn tables(&self) -> impl Iterator<Item = &Table> {
        self.tables.iter().filter(|table| !table.rows.is_empty())
    }
}

fn before_and_after(total: &Tally) -> String {
    format!(
        "{}, {} of them changed: {} tokens before, {} after.",
        counted(total.records, "result"),
        grouped(total.views),
        grouped(total.before_tokens),
        grouped(total.after_tokens)
    )
}

fn breakdowns(summary: &Summary, with_follow_ups: bool) -> Vec<Table> {
    vec![
        largest_of("Host", &summary.by_agent, false),
        largest_of("Tool", &summary.by_tool, false),
        largest_of("Kind of view", &summary.by_kind, with_follow_ups),
        table_of("Day", summary.by_day.iter().rev().collect(), false),
        largest_of("Conversation", &summary.by_session, false),
    ]
}

fn largest_of(heading: &'static str, breakdown: &Breakdown, with_follow_ups: bool) -> Table {
    let mut groups: Vec<_> = breakdown.iter().collect();
    groups.sort_by_key(|(_, tally)| -tally.before_tokens);
    table_of(heading, groups, with_follow_ups)
}

fn table_of(heading: &'static str, groups: Vec<(&String, &Tally)>, with_follow_ups: bool) -> Table {
    let mut columns = vec![Text(heading), Detail("Results"), Figure("Tokens"), Detail("Saved"), Figure("Saved %")];
    if with_follow_ups {
        columns.extend([Figure("Retrieved"), Figure("Re-run")]);
    }
    let (others, mut rest) = (format!("({} more)", groups.len().saturating_sub(MAX_ROWS)), Tally::default());
    let mut groups: Vec<_> = groups.into_iter().filter(|(_, tally)| **tally != Tally::default()).collect();
    // There are few kinds, and each one's follow-ups matter.
    if groups.len() > MAX_ROWS + 1 && !with_follow_ups {
        groups.drain(MAX_ROWS..).for_each(|(_, tally)| rest += tally);
        groups.push((&others, &rest));
    }
    let row = |(name, tally): (&String, &Tally)| {
        let mut cells = vec![name.clone()];
        cells.extend([tally.records, tally.before_tokens, tally.net_tokens_saved()].map(grouped));
        cells.push(share(tally.net_tokens_saved(), tally.before_tokens));
        if with_follow_ups {
            cells.extend([tally.retrieved_views, tally.rerun_views].map(|views| share(views, tally.views)));
        }
        Row { cells, bar: (*name != others).then(|| (tally.before_tokens, tally.net_tokens_saved())) }
    };
    Table { columns, rows: groups.into_iter().map(row).collect() }
}

pub fn share(part: i64, whole: i64) -> String {
    if whole == 0 { "-".to_owned() } else { format!("{:.1}%", percent(part, whole)) }
}
