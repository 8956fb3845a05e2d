#![cfg(unix)]

use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use crate::harness::{Home, finish, passing_run};

fn script(home: &Home, script: &str) -> Command {
    let mut command = home.command(&["run", "--", "sh", "-c", script]);
    command.env("PATH", "/usr/bin:/bin");
    command
}

/// Runs a program that prints its input, under a name that does not say so.
fn replay(home: &Home, status: i32) -> Command {
    std::fs::write(home.0.path().join("suite"), format!("cat; exit {status}")).unwrap();
    script(home, "sh suite")
}

#[test]
fn prints_a_view_whose_original_can_be_retrieved_and_keeps_the_status() {
    let (home, output) = (Home::new(), passing_run("run"));
    let done = finish(&mut replay(&home, 3), &output);
    assert_eq!((done.code, done.err.as_str()), (3, ""));
    assert!(done.out.contains("40 passed") && !done.out.contains("case_20"), "{}", done.out);
    assert_eq!(home.run(&["retrieve", &done.out], "").out, output);
}

#[test]
fn leaves_nothing_out_without_a_store_or_with_invalid_settings() {
    let (home, output) = (Home::new(), passing_run("run"));
    home.write("file", "");
    let done = finish(replay(&home, 0).env("TOKENLESS_DATA_DIR", home.0.path().join(".tokenless/file/data")), &output);
    assert!((1..=40).all(|n| done.out.contains(&format!("case_{n}"))), "{}", done.out);

    home.write("config.json", "{");
    let done = finish(&mut replay(&home, 4), &output);
    assert_eq!((done.code, &done.out), (4, &output));
    assert!(done.err.contains("config.json"));
}

#[test]
fn keeps_the_order_of_both_streams_and_the_arguments() {
    let home = Home::new();
    assert_eq!(finish(&mut script(&home, "echo 1; echo 2 >&2; echo 3; printf 4 >&2"), "").out, "1\n2\n3\n4");
    assert_eq!(home.run(&["run", "/usr/bin/printf", "%s|", "a b", "$HOME", "--help"], "").out, "a b|$HOME|--help|");
}

#[test]
fn a_printed_file_stays_exact() {
    let (home, text) = (Home::new(), passing_run("file"));
    std::fs::write(home.0.path().join("it's a file.txt"), &text).unwrap();
    assert_eq!(home.run(&["run", "--", "/bin/cat", "it's a file.txt"], "").out, text);
}

#[test]
fn other_bytes_and_output_over_the_limit_go_through() {
    let home = Home::new();
    assert_eq!(script(&home, r"printf 'a\377\000b'").output().unwrap().stdout, b"a\xff\0b");
    let size = (64 << 20) + 100_000;
    let done = script(&home, &format!("head -c {size} /dev/zero; echo end; exit 5")).output().unwrap();
    assert_eq!((done.status.code(), done.stdout.len()), (Some(5), size + 4));
    assert!(done.stdout.ends_with(b"\0end\n"));
}

#[test]
fn a_program_that_cannot_start_ends_as_in_a_shell() {
    let home = Home::new();
    let missing = home.run(&["run", "--", "no-such-program"], "");
    assert_eq!((missing.code, missing.err.as_str()), (127, "tokenless: \"no-such-program\": command not found\n"));
    assert_eq!(home.run(&["run", "--", "/"], "").code, 126);
    assert_eq!(home.run(&["run"], "").code, 2);
}

#[test]
fn signals_reach_the_command_and_its_death_is_ours() {
    let home = Home::new();
    let killed = script(&home, "echo before; kill -KILL $$").output().unwrap();
    assert_eq!((killed.status.signal(), &*killed.stdout), (Some(9), &b"before\n"[..]));

    let trapping = "trap 'echo cleaned; exit 9' TERM; kill -TERM $PPID; while :; do sleep 0.05; done";
    let trapped = script(&home, trapping).output().unwrap();
    assert_eq!((trapped.status.code(), &*trapped.stdout), (Some(9), &b"cleaned\n"[..]));

    // The inner `cat` outlives the shell and holds the pipe open until its input closes.
    let mut child = script(&home, "exec 3<&0; cat <&3 & echo started; kill -TERM $PPID; wait").spawn().unwrap();
    let input = child.stdin.take();
    let ended = child.wait_with_output().unwrap();
    drop(input);
    assert_eq!((ended.status.signal(), &*ended.stdout), (Some(15), &b"started\n"[..]));
}

#[test]
fn a_closed_reader_does_not_hide_a_failure() {
    let home = Home::new();
    let mut child = script(&home, "read go; echo text; exit 6").stderr(Stdio::null()).spawn().unwrap();
    drop(child.stdout.take());
    assert_eq!(child.wait().unwrap().code(), Some(6));
}
