"""Rewrites the variables in a step, and leaves it a step that still follows the rules for `${name}`.

`variables.fill` cannot do that, because it also turns the escape `$${` into text that looks like a variable.
"""

from collections.abc import Callable
from typing import Any

from msgspec import structs

from refusals.catalog import variables
from refusals.model.calls import Call, Step, Upload
from refusals.model.keys import declared_keys

_KEYS_WITH_VARIABLES = [declared for declared in declared_keys(Call) if declared.variables != "none"]

# Gets a text, and whether a variable that is alone in it keeps its JSON type. Returns what takes its place.
Rewrite = Callable[[str, bool], Any]


def rewrite_call(step: Step, rewrite: Rewrite) -> Step:
    """Apply `rewrite` to each text of the step's call that may hold variables."""
    if step.run is not None:
        # The command is split first, so that a value with spaces stays one word.
        step = structs.replace(step, run=variables.split_command(step.run))
    changes = {}
    for declared in _KEYS_WITH_VARIABLES:
        value = declared.value_in(step)
        if value:
            changes[declared.attribute] = _rewrite_value(value, rewrite, declared.variables == "typed")
    return structs.replace(step, **changes)


def _rewrite_value(value: Any, rewrite: Rewrite, typed: bool) -> Any:
    if isinstance(value, str):
        return rewrite(value, typed)
    if isinstance(value, dict):
        return {name: _rewrite_value(item, rewrite, typed) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_rewrite_value(item, rewrite, typed) for item in value)
    if isinstance(value, Upload):
        return Upload(**_rewrite_value(structs.asdict(value), rewrite, typed=False))
    return value


def lone_reference(text: str) -> str | None:
    """Return the reference of a text that is one variable and nothing else."""
    found = variables.VARIABLE.fullmatch(text)
    if found is None:
        return None
    return found["reference"]


def escaped(text: str) -> str:
    """Write a text that has no variables, such as a file's, so that none is found in it."""
    return text.replace("${", "$${")
