"""Broken replies, and the wording of the failures that several executors report."""

import os
import signal
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from refusals.model import limits
from refusals.model.calls import Cause, Reply


def broken(cause: Cause, reason: str, text: str = "") -> Reply:
    """Make the reply for a call that got no usable answer. `text` is a log or a traceback that helps to see why."""
    return Reply("broken", text=text, reason=reason, cause=cause)


def too_large(text: str = "") -> Reply:
    """Make the reply for an answer that is longer than `limits.REPLY_BYTES`."""
    return broken(Cause.TOO_LARGE, f"the reply passed the limit of {limits.REPLY_BYTES // limits.MIB} MiB", text)


def timed_out(seconds: float, text: str = "") -> Reply:
    """Make the reply for a call that did not end in time."""
    return broken(Cause.TIMEOUT, describe_timeout(seconds), text)


def protocol_error(code: int, message: str, data: Any) -> Reply:
    """Make the reply for a JSON-RPC error."""
    reason = f"it answered with JSON-RPC error {code}, which a model does not get to read"
    return Reply(
        "broken", text=message, json=data, status=code, reason=reason, channel="protocol", cause=Cause.PROTOCOL_ERROR
    )


def reply_from_error_object(error: Any) -> Reply | None:
    """Make the reply for the `error` member of a JSON-RPC response. None if it has another shape."""
    match error:
        case {"code": int(code), "message": str(message)}:
            return protocol_error(code, message, error.get("data"))
    return None


def within_size_limit(reply: Reply) -> Reply:
    """Return the reply, or a broken one if its text is too long."""
    if len(reply.text) > limits.REPLY_BYTES:
        return too_large()
    return reply


def describe_timeout(seconds: float) -> str:
    """Say that something did not end in time."""
    return f"it timed out after {seconds:g} s"


def describe_exit(status: int) -> str:
    """Say how a process ended, in words that follow a subject: "exited with code 3". A negative status is a signal."""
    if status >= 0:
        return f"exited with code {status}"
    try:
        return f"was killed by {signal.Signals(-status).name}"
    except ValueError:
        return f"was killed by signal {-status}"


def describe_missing_folder(cwd: Path) -> str:
    """Say that a sandbox's working folder is missing."""
    return f"the working folder {cwd} does not exist"


def describe_spawn_error(argv: Sequence[str], cwd: Path, failure: Exception) -> str:
    """Say why a program did not start. `failure` is what `subprocess.Popen` raised."""
    program = argv[0]
    if not os.path.isdir(cwd):
        return describe_missing_folder(cwd)
    if isinstance(failure, UnicodeEncodeError) and failure.encoding != "utf-8":
        return f'"{program}" cannot be run: the locale cannot hold its arguments or variables. Set PYTHONUTF8=1'
    if not isinstance(failure, FileNotFoundError):
        detail = getattr(failure, "strerror", None) or failure
        return f'"{program}" cannot be run: {detail}'
    if os.path.dirname(program):
        return f'the program "{program}" was not found from {cwd}'
    return f'the program "{program}" was not found on PATH'
