"""Reads, walks and makes JSON data. The Python worker imports this module, so it needs the standard library only."""

import json
import math
import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from typing import Any

# Strings are matched too, so that the digits inside them are passed over.
_STRING_OR_FLOAT = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|(?P<float>-?\d+[.e][\d.e+-]*)')
# The limit on the nesting of a reply's JSON.
DEEPEST = 128
_PART_OF_A_FLOAT = re.compile(r"\d[.eE][\d+-]")


class Number(float):
    """A float that keeps the digits with which it was written, such as 10.50 or 1e3. It compares by value.

    `to_json`, `str` and `repr` give those digits. `json.dumps` gives only the value, for a digest or a Python tool.
    """

    def __init__(self, digits: str) -> None:
        self._digits = digits

    def __repr__(self) -> str:
        return self._digits


# JMESPath's functions know a number by the name of its class.
Number.__name__ = "float"


def read_float(digits: str) -> float | str:
    """Read a JSON number that has a fraction or an exponent. One that no float can hold, such as 1e999, stays text."""
    number = float(digits)
    if math.isinf(number):
        return digits
    if repr(number) == digits:
        return number
    return Number(digits)


def is_number(value: Any) -> bool:
    """Tell whether a value is a JSON number. To Python, true and false are numbers too."""
    return isinstance(value, int | float) and not isinstance(value, bool)


def to_json(value: Any, **layout: Any) -> str:
    """Write JSON with each number's own digits, and letters of any script left readable.

    `layout` is passed to `json.dumps`. Without it, the text is one line.
    """
    return with_digits(json.dumps(value, ensure_ascii=False, **layout), value)


def with_digits(text: str, value: Any) -> str:
    """Put the digits of each `Number` in `value` back into the JSON that a library has written for it."""
    if not _PART_OF_A_FLOAT.search(text):
        return text
    floats = [item for item in _leaves(value) if isinstance(item, float)]
    if not any(isinstance(number, Number) for number in floats):
        return text
    # 1.5 and 1.50 are equal, so each value has its spellings in their order.
    spellings: defaultdict[float, deque[str]] = defaultdict(deque)
    for number in floats:
        spellings[number].append(repr(number))

    def restore(token: re.Match[str]) -> str:
        left = spellings[float(token[0])] if token["float"] else None
        return left.popleft() if left else token[0]

    return _STRING_OR_FLOAT.sub(restore, text)


def to_text(value: Any) -> str:
    """Return text as it is, and any other value as JSON."""
    if isinstance(value, str):
        return value
    return to_json(value)


def parse_json(text: str) -> Any:
    """Return the value that `text` holds, or None if it is not JSON or is nested past the limit."""
    try:
        value = json.loads(text.removeprefix("\ufeff"), parse_constant=str, parse_float=read_float)
    except (ValueError, RecursionError):
        return None
    if too_deep(value):
        return None
    return value


def as_written_in(text: str, value: Any) -> Any:
    """Return `value` with the digits that it has in `text`, if that text is its JSON."""
    written = parse_json(text) if _PART_OF_A_FLOAT.search(text) else None
    if written == value and json.dumps(written) == json.dumps(value):
        return written
    return value


def too_deep(value: Any) -> bool:
    """Tell whether JSON data is nested more than `DEEPEST` levels deep."""
    level = [value]
    for _ in range(DEEPEST):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return False
        level = []
        for container in containers:
            level.extend(children(container))
    return True


def children(value: Any) -> Iterable[Any]:
    """Return the values of an object or the items of a list. Any other value has none."""
    if isinstance(value, dict):
        return value.values()
    if isinstance(value, list | tuple):
        return value
    return ()


def members(value: Any) -> Iterator[tuple[str, Any]]:
    """Yield the name and value of every member of every object, at any depth."""
    if isinstance(value, dict):
        yield from value.items()
    for child in children(value):
        yield from members(child)


def strings_in(value: Any) -> Iterator[str]:
    """Yield every string value, at any depth. The names of members are left out."""
    return (item for item in _leaves(value) if isinstance(item, str))


def _leaves(value: Any) -> Iterator[Any]:
    """Yield every value that is neither an object nor a list, in the order in which they are written."""
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, dict):
            pending += reversed(item.values())
        elif isinstance(item, list | tuple):
            pending += reversed(item)
        else:
            yield item
