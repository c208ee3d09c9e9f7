"""Collects suite files, with one item for each test."""

import re
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from wiretrial._core import CORE
from wiretrial._errors import CoreError, UsageError
from wiretrial._teardown import close_with, fail_with

# A name that starts with a dot, such as .mcp.json, is a host's config.
_SUITE_NAME = re.compile(r"[^.].*\.mcp\.(ya?ml|jsonc?|[cm]?[jt]s)", re.IGNORECASE)


def suite_of(node_id: str) -> str | None:
    """The suite file in a test's id, if it has one."""
    path = node_id.partition("::")[0]
    return path if _SUITE_NAME.fullmatch(path.rpartition("/")[2]) else None


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    return SuiteFile.from_parent(parent, path=file_path) if _SUITE_NAME.fullmatch(file_path.name) else None


class SuiteFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        try:
            tests = self.config.stash[CORE].request("collect", file=self.path)
        except (UsageError, CoreError) as error:
            raise self.CollectError(str(error)) from None
        for position, test in enumerate(tests):
            # pytest reads `::` in an id as a step down, and an id must fit on a line and in a variable.
            name = re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", re.sub(r":{2,}", ":", test["name"]))
            revision = f"[{test['revision']}]" if "revision" in test else ""
            yield SuiteTest.from_parent(self, name=name + revision, test=test, position=position)


class SuiteTest(pytest.Item):
    def __init__(self, *, test: dict[str, Any], position: int, **node: Any) -> None:
        super().__init__(**node)
        self.position = position
        #: The same for the tests that share a server.
        self.group = f"{self.path} {test['group']}"
        self._test_id: str = test["id"]
        self._line: int = test.get("line", 1)
        self.extra_keyword_matches.update(test["tags"])

    def runtest(self) -> None:
        close_with(self.session, "tearDownGlobally")
        try:
            verdict = self.config.stash[CORE].request("runSuiteTest", file=self.path, id=self._test_id)
        except CoreError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        if verdict["outcome"] == "failed":
            pytest.fail(verdict["text"], pytrace=False)
        if verdict["outcome"] == "xfailed":
            pytest.xfail(verdict["text"])
        if verdict["outcome"] == "skipped":
            raise pytest.skip.Exception(verdict["text"], _use_item_location=True)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self._line - 1, self.name


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item: pytest.Item, nextitem: pytest.Item | None) -> Generator[None, None, None]:
    """Stops a shared server after its last test, which gets the errors of its start-up and shutdown."""
    core = item.config.stash[CORE]
    is_last = isinstance(item, SuiteTest) and not (isinstance(nextitem, SuiteTest) and nextitem.group == item.group)
    try:
        error = core.request("closeSuiteGroup", file=item.path) if is_last and core.is_running else None
    finally:
        yield
    fail_with(core, error)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_finish(session: pytest.Session) -> None:
    """Puts each suite's tests together and in order again, after `--ff` or a plugin has moved them."""
    first: dict[Path, int] = {}

    def place(entry: tuple[int, pytest.Item]) -> tuple[int, int]:
        index, item = entry
        return (first.setdefault(item.path, index), item.position) if isinstance(item, SuiteTest) else (index, 0)

    session.items[:] = [item for _, item in sorted(enumerate(session.items), key=place)]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if isinstance(item, SuiteTest):
        # xdist carries a report's own attributes from the worker.
        vars(report)["wiretrial_group"] = item.group
    return report


class LastFailed:
    """A test may depend on the others on its server, so `--lf` runs them all again if one has failed."""

    def __init__(self) -> None:
        self._tests: dict[str, set[str]] = {}
        self._failed: set[str] = set()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if group := getattr(report, "wiretrial_group", None):
            self._tests.setdefault(group, set()).add(report.nodeid)
            if report.failed:
                self._failed.add(group)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        cache = getattr(session.config, "cache", None)
        if cache and self._failed and not hasattr(session.config, "workerinput"):
            again = {node_id: True for group in self._failed for node_id in self._tests[group]}
            cache.set("cache/lastfailed", {**cache.get("cache/lastfailed", {}), **again})
