"""What `TokenlessStats` returns. The fields are the keys that `tokenless stats --json` prints."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal


@dataclass(frozen=True, kw_only=True)
class Tally:
    """The figures of one call, or their sums over many."""

    records: int
    before_chars: int
    after_chars: int
    before_tokens: int
    after_tokens: int
    views: int
    retrieved_views: int
    rerun_views: int
    retrieved_tokens: int
    retrieve_hits: int
    retrieve_misses: int
    retrieve_errors: int
    chars_saved: int
    tokens_saved: int
    net_tokens_saved: int
    chars_saved_percent: float
    tokens_saved_percent: float
    net_tokens_saved_percent: float


@dataclass(frozen=True, kw_only=True)
class Net:
    """From gross savings to net."""

    gross_savings_tokens: int
    retrieved_tokens: int
    net_savings_tokens: int
    retrieve_hits: int
    retrieve_misses: int
    retrieve_errors: int
    compressions_with_unrecoverable_truncations: int
    unrecoverable_truncation_events: int


@dataclass(frozen=True, kw_only=True)
class Summary:
    schema_version: str
    tokenizer_id: str
    dry_run_records_excluded: int
    attribution: Net
    total: Tally
    """Tool output and tool definitions together."""
    tool_output: Tally
    dry_run: Tally
    by_operation: dict[str, Tally]
    by_agent: dict[str, Tally]
    by_tool: dict[str, Tally]
    by_kind: dict[str, Tally]
    by_day: dict[str, Tally]
    by_session: dict[str, Tally]
    last_result_at: dict[str, int]


@dataclass(frozen=True, kw_only=True)
class Record(Tally):
    """One call."""

    id: int
    timestamp: datetime
    mode: Literal["active", "dry-run"]
    operation: str
    agent_id: str
    session_id: str | None
    tool_use_id: str | None
    source_pid: int
    tool_name: str
    applied_operations: list[str]
    stash_key: str | None
    before_bytes: int
    after_bytes: int


@dataclass(frozen=True, kw_only=True)
class ShownRecord(Record):
    """A call with its text, for as long as the stash holds that."""

    before_text: str | None
    after_text: str | None


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """A conversation without compression against one with it."""

    schema_version: str
    baseline_tokens: int
    tokenless_tokens: int
    saved_tokens: int
    saved_percent: float
    baseline_by_operation: dict[str, int]
    tokenless_by_operation: dict[str, int]
    warnings: list[str]


@dataclass(frozen=True, kw_only=True)
class DiffLine:
    kind: Literal["context", "delete", "insert"]
    text: str
    old_line: int | None = None
    new_line: int | None = None


@dataclass(frozen=True, kw_only=True)
class Hunk:
    old_start: int
    old_len: int
    new_start: int
    new_len: int
    lines: list[DiffLine]


@dataclass(frozen=True, kw_only=True)
class TextDiff:
    available: bool
    normalization: str
    truncated: bool
    hunks: list[Hunk]
    omitted_reason: str | None = None


@dataclass(frozen=True, kw_only=True)
class _Step:
    agent_id: str
    mode: Literal["active", "dry-run"]
    before_bytes: int
    after_bytes: int
    before_tokens: int
    after_tokens: int
    emitted_tokens: int
    saved_tokens: int
    saved_percent: float
    retrieved_tokens: int


@dataclass(frozen=True, kw_only=True)
class Stage(_Step):
    record_id: int
    timestamp: datetime
    operation: str


@dataclass(frozen=True, kw_only=True)
class Chain(_Step):
    """The way from a tool's result to what the model read."""

    status: str
    tool_name: str
    started_at: datetime
    stages: list[Stage]
    session_id: str | None = None
    tool_use_id: str | None = None
    diff: TextDiff | None = None


@dataclass(frozen=True, kw_only=True)
class Diff:
    schema_version: str
    scope: dict[str, Any]
    saving_records_only: bool
    split_chains: bool
    chains: list[Chain]
