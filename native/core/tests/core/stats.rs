//! What is counted: savings, costs, retrievals and re-runs, and the back-off that they lead to.

use std::time::Duration;

use serde_json::json;
use tokenless_core::marker::Hash;
use tokenless_core::protocol::*;
use tokenless_core::select::Selector;
use tokenless_core::stats::{Filter, Summary};
use tokenless_core::{Engine, Settings, count_tokens};

use crate::harness::{Bench, lines, passing_run, session, shell, tool};

/// Unlike `Bench::post`, this retrieves nothing, and it gives each call an id as a host does.
fn post(bench: &Bench, conversation: &str, input: PostToolInput) -> PostToolResult {
    let id = format!("call {}", summary(bench).total.records);
    bench.engine.post_tool(&Attribution { tool_use_id: Some(id), ..session(conversation) }, input).unwrap()
}

fn run_tests(bench: &Bench, conversation: &str, salt: &str) -> PostToolResult {
    post(bench, conversation, shell("cargo test", &passing_run(salt)))
}

fn summary(bench: &Bench) -> Summary {
    bench.engine.stats().summary(&Filter::default()).unwrap()
}

fn serve(bench: &Bench, who: &Attribution, key: &str) -> String {
    bench.engine.fetch(who, &Hash::parse(key).unwrap(), &Selector::default()).unwrap()
}

fn tokens(text: &str) -> i64 {
    count_tokens(text) as i64
}

#[test]
fn savings_are_a_share_of_all_output() {
    let bench = Bench::new();
    let view = run_tests(&bench, "a", "x");
    post(&bench, "b", tool("Glob", json!({}), "one.rs"));
    let Summary { total, by_tool, by_kind, by_session, by_day, by_agent, .. } = summary(&bench);
    assert_eq!((total.records, total.views), (2, 1));
    assert_eq!(total.before_tokens, tokens(&passing_run("x")) + tokens("one.rs"));
    assert_eq!(total.after_tokens, tokens(&view.output) + tokens("one.rs"));
    assert_eq!(by_kind.keys().collect::<Vec<_>>(), ["build_log_reduction", "unchanged"]);
    assert_eq!((by_tool["Bash"], by_tool["Glob"]), (by_session["a"], by_session["b"]));
    assert_eq!((by_agent["test"], by_day.values().map(|day| day.records).sum()), (total, 2));
    let latest = bench.engine.stats().summary(&Filter { limit: Some(1), ..Filter::default() }).unwrap();
    assert_eq!(latest.total, by_tool["Glob"]);
}

#[test]
fn a_view_that_is_larger_than_the_preview_is_a_cost_and_so_is_a_note() {
    let bench = Bench::new();
    let view = post(&bench, "a", PostToolInput { host_tokens: Some(5), ..shell("cargo test", &passing_run("x")) });
    assert_eq!(summary(&bench).attribution.net_savings_tokens, 5 - tokens(&view.output));

    let missing = PostToolInput::of_command(Some("curl -s localhost:1".into()), String::new(), Some(7));
    let note = post(&bench, "b", missing).additional_context.unwrap();
    assert_eq!(summary(&bench).by_session["b"].tokens_saved(), -tokens(&note));
}

#[test]
fn tool_definitions_stay_out_of_the_headline() {
    let bench = Bench::new();
    let schema = json!({ "name": "t", "description": "word ".repeat(200), "input_schema": { "type": "object" } });
    bench.engine.compress_schema(&session("a"), &schema.to_string(), &SchemaOptions::default()).unwrap();
    let summary = summary(&bench);
    assert!(summary.by_operation["compress-schema"].tokens_saved() > 0);
    assert_eq!((summary.total.records, summary.tool_output.records), (1, 0));
}

#[test]
fn a_retrieval_is_counted_once_against_its_view_whichever_way_it_came() {
    let original = passing_run("x");
    let by_tool = |arguments| PostToolInput { result_kind: ResultKind::Retrieve, ..tool("get", arguments, &original) };
    let key = Hash::of(&original).to_string();
    let by_shell = shell(&format!("tokenless retrieve {key}"), &original);
    let ways = [
        (Some(session("a")), None),
        (Some(session("a")), Some(by_tool(json!({ "hash": key })))),
        (Some(session("a")), Some(by_tool(json!({})))),
        (Some(Attribution::default()), Some(by_shell.clone())),
        (Some(Attribution::default()), Some(shell("tokenless retrieve $HASH", &original))),
        (None, Some(by_shell)),
    ];
    for (way, (served_to, shown)) in ways.into_iter().enumerate() {
        let bench = Bench::new();
        run_tests(&bench, "a", "x");
        run_tests(&bench, "later", "x");
        served_to.inspect(|who| drop(serve(&bench, who, &key)));
        shown.map(|input| post(&bench, "a", input));
        let Summary { total, by_session, by_kind, .. } = summary(&bench);
        assert_eq!((total.records, total.retrieve_hits, total.retrieved_tokens), (2, 1, tokens(&original)), "{way}");
        assert_eq!(by_session["a"].retrieved_tokens, total.retrieved_tokens, "{way}");
        assert_eq!(by_kind["build_log_reduction"].retrieved_views, 1, "{way}");
    }
}

#[test]
fn a_retrieval_costs_what_the_model_read_of_it() {
    let bench = Bench::new();
    let keys = ["x", "y"].map(|salt| run_tests(&bench, "a", salt).stash_keys.remove(0));
    let both = keys.each_ref().map(|key| serve(&bench, &Attribution::default(), key)).concat();
    post(&bench, "a", shell(&format!("tokenless retrieve {}; tokenless retrieve {}", keys[0], keys[1]), &both));
    serve(&bench, &Attribution::default(), &keys[0]);
    post(&bench, "a", shell(&format!("tokenless retrieve {} | head -1", keys[0]), "running 40 tests\n"));
    assert!(bench.fetch(&"0".repeat(24)).is_err());
    let total = summary(&bench).total;
    assert_eq!(total.retrieved_tokens, tokens(&both) + tokens("running 40 tests\n"));
    assert_eq!((total.records, total.retrieved_views, total.retrieve_hits, total.retrieve_misses), (2, 2, 3, 1));
}

#[test]
fn a_kind_that_keeps_being_retrieved_is_given_up_in_that_conversation_only() {
    let bench = Bench::new();
    for salt in ["x", "y", "z"] {
        serve(&bench, &Attribution::default(), &run_tests(&bench, "watched", salt).stash_keys[0]);
        serve(&bench, &session("a"), &run_tests(&bench, "a", salt).stash_keys[0]);
    }
    let another_process = Engine::new(bench.engine.settings.clone(), None).unwrap();
    let result = another_process.post_tool(&session("a"), shell("cargo test", &passing_run("w"))).unwrap();
    assert_eq!(result.recoverability, Recoverability::Lossless);
    assert_eq!(run_tests(&bench, "watched", "w").recoverability, Recoverability::Retrievable);

    let records: Vec<_> = (0..400).map(|id| json!({ "id": id, "name": format!("item number {id}") })).collect();
    let other_kind = post(&bench, "a", tool("mcp__db__query", json!({}), &json!(records).to_string()));
    assert_eq!(other_kind.recoverability, Recoverability::Retrievable);
}

#[test]
fn occasional_retrievals_change_nothing() {
    let bench = Bench::new();
    for round in 0..24 {
        let key = run_tests(&bench, "a", &format!("round_{round}")).stash_keys.remove(0);
        if round % 4 == 0 {
            serve(&bench, &session("a"), &key);
        }
    }
    assert_eq!(summary(&bench).total.retrieved_views, 6);
}

#[test]
fn running_the_same_thing_again_and_again_backs_off() {
    let bench = Bench::new();
    let timed = |round: usize| shell("cargo test", &format!("{}finished in 0.{round}s\n", passing_run("x")));
    let folded: Vec<_> = (0..6).map(|round| !post(&bench, "a", timed(round)).stash_keys.is_empty()).collect();
    assert_eq!(folded, [true, true, true, true, false, false]);

    run_tests(&bench, "piped", "x");
    post(&bench, "piped", shell("cargo test 2>&1 | grep case_7", "test parser::x::case_7 ... ok\n"));
    assert_eq!(summary(&bench).by_session["piped"].rerun_views, 1);
}

#[test]
fn the_edit_and_test_loop_and_polling_are_no_reruns() {
    let bench = Bench::new();
    for round in 0..6 {
        run_tests(&bench, "edits", "x");
        post(&bench, "edits", tool("Edit", json!({ "file_path": "a.rs" }), "ok"));
        let mut unseen = shell("cargo test", &passing_run("x"));
        unseen.capabilities.misses_edits = Some(true);
        post(&bench, "unseen edits", unseen);
        run_tests(&bench, "changing", &format!("round_{round}"));
        post(&bench, "waiting", shell("sleep 30; cargo test", &passing_run("x")));
        let subagent = Attribution { context_id: Some(round.to_string()), ..session("subagents") };
        bench.engine.post_tool(&subagent, shell("cargo test", &passing_run("x"))).unwrap();
    }
    let total = summary(&bench).total;
    assert_eq!((total.views, total.rerun_views), (30, 0));
}

#[test]
fn old_calls_leave_the_file_but_not_the_totals() {
    let bench = Bench::new();
    run_tests(&bench, "a", "x");
    let first = summary(&bench).total;
    let file = rusqlite::Connection::open(bench.folder.path().join("data/stats.db")).unwrap();
    for round in 1..=2 {
        // The next call gets an id at which all before it are old.
        file.execute("UPDATE tokenless_calls SET id = ? - 100001", [256_000 * round]).unwrap();
        run_tests(&bench, &format!("filler {round}"), "x");
        file.execute("UPDATE tokenless_calls SET id = id + 99999 WHERE id = ? - 100000", [256_000 * round]).unwrap();
        run_tests(&bench, &format!("b {round}"), "x");
        file.execute("DELETE FROM tokenless_calls WHERE session LIKE 'filler%'", []).unwrap();
    }
    let Summary { total, by_tool, by_session, .. } = summary(&bench);
    assert_eq!((total.records, total.tokens_saved(), by_tool["Bash"]), (3, 3 * first.tokens_saved(), total));
    assert_eq!(by_session.keys().collect::<Vec<_>>(), ["b 2"]);
}

#[test]
fn text_for_inspection_pushes_out_no_original() {
    let bench = Bench::with(Settings { stash_capacity: 1, ..Settings::default() });
    let key = run_tests(&bench, "a", "x").stash_keys.remove(0);
    let json = format!("{:#}", json!((0..20).map(|id| json!({ "id": id, "ok": true })).collect::<Vec<_>>()));
    let view = post(&bench, "a", tool("mcp__db__query", json!({}), &json));
    assert_eq!(bench.engine.stats().show(2).unwrap().texts(), Some((&*json, &*view.output)));
    assert_eq!(bench.fetch(&key).unwrap(), passing_run("x"));
}

#[test]
fn a_secret_leaves_the_folder_when_its_entry_expires() {
    // Stored text is compressed, so the start of a zstd frame is looked for too.
    const FRAME: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];
    const SECRET: &str = "hunter2_Zq8vK1xW";
    let bench = Bench::with(Settings { stash_ttl: Some(1), ..Settings::default() });
    let holders = |wanted: &[u8]| -> Vec<_> {
        let files = std::fs::read_dir(bench.folder.path().join("data")).unwrap().map(|file| file.unwrap().path());
        let holds = |bytes: Vec<u8>| bytes.windows(wanted.len()).any(|part| part == wanted);
        files.filter(|file| holds(std::fs::read(file).unwrap())).collect()
    };
    let long = lines(0..3000, |n| format!("test t::{SECRET}_{} ... ok", Hash::of(&n.to_string())));
    let view = post(&bench, "a", shell(&format!("TOKEN={SECRET} cargo test"), &(long + &passing_run(SECRET))));
    serve(&bench, &session("a"), &view.stash_keys[0]);
    let json = format!("{:#}", json!((0..20).map(|id| json!({ "id": id, "key": SECRET })).collect::<Vec<_>>()));
    post(&bench, "a", tool("mcp__vault__list", json!({ "token": SECRET }), &json));
    assert!(!holders(&FRAME).is_empty());
    assert!(holders(SECRET.as_bytes()).iter().all(|file| file.to_str().unwrap().contains("stash.db")));

    std::thread::sleep(Duration::from_millis(1100));
    assert_eq!(bench.engine.stats().show(2).unwrap().absence(), "the text has expired");
    assert_eq!([holders(&FRAME), holders(SECRET.as_bytes())].concat(), [] as [std::path::PathBuf; 0]);
    let stash = std::fs::read(bench.folder.path().join("data/stash.db")).unwrap();
    let used = stash.iter().filter(|byte| **byte != 0).count();
    assert!(stash.len() > 50_000 && used < 4000, "freed pages are blank, but {used} bytes are set");
}

#[test]
fn a_burst_that_is_written_together_is_counted_as_if_written_one_by_one() {
    let burst = |bench: Bench| {
        // Each run is asked for twice in a row, until the conversation is given no more such views.
        let call = |n: usize| match n % 5 {
            0 | 1 => shell("cargo test", &passing_run(&format!("run{}", n / 5))),
            _ => shell("nl a.txt", &lines(1..40, |line| format!("{line:6}\tline of call {n}"))),
        };
        let who = |n: usize| Attribution { tool_use_id: Some(n.to_string()), ..session("a") };
        let views: Vec<String> = (0..300).map(|n| bench.engine.post_tool(&who(n), call(n)).unwrap().output).collect();
        let last = bench.engine.stats().show(300).unwrap();
        assert_eq!(last.texts(), Some((&*call(299).content, &*views[299])));
        (views, json!(summary(&bench).total))
    };
    let Bench { engine, folder } = Bench::new();
    let (views, total) = burst(Bench { engine: engine.batching(), folder });
    assert_eq!(total["rerun_views"], 3);
    assert_eq!((views, total), burst(Bench::new()));
}
