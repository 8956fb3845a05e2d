//! `tokenless completions`: a script that completes commands and flags in a shell.

use std::io::Write;

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::Cli;
use crate::failure::Outcome;

#[derive(Args)]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(self, out: &mut impl Write) -> Outcome {
        // The generator panics if a write fails, as one to a closed pipe does.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "tokenless", &mut script);
        Ok(out.write_all(&script)?)
    }
}
