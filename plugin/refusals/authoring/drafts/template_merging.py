"""Compares two message templates, and merges them into one that fits the messages of both."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from refusals.authoring.drafts.message_templates import (
    UNNAMED,
    join_template,
    unused_placeholder,
    without_generic_prefix,
)
from refusals.catalog import messages
from refusals.judge.varying import WORD
from refusals.util.word_diff import align

_MAX_WORDS = 400
_WORD_WITH_LEADING_SPACE = re.compile(r"\s*\S+")
_WORD_OR_PLACEHOLDER = re.compile(rf"\s*\{{+\w+\}}+|{WORD.pattern}")
_PLACEHOLDER = re.compile(r"\{\w+\}")
_UNNAMED_PLACEHOLDER = re.compile(rf"{UNNAMED}\d*")
# Spaces and punctuation, up to a word or the brace of a placeholder. The second is for text that is read backwards.
_LEADING_PUNCTUATION = re.compile(r"[^\w{]*")
_TRAILING_PUNCTUATION = re.compile(r"[^\w}]*")


class _AlignedText(NamedTuple):
    """The text that each of the two templates has at the same place."""

    first: str
    second: str

    @property
    def differs(self) -> bool:
        return self.first != self.second

    @property
    def is_one_sided(self) -> bool:
        return not self.first or not self.second


def similarity(first: str, second: str) -> float:
    """Return how alike the words of two templates are, from 0 to 1. The names of placeholders do not count."""
    return SequenceMatcher(None, _comparable_words(first), _comparable_words(second), autojunk=False).ratio()


def merge_templates(first: str, second: str) -> str:
    """Return the first template, with a placeholder wherever the words of the second differ."""
    taken = messages.placeholders(first)
    merged = ""
    for aligned in _join_differences(_align(first, second)):
        if not aligned.differs:
            merged += aligned.first
            continue
        prefix, middle, suffix = _split_off_shared_punctuation(aligned)
        if not _is_placeholder_used_once(middle, first):
            name = unused_placeholder(UNNAMED, taken)
            taken.append(name)
            middle = "{" + name + "}"
        merged += prefix + middle + suffix
    return _renumber_unnamed(merged)


def _comparable_words(template: str) -> list[str]:
    literals, _ = messages.split(without_generic_prefix(template))
    return _WORD_WITH_LEADING_SPACE.findall("{}".join(literals))[:_MAX_WORDS]


def _align(first: str, second: str) -> Iterator[_AlignedText]:
    """Yield each word that both templates have, and each run of words in which they differ."""
    first_words = _WORD_OR_PLACEHOLDER.findall(first)[:_MAX_WORDS]
    second_words = _WORD_OR_PLACEHOLDER.findall(second)[:_MAX_WORDS]
    for part in align(first_words, second_words):
        words = first_words[part.old]
        if part.is_same:
            for word in words:
                yield _AlignedText(word, word)
        else:
            yield _AlignedText("".join(words), "".join(second_words[part.new]))


def _join_differences(pieces: Iterator[_AlignedText]) -> list[_AlignedText]:
    joined: list[_AlignedText] = []
    for piece in pieces:
        if joined and _need_one_placeholder(joined[-1], piece):
            previous = joined.pop()
            piece = _AlignedText(previous.first + piece.first, previous.second + piece.second)
        joined.append(piece)
    return joined


def _need_one_placeholder(previous: _AlignedText, piece: _AlignedText) -> bool:
    # A placeholder is never empty, so words that only one template has take a neighbour with them.
    if previous.is_one_sided or piece.is_one_sided:
        return True
    return previous.differs and piece.differs


def _split_off_shared_punctuation(aligned: _AlignedText) -> tuple[str, str, str]:
    """Split the first text into the punctuation that both start with, the middle, and that which both end with.

    At least one character of each text is left for the middle.
    """
    first, second = aligned
    prefix = _shared_start(first[:-1], second[:-1], _LEADING_PUNCTUATION)
    reserved = len(prefix) + 1
    suffix = _shared_start(first[reserved:][::-1], second[reserved:][::-1], _TRAILING_PUNCTUATION)[::-1]
    return prefix, first[len(prefix) : len(first) - len(suffix)], suffix


def _shared_start(first: str, second: str, allowed: re.Pattern[str]) -> str:
    length = 0
    for one, other in zip(first, second, strict=False):
        if one != other:
            break
        length += 1
    found = allowed.match(first[:length])
    assert found, "the pattern also matches empty text"
    return found[0]


def _is_placeholder_used_once(text: str, template: str) -> bool:
    """Such a placeholder fits any words already. One that is repeated must have the same value each time."""
    if not _PLACEHOLDER.fullmatch(text) or not messages.placeholders(text):
        return False
    return template.count(text) <= 1


def _renumber_unnamed(template: str) -> str:
    """Number the placeholders `{value}`, `{value2}` and so on from left to right."""
    literals, names = messages.split(template)
    new_names: dict[str, str] = {}
    for name in names:
        if _UNNAMED_PLACEHOLDER.fullmatch(name) and name not in new_names:
            new_names[name] = unused_placeholder(UNNAMED, new_names.values())
    return join_template(literals, [new_names.get(name, name) for name in names])
