"""Checks that all the executors of one example refuse in the same words."""

from collections.abc import Sequence
from typing import Any

from msgspec import structs

from refusals.catalog.model import CatalogModel, Refusal
from refusals.diagnostics import error
from refusals.json_values import to_text
from refusals.recordings.comparison import same_but_for_volatile_values
from refusals.refused import without_advice
from refusals.results import Result
from refusals.terminal_text import plain_text
from refusals.verify.cases import Case
from refusals.verify.replies import message_of, top_level_member


def with_agreement(catalog: CatalogModel, case: Case, results: Sequence[Result]) -> Sequence[Result]:
    """Take the passed results of one example. Fail them all if they disagree, and else add `agreement` to each."""
    entry = case.entry.for_example(case.example)
    assert isinstance(entry, Refusal)
    statements = [(result, _statements(catalog, entry, result)) for result in results]
    for part in ("landed", "fix", "message"):
        said = [(result, parts[part]) for result, parts in statements if parts[part] is not None]
        differing = _first_that_differs(said)
        if differing is None:
            continue
        if part == "message" and entry.contains and not entry.message:
            # The entry claims only some of the words, and each executor has those.
            return results
        return _failed(case, results, part, [said[0], differing])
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


def _first_that_differs(said: list[tuple[Result, Any]]) -> tuple[Result, Any] | None:
    for result, value in said[1:]:
        first_result, first_value = said[0]
        if not same_but_for_volatile_values(first_value, value, first_result.saved, result.saved):
            return result, value
    return None


def _failed(case: Case, results: Sequence[Result], part: str, said: list[tuple[Result, Any]]) -> list[Result]:
    message = "the executors give different messages"
    if part != "message":
        message = f"the executors' replies differ in `{part}`"
    fix = "take the words from one source. `save` or `redact` a value that differs from run to run."
    details = tuple((result.executor or "", to_text(value)) for result, value in said)
    finding = error("executors_disagree", case.example.where.at("before"), message, fix, details)
    return [structs.replace(result, outcome="failed", findings=(finding, *result.findings)) for result in results]
