//! The SLS export: one line of metrics per call, for a collector that has made the file. It holds no tool text.

use std::env;
use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::Path;

use serde_json::{Map, Value, json};

use super::{Call, Tally};
use crate::protocol::{Attribution, Recoverability};

const METRICS: &str = "before_chars before_tokens after_chars after_tokens chars_saved tokens_saved chars_saved_percent tokens_saved_percent";

pub fn append(path: &Path, who: &Attribution, call: &Call, tally: &Tally) -> io::Result<()> {
    // Opening anything else, such as a pipe that no one reads, could hold the hook up.
    if !path.is_file() {
        return Ok(());
    }
    let view = call.replacement.as_ref();
    let retrievable = view.is_some_and(|view| view.hash.is_some());
    let trace = trace();
    let Value::Object(mut line): Value = json!({
        "component.name": "tokenless",
        "component.version": env!("CARGO_PKG_VERSION"),
        "component.agent_name": who.agent_id,
        "tokenless.operation": call.kind,
        "tokenless.session_id": who.session_id,
        "tokenless.tool_use_id": who.tool_use_id,
        "tokenless.source_pid": std::process::id(),
        "tokenless.trace_id": trace.as_ref().map(|(trace, _)| trace),
        "tokenless.span_id": trace.as_ref().map(|(_, span)| span),
        "tokenless.compression.content_type": view.map(|view| view.content_type),
        "tokenless.compression.content_origin": call.input.map(|input| input.content_origin),
        "tokenless.compression.applied_operations": view.map_or(&[][..], |view| view.techniques),
        "tokenless.compression.recoverability":
            if retrievable { Recoverability::Retrievable } else { Recoverability::Lossless },
        "tokenless.compression.tokenizer_id": tokenless_tokens::TOKENIZER_ID,
    }) else {
        unreachable!("the line is an object")
    };
    let mut figures = json!(tally);
    line.extend(METRICS.split(' ').map(|name| (format!("tokenless.compression.{name}"), figures[name].take())));
    let line: Map<_, _> = line.into_iter().filter(|(_, value)| !value.is_null()).collect();
    // One write, so that the lines of several processes do not mingle.
    OpenOptions::new().append(true).open(path)?.write_all(format!("{}\n", Value::Object(line)).as_bytes())
}

/// The trace and span ids of the first valid W3C `traceparent`.
fn trace() -> Option<(String, String)> {
    ["TOKENLESS_TRACEPARENT", "TRACEPARENT"].into_iter().find_map(|name| {
        let header = env::var(name).ok()?.trim().to_ascii_lowercase();
        let hex = |field: &str, digits| field.len() == digits && field.bytes().all(|byte| byte.is_ascii_hexdigit());
        let id = |field: &str, digits| hex(field, digits) && field.bytes().any(|byte| byte != b'0');
        let fields: Vec<&str> = header.split('-').collect();
        let [version, trace, span, flags, ref more @ ..] = fields[..] else { return None };
        let known = hex(version, 2) && version != "ff" && (version != "00" || more.is_empty());
        (known && id(trace, 32) && id(span, 16) && hex(flags, 2)).then(|| (trace.to_owned(), span.to_owned()))
    })
}
