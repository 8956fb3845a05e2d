//! `tokenless retrieve`: an original, byte for byte, or a part of it.

use std::io::Write;

use clap::Args;
use tokenless_core::marker::Hash;
use tokenless_core::protocol::Attribution;
use tokenless_core::select::Selector;

use crate::StashFlag;
use crate::failure::Outcome;

#[derive(Args)]
pub struct Retrieve {
    /// 24 hex digits, or any text that holds a marker
    hash: String,
    /// Only these lines, counted from 1
    #[arg(long, value_name = "A-B")]
    lines: Option<String>,
    /// Only the lines that match, with their numbers
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    grep: Option<String>,
    /// Lines to show around each match
    #[arg(short = 'C', long, value_name = "N", default_value_t = 0, requires = "grep")]
    context: usize,
    /// Only this part of a JSON original
    #[arg(long, value_name = "JSONPATH", allow_hyphen_values = true)]
    path: Option<String>,
    #[command(flatten)]
    stash: StashFlag,
}

impl Retrieve {
    pub fn run(self, out: &mut impl Write) -> Outcome {
        let (lines, grep, path) = (self.lines.as_deref(), self.grep.as_deref(), self.path.as_deref());
        let selector = Selector { lines, grep, path, context: self.context, max_chars: None };
        let who = Attribution { agent_id: "cli".to_owned(), ..Attribution::default() };
        let payload = self.stash.engine()?.fetch(&who, &Hash::parse(&self.hash)?, &selector)?;
        Ok(out.write_all(payload.as_bytes())?)
    }
}
