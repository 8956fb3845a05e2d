"""The Hermes plugin: its hooks to the protocol and back. When one fails, the agent gets what it would have got."""

import json
import logging
import threading
from collections.abc import Callable
from typing import Any

from . import envelopes
from .core import Core, CoreError, find_command
from .session import RETRIEVE_TOOL, Session

logger = logging.getLogger(__name__)

# Every request carries this definition, so it is as short as it can be.
RETRIEVE_SCHEMA = {
    "name": RETRIEVE_TOOL,
    "description": "Get the original behind a <<tokenless:HASH>> marker",
    "parameters": {
        "type": "object",
        "properties": {
            "hash": {"type": "string"},
            "lines": {"type": "string", "description": "A-B"},
            "grep": {"type": "string", "description": "Regex"},
            "path": {"type": "string", "description": "JSONPath"},
        },
        "required": ["hash"],
    },
}

# Hermes moves a result of 100,000 characters to a file.
RETRIEVAL_CHARS = 90_000

# A gateway serves sessions without end. One that drops out is learnt again from its next request.
MAX_SESSIONS = 200


def _may_rewrite(command: str) -> bool:
    """Whether no verdict of Hermes's could change, given that it will judge only the rewritten command."""
    from hermes_cli.config import load_config
    from tools.approval import detect_dangerous_command, detect_hardline_command

    # A model that has been taught the `rtk` prefix could put it before a denied command too.
    has_deny_rules = bool((load_config().get("approvals") or {}).get("deny"))
    return not (has_deny_rules or detect_hardline_command(command)[0] or detect_dangerous_command(command)[0])


class Adapter:
    def __init__(self) -> None:
        self._core = Core()
        # Hermes runs tools and subagents on threads. The child takes one request at a time anyway.
        self._lock = threading.Lock()
        self._sessions: dict[str, Session] = {}

    def guarded(self, callback: Callable[..., object], fallback: object = None) -> Callable[..., object]:
        """Runs a callback by itself, and counts a fault in it as no change."""

        def run(*args: Any, **kwargs: Any) -> object:
            with self._lock:
                try:
                    return callback(*args, **kwargs)
                except Exception:
                    logger.debug("Tokenless changed nothing", exc_info=True)
                    return fallback

        return run

    def before_request(
        self, request: dict[str, Any], session_id: str, api_request_id: str | None = None, **_: object
    ) -> dict[str, Any] | None:
        session = self._sessions.pop(session_id, None)
        is_known = session is not None
        session = session or Session()
        if not session.advance(request, api_request_id) or not is_known:
            self._core.ask("context_reset", {}, session_id=session_id)
            session.delivered.clear()
        # Only a session whose memory has been checked is put back.
        self._sessions[session_id] = session
        if len(self._sessions) > MAX_SESSIONS:
            del self._sessions[next(iter(self._sessions))]

        if not request.get("tools"):
            return None
        capabilities = {"replace_tools": True, "recovery": session.recovery}
        fields = {"tools": request["tools"], "visible_context": [], "capabilities": capabilities}
        reply = self._core.ask("before_model", fields, session_id=session_id)
        session.marked += [f"<<tokenless:{marker}>>" for marker in reply["visible_markers"]]
        # Hermes gives every plugin this same object, so a change in place keeps the changes of the others.
        request["tools"] = reply["tools"]
        return {"request": request}

    def before_tool(
        self, tool_name: str, args: dict[str, Any], session_id: str, tool_call_id: str, **_: object
    ) -> dict[str, str] | None:
        session = self._sessions.get(session_id)
        if tool_name != "terminal" or not tool_call_id or session is None or args.get("background"):
            return None
        command = args["command"]
        # An agent that insists has a reason, such as a remote shell without rtk.
        if command in session.suggested:
            return None
        capabilities = {"block_and_suggest": True}
        fields = {"tool_name": tool_name, "arguments": args, "command_field": "command", "capabilities": capabilities}
        reply = self._core.ask("pre_tool", fields, session_id=session_id, tool_use_id=tool_call_id)
        if reply["action"] != "block_and_suggest" or not _may_rewrite(command):
            return None
        session.suggested.add(command)
        return {"action": "block", "message": f"Not run. For shorter output, run: {reply['arguments']['command']}"}

    def after_tool(
        self,
        tool_name: str,
        args: dict[str, Any],
        result: object,
        session_id: str,
        tool_call_id: str,
        api_request_id: str | None = None,
        status: str | None = None,
        **_: object,
    ) -> str | None:
        # A call without an id comes from an `execute_code` script, which parses the result.
        if not tool_call_id or not isinstance(result, str) or tool_name == RETRIEVE_TOOL:
            return None
        session = self._sessions.get(session_id) or Session()
        # A background review shares its session's id, but not its history.
        is_tracked = bool(api_request_id) and api_request_id == session.request_id

        def shrink(content: str, facts: dict[str, Any], abilities: dict[str, bool]) -> dict[str, Any]:
            known = {"replace_output": True, "recovery": session.recovery, "tracks_context": is_tracked}
            call = {"result_kind": "tool", "tool_name": tool_name, "arguments": args, "batch": api_request_id}
            fields = {**call, **facts, "content": content, "output_optimization": "none"}
            fields["capabilities"] = known | abilities
            return self._core.ask("post_tool", fields, session_id=session_id or None, tool_use_id=tool_call_id)

        output = None
        try:
            output = envelopes.transform(tool_name, args, result, status == "error", shrink)
        finally:
            if is_tracked:
                session.delivered.append(output)
        # The first plugin to return a string wins, so an unchanged result is left to the others.
        return None if output == result else output

    def retrieve(self, args: dict[str, Any], session_id: str = "", **_: object) -> object:
        session = self._sessions.get(session_id) or Session()
        context = {"tools": [], "visible_context": session.marked, "capabilities": {"recovery": {"kind": "none"}}}
        # Models fill the selectors that they do not want with empty strings.
        fields = {name: args[name] for name in ("lines", "grep", "path") if args.get(name)}
        fields |= {"hash_or_marker": args.get("hash", ""), "max_chars": RETRIEVAL_CHARS}
        try:
            fields["visible_markers"] = self._core.ask("before_model", context)["visible_markers"]
            reply = self._core.ask("retrieve", fields, session_id=session_id)
        except CoreError as error:
            return _refusal(error)
        if source := session.untrusted_source(reply["hash"]):
            # Hermes marks text as untrusted by the name of the tool, which is now ours.
            from agent.tool_dispatch_helpers import make_tool_result_message

            return make_tool_result_message(source, reply["payload"], "")["content"]
        return reply["payload"]


def _refusal(cause: object) -> str:
    return json.dumps({"error": f"Cannot retrieve: {cause}"})


def register(ctx: Any) -> None:
    if find_command() is None:
        return
    adapter = Adapter()
    ctx.register_middleware("llm_request", adapter.guarded(adapter.before_request))
    ctx.register_hook("pre_tool_call", adapter.guarded(adapter.before_tool))
    ctx.register_hook("transform_tool_result", adapter.guarded(adapter.after_tool))
    handler = adapter.guarded(adapter.retrieve, _refusal("the Tokenless plugin failed"))
    ctx.register_tool(name=RETRIEVE_TOOL, toolset="tokenless", schema=RETRIEVE_SCHEMA, handler=handler)
