"""The operations on a text by itself. They block, and release the GIL."""

import json
from collections.abc import Callable

from ._codec import checking_input, decode, encode
from ._config import StrPath, TokenlessConfig, open_engine
from ._protocol import Attribution, Compressed, RecoveryMethod

_ANONYMOUS = Attribution("api")


def _convert(
    operation: Callable[[str, str, str], tuple[str, str | None]], who: Attribution, text: str, **options: object
) -> Compressed:
    with checking_input():
        reply, view = operation(encode(who), text, encode(options))
    return decode(Compressed, json.loads(reply) | {"output": text if view is None else view})


class TokenlessRuntime:
    """An option that is left at `None` has the default of the command of the same name."""

    def __init__(self, data_dir: StrPath | TokenlessConfig | None = None) -> None:
        """Takes a whole config in place of the folder too."""
        self._engine = open_engine(data_dir)

    def compress_response(
        self,
        text: str,
        *,
        truncate_strings_at: int | None = None,
        truncate_arrays_at: int | None = None,
        array_tail_preserve: int | None = None,
        max_depth: int | None = None,
        recovery: RecoveryMethod | None = None,
        attribution: Attribution = _ANONYMOUS,
    ) -> Compressed:
        """Makes JSON smaller. The output is valid JSON of the same top-level shape."""
        return _convert(
            self._engine.compress_response,
            attribution,
            text,
            truncate_strings_at=truncate_strings_at,
            truncate_arrays_at=truncate_arrays_at,
            array_tail_preserve=array_tail_preserve,
            max_depth=max_depth,
            recovery=recovery,
        )

    def compress_schema(
        self,
        text: str,
        *,
        batch: bool | None = None,
        truncate: bool | None = None,
        recovery: RecoveryMethod | None = None,
        attribution: Attribution = _ANONYMOUS,
    ) -> Compressed:
        """Makes the JSON of one tool definition, an array of them or a whole request smaller."""
        return _convert(
            self._engine.compress_schema, attribution, text, batch=batch, truncate=truncate, recovery=recovery
        )

    def compress_toon(
        self, text: str, *, min_toon_chars: int | None = None, attribution: Attribution = _ANONYMOUS
    ) -> Compressed:
        """Turns JSON into TOON, where that is exact and smaller."""
        return _convert(self._engine.compress_toon, attribution, text, min_toon_chars=min_toon_chars)

    def decompress_toon(self, text: str) -> str:
        """Turns TOON into JSON. JSON comes back as it is."""
        with checking_input():
            return self._engine.decompress_toon(text)

    def retrieve(
        self,
        hash_or_marker: str,
        *,
        lines: str | None = None,
        grep: str | None = None,
        context: int = 0,
        path: str | None = None,
        attribution: Attribution = _ANONYMOUS,
    ) -> str:
        """Gives any original in the data folder. Serve a model through `TokenlessSdk.retrieve` instead."""
        part = {"lines": lines, "grep": grep, "context": context, "path": path}
        with checking_input():
            return self._engine.fetch(encode(attribution), hash_or_marker, encode(part))
