//! What the rows of a search have in common: a file's path, given once as a heading, and the text of matches.
//!
//! ```text
//! src/cart.ts
//! 11-  const price = item.price;
//! 12:  return total(price);
//! ```

use rustc_hash::FxHashMap;

use super::Row;
use crate::compress::doc::Doc;
use crate::compress::folders::{self, Entry};
use crate::protocol::Technique::{LayoutCompaction, SearchPathSharing};
use crate::view::Sight;

/// The agent will open these files next, so a path stays whole unless its folder is long enough to matter.
const SHORTEST_FOLDER: usize = 16;

/// Shorter text is quicker to read again than to look up.
const MIN_SHARED_TEXT: usize = 32;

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
