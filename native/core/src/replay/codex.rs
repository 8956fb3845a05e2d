//! Codex's rollouts, `sessions/YEAR/MONTH/DAY/rollout-*.jsonl`.
//!
//! The adapter can replace only the results of direct MCP calls. The rest count as tool output and save nothing.

use serde_json::{Value, json};

use super::player::{Open, Player, text, texts};

/// The host cuts a longer replacement.
const LIMIT: usize = 9900;
const HEADER_END: &str = "\nOutput:\n";

#[derive(Default)]
pub struct Codex {
    /// Each call's tool and arguments.
    calls: Open<(String, Value)>,
}

impl Codex {
    pub fn read(&mut self, player: &mut Player, line: Value) {
        let item = &line["payload"];
        let (id, name) = (text(&item["call_id"]), text(&item["name"]));
        match (text(&line["type"]), text(&item["type"])) {
            ("session_meta", _) => {
                if let Some(session) = item["session_id"].as_str().or(item["id"].as_str()) {
                    session.clone_into(&mut player.session);
                }
            }
            ("response_item", "function_call") => {
                let arguments = serde_json::from_str(text(&item["arguments"])).unwrap_or_default();
                let server = item["namespace"].as_str().map(|server| format!("{}__", server.trim_end_matches('_')));
                self.calls.add(id, (server.unwrap_or_default() + name, arguments));
            }
            ("response_item", "custom_tool_call") => {
                self.calls.add(id, (name.to_owned(), json!({ "query": item["input"] })));
            }
            ("response_item", "function_call_output" | "custom_tool_call_output") => {
                let (tool, arguments) = self.calls.take(id).unwrap_or_else(|| ("unknown".to_owned(), Value::Null));
                let command = command(&arguments);
                let shown = texts(&item["output"]).join("\n");
                let is_mcp = tool.starts_with("mcp__");
                let header = shown.find(HEADER_END).filter(|_| is_mcp && shown.starts_with("Wall time"));
                let (frame, content) = shown.split_at(header.map_or(0, |at| at + HEADER_END.len()));
                let mut input = player.input(&tool, arguments, content);
                input.command = command;
                input.capabilities.replace_output = is_mcp;
                input.capabilities.max_output_chars = Some(LIMIT);
                input.capabilities.tracks_context = None;
                player.agent = "codex";
                player.identity = Some(id.to_owned());
                player.play(input, frame);
            }
            _ => {}
        }
    }
}

/// The shell line of `exec_command`, of `shell_command`, or of `shell`, which has it last in `bash -lc LINE`.
fn command(arguments: &Value) -> Option<String> {
    let given = arguments.get("cmd").or(arguments.get("command"))?;
    given.as_array().and_then(|words| words.last()).unwrap_or(given).as_str().map(str::to_owned)
}
