//! Back-off: a kind of view that a conversation keeps retrieving or re-running is no longer used there.
//!
//! The verdict is reached when a view is regretted, which is rare, and written down. Asking for it is one lookup, in
//! whichever process.

use std::time::Duration;

use rusqlite::Connection;

use super::calls::{Calls, cut};

/// A kind is given up once this many of its views were regretted, if they are at least half of the latest ones.
const MIN_REGRETS: i64 = 3;
const LATEST_VIEWS: i64 = 6;

/// How far back those views are looked for.
const SEARCHED_ROWS: i64 = 5000;

impl Calls {
    pub fn backs_off(&self, session: &str, kind: &str) -> bool {
        let given_up = "SELECT 1 FROM tokenless_backoffs WHERE session = ? AND kind = ?";
        // This is the connection that will record the call. A read waits for no writer.
        let verdict = self
            .database
            .write(Duration::ZERO, |connection| connection.prepare_cached(given_up)?.exists((cut(session), kind)));
        verdict.unwrap_or(false)
    }
}

/// Notes that the agent went back for what the view of this call left out.
pub(super) fn regret(connection: &Connection, call: i64) -> rusqlite::Result<()> {
    connection.execute("UPDATE tokenless_calls SET regretted = 1 WHERE id = ?", [call])?;
    let give_up = "INSERT OR IGNORE INTO tokenless_backoffs
        SELECT session, kind, id FROM tokenless_calls AS this WHERE id = ?1 AND session NOT NULL AND views AND ?2 <= (
            SELECT sum(regretted) FROM (
                SELECT regretted FROM tokenless_calls
                WHERE id > ?1 - ?3 AND hash NOT NULL AND session = this.session AND kind = this.kind
                ORDER BY id DESC LIMIT ?4))";
    connection.prepare_cached(give_up)?.execute((call, MIN_REGRETS, SEARCHED_ROWS, LATEST_VIEWS)).map(drop)
}
