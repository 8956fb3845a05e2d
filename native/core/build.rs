//! Indexes `rules/*.toml`, so that at run time only the rules of the tool at hand are parsed.

use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=rules");
    let mut paths: Vec<PathBuf> =
        fs::read_dir("rules")?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<_>>()?;
    paths.sort();
    let mut index = String::new();
    for path in paths {
        let source = fs::read_to_string(&path)?;
        let table: toml::Table = toml::from_str(&source).map_err(|error| format!("{}: {error}", path.display()))?;
        let strings = |key: &str| -> Vec<&str> {
            table
                .get(key)
                .and_then(toml::Value::as_array)
                .into_iter()
                .flatten()
                .filter_map(toml::Value::as_str)
                .collect()
        };
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        writeln!(index, "({name:?}, &{:?}, &{:?}, {source:?}),", strings("programs"), strings("signs"))?;
    }
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("rules.rs"), format!("&[{index}]"))?)
}
