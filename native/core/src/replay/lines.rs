//! Reads a file of JSON lines, and passes each line to the reader of its format.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use serde_json::Value;

use super::claude_code::ClaudeCode;
use super::codex::Codex;
use super::player::{Player, text};
use crate::protocol::{MAX_INPUT_BYTES, Status};

/// Reports how much of a file has been read.
struct Watched<'a>(File, &'a (dyn Fn(u64) + Sync));

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&bytes| self.1(bytes as u64))
    }
}

pub fn read(player: &mut Player, path: &Path) -> io::Result<()> {
    let file = Watched(File::open(path)?, player.stage.advance);
    let is_packed = path.extension().is_some_and(|extension| extension == "zst");
    let bytes: Box<dyn Read> = if is_packed { Box::new(zstd::Decoder::new(file)?) } else { Box::new(file) };
    let mut reader = BufReader::with_capacity(1 << 18, bytes);
    let (mut claude_code, mut codex) = (ClaudeCode::new(path), Codex::default());
    loop {
        let mut bytes = Vec::new();
        if (&mut reader).take(MAX_INPUT_BYTES as u64).read_until(b'\n', &mut bytes)? == 0 {
            return Ok(());
        }
        if !bytes.ends_with(b"\n") {
            reader.skip_until(b'\n')?;
        }
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii();
        if json.is_empty() {
            continue;
        }
        let line = serde_json::from_slice(json).ok().filter(Value::is_object);
        drop(bytes);
        let Some(line) = line else {
            player.skip_line();
            continue;
        };
        if let Ok(time) = text(&line["timestamp"]).parse::<jiff::Timestamp>() {
            player.at = time.as_millisecond();
        }
        if line["payload"].is_object() {
            codex.read(player, line);
        } else if line["type"].is_string() {
            claude_code.read(player, line);
        } else {
            read_plain(player, line);
        }
    }
}

/// The format for any other agent: `{"tool", "input", "output", "is_error"}`, or `{"event": "compact"}`.
fn read_plain(player: &mut Player, mut line: Value) {
    if line["event"] == "compact" {
        return player.forget();
    }
    let arguments = line["input"].take();
    let (Some(tool), Some(output)) = (line["tool"].as_str(), line["output"].as_str()) else {
        return player.skip_line();
    };
    let mut input = player.input(tool, arguments, output);
    input.status = if line["is_error"] == true { Status::Error } else { Status::Success };
    input.exit_code = line["exit_code"].as_i64();
    player.play(input, "");
}
