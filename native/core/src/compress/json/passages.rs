//! Finds the runs of lines that several long strings share: a bot's footer, a signature, the frames of a stack.

use rustc_hash::FxHashMap;

use super::tree::Json;

/// A shorter passage is easier to read in place than to look up.
const MIN_PASSAGE: usize = 240;

/// A blank line or a closing tag recurs everywhere, so it belongs to whatever passage it is in.
const MIN_TELLING_LINE: usize = 24;

pub struct Passages<'a> {
    lines: FxHashMap<&'a str, usize>,
    passages: FxHashMap<&'a str, usize>,
}

impl<'a> Passages<'a> {
    pub fn of(values: impl Iterator<Item = Json<'a>>) -> Self {
        let mut texts = Vec::new();
        values.for_each(|value| collect(value, &mut texts));
        let mut found = Self { lines: FxHashMap::default(), passages: FxHashMap::default() };
        texts.iter().flat_map(|text| lines(text)).for_each(|line| *found.lines.entry(line).or_default() += 1);
        let runs: Vec<_> = texts.iter().flat_map(|text| found.runs(text)).collect();
        for run in runs.into_iter().filter(|run| run.len() >= MIN_PASSAGE) {
            *found.passages.entry(run).or_default() += 1;
        }
        found
    }

    /// The whole text in pieces, each with whether it is a shared passage.
    pub fn split(&self, text: &'a str) -> Vec<(&'a str, bool)> {
        let mut pieces: Vec<(&str, bool)> = Vec::new();
        let mut end = 0;
        for run in if is_prose(text) { self.runs(text) } else { vec![text] } {
            let is_shared = self.passages.get(run).is_some_and(|&times| times > 1);
            end += run.len();
            match pieces.last_mut() {
                Some((own, false)) if !is_shared => *own = &text[end - run.len() - own.len()..end],
                _ => pieces.push((run, is_shared)),
            }
        }
        pieces
    }

    /// Cuts a text wherever one line recurs more or less often than the one before it.
    fn runs(&self, text: &'a str) -> Vec<&'a str> {
        let mut runs = Vec::new();
        let (mut start, mut end, mut previous) = (0, 0, None);
        for line in lines(text) {
            let times = self.lines.get(line).filter(|_| line.len() >= MIN_TELLING_LINE);
            if times.is_some() && previous.replace(times).is_some_and(|previous| previous != times) {
                runs.push(&text[start..end]);
                start = end;
            }
            end += line.len();
        }
        runs.push(&text[start..]);
        runs
    }
}

/// A patch is read line by line and copied from, so it stays in one piece.
fn is_prose(text: &str) -> bool {
    text.len() >= MIN_PASSAGE && !text.starts_with("@@ ") && !text.contains(r"\n@@ ")
}

fn collect<'a>(value: Json<'a>, texts: &mut Vec<&'a str>) {
    match value {
        Json::String(text) if is_prose(text) => texts.push(text),
        _ => value.children().for_each(|child| collect(child, texts)),
    }
}

/// The lines of a string as written, each with its `\n`.
fn lines(written: &str) -> impl Iterator<Item = &str> {
    let mut is_escaped = false;
    written.split_inclusive(move |character| {
        let ends_line = is_escaped && character == 'n';
        is_escaped = !is_escaped && character == '\\';
        ends_line
    })
}
