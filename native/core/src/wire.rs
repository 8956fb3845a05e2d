//! Protocol v2 as JSON: reads a request, has the engine answer it, and writes the reply.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::protocol::*;
use crate::{Engine, Error, Result, guard};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a request object")]
struct Request<Input> {
    protocol_version: u64,
    operation: Operation,
    attribution: Attribution,
    input: Input,
}

#[derive(Serialize)]
struct Reply<'a, T> {
    protocol_version: u8,
    operation: Operation,
    attribution: &'a Attribution,
    result: T,
}

/// Answers one request.
pub fn answer(engine: &Engine, request: &str) -> Result<String> {
    if request.len() > MAX_INPUT_BYTES {
        return Err(Error::TooLarge);
    }
    let request = request.strip_prefix('\u{feff}').unwrap_or(request);
    // Nearly every request is a well-formed `post_tool`, which takes one reading where the others take two.
    if let Ok(Request { protocol_version, operation: operation @ Operation::PostTool, attribution, input }) =
        serde_json::from_str(request)
        && protocol_version == u64::from(PROTOCOL_VERSION)
    {
        let request = Request { protocol_version, operation, attribution, input: () };
        return guard(|| request.reply(engine.post_tool(&request.attribution, input)?));
    }
    let request: Request<&RawValue> = parse("", request)?;
    if request.protocol_version != u64::from(PROTOCOL_VERSION) {
        return Err(Error::Invalid(format!("protocol_version: expected 2, found {}", request.protocol_version)));
    }
    let (who, input) = (&request.attribution, request.input.get());
    guard(|| match request.operation {
        Operation::PostTool => match parse("input", input) {
            Ok(input) => request.reply(engine.post_tool(who, input)?),
            Err(error) => pass_ill_formed(engine, &request).unwrap_or(Err(error)),
        },
        Operation::PreTool => request.reply(engine.pre_tool(parse("input", input)?)?),
        Operation::BeforeModel => request.reply(engine.before_model(who, parse("input", input)?)?),
        Operation::Retrieve => request.reply(engine.retrieve(who, &parse("input", input)?)?),
        Operation::ContextReset => {
            let empty: Empty = parse("input", input)?;
            engine.context_reset(who);
            request.reply(empty)
        }
    })
}

/// The line that stands for a failed request.
pub fn failure(error: &Error) -> String {
    serde_json::json!({ "error": { "code": error.code(), "message": error.to_string() } }).to_string()
}

/// Reads JSON into a type; an error names the field, below `root`.
pub fn parse<'a, T: Deserialize<'a>>(root: &str, json: &'a str) -> Result<T> {
    serde_json::from_str(json).map_err(|error| {
        // Tracking the path is slow, so it is done only on a second reading.
        let tracked = serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_str(json));
        let path = tracked.err().map(|error| error.path().to_string()).unwrap_or_default();
        let field: String = format!("{root}.{path}").trim_matches(['.', '?']).chars().take(120).collect();
        Error::Invalid(format!("{}: {error}", if field.is_empty() { "request" } else { &field }))
    })
}

pub fn to_json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(|error| Error::Internal(error.to_string()))
}

impl<Input> Request<Input> {
    fn reply(&self, result: impl Serialize) -> Result<String> {
        let (operation, attribution) = (self.operation, &self.attribution);
        to_json(&Reply { protocol_version: PROTOCOL_VERSION, operation, attribution, result })
    }
}

/// JavaScript hosts cut strings between the halves of a surrogate pair. No Rust string can hold such text, so it goes
/// back exactly as it came. Gives `None` if lone surrogates are not what is wrong with the input.
fn pass_ill_formed(engine: &Engine, request: &Request<&RawValue>) -> Option<Result<String>> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?i-u)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})";
        Regex::new(pattern).expect("the pattern is valid")
    });
    #[derive(Deserialize)]
    struct Untouched<'a> {
        #[serde(borrow)]
        content: &'a RawValue,
    }
    let raw = request.input.get();
    let mended = ESCAPE.replace_all(raw, |found: &Captures| found.get(1).map_or(&found[0], |_| r"\ufffd").to_owned());
    let mut input: PostToolInput = serde_json::from_str(&mended).ok()?;
    let Untouched { content } = serde_json::from_str(raw).ok()?;
    input.capabilities.replace_output = false;
    Some(engine.post_tool(&request.attribution, input).and_then(|result| {
        let reply = request.reply(PostToolResult { output: String::new(), ..result })?;
        Ok(reply.replacen(r#""output":"""#, &format!(r#""output":{}"#, content.get()), 1))
    }))
}
