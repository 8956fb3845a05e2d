//! `tokenless stats status`, `enable` and `disable`: whether calls are recorded.

use std::io::{self, Write};
use std::path::Path;
use std::{env, fs};

use jiff::Timestamp;
use serde_json::{Value, json};
use tokenless_core::stats::Filter;
use tokenless_core::{Engine, Error, settings};

use super::print_json;
use super::records::local_time;
use crate::failure::{Failure, Outcome};
use crate::terminal::visible;

pub fn status(out: &mut impl Write, engine: &Engine, json: bool) -> Outcome {
    let settings = &engine.settings;
    let (stats_source, sls_source) = (source("stats_enabled")?, source("sls_enabled")?);
    let last_results = engine.stats().summary(&Filter::default())?.last_result_at;
    let database = settings.stats_path().ok_or(Error::NoDataDir)?;
    if json {
        let status = json!({
            "stats_enabled": settings.stats_enabled,
            "stats_source": stats_source,
            "sls_enabled": settings.sls_enabled,
            "sls_source": sls_source,
            "sls_path": settings.sls_path.to_string_lossy(),
            "stats_db": database.to_string_lossy(),
            "last_result_at": last_results,
        });
        return print_json(out, &status);
    }
    let state = |on: bool| if on { "ENABLED" } else { "DISABLED" };
    writeln!(out, "Stats recording: {} (via {stats_source})", state(settings.stats_enabled))?;
    writeln!(out, "SLS recording:   {} (via {sls_source})", state(settings.sls_enabled))?;
    if settings.sls_enabled {
        let absent = if settings.sls_path.is_file() { "" } else { " (absent, so nothing is written)" };
        writeln!(out, "SLS file:        {}{absent}", settings.sls_path.display())?;
    }
    writeln!(out, "Statistics file: {}", database.display())?;
    for (agent, at) in last_results {
        let time = local_time(Timestamp::from_second(at).unwrap_or_default());
        writeln!(out, "Last result:     {time} from {}", visible(&agent, ""))?;
    }
    Ok(())
}

pub fn set(out: &mut impl Write, enabled: bool) -> Outcome {
    let path = settings::config_path().ok_or_else(|| Failure::Other("there is no config file: set HOME".to_owned()))?;
    let mut config = settings::read_config(&path)?;
    config.insert("stats_enabled".to_owned(), enabled.into());
    replace(&path, &format!("{:#}\n", Value::Object(config)))
        .map_err(|error| Failure::Other(format!("cannot write {}: {error}", path.display())))?;
    if source("stats_enabled")? == "env override" {
        writeln!(io::stderr(), "tokenless: TOKENLESS_STATS_ENABLED is set here, and wins over the config file")?;
    }
    Ok(writeln!(out, "Stats recording {}.", if enabled { "enabled" } else { "disabled" })?)
}

/// Where a setting's value comes from.
fn source(key: &str) -> Outcome<&'static str> {
    if env::var_os(format!("TOKENLESS_{}", key.to_uppercase())).is_some() {
        return Ok("env override");
    }
    let config = settings::config_path().map(|path| settings::read_config(&path)).transpose()?;
    Ok(if config.is_some_and(|config| config.contains_key(key)) { "config file" } else { "default" })
}

/// Replaces a private file in one step, since hooks read it at any moment. A link to it stays a link.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    Ok(file.persist(&path).map(drop)?)
}
