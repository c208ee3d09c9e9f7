class CallFailed(AssertionError):
    """A call failed where a step of a suite would: an error reply, an unmet `expect`, a timeout or a broken rule."""

    __module__ = "wiretrial"


class UsageError(Exception):
    """A call, a marker or a file is not valid. This says nothing about the server."""

    __module__ = "wiretrial"


class CoreError(Exception):
    """wiretrial's Node process is missing or has failed."""
