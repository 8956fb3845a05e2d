//! Application and server logs, sampled by line template.
//!
//! Records that differ only in their values share a template. Of a frequent template the view keeps the first record,
//! with the count and the time range, and every record with a new or outlying value. Errors and rare templates stay
//! in full, and everything that stays keeps its order.

mod line;
mod values;

use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Input;
use super::doc::Doc;
use super::scan::{indent, is_blank};
use crate::command::Source;
use crate::protocol::ContentType;
use crate::protocol::Technique::LogSampling;
use crate::view::{Amount, Gap};

/// A smaller log is read whole.
const MIN_BYTES: usize = 6000;

/// A template with fewer records is rare.
const MIN_RECORDS: usize = 8;

/// One kind of error is shown in full for this many bytes. Beyond that it is a flood, and sampled like the rest.
const ERROR_BYTES: usize = 24 << 10;

/// A place in a template that takes this many different words holds a name, and is a value too.
const MIN_NAMES: usize = 24;

/// With more templates than this, names are not looked for.
const MAX_TEMPLATES_TO_MERGE: usize = 50_000;

/// Larger logs are read on all cores.
const PARALLEL_BYTES: usize = 1 << 20;

/// A line, with the indented lines under it.
pub struct Record {
    lines: Range<usize>,
}

pub fn sample(doc: &mut Doc, input: &Input) {
    if input.text.len() < MIN_BYTES || !is_log(doc, input) {
        return;
    }
    let records = records(doc);
    let parallel = input.text.len() > PARALLEL_BYTES;
    let templates = templates(doc, &records, parallel);
    let choose = |members: &Vec<&Record>| choose(doc, members);
    let chosen: Vec<Vec<bool>> =
        if parallel { templates.par_iter().map(choose).collect() } else { templates.iter().map(choose).collect() };

    let kind = doc.kind("log lines", LogSampling);
    for (members, kept) in templates.iter().zip(chosen).filter(|(_, kept)| kept.contains(&false)) {
        doc.content_type = ContentType::Log;
        let (first, last) = (members[0], members[members.len() - 1]);
        let time = |record: &Record| line::time(doc.text(record.lines.start));
        let detail = time(first).zip(time(last)).map(|(from, to)| format!("{from} to {to}"));
        let what = vec![Amount::new(members.len(), "like this in all")];
        doc.note(first.lines.end - 1, Gap { what, place: None, detail }, LogSampling);
        for (record, _) in members.iter().zip(kept).filter(|(_, kept)| !kept) {
            record.lines.clone().for_each(|at| doc.fold(at..at + 1, kind));
        }
    }
}

fn is_log(doc: &Doc, input: &Input) -> bool {
    let sample = || {
        doc.all()
            .step_by(doc.all().end / 200 + 1)
            .filter_map(|at| doc.open(at))
            .filter(|line| indent(line) == 0 && !is_blank(line))
    };
    let stamped = sample().filter(|line| line::is_stamped(line)).count();
    input.shell.sources.contains(&Source::Log) && input.shell.sources.len() == 1 || stamped * 3 > sample().count()
}

fn records(doc: &Doc) -> Vec<Record> {
    let mut records: Vec<Record> = Vec::new();
    let mut in_trace = false;
    for (at, line) in doc.all().filter_map(|at| Some((at, doc.open(at).filter(|line| !is_blank(line))?))) {
        let opens_trace = line.starts_with("Traceback (") || line.starts_with("Caused by: ");
        let is_indented = indent(line) > 0 && !line::is_stamped(line);
        match records.last_mut() {
            // A Python traceback ends with a line that is not indented.
            Some(last)
                if last.lines.end == at && (is_indented || opens_trace || in_trace && !line::is_stamped(line)) =>
            {
                last.lines.end += 1
            }
            _ => records.push(Record { lines: at..at + 1 }),
        }
        in_trace = line.starts_with("Traceback (") || in_trace && is_indented;
    }
    records
}

/// The records of each frequent template, in order.
fn templates<'a>(doc: &Doc, records: &'a [Record], parallel: bool) -> Vec<Vec<&'a Record>> {
    let template = |record: &Record| {
        record.lines.clone().fold(0, |hash: u64, at| hash.rotate_left(9) ^ line::template(doc.text(at)))
    };
    let hashes: Vec<u64> =
        if parallel { records.par_iter().map(template).collect() } else { records.iter().map(template).collect() };
    let mut counts: FxHashMap<u64, (usize, &Record)> = FxHashMap::default();
    for (&hash, record) in hashes.iter().zip(records) {
        counts.entry(hash).or_insert((0, record)).0 += 1;
    }
    let merged = merge_names(doc, &counts);
    let mut templates: FxHashMap<u64, Vec<&Record>> = FxHashMap::default();
    for (hash, record) in hashes.iter().zip(records) {
        if let Some(hash) = merged.get(hash).or((counts[hash].0 >= MIN_RECORDS).then_some(hash)) {
            templates.entry(*hash).or_default().push(record);
        }
    }
    templates.into_values().collect()
}

/// Maps templates that differ only in one name, such as a user's, to one template. Errors are never merged.
fn merge_names(doc: &Doc, counts: &FxHashMap<u64, (usize, &Record)>) -> FxHashMap<u64, u64> {
    if !(MIN_NAMES..=MAX_TEMPLATES_TO_MERGE).contains(&counts.len()) {
        return FxHashMap::default();
    }
    let mergeable = counts
        .iter()
        .filter(|(_, (_, record))| record.lines.len() == 1 && !line::is_error(doc.text(record.lines.start)));
    let blanked: Vec<(u64, Vec<u64>)> =
        mergeable.map(|(&hash, (_, record))| (hash, line::with_one_word_blank(doc.text(record.lines.start)))).collect();
    let mut names: FxHashMap<u64, usize> = FxHashMap::default();
    blanked.iter().flat_map(|(_, variants)| variants).for_each(|&variant| *names.entry(variant).or_default() += 1);
    let best = |variants: &[u64]| {
        variants.iter().map(|variant| (names[variant], *variant)).max().filter(|(count, _)| *count >= MIN_NAMES)
    };
    blanked.iter().filter_map(|(hash, variants)| Some((*hash, best(variants)?.1))).collect()
}

/// Which records of a template stay.
fn choose(doc: &Doc, members: &[&Record]) -> Vec<bool> {
    let head = |record: &Record| doc.text(record.lines.start);
    let mut kept = values::notable(members.iter().map(|record| head(record)));
    kept[0] = true;
    if members[0].lines.clone().any(|at| line::is_error(doc.text(at))) {
        let mut room = ERROR_BYTES;
        for (record, kept) in members.iter().zip(&mut kept) {
            let Some(left) = room.checked_sub(record.lines.clone().map(|at| doc.text(at).len()).sum()) else { break };
            (room, *kept) = (left, true);
        }
        kept[members.len() - 1] = true;
    }
    // The last line says where things stand now.
    kept[members.len() - 1] |= members[members.len() - 1].lines.end == doc.all().end;
    kept
}
