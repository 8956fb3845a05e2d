//! One absolute folder, or one module path such as `example.org/shop/`, that an output names again and again is stated once, and written `…/` from then on.
//!
//! No shell expands `…`, so a path that is pasted as it stands fails rather than naming another file.

use rustc_hash::FxHashMap;

use super::doc::Doc;
use crate::protocol::Technique::LayoutCompaction;

const SIGN: char = '…';

/// Bytes that the abbreviation must save, as such and as a share of what is shown, to be worth the reader's trouble.
const MIN_GAIN: usize = 120;
const MIN_SHARE: usize = 20;

/// The folder is chosen from this many paths.
const MAX_SAMPLE: usize = 2000;

pub fn abbreviate(doc: &mut Doc) {
    let open = || doc.all().filter_map(|at| doc.open(at));
    let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
    for path in open().flat_map(|line| path_starts(line).map(move |start| &line[start..])).take(MAX_SAMPLE) {
        let length = path.bytes().take(300).take_while(|byte| !b" \t\n\"'`()[]<>,;".contains(byte)).count();
        let ends = path.bytes().take(length).enumerate().filter(|(_, byte)| matches!(byte, b'/' | b'\\'));
        ends.skip(1).for_each(|(end, _)| *counts.entry(&path[..=end]).or_default() += 1);
    }
    let gains =
        counts.into_iter().map(|(folder, count)| (count.saturating_sub(2) * folder.len().saturating_sub(8), folder));
    let Some((gain, folder)) = gains.max().filter(|(gain, _)| *gain >= MIN_GAIN) else { return };
    let short = format!("{SIGN}{}", &folder[folder.len() - 1..]);
    let shown_bytes: usize = open().take(MAX_SAMPLE).map(str::len).sum();
    if gain * MIN_SHARE < shown_bytes || doc.all().any(|at| doc.is_shown(at) && doc.text(at).contains(&short)) {
        return;
    }
    let folder = folder.to_owned();
    let mut legend = Some(format!("[{short} is {folder}]\n"));
    for at in doc.all() {
        let Some(line) = doc.open(at).filter(|line| line.contains(&folder)) else { continue };
        let (mut text, mut done) = (String::new(), 0);
        for start in path_starts(line).filter(|&start| line[start..].starts_with(&folder)) {
            text.extend([&line[done..start], &short]);
            done = start + folder.len();
        }
        if done > 0 {
            doc.rewrite(at, [&legend.take().unwrap_or_default(), &text, &line[done..]].concat(), LayoutCompaction);
        }
    }
}

/// Where paths such as `/home/a/b`, `C:\a\b` and `example.org/a/b` begin. A route or a URL is a value, and no path.
fn path_starts(line: &str) -> impl Iterator<Item = usize> {
    const TOP_FOLDERS: [&str; 14] = [
        "home",
        "Users",
        "root",
        "tmp",
        "private",
        "var",
        "usr",
        "opt",
        "srv",
        "mnt",
        "work",
        "workspace",
        "workspaces",
        "builds",
    ];
    let bytes = line.as_bytes();
    memchr::memchr2_iter(b'/', b'\\', bytes).filter_map(move |at| {
        let in_name = |byte: &&u8| byte.is_ascii_alphabetic() || matches!(byte, b'.' | b':');
        let start = at - bytes[..at].iter().rev().take(40).take_while(in_name).count();
        let is_root = match &line[start..at] {
            "" => {
                TOP_FOLDERS.iter().any(|top| line[at + 1..].strip_prefix(top).is_some_and(|rest| rest.starts_with('/')))
            }
            drive if bytes[at] == b'\\' => drive.len() == 2 && drive.ends_with(':'),
            host => host.trim_matches('.').contains('.') && !host.contains(':'),
        };
        (is_root && (start == 0 || b" \t\n\"'`([<=".contains(&bytes[start - 1]))).then_some(start)
    })
}
