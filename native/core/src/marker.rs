//! The hash that names an original, and the two ways in which a view quotes it.

use std::fmt;

use crate::protocol::Recovery;
use crate::{Error, Result};

const DIGITS: usize = 24;

/// 24 lower-case hex digits.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Hash(String);

impl Hash {
    /// A letter and then decimal digits, which hold 79 bits in 9 tokens where mixed digits take 15. The letter keeps
    /// anything from reading the hash as a number.
    pub fn of(content: &str) -> Self {
        const DECIMALS: u128 = 10u128.pow(DIGITS as u32 - 1);
        let mut bytes = [0; 16];
        blake3::Hasher::new().update(content.as_bytes()).finalize_xof().fill(&mut bytes);
        let bits = u128::from_le_bytes(bytes);
        Self(format!("{:x}{:02$}", 10 + bits / DECIMALS % 6, bits % DECIMALS, DIGITS - 1))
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
