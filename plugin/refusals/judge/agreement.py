"""Checks that all the executors of one example refuse in the same words."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

from msgspec import structs

from refusals.catalog.model import CatalogModel, Example, Refusal
from refusals.judge.comparison import changes_in_data
from refusals.judge.replies import message_of, top_level_member
from refusals.judge.varying import Place, differences_in_data
from refusals.model.diagnostics import error
from refusals.model.results import Result
from refusals.refused import without_advice
from refusals.util.json_values import to_text
from refusals.util.terminal_text import plain_text

# In the order in which they are compared.
_PARTS = ("landed", "fix", "message")


def with_agreement(
    catalog: CatalogModel, results: Sequence[Result], run_again: Callable[[], Sequence[Result]]
) -> Sequence[Result]:
    """Take the passed results of one example. Fail them all if they disagree, and else add `agreement` to each.

    Where their words differ, `run_again` gives a second result for each, which shows the words that vary.
    """
    whole_entry = catalog.entries[results[0].entry]
    example = whole_entry.examples[results[0].index or 0]
    entry = whole_entry.for_example(example)
    assert isinstance(entry, Refusal)
    statements = [(result, _statements(catalog, entry, result)) for result in results]
    varying: set[Place] = set()
    if any(_first_two_that_differ(statements, part, varying) for part in _PARTS):
        for (_, parts), again in zip(statements, run_again(), strict=True):
            if again.outcome == "passed":
                varying |= differences_in_data(parts, _statements(catalog, entry, again))
    for part in _PARTS:
        differing = _first_two_that_differ(statements, part, varying)
        if not differing:
            continue
        if part == "message" and entry.contains and not entry.message:
            # The entry claims only some of the words, and each executor has those.
            return results
        return _failed(example, results, part, differing)
    return [structs.replace(result, checked=(*result.checked, "agreement")) for result in results]


def _statements(catalog: CatalogModel, entry: Refusal, result: Result) -> dict[str, Any]:
    """Return what a refusal says. `landed` and `fix` are None where the reply has no such member."""
    reply = result.exchanges[0].reply
    message = message_of(reply, catalog.settings.executors[result.executor or ""]) or ""
    landed = top_level_member(reply, "landed")
    if isinstance(landed, str) and structs.replace(entry, landed=landed).nothing_landed:
        landed = "nothing"
    fix = top_level_member(reply, "fix")
    if isinstance(fix, list) and len(fix) == 1:
        fix = fix[0]
    message = without_advice(plain_text(message).strip(), catalog.settings.guide_pointer)
    return {"message": message, "landed": landed, "fix": fix}


def _first_two_that_differ(
    statements: list[tuple[Result, dict[str, Any]]], part: str, varying: Collection[Place]
) -> list[tuple[Result, Any]]:
    said = [(result, parts[part]) for result, parts in statements if parts[part] is not None]
    for result, value in said[1:]:
        first_result, first_value = said[0]
        if changes_in_data({part: first_value}, {part: value}, varying, first_result.saved, result.saved):
            return [said[0], (result, value)]
    return []


def _failed(example: Example, results: Sequence[Result], part: str, said: list[tuple[Result, Any]]) -> list[Result]:
    message = "the executors give different messages"
    if part != "message":
        message = f"the executors' replies differ in `{part}`"
    fix = "take the words from one source. `save` or `redact` a value that is each executor's own."
    details = tuple((result.executor or "", to_text(value)) for result, value in said)
    finding = error("executors_disagree", example.where.at("before"), message, fix, details)
    return [structs.replace(result, outcome="failed", findings=(finding, *result.findings)) for result in results]
