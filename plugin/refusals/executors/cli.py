"""The `cli` executor, and the `run` steps of every executor."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Annotated

from msgspec import Meta, structs

from refusals.executors import failures
from refusals.executors.base import Executor, Sandbox
from refusals.executors.runner import Finished, decode_output, run_process
from refusals.model.calls import Call, Cause, Reply, command_text
from refusals.model.keys import key
from refusals.util.json_values import parse_json

_DEFAULT_REFUSES_WITH = (1, 2)
_ExitCode = Annotated[int, Meta(ge=1)]
# The user may also write a single code, without a list.
_ExitCodes = Annotated[list[_ExitCode], Meta(extra={"many": True})]


class CliExecutor(Executor):
    """Runs commands. It differs from the `run` steps of other executors only in that `refuses_with` can be set."""

    @dataclass(frozen=True)
    class Settings:
        """The keys of `uses: cli`."""

        refuses_with: Annotated[_ExitCodes, key("The exit codes of a refusal.")] = field(
            default_factory=lambda: list(_DEFAULT_REFUSES_WITH)
        )

    steps = ("run",)

    def call(self, call: Call) -> Reply:
        """Run the step's command."""
        return run_command(self.sandbox, call, self.settings.refuses_with)


def run_command(sandbox: Sandbox, call: Call, refuses_with: Collection[int] | None = None) -> Reply:
    """Run a `run` step in the sandbox. Exit code 0 is ok, one in `refuses_with` is a refusal, and others are broken.

    `refuses_with` is None for an executor that has no such key for exit codes. The default then applies.
    """
    assert isinstance(call.run, tuple)
    stdin = None
    if call.stdin is not None:
        stdin = call.stdin.encode("utf-8", "backslashreplace")
    try:
        finished = run_process(call.run, stdin=stdin, timeout=sandbox.timeout, spawn=sandbox.spawn)
    except (OSError, ValueError) as failure:
        return _not_started(call.run, sandbox, failure)
    return _as_reply(finished, refuses_with, sandbox.timeout)


def _not_started(argv: Sequence[str], sandbox: Sandbox, failure: Exception) -> Reply:
    reason = failures.describe_spawn_error(argv, sandbox.cwd, failure)
    # A missing working folder raises FileNotFoundError too.
    if isinstance(failure, FileNotFoundError) and os.path.isdir(sandbox.cwd):
        return failures.broken(Cause.PROGRAM_NOT_FOUND, reason)
    return failures.broken(Cause.CANNOT_RUN, reason)


def _as_reply(finished: Finished, refuses_with: Collection[int] | None, timeout: float) -> Reply:
    if finished.too_large:
        return failures.too_large()
    status = finished.status
    stdout = decode_output(finished.stdout)
    stderr = decode_output(finished.stderr)
    reply = Reply(
        "ok", text=command_text(stdout, stderr), json=parse_json(stdout), status=status, stdout=stdout, stderr=stderr
    )
    if finished.timed_out:
        return structs.replace(reply, outcome="broken", reason=failures.describe_timeout(timeout), cause=Cause.TIMEOUT)
    if status == 0:
        return reply
    if status in (_DEFAULT_REFUSES_WITH if refuses_with is None else refuses_with):
        return structs.replace(reply, outcome="refused")
    reason = f"it {failures.describe_exit(status)}"
    if status < 0:
        return structs.replace(reply, outcome="broken", reason=reason, cause=Cause.CRASH)
    if refuses_with is None:
        reason += ", and on this executor a command refuses with 1 or 2"
        return structs.replace(reply, outcome="broken", reason=reason, cause=Cause.OTHER_EXIT_CODE)
    reason += f", and `refuses_with` is {list(refuses_with)}"
    return structs.replace(reply, outcome="broken", reason=reason, cause=Cause.NOT_IN_REFUSES_WITH)
