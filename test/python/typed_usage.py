"""Checked by mypy, and never run. Each `type: ignore` must be needed, so the types also refuse what is wrong."""

from wiretrial import AsyncBackend, AsyncMcp, AsyncWorkspace, Backend, Mcp, Workspace


def in_sync_code(mcp: Mcp, workspace: Workspace, backends: dict[str, Backend]) -> str:
    mcp.call_tool("add", {"a": 1}, timeout="5s", cancel_after="1s", as_="ann")
    mcp.call_tool("add", time_out="5s")  # type: ignore[call-arg]
    mcp.list("tool")  # type: ignore[arg-type]
    return workspace.read("a.txt") + backends["api"].requests().text


async def in_async_code(mcp: AsyncMcp, workspace: AsyncWorkspace, backends: dict[str, AsyncBackend]) -> str:
    mcp.call_tool("add")  # type: ignore[unused-coroutine]
    await backends["api"].stub({"reply": {}})
    return (await mcp.call_tool("add")).text + await workspace.read("a.txt")
