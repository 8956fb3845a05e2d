//! Recognises machine bulk by its shape: encoded data, and families of links that follow from one another.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rustc_hash::FxHashMap;

use super::tree::{Json, Member, is_identifier, is_url};

/// Encoded data is bulk from this length on in a list's records. Elsewhere it may be a paging token or a credential,
/// which the next call needs, so it must be longer than those are.
const MIN_ENCODED_IN_LIST: usize = 256;
const MIN_ENCODED: usize = 4096;

/// Fewer links than this are no family.
const MIN_FAMILY: usize = 3;

/// An object with more links than this is a directory of them.
const MAX_LINKS: usize = 128;

/// The kind of encoded data that a string is, and how much of its start says what it is for.
pub fn encoded(written: &str, in_list: bool) -> Option<(&'static str, usize)> {
    if written.len() < MIN_ENCODED_IN_LIST {
        return None;
    }
    if let Some(label) = written.strip_prefix("-----BEGIN ") {
        let end = written.trim_end_matches(r"\n").trim_end_matches(r"\r");
        let start = written.len() - label.len() + label.find("-----")? + 5;
        let (body, _) = end.get(start..)?.strip_suffix("-----")?.rsplit_once("-----END ")?;
        // PGP puts header lines before the data.
        let data = body.split_once(r"\n\n").filter(|(headers, _)| headers.len() < 200).map_or(body, |(_, data)| data);
        return is_base64(data).then_some(("characters of base64", start));
    }
    let media_type = written.strip_prefix("data:").and_then(|_| written.get(..128)?.find(";base64,"));
    let start = media_type.map_or(0, |at| at + ";base64,".len());
    let is_long = in_list || start > 0 || written.len() >= MIN_ENCODED;
    (is_long && is_base64(&written[start..])).then_some(("characters of base64", start))
}

/// Long lines of the alphabet, with the even mix of cases and digits that words, paths and hex digests lack.
fn is_base64(written: &str) -> bool {
    let (mut upper, mut lower, mut digits, mut lines) = (0, 0, 0, 0);
    for line in written.split(r"\n") {
        lines += 1;
        for byte in line.trim_end_matches(r"\r").bytes() {
            match byte {
                b'A'..=b'Z' => upper += 1,
                b'a'..=b'z' => lower += 1,
                b'0'..=b'9' => digits += 1,
                b'+' | b'/' | b'=' | b'-' | b'_' => {}
                _ => return false,
            }
        }
    }
    let length = written.len();
    upper * 5 >= length && lower * 8 >= length && digits * 50 >= length && lines * 32 <= length
}

/// The key of the sibling whose value a short base64 string spells again, as global ids do. A field called `id` is
/// the one that the next call will ask for, whatever it spells.
pub fn encoded_sibling<'a>((key, value): Member, siblings: &[Member<'a>]) -> Option<&'a str> {
    let Json::String(written) = value else { return None };
    if key.eq_ignore_ascii_case("id") || !(16..MIN_ENCODED_IN_LIST).contains(&written.len()) {
        return None;
    }
    let decoded = String::from_utf8(STANDARD.decode(written).ok()?).ok()?;
    let is_spelled = |sibling: &&Member| match sibling.1 {
        Json::String(text) | Json::Literal(text) => text.len() >= 5 && decoded.ends_with(text),
        _ => false,
    };
    siblings.iter().take(MAX_LINKS).find(is_spelled).map(|sibling| sibling.0).filter(|key| is_identifier(key))
}

/// How often each key holds a sibling's URL with the same words added, as in `"labels_url": url + "/labels"`.
///
/// A link that a document gives once may be what was asked for, as the endpoints in a discovery document are. One
/// that it builds the same way again and again is the API's boilerplate.
#[derive(Default)]
pub struct Links<'a>(FxHashMap<(&'a str, &'a str), usize>);

impl<'a> Links<'a> {
    pub fn count(&mut self, value: Json<'a>) {
        for (_, link) in extensions(value.members().unwrap_or_default()) {
            *self.0.entry(link).or_default() += 1;
        }
        value.children().for_each(|child| self.count(child));
    }

    /// The positions of the members that are boilerplate, in order.
    pub fn family(&self, members: &[Member<'a>]) -> Vec<usize> {
        let recurs = |link| self.0.get(&link).is_some_and(|&times| times > 1);
        let family: Vec<_> = extensions(members).into_iter().filter(|it| recurs(it.1)).map(|it| it.0).collect();
        if family.len() >= MIN_FAMILY { family } else { Vec::new() }
    }
}

/// The members whose URL is a sibling's and some words: their positions, keys and those words.
fn extensions<'a>(members: &[Member<'a>]) -> Vec<(usize, (&'a str, &'a str))> {
    let urls = members.iter().enumerate().filter_map(|(nth, member)| match member.1 {
        Json::String(url) if is_url(url) => Some((nth, url)),
        _ => None,
    });
    let urls: Vec<_> = urls.take(MAX_LINKS + 1).collect();
    if !(MIN_FAMILY..=MAX_LINKS).contains(&urls.len()) {
        return Vec::new();
    }
    let is_words = |added: &&str| {
        added.starts_with(['/', '.', '{'])
            && added.bytes().all(|byte| byte.is_ascii_lowercase() || b"/._-{}?,+=&".contains(&byte))
    };
    let extension = |&(nth, url): &(usize, &'a str)| {
        let added = urls.iter().filter_map(|base| url.strip_prefix(base.1)).filter(is_words).min_by_key(|it| it.len());
        Some((nth, (members[nth].0, added?)))
    };
    urls.iter().filter_map(extension).collect()
}
