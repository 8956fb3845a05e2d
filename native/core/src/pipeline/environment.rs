//! A note for a command that failed because of its environment: a missing command, a permission or the network.
//!
//! A note costs tokens, so there is one only where the output does not already make the cause plain: a bare exit
//! code, a bare errno name, or a cause far from both ends of a long output. It never quotes the output, because hosts
//! show notes to the model with more authority than a tool's text.

use super::classify::is_excluded;
use crate::Engine;
use crate::command::{ShellLine, Source};
use crate::protocol::{ContentOrigin, PostToolInput, ResultKind, Status};

const PREFIX: &str = "[tokenless] ";

/// A cause within this many lines of either end is in plain sight.
const IN_SIGHT: usize = 40;

/// A command's verdict is among its last lines.
const VERDICT_LINES: usize = 5;

struct Cause {
    what: &'static str,
    /// How programs put it in words, in lower case.
    phrases: &'static [&'static str],
    errnos: &'static [(&'static str, &'static str)],
}

const CAUSES: [Cause; 3] = [
    Cause {
        what: "a missing command",
        phrases: &["command not found", "executable file not found", "is not recognized as an internal or external"],
        errnos: &[("ENOENT", "the program to start, or its working folder, was not found")],
    },
    Cause {
        what: "a permission failure",
        phrases: &["permission denied", "operation not permitted", "read-only file system"],
        errnos: &[
            ("EACCES", "permission denied"),
            ("EPERM", "operation not permitted"),
            ("EROFS", "read-only file system"),
        ],
    },
    Cause {
        what: "a network failure",
        phrases: &[
            "connection refused",
            "connection timed out",
            "could not resolve host",
            "name or service not known",
            "temporary failure in name resolution",
            "network is unreachable",
            "no route to host",
            "network connectivity",
        ],
        errnos: &[
            ("ECONNREFUSED", "connection refused, nothing listens at that address"),
            ("ENOTFOUND", "the host name could not be resolved"),
            ("EAI_AGAIN", "DNS gave no answer, the network may be off"),
            ("ENETUNREACH", "the network is unreachable"),
            ("EHOSTUNREACH", "no route to the host"),
        ],
    },
];

/// Exit codes of programs that are often told to keep quiet.
const QUIET_EXITS: &[(&str, i64, &str)] = &[
    ("curl", 5, "the proxy's name could not be resolved"),
    ("curl", 6, "the host name could not be resolved"),
    ("curl", 7, "it could not connect to the host"),
    ("curl", 28, "the request timed out"),
    ("curl", 35, "the TLS handshake failed"),
    ("curl", 52, "the server closed the connection without a reply"),
    ("curl", 56, "the connection broke while receiving"),
    ("curl", 60, "the server's certificate could not be verified"),
    ("wget", 4, "a network failure"),
    ("wget", 5, "the server's certificate could not be verified"),
];

/// `shown` is what the model will read of the result.
pub fn note(engine: &Engine, input: &PostToolInput, shown: &str) -> Option<String> {
    let is_command = input.content_origin == ContentOrigin::CommandOutput && input.result_kind == ResultKind::Tool;
    if !is_command || !has_failed(input) || engine.excluded.is_match(&input.tool_name) || shown.contains(PREFIX) {
        return None;
    }
    let shell = input.shell_line().map(ShellLine::read).unwrap_or_default();
    let quotes_files = shell.sources.iter().any(|source| !matches!(source, Source::Program | Source::Listing));
    if quotes_files || shell.is_retrieval || is_excluded(engine, &shell) {
        return None;
    }
    let lower = shown.to_ascii_lowercase();
    let note = input
        .exit_code
        .and_then(|code| of_exit_code(code, &shell, &lower))
        .or_else(|| CAUSES.iter().find_map(|cause| cause.bare_errno(shown, &lower).or_else(|| cause.buried(&lower))))?;
    Some(format!("{PREFIX}{note}"))
}

fn has_failed(input: &PostToolInput) -> bool {
    match input.status {
        Status::Interrupted | Status::Denied => false,
        // A host that can only add notes may not tell how a command ended. Then the output has to say so.
        Status::Success if input.exit_code.is_none() && !input.capabilities.replace_output => {
            input.content.lines().rev().filter(|line| !line.trim().is_empty()).take(VERDICT_LINES).any(is_bad_verdict)
        }
        _ => input.failed(),
    }
}

fn is_bad_verdict(line: &str) -> bool {
    const OPENINGS: [&str; 8] =
        ["npm error", "npm ERR!", "error:", "ERROR:", "fatal:", "FAIL", "BUILD FAIL", "Node.js v"];
    let counts_failures = |(before, _): (&str, &str)| {
        before.rsplit(' ').next().is_some_and(|count| count.parse::<u32>().is_ok_and(|count| count > 0))
    };
    OPENINGS.iter().any(|opening| line.starts_with(opening))
        || line.starts_with("make") && line.contains(": *** ")
        || line.split_once(" failed").is_some_and(counts_failures)
}

fn of_exit_code(code: i64, shell: &ShellLine, lower: &str) -> Option<String> {
    let says = |words: &[&str]| words.iter().any(|word| lower.contains(word));
    if code == 127 && !says(&["not found", "no such file", "cannot open shared"]) {
        return Some("Exit code 127: a command was not found. It may not be installed or on PATH.".to_owned());
    }
    if code == 126 && !says(&["denied", "not permitted", "cannot execute", "not executable", "is a directory"]) {
        return Some("Exit code 126: a command was found but could not be executed. Check its permissions.".to_owned());
    }
    // A line's exit code is that of its last program.
    let program = shell.programs.last()?;
    let (name, _, meaning) = QUIET_EXITS.iter().find(|(name, known, _)| program.name == *name && *known == code)?;
    let is_quiet = match *name {
        "curl" => program.has_option("s", "--silent"),
        _ => program.has_option("q", "--quiet"),
    };
    (is_quiet && !lower.contains(&format!("{name}: "))).then(|| format!("{name} exit code {code}: {meaning}."))
}

impl Cause {
    /// An errno name in an error message of an output that nowhere puts the cause in words.
    fn bare_errno(&self, shown: &str, lower: &str) -> Option<String> {
        let reports = |errno: &str| {
            // A missing file is usually the agent's own slip; a missing program is not.
            let applies = |line: &&str| line.contains(errno) && (errno != "ENOENT" || line.contains("spawn"));
            shown.contains(errno) && shown.lines().filter(applies).any(|line| is_message(&line.to_ascii_lowercase()))
        };
        let (errno, meaning) = self.errnos.iter().find(|(errno, _)| reports(errno))?;
        self.phrase_in(lower).is_none().then(|| format!("{errno}: {meaning}."))
    }

    /// The cause in an error message that is far from both ends of the output.
    fn buried(&self, lower: &str) -> Option<String> {
        self.phrase_in(lower)?;
        let mut ends = lower.lines().take(IN_SIGHT).chain(lower.lines().rev().take(IN_SIGHT));
        if ends.any(|line| self.phrase_in(line).is_some()) {
            return None;
        }
        let phrase = lower.lines().find_map(|line| self.phrase_in(line).filter(|_| is_message(line)))?;
        Some(format!("The middle of this output reports {} (\"{phrase}\"), which may be the cause.", self.what))
    }

    fn phrase_in(&self, lower: &str) -> Option<&'static str> {
        self.phrases.iter().copied().find(|phrase| lower.contains(phrase))
    }
}

/// Whether a line in lower case is a program's own complaint, and not a test's name, source code or a log entry.
fn is_message(line: &str) -> bool {
    let line = line.trim_start();
    let line = ["e   ", "[cause]: ", "caused by: "].iter().fold(line, |line, lead| line.trim_start_matches(lead));
    // `bash: …`, `/bin/sh: …`, `ConnectionRefusedError: …`, `make[1]: …`
    let label = line.trim_start().split_once(": ").map(|(label, _)| label).filter(|label| {
        !label.contains([' ', '(', '"', '\'', ':'])
            && !["assert", "warn", "expect", "message", "code", "info", "debug"].iter().any(|word| label.contains(word))
    });
    label.is_some() || ["npm error ", "npm err! ", "error ", "[error] "].iter().any(|lead| line.starts_with(lead))
}
