//! Claude Code's transcripts, `projects/PROJECT/SESSION.jsonl`, played as its hooks module would see them.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::player::{Open, Player, saved_output, text, texts};
use crate::protocol::{PostToolInput, Status};

/// The tools that the adapter hands over, besides those of MCP servers.
const HANDLED: [&str; 8] = ["Bash", "Read", "Grep", "Glob", "Edit", "MultiEdit", "Write", "NotebookEdit"];

/// Above these sizes the host shows only a preview.
const BASH_LIMIT: usize = 30_000;
const MCP_LIMIT: usize = 50_000;
const PREVIEW_END: &str = "</persisted-output>";

/// The context of subagents in transcripts that do not tell them apart.
const ANY_SUBAGENT: &str = "sidechain";

pub struct ClaudeCode {
    saved_outputs: PathBuf,
    calls: Open<ToolUse>,
    /// The size of each context's latest prompt.
    prompts: FxHashMap<String, u64>,
}

#[derive(Default)]
struct ToolUse {
    tool: String,
    input: Value,
    /// The model's message that made the call.
    batch: Option<String>,
}

impl ClaudeCode {
    pub fn new(transcript: &Path) -> Self {
        let subagents = transcript.ancestors().take(4).find(|folder| folder.ends_with("subagents"));
        let session = subagents.and_then(Path::parent).map_or_else(|| transcript.with_extension(""), Path::to_owned);
        Self { saved_outputs: session.join("tool-results"), calls: Open::default(), prompts: FxHashMap::default() }
    }

    pub fn read(&mut self, player: &mut Player, mut line: Value) {
        let unnamed = if line["isSidechain"] == true { ANY_SUBAGENT } else { "main" };
        let context = line["agentId"].as_str().unwrap_or(unnamed).to_owned();
        player.who.context_id = Some(context.clone());
        if line["subtype"] == "compact_boundary" || line["isCompactSummary"] == true {
            player.forget();
        }
        // As for the adapter, a shorter prompt shows a rewind, or old results that were cleared.
        let usage = &line["message"]["usage"];
        let parts = ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"];
        let prompt = parts.iter().filter_map(|part| usage[part].as_u64()).fold(0, u64::saturating_add);
        if prompt > 0 && self.prompts.insert(context, prompt).is_some_and(|earlier| prompt < earlier) {
            player.forget();
        }

        let Some(Value::Array(blocks)) = line.pointer_mut("/message/content").map(Value::take) else { return };
        for mut block in blocks {
            if block["type"] == "tool_use" {
                let (input, batch) = (block["input"].take(), line["message"]["id"].as_str().map(str::to_owned));
                self.calls.add(text(&block["id"]), ToolUse { tool: text(&block["name"]).to_owned(), input, batch });
            } else if block["type"] == "tool_result" {
                self.play(player, &line, &block);
            }
        }
    }

    fn play(&mut self, player: &mut Player, line: &Value, block: &Value) {
        let id = text(&block["tool_use_id"]);
        let call = self.calls.take(id).unwrap_or_else(|| ToolUse { tool: "unknown".to_owned(), ..ToolUse::default() });
        player.agent = "claude-code";
        if let Some(session) = line["sessionId"].as_str() {
            session.clone_into(&mut player.session);
        }
        let shown = texts(&block["content"]);
        for (index, content) in shown.iter().enumerate() {
            let mut input = player.input(&call.tool, call.input.clone(), content);
            input.batch.clone_from(&call.batch);
            input.capabilities.replace_output = HANDLED.contains(&&*call.tool) || call.tool.starts_with("mcp__");
            input.capabilities.tracks_context =
                Some(shown.len() == 1 && player.who.context_id.as_deref() != Some(ANY_SUBAGENT));
            let mut frame = if block["is_error"] == true { take_failure(&mut input) } else { String::new() };
            if let Some(end) = input.content.rfind(PREVIEW_END).filter(|_| content.starts_with("<persisted-output>")) {
                frame = input.content.split_off(end + PREVIEW_END.len());
                self.unspill(player, &mut input, &line["toolUseResult"]);
            }
            player.identity = line["uuid"].as_str().map(|uuid| format!("{uuid} {id} {index}"));
            player.play(input, &frame);
        }
    }

    fn unspill(&self, player: &Player, input: &mut PostToolInput, record: &Value) {
        let whole = match texts(record) {
            texts if texts.is_empty() => saved_output(&self.saved_outputs, &record["persistedOutputPath"]),
            texts => Some(texts.join("\n")),
        };
        let limit = if input.command.is_some() { BASH_LIMIT } else { MCP_LIMIT };
        match whole {
            Some(whole) => player.unspill(input, whole, limit),
            None => input.capabilities.replace_output = false,
        }
    }
}

/// Marks a result as failed, and takes off the host's `Exit code N` line. A command without one never ran.
fn take_failure(input: &mut PostToolInput) -> String {
    input.status = Status::Error;
    if input.command.is_none() {
        return String::new();
    }
    let first = input.content.split_inclusive('\n').next().unwrap_or_default();
    input.exit_code = first.strip_prefix("Exit code ").and_then(|code| code.trim_end().parse().ok());
    if input.exit_code.is_none() {
        input.status = Status::Denied;
        return String::new();
    }
    input.content.drain(..first.len()).collect()
}
