from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Coroutine, Mapping
from typing import Any, TypedDict

import pytest

from wiretrial._core import Core, result_of
from wiretrial._errors import CoreError, UsageError
from wiretrial._event_loops import Waiter, current_waiter

__tracebackhide__ = True


class Ending(TypedDict, total=False):
    """How pytest saw a test end. Without any of these, it passed."""

    failure: str
    skipped: str
    expected: str


class End(TypedDict, total=False):
    """`error` is a failure that pytest has not seen yet, and `footer` adds to one that it has."""

    error: str
    footer: str
    kept: str


class RunningTest:
    """One Python test. It begins in the core at its first use, so the server gets the environment as set by then."""

    def __init__(self, core: Core, identity: Mapping[str, object]) -> None:
        self.begun = False
        self.finished = False
        self.ending: Ending = {}
        self._core = core
        self._identity = identity
        self._coroutines: list[tuple[str, Coroutine[Any, Any, object]]] = []

    def request(self, method: str, **params: object) -> Any:
        self._begin()
        return self._core.request(method, **params)

    def call(
        self,
        call: Mapping[str, Any],
        convert: Callable[[Any], object] = lambda result: result,
        cancellable: bool = False,
    ) -> object:
        """Makes a call of the code API. Within an async task, returns a coroutine that does."""
        waiter = current_waiter()
        if waiter is None:
            return convert(self.request("call", **call))
        self._begin()
        coroutine = self._call_later({**call, "cancellable": cancellable}, convert, waiter)
        self._coroutines.append((call["path"][-1], coroutine))
        return coroutine

    def check(self) -> End:
        """The errors that rules have found so far. The server keeps running."""
        end: End = self._core.request("check") if self.begun else {}
        return end

    def finish(self) -> End:
        """Cleans up, with `ending` as pytest's verdict."""
        is_open, self.finished = self.begun and not self.finished, True
        if not is_open:
            return {}
        params: dict[str, object] = dict(self.ending)
        for method, coroutine in self._coroutines:
            if inspect.getcoroutinestate(coroutine) == inspect.CORO_CREATED:
                params.setdefault("neverAwaited", re.sub(r"[A-Z]", lambda upper: f"_{upper[0].lower()}", method))
                coroutine.close()
        end: End = self._core.request("finish", **params)
        return end

    def _begin(self) -> None:
        if self.finished:
            raise UsageError("this call comes after the end of its test. To clean up, use a fixture that yields.")
        if self.begun:
            return
        try:
            self._core.request("begin", **self._identity)
        except (UsageError, CoreError) as error:
            # A test that expects its call to raise must not pass on this.
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        self.begun = True

    async def _call_later(self, call: Mapping[str, Any], convert: Callable[[Any], object], waiter: Waiter) -> object:
        self._begin()
        request_id, future = self._core.send("call", call)
        try:
            answer = await waiter(future)
        except BaseException:
            self._core.cancel(request_id)
            raise
        return convert(result_of(answer))
