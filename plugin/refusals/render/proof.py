"""Works out what a page says about its examples: one line under the title, and a mark on each exception."""

from collections.abc import Sequence

from msgspec import Struct

from refusals.catalog.model import CatalogSettings, Refusal
from refusals.judge.claims import CLAIMS
from refusals.render import wordings
from refusals.render.verification import ProofStyle, VerificationSummary, proofs_of

# The text of the page that the line links to.
ABOUT_TITLE = "How the examples are checked"
ABOUT_TEXT = """\
A program sends the calls of each example to the real tool. The replies on these pages are the ones that it got, with
secrets hidden.

## What a run shows

- The first call was refused, with the code, status and message that the page gives.
- The calls after it succeeded.
- If the page says that nothing was applied, the call only reads, or a read gave the same answer before and after it.

A fact that no example checked is marked "not checked". An example that was not run says so.

## What it does not show

- The explanation and the fix are the author's words. A run shows that the calls work, not that a sentence is true.
- The same error may have causes that no example covers.
- The replies may be kept from an earlier run, and the tool may have changed since. The line under a page's title names
  the version that answered, if it is known.

Ids, dates and other values will differ when you send the calls yourself.
"""


class ProofLine(Struct, frozen=True):
    """The line under a page's title, such as "Example run against Meilisearch 1.5.1"."""

    style: ProofStyle
    text: str


def proof_line(settings: CatalogSettings, summaries: Sequence[VerificationSummary]) -> ProofLine:
    """Return the line for the summaries of all an entry's examples."""
    total = len(summaries)
    subject = "Example" if total == 1 else "Examples"
    styles = [summary.style for summary in summaries]
    if not summaries:
        return ProofLine("unverified", "No example was run")
    if "failed" in styles:
        return ProofLine("failed", "An example failed")
    ran = sum(bool(summary.passed_on) for summary in summaries)
    if not ran:
        return ProofLine("unverified", f"{subject} not run")
    tool = _tool_name(settings, summaries)
    if ran < total:
        return ProofLine("unverified", f"{ran} of {total} examples run against {tool}")
    if "unverified" in styles:
        return ProofLine("unverified", f"{subject} partly run against {tool}")
    return ProofLine("passed", f"{subject} run against {tool}")


def _tool_name(settings: CatalogSettings, summaries: Sequence[VerificationSummary]) -> str:
    versions = " and ".join(dict.fromkeys(version for summary in summaries for version in summary.versions.values()))
    # The default title is no name, and `git version 2.39` has the name already.
    if "title" not in settings.where.keys or settings.title.casefold() in versions.casefold():
        return versions or "the real tool"
    return f"{settings.title} {versions}".strip()


def example_exception(summary: VerificationSummary) -> str:
    """Say what keeps an example from having passed, with `code` in backticks. Empty if it has passed."""
    places = ", ".join(f"`{name}`" for name in summary.not_passed_on)
    where = f" on {places}" if summary.passed_on else ""
    if summary.style == "failed":
        return f"Failed{where}: the tool does not do what this example says."
    if summary.style == "unverified":
        return f"Not run{where}: {summary.skip}" if summary.skip else f"Not run{where}."
    if "agreement" in summary.unchecked:
        return "Not checked: that the message is the same for each way to call the tool."
    return ""


def unchecked_facts(entry: Refusal, summaries: Sequence[VerificationSummary]) -> set[str]:
    """Return the keys to mark "not checked". If no example passed, the line under the title says it for all."""
    if not any(summary.passed_on for summary in summaries):
        return set()
    unchecked = set()
    for claim in CLAIMS:
        checked = [value for value, _ in proofs_of(claim.key, entry, summaries)]
        if any(value and value not in checked for value in _shown_values(entry, claim.key)):
            unchecked.add(claim.key)
    if all(summary.only_reads for summary in summaries):
        unchecked.discard("landed")
    return unchecked


def _shown_values(entry: Refusal, key: str) -> list[object]:
    """Return the values of a key that the top of the page shows. They may be those of the examples."""
    if key == "status":
        return list(wordings.headline(entry).statuses)
    if key in ("message", "contains"):
        return [getattr(wording, key) for wording in wordings.headline(entry).wordings]
    return [getattr(entry, key)]
