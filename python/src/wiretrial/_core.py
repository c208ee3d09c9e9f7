"""The client of the Node process that runs every step and gives every verdict. Its other end is src/code/pytest/."""

import contextlib
import dataclasses
import datetime
import enum
import itertools
import json
import os
import re
import subprocess
import sys
import sysconfig
import threading
from collections.abc import Mapping
from concurrent.futures import Future, wait
from typing import IO, Any, cast

import pytest

from wiretrial._errors import CallFailed, CoreError, UsageError
from wiretrial._node import node_command

__tracebackhide__ = True

Answer = dict[str, Any]

_ERRORS: dict[str, type[BaseException]] = {
    "failed": CallFailed,
    "invalid": UsageError,
    "skipped": pytest.skip.Exception,
    "broken": CoreError,
}
_LARGEST_EXACT_INTEGER = 2**53 - 1
_ANSWER = re.compile(rb'\{"id":(\d+)')
_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?")
_VENV_SCRIPTS = sysconfig.get_path("scripts") if sys.prefix != sys.base_prefix else None
# On Windows, Ctrl-C does not interrupt a wait that has no timeout.
_WAKE_SECONDS = 0.2


class Core:
    """One Node process for one pytest process. It starts at the first request, and cleans up when its stdin closes."""

    def __init__(self, folder: os.PathLike[str], controller_pid: int | None) -> None:
        self._folder = folder
        self._args = [] if controller_pid is None else [str(controller_pid)]
        self.interrupted = False
        self._process: subprocess.Popen[bytes] | None = None
        self._ids = itertools.count()
        self._pending: dict[int, Future[Answer]] = {}
        self._warnings: list[str] = []
        self._env: dict[str, str] = {}
        self._ended: Answer | None = None
        self._write_lock = threading.Lock()

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._ended is None

    def request(self, method: str, **params: object) -> Any:
        """Sends a request and waits for its result. If the wait is interrupted, the request is cancelled."""
        request_id, future = self.send(method, params)
        try:
            answer = wait_for(future)
        except BaseException:
            self.cancel(request_id)
            raise
        return result_of(answer)

    def send(self, method: str, params: Mapping[str, object]) -> tuple[int, Future[Answer]]:
        future: Future[Answer] = Future()
        # Only the answer settles it. asyncio would otherwise cancel it along with the task that waits.
        future.set_running_or_notify_cancel()
        with self._write_lock:
            request_id = next(self._ids)
            message = {"id": request_id, "method": method, "params": params}
            # The server and the variables of a suite see what a test has set, as with `monkeypatch.setenv`.
            env = _environment() if method in ("collect", "revisions", "begin", "runSuiteTest") else self._env
            line = _encode(message if env == self._env else {**message, "env": env})
            stdin = cast(IO[bytes], (self._process or self._start()).stdin)
            self._env = env
            self._pending[request_id] = future
            # If the process has ended, `_read` says how.
            with contextlib.suppress(OSError, ValueError):
                stdin.write(line)
                stdin.flush()
        if self._ended:
            self._settle(request_id, self._ended)
        return request_id, future

    def cancel(self, request_id: int) -> None:
        self.send("cancel", {"id": request_id})

    def interrupt(self) -> None:
        self.interrupted = True
        if self._process:
            self.send("interrupt", {})

    def take_warnings(self) -> list[str]:
        """The warnings of rules since the last call."""
        return [self._warnings.pop(0) for _ in range(len(self._warnings))]

    def close(self) -> None:
        if self._process:
            with contextlib.suppress(OSError):
                cast(IO[bytes], self._process.stdin).close()
            self._process.wait()

    def _start(self) -> "subprocess.Popen[bytes]":
        command = [*node_command("pytest.cjs"), *self._args]
        self._process = subprocess.Popen(command, cwd=self._folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        threading.Thread(target=self._read, args=[self._process], name="wiretrial", daemon=True).start()
        return self._process

    def _read(self, process: "subprocess.Popen[bytes]") -> None:
        with cast(IO[bytes], process.stdout) as lines:
            for line in lines:
                # Any other line is not ours: a preload in NODE_OPTIONS may print before our script begins.
                if answer := _ANSWER.match(line):
                    self._settle(int(answer[1]), _decode(line))
                elif line.startswith(b'{"warning":'):
                    self._warnings.append(_decode(line).get("warning", ""))
        reason = f"wiretrial's Node process ended early, with exit code {process.wait()}"
        self._ended = {"error": {"kind": "broken", "message": reason}}
        for request_id in list(self._pending):
            self._settle(request_id, self._ended)

    def _settle(self, request_id: int, answer: Answer) -> None:
        if future := self._pending.pop(request_id, None):
            future.set_result(answer)


CORE = pytest.StashKey[Core]()


def wait_for(future: Future[Answer]) -> Answer:
    while not wait([future], _WAKE_SECONDS).done:
        pass
    return future.result()


def result_of(answer: Answer) -> Any:
    if error := answer.get("error"):
        raise _ERRORS[error["kind"]](error["message"])
    return answer.get("result")


def _environment() -> dict[str, str]:
    env = dict(os.environ)
    env.pop("PYTEST_CURRENT_TEST", None)
    # `python` in a server's command means this virtual environment's, even if pytest was started without activating it.
    path = env.get("PATH", os.defpath)
    if _VENV_SCRIPTS and _VENV_SCRIPTS not in path.split(os.pathsep):
        env["PATH"] = _VENV_SCRIPTS + os.pathsep + path
    return env


def _encode(message: object) -> bytes:
    try:
        line = json.dumps(message, default=_as_json, allow_nan=False)
        # JavaScript would round a larger integer, and the server would get another value than the test gave.
        json.loads(line, parse_int=_require_exact)
    except (TypeError, ValueError) as error:
        raise UsageError(f"cannot send this as JSON: {error}") from None
    return line.encode() + b"\n"


def _require_exact(digits: str) -> None:
    if abs(int(digits)) > _LARGEST_EXACT_INTEGER:
        raise ValueError(f"{digits} is too large to keep exactly. To send it, write the message for send_raw.")


def _as_json(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, Mapping):
        return dict(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    raise TypeError(f"a {type(value).__name__} is not JSON")


def _decode(line: bytes) -> Answer:
    try:
        answer: Answer = json.loads(line, object_hook=_exact_number if b'"$number"' in line else None)
    except (RecursionError, ValueError) as error:
        return {"error": {"kind": "broken", "message": f"Python cannot read this reply: {error}"}}
    return answer


def _exact_number(value: dict[str, Any]) -> object:
    digits = value.get("$number")
    return json.loads(digits) if len(value) == 1 and isinstance(digits, str) and _NUMBER.fullmatch(digits) else value
