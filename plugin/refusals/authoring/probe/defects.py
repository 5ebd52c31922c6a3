"""What a probe can find wrong with the reply to a changed call."""

import enum
from typing import Any

from msgspec import Struct

from refusals.authoring.drafts.observation import ObservedRefusal
from refusals.authoring.probe.plan import Trial
from refusals.catalog.model import Refusal
from refusals.model.diagnostics import Details


class DefectKind(enum.Enum):
    """The kinds of defect. `findings.py` has the diagnostic for each."""

    UNDOCUMENTED_REFUSAL = enum.auto()
    # An entry with no example describes the refusal. This gets no diagnostic, because it may be skipped on purpose.
    UNFINISHED_ENTRY = enum.auto()
    CRASH = enum.auto()
    # Python itself rejected the list of arguments, with a TypeError.
    WRONG_ARGUMENTS = enum.auto()
    LEAKED_INTERNALS = enum.auto()
    EMPTY_REFUSAL = enum.auto()
    EMPTY_ANSWER = enum.auto()
    IGNORED_ARGUMENT = enum.auto()


class Defect(Struct, frozen=True, kw_only=True):
    """One thing that is wrong with a reply. All but `refusal` is redacted."""

    kind: DefectKind
    # What sets it apart from others of its kind: the reason for a crash, what was leaked, the status of an empty
    # refusal, or the noun for an ignored argument.
    label: str = ""
    # For a crash, the class of the exception, where that is known.
    exception: str | None = None
    # Set for an undocumented refusal and for an unfinished entry.
    refusal: ObservedRefusal | None = None
    # The entry with no example that has the refusal's code.
    unfinished: Refusal | None = None


class TrialDefect(Struct, frozen=True, kw_only=True):
    """A defect, with the trial that showed it. `details` has the redacted call and reply."""

    defect: Defect
    trial: Trial
    details: Details
    # What the example's own `before` and `readback` saved, redacted. A draft has no step that saves these.
    inherited_values: dict[str, Any]
