"""A tool that still sends the advice of an earlier version of its entry."""

import json
from collections.abc import Iterator
from typing import Any

from msgspec import structs

from falsification.changes import Subject
from refusals.model.calls import Reply
from refusals.refused import ADVICE_MEMBERS, LABELS

_REWORDED = "it sends stale advice, with other words"
_TOO_LITTLE = "it sends stale advice, with a key missing"
_TOO_MUCH = "it sends stale advice, with a key too many"


def stale_refusals(subject: Subject) -> Iterator[tuple[str, Reply]]:
    """Yield the kind of change and the altered refusal, for each key of advice."""
    if "advice" not in subject.verdict.checked:
        return
    stale = _in_problem_details if subject.refusal.channel == "http" else _in_text
    for key in ADVICE_MEMBERS:
        yield from stale(subject, key)


def _in_problem_details(subject: Subject, key: str) -> Iterator[tuple[str, Reply]]:
    problem = subject.refusal.json
    if key in subject.entry.fields:
        # The member is evidence here.
        return

    def reply_with(members: dict[str, Any]) -> Reply:
        return structs.replace(subject.refusal, json=members, text=json.dumps(members))

    old = subject.nonsense() if key in ("landed", "retry") else [subject.nonsense()]
    if key not in problem:
        yield _TOO_MUCH, reply_with(problem | {key: old})
        return
    if isinstance(problem[key], list):
        old = [*problem[key][:-1], *old]
    yield _REWORDED, reply_with(problem | {key: old})
    yield _TOO_LITTLE, reply_with({name: value for name, value in problem.items() if name != key})


def _in_text(subject: Subject, key: str) -> Iterator[tuple[str, Reply]]:
    lines = subject.refusal.text.rstrip().split("\n")
    if key == "retry":
        labels = (LABELS["never"], LABELS["later"])
        old = LABELS["never"] if LABELS["later"] in lines else LABELS["later"]
    else:
        labels = (LABELS[key],)
        old = f"{LABELS[key]} {subject.nonsense()}"

    def reply_with(*changed: str) -> Reply:
        return structs.replace(subject.refusal, text="\n".join(changed))

    # Each part runs from its label to the next one. The last line is the pointer to the guide.
    starts = [index for index, line in enumerate(lines) if line.startswith(tuple(LABELS.values()))]
    ends = [*starts[1:], len(lines) - 1]
    for start, end in zip(starts, ends, strict=True):
        if lines[start].startswith(labels):
            yield _REWORDED, reply_with(*lines[:start], old, *lines[end:])
            yield _TOO_LITTLE, reply_with(*lines[:start], *lines[end:])
            return
    end_of_advice = lines.index(LABELS["fields"]) if LABELS["fields"] in lines else len(lines) - 1
    yield _TOO_MUCH, reply_with(*lines[:end_of_advice], old, *lines[end_of_advice:])
