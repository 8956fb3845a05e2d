//! `tokenless rules`: the rule files, and what is wrong with any of them.

use std::io::Write;

use crate::StashFlag;
use crate::failure::{Failure, Outcome};

pub fn run(out: &mut impl Write) -> Outcome {
    let engine = StashFlag::default().engine()?;
    let mut faults = Vec::new();
    for (name, fault) in engine.rules.check() {
        match fault {
            None => writeln!(out, "{name}")?,
            Some(fault) => faults.push(format!("{name}.toml is skipped: {fault}")),
        }
    }
    if faults.is_empty() { Ok(()) } else { Err(Failure::Other(faults.join("\n"))) }
}
