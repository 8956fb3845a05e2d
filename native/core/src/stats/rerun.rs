//! Recognises a re-run from hashes alone: the agent's very next call asks again for what it has just been given.
//!
//! Running the tests again after an edit is no re-run, since the edit lies between; where edits go unseen, no command
//! is one. Nor is polling, which sleeps or gets a different answer.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::compress::scan::line_count;
use crate::protocol::{Attribution, PostToolInput};
use crate::store::calls::Fingerprint;

pub fn context(who: &Attribution) -> Option<i64> {
    Some(digest(who.session_id.as_deref()?, who.context_id.as_deref().unwrap_or_default()))
}

pub fn fingerprint(input: &PostToolInput) -> Option<Fingerprint> {
    let request =
        request(input).filter(|_| input.command.is_none() || input.capabilities.misses_edits != Some(true))?;
    Some(Fingerprint { request, shape: shape(&input.content) })
}

/// Whether this is the same call with the same answer, or the same command piped into something to see more of it.
pub fn repeats(input: &PostToolInput, earlier: Fingerprint) -> bool {
    let unpiped = input.shell_line().and_then(|line| line.split_once(" | ")).map(|(head, _)| of_line(input, head));
    unpiped == Some(earlier.request)
        || request(input) == Some(earlier.request) && shape(&input.content) == earlier.shape
}

fn request(input: &PostToolInput) -> Option<i64> {
    match input.shell_line() {
        Some(line) if line.contains("sleep ") => None,
        Some(line) => Some(of_line(input, line)),
        None => Some(digest(&input.tool_name, &input.arguments.as_ref()?.to_string())),
    }
}

fn of_line(input: &PostToolInput, line: &str) -> i64 {
    digest(&input.tool_name, line.trim().trim_end_matches("2>&1").trim_end())
}

/// The same for two runs that differ only in their timings and in the order of their lines.
fn shape(output: &str) -> i64 {
    // Reading a huge output would take as long as compressing it, and its number of lines tells nearly as much.
    if output.len() > 1 << 20 {
        return line_count(output) as i64;
    }
    let is_figure = |word: &&str| word.bytes().find(|byte| !b"([".contains(byte)).is_some_and(|b| b.is_ascii_digit());
    let words = output.split_ascii_whitespace().filter(|word| !is_figure(word));
    words.fold(0, |sum: i64, word| sum.wrapping_add(FxBuildHasher.hash_one(word) as i64))
}

fn digest(first: &str, second: &str) -> i64 {
    let hash = blake3::Hasher::new().update(first.as_bytes()).update(&[0]).update(second.as_bytes()).finalize();
    hash.as_bytes().first_chunk().map_or(0, |bytes| i64::from_le_bytes(*bytes))
}
