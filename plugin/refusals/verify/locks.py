"""Whether a fix calls what its refusal locks."""

from collections.abc import Iterable
from pathlib import PurePath

from refusals.calls import Call
from refusals.catalog import variables
from refusals.verify.guards import route


def locked(locks: Iterable[str], call: Call) -> str | None:
    """The lock that forbids this call: a tool's name, a method and a path with placeholders, or a command's words."""
    return next((lock for lock in locks if _forbids(lock, call)), None)


def can_judge(locks: Iterable[str], call: Call) -> bool:
    """A bare name may be an operation's id, which a request does not show."""
    return not call.request or all(lock.split()[-1].startswith("/") for lock in locks)


def _forbids(lock: str, call: Call) -> bool:
    parts = lock.split()
    if call.request:
        method, path = route(call.request)
        return parts[:-1] in ([], [method]) and _same_path(parts[-1].rstrip("/"), path)
    if call.run:
        # In order, and anywhere: the program may be run by an interpreter or by a shell.
        words = (word for whole in variables.words(call.run) for word in whole.split())
        return all(any(part in (word, PurePath(word).name) for word in words) for part in parts)
    return lock in (call.tool, call.method, call.resource)


def _same_path(lock: str, path: str) -> bool:
    if not lock.startswith("/"):
        # An API that serves a tool at a route of its name.
        return path.rpartition("/")[2] == lock
    ours, theirs = lock.split("/"), path.split("/")
    return len(ours) == len(theirs) and all(
        a == b or a.startswith(("{", ":", "<")) for a, b in zip(ours, theirs, strict=True)
    )
