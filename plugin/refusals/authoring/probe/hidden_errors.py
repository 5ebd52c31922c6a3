"""Guesses that a success is really an error, and writes the `refused_if` for it. This only warns and drafts."""

import re

from refusals.judge.replies import evaluate
from refusals.judge.right_calls import error_condition
from refusals.model.calls import Reply

# Only a reply of one short line counts, because a longer one may be a document that has these words.
_ERROR_PHRASE = re.compile(
    r"\A(?:(?P<start>(?:\w+ )?(?:error|failed|invalid|unknown|cannot|could not|no such))\b.{0,200}"
    r"|.{0,100}\b(?P<inside>not found|does not exist|already exists)\b.{0,100})\Z",
    re.IGNORECASE,
)


def refused_if_that_catches(reply: Reply, working_reply: Reply | None = None) -> str | None:
    """Return an expression that is true of a success which looks like an error, and not of the working call's reply."""
    if reply.outcome != "ok":
        return None
    condition = error_condition(reply)
    phrase = _ERROR_PHRASE.match(reply.text.strip())
    if not condition and phrase and phrase["start"]:
        condition = f"starts_with(text, '{phrase['start']}')"
    elif not condition and phrase:
        condition = f"contains(text, '{phrase['inside']}')"
    if not condition or not evaluate(condition, reply) or (working_reply and evaluate(condition, working_reply)):
        return None
    return condition
