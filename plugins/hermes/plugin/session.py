"""What a session's model can see. Hermes has no event for compaction, but every request passes by, in full."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

RETRIEVE_TOOL = "tokenless_retrieve"

_UNTRUSTED_SOURCE = re.compile(r'<untrusted_tool_result source="([^"]+)">')


def _shown_texts(value: object) -> Iterator[str]:
    """The strings of a request in any provider's format, apart from what the model itself wrote."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _shown_texts(item)
    elif isinstance(value, dict):
        is_models_own = value.get("role") == "assistant" or value.get("type") in ("function_call", "reasoning")
        if not is_models_own:
            yield from _shown_texts(list(value.values()))


def _recovery(tools: list[dict[str, Any]]) -> dict[str, str]:
    """The retrieve tool, if the request offers it. Some providers' names have a prefix."""
    names = (tool.get("function", tool).get("name", "") for tool in tools)
    return next(({"kind": "tool", "name": name} for name in names if name.endswith(RETRIEVE_TOOL)), {"kind": "none"})


@dataclass
class Session:
    request_id: str | None = None
    recovery: dict[str, str] = field(default_factory=lambda: {"kind": "none"})
    # The texts of the latest request that may hold a marker.
    marked: list[str] = field(default_factory=list)
    # Each result that context memory may know of. `None` stands for one that may never have reached the model.
    delivered: list[str | None] = field(default_factory=list)
    # The commands for which a rewrite was suggested.
    suggested: set[str] = field(default_factory=set)

    def advance(self, request: dict[str, Any], request_id: str | None) -> bool:
        """Takes in the next request. False if it lacks a result, or shows it otherwise than it was delivered."""
        shown = set(_shown_texts(request))
        self.recovery = _recovery(request.get("tools") or [])
        self.marked = [text for text in shown if "tokenless" in text]
        self.request_id = request_id
        # Hermes wraps some results, and adds hints to others.
        return all(
            text is not None and (text in shown or any(text in whole for whole in shown)) for text in self.delivered
        )

    def untrusted_source(self, stash_key: str) -> str | None:
        """The tool whose view names this original, if Hermes flagged that view as untrusted."""
        flags = (_UNTRUSTED_SOURCE.match(text) for text in self.marked if stash_key in text)
        return next((flag[1] for flag in flags if flag), None)
