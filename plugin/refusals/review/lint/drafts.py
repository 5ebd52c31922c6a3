"""Sums up in one warning what the rules say about drafts, so that the warnings about finished entries can be found."""

from collections.abc import Sequence

from refusals.catalog.model import CatalogModel
from refusals.model.diagnostics import Finding, warning

CODE = "unfinished_drafts"
# A draft's page is published, so these are shown for each draft all the same.
_ALWAYS_SHOWN = ("banned_word", "leaked_internals", "unused_ignore")
_NAMES_SHOWN = 3


def with_drafts_summed_up(catalog: CatalogModel, findings: Sequence[Finding]) -> list[Finding]:
    """Replace the warnings about imported drafts with one. If they have none, none is added."""
    drafts = [entry for entry in catalog.refusals if entry.is_imported_draft]
    files = {entry.where.file for entry in drafts}
    kept = [finding for finding in findings if finding.file not in files or finding.code in _ALWAYS_SHOWN]
    if len(kept) == len(findings):
        return kept
    names = ", ".join(entry.name for entry in drafts[:_NAMES_SHOWN])
    if len(drafts) > _NAMES_SHOWN:
        names += f" and {len(drafts) - _NAMES_SHOWN:,} more"
    subject = "1 draft has" if len(drafts) == 1 else f"{len(drafts):,} drafts have"
    fix = "finish them with `refusals new NAME`, `refusals probe --write` or an import of recorded traffic."
    return [*kept, warning("unfinished_drafts", drafts[0].where.at("skip"), f"{subject} no example yet: {names}", fix)]
