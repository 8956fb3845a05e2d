"""The requests and results of Protocol v2. A test keeps their fields equal to those of the Rust types."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

from ._enums import (
    AppliedOperation,
    ContentOrigin,
    ContentType,
    Disposition,
    OutputOptimization,
    PreToolAction,
    Recoverability,
    ResultKind,
    ToolResultStatus,
)


@dataclass(frozen=True)
class Attribution:
    """Who is asking."""

    agent_id: str
    session_id: str | None = None
    tool_use_id: str | None = None
    context_id: str | None = None
    """A subagent within the session."""


@dataclass(frozen=True)
class RecoveryMethod:
    """How the model can get an original back."""

    kind: Literal["none", "shell", "tool"] = "none"
    name: str | None = None

    @classmethod
    def none(cls) -> Self:
        """It cannot, so only lossless views are used."""
        return cls("none")

    @classmethod
    def shell(cls) -> Self:
        """By running `tokenless retrieve`."""
        return cls("shell")

    @classmethod
    def tool(cls, name: str) -> Self:
        """By calling a tool of yours, which calls `TokenlessSdk.retrieve`."""
        return cls("tool", name)


@dataclass(frozen=True, kw_only=True)
class PostToolCapabilities:
    recovery: RecoveryMethod
    replace_output: bool = True
    replace_with_text: bool = True
    """False where the result must stay JSON of the same shape."""
    tracks_context: bool | None = None
    """The caller calls `context_reset` whenever the model loses an earlier result, or never gets one."""
    misses_edits: bool | None = None
    """The caller sees no edits, so a repeated command may have had one before it."""
    max_output_chars: int | None = None
    """The host cuts longer results."""


@dataclass(frozen=True, kw_only=True)
class PostToolRequest:
    attribution: Attribution
    tool_name: str
    content: str
    content_origin: ContentOrigin
    capabilities: PostToolCapabilities
    status: ToolResultStatus = ToolResultStatus.SUCCESS
    result_kind: ResultKind = ResultKind.TOOL
    output_optimization: OutputOptimization = OutputOptimization.NONE
    command: str | None = None
    exit_code: int | None = None
    arguments: Any = None
    """The tool's input."""
    host_tokens: int | None = None
    """The size of what the host would show by itself, where that is not `content`."""
    batch: str | None = None
    """Results of one batch belong to one turn of the model, and never refer to each other."""


@dataclass(frozen=True, kw_only=True)
class Compressed:
    output: str
    """The input itself, unless the disposition is `applied`."""
    disposition: Disposition
    applied_operations: list[AppliedOperation]
    before_tokens: int
    after_tokens: int
    stash_keys: list[str]
    """The first gives the original back."""


@dataclass(frozen=True, kw_only=True)
class PostToolResult(Compressed):
    recoverability: Recoverability
    tokenizer_id: str
    content_type: ContentType | None = None
    additional_context: str | None = None
    """A note for the model, to be shown beside the output."""


@dataclass(frozen=True, kw_only=True)
class PreToolCapabilities:
    replace_arguments: bool = False
    block_and_suggest: bool = False


@dataclass(frozen=True, kw_only=True)
class PreToolRequest:
    attribution: Attribution
    tool_name: str
    arguments: Mapping[str, Any]
    command_field: str
    capabilities: PreToolCapabilities


@dataclass(frozen=True, kw_only=True)
class PreToolResult:
    arguments: dict[str, Any]
    action: PreToolAction
    output_optimization: OutputOptimization


@dataclass(frozen=True, kw_only=True)
class BeforeModelCapabilities:
    recovery: RecoveryMethod
    replace_tools: bool = True


@dataclass(frozen=True, kw_only=True)
class BeforeModelRequest:
    attribution: Attribution
    tools: Sequence[Any]
    visible_context: Any
    """What else the model is shown, to be searched for markers. Leave out what the model itself wrote."""
    capabilities: BeforeModelCapabilities


@dataclass(frozen=True, kw_only=True)
class BeforeModelResult:
    tools: list[Any]
    visible_markers: list[str]


@dataclass(frozen=True, kw_only=True)
class RetrieveRequest:
    attribution: Attribution
    hash_or_marker: str
    visible_markers: Collection[str]
    """The hashes that the model has been shown. No other is served."""
    lines: str | None = None
    """`A-B`, `A-` or `A`, counted from 1."""
    grep: str | None = None
    path: str | None = None
    """A JSONPath."""
    max_chars: int | None = None
    """A longer payload is cut at a line, and says how to go on."""


@dataclass(frozen=True, kw_only=True)
class RetrieveResult:
    hash: str
    payload: str
