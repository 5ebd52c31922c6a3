"""Words the diagnostic for each group of defects."""

from refusals.authoring.drafts.observation import ObservedRefusal
from refusals.authoring.probe.defects import DefectKind
from refusals.authoring.probe.groups import DefectGroup
from refusals.authoring.probe.ignoring import names_of
from refusals.authoring.probe.plan import Trial
from refusals.authoring.probe.routes import operation_name
from refusals.model.diagnostics import Details, Finding, error, shortened, warning

_MAX_OTHER_CALLS_SHOWN = 5


def finding_for(group: DefectGroup) -> Finding | None:
    """Return a group's diagnostic, if it has one. It shows the first call and reply, and lists the other calls."""
    first = group.members[0]
    label = first.defect.label
    call = _describe_trial(first.trial)
    where = first.trial.original_step.where
    details = (("executor", first.trial.executor), *first.details, *_other_calls(group), ("name", names_of(first)[0]))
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
