"""Waits for an asynchronous tool: a step's `until`, and the executor's `poll`."""

import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from msgspec import structs

from refusals.catalog.executor_config import Poll, in_role_of
from refusals.judge.outcomes import was_answered
from refusals.judge.replies import evaluate
from refusals.model.calls import TASK_METHODS, Cause, Reply, Step, describe_call

_FIRST_PAUSE_SECONDS = 0.005
_LONGEST_PAUSE_SECONDS = 0.5
_PAUSE_GROWTH = 1.5
# This method answers with the JSON-RPC error that the task's own request got.
_TASK_RESULT = "tasks/result"


class Waiter(NamedTuple):
    """Sends a step until its answer is final. The session makes one for each step.

    `send_once` sends a resolved step. `resolve_poll_step` fills in the poll's step, given the values that the poll
    has saved. `sleep` ends early on an interrupt.
    """

    send_once: Callable[[Step], Reply]
    resolve_poll_step: Callable[[dict[str, Any]], Step]
    sleep: Callable[[float], object]
    poll: Poll | None
    timeout: float

    def send(self, step: Step) -> Reply:
        """Send a step, follow a job that it starts, and send it again until its `until` is true."""
        return self.repeat_until(step, self._send_and_follow)

    def repeat_until(self, step: Step, send: Callable[[Step], Reply]) -> Reply:
        """Call `send` until the step's `until` is true of its reply."""
        pauses = self._pauses(time.monotonic() + self.timeout)
        while True:
            reply = send(step)
            if step.until is None or not was_answered(reply) or evaluate(step.until, reply):
                return reply
            if next(pauses, None) is None:
                reason = f"`{step.until}` was still not true after {self.timeout:g} s"
                return structs.replace(reply, outcome="broken", reason=reason, cause=Cause.ENDLESS_WAIT)

    def _pauses(self, deadline: float) -> Iterator[float]:
        """Sleep a little longer for each item, and end at the deadline."""
        pause = _FIRST_PAUSE_SECONDS
        while time.monotonic() < deadline:
            self.sleep(min(pause, max(0, deadline - time.monotonic())))
            yield pause
            pause = min(pause * _PAUSE_GROWTH, _LONGEST_PAUSE_SECONDS)

    def _send_and_follow(self, step: Step) -> Reply:
        reply = self.send_once(step)
        if self.poll is None or not was_answered(reply) or not evaluate(self.poll.when, reply):
            return reply
        saved = {name: evaluate(expression, reply) for name, expression in self.poll.save.items()}
        for name, value in saved.items():
            if value is None or value == []:
                reason = f"the executor's `poll` finds nothing at `{self.poll.save[name]}` to save as ${{{name}}}"
                return structs.replace(reply, outcome="broken", reason=reason, cause=Cause.POLL_FAILED)
        poll_step = in_role_of(self.resolve_poll_step(saved), step)
        last_reply = self.repeat_until(poll_step, self._send_poll_step)
        if reply.cause is Cause.UNFINISHED_TASK:
            last_reply = _require_task_result(poll_step, last_reply)
        return structs.replace(last_reply, first_reply=reply)

    def _send_poll_step(self, step: Step) -> Reply:
        """An error here is about the way that we ask, such as a key that may not read jobs, and not about the job."""
        pauses = self._pauses(time.monotonic() + self.timeout)
        reply = self.send_once(step)
        # A busy server may answer the next time. Its 503 says nothing about the job, which goes on.
        while reply.cause is Cause.SERVER_ERROR and next(pauses, None):
            reply = self.send_once(step)
        if reply.cause is Cause.SERVER_ERROR:
            return _poll_failed(step, reply, f"was still answered with {reply.status} after {self.timeout:g} s")
        if _is_task_result(step, reply) or (step.method == _TASK_RESULT and reply.cause is Cause.PROTOCOL_ERROR):
            return reply
        if reply.outcome == "refused" or reply.cause in (Cause.HTTP_DENIED, Cause.PROTOCOL_ERROR):
            return _poll_failed(step, reply, "was refused")
        return reply


def _poll_failed(step: Step, reply: Reply, what_happened: str) -> Reply:
    call = describe_call(step).partition("\n")[0]
    reason = f"the executor's `poll` sent {call}, which {what_happened}"
    return structs.replace(reply, outcome="broken", reason=reason, cause=Cause.POLL_FAILED)


def _is_task_result(step: Step, reply: Reply) -> bool:
    """Tell whether the reply is the result of the tool that an MCP task has run."""
    return step.method in TASK_METHODS and reply.channel == "tool"


def _require_task_result(step: Step, reply: Reply) -> Reply:
    """A task's status is no result: the tool may still refuse, or may have done so in a task that is "completed"."""
    if reply.outcome == "broken" or _is_task_result(step, reply):
        return reply
    reason = "the last reply to the executor's `poll` is not the result of the task"
    return structs.replace(reply, outcome="broken", reason=reason, cause=Cause.UNFINISHED_TASK)
