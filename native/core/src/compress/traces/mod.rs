//! Stack traces. The message, the chain of causes and the project's own frames stay; library frames fold.
//!
//! The frame that raised the error stays too if the trace has none of the project's, and always in Python, where it
//! is seldom the runtime's own and often explains the message.

mod frames;
mod listings;

use std::ops::Range;

use super::doc::Doc;
use super::scan::is_number;
use crate::protocol::Technique::StackTraceFolding;

struct Frame {
    lines: Range<usize>,
    is_library: bool,
    /// Its language prints the innermost frame last.
    innermost_last: bool,
}

/// A quoted line of more bytes than this is a bundle's.
const MINIFIED_BYTES: usize = 500;

pub fn fold(doc: &mut Doc) {
    listings::fold(doc);
    let kind = doc.kind("library frames", StackTraceFolding);
    fold_bundled_source(doc);
    let mut at = 0;
    while at < doc.all().end {
        let trace: Vec<Frame> =
            std::iter::successors(frames::read(doc, at), |frame| frames::read(doc, frame.lines.end)).collect();
        let Some(last) = trace.last() else {
            at += 1;
            continue;
        };
        at = last.lines.end;
        let innermost = if last.innermost_last { trace.len() - 1 } else { 0 };
        // A trace that runs into lines which are already left out is only a part of one.
        let is_whole = at == doc.all().end || doc.is_shown(at);
        let only_library = is_whole && trace.iter().all(|frame| frame.is_library);
        for (index, frame) in trace.iter().enumerate() {
            let stays = index == innermost && (only_library || is_whole && frame.innermost_last);
            if frame.is_library && !stays {
                doc.fold(frame.lines.clone(), kind);
            }
        }
    }
}

/// Node heads an uncaught error with `PATH:LINE`, the line that threw and a caret. A library's may be a whole bundle.
fn fold_bundled_source(doc: &mut Doc) {
    let kind = doc.kind("minified library lines", StackTraceFolding);
    for at in 1..doc.all().end {
        let is_library_place = |line: &str| {
            line.rsplit_once(':').is_some_and(|(path, number)| path.contains("node_modules") && is_number(number))
        };
        let is_pointer = |line: &str| !line.is_empty() && line.bytes().all(|byte| b" \t^".contains(&byte));
        if doc.open(at).is_some_and(|line| line.len() > MINIFIED_BYTES)
            && doc.open(at - 1).is_some_and(is_library_place)
            && doc.open(at + 1).is_some_and(is_pointer)
        {
            doc.fold(at..at + 2, kind);
        }
    }
}
