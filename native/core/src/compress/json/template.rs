//! States once what all records of a list have in common.
//!
//! The template has every key in its place, so the records can be rebuilt with their key order: `*` for what varies,
//! the value for what does not, and a pattern such as `` `https://host/users/${login}` `` for a link that follows
//! from another field.

use bumpalo::Bump;
use rustc_hash::FxHashSet;

use super::records::{Column, Records, columns};
use super::tree::{Json, is_identifier, is_url};

/// The bytes that a template must save: it is one more thing for the reader to hold in mind.
const MIN_GAIN: usize = 120;

/// The templates of lists inside a record would come on top of their parent's, so they must save more.
const MIN_NESTED_GAIN: usize = 400;

/// An object of this size that recurs is better named as a whole than taken apart.
const MIN_NAMED_SIZE: usize = 160;

/// A pattern is looked for among this many sibling fields, in links of up to this length.
const MAX_SOURCES: usize = 64;
const MAX_LINK: usize = 512;

enum Shape<'a> {
    Varies,
    /// The value, or the pattern that gives it.
    Same(Json<'a>),
    Object(Vec<(&'a str, Shape<'a>)>),
    Each(Box<Shape<'a>>),
    Embedded(Box<Shape<'a>>),
}

pub fn factor<'a>(arena: &'a Bump, value: Json<'a>) -> Json<'a> {
    factor_within(arena, value, MIN_GAIN)
}

fn factor_within<'a>(arena: &'a Bump, value: Json<'a>, min_gain: usize) -> Json<'a> {
    let factored = Records::of(value).filter(|_| value.reaches(min_gain)).and_then(|records| {
        let shape = Shape::of_parts(arena, &records.rows);
        let rest = value.map(arena, |_, row| shape.rest(arena, row));
        let template = shape.template(arena);
        // A map whose values only happen to be objects has little in common, and is no list.
        let min_gain = min_gain.max(if records.labels.is_some() { value.size() / 5 } else { 0 });
        (rest.size() + template.size() + min_gain <= value.size()).then_some((template, rest))
    });
    match factored {
        Some((template, rest)) => {
            let rest = rest.map(arena, |_, row| row.map(arena, |_, cell| factor_within(arena, cell, MIN_NESTED_GAIN)));
            Json::Factored(arena.alloc((template, rest)))
        }
        None => value.map(arena, |_, child| factor_within(arena, child, min_gain)),
    }
}

impl<'a> Shape<'a> {
    /// What the values of one field have in common.
    fn of(arena: &'a Bump, values: &[Json<'a>]) -> Self {
        if values.iter().all(|value| *value == values[0]) {
            return Self::Same(values[0]);
        }
        let recurs = || values.iter().collect::<FxHashSet<_>>().len() * 3 <= values.len();
        if values[0].reaches(MIN_NAMED_SIZE) && recurs() { Self::Varies } else { Self::of_parts(arena, values) }
    }

    fn of_parts(arena: &'a Bump, values: &[Json<'a>]) -> Self {
        let all = |test: fn(&Json) -> bool| values.iter().all(test);
        let inside = |wrap: fn(Box<Self>) -> Self| {
            let inner: Vec<_> = values.iter().flat_map(|value| value.children()).collect();
            match Self::of_parts(arena, &inner) {
                Self::Varies => Self::Varies,
                shape => wrap(Box::new(shape)),
            }
        };
        if values.len() < 2 {
            Self::Varies
        } else if all(|value| matches!(value, Json::Embedded(_))) {
            inside(Self::Embedded)
        } else if all(|value| matches!(value, Json::Array(_))) {
            inside(Self::Each)
        } else {
            Self::of_objects(arena, values).unwrap_or(Self::Varies)
        }
    }

    fn of_objects(arena: &'a Bump, objects: &[Json<'a>]) -> Option<Self> {
        let columns = columns(objects)?;
        let is_full = |column: &Column| column.is_in_place && column.cells.len() == objects.len();
        let shape =
            |column: &Column<'a>| if is_full(column) { Self::of(arena, &column.values()) } else { Self::Varies };
        let mut fields: Vec<_> = columns.iter().map(|column| (column.key, shape(column))).collect();
        let varying = |nth: &usize| is_full(&columns[*nth]) && matches!(fields[*nth].1, Self::Varies);
        let varying: Vec<usize> = (0..columns.len()).filter(varying).take(MAX_SOURCES).collect();
        for &nth in &varying {
            if let Some(pattern) = pattern(&columns[nth], varying.iter().map(|&source| &columns[source])) {
                fields[nth].1 = Self::Same(Json::Literal(arena.alloc_str(&pattern)));
            }
        }
        // A record with nothing left would read as an empty one.
        let is_same = |field: &(&str, Self)| matches!(field.1, Self::Same(_));
        let same = fields.iter().filter(|field| is_same(field)).count();
        let leaves_something = objects.iter().all(|object| object.members().is_some_and(|all| all.len() > same));
        let says_something = fields.iter().any(|field| !matches!(field.1, Self::Varies));
        (leaves_something && says_something).then_some(Self::Object(fields))
    }

    fn template(&self, arena: &'a Bump) -> Json<'a> {
        match self {
            Self::Varies => Json::Literal("*"),
            Self::Same(value) => *value,
            Self::Object(fields) => Json::Object(
                arena.alloc_slice_fill_iter(fields.iter().map(|(key, shape)| (*key, shape.template(arena)))),
            ),
            Self::Each(shape) => Json::Each(arena.alloc(shape.template(arena))),
            Self::Embedded(shape) => Json::Embedded(arena.alloc(shape.template(arena))),
        }
    }

    /// A value without what the template says.
    fn rest(&self, arena: &'a Bump, value: Json<'a>) -> Json<'a> {
        match (self, value) {
            (Self::Object(fields), Json::Object(members)) => {
                // Every record has the fields that do not vary, and has them in this order.
                let mut fields = fields.iter().filter(|field| !matches!(field.1, Self::Varies)).peekable();
                let rest = members.iter().filter_map(|&(key, value)| match fields.next_if(|field| field.0 == key) {
                    Some((_, Self::Same(_))) => None,
                    Some((_, shape)) => Some((key, shape.rest(arena, value))),
                    None => Some((key, value)),
                });
                Json::Object(arena.alloc_slice_copy(&rest.collect::<Vec<_>>()))
            }
            (Self::Each(shape), _) => value.map(arena, |_, item| shape.rest(arena, item)),
            (Self::Embedded(shape), Json::Embedded(&inner)) => shape.rest(arena, inner),
            _ => value,
        }
    }
}

/// The pattern by which every link of a column follows from a sibling field. The sibling is always the shorter of
/// the two, so no pattern depends on itself.
fn pattern<'c, 'a: 'c>(links: &Column<'a>, siblings: impl Iterator<Item = &'c Column<'a>>) -> Option<String> {
    let Json::String(first) = links.cells[0].1 else { return None };
    let key = links.key.to_ascii_lowercase();
    let is_relative =
        first.starts_with('/') && ["link", "href", "url", "uri", "self"].iter().any(|it| key.ends_with(it));
    if first.len() > MAX_LINK || !(is_url(first) || is_relative) || first.contains(['`', '$', '\\']) {
        return None;
    }
    let text = |value: Json<'a>| match value {
        Json::String(text) | Json::Literal(text) => Some(text),
        _ => None,
    };
    let fitting = siblings.filter(|sibling| is_identifier(sibling.key)).filter_map(|sibling| {
        let part = text(sibling.cells[0].1).filter(|part| !part.is_empty() && part.len() < first.len())?;
        let (before, after) = first.rsplit_once(part)?;
        let follows = |(link, source): (&(usize, Json<'a>), &(usize, Json<'a>))| {
            let Json::String(link) = link.1 else { return false };
            let middle = link.strip_prefix(before).and_then(|rest| rest.strip_suffix(after));
            middle.is_some() && middle == text(source.1)
        };
        links.cells.iter().zip(&sibling.cells).all(follows).then_some((before, sibling.key, after))
    });
    let (before, key, after) = fitting.min_by_key(|(before, _, after)| before.len() + after.len())?;
    Some(format!("`{before}${{{key}}}{after}`"))
}
