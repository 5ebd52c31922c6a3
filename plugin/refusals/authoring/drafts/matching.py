"""Finds the entry of the catalog that already describes a reply."""

from collections.abc import Iterator

from msgspec import structs

from refusals.authoring.drafts.message_templates import with_an_empty_value
from refusals.authoring.drafts.observation import ObservedRefusal
from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.model import CatalogModel, Example, Refusal
from refusals.formats.error_bodies import read_error_body
from refusals.judge import reasons
from refusals.judge.claims import Moment, Verdicts
from refusals.judge.evidence import Evidence, Sent
from refusals.judge.outcomes import accept_documented_error
from refusals.judge.replies import codes_of
from refusals.model.calls import Reply, Step
from refusals.model.diagnostics import Problem

_ALLOWS_OTHER_CODES = Example(other_codes=("any",))


def find_matching_entry(catalog: CatalogModel, config: ExecutorConfig, reply: Reply) -> Refusal | None:
    """Return the first entry whose code, status, words and headers all hold for the reply, or None.

    The `message`, `contains` and `status` may be those of one of its examples.
    """
    codes = codes_of(reply, config)
    guessed_code = read_error_body(reply.json).code
    for entry in catalog.refusals:
        if entry.retired or _has_another_code(entry, codes):
            continue
        # A stub for a bare status has only general words, which a reply with a code of its own may have too.
        if entry.is_unfinished and entry.code is None and (codes or guessed_code):
            continue
        for candidate in _candidates(entry):
            is_accepted = accept_documented_error(reply, candidate).outcome != "broken"
            if is_accepted and _reason_holds(catalog, candidate, config, reply, guessed_code):
                return entry
    return None


def _candidates(entry: Refusal) -> Iterator[Refusal]:
    """Yield each form of the entry that a reply may match."""
    # Where every example has words of its own, the bare entry would match any reply with its code.
    variants = [entry.for_example(example) for example in entry.examples]
    if entry.message or entry.contains or not variants:
        variants = entry.variants
    for variant in variants:
        template = variant.message or ""
        for message in (template, *with_an_empty_value(template)):
            yield structs.replace(variant, fields={}, message=message)


def _has_another_code(entry: Refusal, codes: set[str] | None) -> bool:
    if not entry.code or codes is None:
        return False
    return entry.code not in codes and entry.type_uri not in codes


def _reason_holds(
    catalog: CatalogModel, entry: Refusal, config: ExecutorConfig, reply: Reply, guessed_code: str
) -> bool:
    evidence = Evidence(
        catalog=catalog, entry=entry, example=_ALLOWS_OTHER_CODES, config=config, before=Sent(Step(), reply)
    )
    try:
        reasons.require_consistent_transport(entry, reply)
        Verdicts(entry).judge(Moment.BEFORE, evidence)
    except Problem:
        return False
    # With no words to check and an executor that reads no codes, the code in the JSON is all there is to go by.
    return reasons.states_a_reason(evidence) or guessed_code in (entry.code, entry.type_uri)


def find_unfinished(catalog: CatalogModel, observed: ObservedRefusal) -> Refusal | None:
    """Return the entry with no example that has the refusal's code or type URI. One with neither is never returned."""
    codes = observed.codes or (observed.guess.code,)
    entries = [entry for entry in catalog.refusals if entry.is_unfinished]
    # Several codes may share a type, so the code is asked first.
    for code in filter(None, codes):
        for entry in entries:
            if code in (entry.code, entry.type_uri):
                return entry
    if not any(codes) and observed.guess.type:
        return next((entry for entry in entries if entry.type_uri == observed.guess.type), None)
    return None
