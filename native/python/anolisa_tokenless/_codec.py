"""Dataclasses to and from the JSON that the core speaks. The core does all the validating."""

import json
import os
from collections.abc import Callable, Iterator, Mapping, Set
from contextlib import contextmanager
from dataclasses import is_dataclass
from datetime import datetime
from enum import Enum
from functools import cache
from types import UnionType
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

from ._errors import TokenlessError

T = TypeVar("T")


def given(fields: Mapping[str, Any]) -> dict[str, Any]:
    """The fields that are set."""
    return {name: value for name, value in fields.items() if value is not None}


def _plain(value: object) -> object:
    if is_dataclass(value):
        return given(vars(value))
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Set):
        return list(value)
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"a {type(value).__name__} cannot be written as JSON")


_ENCODER = json.JSONEncoder(default=_plain, allow_nan=False, separators=(",", ":"))


@contextmanager
def checking_input() -> Iterator[None]:
    """Reports a value that cannot reach the core as the core reports other bad input."""
    try:
        yield
    except (TypeError, ValueError, RecursionError) as error:
        raise TokenlessError(str(error), "invalid_request") from error


def encode(value: object) -> str:
    with checking_input():
        return _ENCODER.encode(value)


def decode(kind: type[T], value: object) -> T:
    """Builds a `kind` from parsed JSON."""
    return cast(T, _reader(cast(Any, kind))(value))


@cache
def _reader(kind: Any) -> Callable[[Any], Any]:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is UnionType:
        read = _reader(arguments[0])
        return lambda value: None if value is None else read(value)
    if origin is list:
        read = _reader(arguments[0])
        return lambda items: [read(item) for item in items]
    if origin is dict:
        read = _reader(arguments[1])
        return lambda members: {name: read(member) for name, member in members.items()}
    if kind is datetime:
        return datetime.fromisoformat
    if isinstance(kind, type) and is_dataclass(kind):
        readers = {name: _reader(hint) for name, hint in get_type_hints(kind).items()}
        return lambda fields: kind(**{name: read(fields[name]) for name, read in readers.items() if name in fields})
    return kind if isinstance(kind, type) and issubclass(kind, Enum) else lambda value: value
