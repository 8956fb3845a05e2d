"""The protocol's operations as coroutines."""

import asyncio
import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from ._codec import checking_input, decode, encode
from ._config import TokenlessConfig, open_engine
from ._enums import ContentOrigin
from ._protocol import (
    Attribution,
    BeforeModelRequest,
    BeforeModelResult,
    PostToolRequest,
    PostToolResult,
    PreToolRequest,
    PreToolResult,
    RetrieveRequest,
    RetrieveResult,
)

T = TypeVar("T")

# Text up to this length takes about a millisecond, less than is worth handing to another thread.
_INLINE_LIMIT = 32_768


async def _run(work: Callable[..., T], *texts: str, slow: bool = False) -> T:
    if slow or sum(map(len, texts)) > _INLINE_LIMIT:
        return await asyncio.to_thread(work, *texts)
    return work(*texts)


def _input_of(request: object) -> dict[str, Any]:
    return {name: value for name, value in vars(request).items() if name != "attribution"}


class TokenlessSdk:
    """One engine, with its own settings and context memory. Keep it as long as the conversations that it serves."""

    def __init__(self, config: TokenlessConfig | None = None) -> None:
        self._engine = open_engine(config)
        self._running = 0
        self._overlap = 0

    @property
    def settings(self) -> TokenlessConfig:
        """The settings in force, with the stores' paths filled in."""
        return decode(TokenlessConfig, json.loads(self._engine.settings()))

    def origin_of(self, tool_name: str) -> ContentOrigin:
        """The content origin of a tool's results, by `tool_categories.json`."""
        return ContentOrigin(json.loads(self._engine.origin_of(tool_name)))

    async def post_tool(self, request: PostToolRequest) -> PostToolResult:
        """Compresses a tool result. Without a `batch`, calls that overlap in time count as one."""
        if request.batch is not None or not request.capabilities.tracks_context:
            return await self._post_tool(request)
        if self._running == 0:
            self._overlap += 1
        self._running += 1
        try:
            batch = f"overlap {self._overlap}"
            # A small result never suspends, so this lets the calls that were gathered with it begin.
            await asyncio.sleep(0)
            return await self._post_tool(replace(request, batch=batch))
        finally:
            self._running -= 1

    async def pre_tool(self, request: PreToolRequest) -> PreToolResult:
        """Offers a rewritten shell command, if `rtk_enabled` is set."""
        return decode(PreToolResult, await self._ask("pre_tool", request.attribution, _input_of(request), slow=True))

    async def before_model(self, request: BeforeModelRequest) -> BeforeModelResult:
        """Compresses tool definitions, and finds the markers that the model can see."""
        return decode(BeforeModelResult, await self._ask("before_model", request.attribution, _input_of(request)))

    async def retrieve(self, request: RetrieveRequest) -> RetrieveResult:
        """Gives an original, or a part of it, if its marker is among the visible ones."""
        return decode(RetrieveResult, await self._ask("retrieve", request.attribution, _input_of(request), slow=True))

    async def context_reset(self, attribution: Attribution) -> None:
        """Says that the model no longer holds this context's results; without `context_id`, any of the session's."""
        await self._ask("context_reset", attribution, {})

    async def _post_tool(self, request: PostToolRequest) -> PostToolResult:
        fields = _input_of(request)
        with checking_input():
            try:
                who, rest = encode(request.attribution), encode(fields | {"content": ""})
                reply, view = await _run(self._engine.post_tool, who, request.content, rest)
            except UnicodeEncodeError:
                # Text with a lone surrogate, as `surrogateescape` leaves it, can cross only as JSON.
                return decode(PostToolResult, await self._ask("post_tool", request.attribution, fields))
        return decode(PostToolResult, json.loads(reply) | {"output": request.content if view is None else view})

    async def _ask(self, operation: str, who: Attribution, fields: dict[str, Any], slow: bool = False) -> object:
        """`slow` is for a small request that may start a program or read a large original."""
        request = encode({"protocol_version": 2, "operation": operation, "attribution": who, "input": fields})
        return json.loads(await _run(self._engine.request, request, slow=slow))["result"]
