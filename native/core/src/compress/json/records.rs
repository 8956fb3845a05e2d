//! Lists of records: what counts as one, and which keys its records have.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::tree::{Json, Member};

/// Objects with more different keys than this are maps, and not records of one kind.
const MAX_KEYS: usize = 512;

/// An array of objects, or an object of objects, whose keys then label the records.
pub struct Records<'a> {
    pub rows: Vec<Json<'a>>,
    pub labels: Option<&'a [Member<'a>]>,
}

impl<'a> Records<'a> {
    pub fn of(value: Json<'a>) -> Option<Self> {
        let is_record = |row: &Json| matches!(row, Json::Object(_) | Json::Embedded(Json::Object(_)));
        let fewest = match value {
            Json::Array(_) => 2,
            Json::Object(_) => 3,
            _ => return None,
        };
        let labels = value.members();
        let rows = value.children().filter(|row| labels.is_some() || !matches!(row, Json::Gap(gap) if gap.items > 0));
        let rows: Vec<_> = rows.map(|row| Some(row).filter(is_record)).collect::<Option<_>>()?;
        (rows.len() >= fewest).then_some(Self { rows, labels })
    }
}

/// One key of some objects, and its value in each of them.
pub struct Column<'a> {
    pub key: &'a str,
    /// Only those that are there, each with the number of its object.
    pub cells: Vec<(usize, Json<'a>)>,
}

impl<'a> Column<'a> {
    pub fn values(&self) -> Vec<Json<'a>> {
        self.cells.iter().map(|cell| cell.1).collect()
    }
}

/// The keys of objects, in an order that agrees with the order within each. There is none if two objects disagree
/// or one has a key twice, so nothing that relies on this can lose either.
pub fn columns<'a>(objects: &[Json<'a>]) -> Option<Vec<Column<'a>>> {
    let mut numbers = FxHashMap::default();
    let mut columns: Vec<Column> = Vec::new();
    let mut neighbours = FxHashSet::default();
    for (row, object) in objects.iter().enumerate() {
        let mut previous = None;
        for &(key, value) in object.members()? {
            let number = *numbers.entry(key).or_insert_with(|| {
                columns.push(Column { key, cells: Vec::new() });
                columns.len() - 1
            });
            if number >= MAX_KEYS {
                return None;
            }
            columns[number].cells.push((row, value));
            neighbours.extend(previous.replace(number).map(|previous| (previous, number)));
        }
    }
    let order = sorted(columns.len(), neighbours)?;
    let mut columns: Vec<_> = columns.into_iter().map(Some).collect();
    order.into_iter().map(|number| columns[number].take()).collect()
}

/// A topological order, with ties going to the lower number.
fn sorted(count: usize, edges: FxHashSet<(usize, usize)>) -> Option<Vec<usize>> {
    let mut followers = vec![Vec::new(); count];
    let mut waits_for = vec![0; count];
    for (first, second) in edges {
        followers[first].push(second);
        waits_for[second] += 1;
    }
    let mut ready: BinaryHeap<_> = (0..count).filter(|&number| waits_for[number] == 0).map(Reverse).collect();
    let mut order = Vec::with_capacity(count);
    while let Some(Reverse(number)) = ready.pop() {
        order.push(number);
        for &follower in &followers[number] {
            waits_for[follower] -= 1;
            if waits_for[follower] == 0 {
                ready.push(Reverse(follower));
            }
        }
    }
    (order.len() == count).then_some(order)
}
