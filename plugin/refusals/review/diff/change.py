"""The differences between two catalogs, as data."""

import enum

from msgspec import Struct

from refusals.model.diagnostics import NOWHERE, Finding, Location

# Stands in `Change.entry` for a change to the catalog's settings.
SETTINGS = "catalog.yml"


class ChangeKind(enum.Enum):
    """How much a change matters. A report lists the kinds in this order."""

    BREAKING = "breaking"
    # A breaking change that `accept_breaking` allows.
    ACCEPTED = "accepted"
    REWORDED = "reworded"
    ADDED = "added"
    RETIRED = "retired"
    OTHER = "other"


class Change(Struct, frozen=True):
    """One difference.

    `what` and `fix` are for people, and no code decides by them. They never quote the catalog: its text is in the other
    members, where it can be escaped and redacted.
    """

    kind: ChangeKind
    # The id of the entry, or `SETTINGS`.
    entry: str
    what: str
    old: str | None = None
    new: str | None = None
    # Which field, section or example it is about.
    name: str | None = None
    where: Location = NOWHERE
    # The key that changed, by which a breaking rule finds the change: `status`, or `example.status`.
    subject: str = ""

    # The remaining members are for breaking changes.
    # Its key in `accept_breaking`, and the reason that is given there.
    accept_key: str | None = None
    reason: str | None = None
    # How to avoid the change, and the YAML that does so.
    fix: str | None = None
    snippet: str | None = None


class Diff(Struct, frozen=True):
    """The result of a comparison. `base` names the base, and is None for `--all`, where everything counts as added."""

    base: str | None
    changes: tuple[Change, ...]
    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
