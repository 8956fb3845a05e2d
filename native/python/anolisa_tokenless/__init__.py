"""Tokenless in process: shrinks tool output before a model reads it, and keeps every original retrievable."""

from ._config import TokenlessConfig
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
from ._errors import TokenlessError
from ._native import VERSION, count_tokens, markers_in
from ._protocol import (
    Attribution,
    BeforeModelCapabilities,
    BeforeModelRequest,
    BeforeModelResult,
    Compressed,
    PostToolCapabilities,
    PostToolRequest,
    PostToolResult,
    PreToolCapabilities,
    PreToolRequest,
    PreToolResult,
    RecoveryMethod,
    RetrieveRequest,
    RetrieveResult,
)
from ._runtime import TokenlessRuntime
from ._sdk import TokenlessSdk
from ._stats import TokenlessStats

__version__ = VERSION

__all__ = [
    "AppliedOperation",
    "Attribution",
    "BeforeModelCapabilities",
    "BeforeModelRequest",
    "BeforeModelResult",
    "Compressed",
    "ContentOrigin",
    "ContentType",
    "Disposition",
    "OutputOptimization",
    "PostToolCapabilities",
    "PostToolRequest",
    "PostToolResult",
    "PreToolAction",
    "PreToolCapabilities",
    "PreToolRequest",
    "PreToolResult",
    "Recoverability",
    "RecoveryMethod",
    "ResultKind",
    "RetrieveRequest",
    "RetrieveResult",
    "TokenlessConfig",
    "TokenlessError",
    "TokenlessRuntime",
    "TokenlessSdk",
    "TokenlessStats",
    "ToolResultStatus",
    "count_tokens",
    "markers_in",
]
