//! Python tracebacks that list each frame's source, with its place last:
//!
//! ```text
//! net = 10
//!
//!     def gross(net):
//! >       return net * VAT[country]
//! E       KeyError: 'AT'
//!
//! billing.py:22: KeyError
//! ```
//!
//! A library's frame folds but for its `E` lines. The project's stays whole: agents edit a failing test from it.

use super::frames::is_python_library;
use crate::compress::doc::Doc;
use crate::compress::scan::is_number;
use crate::protocol::Technique::StackTraceFolding;

const SEPARATOR: &str = "_ _ _ _ ";

pub fn fold(doc: &mut Doc) {
    let library = doc.kind("library frames", StackTraceFolding);
    let mut floor = 0;
    for end in doc.all() {
        let Some(is_library) = doc.open(end).and_then(closing_path).map(is_python_library) else { continue };
        let start = (floor..end).rev().find(|&at| doc.open(at).is_none_or(begins_frame)).map_or(floor, |at| at + 1);
        floor = end + 1;
        let Some(failing) = (start..end).find(|&at| doc.text(at).starts_with(">   ")) else { continue };
        for beside in start.checked_sub(1).into_iter().chain([end + 1]) {
            if doc.open(beside).is_some_and(|line| line.starts_with(SEPARATOR)) {
                doc.remove(beside, StackTraceFolding);
            }
        }
        if is_library {
            let message = (failing..end).find(|&at| doc.text(at).starts_with('E')).unwrap_or(end + 1);
            doc.fold(start..message, library);
        }
    }
}

/// The path of `PATH.py:22: KeyError` or `PATH.py:16: `.
fn closing_path(line: &str) -> Option<&str> {
    let (place, error) = line.rsplit_once(':')?;
    let (path, number) = place.rsplit_once(':')?;
    (path.ends_with(".py") && is_number(number) && !path.starts_with([' ', 'E']) && !error.trim().contains(' '))
        .then_some(path)
}

/// A test's heading, the line between two frames, or the sentence between two chained exceptions.
fn begins_frame(line: &str) -> bool {
    line.starts_with('_') && line.trim_end().ends_with('_')
        || line.ends_with("exception:")
        || line.ends_with("exception occurred:")
}
