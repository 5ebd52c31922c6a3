"""Imports libraries before the fork, without letting one sandbox share any state with another.

That is safe only if importing them has no effect outside memory. `surroundings` checks that they have not missed
anything in a sandbox.
"""

import contextlib
import functools
import importlib
import os
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

from refusals.executors.worker.imports import is_importing_third_party, loaded_libraries, module_being_imported
from refusals.executors.worker.protocol import Preload

# The starts of the names of audit events that reach outside the process. The event `open` is judged by its arguments.
_EXTERNAL_EVENTS = ("sqlite3.connect", "socket.connect", "subprocess.Popen", "tempfile.", "os.mkdir", "mmap.")
_LISTING_EVENTS = ("os.listdir", "os.scandir")
# This module keeps the working folder only to find the source lines of a traceback. The MCP SDK imports it.
_HARMLESS_GETCWD = "rich"


class PreloadRecord:
    """What the libraries that a worker has preloaded may depend on."""

    def __init__(self) -> None:
        # Paths that mean another file in each sandbox, such as `.env` and `~/.netrc`.
        self.paths_looked_for: set[str] = set()
        # What the target is known to change only after it has imported them. None if no change can matter.
        self.expected_changes: list[str] | None = None


def preload(request: Preload, record: PreloadRecord, run_folder: str) -> bool:
    """Import libraries, and tell whether children can inherit them without sharing any state."""
    record.expected_changes = request["expected_changes"]
    modules_before = set(sys.modules)
    with _recording_side_effects(run_folder) as side_effects, _recording_paths(record.paths_looked_for, run_folder):
        open_files_before = _count_open_files()
        failed = _import_each(request["libraries"])
        with _recording_readers(request["expected_changes"] or ()) as readers:
            failed |= _import_each(request["later_libraries"])
    loaded = loaded_libraries(request["user_package"])
    # A module that has failed, perhaps for lack of a variable, is imported again by each child.
    if not readers.isdisjoint(loaded):
        return False
    # A package that is imported again would not get the modules that its first import has left.
    if any(name.rpartition(".")[0] in failed for name in loaded):
        return False
    # The target may have chosen another copy through `sys.path`, or have put a stand-in into `sys.modules`.
    # Our own module is asked for before any child has reported its file.
    for name, file in (request["libraries"] | request["later_libraries"]).items():
        if name in loaded and loaded[name] != file and not name.startswith("refusals."):
            return False
    user_modules = set(sys.modules) - modules_before - set(loaded)
    # `multiprocessing` gives the worker's own main module this second name.
    user_modules.discard("__mp_main__")
    started_a_thread = len(sys._current_frames()) > 1
    if side_effects or user_modules or started_a_thread:
        return False
    return _count_open_files() == open_files_before


def _import_each(names: Iterable[str]) -> set[str]:
    """Import these modules, and return the names of those that have failed."""
    failed = set()
    for name in names:
        try:
            importlib.import_module(name)
        except Exception:
            failed.add(name)
    return failed - sys.modules.keys()


def _count_open_files() -> int:
    return len(os.listdir("/dev/fd"))


@contextlib.contextmanager
def _recording_side_effects(run_folder: str) -> Iterator[list[str]]:
    """Yield a list, which gets the name of each thing that an import in the block does outside memory."""
    side_effects: list[str] = []
    is_recording = True
    real_getcwd = os.getcwd

    def on_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
        if is_recording and _is_side_effect(event, arguments, run_folder) and is_importing_third_party():
            side_effects.append(event)

    # A library that remembers the working folder would use the worker's, and not the sandbox's. No audit event says so.
    def getcwd() -> str:
        is_harmless = sys._getframe(1).f_globals.get("__name__") == _HARMLESS_GETCWD
        if is_recording and not is_harmless and is_importing_third_party():
            side_effects.append("getcwd")
        return real_getcwd()

    os.getcwd = getcwd
    # An audit hook cannot be removed, so it is switched off instead.
    sys.addaudithook(on_audit_event)
    try:
        yield side_effects
    finally:
        is_recording = False
        os.getcwd = real_getcwd


class _PathRecorder:
    """Stands in for a function of `os`. Unlike a Python function, it does not become a method if a class keeps it."""

    def __init__(self, function: Callable[..., Any], paths: set[str], run_folder: str) -> None:
        self._function = function
        self._run_folder = run_folder
        self._paths = paths
        # A library may read its name.
        functools.update_wrapper(self, function)

    def __call__(self, path: Any, *arguments: Any, **options: Any) -> Any:
        if isinstance(path, str | bytes | os.PathLike):
            name = os.fsdecode(path)
            if _depends_on_sandbox(name, self._run_folder) and is_importing_third_party():
                self._paths.add(name)
        return self._function(path, *arguments, **options)


@contextlib.contextmanager
def _recording_paths(paths: set[str], run_folder: str) -> Iterator[None]:
    """Add to `paths` each one in a sandbox that an import in the block looks for. No audit event says so."""
    originals = {name: getattr(os, name) for name in ("stat", "lstat", "access")}
    for name, original in originals.items():
        recorder = _PathRecorder(original, paths, run_folder)
        setattr(os, name, recorder)
        # Modules such as `shutil` ask these sets what a function can do.
        for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks, os.supports_effective_ids):
            if original in able:
                able.add(recorder)
    try:
        yield
    finally:
        vars(os).update(originals)


@contextlib.contextmanager
def _recording_readers(variables: Collection[str]) -> Iterator[set[str]]:
    """Yield a set, which gets the name of each module whose import reads one of these variables, or lists them all."""
    readers: set[str] = set()
    # Every way to read `os.environ` or `os.environb` ends in one of these two methods.
    environ_class: Any = type(os.environ)
    real_get, real_list = environ_class.__getitem__, environ_class.__iter__

    def note_reader() -> None:
        module = module_being_imported()
        if module is not None:
            readers.add(module["__name__"])

    def get(environ: Any, name: str | bytes) -> Any:
        if os.fsdecode(name) in variables:
            note_reader()
        return real_get(environ, name)

    def list_names(environ: Any) -> Any:
        note_reader()
        return real_list(environ)

    environ_class.__getitem__, environ_class.__iter__ = get, list_names
    try:
        yield readers
    finally:
        environ_class.__getitem__, environ_class.__iter__ = real_get, real_list


def _is_side_effect(event: str, arguments: tuple[Any, ...], run_folder: str) -> bool:
    if event not in ("open", *_LISTING_EVENTS) and not event.startswith(_EXTERNAL_EVENTS):
        return False
    path = str(arguments[0]) if arguments else ""
    # Python writes its own bytecode cache. A number is a file descriptor that is already open.
    if "__pycache__" in path or path.isdigit():
        return False
    if event in _LISTING_EVENTS:
        return _depends_on_sandbox(path, run_folder)
    if event != "open":
        return True
    flags = arguments[2]
    is_write = bool(flags & (os.O_WRONLY | os.O_RDWR))
    return is_write or _depends_on_sandbox(path, run_folder)


def _depends_on_sandbox(path: str, run_folder: str) -> bool:
    """A relative path means another file in each sandbox. So does one in the home, which is in the run's folder."""
    return not os.path.isabs(path) or path.startswith(run_folder + os.sep)
