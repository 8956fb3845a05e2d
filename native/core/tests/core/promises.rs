//! The pipeline's promises and trigger conditions.

use serde_json::json;
use tokenless_core::Settings;
use tokenless_core::protocol::*;

use crate::harness::{Bench, lines, passing_run, shell, tool, view};

fn run() -> PostToolInput {
    shell("cargo test", &passing_run("a"))
}

fn changed(change: impl FnOnce(&mut PostToolInput)) -> PostToolInput {
    let mut input = run();
    change(&mut input);
    input
}

#[test]
fn a_gap_says_what_is_missing_and_the_notice_says_how_to_get_it() {
    let result = Bench::new().post(run());
    let hash = &result.stash_keys[0];
    let expected = format!(
        "[40 passing tests, lines 1-41]\n\ntest result: ok. 40 passed; 0 failed\n[Original: tokenless retrieve {hash}]"
    );
    assert_eq!(result.output, expected);

    let recovery = Recovery::Tool { name: "get_original".to_owned().try_into().unwrap() };
    let result = Bench::new().post(changed(|input| input.capabilities.recovery = recovery));
    assert!(result.output.ends_with(&format!("[Original: get_original <<tokenless:{hash}>>]")));
}

#[test]
fn trigger_conditions() {
    let bench = Bench::new();
    let untouched: [fn(&mut PostToolInput); 7] = [
        |input| input.status = Status::Interrupted,
        |input| input.status = Status::Denied,
        |input| input.result_kind = ResultKind::Retrieve,
        |input| input.output_optimization = OutputOptimization::Rtk,
        |input| input.capabilities.replace_output = false,
        |input| input.content.truncate(199),
        |input| input.command = Some("cd x && tokenless retrieve $HASH 2>&1 | head -c 9000".to_owned()),
    ];
    for change in untouched {
        assert_eq!(bench.post(changed(change)).disposition, Disposition::Passthrough);
    }
    assert_eq!(bench.post(changed(|input| input.status = Status::Error)).disposition, Disposition::Applied);
}

#[test]
fn without_a_way_back_nothing_is_left_out() {
    let result = Bench::new().post(changed(|input| input.capabilities.recovery = Recovery::None {}));
    assert_eq!(result.disposition, Disposition::RecoverabilityUnavailable);

    let bench = Bench::new();
    std::fs::write(bench.folder.path().join("data"), "a file where the folder should be").unwrap();
    assert_eq!(bench.post(run()).disposition, Disposition::RecoverabilityUnavailable);
}

#[test]
fn a_dry_run_measures_and_stashes_nothing() {
    let bench = Bench::with(Settings { compression_enabled: false, ..Settings::default() });
    let result = bench.post(run());
    assert_eq!(result.disposition, Disposition::DryRun);
    assert_eq!(result.after_tokens, Bench::new().post(run()).after_tokens);
    assert!(!bench.folder.path().join("data/stash.db").exists());
}

#[test]
fn excluded_tools_and_commands_are_left_alone() {
    for (pattern, expected) in
        [("cargo *", Disposition::Passthrough), ("Ba*", Disposition::Passthrough), ("go *", Disposition::Applied)]
    {
        let bench = Bench::with(Settings { exclude: vec![pattern.to_owned()], ..Settings::default() });
        assert_eq!(bench.post(shell("cd a/b && cargo test -p a/b", &passing_run("a"))).disposition, expected);
    }
}

#[test]
fn a_view_must_beat_what_the_host_would_show_and_fit_its_limit() {
    let bench = Bench::new();
    let spilled =
        |extra: String| PostToolInput { host_tokens: Some(20), ..shell("cargo test", &(passing_run("a") + &extra)) };
    assert_eq!(bench.post(spilled(String::new())).disposition, Disposition::Applied, "within the spill budget");
    let prose =
        lines(0..400, |n| format!("{} is unfamiliar", n.to_string().replace(|_| true, "word ")) + &"ab".repeat(n % 23));
    assert_eq!(
        bench.post(PostToolInput { command: Some("cat notes".to_owned()), ..spilled(prose) }).disposition,
        Disposition::NoSavings
    );
    assert_eq!(
        bench.post(changed(|input| input.capabilities.max_output_chars = Some(50))).disposition,
        Disposition::NoSavings
    );
}

#[test]
fn text_that_may_be_a_files_stays_exact() {
    let text = format!("\u{feff}\x1b[1m[queue]\x1b[0m  \r\n{}", passing_run("a"));
    for command in ["cat a.txt", "cargo test; sed -n 1,99p a.txt", "git show HEAD:a.txt", "cat 'unclosed"] {
        assert_eq!(view(command, &text), text, "{command}");
    }
    let bench = Bench::new();
    for name in ["Read", "mcp__fs__read_text_file", "mcp__github__get_file_contents"] {
        assert_eq!(bench.post(tool(name, json!({ "path": "a" }), &text)).output, text, "{name}");
    }
    let skill = format!("---\nname: release\n---\n{}", passing_run("a"));
    assert_eq!(bench.post(tool("mcp__skills__use", json!({}), &skill)).output, skill);
}

#[test]
fn padding_goes_only_where_the_numbers_are_the_tools() {
    let padded = lines(95..125, |n| format!("{n:6}\t    let x = {n};  "));
    let unpadded = lines(95..125, |n| format!("{n}\t    let x = {n};  "));
    assert_eq!(view("nl -ba a.rs | sed -n 95,124p", &padded), unpadded);
    assert_eq!(Bench::new().post(tool("Read", json!({ "file_path": "a.rs" }), &padded)).output, unpadded);
    assert_eq!(view("cat numbered.txt", &padded), padded);
}
