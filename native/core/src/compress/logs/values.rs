//! Among the lines of one template, finds those whose values stand out.

use rustc_hash::FxHashMap;

use super::line::words;

/// A place with no more different values than this holds a state, and each state is shown.
const MAX_STATES: usize = 12;
const MAX_CODES: usize = 4;

/// Different values are told apart up to this many for each place.
const MAX_TRACKED: usize = 64;

/// A value that occurs no more often than this is shown every time.
const RARE: usize = 3;

/// A number this many times beyond the usual ones is an outlier.
const OUTLIER_FACTOR: f32 = 5.0;
const MAX_OUTLIERS: usize = 20;

/// Only this many values of a line are looked at.
const MAX_PLACES: usize = 64;

#[derive(Default)]
struct Place<'a> {
    /// For each value, how often it occurs and its first lines.
    seen: FxHashMap<&'a str, (usize, Vec<usize>)>,
    numbers: Vec<f32>,
}

/// For each line, whether it is notable.
pub fn notable<'a>(lines: impl ExactSizeIterator<Item = &'a str>) -> Vec<bool> {
    let mut notable = vec![false; lines.len()];
    let mut places: Vec<Place> = Vec::new();
    for (index, line) in lines.enumerate() {
        // Minutes and seconds follow a colon straight after a digit; they are neither states nor measurements.
        let mut after_value = false;
        let values = words(line).filter(|word| {
            let is_clock = word.lead == ":"
                && after_value
                && word.text.as_bytes().get(2).is_none_or(|byte| !byte.is_ascii_digit());
            after_value = word.is_value;
            word.is_value && !is_clock
        });
        for (at, word) in values.take(MAX_PLACES).enumerate() {
            if at == places.len() {
                places.push(Place::default());
            }
            places[at].add(index, word.text);
        }
    }
    for place in places {
        place.states(notable.len()).chain(place.outliers()).for_each(|index| notable[index] = true);
    }
    notable
}

impl<'a> Place<'a> {
    fn add(&mut self, index: usize, value: &'a str) {
        if self.seen.len() < MAX_TRACKED {
            let (count, first) = self.seen.entry(value).or_default();
            *count += 1;
            first.extend((*count <= RARE).then_some(index));
        }
        // A place that holds anything but numbers stops gathering them.
        if self.numbers.len() == index {
            self.numbers.extend(number(value));
        }
    }

    /// The first line of each state, and every line of a rare one. Where one value rules, all others are states.
    fn states(&self, lines: usize) -> impl Iterator<Item = usize> {
        let commonest = self.seen.values().map(|(count, _)| *count).max().unwrap_or(0);
        let counted: usize = self.seen.values().map(|(count, _)| count).sum();
        let is_ruled = commonest * 10 >= counted * 8;
        // A handful of numbers are codes. More are measurements, of which only the outliers matter.
        let most_states = if self.numbers.len() == lines { MAX_CODES } else { MAX_STATES };
        let has_states = is_ruled || self.seen.len() <= most_states.min(lines / 4);
        let is_few = is_ruled || self.seen.len() <= MAX_STATES;
        self.seen.values().flat_map(move |(count, first)| match count {
            ..=RARE if is_few && count * 20 * self.seen.len().min(MAX_CODES) <= lines => first.clone(),
            _ if has_states => vec![first[0]],
            _ => Vec::new(),
        })
    }

    /// The lines whose number is furthest above or below the usual range.
    fn outliers(&self) -> Vec<usize> {
        let mut sample: Vec<f32> = self.numbers.iter().copied().step_by(self.numbers.len() / 1000 + 1).collect();
        sample.sort_by(f32::total_cmp);
        let (Some(&low), Some(&high)) =
            (sample.get(sample.len() / 10), sample.get(sample.len().saturating_sub(1) * 9 / 10))
        else {
            return Vec::new();
        };
        // Far from the range, measured by the range's own width; a width of nothing would make any change an outlier.
        let reach = OUTLIER_FACTOR * (high - low).max(high.abs() / 50.0);
        let distance = |number: f32| (number - high).max(low - number);
        let mut far: Vec<usize> =
            (0..self.numbers.len()).filter(|&index| distance(self.numbers[index]) > reach).collect();
        far.sort_by(|&a, &b| distance(self.numbers[b]).total_cmp(&distance(self.numbers[a])));
        far.truncate(MAX_OUTLIERS);
        far
    }
}

/// A number, with or without a unit. Times in different units are made comparable.
fn number(value: &str) -> Option<f32> {
    let digits = value.trim_end_matches(|c: char| !c.is_ascii_digit());
    let scale = match value[digits.len()..].trim_end_matches('.') {
        "s" => 1e3,
        "us" | "µs" => 1e-3,
        "ns" => 1e-6,
        _ => 1.0,
    };
    digits
        .parse::<f32>()
        .ok()
        .filter(|_| digits.len() <= 20 && !digits.contains(['e', 'E']))
        .map(|number| number * scale)
}
