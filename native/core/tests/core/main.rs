//! The core's tests, through its public interface. They are one binary, so that they link once.

mod any_text;
mod diffs;
mod environment;
mod fixtures;
mod general;
mod harness;
mod memory;
mod promises;
mod rules;
mod shell_lines;
mod stash;
mod stats;
mod structured;
