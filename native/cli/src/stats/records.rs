//! `tokenless stats list` and `show`: single calls.

use std::io::Write;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use tokenless_core::stats::{Mode, Record, Shown};

use crate::failure::Outcome;
use crate::report::share;
use crate::report::table::Column::{Figure, Text};
use crate::report::table::Table;
use crate::terminal::{Brush, grouped, visible};

pub const NOTHING_YET: &str =
    "No calls are on record. `tokenless replay` shows what past conversations would have saved.";

pub fn list(out: &mut impl Write, records: &[Record]) -> Outcome {
    if records.is_empty() {
        return Ok(writeln!(out, "{NOTHING_YET}")?);
    }
    let columns = [
        Figure("ID"),
        Text("Time"),
        Text("Host"),
        Text("Tool"),
        Figure("Before"),
        Figure("After"),
        Figure("Saved %"),
        Text("Conversation"),
        Text("View"),
    ];
    let rows = records.iter().map(|record| {
        let Record { tally, .. } = record;
        let marks = [
            (record.mode == Mode::DryRun, "(dry run)"),
            (tally.retrieved_views > 0, "(retrieved)"),
            (tally.rerun_views > 0, "(re-run)"),
        ];
        let marks = marks.into_iter().filter_map(|(applies, mark)| applies.then_some(mark));
        vec![
            record.id.to_string(),
            local_time(record.timestamp),
            record.agent_id.clone(),
            record.tool_name.clone(),
            grouped(tally.before_tokens),
            grouped(tally.after_tokens),
            share(tally.tokens_saved(), tally.before_tokens),
            record.session_id.clone().unwrap_or_else(|| "-".to_owned()),
            marks.chain(record.applied_operations.iter().map(String::as_str)).collect::<Vec<_>>().join(" "),
        ]
    });
    Ok(Table::new(&columns, rows).print(out, Brush::new(true))?)
}

pub fn show(out: &mut impl Write, shown: &Shown) -> Outcome {
    list(out, std::slice::from_ref(&shown.record))?;
    for (side, text) in [("Before", &shown.before_text), ("After", &shown.after_text)] {
        let text = text.as_ref().map_or_else(|| format!("[Not shown: {}]", shown.absence()), |it| visible(it, "\n\t"));
        let heading = Brush::new(true).bold(&format!("=== {side} ==="));
        writeln!(out, "\n{heading}\n{}", text.strip_suffix('\n').unwrap_or(&text))?;
    }
    Ok(())
}

pub fn local_time(time: Timestamp) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime("%F %T").to_string()
}
