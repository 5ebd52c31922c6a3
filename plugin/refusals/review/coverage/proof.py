"""Tells the codes whose entry is verified from those that the catalog only lists."""

from typing import NamedTuple

from refusals.catalog.model import CatalogModel, Entry
from refusals.recordings.store import Recordings


class ProofCounts(NamedTuple):
    """The documented codes, by the best that is known of each. Nothing is run, so only a recording shows a pass."""

    verified: int
    not_recorded: int
    only_listed: int


def count_by_proof(catalog: CatalogModel, codes: dict[str, list[str]]) -> ProofCounts:
    """Count the codes that have an entry. `codes` maps each code to the ids of its entries."""
    recorded_ids = {result.entry for result in Recordings(catalog).current.values()}
    verified = 0
    not_recorded = 0
    only_listed = 0
    for ids in codes.values():
        if not recorded_ids.isdisjoint(ids):
            verified += 1
        elif any(_has_an_example_to_run(catalog.entries[id]) for id in ids):
            not_recorded += 1
        elif ids:
            only_listed += 1
    return ProofCounts(verified, not_recorded, only_listed)


def _has_an_example_to_run(entry: Entry) -> bool:
    return any(not example.skip for example in entry.examples)
