"""The objects that the fixtures give. Each method is one call of the code API.

In a sync test a method returns its result, and in an async test a coroutine. The type variables stand for that
difference, and the aliases at the end fill them in.
"""

from __future__ import annotations

import os
from collections.abc import Coroutine, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeAlias, TypeVar, cast

from wiretrial import _options
from wiretrial._options import Object, as_keys

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from wiretrial._running_test import RunningTest

__tracebackhide__ = True

ReplyT = TypeVar("ReplyT")
TextT = TypeVar("TextT")
NoneT = TypeVar("NoneT")
StrPath: TypeAlias = "str | os.PathLike[str]"


@dataclass(frozen=True)
class Reply:
    """The result of a call, in the same three forms as the result of a step."""

    text: str
    data: Any
    result: dict[str, Any] = field(repr=False)


class _Fixture(Generic[ReplyT]):
    def __init__(self, test: RunningTest, *path: str) -> None:
        self._test = test
        self._path = path

    def __repr__(self) -> str:
        return f"<wiretrial {' '.join(self._path)}>"

    def _step(self, method: str, args: Sequence[object], options: Object, cancellable: bool = False) -> ReplyT:
        call = {"path": [*self._path, method], "args": args, "options": as_keys(options)}
        return cast(ReplyT, self._test.call(call, lambda reply: Reply(**reply), cancellable))

    def _request(self, method: str, args: Sequence[object], options: Object) -> ReplyT:
        """A step whose request is cancelled if the task that awaits it is."""
        return self._step(method, args, options, cancellable=True)

    def _call(self, method: str, *args: object) -> Any:
        return self._test.call({"path": [*self._path, method], "args": args})

    def _now(self, method: str, *args: object) -> Any:
        """A call that is never awaited."""
        return self._test.request("call", path=[*self._path, method], args=args)


class McpMethods(_Fixture[ReplyT], Generic[ReplyT, NoneT]):
    """A server under test. It starts at the first call that needs it. A call raises where a suite's step would fail."""

    @property
    def pid(self) -> int | None:
        """The id of the server's process, if wiretrial started one."""
        return cast("int | None", self._now("pid"))

    @property
    def url(self) -> str | None:
        """The server's HTTP endpoint, if it has one."""
        return cast("str | None", self._now("url"))

    def list(
        self, what: Literal["tools", "resources", "templates", "prompts"], **options: Unpack[_options.Cancellable]
    ) -> ReplyT:
        """All pages of a list."""
        return self._request("list", [what], options)

    def call_tool(self, name: str, arguments: Object | None = None, **options: Unpack[_options.CallingTool]) -> ReplyT:
        return self._request("callTool", [name, arguments], options)

    def read_resource(self, uri: str, **options: Unpack[_options.Asking]) -> ReplyT:
        return self._request("readResource", [uri], options)

    def get_prompt(self, name: str, arguments: Object | None = None, **options: Unpack[_options.Asking]) -> ReplyT:
        return self._request("getPrompt", [name, arguments], options)

    def complete(self, question: Object, **options: Unpack[_options.Naming]) -> ReplyT:
        """`question` has `prompt` or `template`, `argument` and `value`."""
        return self._request("complete", [question], options)

    def subscribe(self, uri: str, **options: Unpack[_options.Listed]) -> ReplyT:
        return self._step("subscribe", [uri], options)

    def unsubscribe(self, uri: str, **options: Unpack[_options.Options]) -> ReplyT:
        return self._step("unsubscribe", [uri], options)

    def wait_for(self, method: str, **options: Unpack[_options.Waiting]) -> ReplyT:
        """Waits for the first notification of this test that matches `expect`. With `never`, none may come."""
        return self._step("waitFor", [method], options)

    def notify(self, method: str, params: Object | None = None, **options: Unpack[_options.Options]) -> ReplyT:
        """Sends a notification. Whatever answers it is the reply."""
        return self._step("notify", [method, params], options)

    def send_raw(self, text: str, **options: Unpack[_options.Options]) -> ReplyT:
        """Sends any text as one message. Whatever answers it is the reply."""
        return self._step("sendRaw", [text], options)

    def start_task(
        self, name: str, arguments: Object | None = None, **options: Unpack[_options.StartingTask]
    ) -> ReplyT:
        """Calls a tool as a task, and does not wait for it."""
        return self._step("startTask", [name, arguments], options)

    def get_task(self, task_id: str, **options: Unpack[_options.Options]) -> ReplyT:
        return self._request("getTask", [task_id], options)

    def await_task(self, task_id: str, **options: Unpack[_options.AwaitingTask]) -> ReplyT:
        """Polls a task until it ends, and returns the tool's reply."""
        return self._request("awaitTask", [task_id], options)

    def cancel_task(self, task_id: str, **options: Unpack[_options.Options]) -> ReplyT:
        return self._request("cancelTask", [task_id], options)

    def request(self, method: str, params: Object | None = None, **options: Unpack[_options.Asking]) -> ReplyT:
        return self._request("request", [method, params], options)

    def read_log(self, log: str = "stderr", **options: Unpack[_options.Options]) -> ReplyT:
        """The server's log in this test: `stderr`, `MCP_LOG_FILE`, or a glob in the workspace."""
        return self._step("readLog", [log], options)

    def restart(self, **options: Unpack[_options.Caller]) -> ReplyT:
        return self._step("restart", [], options)

    def assert_contract(self, manifest: Object | StrPath) -> NoneT:
        """Raises unless the server lists exactly what a manifest, or the saved contract at this path, has."""
        return cast(NoneT, self._call("assertContract", manifest))


class WorkspaceMethods(_Fixture[ReplyT], Generic[ReplyT, TextT, NoneT]):
    """The test's folder, which the server's settings know as `${workspace}`."""

    def __init__(self, test: RunningTest, path: Path) -> None:
        super().__init__(test, "workspace")
        self.path = path

    def read(self, file: StrPath) -> TextT:
        return cast(TextT, self._call("read", file))

    def write(self, file: StrPath, content: object) -> NoneT:
        """Writes text as it is, and anything else as JSON."""
        return cast(NoneT, self._call("write", file, content))

    def run(self, command: str | Sequence[StrPath], **options: Unpack[_options.Options]) -> ReplyT:
        """Runs a command in the folder, with no shell."""
        return self._step("run", [command], options)

    def keep(self, reason: str) -> None:
        """Keeps the folder even if the test passes."""
        self._now("keep", reason)


class BackendMethods(_Fixture[ReplyT], Generic[ReplyT, NoneT]):
    """A stub of an HTTP API that the server calls."""

    def __init__(self, test: RunningTest, name: str, url: str) -> None:
        super().__init__(test, "backends", name)
        self.url = url

    def stub(self, *stubs: Object) -> NoneT:
        """Adds stubs for the rest of this test. They are tried before those of the config."""
        return cast(NoneT, self._call("stub", *stubs))

    def requests(self, **options: Unpack[_options.Options]) -> ReplyT:
        """The requests that the backend received in this test."""
        return self._step("requests", [], options)


_T = TypeVar("_T")
_Later: TypeAlias = Coroutine[Any, Any, _T]

Mcp: TypeAlias = McpMethods[Reply, None]
AsyncMcp: TypeAlias = McpMethods[_Later[Reply], _Later[None]]
Workspace: TypeAlias = WorkspaceMethods[Reply, str, None]
AsyncWorkspace: TypeAlias = WorkspaceMethods[_Later[Reply], _Later[str], _Later[None]]
Backend: TypeAlias = BackendMethods[Reply, None]
AsyncBackend: TypeAlias = BackendMethods[_Later[Reply], _Later[None]]
