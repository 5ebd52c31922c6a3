"""What a lint rule is, and what each kind of rule is given."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from msgspec import Struct

from refusals.catalog.model import CatalogModel, Entry, Example, Refusal
from refusals.model.calls import Reply, Step
from refusals.model.diagnostics import Finding, Location
from refusals.model.results import Exchange, Result


class LintContext(Struct, frozen=True):
    """All that a rule may read. `recorded` maps the id of an entry to its current recordings."""

    catalog: CatalogModel
    recorded: dict[str, list[Result]]
    # The ids of the refusals that come from a compiler or a linter.
    from_compilers: frozenset[str]

    @property
    def active_entries(self) -> list[Entry]:
        """The entries that are not retired. Only these are linted."""
        return [entry for entry in self.catalog.entries.values() if not entry.retired]

    def results_of(self, entry: Entry) -> list[Result]:
        """Return the current recordings of an entry's examples."""
        return self.recorded.get(entry.id, [])


class RecordedReply(Struct, frozen=True, kw_only=True):
    """One recorded reply, with the step that it answers. `step` is None if the example has no such step of its own.

    `entry` has the example's own `message`, `contains` and `status`.
    """

    entry: Entry
    example: Example
    phase: str
    step: Step | None
    reply: Reply

    @property
    def where(self) -> Location:
        """The place that a warning about this reply points to."""
        if self.step is None:
            return self.example.where
        return self.step.where


# Tells whether a rule means something for an entry. Where it does not, an ignore of it is never called unused.
Applies = Callable[[Entry, LintContext], bool]


def _always(entry: Entry, context: LintContext) -> bool:
    return True


def not_a_compiler(entry: Entry, context: LintContext) -> bool:
    """False for a compiler's or a linter's refusal: it applies nothing, names its line, and is silent on success."""
    return entry.id not in context.from_compilers


class Rule(Struct, frozen=True):
    """A check of a catalog. The decorators below make one from a function."""

    # The code of its warnings, by which a user ignores it. Several rules may share one.
    code: str
    run: Callable[[LintContext], Iterable[Finding]]
    # If so, its silence about an entry with missing recordings does not show that an ignore is unused.
    reads_recordings: bool = False
    applies_to: Applies = _always

    def findings(self, context: LintContext) -> Iterator[Finding]:
        """Run the rule, and yield each warning once, because several examples may lead to the same one."""
        exempt_files = {entry.where.file for entry in context.active_entries if not self.applies_to(entry, context)}
        seen = set()
        for finding in self.run(context):
            identity = (finding.file, finding.line, finding.column, finding.message)
            if finding.file not in exempt_files and identity not in seen:
                seen.add(identity)
                yield finding


def for_catalog(code: str) -> Callable[[Callable[[CatalogModel], Iterable[Finding]]], Rule]:
    """Make a rule of a function that is called once, with the whole catalog."""
    return lambda check: Rule(code, lambda context: check(context.catalog))


def for_each_entry(code: str) -> Callable[[Callable[[Entry, LintContext], Iterable[Finding]]], Rule]:
    """Make a rule of a function that is called with each refusal and each topic."""

    def run(check: Callable[[Entry, LintContext], Iterable[Finding]], context: LintContext) -> Iterator[Finding]:
        for entry in context.active_entries:
            yield from check(entry, context)

    return lambda check: Rule(code, partial(run, check))


def for_each_refusal(
    code: str, *, only_where: Applies = _always
) -> Callable[[Callable[[Refusal, LintContext], Iterable[Finding]]], Rule]:
    """Make a rule of a function that is called with each refusal."""

    def run(check: Callable[[Refusal, LintContext], Iterable[Finding]], context: LintContext) -> Iterator[Finding]:
        for entry in context.active_entries:
            if isinstance(entry, Refusal):
                yield from check(entry, context)

    return lambda check: Rule(code, partial(run, check), applies_to=only_where)


def for_each_reply(
    code: str, *, only_where: Applies = _always
) -> Callable[[Callable[[RecordedReply], Iterable[Finding]]], Rule]:
    """Make a rule of a function that is called with each recorded reply."""

    def run(check: Callable[[RecordedReply], Iterable[Finding]], context: LintContext) -> Iterator[Finding]:
        for entry in context.active_entries:
            # The executors of one example tend to answer alike, and one warning for a step is enough.
            by_place = {}
            for recorded in _recorded_replies(entry, context):
                for finding in check(recorded):
                    by_place[finding.line, finding.column] = finding
            yield from by_place.values()

    return lambda check: Rule(code, partial(run, check), reads_recordings=True, applies_to=only_where)


def _recorded_replies(entry: Entry, context: LintContext) -> Iterator[RecordedReply]:
    for result in context.results_of(entry):
        example = entry.examples[result.index or 0]
        variant = entry.for_example(example)
        for exchange in result.exchanges:
            step = _step_of(exchange, example)
            yield RecordedReply(entry=variant, example=example, phase=exchange.phase, step=step, reply=exchange.reply)


def _step_of(exchange: Exchange, example: Example) -> Step | None:
    steps: tuple[Step, ...] | Step | None = getattr(example, exchange.phase)
    if not isinstance(steps, tuple):
        return steps
    return steps[exchange.step] if exchange.step < len(steps) else None
