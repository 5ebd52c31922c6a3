"""The only reasons for which a false claim may stay in `checked`. The manual's page quotes them."""

from collections.abc import Callable
from typing import NamedTuple

from falsification.changes import Change, Subject


class Reason(NamedTuple):
    """Why a change of one kind survives, where `applies` is true."""

    explanation: str
    applies: Callable[[Subject, Change], bool]


def _has_a_fix_to_run(subject: Subject, change: Change) -> bool:
    return "fix" in subject.verdict.checked


def _has_a_readback_to_run(subject: Subject, change: Change) -> bool:
    return "landed" in subject.verdict.checked


def _lists_no_tools(subject: Subject, change: Change) -> bool:
    return subject.tape.listings[0][None] is None


def _readback_looks_elsewhere(subject: Subject, change: Change) -> bool:
    return not change.fault.readback_changed


def _asks_only_for_success(subject: Subject, change: Change) -> bool:
    for step in subject.example.after:
        expect = step.expect
        if step.save or (expect and (expect.contains or expect.that or expect.json)):
            return False
    return True


REASONS = {
    "other advice in `fix`": Reason(
        "No check reads prose. A proven `fix` means that the calls in `after` work. "
        "Whether the sentence describes those calls is for a reviewer to say.",
        _has_a_fix_to_run,
    ),
    "another sentence in `landed`": Reason(
        "No check reads prose. A proven sentence means that the refused call made the readback's `expect` true. "
        "Whether the sentence says the same is for a reviewer to say.",
        _has_a_readback_to_run,
    ),
    "a lock on a tool that does not exist": Reason(
        "Only an MCP server lists its tools. Elsewhere a proven lock means only that `after` did not use that name, "
        "so a misspelt name passes.",
        _lists_no_tools,
    ),
    "it writes before it refuses": Reason(
        "The write went to a place that the example's `readback` does not read. "
        "`landed: nothing` is proven only for what it reads, so read as much as you can.",
        _readback_looks_elsewhere,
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
