"""The `cli` executor, and the `run` steps of every executor."""

import contextlib
import os
import signal
import subprocess
import threading
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import IO, Annotated

from msgspec import Meta

from refusals import limits
from refusals.calls import Call, Reply, parse_json
from refusals.executors.base import Executor, Sandbox
from refusals.executors.pipes import collect
from refusals.executors.supervisor import kill_group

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
    assert isinstance(call.run, tuple)
    pipe = subprocess.PIPE
    try:
        stdin = subprocess.DEVNULL if call.stdin is None else pipe
        process = sandbox.spawn(call.run, stdin=stdin, stdout=pipe, stderr=pipe, bufsize=0)
    except (OSError, ValueError) as failure:
        return Reply("broken", reason=cannot_run(call.run, sandbox, failure))
    with sandbox._supervisor.deadline(sandbox.timeout, lambda: kill_group(process.pid)) as deadline:
        if process.stdin:
            threading.Thread(target=_feed, args=(process.stdin, call.stdin or ""), daemon=True).start()
        streams = collect(process)
        if streams is None:
            kill_group(process.pid)
        status = process.wait()
    if streams is None:
        return Reply("broken", reason=TOO_LARGE)
    stdout_text, stderr_text = streams
    reason = None
    if deadline.passed:
        reason = timed_out(sandbox.timeout)
    elif status and status not in refuses_with:
        listed = ", ".join(map(str, refuses_with))
        reason = f"it {ending(status)}" + (f", and `refuses_with` is [{listed}]" if status > 0 else "")
    return Reply(
        "broken" if reason else "refused" if status else "ok",
        text=stdout_text + stderr_text,
        json=parse_json(stdout_text),
        status=status,
        stdout=stdout_text,
        stderr=stderr_text,
        reason=reason,
    )


def _feed(pipe: IO[bytes], text: str) -> None:
    with contextlib.suppress(OSError), pipe:
        pipe.write(text.encode("utf-8", "backslashreplace"))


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
