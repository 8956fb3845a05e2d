//! Stack traces. The message, the chain of causes and the project's own frames stay; library frames fold.
//!
//! The frame that raised the error stays too if the trace has none of the project's, and always in Python, where it
//! is seldom the runtime's own and often explains the message.

mod frames;
mod listings;

use std::ops::Range;

use super::doc::Doc;
use crate::protocol::Technique::StackTraceFolding;

struct Frame {
    lines: Range<usize>,
    is_library: bool,
    /// Its language prints the innermost frame last.
    innermost_last: bool,
}

pub fn fold(doc: &mut Doc) {
    listings::fold(doc);
    let kind = doc.kind("library frames", StackTraceFolding);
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
