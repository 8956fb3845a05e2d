//! `git status`. Neighbouring files in one state share a line. Git's advice stays: agents follow it.

use crate::compress::doc::Doc;
use crate::protocol::Technique::GitCompaction;

pub fn compact(doc: &mut Doc) {
    let mut last: Option<(usize, String)> = None;
    for at in doc.all() {
        let Some(line) = doc.open(at) else { continue };

        let Some((state, path)) = entry(line).map(|(state, path)| (state.to_owned(), path.to_owned())) else {
            last = None;
            continue;
        };
        match &last {
            Some((first, known)) if *known == state && !path.contains(' ') && doc.text(*first).len() < 200 => {
                doc.rewrite(*first, format!("{} {path}", doc.text(*first)), GitCompaction);
                doc.remove(at, GitCompaction);
            }
            _ => {
                doc.rewrite(at, format!(" {state}: {path}"), GitCompaction);
                last = (!path.contains(' ')).then_some((at, state));
            }
        }
    }
}

fn entry(line: &str) -> Option<(&str, &str)> {
    let (state, path) = line.strip_prefix('\t')?.split_once(':')?;
    ["modified", "new file", "deleted", "renamed", "both modified"].contains(&state).then(|| (state, path.trim()))
}
