//! `tokenless env-check`: scripts ask it whether a tool is ready. Tokenless makes no such checks, and says so.

use std::io::Write;

use clap::Args;

use crate::failure::Outcome;

#[derive(Args)]
pub struct EnvCheck {
    /// The tool to report on
    #[arg(long)]
    tool: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Has no effect
    #[arg(long, visible_aliases = ["fix", "checklist"], action = clap::ArgAction::Count)]
    all: u8,
}

impl EnvCheck {
    pub fn run(self, out: &mut impl Write) -> Outcome {
        let tool = self.tool.as_deref().unwrap_or("all");
        if self.json {
            writeln!(out, "{}", serde_json::json!({ "tool": tool, "status": "UNKNOWN", "enabled": false }))?;
        } else {
            writeln!(out, "Tool readiness checks are off: Tokenless never inspects, repairs or blocks a tool.")?;
        }
        Ok(())
    }
}
