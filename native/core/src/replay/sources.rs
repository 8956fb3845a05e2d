//! Finds the conversations under the given paths.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::opencode;
use crate::{Error, Result, settings};

/// One conversation.
pub struct Source {
    pub path: PathBuf,
    /// Which of them, in a store of OpenCode's. Any other source is a file of JSON lines.
    pub session: Option<String>,
    pub bytes: u64,
}

/// Where Claude Code, Codex and OpenCode keep their conversations, whether or not they have any.
pub fn usual_places() -> Vec<PathBuf> {
    let places = [
        ("CLAUDE_CONFIG_DIR", ".claude", "projects"),
        ("CODEX_HOME", ".codex", "sessions"),
        ("CODEX_HOME", ".codex", "archived_sessions"),
        ("XDG_DATA_HOME", ".local/share", "opencode"),
    ];
    let place = |(variable, default, folder): (&str, &str, &str)| {
        let set = env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from);
        Some(set.or_else(|| Some(settings::home()?.join(default)))?.join(folder))
    };
    places.into_iter().filter_map(place).collect()
}

/// Gives the sources, and what could not be searched. A path that does not exist is an error.
pub fn find(paths: &[PathBuf]) -> Result<(Vec<Source>, Vec<String>)> {
    let resolve = |path: &PathBuf| {
        path.canonicalize().map_err(|error| Error::Invalid(format!("cannot read {}: {error}", path.display())))
    };
    let mut waiting = paths.iter().map(resolve).collect::<Result<Vec<_>>>()?;
    let (mut seen, mut sources, mut unreadable) = (BTreeSet::new(), Vec::new(), Vec::new());
    while let Some(path) = waiting.pop() {
        let mut visit = || {
            let path = path.canonicalize()?;
            if !seen.insert(path.clone()) {
                // Given twice, or reached again through a link.
            } else if opencode::is_store(&path) {
                sources.extend(opencode::sessions(&path)?);
            } else if path.is_dir() {
                waiting.extend(children(&path)?);
            } else {
                sources.push(Source { bytes: path.metadata()?.len(), path, session: None });
            }
            io::Result::Ok(())
        };
        if let Err(error) = visit() {
            unreadable.push(format!("{}: {error}", path.display()));
        }
    }
    Ok((sources, unreadable))
}

/// What in a folder may be, or hold, a conversation.
fn children(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut all = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    all.sort();
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let is_store = |path: &Path| opencode::is_store(path) && (path.is_dir() || name(path).starts_with("opencode"));
    // Beside its stores, OpenCode keeps copies of the user's repositories.
    if all.iter().any(|path| is_store(path)) {
        all.retain(|path| is_store(path) || !["snapshot", "worktree", "repos", "bin"].contains(&&*name(path)));
    }
    let is_transcript = |path: &Path| path.is_file() && name(path).trim_end_matches(".zst").ends_with(".jsonl");
    all.retain(|path| path.is_dir() || is_store(path) || is_transcript(path));
    Ok(all)
}
