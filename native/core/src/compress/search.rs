//! Search results. Every match stays, in order, with its exact text; a file's path is given once, as a heading:
//!
//! ```text
//! src/cart.ts
//! 11-  const price = item.price;
//! 12:  return total(price);
//! ```
//!
//! Matches of a file that have the same text give it once. Only a minified line loses text: it is cut around its matches.

use std::ops::Range;

use regex::{Regex, RegexBuilder};
use rustc_hash::FxHashMap;

use super::doc::Doc;
use super::folders::{self, Entry};
use super::scan::digits;
use crate::protocol::Technique::{LayoutCompaction, LongLineCropping, SearchPathSharing};
use crate::view::{Amount, Gap, Part, Sight};

/// The agent will open these files next, so a path stays whole unless its folder is long enough to matter.
const SHORTEST_FOLDER: usize = 16;

/// Shorter text is quicker to read again than to look up.
const MIN_SHARED_TEXT: usize = 32;

/// A longer line with hardly any spaces is machine-made, and nobody edits it.
const MINIFIED_BYTES: usize = 2000;

/// Bytes kept on each side of a match in such a line.
const MARGIN: usize = 120;

/// A line with more matches than this would lose little by being cut.
const MAX_MATCHES: usize = 3000;

/// `path:12:text`, `path-12-text` for context, or either without its path or its number.
#[derive(Clone, Copy)]
pub struct Row {
    pub path_end: usize,
    pub number: Option<u32>,
    pub text_start: usize,
}

/// The row that each line is, if it is one. Only the output of a search alone may have `unnumbered` rows.
pub fn rows<'a>(line: impl Fn(usize) -> &'a str, count: usize, unnumbered: bool) -> Vec<Option<Row>> {
    let mut rows: Vec<Option<Row>> = (0..count).map(|at| match_row(line(at), unnumbered)).collect();
    // A dash can be part of a path, so a context row is known by the path of the row beside it.
    let mut adopt = |at: usize, neighbour: usize| {
        let Some(known) = rows[neighbour].filter(|row| row.path_end > 0) else { return };
        let Some(rest) =
            line(at).strip_prefix(&line(neighbour)[..known.path_end]).and_then(|rest| rest.strip_prefix('-'))
        else {
            return;
        };
        let numbered = numbered_row(line(at), known.path_end, known.path_end + 1, '-');
        let plain = Row { path_end: known.path_end, number: None, text_start: line(at).len() - rest.len() };
        rows[at] = if known.number.is_some() { numbered.or(rows[at]) } else { Some(plain) };
    };
    (1..count).rev().for_each(|at| adopt(at - 1, at));
    (1..count).for_each(|at| adopt(at, at - 1));
    rows
}

fn match_row(line: &str, unnumbered: bool) -> Option<Row> {
    if let Some(row) = numbered_row(line, 0, 0, ':').or_else(|| numbered_row(line, 0, 0, '-')) {
        return Some(row);
    }
    let drive = if line.as_bytes().get(1..3) == Some(b":\\") { 2 } else { 0 };
    let path = &line[..drive + line[drive..].find(':')?];
    let is_name = !path.contains(|c: char| c.is_whitespace() || "\"'=,;{}<>".contains(c));
    let is_file = path.contains(['/', '\\', '.']) && path.len() < 1000 && !path.starts_with([' ', '\t']);
    let numbered = numbered_row(line, path.len(), path.len() + 1, ':')
        .filter(|_| is_file || is_name && path.starts_with(char::is_alphabetic));
    let plain = Row { path_end: path.len(), number: None, text_start: path.len() + 1 };
    numbered.or((unnumbered && is_name && is_file && !path.contains('(')).then_some(plain))
}

fn numbered_row(line: &str, path_end: usize, from: usize, mark: char) -> Option<Row> {
    let (number, rest) = digits(&line[from..])?;
    let text_start = line.len() - rest.strip_prefix(mark)?.len();
    Some(Row { path_end, number: Some(number.parse().ok()?), text_start })
}

/// Neighbouring matches with the same text become `12,40:text`, and a later one in that file `77:[same as 12]`. Rows
/// with context are read as code, and stay as they are.
pub fn share_text(doc: &mut Doc, rows: &[Option<Row>]) {
    let numbered = |at: usize| rows[at].and_then(|row| Some((row, row.number?)));
    let is_context = |at: usize| numbered(at).is_some_and(|(row, _)| !doc.text(at)[..row.text_start].ends_with(':'));
    if (0..rows.len()).any(|at| doc.sight(at) == Sight::Shown && is_context(at)) {
        return;
    }
    let matches = (0..rows.len()).filter(|&at| doc.sight(at) == Sight::Shown).filter_map(|at| {
        let ((row, number), line) = (numbered(at)?, doc.text(at));
        let (place, text) = line.split_at_checked(row.text_start)?;
        Some(Match { at, path: &line[..row.path_end], place: &place[..place.len() - 1], number, text })
    });
    let matches: Vec<Match> = matches.collect();
    let mut changes = Vec::new();
    for file in matches.chunk_by(|a, b| a.at + 1 == b.at && a.path == b.path && a.number < b.number) {
        let mut earlier = FxHashMap::default();
        for alike in file.chunk_by(|a, b| a.text == b.text) {
            let Match { at, place, number, text, .. } = alike[0];
            let first = *earlier.entry(text).or_insert(number);
            let is_known = first != number && text.trim().len() >= MIN_SHARED_TEXT;
            if is_known || alike.len() > 1 {
                let numbers: String = alike[1..].iter().map(|other| format!(",{}", other.number)).collect();
                let text = if is_known { &format!("[same as {first}]") } else { text };
                changes.push((at..at + alike.len(), format!("{place}{numbers}:{text}")));
            }
        }
    }
    for (lines, text) in changes {
        doc.paraphrase(lines.start, text, LayoutCompaction);
        lines.skip(1).for_each(|at| doc.remove(at, LayoutCompaction));
    }
}

struct Match<'a> {
    at: usize,
    path: &'a str,
    /// The path and the number.
    place: &'a str,
    number: u32,
    text: &'a str,
}

/// Puts each file's rows under its path, and neighbouring files under their folder.
pub fn share_paths(doc: &mut Doc, rows: &[Option<Row>]) {
    let mut headings = Vec::new();
    let mut at = 0;
    while at < rows.len() {
        let Some(row) = rows[at].filter(|row| row.path_end > 0 && doc.is_shown(at)) else {
            if doc.is_shown(at) && doc.text(at) != "--" {
                folders::share(doc, &std::mem::take(&mut headings), SHORTEST_FOLDER);
            }
            at += 1;
            continue;
        };
        let path = doc.text(at)[..row.path_end].to_owned();
        let of_file = |at: usize| {
            rows[at].is_some_and(|other| other.path_end == path.len() && other.number.is_some() == row.number.is_some())
                && doc.text(at).starts_with(&path)
        };
        let end = (at..rows.len()).find(|&at| !of_file(at) && doc.text(at) != "--").unwrap_or(rows.len());
        let members: Vec<usize> = (at..end).filter(|&at| of_file(at) && doc.is_shown(at)).collect();
        // Rows of another search that have no path would read as this file's.
        let next_is_pathless = rows.get(end).is_some_and(|next| next.is_some_and(|next| next.path_end == 0));
        if members.len() > 1 && !next_is_pathless {
            for &member in &members {
                let rest = &doc.text(member)[path.len() + usize::from(row.number.is_some())..];
                let text = if member == at { format!("{path}\n{rest}") } else { rest.to_owned() };
                doc.rewrite(member, text, SearchPathSharing);
            }
            headings.push(Entry { at, path: 0..path.len() });
        } else {
            headings.extend(members.into_iter().map(|at| Entry { at, path: 0..path.len() }));
        }
        at = end;
    }
    folders::share(doc, &headings, SHORTEST_FOLDER);
}

/// Cuts each minified line down to its matches. A line in which no match can be found stays whole.
pub fn crop_minified(doc: &mut Doc, rows: &[Option<Row>], patterns: &[String]) {
    let is_minified =
        |line: &str| line.len() > MINIFIED_BYTES && line.bytes().filter(|byte| *byte == b' ').count() * 14 < line.len();
    let minified: Vec<usize> =
        doc.all().filter(|&at| doc.may_omit && doc.is_shown(at) && is_minified(doc.text(at))).collect();
    if minified.is_empty() {
        return;
    }
    let readings = readings(patterns);
    for at in minified {
        let line = doc.text(at);
        let start = rows[at].map_or(0, |row| row.text_start);
        let around = |found: regex::Match| {
            line.floor_char_boundary((start + found.start()).saturating_sub(MARGIN))
                ..line.ceil_char_boundary(start + found.end() + MARGIN)
        };
        let mut kept: Vec<Range<usize>> = readings
            .iter()
            .flat_map(|pattern| pattern.find_iter(&line[start..]).map(around))
            .take(MAX_MATCHES + 1)
            .collect();
        if kept.is_empty() || kept.len() > MAX_MATCHES {
            continue;
        }
        kept.push(line.len()..line.len());
        kept.sort_by_key(|range| range.start);
        let (mut parts, mut done) = (Vec::new(), start);
        for range in kept {
            if range.start > done + MARGIN {
                let what = vec![Amount::new(line[done..range.start].chars().count(), "characters")];
                parts.push(Part::Gap(Gap { what, place: None, detail: None }));
                done = range.start;
            }
            parts.push(Part::Text(line[done..range.end.max(done)].to_owned()));
            done = range.end.max(done);
        }
        doc.crop(at, line[..start].to_owned(), parts, LongLineCropping);
    }
}

/// A pattern may be literal, basic or extended, and may ignore case. Whatever any reading matches is kept.
fn readings(patterns: &[String]) -> Vec<Regex> {
    let unescaped = |pattern: &str| {
        ["|", "(", ")", "{", "}", "+", "?"].iter().fold(pattern.to_owned(), |pattern, sign| {
            pattern
                .split(&format!("\\{sign}"))
                .map(|part| part.replace(sign, &format!("\\{sign}")))
                .collect::<Vec<_>>()
                .join(sign)
        })
    };
    let sources = patterns.iter().flat_map(|pattern| [regex::escape(pattern), pattern.clone(), unescaped(pattern)]);
    let compiled =
        sources.filter_map(|source| RegexBuilder::new(&source).case_insensitive(true).size_limit(1 << 20).build().ok());
    compiled.filter(|pattern| !pattern.is_match("")).collect()
}
