"""Looks for an error inside a reply that counts as a success."""

import contextlib
import re

from msgspec import structs

from refusals.catalog import messages
from refusals.catalog.operations import as_tool_call, same_operation
from refusals.judge.claims import Moment, State, Verdicts
from refusals.judge.evidence import Evidence, Sent
from refusals.judge.outcomes import asks_for_its_reply
from refusals.judge.replies import exchange_details
from refusals.model.calls import Reply, Step
from refusals.model.diagnostics import Finding, Problem, error, warning

_STARTS_AS_AN_ERROR = re.compile(r"\s*error:", re.IGNORECASE)


def require_other_than_refusal(evidence: Evidence, step: Step, reply: Reply) -> None:
    """Raise `Problem` if the reply to a right call fits the entry's own refusal."""
    entry = evidence.entry
    verdicts = Verdicts(entry)
    with contextlib.suppress(Problem):
        verdicts.judge(Moment.BEFORE, structs.replace(evidence, before=Sent(step, reply)))
    if verdicts.names(State.DISPROVEN):
        return
    proven = set(verdicts.names(State.PROVEN))
    # Another call, such as one for the guide or for a log, may well quote the code or some of the words.
    if not _is_like_the_wrong_call(as_tool_call(evidence.before.step), as_tool_call(step)):
        proven -= {"code", "contains"}
    if not any(map(str.isalpha, "".join(messages.split(entry.message or "").pieces))):
        proven.discard("message")
    if not proven.isdisjoint(("code", "message", "contains")):
        message = "a step of `after` gets this very refusal, inside a success"
        fix = "correct the call. If the tool reports errors in a success, set the executor's `refused_if`."
        raise Problem(error("after_refused", step.where, message, fix))


def _is_like_the_wrong_call(before: Step, step: Step) -> bool:
    if before.request and step.request:
        # The right call often has another id in its path.
        return before.request.split()[0] == step.request.split()[0]
    return same_operation(before, step)


def warning_for(step: Step, reply: Reply) -> Finding | None:
    """Return a warning if a success looks like an error. That is a guess, so it fails nothing."""
    if asks_for_its_reply(step) or not _looks_like_an_error(reply):
        return None
    message = "this call counts as a success, and its reply looks like an error"
    fix = "if it is one, set the executor's `refused_if`, and correct the call. If not, give the step an `expect`."
    return warning("error_in_success", step.where, message, fix, exchange_details(step, reply))


def _looks_like_an_error(reply: Reply) -> bool:
    data = reply.json
    if not isinstance(data, dict):
        return _STARTS_AS_AN_ERROR.match(reply.text) is not None
    if data.get("errors") or data.get("error"):
        return True
    return data.get("ok") is False or data.get("success") is False or data.get("status") in ("error", "failed")
