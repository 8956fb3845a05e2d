//! The stash: originals by hash, kept for as long as something holds them.
//!
//! A holder is a session, whose every call renews it, or a single entry that came without a session. When an original
//! loses its last holder it is overwritten on disk, and only its hash is remembered, to tell "expired" from "unknown".

use std::cell::RefCell;
use std::io;
use std::sync::Mutex;
use std::time::Duration;

use rayon::prelude::*;
use rusqlite::{Connection, OptionalExtension};
use rustc_hash::FxHashMap;

use super::database::{Database, Schema, atomically, empty_log};
use super::{exhibits, now};
use crate::marker::Hash;
use crate::{Error, Result, Settings, lock};

const ENTRY_LIFETIME: Duration = Duration::from_secs(3600);
const SESSION_LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);

/// A session is renewed, and expired text erased, at most this often.
const UPKEEP_INTERVAL: Duration = Duration::from_secs(60);

/// The cap on the compressed size of all originals.
const MAX_BYTES: i64 = 512 << 20;

/// How many expired hashes are remembered.
const MAX_EXPIRED: i64 = 50_000;

/// A write of this size is moved out of the log at once, or the next hook would have to read it all.
const LARGE_WRITE: usize = 1 << 20;

/// Larger text is packed on all cores, as frames of this size.
const FRAME_BYTES: usize = 2 << 20;

/// How long an original waits for another writer, and how long anything does that the agent can do without.
pub(super) const PATIENCE: Duration = Duration::from_secs(1);
pub(super) const BRIEF_WAIT: Duration = Duration::from_millis(50);

static SCHEMA: Schema = Schema {
    name: "stash",
    page_bytes: 2048,
    migrations: &["
        CREATE TABLE tokenless_originals (hash TEXT PRIMARY KEY, zstd BLOB NOT NULL);
        CREATE TABLE tokenless_holders (name TEXT PRIMARY KEY, seen INTEGER NOT NULL, expires INTEGER NOT NULL)
            WITHOUT ROWID;
        CREATE INDEX tokenless_holders_by_expiry ON tokenless_holders (expires);
        CREATE TABLE tokenless_holds (holder TEXT NOT NULL, hash TEXT NOT NULL, UNIQUE (hash, holder));
        CREATE INDEX tokenless_holds_by_holder ON tokenless_holds (holder);
        CREATE TABLE tokenless_expired (hash TEXT NOT NULL);
        CREATE TABLE tokenless_usage (entries INTEGER NOT NULL, bytes INTEGER NOT NULL, erasures INTEGER NOT NULL);
        INSERT INTO tokenless_usage VALUES (0, 0, 0);
        CREATE TABLE tokenless_exhibits (
            id INTEGER PRIMARY KEY, at INTEGER NOT NULL, expires INTEGER NOT NULL, split INTEGER NOT NULL,
            zstd BLOB NOT NULL
        );
        CREATE INDEX tokenless_exhibits_by_expiry ON tokenless_exhibits (expires);
    "],
};

pub struct Stash {
    pub(crate) database: Database,
    lifetime: Option<Duration>,
    capacity: i64,
    /// When this process last did the upkeep for each session.
    tended: Mutex<FxHashMap<Option<String>, i64>>,
}

impl Stash {
    pub fn new(settings: &Settings) -> Self {
        Self {
            database: Database::new(settings.stash_path(), &SCHEMA),
            lifetime: settings.stash_ttl.map(Duration::from_secs),
            capacity: settings.stash_capacity.try_into().unwrap_or(i64::MAX),
            tended: Mutex::default(),
        }
    }

    /// Stores an original. When this returns, any process can retrieve it.
    pub fn put(&self, hash: &Hash, content: &str, session: Option<&str>) -> Result<()> {
        let packed = pack(content)?;
        let holder = session.map_or_else(|| format!("entry {hash}"), |session| format!("session {session}"));
        self.database.write(PATIENCE, |connection| {
            atomically(connection, || {
                let now = now();
                erase_expired(connection, now)?;
                connection.prepare_cached("REPLACE INTO tokenless_holders VALUES (?, ?, ?)")?.execute((
                    &holder,
                    now,
                    self.expiry(now, session.is_some()),
                ))?;
                connection
                    .prepare_cached("REPLACE INTO tokenless_holds VALUES (?, ?)")?
                    .execute((&holder, hash.as_str()))?;
                let insert = "INSERT OR IGNORE INTO tokenless_originals VALUES (?, ?)";
                if connection.prepare_cached(insert)?.execute((hash.as_str(), &packed))? > 0 {
                    let grow = "UPDATE tokenless_usage SET entries = entries + 1, bytes = bytes + ?";
                    connection.prepare_cached(grow)?.execute([packed.len() as i64])?;
                } else {
                    // The new marker must not rest on an old copy that the disk has damaged.
                    let mend = "UPDATE tokenless_originals SET zstd = ?2 WHERE hash = ?1 AND zstd != ?2";
                    connection.prepare_cached(mend)?.execute((hash.as_str(), &packed))?;
                }
                self.evict(connection, hash)?;
                Ok(())
            })?;
            if packed.len() > LARGE_WRITE {
                empty_log(connection)?;
            }
            Ok(())
        })
    }

    /// Reads an original without writing anything, so that it works in a read-only sandbox.
    pub fn get(&self, hash: &Hash) -> Result<String> {
        let found = self.database.read(|connection| {
            let live = "SELECT zstd FROM tokenless_originals WHERE hash = ?1 AND EXISTS (
                SELECT 1 FROM tokenless_holds JOIN tokenless_holders ON holder = name WHERE hash = ?1 AND expires > ?2)";
            let packed: Option<Vec<u8>> = connection.query_row(live, (hash.as_str(), now()), |row| row.get(0)).optional()?;
            let known = "SELECT 1 FROM tokenless_originals WHERE hash = ?1 UNION ALL
                SELECT 1 FROM tokenless_expired WHERE hash = ?1";
            let expired = packed.is_none() && connection.prepare(known)?.exists([hash.as_str()])?;
            Ok((packed, expired))
        })?;
        match found {
            Some((Some(packed), _)) => zstd::decode_all(packed.as_slice())
                .ok()
                .and_then(|bytes| String::from_utf8(bytes).ok())
                .filter(|content| Hash::of(content) == *hash)
                .ok_or_else(|| Error::Internal(format!("the stored copy of {hash} is damaged"))),
            Some((None, true)) => Err(Error::Expired(hash.to_string())),
            _ => Err(Error::NotFound(hash.to_string())),
        }
    }

    /// Notes that a session is still in use, and erases what has expired. Cheap enough for every call.
    /// `was_called` says whether the session has had a call since a time, in any process, which will have done this.
    pub fn tend(&self, session: Option<&str>, was_called: impl FnOnce(i64) -> bool) -> Result<()> {
        let now = now();
        let interval = self.lifetime.map_or(UPKEEP_INTERVAL, |ttl| UPKEEP_INTERVAL.min(ttl / 10)).as_millis() as i64;
        {
            let mut tended = lock(&self.tended);
            let key = session.map(str::to_owned);
            if tended.get(&key).is_some_and(|at| now - at < interval) {
                return Ok(());
            }
            tended.retain(|_, at| now - *at < interval);
            tended.insert(key, now);
        }
        if self.database.exists() && was_called(now - now % interval) { Ok(()) } else { self.upkeep(session, interval) }
    }

    /// Renews the session if it was last seen more than `interval` milliseconds ago.
    pub(super) fn upkeep(&self, session: Option<&str>, interval: i64) -> Result<()> {
        if !self.database.exists() {
            return Ok(());
        }
        let (now, holder) = (now(), session.map(|session| format!("session {session}")));
        self.database.write(BRIEF_WAIT, |connection| {
            let due = "SELECT 1 FROM tokenless_holders WHERE expires <= ?1 OR (name = ?2 AND seen <= ?1 - ?3)
                UNION ALL SELECT 1 FROM tokenless_exhibits WHERE expires <= ?1";
            if connection.prepare_cached(due)?.exists((now, &holder, interval))? {
                atomically(connection, || {
                    erase_expired(connection, now)?;
                    exhibits::erase(connection, "expires", now)?;
                    let renew = "UPDATE tokenless_holders SET seen = ?, expires = ? WHERE name = ?";
                    connection.execute(renew, (now, self.expiry(now, true), &holder))?;
                    Ok(())
                })?;
            }
            // Erased text is overwritten in the database, but older frames of the log still hold it.
            let erasures: i64 =
                connection.prepare_cached("SELECT erasures FROM tokenless_usage")?.query_row([], |row| row.get(0))?;
            if erasures > 0 && empty_log(connection)? {
                connection.execute("UPDATE tokenless_usage SET erasures = 0 WHERE erasures = ?", [erasures])?;
            }
            Ok(())
        })
    }

    pub(super) fn expiry(&self, now: i64, in_session: bool) -> i64 {
        let lifetime = self.lifetime.unwrap_or(if in_session { SESSION_LIFETIME } else { ENTRY_LIFETIME });
        now.saturating_add(lifetime.as_millis().try_into().unwrap_or(i64::MAX))
    }

    /// Makes room by releasing the oldest originals of the holders that have been idle longest.
    fn evict(&self, connection: &Connection, keep: &Hash) -> rusqlite::Result<()> {
        let full = "SELECT 1 FROM tokenless_usage WHERE entries > ? OR bytes > ?";
        let oldest = "DELETE FROM tokenless_holds WHERE rowid = (
                SELECT min(rowid) FROM tokenless_holds WHERE hash != ?1 AND holder = (
                    SELECT name FROM tokenless_holders
                    WHERE EXISTS (SELECT 1 FROM tokenless_holds WHERE holder = name AND hash != ?1)
                    ORDER BY seen LIMIT 1))
            RETURNING hash, holder";
        while connection.prepare_cached(full)?.exists((self.capacity, MAX_BYTES))? {
            let released =
                connection.prepare_cached(oldest)?.query_row([keep.as_str()], |row| row.try_into()).optional()?;
            let Some((hash, holder)): Option<(String, String)> = released else { break };
            erase_if_unheld(connection, &hash)?;
            let idle = "DELETE FROM tokenless_holders WHERE name = ?1
                AND NOT EXISTS (SELECT 1 FROM tokenless_holds WHERE holder = ?1)";
            connection.prepare_cached(idle)?.execute([holder])?;
        }
        Ok(())
    }
}

pub(super) fn pack(text: &str) -> Result<Vec<u8>> {
    thread_local! {
        /// Setting one up takes longer than packing a typical result.
        static PACKER: RefCell<zstd::bulk::Compressor<'static>> = RefCell::default();
    }
    let frame = |bytes: &[u8]| {
        PACKER.with_borrow_mut(|packer| packer.set_compression_level(1).and_then(|()| packer.compress(bytes)))
    };
    match text.len() > FRAME_BYTES {
        true => {
            text.as_bytes().par_chunks(FRAME_BYTES).map(frame).collect::<io::Result<Vec<_>>>().map(|all| all.concat())
        }
        false => frame(text.as_bytes()),
    }
    .map_err(|error| Error::Internal(error.to_string()))
}

/// Asks the next upkeep to empty the log.
pub(super) fn note_erasure(connection: &Connection) -> rusqlite::Result<()> {
    connection.prepare_cached("UPDATE tokenless_usage SET erasures = erasures + 1")?.execute([]).map(drop)
}

fn erase_expired(connection: &Connection, now: i64) -> rusqlite::Result<()> {
    if !connection.prepare_cached("SELECT 1 FROM tokenless_holders WHERE expires <= ?")?.exists([now])? {
        return Ok(());
    }
    let release = "DELETE FROM tokenless_holds
        WHERE holder IN (SELECT name FROM tokenless_holders WHERE expires <= ?) RETURNING hash";
    let released: Vec<String> =
        connection.prepare(release)?.query_map([now], |row| row.get(0))?.collect::<Result<_, _>>()?;
    connection.execute("DELETE FROM tokenless_holders WHERE expires <= ?", [now])?;
    released.iter().try_for_each(|hash| erase_if_unheld(connection, hash))
}

fn erase_if_unheld(connection: &Connection, hash: &str) -> rusqlite::Result<()> {
    let erase = "DELETE FROM tokenless_originals
        WHERE hash = ?1 AND NOT EXISTS (SELECT 1 FROM tokenless_holds WHERE hash = ?1) RETURNING length(zstd)";
    if let Some(bytes) = connection.prepare_cached(erase)?.query_row([hash], |row| row.get::<_, i64>(0)).optional()? {
        let shrink = "UPDATE tokenless_usage SET entries = entries - 1, bytes = bytes - ?";
        connection.prepare_cached(shrink)?.execute([bytes])?;
        note_erasure(connection)?;
        connection.prepare_cached("INSERT INTO tokenless_expired VALUES (?)")?.execute([hash])?;
        let forget = "DELETE FROM tokenless_expired WHERE rowid <= ?";
        connection.prepare_cached(forget)?.execute([connection.last_insert_rowid() - MAX_EXPIRED])?;
    }
    Ok(())
}
