"""The keyword arguments of calls. Each is the key of a suite's step, and the core validates it."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

Object = Mapping[str, Any]


class Caller(TypedDict, total=False):
    as_: str | Object


class Options(Caller, total=False):
    expect: Object | str
    timeout: str
    poll: str


class Cancellable(Options, total=False):
    cancel_after: str


class Listed(Options, total=False):
    unlisted: bool


class Scripted(Options, total=False):
    answer: Sequence[Object]


class Waiting(Listed, total=False):
    never: str


class Naming(Cancellable, Listed, total=False): ...


class StartingTask(Listed, Scripted, total=False): ...


class AwaitingTask(Cancellable, Scripted, total=False): ...


class Asking(Naming, Scripted, total=False): ...


class CallingTool(Asking, total=False):
    task: bool


def as_keys(keywords: Mapping[str, object]) -> dict[str, object]:
    """Spells keyword arguments as a suite does: `cancel_after` as `cancelAfter`, and `as_` as `as`."""
    return {re.sub(r"_(.?)", lambda match: match[1].upper(), name): value for name, value in keywords.items()}
