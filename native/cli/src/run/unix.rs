//! Standing in for a child process: signals go on to it, and a signal that ends it ends us.
//!
//! The handlers replace those before them instead of calling them, as signal libraries do: Node's own would end the
//! process before the output is printed.

use std::ffi::{c_int, c_void};
use std::io::{self, PipeReader};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI32};
use std::{mem, ptr};

const RELAYED: [c_int; 6] = [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGUSR1, libc::SIGUSR2];
const POLL_MILLIS: c_int = 50;

static CHILD: AtomicI32 = AtomicI32::new(0);
/// A signal that has not been sent on yet.
static PENDING: AtomicI32 = AtomicI32::new(0);
static SIGNALLED: AtomicBool = AtomicBool::new(false);

/// A copy, because Node marks its own standard input to be closed when a program starts.
pub fn stdin() -> Stdio {
    io::stdin().as_fd().try_clone_to_owned().map_or(Stdio::null(), Stdio::from)
}

pub fn spawn(command: &mut Command) -> io::Result<Child> {
    for signal in RELAYED {
        // SAFETY: zeroes are a valid `sigaction`, and the handler uses only atomics and `kill`.
        unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            libc::sigaction(signal, ptr::null(), &mut action);
            // One that is ignored, as under `nohup`, must stay so for the child.
            if action.sa_sigaction != libc::SIG_IGN {
                action.sa_sigaction = on_signal as *const () as usize;
                action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
                libc::sigaction(signal, &action, ptr::null_mut());
            }
        }
    }
    let child = command.spawn()?;
    CHILD.store(child.id() as i32, SeqCst);
    relay();
    Ok(child)
}

extern "C" fn on_signal(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    SIGNALLED.store(true, SeqCst);
    // SAFETY: with `SA_SIGINFO` the system passes a valid `siginfo_t`.
    let from_keyboard = matches!(signal, libc::SIGINT | libc::SIGQUIT) && unsafe { (*info).si_pid() } == 0;
    // A terminal signals the child as well, and many programs take a second interrupt as "skip the clean-up".
    if !from_keyboard {
        PENDING.store(signal, SeqCst);
        relay();
    }
}

fn relay() {
    let child = CHILD.load(SeqCst);
    if child > 0
        && let signal @ 1.. = PENDING.swap(0, SeqCst)
    {
        // SAFETY: `kill` takes no pointers.
        unsafe { libc::kill(child, signal) };
    }
}

/// Waits until the pipe can be read. False once a signal has ended the child, whose own children may hold it open.
pub fn await_output(pipe: &PipeReader, child: &mut Child) -> bool {
    loop {
        let is_over = SIGNALLED.load(SeqCst) && matches!(child.try_wait(), Ok(Some(_)));
        if is_over {
            CHILD.store(0, SeqCst);
        }
        let mut watched = libc::pollfd { fd: pipe.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        // SAFETY: the pointer is to the one `pollfd` that the count says.
        match unsafe { libc::poll(&mut watched, 1, if is_over { 0 } else { POLL_MILLIS }) } {
            1.. => return true,
            0 if is_over => return false,
            _ => {}
        }
    }
}

/// Once the child is gone, its id may be another process's.
pub fn wait(mut child: Child) -> io::Result<ExitStatus> {
    child.wait().inspect(|_| CHILD.store(0, SeqCst))
}

/// Dies of the signal that ended the child, or else gives its exit code.
pub fn end_like(status: ExitStatus) -> u8 {
    let Some(signal) = status.signal() else { return status.code().unwrap_or(1) as u8 };
    // SAFETY: the limit is a valid `rlimit`, and the other calls take no pointers.
    unsafe {
        // Our core dump would overwrite the child's.
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
    128 + signal as u8
}
