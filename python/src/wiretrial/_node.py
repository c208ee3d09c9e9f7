"""Finds Node, and the JavaScript that the wheel carries."""

import re
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

from wiretrial._errors import CoreError

OLDEST_NODE = (20, 19)


def node_command(script: str) -> list[str]:
    """The command that runs a file of the built package."""
    spec = find_spec("wiretrial_node")
    if spec is None or not spec.submodule_search_locations:
        raise CoreError("this install of wiretrial lacks its command. Install it again with pip.")
    return [_find_node(), str(Path(spec.submodule_search_locations[0], "dist", script))]


def _find_node() -> str:
    node = shutil.which("node")
    if node is None:
        found = "there is none on PATH"
    else:
        version = subprocess.run([node, "--version"], stdin=subprocess.DEVNULL, capture_output=True, text=True).stdout
        numbers = re.search(r"^v(\d+)\.(\d+)\S*", version, re.MULTILINE)
        if numbers and (int(numbers[1]), int(numbers[2])) >= OLDEST_NODE:
            return node
        found = f"{node} is {numbers[0]}" if numbers else f"{node} does not run"
    needed = ".".join(map(str, OLDEST_NODE))
    raise CoreError(f"wiretrial needs Node {needed} or later, and {found}. Get it from https://nodejs.org/en/download")
