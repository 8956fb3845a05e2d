//! The `tokenless` command. The standalone binary and the npm package's `bin` both call [`main`].
//!
//! Each subcommand is a module that holds its flags and its `run`. Errors become exit codes here and nowhere else.

mod completions;
mod compress;
mod direct;
mod env_check;
mod failure;
mod input;
mod preview;
mod replay;
mod report;
mod retrieve;
mod rules;
mod run;
mod stats;
mod terminal;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use tokenless_core::{Engine, Settings, guard};

use self::failure::{Failure, Outcome};
pub use self::input::read_text;

/// Shrinks tool output before an agent's model reads it, and keeps every original retrievable.
#[derive(Parser)]
#[command(name = "tokenless", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Enable Tokenless in agent hosts
    Install(Hosts),
    /// Disable Tokenless in agent hosts
    Uninstall(Hosts),
    /// Check each host and the stores, and say how to fix what is wrong
    Doctor(Hosts),
    /// Show what a model would read in place of some output
    Preview(preview::Preview),
    /// Run a command and print its compressed output
    Run(run::Run),
    /// Print an original, or a part of it
    Retrieve(retrieve::Retrieve),
    /// Show what was saved
    #[command(subcommand)]
    Stats(stats::Stats),
    /// Show what would have been saved on past conversations
    Replay(replay::Replay),
    /// List and check the rule files
    Rules,
    /// Answer Protocol v2 requests
    Compress(compress::Compress),
    /// Make JSON smaller, as JSON
    CompressResponse(direct::CompressResponse),
    /// Make tool definitions smaller
    CompressSchema(direct::CompressSchema),
    /// Turn JSON into TOON, where that is exact and smaller
    CompressToon(direct::CompressToon),
    /// Turn TOON into JSON
    DecompressToon(direct::DecompressToon),
    /// Report that tool readiness checks are off
    EnvCheck(env_check::EnvCheck),
    /// Print a shell's completion script
    Completions(completions::Completions),
}

/// The npm package's installer reads these arguments; they are here for the help and the completions.
#[derive(Args)]
struct Hosts {
    #[arg(value_name = "HOST", allow_hyphen_values = true)]
    hosts: Vec<String>,
}

/// The flag of every command that uses the stash.
#[derive(Args, Default)]
struct StashFlag {
    /// The stash database, in place of the one in the data folder
    #[arg(long, value_name = "PATH")]
    stash_db: Option<PathBuf>,
}

impl StashFlag {
    fn engine(&self) -> Outcome<Engine> {
        let mut settings = Settings::load(Default::default())?;
        if let Some(path) = &self.stash_db {
            settings.stash_db = Some(std::path::absolute(path)?);
        }
        Ok(Engine::new(settings, None)?)
    }
}

/// Runs the command with these arguments, the program's name not among them, and gives its exit code.
pub fn main(args: impl IntoIterator<Item = OsString>) -> u8 {
    let cli = match Cli::try_parse_from(std::iter::once("tokenless".into()).chain(args)) {
        Ok(cli) => cli,
        Err(usage) => {
            let _ = usage.print();
            return usage.exit_code() as u8;
        }
    };
    let mut out = io::BufWriter::new(io::stdout().lock());
    let outcome = guard(|| Ok(dispatch(cli.command, &mut out))).unwrap_or_else(|panic| Err(panic.into()));
    tokenless_core::stats::settle();
    match outcome.and(out.flush().map_err(Failure::from)) {
        Ok(()) => 0,
        Err(Failure::Io(error)) if error.kind() == io::ErrorKind::BrokenPipe => 0,
        Err(Failure::Status(code)) => code,
        Err(failure) => {
            let _ = writeln!(io::stderr(), "tokenless: {failure}");
            failure.exit_code()
        }
    }
}

fn dispatch(command: Command, out: &mut impl Write) -> Outcome {
    match command {
        Command::Install(_) | Command::Uninstall(_) | Command::Doctor(_) => Err(Failure::Other(
            "the standalone binary has no adapters; use the `tokenless` command of the npm package".to_owned(),
        )),
        Command::Preview(command) => command.run(out),
        Command::Run(command) => command.run(out),
        Command::Retrieve(command) => command.run(out),
        Command::Stats(command) => command.run(out),
        Command::Replay(command) => command.run(out),
        Command::Completions(command) => command.run(out),
        Command::Rules => rules::run(out),
        Command::Compress(command) => command.run(out),
        Command::CompressResponse(command) => command.run(out),
        Command::CompressSchema(command) => command.run(out),
        Command::CompressToon(command) => command.run(out),
        Command::DecompressToon(command) => command.run(out),
        Command::EnvCheck(command) => command.run(out),
    }
}
