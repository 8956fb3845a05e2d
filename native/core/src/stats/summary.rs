//! Totals and their breakdowns, over recorded calls or replayed ones.

use std::collections::BTreeMap;
use std::ops::Range;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;

use super::Tally;
use crate::store::calls::Labels;

/// How many conversations a summary names: those with the most tool output.
const MAX_SESSIONS: usize = 1000;

pub type Breakdown = BTreeMap<String, Tally>;

#[derive(Debug, Default, Serialize)]
pub struct Summary {
    pub schema_version: &'static str,
    pub tokenizer_id: &'static str,
    pub dry_run_records_excluded: i64,
    pub attribution: Net,
    /// Tool output and tool definitions together.
    pub total: Tally,
    /// The headline. Definitions are left out of it and of all breakdowns but `by_operation`: they are sent again with
    /// every request, and mostly read from a cache.
    pub tool_output: Tally,
    /// What the dry runs would have saved.
    pub dry_run: Tally,
    pub by_operation: Breakdown,
    pub by_agent: Breakdown,
    pub by_tool: Breakdown,
    /// Results that were left as they were are under `unchanged`.
    pub by_kind: Breakdown,
    /// Days of the local time zone.
    pub by_day: Breakdown,
    pub by_session: Breakdown,
    /// When each agent's latest result went through, in a dry run or not, in Unix seconds.
    pub last_result_at: BTreeMap<String, i64>,
}

/// From gross savings to net.
#[derive(Debug, Default, Serialize)]
pub struct Net {
    pub gross_savings_tokens: i64,
    pub retrieved_tokens: i64,
    pub net_savings_tokens: i64,
    pub retrieve_hits: i64,
    pub retrieve_misses: i64,
    pub retrieve_errors: i64,
    /// Scripts read these two. They stay 0, since a view that cuts anything names its original.
    pub compressions_with_unrecoverable_truncations: i64,
    pub unrecoverable_truncation_events: i64,
}

/// Adds calls up into a [`Summary`].
pub struct Adder {
    summary: Summary,
    /// Whether the dry runs are the calls to add up.
    of_dry_runs: bool,
    zone: TimeZone,
    /// The day of the last call, and its milliseconds.
    day: (String, Range<i64>),
}

impl Adder {
    pub fn new(of_dry_runs: bool) -> Self {
        Self { summary: Summary::default(), of_dry_runs, zone: TimeZone::system(), day: Default::default() }
    }

    pub fn add(&mut self, labels: &Labels<&str>, tally: &Tally) {
        let at = Timestamp::from_millisecond(labels.at).unwrap_or_default();
        if !self.day.1.contains(&labels.at) {
            let time = at.to_zoned_datetime(self.zone.clone());
            let [start, end] = [time.start_of_day(), time.end_of_day()]
                .map(|edge| edge.map_or(labels.at, |edge| edge.timestamp().as_millisecond()));
            self.day = (time.date().to_string(), start..end);
        }
        let summary = &mut self.summary;
        let is_output = labels.operation != "compress-schema";
        if is_output && tally.records > 0 {
            update(&mut summary.last_result_at, labels.agent, |last| *last = at.as_second().max(*last));
        }
        if labels.dry_run {
            summary.dry_run += tally;
        }
        if labels.dry_run != self.of_dry_runs {
            return;
        }
        summary.total += tally;
        update(&mut summary.by_operation, labels.operation, |sum| *sum += tally);
        if !is_output {
            return;
        }
        summary.tool_output += tally;
        let kind = if tally.records == 0 { labels.operation } else { labels.kind };
        let groups = [
            (&mut summary.by_agent, Some(labels.agent)),
            (&mut summary.by_tool, Some(labels.tool)),
            (&mut summary.by_kind, Some(if kind.is_empty() { "unchanged" } else { kind })),
            (&mut summary.by_day, Some(self.day.0.as_str())),
            (&mut summary.by_session, labels.session),
        ];
        for (breakdown, name) in groups {
            if let Some(name) = name {
                update(breakdown, name, |sum| *sum += tally);
            }
        }
    }

    pub fn finish(self) -> Summary {
        let Self { summary, of_dry_runs, .. } = self;
        let mut sessions: Vec<_> = summary.by_session.into_iter().collect();
        sessions.sort_by_key(|(_, tally)| -tally.before_tokens);
        let total = summary.total;
        Summary {
            schema_version: "1.1",
            tokenizer_id: tokenless_tokens::TOKENIZER_ID,
            dry_run_records_excluded: if of_dry_runs { 0 } else { summary.dry_run.records },
            attribution: Net {
                gross_savings_tokens: total.tokens_saved(),
                retrieved_tokens: total.retrieved_tokens,
                net_savings_tokens: total.net_tokens_saved(),
                retrieve_hits: total.retrieve_hits,
                retrieve_misses: total.retrieve_misses,
                retrieve_errors: total.retrieve_errors,
                ..Net::default()
            },
            by_session: sessions.into_iter().take(MAX_SESSIONS).collect(),
            ..summary
        }
    }
}

/// Like `entry`, but copies the name only when it is new.
fn update<T: Default>(map: &mut BTreeMap<String, T>, name: &str, change: impl FnOnce(&mut T)) {
    match map.get_mut(name) {
        Some(value) => change(value),
        None => change(map.entry(name.to_owned()).or_default()),
    }
}
