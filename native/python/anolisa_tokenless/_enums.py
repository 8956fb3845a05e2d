"""The enumerations of the protocol. A test keeps them equal to the Rust ones."""

from enum import StrEnum, auto


class ResultKind(StrEnum):
    TOOL = auto()
    RETRIEVE = auto()


class ToolResultStatus(StrEnum):
    SUCCESS = auto()
    ERROR = auto()
    INTERRUPTED = auto()
    DENIED = auto()


class ContentOrigin(StrEnum):
    """Where a tool's text comes from, which decides what may be done to it."""

    COMMAND_OUTPUT = auto()
    FILE_CONTENT = auto()
    FILE_READ = auto()
    API_RESPONSE = auto()


class OutputOptimization(StrEnum):
    NONE = auto()
    RTK = auto()


class Disposition(StrEnum):
    APPLIED = auto()
    DRY_RUN = auto()
    PASSTHROUGH = auto()
    NO_SAVINGS = auto()
    RECOVERABILITY_UNAVAILABLE = auto()
    TIMEOUT = auto()
    TOOL_ERROR = auto()


class Recoverability(StrEnum):
    LOSSLESS = auto()
    RETRIEVABLE = auto()


class ContentType(StrEnum):
    PLAIN_TEXT = auto()
    BUILD_LOG = auto()
    LOG = auto()
    SEARCH_RESULTS = auto()
    DIFF = auto()
    FILE_CONTENT = auto()
    JSON = auto()
    TABULAR = auto()
    HTML = auto()


class AppliedOperation(StrEnum):
    TERMINAL_CLEANUP = auto()
    BUILD_LOG_REDUCTION = auto()
    STACK_TRACE_FOLDING = auto()
    DIAGNOSTIC_GROUPING = auto()
    REPEAT_FOLDING = auto()
    LOG_SAMPLING = auto()
    SEARCH_PATH_SHARING = auto()
    LONG_LINE_CROPPING = auto()
    LAYOUT_COMPACTION = auto()
    LINE_NUMBER_PADDING = auto()
    GIT_COMPACTION = auto()
    LOCK_FILE_SUMMARY = auto()
    DIFF_CONTEXT_CROPPING = auto()
    CONTEXT_MEMORY = auto()
    JSON_CLEANUP = auto()
    TOON = auto()
    JSON_SHARING = auto()
    JSON_BULK_FOLDING = auto()
    JSON_RECORD_REDUCTION = auto()
    JSON_TRUNCATION = auto()
    TABULAR_COMPACTION = auto()
    TABULAR_ROW_REDUCTION = auto()
    HTML_EXTRACTION = auto()
    SCHEMA_COMPRESSION = auto()
    SCHEMA_TRUNCATION = auto()


class PreToolAction(StrEnum):
    PASSTHROUGH = auto()
    REPLACE_ARGUMENTS = auto()
    BLOCK_AND_SUGGEST = auto()
