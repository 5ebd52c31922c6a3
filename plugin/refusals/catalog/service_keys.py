"""Checks the keys that an executor's `services` and `templates` may have together, and the names of free ports."""

from collections.abc import Iterable, Iterator

from refusals.catalog import variables
from refusals.catalog.executor_config import ExecutorConfig
from refusals.model.calls import Step
from refusals.model.diagnostics import Finding, error
from refusals.util.urls import RequestLine

_IGNORED_IN_SETUP = ("save", "repeat", "as", "until")
_IGNORED_IN_READY = ("save", "repeat", "as", "files")


def check_services(config: ExecutorConfig) -> Iterator[Finding]:
    """Check that each step of a service can be sent while the tool has not started yet."""
    for service in config.services:
        for step in service.setup:
            yield from _check_setup_step(step)
        if service.ready:
            yield from _check_ready_step(service.ready)


def _check_setup_step(step: Step) -> Iterator[Finding]:
    if step.kind not in ("run", None):
        message = f"the `setup` of a service takes no `{step.kind}` step"
        fix = "write a command, or move the step to the executor's `setup`, which runs once the service is ready."
        yield error("unfit_step", step.where.at(step.kind), message, fix)
    yield from _check_ignored_keys(step, "setup", _IGNORED_IN_SETUP)


def _check_ready_step(step: Step) -> Iterator[Finding]:
    fix = "write a command, or a `request` with the service's whole URL, such as GET http://127.0.0.1:${port2}/health."
    if step.kind not in ("run", "request", None):
        message = f"`ready` is sent before the tool starts, so it cannot be a `{step.kind}` step"
        yield error("unfit_step", step.where.at(step.kind), message, fix)
    elif step.request and not _may_be_a_whole_url(step.request):
        message = "`ready` is sent before the tool starts, so a path alone names no server"
        yield error("unfit_step", step.where.at("request"), message, fix)
    yield from _check_ignored_keys(step, "ready", _IGNORED_IN_READY)


def _may_be_a_whole_url(request: str) -> bool:
    request_line = RequestLine.parse(request)
    return request_line.is_absolute or request_line.target.startswith("${env.")


def _check_ignored_keys(step: Step, phase: str, keys: Iterable[str]) -> Iterator[Finding]:
    for key in keys:
        if key in step.where.keys:
            message = f"the `{phase}` of a service would ignore `{key}`"
            fix = "remove it, or use a step of the executor's `setup`, which runs once the service is ready."
            yield error("conflicting_keys", step.where.at(key), message, fix)


def check_templates(config: ExecutorConfig) -> Iterator[Finding]:
    """Report a file that is in both `files` and `templates`."""
    for name in config.templates:
        if name in config.files:
            message = f'"{name}" is in both `files` and `templates`'
            yield error("conflicting_keys", config.where.at("templates").find(name), message, "keep one.")


def check_saved_ports(config: ExecutorConfig, example_steps: Iterable[Step]) -> Iterator[Finding]:
    """Report a step that saves to a name such as `port3`, after that name was used as a free port.

    Saving to it first is legal, because catalogs did so before it named a port.
    """
    steps = (*config.service_steps, *config.setup, *example_steps)
    # Most steps save no such name, and looking for the variables of every step takes time.
    if not any(map(_saves_a_port, steps)):
        return
    saved: set[str] = set()
    used = set(variables.references(config.start_settings))
    for step in steps:
        used.update(set(variables.in_step(step)) - saved)
        for name in step.save:
            # The built-in names have a check of their own.
            if name in used and variables.is_port(name) and name not in variables.BUILT_IN:
                message = f'"{name}" cannot be saved to, because {variables.as_written(name)} is a free port by then'
                yield error("invalid_value", step.where.at("save").find(name), message, "save it under another name.")
        saved.update(step.save)


def _saves_a_port(step: Step) -> bool:
    return any(map(variables.is_port, step.save))
