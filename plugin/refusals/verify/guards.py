"""Whether a fix keeps the guards of the call that it repeats."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import takewhile
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from msgspec import UNSET

from refusals.calls import Call
from refusals.catalog import variables
from refusals.json_values import members, parse_json

# An object, and the keys that lead to it. None stands for any position in a list.
_Object = tuple[tuple[str | None, ...], dict[str, Any]]


def route(request: str) -> tuple[str, str]:
    method, _, target = request.strip().partition(" ")
    return method, unquote(urlsplit(target.strip()).path).rstrip("/")


def dropped_guards(guards: Iterable[str], before: Call, after: Call, standing: Mapping[str, Any]) -> dict[str, bool]:
    """For each guard that `before` sent, whether `after` drops it. `standing` are the executor's headers."""
    verdicts = {}
    for guard in guards:
        if any(map(_holds, sent := _values(guard, before, standing))):
            kept = _values(guard, after, standing)
            blanked = sum(not _holds(value) for value in kept) > sum(not _holds(value) for value in sent)
            verdicts[guard] = blanked or not any(map(_holds, kept)) or _lost_somewhere(guard, before, after)
    return verdicts


def _lost_somewhere(guard: str, before: Call, after: Call) -> bool:
    """Whether the guard's name is still there, and yet a flag has lost its value or an object its guard."""
    if before.run and after.run:
        words = variables.words(after.run)
        value = _after_flag(guard, variables.words(before.run)) or []
        return len(value) == 1 and value[0] not in words and _after_flag(guard, words) == []
    old, new = (list(_objects(_data(call), ())) for call in (before, after))
    guarded = {path for path, item in old if _holds(item.get(guard))}
    if any(_holds(item.get(guard)) and path not in guarded for path, item in new):
        # The fix has moved it, which may be the very point.
        return False
    shapes = {(path, frozenset(item) - {guard}) for path, item in old if _holds(item.get(guard))}

    def unguarded(objects: list[_Object]) -> int:
        # In a batch, only an item of the same shape is the same kind of operation.
        return sum(
            (path, frozenset(item) - {guard}) in shapes if None in path else path in guarded
            for path, item in objects
            if not _holds(item.get(guard))
        )

    return unguarded(new) > unguarded(old)


def _objects(value: Any, path: tuple[str | None, ...]) -> Iterator[_Object]:
    if isinstance(value, dict):
        yield path, value
        for name, item in value.items():
            yield from _objects(item, (*path, name))
    elif isinstance(value, list):
        for item in value:
            yield from _objects(item, (*path, None))


def _data(call: Call) -> Any:
    return call.args or (parse_json(call.body or "") if call.json is UNSET else call.json)


def _flags(guard: str) -> tuple[str, ...]:
    return (guard,) if guard.startswith("-") else (f"--{guard}", f"-{guard}", guard)


def _after_flag(guard: str, words: tuple[str, ...]) -> list[str] | None:
    """The words from the guard's flag to the next flag, or None if the flag does not stand as a word."""
    for index, word in enumerate(words):
        if word in _flags(guard):
            return list(takewhile(lambda later: not re.match(r"--?[A-Za-z]", later), words[index + 1 :]))
    return None


def _holds(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_holds, value))
    return value not in (None, {}) and not (isinstance(value, str) and value.strip() in ("", "*"))


def _values(guard: str, call: Call, standing: Mapping[str, Any]) -> list[Any]:
    if call.run:
        return _flag_values(guard, variables.words(call.run))
    pairs = [*members(_data(call)), *call.query.items(), *(call.form or {}).items()]
    found = [value for name, value in pairs if name == guard]
    if call.request:
        found += [value for name, value in parse_qsl(call.request.partition("?")[2], True) if name == guard]
        headers = {name.lower(): value for name, value in (*standing.items(), *call.headers.items())}
        found += [headers[guard.lower()]] if guard.lower() in headers else []
    return found


def _flag_values(guard: str, words: tuple[str, ...]) -> list[Any]:
    found: list[Any] = []
    for word, following in zip(words[1:], (*words[2:], None), strict=False):
        name, equals, value = word.partition("=")
        header, colon, text = word.partition(":")
        if name in _flags(guard):
            found.append(value if equals else following if following in ("", "*") else True)
        elif colon and header.lower() == guard.lower():
            found.append(text)
    return found
