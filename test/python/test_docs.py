"""Runs the blocks of docs/reference/python.md."""

import re
import shlex

from conftest import ADD, REPOSITORY

PAGE = (REPOSITORY / "docs/reference/python.md").read_text()
MAIN = REPOSITORY / "test/fixtures/server/main.mjs"


def marked(mark):
    return re.findall(rf"^```\w+ {mark}\n(.*?)^```$", PAGE, re.MULTILINE | re.DOTALL)


def follow(project, *flags):
    """The reader's server.py is the fixture server."""
    command = ["node", str(MAIN), *flags]
    project.write("server.py", f"import os\nos.execvp('node', {command!r})\n")
    project.write("wiretrial.yaml", marked("config")[0])
    for number, code in enumerate(marked("test")):
        project.write("test_server.py" if number == 0 else f"test_{number}.py", code)


def test_the_install_line_is_the_one_that_these_tests_ran():
    assert marked("install")[0].startswith("pip install ./python ")
    assert (REPOSITORY / "test/python/install.sh").read_text().endswith(" ./python\n")


def test_the_examples_pass(project):
    follow(project)
    project.write("orders.mcp.yaml", {"tests": [{"name": "refunds", **ADD}]})
    for line in "".join(marked("pytest")).splitlines():
        program, *args = shlex.split(line, comments=True)
        assert (program, project.run(*args).ret) == ("pytest", 0)


def test_the_failure_is_printed_as_shown(project):
    follow(project, "--fault=debug-print")
    printed = [line.rstrip() for line in project.run("test_server.py").outlines]
    shown = [line for line in marked("failure")[0].splitlines() if line]
    assert [line for line in shown if not any(each.endswith(line) for each in printed)] == []
