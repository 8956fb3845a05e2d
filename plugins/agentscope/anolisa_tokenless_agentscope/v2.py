"""The middleware for AgentScope 2.x."""

import json
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator, Mapping
from typing import Any
from weakref import WeakKeyDictionary

from agentscope.agent import Agent
from agentscope.message import HintBlock, Msg, TextBlock, ToolCallBlock, ToolResultBlock, ToolResultState
from agentscope.middleware import MiddlewareBase
from agentscope.permission import PermissionBehavior, PermissionDecision
from agentscope.state import AgentState
from agentscope.tool import FunctionTool, ToolBase, ToolChunk, ToolResponse

from anolisa_tokenless import ContentOrigin, TokenlessConfig, TokenlessError, ToolResultStatus

from ._conversation import RETRIEVE_DESCRIPTION, RETRIEVE_PARAMETERS, RETRIEVE_TOOL, Conversation, Middleware, ToolCall

# AgentScope takes four bytes for a token when it cuts a result to `tool_result_limit`.
_BYTES_PER_TOKEN = 4


def _shown_texts(messages: list[Msg]) -> Iterator[str]:
    """What the model is told. Tool results and hints lie within the assistant's messages, among its own words."""
    for message in messages:
        for block in message.content:
            if isinstance(block, ToolResultBlock | HintBlock):
                inner = block.output if isinstance(block, ToolResultBlock) else block.hint
                yield from [inner] if isinstance(inner, str) else (b.text for b in inner if isinstance(b, TextBlock))
            elif isinstance(block, TextBlock) and message.role != "assistant":
                yield block.text


class TokenlessMiddleware(Middleware, MiddlewareBase):
    """List it last in an agent's `middlewares`, and add its `retrieve_tool` to the toolkit. Agents can share one."""

    def __init__(
        self, config: TokenlessConfig | None = None, *, origins: Mapping[str, ContentOrigin] | None = None
    ) -> None:
        super().__init__(config, origins=origins)
        self._conversations: WeakKeyDictionary[Agent, Conversation] = WeakKeyDictionary()
        self.retrieve_tool = FunctionTool(
            self._retrieve,
            name=RETRIEVE_TOOL,
            description=RETRIEVE_DESCRIPTION,
            input_schema=RETRIEVE_PARAMETERS,
            is_read_only=True,
            is_state_injected=True,
            permission=PermissionDecision(behavior=PermissionBehavior.ALLOW, message="It reads an earlier result."),
        )

    async def list_tools(self) -> list[ToolBase]:
        """AgentScope's app service collects these. A plain `Agent` does not."""
        return [self.retrieve_tool]

    async def on_model_call(
        self, agent: Agent, input_kwargs: dict[str, Any], next_handler: Callable[..., Awaitable[Any]]
    ) -> Any:
        shown = _shown_texts(input_kwargs["messages"])
        tools = await self._conversation(agent).before_model(agent.state.session_id, input_kwargs["tools"] or [], shown)
        return await next_handler(**{**input_kwargs, "tools": tools or input_kwargs["tools"]})

    async def on_acting(
        self, agent: Agent, input_kwargs: dict[str, Any], next_handler: Callable[..., AsyncGenerator[Any, None]]
    ) -> AsyncGenerator[Any, None]:
        call = input_kwargs["tool_call"]
        async for item in next_handler(**input_kwargs):
            is_final = isinstance(item, ToolResponse) and call.name != RETRIEVE_TOOL
            yield await self._shrink(agent, call, item) if is_final else item

    def _conversation(self, agent: Agent) -> Conversation:
        if agent not in self._conversations:
            self._conversations[agent] = Conversation(self.sdk)
        return self._conversations[agent]

    async def _shrink(self, agent: Agent, block: ToolCallBlock, response: ToolResponse) -> ToolResponse:
        try:
            arguments = json.loads(block.input or "{}")
        except ValueError:
            # AgentScope mends such arguments for the tool alone. Unread, a shell line may have printed a file.
            return response
        call = ToolCall(
            id=block.id,
            name=block.name,
            arguments=arguments,
            origin=self._origin_of(block.name, block.name.startswith("mcp__")),
            status=ToolResultStatus(response.state),
            max_chars=agent.context_config.tool_result_limit * _BYTES_PER_TOKEN,
        )
        shrink = self._conversation(agent).shrink
        content = [
            part.model_copy(update={"text": await shrink(call, part.text)}) if isinstance(part, TextBlock) else part
            for part in response.content
        ]
        return response.model_copy(update={"content": content})

    async def _retrieve(self, _agent_state: AgentState, **arguments: Any) -> ToolChunk:
        agent = next((agent for agent in self._conversations if agent.state is _agent_state), None)
        try:
            if agent is None:
                raise TokenlessError("this agent has no Tokenless middleware", "unauthorized")
            # No character takes more bytes than AgentScope counts for a token, so such a page is never cut.
            payload = await self._conversation(agent).retrieve(arguments, agent.context_config.tool_result_limit)
        except TokenlessError as error:
            return ToolChunk(content=[TextBlock(text=f"Cannot retrieve: {error}")], state=ToolResultState.ERROR)
        return ToolChunk(content=[TextBlock(text=payload)])
