//! Reads the statistics file, and writes nothing to it.

use jiff::Timestamp;
use rusqlite::{Row, ToSql};

use super::calls::{Calls, Labels, cut};
use crate::Result;
use crate::stats::{Filter, Record, Tally};

const LABELS: &str = "at, dry_run, operation, agent, tool, kind";

/// Which records are wanted, and in which order.
#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    Id(i64),
    Latest,
    /// Those with a view and its text, by tokens saved.
    Largest,
    /// Oldest first.
    Session(&'a str),
}

impl Calls {
    /// Visits the figures of every call that passes the filter, those in the daily totals included.
    pub fn scan(&self, filter: &Filter, mut visit: impl FnMut(&Labels<&str>, &Tally)) -> Result<()> {
        let figures = Tally::COLUMNS.join(", ");
        let mut query = format!(
            "SELECT {LABELS}, session, {figures} FROM tokenless_calls WHERE (?1 ISNULL OR session = ?1) AND id >= ifnull(
                (SELECT id FROM tokenless_calls WHERE ?2 NOT NULL AND records AND (?1 ISNULL OR session = ?1)
                ORDER BY id DESC LIMIT ?2 NOT NULL OFFSET ifnull(?2, 1) - 1), 0) AND ?2 IS NOT 0"
        );
        if filter.session.is_none() && filter.limit.is_none() {
            query += &format!(" UNION ALL SELECT {LABELS}, NULL, {figures} FROM tokenless_days");
        }
        let scanned = self.database.read(|connection| {
            let mut statement = connection.prepare(&query)?;
            let mut rows = statement.query((filter.session.as_deref().map(cut), filter.limit))?;
            while let Some(row) = rows.next()? {
                visit(&labels(row)?, &Tally::read(row, 7)?);
            }
            Ok(())
        });
        scanned.map(drop)
    }

    pub fn records(&self, wanted: Wanted, limit: u32) -> Result<Vec<Record>> {
        let (condition, order, value): (_, _, &dyn ToSql) = match &wanted {
            Wanted::Id(id) => ("id = ?", "id", id),
            Wanted::Latest => ("?", "id DESC", &true),
            Wanted::Largest => ("? AND exhibit NOT NULL", "before_tokens - after_tokens DESC", &true),
            Wanted::Session(session) => ("session = ?", "id", &cut(session)),
        };
        let query = format!(
            "SELECT {LABELS}, session, id, tool_use, pid, techniques, hash, exhibit, before_bytes, after_bytes, {}
            FROM tokenless_calls WHERE records AND {condition} ORDER BY {order} LIMIT {limit}",
            Tally::COLUMNS.join(", ")
        );
        let records =
            self.database.read(|connection| connection.prepare(&query)?.query_map([value], record)?.collect());
        Ok(records?.unwrap_or_default())
    }
}

fn labels<'a>(row: &'a Row) -> rusqlite::Result<Labels<&'a str>> {
    let text = |column: usize| -> rusqlite::Result<&str> { Ok(row.get_ref(column)?.as_str()?) };
    Ok(Labels {
        at: row.get(0)?,
        dry_run: row.get(1)?,
        operation: text(2)?,
        agent: text(3)?,
        tool: text(4)?,
        kind: text(5)?,
        session: row.get_ref(6)?.as_str_or_null()?,
    })
}

fn record(row: &Row) -> rusqlite::Result<Record> {
    let labels = labels(row)?;
    Ok(Record {
        id: row.get(7)?,
        timestamp: Timestamp::from_millisecond(labels.at).unwrap_or_default(),
        mode: labels.dry_run.into(),
        operation: labels.operation.to_owned(),
        agent_id: labels.agent.to_owned(),
        session_id: labels.session.map(str::to_owned),
        tool_use_id: row.get(8)?,
        source_pid: row.get(9)?,
        tool_name: labels.tool.to_owned(),
        applied_operations: row.get_ref(10)?.as_str()?.split_whitespace().map(str::to_owned).collect(),
        stash_key: row.get(11)?,
        exhibit: row.get(12)?,
        before_bytes: row.get(13)?,
        after_bytes: row.get(14)?,
        tally: Tally::read(row, 15)?,
    })
}
