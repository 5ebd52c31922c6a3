"""Finds the entry of the catalog that already describes a reply."""

from collections.abc import Iterator

from msgspec import structs

from refusals.calls import Reply
from refusals.catalog import messages
from refusals.catalog.model import CatalogModel, Example, ExecutorConfig, Refusal
from refusals.diagnostics import Problem
from refusals.formats.error_bodies import read_error_body
from refusals.verify.reasons import judge_reason
from refusals.verify.replies import codes_of

_ALLOWS_OTHER_CODES = Example(other_codes=("any",))


def find_matching_entry(catalog: CatalogModel, config: ExecutorConfig, reply: Reply) -> Refusal | None:
    """Return the first entry whose code, status and words all hold for the reply, or None."""
    codes = codes_of(reply, config)
    guessed_code = read_error_body(reply.json).code
    for entry in catalog.refusals:
        if entry.retired or _has_another_code(entry, codes):
            continue
        if reply.outcome == "broken" and not _declares_broken_reply(entry, reply):
            continue
        for message in _message_variants(entry.message or ""):
            candidate = structs.replace(entry, fields={}, message=message)
            if _reason_holds(catalog, candidate, config, reply, guessed_code):
                return entry
    return None


def _has_another_code(entry: Refusal, codes: set[str] | None) -> bool:
    if not entry.code or codes is None:
        return False
    return entry.code not in codes and entry.type_uri not in codes


def _declares_broken_reply(entry: Refusal, reply: Reply) -> bool:
    """A JSON-RPC error or a 5xx is a refusal only for an entry that has that `channel` or `status`."""
    if reply.channel == "http":
        return reply.status == entry.status
    return reply.channel == entry.channel


def _message_variants(message: str) -> Iterator[str]:
    """Yield the message, and the message without each placeholder in turn: the call may have sent an empty value."""
    yield message
    for name in messages.placeholders(message):
        yield message.replace("{" + name + "}", "")


def _reason_holds(
    catalog: CatalogModel, entry: Refusal, config: ExecutorConfig, reply: Reply, guessed_code: str
) -> bool:
    try:
        judge_reason(catalog, entry, _ALLOWS_OTHER_CODES, config, reply, [])
    except Problem as problem:
        # With no words to check and an executor that reads no codes, the code in the JSON is all there is to go by.
        nothing_to_check = problem.findings[0].code == "reason_unchecked"
        return nothing_to_check and guessed_code in (entry.code, entry.type_uri)
    return True
