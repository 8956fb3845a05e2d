//! JSON, JSON Lines and JSON escaped inside JSON.
//!
//! `stream` finds the values and `parse` reads them into a `tree`. The lossless view is `compact` JSON or, where that
//! saves a tenth more, an `outline` in which `template` and `names` state repeated things once. Only if that is still
//! large does `reduce` leave things out.

mod bulk;
pub(crate) mod compact;
mod names;
mod outline;
mod parse;
mod passages;
pub(crate) mod path;
mod records;
mod reduce;
mod stream;
mod template;
pub(crate) mod toon;
pub(crate) mod tree;

use bumpalo::Bump;
use tokenless_tokens::count;

use self::compact::{AFTER_GAP, compact};
use self::parse::Parser;
use self::reduce::Reducer;
pub use self::reduce::{ARRAY_TAIL, Cuts};
use self::stream::Piece;
use self::tree::Json;
use super::{Input, sample};
use crate::protocol::{ContentType, Technique};
use crate::view::{Part, View};
use crate::{Error, Result};

/// No model reads more than this, so a larger value is only made compact, which takes no memory beyond its tree.
const MAX_OUTLINED_BYTES: usize = 2 << 20;

/// Gives nothing if the text is not JSON.
pub fn compress(input: &Input) -> Option<View> {
    let arena = Bump::new();
    let pieces = stream::split(&arena, input.text)?;
    if !input.takes_text && !matches!(pieces[..], [Piece::Values(_)]) {
        return None;
    }
    let write = |cuts| write(&arena, &pieces, cuts, input.takes_text);
    if !input.may_omit {
        return Some(write(None));
    }
    let lossless = (input.text.len() <= MAX_OUTLINED_BYTES).then(|| write(None));
    if lossless.as_ref().is_some_and(|view| sample::is_small(&view.word(None))) {
        return lossless;
    }
    Some(write(Some(Cuts { limits: input.limits, array_tail: ARRAY_TAIL, by_shape: true, asked: false })))
}

/// Reads one value, and leaves JSON inside its strings alone.
pub fn parse_one<'a>(arena: &'a Bump, text: &'a str) -> Result<Json<'a>> {
    Parser::plain(arena, text).whole().map_err(|error| Error::Invalid(error.describe(text)))
}

/// JSON of any kind, or JSON Lines, that a caller has handed over by itself.
pub struct Document<'a> {
    arena: &'a Bump,
    pieces: [Piece<'a>; 1],
}

impl<'a> Document<'a> {
    pub fn parse(arena: &'a Bump, text: &'a str) -> Result<Self> {
        let mut parser = Parser::new(arena, text);
        let mut values = Vec::new();
        loop {
            values.push(parser.next_value().map_err(|error| Error::Invalid(error.describe(text)))?);
            let end = parser.at;
            if parser.peek().is_none() {
                return Ok(Self { arena, pieces: [Piece::Values(values)] });
            }
            if !text[end..parser.at].contains('\n') {
                let error = parse::Malformed { at: parser.at, cause: "expected the end of the input" };
                return Err(Error::Invalid(error.describe(text)));
            }
        }
    }

    /// Valid JSON of the same top-level shape.
    pub fn view(&self, cuts: Option<Cuts>) -> View {
        write(self.arena, &self.pieces, cuts, false)
    }
}

fn write<'a>(arena: &'a Bump, pieces: &'a [Piece<'a>], cuts: Option<Cuts>, takes_text: bool) -> View {
    let mut reducer = cuts.map(|cuts| Reducer::new(arena, cuts));
    let mut techniques = vec![Technique::JsonCleanup];
    let mut text = String::new();
    let has_several = pieces.iter().filter(|piece| matches!(piece, Piece::Values(_))).count() > 1;
    let mut first = 0;
    for (nth, piece) in pieces.iter().enumerate() {
        let values = match piece {
            Piece::Text(other) => {
                text.push_str(other);
                continue;
            }
            Piece::Unfinished(start) => {
                text.extend(start.lines().map(str::trim).chain(["\n"]));
                continue;
            }
            Piece::Values(values) => values.as_slice(),
        };
        let value = match (values, &mut reducer) {
            (&[value], None) => value,
            (&[value], Some(reducer)) => reducer.reduce(value, has_several.then_some(first)),
            (_, None) => Json::Array(values),
            (_, Some(reducer)) => reducer.reduce_lines(values, first),
        };
        first += values.len();
        let written = write_value(arena, value, values.len() > 1, takes_text, &mut techniques);
        text = if text.is_empty() { written } else { text + &written };
        if nth + 1 < pieces.len() {
            text.push('\n');
        }
    }
    let omissions = reducer.map(|reducer| reducer.techniques).unwrap_or_default();
    let parts = match text.split_once(AFTER_GAP) {
        _ if omissions.is_empty() => vec![Part::Text(text)],
        Some((before, after)) if !takes_text => {
            vec![Part::Gapped(before.to_owned()), Part::Notice, Part::Gapped(after.replace(AFTER_GAP, ""))]
        }
        _ => vec![Part::Gapped(text)],
    };
    techniques.extend(omissions);
    View::of_parts(ContentType::Json, techniques, parts)
}

/// Models read JSON best, so another form must save a tenth of the tokens.
fn beats_json(other: &str, json: &str) -> bool {
    count(other) * 10 <= count(json) * 9
}

fn write_value<'a>(
    arena: &'a Bump,
    value: Json<'a>,
    is_lines: bool,
    takes_text: bool,
    techniques: &mut Vec<Technique>,
) -> String {
    let json = if is_lines { value.children().map(compact).collect::<Vec<_>>().join("\n") } else { compact(value) };
    if !takes_text {
        return json;
    }
    let json = if json.contains(AFTER_GAP) { json.replace(AFTER_GAP, "") } else { json };
    if json.len() > MAX_OUTLINED_BYTES {
        return json;
    }
    let outline = outline::outline(arena, if is_lines { "JSON lines" } else { "" }, value);
    if !beats_json(&outline.text, &json) {
        return json;
    }
    let used = [(Technique::Toon, outline.has_table), (Technique::JsonSharing, outline.shares)];
    for (technique, _) in used.into_iter().filter(|used| used.1) {
        if !techniques.contains(&technique) {
            techniques.push(technique);
        }
    }
    outline.text
}
