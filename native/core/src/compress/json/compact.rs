//! Writes a tree as valid JSON without white space.

use super::tree::{Json, escape};

/// Follows each gap, inside its string, where the notice could go. JSON has no other raw control character.
pub const AFTER_GAP: char = '\0';

pub fn compact(value: Json) -> String {
    let mut out = String::new();
    write(&mut out, value);
    out
}

pub fn write(out: &mut String, value: Json) {
    match value {
        Json::Literal(text) => out.push_str(text),
        Json::String(text) => out.extend(["\"", text, "\""]),
        Json::Array(items) => list(out, ['[', ']'], items, |out, &item| write(out, item)),
        Json::Object(members) => list(out, ['{', '}'], members, |out, &(key, value)| {
            out.extend(["\"", key, "\":"]);
            write(out, value);
        }),
        Json::Embedded(&inner) => {
            out.extend(["\"", &compact(inner).replace('\\', r"\\").replace('"', "\\\""), "\""]);
        }
        Json::Gap(gap) => {
            out.extend(["\"", gap.start, &escape(gap.note)]);
            out.extend([AFTER_GAP, '"']);
        }
        Json::Factored(_) | Json::Each(_) => unreachable!("only an outline has templates"),
    }
}

/// Writes items between brackets, with commas between them.
pub fn list<T>(
    out: &mut String,
    [open, close]: [char; 2],
    items: impl IntoIterator<Item = T>,
    mut write: impl FnMut(&mut String, T),
) {
    out.push(open);
    for (nth, item) in items.into_iter().enumerate() {
        if nth > 0 {
            out.push(',');
        }
        write(out, item);
    }
    out.push(close);
}
