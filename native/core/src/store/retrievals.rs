//! Charges each retrieval, exactly once, to the call whose view it came from.
//!
//! A retrieval can be reported twice: when the original is served, and when it passes the post-tool hook on its way to
//! the model. Either report may be missing. The first is therefore charged at once and remembered for a while; the
//! second, which knows the conversation and what the model really read, takes its place.

use rusqlite::{Connection, OptionalExtension};

use super::backoff::regret;
use super::calls::{Calls, Labels, Row, cut, insert};
use super::now;
use crate::Result;
use crate::marker::Hash;
use crate::protocol::Attribution;

/// How long, and behind how many others, a served original waits for its post-tool report.
const WAIT_MS: i64 = 10 * 60 * 1000;
const MAX_WAITING: i64 = 1000;

#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Hit,
    /// The original had expired, or was never stored.
    Miss,
    Error,
}

#[derive(Clone, Copy)]
struct Charge {
    outcome: i64,
    tokens: i64,
}

impl Calls {
    /// An original was asked of the stash.
    pub fn served(&self, who: &Attribution, hash: &Hash, outcome: Outcome, tokens: usize) -> Result<()> {
        self.change(|connection| {
            let charge = Charge { outcome: outcome as i64, tokens: tokens as i64 };
            let call = charge_view(connection, who, Some(hash.as_str()), charge)?;
            let remember = "INSERT INTO tokenless_served VALUES (?, ?, ?, ?, ?)";
            let id = connection.prepare_cached(remember)?.insert((
                now(),
                call,
                hash.as_str(),
                charge.outcome,
                charge.tokens,
            ))?;
            connection.prepare_cached("DELETE FROM tokenless_served WHERE rowid <= ?")?.execute([id - MAX_WAITING])?;
            Ok(())
        })
    }

    /// The model was shown the result of a tool call that retrieved these originals, or one that it does not name.
    pub fn shown(&self, who: &Attribution, hashes: &[Hash], outcome: Outcome, tokens: usize) -> Result<()> {
        let named: Vec<_> = hashes.iter().map(|hash| Some(hash.as_str())).collect();
        let named = if named.is_empty() { vec![None] } else { named };
        self.change(|connection| {
            let mut left = tokens as i64;
            for (index, &hash) in named.iter().enumerate() {
                let (hash, served) = match take_back(connection, who, hash, left)? {
                    Some((hash, served)) => (Some(hash), served),
                    None => {
                        (hash.map(str::to_owned), Charge { outcome: outcome as i64, tokens: left / named.len() as i64 })
                    }
                };
                let tokens = if index + 1 == named.len() { left } else { served.tokens.min(left) };
                left -= tokens;
                charge_view(connection, who, hash.as_deref(), Charge { tokens, ..served })?;
            }
            Ok(())
        })
    }
}

/// Undoes the charge for the serving of this original. An unnamed one is known by its size or its conversation.
fn take_back(
    connection: &Connection,
    who: &Attribution,
    hash: Option<&str>,
    tokens: i64,
) -> rusqlite::Result<Option<(String, Charge)>> {
    let take = "DELETE FROM tokenless_served WHERE rowid = (
            SELECT rowid FROM tokenless_served WHERE at > ?1 AND iif(?2 NOT NULL, hash = ?2,
                tokens = ?3 OR (SELECT session FROM tokenless_calls WHERE id = call) IS ?4)
            ORDER BY tokens = ?3 DESC, rowid DESC LIMIT 1)
        RETURNING call, hash, outcome, tokens";
    let wanted = (now() - WAIT_MS, hash, tokens, who.session_id.as_deref().map(cut));
    let served = connection.prepare_cached(take)?.query_row(wanted, |row| row.try_into()).optional()?;
    let Some((call, hash, outcome, tokens)) = served else { return Ok(None) };
    let charge = Charge { outcome, tokens };
    adjust(connection, call, charge, -1)?;
    Ok(Some((hash, charge)))
}

/// Charges the latest view that names the hash, in the asker's conversation if there is one. Gives its row.
fn charge_view(
    connection: &Connection,
    who: &Attribution,
    hash: Option<&str>,
    charge: Charge,
) -> rusqlite::Result<i64> {
    let latest = |session: Option<&str>| {
        let view = "SELECT id FROM tokenless_calls WHERE hash = ?1 AND (?2 ISNULL OR session = ?2) ORDER BY id DESC";
        connection.prepare_cached(view)?.query_row((hash, session.map(cut)), |row| row.get(0)).optional()
    };
    let session = who.session_id.as_deref();
    let own = if session.is_some() { latest(session)? } else { None };
    let call = match own.map_or_else(|| latest(None), |call| Ok(Some(call)))? {
        Some(call) => call,
        None => {
            let labels = Labels {
                at: now(),
                operation: "retrieve".to_owned(),
                agent: who.agent_id.clone(),
                tool: "retrieve".to_owned(),
                session: who.session_id.clone(),
                ..Labels::default()
            };
            insert(connection, &Row { labels, hash: hash.map(str::to_owned), ..Row::default() })?
        }
    };
    adjust(connection, call, charge, 1)?;
    // Someone who looks at an original from outside the conversation says nothing about what its agent needs.
    if own.is_some() {
        regret(connection, call)?;
    }
    Ok(call)
}

fn adjust(connection: &Connection, call: i64, charge: Charge, sign: i64) -> rusqlite::Result<()> {
    let [hits, misses, errors] =
        [Outcome::Hit, Outcome::Miss, Outcome::Error].map(|outcome| sign * i64::from(outcome as i64 == charge.outcome));
    let adjust =
        "UPDATE tokenless_calls SET retrieved_tokens = retrieved_tokens + ?2, retrieve_hits = retrieve_hits + ?3,
            retrieve_misses = retrieve_misses + ?4, retrieve_errors = retrieve_errors + ?5,
            retrieved_views = views AND retrieve_hits + retrieve_misses + retrieve_errors + ?6 > 0
        WHERE id = ?1";
    connection.prepare_cached(adjust)?.execute((call, sign * charge.tokens, hits, misses, errors, sign)).map(drop)
}
