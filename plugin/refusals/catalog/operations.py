"""Decides whether two calls are the same operation, whatever their arguments are."""

import re
from itertools import pairwise
from pathlib import PurePath

from refusals.calls import Call, call_target
from refusals.catalog import variables
from refusals.urls import RequestLine

_SUBCOMMAND = re.compile(r"[A-Za-z][\w:-]*")
_SHORT_OPTION = re.compile(r"-\w+")


def same_operation(first: Call, second: Call) -> bool:
    """Tell whether both calls have the same tool, the same method and path, or the same program and subcommand."""
    if first.kind != second.kind:
        return False
    if first.request and second.request:
        return _same_route(RequestLine.parse(first.request), RequestLine.parse(second.request))
    if first.run and second.run:
        return _same_command(variables.split_command(first.run), variables.split_command(second.run))
    return bool(call_target(first) == call_target(second))


def _same_route(first: RequestLine, second: RequestLine) -> bool:
    return first.method == second.method and first.route == second.route


def _same_command(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    if PurePath(first[0]).name != PurePath(second[0]).name:
        return False
    in_first = _possible_subcommands(first)
    in_second = _possible_subcommands(second)
    if not in_first or not in_second:
        return True
    return in_first[-1] in in_second or in_second[-1] in in_first


def _possible_subcommands(argv: tuple[str, ...]) -> list[str]:
    """Return the words that may be the subcommand. A word after a short option may be that option's value."""
    found = []
    for previous, word in pairwise(argv):
        if _SUBCOMMAND.fullmatch(word):
            found.append(word)
            if not _SHORT_OPTION.fullmatch(previous):
                break
    return found
