//! Lists of records: what counts as one, and which keys its records have.

use std::collections::VecDeque;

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
    /// Whether every object has the same keys before this one as the columns do. If not, its place in a table or a
    /// template would not tell its place in the object.
    pub is_in_place: bool,
}

impl<'a> Column<'a> {
    pub fn values(&self) -> Vec<Json<'a>> {
        self.cells.iter().map(|cell| cell.1).collect()
    }
}

/// The keys of objects, in an order that agrees with the order within each as far as they agree with each other.
/// Gives nothing if one has a key twice.
pub fn columns<'a>(objects: &[Json<'a>]) -> Option<Vec<Column<'a>>> {
    let mut numbers = FxHashMap::default();
    let mut columns: Vec<Column> = Vec::new();
    let mut neighbours = FxHashSet::default();
    for (row, object) in objects.iter().enumerate() {
        let mut previous = None;
        for &(key, value) in object.members()? {
            let number = *numbers.entry(key).or_insert_with(|| {
                columns.push(Column { key, cells: Vec::new(), is_in_place: true });
                columns.len() - 1
            });
            if number >= MAX_KEYS || columns[number].cells.last().is_some_and(|cell| cell.0 == row) {
                return None;
            }
            columns[number].cells.push((row, value));
            neighbours.extend(previous.replace(number).map(|previous| (previous, number)));
        }
    }
    let places = places(columns.len(), neighbours);
    for object in objects {
        let own: Vec<usize> = object.members()?.iter().map(|member| numbers[member.0]).collect();
        let mut sorted = own.clone();
        sorted.sort_unstable_by_key(|&number| places[number]);
        let mut furthest = 0;
        for (&number, &expected) in own.iter().zip(&sorted) {
            columns[number].is_in_place &= number == expected && places[number] >= furthest;
            furthest = furthest.max(places[number]);
        }
    }
    columns.sort_by_key(|column| places[numbers[column.key]]);
    Some(columns)
}

/// Each number's place in a topological order. Ties, and cycles, go to the lowest number.
fn places(count: usize, edges: FxHashSet<(usize, usize)>) -> Vec<usize> {
    let mut followers = vec![Vec::new(); count];
    let mut waits_for = vec![0; count];
    for (first, second) in edges {
        followers[first].push(second);
        waits_for[second] += 1;
    }
    let mut waiting: VecDeque<usize> = (0..count).collect();
    let mut places = vec![0; count];
    while let Some(number) = waiting.remove(waiting.iter().position(|&it| waits_for[it] == 0).unwrap_or(0)) {
        places[number] = count - waiting.len();
        followers[number].iter().for_each(|&follower| waits_for[follower] -= 1);
    }
    places
}
