//! The statistics file: one row of figures for each recent call, daily totals for older ones, and no tool text.
//!
//! A call is one append to a table without an index, so that its commit touches a single page. What looks a row up
//! is rare, and reads backwards from the newest.

use std::time::Duration;

use rusqlite::{Connection, OptionalExtension};

use super::database::{Database, Schema, atomically, empty_log};
use crate::stats::Tally;
use crate::{Result, Settings};

/// How many calls are kept one by one, and how many rows of daily totals behind them.
pub const KEPT_ROWS: i64 = 100_000;

/// Old calls are folded into the totals this many at a time, which takes about a millisecond.
const FOLD_STEP: i64 = 256;

/// Names and ids are cut to this many bytes, so that the file has a bound.
const MAX_NAME: usize = 128;

/// A record that cannot be written by then is dropped.
const PATIENCE: Duration = Duration::from_millis(250);

/// How far back a context's previous call is looked for.
const NEARBY_ROWS: i64 = 256;

static SCHEMA: Schema = Schema {
    name: "stats",
    page_bytes: 1024,
    migrations: &["
        CREATE TABLE tokenless_calls (
            id INTEGER PRIMARY KEY, context INTEGER, request INTEGER, shape INTEGER, hash TEXT, session TEXT,
            regretted INTEGER NOT NULL DEFAULT 0,
            at INTEGER NOT NULL, dry_run INTEGER NOT NULL, operation TEXT NOT NULL, agent TEXT NOT NULL,
            tool TEXT NOT NULL, kind TEXT NOT NULL,
            records INTEGER NOT NULL, before_chars INTEGER NOT NULL, after_chars INTEGER NOT NULL,
            before_tokens INTEGER NOT NULL, after_tokens INTEGER NOT NULL, views INTEGER NOT NULL,
            retrieved_views INTEGER NOT NULL DEFAULT 0, rerun_views INTEGER NOT NULL DEFAULT 0,
            retrieved_tokens INTEGER NOT NULL DEFAULT 0, retrieve_hits INTEGER NOT NULL DEFAULT 0,
            retrieve_misses INTEGER NOT NULL DEFAULT 0, retrieve_errors INTEGER NOT NULL DEFAULT 0,
            before_bytes INTEGER NOT NULL, after_bytes INTEGER NOT NULL, techniques TEXT NOT NULL, tool_use TEXT,
            pid INTEGER NOT NULL, exhibit INTEGER
        );
        CREATE TABLE tokenless_days (
            day TEXT, at INTEGER, dry_run INTEGER, operation TEXT, agent TEXT, tool TEXT, kind TEXT,
            records INTEGER, before_chars INTEGER, after_chars INTEGER, before_tokens INTEGER, after_tokens INTEGER,
            views INTEGER, retrieved_views INTEGER, rerun_views INTEGER, retrieved_tokens INTEGER,
            retrieve_hits INTEGER, retrieve_misses INTEGER, retrieve_errors INTEGER,
            UNIQUE (day, dry_run, operation, agent, tool, kind)
        );
        CREATE TABLE tokenless_served (
            at INTEGER NOT NULL, call INTEGER NOT NULL, hash TEXT, outcome INTEGER NOT NULL, tokens INTEGER NOT NULL
        );
        CREATE TABLE tokenless_backoffs (session TEXT, kind TEXT, call INTEGER NOT NULL, PRIMARY KEY (session, kind))
            WITHOUT ROWID;
    "],
};

/// What the figures of a row are grouped by.
#[derive(Clone, Copy, Default)]
pub struct Labels<Text> {
    /// Milliseconds since the Unix epoch.
    pub at: i64,
    pub dry_run: bool,
    pub operation: Text,
    pub agent: Text,
    pub tool: Text,
    /// The kind of view, or nothing.
    pub kind: Text,
    pub session: Option<Text>,
}

#[derive(Default)]
pub struct Row {
    pub labels: Labels<String>,
    pub tally: Tally,
    pub bytes: (i64, i64),
    pub techniques: String,
    pub tool_use: Option<String>,
    /// The original that the view names.
    pub hash: Option<String>,
    /// Where the stash holds its text.
    pub exhibit: Option<i64>,
    /// A hash of the session and the subagent.
    pub context: Option<i64>,
    /// Kept for a view that leaves something out.
    pub print: Option<Fingerprint>,
}

/// Hashes by which a repeat of a call is recognised.
#[derive(Clone, Copy)]
pub struct Fingerprint {
    pub request: i64,
    pub shape: i64,
}

pub struct Calls {
    pub(crate) database: Database,
}

impl Calls {
    pub fn new(settings: &Settings) -> Self {
        Self { database: Database::new(settings.stats_path(), &SCHEMA) }
    }

    /// Adds a call. `repeats` says whether it runs again the call before it, whose view left something out.
    pub fn add(&self, row: &Row, repeats: impl Fn(Fingerprint) -> bool) -> Result<()> {
        self.change(|connection| {
            if let Some((id, _)) = previous_view(connection, row)?.filter(|(_, print)| repeats(*print)) {
                connection.execute("UPDATE tokenless_calls SET rerun_views = 1 WHERE id = ?", [id])?;
                // Without an id, the repeat may be the caller's own retry, which is no ground for backing off.
                if row.tool_use.is_some() {
                    super::backoff::regret(connection, id)?;
                }
            }
            insert(connection, row).map(drop)
        })
    }

    /// Adds calls of which none is a re-run.
    pub fn add_all(&self, rows: &[Row]) -> Result<()> {
        self.change(|connection| rows.iter().try_for_each(|row| insert(connection, row).map(drop)))
    }

    /// Whether one of the latest calls is of this session, and no older than `since`.
    pub fn has_recent(&self, session: Option<&str>, since: i64) -> bool {
        let recent = "SELECT 1 FROM tokenless_calls
            WHERE id > (SELECT max(id) FROM tokenless_calls) - ? AND session IS ? AND at >= ? ORDER BY id DESC";
        let found = self.database.write(Duration::ZERO, |connection| {
            connection.prepare_cached(recent)?.exists((NEARBY_ROWS, session.map(cut), since))
        });
        found.unwrap_or(false)
    }

    pub fn clear(&self) -> Result<()> {
        if !self.database.exists() {
            return Ok(());
        }
        self.change(|connection| {
            connection.execute_batch(
                "DELETE FROM tokenless_calls; DELETE FROM tokenless_days; DELETE FROM tokenless_served;
                DELETE FROM tokenless_backoffs",
            )
        })?;
        self.database.write(PATIENCE, |connection| empty_log(connection).map(drop))
    }

    pub(super) fn change(&self, work: impl Fn(&Connection) -> rusqlite::Result<()>) -> Result<()> {
        self.database.write(PATIENCE, |connection| atomically(connection, || work(connection)))
    }
}

/// A name as it is stored.
pub(super) fn cut(name: &str) -> &str {
    let end = (0..=name.len().min(MAX_NAME)).rfind(|&end| name.is_char_boundary(end));
    &name[..end.unwrap_or(0)]
}

pub(super) fn insert(connection: &Connection, row: &Row) -> rusqlite::Result<i64> {
    let Row { labels, tally, .. } = row;
    let insert = "INSERT INTO tokenless_calls (
            context, request, shape, hash, session, at, dry_run, operation, agent, tool, kind, records, before_chars,
            after_chars, before_tokens, after_tokens, views, before_bytes, after_bytes, techniques, tool_use, pid, exhibit)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    let id = connection.prepare_cached(insert)?.insert(rusqlite::params![
        row.context,
        row.print.map(|print| print.request),
        row.print.map(|print| print.shape),
        row.hash,
        labels.session.as_deref().map(cut),
        labels.at,
        labels.dry_run,
        labels.operation,
        cut(&labels.agent),
        cut(&labels.tool),
        labels.kind,
        tally.records,
        tally.before_chars,
        tally.after_chars,
        tally.before_tokens,
        tally.after_tokens,
        tally.views,
        row.bytes.0,
        row.bytes.1,
        row.techniques,
        row.tool_use.as_deref().map(cut),
        std::process::id(),
        row.exhibit,
    ])?;
    if id > KEPT_ROWS && id % FOLD_STEP == 0 {
        fold(connection, id - KEPT_ROWS)?;
    }
    Ok(id)
}

/// The last call of the row's context, if its view left something out and it is not the same call delivered twice.
fn previous_view(connection: &Connection, row: &Row) -> rusqlite::Result<Option<(i64, Fingerprint)>> {
    let Some(context) = row.context else { return Ok(None) };
    let last = "SELECT id, iif(tool_use = ?3, NULL, request), shape FROM tokenless_calls
        WHERE id > (SELECT max(id) FROM tokenless_calls) - ?2 AND context = ?1 ORDER BY id DESC LIMIT 1";
    let last: Option<(i64, Option<i64>, Option<i64>)> = connection
        .prepare_cached(last)?
        .query_row((context, NEARBY_ROWS, row.tool_use.as_deref().map(cut)), |row| row.try_into())
        .optional()?;
    Ok(last.and_then(|(id, request, shape)| Some((id, Fingerprint { request: request?, shape: shape? }))))
}

/// Moves the calls up to `last` into the daily totals.
fn fold(connection: &Connection, last: i64) -> rusqlite::Result<()> {
    let each = |form: fn(&str) -> String| Tally::COLUMNS.iter().map(|name| form(name)).collect::<Vec<_>>().join(", ");
    let (sums, additions) =
        (each(|name| format!("sum({name})")), each(|name| format!("{name} = {name} + excluded.{name}")));
    connection.execute_batch(&format!(
        "INSERT INTO tokenless_days
            SELECT date(at / 1000, 'unixepoch', 'localtime'), max(at), dry_run, operation, agent, tool, kind, {sums}
            FROM tokenless_calls WHERE id <= {last} GROUP BY 1, 3, 4, 5, 6, 7
            ON CONFLICT DO UPDATE SET at = max(at, excluded.at), {additions};
        DELETE FROM tokenless_calls WHERE id <= {last};
        DELETE FROM tokenless_backoffs WHERE call <= {last};
        DELETE FROM tokenless_days WHERE rowid <= (SELECT max(rowid) FROM tokenless_days) - {KEPT_ROWS}"
    ))
}
