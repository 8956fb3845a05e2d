"""Tokenless as middleware for AgentScope. The two major versions have different hooks, and a module each."""

from typing import TYPE_CHECKING

import agentscope

if TYPE_CHECKING or not agentscope.__version__.startswith("1."):
    from .v2 import TokenlessMiddleware
else:
    from .v1 import TokenlessMiddleware

__all__ = ["TokenlessMiddleware"]
