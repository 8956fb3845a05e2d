//! Chooses which records of a long list to show, for JSON and for tables alike.
//!
//! A [`Survey`] is told every cell once. It then keeps the ends, the error states, the numeric outliers and the rare
//! values, fills up with evenly spaced records, and sums up the whole list.

mod field;
mod signal;

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use self::field::Field;

/// The records that a sample holds, unless more than these must be kept.
pub const BUDGET: usize = 32;

/// The records that stay at each end.
const END: usize = 4;

/// Nothing is left out of a result whose lossless view has no more tokens than this.
pub const SMALL_TOKENS: usize = 2000;

/// Up to this many records with an error state are all kept. Of more, a few of each kind of error are.
const MAX_ERRORS: usize = 256;
const ERRORS_OF_A_KIND: usize = 3;

/// Fields past this number are only searched for errors: their keys are data.
const MAX_FIELDS: usize = 1024;

/// How many fields the summary gives counts for, and how many it gives ranges for.
const SUMMARISED: usize = 5;

/// Whether a view is short enough to be read whole.
pub fn is_small(text: &str) -> bool {
    text.len() <= SMALL_TOKENS || text.len() <= SMALL_TOKENS * 16 && tokenless_tokens::count(text) <= SMALL_TOKENS
}

pub type FieldId = usize;

/// The record itself.
pub const ROOT: FieldId = 0;

#[derive(Clone, Copy)]
pub enum Cell<'a> {
    Empty,
    Text(&'a str),
}

pub struct Survey<'a> {
    total: usize,
    fields: Vec<Field<'a>>,
    ids: FxHashMap<(FieldId, &'a str), FieldId>,
    /// Each record with an error state, and a hash of its kind of error.
    errors: Vec<(usize, u64)>,
}

pub struct Selection {
    /// Counted from 0, in order.
    pub rows: Vec<usize>,
    total: usize,
    /// Counts and ranges over all records. It starts with a separator, or is empty.
    pub summary: String,
}

impl<'a> Survey<'a> {
    pub fn new(total: usize) -> Self {
        Self { total, fields: vec![Field::new(String::new(), "")], ids: FxHashMap::default(), errors: Vec::new() }
    }

    pub fn field(&mut self, parent: FieldId, name: &'a str) -> FieldId {
        if let Some(&id) = self.ids.get(&(parent, name)) {
            return id;
        }
        if self.fields.len() > MAX_FIELDS {
            return MAX_FIELDS;
        }
        let path = match self.fields[parent].path.as_str() {
            "" => format!("{name:.60}"),
            parent => format!("{parent:.120}.{name:.60}"),
        };
        self.ids.insert((parent, name), self.fields.len());
        self.fields.push(Field::new(path, name));
        self.fields.len() - 1
    }

    /// A field of its own, even if another has the same label.
    pub fn column(&mut self, label: &str) -> FieldId {
        if self.fields.len() <= MAX_FIELDS {
            self.fields.push(Field::new(label.trim().to_owned(), label.trim()));
        }
        self.fields.len() - 1
    }

    /// Records must be added in order.
    pub fn add(&mut self, row: usize, field: FieldId, cell: Cell<'a>) {
        if let Some(kind) = self.fields[field].add(row, cell) {
            match self.errors.last_mut() {
                Some((last, kinds)) if *last == row => *kinds = kinds.rotate_left(7) ^ kind,
                _ => self.errors.push((row, kind)),
            }
        }
    }

    /// The sample of a list of more than `BUDGET` records.
    pub fn sample(self) -> Selection {
        let mut rows = self.notable();
        rows.extend((0..END).chain(self.total - END..self.total));
        // Telling, but not worth going over the budget for.
        let examples = self.fields().flat_map(|field| field.examples(self.total));
        let extremes = self.fields().flat_map(Field::extremes);
        for row in examples.chain(extremes) {
            if rows.len() < BUDGET - END {
                rows.insert(row);
            }
        }
        let others: Vec<usize> = (0..self.total).filter(|row| !rows.contains(row)).collect();
        let room = BUDGET.saturating_sub(rows.len());
        rows.extend((0..room).map(|nth| others[(2 * nth + 1) * others.len() / (2 * room)]));
        self.select(rows)
    }

    /// The first and last items of a longer array, and the notable ones between them.
    pub fn windows(self, head: usize, tail: usize) -> Selection {
        let mut rows = self.notable();
        rows.extend((0..head).chain(self.total - tail..self.total));
        self.select(rows)
    }

    fn fields(&self) -> impl Iterator<Item = &Field<'a>> {
        self.fields.iter().take(MAX_FIELDS)
    }

    fn notable(&self) -> BTreeSet<usize> {
        let mut kinds: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
        self.errors.iter().for_each(|&(row, kind)| kinds.entry(kind).or_default().push(row));
        let mut kinds: Vec<_> = kinds.into_values().collect();
        kinds.sort_by_key(|rows| (rows.len(), rows[0]));
        let mut rows = BTreeSet::new();
        for kind in kinds {
            // What most records say, such as `"on_error": "fail"`, is their normal state.
            let are_few = rows.len() + kind.len() <= MAX_ERRORS && kind.len() * 2 <= self.total;
            rows.extend(kind.iter().take(if are_few { kind.len() } else { ERRORS_OF_A_KIND }).chain(kind.last()));
        }
        for field in self.fields() {
            rows.extend(field.rare(self.total));
            rows.extend(field.outliers());
        }
        rows
    }

    fn select(&self, rows: BTreeSet<usize>) -> Selection {
        let mut counts: Vec<_> = self.fields().filter_map(|field| field.counts(self.total)).collect();
        counts.sort_by_key(|(is_state, _)| !is_state);
        let counts = counts.into_iter().map(|(_, counts)| counts).take(SUMMARISED);
        let ranges = self.fields().filter_map(|field| field.range(self.total)).take(SUMMARISED);
        let mut facts: Vec<String> = counts.chain(ranges).collect();
        let hidden = self.errors.iter().filter(|error| !rows.contains(&error.0)).count();
        if hidden > 0 {
            facts.push(format!("{hidden} of those not shown have error words like some that are shown"));
        }
        let summary = if facts.is_empty() { String::new() } else { format!(". In all: {}", facts.join("; ")) };
        Selection { rows: rows.into_iter().collect(), total: self.total, summary }
    }
}

impl Selection {
    /// An incomplete list may cost a second call, which hiding less than a quarter does not pay for.
    pub fn is_worthwhile(&self) -> bool {
        self.rows.len() * 4 <= self.total * 3
    }

    /// Such as `0-3,17,96-99`, with the first row counted as `first`.
    pub fn ranges(&self, first: usize) -> String {
        let ranges = self.rows.chunk_by(|row, next| row + 1 == *next).map(|run| match *run {
            [start, .., end] => format!("{}-{}", start + first, end + first),
            _ => (run[0] + first).to_string(),
        });
        ranges.collect::<Vec<_>>().join(",")
    }
}
