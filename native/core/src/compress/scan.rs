//! Small readers of a line, which several compressors need.

/// The lines of a text without their `\n`. Any `\r` stays.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    let unended = (!text.is_empty() && !text.ends_with('\n')).then_some(text.len());
    let mut start = 0;
    memchr::memchr_iter(b'\n', text.as_bytes())
        .chain(unended)
        .map(move |end| &text[std::mem::replace(&mut start, end + 1)..end])
}

/// The number of lines, or one more.
pub fn line_count(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count() + 1
}

/// Splits off the leading ASCII digits, if there are any.
pub fn digits(text: &str) -> Option<(&str, &str)> {
    let length = text.bytes().take_while(u8::is_ascii_digit).count();
    (length > 0).then(|| text.split_at(length))
}

pub fn is_number(text: &str) -> bool {
    digits(text).is_some_and(|(_, rest)| rest.is_empty())
}

/// The number of leading spaces and tabs.
pub fn indent(line: &str) -> usize {
    line.bytes().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
}

pub fn is_blank(line: &str) -> bool {
    line.trim_ascii().is_empty()
}

pub fn contains_any(text: &str, needles: &[&str]) -> bool {
    needles.iter().any(|needle| text.contains(needle))
}

pub fn starts_with_any(text: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| text.starts_with(prefix))
}

/// Splits a path after its last separator.
pub fn split_folder(path: &str) -> (&str, &str) {
    path.split_at(path.rfind(['/', '\\']).map_or(0, |at| at + 1))
}

/// At most `limit` characters of a text, with `…` for the rest.
pub fn excerpt(text: &str, limit: usize) -> String {
    text.char_indices().nth(limit).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

pub fn hash(text: &str) -> u64 {
    std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, text)
}
