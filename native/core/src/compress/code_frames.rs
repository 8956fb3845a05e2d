//! Source that a compiler or a test runner quotes around a fault.
//!
//! The line at fault, the labels on it and any suggested code stay. The lines around it, the gutter and the carets
//! go, as does help text that was already given.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::doc::Doc;
use super::scan::{contains_any, digits, hash, is_blank, starts_with_any};
use crate::protocol::Technique::DiagnosticGrouping;

/// How far the rows of carets under one line are followed.
const MAX_STACK: usize = 8;

/// A line of a frame.
#[derive(Clone, Copy, PartialEq)]
pub enum Row<'a> {
    /// Quoted source. `marked`: the tool points at it with a sign in the gutter.
    Source {
        text: &'a str,
        marked: bool,
    },
    /// Source that a fix adds or takes away.
    Change {
        text: &'a str,
        adds: bool,
    },
    /// Carets, with whatever is written beside them.
    Pointer {
        label: &'a str,
    },
    Gutter,
}

pub fn trim(doc: &mut Doc) {
    let mut quoted = FxHashSet::default();
    let mut at = 0;
    while at < doc.all().end {
        let length = (at..).take_while(|&at| doc.open(at).and_then(row).is_some()).count();
        if length > 0 {
            trim_frame(doc, at..at + length, &mut quoted);
        } else if doc.open(at).is_some_and(is_bare_pointer) && at > 0 && !is_blank(doc.text(at - 1)) {
            let carets = doc.kind("caret lines", DiagnosticGrouping);
            doc.trim(at, carets);
        }
        at += length.max(1);
    }
    trim_repeated_help(doc);
}

pub fn row(line: &str) -> Option<Row<'_>> {
    let text = line.trim_start_matches(' ');
    let (marked, text) = text.strip_prefix("> ").map_or((false, text), |rest| (true, rest.trim_start()));
    let (numbered, rest) = digits(text).map_or((false, text), |(_, rest)| (true, rest));
    let gutter = rest.trim_start_matches(' ');
    let Some(body) = gutter.strip_prefix(['|', '│']) else {
        let is_change = numbered && gutter.len() + 1 == rest.len()
            || !numbered && text.len() + 2 <= line.len() && gutter.starts_with('-');
        let text = gutter
            .strip_prefix(['+', '-', '~'])
            .filter(|text| is_change && (text.is_empty() || text.starts_with(' ')))?;
        return Some(Row::Change { text, adds: !gutter.starts_with('-') });
    };
    if numbered {
        return Some(Row::Source { text: body, marked });
    }
    let label = body.trim_start_matches([' ', '\t', '^', '~', '|', '_', '/', '-', '+', '─']);
    let art = &body[..body.len() - label.len()];
    match label {
        _ if text.len() == line.len() => None,
        _ if body.trim_matches([' ', '|']).is_empty() => Some(Row::Gutter),
        // Only a space ends the art: `-1` and `_name` are words.
        _ if label.is_empty() || art.ends_with(' ') => Some(Row::Pointer { label }),
        _ => Some(Row::Pointer { label: body.trim_start() }),
    }
}

pub fn is_bare_pointer(line: &str) -> bool {
    line.ends_with(['^', '~']) && line.contains(['^', ' ']) && line.bytes().all(|byte| b" \t^~".contains(&byte))
}

fn trim_frame(doc: &mut Doc, lines: Range<usize>, quoted: &mut FxHashSet<u64>) {
    enum Verdict {
        Context,
        Carets,
        Gutter,
        Label(String),
    }
    let rows: Vec<Row> = lines.clone().filter_map(|at| row(doc.text(at))).collect();
    // A table has bars and numbers too, but nothing in it points or suggests.
    let points = |at: usize| {
        matches!(rows[at - lines.start], Row::Pointer { .. })
            && doc.text(at).split_once(['|', '│']).is_some_and(|(_, art)| {
                art.trim_start_matches([' ', '\t', '|', '_']).starts_with(['^', '~', '+']) || art.contains(" --")
            })
    };
    let has_source = rows.iter().any(|row| matches!(row, Row::Source { .. } | Row::Change { adds: true, .. }));
    let suggests = rows.contains(&Row::Gutter) && rows.iter().any(|row| matches!(row, Row::Change { .. }));
    if !has_source || !suggests && !lines.clone().any(points) {
        return;
    }
    let is_art = |row: &&Row| matches!(row, Row::Pointer { .. } | Row::Gutter);
    let is_stacked = |index: usize| {
        let around = rows[..index]
            .iter()
            .rev()
            .take(MAX_STACK)
            .take_while(is_art)
            .chain(rows[index + 1..].iter().take(MAX_STACK).take_while(is_art));
        around.into_iter().any(|row| matches!(row, Row::Pointer { .. }))
    };
    let mut verdicts = Vec::new();
    for (index, (at, row)) in lines.clone().zip(&rows).enumerate() {
        let pointed_at = matches!(rows.get(index + 1), Some(Row::Pointer { .. }));
        match *row {
            // A slash opens a fault that spans several lines.
            Row::Source { text, marked } if marked || pointed_at || text.starts_with(" / ") => {
                quoted.insert(hash(text.trim()));
            }
            Row::Source { .. } => verdicts.push((at, Verdict::Context)),
            Row::Change { text, adds: false } if quoted.contains(&hash(text.trim())) => {
                verdicts.push((at, Verdict::Context))
            }
            Row::Change { .. } => {}
            // Where several rows point into one line, only their alignment says which label belongs to what.
            Row::Pointer { .. } if is_stacked(index) => {}
            Row::Pointer { label: "" } => verdicts.push((at, Verdict::Carets)),
            Row::Pointer { label } => verdicts.push((at, Verdict::Label(format!(" | {label}")))),
            Row::Gutter => verdicts.push((at, Verdict::Gutter)),
        }
    }
    let (context, carets) = (doc.kind("source lines", DiagnosticGrouping), doc.kind("caret lines", DiagnosticGrouping));
    for (at, verdict) in verdicts {
        match verdict {
            Verdict::Context => doc.trim(at, context),
            Verdict::Carets => doc.trim(at, carets),
            Verdict::Gutter => doc.remove(at, DiagnosticGrouping),
            Verdict::Label(label) => doc.rewrite(at, label, DiagnosticGrouping),
        }
    }
}

/// A note that gives types or introduces code belongs to its own diagnostic, however often it recurs.
fn trim_repeated_help(doc: &mut Doc) {
    let kind = doc.kind("repeated hints", DiagnosticGrouping);
    let mut given = FxHashSet::default();
    for at in doc.all() {
        let Some(text) = doc.open(at).map(|line| line.trim_start_matches([' ', '='])) else { continue };
        let is_help = starts_with_any(text, &["help: ", "note: ", "hint: "])
            && !contains_any(text, &["expected", "found", "required", "unsafe"]);
        let next = doc.text(at + 1);
        if is_help
            && row(next).is_none()
            && !next.starts_with("     ")
            && !next.contains("--> ")
            && !given.insert(hash(text))
        {
            doc.trim(at, kind);
        }
    }
}
