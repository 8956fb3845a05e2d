//! Tests of the real binary in a scratch home. They are one binary, so that they link once.

mod direct;
mod faults;
mod harness;
mod protocol;
mod replay;
mod rewriting;
mod run;
mod settings;
mod stats;
