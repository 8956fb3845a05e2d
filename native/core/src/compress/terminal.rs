//! Terminal cleanup: escape sequences, and the frames of a progress display that a carriage return overwrote.
//!
//! Text that a carriage return overwrote is dropped only if it is an earlier frame of what follows. Any other is
//! put on a line of its own.

use anstyle_parse::{DefaultCharAccumulator, Parser, Perform};

use super::doc::Doc;
use crate::protocol::Technique::TerminalCleanup;
use crate::view::Amount;

pub fn strip_escapes(doc: &mut Doc) {
    for at in doc.all() {
        if let Some(plain) = doc.open(at).filter(|line| line.contains('\x1b')).and_then(without_escapes) {
            doc.rewrite(at, plain, TerminalCleanup);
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

/// The text that a terminal would print. A link's target follows its text, unless it is that text.
fn without_escapes(line: &str) -> Option<String> {
    #[derive(Default)]
    struct Printed {
        text: String,
        link: Option<String>,
    }
    impl Perform for Printed {
        fn print(&mut self, character: char) {
            self.text.push(character);
        }

        fn execute(&mut self, byte: u8) {
            self.text.push(byte.into());
        }

        fn osc_dispatch(&mut self, fields: &[&[u8]], _: bool) {
            let [b"8", _, target @ ..] = fields else { return };
            let target = String::from_utf8_lossy(&target.join(&b';')).into_owned();
            if let Some(closed) = self.link.replace(target).filter(|link| !self.text.ends_with(link)) {
                self.text += &format!(" ({closed})");
            }
        }
    }
    let (mut parser, mut printed) = (Parser::<DefaultCharAccumulator>::new(), Printed::default());
    // A stray escape would swallow the text after it. Only known sequences go, and only if the line ends outside one.
    let known = line.split('\x1b').skip(1).all(|rest| rest.starts_with(['[', ']', '\\', '(', '7', '8', '=', '>', 'M']));
    line.bytes().chain([b'$']).for_each(|byte| parser.advance(&mut printed, byte));
    (known && printed.text.pop() == Some('$')).then_some(printed.text)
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
