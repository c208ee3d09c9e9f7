"""What `mcp`, `workspace` and `backends` can do."""

import json
import re
import socket

from conftest import REPOSITORY, is_alive, server

import wiretrial


def test_has_every_method_of_the_code_api():
    source = (REPOSITORY / "src/code/types.ts").read_text()
    for name in ("Mcp", "Workspace", "Backend"):
        body = source.split(f"export interface {name} {{")[1].split("\n}")[0]
        methods = re.findall(r"^  (\w+)[<(]", body, re.MULTILINE)
        wanted = {re.sub(r"[A-Z]", lambda upper: f"_{upper[0].lower()}", method) for method in methods}
        assert wanted
        assert wanted <= set(dir(getattr(wiretrial, name).__origin__))


def test_each_method_reaches_the_server(project):
    project.write("wiretrial.yaml", {"server": server(flags=["--subscriptions"]), "protocol": "2025-11-25"})
    project.tests("""
        import os, pytest, wiretrial

        def test_tools(mcp):
            reply = mcp.call_tool("add", {"a": 1, "b": 2})
            assert (reply.data, reply.text, reply.result["structuredContent"]) == ({"sum": 3}, '{"sum":3}', {"sum": 3})
            assert "add" in [tool["name"] for tool in mcp.list("tools").data]
            assert mcp.call_tool("fail", {"message": "no"}, expect={"error": "no"}).text == "no"
            assert mcp.call_tool("sleep", {"ms": 60000}, cancel_after="20ms").data is None
            assert mcp.request("ping").data == {}

        def test_answers(mcp):
            ann = {"elicitation": {"action": "accept", "content": {"name": "Ann"}}}
            assert mcp.call_tool("greet", answer=[ann]).text == "hello, Ann"

        def test_content(mcp):
            [resource, *_] = mcp.list("resources").data
            assert mcp.read_resource(resource["uri"]).result["contents"][0]["uri"] == resource["uri"]
            mcp.subscribe(resource["uri"])
            mcp.call_tool("touch")
            assert mcp.wait_for("notifications/resources/updated").data["uri"] == resource["uri"]
            mcp.unsubscribe(resource["uri"])
            mcp.wait_for("notifications/resources/updated", never="10ms")

        def test_process(mcp):
            pid = mcp.pid
            assert (mcp.call_tool("about").data["pid"], mcp.url) == (pid, None)
            mcp.call_tool("log", {"stderr": "hello"})
            mcp.read_log(expect={"text": {"$contains": "hello"}}, poll="30s")
            mcp.send_raw("{", expect={"error": {"code": -32700}})
            mcp.restart()
            assert mcp.pid != pid
            with pytest.raises(wiretrial.CallFailed, match="against the manifest"):
                mcp.assert_contract({"tools": ["add"]})
    """)
    project.run().assert_outcomes(passed=4)
    assert not any(map(is_alive, project.pids()))


def test_tasks_prompts_and_completions_on_the_reference_server(project):
    everything = REPOSITORY / "node_modules/@modelcontextprotocol/server-everything/dist/index.js"
    project.write("wiretrial.yaml", {"server": {"command": ["node", str(everything)]}, "isolate": "file"})
    project.tests("""
        def test_prompts(mcp):
            assert "Oslo" in mcp.get_prompt("args-prompt", {"city": "Oslo"}).text
            question = {"prompt": "completable-prompt", "argument": "department", "value": "Eng"}
            assert mcp.complete(question).data["values"] == ["Engineering"]
            mcp.notify("notifications/roots/list_changed")

        def test_tasks(mcp):
            kept, dropped = (mcp.start_task("simulate-research-query", {"topic": t}).data["taskId"] for t in "ab")
            assert mcp.get_task(kept).data["status"] == "working"
            assert mcp.cancel_task(dropped).data["status"] == "cancelled"
            assert "Research Report: a" in mcp.await_task(kept).text
    """)
    project.run().assert_outcomes(passed=2)


def test_values_cross_unchanged_or_are_refused(project):
    project.tests(r"""
        import dataclasses, datetime, pathlib, pytest, wiretrial

        @dataclasses.dataclass
        class Point:
            x: int

        def test_it(mcp):
            text = "é 😀 ${HOME} \r\n \u2028 \x00"
            assert mcp.call_tool("echo", {"text": text}).text == text
            value = [None, True, 1.5, (1, 2), pathlib.PurePosixPath("a/b"), datetime.date(2020, 1, 2), Point(1)]
            as_json = [None, True, 1.5, [1, 2], "a/b", "2020-01-02", {"x": 1}]
            assert mcp.call_tool("data", {"value": value}).data == as_json
            assert mcp.call_tool("echo", {"text": '{"id": 9223372036854775809}'}).data == {"id": 2**63 + 1}
            assert mcp.call_tool("echo", {"text": "9223372036854775809"}).data == 2**63 + 1
            with pytest.raises(Exception, match="Python cannot read this reply"):
                mcp.call_tool("echo", {"text": "[1" + "0" * 5000 + "1]"})
            for wrong, why in [(2**53, "too large"), (float("nan"), "float"), (b"x", "a bytes is not JSON")]:
                with pytest.raises(wiretrial.UsageError, match=why):
                    mcp.call_tool("data", {"value": wrong})
            with pytest.raises(wiretrial.UsageError, match='call_tool.expct: unknown key.*"expect"'):
                mcp.call_tool("echo", expct={})
    """)
    project.run().assert_outcomes(passed=1)


def test_workspace_and_backends(project):
    project.configure(backends={"api": [{"reply": {"json": {"from": "config"}}}]})
    project.tests("""
        import sys

        def test_workspace(mcp, workspace):
            workspace.write("a/b.json", {"n": None})
            assert workspace.read("a/b.json") == (workspace.path / "a/b.json").read_text()
            assert workspace.run([sys.executable, "-c", "print(open('a/b.json').read())"]).data == {"n": None}
            workspace.keep("to look at")

        def test_backends(mcp, backends):
            api = backends["api"]
            api.stub({"when": {"path": "/own"}, "reply": {"status": 201}})
            assert [mcp.call_tool("fetch", {"url": api.url + p}).data["status"] for p in ("/own", "/x")] == [201, 200]
            assert [each["path"] for each in api.requests().data] == ["/own", "/x"]
    """)
    project.run().assert_outcomes(passed=2)
    assert [folder.name[:14] for folder in (project.path / ".wiretrial/tests").iterdir()] == ["test-workspace"]


def test_markers_add_up_and_the_server_sees_the_environment(project):
    (project.path / "wiretrial.yaml").unlink()
    project.tests(f"""
        import pytest

        pytestmark = pytest.mark.wiretrial(server={server()!r}, env={{"A": "module", "B": "module"}})

        @pytest.mark.wiretrial(env={{"B": "test"}}, fails_when={{"text": "bad"}})
        def test_own(mcp, monkeypatch):
            monkeypatch.setenv("C", "set")
            assert [mcp.call_tool("about").data["env"][name] for name in "ABC"] == ["module", "test", "set"]
            mcp.call_tool("echo", {{"text": "bad"}}, expect={{"error": True}})

        def test_next(mcp):
            assert [mcp.call_tool("about").data["env"].get(name) for name in "ABC"] == ["module", "module", None]
    """)
    project.run().assert_outcomes(passed=2)


def test_servers_are_fresh_unless_shared_and_global_steps_run_once(project):
    note = "require('fs').appendFileSync(process.argv[1], process.argv[2])"
    steps = {word: [{"run": ["node", "-e", note, str(project.path / "global"), word]}] for word in ("up ", "down")}
    project.configure(globalSetup=steps["up "], globalTeardown=steps["down"])
    project.write("a.mcp.yaml", {"tests": [{"name": "lists", "list": "tools"}]})
    project.tests("""
        import pytest

        @pytest.mark.parametrize("count", [1, 1])
        def test_fresh(mcp, count):
            assert mcp.call_tool("count").data == {"count": count}

        @pytest.mark.wiretrial(isolate="file")
        @pytest.mark.parametrize("count", [1, 2])
        def test_shared(mcp, count):
            assert mcp.call_tool("count").data == {"count": count}
    """)
    project.run().assert_outcomes(passed=5)
    assert (project.path / "global").read_text() == "up down"
    assert project.report()["counts"]["passed"] == 5


def test_each_revision_is_a_test_even_at_a_fixed_address(project):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    http = {**server(flags=["--port", str(port)]), "url": f"http://127.0.0.1:{port}/mcp"}
    project.write("wiretrial.yaml", {"server": http, "isolate": "file", "protocol": ["2025-11-25", "2026-07-28"]})
    project.tests(f"""
        def test_it(mcp, request):
            assert request.node.name == f"test_it[{{mcp.call_tool('about').data['revision']}}]"
            assert mcp.url == {json.dumps(http["url"])}
    """)
    project.run().assert_outcomes(passed=2)


def test_async_tests_under_each_plugin_and_under_none(project):
    project.tests("""
        import asyncio, anyio, pytest, pytest_asyncio

        pytestmark = pytest.mark.wiretrial(isolate="file")

        @pytest.fixture
        def counted(mcp):
            return mcp.call_tool("count").data

        @pytest_asyncio.fixture
        async def echoed(mcp):
            yield (await mcp.call_tool("echo", {"text": "up"})).text
            await mcp.call_tool("echo")

        async def test_plain(mcp, workspace, counted):
            slow = asyncio.create_task(mcp.call_tool("sleep", {"ms": 60000}))
            sums = await asyncio.gather(*(mcp.call_tool("add", {"a": a, "b": 1}) for a in range(3)))
            assert [each.data["sum"] for each in sums] == [1, 2, 3]
            assert not slow.done()
            slow.cancel()
            await workspace.write("a", "text")
            assert (await workspace.read("a"), counted) == ("text", {"count": 1})

        @pytest.mark.asyncio
        async def test_asyncio(mcp, echoed):
            assert (await mcp.call_tool("echo", {"text": echoed})).text == "up"

        @pytest.mark.anyio
        @pytest.mark.parametrize("anyio_backend", ["asyncio", "trio"])
        async def test_anyio(mcp, anyio_backend):
            assert (await mcp.call_tool("add", {"a": 1, "b": 2})).data == {"sum": 3}
            with anyio.move_on_after(0.3):
                await mcp.call_tool("sleep", {"ms": 60000})
    """)
    project.run_apart().assert_outcomes(passed=4)
    [log] = (project.path / ".wiretrial/runs").glob("*/events-*")
    assert log.read_text().count('"method":"notifications/cancelled"') >= 3


def test_snapshots(project, monkeypatch):
    project.tests("""
        def test_it(mcp):
            mcp.call_tool("add", {"a": 1, "b": 2}, expect={"snapshot": True})
    """)
    monkeypatch.setenv("WIRETRIAL_UPDATE", "1")
    project.run().assert_outcomes(passed=1)
    monkeypatch.delenv("WIRETRIAL_UPDATE")
    project.configure("wrong-sum")
    project.run().stdout.fnmatch_lines(["E * the value differs from its snapshot*", "*1 failed*"])
