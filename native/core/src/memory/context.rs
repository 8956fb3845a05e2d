//! One conversation's memory: the lines that its model was really shown, for as far back as can be trusted.
//!
//! The lines of all results lie in one queue. Each is chained to the last line that began the same three lines, as in
//! a sliding-window compressor, so a lookup costs the same however long the conversation is.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::{Duration, SystemTime};

use rustc_hash::{FxHashMap, FxHashSet};

use super::call::{Call, Line, Title};
use crate::compress::Content;
use crate::view::Sight;

/// Models recall text less well from further back, and hosts clear the oldest results first.
const WINDOW_TOKENS: usize = 60_000;

/// Blank lines cost next to no tokens, so the lines need a bound of their own.
const WINDOW_LINES: usize = 20_000;

/// Some hosts clear old results once the prompt cache has gone cold, and send no event.
pub const MAX_IDLE: Duration = Duration::from_secs(30 * 60);

/// How many earlier places of the same lines are tried.
const MAX_CANDIDATES: usize = 24;

/// How many folded calls and failed edits are kept in mind.
const MAX_SIGNALS: usize = 32;

pub const SHINGLE: usize = 3;

#[derive(Default)]
pub struct Context {
    records: VecDeque<Record>,
    lines: VecDeque<Kept>,
    /// The position, counted over the whole conversation, of the first of `lines`.
    base: usize,
    /// For each three lines, the position where they began last.
    heads: FxHashMap<u64, usize>,
    tokens: usize,
    last_call: Option<SystemTime>,
    /// Counts the batches, and the calls that are in none.
    turn: usize,
    batch: Option<String>,
    folded: VecDeque<Folded>,
    /// The names of files whose last edit failed. An empty name stands for any file.
    failed_edits: VecDeque<String>,
}

pub struct Record {
    pub title: Title,
    pub batch: Option<String>,
    lines: Range<usize>,
    /// The conversation's tokens up to its middle.
    tokens: usize,
}

#[derive(Clone, Copy)]
pub struct Kept {
    pub line: Line,
    /// It was left out as decoration, so it can stand only for a line that is left out too.
    pub is_decoration: bool,
    /// It came straight after the line before it.
    pub continues: bool,
    shingle: Option<u64>,
    earlier: Option<usize>,
}

/// A call whose result memory folded, and the lines that it hid.
struct Folded {
    turn: usize,
    signature: u64,
    hidden: FxHashSet<u64>,
}

impl Context {
    /// Starts a call, and forgets what can no longer be trusted.
    pub fn begin(&mut self, batch: Option<&str>, now: SystemTime) {
        // The wall clock, since a monotonic one stands still while a laptop sleeps.
        if self.last_call.is_some_and(|last| now.duration_since(last).is_ok_and(|idle| idle > MAX_IDLE)) {
            *self = Self { base: self.end(), ..Self::default() };
        }
        self.last_call = Some(now);
        if batch.is_none() || batch != self.batch.as_deref() {
            self.turn += 1;
            self.batch = batch.map(str::to_owned);
            self.folded.retain(|folded| folded.turn + 1 == self.turn);
        }
    }

    /// Whether the agent has shown that it wants this result in full.
    pub fn is_wanted(&self, call: &Call) -> bool {
        let is_read = matches!(call.content, Content::File { .. } | Content::Search);
        let asks_again = |folded: &Folded| {
            let hidden = call.lines.iter().filter(|line| folded.hidden.contains(&line.hash)).count();
            folded.turn < self.turn
                && (folded.signature == call.signature || is_read && hidden * 10 >= call.lines.len() * 9)
        };
        is_read && (call.is_small() || self.failed_edits.iter().any(|name| touches(call, name)))
            || self.folded.iter().any(asks_again)
    }

    /// Notes how an edit went. The next large read of a file whose edit failed is answered in full.
    pub fn note_edit(&mut self, name: &str, failed: bool) {
        self.failed_edits.retain(|known| known != name);
        if failed {
            push_bounded(&mut self.failed_edits, name.to_owned());
        }
    }

    /// Keeps the lines of a call that the model was shown. `sight` is `None` when it was shown the original.
    pub fn remember(&mut self, call: &Call, sight: Option<&[Sight]>) {
        let sight_of = |at: usize| sight.map_or(Sight::Shown, |sight| sight.get(at).copied().unwrap_or(Sight::Hidden));
        let recalled = (0..call.lines.len()).filter(|&at| sight_of(at) == Sight::Recalled);
        let hidden: FxHashSet<u64> = recalled.map(|at| call.lines[at].hash).collect();
        if !hidden.is_empty() {
            push_bounded(&mut self.folded, Folded { turn: self.turn, signature: call.signature, hidden });
        }
        if matches!(call.content, Content::File { .. }) && !call.is_small() {
            self.failed_edits.retain(|name| !touches(call, name));
        }
        self.add(call.title.clone(), call.input.batch.clone(), &call.lines, sight_of);
    }

    pub fn add(&mut self, title: Title, batch: Option<String>, lines: &[Line], sight: impl Fn(usize) -> Sight) {
        let start = self.end();
        let is_kept = |at: usize| matches!(sight(at), Sight::Shown | Sight::Decoration);
        let continues = |at: usize| at > 0 && is_kept(at - 1) && is_kept(at) && follows(lines[at - 1], lines[at]);
        for at in (0..lines.len()).filter(|&at| is_kept(at)) {
            let whole = lines.get(at..at + SHINGLE).filter(|_| (at + 1..at + SHINGLE).all(continues));
            let shingle = whole.map(shingle);
            let earlier = shingle.and_then(|shingle| self.heads.insert(shingle, self.base + self.lines.len()));
            let is_decoration = sight(at) == Sight::Decoration;
            self.lines.push_back(Kept { line: lines[at], is_decoration, continues: continues(at), shingle, earlier });
        }
        let lines = start..self.end();
        if !lines.is_empty() {
            self.records.push_back(Record { title, batch, lines, tokens: self.tokens });
        }
    }

    /// Moves the window on by what a call added to the conversation.
    pub fn advance(&mut self, tokens: usize) {
        if let Some(added) = self.records.back_mut().filter(|record| record.tokens == self.tokens) {
            added.tokens += tokens / 2;
        }
        self.tokens = self.tokens.saturating_add(tokens);
        while let Some(oldest) = self
            .records
            .pop_front_if(|oldest| self.tokens - oldest.tokens > WINDOW_TOKENS || self.lines.len() > WINDOW_LINES)
        {
            for (position, kept) in oldest.lines.clone().zip(self.lines.drain(..oldest.lines.len())) {
                if let Some(shingle) = kept.shingle.filter(|shingle| self.heads.get(shingle) == Some(&position)) {
                    self.heads.remove(&shingle);
                }
            }
            self.base = oldest.lines.end;
        }
        // One huge result must not leave its buffers behind.
        if self.lines.capacity() > 2 * WINDOW_LINES {
            self.lines.shrink_to(WINDOW_LINES);
            self.heads.shrink_to(WINDOW_LINES);
        }
    }

    /// The positions at which these lines began before, the latest first.
    pub fn candidates(&self, lines: &[Line]) -> impl Iterator<Item = usize> {
        let latest = self.heads.get(&shingle(lines)).copied();
        std::iter::successors(latest, |&position| self.line(position)?.earlier.filter(|earlier| *earlier >= self.base))
            .take(MAX_CANDIDATES)
    }

    /// The position after the last line.
    pub fn end(&self) -> usize {
        self.base + self.lines.len()
    }

    pub fn line(&self, position: usize) -> Option<&Kept> {
        self.lines.get(position.checked_sub(self.base)?)
    }

    pub fn record(&self, position: usize) -> &Record {
        &self.records[self.records.partition_point(|record| record.lines.end <= position)]
    }

    /// Whether a reader who looks back for these line numbers under this label would first find other text.
    pub fn is_shadowed(&self, positions: Range<usize>) -> bool {
        let record = self.record(positions.start);
        let wanted = || positions.clone().filter_map(|position| self.line(position));
        let first = self.lines[positions.start - self.base].line.number;
        let rivals = self
            .records
            .iter()
            .filter(|rival| rival.lines.end >= record.lines.end && rival.title.label == record.title.label);
        rivals
            .flat_map(|rival| rival.lines.clone())
            .filter(|&start| self.lines[start - self.base].line.number == first)
            .any(|start| {
                let found = || (start..start + positions.len()).map_while(|position| self.line(position));
                found().skip(1).filter(|kept| kept.continues).count() + 1 == positions.len()
                    && found().zip(wanted()).any(|(found, wanted)| found.line.untimed != wanted.line.untimed)
            })
    }
}

/// Whether two lines of a result are neighbours in what they were taken from.
pub fn follows(before: Line, line: Line) -> bool {
    before.is_numbered == line.is_numbered && before.number.checked_add(1) == Some(line.number)
}

fn shingle(lines: &[Line]) -> u64 {
    lines.iter().fold(0, |shingle, line| shingle.rotate_left(21) ^ line.untimed)
}

fn touches(call: &Call, name: &str) -> bool {
    name.is_empty() || call.names.contains(&name)
}

fn push_bounded<T>(queue: &mut VecDeque<T>, item: T) {
    if queue.len() == MAX_SIGNALS {
        queue.pop_front();
    }
    queue.push_back(item);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::call::lines_of;

    fn show(context: &mut Context, call: usize) -> Vec<Line> {
        let text: String = (0..40).map(|line| format!("line {line} of call {call}\n")).collect();
        let lines = lines_of(&text, Content::Output);
        context.add(Title::default(), None, &lines, |_| Sight::Shown);
        context.advance(1);
        lines
    }

    #[test]
    fn what_is_held_stays_bounded() {
        let mut context = Context::default();
        (0..10_000).for_each(|call| drop(show(&mut context, call)));
        assert!(context.lines.len() <= WINDOW_LINES && context.heads.len() <= WINDOW_LINES);
        assert_eq!(context.records.len(), WINDOW_LINES / 40);
    }

    #[test]
    fn a_long_idle_gap_empties_it() {
        let (mut context, start) = (Context::default(), SystemTime::now());
        context.begin(None, start);
        let lines = show(&mut context, 0);
        context.begin(None, start + MAX_IDLE);
        assert_eq!(context.candidates(&lines[..SHINGLE]).count(), 1);
        context.begin(None, start + MAX_IDLE * 3);
        assert_eq!(context.candidates(&lines[..SHINGLE]).count(), 0);
    }
}
