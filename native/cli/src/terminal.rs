//! Text for a terminal: colour only where it is wanted, and other people's text made harmless.

use std::fmt::Write;
use std::io;

use anstream::{AutoStream, ColorChoice};
use anstyle::Style;

/// Paints text if standard output is a terminal, and `NO_COLOR` and its like allow it.
#[derive(Clone, Copy)]
pub struct Brush(bool);

impl Brush {
    pub fn new(allowed: bool) -> Self {
        Self(allowed && AutoStream::choice(&io::stdout()) != ColorChoice::Never)
    }

    pub fn paint(self, style: Style, text: &str) -> String {
        if self.0 { format!("{style}{text}{style:#}") } else { text.to_owned() }
    }

    pub fn bold(self, text: &str) -> String {
        self.paint(Style::new().bold(), text)
    }

    pub fn dim(self, text: &str) -> String {
        self.paint(Style::new().dimmed(), text)
    }
}

/// Spells out the characters that would steer a terminal or reorder a line, except those in `keep`.
pub fn visible(text: &str, keep: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if (c.is_control() || reorders) && !keep.contains(c) {
            write!(shown, "{}", c.escape_default()).expect("writing to a string cannot fail");
        } else {
            shown.push(c);
        }
    }
    shown
}

/// `1,234,567`
pub fn grouped(number: i64) -> String {
    let mut text = number.to_string();
    let first_digit = usize::from(number < 0);
    for at in (first_digit + 1..text.len().saturating_sub(2)).rev().step_by(3) {
        text.insert(at, ',');
    }
    text
}

/// `1 call`, `2 calls`
pub fn counted(number: i64, thing: &str) -> String {
    format!("{} {thing}{}", grouped(number), if number == 1 { "" } else { "s" })
}
