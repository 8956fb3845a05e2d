//! Plays one conversation's tool results through the pipeline, and adds what became of them to the findings.

use std::hash::BuildHasher;
use std::path::Path;

use rustc_hash::FxBuildHasher;
use serde_json::Value;
use tokenless_tokens::count;

use super::sources::Source;
use super::{Example, Stage, Unhandled};
use crate::command::ShellLine;
use crate::memory::MAX_IDLE;
use crate::protocol::*;
use crate::stats::{Call, Replacement, Tally, kind_of};
use crate::store::calls::Labels;

/// How many unchanged results are named for each reason, so that file text does not hide the rest.
const UNHANDLED_KEPT: usize = 5;
const SUBJECT_CHARS: usize = 200;

/// The command line of a smaller result is not read again just to name its program.
const NAMED_FROM_TOKENS: i64 = 500;

/// The readers keep the public fields up to date as they go.
pub struct Player<'a> {
    pub stage: &'a Stage<'a>,
    pub agent: &'static str,
    pub session: String,
    /// Milliseconds since the Unix epoch.
    pub at: i64,
    /// What tells the next result from all others but its copies, if anything does.
    pub identity: Option<String>,
    /// Its session is the source's number, so that two files of one conversation share no memory.
    pub who: Attribution,
    last_played: Option<i64>,
}

impl<'a> Player<'a> {
    pub fn new(stage: &'a Stage<'a>, number: usize, source: &Source) -> Self {
        let modified = source.path.metadata().and_then(|file| file.modified()).ok();
        let modified = modified.and_then(|time| jiff::Timestamp::try_from(time).ok()).unwrap_or_default();
        Self {
            stage,
            agent: "other",
            session: source.path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            at: modified.as_millisecond(),
            identity: None,
            who: Attribution { session_id: Some(number.to_string()), ..Attribution::default() },
            last_played: None,
        }
    }

    /// A successful result, from an adapter that tracks the context and offers retrieval through the shell.
    pub fn input(&self, tool: &str, arguments: Value, content: &str) -> PostToolInput {
        let content_origin = self.stage.engine.categories.origin_of(tool);
        let command = arguments["command"].as_str().filter(|_| content_origin == ContentOrigin::CommandOutput);
        let mut input = PostToolInput::of_command(command.map(str::to_owned), content.to_owned(), None);
        input.capabilities.tracks_context = Some(true);
        PostToolInput { tool_name: tool.to_owned(), content_origin, arguments: Some(arguments), ..input }
    }

    /// Where the host showed only a preview, offers the whole output instead, as the adapters do.
    pub fn unspill(&self, input: &mut PostToolInput, whole: String, max_chars: usize) {
        input.host_tokens = Some(count(&input.content));
        input.content = whole;
        input.capabilities.max_output_chars = Some(max_chars);
    }

    /// `frame` is what the host says around the result, which no view replaces.
    pub fn play(&mut self, input: PostToolInput, frame: &str) {
        // Context memory forgets after a pause, but by a clock that does not run in a replay.
        let pause = self.last_played.replace(self.at).map_or(0, |last| self.at.saturating_sub(last));
        if pause > MAX_IDLE.as_millis() as i64 {
            self.forget();
        }
        let Ok(result) = self.stage.engine.post_tool(&self.who, input.clone()) else { return self.skip_line() };
        let techniques = &result.applied_operations;
        let content_type = result.content_type.filter(|_| result.disposition == Disposition::Applied);
        let (text, tokens) = (&*result.output, result.after_tokens);
        let call = Call {
            original: &input.content,
            original_tokens: result.before_tokens,
            host_tokens: input.host_tokens,
            replacement: content_type.map(|content_type| Replacement {
                text,
                tokens,
                content_type,
                techniques,
                hash: None,
            }),
            note: result.additional_context.as_deref(),
            ..Call::default()
        };
        let mut tally = call.tally();
        let frame = count(frame) as i64;
        tally += &Tally { before_tokens: frame, after_tokens: frame, ..Tally::default() };
        self.add(&input, &result, &tally);
    }

    /// The model no longer holds what this context was shown.
    pub fn forget(&self) {
        self.stage.engine.context_reset(&self.who);
    }

    pub fn skip_line(&self) {
        self.stage.findings().replay.skipped_lines += 1;
    }

    pub fn finish(mut self) {
        self.who.context_id = None;
        self.forget();
        self.stage.findings().replay.transcripts += usize::from(self.last_played.is_some());
    }

    fn add(&self, input: &PostToolInput, result: &PostToolResult, tally: &Tally) {
        let line = input.command.as_deref();
        let shell = line.filter(|_| tally.before_tokens >= NAMED_FROM_TOKENS).map(ShellLine::read);
        let identity = self.identity.as_ref().map(|identity| FxBuildHasher.hash_one((identity, &input.content)));
        let kind = kind_of(&result.applied_operations);

        let findings = &mut *self.stage.findings();
        let replay = &mut findings.replay;
        if identity.is_some_and(|identity| !findings.counted.insert(identity)) {
            replay.copied_results += 1;
            return;
        }
        let (at, agent, tool, session) = (self.at, self.agent, &*input.tool_name, Some(&*self.session));
        let labels = Labels { at, dry_run: false, operation: "compress-response", agent, tool, kind: &kind, session };
        findings.adder.add(&labels, tally);
        if line.is_some() {
            let program = shell.as_ref().map_or_else(|| "(short results)".to_owned(), main_program);
            *replay.by_program.entry(program).or_default() += tally;
        }
        if tally.views == 0 && tally.before_tokens >= NAMED_FROM_TOKENS {
            let (tokens, reason) = (tally.before_tokens, reason(input, shell.as_ref()));
            let unhandled = || Unhandled {
                tokens,
                agent_id: agent.to_owned(),
                tool_name: tool.to_owned(),
                subject: subject(input),
                reason,
            };
            let ranking = findings.unhandled.entry(reason).or_default();
            rank(ranking, UNHANDLED_KEPT, |it| it.tokens, tokens, unhandled);
        } else if tally.tokens_saved() > 0 {
            let example = || Example {
                tool_name: tool.to_owned(),
                subject: subject(input),
                before_tokens: tally.before_tokens,
                after_tokens: tally.after_tokens,
                before_text: input.content.clone(),
                after_text: result.output.clone(),
            };
            let saved = |it: &Example| it.before_tokens - it.after_tokens;
            rank(&mut replay.examples, self.stage.examples, saved, tally.tokens_saved(), example);
        }
    }
}

/// Keeps the `limit` highest scores of a list, in order. The newcomer is made only if it is among them.
fn rank<T>(list: &mut Vec<T>, limit: usize, score_of: impl Fn(&T) -> i64, score: i64, make: impl FnOnce() -> T) {
    let place = list.partition_point(|item| score_of(item) >= score);
    if place < limit {
        list.insert(place, make());
        list.truncate(limit);
    }
}

fn main_program(shell: &ShellLine) -> String {
    let prepares = ["cd", "pushd", "export", "set", "source", ".", "echo", "printf", "sleep", "mkdir", "rm", "pwd"];
    let has_subcommands = ["git", "gh", "cargo", "go", "npm", "pnpm", "yarn", "docker", "kubectl", "dotnet"];
    match shell.programs.iter().find(|program| !prepares.contains(&&*program.name)) {
        Some(program) if has_subcommands.contains(&&*program.name) => {
            format!("{} {}", program.name, program.subcommand()).trim_end().to_owned()
        }
        Some(program) => program.name.clone(),
        None => "(other)".to_owned(),
    }
}

fn subject(input: &PostToolInput) -> String {
    let named = input.command.as_deref().or(input.argument(&["pattern", "url", "query"])).or(input.file_argument());
    named.unwrap_or_default().chars().take(SUBJECT_CHARS).collect()
}

fn reason(input: &PostToolInput, shell: Option<&ShellLine>) -> &'static str {
    if !input.capabilities.replace_output {
        "not replaced in this host"
    } else if input.content_origin == ContentOrigin::FileContent || shell.is_some_and(ShellLine::may_print_file) {
        "file text stays exact"
    } else {
        "nothing safe to remove"
    }
}

/// A JSON string's text, or nothing.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The texts of a result, which is a string or a list of content blocks.
pub fn texts(content: &Value) -> Vec<&str> {
    match content {
        Value::Array(blocks) => blocks.iter().filter_map(|block| block["text"].as_str()).collect(),
        _ => content.as_str().into_iter().collect(),
    }
}

/// The output that a host saved at `recorded`. Only the host's own `folder` is read, whatever a transcript says.
pub fn saved_output(folder: &Path, recorded: &Value) -> Option<String> {
    let path = folder.join(recorded.as_str()?.rsplit(['/', '\\', ':']).next()?);
    let file = path.symlink_metadata().ok()?;
    (file.is_file() && file.len() <= MAX_INPUT_BYTES as u64).then(|| std::fs::read_to_string(path).ok())?
}

/// The calls whose results have not come yet. Those that never get one must not pile up.
pub struct Open<T>(std::collections::VecDeque<(String, T)>);

impl<T> Default for Open<T> {
    fn default() -> Self {
        Self(Default::default())
    }
}

impl<T> Open<T> {
    pub fn add(&mut self, id: &str, call: T) {
        self.0.truncate(500);
        self.0.push_front((id.to_owned(), call));
    }

    pub fn take(&mut self, id: &str) -> Option<T> {
        self.0.remove(self.0.iter().position(|(open, _)| open == id)?).map(|(_, call)| call)
    }
}
