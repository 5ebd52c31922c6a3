"""The report that a site's pages are made from: the current recording, else the live result, else nothing."""

from collections.abc import Iterable, Sequence

from msgspec import structs

from refusals.catalog.model import CatalogModel
from refusals.diagnostics import Finding, Problem, in_order, warning
from refusals.recordings.store import Key, Recordings, key_of
from refusals.results import Report, Result
from refusals.verify.cases import Case, runnable, select


def site_report(catalog: CatalogModel, run: bool) -> Report:
    cases = select(catalog)
    live = _played(catalog, cases if run else _skipped(cases))
    findings = list(live.findings)
    if run and not runnable(cases):
        fix = "add an example that can run, or set the plugin's `verify: false`."
        findings.append(
            warning("nothing_ran", catalog.settings.where, "no example was run, so no page is verified", fix)
        )
    return _merged(Recordings(catalog), live.results, findings)


class IncrementalVerifier:
    """For `mkdocs serve`: runs only what changed or has no recording, and never on a server that we did not start."""

    def __init__(self) -> None:
        self._states: dict[str, object] = {}
        self._live: dict[Key, Result] = {}

    def report(self, catalog: CatalogModel) -> Report:
        recordings = Recordings(catalog)
        states = {id: (entry.where.text, recordings.slots(entry)) for id, entry in catalog.entries.items()}
        changed = {id for id, state in states.items() if self._states.get(id, state) != state}
        self._states |= states
        self._live = {key: result for key, result in self._live.items() if key[0] in states and key[0] not in changed}
        failing = {key for key, result in self._live.items() if result.outcome != "passed"}
        ours = {name for name, config in catalog.settings.executors.items() if not config.external}
        cases, due = select(catalog), []
        for case in runnable(cases):
            executors = tuple(name for name in case.executors if name in ours)
            keys = [(case.entry.id, case.index, name) for name in executors]
            # A failure is tried again on each rebuild, since it may be the tool that was mended.
            unknown = any(key in failing or (key not in self._live and key not in recordings.current) for key in keys)
            if executors and (unknown or case.entry.id in changed):
                due.append(structs.replace(case, executors=executors))
        played = _played(catalog, due)
        self._live |= {key_of(result): result for result in played.results}
        results = [*self._live.values(), *_played(catalog, _skipped(cases)).results]
        return _merged(recordings, results, played.findings)


def _skipped(cases: Sequence[Case]) -> list[Case]:
    return [case for case in cases if case.example.skip]


def _played(catalog: CatalogModel, cases: Sequence[Case]) -> Report:
    if not cases:
        return Report()
    from refusals.verify.run import verify  # A build from recordings loads no executor.

    try:
        report = verify(catalog, cases)
    except Problem as problem:
        return Report(findings=problem.findings)
    # The only warnings of a play are lint, which a build leaves to `refusals verify`.
    return structs.replace(report, findings=tuple(found for found in report.findings if found.severity == "error"))


def _merged(recordings: Recordings, live: Sequence[Result], findings: Iterable[Finding]) -> Report:
    shown = dict(recordings.current)
    for result in live:
        # A recording never hides a failure.
        if result.outcome != "passed" or key_of(result) not in shown:
            shown[key_of(result)] = result
    return Report(tuple(shown.values()), tuple(in_order((*findings, *recordings.findings(live)))))
