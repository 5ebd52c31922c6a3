"""Checks that a fix calls nothing that its refusal locks.

A lock is a tool's name, a method and a path such as `DELETE /docs/{id}`, or a command's words such as `git push`.
"""

from collections.abc import Iterable
from pathlib import PurePath

from refusals.calls import Call, Step, call_target
from refusals.catalog import variables
from refusals.diagnostics import Problem, error
from refusals.urls import RequestLine

_PLACEHOLDER_STARTS = ("{", ":", "<")


def check_locks(locks: Iterable[str], step: Step) -> None:
    """Raise `Problem` if one of the locks forbids this step."""
    for lock in locks:
        if forbids(lock, step):
            fix = "use a tool that the refusal does not lock, or correct `locks`."
            raise Problem(error("locked_tool", step.where, f'the fix calls "{lock}", which this refusal locks', fix))


def can_judge(locks: Iterable[str], call: Call) -> bool:
    """Tell whether the locks can be checked against this call. A request does not show an operation's id."""
    if not call.request:
        return True
    return all(lock.split()[-1].startswith("/") for lock in locks)


def forbids(lock: str, call: Call) -> bool:
    """Tell whether the lock names this call."""
    if call.request:
        return _forbids_request(lock, RequestLine.parse(call.request))
    if call.run:
        return _forbids_command(lock, variables.split_command(call.run))
    return bool(lock == call_target(call))


def _forbids_request(lock: str, request: RequestLine) -> bool:
    *method, locked_path = lock.split()
    if method and method != [request.method]:
        return False
    locked_path = locked_path.rstrip("/")
    segments = request.route.split("/")
    if not locked_path.startswith("/"):
        # Some APIs serve each tool at a route that ends in its name.
        return segments[-1] == locked_path
    locked_segments = locked_path.split("/")
    if len(locked_segments) != len(segments):
        return False
    pairs = zip(locked_segments, segments, strict=True)
    return all(locked == actual or locked.startswith(_PLACEHOLDER_STARTS) for locked, actual in pairs)


def _forbids_command(lock: str, argv: tuple[str, ...]) -> bool:
    """The lock's words must come in order, but anywhere: an interpreter or a shell may be what runs the program."""
    unmatched = lock.split()
    for word in " ".join(argv).split():
        if unmatched and unmatched[0] in (word, PurePath(word).name):
            unmatched.pop(0)
    return not unmatched
