"""Makes the report that a site's pages show. For each example that is its recording, else its live result."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from msgspec import structs

from refusals.catalog.model import CatalogModel
from refusals.executors.registry import forget_working_copy
from refusals.judge.claims import DESCRIPTIONS
from refusals.judge.comparison import shows_a_secret
from refusals.model.diagnostics import Finding, Problem, warning
from refusals.model.keys import as_data
from refusals.model.results import RedactedResult, Report, Result, ResultKey
from refusals.recordings.store import Recordings
from refusals.redaction import Redactor, for_catalog
from refusals.run.cases import Case, runnable, select, skipped_results
from refusals.run.second_run import with_what_varies
from refusals.run.watched_sources import WatchedSources


def site_report(catalog: CatalogModel, run_examples: bool, redactor: Redactor | None = None) -> Report:
    """Return the report for one build. Unless `run_examples` is true, it comes from the recordings alone.

    `redactor` is the catalog's, and learns the secrets of the run and of the recordings.
    """
    redactor = redactor or for_catalog(catalog)
    cases = select(catalog)
    recordings = Recordings(catalog, redactor=redactor)
    if run_examples:
        live = _run(catalog, cases, recordings)
    else:
        live = Report(tuple(map(redactor.result, skipped_results(cases))))
    findings = list(live.findings)
    if run_examples and not runnable(cases):
        message = "no example was run, so no page is verified"
        fix = "add an example that can run, or set the plugin's `verify: false`."
        findings.append(warning("nothing_ran", catalog.settings.where, message, fix))
    return _merge(recordings, live.results, findings)


class IncrementalVerifier:
    """Makes the report for each rebuild of `mkdocs serve`.

    It runs only the examples that changed, failed or have no result yet, and those whose tool changed. It never runs
    one on a server that we did not start.
    """

    def __init__(self) -> None:
        # For each entry's id, a value that changes whenever the entry or one of its executors does.
        self._fingerprints: dict[str, object] = {}
        self._live: dict[ResultKey, Result] = {}
        self.sources = WatchedSources()
        self._version_steps: dict[str, object] = {}
        # The executors whose tool has changed since we started, so that their recordings no longer count as passes.
        self._edited_tools: set[str] = set()
        self._last_redactor = Redactor()

    def report(self, catalog: CatalogModel, redactor: Redactor | None = None) -> Report:
        """Run what is due, and return the report for the whole catalog."""
        redactor = redactor or for_catalog(catalog)
        # The example that revealed a secret may not run again.
        redactor.continue_run_of(self._last_redactor)
        self._last_redactor = redactor
        recordings = Recordings(catalog, redactor=redactor)
        changed_ids = self._note_changes(catalog, recordings)
        changed_tools = self._note_changed_tools(catalog)
        for key in list(self._live):
            if key.executor in changed_tools or key.entry in changed_ids or key.entry not in catalog.entries:
                del self._live[key]
        cases = select(catalog)
        due = []
        for case in runnable(cases):
            case = _without_external_executors(catalog, case)
            if case.executors and (case.entry.id in changed_ids or self._lacks_a_pass(case, recordings)):
                due.append(case)
        with self.sources.running(catalog) as catalog_to_run:
            fresh = _run(catalog_to_run, due, recordings)
        for result in fresh.results or self._broken_results(due):
            self._live[result.key] = result
        # What was redacted before this run may hold a value that the run has revealed to be a secret.
        if due:
            recordings.current.update({key: redactor.result(result) for key, result in recordings.current.items()})
        live = [redactor.result(result) for result in (*self._live.values(), *skipped_results(cases))]
        return _merge(recordings, live, fresh.findings)

    def _note_changes(self, catalog: CatalogModel, recordings: Recordings) -> set[str]:
        """Return the ids of the entries that have changed since they were last seen."""
        changed_ids = set()
        for id, entry in catalog.entries.items():
            fingerprint = (entry.where.text, recordings.slots(entry))
            if id in self._fingerprints and self._fingerprints[id] != fingerprint:
                changed_ids.add(id)
            self._fingerprints[id] = fingerprint
        return changed_ids

    def _note_changed_tools(self, catalog: CatalogModel) -> set[str]:
        """Return the executors whose `sources` or whose `version` step have changed since they were last seen."""
        changed = self.sources.take_changes(catalog)
        configs = catalog.settings.executors.values()
        # A custom executor runs in this process, which still has its old code.
        if any(config.name in changed and not config.is_built_in for config in configs):
            forget_working_copy()
        for config in configs:
            step = as_data(config.version)
            if self._version_steps.setdefault(config.name, step) != step:
                changed.add(config.name)
                self._version_steps[config.name] = step
        self._edited_tools |= changed
        return changed

    def _broken_results(self, cases: Sequence[Case]) -> Iterator[Result]:
        """Stand in for a run that could not start, or the recordings would vouch for a tool that was edited."""
        for case in cases:
            for executor in self._edited_tools.intersection(case.executors):
                yield structs.replace(case.blank_result(executor), outcome="broken")

    def _lacks_a_pass(self, case: Case, recordings: Recordings) -> bool:
        """Tell whether the case has failed or has no result. A failure is run again, as the tool may be fixed."""
        for executor in case.executors:
            key = ResultKey(case.entry.id, case.index, executor)
            result = self._live.get(key)
            if result is None and executor not in self._edited_tools:
                result = recordings.current.get(key)
            if result is None or result.outcome != "passed":
                return True
        return False


def _without_external_executors(catalog: CatalogModel, case: Case) -> Case:
    configs = catalog.settings.executors
    return structs.replace(case, executors=tuple(name for name in case.executors if not configs[name].external))


def _run(catalog: CatalogModel, cases: Sequence[Case], recordings: Recordings) -> Report:
    if not cases:
        return Report()
    from refusals.run.verification import verify  # A build from recordings does not need this.

    run = partial(verify, catalog, redactor=recordings.redactor)
    try:
        report = run(cases)
        results = with_what_varies(catalog, report.results, recordings.differs, lambda wanted: run(wanted).results)
    except Problem as problem:
        return Report(findings=problem.findings)
    # The only warnings of a run are lint, which a build leaves to `refusals verify`.
    return Report(results, tuple(finding for finding in report.findings if finding.severity == "error"))


def _merge(recordings: Recordings, live: Sequence[RedactedResult], findings: Iterable[Finding]) -> Report:
    """Merge the results. A recording is preferred, so that the site's bytes stay the same, but hides no failure."""
    results = dict(recordings.current)
    for result in live:
        recorded = results.get(result.key)
        if recorded is None or result.outcome != "passed" or _is_superseded(recorded, result):
            results[result.key] = result
        else:
            results[result.key] = _no_more_than(recorded, result)
    return recordings.redactor.report(Report(tuple(results.values()), (*findings, *recordings.findings(live))))


def _is_superseded(recorded: Result, live: Result) -> bool:
    # A page that names the version that ran must show that version's replies.
    return (live.version, live.python_forms) != (recorded.version, recorded.python_forms) or shows_a_secret(
        recorded, live
    )


def _no_more_than(recorded: RedactedResult, live: Result) -> RedactedResult:
    """Take from a recording the claims that the tool no longer proves."""
    lost = set(recorded.checked) - set(live.checked)
    if not lost:
        return recorded
    checked = tuple(name for name in recorded.checked if name not in lost)
    unchecked = tuple(name for name in DESCRIPTIONS if name in recorded.unchecked or name in live.unchecked)
    return structs.replace(recorded, checked=checked, unchecked=unchecked)
