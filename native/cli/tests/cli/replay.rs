//! `tokenless replay`, on transcripts in the shapes that the hosts write.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tokenless_core::count_tokens;

use crate::harness::{Home, passing_run, post_tool};

fn put(home: &Home, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
    let path = home.0.path().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, bytes).unwrap();
    path
}

fn jsonl(lines: &[Value]) -> String {
    lines.iter().map(|line| format!("{line}\n")).collect()
}

/// A call and its result, as Claude Code records them.
fn claude(id: &str, tool: &str, input: Value, result: Value) -> [Value; 2] {
    let line = |kind: &str, message: Value| json!({ "type": kind, "uuid": format!("{kind}-{id}"), "sessionId": "c1", "timestamp": "2026-03-04T12:00:00Z", "message": message });
    let mut block = json!({ "type": "tool_result", "tool_use_id": id });
    block.as_object_mut().unwrap().extend(result.as_object().unwrap().clone());
    [
        line(
            "assistant",
            json!({ "id": id, "content": [{ "type": "tool_use", "id": id, "name": tool, "input": input }] }),
        ),
        line("user", json!({ "content": [block] })),
    ]
}

fn claude_bash(id: &str, command: &str, output: &str) -> [Value; 2] {
    claude(id, "Bash", json!({ "command": command }), json!({ "content": output }))
}

fn opencode_bash(id: &str) -> Value {
    let state = json!({ "status": "completed", "input": { "command": "cargo test" }, "output": passing_run(id),
        "metadata": { "exit": 0 }, "time": { "start": 1_772_625_600_000_i64 } });
    json!({ "type": "tool", "tool": "bash", "callID": id, "state": state })
}

fn tree(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = paths
        .flat_map(|path| if path.is_dir() { tree(&path) } else { vec![(path.clone(), fs::read(path).unwrap())] })
        .collect();
    files.sort();
    files
}

fn replay(home: &Home) -> Value {
    home.run(&["replay", "--json"], "").json()
}

#[test]
fn finds_all_three_hosts_saves_what_their_adapters_would_and_writes_nothing() {
    let home = Home::new();
    put(&home, ".claude/projects/p/c1.jsonl", jsonl(&claude_bash("a", "cargo test", &passing_run("a"))));

    let item = |payload: Value| json!({ "type": "response_item", "payload": payload });
    let rows = format!("{:#}", json!((0..20).map(|id| json!({ "id": id, "ok": true })).collect::<Vec<_>>()));
    let blocks = json!([{ "text": "Wall time: 0.1 seconds\nOutput:" }, { "text": rows }]);
    let rollout = jsonl(&[
        json!({ "type": "session_meta", "payload": { "id": "x1" } }),
        item(
            json!({ "type": "function_call", "name": "exec_command", "call_id": "1", "arguments": r#"{"cmd":"cargo test"}"# }),
        ),
        item(json!({ "type": "function_call_output", "call_id": "1", "output": passing_run("b").repeat(3) })),
        item(
            json!({ "type": "function_call", "namespace": "mcp__db", "name": "rows", "call_id": "2", "arguments": "{}" }),
        ),
        item(json!({ "type": "function_call_output", "call_id": "2", "output": blocks })),
    ]);
    put(&home, ".codex/sessions/2026/03/04/rollout.jsonl.zst", zstd::encode_all(rollout.as_bytes(), 1).unwrap());

    let store = rusqlite::Connection::open(put(&home, ".local/share/opencode/opencode.db", "")).unwrap();
    let tables = "PRAGMA journal_mode = WAL; CREATE TABLE session (id); CREATE TABLE part (id, message_id, data);
        CREATE TABLE message (id, session_id, time_created);
        INSERT INTO session VALUES ('o1'); INSERT INTO message VALUES ('m1', 'o1', 1)";
    store.execute_batch(tables).unwrap();
    store.execute("INSERT INTO part VALUES ('p1', 'm1', ?)", [opencode_bash("c").to_string()]).unwrap();
    drop(store);
    put(&home, ".local/share/opencode/storage/message/o2/m2.json", "{}");
    put(&home, ".local/share/opencode/storage/part/m2/p2.json", opencode_bash("d").to_string());

    let before = tree(home.0.path());
    let found = replay(&home);
    assert!(before == tree(home.0.path()));
    assert_eq!(found["by_session"].as_object().unwrap().keys().collect::<Vec<_>>(), ["c1", "o1", "o2", "x1"]);
    assert_eq!(["claude-code", "codex", "opencode"].map(|host| &found["by_agent"][host]["views"]), [1, 1, 2]);
    assert_eq!(found["by_tool"]["exec_command"]["tokens_saved"], 0);
    assert_eq!(found["largest_unhandled"][0]["reason"], "not replaced in this host");
    assert_eq!(found["by_program"]["cargo test"]["before_tokens"], count_tokens(&passing_run("b").repeat(3)));
    assert!(home.run(&["replay"], "").out.contains("Codex lets Tokenless replace only direct MCP results"));

    let live = home.run(&["compress"], post_tool(&passing_run("a")).to_string()).json();
    assert_eq!(found["by_agent"]["claude-code"]["after_tokens"], live["result"]["after_tokens"]);
}

#[test]
fn bad_lines_are_counted_and_the_rest_is_read_as_if_the_file_were_clean() {
    let home = Home::new();
    let clean = jsonl(&claude_bash("a", "cargo test", &passing_run("a")));
    let path = put(&home, ".claude/projects/p/c1.jsonl", &clean);
    let expected = replay(&home)["total"].take();
    let messy = format!("\u{feff}{}\r\n[1]\nnot json\n", clean.replace('\n', "\r\n"));
    fs::write(&path, [messy.as_bytes(), b"\xff\xfe\n{\"type\":\"user\",\"mess"].concat()).unwrap();
    put(&home, ".claude/projects/p/fork.jsonl", clean.replace("c1", "fork"));
    put(&home, ".local/share/opencode/opencode.db", "not a database, but long enough to be taken for one".repeat(9));

    let done = home.run(&["replay", "--json"], "");
    let found = done.json();
    assert_eq!([&found["total"], &found["skipped_lines"], &found["copied_results"]], [&expected, &json!(4), &json!(1)]);
    assert!(done.code == 0 && done.err.contains("opencode.db"), "{}", done.err);
}

#[test]
fn spilled_output_is_measured_against_its_preview_and_read_only_from_the_hosts_folder() {
    let home = Home::new();
    let whole = passing_run("a").repeat(40);
    let preview = format!("<persisted-output>\n{}\n</persisted-output>", &whole[..2000]);
    let mut lines = claude_bash("a", "cargo test", &preview);
    lines[1]["toolUseResult"] = json!({ "persistedOutputPath": put(&home, "elsewhere/out.txt", &whole) });
    put(&home, ".claude/projects/p/c1.jsonl", jsonl(&lines));
    assert_eq!(replay(&home)["total"]["views"], 0);

    put(&home, ".claude/projects/p/c1/tool-results/out.txt", &whole);
    let total = replay(&home)["total"].take();
    assert_eq!([&total["views"], &total["before_tokens"]], [1, count_tokens(&preview)]);
}

#[test]
fn failures_are_compressed_but_denials_and_other_models_words_are_not() {
    let home = Home::new();
    let error = |text: String| json!({ "content": text, "is_error": true });
    let command = json!({ "command": "cargo test" });
    let lines = [
        claude("a", "Bash", command.clone(), error(format!("Exit code 101\n{}", passing_run("a")))),
        claude("b", "Bash", command, error(passing_run("b"))),
        claude("c", "Agent", json!({}), json!({ "content": [{ "type": "text", "text": passing_run("c") }] })),
    ];
    put(&home, ".claude/projects/p/c1.jsonl", jsonl(lines.as_flattened()));
    let found = replay(&home);
    assert_eq!([&found["total"]["records"], &found["total"]["views"]], [3, 1]);
    let shown = count_tokens("Exit code 101\n") + count_tokens(&passing_run("a"));
    assert_eq!(found["by_kind"]["build_log_reduction"]["before_tokens"], shown);
}

#[test]
fn a_page_holds_commands_and_text_only_when_asked_and_never_replaces_a_transcript() {
    let home = Home::new();
    let words: String = (0..400).map(|n| format!("w{n} ")).collect();
    let call =
        |command: &str, output: &str| json!({ "tool": "Bash", "input": { "command": command }, "output": output });
    let run = jsonl(&[call("cargo test", &passing_run("private")), call("curl -u me:password host", &words)]);
    let path = put(&home, "run.jsonl", &run);
    let page = |more: &[&str]| home.run(&[&["replay", "run.jsonl", "--html", "-"], more].concat(), "").out;
    assert_eq!(["private", "password"].map(|secret| page(&[]).contains(secret)), [false; 2]);
    assert_eq!(["private", "password"].map(|secret| page(&["--include-text"]).contains(secret)), [true; 2]);

    assert_eq!(home.run(&["replay", "--html", "run.jsonl"], "").code, 2);
    assert_eq!(fs::read_to_string(path).unwrap(), run);
}

#[test]
fn finding_nothing_says_where_it_looked() {
    let home = Home::new();
    let done = home.run(&["replay"], "");
    assert!(done.code == 1 && done.err.contains("archived_sessions"), "{}", done.err);
    let done = home.run(&["replay", "missing.jsonl"], "");
    assert!(done.code == 2 && done.err.contains("cannot read missing.jsonl"), "{}", done.err);
}
