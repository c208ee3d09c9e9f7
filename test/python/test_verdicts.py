"""When a Python test fails, and what it then says."""

import pytest

ADDS = """
    def test_before(mcp):
        mcp.call_tool("echo")

    def test_adds(mcp):
        try:
            mcp.call_tool("add", {"a": 1, "b": 2})
        except Exception:
            pass

    def test_after(mcp):
        mcp.call_tool("echo")
"""


@pytest.mark.parametrize("isolate", ["test", "file"])
@pytest.mark.parametrize(("fault", "rule"), [("debug-print", "stdout-noise"), ("crash", "process-crash")])
def test_a_rule_fails_the_test_that_caused_it_even_if_that_catches_the_error(project, isolate, fault, rule):
    project.configure(fault, isolate=isolate)
    project.tests(ADDS)
    result = project.run()
    result.assert_outcomes(passed=2, failed=1)
    result.stdout.fnmatch_lines(["  kept    .wiretrial/tests/*", f"FAILED test_it.py::test_adds - Failed: {rule}: *"])
    assert project.statuses() == {"test_before": "passed", "test_adds": "failed", "test_after": "passed"}


def test_a_failure_points_to_the_line_and_shows_stderr_and_the_folder(project):
    project.tests("""
        def test_call(mcp):
            mcp.call_tool("fail", {"message": "no stock", "stderr": "db is down"})

        def test_assertion(mcp):
            assert mcp.call_tool("log", {"stderr": "cache is cold"}).text == "other"
    """)
    result = project.run()
    result.assert_outcomes(failed=2)
    result.stdout.fnmatch_lines(
        [
            'E * wiretrial.CallFailed: expected success, got an error result: "no stock"',
            "E * stderr  db is down",
            "test_it.py:2: CallFailed",
            "test_it.py:5: AssertionError",
            "  stderr  cache is cold",
            "  kept    .wiretrial/tests/test-assertion-*",
        ]
    )
    result.stdout.no_fnmatch_line("*wiretrial/_*.py*")


def test_a_test_that_proved_nothing_does_not_pass(project):
    project.tests("""
        import pytest

        @pytest.mark.wiretrial(server={"command": "no-such-program"})
        def test_no_server(mcp):
            with pytest.raises(Exception):
                mcp.list("tools")

        @pytest.mark.wiretrial(sever={})
        def test_bad_marker(mcp):
            with pytest.raises(Exception):
                mcp.list("tools")

        def test_misspelt_tool(mcp):
            with pytest.raises(Exception):
                mcp.call_tool("ad")

        async def test_no_await(mcp):
            mcp.call_tool("fail", {"message": "no"})

        @pytest.mark.wiretrial(backends={"api": []})
        def test_unused_stub(backends):
            backends["api"].stub({"reply": {}, "times": 1})
    """)
    result = project.run()
    result.assert_outcomes(failed=5)
    result.stdout.fnmatch_lines(
        [
            "*no-such-program*",
            '*Did you mean "server"?',
            '*Did you mean "add"?*',
            "*Put `await` before the call.",
            "*stub*",
        ]
    )


def test_without_a_server_it_says_where_to_name_one(project):
    (project.path / "wiretrial.yaml").unlink()
    project.tests("def test_it(mcp): mcp.list('tools')")
    project.run().stdout.fnmatch_lines(["*no server is named", "*wiretrial.yaml, or add @pytest.mark.wiretrial*"])


def test_a_fixture_may_call_the_server_in_its_teardown(project):
    project.configure("debug-print")
    project.tests("""
        import pytest

        @pytest.fixture
        def client(mcp):
            return mcp

        @pytest.fixture
        def tidy(client):
            yield client
            assert client.call_tool("count").data == {"count": 2}

        @pytest.fixture
        def dynamic(request):
            mcp = request.getfixturevalue("mcp")
            yield mcp
            mcp.call_tool("echo")

        def test_passes(tidy):
            tidy.call_tool("count")

        def test_dynamic(dynamic):
            dynamic.call_tool("echo")

        def test_noisy(tidy):
            tidy.call_tool("count")
            with pytest.raises(AssertionError):
                tidy.call_tool("add", {"a": 1, "b": 2})
    """)
    result = project.run()
    result.assert_outcomes(passed=2, failed=1)
    result.stdout.fnmatch_lines(
        ["  kept    .wiretrial/tests/test-noisy-*", "FAILED *test_noisy - Failed: stdout-noise*"]
    )


def test_skips_expected_failures_and_subtests(project):
    project.tests("""
        import pytest

        @pytest.mark.wiretrial(requires=["no-such-program"])
        def test_requires(mcp):
            mcp.list("tools")

        def test_skips(mcp):
            mcp.list("tools")
            pytest.skip("not today")

        @pytest.mark.xfail(reason="a known bug")
        def test_known(mcp):
            mcp.call_tool("fail", {"message": "no"})

        def test_parts(mcp, subtests):
            for text in ("a", "b"):
                with subtests.test(text):
                    assert mcp.call_tool("echo", {"text": text}).text == "b"
    """)
    result = project.run()
    result.stdout.fnmatch_lines(["SKIPPED *no-such-program*", "SKIPPED *not today", "XFAIL *a known bug"])
    result.stdout.no_fnmatch_line("*UsageError*")
    assert project.statuses() == {
        "test_requires": "skipped",
        "test_skips": "skipped",
        "test_known": "passed",
        "test_parts": "failed",
    }


def test_a_fault_of_a_shared_start_up_fails_the_run(project):
    project.configure("banner", isolate="file")
    project.tests("def test_it(mcp): mcp.list('tools')")
    result = project.run()
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    result.stdout.fnmatch_lines(["*stdout-noise*Fixture server v1 is ready*"])


def test_a_warning_is_shown_and_fails_only_when_strict(project, monkeypatch):
    project.configure("exit-code")
    project.tests("def test_it(mcp): mcp.list('tools')")
    result = project.run("-W", "error::UserWarning")
    result.assert_outcomes(passed=1, warnings=1)
    result.stdout.fnmatch_lines(["*test_it.py:1: RuleWarning: exit-code: *"])
    monkeypatch.setenv("WIRETRIAL_STRICT", "1")
    project.run().assert_outcomes(failed=1, warnings=0)


def test_secrets_stay_out_of_the_output_and_the_junit_file(project):
    secret = "sk-Zq81xWv7Lm42Tt90PpAa55KkRr33Yy"
    project.write(".env", f"SHOP_API_KEY={secret}\nFIXTURE_SHOWN=the key of this shop is {secret}\n")
    project.configure(rules={"secret-leak": "off"})
    project.tests("""
        def test_it(mcp):
            text = mcp.call_tool("show").text
            print(text)
            assert text == "something else that is long enough for pytest to shorten both sides"
    """)
    result = project.run("--junitxml=junit.xml")
    result.assert_outcomes(failed=1)
    for text in (result.stdout.str(), (project.path / "junit.xml").read_text()):
        assert "[redacted: SHOP_API_KEY]" in text
        assert secret[:8] not in text
        assert secret[-8:] not in text
