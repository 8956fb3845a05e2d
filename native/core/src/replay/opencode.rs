//! OpenCode's stores, played as its plugin would see them: `opencode.db`, or a `storage` folder of JSON files.

use std::path::{Path, PathBuf};
use std::{fs, io};

use rusqlite::{Connection, OpenFlags};
use serde_json::Value;

use super::player::{Player, saved_output, text};
use super::sources::Source;
use crate::protocol::{Recovery, Status};

/// The tools that the plugin leaves alone.
const UNTOUCHED: [&str; 7] = ["task", "skill", "question", "todowrite", "todoread", "plan_exit", RETRIEVE_TOOL];
const RETRIEVE_TOOL: &str = "tokenless_retrieve";

/// The host cuts a longer result.
const LIMIT: usize = 51_200;

pub fn is_store(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "db") || path.ends_with("storage") && path.join("message").is_dir()
}

pub fn sessions(store: &Path) -> io::Result<Vec<Source>> {
    let (ids, bytes): (Vec<String>, u64) = if store.is_dir() {
        let folders = entries(&store.join("message"))?.into_iter().filter(|entry| entry.is_dir());
        (folders.filter_map(|folder| Some(folder.file_name()?.to_str()?.to_owned())).collect(), 0)
    } else {
        let ids = || open(store)?.prepare("SELECT id FROM session")?.query_map([], |row| row.get(0))?.collect();
        (rusqlite::Result::map_err(ids(), io::Error::other)?, store.metadata()?.len())
    };
    let bytes = (bytes / ids.len().max(1) as u64).max(1);
    Ok(ids.into_iter().map(|id| Source { path: store.to_owned(), session: Some(id), bytes }).collect())
}

pub fn read(player: &mut Player, source: &Source, session: &str) -> io::Result<()> {
    player.agent = "opencode";
    session.clone_into(&mut player.session);
    let mut parts = Parts { saved_outputs: source.path.with_file_name("tool-output"), prunings: Vec::new() };
    let mut visit = |message: &str, json: &[u8]| match serde_json::from_slice(json) {
        Ok(part) => parts.play(player, message, part),
        Err(_) => player.skip_line(),
    };
    if source.path.is_dir() {
        for message in entries(&source.path.join("message").join(session))? {
            let message = message.file_stem().unwrap_or_default().to_string_lossy();
            for part in entries(&source.path.join("part").join(&*message)).unwrap_or_default() {
                visit(&message, &fs::read(part)?);
            }
        }
    } else {
        read_rows(&source.path, session, visit).map_err(io::Error::other)?;
    }
    (player.stage.advance)(source.bytes);
    Ok(())
}

fn read_rows(store: &Path, session: &str, mut visit: impl FnMut(&str, &[u8])) -> rusqlite::Result<()> {
    let query = "SELECT message.id, part.data FROM message JOIN part ON part.message_id = message.id
        WHERE message.session_id = ? ORDER BY message.time_created, message.id, part.id";
    let connection = open(store)?;
    let mut statement = connection.prepare(query)?;
    let mut rows = statement.query([session])?;
    while let Some(row) = rows.next()? {
        visit(row.get_ref(0)?.as_str()?, row.get_ref(1)?.as_bytes()?);
    }
    Ok(())
}

/// Even a reader makes SQLite create its log files. Where there are none, no one is writing, and none are needed.
fn open(store: &Path) -> rusqlite::Result<Connection> {
    if store.with_extension("db-wal").exists() {
        return Connection::open_with_flags(store, OpenFlags::SQLITE_OPEN_READ_ONLY);
    }
    let path: String = store.as_os_str().as_encoded_bytes().iter().map(|byte| format!("%{byte:02X}")).collect();
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    Connection::open_with_flags(format!("file:{path}?immutable=1"), flags)
}

/// In the order of their names, which is that of their making.
fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

struct Parts {
    saved_outputs: PathBuf,
    /// When results that have been played will be cleared from the context.
    prunings: Vec<i64>,
}

impl Parts {
    fn play(&mut self, player: &mut Player, message: &str, part: Value) {
        if part["type"] == "compaction" {
            player.forget();
        }
        let (tool, state) = (text(&part["tool"]), &part["state"]);
        let Some(shown) = state["output"].as_str().or(state["error"].as_str()) else { return };
        player.at = state["time"]["start"].as_i64().unwrap_or(player.at);
        if self.prunings.extract_if(.., |at| *at <= player.at).count() > 0 {
            player.forget();
        }
        self.prunings.extend(state["time"]["compacted"].as_i64());

        let mut input = player.input(tool, state["input"].clone(), shown);
        input.batch = Some(message.to_owned());
        // The plugin's hook is not called for a tool's error.
        input.capabilities.replace_output = state["status"] == "completed" && !UNTOUCHED.contains(&tool);
        if let Ok(name) = RETRIEVE_TOOL.to_owned().try_into() {
            input.capabilities.recovery = Recovery::Tool { name };
        }
        let metadata = &state["metadata"];
        input.exit_code = metadata["exit"].as_i64();
        if metadata.get("exit").is_some_and(Value::is_null) {
            input.status = Status::Interrupted;
        } else if let Some(whole) = saved_output(&self.saved_outputs, &metadata["outputPath"]) {
            player.unspill(&mut input, whole, LIMIT);
        }
        if input.failed() {
            input.status = Status::Error;
        }
        player.identity = Some(format!("{} {}", part["callID"], player.at));
        player.play(input, "");
    }
}
