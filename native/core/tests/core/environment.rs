use crate::harness::{Bench, lines, shell};
use tokenless_core::protocol::{PostToolInput, Status};

/// As a host that can only add notes sends it.
fn input(command: &str, output: &str, exit_code: Option<i64>) -> PostToolInput {
    let mut input = PostToolInput::of_command(Some(command.to_owned()), output.to_owned(), exit_code);
    input.capabilities.replace_output = false;
    input
}

fn note(command: &str, output: &str, exit_code: Option<i64>) -> Option<String> {
    Bench::new().post(input(command, output, exit_code)).additional_context
}

fn around(line: &str, verdict: &str) -> String {
    let steps = lines(0..60, |n| format!("step {n} of the build"));
    format!("{steps}{line}\n{steps}{verdict}\n")
}

const NODE_CRASH: &str =
    "Error: connect ECONNREFUSED 127.0.0.1:5432\n    at afterConnect (node:net:1)\n\nNode.js v20.1.0\n";

#[test]
fn names_a_cause_that_the_output_does_not_make_plain() {
    let buried = around("./gen.sh: line 4: protoc: command not found", "make: *** [all] Error 2");
    for (command, output, code, expected) in [
        ("./deploy 2>/dev/null", "", Some(127), "a command was not found"),
        ("./deploy 2>/dev/null", "starting\n", Some(126), "could not be executed"),
        ("cd app && curl -fs http://db/health", "", Some(7), "curl exit code 7: it could not connect"),
        ("wget -q http://db/file", "", Some(4), "a network failure"),
        ("node app.js", NODE_CRASH, Some(1), "ECONNREFUSED: connection refused"),
        ("node app.js", NODE_CRASH, None, "ECONNREFUSED: connection refused"),
        ("node app.js", "Error: spawn ffmpeg ENOENT\n", Some(1), "the program to start"),
        ("make", &buried, Some(2), "a missing command (\"command not found\")"),
        ("make", &buried, None, "a missing command"),
        ("pytest", &around("E   OSError: [Errno 30] Read-only file system", "== 3 failed =="), None, "a permission"),
    ] {
        let note = note(command, output, code).unwrap_or_default();
        assert!(note.starts_with("[tokenless] ") && note.contains(expected), "{command}: {note:?}");
    }
}

#[test]
fn says_nothing_where_the_output_says_it() {
    for (command, output, code) in [
        ("protoc", "bash: protoc: command not found\n", 127),
        ("./run", "bash: ./run: Permission denied\n", 126),
        ("curl -sS http://db", "curl: (7) Failed to connect to db port 80\n", 7),
        ("node app.js", "Error: EACCES: permission denied, open '/etc/x'\n", 1),
        ("make", &around("sh: protoc: command not found", "sh: protoc: command not found"), 2),
    ] {
        assert_eq!(note(command, output, Some(code)), None, "{command}");
    }
}

#[test]
fn says_nothing_of_other_failures_files_searches_or_successes() {
    let denied = "cp: cannot open 'x': Permission denied";
    for (command, output, code) in [
        ("curl -s http://db && ./check", "", Some(7)),
        ("node app.js", "Error: ENOENT, open 'typo.json'\n", Some(1)),
        ("jest", "  ✓ retries on ECONNREFUSED\n  12 | fail(new Error('EACCES'))\n1 failed\n", Some(1)),
        ("jest", "AssertionError: expected 'EPERM' to equal 'EACCES'\n", Some(1)),
        ("pytest", &around("    raise OSError(\"x: permission denied\")", "1 failed"), Some(1)),
        ("cat crash.txt missing.txt", NODE_CRASH, Some(1)),
        ("tail crash.log", NODE_CRASH, None),
        ("grep -rh Error .", NODE_CRASH, Some(2)),
        ("node app.js", NODE_CRASH, Some(0)),
        ("make", &around(denied, "120 passed; 0 failed"), None),
    ] {
        assert_eq!(note(command, output, code), None, "{command}");
    }
    let bench = Bench::new();
    assert_eq!(bench.post(shell("node app.js", NODE_CRASH)).additional_context, None);
    let stopped = PostToolInput { status: Status::Interrupted, ..input("./deploy", "", Some(127)) };
    assert_eq!(bench.post(stopped).additional_context, None);
}
