"""Runs the blocks of the pytest guide and of the Python reference."""

import re
import shlex

import pytest
from conftest import ADD, REPOSITORY

GUIDE = "guides/pytest.md"
SERVER_GUIDE = "guides/python-server.md"
REFERENCE = "reference/python.md"
MAIN = REPOSITORY / "test/fixtures/server/main.mjs"


def marked(page, mark):
    text = (REPOSITORY / "docs" / page).read_text()
    return re.findall(rf"^```\w+ {mark}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)


def follow(project, page, server):
    project.write("server.py", server)
    project.write("wiretrial.yaml", marked(GUIDE, "config")[0])
    for number, code in enumerate(marked(page, "test")):
        project.write("test_server.py" if number == 0 else f"test_{number}.py", code)


def run_lines(project, page):
    for line in "".join(marked(page, "pytest")).splitlines():
        program, *args = shlex.split(line, comments=True)
        result = project.run(*args)
        assert (program, result.ret) == ("pytest", 0)
    return result


@pytest.mark.parametrize(("page", "mark"), [(GUIDE, "install"), (SERVER_GUIDE, "clone"), (REFERENCE, "install")])
def test_the_install_line_is_the_one_that_these_tests_ran(page, mark):
    assert marked(page, mark)[0].replace("path/to/wiretrial", ".").split()[:3] == ["pip", "install", "./python"]
    assert (REPOSITORY / "test/python/install.sh").read_text().endswith(" ./python\n")


def test_the_guide_passes_on_the_sdk(project):
    follow(project, GUIDE, marked(SERVER_GUIDE, "server")[0])
    result = run_lines(project, GUIDE)
    result.assert_outcomes(passed=5)
    result.stdout.fnmatch_lines([marked(GUIDE, "passed")[0].strip() + " *"])


def test_the_failure_is_printed_as_shown(project):
    follow(project, GUIDE, marked(SERVER_GUIDE, "server")[0].replace("return", 'print("adding now")\n    return'))
    result = project.run("test_server.py::test_adds")
    result.assert_outcomes(failed=1)
    printed = [line.rstrip() for line in result.outlines]
    shown = [line for line in marked(GUIDE, "failure")[0].splitlines() if line]
    assert [line for line in shown if not any(each.endswith(line) for each in printed)] == []


def test_the_examples_of_the_reference_pass(project):
    """The reader's server.py is the fixture server, which has the tools that these examples call."""
    follow(project, REFERENCE, f"import os\nos.execvp('node', {['node', str(MAIN)]!r})\n")
    project.write("orders.mcp.yaml", {"tests": [{"name": "refunds", **ADD}]})
    run_lines(project, REFERENCE)
