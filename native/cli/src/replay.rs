//! `tokenless replay`: what would have been saved on the conversations that are already on this machine.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use clap::Args;
use tokenless_core::Settings;
use tokenless_core::replay::{replay, usual_places};

use crate::failure::{Failure, Outcome};
use crate::report::{EXAMPLES, Report};
use crate::stats::print_json;
use crate::terminal::visible;

#[derive(Args)]
pub struct Replay {
    /// Transcripts, or folders of them [default: those of Claude Code, Codex and OpenCode]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Also write a page that stands alone
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "tokenless-replay.html")]
    html: Option<PathBuf>,
    /// Put command lines, and the largest results before and after, into the page or the JSON
    #[arg(long)]
    include_text: bool,
}

impl Replay {
    pub fn run(self, out: &mut impl Write) -> Outcome {
        // `replay --html session.jsonl` must not write over the transcript that it was meant to read.
        if let Some(page) = self.html.as_ref().filter(|page| page.exists() && !is_page(page)) {
            let message = format!("--html: {} is not a page, and is left alone; put --html last", page.display());
            return Err(tokenless_core::Error::Invalid(message).into());
        }
        let searched = if self.paths.is_empty() { usual_places() } else { self.paths.clone() };
        let paths: Vec<_> = searched.iter().filter(|path| !self.paths.is_empty() || path.exists()).cloned().collect();
        let (on_terminal, shown) = (io::stderr().is_terminal(), AtomicU64::new(0));
        let progress = |done: u64, total: u64| {
            let percent = (100 * done / total.max(1)).min(100);
            if on_terminal && shown.fetch_max(percent, Ordering::Relaxed) < percent {
                let _ = write!(io::stderr(), "\rReplaying {} MB: {percent}%", total.div_ceil(1_000_000));
            }
        };
        let examples = if self.include_text { EXAMPLES } else { 0 };
        let mut found = replay(Settings::load(Default::default())?, &paths, examples, progress)?;
        if on_terminal {
            write!(io::stderr(), "\r{:32}\r", "")?;
        }
        for fault in &found.unreadable {
            writeln!(io::stderr(), "tokenless: skipped {}", visible(fault, ""))?;
        }
        if found.transcripts == 0 {
            let places = searched.iter().map(|path| format!("\n  {}", path.display())).collect::<String>();
            let skipped = found.skipped_lines;
            let skipped = if skipped > 0 { format!(" (unreadable lines: {skipped})") } else { String::new() };
            return Err(Failure::Other(format!("found no conversation with tool results{skipped} in:{places}")));
        }
        if self.json {
            print_json(out, &found)?;
        } else if self.html.as_ref().is_none_or(|page| page.as_os_str() != "-") {
            Report::of_replay(&found).print(out)?;
        }
        let Some(page) = &self.html else { return Ok(()) };
        // A page gets passed around, and a command line may hold a secret.
        if !self.include_text {
            found.largest_unhandled.iter_mut().for_each(|result| result.subject.clear());
        }
        Report::of_replay(&found).save(page, out)
    }
}

fn is_page(path: &std::path::Path) -> bool {
    let is_transcript = path.extension().is_some_and(|it| ["jsonl", "zst", "db"].iter().any(|known| it == *known));
    !is_transcript && !path.is_dir()
}
