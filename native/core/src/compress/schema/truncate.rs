//! Shortens a description to its first sentences, and to those without which a call could go wrong.

use std::sync::LazyLock;

use regex::Regex;

use crate::view::{Amount, Gap};

/// The characters that a gap and a notice take of a description's limit.
const GAP_CHARS: usize = 22;
const NOTICE_CHARS: usize = 57;

/// A cut of fewer bytes would save less than its gap costs.
const MIN_CUT: usize = 40;

/// What stays, and the gap. Sentences with allowed values or prohibitions stay even beyond the limit.
pub fn truncate(text: &str, max_chars: usize, has_notice: bool) -> Option<(String, Gap)> {
    if text.chars().count() <= max_chars {
        return None;
    }
    let limit = max_chars - GAP_CHARS - if has_notice { NOTICE_CHARS } else { 0 };
    let sentences = sentences(text);
    let mut binding: Vec<bool> = sentences.iter().map(|sentence| is_binding(sentence)).collect();
    // A list is whole or gone with the sentence that leads into it: "Do NOT use this for:", "One of:".
    let mut lead = None;
    for (nth, sentence) in sentences.iter().enumerate() {
        let goes_on = nth > 0 && !sentences[nth - 1].ends_with('\n');
        lead = lead.filter(|_| is_item(sentence) || goes_on);
        match lead {
            Some((_, true)) => binding[nth] = true,
            Some((lead, false)) => binding[lead] |= binding[nth],
            None if sentence.trim_end().ends_with(':') => lead = Some((nth, binding[nth])),
            None => {}
        }
    }
    let length = |sentence: &str| sentence.chars().count();
    let bound: usize = sentences.iter().zip(&binding).filter(|it| *it.1).map(|it| length(it.0)).sum();
    let mut room = limit.checked_sub(bound);
    let (mut kept, mut dropped) = (String::new(), 0);
    for (nth, sentence) in sentences.iter().enumerate() {
        room = room.and_then(|room| room.checked_sub(if binding[nth] { 0 } else { length(sentence) }));
        if nth == 0 || binding[nth] || room.is_some() {
            kept.push_str(sentence);
        } else {
            dropped += 1;
            if sentence.ends_with('\n') && !kept.ends_with('\n') {
                kept = kept.trim_end().to_owned() + "\n";
            }
        }
    }
    let mut what = Amount::new(dropped, "more sentences");
    if bound == 0 && length(sentences[0]) > max_chars {
        // Text without an end of a sentence in reach is cut at a word.
        let end = text.char_indices().nth(limit).map_or(text.len(), |(at, _)| at);
        kept = text[..text[..end].rfind(' ').filter(|&at| at * 2 > end).unwrap_or(end)].to_owned();
        what = Amount::new(length(&text[kept.len()..]), "more characters");
    }
    kept.truncate(kept.trim_end().len());
    (kept.len() + MIN_CUT <= text.len()).then(|| (kept, Gap { what: vec![what], place: None, detail: None }))
}

/// Each with the white space after it. A line ends a sentence, and a fenced block is one.
fn sentences(text: &str) -> Vec<&str> {
    let mut sentences = Vec::new();
    let (mut start, mut in_code, mut brackets) = (0, false, 0_usize);
    for (at, character) in text.char_indices() {
        let (before, after) = text.split_at(at + character.len_utf8());
        match character {
            '`' => in_code = !in_code,
            '(' => brackets += 1,
            ')' => brackets = brackets.saturating_sub(1),
            '\n' => brackets = 0,
            _ => {}
        }
        let follows_stop = || {
            let words = before[start..].trim_end_matches(' ');
            let is_short_for_something = ["e.g.", "i.e.", "vs.", "cf."].iter().any(|it| words.ends_with(it));
            let is_item_number = words.len() < 8 && words.trim_start().starts_with(|it: char| it.is_ascii_digit());
            words.ends_with(['.', '!', '?']) && !is_short_for_something && !is_item_number
        };
        let ends = match character {
            '\n' | '。' | '！' | '？' => true,
            ' ' => brackets == 0 && !after.starts_with(|it: char| it.is_lowercase() || it == ' ') && follows_stop(),
            _ => false,
        };
        if ends && !in_code || after.is_empty() {
            sentences.push(&before[start..]);
            start = before.len();
        }
    }
    sentences
}

fn is_item(sentence: &str) -> bool {
    let marker = sentence.trim_start_matches(|it: char| it.is_ascii_digit());
    sentence.starts_with([' ', '\t', '-', '*', '•']) || marker.len() < sentence.len() && marker.starts_with(['.', ')'])
}

/// Whether a sentence forbids, requires or lists what is allowed.
fn is_binding(sentence: &str) -> bool {
    static BINDING: LazyLock<Regex> = LazyLock::new(|| {
        let words = "never|not to|do not|don't|must|cannot|can't|should not|shouldn't|may not|avoid|forbidden|prohibited|\
            not (be )?(allowed|permitted|supported|used?)|only|required|deprecated|irreversible|permanently|destructive|\
            one of|either|allowed|permitted|(valid|possible|accepted|supported|available) [a-z]*s|options|can be|\
            values:|formats?:|mutually exclusive|at (most|least)";
        let value = r#"(`[^`]+`|'[^' ]+'|"[^" ]+")"#;
        let listing = format!(r"{value}( \([^)]*\))?(,| or|, or| and| ?[|/]) ?{value}|^ *[-*] {value}");
        Regex::new(&format!(r"(?i)(?-u:\b)({words})((?-u:\b)| )|{listing}|不要|不得|禁止|必须|只能|可选值"))
            .expect("the pattern is valid")
    });
    BINDING.is_match(sentence)
}
