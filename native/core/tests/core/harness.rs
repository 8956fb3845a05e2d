//! An engine on a scratch folder that checks the promises on every result that goes through it.

use proptest::test_runner::{Config, RngSeed};
use tempfile::TempDir;
use tokenless_core::marker::Hash;
use tokenless_core::protocol::*;
use tokenless_core::select::Selector;
use tokenless_core::{Engine, Settings, count_tokens};

pub struct Bench {
    pub engine: Engine,
    pub folder: TempDir,
}

impl Bench {
    pub fn new() -> Self {
        Self::with(Settings::default())
    }

    pub fn with(settings: Settings) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let settings = Settings { data_dir: Some(folder.path().join("data")), sls_enabled: false, ..settings };
        Self { engine: Engine::new(settings, None).unwrap(), folder }
    }

    pub fn post(&self, input: PostToolInput) -> PostToolResult {
        self.post_as(&session("test"), input)
    }

    pub fn post_as(&self, who: &Attribution, input: PostToolInput) -> PostToolResult {
        let original = input.content.clone();
        let result = self.engine.post_tool(who, input).unwrap();
        if result.disposition != Disposition::Applied {
            assert!(result.output == original, "a result that was not applied is the original");
            return result;
        }
        assert_eq!(result.after_tokens, count_tokens(&result.output));
        assert!(result.after_tokens < count_tokens(&original), "a view is smaller");
        assert_eq!(result.recoverability == Recoverability::Retrievable, !result.stash_keys.is_empty());
        for key in &result.stash_keys {
            assert!(result.output.contains(key), "a view names its hash");
            assert!(self.fetch(key).unwrap() == original, "the hash gives the original back");
        }
        result
    }

    pub fn fetch(&self, key: &str) -> tokenless_core::Result<String> {
        self.engine.fetch(&Attribution::default(), &Hash::parse(key)?, &Selector::default())
    }
}

pub fn session(id: &str) -> Attribution {
    Attribution { agent_id: "test".to_owned(), session_id: Some(id.to_owned()), ..Attribution::default() }
}

pub fn shell(command: &str, output: &str) -> PostToolInput {
    PostToolInput::of_command(Some(command.to_owned()), output.to_owned(), None)
}

pub fn tool(name: &str, arguments: serde_json::Value, output: &str) -> PostToolInput {
    let content_origin = tokenless_core::categories::Categories::default().origin_of(name);
    PostToolInput {
        tool_name: name.to_owned(),
        content_origin,
        command: None,
        arguments: Some(arguments),
        ..shell("", output)
    }
}

/// What the model reads for a shell command's output.
pub fn view(command: &str, output: &str) -> String {
    Bench::new().post(shell(command, output)).output
}

pub fn lines(range: impl IntoIterator<Item = usize>, line: impl Fn(usize) -> String) -> String {
    range.into_iter().map(|n| line(n) + "\n").collect()
}

/// A Cargo test run that compresses well; `salt` makes it unlike any other.
pub fn passing_run(salt: &str) -> String {
    let tests = lines(1..=40, |n| format!("test parser::{salt}::case_{n} ... ok"));
    format!("running 40 tests\n{tests}\ntest result: ok. 40 passed; 0 failed\n")
}

/// Quick and the same on every run, unless `PROPTEST_CASES` and `PROPTEST_RNG_SEED` say otherwise.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
