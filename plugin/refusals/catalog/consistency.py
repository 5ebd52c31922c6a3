"""Checks that the keys of one entry, or of one executor, make sense together."""

from collections.abc import Iterable, Iterator

from refusals.calls import CALL_KINDS, Expect, Step
from refusals.catalog import variables
from refusals.catalog.model import CatalogSettings, Entry, Example, Refusal
from refusals.diagnostics import Finding, Location, choose, error, nearest, warning
from refusals.keys import as_data

_COMPANIONS = {
    "args": ("tool", "method"),
    "stdin": ("run",),
    **dict.fromkeys(("headers", "query", "json", "form", "body"), ("request",)),
}


def check_settings(settings: CatalogSettings) -> Iterator[Finding]:
    yield from _unknown_executors(settings.executor, settings.where.at("executor"), settings)
    for config in settings.executors.values():
        known = set(variables.BUILT_IN)
        for key in ("start", "ready_path", "cwd", "env", "timeout", "start_timeout", "public_url"):
            yield from _unknown(variables.references(getattr(config, key)), known, config.where.at(key))
        yield from _steps(config.setup, known)
        for key, value in config.own.items():
            yield from _unknown(variables.references(value), known, config.where.at(key))
        yield from _steps([*filter(None, [config.readback]), *config.reset], known)
        yield from _empty_expect(config.every_refusal)
        yield from _unknown(variables.in_expect(config.every_refusal), known, config.where.at("every_refusal"))
        if config.reset and not config.shared and "isolate" not in config.where.keys:
            message, fix = (
                "`reset` never runs, since each example gets a new sandbox",
                "set `isolate: shared`, or remove it.",
            )
            yield warning("conflicting_keys", config.where.at("reset"), message, fix)
        if config.ready_path and not config.start and not config.external:
            message = "`ready_path` is set, and there is no server to wait for"
            yield error("conflicting_keys", config.where.at("ready_path"), message, "add `start`, or remove it.")


def check_entry(entry: Entry, settings: CatalogSettings | None) -> Iterator[Finding]:
    """With no `settings`, because catalog.yml could not be read, checks what it can."""
    if isinstance(entry, Refusal) and not (entry.examples or entry.skip or entry.retired):
        fix = "add `before` and `after`, or say in `skip` why it cannot be shown."
        yield error("missing_key", entry.where, "this refusal has no example", fix)
    if settings:
        yield from _unknown_executors(entry.executor, entry.where.at("executor"), settings)
    for example in entry.examples:
        yield from _missing_steps(entry, example)
        if settings is None:
            continue
        if "executor" in example.where.keys:
            yield from _unknown_executors(example.executor, example.where.at("executor"), settings)
        if not example.executor and not example.skip:
            fix = f"set `executor` here or in catalog.yml to one of: {', '.join(settings.executors)}."
            if not settings.executors:
                fix = "add one to catalog.yml, such as `executors: {local: {uses: cli}}`."
            yield error("unknown_executor", example.where, "this example has no executor to run on", fix)
        configs = [settings.executors[name] for name in example.executor if name in settings.executors]
        for saved in [config.saves for config in configs] or [set()]:
            yield from _steps(_as_played(entry, example), {*variables.BUILT_IN, *saved})


def _as_played(entry: Entry, example: Example) -> list[Step]:
    early = example.readback if isinstance(entry, Refusal) and entry.nothing_landed else None
    return [*example.setup, *filter(None, [early]), *example.steps[len(example.setup) :]]


def _unknown_executors(names: Iterable[str], where: Location, settings: CatalogSettings) -> Iterator[Finding]:
    for name in names:
        if name not in settings.executors:
            fix = choose(name, settings.executors, "executors")
            yield error("unknown_executor", where.find(name), f'catalog.yml has no executor "{name}"', fix)


def _missing_steps(entry: Entry, example: Example) -> Iterator[Finding]:
    needed = {"calls": "add the calls that show the topic."}
    if isinstance(entry, Refusal):
        needed = {"before": "add the wrong call, which the tool refuses."}
        if entry.retry != "never":
            needed["after"] = "add the right call. If no call can succeed, set `retry: never`."
    for key, fix in needed.items():
        steps = getattr(example, key)
        if not any(step.kind or not step.files for step in (steps if isinstance(steps, tuple) else [steps]) if step):
            yield error("missing_key", example.where.at(key), f'this example needs a call in "{key}"', fix)
    if example.readback and example.readback.files and not example.readback.kind:
        yield error("missing_key", example.readback.where, "this step sends nothing", "add the call that reads back.")


def _steps(steps: Iterable[Step], known: set[str]) -> Iterator[Finding]:
    """Adds what the steps save to `known`."""
    for step in steps:
        yield from _step_keys(step)
        yield from _empty_expect(step.expect)
        yield from _unknown(variables.in_call(step), known, step.where)
        for name in step.save:
            if name in (*variables.BUILT_IN, "base_url") or not variables.NAME.fullmatch(name):
                fix = f"use letters, digits, _ and -, and none of {', '.join(variables.BUILT_IN)} and base_url."
                yield error("invalid_value", step.where.at("save").find(name), f'"{name}" cannot be saved to', fix)
        yield from _unknown(variables.in_expect(step.expect), known, step.where)
        known.update(step.save)


def _step_keys(step: Step) -> Iterator[Finding]:
    written = step.where.keys
    for group in (CALL_KINDS, ("json", "form", "body")):
        if len(both := [key for key in written if key in group]) > 1:
            fix = (
                'write an HTTP call as {request: "POST /docs"}.'
                if "request" in both and "method" in both
                else "keep one."
            )
            yield error("conflicting_keys", step.where.at(both[1]), f"a step has both `{both[0]}` and `{both[1]}`", fix)
            return
    if step.kind is None:
        if not step.files or written.keys() - {"files", "note"}:
            yield error("missing_key", step.where, "this step sends nothing", f"add one of: {', '.join(CALL_KINDS)}.")
        return
    for key, kinds in _COMPANIONS.items():
        if key in written and step.kind not in kinds:
            fix = f"`{key}` goes with `{kinds[0]}`. Remove it, or change the kind of step."
            yield error("conflicting_keys", step.where.at(key), f"a `{step.kind}` step would ignore `{key}`", fix)


def _empty_expect(expect: Expect | None) -> Iterator[Finding]:
    if expect and not as_data(expect):
        fix = "add one of contains, lacks, status, that and json, or remove it."
        yield error("missing_key", expect.where, "this expectation checks nothing", fix)


def _unknown(references: Iterable[str], known: set[str], where: Location) -> Iterator[Finding]:
    for reference in references:
        if reference in known or variables.ENV.fullmatch(reference):
            continue
        if near := nearest(reference, known):
            fix = f"did you mean ${{{near[0]}}}?"
        elif reference.isupper() and variables.NAME.fullmatch(reference):
            fix = f"for an environment variable, write ${{env.{reference}}}."
        else:
            fix = "`save` it in an earlier step."
        fix += f" Known here: {', '.join(sorted(known))}, env.NAME. For a literal ${{, write $${{."
        yield error(
            "unknown_variable", where.find(f"${{{reference}}}"), f"${{{reference}}} is not a variable here", fix
        )
