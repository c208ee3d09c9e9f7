"""Waits for the core from asyncio or Trio. Neither is imported unless the test run already has it."""

import contextlib
import sys
from collections.abc import Awaitable, Callable
from concurrent.futures import Future

from wiretrial._core import Answer

Waiter = Callable[[Future[Answer]], Awaitable[Answer]]


def current_waiter() -> Waiter | None:
    """How the running task awaits an answer. There is none in sync code."""
    # Both raise RuntimeError outside a task.
    with contextlib.suppress(RuntimeError):
        if (asyncio := sys.modules.get("asyncio")) and asyncio.current_task():
            return lambda future: asyncio.wrap_future(future)
    with contextlib.suppress(RuntimeError):
        if (trio := sys.modules.get("trio")) and trio.lowlevel.current_task():
            return lambda future: trio.to_thread.run_sync(future.result, abandon_on_cancel=True)
    return None
