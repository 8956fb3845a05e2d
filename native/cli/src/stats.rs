//! `tokenless stats`: what was saved.

use std::io::Write;

use clap::Subcommand;
use tokenless_core::wire;

use crate::StashFlag;
use crate::failure::Outcome;

#[derive(Subcommand)]
pub enum Stats {
    /// Tokens saved as a share of all tool output, net of retrievals
    Summary {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

impl Stats {
    pub fn run(self, out: &mut impl Write) -> Outcome {
        let Self::Summary { json } = self;
        let summary = StashFlag::default().engine()?.stats().summary(&Default::default())?;
        if json {
            return Ok(writeln!(out, "{}", wire::to_json(&summary)?)?);
        }
        let summary = summary.total;
        let net = summary.before_tokens - summary.after_tokens - summary.retrieved_tokens;
        Ok(writeln!(
            out,
            "Saved {net} of {} tokens in {} calls, net of retrievals.",
            summary.before_tokens, summary.records
        )?)
    }
}
