"""Compares the type URIs of two catalogs, although `base_url` may come from the environment of a deploy."""

from refusals.catalog.model import Refusal
from refusals.review.diff.sides import Side
from refusals.util.urls import is_local

# This is not a URI, so that nobody can paste it in and mistake it for the real root.
UNKNOWN_ROOT = "<the address of the published site>/"


def published_type(entry: Refusal, side: Side) -> str:
    """Return the type URI that clients get, with `UNKNOWN_ROOT` for the part that only a deploy knows."""
    if entry.type:
        return entry.type
    if side.roots:
        return _default_type(side.roots[0], entry)
    return _default_type(UNKNOWN_ROOT + (side.prefix or ""), entry)


def has_null_type(entry: Refusal) -> bool:
    """Tell whether the entry says that it has no type URI, whatever `base_url` is."""
    return not entry.type and not entry.has_default_type


def loses_type(old: Refusal, new: Refusal, base: Side, head: Side) -> bool:
    """Tell whether clients got a type URI, and now get another one or none."""
    if has_null_type(new):
        # base_url may be empty here, and set by a deploy.
        return bool(old.type_uri) or (old.has_default_type and base.prefix is not None)
    return bool(old.type_uri) and not _same_type(old, new, base, head)


def _same_type(old: Refusal, new: Refusal, base: Side, head: Side) -> bool:
    """Tell whether clients still get the same type URI. A change of `base_url` alone is reported elsewhere."""
    # The local default of base_url is not what a deploy gave the clients.
    if not old.type and not base.roots and new.type and is_local(new.type):
        return False
    if old.type_uri == new.type_uri or _possible_types(old, base) & _possible_types(new, head):
        return True
    if new.type:
        return _may_default_to(new.type, old, base)
    if old.type:
        return _may_default_to(old.type, new, head)
    return old.name == new.name and bool(new.type_uri or base.roots)


def _possible_types(entry: Refusal, side: Side) -> set[str]:
    """The set is empty if the entry has no type URI, or if only a deploy knows it."""
    if entry.type:
        return {entry.type}
    return {_default_type(root, entry) for root in side.roots}


def _may_default_to(uri: str, entry: Refusal, side: Side) -> bool:
    """Where only a deploy knows the root of the entry's default type, only the paths can be compared."""
    if entry.type or side.roots or not entry.type_uri:
        return False
    return uri.endswith(_default_type("/", entry))


def _default_type(root: str, entry: Refusal) -> str:
    return f"{root}refusal/{entry.name}"
