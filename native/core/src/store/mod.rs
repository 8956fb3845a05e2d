//! What Tokenless keeps on disk: originals in the stash, and figures in the statistics. Both are embedded SQLite.

mod backoff;
pub mod calls;
mod database;
pub mod exhibits;
pub mod history;
pub mod retrievals;
pub mod stash;

use std::time::{SystemTime, UNIX_EPOCH};

/// Milliseconds since the Unix epoch.
pub fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_millis() as i64)
}
