//! Gives a name to each large value, URL prefix and passage of text that recurs, so that an outline states it once.

use bumpalo::Bump;
use rustc_hash::FxHashMap;
use tokenless_tokens::count;

use super::passages::Passages;
use super::records::Records;
use super::tree::{Json, Member, is_url};

/// A smaller value is easier to read in place than to look up.
const MIN_SIZE: usize = 40;
const MIN_NAMED_ROW: usize = 300;

/// What a use of a name costs, and what a name must save, in bytes.
const NAME_SIZE: usize = 10;
const MIN_GAIN: usize = 80;

/// The same for a prefix, in tokens: URLs are made of long tokens, so their bytes say too little.
const NAME_TOKENS: usize = 3;
const MIN_PREFIX_GAIN: usize = 40;

/// A prefix is at most this long, and ends at one of the first so many slashes.
const MAX_PREFIX: usize = 200;
const MAX_SEGMENTS: usize = 12;

/// Agents copy paths into commands, so only a prefix as long as one with a digest in it is worth their while.
const MIN_PATH_PREFIX: usize = 64;

pub struct Names<'a> {
    arena: &'a Bump,
    uses: FxHashMap<Json<'a>, usize>,
    given: FxHashMap<Json<'a>, &'a str>,
    passages: FxHashMap<&'a str, &'a str>,
    /// How many names have each stem.
    stems: FxHashMap<String, usize>,
    /// Each comes after those that it uses.
    definitions: Vec<Member<'a>>,
}

/// The definitions, and the value that uses them.
pub fn share<'a>(arena: &'a Bump, value: Json<'a>) -> (Vec<Member<'a>>, Json<'a>) {
    let (uses, given, passages, stems) = Default::default();
    let mut names = Names { arena, uses, given, passages, stems, definitions: Vec::new() };
    names.count_uses(value);
    let value = names.replace("item", value);
    let values = std::mem::take(&mut names.definitions);
    let all = || values.iter().map(|definition| definition.1).chain([value]);
    let (prefixes, passages) = (names.name_prefixes(all()), Passages::of(all()));
    for (name, value) in values {
        let value = names.shorten(&prefixes, &passages, value);
        names.definitions.push((name, value));
    }
    let value = names.shorten(&prefixes, &passages, value);
    (names.definitions, value)
}

impl<'a> Names<'a> {
    /// Counts how often each value would be written if every one that recurs were written once.
    fn count_uses(&mut self, value: Json<'a>) {
        if !value.reaches(MIN_SIZE) {
            return;
        }
        let uses = self.uses.entry(value).or_default();
        *uses += 1;
        if *uses == 1 {
            match value {
                Json::Factored(&(template, rows)) => {
                    constants(template).into_iter().chain(rows.children()).for_each(|part| self.count_uses(part));
                }
                _ if has_short_rows(value) => {
                    value.children().flat_map(Json::children).for_each(|cell| self.count_uses(cell));
                }
                _ => value.children().for_each(|child| self.count_uses(child)),
            }
        }
    }

    fn replace(&mut self, key: &'a str, value: Json<'a>) -> Json<'a> {
        if !value.reaches(MIN_SIZE) {
            return value;
        }
        if let Some(name) = self.given.get(&value) {
            return Json::Literal(name);
        }
        let arena = self.arena;
        let inner = match value {
            Json::Factored(&(template, rows)) => {
                let template = self.replace_in_template(key, template);
                Json::Factored(arena.alloc((template, rows.map(arena, |_, row| self.replace_inside(key, row)))))
            }
            _ if has_short_rows(value) => value.map(arena, |_, row| self.replace_inside(key, row)),
            _ => self.replace_inside(key, value),
        };
        let uses = self.uses.get(&value).copied().unwrap_or(1);
        if uses < 2 || matches!(value, Json::Gap(_)) || (uses - 1) * inner.size() < uses * NAME_SIZE + MIN_GAIN {
            return inner;
        }
        let name = self.define(key, inner);
        self.given.insert(value, name);
        Json::Literal(name)
    }

    fn replace_inside(&mut self, key: &'a str, value: Json<'a>) -> Json<'a> {
        value.map(self.arena, |inner_key, child| self.replace(inner_key.unwrap_or(key), child))
    }

    /// Only the constants of a template are values that a name can stand for.
    fn replace_in_template(&mut self, key: &'a str, template: Json<'a>) -> Json<'a> {
        if is_constant(template) {
            return self.replace(key, template);
        }
        template.map(self.arena, |inner_key, part| self.replace_in_template(inner_key.unwrap_or(key), part))
    }

    /// Names a value after the key under which it is first met: `$user1`, then `$user2`.
    fn define(&mut self, key: &str, value: Json<'a>) -> &'a str {
        let words = key.rsplit(['.', '/']).next().unwrap_or(key);
        let stem: String = words.chars().filter(|it| it.is_ascii_alphabetic() || *it == '_').take(24).collect();
        let stem = if stem.is_empty() { "value".to_owned() } else { stem };
        let nth = self.stems.entry(stem.clone()).or_default();
        *nth += 1;
        let name = self.arena.alloc_str(&format!("${stem}{nth}"));
        self.definitions.push((name, value));
        name
    }

    /// Takes the longest prefixes first; a shorter one counts only the URLs that none of them has taken.
    fn name_prefixes(&mut self, values: impl Iterator<Item = Json<'a>>) -> FxHashMap<&'a str, &'a str> {
        let mut uses = FxHashMap::default();
        values.for_each(|value| count_prefixes(value, &mut uses));
        let mut candidates: Vec<&str> = uses.iter().filter(|(_, uses)| **uses > 2).map(|(prefix, _)| *prefix).collect();
        candidates.sort_unstable_by_key(|prefix| (std::cmp::Reverse(prefix.len()), *prefix));
        let mut named = FxHashMap::default();
        for prefix in candidates {
            let (times, tokens) = (uses[prefix], count(prefix));
            if times * tokens >= times * NAME_TOKENS + tokens + MIN_PREFIX_GAIN {
                named.insert(prefix, self.define(if is_url(prefix) { "url" } else { "dir" }, Json::String(prefix)));
                prefixes(prefix).for_each(|shorter| *uses.entry(shorter).or_default() -= times);
            }
        }
        named
    }

    fn shorten(&mut self, prefixes: &FxHashMap<&str, &str>, passages: &Passages<'a>, value: Json<'a>) -> Json<'a> {
        let arena = self.arena;
        let Json::String(text) = value else { return value.map(arena, |_, it| self.shorten(prefixes, passages, it)) };
        let shorter = with_prefix(prefixes, text).or_else(|| self.with_passages(passages, text));
        shorter.map_or(value, |shorter| Json::Literal(arena.alloc_str(&shorter)))
    }

    /// Writes `"own text"+$text1`.
    fn with_passages(&mut self, passages: &Passages<'a>, text: &'a str) -> Option<String> {
        let pieces = Some(passages.split(text)).filter(|pieces| pieces.iter().any(|piece| piece.1))?;
        let write = |(piece, is_shared): (&'a str, bool)| {
            if !is_shared {
                return format!("\"{piece}\"");
            }
            let name = self.passages.get(piece).copied().unwrap_or_else(|| self.define("text", Json::String(piece)));
            self.passages.insert(piece, name);
            name.to_owned()
        };
        Some(pieces.into_iter().map(write).collect::<Vec<_>>().join("+"))
    }
}

/// Short records stay in their list even if some recur elsewhere: a name among them would break up their table.
fn has_short_rows(value: Json) -> bool {
    matches!(value, Json::Array(_))
        && Records::of(value).is_some_and(|records| records.rows.iter().all(|row| !row.reaches(MIN_NAMED_ROW)))
}

fn is_constant(template: Json) -> bool {
    match template {
        Json::Literal(text) => !text.starts_with(['*', '`']),
        _ => template.children().all(is_constant),
    }
}

fn constants(template: Json) -> Vec<Json> {
    if is_constant(template) { vec![template] } else { template.children().flat_map(constants).collect() }
}

/// The places at which a URL or an absolute path may be cut, shortest first. The whole of it is one of them.
fn prefixes(text: &str) -> impl Iterator<Item = &str> {
    let shortest = match text {
        _ if is_url(text) => "https://a".len(),
        _ if text.starts_with('/') && !text.contains([' ', '\\']) => MIN_PATH_PREFIX,
        _ => usize::MAX,
    };
    let slashes = text.match_indices('/').map(|(at, _)| at).take(if shortest > text.len() { 0 } else { MAX_SEGMENTS });
    slashes.chain([text.len()]).filter(move |end| (shortest..=MAX_PREFIX).contains(end)).map(|end| &text[..end])
}

fn count_prefixes<'a>(value: Json<'a>, uses: &mut FxHashMap<&'a str, usize>) {
    match value {
        Json::String(url) => prefixes(url).for_each(|prefix| *uses.entry(prefix).or_default() += 1),
        _ => value.children().for_each(|child| count_prefixes(child, uses)),
    }
}

/// Writes `$url1/rest`, or `$url1+"/rest"` where the rest needs quotes.
fn with_prefix(named: &FxHashMap<&str, &str>, url: &str) -> Option<String> {
    let (name, rest) = prefixes(url).filter_map(|prefix| Some((named.get(prefix)?, &url[prefix.len()..]))).last()?;
    let needs_quotes = rest.contains([',', '{', '}', '[', ']']) || rest.ends_with(char::is_whitespace);
    Some(if needs_quotes { format!("{name}+\"{rest}\"") } else { format!("{name}{rest}") })
}
