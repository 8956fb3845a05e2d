//! The hash that names an original, and the two ways in which a view quotes it.

use std::fmt;

use crate::protocol::Recovery;
use crate::{Error, Result};

const DIGITS: usize = 24;

/// 24 lower-case hex digits.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Hash(String);

impl Hash {
    pub fn of(content: &str) -> Self {
        Self(blake3::hash(content.as_bytes()).to_hex()[..DIGITS].to_owned())
    }

    /// Reads a bare hash in any case, or the first marker in a text.
    pub fn parse(text: &str) -> Result<Self> {
        let bare = Self::leading(text.trim()).filter(|_| text.trim().len() == DIGITS);
        bare.or_else(|| markers_in(text).next()).ok_or_else(|| {
            let start: String = text.chars().take(60).collect();
            Error::Invalid(format!("hash_or_marker: {start:?} is neither 24 hex digits nor a text that holds a marker"))
        })
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// What the model does to get the original.
    pub fn way_back(&self, recovery: &Recovery) -> Option<String> {
        match recovery {
            Recovery::None {} => None,
            Recovery::Shell {} => Some(format!("tokenless retrieve {self}")),
            Recovery::Tool { name } => Some(format!("{} <<tokenless:{self}>>", name.as_str())),
        }
    }

    fn leading(text: &str) -> Option<Self> {
        let digits = text.bytes().take(DIGITS + 1).take_while(u8::is_ascii_hexdigit).count();
        (digits == DIGITS).then(|| Self(text[..DIGITS].to_ascii_lowercase()))
    }
}

impl fmt::Display for Hash {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

/// The hashes that a text quotes in either form, in order.
pub fn markers_in(text: &str) -> impl Iterator<Item = Hash> {
    memchr::memmem::find_iter(text.as_bytes(), "tokenless").filter_map(|at| {
        let rest = &text[at + "tokenless".len()..];
        Hash::leading(rest.strip_prefix(':').or_else(|| rest.strip_prefix(" retrieve "))?)
    })
}
