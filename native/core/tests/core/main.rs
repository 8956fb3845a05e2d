//! The core's tests, through its public interface. They are one binary, so that they link once.

mod environment;
mod fixtures;
mod harness;
mod promises;
mod rules;
mod shell_lines;
mod stash;
mod stats;
mod structured;
