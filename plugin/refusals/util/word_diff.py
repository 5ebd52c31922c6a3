"""Aligns two lists of words. Each caller splits its texts into words in its own way."""

from collections.abc import Hashable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

# Aligning takes a time that grows with the product of the two lengths.
_MAX_COMPARISONS = 1_000_000


class Part(NamedTuple):
    """Some words of the old list, and the words of the new list that take their place. Either may be empty."""

    is_same: bool
    old: slice
    new: slice


def align(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Part]:
    """Divide both lists into parts that are the same and parts that differ, in order.

    In very long lists, everything from the first change to the last is one part.
    """
    start, shared_at_end = shared_ends(old, new)
    old_end = len(old) - shared_at_end
    new_end = len(new) - shared_at_end
    comparisons = (old_end - start) * (new_end - start)
    parts = [Part(True, slice(0, start), slice(0, start))]
    if 1 < comparisons <= _MAX_COMPARISONS:
        matcher = SequenceMatcher(None, old[start:old_end], new[start:new_end])
        for tag, old_from, old_to, new_from, new_to in matcher.get_opcodes():
            old_words = slice(start + old_from, start + old_to)
            new_words = slice(start + new_from, start + new_to)
            parts.append(Part(tag == "equal", old_words, new_words))
    else:
        parts.append(Part(False, slice(start, old_end), slice(start, new_end)))
    parts.append(Part(True, slice(old_end, len(old)), slice(new_end, len(new))))
    return [part for part in parts if old[part.old] or new[part.new]]


def shared_ends(first: Sequence[object], second: Sequence[object]) -> tuple[int, int]:
    """Return how many items two lists share at their start, and how many more at their end."""
    shorter = min(len(first), len(second))
    at_start = 0
    while at_start < shorter and first[at_start] == second[at_start]:
        at_start += 1
    at_end = 0
    while at_start + at_end < shorter and first[-at_end - 1] == second[-at_end - 1]:
        at_end += 1
    return at_start, at_end
