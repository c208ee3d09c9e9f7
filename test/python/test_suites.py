"""Suite files as pytest items."""

import re
from xml.etree import ElementTree

import pytest
from conftest import ADD, server


def counting(length):
    """Tests that pass only in order, on one server."""
    return [{"name": f"is {n}", "tool": "count", "expect": {"data": {"count": n}}} for n in range(1, length + 1)]


WRONG = {"name": "is wrong", **ADD, "expect": {"data": {"sum": 4}}}


def test_each_test_is_an_item_with_its_verdict_and_our_explanation(project):
    others = [
        {"name": "skips", "skip": "not today", **ADD},
        {**WRONG, "name": "known", "fails": "a known bug"},
        {"name": "a::b é\n", "isolate": "test", **ADD},
    ]
    project.write("my suites/a.MCP.yaml", {"tests": [*counting(2), WRONG, *others]})
    project.write(".mcp.json", {"mcpServers": {}})
    result = project.run("--junitxml=junit.xml")
    result.assert_outcomes(passed=3, failed=1, skipped=1, xfailed=1)
    result.stdout.fnmatch_lines(
        [
            "  my suites/a.MCP.yaml:*:*",
            "* ^ expected 4, got 3 (at data.sum)",
            '  sent    add {"a":1,"b":2}',
            "  kept    .wiretrial/tests/a-*",
            "  rerun   wiretrial run 'my suites/a.MCP.yaml'",
            "FAILED my suites/a.MCP.yaml::is wrong - Failed: expected 4, got 3 (at data.sum)",
        ]
    )
    cases = {case.get("name"): case for case in ElementTree.parse(project.path / "junit.xml").iter("testcase")}
    assert list(cases) == ["is 1", "is 2", "is wrong", "skips", "known", "a:b é "]
    assert "expected 4, got 3" in cases["is wrong"].find("failure").text
    assert len(project.pids()) == 2


def test_only_what_pytest_selects_reaches_the_server(project, monkeypatch):
    echoes = [{"name": name, "tool": "echo", "arguments": {"text": f"<{name}>"}} for name in ("one", "two", "three")]
    echoes[2]["tags"] = ["smoke"]
    project.write("a.mcp.yaml", {"tests": [echoes[0], WRONG, *echoes[1:]]})
    received = project.path / "received"
    monkeypatch.setenv("FIXTURE_RECEIVED", str(received))

    def sent(*args):
        received.write_text("")
        project.run(*args)
        return re.findall(r"<(\w+)>", received.read_text())

    assert sent("--collect-only") == []
    assert not (project.path / ".wiretrial").exists()
    assert sent("-k", "two or smoke") == ["two", "three"]
    assert sent("a.mcp.yaml::two") == ["two"]
    assert sent("-x") == ["one"]


def test_last_failed_runs_the_tests_that_share_the_server_again_in_order(project):
    last = {"name": "is 3", "tool": "count", "expect": {"data": {"count": 0}}}
    apart = {"name": "apart", "isolate": "test", **ADD}
    project.write("a.mcp.yaml", {"tests": [*counting(2), last, apart]})
    project.write("b.mcp.yaml", {"tests": counting(1)})
    project.run().assert_outcomes(passed=4, failed=1)
    project.write("a.mcp.yaml", {"tests": [*counting(3), apart]})
    project.run("--lf").assert_outcomes(passed=3)


def test_another_plugin_cannot_reorder_a_suite(project):
    project.write(
        "conftest.py", "def pytest_collection_modifyitems(items): items.sort(key=lambda i: i.name, reverse=True)"
    )
    for name in "ab":
        project.write(f"{name}.mcp.yaml", {"tests": counting(3)})
    project.run().assert_outcomes(passed=6)


@pytest.mark.parametrize("dist", ["load", "loadgroup", "worksteal"])
def test_xdist_keeps_each_suite_on_one_server(project, dist):
    project.write("a.mcp.yaml", {"tests": [*counting(12), WRONG]})
    project.write("b.mcp.yaml", {"tests": counting(7)})
    project.tests("def test_it(mcp): mcp.list('tools')")
    result = project.run("-n", "2", "--dist", dist)
    result.assert_outcomes(passed=20, failed=1)
    result.stdout.fnmatch_lines(["* ^ expected 4, got 3 (at data.sum)"])
    assert len(project.pids()) == 3
    assert project.report()["counts"] == {"passed": 20, "failed": 1, "errored": 0, "skipped": 0}
    project.run("--lf").assert_outcomes(passed=12, failed=1)


def test_revisions_and_faults_of_the_shutdown(project):
    project.configure("exit-code", protocol=["2025-11-25", "2026-07-28"], rules={"exit-code": "error"})
    project.write("a.mcp.yaml", {"tests": counting(2)})
    result = project.run()
    result.assert_outcomes(passed=4, errors=2)
    result.stdout.re_match_lines([rf"ERROR a.mcp.yaml::is 2\[{year}.*\] - Failed: exit-code" for year in (2025, 2026)])


def test_a_server_that_does_not_start_fails_every_test(project):
    project.configure("exit-at-start")
    project.write("a.mcp.yaml", {"tests": counting(2)})
    result = project.run()
    assert result.parseoutcomes().get("passed") is None
    result.stdout.fnmatch_lines(["*config.toml is missing*", "FAILED *is 1*", "FAILED *is 2*"])


def test_an_invalid_suite_is_a_collection_error_with_its_place(project):
    project.write("a.mcp.yaml", "\ufefftests:\r\n  - name: adds\r\n    tool: add\r\n    expct: {}\r\n")
    result = project.run()
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["  a.mcp.yaml:4:5", '*Did you mean "expect"?'])
    result.stdout.no_fnmatch_line("*Traceback*")
    assert project.pids() == []


def test_a_file_takes_the_nearest_config(project):
    project.write("sub/wiretrial.yaml", {"server": server("wrong-sum")})
    project.write("sub/a.mcp.yaml", {"tests": [WRONG, {**WRONG, "name": "is right", "expect": {"data": {"sum": 3}}}]})
    result = project.run()
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(
        ["  rerun   wiretrial run sub/a.mcp.yaml --config sub/wiretrial.yaml", "FAILED *right*"]
    )


def test_what_a_suite_in_code_prints_does_no_harm(project):
    suite = "process.stdout.write('noise'); export default { tests: [{ name: 'lists', list: 'tools' }] };"
    project.write("a.mcp.mjs", suite)
    project.run().assert_outcomes(passed=1)
