//! Folds the stretches of a result that the model was already shown into notes that say where.
//!
//! A note points only at lines that were shown as text, never at another note, and each stretch keeps its ends.

use std::ops::Range;

use super::call::Call;
use super::context::{Context, SHINGLE, follows};
use crate::compress::Content;
use crate::compress::doc::Doc;
use crate::compress::progress::is_verdict;
use crate::compress::scan::is_blank;
use crate::compress::signal::is_alarm;
use crate::protocol::ContentType;
use crate::protocol::Technique::ContextMemory;
use crate::view::{Gap, Place, Sight};

/// A stretch must be this long, beyond its anchors and its note, to be worth the look back.
const MIN_LINES: usize = 5;
const MIN_GAIN_BYTES: usize = 150;

/// Lines kept beside anything new or changed.
const MARGIN: usize = 2;

const MAX_ANCHOR_LINES: usize = 4;

/// The end of a run holds the tool's own summary.
const SUMMARY_LINES: usize = 2;

/// Only what the context held before position `horizon` is cited.
pub fn fold(doc: &mut Doc, call: &Call, context: &Context, horizon: usize) {
    Folder { context, call, horizon }.fold(doc);
}

struct Folder<'a> {
    context: &'a Context,
    call: &'a Call<'a>,
    horizon: usize,
}

impl Folder<'_> {
    fn fold(&self, doc: &mut Doc) {
        let lines = &self.call.lines;
        let mut at = 0;
        while doc.may_omit && at + SHINGLE <= lines.len() {
            let candidates =
                self.context.candidates(&lines[at..at + SHINGLE]).filter(|&position| self.is_citable(position));
            // Among equals, the latest is nearest for the model and stays in the window longest.
            let best = candidates.map(|position| (self.matching(doc, at, position), position)).max();
            let Some((length, position)) = best.filter(|(length, _)| *length > MIN_LINES) else {
                at += 1;
                continue;
            };
            for piece in self.pieces(doc, at..at + length) {
                let start = position + piece.start - at;
                self.write_note(doc, piece.clone(), start..start + piece.len());
            }
            at += length;
        }
    }

    /// Calls of one batch ran side by side, and the model may get their results in any order, or not at all.
    fn is_citable(&self, position: usize) -> bool {
        let batch = &self.call.input.batch;
        position < self.horizon && (batch.is_none() || self.context.record(position).batch != *batch)
    }

    /// How many lines from `at` on were shown in a row from `position` on.
    fn matching(&self, doc: &Doc, at: usize, position: usize) -> usize {
        let lines = &self.call.lines;
        // Anywhere but in a known tool's build or test run, a time may be what the agent is after.
        let is_build = doc.content_type == ContentType::BuildLog;
        let matches = |&offset: &usize| {
            let (line, sight) = (lines[at + offset], doc.sight(at + offset));
            self.context.line(position + offset).is_some_and(|kept| {
                (kept.line.hash == line.hash || is_build && kept.line.untimed == line.untimed)
                    && (sight == Sight::Decoration || sight == Sight::Shown && !kept.is_decoration)
                    && (offset == 0 || kept.continues && follows(lines[at + offset - 1], line))
            })
        };
        (0..lines.len() - at).take_while(matches).count()
    }

    /// The parts of a stretch that may go: not its anchors, and not what a repeated run must say again.
    fn pieces(&self, doc: &Doc, stretch: Range<usize>) -> Vec<Range<usize>> {
        let is_run = self.call.content == Content::Output;
        // An anchor such as `}` says nothing about where the stretch lies.
        let is_telling = |at: &usize| doc.text(*at).bytes().filter(u8::is_ascii_alphabetic).count() >= 4;
        let anchor = |at_edge: bool, lines: &mut dyn Iterator<Item = usize>| {
            let telling = lines.take(MAX_ANCHOR_LINES).position(|at| is_telling(&at)).map_or(1, |offset| offset + 1);
            if at_edge || is_run { telling } else { telling.max(MARGIN) }
        };
        let start = stretch.start + anchor(stretch.start == 0, &mut stretch.clone());
        let end = stretch.end - anchor(stretch.end == doc.all().end, &mut stretch.clone().rev());

        let summary = doc.all().rev().filter(|&at| !is_blank(doc.text(at))).nth(SUMMARY_LINES - 1).unwrap_or(0);
        // A failure's message often stands on the line after its name, or after a blank one.
        let reports = |at: usize| !doc.is_exact(at) && is_alarm(doc.text(at));
        let stays = |at: usize| {
            let above = (at.saturating_sub(2)..at).rev().find(|&above| !is_blank(doc.text(above)));
            doc.is_pinned(at)
                || is_run && (at >= summary || is_verdict(doc.text(at)) || reports(at) || above.is_some_and(reports))
        };
        let mut pieces = Vec::new();
        let mut from = start;
        for at in (start..end).filter(|&at| stays(at)).chain([end]) {
            pieces.extend((at >= from + MIN_LINES).then_some(from..at));
            from = at + 1;
        }
        pieces
    }

    fn write_note(&self, doc: &mut Doc, piece: Range<usize>, positions: Range<usize>) {
        let Some(earlier) = self.context.line(positions.start).map(|kept| kept.line) else { return };
        let record = self.context.record(positions.start);
        let is_same_file = record.file.is_some() && record.file.as_deref() == self.call.file;
        let (first, last) = (earlier.number as usize, earlier.number as usize + piece.len() - 1);
        let is_exact = |(at, position): (usize, usize)| {
            self.context.line(position).is_some_and(|kept| kept.line.hash == self.call.lines[at].hash)
        };
        let relation = match piece.clone().zip(positions.clone()).all(is_exact) {
            true if is_same_file => "unchanged from",
            true => "same as",
            false => "but for timings, same as",
        };
        let detail = format!("{relation} earlier lines {first}-{last} of {}", record.label);
        let shown_bytes: usize = piece.clone().filter(|&at| doc.is_shown(at)).map(|at| doc.text(at).len() + 1).sum();
        if shown_bytes < detail.len() + MIN_GAIN_BYTES || self.context.is_shadowed(positions) {
            return;
        }
        let number = self.call.lines[piece.start].number as usize;
        let place = if number == piece.start + 1 {
            Place::Lines(piece.clone())
        } else {
            Place::FileLines(number..number + piece.len())
        };
        doc.replace(piece, Gap { what: Vec::new(), place: Some(place), detail: Some(detail) }, ContextMemory);
    }
}
