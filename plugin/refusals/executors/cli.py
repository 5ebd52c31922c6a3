"""The `cli` executor, and the `run` steps of every executor."""

import contextlib
import os
import signal
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Annotated

from msgspec import Meta, structs

from refusals import limits
from refusals.calls import Call, Cause, Reply
from refusals.executors.base import Executor, Sandbox
from refusals.executors.pipes import decode
from refusals.executors.runner import run_process
from refusals.json_values import parse_json

REFUSES_WITH = (1, 2)
TOO_LARGE = f"the reply passed the limit of {limits.REPLY_BYTES // limits.MIB} MiB"


class CliExecutor(Executor):
    @dataclass(frozen=True)
    class Settings:
        refuses_with: Annotated[
            list[Annotated[int, Meta(ge=1)]], Meta(description="The exit codes of a refusal.", extra={"many": True})
        ] = field(default_factory=lambda: list(REFUSES_WITH))

    steps = ("run",)

    def call(self, call: Call) -> Reply:
        return run_command(self.sandbox, call, self.settings.refuses_with)


def run_command(sandbox: Sandbox, call: Call, refuses_with: Collection[int] = REFUSES_WITH) -> Reply:
    """Run a `run` step in the sandbox. Exit code 0 is ok, one in `refuses_with` is a refusal, and others are broken."""
    assert isinstance(call.run, tuple)
    stdin = None if call.stdin is None else call.stdin.encode("utf-8", "backslashreplace")
    try:
        finished = run_process(call.run, stdin=stdin, timeout=sandbox.timeout, spawn=sandbox.spawn)
    except (OSError, ValueError) as failure:
        is_missing = isinstance(failure, FileNotFoundError) and os.path.isdir(sandbox.cwd)
        cause = Cause.PROGRAM_NOT_FOUND if is_missing else None
        return Reply("broken", reason=cannot_run(call.run, sandbox, failure), cause=cause)
    if finished.too_large:
        return Reply("broken", reason=TOO_LARGE, cause=Cause.TOO_LARGE)
    status = finished.status
    stdout = decode(finished.stdout)
    stderr = decode(finished.stderr)
    reply = Reply("ok", text=stdout + stderr, json=parse_json(stdout), status=status, stdout=stdout, stderr=stderr)
    if finished.timed_out:
        return structs.replace(reply, outcome="broken", reason=timed_out(sandbox.timeout), cause=Cause.TIMEOUT)
    if status == 0:
        return reply
    if status in refuses_with:
        return structs.replace(reply, outcome="refused")
    if status < 0:
        return structs.replace(reply, outcome="broken", reason=f"it {ending(status)}", cause=Cause.CRASH)
    reason = f"it {ending(status)}, and `refuses_with` is {list(refuses_with)}"
    return structs.replace(reply, outcome="broken", reason=reason, cause=Cause.NOT_IN_REFUSES_WITH)


def timed_out(seconds: float) -> str:
    return f"it timed out after {seconds:g} s"


def ending(status: int) -> str:
    if status >= 0:
        return f"exited with code {status}"
    with contextlib.suppress(ValueError):
        return f"was killed by {signal.Signals(-status).name}"
    return f"was killed by signal {-status}"


def cannot_run(argv: Sequence[str], sandbox: Sandbox, failure: Exception) -> str:
    if not os.path.isdir(sandbox.cwd):
        return f"the working folder {sandbox.cwd} does not exist"
    if isinstance(failure, FileNotFoundError):
        return f'the program "{argv[0]}" was not found' + (f" from {sandbox.cwd}" if "/" in argv[0] else " on PATH")
    return f'"{argv[0]}" cannot be run: {getattr(failure, "strerror", None) or failure}'
