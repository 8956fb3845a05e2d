"""The questions that can be asked of the statistics."""

import builtins
import json
from typing import Literal, TypeVar

from ._codec import decode, encode, given
from ._config import StrPath, TokenlessConfig, open_engine
from ._errors import TokenlessError
from .reports import Comparison, Diff, Record, ShownRecord, Summary

T = TypeVar("T")


class TokenlessStats:
    def __init__(self, data_dir: StrPath | TokenlessConfig | None = None) -> None:
        """Takes a whole config in place of the folder too."""
        self._engine = open_engine(data_dir)

    def summary(self, *, limit: int | None = None, session_id: str | None = None, dry_run: bool = False) -> Summary:
        """Adds up all calls, or the latest `limit`. Dry runs are counted apart from the others."""
        return self._query(Summary, summary={"limit": limit, "session": session_id, "dry_run": dry_run})

    def list(self, limit: int = 20) -> builtins.list[Record]:
        """The latest calls, newest first."""
        return self._query(list[Record], list={"limit": limit})

    def show(self, record_id: int) -> ShownRecord:
        return self._query(ShownRecord, show={"record_id": record_id})

    def diff(
        self,
        record_id: int | None = None,
        *,
        session_id: str | None = None,
        tool_use_id: str | None = None,
        limit: int | None = None,
        sort: Literal["saved", "time"] | None = None,
        context: int | None = None,
    ) -> Diff:
        """What changed in a record or in a session's tool call. A session alone gives an overview without text."""
        if record_id is not None and session_id is None and tool_use_id is None:
            kind = "record"
        elif record_id is None and session_id is not None:
            kind = "session" if tool_use_id is None else "tool-use"
        else:
            raise TokenlessError("give a record_id, or else a session_id and perhaps a tool_use_id", "invalid_request")
        scope = given({"kind": kind, "record_id": record_id, "session_id": session_id, "tool_use_id": tool_use_id})
        options = given({"limit": limit, "sort": sort, "context": context})
        return self._query(Diff, diff={"scope": scope, "options": options})

    def compare(self, baseline_session_id: str, tokenless_session_id: str, *, limit: int | None = None) -> Comparison:
        """Compares a dry run's session with one that was compressed."""
        sessions = {"baseline": baseline_session_id, "tokenless": tokenless_session_id}
        return self._query(Comparison, compare={**sessions, "limit": limit})

    def _query(self, kind: type[T], **query: object) -> T:
        return decode(kind, json.loads(self._engine.query(encode(query))))
