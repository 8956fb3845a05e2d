//! Passing tests and progress, known by their shape whichever tool printed them.

use rustc_hash::FxHashMap;

use super::doc::Doc;
use super::scan::{contains_any, digits, is_number, starts_with_any};
use super::signal::is_alarm;
use crate::protocol::Technique::BuildLogReduction;

/// Fewer lines of a shape are not a pattern, and may each be news.
const MIN_ALIKE: usize = 4;

/// A few tests were run to see just those pass, and their names are the answer.
const MIN_PASSING: usize = 8;

/// A step is a verb and what it works on. A longer line is a sentence.
const MAX_STEP_WORDS: usize = 8;

const VERBS: &[&str] = &[
    "Analyzing",
    "Building",
    "Checking",
    "Collecting",
    "Compiling",
    "Copying",
    "Download",
    "Downloaded",
    "Downloading",
    "Extracting",
    "Fetched",
    "Fetching",
    "Generating",
    "Linking",
    "Preparing",
    "Pulling",
    "Resolving",
    "Selecting",
    "Unpacking",
];

pub fn fold(doc: &mut Doc) {
    fold_passing_tests(doc);
    fold_steps(doc);
}

/// A list of things that are "ok" may be the very answer. It is noise only beside a test runner's own verdict.
fn fold_passing_tests(doc: &mut Doc) {
    let passing: Vec<usize> = doc.find(|line| is_passing(line).then_some(())).into_iter().map(|(at, ())| at).collect();
    let is_verdict = |at: usize| passing.binary_search(&at).is_err() && doc.open(at).is_some_and(is_verdict);
    if passing.len() < MIN_PASSING || !doc.all().any(is_verdict) {
        return;
    }
    let kind = doc.kind("passing tests", BuildLogReduction);
    for at in passing {
        let announced = (0..at).rev().take_while(|&above| doc.open(above).is_some_and(is_announcement)).count();
        doc.fold(at - announced..at + 1, kind);
    }
}

fn is_passing(line: &str) -> bool {
    let text = line.trim_ascii();
    let is_tap = text.strip_prefix("ok ").and_then(digits).is_some_and(|(_, rest)| !rest.contains('#'));
    if is_tap
        || starts_with_any(
            text,
            &["✓ ", "✔ ", "√ ", "--- PASS: ", "PASS ", "PASS: ", "PASSED ", "[PASS]", "[       OK ]", "(pass) "],
        )
    {
        return !is_verdict(text) && !contains_any(text, &["skipped", "retry", "retries", "flaky", "todo"]);
    }
    // The verdict may be followed by a duration or a percentage.
    let is_measure = |word: &&str| {
        word.contains(|c: char| c.is_ascii_digit()) && word.len() < 12
            || matches!(*word, "[" | "sec" | "ms" | "s" | "ms)")
    };
    let mut words = text.rsplit(' ').filter(|word| !word.is_empty()).skip_while(is_measure);
    match (words.next(), words.next()) {
        (Some("PASSED"), Some(_)) => true,
        (Some("ok" | "OK" | "Passed" | "passed" | "PASS"), Some(before)) => before.ends_with(".."),
        _ => false,
    }
}

fn is_announcement(line: &str) -> bool {
    let text = line.trim_start();
    starts_with_any(text, &["=== RUN ", "[ RUN      ]"])
        || text.strip_prefix("Start ").is_some_and(|rest| digits(rest.trim_start()).is_some())
}

/// `12 passed`, `# pass 10`, `Ran 4 tests`, `FAILED`: a count of outcomes, or a bare outcome.
pub fn is_verdict(line: &str) -> bool {
    const OUTCOMES: [&str; 10] =
        ["pass", "passed", "passing", "fail", "failed", "failing", "failures", "examples", "assertions", "ran"];
    let words = || line.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let is_outcome = |word: &str| OUTCOMES.iter().any(|outcome| word.eq_ignore_ascii_case(outcome));
    let counts = |(first, second): (&str, &str)| {
        is_number(first) && is_outcome(second) || is_outcome(first) && is_number(second)
    };
    matches!(line, "PASS" | "FAIL" | "OK")
        || line.len() < 200 && !line.trim_start().starts_with("PASS") && words().zip(words().skip(1)).any(counts)
}

fn fold_steps(doc: &mut Doc) {
    let mut alike: FxHashMap<(usize, usize), Vec<usize>> = FxHashMap::default();
    for (at, shape) in doc.find(step_shape) {
        alike.entry(shape).or_default().push(at);
    }
    let kind = doc.kind("progress lines", BuildLogReduction);
    // The last line says how far the work got.
    let last = doc.all().end.saturating_sub(1);
    for at in alike.into_values().filter(|lines| lines.len() >= MIN_ALIKE).flatten().filter(|&at| at != last) {
        doc.fold(at..at + 1, kind);
    }
}

/// The verb of a step and its number of words, or the same shape for all bars.
fn step_shape(line: &str) -> Option<(usize, usize)> {
    let mut text = line.trim_start();
    if starts_with_any(text, &["━━━", "███"]) || text.contains("%|") && text.contains("/s") {
        return (!is_alarm(text)).then_some((VERBS.len(), 0));
    }
    let is_counter =
        |counter: &str| counter.contains(['%', '/']) && counter.bytes().all(|byte| b"0123456789%/ ".contains(&byte));
    if let Some((_, rest)) =
        text.strip_prefix('[').and_then(|rest| rest.split_once("] ")).filter(|(counter, _)| is_counter(counter))
    {
        text = rest;
    }
    let (verb, rest) = text.split_once(' ')?;
    let verb = VERBS.binary_search(&verb).ok()?;
    let words = rest.split_whitespace().count();
    // `Checking disk: 93% full` and `Checking for zlib... no` give a result.
    let gives_result = rest.contains("... ") || rest.contains(": ") || rest.contains(" = ");
    (words <= MAX_STEP_WORDS && !gives_result && !is_alarm(rest)).then_some((verb, words))
}

#[test]
fn the_verbs_are_sorted() {
    assert!(VERBS.is_sorted());
}
