//! JSON, tables, web pages and tool schemas.

mod direct;
mod hostile;
mod html;
mod json;
mod properties;
mod reader;
mod schema;
mod table;

use serde_json::{Value, json};
use tokenless_core::Settings;
use tokenless_core::protocol::PostToolResult;

use crate::harness::{Bench, tool};

/// An MCP tool's result.
fn api(output: &str) -> PostToolResult {
    Bench::new().post(tool("mcp__service__list", json!({}), output))
}

fn lossless(output: &str) -> String {
    let bench = Bench::with(Settings { lossless_only: true, ..Settings::default() });
    bench.post(tool("mcp__service__list", json!({}), output)).output
}

/// Records in which nothing stands out.
fn parcels(count: usize) -> Vec<Value> {
    let parcel = |n: usize| {
        let depot = ["Leeds", "Lyon", "Graz"][n % 3];
        json!({ "id": 7000 + n, "label": format!("parcel-{n}"), "depot": depot, "state": "stored", "grams": 500 + n * 37 % 101 })
    };
    (0..count).map(parcel).collect()
}

fn pretty(value: impl Into<Value>) -> String {
    format!("{:#}", value.into())
}

#[track_caller]
fn assert_shows(view: &str, facts: &[&str]) {
    for fact in facts {
        assert!(view.contains(fact), "{fact:?} is not in\n{view}");
    }
}

#[track_caller]
fn assert_hides(view: &str, noise: &[&str]) {
    for noise in noise {
        assert!(!view.contains(noise), "{noise:?} is in\n{view}");
    }
}
