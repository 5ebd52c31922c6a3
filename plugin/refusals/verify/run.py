"""Plays cases, several at a time, and gathers the report."""

import re
import time
from collections.abc import Callable, Sequence

from msgspec import structs

from refusals.calls import Reply
from refusals.catalog.model import CatalogModel, Example, ExecutorConfig
from refusals.diagnostics import Finding, Problem, error, in_order
from refusals.recordings.comparison import mask_saved_values
from refusals.results import CHECKS, Exchange, Outcome, Report, Result
from refusals.verify.cases import Case, runnable
from refusals.verify.example_run import ExampleRun
from refusals.verify.parallel import in_parallel, open_pool
from refusals.verify.pool import SessionPool
from refusals.verify.replies import message_of

Progress = Callable[[Sequence[Result]], None]


def verify(
    catalog: CatalogModel, cases: Sequence[Case], jobs: int | None = None, progress: Progress | None = None
) -> Report:
    """Results come in the order of `cases`. `progress` is told of each case as it ends, from any thread."""
    done: dict[int, list[Result]] = {}

    def finish(position: int, results: list[Result]) -> None:
        done[position] = results
        if progress:
            progress(results)

    for position, case in enumerate(cases):
        if case.example.skip:
            finish(position, _skipped(case))
    if runnable(cases):
        with open_pool(catalog) as pool:

            def play(positions: list[int]) -> None:
                for position in positions:
                    finish(position, run_case(pool, cases[position]))

            in_parallel(pool, play, _lanes(pool, cases), jobs)
    results = tuple(result for position in sorted(done) for result in done[position])
    return Report(results, tuple(in_order(finding for result in results for finding in result.findings)))


def run_case(pool: SessionPool, case: Case) -> list[Result]:
    if case.example.skip:
        return _skipped(case)
    results = [_play(pool, case, executor) for executor in case.executors]
    if len(results) > 1 and case.example.before and all(result.outcome == "passed" for result in results):
        return _agreed(pool.catalog, case.example, results)
    return results


def _skipped(case: Case) -> list[Result]:
    return [
        Result(entry=case.entry.id, index=case.index, executor=executor, outcome="skipped", skip=case.example.skip)
        for executor in case.executors or (None,)
    ]


def _play(pool: SessionPool, case: Case, executor: str) -> Result:
    started, example = time.monotonic(), case.example
    play: ExampleRun | None = None
    findings: tuple[Finding, ...] = ()
    try:
        with pool.session(executor, example.files, example.where) as session:
            play = ExampleRun(session, case.entry, example)
            play.run()
    except Problem as problem:
        findings = problem.findings
    outcome: Outcome = (
        "broken" if findings and findings[0].code == "call_broken" else "failed" if findings else "passed"
    )
    if len(example.executor) > 1:
        findings = tuple(_on(executor, found) if found.file == case.entry.where.file else found for found in findings)
    result = Result(entry=case.entry.id, index=case.index, executor=executor, outcome=outcome, findings=findings)
    if play:
        redactor, wanted = play.session.redactor, _expressions(example, play.config)
        result = structs.replace(
            result,
            checked=tuple(check for check in CHECKS if check in play.checked),
            exchanges=tuple(
                Exchange(seen.phase, seen.step, redactor.reply(_with_headers(seen.reply, wanted)))
                for seen in play.exchanges
            ),
            saved={name: redactor.data(value) for name, value in play.session.saved.items()},
            findings=(*findings, *map(redactor.finding, play.warnings)),
        )
    return structs.replace(result, seconds=time.monotonic() - started)


def _on(executor: str, finding: Finding) -> Finding:
    return structs.replace(finding, details=(("executor", executor), *finding.details))


def _expressions(example: Example, config: ExecutorConfig) -> str:
    steps = (*example.steps, *filter(None, [config.readback]))
    expects = (*(step.expect for step in steps), config.every_refusal)
    found = [config.code_at, config.message_at, config.refused_if, example.refused_if]
    found += [*(expect.that for expect in expects if expect), *(text for step in steps for text in step.save.values())]
    return " ".join(filter(None, found))


def _with_headers(reply: Reply, expressions: str) -> Reply:
    """Keeps only the headers that the entry refers to."""
    if not reply.headers:
        return reply
    named = set(re.findall(r'headers\s*\.\s*"?([\w-]+)', expressions))
    return structs.replace(reply, headers={name: value for name, value in reply.headers.items() if name in named})


def _agreed(catalog: CatalogModel, example: Example, results: list[Result]) -> list[Result]:
    def message(result: Result) -> str:
        return message_of(result.exchanges[0].reply, catalog.settings.executors[result.executor or ""]) or ""

    first = results[0]
    for other in results[1:]:
        ours, theirs = mask_saved_values([message(first), message(other)], first.saved, other.saved)
        if ours != theirs:
            details = tuple((result.executor or "", message(result)) for result in (first, other))
            fix = "take the words from one source. `save` or `redact` a value that differs from run to run."
            finding = error(
                "executors_disagree", example.where.at("before"), "the executors give different messages", fix, details
            )
            return [
                structs.replace(result, outcome="failed", findings=(finding, *result.findings)) for result in results
            ]
    return [structs.replace(result, checked=(*result.checked, "agreement")) for result in results]


def _lanes(pool: SessionPool, cases: Sequence[Case]) -> list[list[int]]:
    """Positions to play one after another. Examples that take turns share the first lane, and keep their order."""
    serial = set(filter(pool.runs_serially, pool.bindings))
    lanes: list[list[int]] = [[]]
    for position, case in enumerate(cases):
        if case.example.skip:
            continue
        if serial.intersection(case.executors):
            lanes[0].append(position)
        else:
            lanes.append([position])
    return [lane for lane in lanes if lane]
