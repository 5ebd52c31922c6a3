"""Checks that a fix keeps the guards of the call that it repeats.

A guard is an argument, header or flag that protects against a mistake, such as `If-Match` or `--force-with-lease`.
Leaving it out would make the call succeed, but an agent that copies such a fix loses the protection.

`own_keys` are the executor's, whose headers and roles count as a part of each call.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import takewhile, zip_longest
from typing import Any, NamedTuple

from msgspec import UNSET

from refusals.catalog import graphql_documents, variables
from refusals.model import roles, uploads
from refusals.model.calls import Call, Step, describe_call
from refusals.model.diagnostics import Problem, error
from refusals.util.json_values import members, parse_json
from refusals.util.urls import RequestLine

_FLAG = re.compile(r"--?[A-Za-z]")
# Values that switch a guard off, as `If-Match: *` does.
_BLANK_VALUES = ("", "*")

# The member names that lead to a JSON object. None stands for any position in a list.
_Path = tuple[str | None, ...]


class _NestedObject(NamedTuple):
    path: _Path
    members: dict[str, Any]


class _Shape(NamedTuple):
    """What makes two JSON objects the same kind of thing: their place, and in a list also their members' names."""

    path: _Path
    names: frozenset[str]


def guards_sent(guards: Iterable[str], call: Call, own_keys: Mapping[str, Any]) -> list[str]:
    """Return the guards to which the call gives a value."""
    return [guard for guard in guards if _is_set(_values_of(guard, call, own_keys))]


def check_guards(guards: Iterable[str], before: Call, after: Step, own_keys: Mapping[str, Any]) -> None:
    """Raise `Problem` if `after` drops one of the guards, which `before` has all sent."""
    for guard in guards:
        if is_dropped(guard, before, after, own_keys):
            message = f'the fix repeats `before` without its guard "{guard}"'
            fix = "send the guard again with its current value: an agent will copy this call."
            raise Problem(error("guard_dropped", after.where, message, fix, (("before", describe_call(before)),)))


def is_dropped(guard: str, before: Call, after: Call, own_keys: Mapping[str, Any]) -> bool:
    """Tell whether `after` leaves out or blanks a guard that `before` sent."""
    sent = _values_of(guard, before, own_keys)
    kept = _values_of(guard, after, own_keys)
    if not _is_set(kept) or _count_blank(kept) > _count_blank(sent):
        return True
    if before.run and after.run:
        return _flag_lost_its_value(guard, variables.split_command(before.run), variables.split_command(after.run))
    return _object_lost_its_guard(guard, _payload(before), _payload(after))


def _is_set(value: Any) -> bool:
    """Tell whether a guard's value protects anything. A list does if one of its items does."""
    if isinstance(value, list | tuple):
        return any(_is_set(item) for item in value)
    if isinstance(value, str):
        return value.strip() not in _BLANK_VALUES
    return value not in (None, {})


def _count_blank(values: list[Any]) -> int:
    return sum(not _is_set(value) for value in values)


def _payload(call: Call) -> Any:
    """Return the call's arguments or its JSON body."""
    if call.graphql:
        return graphql_documents.arguments_of(call)
    if call.args:
        return call.args
    if call.json is not UNSET:
        return call.json
    return parse_json(call.body or "")


def _values_of(guard: str, call: Call, own_keys: Mapping[str, Any]) -> list[Any]:
    """Return every value that the call gives the guard: as a flag, a member, a parameter or a header."""
    if call.run:
        return _values_in_command(guard, variables.split_command(call.run))
    pairs = [*members(_payload(call)), *call.query.items(), *(call.form or {}).items()]
    pairs += uploads.parts_of(call)
    if call.request:
        pairs += RequestLine.parse(call.request).parameters
    values = [value for name, value in pairs if name == guard]
    # An MCP call has no headers of its own, but its role may have.
    if call.is_http or "roles" in own_keys:
        headers = roles.headers_for(call, roles.Credentials.from_keys(own_keys))
        if guard.lower() in headers:
            values.append(headers[guard.lower()])
    return values


def _flag_spellings(guard: str) -> tuple[str, ...]:
    if guard.startswith("-"):
        return (guard,)
    return f"--{guard}", f"-{guard}", guard


def _values_in_command(guard: str, argv: tuple[str, ...]) -> list[Any]:
    """Find `--guard=value`, `--guard` and, as curl takes a header, `Guard: value`."""
    values: list[Any] = []
    for word, next_word in zip_longest(argv[1:], argv[2:]):
        flag, equals, flag_value = word.partition("=")
        header, colon, header_value = word.partition(":")
        if flag not in _flag_spellings(guard):
            if colon and header.lower() == guard.lower():
                values.append(header_value)
        elif equals:
            values.append(flag_value)
        elif next_word in _BLANK_VALUES:
            values.append(next_word)
        else:
            # We cannot know whether the flag takes a value, so it counts as set.
            values.append(True)
    return values


def _flag_lost_its_value(guard: str, before: tuple[str, ...], after: tuple[str, ...]) -> bool:
    """Tell whether `--guard value` became a bare `--guard`, and the value is nowhere else in the command."""
    old_words = _words_after_flag(guard, before) or []
    return len(old_words) == 1 and old_words[0] not in after and _words_after_flag(guard, after) == []


def _words_after_flag(guard: str, argv: tuple[str, ...]) -> list[str] | None:
    """Return the words between the guard's flag and the next flag, or None if the flag is not a word of its own."""
    for index, word in enumerate(argv):
        if word in _flag_spellings(guard):
            return list(takewhile(lambda later: not _FLAG.match(later), argv[index + 1 :]))
    return None


def _object_lost_its_guard(guard: str, before: Any, after: Any) -> bool:
    """Tell whether one object has lost the guard, as when `[{id, etag}, {id, etag}]` became `[{id, etag}, {id}]`."""
    old_guarded, old_unguarded = _shapes_by_guard(guard, before)
    new_guarded, new_unguarded = _shapes_by_guard(guard, after)
    if not {shape.path for shape in new_guarded} <= {shape.path for shape in old_guarded}:
        # The fix has moved the guard, which may be the whole point of the fix.
        return False
    missing_before = sum(shape in old_guarded for shape in old_unguarded)
    missing_now = sum(shape in old_guarded for shape in new_unguarded)
    return missing_now > missing_before


def _shapes_by_guard(guard: str, payload: Any) -> tuple[list[_Shape], list[_Shape]]:
    """Return the shapes of the objects that have the guard, and of those that do not."""
    guarded = []
    unguarded = []
    for found in _objects_in(payload, ()):
        names: frozenset[str] = frozenset()
        if None in found.path:
            # In a batch, only items with the same members are the same kind of operation.
            names = frozenset(found.members.keys() - {guard})
        if _is_set(found.members.get(guard)):
            guarded.append(_Shape(found.path, names))
        else:
            unguarded.append(_Shape(found.path, names))
    return guarded, unguarded


def _objects_in(value: Any, path: _Path) -> Iterator[_NestedObject]:
    if isinstance(value, dict):
        yield _NestedObject(path, value)
        for name, item in value.items():
            yield from _objects_in(item, (*path, name))
    elif isinstance(value, list):
        for item in value:
            yield from _objects_in(item, (*path, None))
