//! Picks parts of JSON by JSONPath.
//!
//! The query runs on a `serde_json` copy, but the answer is written from the tree, so it keeps its digits, duplicate
//! keys and lone surrogates. Paths are those that gaps give: they lead through JSON inside strings, and several values
//! in one output count as an array.

use bumpalo::Bump;
use rustc_hash::FxHashMap;
use serde_json::Value;
use serde_json_path::JsonPath;

use super::Document;
use super::compact::compact;
use super::stream::{self, Piece};
use super::tree::{Json, unescape};
use crate::protocol::MAX_INPUT_BYTES;
use crate::{Error, Result};

/// The query's parser backtracks on nested brackets, and each `..` or list of selectors multiplies the work.
const MAX_CHARS: usize = 1000;
const MAX_NESTING: usize = 5;
const MAX_DESCENTS: usize = 2;
const MAX_FAN_OUT: usize = 256;

/// One match as it is, and several as an array with one on each line.
pub fn select(original: &str, path: &str) -> Result<String> {
    let query = parse(path)?;
    let arena = Bump::new();
    let pieces =
        stream::split(&arena, original).or_else(|| Some(Document::parse(&arena, original).ok()?.pieces.into()));
    let pieces = pieces.ok_or_else(|| invalid("this original is not JSON; select by lines or grep"))?;
    let values = pieces.into_iter().flat_map(|piece| if let Piece::Values(values) = piece { values } else { vec![] });
    let values: Vec<_> = values.collect();
    let root = if let [value] = values[..] { value } else { Json::Array(&values) };

    let copy = copy(root);
    let found = query.query(&copy).all();
    let mut sources: FxHashMap<*const Value, Vec<Json>> = found.iter().map(|&it| (it as _, Vec::new())).collect();
    trace(&copy, root, &mut sources);
    let (mut matches, mut size) = (Vec::new(), 0);
    for &source in found.iter().flat_map(|&it| &sources[&(it as _)]) {
        matches.push(compact(source));
        size += source.size();
        if size > 2 * MAX_INPUT_BYTES {
            return Err(invalid("the matches are larger than the original; ask for less"));
        }
    }
    match matches.as_slice() {
        [] => Err(invalid(&format!("nothing matches {path}; {}", describe(root)))),
        [only] => Ok(format!("{only}\n")),
        _ => Ok(format!("[\n{}\n]\n", matches.join(",\n"))),
    }
}

/// Takes `items[0]` and jq's `.items[0]` for `$.items[0]`.
fn parse(path: &str) -> Result<JsonPath> {
    let path = path.trim();
    let (mut nesting, mut deepest, mut selectors, mut fan_out) = (0_usize, 0, 1_usize, 1_usize);
    for byte in path.bytes() {
        match byte {
            b'[' | b'(' => nesting += 1,
            b']' | b')' => {
                nesting = nesting.saturating_sub(1);
                fan_out = fan_out.saturating_mul(std::mem::replace(&mut selectors, 1));
            }
            b',' => selectors += 1,
            _ => {}
        }
        deepest = deepest.max(nesting);
    }
    if path.len() > MAX_CHARS
        || deepest > MAX_NESTING
        || fan_out > MAX_FAN_OUT
        || path.matches("..").count() > MAX_DESCENTS
    {
        return Err(invalid(&format!(
            "too complex; the limits are {MAX_CHARS} characters, {MAX_NESTING} nested brackets, {MAX_DESCENTS} `..` \
             and {MAX_FAN_OUT} combinations of selectors"
        )));
    }
    let rooted = match path.as_bytes() {
        [b'$', ..] => path.to_owned(),
        [b'.'] => "$".to_owned(),
        [b'.', b'[', ..] => format!("${}", &path[1..]),
        [b'.' | b'[', ..] => format!("${path}"),
        _ => format!("$.{path}"),
    };
    JsonPath::parse(&rooted).map_err(|error| invalid(&error.to_string()))
}

fn copy(value: Json) -> Value {
    match value {
        Json::Literal(text) => serde_json::from_str(text).unwrap_or_default(),
        Json::String(written) => text(written).into(),
        Json::Object(members) => members.iter().map(|&(key, value)| (text(key), copy(value))).collect(),
        Json::Embedded(&inner) => copy(inner),
        _ => value.children().map(copy).collect(),
    }
}

fn text(written: &str) -> std::borrow::Cow<'_, str> {
    unescape(written).unwrap_or(written.into())
}

/// Finds what each wanted part of the copy was made from. A key that occurs twice gives both of its values.
fn trace<'a>(copy: &Value, source: Json<'a>, wanted: &mut FxHashMap<*const Value, Vec<Json<'a>>>) {
    let source = if let Json::Embedded(&inner) = source { inner } else { source };
    if let Some(sources) = wanted.get_mut(&(copy as _)) {
        sources.push(source);
    }
    match (copy, source) {
        (Value::Array(copies), Json::Array(items)) => {
            copies.iter().zip(items).for_each(|(copy, &item)| trace(copy, item, wanted));
        }
        (Value::Object(copies), Json::Object(members)) => {
            members.iter().filter_map(|&(key, value)| Some((copies.get(&*text(key))?, value))).for_each(
                |(copy, value)| {
                    trace(copy, value, wanted);
                },
            );
        }
        _ => {}
    }
}

/// Enough about the top level for a second attempt to succeed.
fn describe(root: Json) -> String {
    match root {
        Json::Array(items) => format!("$ is an array of {} items", items.len()),
        Json::Object(members) => {
            let keys: Vec<_> = members.iter().take(20).map(|member| format!("\"{:.60}\"", member.0)).collect();
            format!("the first keys of $ are {}", keys.join(", "))
        }
        Json::Embedded(&inner) => describe(inner),
        _ => "$ is a single value".to_owned(),
    }
}

fn invalid(cause: &str) -> Error {
    Error::Invalid(format!("path: {cause}"))
}
