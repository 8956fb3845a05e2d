"""One agent's conversation, in terms that both versions of AgentScope share. Whatever fails here changes nothing."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import count
from typing import Any
from uuid import uuid4

from anolisa_tokenless import (
    Attribution,
    BeforeModelCapabilities,
    BeforeModelRequest,
    ContentOrigin,
    PostToolCapabilities,
    PostToolRequest,
    RecoveryMethod,
    RetrieveRequest,
    TokenlessConfig,
    TokenlessSdk,
    ToolResultStatus,
    markers_in,
)

logger = logging.getLogger(__package__)

RETRIEVE_TOOL = "tokenless_retrieve"
# Every request carries this definition, so it is as short as it can be.
RETRIEVE_DESCRIPTION = "Get the original behind a <<tokenless:HASH>> marker"
RETRIEVE_PARAMETERS: dict[str, Any] = {
    "type": "object",
    "properties": {
        "hash": {"type": "string"},
        "lines": {"type": "string", "description": "A-B"},
        "grep": {"type": "string", "description": "Regex"},
        "path": {"type": "string", "description": "JSONPath"},
    },
    "required": ["hash"],
}


@dataclass(frozen=True, kw_only=True)
class ToolCall:
    id: str
    name: str
    arguments: object
    origin: ContentOrigin
    status: ToolResultStatus
    command: str | None = None
    exit_code: int | None = None
    max_chars: int | None = None


class Middleware:
    """What an application declares, in either version."""

    def __init__(
        self, config: TokenlessConfig | None = None, *, origins: Mapping[str, ContentOrigin] | None = None
    ) -> None:
        """`origins` gives the content origin of each custom tool, by its name."""
        self.sdk = TokenlessSdk(config)
        self._origins = {name: ContentOrigin(origin) for name, origin in (origins or {}).items()}

    def _origin_of(self, tool: str, is_mcp: bool) -> ContentOrigin:
        if tool in self._origins:
            return self._origins[tool]
        known = self.sdk.origin_of(tool)
        # Nobody has said what this tool returns, so it may be text that the agent will edit.
        return ContentOrigin.FILE_CONTENT if known is ContentOrigin.API_RESPONSE and not is_mcp else known


class Conversation:
    def __init__(self, sdk: TokenlessSdk) -> None:
        self._sdk = sdk
        # Two agents may share a session id, but never a context.
        self._context = Attribution("agentscope", context_id=uuid4().hex)
        self._who = self._context
        self._turn = 0
        self._recovery = RecoveryMethod.none()
        # What the current model call shows, apart from the model's own words.
        self._shown: set[str] = set()
        self._markers_in_tools: list[str] = []
        # Each result that context memory may know of; `None` until it is on its way to the model.
        self._delivered: dict[int, str | None] = {}
        self._serial = count()

    async def before_model(self, session_id: str | None, tools: list[Any], shown: Iterable[str]) -> list[Any]:
        """Takes in a model call, and gives the tool definitions to send."""
        self._turn += 1
        self._who = replace(self._context, session_id=session_id or self._context.context_id)
        self._shown, self._markers_in_tools = set(), []
        try:
            self._shown.update(shown)
            offered = any(tool.get("function", {}).get("name") == RETRIEVE_TOOL for tool in tools)
            self._recovery = RecoveryMethod.tool(RETRIEVE_TOOL) if offered else RecoveryMethod.none()
            capabilities = BeforeModelCapabilities(recovery=self._recovery)
            result = await self._sdk.before_model(
                BeforeModelRequest(attribution=self._who, tools=tools, visible_context=[], capabilities=capabilities)
            )
            tools, self._markers_in_tools = result.tools, result.visible_markers
        except Exception:
            logger.warning("The tool definitions were left as they are", exc_info=True)
        # Compression, trimming and other middleware raise no common event, so memory is checked against the call.
        if not all(map(self._is_shown, self._delivered.values())):
            self._delivered.clear()
            await self._sdk.context_reset(self._context)
        return tools

    async def shrink(self, call: ToolCall, text: str) -> str:
        """The text to show in place of one text of a result."""
        serial = next(self._serial)
        self._delivered[serial] = None
        request = PostToolRequest(
            attribution=replace(self._who, tool_use_id=call.id),
            tool_name=call.name,
            arguments=call.arguments,
            content=text,
            content_origin=call.origin,
            status=call.status,
            command=call.command,
            exit_code=call.exit_code,
            batch=str(self._turn),
            capabilities=PostToolCapabilities(
                recovery=self._recovery, tracks_context=True, max_output_chars=call.max_chars
            ),
        )
        try:
            result = await self._sdk.post_tool(request)
        except Exception:
            logger.warning("The result of %s was left as it is", call.name, exc_info=True)
            return text
        output = "\n\n".join(filter(None, [result.output, result.additional_context]))
        self._delivered[serial] = output
        return output

    async def retrieve(self, arguments: Mapping[str, Any], max_chars: int | None = None) -> str:
        """Answers the retrieve tool. Raises `TokenlessError` unless the current model call shows the marker."""
        request = RetrieveRequest(
            attribution=self._who,
            hash_or_marker=arguments.get("hash", ""),
            visible_markers={*self._markers_in_tools, *(marker for text in self._shown for marker in markers_in(text))},
            # Models fill the selectors that they do not want with empty strings.
            lines=arguments.get("lines") or None,
            grep=arguments.get("grep") or None,
            path=arguments.get("path") or None,
            max_chars=max_chars,
        )
        return (await self._sdk.retrieve(request)).payload

    def _is_shown(self, text: str | None) -> bool:
        return text is not None and (text in self._shown or any(text in whole for whole in self._shown))
