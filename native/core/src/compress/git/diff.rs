//! Diffs. A file's header becomes one line, and every changed line stays, except in lock files and generated files.
//! Cropping the context to one line is opt-in.

use super::hunks::{self, Hunk};
use super::lock_files;
use crate::compress::Input;
use crate::compress::doc::Doc;
use crate::compress::scan::{contains_any, split_folder, starts_with_any};
use crate::protocol::ContentType;
use crate::protocol::Technique::{DiffContextCropping, GitCompaction, LockFileSummary};
use crate::view::{Amount, Gap, Place};

const GENERATED_ENDINGS: [&str; 8] =
    [".min.js", ".min.css", ".js.map", ".css.map", ".pb.go", ".pb.cc", "_pb2.py", ".g.dart"];

/// A generated file's change of fewer bytes is cheaper to read than to ask for.
const MIN_GENERATED_BYTES: usize = 2000;

/// A run of unchanged lines inside a hunk is cropped from this length, since the new `@@` line has its cost.
const MIN_CROPPED_RUN: usize = 5;

pub fn compact(doc: &mut Doc, input: &Input) {
    for start in doc.all() {
        let Some(paths) =
            doc.open(start).and_then(|line| line.trim_end_matches('\r').strip_prefix("diff --git ")).map(str::to_owned)
        else {
            continue;
        };
        doc.content_type = ContentType::Diff;
        let is_header = |line: &str| {
            starts_with_any(
                line,
                &["index ", "--- ", "+++ ", "new ", "old ", "deleted ", "similarity ", "rename ", "copy "],
            )
        };
        let end = (start + 1..).find(|&at| !doc.open(at).is_some_and(is_header)).unwrap_or(start + 1);
        let hunks: Vec<Hunk> =
            std::iter::successors(hunks::read(doc, end), |hunk| hunks::read(doc, hunk.lines.end)).collect();
        let path = shorten_header(doc, start..end, &paths);
        let Some(path) = path.filter(|_| doc.may_omit) else { continue };
        let name = split_folder(&path).1;
        let asked_for = input.shell.programs.iter().any(|program| program.args.iter().any(|arg| arg.ends_with(name)));
        if lock_files::is_lock_file(name) {
            lock_files::summarise(doc, &hunks);
        } else if !asked_for && is_generated(doc, name, &hunks) {
            fold_generated(doc, &hunks);
        } else if input.settings.diff_compression_enabled {
            hunks.iter().for_each(|hunk| crop_context(doc, hunk));
        }
    }
}

/// Takes out the lines that only name the file again, and gives its path. A header in any other form stays.
fn shorten_header(doc: &mut Doc, header: std::ops::Range<usize>, paths: &str) -> Option<String> {
    let (old, new) = paths.strip_prefix("a/")?.split_once(" b/").filter(|(_, new)| !new.contains(" b/"))?;
    let again =
        [format!("--- a/{old}"), format!("+++ b/{new}"), "--- /dev/null".to_owned(), "+++ /dev/null".to_owned()];
    let ids = doc.kind("index lines", GitCompaction);
    for at in header.start + 1..header.end {
        let line = doc.text(at).trim_end_matches(['\r', '\t']);
        if again.iter().any(|known| known == line) {
            doc.remove(at, GitCompaction);
        } else if line.starts_with("index ") {
            doc.trim(at, ids);
        }
    }
    // A rename's own lines give both names.
    doc.rewrite(header.start, format!("diff {new}"), GitCompaction);
    if old != new && !header.clone().any(|at| starts_with_any(doc.text(at), &["rename from ", "copy from "])) {
        doc.rewrite(header.start, format!("diff {old} {new}"), GitCompaction);
    }
    Some(new.to_owned())
}

fn is_generated(doc: &Doc, name: &str, hunks: &[Hunk]) -> bool {
    let top = hunks.first().filter(|hunk| hunk.starts.is_some_and(|(_, new)| new == 1));
    let says_so = |line: &str| {
        starts_with_any(line.get(1..).unwrap_or_default(), &["//", "#", "/*", " *"])
            && (line.contains("@generated")
                || line.contains("DO NOT EDIT") && contains_any(line, &["generated", "Generated"]))
    };
    let bytes: usize = hunks.iter().flat_map(|hunk| hunk.lines.clone()).map(|at| doc.text(at).len()).sum();
    bytes >= MIN_GENERATED_BYTES
        && (GENERATED_ENDINGS.iter().any(|ending| name.ends_with(ending))
            || top.is_some_and(|hunk| hunk.lines.clone().take(5).any(|at| says_so(doc.text(at)))))
}

fn fold_generated(doc: &mut Doc, hunks: &[Hunk]) {
    let lines = hunks[0].lines.start - 1..hunks[hunks.len() - 1].lines.end;
    let count = |sign: char| lines.clone().filter(|&at| doc.text(at).starts_with(sign)).count();
    let what = vec![Amount::new(count('+'), "added lines"), Amount::new(count('-'), "removed lines")];
    let gap = Gap { what, place: Some(Place::Lines(lines.clone())), detail: Some("a generated file".to_owned()) };
    doc.replace(lines, gap, LockFileSummary);
}

/// Keeps one line of context on each side of a change, under `@@` lines whose numbers are right for what is left.
fn crop_context(doc: &mut Doc, hunk: &Hunk) {
    let Some((mut old, mut new)) = hunk.starts else { return };
    let is_context = |at: usize| !doc.text(at).starts_with(['+', '-', '\\']);
    let lines: Vec<usize> = hunk.lines.clone().collect();
    let mut cropped = Vec::new();
    for run in lines.chunk_by(|&a, &b| is_context(a) == is_context(b)).filter(|run| is_context(run[0])) {
        let (leads, trails) = (run[0] == hunk.lines.start, run[run.len() - 1] + 1 == hunk.lines.end);
        if leads != trails || !leads && run.len() >= MIN_CROPPED_RUN {
            cropped.extend(&run[usize::from(!leads)..run.len() - usize::from(!trails)]);
        }
    }
    let bytes: usize = cropped.iter().map(|&at| doc.text(at).len()).sum();
    if bytes == 0 {
        return;
    }
    let is_cropped = |at: &usize| cropped.binary_search(at).is_ok();
    let mut title = doc.text(hunk.lines.start - 1).splitn(3, "@@").nth(2).unwrap_or_default().to_owned();
    doc.remove(hunk.lines.start - 1, DiffContextCropping);
    for part in lines.chunk_by(|a, b| is_cropped(a) == is_cropped(b)) {
        let count = |other: char| part.iter().filter(|&&at| !doc.text(at).starts_with([other, '\\'])).count();
        let (old_length, new_length) = (count('+'), count('-'));
        if is_cropped(&part[0]) {
            part.iter().for_each(|&at| doc.cut(at, "context lines", DiffContextCropping));
        } else {
            let header = format!("@@ -{old},{old_length} +{new},{new_length} @@{}", std::mem::take(&mut title));
            doc.rewrite(part[0], format!("{header}\n{}", doc.text(part[0])), DiffContextCropping);
        }
        (old, new) = (old + old_length, new + new_length);
    }
}
