//! Takes each call's figures to disk.
//!
//! A call is written before it is answered. Only in a burst, where a commit for each would take a third of the time,
//! may calls wait a millisecond for another thread to write them together.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use crate::lock;
use crate::store::calls::{Calls, Fingerprint, Row};
use crate::store::exhibits::Exhibit;
use crate::store::stash::Stash;

/// A call that comes this soon after the last is part of a burst.
const BURST: Duration = Duration::from_millis(10);

/// How long a call waits for others: less than another process needs to start and ask for it.
const DELAY: Duration = Duration::from_millis(1);

/// A writer that is this far behind is waited for.
const MAX_WAITING: usize = 256;

/// How long a process that is ending waits for its writers.
const EXIT_PATIENCE: Duration = Duration::from_secs(1);

static WRITERS: AtomicUsize = AtomicUsize::new(0);

pub struct Journal {
    calls: Arc<Calls>,
    stash: Arc<Stash>,
    queue: Mutex<Queue>,
    /// Held while writing, which keeps the calls in order.
    turn: Mutex<()>,
}

#[derive(Default)]
struct Queue {
    waiting: Vec<(Row, Option<Exhibit>)>,
    has_writer: bool,
    last: Option<Last>,
}

struct Last {
    at: Instant,
    context: Option<i64>,
    print: Option<Fingerprint>,
}

/// Waits until no call is left unwritten. A process whose engines batch must call this before it ends.
pub fn settle() {
    let started = Instant::now();
    while WRITERS.load(Ordering::Acquire) > 0 && started.elapsed() < EXIT_PATIENCE {
        thread::sleep(DELAY / 10);
    }
}

impl Journal {
    pub fn new(calls: Arc<Calls>, stash: Arc<Stash>) -> Self {
        Self { calls, stash, queue: Mutex::default(), turn: Mutex::default() }
    }

    /// Adds a call. `repeats` says whether it runs again the call with that fingerprint.
    pub fn add(
        self: &Arc<Self>,
        mut row: Row,
        exhibit: Option<Exhibit>,
        may_wait: bool,
        repeats: impl Fn(Fingerprint) -> bool,
    ) {
        let mut queue = lock(&self.queue);
        let last = queue.last.replace(Last { at: Instant::now(), context: row.context, print: row.print });
        // A re-run may change the next view, so a call waits only if it is known to be none.
        let is_plain =
            |last: Last| last.at.elapsed() < BURST && last.context == row.context && !last.print.is_some_and(&repeats);
        if may_wait && queue.waiting.len() < MAX_WAITING && last.is_some_and(is_plain) {
            queue.has_writer = queue.has_writer || self.start_writer();
            if queue.has_writer {
                return queue.waiting.push((row, exhibit));
            }
        }
        drop(queue);
        self.flush();
        row.exhibit = self.stash.exhibit(exhibit.iter()).unwrap_or_default().pop();
        let _ = self.calls.add(&row, repeats);
    }

    /// Writes the calls that are waiting.
    pub fn flush(&self) {
        let _turn = lock(&self.turn);
        let (mut rows, exhibits): (Vec<_>, Vec<_>) = std::mem::take(&mut lock(&self.queue).waiting).into_iter().unzip();
        if rows.is_empty() {
            return;
        }
        // Whoever has deleted the stores does not expect them back before the next call.
        if !self.calls.database.exists() {
            return lock(&self.queue).last = None;
        }
        let mut ids = self.stash.exhibit(exhibits.iter().flatten()).unwrap_or_default().into_iter();
        for (row, exhibit) in rows.iter_mut().zip(&exhibits) {
            row.exhibit = exhibit.as_ref().and_then(|_| ids.next());
        }
        let _ = self.calls.add_all(&rows);
    }

    fn start_writer(self: &Arc<Self>) -> bool {
        let journal = self.clone();
        WRITERS.fetch_add(1, Ordering::Relaxed);
        let started = thread::Builder::new().spawn(move || {
            while journal.waits_for_calls() {
                journal.flush();
            }
            WRITERS.fetch_sub(1, Ordering::Release);
        });
        started.inspect_err(|_| _ = WRITERS.fetch_sub(1, Ordering::Relaxed)).is_ok()
    }

    /// False once the burst is over, and the writer has given up its place.
    fn waits_for_calls(&self) -> bool {
        thread::sleep(DELAY);
        let mut queue = lock(&self.queue);
        queue.has_writer = !queue.waiting.is_empty();
        queue.has_writer
    }
}
