//! The user's settings: a caller's overrides, then the environment, then `~/.tokenless/config.json`, then the defaults.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Error, Result};

/// Each field is a key of the config file and, in capitals after `TOKENLESS_`, an environment variable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Off is a dry run: savings are measured, but nothing is changed or stashed.
    pub compression_enabled: bool,
    pub stats_enabled: bool,
    pub search_path_sharing_enabled: bool,
    pub html_extraction_enabled: bool,
    pub memory_enabled: bool,
    /// Off leaves only the mechanisms that name no tool.
    pub rules_enabled: bool,
    pub diff_compression_enabled: bool,
    pub rtk_enabled: bool,
    pub schema_truncation_enabled: bool,
    pub lossless_only: bool,
    /// Globs over tool names and commands whose results are left alone.
    pub exclude: Vec<String>,
    /// Seconds for which an original outlives its session's last call. Unset: seven days, or an hour without a session.
    pub stash_ttl: Option<u64>,
    pub stash_capacity: u64,
    pub data_dir: Option<PathBuf>,
    pub stash_db: Option<PathBuf>,
    pub stats_db: Option<PathBuf>,
    pub sls_enabled: bool,
    pub sls_path: PathBuf,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            compression_enabled: true,
            stats_enabled: true,
            search_path_sharing_enabled: true,
            html_extraction_enabled: true,
            memory_enabled: true,
            rules_enabled: true,
            diff_compression_enabled: false,
            rtk_enabled: false,
            schema_truncation_enabled: false,
            lossless_only: false,
            exclude: Vec::new(),
            stash_ttl: None,
            stash_capacity: 10_000,
            data_dir: None,
            stash_db: None,
            stats_db: None,
            sls_enabled: true,
            sls_path: "/var/log/anolisa/sls/ops/tokenless.jsonl".into(),
        }
    }
}

impl Settings {
    pub fn load(overrides: Map<String, Value>) -> Result<Self> {
        let mut values = config_path().map(|path| read_config(&path)).transpose()?.unwrap_or_default();
        values.extend(from_environment()?);
        values.extend(overrides);
        Self::from_values(values).map_err(Error::Settings)
    }

    pub fn stash_path(&self) -> Option<PathBuf> {
        self.stash_db.clone().or_else(|| Some(self.data_folder()?.join("stash.db")))
    }

    pub fn stats_path(&self) -> Option<PathBuf> {
        self.stats_db.clone().or_else(|| Some(self.data_folder()?.join("stats.db")))
    }

    pub fn data_folder(&self) -> Option<PathBuf> {
        self.data_dir.clone().or_else(user_folder)
    }

    fn from_values(values: Map<String, Value>) -> Result<Self, String> {
        let settings: Self = serde_path_to_error::deserialize(Value::Object(values)).map_err(|e| e.to_string())?;
        // A relative path would put the stores into whichever repository the agent works in.
        let paths =
            [("data_dir", &settings.data_dir), ("stash_db", &settings.stash_db), ("stats_db", &settings.stats_db)];
        if let Some((key, _)) = paths.iter().find(|(_, path)| path.as_ref().is_some_and(|path| !path.is_absolute())) {
            return Err(format!("{key}: the path must be absolute"));
        }
        if settings.stash_capacity == 0 || settings.stash_ttl == Some(0) {
            return Err("stash_capacity and stash_ttl must be at least 1".to_owned());
        }
        Ok(settings)
    }
}

/// The home folder, as the environment gives it. Without one, nothing is read from or stored in any.
pub fn home() -> Option<PathBuf> {
    env::var_os(if cfg!(windows) { "USERPROFILE" } else { "HOME" }).map(PathBuf::from).filter(|home| home.is_absolute())
}

/// `~/.tokenless`: the config file, the user's rules and, by default, the stores.
pub fn user_folder() -> Option<PathBuf> {
    Some(home()?.join(".tokenless"))
}

pub fn config_path() -> Option<PathBuf> {
    Some(user_folder()?.join("config.json"))
}

/// The keys that a config file sets. A missing or empty file sets none.
pub fn read_config(path: &Path) -> Result<Map<String, Value>> {
    let invalid = |cause: String| Error::Settings(format!("{}: {cause}", path.display()));
    let text = match fs::read_to_string(path) {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => String::new(),
        read => read.map_err(|error| invalid(error.to_string()))?,
    };
    let text = text.trim_start_matches('\u{feff}');
    if text.trim().is_empty() {
        return Ok(Map::new());
    }
    let values: Map<String, Value> = serde_json::from_str(text).map_err(|error| invalid(error.to_string()))?;
    Settings::from_values(values.clone()).map_err(invalid)?;
    Ok(values)
}

/// Reads each setting's variable as the type of its default.
fn from_environment() -> Result<Map<String, Value>> {
    let typed = Settings { stash_ttl: Some(1), ..Settings::default() };
    let Ok(Value::Object(defaults)) = serde_json::to_value(typed) else { unreachable!("settings are a JSON object") };
    let mut values = Map::new();
    for (key, default) in defaults {
        let name = format!("TOKENLESS_{}", key.to_uppercase());
        let Ok(text) = env::var(&name) else { continue };
        let text = text.trim();
        let value = match default {
            Value::Bool(_) => ["1", "true", "yes"].iter().any(|yes| text.eq_ignore_ascii_case(yes)).into(),
            _ if text.is_empty() => continue,
            Value::Number(_) => text
                .parse::<u64>()
                .map_err(|_| Error::Settings(format!("{name}: {text:?} is not a whole number")))?
                .into(),
            Value::Array(_) => text.split(',').map(str::trim).collect(),
            _ => text.into(),
        };
        values.insert(key, value);
    }
    Ok(values)
}
