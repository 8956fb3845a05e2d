//! A view: what a compressor proposes in place of a tool result.
//!
//! Compressors state what they leave out as data. The wording of gaps and of the closing notice is here and nowhere
//! else, so that every view reads alike.

use std::borrow::Cow;
use std::fmt::{self, Write};
use std::ops::Range;

use crate::protocol::{ContentType, Technique};

#[derive(Clone, Debug)]
pub struct View {
    pub content_type: ContentType,
    pub techniques: Vec<Technique>,
    pub parts: Vec<Part>,
    /// Decoration that was removed all over the text, such as caret lines. The notice declares it once.
    pub trimmed: Vec<Amount>,
    /// What became of each line of the original. Empty where the view is not made of those lines.
    pub shown: Vec<Sight>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sight {
    /// Whole and in place.
    Shown,
    /// Trimmed, as telling nothing.
    Decoration,
    /// Folded by context memory.
    Recalled,
    Hidden,
}

#[derive(Clone, Debug)]
pub enum Part {
    Text(String),
    Gap(Gap),
    /// Text with worded gaps in it, where they must be written as a format requires, such as inside JSON strings.
    Gapped(String),
    /// The place for the notice, where it cannot stand at the end. It needs no escapes in a JSON string.
    Notice,
}

/// Something that is missing at this place of a view.
#[derive(Clone, Debug)]
pub struct Gap {
    pub what: Vec<Amount>,
    /// Where it is in the original, in the terms that `retrieve` takes.
    pub place: Option<Place>,
    pub detail: Option<String>,
}

#[derive(Clone, Debug)]
pub enum Place {
    /// Counted from 0.
    Lines(Range<usize>),
    /// A JSONPath.
    Path(String),
    /// The numbers printed beside a file's lines, where those are not their positions in the original.
    FileLines(Range<usize>),
}

/// So many things of a kind. The kind is a plural, such as "passing tests".
#[derive(Clone, Debug, PartialEq)]
pub struct Amount {
    pub count: usize,
    pub kind: Cow<'static, str>,
}

impl View {
    /// A view that changes only the layout.
    pub fn of_text(content_type: ContentType, technique: Technique, text: String) -> Self {
        Self::of_parts(content_type, vec![technique], vec![Part::Text(text)])
    }

    pub fn of_parts(content_type: ContentType, techniques: Vec<Technique>, parts: Vec<Part>) -> Self {
        Self { content_type, techniques, parts, trimmed: Vec::new(), shown: Vec::new() }
    }

    pub fn is_lossless(&self) -> bool {
        self.trimmed.is_empty() && self.parts.iter().all(|part| matches!(part, Part::Text(_)))
    }

    /// The text that the model reads. `way_back` is given exactly when the view leaves something out.
    pub fn word(&self, way_back: Option<&str>) -> String {
        let notice = way_back.map(|way_back| match self.trimmed.as_slice() {
            [] => format!("[Original: {way_back}]"),
            trimmed => format!("[Omitted {}. Original: {way_back}]", listed(trimmed)),
        });
        let size = |part: &Part| if let Part::Text(text) | Part::Gapped(text) = part { text.len() } else { 100 };
        let mut text = String::with_capacity(self.parts.iter().map(size).sum::<usize>() + 100);
        for part in &self.parts {
            match part {
                Part::Text(part) | Part::Gapped(part) => text.push_str(part),
                Part::Notice => text.extend(notice.iter().flat_map(|notice| [" ", notice])),
                Part::Gap(gap) => write!(text, "{gap}").expect("writing to a string cannot fail"),
            }
        }
        if let Some(notice) = notice.filter(|_| !self.parts.iter().any(|part| matches!(part, Part::Notice))) {
            if !text.is_empty() && !text.ends_with('\n') {
                text.push('\n');
            }
            text += &notice;
        }
        text
    }
}

impl Amount {
    pub fn new(count: usize, kind: impl Into<Cow<'static, str>>) -> Self {
        Self { count, kind: kind.into() }
    }

    /// Adds to the amount of the same kind in a list, or to its end.
    pub fn add_to(self, list: &mut Vec<Self>) {
        match list.iter_mut().find(|amount| amount.kind == self.kind) {
            Some(amount) => amount.count += self.count,
            None => list.push(self),
        }
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let singular = self.kind.strip_suffix('s').filter(|_| self.count == 1);
        write!(out, "{} {}", self.count, singular.unwrap_or(&self.kind))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::FileLines(lines) => write!(out, "file lines {}-{}", lines.start, lines.end - 1),
            Self::Lines(lines) if lines.len() == 1 => write!(out, "line {}", lines.end),
            Self::Lines(lines) => write!(out, "lines {}-{}", lines.start + 1, lines.end),
            Self::Path(path) => out.write_str(path),
        }
    }
}

/// `[212 passing tests, lines 9-220]`, with any detail after a colon.
impl fmt::Display for Gap {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "[{}", listed(&self.what))?;
        if let Some(place) = &self.place {
            write!(out, "{}{place}", if self.what.is_empty() { "" } else { ", " })?;
        }
        if let Some(detail) = &self.detail {
            write!(out, ": {detail}")?;
        }
        out.write_char(']')
    }
}

fn listed(amounts: &[Amount]) -> String {
    amounts.iter().map(Amount::to_string).collect::<Vec<_>>().join(", ")
}
