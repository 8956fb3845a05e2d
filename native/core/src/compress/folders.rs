//! Shared folders. Neighbouring paths in one folder go under a heading, indented by one space and in their order:
//!
//! ```text
//! src/billing/
//!  24K invoice.py
//!  12K tax/rates.py
//! ```
//!
//! Bare names go on the heading's line instead: `src/billing/: invoice.py tax/rates.py`.

use std::ops::Range;

use super::doc::Doc;
use super::scan::{indent, split_folder};
use super::signal::is_alarm;
use crate::protocol::Technique::SearchPathSharing;

/// Bytes that a heading must save. It costs a line and a little of the reader's attention.
const MIN_GAIN: usize = 24;

/// How far ahead a heading is judged, which keeps the choice linear.
const LOOK_AHEAD: usize = 200;

const SHORTEST_FOLDER: usize = 3;

const NAMES_PER_LINE: usize = 20;

/// A line, and where its path is.
pub struct Entry {
    pub at: usize,
    pub path: Range<usize>,
}

/// Shares the folders of each run of lines that hold a path and little else. In a `listing`, every line is a name.
pub fn share_in_listings(doc: &mut Doc, listing: bool) {
    let mut run = Vec::new();
    for at in 0..=doc.all().end {
        let path = doc.open(at).filter(|_| !doc.is_pinned(at)).and_then(|line| path_of(line, listing));
        match path {
            Some(path) => run.push(Entry { at, path }),
            // An indented line after the run would read as one of its entries.
            None if indent(doc.text(at)) > 0
                && doc.is_shown(at)
                && run.last().is_some_and(|last| indent(doc.text(last.at)) == 0) =>
            {
                run.clear()
            }
            None => share(doc, &std::mem::take(&mut run), SHORTEST_FOLDER),
        }
    }
}

/// A folder of fewer than `shortest` bytes is left on its paths.
pub fn share(doc: &mut Doc, mut entries: &[Entry], shortest: usize) {
    while !entries.is_empty() {
        let path = |entry: &Entry| &doc.text(entry.at)[entry.path.clone()];
        let Some(folder) = best_folder(entries.iter().map(path), shortest).map(str::to_owned) else {
            entries = &entries[1..];
            continue;
        };
        let (group, rest) =
            entries.split_at(entries.iter().take_while(|entry| is_within(path(entry), &folder)).count());
        let is_bare = |entry: &Entry| doc.text(entry.at).len() == entry.path.len() && !path(entry).contains(' ');
        if group.iter().all(is_bare) {
            group.chunks(NAMES_PER_LINE).for_each(|names| join(doc, names, &folder));
        } else {
            for (index, entry) in group.iter().enumerate() {
                let line = doc.text(entry.at);
                let (lead, rest) = (line[..entry.path.start].trim_start(), &line[entry.path.start + folder.len()..]);
                let heading = if index == 0 { format!("{folder}\n") } else { String::new() };
                doc.rewrite(entry.at, format!("{heading} {lead}{rest}"), SearchPathSharing);
            }
        }
        entries = rest;
    }
}

fn join(doc: &mut Doc, entries: &[Entry], folder: &str) {
    let names: Vec<&str> = entries.iter().map(|entry| &doc.text(entry.at)[folder.len()..]).collect();
    doc.rewrite(entries[0].at, format!("{folder}: {}", names.join(" ")), SearchPathSharing);
    entries[1..].iter().for_each(|entry| doc.remove(entry.at, SearchPathSharing));
}

/// The folder of the first path that saves most for each path that follows within it.
fn best_folder<'a>(paths: impl Iterator<Item = &'a str> + Clone, shortest: usize) -> Option<&'a str> {
    let first = paths.clone().next()?;
    let folders =
        first.match_indices(['/', '\\']).map(|(at, _)| &first[..=at]).filter(|folder| folder.len() >= shortest);
    let scored = folders.filter_map(|folder| {
        let count = paths.clone().take(LOOK_AHEAD).take_while(|path| is_within(path, folder)).count();
        let gain = count.saturating_sub(1) * folder.len();
        (gain >= MIN_GAIN).then(|| (gain * 16 / count, folder))
    });
    scored.max().map(|(_, folder)| folder)
}

fn is_within(path: &str, folder: &str) -> bool {
    path.len() > folder.len() && path.starts_with(folder)
}

/// A path that starts the line, or follows only a size or a count.
fn path_of(line: &str, listing: bool) -> Option<Range<usize>> {
    let text = line.trim_start();
    let lead = text
        .split_once([' ', '\t'])
        .filter(|(first, _)| first.starts_with(|c: char| c.is_ascii_digit()) && !first.contains(['/', ':']));
    let rest = lead.map_or(line, |(_, rest)| rest.trim_start());
    let path = rest.split([' ', '\t']).next()?;
    let plausible =
        path.len() < 1000 && !split_folder(path).0.is_empty() && !path.contains("://") && !path.ends_with(':');
    let start = line.len() - rest.len();
    (plausible
        && (listing || path.contains('.') && !path.contains([':', '(', '"', '=']) && !is_alarm(&rest[path.len()..])))
    .then_some(start..start + path.len())
}
