"""Chooses what to probe: the examples that are safe and that pass, and a seeded sample of their mutations.

On an executor that is not `disposable`, only calls that are declared safe are sent. That includes the example's own
steps. Their author meant them to run once, and to their end. A probe would send them again for each changed call, and
stop before the step that tidies up.
"""

import itertools
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from random import Random
from typing import NamedTuple

from msgspec import Struct, structs

from refusals.authoring.probe.mutations import Mutation, call_mutations_of, mutations_of, operation_name
from refusals.authoring.probe.wrong_values import MutationKind
from refusals.catalog import variables
from refusals.catalog.executor_config import disposable_fix
from refusals.catalog.model import CatalogModel, Example, Topic
from refusals.catalog.operations import only_reads
from refusals.model.calls import Reply, Step
from refusals.model.diagnostics import Finding, Problem, error
from refusals.model.results import Result
from refusals.redaction import Redactor
from refusals.run.bindings import Binding, bind
from refusals.run.cases import Case
from refusals.run.own_servers import on_own_servers, require_own_server
from refusals.run.process_state import open_pool
from refusals.run.verification import learn_secrets, revealing_cases, verify


class SafeCalls(NamedTuple):
    """Tells which calls a probe may send. `read_only_tools` has a key for each executor that is not `disposable`."""

    read_only_tools: dict[str, set[str]]

    def allows(self, executor: str, step: Step) -> bool:
        """Tell whether the step may be sent to the executor."""
        if executor not in self.read_only_tools or step.kind is None:
            return True
        if step.is_http:
            return only_reads(step)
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


def _find_safe_calls(catalog: CatalogModel, cases: Sequence[Case]) -> tuple[SafeCalls, list[Finding]]:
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


class Trial(Struct, frozen=True):
    """One mutation to send, of step number `position` in an example's `after` or `calls`.

    `case` has one executor. `original_reply` is the working call's reply. It is None for an operation that has no
    working call, and then the example's call is the refused one.
    """

    case: Case
    position: int
    mutation: Mutation
    original_reply: Reply | None
    # Whether the probe made the example itself.
    is_explored: bool = False

    @property
    def executor(self) -> str:
        """The name of the executor to run on."""
        return self.case.executors[0]

    @property
    def original_step(self) -> Step:
        """The working call, as the example has it."""
        return _working_steps(self.case.example)[self.position]

    @property
    def preparation(self) -> Example:
        """The example without the mutated step and those after it. Running it prepares the state for that step."""
        example = self.case.example
        end = self.position
        if self.original_step.until is not None and only_reads(self.original_step):
            # The changed call does not wait, so the working one waits for it.
            end += 1
        elif self.mutation.kind is MutationKind.SENT_TWICE:
            end += 1
        return structs.replace(example, after=example.after[:end], calls=example.calls[:end])


class ProbePlan(Struct, frozen=True):
    """The trials to run, how many there were to choose from, and findings about examples that cannot be probed.

    `left_out` counts, by executor, the calls that only `disposable` would allow: working ones, and changed ones.
    """

    trials: list[Trial]
    possible_trials: int
    left_out: Counter[str]
    findings: list[Finding]
    # The examples, or the parts of them that may be sent, which have passed.
    passed: list[tuple[Case, Result]]


def plan_probe(
    catalog: CatalogModel, cases: Sequence[Case], redactor: Redactor, seed: int, limit: int, jobs: int | None
) -> ProbePlan:
    """Choose at most `limit` trials. This verifies the cases, because only a working call is worth changing."""
    chosen_cases, findings = cases_to_probe(catalog, cases)
    safe_calls, start_findings = _find_safe_calls(catalog, chosen_cases)
    executors = {case.executors[0] for case in chosen_cases}
    revealing, _ = on_own_servers(catalog, revealing_cases(catalog, redactor, executors, besides=chosen_cases))
    learn_secrets(catalog, list(map(safe_calls.part_of, revealing)), redactor, jobs, require_own_server)
    passed, left_out, failures = _verify_what_is_allowed(catalog, chosen_cases, redactor, safe_calls, jobs)
    for finding in dict.fromkeys((*start_findings, *failures)):
        if finding.code == "external_server" and passed:
            # As in `on_own_servers`, this is an error only if it leaves nothing to probe.
            findings.append(structs.replace(finding, severity="warning"))
        elif finding.severity == "error":
            findings.append(finding)
    bindings, _ = bind(catalog)
    by_operation = []
    for trials in _trials_by_operation(passed, bindings, seed):
        # A change of the method makes a safe call unsafe.
        allowed = [trial for trial in trials if safe_calls.allows(trial.executor, trial.mutation.step)]
        if len(allowed) < len(trials):
            left_out[trials[0].executor] += len(trials) - len(allowed)
        by_operation.append(allowed)
    trials = _sample(by_operation, seed, limit)
    return ProbePlan(trials, sum(map(len, by_operation)), left_out, findings, passed)


def _verify_what_is_allowed(
    catalog: CatalogModel, cases: Sequence[Case], redactor: Redactor, safe_calls: SafeCalls, jobs: int | None
) -> tuple[list[tuple[Case, Result]], Counter[str], list[Finding]]:
    """Return the cases or parts of cases that pass, how many working calls are left out, and why whole cases fail."""
    left_out: Counter[str] = Counter()
    runs = []
    for case in cases:
        part = safe_calls.part_of(case)
        left_out[case.executors[0]] += _count_calls_to_change(case) - _count_calls_to_change(part)
        if _count_calls_to_change(part):
            runs.append((case, part))
    report = verify(catalog, [part for _, part in runs], jobs, check_step=require_own_server, redactor=redactor)
    passed: list[tuple[Case, Result]] = []
    failures: list[Finding] = []
    for (case, part), result in zip(runs, report.results, strict=True):
        if result.outcome == "passed":
            passed.append((part, result))
        elif part is case:
            failures += result.findings
        else:
            # It needs a step that was left out, which is no fault of the example.
            left_out[case.executors[0]] += _count_calls_to_change(part)
    # The plus sign drops the counts that are zero.
    return passed, +left_out, failures


def cases_to_probe(catalog: CatalogModel, cases: Sequence[Case]) -> tuple[list[Case], list[Finding]]:
    """Return a case for each example and executor that can be probed, and findings about external servers.

    This runs nothing and sends nothing.
    """
    candidates = []
    for case in cases:
        if case.example.skip or not _count_calls_to_change(case):
            continue
        for executor in case.executors:
            candidates.append(structs.replace(case, executors=(executor,)))
    return on_own_servers(catalog, candidates)


def executors_to_explore(catalog: CatalogModel, only: str | None) -> tuple[list[str], list[Finding]]:
    """Return the executors that list their operations and start their own server, and findings about the others."""
    configs = [config for name, config in catalog.settings.executors.items() if only in (None, name)]
    cases = [Case(Topic(title=""), None, (config.name,)) for config in configs if config.speaks_mcp or config.openapi]
    own, findings = on_own_servers(catalog, cases)
    return [case.executors[0] for case in own], findings


def _count_calls_to_change(case: Case) -> int:
    return sum(1 for step in _working_steps(case.example) if step.kind in ("tool", "request"))


def _working_steps(example: Example) -> tuple[Step, ...]:
    return example.after or example.calls


def _trials_by_operation(
    passed: Sequence[tuple[Case, Result]], bindings: Mapping[str, Binding], seed: int
) -> list[list[Trial]]:
    """Return every possible trial, in one list for each operation of each executor."""
    by_operation: dict[tuple[str, str], dict[object, Trial]] = {}
    # The same mutation of the same operation is tried once, in the example that has the fewest steps.
    shortest_first = sorted(passed, key=lambda pair: len(pair[0].example.steps))
    for case, result in shortest_first:
        binding = bindings[case.executors[0]]
        saved_names = binding.config.saves
        for step in case.example.all_setup:
            saved_names.update(step.save)
        replies = {item.step: item.reply for item in result.exchanges if item.phase in ("after", "calls")}
        for position, step in enumerate(_working_steps(case.example)):
            operation = (case.executors[0], operation_name(step))
            mutations = [*mutations_of(step, result.saved, seed), *call_mutations_of(step, binding, saved_names)]
            saved_names.update(step.save)
            for mutation in mutations:
                trials = by_operation.setdefault(operation, {})
                change = (mutation.kind, mutation.part, mutation.path)
                trials.setdefault(change, Trial(case, position, mutation, replies[position]))
    return [list(trials.values()) for trials in by_operation.values()]


def _sample(by_operation: list[list[Trial]], seed: int, limit: int) -> list[Trial]:
    """Pick a random trial from each operation in turn, up to the limit. The picked ones keep their original order."""
    random = Random(seed)
    shuffled = [random.sample(trials, len(trials)) for trials in by_operation]
    random.shuffle(shuffled)
    in_turns: list[Trial] = []
    for one_of_each in itertools.zip_longest(*shuffled):
        in_turns.extend(trial for trial in one_of_each if trial is not None)
    picked = set(map(id, in_turns[:limit]))
    return [trial for trial in itertools.chain.from_iterable(by_operation) if id(trial) in picked]


def nothing_to_probe(catalog: CatalogModel, left_out: Counter[str]) -> Finding:
    """Explain why no call was sent."""
    if left_out:
        message = "there is no call to change that is declared safe and works by itself"
        where = catalog.settings.executors[next(iter(left_out))].where
        return error("nothing_ran", where, message, f"{disposable_fix(left_out)}.")
    message = "there is no call to change: no chosen example has a `tool` or `request` step in `after` or `calls`"
    fix = (
        "write one with `refusals new`, or set the executor's `openapi`. Commands and skipped examples are not probed."
    )
    return error("nothing_ran", catalog.settings.where.at("executors"), message, fix)
