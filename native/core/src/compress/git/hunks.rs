//! Finds the hunks of unified diffs. Their text is a file's, and no changed line may be left out as noise or as seen.

use std::ops::Range;

use crate::compress::Input;
use crate::compress::doc::Doc;
use crate::compress::scan::digits;

pub struct Hunk {
    /// The `@@` line is the one before these.
    pub lines: Range<usize>,
    /// The numbers of its first line in the old file and in the new. A merge's hunk has none.
    pub starts: Option<(usize, usize)>,
}

pub fn protect(doc: &mut Doc, input: &Input) {
    // `git diff | tail` and `git diff | grep` give changed lines without their `@@`.
    let is_diffing = ["git diff", "git show", "diff"].iter().any(|program| input.shell.runs(program));
    if !is_diffing && !input.has("@@ -") {
        return;
    }
    let mut at = 0;
    let mut in_header = false;
    while at < doc.all().end {
        let line = doc.text(at);
        in_header = line.starts_with("diff ") || in_header && !line.starts_with("@@") && !line.is_empty();
        let lines = match read(doc, at) {
            Some(hunk) => hunk.lines,
            None if is_diffing && !in_header && !doc.is_exact(at) && line.starts_with(['+', '-', ' ']) => {
                let run = at..at + (at..).take_while(|&at| doc.text(at).starts_with(['+', '-', ' '])).count();
                if !run.clone().any(|at| !doc.text(at).starts_with(' '))
                    && !doc.text(run.end).starts_with("@@")
                    && !doc.text(run.end).starts_with("diff ")
                {
                    at = run.end;
                    continue;
                }
                run
            }
            None => at + 1..at + 1,
        };
        doc.keep_exact(lines.clone());
        for changed in lines.clone() {
            if doc.text(changed).bytes().take(2).any(|byte| matches!(byte, b'+' | b'-')) {
                doc.pin(changed);
            }
        }
        at = lines.end;
    }
}

/// The hunk whose `@@` line is at `at`. One that was cut short ends where its lines do.
pub fn read(doc: &Doc, at: usize) -> Option<Hunk> {
    let header = doc.text(at);
    if header.starts_with("@@@") {
        let length = (at + 1..).take_while(|&at| doc.text(at).starts_with([' ', '+', '-', '\\'])).count();
        return Some(Hunk { lines: at + 1..at + 1 + length, starts: None });
    }
    let (old, rest) = range(header.strip_prefix("@@ -")?)?;
    let (new, _) = range(rest.strip_prefix(" +")?)?;
    let (mut old_left, mut new_left, mut end) = (old.1, new.1, at + 1);
    while end < doc.all().end {
        match doc.text(end).bytes().next() {
            Some(b'\\') => {}
            Some(b'-') if old_left > 0 => old_left -= 1,
            Some(b'+') if new_left > 0 => new_left -= 1,
            // Some tools drop the space of an empty line.
            Some(b' ' | b'\r') | None if old_left > 0 && new_left > 0 => {
                (old_left, new_left) = (old_left - 1, new_left - 1)
            }
            _ => break,
        }
        end += 1;
    }
    Some(Hunk { lines: at + 1..end, starts: Some((old.0, new.0)) })
}

/// `12,7` or `12`: a start and a length.
fn range(text: &str) -> Option<((usize, usize), &str)> {
    let (start, rest) = digits(text)?;
    let (length, rest) = rest.strip_prefix(',').and_then(digits).unwrap_or(("1", rest));
    Some(((start.parse::<u32>().ok()? as usize, length.parse().ok()?), rest))
}
