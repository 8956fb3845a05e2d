//! Picks the part of an original that a retrieval asks for.

use std::fmt::Write;
use std::ops::RangeInclusive;

use regex::{Regex, RegexBuilder};

use crate::compress::json;
use crate::{Error, Result};

/// The regex engine never backtracks, so a search is linear in the text; this bounds the cost per byte.
const MAX_REGEX_BYTES: usize = 1 << 20;

/// With nothing set, the whole original, byte for byte.
#[derive(Debug, Default)]
pub struct Selector<'a> {
    pub lines: Option<&'a str>,
    pub grep: Option<&'a str>,
    /// Lines to show around each match of `grep`.
    pub context: usize,
    pub path: Option<&'a str>,
    pub max_chars: Option<usize>,
}

impl Selector<'_> {
    pub fn apply(&self, original: String) -> Result<String> {
        let original = match self.path {
            Some(path) => json::path::select(&original, path)?,
            None => original,
        };
        if self.lines.is_none() && self.grep.is_none() && self.max_chars.is_none_or(|max| original.len() <= max) {
            return Ok(original);
        }
        let range = self.lines.map_or(Ok(1..=usize::MAX), parse_range)?;
        let total = original.split_inclusive('\n').count();
        if *range.start() > total {
            return Err(Error::Invalid(format!("lines: the original has only {total} lines")));
        }
        let lines = (1..).zip(original.split_inclusive('\n')).skip(range.start() - 1);
        let lines = lines.take_while(|(number, _)| range.contains(number));
        let mut page = Page { text: String::new(), room: self.max_chars.unwrap_or(usize::MAX) };
        let stopped_at = match self.grep {
            Some(pattern) => page.add_matches(&lines.collect::<Vec<_>>(), &compile(pattern)?, self.context),
            None => lines.into_iter().find(|(_, line)| !page.add(line)).map(|(number, _)| number),
        };
        if let Some(next) = stopped_at {
            let last = total.min(*range.end());
            write!(page.text, "[More follows: ask for lines {next}-{last}]").expect("writing to a string cannot fail");
        }
        Ok(page.text)
    }
}

struct Page {
    text: String,
    room: usize,
}

impl Page {
    /// Adds a line if it fits. The first always does, so that paging makes progress.
    fn add(&mut self, line: &str) -> bool {
        let chars = line.chars().count();
        let fits = chars <= self.room || self.text.is_empty();
        if fits {
            self.text.push_str(line);
            self.room = self.room.saturating_sub(chars);
        }
        fits
    }

    /// Adds matches and their context as `grep -n` prints them. Gives the first line that did not fit.
    fn add_matches(&mut self, lines: &[(usize, &str)], pattern: &Regex, context: usize) -> Option<usize> {
        let matches = |line: &str| pattern.is_match(line.trim_end_matches(['\r', '\n']));
        let mut done = 0;
        for hit in (0..lines.len()).filter(|&at| matches(lines[at].1)) {
            let (from, to) =
                (hit.saturating_sub(context).max(done), lines.len().min(hit.saturating_add(context).saturating_add(1)));
            if context > 0 && done > 0 && from > done {
                self.add("--\n");
            }
            for &(number, line) in &lines[from..to] {
                let mark = if matches(line) { ':' } else { '-' };
                if !self.add(&format!("{number}{mark}{}\n", line.trim_end_matches('\n'))) {
                    return Some(number);
                }
            }
            done = to;
        }
        if done == 0 {
            self.add("[No line matches]\n");
        }
        None
    }
}

fn compile(pattern: &str) -> Result<Regex> {
    let regex = RegexBuilder::new(pattern).size_limit(MAX_REGEX_BYTES).build();
    regex.map_err(|error| Error::Invalid(format!("grep: {error}")))
}

fn parse_range(text: &str) -> Result<RangeInclusive<usize>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let last = if last.trim().is_empty() { Ok(usize::MAX) } else { last.trim().parse() };
    match (first.trim().parse(), last) {
        (Ok(first), Ok(last)) if 1 <= first && first <= last => Ok(first..=last),
        _ => Err(Error::Invalid(format!("lines: expected A-B with 1 <= A <= B, found {text:?}"))),
    }
}
