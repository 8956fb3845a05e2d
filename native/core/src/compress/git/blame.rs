//! `git blame`. A commit heads each run of its lines, with its author and date the first time; the lines stay exact.

use rustc_hash::FxHashSet;

use crate::compress::doc::Doc;
use crate::compress::scan::is_number;
use crate::protocol::Technique::GitCompaction;

pub fn compact(doc: &mut Doc) {
    let mut introduced = FxHashSet::default();
    let mut current = String::new();
    for at in doc.all() {
        let Some((origin, line)) = doc.open(at).and_then(split) else {
            // Whatever else a blame prints, in another format, is a file's text too.
            doc.keep_exact(at..at + 1);
            continue;
        };
        let origin = origin.split_whitespace().collect::<Vec<_>>().join(" ");
        let text = match origin.split_once(" (") {
            _ if origin == current => line.to_owned(),
            Some((commit, _)) if !introduced.insert(origin.clone()) => format!("{commit}\n{line}"),
            _ => format!("{origin})\n{line}"),
        };
        current = origin;
        doc.rewrite(at, text, GitCompaction);
        doc.keep_exact(at..at + 1);
    }
}

/// Splits `HASH (Author DATE  12) text` before the line's number.
fn split(line: &str) -> Option<(&str, &str)> {
    let hash = line.trim_start_matches('^').split(' ').next()?;
    let open = line.find(" (").filter(|_| hash.len() >= 6 && hash.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
    let number_before = |(close, _): (usize, &str)| {
        line[..close].rsplit_once(' ').filter(|(_, number)| close > open && is_number(number))
    };
    let (origin, _) = line.match_indices(')').take(8).find_map(number_before)?;
    Some((origin, &line[origin.len() + 1..]))
}
