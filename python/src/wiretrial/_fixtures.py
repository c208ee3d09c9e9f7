"""The fixtures `mcp`, `workspace` and `backends`, and the hooks that join the core's verdict to pytest's."""

import inspect
import json
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pytest

from wiretrial._api import Backend, BackendMethods, Mcp, McpMethods, Workspace, WorkspaceMethods
from wiretrial._core import CORE
from wiretrial._errors import CoreError, UsageError
from wiretrial._options import as_keys
from wiretrial._running_test import End, Ending, RunningTest
from wiretrial._teardown import close_with, fail_with


@dataclass
class _State:
    test: RunningTest
    #: The fixtures that may hold one of ours.
    holders: set[str] = field(default_factory=lambda: {"_wiretrial_test"})
    #: The server must outlast the test's body, so it stops in the teardown.
    finish_late: bool = False
    #: Subtests are reported while the body still runs.
    body_ended: bool = False


_STATE = pytest.StashKey[_State]()
_REVISIONS = pytest.StashKey[dict[str, list[str]]]()


@pytest.fixture
def mcp(_wiretrial_test: RunningTest) -> Mcp:
    """The MCP server that wiretrial.yaml or the `wiretrial` marker names. In an async test, await its methods."""
    return McpMethods(_wiretrial_test, "mcp")


@pytest.fixture
def workspace(_wiretrial_test: RunningTest) -> Workspace:
    """The folder of the test's MCP server."""
    return WorkspaceMethods(_wiretrial_test, Path(_wiretrial_test.request("open")["path"]))


@pytest.fixture
def backends(_wiretrial_test: RunningTest) -> dict[str, Backend]:
    """The stub APIs of the test's MCP server, by name or origin."""
    urls: dict[str, str] = _wiretrial_test.request("open")["backends"]
    return {name: BackendMethods(_wiretrial_test, name, url) for name, url in urls.items()}


@pytest.fixture
def _wiretrial_revision(request: pytest.FixtureRequest) -> str | None:
    return getattr(request, "param", None)


@pytest.fixture
def _wiretrial_test(request: pytest.FixtureRequest, _wiretrial_revision: str | None) -> Iterator[RunningTest]:
    item: pytest.Item = request.node
    core = item.config.stash[CORE]
    _, line, _ = item.reportinfo()
    identity = {
        "name": item.name,
        "suite": item.parent.name if item.parent else item.path.name,
        "file": item.path,
        "key": item.nodeid,
        "configs": _configs_of(item),
        **({} if line is None else {"line": line + 1}),
        **({} if _wiretrial_revision is None else {"revision": _wiretrial_revision}),
    }
    test = RunningTest(core, identity)
    # The debugger opens after the test's report is made.
    item.stash[_STATE] = _State(test, finish_late=item.config.getoption("usepdb", False))
    close_with(item.session, "tearDownGlobally")
    close_with(item.getparent(pytest.Module) or item.session, "closeFile", file=item.path)
    yield test
    if core.interrupted and not test.ending:
        test.ending = {"skipped": "the run was interrupted"}
    _apply(test.finish(), item, "teardown")


def _configs_of(node: pytest.Item) -> list[dict[str, object]]:
    """The settings of a test's markers, the outermost first."""
    marks = [mark for each in node.listchain() for mark in reversed(each.own_markers) if mark.name == "wiretrial"]
    if any(mark.args for mark in marks):
        pytest.fail('mark.wiretrial takes settings by name, such as server={"command": "python server.py"}', False)
    return [as_keys(mark.kwargs) for mark in marks]


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    """With several revisions in `protocol`, a test runs once in each."""
    if "_wiretrial_revision" not in metafunc.fixturenames:
        return
    node = metafunc.definition
    known = metafunc.config.stash.setdefault(_REVISIONS, {})
    try:
        params = {"file": node.path, "configs": _configs_of(node)}
        key = json.dumps(params, default=repr, skipkeys=True)
        if key not in known:
            known[key] = metafunc.config.stash[CORE].request("revisions", **params)
    except (UsageError, CoreError, pytest.fail.Exception):
        # The test fails with this error when it runs, and the other tests of its file still do.
        return
    if len(known[key]) > 1:
        metafunc.parametrize("_wiretrial_revision", known[key], indirect=True)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_fixture_setup(
    fixturedef: pytest.FixtureDef[object], request: pytest.FixtureRequest
) -> Generator[None, object, object]:
    """Notices a fixture that may call the server in its teardown."""
    function = fixturedef.func
    has_teardown = inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function)
    before = request.node.stash.get(_STATE, None)
    try:
        return (yield)
    finally:
        state = request.node.stash.get(_STATE, None)
        # If the state is new, this fixture has called `getfixturevalue`.
        holds = state and (state is not before or state.holders.intersection(fixturedef.argnames))
        if state and holds and fixturedef.argname != "_wiretrial_test":
            state.holders.add(fixturedef.argname)
            state.finish_late |= has_teardown or "request" in fixturedef.argnames


def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> bool | None:
    """Runs an async test on asyncio, if no plugin such as anyio or pytest-asyncio has taken it."""
    if _STATE not in pyfuncitem.stash or not inspect.iscoroutinefunction(pyfuncitem.obj):
        return None
    import asyncio

    wanted = inspect.signature(pyfuncitem.obj).parameters
    asyncio.run(pyfuncitem.obj(**{name: value for name, value in pyfuncitem.funcargs.items() if name in wanted}))
    return True


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """Fails a test whose body passed, if a rule found an error."""
    try:
        yield
    finally:
        state = item.stash.get(_STATE, None)
        if state:
            state.body_ended = True
    if state is None:
        return
    _apply(state.test.check() if state.finish_late else state.test.finish(), item, "call")


def _apply(end: End, item: pytest.Item, phase: str) -> None:
    if "error" in end:
        fail_with(item.config.stash[CORE], end["error"])
    elif "kept" in end:
        item.add_report_section(phase, "wiretrial", end["footer"])


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """Tells the core of a failure or a skip, adds its evidence to the report, and removes secrets from that."""
    report = yield
    state = item.stash.get(_STATE, None)
    if state is None or not state.test.begun or report.passed:
        return report
    try:
        if call.when == "setup" or (call.when == "call" and state.body_ended):
            state.test.ending = _ending_of(report, call)
            if not state.finish_late:
                _finish(state.test, report)
        elif call.when == "call" and report.failed:
            state.test.ending = _ending_of(report, call)
        _redact(item, report)
    except CoreError as error:
        _add_section(report, str(error))
    return report


def _ending_of(report: pytest.TestReport, call: pytest.CallInfo[None]) -> Ending:
    reason = str(call.excinfo.value).strip().partition("\n")[0] if call.excinfo else ""
    failure = reason or (call.excinfo.typename if call.excinfo else "the test failed")
    if report.failed:
        return {"failure": failure}
    if hasattr(report, "wasxfail"):
        return {"failure": failure, "expected": report.wasxfail or "it is marked with xfail"}
    return {"skipped": reason or "the test skipped itself"}


def _finish(test: RunningTest, report: pytest.TestReport) -> None:
    end = test.finish()
    if report.failed:
        _add_section(report, end.get("error") or end.get("footer", ""))
    elif "error" in end and "skipped" in test.ending:
        report.outcome, report.longrepr = "failed", end["error"]


def _add_section(report: pytest.TestReport, text: str) -> None:
    longrepr: Any = report.longrepr
    if text and hasattr(longrepr, "addsection"):
        longrepr.addsection("wiretrial", text)
    elif text:
        report.sections.append(("wiretrial", text))


def _redact(item: pytest.Item, report: pytest.TestReport) -> None:
    """The test's own assertions and prints may quote a secret that the server sent."""
    texts = [str(report.longrepr), *(text for _, text in report.sections)]
    explanation, *sections = item.config.stash[CORE].request("redact", texts=texts)
    if report.failed and explanation != texts[0]:
        report.longrepr = explanation
    report.sections = [(title, text) for (title, _), text in zip(report.sections, sections, strict=True)]
