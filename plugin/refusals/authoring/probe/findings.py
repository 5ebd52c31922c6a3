"""Groups the defects that are one problem, words a diagnostic for each group, and leaves out those of `--ignore`."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase

from msgspec import Struct

from refusals.authoring.drafts.message_templates import describes, similarity
from refusals.authoring.drafts.observation import ObservedRefusal
from refusals.authoring.probe.mutations import operation_name
from refusals.authoring.probe.plan import Trial
from refusals.authoring.probe.trial import DefectKind, TrialDefect
from refusals.authoring.probe.wrong_values import MutationKind
from refusals.model.diagnostics import NOWHERE, Details, Finding, error, shortened, warning

# How alike the words of one refusal must be. A shared code is evidence too, and so is a template that fits both.
_MIN_SIMILARITY = 0.7
_MIN_SIMILARITY_WITH_EVIDENCE = 0.4

_MAX_OTHER_CALLS_SHOWN = 5


class DefectGroup(Struct):
    """Defects that are one problem. For an undocumented refusal, `refusal` has a template that fits every member."""

    members: list[TrialDefect]
    refusal: ObservedRefusal | None = None

    def try_add(self, candidate: TrialDefect) -> bool:
        """Add a defect of the same category unless it is a refusal in other words. Tell whether it was added."""
        if self.refusal and candidate.defect.refusal:
            merged = self._merge_if_same_refusal(self.refusal, candidate.defect.refusal)
            if merged is None:
                return False
            self.refusal = merged
        self.members.append(candidate)
        return True

    def confirm_first(self, alone: Iterable[TrialDefect]) -> bool:
        """Replace the first member with what its call got in a new sandbox. If that is no such defect, drop it."""
        first = self.members.pop(0)
        for found in alone:
            if _category(found) == _category(first) and self.try_add(found):
                self.members.insert(0, self.members.pop())
                return True
        return False

    def _merge_if_same_refusal(self, current: ObservedRefusal, new: ObservedRefusal) -> ObservedRefusal | None:
        likeness = similarity(current.template, new.template)
        if likeness < _MIN_SIMILARITY_WITH_EVIDENCE:
            return None
        merged = current.merged_with(new)
        fits_already = merged is current
        has_evidence = fits_already or current.codes or current.guess.code
        if not has_evidence and likeness < _MIN_SIMILARITY:
            return None
        if fits_already:
            return current
        messages = [member.defect.refusal.message for member in self.members if member.defect.refusal]
        if all(describes(merged.template, message) for message in (*messages, new.message)):
            return merged
        return None


def group_defects(defects: Iterable[TrialDefect]) -> list[DefectGroup]:
    """Put each defect into the first group that takes it, or else into a new one."""
    by_category: dict[object, list[DefectGroup]] = {}
    # Comparing words is slow, and most replies repeat an earlier one.
    by_wording: dict[object, DefectGroup] = {}
    for found in defects:
        category, refusal = _category(found), found.defect.refusal
        groups = by_category.setdefault(category, [])
        wording = (category, refusal and refusal.template)
        likeliest_first = [by_wording[wording], *groups] if wording in by_wording else groups
        group = next((group for group in likeliest_first if group.try_add(found)), None)
        if group is None:
            group = DefectGroup([found], refusal)
            groups.append(group)
        by_wording[wording] = group
    return list(itertools.chain.from_iterable(by_category.values()))


def reading_effort(found: TrialDefect) -> tuple[bool, bool, bool, int]:
    """Return a key that sorts the defect with the clearest example first."""
    trial = found.trial
    kind = trial.mutation.kind
    has_no_right_call = trial.original_reply is None
    step_count = len(trial.preparation.steps) + len(trial.mutation.repair)
    # No placeholder fits an empty value, so such a call cannot be the example of a message that has one.
    is_extreme = kind in (MutationKind.TOO_LONG, MutationKind.EMPTY)
    return has_no_right_call, is_extreme, kind is MutationKind.OTHER_VALUES, step_count


def _category(found: TrialDefect) -> object:
    """Return a value that is equal for two defects if they can be in one group."""
    defect = found.defect
    refusal = defect.refusal
    if refusal:
        return defect.kind, refusal.codes or refusal.guess.code, refusal.reply.status, refusal.reply.channel
    if defect.kind is DefectKind.CRASH:
        # One exception may have many wordings, and a bare 500 many causes.
        return defect.kind, defect.exception or defect.label, operation_name(found.trial.original_step)
    return defect.kind, defect.label, found.trial.executor


def finding_for(group: DefectGroup) -> Finding | None:
    """Return a group's diagnostic, if it has one. It shows the first call and reply, and lists the other calls."""
    first = group.members[0]
    label = first.defect.label
    call = _describe_trial(first.trial)
    where = first.trial.original_step.where
    details = (("executor", first.trial.executor), *first.details, *_other_calls(group), ("name", _names_of(first)[0]))
    match first.defect.kind:
        case DefectKind.UNFINISHED_ENTRY:
            return None
        case DefectKind.UNDOCUMENTED_REFUSAL:
            assert group.refusal
            fix = "run `refusals probe --write` to draft its entry."
            if first.defect.unfinished:
                fix = f"run `refusals probe --write` to finish {first.defect.unfinished.id}, which has this code."
            return warning("undocumented_refusal", where, _no_entry_message(group.refusal, call), fix, details)
        case DefectKind.CRASH:
            message = f"{call} crashes the tool: {shortened(label, 1, 200)}"
            return error("call_broken", where, message, "check the argument, and refuse it with a message.", details)
        case DefectKind.WRONG_ARGUMENTS:
            fix = "check the arguments first, if this tool is called by an agent and not by a program."
            return warning("call_broken", where, f"{call} gets Python's own TypeError, not a refusal", fix, details)
        case DefectKind.LEAKED_INTERNALS:
            fix = "say what was wrong in the caller's terms, and leave the rest to your logs."
            return warning("leaked_internals", where, f"the answer to {call} shows {label}", fix, details)
        case DefectKind.EMPTY_REFUSAL:
            fix = "make the tool say what was wrong: a bare status leaves the caller guessing."
            return warning("empty_refusal", where, f"{call} is refused with no explanation", fix, details)
        case DefectKind.EMPTY_ANSWER:
            fix = "refuse an id that names nothing: an empty answer reads as a record with nothing in it."
            return warning("empty_answer", where, f"{call} succeeds, and answers with nothing", fix, details)
        case DefectKind.ERROR_IN_SUCCESS:
            message = f"{call} counts as a success, and its reply looks like an error"
            fix = f'make the tool mark it as an error. Until then, give the executor `refused_if: "{label}"`.'
            return warning("error_in_success", where, message, fix, details)
        case DefectKind.IGNORED_ARGUMENT:
            message = f"{call} succeeds, and nothing says that the {label} was ignored"
            fix = f"refuse an unknown {label} and name the legal ones: otherwise an agent assumes that it was used."
            return warning("ignored_argument", where, message, fix, details)


def _describe_trial(trial: Trial) -> str:
    return f"{operation_name(trial.original_step)} {trial.mutation.describe()}"


def _no_entry_message(refusal: ObservedRefusal, call: str) -> str:
    codes = ", ".join(refusal.codes) or refusal.guess.code
    if codes:
        return f"no entry describes the refusal {codes}, given to {call}"
    return f"no entry describes the refusal of {call}"


def _other_calls(group: DefectGroup) -> Details:
    """Return the `also` detail, if other calls than the first had the same defect."""
    _, *others = dict.fromkeys(_describe_trial(member.trial) for member in group.members)
    if not others:
        return ()
    lines = others[:_MAX_OTHER_CALLS_SHOWN]
    if len(others) > len(lines):
        lines.append(f"… and {len(others) - len(lines)} more")
    return (("also", "\n".join(lines)),)


def _names_of(found: TrialDefect) -> list[str]:
    """Return the names that cover a defect. The first is the one that its diagnostic shows."""
    kind = found.defect.kind
    code = "call_broken" if kind in (DefectKind.CRASH, DefectKind.WRONG_ARGUMENTS) else kind.name.lower()
    subjects = [operation_name(found.trial.original_step)]
    refusal = found.defect.refusal
    if refusal:
        subjects = [*(refusal.codes or [refusal.guess.code]), *subjects]
    return [*(f"{code}:{subject}" for subject in subjects if subject), code]


def without_ignored(defects: Sequence[TrialDefect], patterns: Sequence[str]) -> list[TrialDefect]:
    """Return the defects that no pattern covers."""
    return [found for found in defects if not any(_covers(pattern, found) for pattern in patterns)]


def unused_ignores(defects: Sequence[TrialDefect], patterns: Sequence[str]) -> Iterator[Finding]:
    """Yield a warning for each pattern that covers none of the defects."""
    for pattern in patterns:
        if not any(_covers(pattern, found) for found in defects):
            fix = "remove it, or copy the `name` that a diagnostic shows."
            yield warning("unused_ignore", NOWHERE, f'--ignore "{pattern}" matches no diagnostic', fix)


def _covers(pattern: str, found: TrialDefect) -> bool:
    return any(name == pattern or fnmatchcase(name, pattern) for name in _names_of(found))
