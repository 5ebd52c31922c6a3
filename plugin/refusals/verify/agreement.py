"""Checks that all the executors of one example refuse with the same message."""

from msgspec import structs

from refusals.catalog.model import CatalogModel, Example
from refusals.diagnostics import Finding, error
from refusals.recordings.comparison import mask_saved_values
from refusals.results import Result
from refusals.verify.replies import message_of


def with_agreement(catalog: CatalogModel, example: Example, results: list[Result]) -> list[Result]:
    """Take the passed results of one example, and add `agreement` to what they checked or else fail them all."""
    first, *others = results
    for other in others:
        finding = _disagreement(catalog, example, first, other)
        if finding is not None:
            return [_failed(result, finding) for result in results]
    return [structs.replace(result, checked=(*result.checked, "agreement")) for result in results]


def _disagreement(catalog: CatalogModel, example: Example, first: Result, second: Result) -> Finding | None:
    first_message = _message(catalog, first)
    second_message = _message(catalog, second)
    first_masked, second_masked = mask_saved_values([first_message, second_message], first.saved, second.saved)
    if first_masked == second_masked:
        return None
    message = "the executors give different messages"
    fix = "take the words from one source. `save` or `redact` a value that differs from run to run."
    details = ((first.executor or "", first_message), (second.executor or "", second_message))
    return error("executors_disagree", example.where.at("before"), message, fix, details)


def _message(catalog: CatalogModel, result: Result) -> str:
    reply_to_before = result.exchanges[0].reply
    return message_of(reply_to_before, catalog.settings.executors[result.executor or ""]) or ""


def _failed(result: Result, finding: Finding) -> Result:
    return structs.replace(result, outcome="failed", findings=(finding, *result.findings))
