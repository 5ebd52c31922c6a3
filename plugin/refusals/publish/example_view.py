"""An example joined to what verifying it gave: the one view behind its page, its twin and its JSON."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct, structs

from refusals.calls import Reply, Step
from refusals.catalog import variables
from refusals.catalog.model import Entry, Example, ExecutorConfig, Refusal
from refusals.publish import shell
from refusals.publish.verification import Mark, mark
from refusals.results import Result

_BUILT_IN = {
    "tmp": "is the example's own folder.",
    "port": "is a free port.",
    "port2": "is a second free port.",
    "catalog": "is the catalog's folder.",
    "python": "is the Python interpreter.",
}


class StepView(Struct, frozen=True):
    """A step as written and as `sent`, with the executor's headers. `replies` maps executors to what they answered."""

    step: Step
    sent: Step
    replies: dict[str, Reply] = {}
    # The earlier text of each file that the step writes again.
    replaced: dict[str, str] = {}

    @property
    def reply(self) -> Reply | None:
        return next(iter(self.replies.values()), None)


class ExampleView(Struct, frozen=True, kw_only=True):
    """`shared_files` and `shared_setup` are the executor's, and come before the example's own."""

    number: int
    example: Example
    mark: Mark
    shared_files: dict[str, str]
    shared_setup: tuple[StepView, ...]
    setup: tuple[StepView, ...]
    before: StepView | None
    readback: StepView | None
    after: tuple[StepView, ...]
    calls: tuple[StepView, ...]
    saved: dict[str, Any]
    public_url: str | None
    # A read-back that only shows that nothing changed is not worth a reader's attention.
    shows_landed: bool

    def _phases(self) -> Iterator[tuple[str, StepView]]:
        yield from (("the setup that all examples share", move) for move in self.shared_setup)
        yield from ((f"setup step {number}", move) for number, move in enumerate(self.setup, 1))
        yield from (("the wrong call", move) for move in [self.before] if move)
        yield from (("the read-back", move) for move in [self.readback] if move)
        for name, moves in (("right call", self.after), ("call", self.calls)):
            for number, move in enumerate(moves, 1):
                yield f"{name} {number}" if len(moves) > 1 else f"the {name}", move

    @property
    def origins(self) -> dict[str, str]:
        """For each variable in the calls, a sentence that says where it comes from."""
        sources: dict[str, list[str]] = {}
        used: dict[str, None] = {}
        for phase, move in self._phases():
            used |= dict.fromkeys(variables.in_call(move.sent))
            for name, expression in move.step.save.items():
                sources.setdefault(name, []).append(f"`{expression}` in the reply to {phase}")
        return {reference: _origin(reference, sources.get(reference)) for reference in used}


def _origin(reference: str, sources: list[str] | None) -> str:
    name = shell.name_of(reference)
    if sources:
        renamed = f" In a shell it is `${name}`." if name != reference else ""
        return f"`${{{reference}}}` is {', and later '.join(sources)}.{renamed}"
    if reference.startswith("env."):
        return f"`${{{reference}}}` is the environment variable `{name}`."
    return f"`${{{reference}}}` {_BUILT_IN.get(reference, 'is set by the executor.')}"


def case(entry: Entry, index: int, results: Sequence[Result], executors: dict[str, ExecutorConfig]) -> ExampleView:
    """`results` are the entry's."""
    example = entry.examples[index]
    by_executor = {result.executor: result for result in results if result.index == index and not example.skip}
    own = [by_executor[name] for name in example.executor if name in by_executor]
    # The first that passed speaks for the example.
    ran = sorted((result for result in own if result.exchanges), key=lambda result: result.outcome != "passed")
    config = executors.get((ran[0].executor if ran else next(iter(example.executor), None)) or "")
    config = config or ExecutorConfig(uses="")
    replies: dict[tuple[str, int], dict[str, Reply]] = {}
    for result in ran:
        for exchange in result.exchanges:
            replies.setdefault((exchange.phase, exchange.step), {})[result.executor or ""] = exchange.reply
    headers = config.own.get("headers")
    headers = headers if isinstance(headers, dict) else {}

    written = config.files | {name: text for step in config.setup for name, text in step.files.items()} | example.files

    def moves(phase: str, steps: Sequence[Step | None]) -> tuple[StepView, ...]:
        """Called in the order in which the phases are played."""
        made = []
        for number, step in enumerate(filter(None, steps)):
            replaced = {name: written[name] for name in step.files if name in written and phase in ("after", "calls")}
            made.append(StepView(step, _with_headers(step, headers), replies.get((phase, number), {}), replaced))
            written.update(step.files)
        return tuple(made)

    readback = example.readback or (config.readback if ("readback", 0) in replies else None)
    return ExampleView(
        number=index + 1,
        example=example,
        mark=mark(entry, example, own),
        shared_files=config.files,
        shared_setup=tuple(_shared_setup(config.setup, headers)),
        setup=moves("setup", example.setup),
        before=next(iter(moves("before", [example.before])), None),
        readback=next(iter(moves("readback", [readback])), None),
        after=moves("after", example.after),
        calls=moves("calls", example.calls),
        saved=ran[0].saved if ran else {},
        public_url=config.public_url,
        shows_landed=isinstance(entry, Refusal) and not entry.nothing_landed,
    )


def _shared_setup(steps: Sequence[Step], headers: dict[str, Any]) -> Iterator[StepView]:
    """A header that needs what the setup saves is not sent until then."""
    for number, step in enumerate(steps):
        unsaved = {name for later in steps[number:] for name in later.save}
        ready = {name: value for name, value in headers.items() if unsaved.isdisjoint(variables.references(value))}
        yield StepView(step, _with_headers(step, ready))


def _with_headers(step: Step, headers: dict[str, Any]) -> Step:
    if step.request is None or not headers:
        return step
    own = {name.lower() for name in step.headers}
    inherited = {name: str(value) for name, value in headers.items() if name.lower() not in own and value is not None}
    return structs.replace(step, headers=inherited | step.headers)
