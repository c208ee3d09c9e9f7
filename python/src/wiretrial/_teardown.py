"""Clean-up that belongs to a file or to the whole run. Its errors appear in the teardown of the last test."""

import pytest

from wiretrial._core import CORE, Core

_REGISTERED = pytest.StashKey[set[str]]()


def close_with(node: pytest.Collector, method: str, **params: object) -> None:
    """Has the core run `method` once when pytest leaves a node, however many tests ask for that."""
    registered = node.stash.setdefault(_REGISTERED, set())
    if method in registered:
        return
    registered.add(method)
    core = node.config.stash[CORE]

    def close() -> None:
        registered.remove(method)
        if core.is_running:
            fail_with(core, core.request(method, **params))

    node.addfinalizer(close)


def fail_with(core: Core, error: str | None) -> None:
    # After Ctrl-C, pytest tears down outside any test, where an error would be shown as its own crash.
    if error and not core.interrupted:
        pytest.fail(error, pytrace=False)
