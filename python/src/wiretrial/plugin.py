"""The pytest plugin. It starts nothing until a suite is collected or a test asks for one of its fixtures."""

import os
import warnings
from collections.abc import Generator
from typing import Any

import pytest

from wiretrial import _fixtures, _suites
from wiretrial._core import CORE, Core


class RuleWarning(UserWarning):
    """What a rule saw and did not fail the test for."""


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "wiretrial(**settings): settings for the `mcp` fixture, on top of wiretrial.yaml, such as `server`"
    )
    controller_pid = getattr(config, "workerinput", {}).get("wiretrial_pid")
    core = config.stash[CORE] = Core(config.invocation_params.dir, controller_pid)
    config.add_cleanup(core.close)
    config.pluginmanager.register(_fixtures, "wiretrial-fixtures")
    config.pluginmanager.register(_suites, "wiretrial-suites")
    config.pluginmanager.register(_suites.LastFailed(), "wiretrial-last-failed")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, object, object]:
    core = item.config.stash[CORE]
    try:
        result = yield
    except (KeyboardInterrupt, pytest.exit.Exception):
        core.interrupt()
        raise
    # They go straight to pytest's summary. `-W error` is about Python's warnings, and WIRETRIAL_STRICT about ours.
    for text in core.take_warnings():
        warning = warnings.WarningMessage(RuleWarning(text), RuleWarning, str(item.path), (item.location[1] or 0) + 1)
        item.ihook.pytest_warning_recorded.call_historic(
            kwargs={"warning_message": warning, "when": "runtest", "nodeid": item.nodeid, "location": None}
        )
    return result


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    """Lets the workers of xdist write to one run's folder."""
    node.workerinput["wiretrial_pid"] = os.getpid()


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config: pytest.Config, log: Any) -> object:
    from wiretrial._xdist import SCHEDULERS

    scheduler = SCHEDULERS.get(config.getoption("dist"))
    return scheduler(config, log) if scheduler else None
