"""One difference between two catalogs, as data."""

from collections.abc import Callable, Hashable, Sequence
from typing import Literal, TypeVar

from msgspec import Struct

from refusals.diagnostics import NOWHERE, Location

T = TypeVar("T")

Kind = Literal["breaking", "accepted", "reworded", "added", "retired", "other"]
# In the order of a report.
HEADINGS: dict[Kind, str] = {
    "breaking": "Breaking changes",
    "accepted": "Breaking changes accepted on purpose",
    "reworded": "Reworded",
    "added": "Added",
    "retired": "Retired",
    "other": "Other changes",
}
SETTINGS = "catalog.yml"


class Change(Struct, frozen=True):
    """`what` and `fix` are our words alone. The catalog's words stand in the other members, so they can be escaped."""

    kind: Kind
    entry: str
    what: str
    old: str | None = None
    new: str | None = None
    # Which field, section or example it is about.
    name: str | None = None
    where: Location = NOWHERE
    # For a breaking change: its key in `accept_breaking`, how to keep the promise, and the YAML that does so.
    key: str | None = None
    fix: str | None = None
    snippet: str | None = None
    reason: str | None = None


def paired(old: Sequence[T], new: Sequence[T], *keys: Callable[[T], Hashable]) -> list[tuple[T | None, T | None]]:
    """Pairs items by the first key that they share, in order. A key of None matches nothing."""
    partners: dict[int, int] = {}
    for key in keys:
        waiting: dict[Hashable, list[int]] = {}
        taken = set(partners.values())
        for index, item in enumerate(old):
            if index not in taken:
                waiting.setdefault(key(item), []).append(index)
        for index, item in enumerate(new):
            if index not in partners and (value := key(item)) is not None and waiting.get(value):
                partners[index] = waiting[value].pop(0)
    pairs: list[tuple[T | None, T | None]] = [
        (old[partners[index]] if index in partners else None, item) for index, item in enumerate(new)
    ]
    return pairs + [(item, None) for index, item in enumerate(old) if index not in partners.values()]
