"""Checks that a fix keeps the guards of the call that it repeats.

A guard is an argument, header or flag that protects against a mistake, such as `If-Match` or `--force-with-lease`.
Leaving it out would make the call succeed, but an agent that copies such a fix loses the protection.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import takewhile, zip_longest
from typing import Any, NamedTuple

from msgspec import UNSET

from refusals.calls import Call, Step, describe_call
from refusals.catalog import variables
from refusals.diagnostics import Problem, error
from refusals.json_values import members, parse_json
from refusals.urls import RequestLine

_FLAG = re.compile(r"--?[A-Za-z]")
# Values that switch a guard off, as `If-Match: *` does.
_BLANK_VALUES = ("", "*")

# The member names that lead to a JSON object. None stands for any position in a list.
_Path = tuple[str | None, ...]


class _NestedObject(NamedTuple):
    path: _Path
    members: dict[str, Any]


def check_guards(guards: Iterable[str], before: Call, after: Step, executor_headers: Mapping[str, Any]) -> bool:
    """Raise `Problem` if `after` drops a guard that `before` sent. Return whether `before` sent any."""
    verdicts = dropped_guards(guards, before, after, executor_headers)
    for guard, is_dropped in verdicts.items():
        if is_dropped:
            message = f'the fix repeats `before` without its guard "{guard}"'
            fix = "send the guard again with its current value: an agent will copy this call."
            raise Problem(error("guard_dropped", after.where, message, fix, (("before", describe_call(before)),)))
    return bool(verdicts)


def dropped_guards(
    guards: Iterable[str], before: Call, after: Call, executor_headers: Mapping[str, Any]
) -> dict[str, bool]:
    """Return, for each guard that `before` sent, whether `after` drops it."""
    verdicts = {}
    for guard in guards:
        sent = _values_of(guard, before, executor_headers)
        if not _is_set(sent):
            continue
        kept = _values_of(guard, after, executor_headers)
        if not _is_set(kept) or _count_blank(kept) > _count_blank(sent):
            verdicts[guard] = True
        elif before.run and after.run:
            verdicts[guard] = _flag_lost_its_value(
                guard, variables.split_command(before.run), variables.split_command(after.run)
            )
        else:
            verdicts[guard] = _object_lost_its_guard(guard, _payload(before), _payload(after))
    return verdicts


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
    if call.args:
        return call.args
    if call.json is not UNSET:
        return call.json
    return parse_json(call.body or "")


def _values_of(guard: str, call: Call, executor_headers: Mapping[str, Any]) -> list[Any]:
    """Return every value that the call gives the guard: as a flag, a member, a parameter or a header."""
    if call.run:
        return _values_in_command(guard, variables.split_command(call.run))
    pairs = [*members(_payload(call)), *call.query.items(), *(call.form or {}).items()]
    if call.request:
        pairs += RequestLine.parse(call.request).parameters
    values = [value for name, value in pairs if name == guard]
    if call.request:
        headers = {name.lower(): value for name, value in (*executor_headers.items(), *call.headers.items())}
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
    """Tell whether the guard is still somewhere in the JSON, but one object that had it no longer does."""
    old_objects = list(_objects_in(before, ()))
    new_objects = list(_objects_in(after, ()))

    def is_guarded(found: _NestedObject) -> bool:
        return _is_set(found.members.get(guard))

    def role_of(found: _NestedObject) -> tuple[_Path, frozenset[str]]:
        # In a batch, only items with the same members are the same kind of operation.
        is_in_list = None in found.path
        return found.path, frozenset(found.members.keys() - {guard} if is_in_list else ())

    guarded = [found for found in old_objects if is_guarded(found)]
    guarded_paths = {found.path for found in guarded}
    if any(is_guarded(found) and found.path not in guarded_paths for found in new_objects):
        # The fix has moved the guard, which may be the whole point of the fix.
        return False
    guarded_roles = {role_of(found) for found in guarded}

    def count_unguarded(objects: list[_NestedObject]) -> int:
        return sum(not is_guarded(found) and role_of(found) in guarded_roles for found in objects)

    return count_unguarded(new_objects) > count_unguarded(old_objects)


def _objects_in(value: Any, path: _Path) -> Iterator[_NestedObject]:
    if isinstance(value, dict):
        yield _NestedObject(path, value)
        for name, item in value.items():
            yield from _objects_in(item, (*path, name))
    elif isinstance(value, list):
        for item in value:
            yield from _objects_in(item, (*path, None))
