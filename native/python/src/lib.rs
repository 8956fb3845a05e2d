//! The PyO3 binding: argument conversion only. `anolisa_tokenless/_native.pyi` declares what it exports.
//!
//! Requests and replies cross as JSON, and a tool's text crosses beside them, unescaped. Every entry releases the GIL
//! while the core works, and turns an error or a panic into a `TokenlessError`.

use pyo3::prelude::*;
use serde::Deserialize;
use tokenless_core::marker::{self, Hash};
use tokenless_core::protocol::*;
use tokenless_core::select::Selector;
use tokenless_core::stats::{DiffOptions, DiffScope, Filter};
use tokenless_core::wire::{self, parse, to_json};
use tokenless_core::{Result, Settings, guard};

pyo3::import_exception!(anolisa_tokenless._errors, TokenlessError);

fn detached<T: Send>(py: Python, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    py.detach(|| guard(work)).map_err(|error| TokenlessError::new_err((error.to_string(), error.code())))
}

/// A result as JSON, and its output where that is not the text that came in.
type Answer = (String, Option<String>);

fn take_output(output: &mut String, disposition: Disposition) -> Option<String> {
    Some(std::mem::take(output)).filter(|_| disposition == Disposition::Applied)
}

fn answer(mut result: Compressed) -> Result<Answer> {
    let output = take_output(&mut result.output, result.disposition);
    Ok((to_json(&result)?, output))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Part {
    lines: Option<String>,
    grep: Option<String>,
    context: usize,
    path: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "snake_case")]
enum Query {
    Summary(Filter),
    List { limit: u32 },
    Show { record_id: i64 },
    Diff { scope: DiffScope, options: DiffOptions },
    Compare { baseline: String, tokenless: String, limit: Option<u32> },
}

#[pyclass(frozen, module = "anolisa_tokenless._native")]
struct Engine(tokenless_core::Engine);

#[pymethods]
impl Engine {
    #[new]
    fn new(py: Python, settings: &str) -> PyResult<Self> {
        detached(py, || Ok(Self(tokenless_core::Engine::new(Settings::load(parse("settings", settings)?)?, None)?)))
    }

    fn settings(&self, py: Python) -> PyResult<String> {
        let settings = &self.0.settings;
        let (data_dir, stash_db, stats_db) = (settings.data_folder(), settings.stash_path(), settings.stats_path());
        detached(py, || to_json(&Settings { data_dir, stash_db, stats_db, ..settings.clone() }))
    }

    fn origin_of(&self, py: Python, tool_name: &str) -> PyResult<String> {
        detached(py, || to_json(&self.0.categories.origin_of(tool_name)))
    }

    fn request(&self, py: Python, request: &str) -> PyResult<String> {
        detached(py, || wire::answer(&self.0, request))
    }

    fn post_tool(&self, py: Python, who: &str, content: String, input: &str) -> PyResult<Answer> {
        detached(py, || {
            let input = PostToolInput { content, ..parse("", input)? };
            let mut result = self.0.post_tool(&parse("attribution", who)?, input)?;
            let output = take_output(&mut result.output, result.disposition);
            Ok((to_json(&result)?, output))
        })
    }

    fn compress_response(&self, py: Python, who: &str, text: &str, options: &str) -> PyResult<Answer> {
        detached(py, || answer(self.0.compress_response(&parse("attribution", who)?, text, &parse("", options)?)?))
    }

    fn compress_schema(&self, py: Python, who: &str, text: &str, options: &str) -> PyResult<Answer> {
        detached(py, || answer(self.0.compress_schema(&parse("attribution", who)?, text, &parse("", options)?)?))
    }

    fn compress_toon(&self, py: Python, who: &str, text: &str, options: &str) -> PyResult<Answer> {
        detached(py, || answer(self.0.compress_toon(&parse("attribution", who)?, text, &parse("", options)?)?))
    }

    fn decompress_toon(&self, py: Python, text: &str) -> PyResult<String> {
        detached(py, || self.0.decompress_toon(text))
    }

    fn fetch(&self, py: Python, who: &str, hash_or_marker: &str, part: &str) -> PyResult<String> {
        detached(py, || {
            let Part { lines, grep, context, path } = parse("", part)?;
            let (lines, grep, path) = (lines.as_deref(), grep.as_deref(), path.as_deref());
            let selector = Selector { lines, grep, context, path, max_chars: None };
            self.0.fetch(&parse("attribution", who)?, &Hash::parse(hash_or_marker)?, &selector)
        })
    }

    fn query(&self, py: Python, query: &str) -> PyResult<String> {
        detached(py, || {
            let stats = self.0.stats();
            match parse("", query)? {
                Query::Summary(filter) => to_json(&stats.summary(&filter)?),
                Query::List { limit } => to_json(&stats.list(limit)?),
                Query::Show { record_id } => to_json(&stats.show(record_id)?),
                Query::Diff { scope, options } => to_json(&stats.diff(scope, &options)?),
                Query::Compare { baseline, tokenless, limit } => to_json(&stats.compare(&baseline, &tokenless, limit)?),
            }
        })
    }
}

#[pyfunction]
fn count_tokens(py: Python, text: &str) -> PyResult<usize> {
    detached(py, || Ok(tokenless_core::count_tokens(text)))
}

#[pyfunction]
fn markers_in(py: Python, text: &str) -> PyResult<Vec<String>> {
    detached(py, || Ok(marker::markers_in(text).map(|hash| hash.to_string()).collect()))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Engine, count_tokens, markers_in};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
