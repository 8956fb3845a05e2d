//! `compress` and `retrieve`, with good input and bad.

use serde_json::{Value, json};

use crate::harness::{Home, passing_run, post_tool};

#[test]
fn what_one_process_stores_another_retrieves() {
    let (home, original) = (Home::new(), passing_run("a"));
    let reply = home.run(&["compress"], format!("\u{feff}{:#}\r\n", post_tool(&original))).json();
    assert_eq!(reply["attribution"], json!({ "agent_id": "test", "session_id": "s" }));
    let (view, hash) =
        (reply["result"]["output"].as_str().unwrap(), reply["result"]["stash_keys"][0].as_str().unwrap());
    assert_eq!(home.run(&["retrieve", view], "").out, original);
    let around = home.run(&["retrieve", &hash.to_uppercase(), "--grep", "case_(1|5) ", "-C", "1"], "").out;
    let numbers: Vec<&str> = around.lines().map(|line| &line[..2]).collect();
    assert_eq!(numbers, ["1:", "2-", "--", "4-", "5:", "6-"]);

    let unknown = home.run(&["retrieve", &"0".repeat(24)], "");
    assert!(unknown.code == 1 && unknown.err.contains("never stored"));
    assert_eq!(home.run(&["retrieve", "abc"], "").code, 2);
}

#[test]
fn a_malformed_request_exits_2_and_names_the_field() {
    let good = post_tool("text").to_string();
    let deep = format!(r#""arguments":{}{},"command""#, "[".repeat(10_000), "]".repeat(10_000));
    for (from, to, named) in [
        (r#""success""#, r#""fine""#, "input.status"),
        (r#""text""#, "7", "input.content"),
        (r#""command":"#, r#""comand":"#, "comand"),
        (r#""tool_name":"Bash","#, "", "tool_name"),
        (r#""kind":"shell""#, r#""kind":"tool","name":"a b""#, "input.capabilities.recovery"),
        (r#""kind":"shell""#, r#""kind":"shell","name":"a""#, "input.capabilities.recovery"),
        (r#""agent_id":"test""#, r#""agent_id":null"#, "attribution.agent_id"),
        (":2,", ":1,", "protocol_version"),
        ("post_tool", "other", "operation"),
        (r#""command""#, &deep, "input.arguments"),
        (&good, "", "EOF"),
    ] {
        let done = Home::new().run(&["compress"], good.replacen(from, to, 1));
        assert!(done.code == 2 && done.out.is_empty() && done.err.contains(named), "{named}: {}", done.err);
    }
}

#[test]
fn lone_surrogates_come_back_as_they_were() {
    let request =
        post_tool(&format!("{}MARK", passing_run("a"))).to_string().replace("MARK", r"\ud83d\ude00 \\ud83d \ud83d");
    let done = Home::new().run(&["compress"], request);
    assert!(done.out.contains(r#"0 failed\n\ud83d\ude00 \\ud83d \ud83d","disposition":"passthrough""#), "{}", done.err);
}

#[test]
fn a_bad_line_costs_only_its_own_reply() {
    let good = post_tool(&passing_run("a")).to_string().into_bytes();
    let input = [b"{".to_vec(), b"\"\xff\"".to_vec(), vec![b'x'; (64 << 20) + 9], b"\r".to_vec(), good].join(&b'\n');
    let done = Home::new().run(&["compress", "--lines"], input);
    let replies: Vec<Value> = done.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let codes: Vec<_> = replies.iter().map(|reply| reply["error"]["code"].as_str()).collect();
    assert_eq!(codes, [Some("invalid_request"), Some("invalid_request"), Some("too_large"), None]);
    assert_eq!((done.code, &replies[3]["result"]["disposition"]), (0, &json!("applied")));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let home = Home::new();
    let mut child = home.command(&["compress"]).spawn().unwrap();
    drop(child.stdout.take());
    serde_json::to_writer(child.stdin.take().unwrap(), &post_tool("text")).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(0));
}

#[test]
fn env_check_reports_that_it_is_off() {
    let report = Home::new().run(&["env-check", "--tool", "Bash", "--fix", "--json"], "").json();
    assert_eq!(report, json!({ "tool": "Bash", "status": "UNKNOWN", "enabled": false }));
}
