import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters, stdio_client

SERVER = StdioServerParameters(command=sys.executable, args=[str(Path(__file__).with_name("server.py"))])
pytestmark = pytest.mark.anyio


@pytest.fixture(scope="module")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="module")
async def client():
    async with Client(stdio_client(SERVER, errlog=sys.__stderr__)) as connected:
        yield connected


@pytest.mark.parametrize("a", range(200))
async def test_adds(client, a):
    assert (await client.call_tool("add", {"a": a, "b": 1})).structured_content == {"sum": a + 1}
