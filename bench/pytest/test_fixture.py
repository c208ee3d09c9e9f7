import sys
from pathlib import Path

import pytest

SERVER = {"command": [sys.executable, Path(__file__).with_name("server.py")]}
pytestmark = pytest.mark.wiretrial(server=SERVER, isolate="file")


@pytest.mark.parametrize("a", range(200))
def test_adds(mcp, a):
    assert mcp.call_tool("add", {"a": a, "b": 1}).data == {"sum": a + 1}
