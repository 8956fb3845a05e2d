//! The diff of a lock file, told as the packages that it adds, removes and changes.
//!
//! Each side of a hunk is read for its entries. Changed lines that belong to no entry in sight stay as they are.

use std::collections::{BTreeMap, BTreeSet};

use super::hunks::Hunk;
use crate::compress::doc::Doc;
use crate::compress::scan::{indent, starts_with_any};
use crate::protocol::Technique::LockFileSummary;
use crate::view::{Amount, Gap, Place};

const NAMES: [&str; 15] = [
    "package-lock.json",
    "npm-shrinkwrap.json",
    "yarn.lock",
    "pnpm-lock.yaml",
    "bun.lock",
    "Cargo.lock",
    "poetry.lock",
    "uv.lock",
    "pdm.lock",
    "Pipfile.lock",
    "Gemfile.lock",
    "composer.lock",
    "go.sum",
    "go.work.sum",
    "pubspec.lock",
];

/// A smaller change is cheaper to read than to ask for.
const MIN_BYTES: usize = 600;

/// The versions of a package on each side, and whether any of its lines changed.
#[derive(Default)]
struct Package {
    old: BTreeSet<String>,
    new: BTreeSet<String>,
}

struct Entry {
    start: usize,
    name: String,
    version: String,
}

pub fn is_lock_file(name: &str) -> bool {
    NAMES.contains(&name)
}

pub fn summarise(doc: &mut Doc, hunks: &[Hunk]) {
    let (mut packages, mut touched) = (BTreeMap::<String, Package>::new(), BTreeSet::new());
    let mut folded = Vec::new();
    for hunk in hunks.iter().filter(|hunk| hunk.starts.is_some()) {
        let mut first_explained = hunk.lines.start - 1;
        for (sign, other) in [('-', '+'), ('+', '-')] {
            let side: Vec<usize> = hunk.lines.clone().filter(|&at| !doc.text(at).starts_with([other, '\\'])).collect();
            let entries = entries(doc, &side);
            for &at in side.iter().filter(|&&at| doc.text(at).starts_with(sign) && says_something(doc.text(at))) {
                match entries.partition_point(|entry| entry.start <= at).checked_sub(1) {
                    Some(owner) => touched.extend([entries[owner].name.clone()]),
                    None => first_explained = first_explained.max(at + 1),
                }
            }
            for Entry { name, version, .. } in entries {
                let package = packages.entry(name).or_default();
                if sign == '-' { &mut package.old } else { &mut package.new }.insert(version);
            }
        }
        folded.extend((first_explained < hunk.lines.end).then_some(first_explained..hunk.lines.end));
    }
    packages.retain(|name, package| touched.contains(name) || package.old != package.new);
    let lines = || folded.iter().flat_map(Clone::clone);
    let (Some(first), Some(last)) = (folded.first(), folded.last()) else { return };
    if packages.is_empty() || lines().map(|at| doc.text(at).len()).sum::<usize>() < MIN_BYTES {
        return;
    }
    let what = vec![Amount::new(lines().count(), "lock file lines")];
    lines().for_each(|at| doc.cover(at, LockFileSummary));
    let gap = Gap { what, place: Some(Place::Lines(first.start..last.end)), detail: Some(describe(&packages)) };
    doc.note(last.start, gap, LockFileSummary);
}

fn describe(packages: &BTreeMap<String, Package>) -> String {
    let mut groups = [
        ("added", Vec::new()),
        ("removed", Vec::new()),
        ("changed", Vec::new()),
        ("edited at the same version", Vec::new()),
    ];
    for (name, Package { old, new }) in packages {
        let only = |these: &BTreeSet<String>, those| these.difference(those).cloned().collect::<Vec<_>>().join(" and ");
        let (group, versions) = match (only(old, new), only(new, old)) {
            (gone, come) if gone.is_empty() && come.is_empty() => (3, only(new, &BTreeSet::new())),
            (gone, come) if gone.is_empty() => (0, come),
            (gone, come) if come.is_empty() => (1, gone),
            (gone, come) => (2, format!("{gone} -> {come}")),
        };
        groups[group].1.push(format!("{name} {versions}"));
    }
    let groups = groups.iter().filter(|(_, packages)| !packages.is_empty());
    groups.map(|(title, packages)| format!("{title} {}", packages.join(", "))).collect::<Vec<_>>().join("; ")
}

/// Brackets and `[[package]]` slide from one entry to the next as a diff is lined up.
fn says_something(line: &str) -> bool {
    line.contains(char::is_alphanumeric) && !line.contains("[[package]]")
}

fn entries(doc: &Doc, side: &[usize]) -> Vec<Entry> {
    let text = |at: usize| doc.text(at).get(1..).unwrap_or_default().trim_end();
    let mut entries = Vec::new();
    for (index, &at) in side.iter().enumerate() {
        let line = text(at);
        if let Some((name, version)) = inline_entry(line) {
            entries.push(Entry { start: at, name: name.to_owned(), version: version.to_owned() });
        } else if let Some(version) = field(line, "version") {
            // The name is a field just above, or else the key of the enclosing block.
            let above = || side[..index].iter().rev().copied();
            let named = above().take(1).find_map(|start| Some((start, field(text(start), "name")?)));
            let opener = above().take(200).find(|&start| indent(text(start)) < indent(line) && !text(start).is_empty());
            if let Some((start, name)) = named.or_else(|| Some((opener?, block_name(text(opener?))?))) {
                let start = opener.filter(|opener| opener + 1 == start).unwrap_or(start);
                entries.push(Entry {
                    start,
                    name: name.to_owned(),
                    version: version.trim_start_matches('=').to_owned(),
                });
            }
        }
    }
    entries
}

/// The value of `"key": "x",`, `key = "x"`, `key "x"` or `key: x`.
fn field<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    let rest = line.trim_start_matches([' ', '"']).strip_prefix(key)?;
    let value = rest.trim_start_matches(['"', ':', '=', ' ']).trim_end_matches([',', '"']);
    (value.len() + 1 < rest.len() && !value.is_empty() && !value.contains([' ', '{'])).then_some(value)
}

/// The package of `"node_modules/a": {`, `"a@^1", a@^2:` or `a:`.
fn block_name(line: &str) -> Option<&str> {
    let key =
        line.trim_start().trim_end_matches([' ', '{']).strip_suffix(':')?.split(", ").next()?.trim_matches(['"', '\'']);
    let key = key.strip_prefix("node_modules/").unwrap_or(key);
    let range = key.char_indices().skip(1).find(|&(at, c)| c == '@' && !key[..at].ends_with('/'));
    Some(range.map_or(key, |(at, _)| &key[..at])).filter(|name| !name.is_empty())
}

/// An entry whose name and version share a line.
fn inline_entry(line: &str) -> Option<(&str, &str)> {
    let is_version = |version: &&str| version.starts_with(|c: char| c.is_ascii_digit());
    if let Some((module, _)) = line.split_once(" h1:") {
        return module.trim_end_matches("/go.mod").split_once(' ');
    }
    if indent(line) == 4 && line.ends_with(')') && !line.contains([':', '"']) {
        return line.trim().trim_end_matches(')').split_once(" (").filter(|(_, version)| is_version(version));
    }
    let spec = match line.split_once("\": [\"") {
        Some((_, rest)) => rest.split('"').next()?,
        None if indent(line) == 2 && !starts_with_any(line.trim_start(), &["resolution", "version"]) => {
            line.trim().trim_end_matches(" {}").strip_suffix(':')?.trim_matches(['\'', '/']).split('(').next()?
        }
        None => return None,
    };
    spec.rsplit_once('@').filter(|(name, version)| !name.is_empty() && is_version(version))
}
