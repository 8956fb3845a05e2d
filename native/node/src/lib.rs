//! The Node-API binding: argument conversion only. `js/addon.ts` declares what it exports.
//!
//! Requests and replies cross as JSON. A tool result's text crosses beside its request, which saves escaping it both
//! ways. Every entry catches panics, and an error's message starts with its code and a colon.

mod direct;
pub mod hook;

use std::path::PathBuf;
use std::sync::Arc;

use napi::bindgen_prelude::AsyncTask;
use napi::{Env, Task};
use napi_derive::napi;
use serde::Deserialize;
use tokenless_core::protocol::{Attribution, Disposition, PostToolInput};
use tokenless_core::{Error, Settings, command, guard, marker, wire};

fn call<T>(work: impl FnOnce() -> Result<T, Error>) -> napi::Result<T> {
    guard(work).map_err(|error| napi::Error::from_reason(format!("{}: {error}", error.code())))
}

#[napi(catch_unwind)]
pub fn main(args: Vec<String>) -> u32 {
    tokenless_cli::main(args.into_iter().map(Into::into)).into()
}

#[napi(catch_unwind)]
pub fn version() -> &'static str {
    env!("CARGO_PKG_VERSION")
}

#[napi(catch_unwind)]
pub fn settle() {
    tokenless_core::stats::settle();
}

#[napi(catch_unwind)]
pub fn count_tokens(text: String) -> u32 {
    tokenless_core::count_tokens(&text) as u32
}

#[napi(catch_unwind)]
pub fn is_plain_retrieval(line: String) -> bool {
    command::is_plain_retrieval(&line)
}

#[napi(catch_unwind)]
pub fn markers_in(text: String) -> Vec<String> {
    marker::markers_in(&text).map(|hash| hash.to_string()).collect()
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Options {
    #[serde(default)]
    settings: serde_json::Map<String, serde_json::Value>,
    #[serde(rename = "toolCategories")]
    tool_categories: Option<PathBuf>,
}

#[napi]
pub struct Engine(Arc<tokenless_core::Engine>);

#[napi]
impl Engine {
    #[napi(constructor)]
    pub fn new(options: String) -> napi::Result<Self> {
        call(|| {
            let options: Options = wire::parse("options", &options)?;
            let engine =
                tokenless_core::Engine::new(Settings::load(options.settings)?, options.tool_categories.as_deref())?;
            Ok(Self(Arc::new(engine.batching())))
        })
    }

    /// If no thread can be had, the first call does the work.
    #[napi]
    pub fn warm_up(&self) {
        let engine = self.0.clone();
        let _ = std::thread::Builder::new().spawn(move || engine.warm_up());
    }

    /// As JSON.
    #[napi]
    pub fn origin_of(&self, tool: String) -> napi::Result<String> {
        call(|| wire::to_json(&self.0.categories.origin_of(&tool)))
    }

    /// As JSON, with the stores' paths filled in.
    #[napi]
    pub fn settings(&self) -> napi::Result<String> {
        let settings = &self.0.settings;
        let (stash_db, stats_db) = (settings.stash_path(), settings.stats_path());
        call(|| wire::to_json(&Settings { stash_db, stats_db, ..settings.clone() }))
    }

    /// As JSON.
    #[napi]
    pub fn health(&self) -> napi::Result<String> {
        call(|| wire::to_json(&self.0.health()))
    }

    #[napi]
    pub fn run(&self, request: String, content: Option<String>) -> napi::Result<Answer> {
        Job { engine: self.0.clone(), request, content }.compute()
    }

    /// `run` on a worker thread.
    #[napi]
    pub fn spawn(&self, request: String, content: Option<String>) -> AsyncTask<Job> {
        AsyncTask::new(Job { engine: self.0.clone(), request, content })
    }

    /// One of the operations on a text by itself, on a worker thread.
    #[napi]
    pub fn convert(&self, request: String, text: String) -> AsyncTask<direct::Job> {
        AsyncTask::new(direct::Job { engine: self.0.clone(), request, text })
    }
}

#[napi(object, object_from_js = false)]
pub struct Answer {
    pub json: String,
    /// The view of a `content` that crossed by itself, if one was applied.
    pub output: Option<String>,
}

/// A whole protocol request, or the attribution and input of a `post_tool` beside its `content`.
pub struct Job {
    engine: Arc<tokenless_core::Engine>,
    request: String,
    content: Option<String>,
}

#[derive(Deserialize)]
struct PostTool {
    attribution: Attribution,
    input: PostToolInput,
}

impl Task for Job {
    type Output = Answer;
    type JsValue = Answer;

    fn compute(&mut self) -> napi::Result<Answer> {
        call(|| {
            let Some(content) = self.content.take() else {
                return Ok(Answer { json: wire::answer(&self.engine, &self.request)?, output: None });
            };
            let PostTool { attribution, input } = wire::parse("", &self.request)?;
            let mut result = self.engine.post_tool(&attribution, PostToolInput { content, ..input })?;
            let output =
                Some(std::mem::take(&mut result.output)).filter(|_| result.disposition == Disposition::Applied);
            Ok(Answer { json: wire::to_json(&result)?, output })
        })
    }

    fn resolve(&mut self, _: Env, answer: Answer) -> napi::Result<Answer> {
        Ok(answer)
    }
}
