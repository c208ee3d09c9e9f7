import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

# pytester unloads what a run has imported, and would leave the package with half of its modules.
import wiretrial._xdist
import wiretrial.plugin  # noqa: F401

REPOSITORY = Path(__file__).parents[2]
SCRIPTS = Path(sys.executable).parent
ADD = {"tool": "add", "arguments": {"a": 1, "b": 2}}


def server(*faults, flags=()):
    """The settings of the fixture server with some faults."""
    main = REPOSITORY / "test/fixtures/server/main.mjs"
    return {"command": ["node", str(main), *(f"--fault={fault}" for fault in faults), *flags]}


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return state != "" and not state.startswith("Z")


def until(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.025)


class Project:
    """A folder in which pytest runs with the plugin."""

    def __init__(self, pytester):
        self.pytester = pytester
        self.path = pytester.path

    def write(self, name, content):
        """Anything but text is written as JSON, which is YAML too."""
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content if isinstance(content, str) else json.dumps(content, indent=2), encoding="utf-8")

    def configure(self, *faults, **settings):
        self.write("wiretrial.yaml", {"server": server(*faults), **settings})

    def tests(self, source):
        self.pytester.makepyfile(test_it=source)

    def run(self, *args):
        return self.pytester.runpytest_inprocess("-p", "no:asyncio", "-ra", *args)

    def run_apart(self, *args):
        """In a process of its own, for plugins that cannot be loaded twice."""
        return self.pytester.runpytest_subprocess("-o", "asyncio_default_fixture_loop_scope=function", "-ra", *args)

    def pids(self):
        file = self.path / "pids"
        return [int(pid) for pid in file.read_text().split()] if file.exists() else []

    def report(self):
        [folder] = (self.path / ".wiretrial/runs").glob("2*")
        return json.loads((folder / "report.json").read_text())

    def statuses(self):
        return {test["name"]: test["status"] for test in self.report()["tests"]}


@pytest.fixture
def project(pytester, monkeypatch):
    # The machine's own secrets would be redacted, and the outer run's workers are not the inner run's.
    for name in list(os.environ):
        if name not in ("PATH", "HOME", "TMPDIR", "PYTEST_DEBUG_TEMPROOT", "PYTEST_CURRENT_TEST"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.setenv("FASTMCP_CHECK_FOR_UPDATES", "off")
    monkeypatch.setenv("FIXTURE_PIDS", str(pytester.path / "pids"))
    project = Project(pytester)
    project.configure()
    return project
