"""Checks an executor's `roles`, and each step's `as`: when the catalog is loaded, and when the step is sent."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from refusals.catalog import variables
from refusals.catalog.model import Example
from refusals.model.calls import Step
from refusals.model.diagnostics import Finding, Location, Problem, error, suggest_choice
from refusals.run.bindings import Binding
from refusals.run.scope import Scope


def check_roles(binding: Binding, examples: Iterable[Example]) -> Iterator[Finding]:
    """Check the executor's roles, and their use in its own steps and in the examples that run on it."""
    config = binding.config
    if config.speaks_over_stdio:
        for key in ("roles", "basic_auth"):
            if binding.own_keys.get(key):
                message = f"`{key}` needs HTTP, and this MCP server speaks over stdio"
                fix = f"remove `{key}`, or reach the server with `start` and `url`."
                yield error("conflicting_keys", config.where.at(key), message, fix)
    elif binding.has_roles:
        yield from _check_one_authorization(binding.own_keys, config.where.at("basic_auth"))
        for name, keys in binding.roles.items():
            yield from _check_one_authorization(keys or {}, config.where.at("roles").find(name))
    # What is saved by the time of its other steps depends on the example, so only `verify` can tell.
    yield from _check_variables_are_saved(binding, config.setup, set())
    yield from _check_steps(binding, config.steps)
    for example in examples:
        yield from _check_steps(binding, example.steps)
        yield from _check_variables_are_saved(binding, example.steps, config.saves)


def require_role(binding: Binding, scope: Scope, step: Step) -> None:
    """Raise `Problem` unless the step's role exists, and each of its variables has a value."""
    if step.role is None:
        return
    if step.role not in binding.roles:
        raise Problem(_unknown_role(binding, step))
    keys = binding.roles[step.role]
    for reference in variables.references(keys):
        if _must_be_saved(reference) and reference not in scope.saved:
            raise Problem(error("unset_variable", step.where.at("as"), *_unsaved_variable(step, reference)))
    # This reports an environment variable that is not set.
    scope.fill(keys, binding.config.where.at("roles"))


def _must_be_saved(reference: str) -> bool:
    return not variables.is_predefined(reference)


def _check_steps(binding: Binding, steps: Iterable[Step]) -> Iterator[Finding]:
    for step in steps:
        if step.basic_auth:
            keys = {"basic_auth": step.basic_auth, "headers": step.headers}
            yield from _check_one_authorization(keys, step.where.at("basic_auth"))
        if step.role is not None and step.role not in binding.roles:
            yield _unknown_role(binding, step)


def _unknown_role(binding: Binding, step: Step) -> Finding:
    if binding.roles:
        fix = suggest_choice(step.role or "", binding.roles, "roles")
    elif binding.has_roles and not binding.config.speaks_over_stdio:
        fix = f"add it to the executor: `roles: {{{step.role}: {{headers: {{...}}}}}}`."
    else:
        fix = "remove `as`. Only an executor that speaks HTTP has `roles`."
    message = f'the executor "{binding.config.name}" has no role "{step.role}"'
    return error("invalid_value", step.where.at("as"), message, fix)


def _unsaved_variable(step: Step, reference: str) -> tuple[str, str]:
    """Return the message and the fix for a step whose role needs a variable that has no value yet."""
    message = f'the role "{step.role}" needs {variables.as_written(reference)}, which no earlier step has saved'
    return message, "`save` it in an earlier step, or name the fixture that saves it in `given`."


def _check_variables_are_saved(binding: Binding, steps: Iterable[Step], saved: set[str]) -> Iterator[Finding]:
    known = set(saved)
    for step in steps:
        for reference in variables.references(binding.roles.get(step.role or "")):
            if _must_be_saved(reference) and reference not in known:
                yield error("unknown_variable", step.where.at("as"), *_unsaved_variable(step, reference))
        known.update(step.save)


def _check_one_authorization(keys: Mapping[str, Any], where: Location) -> Iterator[Finding]:
    header_names = [name.lower() for name in keys.get("headers", {})]
    if keys.get("basic_auth") and "authorization" in header_names:
        message = "`basic_auth` is an Authorization header, and the `headers` beside it have one too"
        yield error("conflicting_keys", where, message, "keep one.")
