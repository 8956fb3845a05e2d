//! Line numbers that a tool puts before a file's text: `     7→text`, `7\ttext`, `00007| text`, `7: text`.
//!
//! Only the padding goes. The number, the separator and the text stay as they are.

use super::doc::Doc;
use crate::protocol::Technique::LineNumberPadding;

const SEPARATORS: [&str; 5] = ["\t", "→", "| ", "|", ": "];

/// A line's number and the text after it.
pub fn split(line: &str) -> Option<(u32, &str)> {
    let digits = line.trim_start_matches(' ');
    let rest = digits.trim_start_matches(|c: char| c.is_ascii_digit());
    let number = digits[..digits.len() - rest.len()].parse().ok()?;
    SEPARATORS.iter().find_map(|separator| rest.strip_prefix(separator)).map(|text| (number, text))
}

/// Whether a line is numbered in sequence with a neighbour, which a file's own text hardly ever is.
pub fn in_sequence<'a>(line: impl Fn(usize) -> &'a str, at: usize) -> Option<(u32, &'a str)> {
    let (number, text) = split(line(at))?;
    let is = |at: Option<usize>, wanted: Option<u32>| {
        at.and_then(|at| split(line(at))).is_some_and(|found| Some(found.0) == wanted)
    };
    (is(at.checked_sub(1), number.checked_sub(1)) || is(Some(at + 1), number.checked_add(1))).then_some((number, text))
}

/// Unless `all_numbered`, some of the text may be a file's own, and only the padding of `cat -n` is sure to be a tool's.
pub fn unpad(doc: &mut Doc, all_numbered: bool) {
    for at in doc.all() {
        let line = doc.text(at);
        let unpadded = line.trim_start_matches(' ');
        let has_six_columns = || {
            line.as_bytes().get(5).is_some_and(u8::is_ascii_digit)
                && line.get(6..).is_some_and(|rest| rest.starts_with(['\t', '→']))
        };
        if line.len() > unpadded.len()
            && doc.is_shown(at)
            && (all_numbered || has_six_columns())
            && in_sequence(|at| doc.text(at), at).is_some()
        {
            doc.rewrite(at, unpadded.to_owned(), LineNumberPadding);
        }
    }
}
