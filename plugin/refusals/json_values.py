"""Reads, walks and makes JSON data. The Python worker imports this module, so it needs the standard library only."""

import json
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any

from refusals import limits

# Stands for a value that contains itself, or that is nested too deeply.
_LEFT_OUT = "[…]"
_SEQUENCES: tuple[type[Collection[Any]], ...] = (list, tuple, type({}.keys()), type({}.values()))


def to_json(value: Any) -> str:
    """Write JSON on one line, with letters of any script left readable."""
    return json.dumps(value, ensure_ascii=False)


def to_text(value: Any) -> str:
    """Return text as it is, and any other value as JSON."""
    if isinstance(value, str):
        return value
    return to_json(value)


def parse_json(text: str) -> Any:
    """Return the value that `text` holds, or None if it is not JSON or is nested past the limit."""
    try:
        value = json.loads(text.removeprefix("\ufeff"), parse_constant=str, parse_float=_finite_float)
    except (ValueError, RecursionError):
        return None
    if too_deep(value):
        return None
    return value


def _finite_float(text: str) -> float | str:
    """JSON has no infinity, so a number such as 1e999 stays text."""
    number = float(text)
    if math.isinf(number):
        return text
    return number


def too_deep(value: Any) -> bool:
    """Tell whether a reply's JSON is nested more than `limits.REPLY_DEPTH` levels deep."""
    level = [value]
    for _ in range(limits.REPLY_DEPTH):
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
    if isinstance(value, str):
        yield value
    for child in children(value):
        yield from strings_in(child)


def to_json_data(value: Any, simplify: Callable[[Any], Any], max_depth: int | None = None) -> Any:
    """Turn any Python value into data that every JSON encoder accepts.

    Numbers, text, bytes and containers are handled here. Any other object goes to `simplify`, which must return
    something closer to JSON: the runtime must not show an object's attributes, and the verifier must see them all.
    """

    def convert(item: Any, parents: tuple[int, ...]) -> Any:
        if item is None or type(item) in (bool, int):
            return item
        if type(item) is float:
            return item if math.isfinite(item) else str(item)
        if type(item) is str:
            # Half of a surrogate pair cannot be written as UTF-8.
            return item.encode("utf-8", "backslashreplace").decode()
        if isinstance(item, bytes | bytearray):
            return item.decode("utf-8", "backslashreplace")
        if id(item) in parents or (max_depth is not None and len(parents) > max_depth):
            return _LEFT_OUT
        parents = (*parents, id(item))
        if isinstance(item, Mapping):
            return {to_text(convert(name, parents)): convert(inner, parents) for name, inner in item.items()}
        if isinstance(item, _SEQUENCES):
            return [convert(inner, parents) for inner in item]
        if isinstance(item, set | frozenset):
            return sorted((convert(inner, parents) for inner in item), key=_order_in_set)
        return convert(simplify(item), parents)

    return convert(value, ())


def _order_in_set(item: Any) -> tuple[int, str]:
    """A set has no order of its own, and every run must give the same one. Integers sort as numbers."""
    number = item if type(item) is int else 0
    return number, str(item)
