//! History. A commit's header and subject become one line, and its body stays under it.
//!
//! An author's address is given with their first commit. In a long list, hashes are cut to twelve digits, which git
//! takes wherever it takes the whole.

use rustc_hash::FxHashMap;

use crate::compress::doc::Doc;
use crate::compress::scan::is_blank;
use crate::protocol::Technique::GitCompaction;
use crate::view::Amount;

const HASH_DIGITS: usize = 12;

/// An agent that lists fewer commits may be after a whole hash.
const MIN_COMMITS_TO_SHORTEN: usize = 4;

pub fn compact(doc: &mut Doc) {
    let starts: Vec<usize> = doc.all().filter(|&at| doc.open(at).and_then(commit_line).is_some()).collect();
    let shortens = doc.may_omit && starts.len() >= MIN_COMMITS_TO_SHORTEN;
    let mut addresses: FxHashMap<String, String> = FxHashMap::default();
    for start in starts {
        let field = |at: usize, name: &str| Some(doc.open(at)?.strip_prefix(name)?.trim());
        let parents = field(start + 1, "Merge:");
        let at = start + 1 + usize::from(parents.is_some());
        let header = (
            commit_line(doc.text(start)),
            field(at, "Author:"),
            field(at + 1, "Date:"),
            field(at + 2, ""),
            field(at + 3, "    "),
        );
        let (Some((hash, refs)), Some(author), Some(date), Some(""), Some(subject)) = header else { continue };
        let name = author.split_once(" <").map_or(author, |(name, _)| name);
        let is_known = addresses.insert(name.to_owned(), author.to_owned()).is_some_and(|known| known == author);
        let (hash, author) = (if shortens { &hash[..HASH_DIGITS] } else { hash }, if is_known { name } else { author });
        let merge = parents.map(|parents| format!(" (merge {parents})")).unwrap_or_default();
        let line = format!("{hash}{refs}{merge} {author}, {date}: {subject}");
        match shortens {
            true => doc.shorten(start, line, Amount::new(1, "hash endings"), GitCompaction),
            false => doc.rewrite(start, line, GitCompaction),
        }
        (start + 1..at + 4).for_each(|at| doc.remove(at, GitCompaction));
        // A message is prose, in which nothing is noise.
        let body = (at + 4..).take_while(|&at| doc.open(at).is_some_and(|line| line.starts_with("    "))).count();
        doc.keep_exact(at + 4..at + 4 + body);
        doc.keep_exact(start..start + 1);
        for blank in [at + 4, at + 4 + body].into_iter().chain(start.checked_sub(1)) {
            if doc.is_shown(blank) && is_blank(doc.text(blank)) && (blank == at + 4 || !doc.is_exact(blank)) {
                doc.remove(blank, GitCompaction);
            }
        }
    }
}

/// The hash of `commit HASH (refs)`, and what follows it.
fn commit_line(line: &str) -> Option<(&str, &str)> {
    let rest = line.strip_prefix("commit ")?.trim_end();
    let digits = rest.bytes().take_while(u8::is_ascii_hexdigit).count();
    matches!(digits, 40 | 64).then(|| rest.split_at(digits))
}
