//! A command's input: standard input or a file, as UTF-8 of at most 64 MiB.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::PathBuf;

use clap::Args;
use tokenless_core::Error;
use tokenless_core::protocol::MAX_INPUT_BYTES;

use crate::failure::Outcome;

#[derive(Args)]
pub struct Source {
    /// Read this file instead of standard input
    #[arg(short, long)]
    file: Option<PathBuf>,
}

impl Source {
    pub fn open(&self) -> Outcome<Box<dyn BufRead>> {
        let reader: Box<dyn Read> = match &self.file {
            Some(path) => Box::new(
                File::open(path).map_err(|error| Error::Invalid(format!("cannot read {}: {error}", path.display())))?,
            ),
            None => Box::new(io::stdin()),
        };
        Ok(Box::new(BufReader::with_capacity(1 << 16, reader)))
    }

    pub fn read(&self) -> Outcome<String> {
        read_text(self.open()?)
    }
}

pub fn read_text(reader: impl Read) -> Outcome<String> {
    let mut bytes = Vec::new();
    limited(reader).read_to_end(&mut bytes)?;
    Ok(text(bytes)?)
}

/// Reads one byte past the limit, so that `text` can tell that there was more.
pub fn limited<R: Read>(reader: R) -> io::Take<R> {
    reader.take(MAX_INPUT_BYTES as u64 + 1)
}

pub fn text(bytes: Vec<u8>) -> Result<String, Error> {
    if bytes.len() > MAX_INPUT_BYTES {
        return Err(Error::TooLarge);
    }
    String::from_utf8(bytes).map_err(|error| Error::Invalid(format!("the input is not UTF-8: {error}")))
}
