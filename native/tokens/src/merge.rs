//! Byte-pair merging, for the pieces that are not a token themselves.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use crate::vocabulary::rank;

/// Longer pieces are merged a window at a time, so that time stays linear and memory constant.
const WINDOW: usize = 8192;

/// The end of a window may merge differently once more text follows, so it is done again with the next.
const OVERLAP: usize = 1024;

/// The counts of earlier pieces are kept up to about this much memory. A conversation keeps using the same names.
const KNOWN_BYTES: usize = 1 << 20;

const NO_MERGE: u32 = u32::MAX;

/// A part of the piece, stored at the index of its first byte.
#[derive(Clone, Copy)]
struct Part {
    previous: u32,
    end: u32,
    /// The rank of this part joined to the next.
    joined: u32,
}

/// Counts and buffers that are reused from piece to piece.
#[derive(Default)]
pub struct Merger {
    known: FxHashMap<Box<[u8]>, usize>,
    known_bytes: usize,
    parts: Vec<Part>,
    /// Rank in the high half, position in the low: the lowest rank merges first, and the leftmost among equals.
    queue: BinaryHeap<Reverse<u64>>,
}

impl Merger {
    pub fn count(&mut self, piece: &[u8]) -> usize {
        if piece.len() > WINDOW {
            return self.count_in_windows(piece).unwrap_or_else(|| Self::default().token_ends(piece).count());
        }
        if let Some(&count) = self.known.get(piece) {
            return count;
        }
        self.known_bytes += piece.len() + 48;
        if self.known_bytes > KNOWN_BYTES {
            self.known.clear();
            self.known_bytes = 0;
        }
        let count = self.token_ends(piece).count();
        self.known.insert(piece.into(), count);
        count
    }

    /// Tokens are the encoding of their text exactly when each neighbouring pair is the encoding of its own text.
    /// Within a window that holds by construction; this gives up if it fails at a seam.
    fn count_in_windows(&mut self, piece: &[u8]) -> Option<usize> {
        let (mut total, mut start, mut last_length) = (0, 0, 0);
        let (mut merged, mut ends): (&[u8], Vec<usize>) = (&[], Vec::new());
        while start < piece.len() {
            let window = &piece[start..piece.len().min(start + WINDOW)];
            if window != merged {
                let settled = if window.len() == WINDOW { WINDOW - OVERLAP } else { WINDOW };
                (merged, ends) = (window, self.token_ends(window).take_while(|&end| end <= settled).collect());
            }
            let seam = &piece[start - last_length..start + ends[0]];
            if start > 0 && !self.token_ends(seam).eq([last_length, seam.len()]) {
                return None;
            }
            let end = ends[ends.len() - 1];
            last_length = end - ends.iter().nth_back(1).unwrap_or(&0);
            total += ends.len();
            start += end;
        }
        Some(total)
    }

    fn token_ends(&mut self, piece: &[u8]) -> impl Iterator<Item = usize> {
        let length = piece.len() as u32;
        self.parts.clear();
        self.parts.extend((0..length).map(|at| Part { previous: at.saturating_sub(1), end: at + 1, joined: NO_MERGE }));
        for at in 0..piece.len() {
            self.offer(piece, at);
        }
        while let Some(Reverse(entry)) = self.queue.pop() {
            let at = entry as u32 as usize;
            let part = self.parts[at];
            if u64::from(part.joined) != entry >> 32 {
                continue;
            }
            let absorbed = &mut self.parts[part.end as usize];
            absorbed.joined = NO_MERGE;
            let end = absorbed.end;
            self.parts[at].end = end;
            if end < length {
                self.parts[end as usize].previous = at as u32;
            }
            self.offer(piece, at);
            if at > 0 {
                self.offer(piece, part.previous as usize);
            }
        }
        let end_of = |at: usize| self.parts.get(at).map(|part| part.end as usize);
        std::iter::successors(end_of(0), move |&at| end_of(at))
    }

    /// Queues the merge of the part at `at` with the next, if together they are a token.
    fn offer(&mut self, piece: &[u8], at: usize) {
        let joined = self.parts.get(self.parts[at].end as usize).and_then(|next| rank(&piece[at..next.end as usize]));
        self.parts[at].joined = joined.unwrap_or(NO_MERGE);
        if let Some(rank) = joined {
            self.queue.push(Reverse(u64::from(rank) << 32 | at as u64));
        }
    }
}
