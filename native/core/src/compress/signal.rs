//! Whether a line reports trouble. The general mechanisms never take such a line for noise.

const WORDS: &[&str] = &[
    "abort",
    "aborted",
    "alert",
    "assert",
    "assertion",
    "cannot",
    "crash",
    "crashed",
    "crit",
    "critical",
    "denied",
    "deprecated",
    "emerg",
    "err",
    "error",
    "errors",
    "exception",
    "expected",
    "fail",
    "failed",
    "failing",
    "failure",
    "failures",
    "fatal",
    "invalid",
    "killed",
    "missing",
    "panic",
    "panicked",
    "received",
    "refused",
    "segfault",
    "severe",
    "timeout",
    "traceback",
    "unable",
    "unexpected",
    "warn",
    "warning",
    "warnings",
];

const MARKS: [char; 7] = ['✗', '✕', '✖', '×', '❌', '●', '⚠'];

pub fn is_alarm(line: &str) -> bool {
    let start = line.trim_start();
    start.starts_with(MARKS)
        || start.starts_with("not ok")
        || line.starts_with("E ")
        || words(line).any(is_alarming_word)
}

fn is_alarming_word(word: &str) -> bool {
    let lower = || word.bytes().map(|byte| byte.to_ascii_lowercase());
    word.ends_with("Error")
        || word.ends_with("Exception")
        || (3..=10).contains(&word.len()) && WORDS.binary_search_by(|known| known.bytes().cmp(lower())).is_ok()
}

/// An underscore joins, so that `test_error_is_reported` is a name and no alarm.
fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
}

#[test]
fn the_words_are_sorted() {
    assert!(WORDS.is_sorted());
}
