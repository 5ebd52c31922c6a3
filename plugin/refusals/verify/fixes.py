"""Checks that an example's `after` shows the entry's `fix` at work, and is not just some call that succeeds."""

from msgspec import structs

from refusals.calls import Call, Step
from refusals.catalog import variables
from refusals.catalog.operations import as_tool_call, names_call, repeats_operation
from refusals.executors.roles import Credentials, with_credentials
from refusals.verify.evidence import Evidence
from refusals.verify.outcomes import is_unfinished


def check_fix(evidence: Evidence) -> bool:
    """The claim `fix` is proven if a step repeats the refused operation after some change, or uses an unlocked tool.

    The steps are compared as they are written, so that a recording gets the same verdict as a run.
    """
    example = evidence.example
    if not evidence.after or example.before is None:
        return False
    if is_unfinished(evidence.after[-1].reply):
        return False
    before = as_tool_call(example.before)
    something_changed = False
    for written in example.after:
        step = as_tool_call(written)
        something_changed = something_changed or not _is_unchanged(before, step, evidence)
        if not something_changed or step.kind is None:
            continue
        if repeats_operation(before, step) or any(names_call(name, step) for name in evidence.entry.unlocks):
            return True
    return False


def _is_unchanged(before: Step, step: Step, evidence: Evidence) -> bool:
    """Tell whether the step sends exactly what `before` sent. If that succeeds, the tool is merely unreliable."""
    example = evidence.example
    call = _sent_part(step, evidence)
    if _sent_part(before, evidence) != call:
        return False
    if not step.files.items() <= (example.files | before.files).items():
        return False
    saved_since = set(before.save)
    if example.readback:
        saved_since.update(example.readback.save)
    return saved_since.isdisjoint(variables.in_call(call))


def _sent_part(step: Step, evidence: Evidence) -> Call:
    """Return what the tool gets. That is not the name of a role, but its credentials and its cookies."""
    call = Call(**{name: getattr(step, name) for name in Call.__struct_fields__})
    if call.run is not None:
        return structs.replace(call, run=variables.split_command(call.run))
    call = with_credentials(call, Credentials.from_keys(evidence.config.own))
    headers = {name.lower(): value for name, value in call.headers.items()}
    return structs.replace(call, headers=headers, role=_cookie_jar(step, evidence))


def _cookie_jar(step: Step, evidence: Evidence) -> str | None:
    """Name the step's jar, or return None if `setup` has sent nothing that could have filled it."""
    if not evidence.config.own.get("cookies"):
        return None
    for earlier in (*evidence.config.setup, *evidence.example.all_setup):
        if earlier.request and earlier.role == step.role:
            return f"jar of {step.role}"
    return None
