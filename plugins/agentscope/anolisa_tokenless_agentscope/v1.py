"""The middleware for AgentScope 1.0.x, where it takes a hook on the agent, one on its toolkit and a model wrapper."""

import re
import shlex
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any, cast

from agentscope.agent import ReActAgent
from agentscope.message import Msg, TextBlock, ToolUseBlock
from agentscope.model import ChatModelBase
from agentscope.tool import ToolResponse

from anolisa_tokenless import ContentOrigin, TokenlessError, ToolResultStatus

from ._conversation import RETRIEVE_DESCRIPTION, RETRIEVE_PARAMETERS, RETRIEVE_TOOL, Conversation, Middleware, ToolCall

# How `execute_shell_command` and `execute_python_code` begin their results.
_PROCESS_START = re.compile(r"<returncode>(-?\d+)</returncode><stdout>")


@dataclass(frozen=True)
class _Acting:
    """A call that an agent is about to make. A toolkit, which agents may share, is not told whose call it runs."""

    origin: ContentOrigin
    conversation: Conversation


# The calls of the model's latest turn that have not begun, by their ids, and the call that is running.
_announced: ContextVar[dict[str, _Acting] | None] = ContextVar("tokenless_announced", default=None)
_acting: ContextVar[_Acting | None] = ContextVar("tokenless_acting", default=None)


def _shown_texts(prompt: object) -> Iterator[str]:
    """The strings of a prompt in any provider's format, apart from the model's own messages."""
    if isinstance(prompt, str):
        yield prompt
    elif isinstance(prompt, list):
        for item in prompt:
            yield from _shown_texts(item)
    elif isinstance(prompt, dict) and prompt.get("role") not in ("assistant", "model"):
        yield from _shown_texts(list(prompt.values()))


class _WatchedModel(ChatModelBase):
    """Stands in for one agent's model. No hook sees the prompt as it is after the formatter has trimmed it."""

    _model: ChatModelBase
    _conversation: Conversation
    _session_id: str | None

    def __init__(self, model: ChatModelBase, conversation: Conversation, session_id: str | None) -> None:
        vars(self).update(_model=model, _conversation=conversation, _session_id=session_id)

    def __getattr__(self, name: str) -> Any:
        return getattr(super().__getattribute__("_model"), name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self._model, name, value)

    async def __call__(self, messages: object, *args: Any, **kwargs: Any) -> Any:
        # A call without tools is an errand, such as a summary.
        if kwargs.get("tools"):
            shown = _shown_texts(messages)
            kwargs["tools"] = await self._conversation.before_model(self._session_id, kwargs["tools"], shown)
        return await self._model(messages, *args, **kwargs)


async def _shrink_text(conversation: Conversation, call: ToolCall, text: str) -> str:
    start = _PROCESS_START.match(text)
    stdout, between, stderr = text[start.end() if start else 0 :].rpartition("</stdout><stderr>")
    if not (start and between and stderr.endswith("</stderr>")):
        return await conversation.shrink(call, text)
    exit_code = int(start[1])
    call = replace(call, exit_code=exit_code, status=ToolResultStatus.ERROR if exit_code else call.status)
    streams = [stream and await conversation.shrink(call, stream) for stream in (stdout, stderr[: -len("</stderr>")])]
    return f"{start[0]}{between.join(streams)}</stderr>"


async def _shrink(acting: _Acting, block: ToolUseBlock, response: ToolResponse) -> ToolResponse:
    is_python = block["name"] == "execute_python_code"
    call = ToolCall(
        id=block["id"],
        name=block["name"],
        arguments=block["input"],
        origin=ContentOrigin.COMMAND_OUTPUT if is_python else acting.origin,
        command=shlex.join(["python", "-c", str(block["input"].get("code"))]) if is_python else None,
        status=ToolResultStatus.INTERRUPTED if response.is_interrupted else ToolResultStatus.SUCCESS,
    )
    content = [
        TextBlock(type="text", text=await _shrink_text(acting.conversation, call, part["text"]))
        if part["type"] == "text"
        else part
        for part in response.content
    ]
    return replace(response, content=content)


async def _on_tool_call(
    kwargs: dict[str, Any], next_handler: Callable[..., Awaitable[AsyncGenerator[ToolResponse, None]]]
) -> AsyncGenerator[ToolResponse, None]:
    block, announced = kwargs["tool_call"], _announced.get()
    # The application's own calls, and those of an agent without Tokenless, are left alone.
    acting = announced.pop(block.get("id"), None) if announced else None
    _acting.set(acting)
    async for response in await next_handler(**kwargs):
        # The tool may have run another agent, which announced its own calls.
        _announced.set(announced)
        # A tool may put a bare string where the blocks belong.
        if acting and response.is_last and block["name"] != RETRIEVE_TOOL and isinstance(response.content, list):
            response = await _shrink(acting, block, response)
        yield response


async def _retrieve(**arguments: Any) -> ToolResponse:
    acting = _acting.get()
    try:
        if acting is None:
            raise TokenlessError("this agent has no Tokenless middleware", "unauthorized")
        text = await acting.conversation.retrieve(arguments)
    except TokenlessError as error:
        text = f"Cannot retrieve: {error}"
    return ToolResponse(content=[TextBlock(type="text", text=text)])


class TokenlessMiddleware(Middleware):
    """Call `install` on each agent. Agents can share one, and a toolkit too."""

    def install(self, agent: ReActAgent, session_id: str | None = None) -> None:
        """Wraps `agent.model`, so set that first. `session_id` names the conversation in the statistics."""
        if isinstance(agent.model, _WatchedModel):
            raise ValueError(f"the model of the agent {agent.name!r} is already wrapped by Tokenless")
        conversation = Conversation(self.sdk)

        def announce(agent: ReActAgent, _kwargs: object, reply: Msg) -> None:
            calls = {}
            for call in reply.get_content_blocks("tool_use"):
                tool = agent.toolkit.tools.get(call["name"])
                origin = self._origin_of(call["name"], tool is not None and tool.mcp_name is not None)
                calls[call["id"]] = _Acting(origin, conversation)
            _announced.set(calls)

        agent.model = _WatchedModel(agent.model, conversation, session_id)
        # AgentScope skips `pre_acting` for a call that runs beside another.
        agent.register_instance_hook(cast(Any, "post_reasoning"), "tokenless", announce)
        if RETRIEVE_TOOL not in agent.toolkit.tools:
            function = {"name": RETRIEVE_TOOL, "description": RETRIEVE_DESCRIPTION, "parameters": RETRIEVE_PARAMETERS}
            schema = {"type": "function", "function": function}
            agent.toolkit.register_tool_function(_retrieve, func_name=RETRIEVE_TOOL, json_schema=schema)
            agent.toolkit.register_middleware(cast(Any, _on_tool_call))
