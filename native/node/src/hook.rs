//! A command hook's standard input and output. Node's own take longer to set up and tear down than the whole job.

use std::io::{self, Write};

use napi_derive::napi;

unsafe extern "C" {
    /// Unlike `exit`, it runs no destructor under the feet of Node's other threads.
    safe fn _exit(status: i32) -> !;
}

/// The event, unless it is too large or not UTF-8.
#[napi(catch_unwind)]
pub fn read_event() -> Option<String> {
    let mut stdin = io::stdin().lock();
    let event = tokenless_cli::read_text(&mut stdin).ok();
    // The host must not find the pipe closed.
    let _ = io::copy(&mut stdin, &mut io::sink());
    event
}

/// Prints the reply and ends the process, with any work that has overrun.
#[napi(catch_unwind)]
pub fn finish(reply: String) {
    let mut stdout = io::stdout().lock();
    let _ = stdout.write_all(reply.as_bytes()).and_then(|()| stdout.flush());
    tokenless_core::stats::settle();
    _exit(0);
}
