//! `tokenless preview`: the view of one output, for trying Tokenless or a rule without an agent.

use std::io::{self, Write};

use clap::Args;
use tokenless_core::protocol::*;
use tokenless_core::{Engine, Settings};

use crate::failure::Outcome;
use crate::input::Source;

#[derive(Args)]
pub struct Preview {
    /// The shell line that produced the output
    #[arg(short, long, value_name = "LINE")]
    command: Option<String>,
    #[command(flatten)]
    source: Source,
}

impl Preview {
    pub fn run(self, out: &mut impl Write) -> Outcome {
        // No model reads a preview, so it is kept out of the statistics.
        let settings = Settings::load(Default::default())?;
        let engine = Engine::new(
            Settings { compression_enabled: true, stats_enabled: false, sls_enabled: false, ..settings },
            None,
        )?;
        let who = Attribution { agent_id: "cli".to_owned(), ..Attribution::default() };
        let result = engine.post_tool(&who, PostToolInput::of_command(self.command, self.source.read()?, None))?;
        out.write_all(result.output.as_bytes())?;
        if !result.output.ends_with('\n') {
            writeln!(out)?;
        }
        out.flush()?;
        let (before, after) = (result.before_tokens, result.after_tokens);
        let saved = 100 * (before - after) / before.max(1);
        Ok(writeln!(io::stderr(), "{before} tokens before, {after} after: {saved}% saved")?)
    }
}
