//! git's own formats: diffs, history, status and blame. Each is known by its shape, whichever command printed it.

mod blame;
mod diff;
mod hunks;
mod lock_files;
mod log;
mod status;

use super::Input;
use super::doc::Doc;

pub use self::hunks::protect as protect_diffs;

pub fn compact(doc: &mut Doc, input: &Input) {
    if input.has("diff --git ") {
        diff::compact(doc, input);
    }
    if input.has("Author: ") {
        log::compact(doc);
    }
    if input.has("  (use \"git ") {
        status::compact(doc);
    }
    if input.shell.runs("git blame") {
        blame::compact(doc);
    }
}
