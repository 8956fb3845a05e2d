//! Exhibits: the text before and after a compression, kept in the stash file for `stats show` and the report.
//!
//! They have a table and a size cap of their own, so they never push out an original that a marker names. Each is
//! given the lifetime of an original, which is not renewed.

use rusqlite::{Connection, OptionalExtension};

use super::database::atomically;
use super::now;
use super::stash::{BRIEF_WAIT, Stash, note_erasure, pack};
use crate::Result;

/// The cap on their compressed size. An exhibit's id is the number of bytes written up to its end, so the cap is a
/// range of ids.
const MAX_BYTES: i64 = 32 << 20;

/// Larger text is not worth the wait.
const MAX_TEXT: usize = 1 << 20;

/// The text of the call recorded `at`.
pub struct Exhibit {
    at: i64,
    in_session: bool,
    /// Before and after. In one frame, a view costs little more than references into its original.
    text: String,
    split: usize,
}

impl Exhibit {
    /// `before` is empty where a marker names it.
    pub fn new(at: i64, before: &str, after: &str, in_session: bool) -> Option<Self> {
        let exhibit = || Self { at, in_session, text: [before, after].concat(), split: before.len() };
        (before.len().max(after.len()) <= MAX_TEXT).then(exhibit)
    }
}

impl Stash {
    /// Keeps exhibits, and gives their ids.
    pub fn exhibit<'a>(&self, exhibits: impl Iterator<Item = &'a Exhibit>) -> Result<Vec<i64>> {
        let packed = exhibits.map(|exhibit| Ok((exhibit, pack(&exhibit.text)?))).collect::<Result<Vec<_>>>()?;
        if packed.is_empty() {
            return Ok(Vec::new());
        }
        let add = |connection: &Connection, Exhibit { at, in_session, split, .. }: &Exhibit, packed: &[u8]| {
            let insert = "INSERT INTO tokenless_exhibits
                VALUES (ifnull((SELECT max(id) FROM tokenless_exhibits), 0) + length(?4), ?1, ?2, ?3, ?4)";
            let expires = self.expiry(*at, *in_session);
            let id = connection.prepare_cached(insert)?.insert((at, expires, *split as i64, packed))?;
            if id > MAX_BYTES {
                erase(connection, "id", id - MAX_BYTES)?;
            }
            Ok(id)
        };
        self.database.write(BRIEF_WAIT, |connection| {
            atomically(connection, || packed.iter().map(|(exhibit, packed)| add(connection, exhibit, packed)).collect())
        })
    }

    /// The text before and after, unless it has expired. Ids are used again, so the time must agree too.
    pub fn exhibited(&self, id: i64, at: i64) -> Result<Option<(String, String)>> {
        let query = "SELECT split, zstd FROM tokenless_exhibits WHERE id = ? AND at = ? AND expires > ?";
        let found = self
            .database
            .read(|connection| connection.query_row(query, (id, at, now()), |row| row.try_into()).optional());
        Ok(found?.flatten().and_then(|(split, packed): (u32, Vec<u8>)| {
            let text = String::from_utf8(zstd::decode_all(packed.as_slice()).ok()?).ok()?;
            let (before, after) = text.split_at_checked(split as usize)?;
            Some((before.to_owned(), after.to_owned()))
        }))
    }

    pub fn clear_exhibits(&self) -> Result<()> {
        if !self.database.exists() {
            return Ok(());
        }
        self.database.write(super::stash::PATIENCE, |connection| erase(connection, "id", i64::MAX))?;
        self.upkeep(None, 0)
    }
}

/// Erases the exhibits whose `column` is at most `last`.
pub(super) fn erase(connection: &Connection, column: &str, last: i64) -> rusqlite::Result<()> {
    let erased =
        connection.prepare_cached(&format!("DELETE FROM tokenless_exhibits WHERE {column} <= ?"))?.execute([last])?;
    if erased > 0 { note_erasure(connection) } else { Ok(()) }
}
