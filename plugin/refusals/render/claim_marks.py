"""Works out the words that stand beside each claim on a refusal's page: "proven" or "not checked"."""

from collections.abc import Sequence

from msgspec import Struct

from refusals.catalog.model import Refusal
from refusals.judge.claims import CLAIMS
from refusals.render import wordings
from refusals.render.verification import VerificationSummary, proofs_of


class ClaimMark(Struct, frozen=True):
    """What an entry's examples have shown of one claim. `versions` are those of the tool on which it was proven."""

    is_proven: bool
    words: str
    versions: tuple[str, ...] = ()


_NOT_CHECKED = ClaimMark(is_proven=False, words="not checked")


def claim_marks(entry: Refusal, summaries: Sequence[VerificationSummary]) -> dict[str, ClaimMark]:
    """Return a mark for each key in the table of claims. There are none if an example has failed."""
    if any(summary.style == "failed" for summary in summaries):
        return {}
    marks = {claim.key: _mark(entry, summaries, claim.key) for claim in CLAIMS}
    if not marks["landed"].is_proven and summaries and all(summary.only_reads for summary in summaries):
        del marks["landed"]
    return marks


def wording_mark(marks: dict[str, ClaimMark], headline: wordings.Headline) -> ClaimMark | None:
    """Return one mark for the messages and the quoted words at the top of a page."""
    keys = []
    if any(wording.message for wording in headline.wordings):
        keys.append("message")
    if any(wording.contains for wording in headline.wordings):
        keys.append("contains")
    if not marks or not keys:
        return None
    proven = [marks[key] for key in keys if marks[key].is_proven]
    if not proven:
        return _NOT_CHECKED
    if len(proven) < len(keys):
        return ClaimMark(is_proven=False, words="only partly checked")
    return proven[0]


def _mark(entry: Refusal, summaries: Sequence[VerificationSummary], key: str) -> ClaimMark:
    shown = _shown_values(entry, key)
    proven_values = []
    versions = []
    for value, summary in proofs_of(key, entry, summaries):
        if value in shown:
            proven_values.append(value)
            versions += [summary.versions.get(executor) for executor in summary.checked[key]]
    if not proven_values or any(value not in proven_values for value in shown):
        return _NOT_CHECKED
    return ClaimMark(is_proven=True, words="proven", versions=tuple(dict.fromkeys(filter(None, versions))))


def _shown_values(entry: Refusal, key: str) -> list[object]:
    """Return the values of a key that the top of the page shows. They may be those of the examples."""
    if key == "status":
        return list(wordings.headline(entry).statuses)
    if key in ("message", "contains"):
        return [getattr(wording, key) for wording in wordings.headline(entry).wordings if getattr(wording, key)]
    return [getattr(entry, key)]
