"""Limits a probe to the calls that are declared safe, on each executor that is not `disposable`.

That includes the example's own steps. Their author meant them to run once, and to their end. A probe would send them
again for each changed call, and stop before the step that tidies up.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from refusals.catalog import variables
from refusals.catalog.model import CatalogModel, Example, Topic
from refusals.model.calls import Step
from refusals.model.diagnostics import Finding, Problem
from refusals.run.cases import Case
from refusals.run.own_servers import require_own_server
from refusals.run.process_state import open_pool
from refusals.util.urls import RequestLine


class SafeCalls(NamedTuple):
    """Tells which calls a probe may send. `read_only_tools` has a key for each executor that is not `disposable`."""

    read_only_tools: dict[str, set[str]]

    def allows(self, executor: str, step: Step) -> bool:
        """Tell whether the step may be sent to the executor."""
        if executor not in self.read_only_tools or step.kind is None:
            return True
        if step.request:
            return RequestLine.parse(step.request).is_safe
        return step.tool in self.read_only_tools[executor]

    def part_of(self, case: Case) -> Case:
        """Return the case itself if all its steps may be sent, and otherwise a topic with those that may.

        That topic fails if it needs the state that another step would have made.
        """
        (executor,) = case.executors
        example = case.example
        if all(self.allows(executor, step) for step in example.steps):
            return case
        # A draft names its fixtures, so it cannot have only a part of one.
        fixture_steps = [step for fixture in example.given_fixtures for step in fixture.setup]
        keeps_fixtures = all(self.allows(executor, step) for step in fixture_steps)
        kept_steps = [*fixture_steps] if keeps_fixtures else []
        saved_by_example = _saved_by(example.steps)

        def sendable(steps: Iterable[Step]) -> tuple[Step, ...]:
            start = len(kept_steps)
            for step in steps:
                unsaved = saved_by_example - _saved_by(kept_steps)
                if self.allows(executor, step) and unsaved.isdisjoint(variables.in_step(step)):
                    kept_steps.append(step)
            return tuple(kept_steps[start:])

        part = Example(
            executor=case.executors,
            given=example.given if keeps_fixtures else (),
            given_fixtures=example.given_fixtures if keeps_fixtures else (),
            files=example.files,
            setup=sendable(example.setup),
            calls=sendable(example.after or example.calls),
            refused_if=example.refused_if,
            where=example.where,
        )
        return Case(Topic(title=case.entry.title, name=case.entry.name, examples=(part,)), 0, case.executors)


def find_safe_calls(catalog: CatalogModel, cases: Sequence[Case]) -> tuple[SafeCalls, list[Finding]]:
    """Ask the tool of each executor that is not `disposable` what it declares. Also report each that does not start."""
    executors = catalog.settings.executors
    safe_calls = SafeCalls({name: set() for name, config in executors.items() if not config.disposable})
    # A tool is asked only if one of its examples is in doubt. It may need that example's files to start.
    examples: dict[str, Example] = {}
    for case in cases:
        if safe_calls.part_of(case) is not case:
            examples.setdefault(case.executors[0], case.example)
    findings: list[Finding] = []
    if examples:
        with open_pool(catalog, require_own_server) as pool:
            for name, example in examples.items():
                try:
                    with pool.session(name, example.files, example.where) as session:
                        assert session.safe_executor
                        safe_calls.read_only_tools[name] = session.safe_executor.read_only_tools()
                except Problem as problem:
                    findings += problem.findings
    return safe_calls, findings


def _saved_by(steps: Iterable[Step]) -> set[str]:
    return {name for step in steps for name in step.save}
