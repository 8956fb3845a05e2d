//! Reads one log line: its time, its template, and whether it reports an error.

use crate::compress::scan::{contains_any, digits, hash, starts_with_any};
use crate::compress::signal::is_alarm;

/// A time is looked for this far into a line.
const STAMP_BYTES: usize = 80;

/// Only this many words of a line can be names.
const MAX_WORDS: usize = 48;

/// A word, with all the text between it and the word before.
#[derive(Clone, Copy)]
pub struct Word<'a> {
    pub lead: &'a str,
    pub text: &'a str,
    /// It has a digit, which makes it a value and no part of the template.
    pub is_value: bool,
}

pub fn words(mut line: &str) -> impl Iterator<Item = Word<'_>> {
    let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_' | b'-' | 0x80..);
    std::iter::from_fn(move || {
        let start = line.as_bytes().iter().position(in_word)?;
        let mut is_value = false;
        let length = line.as_bytes()[start..]
            .iter()
            .take_while(|byte| in_word(byte))
            .inspect(|byte| is_value |= byte.is_ascii_digit())
            .count();
        let word = Word { lead: &line[..start], text: &line[start..start + length], is_value };
        line = &line[start + length..];
        Some(word)
    })
}

pub fn template(line: &str) -> u64 {
    parts(line).fold(0, |template, part| (template.rotate_left(5) ^ part).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

/// For each of a line's words, the template that the line would have if that word were a value.
pub fn with_one_word_blank(line: &str) -> Vec<u64> {
    let placed = parts(line)
        .zip(1..)
        .map(|(part, place): (u64, u64)| (part ^ place).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(place as u32));
    let placed: Vec<u64> = placed.collect();
    let whole = placed.iter().fold(0, |whole: u64, part| whole.wrapping_add(*part));
    // A line of few words has too little left to tell it from another.
    let enough = words(line).filter(|word| !word.is_value).count() >= 4;
    placed.iter().take(if enough { MAX_WORDS } else { 0 }).map(|part| whole.wrapping_sub(*part)).collect()
}

/// What each word adds to the template. A status or a level that is bad is part of it, though it is a number.
fn parts(line: &str) -> impl Iterator<Item = u64> {
    let mut before = "";
    words(line).map(move |word| {
        let name = std::mem::replace(&mut before, word.text);
        if !word.is_value || is_bad_code(name, word) { hash(word.text) } else { 0 }
    })
}

pub fn is_error(line: &str) -> bool {
    let names = std::iter::once("").chain(words(line).map(|word| word.text));
    // A field such as `error=null` or `"errors":0` says that all is well.
    let alarms =
        |(word, next): (Word, &str)| is_alarm(word.text) && !matches!(next, "null" | "nil" | "None" | "false" | "0");
    let glog = line.starts_with(['E', 'W', 'F']) && digits(&line[1..]).is_some_and(|(date, _)| date.len() == 4);
    glog || names.zip(words(line)).any(|(name, word)| is_bad_code(name, word))
        || words(line).zip(words(line).skip(1).map(|word| word.text).chain([""])).any(alarms)
}

/// An HTTP status from 400 up, or a numeric level from warning up.
fn is_bad_code(name: &str, word: Word) -> bool {
    match word.text.as_bytes() {
        [b'4' | b'5', b'0'..=b'9', b'0'..=b'9'] => word.lead == "\" " || contains_any(name, &["tatus", "code", "Code"]),
        [b'4' | b'5' | b'6', b'0'] => name == "level",
        _ => false,
    }
}

pub fn is_stamped(line: &str) -> bool {
    time(line).is_some()
        || starts_with_any(line.trim_start_matches('['), &["DEBUG", "INFO", "WARN", "ERROR", "TRACE", "level="])
}

/// `13:36:08` with the date that is joined to it or stands before it, or the value of a JSON line's time field.
pub fn time(line: &str) -> Option<&str> {
    if line.starts_with('{') {
        let (_, rest) = ["\"time\":", "\"ts\":", "timestamp\":"].iter().find_map(|key| line.split_once(key))?;
        return rest.trim_start_matches([' ', '"']).split(['"', ',', '}']).next();
    }
    let bytes = line.as_bytes();
    let is_clock = |part: &[u8]| {
        part.iter().enumerate().all(|(at, byte)| if at % 3 == 2 { *byte == b':' } else { byte.is_ascii_digit() })
    };
    // In `02/Jan/2027:13:36:12` the year's end looks like an hour.
    let is_time =
        |&at: &usize| bytes.get(at..at + 8).is_some_and(is_clock) && !bytes.get(at + 3..at + 11).is_some_and(is_clock);
    let start = (0..STAMP_BYTES).find(is_time)?;
    let is_date =
        |date: &str| date.len() == 10 && date.bytes().all(|byte| byte.is_ascii_digit() || matches!(byte, b'-' | b'/'));
    let date = start.checked_sub(11).filter(|&date| line.get(date..start - 1).is_some_and(is_date));
    line.get(date.unwrap_or(start)..start + 8)
}
