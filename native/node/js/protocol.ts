// Generated from the Rust types by native/core/src/typescript.rs. Do not edit.

export type Operation = "post_tool" | "pre_tool" | "before_model" | "retrieve" | "context_reset";

/**
 * Who is asking.
 */
export type Attribution = { agent_id: string, session_id?: string, tool_use_id?: string, 
/**
 * A subagent within the session.
 */
context_id?: string, };

/**
 * The name of a recovery tool. It is quoted to the model, so it is kept to 1-64 of `A-Za-z0-9_-`.
 */
export type ToolName = string;

/**
 * How the model can get an original back.
 */
export type Recovery = { "kind": "none", } | { "kind": "shell", } | { "kind": "tool", name: ToolName, };

export type ResultKind = "tool" | "retrieve";

export type Status = "success" | "error" | "interrupted" | "denied";

export type ContentOrigin = "command_output" | "file_content" | "file_read" | "api_response";

export type OutputOptimization = "none" | "rtk";

export type PostToolCapabilities = { replace_output: boolean, 
/**
 * False where the result must stay JSON of the same shape.
 */
replace_with_text: boolean, recovery: Recovery, 
/**
 * The caller sends `context_reset` whenever the model loses earlier results.
 */
tracks_context?: boolean, 
/**
 * The caller sees no edits, so a repeated command may have had one before it.
 */
misses_edits?: boolean, 
/**
 * The host cuts longer results.
 */
max_output_chars?: number, };

export type PostToolInput = { result_kind: ResultKind, tool_name: string, content: string, status: Status, content_origin: ContentOrigin, output_optimization: OutputOptimization, capabilities: PostToolCapabilities, command?: string, exit_code?: number, 
/**
 * The tool's input.
 */
arguments?: unknown, 
/**
 * The size of what the host would show by itself, where that is not `content`.
 */
host_tokens?: number, 
/**
 * Results of one batch ran in parallel, and never refer to each other.
 */
batch?: string, };

export type Disposition = "applied" | "dry_run" | "passthrough" | "no_savings" | "recoverability_unavailable" | "timeout" | "tool_error";

export type Recoverability = "lossless" | "retrievable";

export type ContentType = "plain_text" | "build_log" | "log" | "search_results" | "diff" | "file_content" | "json" | "tabular" | "html";

/**
 * A kind of compression.
 */
export type Technique = "terminal_cleanup" | "build_log_reduction" | "stack_trace_folding" | "diagnostic_grouping" | "repeat_folding" | "log_sampling" | "search_path_sharing" | "long_line_cropping" | "layout_compaction" | "line_number_padding" | "git_compaction" | "lock_file_summary" | "diff_context_cropping" | "context_memory" | "json_cleanup" | "toon" | "json_sharing" | "json_bulk_folding" | "json_record_reduction" | "json_truncation" | "tabular_compaction" | "tabular_row_reduction" | "html_extraction" | "schema_compression" | "schema_truncation";

export type PostToolResult = { output: string, disposition: Disposition, content_type?: ContentType, applied_operations: Array<Technique>, recoverability: Recoverability, before_tokens: number, after_tokens: number, stash_keys: Array<string>, tokenizer_id: string, 
/**
 * A note for the model, to be shown beside the output.
 */
additional_context?: string, };

export type PreToolCapabilities = { replace_arguments: boolean, block_and_suggest: boolean, };

export type PreToolInput = { tool_name: string, arguments: Record<string, unknown>, command_field: string, capabilities: PreToolCapabilities, };

export type PreToolAction = "passthrough" | "replace_arguments" | "block_and_suggest";

export type PreToolResult = { arguments: Record<string, unknown>, action: PreToolAction, output_optimization: OutputOptimization, };

export type BeforeModelCapabilities = { replace_tools: boolean, recovery: Recovery, };

export type BeforeModelInput = { tools: unknown[], 
/**
 * Whatever else the model will read; it is searched for markers.
 */
visible_context: unknown, capabilities: BeforeModelCapabilities, };

export type BeforeModelResult = { tools: unknown[], visible_markers: Array<string>, };

export type RetrieveInput = { hash_or_marker: string, 
/**
 * The hashes that the model has been shown. No other is served.
 */
visible_markers: Array<string>, 
/**
 * `A-B`, `A-` or `A`, counted from 1.
 */
lines?: string, 
/**
 * Only the lines that match this regular expression, with their numbers.
 */
grep?: string, 
/**
 * A JSONPath.
 */
path?: string, 
/**
 * A longer payload is cut at a line, and says how to go on.
 */
max_chars?: number, };

export type RetrieveResult = { hash: string, payload: string, };

/**
 * The input and the result of `context_reset`.
 */
export type Empty = Record<symbol, never>;

/**
 * The limits of `compress_response`.
 */
export type ResponseOptions = { 
/**
 * 4,096 characters unless set.
 */
truncate_strings_at?: number, 
/**
 * The items kept at the start of a long array: 32 unless set.
 */
truncate_arrays_at?: number, 
/**
 * The items kept at its end: 8 unless set.
 */
array_tail_preserve?: number, 
/**
 * 8 unless set.
 */
max_depth?: number, 
/**
 * `shell` unless set. With `none` nothing is stored, and only the limits that are set cut, for good.
 */
recovery?: Recovery, };

export type SchemaOptions = { 
/**
 * Refuses any input but an array.
 */
batch?: boolean, 
/**
 * Whether long descriptions are truncated: true unless set.
 */
truncate?: boolean, 
/**
 * `shell` unless set. With `none` nothing is stored or truncated.
 */
recovery?: Recovery, };

export type ToonOptions = { 
/**
 * Shorter JSON passes through: 500 unless set.
 */
min_toon_chars?: number, };

/**
 * The result of `compress_response`, `compress_schema` and `compress_toon`.
 */
export type Compressed = { 
/**
 * The input itself, unless the disposition is `applied`.
 */
output: string, disposition: Disposition, applied_operations: Array<Technique>, before_tokens: number, after_tokens: number, stash_keys: Array<string>, };

/**
 * Each field is a key of the config file and, in capitals after `TOKENLESS_`, an environment variable.
 */
export type Settings = { 
/**
 * Off is a dry run: savings are measured, but nothing is changed or stashed.
 */
compression_enabled: boolean, stats_enabled: boolean, search_path_sharing_enabled: boolean, html_extraction_enabled: boolean, memory_enabled: boolean, 
/**
 * Off leaves only the mechanisms that name no tool.
 */
rules_enabled: boolean, diff_compression_enabled: boolean, rtk_enabled: boolean, schema_truncation_enabled: boolean, lossless_only: boolean, 
/**
 * Globs over tool names and commands whose results are left alone.
 */
exclude: Array<string>, 
/**
 * Seconds for which an original outlives its session's last call. Unset: seven days, or an hour without a session.
 */
stash_ttl: number | null, stash_capacity: number, data_dir: string | null, stash_db: string | null, stats_db: string | null, sls_enabled: boolean, sls_path: string, };
