//! `compress-response`, `compress-schema`, `compress-toon` and `decompress-toon`: one text in, one text out.

use std::io::Write;

use clap::Args;
use tokenless_core::protocol::*;

use crate::StashFlag;
use crate::failure::Outcome;
use crate::input::Source;

#[derive(Args)]
pub struct CompressResponse {
    /// Cut longer strings [default: 4096]
    #[arg(long, value_name = "CHARS")]
    truncate_strings_at: Option<usize>,
    /// Items to keep at the start of a long array; 33 or more objects are sampled instead [default: 32]
    #[arg(long, value_name = "ITEMS")]
    truncate_arrays_at: Option<usize>,
    /// Items to keep at the end of a long array [default: 8]
    #[arg(long, value_name = "ITEMS")]
    array_tail_preserve: Option<usize>,
    /// Fold what is nested deeper [default: 8]
    #[arg(long, value_name = "LEVELS")]
    max_depth: Option<usize>,
    /// Store nothing. Only a limit given here then cuts, and for good
    #[arg(long)]
    no_stash: bool,
    #[command(flatten)]
    stash: StashFlag,
    #[command(flatten)]
    call: Call,
}

#[derive(Args)]
pub struct CompressSchema {
    /// Refuse any input but an array of tools
    #[arg(long)]
    batch: bool,
    /// Store nothing, and so truncate no description
    #[arg(long)]
    no_stash: bool,
    #[command(flatten)]
    stash: StashFlag,
    #[command(flatten)]
    call: Call,
}

#[derive(Args)]
pub struct CompressToon {
    /// Let shorter JSON through [default: 500]
    #[arg(long, value_name = "CHARS")]
    min_toon_chars: Option<usize>,
    #[command(flatten)]
    call: Call,
}

#[derive(Args)]
pub struct DecompressToon {
    #[command(flatten)]
    source: Source,
}

/// The input, and whose it is in the statistics.
#[derive(Args)]
struct Call {
    #[command(flatten)]
    source: Source,
    /// The agent, for the statistics
    #[arg(long, value_name = "ID", default_value = "cli")]
    agent_id: String,
    /// The session, for the statistics and for how long the original is kept
    #[arg(long, value_name = "ID")]
    session_id: Option<String>,
    /// The tool call, for the statistics
    #[arg(long, value_name = "ID")]
    tool_use_id: Option<String>,
}

impl Call {
    /// Prints a view with `ending` after it, or else the input byte for byte.
    fn answer(
        self,
        out: &mut impl Write,
        ending: &str,
        compress: impl FnOnce(&Attribution, &str) -> tokenless_core::Result<Compressed>,
    ) -> Outcome {
        let Self { source, agent_id, session_id, tool_use_id } = self;
        let result = compress(&Attribution { agent_id, session_id, tool_use_id, context_id: None }, &source.read()?)?;
        let ending = if result.disposition == Disposition::Applied { ending } else { "" };
        Ok(write!(out, "{}{ending}", result.output)?)
    }
}

impl CompressResponse {
    pub fn run(self, out: &mut impl Write) -> Outcome {
        let Self { truncate_strings_at, truncate_arrays_at, array_tail_preserve, max_depth, .. } = self;
        let recovery = self.no_stash.then_some(Recovery::None {});
        let options =
            ResponseOptions { truncate_strings_at, truncate_arrays_at, array_tail_preserve, max_depth, recovery };
        let engine = self.stash.engine()?;
        self.call.answer(out, "\n", |who, json| engine.compress_response(who, json, &options))
    }
}

impl CompressSchema {
    pub fn run(self, out: &mut impl Write) -> Outcome {
        let recovery = self.no_stash.then_some(Recovery::None {});
        let options = SchemaOptions { batch: Some(self.batch), truncate: None, recovery };
        let engine = self.stash.engine()?;
        self.call.answer(out, "\n", |who, json| engine.compress_schema(who, json, &options))
    }
}

impl CompressToon {
    pub fn run(self, out: &mut impl Write) -> Outcome {
        let (engine, options) = (StashFlag::default().engine()?, ToonOptions { min_toon_chars: self.min_toon_chars });
        self.call.answer(out, "", |who, json| engine.compress_toon(who, json, &options))
    }
}

impl DecompressToon {
    pub fn run(self, out: &mut impl Write) -> Outcome {
        let json = StashFlag::default().engine()?.decompress_toon(&self.source.read()?)?;
        Ok(out.write_all(json.as_bytes())?)
    }
}
