"""Tells a development server, such as `mkdocs serve`, when a tool's own files have changed."""

import contextlib
import glob
import os
import re
import sys
import tempfile
import threading
import time
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.model import CatalogModel
from refusals.catalog.user_files import matching_files
from refusals.executors.worker.protocol import IMPORT_LOG_VARIABLE
from refusals.model.diagnostics import Problem
from refusals.run.bindings import module_paths

_IMPORT_STATEMENT = re.compile(r"(?:^|[:;])[ \t]*(?:from[ \t]+(?P<package>\w+)|import[ \t]+(?P<list>.+))", re.MULTILINE)
_FIRST_WORD_OF_ITEM = re.compile(r"(?:^|,)\s*(\w+)")
_POLL_SECONDS = 0.5
# A glob over a very large tree is polled less often.
_MAX_SHARE_OF_A_CORE = 0.1


class _Stamp(NamedTuple):
    modified_ns: int
    size: int


class _Snapshot(NamedTuple):
    """Some globs, and the files that they matched at one time."""

    folder: Path
    patterns: frozenset[str]
    files: dict[str, _Stamp]

    @classmethod
    def take(cls, folder: Path, patterns: Iterable[str]) -> "_Snapshot":
        snapshot = cls(folder, frozenset(patterns), {})
        for pattern in snapshot.patterns:
            for path in matching_files(pattern, folder):
                # An editor may have just moved it away.
                with contextlib.suppress(OSError):
                    status = os.stat(path)
                    snapshot.files[path] = _Stamp(status.st_mtime_ns, status.st_size)
        return snapshot

    def is_out_of_date(self) -> bool:
        return self.take(self.folder, self.patterns).files != self.files


class WatchedSources:
    """The files of each executor's tool: its `sources`, or else the local modules that its Python target imports.

    Each build calls `take_changes`, and then runs its examples inside `learning_imports`.
    """

    def __init__(self) -> None:
        self._snapshots: dict[str, _Snapshot] = {}
        # The settings with which each executor's imports were learnt.
        self._learnt_with: dict[str, object] = {}

    def have_changed(self) -> bool:
        """Tell whether a file has changed, appeared or gone since `take_changes`. Any thread may call this."""
        return any(snapshot.is_out_of_date() for snapshot in self._snapshots.copy().values())

    def take_changes(self, catalog: CatalogModel) -> set[str]:
        """Return the executors whose files have changed since the last call."""
        changed = set()
        for name, old in self._snapshots.items():
            new = _Snapshot.take(old.folder, old.patterns)
            if new.files != old.files:
                changed.add(name)
                self._learnt_with.pop(name, None)
            self._snapshots[name] = new
        for name, config in catalog.settings.executors.items():
            if config.external:
                self._snapshots.pop(name, None)
            elif not _watches_imports(config):
                self._learnt_with.pop(name, None)
                old_snapshot = self._snapshots.get(name)
                if old_snapshot is None or old_snapshot.patterns != set(config.sources):
                    self._snapshots[name] = _Snapshot.take(catalog.folder, config.sources)
        return changed

    @contextlib.contextmanager
    def learning_imports(self, catalog: CatalogModel) -> Iterator[CatalogModel]:
        """Yield a catalog to run, and watch what its targets import. A target that the block does not run is loaded."""
        started_ns = time.time_ns()
        configs = [config for config in catalog.settings.executors.values() if _watches_imports(config)]
        with tempfile.TemporaryDirectory(prefix="refusals-imports-") as folder:
            logs = {config.name: Path(folder, str(number)) for number, config in enumerate(configs)}
            logging_catalog = catalog.with_executors(_logging_imports(config, logs[config.name]) for config in configs)
            yield logging_catalog
            for config in configs:
                log = logs[config.name]
                settings = (config.python_source, config.env, config.cwd)
                if not log.exists() and self._learnt_with.get(config.name) != settings:
                    _load_target(logging_catalog, config.name)
                self._learnt_with[config.name] = settings
                self._watch_imports(catalog, config, _logged_files(log), started_ns)

    def _watch_imports(self, catalog: CatalogModel, config: ExecutorConfig, files: set[str], started_ns: int) -> None:
        old = self._snapshots.get(config.name) or _Snapshot(catalog.folder, frozenset(), {})
        patterns = _patterns_for(config.python_source or "", files, module_paths(catalog))
        if patterns <= old.patterns:
            return
        new = _Snapshot.take(catalog.folder, old.patterns | patterns)
        # A file that was edited during the run is left out, so that it counts as changed.
        unedited = {path: stamp for path, stamp in new.files.items() if stamp.modified_ns < started_ns}
        self._snapshots[config.name] = new._replace(files=unedited | old.files)


class RebuildTrigger:
    """Writes to `folder` when a tool's file has changed, until it is closed.

    A development server can watch that folder. It cannot watch globs, nor files that do not exist yet.
    """

    def __init__(self, sources: WatchedSources) -> None:
        self._sources = sources
        self._temporary = tempfile.TemporaryDirectory(prefix="refusals-sources-")
        self.folder = self._temporary.name
        self._closed = threading.Event()
        self._was_asked = False
        self._thread = threading.Thread(target=self._poll, daemon=True)
        self._thread.start()

    def note_build(self) -> None:
        """Note that a build has seen the changes so far, so that the next change asks for another."""
        self._was_asked = False

    def close(self) -> None:
        """Stop polling, and remove the watched folder."""
        self._closed.set()
        self._thread.join()
        self._temporary.cleanup()

    def _poll(self) -> None:
        pause = _POLL_SECONDS
        while not self._closed.wait(pause):
            started = time.thread_time()
            if not self._was_asked and self._sources.have_changed():
                self._was_asked = True
                Path(self.folder, "changed").write_text(str(time.time_ns()))
            pause = max(_POLL_SECONDS, (time.thread_time() - started) / _MAX_SHARE_OF_A_CORE)


def _watches_imports(config: ExecutorConfig) -> bool:
    return bool(config.python_source) and "sources" not in config.where.keys and not config.external


def _logging_imports(config: ExecutorConfig, log: Path) -> ExecutorConfig:
    return structs.replace(config, env=config.env | {IMPORT_LOG_VARIABLE: str(log)})


def _logged_files(log: Path) -> set[str]:
    if not log.exists():
        return set()
    return {os.fsdecode(line) for line in log.read_bytes().splitlines()}


def _load_target(catalog: CatalogModel, executor: str) -> None:
    """Start the executor's tool and close it again, with no call."""
    # A build from recordings loads no executor.
    from refusals.run.process_state import open_pool

    config = catalog.settings.executors[executor]
    without_calls = structs.replace(config, setup=config.setup_before_start, reset=())
    catalog = catalog.with_executors([without_calls])
    # What was imported before a failure is still worth watching, and the examples report the failure when they run.
    with contextlib.suppress(Problem), open_pool(catalog) as pool, pool.session(executor, {}):
        pass


def _patterns_for(target: str, imported_files: Collection[str], folders: Collection[str]) -> set[str]:
    """Return globs for the files that were imported, and for those that a call may import later.

    Those are the rest of each imported package, and the modules in `folders` that an import statement names.
    """
    patterns = set()
    for file in imported_files:
        if os.path.basename(file) == "__init__.py":
            patterns.add(f"{glob.escape(os.path.dirname(file))}/**/*.py")
        else:
            patterns.add(glob.escape(file))
    seen_names = {"refusals", *sys.stdlib_module_names}
    seen_files = set(imported_files)
    names = {re.split("[.:]", target)[0], *_imported_names(seen_files)}
    while new_names := names - seen_names:
        seen_names |= new_names
        new_patterns = _module_patterns(new_names, folders)
        patterns |= new_patterns
        new_files = _Snapshot.take(Path(), new_patterns).files.keys() - seen_files
        seen_files |= new_files
        names = _imported_names(new_files)
    return patterns


def _module_patterns(names: Iterable[str], folders: Collection[str]) -> set[str]:
    patterns = set()
    for name in filter(str.isidentifier, names):
        for folder in folders:
            patterns.add(f"{glob.escape(folder)}/{name}.py")
            patterns.add(f"{glob.escape(folder)}/{name}/**/*.py")
    return patterns


def _imported_names(files: Iterable[str]) -> set[str]:
    """Return the top-level names in the files' import statements. A regex also reads a file with a syntax error."""
    names = set()
    for file in files:
        with contextlib.suppress(OSError):
            for statement in _IMPORT_STATEMENT.finditer(Path(file).read_text("utf-8", errors="replace")):
                names.update(_FIRST_WORD_OF_ITEM.findall(statement["package"] or statement["list"]))
    return names
