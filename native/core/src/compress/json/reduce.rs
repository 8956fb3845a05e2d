//! Leaves things out of a tree: most records of a long list, the middle of a long array, the end of a long string,
//! what is nested too deep, and machine bulk. A gap takes the place of each.

use bumpalo::Bump;

use super::bulk::{self, Links};
use super::tree::{Json, Member, Missing, is_identifier};
use crate::categories::Limits;
use crate::compress::sample::{self, Cell, FieldId, Survey};
use crate::protocol::Technique;
use crate::view::{Amount, Gap, Place};

/// The items that stay at the end of a cut array, unless a caller says otherwise.
pub const ARRAY_TAIL: usize = 8;

/// Cutting less than this many bytes would save no more than its gap costs.
const MIN_CUT: usize = 96;

/// The same where the limits are only a category's: depth and length are no sign that a small value is irrelevant.
const MIN_CUT_UNASKED: usize = 2000;

#[derive(Clone, Copy)]
pub struct Cuts {
    pub limits: Limits,
    pub array_tail: usize,
    /// Whether to sample records and fold bulk.
    pub by_shape: bool,
    /// Whether the caller asked for these limits, so that they hold for small values too.
    pub asked: bool,
}

#[derive(Clone, Copy)]
enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

pub struct Reducer<'a> {
    arena: &'a Bump,
    cuts: Cuts,
    path: Vec<Step<'a>>,
    /// What was done, each once. Empty while nothing is missing.
    pub techniques: Vec<Technique>,
}

impl<'a> Reducer<'a> {
    pub fn new(arena: &'a Bump, cuts: Cuts) -> Self {
        Self { arena, cuts, path: Vec::new(), techniques: Vec::new() }
    }

    /// `nth` is the value's place among the several that an output holds.
    pub fn reduce(&mut self, value: Json<'a>, nth: Option<usize>) -> Json<'a> {
        self.path = nth.map(Step::Index).into_iter().collect();
        let value = self.value(value, 0);
        self.fold_links(value)
    }

    /// Reduces the values of JSON Lines as one list, of which the first is the output's `first`.
    pub fn reduce_lines(&mut self, values: &'a [Json<'a>], first: usize) -> Json<'a> {
        self.path.clear();
        let list = self.array(values, first, 0);
        self.fold_links(list)
    }

    fn value(&mut self, value: Json<'a>, depth: usize) -> Json<'a> {
        let too_deep = depth > self.cuts.limits.depth && value.reaches(self.min_cut());
        match value {
            Json::String(written) => self.string(written).unwrap_or(value),
            Json::Embedded(&inner) => Json::Embedded(self.arena.alloc(self.value(inner, 0))),
            Json::Array(items) if too_deep => self.collapse(items.len(), "nested items"),
            Json::Object(members) if too_deep => self.collapse(members.len(), "nested fields"),
            Json::Array(items) => self.array(items, 0, depth + 1),
            Json::Object(members) => value.map(self.arena, |key, child| {
                let key = key.unwrap_or_default();
                self.encoded_again((key, child), members)
                    .unwrap_or_else(|| self.child(Step::Key(key), child, depth + 1))
            }),
            _ => value,
        }
    }

    /// Only in a list does this pay: there the gap is the same in every record, and is stated once.
    fn encoded_again(&mut self, member: Member<'a>, siblings: &[Member<'a>]) -> Option<Json<'a>> {
        let is_record = self.cuts.by_shape && !self.cuts.asked && matches!(self.path.last(), Some(Step::Index(_)));
        let source = is_record.then(|| bulk::encoded_sibling(member, siblings))??;
        let detail = Some(format!("encodes {source}"));
        let gap = Gap { what: vec![Amount::new(1, "base64 strings")], place: None, detail };
        Some(self.gap(Technique::JsonBulkFolding, "", &gap, 0))
    }

    fn child(&mut self, step: Step<'a>, child: Json<'a>, depth: usize) -> Json<'a> {
        self.path.push(step);
        let child = self.value(child, depth);
        self.path.pop();
        child
    }

    fn string(&mut self, written: &'a str) -> Option<Json<'a>> {
        let in_list = self.path.iter().any(|step| matches!(step, Step::Index(_)));
        if let Some((kind, start)) = bulk::encoded(written, in_list).filter(|_| self.cuts.by_shape) {
            let length = written.len() - start - written[start..].matches('\\').count();
            let gap = Gap { what: vec![Amount::new(length, kind)], place: None, detail: None };
            return Some(self.gap(Technique::JsonBulkFolding, &written[..start], &gap, 0));
        }
        if written.len() <= self.cuts.limits.string_chars {
            return None;
        }
        let mut ends = character_ends(written);
        let kept = ends.by_ref().take(self.cuts.limits.string_chars).last().unwrap_or(0);
        let gap = self.gap_here(ends.count(), "more characters", None);
        (written.len() - kept >= MIN_CUT).then(|| self.gap(Technique::JsonTruncation, &written[..kept], &gap, 0))
    }

    fn array(&mut self, items: &'a [Json<'a>], first: usize, depth: usize) -> Json<'a> {
        let are_records = items.iter().all(|item| matches!(item, Json::Object(_) | Json::Embedded(Json::Object(_))));
        let are_sampled = self.cuts.by_shape && are_records && items.len() > sample::BUDGET;
        let (arena, head, tail) = (self.arena, self.cuts.limits.array_items, self.cuts.array_tail);
        let is_long = are_sampled || items.len() > head.saturating_add(tail);
        let selection = (is_long && Json::Array(items).reaches(self.min_cut())).then(|| {
            let mut survey = Survey::new(items.len());
            items.iter().enumerate().for_each(|(row, &item)| observe(&mut survey, row, sample::ROOT, item));
            if are_sampled { survey.sample() } else { survey.windows(head, tail) }
        });
        let selection = selection.filter(|it| it.rows.len() < items.len() && (self.cuts.asked || it.is_worthwhile()));
        let Some(selection) = selection else {
            let mut indexes = first..;
            let reduce = |_, item| self.child(Step::Index(indexes.next().unwrap_or_default()), item, depth);
            return Json::Array(items).map(arena, reduce);
        };
        let reduce = |&row: &usize| self.child(Step::Index(first + row), items[row], depth);
        let mut kept: Vec<_> = selection.rows.iter().map(reduce).collect();
        let (technique, kind, at) = match are_sampled {
            true => (Technique::JsonRecordReduction, "more records", kept.len()),
            false => (Technique::JsonTruncation, "more items", head),
        };
        let missing = items.len() - kept.len();
        let detail = format!("shown are indexes {} of {}{}", selection.ranges(first), items.len(), selection.summary);
        let gap = self.gap_here(missing, kind, Some(detail));
        kept.insert(at, self.gap(technique, "", &gap, missing));
        Json::Array(self.arena.alloc_slice_copy(&kept))
    }

    fn collapse(&mut self, count: usize, kind: &'static str) -> Json<'a> {
        let gap = self.gap_here(count, kind, None);
        self.gap(Technique::JsonTruncation, "", &gap, 0)
    }

    fn fold_links(&mut self, value: Json<'a>) -> Json<'a> {
        if !self.cuts.by_shape {
            return value;
        }
        let mut links = Links::default();
        links.count(value);
        self.without_links(&links, value)
    }

    /// The gap names no path, so that it is the same in every record and a template can state it once.
    fn without_links(&mut self, links: &Links<'a>, value: Json<'a>) -> Json<'a> {
        if !value.reaches(MIN_CUT) {
            return value;
        }
        let value = value.map(self.arena, |_, child| self.without_links(links, child));
        let members = value.members().unwrap_or_default();
        let family = links.family(members);
        let Some(&first) = family.first() else { return value };
        let others = members.iter().enumerate().filter(|(nth, _)| family.binary_search(nth).is_err());
        let mut kept: Vec<Member> = others.map(|(_, member)| *member).collect();
        let gap = Gap { what: vec![Amount::new(family.len(), "derived links")], place: None, detail: None };
        kept.insert(first, ("_", self.gap(Technique::JsonBulkFolding, "", &gap, 0)));
        Json::Object(self.arena.alloc_slice_copy(&kept))
    }

    fn min_cut(&self) -> usize {
        if self.cuts.asked { MIN_CUT } else { MIN_CUT_UNASKED }
    }

    fn gap_here(&self, count: usize, kind: &'static str, detail: Option<String>) -> Gap {
        let steps = self.path.iter().map(|step| match *step {
            Step::Index(index) => format!("[{index}]"),
            Step::Key(key) if is_identifier(key) => format!(".{key}"),
            Step::Key(key) => format!("[\"{key}\"]"),
        });
        let place = Some(Place::Path(format!("${}", steps.collect::<String>())));
        Gap { what: vec![Amount::new(count, kind)], place, detail }
    }

    fn gap(&mut self, technique: Technique, start: &'a str, gap: &Gap, items: usize) -> Json<'a> {
        if !self.techniques.contains(&technique) {
            self.techniques.push(technique);
        }
        Json::Gap(self.arena.alloc(Missing { start, note: self.arena.alloc_str(&gap.to_string()), items }))
    }
}

/// Tells the survey of every scalar in a record, each under its path.
fn observe<'a>(survey: &mut Survey<'a>, row: usize, field: FieldId, value: Json<'a>) {
    /// A row of a query's result has its fields by position.
    const POSITIONS: [&str; 16] = [
        "[0]", "[1]", "[2]", "[3]", "[4]", "[5]", "[6]", "[7]", "[8]", "[9]", "[10]", "[11]", "[12]", "[13]", "[14]",
        "[15]",
    ];
    let mut inside = |name: &'a str, child: Json<'a>| {
        let field = survey.field(field, name);
        observe(survey, row, field, child);
    };
    match value {
        Json::Literal("null") | Json::String("") | Json::Array([]) | Json::Object([]) => {
            survey.add(row, field, Cell::Empty);
        }
        Json::Literal(text) | Json::String(text) => survey.add(row, field, Cell::Text(text)),
        // Tags, labels and headers come as lists of pairs, in which the first names the field.
        Json::Object(&[(_, Json::String(name)), (second, value)])
            if field != sample::ROOT && second.eq_ignore_ascii_case("value") =>
        {
            inside(name, value);
        }
        Json::Object(members) => members.iter().for_each(|&(key, child)| inside(key, child)),
        Json::Array(items) if field == sample::ROOT => {
            let names = POSITIONS.into_iter().chain(std::iter::repeat("[]"));
            names.zip(items).for_each(|(name, &item)| inside(name, item));
        }
        _ => value.children().for_each(|child| observe(survey, row, field, child)),
    }
}

/// The offset after each character of a string as written, where an escape or a pair of them is one character.
fn character_ends(written: &str) -> impl Iterator<Item = usize> {
    let mut at = 0;
    std::iter::from_fn(move || {
        at += match written.as_bytes()[at..] {
            [b'\\', b'u', b'd' | b'D', b'8' | b'9' | b'a' | b'b' | b'A' | b'B', _, _, b'\\', b'u', ..] => 12,
            [b'\\', b'u', ..] => 6,
            [b'\\', ..] => 2,
            _ => written[at..].chars().next()?.len_utf8(),
        };
        Some(at)
    })
}
