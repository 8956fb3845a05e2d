//! JSON as it was written: numbers keep their digits, and objects keep their order and their duplicate keys.
//!
//! A tree borrows from the text and from one arena, so a changed tree shares whatever did not change.

use std::borrow::Cow;
use std::ptr;

use bumpalo::Bump;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Json<'a> {
    /// A number, `true`, `false` or `null`. In an outline, also a name or a pattern that stands for a value.
    Literal(&'a str),
    /// What stands between the quotes, escapes included.
    String(&'a str),
    Array(&'a [Json<'a>]),
    Object(&'a [Member<'a>]),
    /// A string that holds this JSON.
    Embedded(&'a Json<'a>),
    Gap(&'a Missing<'a>),
    /// Only in an outline: a template, and records without what the template says.
    Factored(&'a (Json<'a>, Json<'a>)),
    /// Only in a template: an array whose every item is like this.
    Each(&'a Json<'a>),
}

/// A key as it stands between its quotes, and its value.
pub type Member<'a> = (&'a str, Json<'a>);

/// Something that was left out.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Missing<'a> {
    /// The start of a string that was cut.
    pub start: &'a str,
    /// The worded gap.
    pub note: &'a str,
    /// How many items of the surrounding array it stands for.
    pub items: usize,
}

impl<'a> Json<'a> {
    pub fn members(self) -> Option<&'a [Member<'a>]> {
        match self {
            Self::Object(members) => Some(members),
            _ => None,
        }
    }

    pub fn get(self, key: &str) -> Option<Self> {
        self.members()?.iter().find(|member| member.0 == key).map(|member| member.1)
    }

    /// The values directly inside.
    pub fn children(self) -> impl Iterator<Item = Json<'a>> + Clone {
        let (items, members, pair): (&[Json], &[Member], _) = match self {
            Self::Array(items) => (items, &[], None),
            Self::Object(members) => (&[], members, None),
            Self::Embedded(inner) | Self::Each(inner) => (std::slice::from_ref(inner), &[], None),
            Self::Factored(&(template, records)) => (&[], &[], Some([template, records])),
            Self::Literal(_) | Self::String(_) | Self::Gap(_) => (&[], &[], None),
        };
        items.iter().copied().chain(members.iter().map(|member| member.1)).chain(pair.into_iter().flatten())
    }

    /// The same value with each child replaced. `change` is given the child's key, if it has one.
    pub fn map(self, arena: &'a Bump, mut change: impl FnMut(Option<&'a str>, Self) -> Self) -> Self {
        match self {
            Self::Array(items) => Self::Array(replace(arena, items, |item| item, |&item| change(None, item))),
            Self::Object(members) => {
                Self::Object(replace(arena, members, |member| &mut member.1, |&(key, value)| change(Some(key), value)))
            }
            Self::Embedded(&inner) => Self::Embedded(arena.alloc(change(None, inner))),
            Self::Each(&inner) => Self::Each(arena.alloc(change(None, inner))),
            Self::Factored(&(template, records)) => {
                Self::Factored(arena.alloc((change(None, template), change(None, records))))
            }
            Self::Literal(_) | Self::String(_) | Self::Gap(_) => self,
        }
    }

    /// About as many bytes as its compact form has.
    pub fn size(self) -> usize {
        self.size_up_to(usize::MAX)
    }

    /// Whether its size is at least this, found without a walk through all of a large value.
    pub fn reaches(self, size: usize) -> bool {
        self.size_up_to(size) >= size
    }

    fn size_up_to(self, enough: usize) -> usize {
        let mut size = match self {
            Self::Literal(text) => return text.len(),
            Self::String(text) => return text.len() + 2,
            Self::Gap(gap) => return gap.start.len() + gap.note.len(),
            Self::Object(members) => members.iter().take(enough).map(|member| member.0.len() + 3).sum::<usize>() + 1,
            _ => 1,
        };
        for child in self.children() {
            if size >= enough {
                break;
            }
            size += child.size_up_to(enough - size) + 1;
        }
        size
    }
}

/// Copies the children only once one of them changes, so that a pass which changes little takes little memory.
fn replace<'a, T: Copy>(
    arena: &'a Bump,
    children: &'a [T],
    value_of: impl for<'c> Fn(&'c mut T) -> &'c mut Json<'a>,
    mut change: impl FnMut(&T) -> Json<'a>,
) -> &'a [T] {
    let mut copy: Option<&mut [T]> = None;
    for (nth, child) in children.iter().enumerate() {
        let changed = change(child);
        let is_same = match (*value_of(&mut { *child }), changed) {
            (Json::Literal(old), Json::Literal(new)) | (Json::String(old), Json::String(new)) => ptr::eq(old, new),
            (Json::Array(old), Json::Array(new)) => ptr::eq(old, new),
            (Json::Object(old), Json::Object(new)) => ptr::eq(old, new),
            _ => false,
        };
        if !is_same {
            *value_of(&mut copy.get_or_insert_with(|| arena.alloc_slice_copy(children))[nth]) = changed;
        }
    }
    copy.map_or(children, |copy| copy)
}

/// The text of a string or a key, unless it holds a lone surrogate.
pub fn unescape(written: &str) -> Option<Cow<'_, str>> {
    if !written.contains('\\') {
        return Some(written.into());
    }
    serde_json::from_str::<String>(&format!("\"{written}\"")).ok().map(Cow::from)
}

/// A text as it would stand between quotes.
pub fn escape(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

pub fn is_identifier(key: &str) -> bool {
    key.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

pub fn is_url(text: &str) -> bool {
    (text.starts_with("https://") || text.starts_with("http://")) && !text.contains([' ', '\\'])
}
