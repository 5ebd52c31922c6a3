"""Matches the items of an old list with those of a new list, where items have no ids."""

from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

T = TypeVar("T")

# An old item and a new one. The old one is None for an addition, and the new one for a removal.
Pair = tuple[T | None, T | None]


def pair_up(old: Sequence[T], new: Sequence[T], keys: Sequence[Callable[[T], Hashable]]) -> list[Pair[T]]:
    """Pair items that have the same key, trying each of `keys` in turn on those that are left. None matches nothing.

    The pairs are in the order of `new`, followed by the removals.
    """
    # The index of a new item, to the index of its old partner.
    partners: dict[int, int] = {}
    for key in keys:
        _add_partners(old, new, key, partners)
    pairs: list[Pair[T]] = []
    for index, item in enumerate(new):
        if index in partners:
            pairs.append((old[partners[index]], item))
        else:
            pairs.append((None, item))
    taken = set(partners.values())
    for index, item in enumerate(old):
        if index not in taken:
            pairs.append((item, None))
    return pairs


def _add_partners(old: Sequence[T], new: Sequence[T], key: Callable[[T], Hashable], partners: dict[int, int]) -> None:
    taken = set(partners.values())
    unpaired: dict[Hashable, list[int]] = {}
    for index, item in enumerate(old):
        if index not in taken:
            unpaired.setdefault(key(item), []).append(index)
    for index, item in enumerate(new):
        if index in partners:
            continue
        value = key(item)
        if value is not None and unpaired.get(value):
            partners[index] = unpaired[value].pop(0)
