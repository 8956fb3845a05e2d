//! A tool call as memory sees it: what to call it in a note, and its lines without their numbering.

use serde_json::Value;

use crate::command::ShellLine;
use crate::compress::scan::{self, excerpt, hash, split_folder};
use crate::compress::{Content, numbering, search};
use crate::protocol::PostToolInput;

/// A larger result would push everything out of the window by itself.
const MAX_BYTES: usize = 1 << 20;

/// An agent that reads no more than this is looking before an edit.
const SMALL_READ_LINES: usize = 100;

/// A longer path is quoted by its end, and a longer command by its start and its end.
const MAX_LABEL_CHARS: usize = 100;

pub struct Call<'a> {
    pub input: &'a PostToolInput,
    pub content: Content,
    pub title: Title,
    /// The names, without folders, of the files that it touches.
    pub names: Vec<&'a str>,
    /// Equal for calls that ask for the same thing.
    pub signature: u64,
    pub lines: Vec<Line>,
}

/// What a later note calls a result.
#[derive(Clone, Default)]
pub struct Title {
    pub label: String,
    /// The label without the file's folder, which is enough in a view of that file.
    brief: Option<String>,
    /// The one file that it shows, where its path names the same file in every call.
    file: Option<String>,
}

impl Title {
    pub fn new(label: &str) -> Self {
        Self { label: label.to_owned(), ..Self::default() }
    }

    pub fn is_same_file(&self, other: &Self) -> bool {
        self.file.is_some() && self.file == other.file
    }

    /// Its name in a note that stands in the result titled `citing`.
    pub fn as_cited_in(&self, citing: &Self) -> &str {
        self.brief.as_ref().filter(|_| self.is_same_file(citing)).unwrap_or(&self.label)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Line {
    /// Of the text alone, with no number or path before it.
    pub hash: u64,
    /// The same, without the time that a step took.
    pub untimed: u64,
    /// The number that the model sees beside it, or else its position in the result.
    pub number: u32,
    pub is_numbered: bool,
}

impl<'a> Call<'a> {
    pub fn new(input: &'a PostToolInput, content: Content, shell: &'a ShellLine) -> Self {
        let command = shell.text.as_deref();
        let path = input
            .file_argument()
            .filter(|_| command.is_none() && matches!(content, Content::File { .. } | Content::EditEcho));
        let lines = if input.content.len() <= MAX_BYTES { lines_of(&input.content, content) } else { Vec::new() };
        let of_file = |path: &str| match input.arguments.as_ref().and_then(|arguments| arguments.get("offset")) {
            _ if content == Content::EditEcho => format!("the {} result for {}", input.tool_name, tail(path)),
            Some(offset) if !lines.iter().any(|line| line.is_numbered) => {
                format!("the read of {} at offset {offset}", tail(path))
            }
            _ => tail(path),
        };
        let arguments =
            input.arguments.as_ref().filter(|_| command.is_none()).map(Value::to_string).unwrap_or_default();
        let (label, brief) = match (command, path) {
            (Some(command), _) => {
                let after_cd =
                    command.strip_prefix("cd ").and_then(|rest| rest.split_once(" && ")).map(|(_, rest)| rest);
                (format!("`{}`", ends(after_cd.unwrap_or(command))), None)
            }
            (_, Some(path)) => (of_file(path), Some(of_file(split_folder(path).1))),
            _ => (format!("{} {}", input.tool_name, tail(&arguments)), None),
        };
        // The shell's working directory may change between calls, so only an absolute path is sure there.
        let printed = match shell.files.as_slice() {
            [file] if file.starts_with('/') && shell.sources.len() == 1 && !file.contains(['*', '?', '$', '{']) => {
                Some(file.as_str())
            }
            _ => None,
        };
        let names =
            path.into_iter().chain(shell.files.iter().map(String::as_str)).map(|path| split_folder(path).1).collect();
        let signature = hash(command.unwrap_or(&arguments)) ^ hash(&input.tool_name);
        let title = Title { label, brief, file: path.or(printed).map(str::to_owned) };
        Self { input, content, title, names, signature, lines }
    }

    /// A host's own lines around a numbered read do not count.
    pub fn is_small(&self) -> bool {
        let numbered = self.lines.iter().filter(|line| line.is_numbered).count();
        SMALL_READ_LINES >= if numbered * 2 > self.lines.len() { numbered } else { self.lines.len() }
    }

    /// The text of a whole file that the call wrote. The new text of an edit stays in its echo: it is what changed,
    /// and the next edit often quotes it from there.
    pub fn written(&self) -> Option<&'a str> {
        self.input
            .argument(&["content", "file_text"])
            .filter(|_| self.content == Content::EditEcho && !self.input.failed())
    }
}

pub fn lines_of(text: &str, content: Content) -> Vec<Line> {
    let mut texts = Vec::with_capacity(scan::line_count(text));
    texts.extend(scan::lines(text));
    let text_at = |at: usize| texts.get(at).copied().unwrap_or_default();
    let rows = (content == Content::Search).then(|| search::rows(text_at, texts.len(), false));
    let numbered = |at: usize| match content {
        Content::File { numbered: true } | Content::EditEcho => numbering::in_sequence(text_at, at),
        _ => rows.as_ref()?[at].and_then(|row| Some((row.number?, &texts[at][row.text_start..]))),
    };
    let line = |at: usize| {
        let (number, text) = numbered(at).map_or((None, texts[at]), |(number, text)| (Some(number), text));
        let hash = strong_hash(text);
        let untimed =
            (content == Content::Output).then(|| without_time(text)).flatten().map_or(hash, |text| strong_hash(&text));
        Line { hash, untimed, number: number.unwrap_or(at as u32 + 1), is_numbered: number.is_some() }
    };
    (0..texts.len()).map(line).collect()
}

/// `ok  pkg  0.3s`, `PASS a (12ms)` and `Checked 4 files in 17ms.` say the same on every run but for the time.
fn without_time(line: &str) -> Option<String> {
    let is_time = |word: &str| {
        let unit = word.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        word == "(cached)" || unit.len() < word.len() && matches!(unit.trim_end_matches(['.', ',']), "s" | "ms")
    };
    let time = match line.split_once(" in ") {
        _ if line.starts_with("ok ") => line.split_whitespace().find(|word| is_time(word))?,
        Some((_, rest)) => rest.split(' ').next().filter(|word| is_time(word))?,
        None => line.strip_suffix([')', ']'])?.rsplit(['(', '[']).next().filter(|word| is_time(word))?,
    };
    Some(line.replacen(time, "", 1))
}

/// A collision would hide a changed line, so this is SipHash and not the quick hash of the compressors.
fn strong_hash(text: &str) -> u64 {
    use std::hash::{DefaultHasher, Hasher};
    let mut hasher = DefaultHasher::new();
    hasher.write(text.as_bytes());
    hasher.finish()
}

fn tail(text: &str) -> String {
    let start = start_of_last(MAX_LABEL_CHARS, text);
    format!("{}{}", if start > 0 { "…" } else { "" }, on_one_line(&text[start..]))
}

/// The end alone may be the middle of a here-document, and the start alone may be shared by many commands.
fn ends(command: &str) -> String {
    if start_of_last(MAX_LABEL_CHARS, command) == 0 {
        return on_one_line(command);
    }
    let end = &command[start_of_last(MAX_LABEL_CHARS * 3 / 5, command)..];
    on_one_line(&(excerpt(command, MAX_LABEL_CHARS * 2 / 5) + end))
}

fn start_of_last(chars: usize, text: &str) -> usize {
    text.char_indices().nth_back(chars - 1).map_or(0, |(at, _)| at)
}

fn on_one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
