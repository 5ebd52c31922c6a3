"""Checks an entry's `landed` against its `readback`, and against what the refusal itself says."""

import re
from typing import Any

from msgspec import UNSET

from refusals.calls import Reply
from refusals.diagnostics import Problem, error
from refusals.verify.evidence import Evidence, Readback
from refusals.verify.expectations import expected_and_actual, first_mismatch, same_answer
from refusals.verify.outcomes import ANSWERED, apply_refused_if, is_unfinished
from refusals.verify.replies import describe_reply, exchange_details, top_level_member

_SAYS_NOTHING = re.compile(
    r"\W*(?:nothing|none|no|not|false|null|zero|0|n/a)\b(?!.*\b(?:but|except|only)\b)|\W*$", re.I
)


def check_landed(evidence: Evidence) -> bool:
    """Check the claim `landed`, whether it is `nothing` or a sentence."""
    if evidence.entry.nothing_landed:
        _check_reply_agrees(evidence)
    readback = evidence.readback
    if readback is None:
        return False
    if evidence.entry.nothing_landed:
        return _check_nothing_landed(evidence, readback)
    require_shown(evidence, readback)
    return _was_not_there_before(evidence, readback)


def says_nothing_landed(value: Any) -> bool:
    """Tell whether a reply's own `landed` member means that nothing was applied, as `"none"`, `false` and `[]` do."""
    if isinstance(value, str):
        return _SAYS_NOTHING.match(value.replace("_", " ")) is not None
    if isinstance(value, dict):
        return all(says_nothing_landed(item) for item in value.values())
    return not value


def _check_reply_agrees(evidence: Evidence) -> None:
    said = top_level_member(evidence.reply, "landed")
    if says_nothing_landed(said):
        return
    message = "the entry says that nothing landed, and the reply's own `landed` says that something did"
    fix = "say in `landed` what was applied, or correct the tool."
    details = exchange_details(*evidence.before) + expected_and_actual("nothing", said)
    raise Problem(error("landed_untrue", evidence.entry.where.at("landed"), message, fix, details))


def _check_nothing_landed(evidence: Evidence, readback: Readback) -> bool:
    if readback.before is None:
        return False
    if not same_answer(readback.before, readback.after):
        message = "the entry says that nothing landed, and the refused call changed what `readback` answers"
        fix = "say in `landed` what was applied, and give `readback` an `expect` that shows it."
        details = exchange_details(readback.step, readback.after)
        details += expected_and_actual(describe_reply(readback.before), describe_reply(readback.after))
        raise Problem(error("landed_untrue", evidence.entry.where.at("landed"), message, fix, details))
    return _is_a_real_answer(evidence, readback) and not is_unfinished(evidence.reply)


def _is_a_real_answer(evidence: Evidence, readback: Readback) -> bool:
    """An error inside a success is the same whatever landed. It counts only if the step's `expect` asks for it."""
    if apply_refused_if(readback.after, evidence.example, evidence.config).outcome == "ok":
        return True
    expect = readback.step.expect
    if expect is None:
        return False
    expects_error_status = expect.status not in (None, 0) and not 200 <= (expect.status or 0) < 300
    return bool(expects_error_status or expect.contains or expect.that or expect.json is not UNSET)


def require_shown(evidence: Evidence, readback: Readback) -> None:
    """Raise `Problem` unless the readback has an `expect`, and that is true after the refused call."""
    step = readback.step
    details = exchange_details(step, readback.after)
    if step.expect is None:
        message = "this `readback` has no `expect`, so it shows nothing"
        fix = "add an `expect` that shows what landed, or state `landed: nothing`."
        raise Problem(error("landed_untrue", step.where, message, fix, details))
    mismatch = first_mismatch(step.expect, readback.after)
    if mismatch is not None:
        where = evidence.entry.where.at("landed") if evidence.entry.landed else step.where
        message = f"`readback` does not show what `landed` says: {mismatch.problem}"
        fix = "state what was really applied."
        raise Problem(error("landed_untrue", where, message, fix, details + mismatch.details))


def _was_not_there_before(evidence: Evidence, readback: Readback) -> bool:
    """What was already there cannot show that the refused call applied it."""
    assert readback.step.expect
    if readback.before is None or not _was_answered(readback.before):
        return False
    return first_mismatch(readback.step.expect, readback.before) is not None and _is_a_real_answer(evidence, readback)


def _was_answered(reply: Reply) -> bool:
    """Asking for what does not exist yet may be refused, or raise an exception. A timeout, though, shows nothing."""
    return reply.outcome != "broken" or reply.cause in ANSWERED
