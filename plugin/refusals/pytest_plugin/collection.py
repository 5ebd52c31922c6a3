"""Collects each example of a catalog as a pytest test."""

import contextlib
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from filelock import FileLock

from refusals.catalog.loader import FOLDERS, NoCatalog
from refusals.diagnostics import Problem, as_text
from refusals.recordings.store import Recordings
from refusals.verify.cases import Case, select
from refusals.verify.parallel import silenced_output
from refusals.verify.pool import SessionPool
from refusals.verify.preflight import load_checked
from refusals.verify.run import run_case


class Collection:
    """The plugin for one catalog."""

    def __init__(self, config: pytest.Config, folder: Path, always: bool) -> None:
        self.config, self.folder = config, folder
        try:
            self.catalog, findings = load_checked(folder)
        except NoCatalog as problem:
            raise pytest.UsageError(f"--refusals: {problem.findings[0].message}") from None
        self.errors = [finding for finding in findings if finding.severity == "error"]
        self.told = False
        self.cases: dict[Path, list[Case]] = {}
        for case in select(self.catalog):
            self.cases.setdefault(folder / case.entry.path, []).append(case)
        self.pool: SessionPool | None = None
        named = [(config.invocation_params.dir / argument.partition("::")[0]).resolve() for argument in config.args]
        if always and not any(path.is_relative_to(folder) for path in named):
            config.args.append(str(folder))

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """A folder called `build` or `dist` would hide its examples without a word."""
        path = collection_path.resolve()
        holds_entries = any(path.is_relative_to(self.folder / name) for name in FOLDERS) or self.folder.is_relative_to(
            path
        )
        ignored = (Path(name).resolve() for name in self.config.getoption("ignore") or ())
        return False if holds_entries and path.is_dir() and not any(map(path.is_relative_to, ignored)) else None

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> "EntryFile | None":
        path = file_path if file_path.is_relative_to(self.folder) else file_path.resolve()
        if path in self.cases or (self.errors and path.is_relative_to(self.folder)):
            return EntryFile.from_parent(parent, path=file_path, collection=self, cases=self.cases.get(path, []))
        return None

    def pytest_sessionfinish(self) -> None:
        if self.pool:
            with silenced_output():
                self.pool.close()

    def play(self, case: Case) -> None:
        in_worker = hasattr(self.config, "workerinput")
        self.pool = self.pool or SessionPool(self.catalog, one_of_many=in_worker)
        turn: Any = contextlib.nullcontext()
        if in_worker and any(map(self.pool.runs_serially, case.executors)):
            # Each pytest-xdist worker's base folder lies in the run's.
            turn = FileLock(Path(self.config.option.basetemp).parent / "refusals.lock")
        with turn, silenced_output():
            results = run_case(self.pool, case)
        if errors := [found for result in results for found in result.findings if found.severity == "error"]:
            raise Problem(*dict.fromkeys(errors))
        for finding in Recordings(self.catalog, [case.entry]).findings(results):
            warnings.warn(as_text(finding), stacklevel=1)


class EntryFile(pytest.File):
    def __init__(self, *, collection: Collection, cases: list[Case], **node: Any) -> None:
        super().__init__(**node)
        self.collection, self.cases = collection, cases

    def collect(self) -> Iterator["ExampleItem"]:
        if self.collection.errors and not self.collection.told:
            self.collection.told = True
            raise self.CollectError(str(Problem(*self.collection.errors)))
        for case in () if self.collection.errors else self.cases:
            title = re.sub(r"\W+", "-", case.example.title or "").strip("-").lower()[:60]
            label = "-".join(filter(None, (str(case.index or 0), title)))
            yield ExampleItem.from_parent(self, name=f"{case.entry.id}[{label}]", collection=self.collection, case=case)


class ExampleItem(pytest.Item):
    def __init__(self, *, collection: Collection, case: Case, **node: Any) -> None:
        super().__init__(**node)
        self.collection, self.case = collection, case
        self.extra_keyword_matches.update(case.entry.tags)
        self.add_marker("refusals")
        if case.example.skip:
            self.add_marker(pytest.mark.skip(reason=case.example.skip))

    def runtest(self) -> None:
        self.collection.play(self.case)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        # No traceback: with --showlocals, its frames would show what we redact.
        return str(excinfo.value) if isinstance(excinfo.value, Problem) else super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, (self.case.example.where.line or 1) - 1, f"example {self.name}"
