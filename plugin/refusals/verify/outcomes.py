"""Decides whether a reply is ok, refused or broken, where the catalog knows better than the executor."""

from msgspec import structs

from refusals.calls import Cause, Reply, Step
from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.model import Example, Refusal
from refusals.verify import crashes
from refusals.verify.replies import evaluate

# A call that is broken for one of these causes was still answered by a tool that is alive.
ANSWERED = (
    Cause.REDIRECT,
    Cause.SERVER_ERROR,
    Cause.PROTOCOL_ERROR,
    Cause.NOT_IN_REFUSES_WITH,
)


def with_crash_as_broken(reply: Reply) -> Reply:
    """Turn a refusal into a broken call if it shows a crash."""
    if reply.outcome != "refused":
        return reply
    crash = crashes.find_crash(reply)
    if crash is None:
        return reply
    return structs.replace(
        reply, outcome="broken", reason=f"it crashed with {crash.description}", cause=Cause.CRASH_DUMP
    )


def accept_documented_error(reply: Reply, entry: Refusal) -> Reply:
    """Turn a broken reply into a refusal if the entry documents it: a 3xx, a 5xx, a JSON-RPC error or a crash."""
    if reply.outcome != "broken":
        return reply
    is_stated_status = reply.cause in (Cause.REDIRECT, Cause.SERVER_ERROR) and reply.status == entry.status
    is_stated_channel = reply.cause is Cause.PROTOCOL_ERROR and entry.channel == "protocol"
    if not (is_stated_status or is_stated_channel or reply.cause is Cause.CRASH_DUMP):
        return reply
    refusal = structs.replace(reply, outcome="refused", reason=None, cause=None)
    crash = crashes.find_crash(refusal)
    if crash is None or crashes.documents(entry, crash):
        return refusal
    return with_crash_as_broken(refusal)


def accept_expected_status(reply: Reply, step: Step, *, may_be_refused: bool) -> Reply:
    """Make a reply ok if it has the status that its step expects.

    A step of `setup`, `reset` or `readback` `may_be_refused`. A right call may only expect a status that is no refusal:
    a redirect, or an exit code that is not in `refuses_with`.
    """
    if reply.outcome == "ok" or step.expect is None or step.expect.status is None:
        return reply
    if reply.status != step.expect.status:
        return reply
    is_expected = reply.cause in (Cause.REDIRECT, Cause.NOT_IN_REFUSES_WITH)
    if may_be_refused:
        is_expected = reply.outcome == "refused" or reply.cause in ANSWERED
    if not is_expected or crashes.find_crash(reply):
        return reply
    return structs.replace(reply, outcome="ok", reason=None, cause=None)


def apply_refused_if(reply: Reply, example: Example, config: ExecutorConfig) -> Reply:
    """Turn a success into a refusal if `refused_if` is true of it. The example's expression replaces the executor's."""
    condition = example.refused_if or config.refused_if
    if reply.outcome == "ok" and condition and evaluate(condition, reply):
        return structs.replace(reply, outcome="refused")
    return reply


def is_unfinished(reply: Reply) -> bool:
    """Tell whether the reply only accepts a job, which may still fail or take effect."""
    return reply.channel == "http" and reply.status == 202
