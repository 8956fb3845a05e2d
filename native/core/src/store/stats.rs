//! The statistics: one row of figures for every call, and no tool text.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;

use super::database::{Database, Schema};
use super::now;
use crate::protocol::Attribution;
use crate::{Result, Settings};

static SCHEMA: Schema = Schema {
    name: "stats",
    patience: Duration::from_millis(250),
    migrations: &["
        CREATE TABLE tokenless_calls (
            at INTEGER NOT NULL, agent TEXT NOT NULL, session TEXT, tool TEXT NOT NULL, dry_run INTEGER NOT NULL,
            before_tokens INTEGER NOT NULL, after_tokens INTEGER NOT NULL, retrieved_tokens INTEGER NOT NULL
        );
    "],
};

/// What one call cost or saved.
#[derive(Default)]
pub struct Call<'a> {
    pub tool: &'a str,
    pub dry_run: bool,
    /// What the host would have shown.
    pub before_tokens: usize,
    pub after_tokens: usize,
    pub retrieved_tokens: usize,
}

#[derive(Debug, Default, Serialize)]
pub struct Summary {
    pub records: i64,
    pub before_tokens: i64,
    pub after_tokens: i64,
    pub retrieved_tokens: i64,
}

pub struct Stats {
    database: Database,
}

impl Stats {
    pub fn new(settings: &Settings) -> Self {
        Self { database: Database::new(settings.stats_path(), &SCHEMA) }
    }

    pub fn record(&self, who: &Attribution, call: &Call) -> Result<()> {
        let [before, after, retrieved] =
            [call.before_tokens, call.after_tokens, call.retrieved_tokens].map(|n| n as i64);
        self.database.write(|connection| {
            let row = (now(), &who.agent_id, &who.session_id, call.tool, call.dry_run, before, after, retrieved);
            connection
                .prepare_cached("INSERT INTO tokenless_calls VALUES (?, ?, ?, ?, ?, ?, ?, ?)")?
                .execute(row)
                .map(drop)
        })
    }

    /// When each agent last made a call, in Unix seconds.
    pub fn last_calls(&self) -> Result<BTreeMap<String, i64>> {
        let query = "SELECT agent, max(at) FROM tokenless_calls GROUP BY agent";
        let times = self.database.read(|db| db.prepare(query)?.query_map([], |row| <(_, _)>::try_from(row))?.collect());
        Ok(times?.unwrap_or_default())
    }

    /// The totals of all calls that were not dry runs.
    pub fn summary(&self) -> Result<Summary> {
        let query = "SELECT count(*), ifnull(sum(before_tokens), 0), ifnull(sum(after_tokens), 0),
            ifnull(sum(retrieved_tokens), 0) FROM tokenless_calls WHERE NOT dry_run";
        let totals = self.database.read(|connection| connection.query_row(query, [], |row| row.try_into()))?;
        let (records, before_tokens, after_tokens, retrieved_tokens) = totals.unwrap_or_default();
        Ok(Summary { records, before_tokens, after_tokens, retrieved_tokens })
    }
}
