"""End-to-end tests for MCP servers. pytest loads the fixtures by itself; these are their types and errors."""

from wiretrial._api import AsyncBackend, AsyncMcp, AsyncWorkspace, Backend, Mcp, Reply, Workspace
from wiretrial._errors import CallFailed, UsageError

__all__ = [
    "AsyncBackend",
    "AsyncMcp",
    "AsyncWorkspace",
    "Backend",
    "CallFailed",
    "Mcp",
    "Reply",
    "UsageError",
    "Workspace",
]
