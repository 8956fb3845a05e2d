//! The questions that the command line and the bindings ask of the statistics.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::summary::Adder;
use super::{Summary, Tally, percent};
use crate::marker::Hash;
use crate::store::history::Wanted;
use crate::{Engine, Error, Result};

#[derive(Clone, Copy)]
pub struct Stats<'a> {
    pub(super) engine: &'a Engine,
}

/// Which calls a summary covers. By default, all but the dry runs.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Filter {
    /// Only the latest so many.
    pub limit: Option<u32>,
    pub session: Option<String>,
    /// The dry runs instead.
    pub dry_run: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    Active,
    DryRun,
}

/// One call.
#[derive(Clone, Debug, Serialize)]
pub struct Record {
    pub id: i64,
    #[serde(serialize_with = "super::as_text")]
    pub timestamp: Timestamp,
    pub mode: Mode,
    pub operation: String,
    pub agent_id: String,
    pub session_id: Option<String>,
    pub tool_use_id: Option<String>,
    pub source_pid: u32,
    pub tool_name: String,
    pub applied_operations: Vec<String>,
    /// The original that its view names.
    pub stash_key: Option<String>,
    pub before_bytes: i64,
    pub after_bytes: i64,
    #[serde(flatten)]
    pub tally: Tally,
    #[serde(skip)]
    pub(crate) exhibit: Option<i64>,
}

/// A call with its text, for as long as the stash holds that.
#[derive(Debug, Serialize)]
pub struct Shown {
    #[serde(flatten)]
    pub record: Record,
    pub before_text: Option<String>,
    pub after_text: Option<String>,
}

/// A conversation without compression against one with it.
#[derive(Debug, Serialize)]
pub struct Comparison {
    pub schema_version: &'static str,
    pub baseline_tokens: i64,
    /// With its retrievals.
    pub tokenless_tokens: i64,
    pub saved_tokens: i64,
    pub saved_percent: f64,
    pub baseline_by_operation: BTreeMap<String, i64>,
    pub tokenless_by_operation: BTreeMap<String, i64>,
    /// Why the comparison may mislead.
    pub warnings: Vec<String>,
}

impl Engine {
    /// Opens the statistics for queries, after erasing any text that has expired.
    pub fn stats(&self) -> Stats<'_> {
        self.journal.flush();
        let _ = self.stash.tend(None, |_| false);
        Stats { engine: self }
    }
}

impl Stats<'_> {
    pub fn summary(self, filter: &Filter) -> Result<Summary> {
        let mut adder = Adder::new(filter.dry_run);
        self.engine.calls.scan(filter, |labels, tally| adder.add(labels, tally))?;
        Ok(adder.finish())
    }

    /// The latest calls, newest first.
    pub fn list(self, limit: u32) -> Result<Vec<Record>> {
        self.engine.calls.records(Wanted::Latest, limit)
    }

    pub fn show(self, id: i64) -> Result<Shown> {
        let record = self.engine.calls.records(Wanted::Id(id), 1)?.pop();
        self.with_text(record.ok_or_else(|| Error::NoRecord(format!("with the id {id}")))?)
    }

    /// The calls that saved most, among those whose text is still there.
    pub fn largest(self, limit: usize) -> Result<Vec<Shown>> {
        const CANDIDATES: u32 = 2000;
        let shown =
            self.engine.calls.records(Wanted::Largest, CANDIDATES)?.into_iter().map(|call| self.with_text(call));
        shown.filter(|shown| !shown.as_ref().is_ok_and(|shown| shown.texts().is_none())).take(limit).collect()
    }

    /// `limit` keeps to the latest so many calls of each conversation.
    pub fn compare(self, baseline: &str, tokenless: &str, limit: Option<u32>) -> Result<Comparison> {
        let mut warnings = Vec::new();
        let mut side = |session: &str, dry_run: bool, tokens: fn(&Tally) -> i64| {
            let (mut by_operation, mut strays) = (BTreeMap::<String, i64>::new(), 0);
            self.engine.calls.scan(
                &Filter { limit, session: Some(session.to_owned()), dry_run },
                |labels, tally| {
                    *by_operation.entry(labels.operation.to_owned()).or_default() += tokens(tally);
                    strays += if labels.dry_run == dry_run { 0 } else { tally.records };
                },
            )?;
            if strays > 0 {
                let (side, were) = if dry_run { ("baseline", "were not") } else { ("second", "were") };
                warnings.push(format!("{strays} of the {side} session's calls {were} dry runs"));
            }
            if by_operation.is_empty() { Err(no_session(session)) } else { Ok(by_operation) }
        };
        let baseline_by_operation = side(baseline, true, |tally| tally.before_tokens)?;
        let tokenless_by_operation = side(tokenless, false, |tally| tally.after_tokens + tally.retrieved_tokens)?;
        let [baseline_tokens, tokenless_tokens]: [i64; 2] =
            [&baseline_by_operation, &tokenless_by_operation].map(|side| side.values().sum());
        Ok(Comparison {
            schema_version: "1.0",
            baseline_tokens,
            tokenless_tokens,
            saved_tokens: baseline_tokens - tokenless_tokens,
            saved_percent: percent(baseline_tokens - tokenless_tokens, baseline_tokens),
            baseline_by_operation,
            tokenless_by_operation,
            warnings,
        })
    }

    /// Deletes all figures and the text kept for them. Originals stay, since conversations may still name them.
    pub fn clear(self) -> Result<()> {
        self.engine.calls.clear()?;
        self.engine.stash.clear_exhibits()
    }

    pub(super) fn with_text(self, record: Record) -> Result<Shown> {
        let stash = &self.engine.stash;
        let exhibit = record.exhibit.map(|id| stash.exhibited(id, record.timestamp.as_millisecond())).transpose()?;
        let (before, after_text) = exhibit.flatten().unzip();
        let before_text = match &record.stash_key {
            Some(key) => stash.get(&Hash::parse(key)?).ok(),
            None => before,
        };
        Ok(Shown { record, before_text, after_text })
    }
}

impl Shown {
    pub fn texts(&self) -> Option<(&str, &str)> {
        self.before_text.as_deref().zip(self.after_text.as_deref())
    }

    /// Why there is no text to show, where there is none.
    pub fn absence(&self) -> &'static str {
        match self.record.mode {
            Mode::DryRun => "a dry run keeps no text",
            Mode::Active if self.record.tally.views == 0 => "the result was not changed, so its text was not kept",
            Mode::Active if self.record.exhibit.is_none() => "the text was too large to keep, or could not be stored",
            Mode::Active => "the text has expired",
        }
    }
}

impl From<bool> for Mode {
    fn from(dry_run: bool) -> Self {
        if dry_run { Self::DryRun } else { Self::Active }
    }
}

pub(super) fn no_session(session: &str) -> Error {
    Error::NoRecord(format!("of the session {session:?}"))
}
