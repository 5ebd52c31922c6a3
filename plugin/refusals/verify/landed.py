"""Checks an entry's `landed` against what its `readback` answers."""

from refusals.calls import Reply, Step
from refusals.catalog.model import Refusal
from refusals.diagnostics import Problem, error
from refusals.verify.expectations import expected_and_actual, first_mismatch, same_answer
from refusals.verify.replies import describe_reply


def check_nothing_landed(entry: Refusal, state_before: Reply, state_after: Reply) -> None:
    """Raise `Problem` unless the readback answers the same before and after the refused call."""
    if same_answer(state_before, state_after):
        return
    message = "the entry says that nothing landed, and the refused call changed what `readback` answers"
    fix = "say in `landed` what was applied, and give `readback` an `expect` that shows it."
    details = expected_and_actual(describe_reply(state_before), describe_reply(state_after))
    raise Problem(error("landed_untrue", entry.where.at("landed"), message, fix, details))


def check_something_landed(entry: Refusal, readback: Step, state_after: Reply) -> None:
    """Raise `Problem` unless the readback's `expect` shows what the entry says was applied."""
    if readback.expect is None:
        message = "this `readback` has no `expect`, so it shows nothing"
        fix = "add an `expect` that shows what landed, or state `landed: nothing`."
        raise Problem(error("landed_untrue", readback.where, message, fix))
    mismatch = first_mismatch(readback.expect, state_after)
    if mismatch is not None:
        where = entry.where.at("landed") if entry.landed else readback.where
        message = f"`readback` does not show what `landed` says: {mismatch.problem}"
        raise Problem(error("landed_untrue", where, message, "state what was really applied.", mismatch.details))
