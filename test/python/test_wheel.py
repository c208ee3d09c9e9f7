"""The installed wheel, outside the checkout, on servers that others' libraries serve."""

import json
import os
import shutil
from importlib.metadata import version
from pathlib import Path

import pytest
from conftest import ADD, REPOSITORY, SCRIPTS

import wiretrial

COMMAND = SCRIPTS / "wiretrial"
CACHE = os.environ.get("WIRETRIAL_CACHE", str(Path.home() / ".cache/wiretrial"))
SERVER = '''
from fastmcp import FastMCP

server = FastMCP("adder")


@server.tool
def add(a: int, b: int) -> dict[str, int]:
    """Adds two numbers."""
    if a < 0:
        print("a is negative")
    return {"sum": a + b}


server.run(show_banner=False)
'''


def test_has_the_version_of_the_npm_package_and_its_types(project):
    expected = json.loads((REPOSITORY / "package.json").read_text())["version"]
    assert [version("wiretrial")] == project.pytester.run(COMMAND, "--version").outlines == [expected]
    assert Path(wiretrial.__file__).with_name("py.typed").exists()


def test_check_and_pytest_on_fastmcp(project):
    project.write("server.py", SERVER)
    checked = project.pytester.run(COMMAND, "check", "--", SCRIPTS / "python", "server.py")
    assert checked.ret == 0

    project.write("wiretrial.yaml", "server:\n  command: python server.py\n")
    project.tests("""
        def test_adds(mcp):
            assert mcp.call_tool("add", {"a": 1, "b": 2}).data == {"sum": 3}

        def test_prints(mcp):
            assert mcp.call_tool("add", {"a": -1, "b": 2}).data == {"sum": 1}
    """)
    result = project.run()
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(['FAILED test_it.py::test_prints - *stdout-noise: *"a is negative"'])


def test_carries_the_libraries_and_files_that_load_late(project):
    test = {"name": "adds", **ADD, "expect": {"$..sum": [3], "tokens": {"$lt": 100}}}
    project.write("a.mcp.ts", f"const suite: object = {json.dumps({'tests': [test]})}; export default suite;")
    project.configure(backends={"https://api.example.com": []})
    assert project.pytester.run(COMMAND, "run", "--reporter", "html").ret == 0
    assert (project.path / ".wiretrial/report.html").exists()


@pytest.mark.parametrize(("node", "found"), [(None, "there is none on PATH"), ("v18.20.4", "*/node is v18.20.4")])
def test_without_a_usable_node_one_line_says_how_to_get_it(project, monkeypatch, node, found):
    if node:
        project.write("bin/node", f"#!/bin/sh\necho {node}\n")
        (project.path / "bin/node").chmod(0o755)
    monkeypatch.setenv("PATH", str(project.path / "bin"))
    line = f"wiretrial needs Node 20.19 or later, and {found}. Get it from https://nodejs.org/en/download"

    result = project.pytester.run(COMMAND, "check")
    assert (result.ret, len(result.errlines)) == (3, 1)
    result.stderr.fnmatch_lines([line])

    project.tests("def test_ours(mcp): mcp.list('tools')\ndef test_other(): pass")
    result = project.run()
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines([line])


def test_the_falcon_example(project, monkeypatch):
    monkeypatch.setenv("WIRETRIAL_CACHE", CACHE)
    shutil.copytree(REPOSITORY / "examples/falcon", project.path, dirs_exist_ok=True)
    project.run("test_detections.py").assert_outcomes(passed=4)
