"""Checks that the keys of one entry, or of one executor, make sense together.

The rules for the keys of a step come from their declarations in `model/calls.py`: `is_kind`, `goes_with` and `one_of`.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping

from msgspec import UNSET

from refusals.catalog import variables
from refusals.catalog.executor_config import ExecutorConfig, Poll
from refusals.catalog.model import CatalogSettings, Entry, Example, Fixture, Refusal, in_running_order
from refusals.model.calls import CALL_KINDS, Expect, Step
from refusals.model.diagnostics import Finding, Location, error, nearest, suggest_choice, warning
from refusals.model.keys import declared_keys, written_values
from refusals.util.urls import RequestLine

# A step with no call may have only these keys.
_KEYS_WITHOUT_A_CALL = {"files", "note"}
_RESERVED_VARIABLES = (*variables.BUILT_IN, "base_url")
_IGNORED_IN_SETUP = ("save", "repeat", "as", "until")
_IGNORED_IN_READY = ("save", "repeat", "as", "files")


def _exclusive_groups() -> list[Collection[str]]:
    """Return the groups of keys of which a step may have only one. The kinds of step come first."""
    groups: dict[str, list[str]] = {}
    for declared in declared_keys(Step):
        if declared.one_of:
            groups.setdefault(declared.one_of, []).append(declared.name)
    return [CALL_KINDS, *groups.values()]


_EXCLUSIVE_GROUPS = _exclusive_groups()
_GOES_WITH = {declared.name: declared.goes_with for declared in declared_keys(Step) if declared.goes_with}


def check_settings(settings: CatalogSettings) -> Iterator[Finding]:
    """Check catalog.yml and each of its executors."""
    yield from _check_executor_names(settings.executor, settings.where.at("executor"), settings)
    search = settings.coverage
    if search.regex and not (search.paths or search.command):
        where = search.where.at("regex")
        yield error("missing_key", where, "`regex` has nothing to search", "add `paths` or `command`.")
    for config in settings.executors.values():
        yield from _check_executor(config)
    yield from _check_fixture_cycles(settings.fixtures)
    for fixture in settings.fixtures.values():
        yield from check_fixture_names(fixture.given, fixture.where.at("given"), settings.fixtures)
        # Which variables are known depends on the example, so those are checked with each one that uses the fixture.
        for step in fixture.setup:
            yield from _check_step_keys(step)


def _check_executor(config: ExecutorConfig) -> Iterator[Finding]:
    """Check one executor."""
    yield from _check_executor_steps_and_variables(config)
    yield from _check_unused_executor_keys(config)
    yield from _check_services(config)
    yield from _check_templates(config)
    yield from _check_saved_ports(config, ())


def check_entry(entry: Entry, settings: CatalogSettings | None) -> Iterator[Finding]:
    """Check an entry and its examples. `settings` is None if catalog.yml could not be read: then less is checked."""
    if isinstance(entry, Refusal) and not (entry.examples or entry.skip or entry.retired):
        fix = "add `before` and `after`, or say in `skip` why it cannot be shown."
        yield error("missing_key", entry.where, "this refusal has no example", fix)
    if settings:
        yield from _check_executor_names(entry.executor, entry.where.at("executor"), settings)
        yield from check_fixture_names(entry.given, entry.where.at("given"), settings.fixtures)
    for example in entry.examples:
        yield from _check_required_calls(entry, example)
        if settings:
            yield from _check_example_executors(example, settings)
            own_given = [name for name in example.given if name not in entry.given]
            yield from check_fixture_names(own_given, example.where.at("given"), settings.fixtures)
            yield from _check_example_steps(entry, example, settings)


def _check_executor_steps_and_variables(config: ExecutorConfig) -> Iterator[Finding]:
    known = set(variables.BUILT_IN)
    # The common keys are filled in before `setup` runs. All that follows may use what `setup` saves.
    for declared in declared_keys(ExecutorConfig):
        if declared.variables != "none":
            used = variables.references(declared.value_in(config))
            yield from _check_variables(used, known, config.where.at(declared.name))
    for service in config.services:
        for key in ("start", "env", "cwd"):
            yield from _check_variables(variables.references(getattr(service, key)), known, service.where.at(key))
    for step in config.service_steps:
        yield from _check_steps([step], set(known))
    yield from _check_steps(config.setup, known)
    for key, value in config.own.items():
        # A role may use what an example saves, so it is checked at each step that names it.
        if not (key == "roles" and config.is_built_in):
            yield from _check_variables(variables.references(value), known, config.where.at(key))
    if config.poll:
        yield from _check_poll(config.poll, known)
    if config.version:
        yield from _check_steps([config.version], set(known))
        if "version" not in config.version.save:
            fix = "write a step that asks the tool, such as `version: {run: git --version, save: {version: stdout}}`."
            yield error("missing_key", config.version.where, "the `version` step does not save `version`", fix)
    if config.readback:
        yield from _check_steps([config.readback], known)
    yield from _check_steps(config.reset, known)
    yield from _check_expect_is_not_empty(config.every_refusal)
    yield from _check_variables(variables.in_expect(config.every_refusal), known, config.where.at("every_refusal"))


def _check_poll(poll: Poll, known: set[str]) -> Iterator[Finding]:
    if not poll.step:
        return
    yield from _check_steps([poll.step], known | poll.save.keys())
    for key in ("files", "save", "expect", "repeat"):
        if key in poll.step.where.keys:
            message = f"the step of `poll` would ignore `{key}`"
            fix = "put it on the step that starts the job, whose reply is then the job's last one."
            yield error("conflicting_keys", poll.step.where.at(key), message, fix)


def _check_unused_executor_keys(config: ExecutorConfig) -> Iterator[Finding]:
    if config.reset and not config.shared and "isolate" not in config.where.keys:
        message = "`reset` never runs, since each example gets a new sandbox"
        yield warning("conflicting_keys", config.where.at("reset"), message, "set `isolate: shared`, or remove it.")
    if config.ready_path and not config.start and not config.external:
        message = "`ready_path` is set, and there is no server to wait for"
        yield error("conflicting_keys", config.where.at("ready_path"), message, "add `start`, or remove it.")


def _check_executor_names(names: Iterable[str], where: Location, settings: CatalogSettings) -> Iterator[Finding]:
    for name in names:
        if name not in settings.executors:
            fix = suggest_choice(name, settings.executors, "executors")
            yield error("unknown_executor", where.find(name), f'catalog.yml has no executor "{name}"', fix)


def _check_example_executors(example: Example, settings: CatalogSettings) -> Iterator[Finding]:
    if "executor" in example.where.keys:
        yield from _check_executor_names(example.executor, example.where.at("executor"), settings)
    if example.executor or example.skip:
        return
    if settings.executors:
        fix = f"set `executor` here or in catalog.yml to one of: {', '.join(settings.executors)}."
    else:
        fix = "add one to catalog.yml, such as `executors: {local: {uses: cli}}`."
    yield error("unknown_executor", example.where, "this example has no executor to run on", fix)


def _check_required_calls(entry: Entry, example: Example) -> Iterator[Finding]:
    if isinstance(entry, Refusal):
        if example.before is None or _only_writes_files(example.before):
            yield _missing_call(example, "before", "add the wrong call, which the tool refuses.")
        # A skipped example may be a recorded request whose correction nobody knows yet.
        needs_after = entry.retry not in ("never", "later") and not example.skip
        if needs_after and all(map(_only_writes_files, example.after)):
            fix = "add the right call. If there is none, set `retry: never`, or `retry: later` if only waiting helps."
            yield _missing_call(example, "after", fix)
    elif all(map(_only_writes_files, example.calls)):
        yield _missing_call(example, "calls", "add the calls that show the topic.")
    if example.readback and _only_writes_files(example.readback):
        yield error("missing_key", example.readback.where, "this step sends nothing", "add the call that reads back.")


def _only_writes_files(step: Step) -> bool:
    return bool(step.files) and step.kind is None


def _missing_call(example: Example, key: str, fix: str) -> Finding:
    return error("missing_key", example.where.at(key), f'this example needs a call in "{key}"', fix)


def _check_example_steps(entry: Entry, example: Example, settings: CatalogSettings) -> Iterator[Finding]:
    """Check the steps once for each executor, because each one's `setup` saves different variables."""
    steps = _steps_in_running_order(entry, example)
    configs = [settings.executors[name] for name in example.executor if name in settings.executors]
    if not configs:
        yield from _check_steps(steps, set(variables.BUILT_IN))
    for config in configs:
        yield from _check_steps(steps, {*variables.BUILT_IN, *config.saves})
        yield from _check_saved_ports(config, steps)


def _steps_in_running_order(entry: Entry, example: Example) -> list[Step]:
    steps = list(example.steps)
    # To show that nothing landed, the readback also runs before the wrong call.
    if example.readback and isinstance(entry, Refusal) and entry.nothing_landed:
        steps.insert(len(example.all_setup), example.readback)
    return steps


def _check_steps(steps: Iterable[Step], known: set[str]) -> Iterator[Finding]:
    """Check the steps in order, and add the variables that they save to `known`."""
    for step in steps:
        yield from _check_step_keys(step)
        yield from _check_expect_is_not_empty(step.expect)
        yield from _check_variables(variables.in_step(step), known, step.where)
        for name in step.save:
            if name in _RESERVED_VARIABLES or not variables.NAME.fullmatch(name):
                fix = f"use letters, digits, _ and -, and none of {_listed(_RESERVED_VARIABLES)}."
                yield error("invalid_value", step.where.at("save").find(name), f'"{name}" cannot be saved to', fix)
        known.update(step.save)


def _check_step_keys(step: Step) -> Iterator[Finding]:
    written = step.where.keys
    for group in _EXCLUSIVE_GROUPS:
        present = [key for key in written if key in group]
        if "graphql" in present and "request" in present:
            # It says where the document goes.
            present.remove("request")
        if len(present) > 1:
            yield _exclusive_keys_error(step, present)
            return
    kind = step.kind
    if kind is None:
        if not step.files or written.keys() - _KEYS_WITHOUT_A_CALL:
            yield error("missing_key", step.where, "this step sends nothing", f"add one of: {', '.join(CALL_KINDS)}.")
        return
    for key in written:
        kinds = _GOES_WITH.get(key)
        if kinds and kind not in kinds:
            fix = f"`{key}` goes with `{kinds[0]}`. Remove it, or change the kind of step."
            yield error("conflicting_keys", step.where.at(key), f"a `{kind}` step would ignore `{key}`", fix)
    fits_graphql = step.json is UNSET or (isinstance(step.json, dict) and not step.json.keys() & {"query", "variables"})
    if kind == "graphql" and not fits_graphql:
        message = "beside `graphql`, `json` holds only the other members of the body"
        fix = "write a mapping such as {operationName: Rename}, with no `query` or `variables` in it."
        yield error("conflicting_keys", step.where.at("json"), message, fix)


def _exclusive_keys_error(step: Step, keys: list[str]) -> Finding:
    fix = "keep one."
    # People take `method`, which is for MCP, for the HTTP method.
    if "request" in keys and "method" in keys:
        fix = 'write an HTTP call as {request: "POST /docs"}.'
    return error("conflicting_keys", step.where.at(keys[1]), f"a step has both `{keys[0]}` and `{keys[1]}`", fix)


def _check_expect_is_not_empty(expect: Expect | None) -> Iterator[Finding]:
    if expect and not written_values(expect):
        keys = [declared.name for declared in declared_keys(Expect)]
        fix = f"add one of {_listed(keys)}, or remove it."
        yield error("missing_key", expect.where, "this expectation checks nothing", fix)


def _check_variables(references: Iterable[str], known: set[str], where: Location) -> Iterator[Finding]:
    for reference in references:
        if reference not in known and not variables.is_predefined(reference):
            written = variables.as_written(reference)
            fix = _unknown_variable_fix(reference, known)
            yield error("unknown_variable", where.find(written), f"{written} is not a variable here", fix)


def _unknown_variable_fix(reference: str, known: set[str]) -> str:
    similar = nearest(reference, known)
    if similar:
        advice = f"did you mean {variables.as_written(similar[0])}?"
    elif reference.isupper() and variables.NAME.fullmatch(reference):
        advice = f"for an environment variable, write {variables.as_written('env.' + reference)}."
    else:
        advice = "`save` it in an earlier step."
    return f"{advice} Known here: {', '.join(sorted(known))}, env.NAME. For a literal ${{, write $${{."


def _listed(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}"


def _check_services(config: ExecutorConfig) -> Iterator[Finding]:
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


def _check_templates(config: ExecutorConfig) -> Iterator[Finding]:
    """Report a file that is in both `files` and `templates`."""
    for name in config.templates:
        if name in config.files:
            message = f'"{name}" is in both `files` and `templates`'
            yield error("conflicting_keys", config.where.at("templates").find(name), message, "keep one.")


def _check_saved_ports(config: ExecutorConfig, example_steps: Iterable[Step]) -> Iterator[Finding]:
    """Report a step that saves to a name such as `port3`, after that name was used as a free port.

    Saving to it first is legal, and makes it an ordinary variable.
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


def check_fixture_names(names: Iterable[str], where: Location, fixtures: Mapping[str, Fixture]) -> Iterator[Finding]:
    """Report each name in a `given` that catalog.yml has no fixture for."""
    for name in names:
        if name not in fixtures:
            fix = suggest_choice(name, fixtures, "fixtures")
            if not fixtures:
                fix = f"define it in catalog.yml: `fixtures: {{{name}: {{setup: [...]}}}}`."
            yield error("invalid_value", where.find(name), f'catalog.yml has no fixture "{name}"', fix)


def _check_fixture_cycles(fixtures: Mapping[str, Fixture]) -> Iterator[Finding]:
    """Report each fixture that is given itself, directly or through others."""
    for name, fixture in fixtures.items():
        if any(needed.name == name for needed in in_running_order(fixture.given, fixtures)):
            message = f'the fixture "{name}" needs itself'
            yield error("invalid_value", fixture.where.at("given"), message, "remove one of the `given` in the cycle.")
