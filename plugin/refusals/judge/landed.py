"""Checks an entry's `landed` against its `readback`, and against what the refusal itself says."""

import re
from typing import Any

from msgspec import structs

from refusals.judge.evidence import Evidence, Readback
from refusals.judge.expectations import expected_and_actual, first_mismatch
from refusals.judge.outcomes import is_unfinished, was_answered
from refusals.judge.replies import describe_reply, exchange_details, top_level_member
from refusals.judge.varying import differences, unexplained
from refusals.model.calls import Reply
from refusals.model.diagnostics import Problem, error
from refusals.util.json_values import children, strings_in

_NUMBER = re.compile(r"\d+")


def check_landed(evidence: Evidence) -> bool:
    """Check the claim `landed`, whether it is `nothing` or a sentence."""
    readback = evidence.readback
    if evidence.entry.nothing_landed:
        if not _reply_agrees(evidence) or is_unfinished(evidence.reply):
            return False
        # A readback that cannot see the operation gives the same answer twice too.
        return readback is not None and readback.sees_the_operation
    if readback is None:
        return False
    require_shown(evidence, readback)
    return _was_not_there_before(readback)


def _reply_agrees(evidence: Evidence) -> bool:
    """Tell whether the reply's own `landed`, if any, is `nothing` too. Raises `Problem` if its data says otherwise."""
    said = top_level_member(evidence.reply, "landed")
    if _lists_something(said):
        message = "the entry says that nothing landed, and the reply's own `landed` says that something did"
        fix = "say in `landed` what was applied, or correct the tool."
        details = exchange_details(*evidence.before) + expected_and_actual("nothing", said)
        raise Problem(error("landed_untrue", evidence.entry.where.at("landed"), message, fix, details))
    # What any other sentence means, we cannot tell.
    return all(structs.replace(evidence.entry, landed=text).nothing_landed for text in strings_in(said) if text)


def _lists_something(value: Any) -> bool:
    """Tell whether data is true, a count, or a list with items."""
    if isinstance(value, dict):
        return any(map(_lists_something, children(value)))
    return bool(value) and not isinstance(value, str)


def require_only_varying(evidence: Evidence, readback: Readback, further: Reply) -> None:
    """Raise `Problem` unless the two sides of the refusal differ only where a `further` read differs too."""
    assert readback.before
    if not unexplained(differences(readback.before, readback.after), differences(readback.after, further)):
        return
    message = "the entry says that nothing landed, and the refused call changed what `readback` answers"
    fix = "say in `landed` what was applied, and give `readback` an `expect` that shows it."
    details = exchange_details(readback.step, readback.after)
    details += expected_and_actual(describe_reply(readback.before), describe_reply(readback.after))
    raise Problem(error("landed_untrue", evidence.entry.where.at("landed"), message, fix, details))


def may_be_a_clock(first: Reply, second: Reply) -> bool:
    """Tell whether two answers differ only in numbers, so that the time of day could be the cause."""
    return first.status == second.status and _NUMBER.sub("", first.text) == _NUMBER.sub("", second.text)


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


def _was_not_there_before(readback: Readback) -> bool:
    """What was already there cannot show that the refused call applied it."""
    assert readback.step.expect
    if readback.before is None or not was_answered(readback.before):
        return False
    return first_mismatch(readback.step.expect, readback.before) is not None
