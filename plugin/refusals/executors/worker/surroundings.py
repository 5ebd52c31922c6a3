"""Notices when preloading may change what a target does.

A library may read the environment or look for a file as it is imported. In a new Python, it would see what the target
has set by then, and the sandbox's files. In a worker, it has seen neither.
"""

import os
import sys
from typing import Any

from refusals.executors.worker.imports import is_imported_by_a_users_function, is_importing_a_library, loaded_libraries
from refusals.executors.worker.preloading import PreloadRecord
from refusals.executors.worker.protocol import Libraries, ModuleFiles

_CHANGE_EVENTS = frozenset({"os.putenv", "os.unsetenv", "os.chdir"})
# Stands for the working folder among the names of variables. No variable's name has this sign.
_WORKING_FOLDER = "="


class Surroundings:
    """Watches the environment and the working folder of one sandbox's process.

    If the preloaded libraries may have missed something, it makes the file `stale_mark`. A message would be lost if the
    process is killed.
    """

    def __init__(self, preloaded: PreloadRecord, user_package: str, stale_mark: str) -> None:
        # True while the target, or the user's app, is being loaded. That is the same for every example.
        self.is_loading = True
        self._imported_by_calls: set[str] = set()
        self._changes: set[str] = set()
        self._preloaded = preloaded
        self._user_package = user_package
        self._stale_mark = stale_mark
        self._libraries_before_change: ModuleFiles | None = None

    def watch(self) -> None:
        """Start to watch. Call this in the sandbox's working folder, before any of the user's code runs."""
        sys.addaudithook(self._on_audit_event)
        # Once a worker has the target's libraries, no child is asked for a report.
        if self._preloaded.expected_changes is None:
            sys.meta_path.insert(0, self)
        self.check_files()

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        """As an import hook, note the modules that only some examples may import, and find none."""
        if not self.is_loading and is_imported_by_a_users_function(self._user_package):
            self._imported_by_calls.add(name)

    def check_files(self) -> None:
        """Make the mark if there is now a file that a preloaded library has looked for."""
        if any(map(os.path.lexists, self._preloaded.paths_looked_for)):
            self._mark_as_stale()

    def report(self) -> Libraries:
        """Return what a worker may preload for this target."""
        earlier = {}
        later = {}
        for name, file in loaded_libraries(self._user_package).items():
            # It would hide a missing import in another tool, and that tool may first change what it reads.
            if name in self._imported_by_calls:
                continue
            if self._libraries_before_change is None or name in self._libraries_before_change:
                earlier[name] = file
            elif _WORKING_FOLDER not in self._changes:
                later[name] = file
        return Libraries(type="libraries", files=earlier, later_files=later, changes=list(self._changes))

    def _mark_as_stale(self) -> None:
        os.close(os.open(self._stale_mark, os.O_WRONLY | os.O_CREAT))

    def _on_audit_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _CHANGE_EVENTS:
            return
        name = _what_changes(event, arguments)
        # What a library does as it is imported, it also does in the worker.
        if name is None or is_importing_a_library(self._user_package):
            return
        if self._libraries_before_change is None:
            self._libraries_before_change = loaded_libraries(self._user_package)
        self._changes.add(name)
        expected = self._preloaded.expected_changes
        if expected is not None and name not in expected:
            self._mark_as_stale()


def _what_changes(event: str, arguments: tuple[Any, ...]) -> str | None:
    if event == "os.chdir":
        return _WORKING_FOLDER
    name = os.fsdecode(arguments[0])
    if event == "os.putenv" and os.environ.get(name) == os.fsdecode(arguments[1]):
        return None
    return name
