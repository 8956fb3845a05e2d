//! `tokenless stats`, the SLS export and the completions.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Home, finish, passing_run, post_tool};

fn record(home: &Home, session: &str, content: &str, env: &[(&str, &str)]) -> Value {
    let mut request = post_tool(content);
    request["attribution"] = json!({ "agent_id": "test", "session_id": session, "tool_use_id": "call" });
    finish(home.command(&["compress"]).envs(env.iter().copied()), request.to_string()).json()["result"].take()
}

fn stats(home: &Home, args: &str) -> crate::harness::Done {
    home.run(&["stats"].into_iter().chain(args.split(' ')).collect::<Vec<_>>(), "")
}

const DRY_RUN: &[(&str, &str)] = &[("TOKENLESS_COMPRESSION_ENABLED", "0")];

#[test]
fn the_summary_is_net_and_keeps_dry_runs_apart() {
    let home = Home::new();
    assert!(stats(&home, "summary").out.contains("tokenless replay"));
    let result = record(&home, "on", &passing_run("a"), &[]);
    record(&home, "off", &passing_run("a"), DRY_RUN);
    home.run(&["retrieve", result["stash_keys"][0].as_str().unwrap(), "--lines", "1-3"], "");

    let summary = stats(&home, "summary --json").json();
    let (before, after) = (result["before_tokens"].as_i64().unwrap(), result["after_tokens"].as_i64().unwrap());
    let retrieved = summary["attribution"]["retrieved_tokens"].as_i64().unwrap();
    let net = before - after - retrieved;
    assert!(0 < retrieved && 0 < net);
    assert_eq!(summary["attribution"]["net_savings_tokens"], net);
    assert_eq!(summary["by_operation"]["compress-response"]["tokens_saved"], before - after);
    assert_eq!([&summary["total"]["records"], &summary["dry_run_records_excluded"]], [1, 1]);
    let share = 100.0 * net as f64 / before as f64;
    let text = stats(&home, "summary").out;
    assert!(text.starts_with(&format!("Saved {share:.1}% of all tool output: {net} of {before} tokens.")), "{text}");
    assert_eq!(text.matches("o200k").count(), 1);
    assert_eq!(stats(&home, "summary --dry-run --json").json()["by_session"]["off"]["tokens_saved"], before - after);

    let compared = stats(&home, "summary --compare off on --json");
    assert_eq!((compared.json()["saved_tokens"].as_i64(), &*compared.err), (Some(net), ""));
    assert!(stats(&home, "summary --compare on off").err.contains("may mislead"));
    assert_eq!(stats(&home, "summary --compare off nowhere").code, 1);
}

#[test]
fn a_call_is_listed_shown_and_diffed_until_it_is_cleared() {
    let home = Home::new();
    let result = record(&home, "s", &passing_run("a"), &[]);
    record(&home, "s", "short", &[]);
    assert_eq!(stats(&home, "list -l 1 --json").json()[0]["id"], 2);
    let shown = stats(&home, "show 1 --json").json();
    assert_eq!([&shown["before_text"], &shown["after_text"]], [&json!(passing_run("a")), &result["output"]]);
    assert!(stats(&home, "show 1").out.contains(&format!("=== Before ===\n{}", passing_run("a"))));
    assert!(stats(&home, "show 2").out.contains("was not changed"));

    let chain = stats(&home, "diff 1 --json").json()["chains"][0].take();
    assert_eq!(chain["emitted_tokens"], result["after_tokens"]);
    let lines = chain["diff"]["hunks"][0]["lines"].as_array().unwrap();
    assert!(lines.contains(&json!({ "kind": "delete", "old_line": 7, "text": "test a::case_7 ... ok" })));
    assert!(stats(&home, "diff --session s --tool-use-id call -U 0").out.contains("\n-test a::case_7 ... ok\n"));
    let first = |args| stats(&home, args).json()["chains"][0]["stages"][0]["record_id"].take();
    assert_eq!([first("diff --session s --json"), first("diff --session s --sort time --json")], [1, 2]);
    assert_eq!(["show 9", "diff --session other", "diff"].map(|args| stats(&home, args).code), [1, 1, 2]);

    assert_eq!(stats(&home, "clear").out, "Cancelled.\n");
    assert_eq!(home.run(&["stats", "clear"], "y\n").out, "Statistics cleared.\n");
    assert_eq!(stats(&home, "list --json").json(), json!([]));
    assert_eq!(home.run(&["retrieve", result["stash_keys"][0].as_str().unwrap()], "").out, passing_run("a"));
}

#[test]
fn recording_is_switched_in_the_config_file_and_its_other_keys_stay() {
    let home = Home::new();
    home.write("config.json", r#"{ "stash_capacity": 7 }"#);
    stats(&home, "disable");
    record(&home, "s", "unrecorded", &[]);
    assert!(stats(&home, "status").out.starts_with("Stats recording: DISABLED (via config file)\n"));
    assert_eq!(stats(&home, "status --json").json()["last_result_at"], json!({}));
    stats(&home, "enable");
    record(&home, "s", "recorded", &[]);
    assert!(stats(&home, "status --json").json()["last_result_at"]["test"].is_i64());
    let config = fs::read(home.0.path().join(".tokenless/config.json")).unwrap();
    assert_eq!(
        serde_json::from_slice::<Value>(&config).unwrap(),
        json!({ "stash_capacity": 7, "stats_enabled": true })
    );
}

#[test]
fn names_and_text_cannot_steer_the_terminal_and_tables_stay_aligned() {
    let home = Home::new();
    let hostile = "\x1b]0;x\x07\r\u{9b}2J\u{202e}";
    record(&home, hostile, &format!("{}{hostile}\n", passing_run("a")), &[]);
    record(&home, "会話", "short", &[]);
    for args in ["summary", "list", "show 1", "diff 1"] {
        let out = stats(&home, args).out;
        assert!(out.contains(r"\u{1b}]0;x") && !out.contains(['\x1b', '\x07', '\r', '\u{9b}', '\u{202e}']), "{out}");
    }
    let summary = stats(&home, "summary").out;
    let length = |start: &str| summary.lines().find(|line| line.starts_with(start)).unwrap().chars().count();
    assert_eq!(length("会話") + 2, length("Conversation"));

    let coloured = |env: &[&str]| {
        let mut command = home.command(&["stats", "summary"]);
        finish(command.envs(env.iter().map(|name| (name, "1"))), "").out.contains('\x1b')
    };
    assert_eq!([coloured(&["CLICOLOR_FORCE"]), coloured(&["CLICOLOR_FORCE", "NO_COLOR"])], [true, false]);
}

#[test]
fn a_closed_pipe_is_no_error() {
    let home = Home::new();
    record(&home, "s", &passing_run("a"), &[]);
    for args in [&["stats", "summary"][..], &["stats", "report", "-o", "-"], &["completions", "zsh"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let done = finish(home.command(args).stdout(writer), "");
        assert_eq!((done.code, &*done.err), (0, ""));
    }
    assert!(home.run(&["completions", "fish"], "").out.contains("-l include-text"));
}

#[test]
fn sls_gets_metrics_and_the_trace_only_if_its_file_exists() {
    let home = Home::new();
    let path = home.0.path().join("sls.jsonl");
    let (trace, span) = ("4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7");
    let (valid, invalid) = (format!("00-{trace}-{span}-01"), format!("00-{}-{span}-01", "0".repeat(32)));
    let sls = ("TOKENLESS_SLS_PATH", path.to_str().unwrap());
    record(&home, "s", "short", &[sls]);
    assert!(!path.exists());

    fs::write(&path, "").unwrap();
    let result = record(&home, "s", &passing_run("secret"), &[sls, ("TRACEPARENT", &valid)]);
    record(&home, "s", "short", &[sls, ("TRACEPARENT", &invalid), ("TOKENLESS_STATS_ENABLED", "0")]);
    record(&home, "s", "short", &[sls, ("TOKENLESS_SLS_ENABLED", "0")]);
    record(&home, "s", "short", &[sls, DRY_RUN[0]]);
    let text = fs::read_to_string(path).unwrap();
    let lines: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(lines.len() == 2 && !text.contains("secret") && !text.contains("cargo"));
    assert_eq!([&lines[0]["tokenless.trace_id"], &lines[0]["tokenless.span_id"]], [trace, span]);
    assert_eq!(lines[0]["tokenless.compression.after_tokens"], result["after_tokens"]);
    assert_eq!(lines[0].as_object().unwrap().len(), 22);
    assert_eq!(lines[1].get("tokenless.trace_id"), None);
}
