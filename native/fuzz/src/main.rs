//! One fuzz target for each parser, chosen by the variable `PARSER`. `scripts/fuzz.mjs` runs them.
//!
//! Any panic ends the run, also one that the pipeline would have caught.

#![no_main]

use std::sync::LazyLock;

use serde::de::IgnoredAny;
use serde_json::Value;
use tokenless_core::command::{ShellLine, is_plain_retrieval};
use tokenless_core::marker::Hash;
use tokenless_core::protocol::*;
use tokenless_core::replay::replay;
use tokenless_core::select::Selector;
use tokenless_core::{Engine, Settings, count_tokens, wire};

static FULL: LazyLock<Engine> = LazyLock::new(|| Engine::rehearsal(settings(false)).unwrap());
static LOSSLESS: LazyLock<Engine> = LazyLock::new(|| Engine::rehearsal(settings(true)).unwrap());

static CHECK: LazyLock<fn(&str)> = LazyLock::new(|| match std::env::var("PARSER").unwrap_or_default().as_str() {
    "shell" => shell,
    "output" => output,
    "git" => git,
    "files" => files,
    "json" => json,
    "table" => table,
    "html" => html,
    "schema" => schema,
    "request" => request,
    "tokens" => tokens,
    "transcript" => transcript,
    other => panic!("PARSER is {other:?}"),
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| CHECK(&String::from_utf8_lossy(bytes)));

fn settings(lossless_only: bool) -> Settings {
    let data_dir = Some(std::env::temp_dir().join("tokenless-fuzz-never-made"));
    Settings { lossless_only, data_dir, ..Settings::default() }
}

fn who() -> Attribution {
    Attribution { session_id: Some("fuzz".to_owned()), ..Attribution::default() }
}

/// What a new conversation reads for a command's output.
fn post(engine: &Engine, command: &str, text: &str) -> PostToolResult {
    engine.context_reset(&who());
    post_again(engine, command, text)
}

fn post_again(engine: &Engine, command: &str, text: &str) -> PostToolResult {
    let mut input = PostToolInput::of_command(Some(command.to_owned()), text.to_owned(), Some(1));
    input.capabilities.tracks_context = Some(true);
    let result = engine.post_tool(&who(), input).unwrap();
    assert!(result.output == text || result.after_tokens < result.before_tokens, "a view is smaller");
    for key in &result.stash_keys {
        assert!(result.output.contains(key) && key == Hash::of(text).as_str(), "a view names its original");
    }
    result
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

fn is_json(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok()
}

fn shell(line: &str) {
    let read = ShellLine::read(line);
    assert!(!is_plain_retrieval(line) || read.is_retrieval && read.programs.len() <= 1 && !read.diverts_output);
}

fn output(text: &str) {
    let line = "Zanzibar quorum was not reached";
    let (before, after) = text.split_at(text.floor_char_boundary(text.len() / 2));
    let text = format!("{before}\n\n{line}\n\n{after}");
    let view = post(&FULL, "make check", &text).output;
    let holders = ["library frame", "source line", "lock file", "generated"];
    assert!(view.contains(line) || holders.iter().any(|gap| view.contains(gap)), "an unfamiliar line stays:\n{view}");
    post_again(&FULL, "make check", &text);
}

fn git(text: &str) {
    let view = post(&FULL, "git diff; git blame a", text);
    let is_summarised = view.applied_operations.contains(&Technique::LockFileSummary);
    if view.content_type == Some(ContentType::Diff) && !is_summarised && !text.contains(['\x1b', '\r']) {
        let hunks = text.split("\n@@ -1,900 +1,900 @@\n").skip(1);
        for line in hunks.flat_map(|hunk| hunk.lines().take_while(|line| line.starts_with(['+', '-', ' ']))) {
            assert!(view.output.contains(line), "{line:?} is not in\n{}", view.output);
        }
    }
}

fn files(text: &str) {
    assert_eq!(post(&FULL, "cat a.txt", text).output, text);
    let view = post(&FULL, "nl a.txt", text).output;
    assert!(view.lines().map(str::trim_start).eq(text.lines().map(str::trim_start)), "only padding goes:\n{view}");
    post_again(&FULL, "nl a.txt", text);
    post(&FULL, "grep -rn 'a\\|b' .", text);
    for command in ["grep -rn a .", "find ."].into_iter().filter(|_| !text.contains('\x1b')) {
        let view = post(&LOSSLESS, command, text).output;
        for word in words(text) {
            assert!(view.contains(word), "{command} lost {word:?}:\n{view}");
        }
    }
}

fn json(text: &str) {
    let options = ResponseOptions { recovery: Some(Recovery::None {}), ..Default::default() };
    if let Ok(result) = FULL.compress_response(&who(), text, &options)
        && let Ok(value) = serde_json::from_str(text)
    {
        assert_eq!(unfolded(serde_json::from_str(&result.output).unwrap()), unfolded(value));
        let limit = Some(text.len() % 9);
        let options = ResponseOptions { truncate_strings_at: limit, truncate_arrays_at: limit, ..Default::default() };
        assert!(is_json(&FULL.compress_response(&who(), text, &options).unwrap().output));
    }
    post(&FULL, "./query", text);
}

/// JSON inside strings may be written more compactly.
fn unfolded(value: Value) -> Value {
    match value {
        Value::String(text) => serde_json::from_str(&text).map_or(text.into(), |inner| vec![unfolded(inner)].into()),
        Value::Array(items) => items.into_iter().map(unfolded).collect(),
        Value::Object(members) => members.into_iter().map(|(key, value)| (key, unfolded(value))).collect(),
        _ => value,
    }
}

fn table(text: &str) {
    let view = post(&LOSSLESS, "./export", text);
    if view.content_type == Some(ContentType::Tabular) {
        assert!(words(&view.output).eq(words(text)), "every cell stays:\n{}", view.output);
    }
    post(&FULL, "./export", text);
}

fn html(text: &str) {
    let sentence = "Zanzibar quorum was not reached. ".repeat(6);
    let page = format!("<!doctype html><style>{}</style><p>{sentence}</p>{text}", "a{b:c}".repeat(100));
    let view = post(&FULL, "curl -s https://example.org", &page).output;
    assert!(view.contains("Zanzibar") || view.contains("Original: "), "a gap is declared:\n{view}");
}

fn schema(text: &str) {
    for truncate in [false, true] {
        let options = SchemaOptions { truncate: Some(truncate), ..Default::default() };
        if let Ok(result) = FULL.compress_schema(&who(), text, &options) {
            assert!(result.output == text || is_json(&result.output) && result.after_tokens < result.before_tokens);
        }
    }
}

/// A request, and then the lines of a selector and the text that it selects from.
fn request(text: &str) {
    if let Ok(reply) = wire::answer(&FULL, text) {
        assert!(is_json(&reply), "{reply}");
    }
    let _ = Hash::parse(text);
    let Some((selector, original)) = text.split_once('\n').filter(|(selector, _)| selector.len() < 40) else { return };
    let (given, max_chars) = (Some(selector), Some(text.len() % 300));
    let lines = Selector { lines: given, max_chars, ..Selector::default() };
    let path = Selector { path: given, ..Selector::default() };
    for selector in [lines, path, Selector { grep: given, context: 1, max_chars, ..Selector::default() }] {
        let _ = selector.apply(original.to_owned());
    }
}

/// The text is a transcript of JSON lines, and its last line is also a part in OpenCode's store.
fn transcript(text: &str) {
    let folder = std::env::temp_dir().join(format!("tokenless-fuzz-{}", std::process::id()));
    let part = text.lines().next_back().unwrap_or_default();
    for (name, text) in [("a.jsonl", text), ("storage/message/s/m.json", "{}"), ("storage/part/m/p.json", part)] {
        std::fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
        std::fs::write(folder.join(name), text).unwrap();
    }
    let found = replay(settings(false), std::slice::from_ref(&folder), 1, |_, _| {}).unwrap();
    std::fs::remove_dir_all(folder).unwrap();
    assert!(found.unreadable.is_empty(), "a bad line is skipped: {:?}", found.unreadable);
}

fn tokens(text: &str) {
    assert_eq!(count_tokens(text), tiktoken_rs::o200k_base_singleton().encode_ordinary(text).len());
}
