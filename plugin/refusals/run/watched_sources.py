"""Tells a development server, such as `mkdocs serve`, when a file of the catalog or of a tool has changed.

An example can read any file in the catalog's folder. So each one that we do not read ourselves is part of every tool.
"""

import contextlib
import glob
import os
import re
import sys
import tempfile
import threading
import time
from collections.abc import Collection, Iterable, Iterator
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.loader import FOLDERS, RECORDINGS_FOLDER, SETTINGS_FILES
from refusals.catalog.model import CatalogModel
from refusals.catalog.user_files import matching_files
from refusals.executors.worker.protocol import IMPORT_LOG_VARIABLE
from refusals.model.diagnostics import Problem
from refusals.run.bindings import module_paths

_IMPORT_STATEMENT = re.compile(r"(?:^|[:;])[ \t]*(?:from[ \t]+(?P<package>\w+)|import[ \t]+(?P<list>.+))", re.MULTILINE)
_FIRST_WORD_OF_ITEM = re.compile(r"(?:^|,)\s*(\w+)")
# Git, editors and caches write these all the time.
_UNWATCHED_NAME = re.compile(r"\.(git|venv|idea|DS_Store|\w*cache|#.*|.*\.sw[a-p])|__pycache__|#.*#|.*~")
# The catalog's own files. A change to one of these is found by comparing the entries.
_READ_BY_US = re.compile(rf"{'|'.join(SETTINGS_FILES)}|{RECORDINGS_FOLDER}/.*|({'|'.join(FOLDERS)})/.*\.(ya?ml|md)")
# A file that changes during this many runs in a row is written by the examples, which would otherwise run for ever.
_RUNS_THAT_SHOW_AN_OUTPUT = 3
_POLL_SECONDS = 0.25
# A very large tree is polled less often.
_MAX_SHARE_OF_A_CORE = 0.1


class _Stamp(NamedTuple):
    modified_ns: int
    # A program can put back an old time of modification, but not these two.
    status_changed_ns: int
    inode: int
    size: int

    @property
    def changed_ns(self) -> int:
        return max(self.modified_ns, self.status_changed_ns)


_Files = dict[str, _Stamp]


def _stamps(paths: Iterable[str]) -> _Files:
    files = {}
    for path in paths:
        # An editor may have just moved it away.
        with contextlib.suppress(OSError):
            status = os.stat(path)
            files[path] = _Stamp(status.st_mtime_ns, status.st_ctime_ns, status.st_ino, status.st_size)
    return files


def _files_under(folder: Path) -> Iterator[str]:
    """Yield every file, hidden ones too. A folder that is missing has none."""
    visited = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        # A symbolic link to a parent would make a loop.
        real_path = os.path.realpath(parent)
        if real_path in visited:
            folders.clear()
            continue
        visited.add(real_path)
        folders[:] = sorted(filterfalse(_UNWATCHED_NAME.fullmatch, folders))
        for name in filterfalse(_UNWATCHED_NAME.fullmatch, names):
            yield os.path.join(parent, name)


class _Snapshot(NamedTuple):
    """Some globs, and the files that they matched at one time. With no globs given, it has all of the folder."""

    folder: Path
    patterns: frozenset[str] | None
    files: _Files

    @classmethod
    def take(cls, folder: Path, patterns: Iterable[str] | None = None) -> "_Snapshot":
        if patterns is None:
            return cls(folder, None, _stamps(_files_under(folder)))
        patterns = frozenset(patterns)
        return cls(folder, patterns, _stamps(path for pattern in patterns for path in matching_files(pattern, folder)))

    def again(self) -> "_Snapshot":
        return self.take(self.folder, self.patterns)


class _CatalogFolder:
    """The files in a catalog's folder. It is watched by its path, so the folder may go and come back."""

    def __init__(self, path: Path) -> None:
        self.snapshot = _Snapshot.take(path)
        self._tool_files = self._tool_files_in(self.snapshot)
        # How many builds have found a change to the files that we do not read.
        self.edits = 0
        self._runs_in_a_row: dict[str, int] = {}

    def look(self, path: Path) -> None:
        self.snapshot = _Snapshot.take(path)
        tool_files = self._tool_files_in(self.snapshot)
        if tool_files != self._tool_files:
            self.edits += 1
        self._tool_files = tool_files

    def accept_outputs(self) -> None:
        """After a run, take what the examples wrote as seen. Any other change stays one, so that they run again."""
        now = self._tool_files_in(self.snapshot.again())
        changed = {path for path, _ in now.items() ^ self._tool_files.items()}
        # An output may have a new name each time, so a file that comes or goes counts for its folder.
        kept = now.keys() & self._tool_files.keys()
        places = {path if path in kept else os.path.dirname(path) for path in changed}
        self._runs_in_a_row = {place: self._runs_in_a_row.get(place, 0) + 1 for place in places}
        if places and min(self._runs_in_a_row.values()) >= _RUNS_THAT_SHOW_AN_OUTPUT:
            ours = {path: stamp for path, stamp in self.snapshot.files.items() if path not in self._tool_files}
            self.snapshot = self.snapshot._replace(files=ours | now)
            self._tool_files = now

    @staticmethod
    def _tool_files_in(snapshot: _Snapshot) -> _Files:
        start = len(os.path.join(snapshot.folder, ""))
        files = snapshot.files.items()
        return {path: stamp for path, stamp in files if not _READ_BY_US.fullmatch(path[start:].replace(os.sep, "/"))}


class WatchedSources:
    """The catalog's folder, and each executor's `sources`, or else the local modules that its Python target imports.

    Each build calls `look_at_catalog`, loads it, calls `take_changes`, and runs its examples inside `running`.
    """

    def __init__(self) -> None:
        self._catalog: _CatalogFolder | None = None
        self._edits_seen_by: dict[str, int] = {}
        self._snapshots: dict[str, _Snapshot] = {}
        # The settings with which each executor's imports were learnt.
        self._learnt_with: dict[str, object] = {}
        self.is_running_examples = False

    def look_at_catalog(self, folder: Path) -> None:
        """Note the catalog's files. This comes before they are read, so that no edit can fall between the two."""
        if self._catalog is None:
            self._catalog = _CatalogFolder(folder)
        else:
            self._catalog.look(folder)

    def as_built(self) -> list[_Snapshot]:
        """Return the watched files as the last build saw them. Any thread may call this."""
        snapshots = list(self._snapshots.copy().values())
        if self._catalog is not None:
            snapshots.append(self._catalog.snapshot)
        return snapshots

    def have_changed(self) -> bool:
        """Tell whether a file has changed, appeared or gone since the last build. Any thread may call this."""
        return any(snapshot.again() != snapshot for snapshot in self.as_built())

    def take_changes(self, catalog: CatalogModel) -> set[str]:
        """Return the executors whose files have changed since the last call."""
        changed = set()
        for name, old in self._snapshots.items():
            new = old.again()
            if new != old:
                changed.add(name)
                self._learnt_with.pop(name, None)
            self._snapshots[name] = new
        edits = self._catalog.edits if self._catalog else 0
        for name, config in catalog.settings.executors.items():
            # An executor may have been missing from the build that found the edit.
            if self._edits_seen_by.get(name, 0) != edits and not config.external:
                changed.add(name)
                self._edits_seen_by[name] = edits
            if config.external:
                self._snapshots.pop(name, None)
            elif not _watches_imports(config):
                self._learnt_with.pop(name, None)
                old_snapshot = self._snapshots.get(name)
                if old_snapshot is None or old_snapshot.patterns != frozenset(config.sources):
                    self._snapshots[name] = _Snapshot.take(catalog.folder, config.sources)
        return changed

    @contextlib.contextmanager
    def running(self, catalog: CatalogModel) -> Iterator[CatalogModel]:
        """Yield the catalog to run the examples of."""
        self.is_running_examples = True
        try:
            with self._learning_imports(catalog) as catalog_to_run:
                yield catalog_to_run
            if self._catalog is not None:
                self._catalog.accept_outputs()
        finally:
            self.is_running_examples = False

    @contextlib.contextmanager
    def _learning_imports(self, catalog: CatalogModel) -> Iterator[CatalogModel]:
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
        found = _patterns_for(config.python_source or "", files, module_paths(catalog))
        patterns = frozenset(found).union(old.patterns or ())
        if patterns == old.patterns:
            return
        new = _Snapshot.take(catalog.folder, patterns)
        # A file that was edited during the run is left out, so that it counts as changed.
        unedited = {path: stamp for path, stamp in new.files.items() if stamp.changed_ns < started_ns}
        self._snapshots[config.name] = new._replace(files=unedited | old.files)


class RebuildTrigger:
    """Writes to `folder` when a file of the catalog or of a tool has changed, until it is closed.

    A development server can watch that folder. It cannot watch globs, nor a folder that goes and comes back.
    """

    def __init__(self, sources: WatchedSources) -> None:
        self._sources = sources
        self._temporary = tempfile.TemporaryDirectory(prefix="refusals-sources-")
        self.folder = self._temporary.name
        self._closed = threading.Event()
        # The files as they were when we asked for a build that has not come yet. It may have failed before our turn.
        self._asked_for: list[_Snapshot] | None = None
        self._thread = threading.Thread(target=self._poll, daemon=True)
        self._thread.start()

    def note_build(self) -> None:
        """Note that a build has seen the changes so far, so that the next change asks for another."""
        self._asked_for = None

    def close(self) -> None:
        """Stop polling, and remove the watched folder."""
        self._closed.set()
        self._thread.join()
        self._temporary.cleanup()

    def _poll(self) -> None:
        # The server starts to watch our folder only after it has made us.
        pause = 1.0
        while not self._closed.wait(pause):
            started = time.thread_time()
            known = self._asked_for or self._sources.as_built()
            now = [snapshot.again() for snapshot in known]
            if now != known and not self._sources.is_running_examples:
                self._asked_for = now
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
    # A build from recordings does not need this.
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
