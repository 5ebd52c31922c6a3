"""Checks that an example's `after` shows the entry's `fix` at work, and is not just some call that succeeds."""

from msgspec import structs

from refusals.calls import Call, Step
from refusals.catalog import variables
from refusals.catalog.model import Example
from refusals.catalog.operations import as_tool_call, names_call, repeats_operation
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
        something_changed = something_changed or not _is_unchanged(before, step, example)
        if not something_changed or step.kind is None:
            continue
        if repeats_operation(before, step) or any(names_call(name, step) for name in evidence.entry.unlocks):
            return True
    return False


def _is_unchanged(before: Step, step: Step, example: Example) -> bool:
    """Tell whether the step sends exactly what `before` sent. If that succeeds, the tool is merely unreliable."""
    if _sent_part(before) != _sent_part(step):
        return False
    if not step.files.items() <= (example.files | before.files).items():
        return False
    saved_since = set(before.save)
    if example.readback:
        saved_since.update(example.readback.save)
    return saved_since.isdisjoint(variables.in_call(step))


def _sent_part(step: Step) -> Call:
    call = Call(**{name: getattr(step, name) for name in Call.__struct_fields__})
    if call.run is None:
        return call
    return structs.replace(call, run=variables.split_command(call.run))
