//! What one field holds over all records: how often each value occurs, and how its numbers are spread.

use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Cell;
use super::signal::{self, Role};

/// A field with more different values than this does not mostly repeat.
const MAX_VALUES: usize = 512;

/// Every record with a rare value is kept while the value has no more than these, and the field's rare values
/// together no more than a sample holds. Otherwise the first record of each is.
const RARE_ROWS: usize = 10;

/// The outliers kept on each side, and how many spreads of the middle half they lie beyond it.
const MAX_OUTLIERS: usize = 12;
const FENCE: f64 = 3.0;

/// A field is a state, to be counted in the summary, if it has no more values than these, and none longer.
const STATES: (usize, usize) = (8, 40);

pub struct Field<'a> {
    pub path: String,
    role: Role,
    values: Tally<&'a str>,
    /// With their numbers masked, messages and paths repeat where their values do not.
    templates: Tally<u64>,
    /// Tells the one null among names, or the one word among numbers.
    kinds: Tally<Kind>,
    numbers: Vec<(f64, u32)>,
    /// The lowest and the highest number or date, each as written and with its record.
    span: Option<[(f64, &'a str, usize); 2]>,
    /// The first records that lack the field, how many have it, and the record after the last of those.
    absent: Vec<usize>,
    present: usize,
    next_row: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Empty,
    Number,
    Date,
    Text,
}

struct Tally<K>(FxHashMap<K, Seen>);

struct Seen {
    times: usize,
    /// The first few.
    rows: Vec<usize>,
}

impl<'a> Field<'a> {
    pub fn new(path: String, name: &str) -> Self {
        let (values, templates, kinds) = (Tally::new(), Tally::new(), Tally::new());
        let (numbers, absent) = (Vec::new(), Vec::new());
        Self {
            path,
            role: Role::of(name),
            values,
            templates,
            kinds,
            numbers,
            span: None,
            absent,
            present: 0,
            next_row: 0,
        }
    }

    /// Gives a hash of the kind of error that the cell reports, if it reports one.
    pub fn add(&mut self, row: usize, cell: Cell<'a>) -> Option<u64> {
        if row >= self.next_row {
            let room = (RARE_ROWS + 1).saturating_sub(self.absent.len());
            self.absent.extend((self.next_row..row).take(room));
            (self.present, self.next_row) = (self.present + 1, row + 1);
        }
        let Cell::Text(text) = cell else {
            self.values.add("", row);
            self.kinds.add(Kind::Empty, row);
            return None;
        };
        self.values.add(text, row);
        let number = signal::number(text);
        let kind = match number {
            Some(_) => Kind::Number,
            None if signal::is_date(text) => Kind::Date,
            None => Kind::Text,
        };
        self.kinds.add(kind, row);
        if kind != Kind::Text {
            self.measure(number, text, row);
        } else if self.templates.is_open() {
            self.templates.add(signal::template(text), row);
        }
        let is_error = kind != Kind::Date && signal::is_error(self.role, text, number);
        let is_code = kind == Kind::Number && self.role != Role::Error;
        is_error.then(|| FxBuildHasher.hash_one((&self.path, is_code.then_some(text), signal::template(text))))
    }

    fn measure(&mut self, number: Option<f64>, text: &'a str, row: usize) {
        self.numbers.extend(number.filter(|_| self.role != Role::Identifier).map(|number| (number, row as u32)));
        let point = (number.unwrap_or_default(), text, row);
        let [low, high] = self.span.get_or_insert([point; 2]);
        if (point.0, point.1) < (low.0, low.1) {
            *low = point;
        } else if (point.0, point.1) > (high.0, high.1) {
            *high = point;
        }
    }

    /// The records with a rare value, a rare kind of value, or a field that few have or few lack.
    pub fn rare(&self, total: usize) -> Vec<usize> {
        // Among measurements, a number that happens to occur once is nothing special.
        let is_measure = self.numbers.len() * 2 > self.present && self.values.0.len() > super::BUDGET;
        let mut rows = if is_measure { Vec::new() } else { self.values.rare() };
        rows.extend(self.templates.rare());
        rows.extend(self.kinds.rare());
        if self.present > 0 && is_rare(total - self.present, total) {
            let absent = self.absent.iter().copied().chain(self.next_row..total);
            rows.extend(absent.take(if total - self.present <= RARE_ROWS { RARE_ROWS } else { 1 }));
        }
        if is_rare(self.present, total) {
            let each = if self.present <= RARE_ROWS { RARE_ROWS } else { 1 };
            rows.extend(self.kinds.0.values().flat_map(|seen| seen.rows.iter().take(each)));
        }
        rows
    }

    pub fn outliers(&self) -> Vec<usize> {
        if self.numbers.len() < super::BUDGET / 2 {
            return Vec::new();
        }
        let mut numbers: Vec<f64> = self.numbers.iter().map(|number| number.0).collect();
        let count = numbers.len();
        let [low, high] = [count / 4, count * 3 / 4].map(|at| *numbers.select_nth_unstable_by(at, f64::total_cmp).1);
        let reach = (high - low) * FENCE;
        // Where the middle half is one value, the others are outliers only if they are few.
        if reach == 0.0 && numbers.iter().filter(|&&number| number != low).count() * 10 > count {
            return self.extremes();
        }
        let beyond = |distance: &dyn Fn(f64) -> f64| {
            let mut far: Vec<_> = self.numbers.iter().filter(|it| distance(it.0) > reach).collect();
            far.sort_by(|left, right| distance(right.0).total_cmp(&distance(left.0)));
            far.into_iter().take(MAX_OUTLIERS).map(|number| number.1 as usize).collect::<Vec<_>>()
        };
        [beyond(&|number| low - number), beyond(&|number| number - high)].concat()
    }

    /// The records with the lowest and the highest number.
    pub fn extremes(&self) -> Vec<usize> {
        self.span.iter().flatten().filter(|_| !self.numbers.is_empty()).map(|point| point.2).collect()
    }

    /// The first record in each state.
    pub fn examples(&self, total: usize) -> Vec<usize> {
        self.states(total).iter().flatten().map(|(_, seen)| seen.rows[0]).collect()
    }

    /// Such as `state: 90 open, 10 closed`, and whether the field's name says that it is a state.
    pub fn counts(&self, total: usize) -> Option<(bool, String)> {
        let counted = self.states(total)?.into_iter().map(|(value, seen)| match value {
            "" => format!("empty ×{}", seen.times),
            _ => format!("{} ×{}", value.replace(['\n', '\r'], " "), seen.times),
        });
        Some((self.role.is_state(), self.named(&counted.collect::<Vec<_>>().join(", "))))
    }

    /// Such as `price: 3.50 to 99`.
    pub fn range(&self, total: usize) -> Option<String> {
        let [low, high] = self.span?;
        let of = |kind| self.kinds.0.get(&kind).map_or(0, |seen| seen.times);
        let is_measure = of(Kind::Text) * 10 < self.present && (of(Kind::Number) == 0 || of(Kind::Date) == 0);
        (is_measure && low.1 != high.1 && self.present * 4 >= total && self.states(total).is_none())
            .then(|| self.named(&format!("{} to {}", low.1, high.1)))
    }

    fn named(&self, fact: &str) -> String {
        if self.path.is_empty() { fact.to_owned() } else { format!("{}: {fact}", self.path.replace(['\n', '\r'], " ")) }
    }

    /// The values of a field that has a few short ones, commonest first.
    fn states(&self, total: usize) -> Option<Vec<(&'a str, &Seen)>> {
        let values = &self.values.0;
        let are_few = (2..=STATES.0).contains(&values.len()) && values.len() * 3 <= self.present;
        if !are_few || self.present * 4 < total || values.keys().any(|value| value.len() > STATES.1) {
            return None;
        }
        let mut states: Vec<_> = values.iter().map(|(value, seen)| (*value, seen)).collect();
        states.sort_by_key(|(value, seen)| (std::cmp::Reverse(seen.times), *value));
        Some(states)
    }
}

impl<K: Hash + Eq> Tally<K> {
    fn new() -> Self {
        Self(FxHashMap::default())
    }

    fn is_open(&self) -> bool {
        self.0.len() <= MAX_VALUES
    }

    fn add(&mut self, value: K, row: usize) {
        if self.is_open() {
            let seen = self.0.entry(value).or_insert_with(|| Seen { times: 0, rows: Vec::new() });
            seen.times += 1;
            if seen.rows.len() < RARE_ROWS {
                seen.rows.push(row);
            }
        }
    }

    /// Nothing, unless the values that are not rare make up four fifths of all.
    fn rare(&self) -> Vec<usize> {
        let total: usize = self.0.values().map(|seen| seen.times).sum();
        // Among many values that share the records evenly, rare is what has far less than its share.
        let typical = self.0.values().map(|seen| seen.times * seen.times).sum::<usize>() / total.max(1);
        let rare: Vec<_> =
            self.0.values().filter(|seen| is_rare(seen.times, total) && seen.times * 4 <= typical).collect();
        let rare_cells: usize = rare.iter().map(|seen| seen.times).sum();
        if !self.is_open() || rare_cells * 5 > total {
            return Vec::new();
        }
        let few: usize = rare.iter().map(|seen| seen.times).filter(|&times| times <= RARE_ROWS).sum();
        let each = |seen: &Seen| if seen.times <= RARE_ROWS && few <= super::BUDGET { RARE_ROWS } else { 1 };
        rare.iter().flat_map(|seen| seen.rows.iter().take(each(seen))).copied().collect()
    }
}

fn is_rare(times: usize, total: usize) -> bool {
    times <= (total / 20).max(2)
}
