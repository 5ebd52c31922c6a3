"""Groups like with like, and words one finding for each group."""

import re
from collections.abc import Iterable

from msgspec import Struct

from refusals.diagnostics import Finding, error, shortened, warning
from refusals.drafts import message_templates
from refusals.drafts.observation import ObservedRefusal
from refusals.probe.mutations import operation
from refusals.probe.trial import Seen

_OTHERS_SHOWN = 5
# How alike the words of one refusal must be. A shared code is evidence too, and so is a template that fits both.
_ALIKE, _ALIKE_WITH_EVIDENCE = 0.7, 0.4


class Group(Struct):
    """For an undocumented refusal, `sighting` has a template that fits every member."""

    members: list[Seen]
    sighting: ObservedRefusal | None = None

    def admits(self, seen: Seen) -> bool:
        """Takes `seen` in if it is more of the same."""
        if self.sighting and seen.sighting:
            ours, theirs = self.sighting, seen.sighting
            wider = ours.widened(theirs)
            least = _ALIKE_WITH_EVIDENCE if wider is ours or ours.codes or ours.guess.code else _ALIKE
            said = (member.sighting.said for member in (*self.members, seen) if member.sighting)
            if message_templates.likeness(ours.template, theirs.template) < least:
                return False
            if wider is not ours and not all(message_templates.fits(wider.template, text) for text in said):
                return False
            self.sighting = wider
        self.members.append(seen)
        return True


def grouped(sightings: Iterable[Seen]) -> list[Group]:
    kinds: dict[object, list[Group]] = {}
    for seen in sightings:
        groups = kinds.setdefault(_kind(seen), [])
        if not any(group.admits(seen) for group in groups):
            groups.append(Group([seen], seen.sighting))
    return [group for groups in kinds.values() for group in groups]


def _kind(seen: Seen) -> object:
    if sighting := seen.sighting:
        return sighting.codes or sighting.guess.code, sighting.reply.status, sighting.reply.channel
    if seen.fault == "crash":
        # One exception may have many wordings, and a bare 500 many causes.
        raised = re.match(r"it raised \w+", seen.label)
        return seen.fault, raised[0] if raised else seen.label, operation(seen.trial.right)
    return seen.fault, seen.label, seen.trial.executor


def finding_of(group: Group, drafted: str | None) -> Finding:
    """`drafted` says what came of --write, if that was asked for."""
    first, *others = group.members
    trial, where = first.trial, first.trial.right.where
    call = f"{operation(trial.right)} {trial.bend}"
    more = list(dict.fromkeys(f"{operation(seen.trial.right)} {seen.trial.bend}" for seen in others))
    more = [line for line in more if line != call]
    listed = more[:_OTHERS_SHOWN] + ([f"… and {len(more) - _OTHERS_SHOWN} more"] if more[_OTHERS_SHOWN:] else [])
    details = (("executor", trial.executor), *first.details, *([("also", "\n".join(listed))] if listed else []))
    match first.fault:
        case "undocumented":
            assert group.sighting
            codes = ", ".join(group.sighting.codes) or group.sighting.guess.code
            message = f"no entry describes the refusal {f'{codes}, given to' if codes else 'of'} {call}"
            fix = drafted or "run `refusals probe --write` to draft its entry."
            return warning("undocumented_refusal", where, message, fix, details)
        case "crash":
            message = f"{call} crashes the tool: {shortened(first.label, 1, 200)}"
            return error("call_broken", where, message, "check the argument, and refuse it in words.", details)
        case "signature":
            fix = "check the arguments first, if this tool is called by an agent and not by a program."
            return warning("call_broken", where, f"{call} gets Python's own TypeError, not a refusal", fix, details)
        case "leak":
            fix = "say what was wrong in the caller's terms, and leave the rest to your logs."
            return warning("leaked_internals", where, f"the answer to {call} shows {first.label}", fix, details)
        case "wordless":
            fix = "make the tool say what was wrong: a bare status leaves the caller guessing."
            return warning("empty_refusal", where, f"{call} is refused without a word of why", fix, details)
        case "empty":
            fix = "refuse an id that names nothing: an empty answer reads as a record with nothing in it."
            return warning("empty_answer", where, f"{call} succeeds, and answers with nothing", fix, details)
        case "ignored":
            message = f"{call} succeeds, and nothing says that the {first.label} was ignored"
            fix = f"refuse an unknown {first.label} and name the legal ones: an agent takes silence for consent."
            return warning("ignored_argument", where, message, fix, details)
