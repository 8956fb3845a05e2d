#![cfg(unix)]

use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{Done, Home, finish, passing_run, post_tool};

const PREFIXES: &str = r#"echo "rtk $2"; exit 3"#;

/// A home with an `rtk` in `bin` that runs this script.
fn with_rtk(script: &str) -> Home {
    let home = Home::new();
    home.write("rtk", &format!("#!/bin/sh\n{script}\n"));
    // A file that this process had open for writing may still be open in a child of another test, and then cannot run.
    let mut install = Command::new("sh");
    install.args(["-c", "mkdir bin && install .tokenless/rtk bin/rtk"]).current_dir(home.0.path());
    assert!(install.status().unwrap().success());
    home
}

fn ask(home: &Home, line: &str, capability: &str, env: &[(&str, &str)]) -> Done {
    let request = json!({
        "protocol_version": 2, "operation": "pre_tool", "attribution": { "agent_id": "test" },
        "input": {
            "tool_name": "Bash", "arguments": { "cmd": line, "timeout": 5 }, "command_field": "cmd",
            "capabilities": { capability: true },
        },
    });
    let mut command = home.command(&["compress"]);
    command.env("PATH", home.0.path().join("bin")).env("TOKENLESS_RTK_ENABLED", "1").envs(env.iter().copied());
    finish(&mut command, request.to_string())
}

fn result(line: &str, action: &str, optimization: &str) -> Value {
    json!({ "arguments": { "cmd": line, "timeout": 5 }, "action": action, "output_optimization": optimization })
}

fn assert_passes(home: &Home, line: &str, env: &[(&str, &str)]) {
    assert_eq!(ask(home, line, "replace_arguments", env).json()["result"], result(line, "passthrough", "none"));
}

#[test]
fn rewrites_or_suggests_and_lets_the_retry_through() {
    let home = with_rtk(PREFIXES);
    for action in ["replace_arguments", "block_and_suggest"] {
        assert_eq!(ask(&home, "ls -la 2>&1", action, &[]).json()["result"], result("rtk ls -la 2>&1", action, "rtk"));
    }
    assert_eq!(ask(&home, "rtk ls", "block_and_suggest", &[]).json()["result"], result("rtk ls", "passthrough", "rtk"));
}

#[test]
fn is_off_by_default_and_needs_an_rtk_in_an_absolute_folder() {
    let home = with_rtk(PREFIXES);
    for env in [("TOKENLESS_RTK_ENABLED", ""), ("PATH", "bin"), ("PATH", "/nowhere"), ("TOKENLESS_EXCLUDE", "ls")] {
        assert_passes(&home, "ls", &[env]);
    }
}

#[test]
fn leaves_builds_files_retrievals_and_consumed_output_native() {
    let home = with_rtk(PREFIXES);
    for line in [
        "cargo test",
        "ls && timeout 5 cargo build",
        "cat src/main.rs",
        "tail app.log",
        "git show HEAD:README.md",
        "tokenless retrieve 0123456789abcdef01234567",
        "ls | wc -l",
        "ls > names",
        "(ls; ls ..) >> names",
        "rm $(ls)",
        "ls 'unclosed",
        "--help",
    ] {
        assert_passes(&home, line, &[]);
    }
}

#[test]
fn only_an_answer_with_the_right_status_counts() {
    for script in ["echo other; exit 1", "echo other; exit 2", "exit 0", r#"echo "$2""#, r"printf '\377'"] {
        assert_passes(&with_rtk(script), "ls", &[]);
    }
}

#[test]
fn an_rtk_that_hangs_is_an_error() {
    let done = ask(&with_rtk("exec /bin/sleep 600"), "ls", "replace_arguments", &[]);
    assert_eq!((done.code, done.out.as_str()), (1, ""));
    assert!(done.err.contains("`rtk rewrite` gave no answer"), "{}", done.err);
}

#[test]
fn the_output_of_rtk_is_not_compressed_again() {
    let mut request = post_tool(&passing_run("rtk"));
    request["input"]["command"] = json!("cd app && rtk cargo test");
    assert_eq!(Home::new().run(&["compress"], request.to_string()).json()["result"]["disposition"], "passthrough");
}
