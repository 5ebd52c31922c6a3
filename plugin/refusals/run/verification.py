"""Runs the chosen examples, several at a time, and gathers their redacted results in a report.

One example may show a value that only another reveals to be a secret. So replies are redacted after the last run, and a
run of a part of the catalog adds the `revealing_cases`.
"""

import contextlib
import re
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from msgspec import structs

from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.model import CatalogModel, Example, Refusal
from refusals.judge.agreement import with_agreement
from refusals.judge.claims import State
from refusals.judge.comparison import may_reveal_a_secret
from refusals.judge.reasons import with_new_message
from refusals.model import binary_replies
from refusals.model.calls import Reply
from refusals.model.diagnostics import Finding, Problem, in_order
from refusals.model.results import Outcome, RedactedResult, Report, Result, ResultKey
from refusals.recordings.store import Recordings
from refusals.redaction import Redactor, for_catalog
from refusals.run.cases import Case, runnable, select, skipped_results
from refusals.run.example import ExampleRun
from refusals.run.pool import SessionPool
from refusals.run.process_state import in_parallel, open_pool
from refusals.run.session import StepCheck

Progress = Callable[[Sequence[Outcome]], None]

_HEADER_IN_EXPRESSION = re.compile(r'headers\s*\.\s*"?([\w-]+)')


class _Unredacted(NamedTuple):
    """A result with its replies and saved values as they came, and the redactor of the sandbox that it ran in."""

    result: Result
    redactor: Redactor


def verify(
    catalog: CatalogModel,
    cases: Sequence[Case],
    jobs: int | None = None,
    progress: Progress | None = None,
    check_step: StepCheck | None = None,
    redactor: Redactor | None = None,
    kept_headers: Collection[str] = (),
) -> Report:
    """Run the cases, and return their results in the same order.

    `jobs` is how many run at once, by default one for each core. `progress` gets the outcomes of each case as soon as
    it ends, and may be called from any thread. `redactor` is the catalog's, and learns the secrets of the run.
    Replies have the `kept_headers`, besides those that their example reads.
    """
    redactor = redactor or for_catalog(catalog)
    runs_by_position: dict[int, list[_Unredacted]] = {}

    def finish(position: int, runs: list[_Unredacted]) -> None:
        runs_by_position[position] = runs
        if progress:
            progress([run.result.outcome for run in runs])

    for position, case in enumerate(cases):
        if case.example.skip:
            finish(position, [_Unredacted(result, redactor) for result in skipped_results([case])])
    if runnable(cases):
        with open_pool(catalog, check_step, redactor) as pool:
            pool.kept_headers.update(kept_headers)

            def run_batch(positions: list[int]) -> None:
                for position in positions:
                    finish(position, _run_on_each_executor(pool, cases[position]))

            in_parallel(pool, run_batch, _batches(pool, cases), jobs)
    results: list[RedactedResult] = []
    findings: list[Finding] = []
    for position in sorted(runs_by_position):
        # Taken out, so that no reply is held twice.
        for run in runs_by_position.pop(position):
            result = run.redactor.result(run.result)
            results.append(result)
            findings += result.findings
    return Report(tuple(results), tuple(in_order(findings)))


def _batches(pool: SessionPool, cases: Sequence[Case]) -> list[list[int]]:
    """Group the cases' positions into batches, each of which one thread runs in order.

    All the cases that must not overlap form the first batch. Every other case is a batch of its own.
    """
    serial_executors = {name for name in pool.bindings if pool.runs_serially(name)}
    serial_batch = []
    batches = []
    for position, case in enumerate(cases):
        if case.example.skip:
            continue
        if serial_executors.intersection(case.executors):
            serial_batch.append(position)
        else:
            batches.append([position])
    if serial_batch:
        batches.insert(0, serial_batch)
    return batches


def run_case(pool: SessionPool, case: Case) -> list[RedactedResult]:
    """Run one example on each of the case's executors. Return a result for each, without the secrets known so far."""
    if case.example.skip:
        return [pool.redactor.result(result) for result in skipped_results([case])]
    return [run.redactor.result(run.result) for run in _run_on_each_executor(pool, case)]


def _run_on_each_executor(pool: SessionPool, case: Case) -> list[_Unredacted]:
    runs = [_run_on(pool, case, executor) for executor in case.executors]
    all_passed = all(run.result.outcome == "passed" for run in runs)
    if len(runs) > 1 and case.example.before and all_passed:
        return _with_agreement(pool, case, runs)
    return runs


def _with_agreement(pool: SessionPool, case: Case, runs: list[_Unredacted]) -> list[_Unredacted]:
    def run_again() -> list[RedactedResult]:
        # No wait is needed. If a clock moved between two executors, it has also moved since the first of them ran.
        return _comparable([_run_on(pool, case, executor) for executor in case.executors])

    judged_runs = []
    for run, judged in zip(runs, with_agreement(pool.catalog, _comparable(runs), run_again), strict=True):
        verdict = {name: getattr(judged, name) for name in ("outcome", "checked", "unchecked", "findings")}
        result = structs.replace(run.result, **verdict)
        judged_runs.append(_Unredacted(result, run.redactor))
    return judged_runs


def _comparable(runs: list[_Unredacted]) -> list[RedactedResult]:
    """Redact the runs of one example. Whether they agree must not depend on which other examples have run by now."""
    redactors = [run.redactor for run in runs]
    return [run.redactor.limited_to(redactors).result(run.result) for run in runs]


def _run_on(pool: SessionPool, case: Case, executor: str) -> _Unredacted:
    started = time.monotonic()
    example = case.example
    # It stays None if the tool does not start, or if the executor's own setup fails.
    run: ExampleRun | None = None
    errors: tuple[Finding, ...] = ()
    version = None
    try:
        version = pool.version(executor)
        with pool.session(executor, example.files, example.where) as session:
            run = ExampleRun(session, case.entry, example)
            run.run()
    except Problem as problem:
        errors = tuple(_naming_executor(finding, case, executor) for finding in problem.findings)
    result = structs.replace(case.blank_result(executor), outcome=_outcome(errors), findings=errors, version=version)
    redactor = pool.redactor
    if run is not None:
        result = _with_observations(result, run, case, pool.kept_headers)
        redactor = run.session.redactor_for_failure() if errors else run.session.redactor
    ended = time.monotonic()
    return _Unredacted(structs.replace(result, seconds=ended - started, ended=ended), redactor)


def _outcome(errors: tuple[Finding, ...]) -> Outcome:
    if not errors:
        return "passed"
    if errors[0].code == "call_broken":
        return "broken"
    return "failed"


def _naming_executor(finding: Finding, case: Case, executor: str) -> Finding:
    """Say on which executor it happened, where the finding's place does not tell."""
    if len(case.example.executor) > 1 and finding.file == case.entry.where.file:
        return structs.replace(finding, details=(("executor", executor), *finding.details))
    return finding


def _with_observations(result: Result, run: ExampleRun, case: Case, kept_headers: set[str]) -> Result:
    """Add what the run checked, received and saved. Only its warnings are redacted."""
    wanted_headers = kept_headers | _headers_in_expressions(case.example, run.session.config)
    if isinstance(case.entry, Refusal):
        wanted_headers.update(name.lower() for name in case.entry.headers)
    exchanges = []
    for sent in run.exchanges:
        reply = binary_replies.as_shown(_with_only(wanted_headers, sent.reply))
        exchanges.append(structs.replace(sent, reply=reply))
    refused = [sent.reply for sent in run.exchanges if sent.phase == "before"]
    errors = [with_new_message(finding, case.example.before, refused) for finding in result.findings]
    warnings = [run.session.redactor.finding(finding) for finding in run.warnings]
    forms = run.session.safe_executor.python_forms() if run.session.safe_executor else {}
    # A shared sandbox has also seen the tools of other examples.
    tools = {"", *(step.tool or "" for step in (*case.example.steps, *run.session.config.steps))} if forms else set()
    return structs.replace(
        result,
        checked=run.verdicts.names(State.PROVEN),
        unchecked=run.verdicts.names(State.UNCHECKED),
        exchanges=tuple(exchanges),
        saved=dict(run.session.saved),
        is_read_only=run.is_read_only,
        python_forms={name: sorted(forms[name]) for name in sorted(tools & forms.keys())},
        reveals_secret=run.session.has_revealed_a_secret,
        findings=(*errors, *warnings),
    )


def _with_only(header_names: set[str], reply: Reply) -> Reply:
    """Drop the other headers, such as the date, which would only add noise to pages and recordings."""
    headers = {name: value for name, value in reply.headers.items() if name in header_names}
    first_reply = reply.first_reply and _with_only(header_names, reply.first_reply)
    return structs.replace(reply, headers=headers, first_reply=first_reply)


def _headers_in_expressions(example: Example, config: ExecutorConfig) -> set[str]:
    """Return the names of the reply headers that an expression of the example or its executor reads."""
    expressions = [config.code_at, config.message_at, config.refused_if, example.refused_if]
    if config.every_refusal:
        expressions.append(config.every_refusal.that)
    if config.poll:
        expressions += [config.poll.when, *config.poll.save.values(), config.poll.step.until]
    for step in (*example.steps, config.readback):
        if step is None:
            continue
        expressions += [*step.save.values(), step.until]
        if step.expect:
            expressions.append(step.expect.that)
    names = set()
    for expression in expressions:
        if expression:
            names.update(_HEADER_IN_EXPRESSION.findall(expression))
    return names


def revealing_cases(
    catalog: CatalogModel,
    redactor: Redactor,
    executors: Collection[str],
    *,
    besides: Iterable[Case] = (),
    with_unrecorded: bool = True,
) -> list[Case]:
    """Return a case for each example and executor whose recording hides a value, or is missing.

    The cases in `besides` are run anyway, and are left out.
    """
    recordings = Recordings(catalog, redactor=redactor).current
    left_out = {ResultKey(case.entry.id, case.index, name) for case in besides for name in case.executors}
    cases = []
    for case in runnable(select(catalog)):
        for name in case.executors:
            key = ResultKey(case.entry.id, case.index, name)
            if name not in executors or key in left_out:
                continue
            recorded = recordings.get(key)
            if recorded is None:
                may_reveal = with_unrecorded
            else:
                # Every example runs the executor's `setup`.
                may_reveal = may_reveal_a_secret(recorded, catalog.settings.executors[name].saves)
            if may_reveal:
                cases.append(structs.replace(case, executors=(name,)))
    return cases


def usable_executors(catalog: CatalogModel, chosen: Iterable[str], only: str | None) -> set[str]:
    """Return the `chosen` executors, and those whose tool we start ourselves. `only` is the value of --executor."""
    if only is not None:
        return {only}
    return {*chosen, *(name for name, config in catalog.settings.executors.items() if not config.external)}


def learn_secrets(
    catalog: CatalogModel,
    cases: Sequence[Case],
    redactor: Redactor,
    jobs: int | None = None,
    check_step: StepCheck | None = None,
) -> None:
    """Run the cases for the redactor alone. Nobody asked for their verdicts."""
    with contextlib.suppress(Problem):
        verify(catalog, cases, jobs, check_step=check_step, redactor=redactor)
