//! Protocol v2: the inputs and results of the five operations, defined once.
//!
//! The TypeScript types in `native/node/js/protocol.ts` are generated from these by `typescript.rs`.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub const PROTOCOL_VERSION: u8 = 2;

/// The largest request, file or tool result that is accepted.
pub const MAX_INPUT_BYTES: usize = 64 << 20;

/// Gives every listed type the derives and the naming of the wire format.
macro_rules! wire_types {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[cfg_attr(test, derive(ts_rs::TS))]
        #[serde(deny_unknown_fields, rename_all = "snake_case")]
        $item
    )*};
}

wire_types! {
    #[derive(Copy)]
    pub enum Operation { PostTool, PreTool, BeforeModel, Retrieve, ContextReset }

    /// Who is asking.
    #[derive(Default)]
    #[cfg_attr(test, ts(optional_fields))]
    pub struct Attribution {
        pub agent_id: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub session_id: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub tool_use_id: Option<String>,
        /// A subagent within the session.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub context_id: Option<String>,
    }

    /// How the model can get an original back.
    #[serde(tag = "kind")]
    pub enum Recovery {
        None {},
        Shell {},
        Tool { name: ToolName },
    }

    #[derive(Copy)]
    pub enum ResultKind { Tool, Retrieve }

    #[derive(Copy)]
    pub enum Status { Success, Error, Interrupted, Denied }

    #[derive(Copy)]
    pub enum ContentOrigin { CommandOutput, FileContent, FileRead, ApiResponse }

    #[derive(Copy)]
    pub enum OutputOptimization { None, Rtk }

    #[cfg_attr(test, ts(optional_fields))]
    pub struct PostToolCapabilities {
        #[serde(default)]
        pub replace_output: bool,
        /// False where the result must stay JSON of the same shape.
        #[serde(default)]
        pub replace_with_text: bool,
        pub recovery: Recovery,
        /// The caller sends `context_reset` whenever the model loses earlier results.
        pub tracks_context: Option<bool>,
        /// The caller sees no edits, so a repeated command may have had one before it.
        pub misses_edits: Option<bool>,
        /// The host cuts longer results.
        pub max_output_chars: Option<usize>,
    }

    #[cfg_attr(test, ts(optional_fields))]
    pub struct PostToolInput {
        pub result_kind: ResultKind,
        pub tool_name: String,
        pub content: String,
        pub status: Status,
        pub content_origin: ContentOrigin,
        pub output_optimization: OutputOptimization,
        pub capabilities: PostToolCapabilities,
        pub command: Option<String>,
        pub exit_code: Option<i64>,
        /// The tool's input.
        #[cfg_attr(test, ts(type = "unknown", optional))]
        pub arguments: Option<Value>,
        /// The size of what the host would show by itself, where that is not `content`.
        pub host_tokens: Option<usize>,
        /// Results of one batch ran in parallel, and never refer to each other.
        pub batch: Option<String>,
    }

    #[derive(Copy)]
    pub enum Disposition { Applied, DryRun, Passthrough, NoSavings, RecoverabilityUnavailable, Timeout, ToolError }

    #[derive(Copy)]
    pub enum Recoverability {
        /// Only layout changed.
        Lossless,
        /// Something was left out, and the first stash key gives the original back.
        Retrievable,
    }

    #[derive(Copy)]
    pub enum ContentType { PlainText, BuildLog, Log, SearchResults, Diff, FileContent, Json, Tabular, Html }

    /// A kind of compression.
    #[derive(Copy, Eq, Hash, PartialOrd, Ord)]
    pub enum Technique {
        TerminalCleanup,
        BuildLogReduction,
        StackTraceFolding,
        DiagnosticGrouping,
        RepeatFolding,
        LogSampling,
        SearchPathSharing,
        LongLineCropping,
        LayoutCompaction,
        LineNumberPadding,
        GitCompaction,
        LockFileSummary,
        DiffContextCropping,
        ContextMemory,
        JsonCleanup,
        Toon,
        JsonSharing,
        JsonBulkFolding,
        JsonRecordReduction,
        JsonTruncation,
        TabularCompaction,
        TabularRowReduction,
        HtmlExtraction,
        SchemaCompression,
        SchemaTruncation,
    }

    #[cfg_attr(test, ts(optional_fields))]
    pub struct PostToolResult {
        pub output: String,
        pub disposition: Disposition,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub content_type: Option<ContentType>,
        pub applied_operations: Vec<Technique>,
        pub recoverability: Recoverability,
        pub before_tokens: usize,
        pub after_tokens: usize,
        pub stash_keys: Vec<String>,
        pub tokenizer_id: String,
        /// A note for the model, to be shown beside the output.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub additional_context: Option<String>,
    }

    pub struct PreToolCapabilities {
        #[serde(default)]
        pub replace_arguments: bool,
        #[serde(default)]
        pub block_and_suggest: bool,
    }

    pub struct PreToolInput {
        pub tool_name: String,
        #[cfg_attr(test, ts(type = "Record<string, unknown>"))]
        pub arguments: Map<String, Value>,
        pub command_field: String,
        pub capabilities: PreToolCapabilities,
    }

    #[derive(Copy)]
    pub enum PreToolAction { Passthrough, ReplaceArguments, BlockAndSuggest }

    pub struct PreToolResult {
        #[cfg_attr(test, ts(type = "Record<string, unknown>"))]
        pub arguments: Map<String, Value>,
        pub action: PreToolAction,
        pub output_optimization: OutputOptimization,
    }

    pub struct BeforeModelCapabilities {
        #[serde(default)]
        pub replace_tools: bool,
        pub recovery: Recovery,
    }

    pub struct BeforeModelInput {
        #[cfg_attr(test, ts(type = "unknown[]"))]
        pub tools: Vec<Value>,
        /// Whatever else the model will read; it is searched for markers.
        #[cfg_attr(test, ts(type = "unknown"))]
        pub visible_context: Value,
        pub capabilities: BeforeModelCapabilities,
    }

    pub struct BeforeModelResult {
        #[cfg_attr(test, ts(type = "unknown[]"))]
        pub tools: Vec<Value>,
        pub visible_markers: Vec<String>,
    }

    #[cfg_attr(test, ts(optional_fields))]
    pub struct RetrieveInput {
        pub hash_or_marker: String,
        /// The hashes that the model has been shown. No other is served.
        pub visible_markers: Vec<String>,
        /// `A-B`, `A-` or `A`, counted from 1.
        pub lines: Option<String>,
        /// Only the lines that match this regular expression, with their numbers.
        pub grep: Option<String>,
        /// A JSONPath.
        pub path: Option<String>,
        /// A longer payload is cut at a line, and says how to go on.
        pub max_chars: Option<usize>,
    }

    pub struct RetrieveResult {
        pub hash: String,
        pub payload: String,
    }

    /// The input and the result of `context_reset`.
    pub struct Empty {}

    /// The limits of `compress_response`.
    #[derive(Default)]
    #[cfg_attr(test, ts(optional_fields))]
    pub struct ResponseOptions {
        /// 4,096 characters unless set.
        pub truncate_strings_at: Option<usize>,
        /// The items kept at the start of a long array: 32 unless set.
        pub truncate_arrays_at: Option<usize>,
        /// The items kept at its end: 8 unless set.
        pub array_tail_preserve: Option<usize>,
        /// 8 unless set.
        pub max_depth: Option<usize>,
        /// `shell` unless set. With `none` nothing is stored, and only the limits that are set cut, for good.
        pub recovery: Option<Recovery>,
    }

    #[derive(Default)]
    #[cfg_attr(test, ts(optional_fields))]
    pub struct SchemaOptions {
        /// Refuses any input but an array.
        pub batch: Option<bool>,
        /// Whether long descriptions are truncated: true unless set.
        pub truncate: Option<bool>,
        /// `shell` unless set. With `none` nothing is stored or truncated.
        pub recovery: Option<Recovery>,
    }

    #[derive(Default)]
    #[cfg_attr(test, ts(optional_fields))]
    pub struct ToonOptions {
        /// Shorter JSON passes through: 500 unless set.
        pub min_toon_chars: Option<usize>,
    }

    /// The result of `compress_response`, `compress_schema` and `compress_toon`.
    pub struct Compressed {
        /// The input itself, unless the disposition is `applied`.
        pub output: String,
        pub disposition: Disposition,
        pub applied_operations: Vec<Technique>,
        pub before_tokens: usize,
        pub after_tokens: usize,
        pub stash_keys: Vec<String>,
    }
}

/// The name of a recovery tool. It is quoted to the model, so it is kept to 1-64 of `A-Za-z0-9_-`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(try_from = "String")]
pub struct ToolName(String);

impl ToolName {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for ToolName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let allowed = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
        if (1..=64).contains(&name.len()) && name.bytes().all(allowed) {
            Ok(Self(name))
        } else {
            Err("a recovery tool's name must be 1-64 of A-Za-z0-9_-")
        }
    }
}

impl PostToolInput {
    /// A shell command's output, for a reader who can run `tokenless retrieve`.
    pub fn of_command(command: Option<String>, content: String, exit_code: Option<i64>) -> Self {
        Self {
            result_kind: ResultKind::Tool,
            tool_name: "Bash".to_owned(),
            content,
            status: if exit_code.is_some_and(|code| code != 0) { Status::Error } else { Status::Success },
            content_origin: ContentOrigin::CommandOutput,
            output_optimization: OutputOptimization::None,
            capabilities: PostToolCapabilities {
                replace_output: true,
                replace_with_text: true,
                recovery: Recovery::Shell {},
                tracks_context: None,
                misses_edits: None,
                max_output_chars: None,
            },
            command,
            exit_code,
            arguments: None,
            host_tokens: None,
            batch: None,
        }
    }

    /// The tool's argument of one of these names, if it is a string.
    pub(crate) fn argument(&self, names: &[&str]) -> Option<&str> {
        names.iter().find_map(|name| self.arguments.as_ref()?.get(name)?.as_str())
    }

    /// The shell line, if the tool is a shell. Another tool may have an argument of the same name.
    pub(crate) fn shell_line(&self) -> Option<&str> {
        self.command.as_deref().or_else(|| self.argument(&["command", "cmd"]))
    }

    /// The file that the tool was pointed at.
    pub(crate) fn file_argument(&self) -> Option<&str> {
        self.argument(&["file_path", "filePath", "notebook_path", "absolute_path", "relative_path", "file", "path"])
    }

    pub(crate) fn failed(&self) -> bool {
        self.status == Status::Error || self.exit_code.is_some_and(|code| code != 0)
    }
}
