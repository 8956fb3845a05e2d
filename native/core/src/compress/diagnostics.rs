//! Diagnostics that say the same thing are given once, with every other location after the first:
//!
//! ```text
//! app/refund.py:19: error: Function is missing a type annotation
//!   also in app/: refund.py:30 tax.py:8
//! ```
//!
//! Only an unbroken list of diagnostics is grouped, so that none is parted from the test or the step that it is about.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::code_frames::{self, Row};
use super::doc::Doc;
use super::scan::{digits, indent, is_blank, split_folder, starts_with_any};
use crate::protocol::Technique::DiagnosticGrouping;

const LOCATIONS_PER_LINE: usize = 12;

/// A shorter path, or one that fewer diagnostics share, stays on each of them.
const MIN_HEADING_BYTES: usize = 20;
const MIN_UNDER_HEADING: usize = 3;

struct Diagnostic {
    /// From any line that only introduces it to the end of its details.
    lines: Range<usize>,
    path: String,
    position: String,
    /// Its message and details, without quoted source. Diagnostics with the same words are grouped.
    words: String,
    /// Its lines that quote or introduce the source at its own location.
    source: Vec<usize>,
}

pub fn group(doc: &mut Doc) {
    let mut list = Vec::new();
    // The path above rows that give only `line:column`, and all such headings of the list.
    let mut heading: Option<usize> = None;
    let mut headings = Vec::new();
    let mut at = 0;
    while at <= doc.all().end {
        if let Some(diagnostic) = read(doc, at, heading) {
            at = diagnostic.lines.end;
            list.push(diagnostic);
            continue;
        }
        if doc.open(at).is_some_and(is_path) && doc.open(at + 1).and_then(indented_position).is_some() {
            heading = Some(at);
            headings.push(at);
        } else if at == doc.all().end || doc.is_shown(at) && !is_blank(doc.text(at)) {
            merge(doc, &std::mem::take(&mut list));
            headings.drain(..).for_each(|heading| tidy_rows(doc, heading));
            heading = None;
        }
        at += 1;
    }
}

fn read(doc: &Doc, start: usize, heading: Option<usize>) -> Option<Diagnostic> {
    let introduces = |line: &str| line.ends_with(':') && line.contains(": In ");
    let at = start + usize::from(introduces(doc.open(start)?));
    let line = doc.open(at)?;
    let arrow = doc.open(at + 1).and_then(|next| next.trim_start().strip_prefix("--> ")).and_then(location);
    let (path, position, message, details) = match (arrow, heading.zip(indented_position(line))) {
        (Some((path, position, "")), _) => (path, position, line.to_owned(), at + 2),
        (_, Some((heading, (position, message)))) => {
            (doc.text(heading), position, message.split_whitespace().collect::<Vec<_>>().join(" "), at + 1)
        }
        _ => {
            let (level, rest) = line
                .split_once("] ")
                .filter(|(level, _)| level.starts_with('[') && level.len() < 10)
                .unwrap_or(("", line));
            let (path, position, message) = location(rest.trim_start())
                .filter(|(.., message)| message.starts_with(' ') && !message.starts_with(" in "))?;
            (path, position, format!("{level}{message}"), at + 1)
        }
    };
    // A note is about the diagnostic above it, and must stay there.
    if message.starts_with(" note:") || !message.trim().contains(' ') {
        return None;
    }
    let is_detail = |next: usize| {
        let text = doc.text(next);
        let is_own = location(text.trim_start())
            .map_or(indented_position(text).is_none(), |(.., message)| message.starts_with(" note:"));
        !doc.is_exact(next)
            && !is_blank(text)
            && is_own
            && (arrow.is_some()
                || indent(text) > indent(line)
                || text.contains(": note:")
                || starts_with_any(text, &["help:", "note:"]))
    };
    let end = (details..doc.all().end).find(|&next| !is_detail(next)).unwrap_or(doc.all().end);
    let (mut words, mut source) = (message, (start..at).collect::<Vec<_>>());
    for detail in (details..end).filter(|&detail| doc.is_shown(detail)) {
        let text = doc.text(detail);
        match code_frames::row(text) {
            Some(Row::Source { .. } | Row::Change { .. } | Row::Gutter | Row::Pointer { label: "" }) => {
                source.push(detail)
            }
            None if code_frames::is_bare_pointer(text) || code_frames::is_bare_pointer(doc.text(detail + 1)) => {
                source.push(detail)
            }
            _ => words.extend(["\n", text.trim_start()]),
        }
    }
    Some(Diagnostic { lines: start..end, path: path.to_owned(), position: position.to_owned(), words, source })
}

/// Splits `a.py:3:14: rest`, `a.ts(3,14): rest` or `A.java:[3,14] rest` into the path, the position and the rest.
fn location(text: &str) -> Option<(&str, &str, &str)> {
    let drive = if text.as_bytes().get(1..3) == Some(b":\\") { 2 } else { 0 };
    let split = drive + text.bytes().skip(drive).take(1000).position(|byte| matches!(byte, b':' | b'(' | b' '))?;
    let (path, after) = text.split_at(split);
    digits(after.get(1..)?.trim_start_matches('[')).filter(|_| is_path(path) && !after.starts_with(' '))?;
    let length = after.bytes().take_while(|byte| b"0123456789:,()[]".contains(byte)).count();
    Some((path, after[..length].trim_end_matches(':'), &after[length..]))
}

fn is_path(text: &str) -> bool {
    let extension = split_folder(text).1.rsplit_once('.').map(|(_, extension)| extension);
    extension.is_some_and(|extension| {
        extension.starts_with(|c: char| c.is_ascii_alphabetic())
            && extension.bytes().all(|byte| byte.is_ascii_alphanumeric())
    }) && !text.contains([' ', '"'])
}

/// Splits `  15:38  error  Unexpected any`.
fn indented_position(line: &str) -> Option<(&str, &str)> {
    let text = line.strip_prefix(' ')?.trim_start();
    let (_, rest) = digits(digits(text)?.1.strip_prefix(':')?)?;
    rest.starts_with("  ").then(|| text.split_at(text.len() - rest.len()))
}

fn merge(doc: &mut Doc, list: &[Diagnostic]) {
    let mut groups: FxHashMap<&str, Vec<&Diagnostic>> = FxHashMap::default();
    for diagnostic in list.iter().filter(|diagnostic| doc.may_omit || diagnostic.source.is_empty()) {
        groups.entry(&diagnostic.words).or_default().push(diagnostic);
    }
    for diagnostic in list {
        if let Some([first, others @ ..]) = groups.remove(&*diagnostic.words).as_deref().filter(|group| group.len() > 1)
        {
            merge_group(doc, first, others);
        }
    }
}

fn merge_group(doc: &mut Doc, first: &Diagnostic, others: &[&Diagnostic]) {
    let quoted = doc.kind("source lines", DiagnosticGrouping);
    for other in others {
        other.source.iter().for_each(|&at| doc.trim(at, quoted));
        let blank_after =
            usize::from(doc.open(other.lines.end).is_some_and(is_blank) && indent(doc.text(other.lines.start)) == 0);
        for at in
            (other.lines.start..other.lines.end + blank_after).filter(|at| other.source.binary_search(at).is_err())
        {
            if doc.is_shown(at) {
                doc.remove(at, DiagnosticGrouping);
            }
        }
    }
    let Some(last) = first.lines.clone().rev().find(|&at| doc.is_shown(at)) else { return };
    let mut text = doc.text(last).to_owned();
    for chunk in others
        .chunk_by(|a, b| split_folder(&a.path).0 == split_folder(&b.path).0)
        .flat_map(|run| run.chunks(LOCATIONS_PER_LINE))
    {
        if chunk.iter().all(|other| other.path == first.path) {
            text += "\n  also in this file at";
            text.extend(chunk.iter().flat_map(|other| [" ", other.position.trim_start_matches(':')]));
            continue;
        }
        let folder = if chunk.len() > 1 { split_folder(&chunk[0].path).0 } else { "" };
        text += &if folder.is_empty() { "\n  also at".to_owned() } else { format!("\n  also in {folder}:") };
        for other in chunk {
            let colon = if other.position.starts_with([':', '(']) { "" } else { ":" };
            text += &format!(" {}{colon}{}", &other.path[folder.len()..], other.position);
        }
    }
    doc.paraphrase(last, text, DiagnosticGrouping);
}

/// Puts the neighbouring diagnostics of one file under its path.
pub fn share_paths(doc: &mut Doc) {
    let mut runs: Vec<Vec<(usize, usize)>> = Vec::new();
    let mut current = None;
    for at in doc.all().filter(|&at| doc.is_shown(at) || doc.has_note(at)) {
        let line = doc.open(at);
        match line.and_then(location).filter(|(path, _, rest)| path.len() >= MIN_HEADING_BYTES && rest.starts_with(' '))
        {
            Some((path, ..)) => {
                if current.replace(path) != Some(path) {
                    runs.push(Vec::new());
                }
                runs.last_mut().into_iter().for_each(|run| run.push((at, path.len())));
            }
            // Among quoted source, a bare position would read as one more line of it.
            None if line.is_some_and(|line| indent(line) > 1 && code_frames::row(line).is_none()) => {}
            None => current = None,
        }
    }
    for run in runs.into_iter().filter(|run| run.len() >= MIN_UNDER_HEADING) {
        for (index, (at, path_end)) in run.into_iter().enumerate() {
            let (path, rest) = doc.text(at).split_at(path_end);
            let heading = if index == 0 { format!("{path}\n") } else { String::new() };
            doc.rewrite(at, format!("{heading} {}", rest.trim_start_matches(':')), DiagnosticGrouping);
        }
    }
}

/// Takes the padding out of the rows under a path, and the path itself if they have all been told elsewhere.
fn tidy_rows(doc: &mut Doc, heading: usize) {
    let end = (heading + 1..).find(|&at| indented_position(doc.text(at)).is_none()).unwrap_or(heading + 1);
    let shown: Vec<usize> = (heading + 1..end).filter(|&at| doc.open(at).is_some()).collect();
    for &at in &shown {
        let (row, others) = doc.text(at).split_at(doc.text(at).find('\n').unwrap_or(doc.text(at).len()));
        let cells: Vec<&str> = row.split("  ").map(str::trim).filter(|cell| !cell.is_empty()).collect();
        doc.rewrite(at, format!(" {}{others}", cells.join(" ")), DiagnosticGrouping);
    }
    if shown.is_empty() {
        doc.remove(heading, DiagnosticGrouping);
        if doc.open(end).is_some_and(is_blank) {
            doc.remove(end, DiagnosticGrouping);
        }
    }
}
