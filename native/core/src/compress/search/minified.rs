//! A minified line that a search has matched is cut around its matches.

use std::ops::Range;

use regex::{Regex, RegexBuilder};

use super::Row;
use crate::compress::doc::Doc;
use crate::protocol::Technique::LongLineCropping;
use crate::view::{Amount, Gap, Part};

/// A longer line with hardly any spaces is machine-made, and nobody edits it.
const MINIFIED_BYTES: usize = 2000;

/// Bytes kept on each side of a match in such a line.
const MARGIN: usize = 120;

/// A line with more matches than this would lose little by being cut.
const MAX_MATCHES: usize = 3000;

/// Cuts each minified line down to its matches. A line in which no match can be found stays whole.
pub fn crop_minified(doc: &mut Doc, rows: &[Option<Row>], patterns: &[String]) {
    let is_minified =
        |line: &str| line.len() > MINIFIED_BYTES && line.bytes().filter(|byte| *byte == b' ').count() * 14 < line.len();
    let minified: Vec<usize> =
        doc.all().filter(|&at| doc.may_omit && doc.is_shown(at) && is_minified(doc.text(at))).collect();
    if minified.is_empty() {
        return;
    }
    let readings = readings(patterns);
    for at in minified {
        let line = doc.text(at);
        let start = rows[at].map_or(0, |row| row.text_start);
        let around = |found: regex::Match| {
            line.floor_char_boundary((start + found.start()).saturating_sub(MARGIN))
                ..line.ceil_char_boundary(start + found.end() + MARGIN)
        };
        let mut kept: Vec<Range<usize>> = readings
            .iter()
            .flat_map(|pattern| pattern.find_iter(&line[start..]).map(around))
            .take(MAX_MATCHES + 1)
            .collect();
        if kept.is_empty() || kept.len() > MAX_MATCHES {
            continue;
        }
        kept.push(line.len()..line.len());
        kept.sort_by_key(|range| range.start);
        let (mut parts, mut done) = (Vec::new(), start);
        for range in kept {
            if range.start > done + MARGIN {
                let what = vec![Amount::new(line[done..range.start].chars().count(), "characters")];
                parts.push(Part::Gap(Gap { what, place: None, detail: None }));
                done = range.start;
            }
            parts.push(Part::Text(line[done..range.end.max(done)].to_owned()));
            done = range.end.max(done);
        }
        doc.crop(at, line[..start].to_owned(), parts, LongLineCropping);
    }
}

/// A pattern may be literal, basic or extended, and may ignore case. Whatever any reading matches is kept.
fn readings(patterns: &[String]) -> Vec<Regex> {
    let unescaped = |pattern: &str| {
        ["|", "(", ")", "{", "}", "+", "?"].iter().fold(pattern.to_owned(), |pattern, sign| {
            pattern
                .split(&format!("\\{sign}"))
                .map(|part| part.replace(sign, &format!("\\{sign}")))
                .collect::<Vec<_>>()
                .join(sign)
        })
    };
    let sources = patterns.iter().flat_map(|pattern| [regex::escape(pattern), pattern.clone(), unescaped(pattern)]);
    let compiled =
        sources.filter_map(|source| RegexBuilder::new(&source).case_insensitive(true).size_limit(1 << 20).build().ok());
    compiled.filter(|pattern| !pattern.is_match("")).collect()
}
