"""Guesses which quotes and closing brackets are missing from one line of YAML. `yaml_repair` tries each guess."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from refusals.util.yaml_io import quoted

_KEY = r"""(?:[\w$./-]+|"[^"]*"|'[^']*')"""
# The indentation, the dashes and the key.
_BEFORE_VALUE = re.compile(rf"\s*(?:- +)*(?:{_KEY}: +)?")
_KEY_IN_BRACES = re.compile(rf"\s*{_KEY}:(?: +|(?=[,}}]))")
_QUOTED_TEXT = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^']|'')*'""")
# As in the Markdown link [Read](topic.a), which is no list.
_TEXT_AFTER_BRACKET = re.compile(r"\][^\s,\]}]")
_NEEDS_QUOTES = re.compile(r"[{}\[\],?]|: | #|^[#!%@`|>\"']|^[*&](?![\w-]+$)")


class _Rewritten(NamedTuple):
    """A value with the quotes that it needs, and where it ends in the original text."""

    text: str
    end: int


def quoted_forms(line: str) -> Iterator[str]:
    """Yield the line with its value quoted in each way that may be meant, the most likely first."""
    value = _BEFORE_VALUE.sub("", line, count=1)
    prefix = line.removesuffix(value)
    if not prefix.strip() or not value or _starts_block_text(value):
        return
    if _looks_like_collection(value):
        try:
            collection = _rewrite_value(value, 0, closer="")
        except (ValueError, RecursionError):
            return
        rest = value[collection.end :]
        if not rest.strip() or rest.lstrip().startswith("#"):
            yield prefix + collection.text + rest
            return
    first = value[0]
    if first in "\"'":
        if value.count(first) == 1:
            yield line + first
        elif value.endswith(first):
            yield prefix + quoted(value[1:-1])
    yield prefix + quoted(value)


def _starts_block_text(value: str) -> bool:
    """Tell whether the value is a header such as `|`, `>-` or `|2+`."""
    return value[0] in "|>" and len(value) <= 3


def _looks_like_collection(value: str) -> bool:
    if value.startswith("{"):
        return bool(_KEY_IN_BRACES.match(value, 1))
    return value.startswith("[") and not _TEXT_AFTER_BRACKET.search(value)


def _rewrite_value(text: str, start: int, closer: str) -> _Rewritten:
    """Rewrite the value at `start`, inside a collection that `closer` ends. May raise `ValueError`."""
    rest = text[start:].lstrip()
    start = len(text) - len(rest)
    if rest.startswith("["):
        return _rewrite_collection(text, start, "]")
    if rest.startswith("{"):
        is_empty = rest[1:].lstrip().startswith("}")
        if is_empty or _KEY_IN_BRACES.match(rest, 1):
            return _rewrite_collection(text, start, "}")
    return _rewrite_scalar(text, start, closer)


def _rewrite_collection(text: str, start: int, closer: str) -> _Rewritten:
    """Rewrite a list or a mapping, and close it if the text ends first."""
    items = []
    position = _skip_separators(text, start + 1)
    while position < len(text) and text[position] != closer:
        item = _rewrite_pair(text, position) if closer == "}" else _rewrite_value(text, position, closer)
        if item.end == position:
            raise ValueError("a bracket closes nothing")
        items.append(item.text)
        position = _skip_separators(text, item.end)
    return _Rewritten(text[start] + ", ".join(items) + closer, min(position + 1, len(text)))


def _skip_separators(text: str, position: int) -> int:
    return len(text) - len(text[position:].lstrip(" ,"))


def _rewrite_pair(text: str, start: int) -> _Rewritten:
    key = _KEY_IN_BRACES.match(text, start)
    if key is None:
        raise ValueError("a key is missing")
    value = _rewrite_value(text, key.end(), "}")
    return _Rewritten(f"{key[0].strip()} {value.text}", value.end)


def _rewrite_scalar(text: str, start: int, closer: str) -> _Rewritten:
    in_quotes = _QUOTED_TEXT.match(text, start)
    if in_quotes:
        next_character = text[in_quotes.end() :].lstrip()[:1]
        if next_character in (",", closer, ""):
            return _Rewritten(in_quotes[0], in_quotes.end())
    end = _end_of_scalar(text, start, closer)
    value = text[start:end].strip()
    if _NEEDS_QUOTES.search(value):
        value = quoted(value)
    return _Rewritten(value, end)


def _end_of_scalar(text: str, start: int, closer: str) -> int:
    """Brackets that open and close inside the value, as in ${id}, are part of it."""
    depth = 0
    for position in range(start, len(text)):
        character = text[position]
        if character in "[{":
            depth += 1
        elif character in "]}":
            if depth == 0:
                return position
            depth -= 1
        # In a mapping, a comma ends the value only if a key follows it.
        elif character == "," and depth == 0 and (closer == "]" or _KEY_IN_BRACES.match(text, position + 1)):
            return position
    return len(text)
