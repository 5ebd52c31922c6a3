"""Runs a probe: explores, sends the trials, confirms what it has found, and drafts entries."""

import time
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import structs

from refusals.authoring.probe.drafting import Cause, DraftWriter, causes_of
from refusals.authoring.probe.exploring.screening import Exploration, Explorer, Progress
from refusals.authoring.probe.findings import (
    DefectGroup,
    finding_for,
    group_defects,
    reading_effort,
    unused_ignores,
    without_ignored,
)
from refusals.authoring.probe.mutations import operation_name, with_offered_keys
from refusals.authoring.probe.plan import ProbePlan, Trial
from refusals.authoring.probe.trial import TrialDefect, run_trial
from refusals.catalog.model import CatalogModel
from refusals.model.calls import Step
from refusals.model.diagnostics import Finding, Problem
from refusals.redaction import Redactor
from refusals.run.own_servers import require_own_server
from refusals.run.pool import SessionPool
from refusals.run.process_state import in_parallel, open_pool
from refusals.run.second_run import wait_for_second_run
from refusals.run.session import Session

_CALLS_TO_CONFIRM_WITH = 2


class ProbeOptions(NamedTuple):
    """What the user has asked for."""

    seed: int
    limit: int
    jobs: int | None
    write: bool
    ignore: Sequence[str]


class Probe:
    """One probe. `run` fills in what it finds as it goes, so that all of it can still be reported after Ctrl-C."""

    def __init__(
        self, catalog: CatalogModel, plan: ProbePlan, redactor: Redactor, options: ProbeOptions, progress: Progress
    ) -> None:
        self.explorations: dict[str, Exploration] = {}
        self.causes: list[Cause] = []
        self.is_interrupted = False
        # The changed calls that `--limit` has left no room for.
        self.calls_not_sent = plan.possible_trials - len(plan.trials)
        self._catalog = _with_new_sandboxes(catalog)
        self._plan = plan
        self._redactor = redactor
        self._options = options
        self._progress = progress
        self._trials = list(plan.trials)
        # By the index of the trial.
        self._defects: dict[int, list[TrialDefect]] = {}
        self._messages: dict[int, str] = {}
        self._problems: list[Finding] = []
        self._groups: list[DefectGroup] | None = None
        self._writer: DraftWriter | None = None

    def run(self, executors_to_explore: Sequence[str]) -> None:
        """Do all the work. With `write`, finish the entry that has a refusal's code, or else draft a new one."""
        try:
            with open_pool(self._catalog, self._check_step, self._redactor) as pool:
                self._change_examples(pool)
                for executor in executors_to_explore:
                    self._explore(pool, executor)
                self._conclude(self._confirmed_groups(pool))
                if self._writer:
                    with self._progress("Drafting", len(self.causes)) as advance:
                        self._writer.write(pool, self._options.jobs, advance)
        except KeyboardInterrupt:
            self.is_interrupted = True
            if self._groups is None:
                self._conclude(group_defects(without_ignored(self._all_defects(), self._options.ignore)))
            if self._writer:
                self._writer.write_the_rest_unverified()

    @property
    def calls_sent(self) -> int:
        """The number of changed calls."""
        return len(self._defects) + sum(sum(found.calls_sent.values()) for found in self.explorations.values())

    @property
    def left_out(self) -> Counter[str]:
        """By executor, the number of calls that only `disposable` would allow."""
        counts = self._plan.left_out.copy()
        # The plan has counted the operations that have an example.
        steps = [step for entry in self._catalog.entries.values() for item in entry.examples for step in item.steps]
        for executor, found in self.explorations.items():
            counts[executor] += sum(not any(map(operation.is_called_by, steps)) for operation in found.left_out)
        return +counts

    def operations(self) -> dict[tuple[str, str], bool]:
        """Tell for each executor and operation whether it has a working call."""
        listed: dict[tuple[str, str], bool] = {}
        for executor, found in self.explorations.items():
            listed |= {(executor, operation.name): operation in found.working for operation in found.operations}
        for trial in self._plan.trials:
            if trial.executor not in self.explorations:
                listed[trial.executor, operation_name(trial.original_step)] = True
        return listed

    def findings(self) -> list[Finding]:
        """Return a diagnostic for each thing that was found."""
        outcomes = {id(group): cause.outcome for cause in self.causes for group in cause.groups}
        findings = list(self._problems)
        for group in self._groups or ():
            finding, outcome = finding_for(group), outcomes.get(id(group))
            if finding:
                findings.append(structs.replace(finding, fix=outcome.fix) if outcome else finding)
        return findings

    def unused_ignores(self) -> list[Finding]:
        """Return a warning for each `--ignore` that had no effect."""
        return list(unused_ignores(self._all_defects(), self._options.ignore))

    def _check_step(self, session: Session, step: Step) -> None:
        require_own_server(session, step)
        if session.config.name in self.explorations:
            self.explorations[session.config.name].require_harmless(session, step)

    def _explore(self, pool: SessionPool, executor: str) -> None:
        found = self.explorations[executor] = Exploration()
        try:
            Explorer(pool, executor, self._plan, found).explore(self._options.seed, self._options.jobs, self._progress)
        except Problem as problem:
            # A server may start only with the files of an example.
            if any(case.executors[0] == executor for case, _ in self._plan.passed):
                self._problems += [structs.replace(finding, severity="warning") for finding in problem.findings]
            else:
                self._problems += problem.findings

    def _change_examples(self, pool: SessionPool) -> None:
        """Send the planned trials, and then those that their refusals suggest."""
        self._run_trials(pool, "Changing examples", self._trials, self._defects, self._messages)
        offered = [
            structs.replace(trial, mutation=mutation)
            for index, trial in enumerate(self._trials)
            for mutation in with_offered_keys(trial.mutation, self._messages.get(index, ""), self._options.seed)
        ]
        room = self._options.limit - len(self._trials)
        self.calls_not_sent += len(offered[room:])
        self._trials += offered[:room]
        self._run_trials(pool, "Trying the keys that it offers", self._trials, self._defects, self._messages)
        self._learn_what_varies(pool)

    def _run_trials(
        self,
        pool: SessionPool,
        label: str,
        trials: Sequence[Trial],
        defects: dict[int, list[TrialDefect]],
        messages: dict[int, str],
    ) -> None:
        """Run each trial that has no `defects` yet, in a sandbox of its own."""
        batches = [[index] for index in range(len(trials)) if index not in defects]
        with self._progress(label, len(batches)) as advance:

            def run_batch(indexes: list[int]) -> None:
                (index,) = indexes
                try:
                    defects[index], messages[index] = run_trial(pool, trials[index])
                except Problem as problem:
                    defects[index] = []
                    # A setup that we have guessed is no fault of the user's.
                    if not trials[index].is_explored:
                        self._problems += problem.findings
                advance()

            in_parallel(pool, run_batch, batches, self._options.jobs)

    def _learn_what_varies(self, pool: SessionPool) -> None:
        """Run one trial again for each wording, so that an id or a time does not make one refusal look like many."""
        defects = without_ignored(self._of_examples(), self._options.ignore)
        trials = {found.defect.refusal.template: found.trial for found in defects if found.defect.refusal}
        if not trials:
            return
        wait_for_second_run(time.monotonic())
        second_run: dict[int, list[TrialDefect]] = {}
        self._run_trials(pool, "Repeating", list(trials.values()), second_run, {})
        again = {
            template: found.defect.refusal
            for index, template in enumerate(trials)
            for found in second_run[index]
            if found.defect.refusal
        }
        for of_one_trial in self._defects.values():
            for index, found in enumerate(of_one_trial):
                refusal = found.defect.refusal
                if refusal and refusal.template in again:
                    defect = structs.replace(found.defect, refusal=refusal.with_what_varies(again[refusal.template]))
                    of_one_trial[index] = structs.replace(found, defect=defect)

    def _confirmed_groups(self, pool: SessionPool) -> list[DefectGroup]:
        """Group the defects. One that only a running tool has shown must show again, alone in a new sandbox."""
        groups = group_defects(without_ignored(self._all_defects(), self._options.ignore))
        in_doubt = [group for group in groups if group.members[0].trial.is_explored]
        too_many = in_doubt[self._options.limit :]
        self.calls_not_sent += len(too_many)
        in_doubt = in_doubt[: self._options.limit]
        for _ in range(_CALLS_TO_CONFIRM_WITH):
            asked = [group for group in in_doubt if group.members]
            alone: dict[int, list[TrialDefect]] = {}
            self._run_trials(pool, "Confirming", [group.members[0].trial for group in asked], alone, {})
            for index, group in enumerate(asked):
                if group.confirm_first(alone[index]):
                    in_doubt = [other for other in in_doubt if other is not group]
        unconfirmed = set(map(id, in_doubt + too_many))
        return [group for group in groups if id(group) not in unconfirmed]

    def _conclude(self, groups: list[DefectGroup]) -> None:
        self.causes = causes_of(groups)
        if self._options.write:
            self._writer = DraftWriter(self._catalog, self._redactor, self.causes)
        self._groups = groups

    def _of_examples(self) -> list[TrialDefect]:
        return [found for _, defects in sorted(self._defects.copy().items()) for found in defects]

    def _all_defects(self) -> list[TrialDefect]:
        defects = self._of_examples()
        for found in self.explorations.values():
            suspects = [item for operation in found.operations for item in found.suspects.get(operation.name, ())]
            defects += sorted(suspects, key=reading_effort)
        return defects


def _with_new_sandboxes(catalog: CatalogModel) -> CatalogModel:
    """Isolate every executor. Its `reset` undoes what examples do, and need not undo what a changed call does."""
    executors = {}
    for name, config in catalog.settings.executors.items():
        executors[name] = structs.replace(config, isolate="example")
    return structs.replace(catalog, settings=structs.replace(catalog.settings, executors=executors))
