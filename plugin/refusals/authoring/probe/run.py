"""Runs the trials of a probe, and reports what they show."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec import structs

from refusals.authoring.probe.drafting import DraftOutcome, DraftWriter
from refusals.authoring.probe.findings import DefectGroup, finding_for, group_defects, unused_ignores, without_ignored
from refusals.authoring.probe.plan import Trial
from refusals.authoring.probe.trial import TrialDefect, run_trial
from refusals.catalog.model import CatalogModel
from refusals.model.diagnostics import Finding, Problem
from refusals.redaction import Redactor
from refusals.run.own_servers import require_own_server
from refusals.run.pool import SessionPool
from refusals.run.process_state import in_parallel, open_pool
from refusals.run.second_run import wait_for_second_run


class ProbeResult(NamedTuple):
    """What a probe found and wrote."""

    findings: list[Finding]
    entries_written: int
    # By name, the entries with no example whose code was met. The outcome is None unless we tried to finish them.
    unfinished: dict[str, DraftOutcome | None]
    # A warning for each `--ignore` that had no effect on these trials.
    unused_ignores: list[Finding]


def run_probe(
    catalog: CatalogModel,
    trials: Sequence[Trial],
    redactor: Redactor,
    *,
    jobs: int | None,
    write: bool,
    ignore: Sequence[str],
    after_trial: Callable[[], None],
) -> ProbeResult:
    """Run the trials. With `write`, finish the entry that has a refusal's code, or else draft a new one.

    `after_trial` is called once for each trial, from any thread.
    """
    entries_written = 0
    with open_pool(_with_new_sandboxes(catalog), require_own_server, redactor) as pool:
        defects, findings = _run_trials(pool, trials, jobs, after_trial)
        groups = group_defects(_with_what_varies(pool, list(without_ignored(defects, ignore)), jobs))
        writer = DraftWriter(pool) if write else None
        unfinished = _finish_entries(groups, writer)
        for group in groups:
            finding = finding_for(group)
            if finding is None:
                continue
            stub = group.members[0].defect.unfinished
            outcome = None
            if stub:
                outcome = unfinished[stub.name]
            elif writer and group.refusal:
                outcome = writer.write_new(group)
                entries_written += outcome.is_written
            if outcome:
                finding = structs.replace(finding, fix=outcome.fix)
            findings.append(finding)
    return ProbeResult(findings, entries_written, unfinished, list(unused_ignores(defects, ignore)))


def _finish_entries(groups: Sequence[DefectGroup], writer: DraftWriter | None) -> dict[str, DraftOutcome | None]:
    """Return the name of each entry with no example whose code was met. With a writer, try to finish each, once."""
    groups_by_name: dict[str, list[DefectGroup]] = {}
    for group in groups:
        stub = group.members[0].defect.unfinished
        if stub:
            groups_by_name.setdefault(stub.name, []).append(group)
    outcomes: dict[str, DraftOutcome | None] = dict.fromkeys(sorted(groups_by_name))
    if writer:
        for name, own_groups in groups_by_name.items():
            outcomes[name] = writer.finish(name, own_groups)
    return outcomes


def _run_trials(
    pool: SessionPool, trials: Sequence[Trial], jobs: int | None, after_trial: Callable[[], None]
) -> tuple[list[TrialDefect], list[Finding]]:
    """Return the defects in the order of the trials, and the findings of trials that failed before their call."""
    defects_by_trial: dict[int, list[TrialDefect]] = {}
    findings: list[Finding] = []

    def run_batch(indexes: list[int]) -> None:
        for index in indexes:
            try:
                defects_by_trial[index] = run_trial(pool, trials[index])
            except Problem as problem:
                findings.extend(problem.findings)
            after_trial()

    # No trial shares a sandbox with another, so each is a batch of its own.
    batches = [[index] for index in range(len(trials))]
    in_parallel(pool, run_batch, batches, jobs)
    defects = []
    for index in sorted(defects_by_trial):
        defects.extend(defects_by_trial[index])
    return defects, findings


def _with_what_varies(pool: SessionPool, defects: list[TrialDefect], jobs: int | None) -> list[TrialDefect]:
    """Run one trial again for each wording, so that an id or a time does not make one refusal look like many."""
    trials = {found.defect.refusal.template: found.trial for found in defects if found.defect.refusal}
    if not trials:
        return defects
    wait_for_second_run(time.monotonic())
    second_run, _ = _run_trials(pool, list(trials.values()), jobs, after_trial=lambda: None)
    refusals = {id(found.trial): found.defect.refusal for found in second_run if found.defect.refusal}
    merged = []
    for found in defects:
        refusal = found.defect.refusal
        if refusal and (again := refusals.get(id(trials[refusal.template]))):
            defect = structs.replace(found.defect, refusal=refusal.with_what_varies(again))
            found = structs.replace(found, defect=defect)
        merged.append(found)
    return merged


def _with_new_sandboxes(catalog: CatalogModel) -> CatalogModel:
    """Isolate every executor. Its `reset` undoes what examples do, and need not undo what a changed call does."""
    executors = {}
    for name, config in catalog.settings.executors.items():
        executors[name] = structs.replace(config, isolate="example")
    return structs.replace(catalog, settings=structs.replace(catalog.settings, executors=executors))
