//! Splits text into the pieces that o200k encodes independently.

use crate::layout::ACCEPTS;

static SPLITTER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/splitter.bin"));

/// The length of the first piece of a non-empty text.
#[inline]
pub fn next_piece(text: &str) -> usize {
    let (transitions, _) = SPLITTER.as_chunks::<2>();
    let (mut state, mut end) = (1, 0);
    for (at, &byte) in text.as_bytes().iter().enumerate() {
        let next = u16::from_le_bytes(transitions[state << 8 | usize::from(byte)]);
        if next == 0 {
            break;
        }
        if next & ACCEPTS != 0 {
            end = at + 1;
        }
        state = usize::from(next & !ACCEPTS);
    }
    if text.as_bytes()[end - 1].is_ascii_graphic() || end == text.len() {
        return end;
    }
    // The pattern's look-ahead: a run of blanks leaves its last one to the word that follows.
    match text[..end].char_indices().next_back() {
        Some((last, blank)) if last > 0 && blank.is_whitespace() && !matches!(blank, '\r' | '\n') => last,
        _ => end,
    }
}

/// Cuts text into parts of about `size` bytes, only where a piece ends whatever surrounds it.
pub fn parts(mut text: &str, size: usize) -> Vec<&str> {
    let ends_piece = |pair: &[u8]| pair[0].is_ascii_alphanumeric() && matches!(pair[1], b' ' | b'\n' | b'"' | b',');
    let mut parts = Vec::new();
    while let Some(offset) = text.as_bytes().get(size..).and_then(|rest| rest.windows(2).position(ends_piece)) {
        let (part, rest) = text.split_at(size + offset + 1);
        parts.push(part);
        text = rest;
    }
    parts.push(text);
    parts
}
