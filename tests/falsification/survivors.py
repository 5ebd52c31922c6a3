"""The only reasons for which a false claim may stay in `checked`. README.md quotes them."""

from collections.abc import Callable
from typing import NamedTuple

from falsification.changes import Change, Subject
from refusals.catalog.operations import same_operation


class Reason(NamedTuple):
    """Why a change of one kind survives, where `applies` is true."""

    explanation: str
    applies: Callable[[Subject, Change], bool]


def _has_a_readback_to_run(subject: Subject, change: Change) -> bool:
    return "landed" in subject.verdict.checked


def _asks_only_for_success(subject: Subject, change: Change) -> bool:
    for step in subject.example.after:
        expect = step.expect
        if step.save or (expect and (expect.contains or expect.that or expect.json)):
            return False
    return True


def _differs_from_the_refusal(subject: Subject, change: Change) -> bool:
    if "status" in subject.verdict.checked and subject.entry.status != 200:
        return True
    is_the_same_call = same_operation(subject.tape.of("before")[-1].step, subject.tape.of("after")[-1].step)
    return not is_the_same_call and "message" not in subject.verdict.checked


REASONS = {
    "another sentence in `landed`": Reason(
        "No check reads prose. A proven sentence means that the refused call made the readback's `expect` true. "
        "Whether the sentence says the same is for a reviewer to say.",
        _has_a_readback_to_run,
    ),
    "it refuses the right call inside a success": Reason(
        "The reply lacks the entry's `status`, or it answers another operation, which may quote a code or a few words. "
        "Set the executor's `refused_if`, or give the step an `expect`.",
        _differs_from_the_refusal,
    ),
    "it ignores the fix, and answers with an empty success": Reason(
        "No step of `after` looks at its answer, so any success will do. "
        "Give the last step an `expect` with `json`, `contains` or `that`.",
        _asks_only_for_success,
    ),
}


def has_a_reason(subject: Subject, change: Change) -> bool:
    """Tell whether the table allows this change to survive."""
    return change.kind in REASONS and REASONS[change.kind].applies(subject, change)
