"""The settings, and the engine that they open."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from ._codec import encode, given
from ._native import Engine

StrPath: TypeAlias = str | os.PathLike[str]


@dataclass(frozen=True, kw_only=True)
class TokenlessConfig:
    """A setting that is left at `None` comes from the environment, the config file or its default."""

    data_dir: StrPath | None = None
    """An absolute path. Both stores lie in it, unless `stash_db` or `stats_db` is given here too."""
    stash_db: StrPath | None = None
    stats_db: StrPath | None = None
    compression_enabled: bool | None = None
    stats_enabled: bool | None = None
    search_path_sharing_enabled: bool | None = None
    html_extraction_enabled: bool | None = None
    memory_enabled: bool | None = None
    rules_enabled: bool | None = None
    diff_compression_enabled: bool | None = None
    rtk_enabled: bool | None = None
    schema_truncation_enabled: bool | None = None
    lossless_only: bool | None = None
    exclude: Sequence[str] | None = None
    stash_ttl: int | None = None
    stash_capacity: int | None = None
    sls_enabled: bool | None = None
    sls_path: StrPath | None = None


def open_engine(config: TokenlessConfig | StrPath | None) -> Engine:
    """A path stands for the config with that `data_dir`."""
    if not isinstance(config, TokenlessConfig):
        config = TokenlessConfig(data_dir=config)
    # A store named in the environment would be shared by every tenant of the process.
    own_stores = {} if config.data_dir is None else {"stash_db": None, "stats_db": None}
    return Engine(encode(own_stores | given(vars(config))))
