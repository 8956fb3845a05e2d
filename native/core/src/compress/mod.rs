//! The compressors: text in, a view or nothing out. None of them does I/O, stores or records.
//!
//! A structured format has one compressor for the whole text. All other text goes through `text`, which runs the
//! line-based compressors over one shared `Doc`.

mod code_frames;
mod columns;
mod diagnostics;
pub(crate) mod doc;
mod drawing;
mod folders;
mod git;
mod html;
pub(crate) mod json;
mod logs;
mod messages;
pub(crate) mod numbering;
pub(crate) mod progress;
mod repeats;
mod root;
mod sample;
pub(crate) mod scan;
pub(crate) mod schema;
pub(crate) mod search;
mod series;
pub(crate) mod signal;
mod source;
mod table;
pub(crate) mod terminal;
mod text;
mod traces;

use crate::Settings;
use crate::categories::Limits;
use crate::command::ShellLine;
use crate::memory::Recall;
use crate::rules::Rules;
use crate::view::View;

/// What a tool result is, which decides what may be done to it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Content {
    /// Text that is, or may be, a file's. `numbered`: line numbers in it are the tool's and not the file's.
    File {
        numbered: bool,
    },
    /// What an editing tool says about an edit.
    EditEcho,
    Search,
    Listing,
    /// Whatever else a command or an API gave.
    Output,
}

#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub text: &'a str,
    pub content: Content,
    /// Empty for a tool that is not a shell.
    pub shell: &'a ShellLine,
    pub settings: &'a Settings,
    pub rules: &'a Rules,
    pub limits: Limits,
    /// What the conversation was already shown, unless memory is off or the agent wants this text in full.
    pub recall: Option<&'a Recall<'a>>,
    /// Whether the view may leave things out, or only change the layout.
    pub may_omit: bool,
    /// Whether the view may be any text, or must stay JSON of the same shape.
    pub takes_text: bool,
}

impl Input<'_> {
    /// Whether the text has this in it. On a large text `str::contains` takes several times as long.
    fn has(&self, needle: &str) -> bool {
        memchr::memmem::find(self.text.as_bytes(), needle.as_bytes()).is_some()
    }
}

pub fn propose(input: &Input) -> Option<View> {
    let structured = (input.content == Content::Output).then(|| structured(input)).flatten();
    structured.or_else(|| input.takes_text.then(|| text::compress(input)).flatten())
}

fn structured(input: &Input) -> Option<View> {
    let as_text = || html::compress(input).or_else(|| table::compress(input));
    json::compress(input).or_else(|| input.takes_text.then(as_text).flatten())
}
