//! Search results. Every match stays, in order, with its exact text. This module reads their rows, `sharing` gives
//! once what rows have in common, and `minified` cuts a minified line, the only one that loses text.

mod minified;
mod sharing;

pub use self::minified::crop_minified;
pub use self::sharing::{share_paths, share_text};
use super::scan::digits;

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
