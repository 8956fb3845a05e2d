//! Writes a tree as an outline: TOON's tables for lists of records, and one line for everything else.
//!
//! TOON would indent every level and unfold every object, which models read less well and which costs more than
//! braces. So only the way down to a list is indented. An outline of flat records is plain TOON.

use bumpalo::Bump;

use super::compact::list;
use super::records::{Records, columns};
use super::tree::{Json, is_identifier};
use super::{names, template};

/// In a wider table a reader loses track of the columns, so wider records keep their keys.
const MAX_COLUMNS: usize = 16;

/// So do records that would leave more than this percentage of a table's cells blank.
const MAX_BLANK_PERCENT: usize = 25;

/// A list of fewer records and fewer bytes than these stays on its parent's line.
const MIN_LIST: (usize, usize) = (6, 400);

#[derive(Default)]
pub struct Outline {
    pub text: String,
    pub has_table: bool,
    /// Whether it states something once that the JSON repeats.
    pub shares: bool,
}

/// `label` stands before a top-level list.
pub fn outline<'a>(arena: &'a Bump, label: &str, value: Json<'a>) -> Outline {
    let (definitions, value) = names::share(arena, template::factor(arena, value));
    let mut outline = Outline { shares: !definitions.is_empty(), ..Outline::default() };
    for (name, value) in definitions {
        outline.entry(0, name, " = ", value);
    }
    match value {
        Json::Object(members) if !members.is_empty() && !is_list(value) => outline.members(0, members),
        Json::Array(_) if !label.is_empty() => outline.block(0, label, value),
        _ => outline.entry(0, label, "", value),
    }
    outline.text.pop();
    outline
}

impl Outline {
    fn members(&mut self, indent: usize, members: &[(&str, Json)]) {
        for &(key, value) in members {
            self.entry(indent, &quoted_key(key), ": ", value);
        }
    }

    fn entry(&mut self, indent: usize, head: &str, separator: &str, value: Json) {
        if holds_list(value) {
            return self.block(indent, head, value);
        }
        self.line(indent, |out| {
            out.extend([head, separator]);
            inline(out, value);
        });
    }

    fn block(&mut self, indent: usize, head: &str, value: Json) {
        let (template, value) = match value {
            Json::Embedded(&inner) => return self.block(indent, &format!("{head}(json)"), inner),
            Json::Factored(&(template, records)) => (Some(template), records),
            _ => (None, value),
        };
        let table = Records::of(value).and_then(|records| Table::of(&records));
        self.line(indent, |out| {
            out.push_str(head);
            if template.is_some() || table.is_some() || matches!(value, Json::Array(_)) {
                out.push_str(&length(value));
            }
            if let Some(table) = &table {
                list(out, ['{', '}'], &table.columns, |out, column| out.push_str(&column.0));
            }
            out.push(':');
        });
        if let Some(template) = template {
            self.shares = true;
            self.line(indent + 1, |out| {
                let is_sample = value.children().any(|item| matches!(item, Json::Gap(_)));
                out.push_str(if is_sample { "same in all shown (* varies): " } else { "same in all (* varies): " });
                inline(out, template);
            });
        }
        self.has_table |= table.is_some();
        match (table, value) {
            (Some(table), _) => self.rows(indent + 1, &table, value),
            (None, Json::Object(members)) => self.members(indent + 1, members),
            (None, _) => value.children().for_each(|item| self.item(indent + 1, item)),
        }
    }

    fn item(&mut self, indent: usize, item: Json) {
        let dash = self.text.len() + 2 * indent;
        match item {
            Json::Gap(gap) if gap.items > 0 => return self.line(indent, |out| out.push_str(gap.note)),
            Json::Object(members) if holds_list(item) && !is_list(item) => self.members(indent + 1, members),
            _ => self.entry(indent + 1, "", "", item),
        }
        self.text.replace_range(dash..=dash, "-");
    }

    fn rows(&mut self, indent: usize, table: &Table, records: Json) {
        let mut row = 0;
        for record in records.children() {
            if let Json::Gap(_) = record {
                self.item(indent, record);
                continue;
            }
            self.line(indent, |out| {
                if let Some(labels) = records.members() {
                    out.extend([&quoted_key(labels[row].0), ": "]);
                }
                for (_, cells) in &table.columns {
                    cells[row].into_iter().for_each(|cell| inline(out, cell));
                    out.push(',');
                }
                out.pop();
            });
            row += 1;
        }
    }

    fn line(&mut self, indent: usize, write: impl FnOnce(&mut String)) {
        self.text.extend(std::iter::repeat_n("  ", indent));
        write(&mut self.text);
        self.text.push('\n');
    }
}

/// Each column has its heading and a cell for every record, blank where the record lacks the key.
struct Table<'a> {
    columns: Vec<(String, Vec<Option<Json<'a>>>)>,
}

impl<'a> Table<'a> {
    fn of(records: &Records<'a>) -> Option<Self> {
        let table = Self::flat(&records.rows, "", MAX_COLUMNS)?;
        let mut cells = table.columns.iter().flat_map(|column| &column.1);
        (!cells.any(|cell| cell.is_some_and(holds_list))).then_some(table)
    }

    /// Objects inside the records become columns such as `user.login`, while there is room.
    fn flat(rows: &[Json<'a>], prefix: &str, room: usize) -> Option<Self> {
        if !rows.iter().all(|row| row.members().is_some_and(|members| (1..=room).contains(&members.len()))) {
            return None;
        }
        let own = columns(rows).filter(|own| own.iter().all(|column| column.is_in_place))?;
        let mut spare = room.checked_sub(own.len())?;
        let filled: usize = own.iter().map(|column| column.cells.len()).sum();
        let blank_percent = if rows.len() < MIN_LIST.0 { 0 } else { MAX_BLANK_PERCENT };
        if filled * 100 < own.len() * rows.len() * (100 - blank_percent) {
            return None;
        }
        let mut columns = Vec::new();
        for column in own {
            let heading = format!("{prefix}{}", quoted_key(column.key));
            let is_full = column.cells.len() == rows.len();
            match is_full.then(|| Self::flat(&column.values(), &format!("{heading}."), spare + 1)).flatten() {
                Some(inner) => {
                    spare -= inner.columns.len() - 1;
                    columns.extend(inner.columns);
                }
                None => {
                    let mut cells = vec![None; rows.len()];
                    column.cells.into_iter().for_each(|(row, value)| cells[row] = Some(value));
                    columns.push((heading, cells));
                }
            }
        }
        Some(Self { columns })
    }
}

/// Whether a value is a list of records that is worth lines of its own. A map is one only as a table.
fn is_list(value: Json) -> bool {
    Records::of(value).is_some_and(|records| {
        let are_scalars = |row: &Json| row.children().all(|cell| cell.children().next().is_none());
        (records.rows.len() >= MIN_LIST.0 || value.reaches(MIN_LIST.1))
            && (records.labels.is_none() || records.rows.iter().all(are_scalars) && Table::of(&records).is_some())
    })
}

fn holds_list(value: Json) -> bool {
    matches!(value, Json::Factored(_)) || is_list(value) || value.children().any(holds_list)
}

/// `[30]`, `[32 of 768]`, or `[30:]` for records with labels.
fn length(list: Json) -> String {
    let left_out = |item| if let Json::Gap(gap) = item { gap.items } else { 0 };
    let shown = list.children().filter(|&item| left_out(item) == 0).count();
    match list.children().map(left_out).sum() {
        _ if list.members().is_some() => format!("[{shown}:]"),
        0 => format!("[{shown}]"),
        missing => format!("[{shown} of {}]", shown + missing),
    }
}

/// JSON without the quotes that nothing needs.
fn inline(out: &mut String, value: Json) {
    match value {
        Json::Literal(text) => out.push_str(text),
        Json::String(text) if is_bare(text) => out.push_str(text),
        Json::String(text) => out.extend(["\"", text, "\""]),
        Json::Array(items) => list(out, ['[', ']'], items, |out, &item| inline(out, item)),
        Json::Object(members) => list(out, ['{', '}'], members, |out, &(key, value)| {
            // Only in a table's heading could a dot be taken for nesting.
            let is_plain = is_identifier(&key.replace(['-', '.', '/'], "_"));
            out.extend([&if is_plain { key.into() } else { quoted_key(key) }, ":"]);
            inline(out, value);
        }),
        Json::Embedded(&inner) => {
            out.push_str("json(");
            inline(out, inner);
            out.push(')');
        }
        Json::Each(&item) => {
            out.push_str("[each ");
            inline(out, item);
            out.push(']');
        }
        Json::Gap(gap) if gap.start.is_empty() => out.push_str(gap.note),
        Json::Gap(gap) => out.extend(["\"", gap.start, "\"", gap.note]),
        Json::Factored(_) => unreachable!("a list with a template has lines of its own"),
    }
}

/// TOON's rule, with quotes also around what would read as a name, a pattern or a template's `*`.
fn is_bare(text: &str) -> bool {
    let is_number = || text.starts_with(|first: char| !first.is_alphabetic()) && text.parse::<f64>().is_ok();
    !text.starts_with(['$', '*', '`', '#'])
        && !text.starts_with("each ")
        && !text.starts_with("json(")
        && !toon_format::needs_quoting(text, ',')
        && text.trim().len() == text.len()
        && !is_number()
}

fn quoted_key(key: &str) -> std::borrow::Cow<'_, str> {
    if is_identifier(key) { key.into() } else { format!("\"{key}\"").into() }
}
