"""A whole probe: verify the examples, bend their calls, and report."""

from collections.abc import Callable, Sequence

from msgspec import Struct, structs

from refusals.catalog.model import CatalogModel
from refusals.diagnostics import Finding, Problem, error, has_errors, in_order
from refusals.drafts.naming import Names
from refusals.probe.drafting import write_draft
from refusals.probe.findings import finding_of, grouped
from refusals.probe.plan import Trial, choose_trials, ours_only
from refusals.probe.trial import Seen, try_bend
from refusals.verify.cases import Case
from refusals.verify.parallel import in_parallel, open_pool
from refusals.verify.run import verify


class Plan(Struct, frozen=True):
    """`possible` counts the bends that there were to choose from."""

    trials: list[Trial]
    possible: int
    findings: list[Finding]


def plan_probe(catalog: CatalogModel, cases: Sequence[Case], seed: int, limit: int, jobs: int | None) -> Plan:
    """Verifies the cases, because only a call that works shows anything when it is bent."""
    ours, findings = ours_only(catalog, cases)
    report = verify(catalog, ours, jobs)
    findings += (finding for finding in report.findings if finding.severity == "error")
    passed = [pair for pair in zip(ours, report.results, strict=True) if pair[1].outcome == "passed"]
    trials, possible = choose_trials(passed, seed, limit)
    if not trials and not has_errors(findings):
        message = "there is no call to bend: no chosen example has a `tool` or `request` step in `after` or `calls`"
        fix = "write one with `refusals new`. Commands are not probed, and nor are skipped examples."
        findings.append(error("nothing_ran", catalog.settings.where.at("executors"), message, fix))
    return Plan(trials, possible, findings)


def probe(
    catalog: CatalogModel, trials: Sequence[Trial], jobs: int | None, write: bool, tick: Callable[[], None]
) -> tuple[list[Finding], int]:
    """The findings, and how many entries were written. `tick` is called after each trial, from any thread."""
    seen: dict[int, list[Seen]] = {}
    findings: list[Finding] = []
    written, names = 0, Names(catalog)
    with open_pool(_isolated(catalog)) as pool:

        def play(positions: list[int]) -> None:
            for position in positions:
                try:
                    seen[position] = try_bend(pool, trials[position])
                except Problem as problem:
                    findings.extend(problem.findings)
                tick()

        in_parallel(pool, play, [[position] for position in range(len(trials))], jobs)
        for group in grouped(item for position in sorted(seen) for item in seen[position]):
            kept, outcome = write_draft(pool, group, names) if write and group.sighting else (False, None)
            written += kept
            findings.append(pool.redactor.finding(finding_of(group, outcome)))
    return in_order(findings), written


def _isolated(catalog: CatalogModel) -> CatalogModel:
    """`reset` undoes what examples do, and need not undo what a bent call does."""
    executors = catalog.settings.executors
    executors = {name: structs.replace(config, isolate="example") for name, config in executors.items()}
    return structs.replace(catalog, settings=structs.replace(catalog.settings, executors=executors))
