"""Collects each example of a catalog as a pytest test, and runs it."""

import contextlib
import re
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pytest
from filelock import FileLock

from refusals.catalog.loader import FOLDERS
from refusals.catalog.user_files import reporting_file_errors
from refusals.model.diagnostics import Finding, Problem, as_text
from refusals.model.results import RedactedResult
from refusals.recordings.store import Recordings
from refusals.redaction import for_catalog
from refusals.run.cases import Case, select
from refusals.run.pool import SessionPool
from refusals.run.preflight import load_checked
from refusals.run.process_state import sigterm_raises, silenced_output
from refusals.run.second_run import with_what_varies
from refusals.run.verification import revealing_cases, run_case, usable_executors

_NOT_A_WORD = re.compile(r"\W+")
_MAX_TITLE_LENGTH = 60


class CatalogPlugin:
    """The pytest hooks for one catalog. It also holds the sessions that the catalog's tests share."""

    def __init__(self, config: pytest.Config, folder: Path) -> None:
        self._config = config
        self._folder = folder
        try:
            with reporting_file_errors():
                self._catalog, findings = load_checked(folder)
        except Problem as problem:
            raise pytest.UsageError(f"--refusals: {problem.findings[0].message}") from None
        # A catalog with errors has no tests. The first of its files that pytest collects reports them all.
        self._redactor = for_catalog(self._catalog)
        self.errors = self._errors_in(findings)
        self.errors_were_reported = False
        self._cases_by_file: dict[Path, list[Case]] = {}
        for case in select(self._catalog):
            self._cases_by_file.setdefault(folder / case.entry.path, []).append(case)
        self._is_xdist_worker = hasattr(config, "workerinput")
        # Made for the first test that runs.
        self._pool: SessionPool | None = None
        self._signal_handling = contextlib.ExitStack()
        # The examples whose secrets the redactor knows.
        self._cases_run: list[Case] = []

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """Make pytest enter each folder that holds entries. By default it silently skips `build`, `dist` and others."""
        path = collection_path.resolve()
        if self._may_hold_entries(path) and path.is_dir() and not self._is_ignored_by_user(path):
            return False
        # None leaves the decision to pytest.
        return None

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> "EntryFile | None":
        """Collect a file that has examples. If the catalog has errors, collect any of its files, to report them."""
        path = file_path
        if not path.is_relative_to(self._folder):
            # pytest may have reached the catalog through a symbolic link.
            path = path.resolve()
        cases = self._cases_by_file.get(path, [])
        if cases or (self.errors and path.is_relative_to(self._folder)):
            return EntryFile.from_parent(parent, path=file_path, plugin=self, cases=cases)
        return None

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        """Stop all servers together. pytest also calls this when it ends a run early by itself, with a subclass."""
        if self._pool is not None and excinfo.type is KeyboardInterrupt:
            # A second Ctrl-C only ends the wait.
            with contextlib.suppress(KeyboardInterrupt):
                self._pool.supervisor.interrupt()

    def pytest_sessionfinish(self) -> None:
        """Stop all that the examples started."""
        self._close_pool()

    def run_example(self, case: Case) -> None:
        """Run one example. Raises `Problem` if it fails, and warns if its recording is out of date."""
        recordings = Recordings(self._catalog, [case.entry], self._redactor)
        results = with_what_varies(self._catalog, self._run(case), recordings.differs, self._run_on_new_tools)
        findings = [finding for result in results for finding in result.findings if finding.severity == "error"]
        findings = findings or list(recordings.findings(results))
        if any(finding.details for finding in findings):
            # They show a reply, which may repeat a secret that only a later test would reveal.
            executors = usable_executors(self._catalog, case.executors, None)
            for other in revealing_cases(
                self._catalog, self._redactor, executors, besides=self._cases_run, with_unrecorded=False
            ):
                self._run(other)
        errors = self._errors_in(findings)
        if errors:
            # Several executors may fail in the same way.
            raise Problem(*dict.fromkeys(errors))
        for finding in findings:
            text = as_text(self._redactor.finding(finding))
            if finding.severity == "warning":
                warnings.warn(text, stacklevel=1)
            else:
                print(text)

    def _run(self, case: Case) -> list[RedactedResult]:
        if self._pool is None:
            self._pool = SessionPool(
                self._catalog, shared_between_processes=self._is_xdist_worker, redactor=self._redactor
            )
            if any(config.start or config.services for config in self._catalog.settings.executors.values()):
                # Otherwise pytest would end before its servers. It takes `SystemExit` for a failure of one test.
                self._signal_handling.enter_context(sigterm_raises(KeyboardInterrupt("SIGTERM")))
        self._cases_run.append(case)
        with self._lock_for(case, self._pool), silenced_output():
            return run_case(self._pool, case)

    def _run_on_new_tools(self, cases: list[Case]) -> list[RedactedResult]:
        self._close_pool()
        return [result for case in cases for result in self._run(case)]

    def _close_pool(self) -> None:
        if self._pool is not None:
            with self._signal_handling, silenced_output():
                self._pool.close()
            self._pool = None

    def _errors_in(self, findings: Iterable[Finding]) -> list[Finding]:
        return [self._redactor.finding(finding) for finding in findings if finding.severity == "error"]

    def _may_hold_entries(self, path: Path) -> bool:
        if self._folder.is_relative_to(path):
            return True
        return any(path.is_relative_to(self._folder / name) for name in FOLDERS)

    def _is_ignored_by_user(self, path: Path) -> bool:
        ignored_paths = self._config.getoption("ignore") or ()
        return any(path.is_relative_to(Path(ignored).resolve()) for ignored in ignored_paths)

    def _lock_for(self, case: Case, pool: SessionPool) -> contextlib.AbstractContextManager[object]:
        """Return a lock that all pytest-xdist workers share, if the example must not run at the same time as others."""
        if self._is_xdist_worker and any(pool.runs_serially(executor) for executor in case.executors):
            # Each worker's base folder is inside the run's.
            run_folder = Path(self._config.option.basetemp).parent
            return FileLock(run_folder / "refusals.lock")
        return contextlib.nullcontext()


class EntryFile(pytest.File):
    """An entry's file in pytest's tree of tests."""

    def __init__(self, *, plugin: CatalogPlugin, cases: list[Case], **node_options: Any) -> None:
        super().__init__(**node_options)
        self._plugin = plugin
        self._cases = cases

    def collect(self) -> Iterator["ExampleItem"]:
        """Yield a test for each example, or report the catalog's errors."""
        plugin = self._plugin
        if not plugin.errors:
            for case in self._cases:
                yield ExampleItem.from_parent(self, name=_test_name(case), plugin=plugin, case=case)
        elif not plugin.errors_were_reported:
            plugin.errors_were_reported = True
            raise self.CollectError(str(Problem(*plugin.errors)))


class ExampleItem(pytest.Item):
    """The test for one example. It has the marker `refusals`, and `-k` matches its entry's tags."""

    def __init__(self, *, plugin: CatalogPlugin, case: Case, **node_options: Any) -> None:
        super().__init__(**node_options)
        self._plugin = plugin
        self._case = case
        self.extra_keyword_matches.update(case.entry.tags)
        self.add_marker("refusals")
        if case.example.skip:
            self.add_marker(pytest.mark.skip(reason=case.example.skip))

    def runtest(self) -> None:
        """Run the example."""
        self._plugin.run_example(self._case)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        """Show a failed example as its diagnostics."""
        # No traceback: with --showlocals, its frames would show what we redact.
        if isinstance(excinfo.value, Problem):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        """Return the example's file, its line counted from 0, and the heading for a failure."""
        line = self._case.example.where.line or 1
        return self.path, line - 1, f"example {self.name}"


def _test_name(case: Case) -> str:
    """Return a name such as `refusal.not_found[0-a-missing-file]`."""
    label = str(case.index or 0)
    title = _NOT_A_WORD.sub("-", case.example.title or "").strip("-").lower()
    if title:
        label += "-" + title[:_MAX_TITLE_LENGTH]
    return f"{case.entry.id}[{label}]"
