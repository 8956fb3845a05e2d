//! `tokenless run`: runs a command and prints the view of its output, for hosts that cannot replace a result.
//!
//! Both of the command's streams share one pipe, which keeps their order. Whatever goes wrong on our side, the output
//! is printed and the command's way of ending becomes ours.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(not(unix), path = "portable.rs")]
mod system;

use std::ffi::OsString;
use std::io::{self, PipeReader, Read, Write};
use std::process::{Child, Command};

use clap::Args;
use tokenless_core::guard;
use tokenless_core::protocol::{Attribution, MAX_INPUT_BYTES, PostToolInput, PostToolResult};

use crate::StashFlag;
use crate::failure::{Failure, Outcome};

#[derive(Args)]
pub struct Run {
    /// The program and its arguments
    #[arg(value_name = "CMD", required = true, trailing_var_arg = true)]
    words: Vec<OsString>,
}

impl Run {
    pub fn run(self, out: &mut impl Write) -> Outcome {
        let (pipe, mut child) = self.start()?;
        let collected = collect(pipe, &mut child, out);
        let status = system::wait(child)?;
        let printed = collected.and_then(|output| match output {
            Some(output) => self.print(&output, status.code(), out),
            None => Ok(()),
        });
        match printed.and_then(|()| out.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe && status.success() => Err(error.into()),
            _ => Err(Failure::Status(system::end_like(status))),
        }
    }

    fn start(&self) -> Outcome<(PipeReader, Child)> {
        let (reader, writer) = io::pipe()?;
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).stdin(system::stdin()).stdout(writer.try_clone()?).stderr(writer);
        let child = system::spawn(&mut command).map_err(|error| {
            // The words and the codes of a shell.
            let (cause, code) = match error.kind() {
                io::ErrorKind::NotFound => ("command not found".to_owned(), 127),
                _ => (error.to_string(), 126),
            };
            let _ = writeln!(io::stderr(), "tokenless: {:?}: {cause}", self.words[0]);
            Failure::Status(code)
        })?;
        Ok((reader, child))
    }

    fn print(&self, output: &[u8], code: Option<i32>, out: &mut impl Write) -> io::Result<()> {
        // A command that was killed has not finished its output.
        let result = str::from_utf8(output).ok().zip(code).and_then(|(text, code)| {
            let result = self.compress(text, code);
            result.inspect_err(|failure| drop(writeln!(io::stderr(), "tokenless: {failure}"))).ok()
        });
        let Some(PostToolResult { output: view, additional_context, .. }) = result else {
            return out.write_all(output);
        };
        out.write_all(view.as_bytes())?;
        if output.ends_with(b"\n") && !view.ends_with('\n') {
            writeln!(out)?;
        }
        out.flush()?;
        additional_context.map_or(Ok(()), |note| writeln!(io::stderr(), "{note}"))
    }

    fn compress(&self, text: &str, code: i32) -> Outcome<PostToolResult> {
        let engine = StashFlag::default().engine()?;
        let who = Attribution { agent_id: "cli".to_owned(), ..Attribution::default() };
        let words: Vec<String> = self.words.iter().map(|word| quoted(&word.to_string_lossy())).collect();
        let input = PostToolInput::of_command(Some(words.join(" ")), text.to_owned(), Some(code.into()));
        Ok(guard(|| engine.post_tool(&who, input))?)
    }
}

/// The whole output, or nothing if it passed the limit and has been passed on as it came.
fn collect(mut pipe: PipeReader, child: &mut Child, out: &mut impl Write) -> io::Result<Option<Vec<u8>>> {
    let mut held = Some(Vec::new());
    let mut chunk = vec![0; 1 << 16];
    while system::await_output(&pipe, child) {
        let bytes = match pipe.read(&mut chunk) {
            Ok(0) => break,
            Ok(length) => &chunk[..length],
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Err(error) => return Err(error),
        };
        if let Some(start) = held.take_if(|held| held.len() + bytes.len() > MAX_INPUT_BYTES) {
            out.write_all(&start)?;
        }
        match &mut held {
            Some(held) => held.extend_from_slice(bytes),
            None => out.write_all(bytes).and_then(|()| out.flush())?,
        }
    }
    Ok(held)
}

/// A word as it would stand in a shell line, which is what the core reads.
fn quoted(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "_@%+=:,./-".contains(c));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r#"'"'"'"#)) }
}
