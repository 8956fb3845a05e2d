"""Where the text lies in the JSON that Hermes's tools return.

A view goes back into the same envelope, because Hermes reads a call's success from it after the hook.
"""

import json
import shlex
from collections.abc import Callable
from typing import Any

# Takes a text and what is known of it, and gives the `post_tool` result.
Shrink = Callable[[str, dict[str, Any], dict[str, bool]], dict[str, Any]]

# A tool's content origin, and the fields that hold its text.
_TOOLS = {
    "terminal": ("command_output", ["output"]),
    "process": ("command_output", ["output"]),
    "execute_code": ("command_output", ["output"]),
    "read_file": ("file_content", ["content"]),
    "search_files": ("file_content", ["matches_text"]),
}
_MCP = ("api_response", ["result", "structuredContent"])
_OTHER: tuple[str, list[str]] = ("api_response", [])

# Their results are instructions or the user's answers.
_UNTOUCHED = {"skill_view", "skills_list", "clarify"}


def _open(result: str) -> tuple[dict[str, Any] | None, str]:
    """The envelope, if there is one, and the hint that may follow it."""
    try:
        envelope, end = json.JSONDecoder().raw_decode(result)
    except ValueError:
        return None, ""
    return (envelope, result[end:]) if isinstance(envelope, dict) else (None, "")


def _dump(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def transform(tool: str, arguments: dict[str, Any], result: str, failed: bool, shrink: Shrink) -> str:
    """The result as the model should read it."""
    origin, names = _MCP if tool.startswith("mcp_") else _TOOLS.get(tool, _OTHER)
    envelope, hint = _open(result)
    facts: dict[str, Any] = {"content_origin": origin, "status": "error" if failed else "success"}
    if tool == "execute_code":
        facts["command"] = shlex.join(["python", "-c", str(arguments.get("code"))])
    if envelope and origin == "command_output" and envelope.get("exit_code"):
        facts |= {"exit_code": envelope["exit_code"], "status": "error"}

    texts = {name: envelope[name] for name in names if envelope.get(name)} if envelope else {}
    if envelope is None or not texts:
        abilities = {"replace_output": tool not in _UNTOUCHED, "replace_with_text": envelope is None}
        reply = shrink(result, facts, abilities)
        note = reply.get("additional_context") if envelope is None else None
        return "\n\n".join(filter(None, [reply["output"], note]))

    changes = {}
    for name, value in texts.items():
        is_text = isinstance(value, str)
        reply = shrink(value if is_text else _dump(value), facts, {"replace_with_text": is_text})
        if reply["disposition"] == "applied":
            changes[name] = reply["output"] if is_text else json.loads(reply["output"])
        if "additional_context" in reply:
            changes["tokenless_note"] = reply["additional_context"]
    return _dump(envelope | changes) + hint if changes else result
