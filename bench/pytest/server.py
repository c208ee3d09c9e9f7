from mcp.server.mcpserver import MCPServer

server = MCPServer("adder", version="1", log_level="WARNING")


@server.tool()
async def add(a: int, b: int) -> dict[str, int]:
    """Adds two numbers."""
    return {"sum": a + b}


server.run("stdio")
