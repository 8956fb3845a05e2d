//! What compression changed in one call, or in each call of a conversation.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use similar::ChangeTag;

use super::query::no_session;
use super::{Mode, Record, Shown, Stats, percent};
use crate::store::history::Wanted;
use crate::{Error, Result};

/// A diff stops after this many lines.
const MAX_LINES: usize = 5000;

/// After this long, a coarser diff is good enough.
const EFFORT: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum DiffScope {
    Record {
        record_id: i64,
    },
    /// An overview, without text.
    Session {
        session_id: String,
    },
    ToolUse {
        session_id: String,
        tool_use_id: String,
    },
}

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DiffOptions {
    /// How many calls an overview holds.
    pub limit: usize,
    pub sort: Sort,
    /// Unchanged lines around each change.
    pub context: usize,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sort {
    Saved,
    /// Newest first.
    Time,
}

#[derive(Debug, Serialize)]
pub struct Diff {
    pub schema_version: &'static str,
    pub scope: DiffScope,
    /// False: calls that saved nothing are listed too.
    pub saving_records_only: bool,
    /// Whether one tool call was recorded more than once.
    pub split_chains: bool,
    pub chains: Vec<Chain>,
}

/// The steps from a tool's result to what the model read. The pipeline takes them all at once, so there is one stage.
#[derive(Debug, Serialize)]
pub struct Chain {
    pub status: &'static str,
    pub mode: Mode,
    pub agent_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_use_id: Option<String>,
    pub tool_name: String,
    #[serde(serialize_with = "super::as_text")]
    pub started_at: Timestamp,
    #[serde(flatten)]
    pub sizes: Sizes,
    pub stages: [Stage; 1],
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<TextDiff>,
}

#[derive(Debug, Serialize)]
pub struct Stage {
    pub record_id: i64,
    #[serde(serialize_with = "super::as_text")]
    pub timestamp: Timestamp,
    pub operation: String,
    pub agent_id: String,
    pub mode: Mode,
    #[serde(flatten)]
    pub sizes: Sizes,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Sizes {
    pub before_bytes: i64,
    pub after_bytes: i64,
    pub before_tokens: i64,
    pub after_tokens: i64,
    /// What the model read: in a dry run, the original.
    pub emitted_tokens: i64,
    pub saved_tokens: i64,
    pub saved_percent: f64,
    pub retrieved_tokens: i64,
}

#[derive(Debug, Serialize)]
pub struct TextDiff {
    pub available: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub omitted_reason: Option<&'static str>,
    /// `json` where both sides were indented alike first, or else `none`.
    pub normalization: &'static str,
    pub truncated: bool,
    pub hunks: Vec<Hunk>,
}

#[derive(Debug, Serialize)]
pub struct Hunk {
    pub old_start: usize,
    pub old_len: usize,
    pub new_start: usize,
    pub new_len: usize,
    pub lines: Vec<DiffLine>,
}

#[derive(Debug, Serialize)]
pub struct DiffLine {
    pub kind: LineKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old_line: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new_line: Option<usize>,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LineKind {
    Context,
    Delete,
    Insert,
}

impl Default for DiffOptions {
    fn default() -> Self {
        Self { limit: 20, sort: Sort::Saved, context: 3 }
    }
}

impl Stats<'_> {
    pub fn diff(self, scope: DiffScope, options: &DiffOptions) -> Result<Diff> {
        let of_session = |session: &str| {
            let records = self.engine.calls.records(Wanted::Session(session), u32::MAX)?;
            if records.is_empty() { Err(no_session(session)) } else { Ok(records) }
        };
        let explained =
            |shown: Shown| Chain { diff: Some(TextDiff::of(&shown, options.context)), ..shown.record.into() };
        let chains: Vec<Chain> = match &scope {
            DiffScope::Record { record_id } => vec![explained(self.show(*record_id)?)],
            DiffScope::Session { session_id } => {
                let mut records = of_session(session_id)?;
                records.reverse();
                if let Sort::Saved = options.sort {
                    records.sort_by_key(|record| -record.tally.tokens_saved());
                }
                records.into_iter().take(options.limit).map(Chain::from).collect()
            }
            DiffScope::ToolUse { session_id, tool_use_id } => {
                let mut records = of_session(session_id)?;
                records.retain(|record| record.tool_use_id.as_ref() == Some(tool_use_id));
                if records.is_empty() {
                    return Err(Error::NoRecord(format!("of the tool call {tool_use_id:?} in that session")));
                }
                records.into_iter().map(|record| self.with_text(record).map(explained)).collect::<Result<_>>()?
            }
        };
        let split_chains = matches!(scope, DiffScope::ToolUse { .. }) && chains.len() > 1;
        Ok(Diff { schema_version: "1.0", scope, saving_records_only: false, split_chains, chains })
    }
}

impl From<Record> for Chain {
    fn from(record: Record) -> Self {
        let Record { id, timestamp, mode, operation, agent_id, tally, before_bytes, after_bytes, .. } = record;
        let sizes = Sizes {
            before_bytes,
            after_bytes,
            before_tokens: tally.before_tokens,
            after_tokens: tally.after_tokens,
            emitted_tokens: if mode == Mode::DryRun { tally.before_tokens } else { tally.after_tokens },
            saved_tokens: tally.tokens_saved(),
            saved_percent: percent(tally.tokens_saved(), tally.before_tokens),
            retrieved_tokens: tally.retrieved_tokens,
        };
        Self {
            status: "standalone",
            mode,
            agent_id: agent_id.clone(),
            session_id: record.session_id,
            tool_use_id: record.tool_use_id,
            tool_name: record.tool_name,
            started_at: timestamp,
            sizes,
            stages: [Stage { record_id: id, timestamp, operation, agent_id, mode, sizes }],
            diff: None,
        }
    }
}

impl TextDiff {
    fn of(shown: &Shown, context: usize) -> Self {
        let mut diff =
            Self { available: true, omitted_reason: None, normalization: "none", truncated: false, hunks: Vec::new() };
        let Some((before, after)) = shown.texts() else {
            return Self { available: false, omitted_reason: Some(shown.absence()), ..diff };
        };
        // Compact JSON is one line. Where only its layout changed, though, the layout is what there is to see.
        let indented = |text| serde_json::from_str::<serde_json::Value>(text).ok().map(|value| format!("{value:#}\n"));
        let json = indented(after).and_then(|after| Some((indented(before)?, after))).filter(|(old, new)| old != new);
        let (before, after) = json.as_ref().map_or((before, after), |(before, after)| (before, after));
        if json.is_some() {
            diff.normalization = "json";
        }
        let lines = similar::TextDiff::configure().timeout(EFFORT).diff_lines(before, after);
        let mut room = MAX_LINES;
        for group in lines.grouped_ops(context.min(MAX_LINES)) {
            let (Some(first), Some(last)) = (group.first(), group.last()) else { continue };
            let mut changes = group.iter().flat_map(|step| lines.iter_changes(step)).map(|change| DiffLine {
                kind: match change.tag() {
                    ChangeTag::Equal => LineKind::Context,
                    ChangeTag::Delete => LineKind::Delete,
                    ChangeTag::Insert => LineKind::Insert,
                },
                old_line: change.old_index().map(|index| index + 1),
                new_line: change.new_index().map(|index| index + 1),
                text: change.value().trim_end_matches('\n').to_owned(),
            });
            let lines: Vec<DiffLine> = changes.by_ref().take(room).collect();
            room -= lines.len();
            let (old, new) = (first.old_range().start, first.new_range().start);
            let (old_len, new_len) = (last.old_range().end - old, last.new_range().end - new);
            diff.hunks.push(Hunk { old_start: old + 1, old_len, new_start: new + 1, new_len, lines });
            if changes.next().is_some() {
                return Self { truncated: true, ..diff };
            }
        }
        diff
    }
}
