"""Decides whether a reply is ok, refused or broken, where the catalog knows better than the executor."""

from msgspec import UNSET, structs

from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.expressions import reads_xml
from refusals.catalog.model import Example, Refusal
from refusals.executors.failures import reply_from_error_object
from refusals.judge import crashes
from refusals.judge.replies import body_of, evaluate, top_level_member
from refusals.model.calls import Cause, Reply, Step
from refusals.util.xml_values import UnreadableXml, read_xml

# A call that is broken for one of these causes was still answered by a tool that is alive.
_ANSWERED = (
    Cause.REDIRECT,
    Cause.SERVER_ERROR,
    Cause.PROTOCOL_ERROR,
    Cause.HTTP_DENIED,
    Cause.UNFINISHED_TASK,
    Cause.NOT_IN_REFUSES_WITH,
    Cause.OTHER_EXIT_CODE,
)
# The broken replies that an entry's `channel` makes refusals. For `http`, a JSON-RPC error then fails the check.
_CAUSES_OF_CHANNEL: dict[str, tuple[Cause, ...]] = {
    "tool": (),
    "protocol": (Cause.PROTOCOL_ERROR,),
    "http": (Cause.HTTP_DENIED, Cause.PROTOCOL_ERROR),
}


def with_crash_as_broken(reply: Reply) -> Reply:
    """Turn a refusal into a broken call if it shows a crash."""
    if reply.outcome != "refused":
        return reply
    crash = crashes.find_crash(reply)
    if crash is None:
        return reply
    return structs.replace(reply, outcome="broken", reason=crash.reason, cause=crash.cause)


def with_unreadable_xml_as_broken(reply: Reply, step: Step, example: Example, config: ExecutorConfig) -> Reply:
    """Make a call broken if an expression reads its `xml`, and that cannot be read. As null, it might pass a check."""
    if not was_answered(reply):
        return reply
    expressions = [*step.save.values(), step.until, step.expect.that if step.expect else None]
    if reply.outcome == "ok":
        expressions += [config.refused_if, example.refused_if, config.poll.when if config.poll else None]
    else:
        expressions += [config.code_at, config.message_at, config.every_refusal.that if config.every_refusal else None]
    if not any(expression and reads_xml(expression) for expression in expressions):
        return reply
    try:
        read_xml(body_of(reply))
    except UnreadableXml as reason:
        return structs.replace(reply, outcome="broken", reason=f"its XML {reason}", cause=Cause.UNREADABLE_XML)
    return reply


def accept_documented_error(reply: Reply, entry: Refusal) -> Reply:
    """Turn a broken reply into a refusal if the entry documents it: by its status, by its channel, or as a crash."""
    if reply.outcome != "broken":
        return reply
    if entry.channel == "protocol":
        reply = _protocol_error_inside(reply) or reply
    is_stated_status = reply.cause in (Cause.REDIRECT, Cause.SERVER_ERROR) and reply.status == entry.status
    is_stated_channel = reply.cause in _CAUSES_OF_CHANNEL[entry.channel]
    if not (is_stated_status or is_stated_channel or reply.cause in (Cause.CRASH_DUMP, Cause.NOT_RUN)):
        return reply
    refusal = structs.replace(reply, outcome="refused", reason=None, cause=None)
    crash = crashes.find_crash(refusal)
    if crash is None or crashes.documents(entry, crash):
        return refusal
    return with_crash_as_broken(refusal)


def _protocol_error_inside(reply: Reply) -> Reply | None:
    """Return the JSON-RPC error in the body of an MCP server's 401 or 403. Such a reply is on both channels."""
    if reply.cause is not Cause.HTTP_DENIED or top_level_member(reply, "jsonrpc") != "2.0":
        return None
    return reply_from_error_object(top_level_member(reply, "error"))


def accept_expected_status(reply: Reply, step: Step, *, may_be_refused: bool) -> Reply:
    """Make a reply ok if it has the status that its step expects.

    A step of `setup`, `reset` or `readback` `may_be_refused`. A right call may only expect a status that is no refusal:
    a redirect, or an exit code that is not in `refuses_with`.
    """
    if reply.outcome == "ok" or step.expect is None or step.expect.status is None:
        return reply
    protocol_error = _protocol_error_inside(reply)
    if protocol_error and protocol_error.status == step.expect.status:
        reply = protocol_error
    if reply.status != step.expect.status:
        return reply
    is_expected = reply.cause in (Cause.REDIRECT, Cause.NOT_IN_REFUSES_WITH, Cause.OTHER_EXIT_CODE)
    if may_be_refused:
        is_expected = reply.outcome == "refused" or reply.cause in _ANSWERED
    if not is_expected or crashes.find_crash(reply):
        return reply
    return structs.replace(reply, outcome="ok", reason=None, cause=None)


def apply_refused_if(reply: Reply, *conditions: str | None) -> Reply:
    """Turn a success into a refusal if one of the conditions, the executor's `refused_if` or an entry's, is true."""
    if reply.outcome == "ok" and any(condition and evaluate(condition, reply) for condition in conditions):
        return structs.replace(reply, outcome="refused")
    return reply


def asks_for_its_reply(step: Step) -> bool:
    """Tell whether a step's `expect` describes the reply, which may then be an error inside a success."""
    expect = step.expect
    if expect is None:
        return False
    is_error_status = expect.status not in (None, 0) and not 200 <= (expect.status or 0) < 300
    return bool(is_error_status or expect.contains or expect.that or expect.json is not UNSET)


def refused_if_for(step: Step, phase: str, example: Example, config: ExecutorConfig) -> tuple[str, ...]:
    """Return the conditions under which a success of this step is a refusal."""
    conditions = [config.refused_if, "json.errors" if step.graphql else None]
    if phase in ("before", "after", "calls"):
        conditions.append(example.refused_if)
    elif step.run and not config.runs_commands:
        # The condition is written for the tool's replies, and this command only prepares or reads its state.
        return ()
    if phase not in ("before", "after") and asks_for_its_reply(step):
        return ()
    return tuple(dict.fromkeys(filter(None, conditions)))


def was_answered(reply: Reply) -> bool:
    """Tell whether a tool that is alive gave this reply, as with a 404 or a 503. A timeout or a crash shows nothing."""
    return reply.outcome != "broken" or reply.cause in _ANSWERED


def is_unfinished(reply: Reply) -> bool:
    """Tell whether the reply only accepts a job, which may still fail or take effect."""
    return reply.channel == "http" and reply.status == 202
