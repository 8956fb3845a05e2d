//! Terminal cleanup: escape sequences, and the frames of a progress display that a carriage return overwrote.
//!
//! Text that a carriage return overwrote is dropped only if it is an earlier frame of what follows. Any other is
//! put on a line of its own.

use bumpalo::Bump;

use super::doc::Doc;
use crate::protocol::Technique::TerminalCleanup;
use crate::view::Amount;

const ESCAPE: u8 = 0x1b;

/// The new lines lie in `arena`, since a coloured log has a million of them.
pub fn strip_escapes<'a>(doc: &mut Doc<'a>, arena: &'a Bump) {
    let mut plain = String::new();
    for at in doc.all() {
        if doc.open(at).is_some_and(|line| write_plain(line, &mut plain)) {
            doc.rewrite(at, &*arena.alloc_str(&plain), TerminalCleanup);
        }
    }
}

pub fn resolve_returns(doc: &mut Doc) {
    for at in doc.all() {
        let Some(plain) = doc.open(at).filter(|line| line.contains('\r')) else { continue };
        if let Some(line) = plain.strip_suffix('\r').filter(|line| !line.contains('\r')) {
            doc.rewrite(at, line.to_owned(), TerminalCleanup);
            continue;
        }
        let frames: Vec<&str> = plain.split('\r').filter(|frame| !frame.trim().is_empty()).collect();
        let overwritten =
            |at: usize| doc.may_omit && frames.get(at + 1).is_some_and(|next| is_frame_of(frames[at], next));
        let kept: Vec<&str> = (0..frames.len()).filter(|&at| !overwritten(at)).map(|at| frames[at]).collect();
        match frames.len() - kept.len() {
            0 => doc.rewrite(at, kept.join("\n"), TerminalCleanup),
            dropped => doc.shorten(at, kept.join("\n"), Amount::new(dropped, "progress frames"), TerminalCleanup),
        }
    }
}

/// Sets `text` to what a terminal would print, and says whether that differs. A link's target follows its text, unless
/// it is that text. An escape that starts no whole sequence stays, so that it cannot swallow the text after it.
fn write_plain(line: &str, text: &mut String) -> bool {
    let (mut done, mut link) = (0, "");
    text.clear();
    for start in memchr::memchr_iter(ESCAPE, line.as_bytes()) {
        let Some((length, command)) = sequence(&line[start + 1..]).filter(|_| start >= done) else { continue };
        text.push_str(&line[done..start]);
        done = start + 1 + length;
        if let Some((_, target)) = command.strip_prefix("8;").and_then(|rest| rest.split_once(';')) {
            let closed = std::mem::replace(&mut link, target);
            if !text.ends_with(closed) {
                text.extend([" (", closed, ")"]);
            }
        }
    }
    text.push_str(&line[done..]);
    done > 0
}

/// The length of the ECMA-48 sequence that follows an escape, and its text if it is an operating system command.
fn sequence(rest: &str) -> Option<(usize, &str)> {
    let bytes = rest.as_bytes();
    match bytes.first()? {
        b'[' => {
            let last = 1 + bytes[1..].iter().position(|byte| !(0x20..=0x3f).contains(byte))?;
            (0x40..=0x7e).contains(&bytes[last]).then_some((last + 1, ""))
        }
        b']' => {
            let end = memchr::memchr2(0x07, ESCAPE, bytes)?;
            let terminator =
                if bytes[end] == ESCAPE { bytes.get(end + 1).filter(|next| **next == b'\\').map(|_| 2)? } else { 1 };
            Some((end + terminator, &rest[1..end]))
        }
        b'(' if bytes.get(1) == Some(&b'B') => Some((2, "")),
        b'7' | b'8' | b'=' | b'>' | b'M' => Some((1, "")),
        _ => None,
    }
}

/// Frames of one display differ in numbers, bars and spinners, but not in their words.
fn is_frame_of(frame: &str, next: &str) -> bool {
    fn words(text: &str) -> impl Iterator<Item = &str> {
        text.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 3)
    }
    let measures =
        frame.contains(['%', '█', '━']) || frame.contains("...") || frame.contains("=>") || frame.contains("--:--");
    let counts =
        frame.as_bytes().windows(3).any(|part| part[0].is_ascii_digit() && part[1] == b'/' && part[2].is_ascii_digit());
    let spins = frame.contains(|c| ('\u{2800}'..='\u{28ff}').contains(&c));
    let mut later = words(next);
    next.starts_with(frame.trim_end()) && !frame.ends_with(char::is_alphanumeric)
        || (measures || counts || spins) && words(frame).all(|word| later.any(|other| other == word))
}
