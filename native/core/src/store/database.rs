//! One SQLite file, opened on first use: private, versioned, shared between processes, and replaced if corrupt.
//!
//! The write-ahead log and its index stay on disk after closing. That saves each short-lived hook a checkpoint, and
//! without those files SQLite cannot open the database from a host's read-only sandbox.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{fs, io};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, TransactionBehavior};

use crate::{Error, Result, lock};

/// A log that has more pages than this when the database is opened is moved into the database.
const LOG_PAGES: u32 = 128;

/// A reader waits only while another process creates the file or recovers its log.
const READ_PATIENCE: Duration = Duration::from_secs(5);

pub struct Schema {
    /// The key of this schema's version. The stash and the statistics may share a file, with each other or with the
    /// tables of another program, so the file's own `user_version` is not ours to use.
    pub name: &'static str,
    /// The statements that lead to each format version, from the first.
    pub migrations: &'static [&'static str],
    /// A commit writes whole pages, so small rows are cheaper on small ones.
    pub page_bytes: u32,
}

pub struct Database {
    path: Option<PathBuf>,
    schema: &'static Schema,
    open: Mutex<Option<(Connection, FileId)>>,
}

type FileId = Option<(u64, u64)>;

#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error(transparent)]
    Sql(#[from] rusqlite::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("it has format version {0}, which only a newer Tokenless can open")]
    Newer(usize),
}

impl Fault {
    fn is(&self, codes: &[ErrorCode]) -> bool {
        matches!(self, Self::Sql(error) if error.sqlite_error_code().is_some_and(|code| codes.contains(&code)))
    }
}

impl Database {
    pub fn new(path: Option<PathBuf>, schema: &'static Schema) -> Self {
        Self { path, schema, open: Mutex::new(None) }
    }

    /// Runs `work` on a writable connection, creating the database if need be. A corrupt file is set aside, and
    /// `work` runs again on a new one. `patience` is how long it waits for another writer.
    pub fn write<T>(&self, patience: Duration, work: impl Fn(&mut Connection) -> rusqlite::Result<T>) -> Result<T> {
        let path = self.path.as_deref().ok_or(Error::NoDataDir)?;
        let mut open = lock(&self.open);
        let found = file_id(path);
        let mut attempt = || -> Result<T, Fault> {
            // A file that was deleted or set aside under us would take writes that no other process can read.
            let mut current = match open.take().filter(|(_, id)| *id == found) {
                Some(current) => current,
                None => (self.connect(path, patience)?, file_id(path)),
            };
            current.0.busy_timeout(patience)?;
            let value = work(&mut current.0)?;
            *open = Some(current);
            Ok(value)
        };
        match attempt() {
            Err(fault) if fault.is(&[ErrorCode::DatabaseCorrupt, ErrorCode::NotADatabase]) => {
                set_aside(path, found).map_err(Fault::Io).and_then(|()| attempt())
            }
            done => done,
        }
        .map_err(|fault| unusable(path, &fault))
    }

    /// Runs `work` without writing anything. Gives `None` where nothing was ever stored.
    pub fn read<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<Option<T>> {
        let path = self.path.as_deref().ok_or(Error::NoDataDir)?;
        let read = || -> Result<Option<T>, Fault> {
            if !path.try_exists()? {
                return Ok(None);
            }
            let connection = open_with(path, OpenFlags::SQLITE_OPEN_READ_ONLY, READ_PATIENCE)?;
            Ok((self.version(&connection)? > 0).then(|| work(&connection)).transpose()?)
        };
        read().map_err(|fault| unusable(path, &fault))
    }

    /// Does ahead of time what the first write would have to, if the file exists and nothing stands in the way.
    pub fn open(&self) {
        if self.exists() {
            let _ = self.write(Duration::ZERO, |_| Ok(()));
        }
    }

    pub fn exists(&self) -> bool {
        self.path.as_deref().is_some_and(Path::exists)
    }

    fn connect(&self, path: &Path, patience: Duration) -> Result<Connection, Fault> {
        make_private(path)?;
        let mut connection = open_with(path, OpenFlags::SQLITE_OPEN_READ_WRITE, patience)?;
        connection.set_prepared_statement_cache_capacity(32);
        // A checkpoint waits for the disk, so they are few. A slow reader makes the log grow, and the limit shrinks it.
        connection.execute_batch(
            "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA wal_autocheckpoint = 3000;
            PRAGMA journal_size_limit = 8388608",
        )?;
        // SQLite does not wait for the lock that switches the journal mode, so racing first users retry.
        let started = Instant::now();
        while self.version(&connection)? < self.schema.migrations.len() {
            match self.migrate(&mut connection) {
                Err(fault) if fault.is(&[ErrorCode::DatabaseBusy]) && started.elapsed() < patience => {
                    std::thread::sleep(Duration::from_millis(2));
                }
                done => done?,
            }
        }
        if fs::metadata(sibling(path, "-wal"))
            .is_ok_and(|log| log.len() > u64::from(LOG_PAGES * self.schema.page_bytes))
        {
            connection.busy_timeout(Duration::ZERO)?;
            empty_log(&connection)?;
        }
        Ok(connection)
    }

    fn migrate(&self, connection: &mut Connection) -> Result<(), Fault> {
        connection
            .execute_batch(&format!("PRAGMA page_size = {}; PRAGMA journal_mode = WAL", self.schema.page_bytes))?;
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        for migration in &self.schema.migrations[self.version(&transaction)?..] {
            transaction.execute_batch(migration)?;
        }
        transaction.execute_batch(
            "CREATE TABLE IF NOT EXISTS tokenless_format (name TEXT PRIMARY KEY, version INTEGER NOT NULL) WITHOUT ROWID",
        )?;
        let version = self.schema.migrations.len() as u32;
        transaction.execute("REPLACE INTO tokenless_format VALUES (?, ?)", (self.schema.name, version))?;
        Ok(transaction.commit()?)
    }

    fn version(&self, connection: &Connection) -> Result<usize, Fault> {
        if !connection.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'tokenless_format'")?.exists([])? {
            return Ok(0);
        }
        let query = "SELECT version FROM tokenless_format WHERE name = ?";
        let version = connection.query_row(query, [self.schema.name], |row| row.get::<_, u32>(0)).optional()?;
        match version.unwrap_or(0) as usize {
            version if version > self.schema.migrations.len() => Err(Fault::Newer(version)),
            version => Ok(version),
        }
    }
}

fn open_with(path: &Path, flags: OpenFlags, patience: Duration) -> rusqlite::Result<Connection> {
    let connection = Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    connection.busy_timeout(patience)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    Ok(connection)
}

/// Runs `work` in a transaction whose statements are not parsed anew each time. If it fails, [`Database::write`]
/// closes the connection, which rolls it back.
pub fn atomically<T>(connection: &Connection, work: impl FnOnce() -> rusqlite::Result<T>) -> rusqlite::Result<T> {
    connection.prepare_cached("BEGIN IMMEDIATE")?.execute([])?;
    let value = work()?;
    connection.prepare_cached("COMMIT")?.execute([])?;
    Ok(value)
}

/// Moves the write-ahead log into the database and cuts it to nothing. False if another process was in the way.
pub fn empty_log(connection: &Connection) -> rusqlite::Result<bool> {
    connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0).map(|busy: bool| !busy))
}

fn unusable(path: &Path, fault: &Fault) -> Error {
    Error::Store { path: path.to_owned(), cause: fault.to_string() }
}

fn sibling(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Renames a corrupt database, unless another process has replaced it since it was `found`.
fn set_aside(path: &Path, found: FileId) -> io::Result<()> {
    // Otherwise a process that is slow between the check and the renaming would take another's new database away.
    let guard = fs::File::create(sibling(path, ".lock"))?;
    guard.try_lock()?;
    if file_id(path) != found {
        return Ok(());
    }
    let aside = sibling(path, &format!(".corrupt-{}-{}", super::now(), std::process::id()));
    for suffix in ["-wal", "-shm", ""] {
        match fs::rename(sibling(path, suffix), sibling(&aside, suffix)) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
    Ok(())
}

#[cfg(unix)]
fn file_id(path: &Path) -> FileId {
    use std::os::unix::fs::MetadataExt;
    fs::metadata(path).ok().map(|file| (file.dev(), file.ino()))
}

/// Windows cannot delete or rename a database that is open.
#[cfg(not(unix))]
fn file_id(path: &Path) -> FileId {
    path.exists().then_some((0, 0))
}

/// Creates the file as 0600 in a 0700 folder; SQLite gives its own files the same mode. A folder that exists is
/// tightened only if it is our own by name, since a setting may point at a shared one.
#[cfg(unix)]
fn make_private(path: &Path) -> io::Result<()> {
    use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
    let tighten = |path: &Path| match fs::metadata(path).map(|file| file.permissions().mode()) {
        Ok(mode) if mode & 0o077 != 0 => fs::set_permissions(path, fs::Permissions::from_mode(mode & 0o700)),
        _ => Ok(()),
    };
    if let Some(folder) = path.parent() {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        if folder.ends_with(".tokenless") {
            tighten(folder)?;
        }
    }
    // Closing a descriptor of an existing database would drop the locks that this process holds on it.
    match fs::OpenOptions::new().write(true).create_new(true).mode(0o600).open(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists && path.is_file() => {
            ["", "-wal", "-shm"].iter().try_for_each(|suffix| tighten(&sibling(path, suffix)))
        }
        created => created.map(drop),
    }
}

#[cfg(not(unix))]
fn make_private(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::OpenOptions::new().append(true).create(true).open(path).map(drop)
}
