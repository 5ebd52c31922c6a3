"""Whether a fix keeps the guards of the call that it repeats, and stays away from locked tools."""

import re
from collections.abc import Iterable, Mapping
from itertools import pairwise
from pathlib import PurePath
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from msgspec import UNSET

from refusals.calls import Call, parse_json
from refusals.catalog import variables
from refusals.verify.replies import members


def repeats(before: Call, after: Call) -> bool:
    """Whether both are the same tool; the same method and path; or the same program and subcommand."""
    if before.kind != after.kind:
        return False
    if before.request and after.request:
        return _route(before.request) == _route(after.request)
    if before.run and after.run:
        return _same_command(variables.words(before.run), variables.words(after.run))
    return (before.tool, before.method, before.resource) == (after.tool, after.method, after.resource)


def _route(request: str) -> tuple[str, str]:
    method, _, target = request.strip().partition(" ")
    return method, unquote(urlsplit(target.strip()).path).rstrip("/")


def _same_command(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    if PurePath(first[0]).name != PurePath(second[0]).name:
        return False
    (ours, our_last), (theirs, their_last) = _subcommands(first), _subcommands(second)
    return not ours or not theirs or our_last in theirs or their_last in ours


def _subcommands(argv: tuple[str, ...]) -> tuple[list[str], str | None]:
    """The words that may be the subcommand, and the last. One after an option may be its value: `git -C dir push`."""
    found = []
    for previous, word in pairwise(argv):
        if re.fullmatch(r"[A-Za-z][\w:-]*", word):
            found.append(word)
            if not previous.startswith("-") or "=" in previous:
                break
    return found, found[-1] if found else None


def dropped_guards(guards: Iterable[str], before: Call, after: Call, standing: Mapping[str, Any]) -> dict[str, bool]:
    """For each guard that `before` sent, whether `after` drops it. `standing` are the executor's headers."""
    verdicts = {}
    for guard in guards:
        if any(map(_holds, sent := _values(guard, before, standing))):
            kept = _values(guard, after, standing)
            blanked = sum(not _holds(value) for value in kept) > sum(not _holds(value) for value in sent)
            verdicts[guard] = blanked or not any(map(_holds, kept))
    return verdicts


def _holds(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_holds, value))
    return value not in (None, {}) and not (isinstance(value, str) and value.strip() in ("", "*"))


def _values(guard: str, call: Call, standing: Mapping[str, Any]) -> list[Any]:
    if call.run:
        return _flag_values(guard, variables.words(call.run))
    pairs = [*members(call.args), *call.query.items(), *(call.form or {}).items()]
    pairs += members(parse_json(call.body or "") if call.json is UNSET else call.json)
    found = [value for name, value in pairs if name == guard]
    if call.request:
        found += [value for name, value in parse_qsl(call.request.partition("?")[2], True) if name == guard]
        headers = {name.lower(): value for name, value in (*standing.items(), *call.headers.items())}
        found += [headers[guard.lower()]] if guard.lower() in headers else []
    return found


def _flag_values(guard: str, words: tuple[str, ...]) -> list[Any]:
    flags = (guard,) if guard.startswith("-") else (f"--{guard}", f"-{guard}", guard)
    found: list[Any] = []
    for word, following in zip(words[1:], (*words[2:], None), strict=False):
        name, equals, value = word.partition("=")
        header, colon, text = word.partition(":")
        if name in flags:
            found.append(value if equals else following if following in ("", "*") else True)
        elif colon and header.lower() == guard.lower():
            found.append(text)
    return found


def locked(locks: Iterable[str], call: Call) -> str | None:
    """The lock that forbids this call: a tool's name, a method and a path with {placeholders}, or a command's start."""
    for lock in locks:
        if call.request:
            method, path = _route(call.request)
            parts = lock.split()
            hit = len(parts) <= 2 and parts[:-1] in ([], [method]) and _same_path(parts[-1].rstrip("/"), path)
        elif call.run:
            program, *rest = lock.split()
            words = iter(variables.words(call.run))
            hit = PurePath(next(words)).name == program and all(word in words for word in rest)
        else:
            hit = lock in (call.tool, call.method, call.resource)
        if hit:
            return lock
    return None


def _same_path(lock: str, path: str) -> bool:
    if not lock.startswith("/"):
        # An API that serves a tool at a route of its name.
        return path.rpartition("/")[2] == lock
    ours, theirs = lock.split("/"), path.split("/")
    return len(ours) == len(theirs) and all(a == b or a.startswith("{") for a, b in zip(ours, theirs, strict=True))
