//! A strict JSON parser that loses nothing. `serde_json` would merge duplicate keys and refuse lone surrogates.

use bumpalo::Bump;

use super::tree::{Json, Member, unescape};

/// Everything that walks a tree recurses, and a stack overflow would end the host's process.
pub const MAX_DEPTH: usize = 128;

/// A value takes up to 80 bytes while it is read, however short its text.
const MAX_VALUES: usize = 16_000_000;

/// A shorter string gains nothing from being read as JSON.
const MIN_EMBEDDED: usize = 48;

/// How often JSON may be escaped inside JSON. Each level takes a copy of its text.
const MAX_EMBEDDING: usize = 3;

#[derive(Debug)]
pub struct Malformed {
    /// A byte offset.
    pub at: usize,
    pub cause: &'static str,
}

pub struct Parser<'a> {
    arena: &'a Bump,
    text: &'a str,
    pub at: usize,
    depth: usize,
    values: usize,
    /// How many more levels of JSON inside strings are read.
    embedding: usize,
    /// The children of the arrays and objects that are still open.
    items: Vec<Json<'a>>,
    members: Vec<Member<'a>>,
}

impl<'a> Parser<'a> {
    /// Reads JSON inside strings too.
    pub fn new(arena: &'a Bump, text: &'a str) -> Self {
        Self { embedding: MAX_EMBEDDING, ..Self::plain(arena, text) }
    }

    /// Leaves every string a string.
    pub fn plain(arena: &'a Bump, text: &'a str) -> Self {
        let at = text.len() - text.trim_start_matches('\u{feff}').len();
        Self { arena, text, at, depth: 0, values: 0, embedding: 0, items: Vec::new(), members: Vec::new() }
    }

    /// Reads a text that is one value and nothing else.
    pub fn whole(mut self) -> Result<Json<'a>, Malformed> {
        let value = self.value("")?;
        match self.peek() {
            None => Ok(value),
            Some(_) => self.fail("expected the end of the input"),
        }
    }

    /// Reads the next value. After a failure, `at` may be set to try elsewhere.
    pub fn next_value(&mut self) -> Result<Json<'a>, Malformed> {
        self.depth = 0;
        self.items.clear();
        self.members.clear();
        self.value("")
    }

    /// Skips white space, and gives the byte after it.
    pub fn peek(&mut self) -> Option<u8> {
        let bytes = self.text.as_bytes();
        while let Some(b' ' | b'\n' | b'\r' | b'\t') = bytes.get(self.at) {
            self.at += 1;
        }
        bytes.get(self.at).copied()
    }

    /// `key` is empty outside an object.
    fn value(&mut self, key: &str) -> Result<Json<'a>, Malformed> {
        self.values += 1;
        match self.peek() {
            _ if self.values > MAX_VALUES => self.fail("more than 16 million values"),
            Some(b'"') => self.string().map(|text| self.string_value(key, text)),
            Some(b'[') => {
                let first = self.items.len();
                self.sequence(b']', |parser| parser.value("").map(|item| parser.items.push(item)))?;
                Ok(Json::Array(self.arena.alloc_slice_fill_iter(self.items.drain(first..))))
            }
            Some(b'{') => {
                let first = self.members.len();
                self.sequence(b'}', Self::member)?;
                Ok(Json::Object(self.arena.alloc_slice_fill_iter(self.members.drain(first..))))
            }
            _ => self.literal(),
        }
    }

    fn sequence(&mut self, close: u8, element: impl Fn(&mut Self) -> Result<(), Malformed>) -> Result<(), Malformed> {
        if self.depth >= MAX_DEPTH {
            return self.fail("nested more than 128 levels deep");
        }
        self.depth += 1;
        self.at += 1;
        if self.peek() != Some(close) {
            element(self)?;
            while self.peek() == Some(b',') {
                self.at += 1;
                element(self)?;
            }
        }
        if self.peek() != Some(close) {
            return self.fail("expected a comma or a closing bracket");
        }
        self.at += 1;
        self.depth -= 1;
        Ok(())
    }

    fn member(&mut self) -> Result<(), Malformed> {
        if self.peek() != Some(b'"') {
            return self.fail("expected a key in double quotes");
        }
        let key = self.string()?;
        if self.peek() != Some(b':') {
            return self.fail("expected a colon");
        }
        self.at += 1;
        self.value(key).map(|value| self.members.push((key, value)))
    }

    fn literal(&mut self) -> Result<Json<'a>, Malformed> {
        let rest = &self.text[self.at..];
        let word = || ["true", "false", "null"].into_iter().find(|word| rest.starts_with(word)).map(str::len);
        let Some(length) = number_length(rest.as_bytes()).or_else(word) else { return self.fail("expected a value") };
        self.at += length;
        Ok(Json::Literal(&rest[..length]))
    }

    fn string(&mut self) -> Result<&'a str, Malformed> {
        let (bytes, start) = (self.text.as_bytes(), self.at + 1);
        let mut has_needless_escapes = false;
        self.at = start;
        loop {
            let plain = bytes[self.at..].iter().position(|&byte| matches!(byte, b'"' | b'\\' | ..b' '));
            self.at = plain.map_or(bytes.len(), |length| self.at + length);
            match bytes[self.at..] {
                [b'"', ..] => break,
                [b'\\', b'"' | b'\\' | b'b' | b'f' | b'n' | b'r' | b't', ..] => {}
                [b'\\', b'/', ..] => has_needless_escapes = true,
                [b'\\', b'u', ..] if code_unit(&self.text[self.at..]).is_some() => has_needless_escapes = true,
                [b'\\', ..] => return self.fail("invalid escape"),
                [] => return self.fail("a string has no end"),
                _ => return self.fail("control character in a string"),
            }
            self.at += 2;
        }
        let written = &self.text[start..self.at];
        self.at += 1;
        Ok(if has_needless_escapes { self.arena.alloc_str(&spell_out(written)) } else { written })
    }

    fn string_value(&self, key: &str, written: &'a str) -> Json<'a> {
        let may_be_json = self.embedding > 0 && written.len() >= MIN_EMBEDDED && written.starts_with(['{', '[']);
        let is_read = may_be_json && !(may_hold_a_file(key) && written.contains(r"\n"));
        is_read.then(|| self.embedded(written)).flatten().unwrap_or(Json::String(written))
    }

    fn embedded(&self, written: &'a str) -> Option<Json<'a>> {
        let text = self.arena.alloc_str(&unescape(written)?);
        let parser = Self { depth: self.depth + 1, embedding: self.embedding - 1, ..Self::plain(self.arena, text) };
        Some(Json::Embedded(self.arena.alloc(parser.whole().ok()?)))
    }

    fn fail<T>(&self, cause: &'static str) -> Result<T, Malformed> {
        Err(Malformed { at: self.at, cause })
    }
}

impl Malformed {
    pub fn describe(&self, text: &str) -> String {
        let before = &text.as_bytes()[..self.at];
        let line = memchr::memchr_iter(b'\n', before).count() + 1;
        let column = before.len() - memchr::memrchr(b'\n', before).map_or(0, |at| at + 1) + 1;
        format!("cannot read the JSON at line {line}, column {column}: {}", self.cause)
    }
}

/// The agent may edit a file by exact match, so its layout is part of the value.
fn may_hold_a_file(key: &str) -> bool {
    matches!(key, "content" | "contents" | "source" | "code" | "stdout" | "output")
        || key.ends_with(".json")
        || ["old", "new", "file"].iter().any(|start| key.starts_with(start))
}

fn number_length(bytes: &[u8]) -> Option<usize> {
    let digits = |from: usize| {
        let count = bytes.get(from..)?.iter().take_while(|byte| byte.is_ascii_digit()).count();
        (count > 0).then_some(from + count)
    };
    let first = usize::from(bytes.first() == Some(&b'-'));
    let mut end = digits(first).filter(|&end| bytes[first] != b'0' || end == first + 1)?;
    if bytes.get(end) == Some(&b'.') {
        end = digits(end + 1)?;
    }
    if let Some(b'e' | b'E') = bytes.get(end) {
        end = digits(end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-'))))?;
    }
    Some(end)
}

/// The value of the `\uXXXX` that a text starts with.
fn code_unit(text: &str) -> Option<u16> {
    let digits = text.strip_prefix("\\u")?.get(..4).filter(|digits| !digits.starts_with('+'))?;
    u16::from_str_radix(digits, 16).ok()
}

/// Replaces `\/` and `\u00e9` with their characters, which cost fewer tokens and are easier to read.
fn spell_out(written: &str) -> String {
    let mut spelled = String::with_capacity(written.len());
    let mut rest = written;
    while let Some(at) = rest.find('\\') {
        spelled.push_str(&rest[..at]);
        rest = &rest[at..];
        let units = (0..2).map_while(|nth| code_unit(rest.get(nth * 6..)?));
        let (character, length) = match char::decode_utf16(units).next() {
            Some(Ok(character)) => (Some(character).filter(|&it| is_visible(it)), 6 * character.len_utf16()),
            Some(Err(_)) => (None, 6),
            None => (rest.starts_with("\\/").then_some('/'), 2),
        };
        match character {
            Some(character) => spelled.push(character),
            None => spelled.push_str(&rest[..length]),
        }
        rest = &rest[length..];
    }
    spelled + rest
}

/// Quotes, backslashes and whatever does not print stay escaped: an invisible character may be the bug being hunted.
fn is_visible(character: char) -> bool {
    character == '\'' || character.escape_debug().len() == 1
}
