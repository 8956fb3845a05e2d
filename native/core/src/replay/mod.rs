//! Replay: what Tokenless would have saved on conversations that are already on disk. It writes nothing.
//!
//! `sources` finds the conversations. One module for each host reads its format, and hands each tool result to a
//! `Player` just as that host's adapter would have handed it to the core.

mod claude_code;
mod codex;
mod lines;
mod opencode;
mod player;
mod sources;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashSet;
use serde::Serialize;

use self::player::Player;
use self::sources::Source;
pub use self::sources::usual_places;
use crate::stats::{Adder, Breakdown, Summary};
use crate::{Engine, Result, Settings, guard, lock};

/// Each thread holds a conversation's context memory and its longest line.
const MAX_THREADS: usize = 8;

#[derive(Debug, Default, Serialize)]
pub struct Replay {
    #[serde(flatten)]
    pub summary: Summary,
    /// Shell output, by the program that made it.
    pub by_program: Breakdown,
    /// Transcripts that held a tool result. A subagent has one of its own.
    pub transcripts: usize,
    pub skipped_lines: usize,
    /// Results that a forked or resumed conversation had copied. They are counted once.
    pub copied_results: usize,
    /// Files that could not be read to their end, each with the cause.
    pub unreadable: Vec<String>,
    pub largest_unhandled: Vec<Unhandled>,
    /// The results that shrank most, if their text was asked for.
    pub examples: Vec<Example>,
}

#[derive(Debug, Serialize)]
pub struct Unhandled {
    pub tokens: i64,
    pub agent_id: String,
    pub tool_name: String,
    /// Its command line, file or address.
    pub subject: String,
    pub reason: &'static str,
}

#[derive(Debug, Serialize)]
pub struct Example {
    pub tool_name: String,
    pub subject: String,
    pub before_tokens: i64,
    pub after_tokens: i64,
    pub before_text: String,
    pub after_text: String,
}

/// What the players of all threads share.
struct Stage<'a> {
    engine: Engine,
    examples: usize,
    findings: Mutex<Findings>,
    /// Told how many more bytes have been read.
    advance: &'a (dyn Fn(u64) + Sync),
}

struct Findings {
    replay: Replay,
    adder: Adder,
    /// Hashes of the results counted so far.
    counted: FxHashSet<u64>,
    /// By the reason for leaving them.
    unhandled: BTreeMap<&'static str, Vec<Unhandled>>,
}

impl Stage<'_> {
    fn findings(&self) -> MutexGuard<'_, Findings> {
        lock(&self.findings)
    }
}

/// Replays these files and folders, keeping the text of so many `examples`. `progress` is told the bytes read so far,
/// and the bytes in all.
pub fn replay(
    settings: Settings,
    paths: &[PathBuf],
    examples: usize,
    progress: impl Fn(u64, u64) + Sync,
) -> Result<Replay> {
    let (mut sources, unreadable) = sources::find(paths)?;
    // The largest go first, so that no thread is left with one at the end.
    sources.sort_by_key(|source| std::cmp::Reverse(source.bytes));
    let (next, done, total) = (AtomicUsize::new(0), AtomicU64::new(0), sources.iter().map(|it| it.bytes).sum());
    let replay = Replay { unreadable, ..Replay::default() };
    let stage = Stage {
        engine: Engine::rehearsal(settings)?,
        examples,
        findings: Mutex::new(Findings {
            replay,
            adder: Adder::new(false),
            counted: FxHashSet::default(),
            unhandled: BTreeMap::new(),
        }),
        advance: &|bytes| progress(done.fetch_add(bytes, Relaxed) + bytes, total),
    };
    let work = || {
        loop {
            let number = next.fetch_add(1, Relaxed);
            let Some(source) = sources.get(number) else { break };
            play(&stage, number, source);
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS) {
            scope.spawn(work);
        }
        work();
    });
    let Findings { replay, adder, unhandled, .. } = stage.findings.into_inner().unwrap_or_else(PoisonError::into_inner);
    let mut largest_unhandled: Vec<_> = unhandled.into_values().flatten().collect();
    largest_unhandled.sort_by_key(|result| -result.tokens);
    Ok(Replay { summary: adder.finish(), largest_unhandled, ..replay })
}

fn play(stage: &Stage, number: usize, source: &Source) {
    let mut player = Player::new(stage, number, source);
    let read = guard(|| {
        Ok(match &source.session {
            None => lines::read(&mut player, &source.path),
            Some(session) => opencode::read(&mut player, source, session),
        })
    });
    player.finish();
    if let Some(cause) = read.map_or_else(|panic| Some(panic.to_string()), |read| read.err().map(|it| it.to_string())) {
        stage.findings().replay.unreadable.push(format!("{}: {cause}", source.path.display()));
    }
}
