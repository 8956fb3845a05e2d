//! The functions of `unix.rs` for systems without signals.

use std::io::{self, PipeReader};
use std::process::{Child, Command, ExitStatus, Stdio};

pub fn stdin() -> Stdio {
    Stdio::inherit()
}

pub fn spawn(command: &mut Command) -> io::Result<Child> {
    command.spawn()
}

pub fn await_output(_: &PipeReader, _: &mut Child) -> bool {
    true
}

pub fn wait(mut child: Child) -> io::Result<ExitStatus> {
    child.wait()
}

/// Exit codes are wider than a byte here.
pub fn end_like(status: ExitStatus) -> u8 {
    std::process::exit(status.code().unwrap_or(1))
}
