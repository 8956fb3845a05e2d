//! `before_model`: smaller tool definitions, the markers that the model can see, and a tool to retrieve them with.

use std::collections::BTreeSet;

use bumpalo::Bump;
use serde_json::{Value, json};

use crate::compress::{json, schema};
use crate::direct::slot;
use crate::marker::{Hash, markers_in};
use crate::pipeline::deliver::deliver;
use crate::protocol::*;
use crate::stats::{Call, CallKind, Replacement};
use crate::{Engine, Result, guard};

impl Engine {
    pub fn before_model(&self, who: &Attribution, input: BeforeModelInput) -> Result<BeforeModelResult> {
        let BeforeModelInput { mut tools, visible_context, capabilities } = input;
        let BeforeModelCapabilities { replace_tools, recovery } = capabilities;
        if replace_tools {
            self.compress_tools(who, &mut tools, &recovery);
        }
        let mut markers = BTreeSet::new();
        tools.iter().chain([&visible_context]).for_each(|value| collect_markers(value, &mut markers));
        if let Recovery::Tool { name } = &recovery
            && replace_tools
            && !markers.is_empty()
            && !tools.iter().any(|tool| declares(tool, name.as_str()))
        {
            tools.push(retrieve_tool(name.as_str(), &tools));
        }
        Ok(BeforeModelResult { tools, visible_markers: markers.iter().map(Hash::to_string).collect() })
    }

    /// Each tool is an original of its own. So it comes out the same whatever others are sent with it, which keeps
    /// prompt caches valid, and a retrieval costs one tool's tokens.
    fn compress_tools(&self, who: &Attribution, tools: &mut [Value], recovery: &Recovery) {
        let (mut original, mut text) = (String::new(), String::new());
        let (mut original_tokens, mut tokens) = (0, 0);
        for tool in tools {
            let json = tool.to_string();
            let (arena, slot) = (Bump::new(), slot(who, &json, recovery));
            let smaller = guard(|| {
                let tree = json::parse_one(&arena, &json)?;
                let truncate = self.settings.schema_truncation_enabled;
                Ok(deliver(self, &slot, |may_omit| Some(schema::view(&arena, tree, may_omit && truncate))).ok())
            });
            let Ok(Some(smaller)) = smaller else { continue };
            let Ok(value) = serde_json::from_str(&smaller.text) else { continue };
            if self.settings.compression_enabled {
                *tool = value;
            }
            original.extend([&json, "\n"]);
            text.extend([&smaller.text, "\n"]);
            original_tokens += slot.original_tokens();
            tokens += smaller.tokens;
        }
        if !original.is_empty() {
            let (content_type, techniques) = (ContentType::Json, &[Technique::SchemaCompression]);
            let replacement = Some(Replacement { text: &text, tokens, content_type, techniques, hash: None });
            let kind = CallKind::Schema;
            self.record(who, &Call { kind, original: &original, original_tokens, replacement, ..Call::default() });
        }
    }
}

fn collect_markers(value: &Value, markers: &mut BTreeSet<Hash>) {
    match value {
        Value::String(text) => markers.extend(markers_in(text)),
        Value::Array(items) => items.iter().for_each(|item| collect_markers(item, markers)),
        Value::Object(members) => members.values().for_each(|member| collect_markers(member, markers)),
        _ => {}
    }
}

const GEMINI_KEYS: [&str; 2] = ["functionDeclarations", "function_declarations"];

fn declares(tool: &Value, name: &str) -> bool {
    let grouped = GEMINI_KEYS.iter().filter_map(|key| tool[key].as_array()).flatten();
    grouped.chain([tool, &tool["function"]]).any(|tool| tool["name"] == name)
}

/// The declaration of the retrieve tool, in the shape of the other tools.
fn retrieve_tool(name: &str, others: &[Value]) -> Value {
    let text = |description: &str| json!({ "type": "string", "description": description });
    let parameters = json!({
        "type": "object",
        "properties": {
            "hash_or_marker": text("The <<tokenless:HASH>> marker of a shortened result"),
            "lines": text("Only these lines, as A-B"),
            "grep": text("Only the lines that match this regular expression"),
            "path": text("Only this JSONPath of a JSON original"),
        },
        "required": ["hash_or_marker"],
    });
    let description = "Gives the original of a shortened result. Ask for a part where you can.";
    let tool = |key: &str| json!({ "name": name, "description": description, key: parameters });
    let has = |key: &&str| others.iter().any(|other| other.get(key).is_some());
    if let Some(key) = GEMINI_KEYS.into_iter().find(has) {
        return json!({ key: [tool("parameters")] });
    }
    match ["input_schema", "inputSchema", "parameters"].into_iter().find(has) {
        Some(key) if others.iter().any(|other| other["type"] == "function") => {
            json!({ "type": "function", "name": name, "description": description, key: parameters })
        }
        Some(key) => tool(key),
        None => json!({ "type": "function", "function": tool("parameters") }),
    }
}
