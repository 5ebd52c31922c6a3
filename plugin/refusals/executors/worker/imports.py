"""Makes imports quick without letting one sandbox share any state with another.

The user's own modules are run again in each child. Only libraries are loaded before the fork, and only if importing
them has no effect outside memory. `surroundings` checks that they have not missed anything in a sandbox.
"""

import contextlib
import functools
import importlib
import marshal
import os
import sys
import types
from collections.abc import Callable, Iterator
from importlib.machinery import SourceFileLoader
from importlib.util import source_hash
from typing import Any

from refusals.atomic_write import write_atomically
from refusals.executors.worker.protocol import ModuleFiles
from refusals.executors.worker.working_copy import WorkingCopyFinder, file_of, forget_modules

_STDLIB_FOLDER = os.path.dirname(os.__file__) + os.sep
_REFUSALS_FOLDER = os.path.dirname(sys.modules["refusals"].__file__ or "") + os.sep
# The starts of the names of audit events that reach outside the process. The event `open` is judged by its arguments.
_EXTERNAL_EVENTS = ("sqlite3.connect", "socket.connect", "subprocess.Popen", "tempfile.", "os.mkdir", "mmap.")
_LISTING_EVENTS = ("os.listdir", "os.scandir")
# This module keeps the working folder only to find the source lines of a traceback. The MCP SDK imports it.
_HARMLESS_GETCWD = "rich"
# The folders of the user's working copy, each with a separator at its end.
_working_folders: list[str] = []


class PreloadRecord:
    """What the libraries that a worker has preloaded may depend on."""

    def __init__(self) -> None:
        # Relative paths, such as `.env`.
        self.paths_looked_for: set[str] = set()
        # What the target is known to change only after it has imported them. None if no change can matter.
        self.expected_changes: list[str] | None = None


def use_working_copy(folders: list[str], user_module: str) -> None:
    """Import the user's modules from `folders`, and never take them for libraries."""
    _working_folders.extend(os.path.join(folder, "") for folder in folders)
    finder = WorkingCopyFinder(folders, user_module, SourceFileLoader)
    finder.install()
    # A .pth file or `sitecustomize` may have imported some copy of them, which all children would inherit.
    forget_modules(finder.loaded_modules())


def use_run_bytecode_cache(cache_folder: str, import_log: str | None) -> None:
    """Compile the user's modules once for each run, into `cache_folder`, and ignore their `__pycache__`.

    Python trusts cached bytecode if the source has the same size and the same time in seconds. After a quick edit, it
    could run the old code. The path of each such module is appended to `import_log`.
    """
    default_get_code = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, name: str) -> Any:
        if _is_library_file(loader.path) or loader.path.startswith(_REFUSALS_FOLDER):
            return default_get_code(loader, name)
        if import_log:
            with open(import_log, "ab") as log:
                log.write(os.fsencode(os.path.abspath(loader.path)) + b"\n")
        source = loader.get_data(loader.path)
        digest = source_hash(os.fsencode(loader.path) + source).hex()
        cached_path = os.path.join(cache_folder, f"{digest}.code")
        try:
            return marshal.loads(loader.get_data(cached_path))
        except OSError:
            pass
        code = loader.source_to_code(source, loader.path)
        with contextlib.suppress(OSError):
            write_atomically(cached_path, marshal.dumps(code))
        return code

    SourceFileLoader.get_code = get_code  # type: ignore[assignment]


def loaded_libraries(user_package: str) -> ModuleFiles:
    """Return the loaded modules that belong to Python, to us, or to an installed package other than the user's."""
    files = {}
    for name, module in list(sys.modules.items()):
        package = name.partition(".")[0]
        if package == "refusals" or (package != user_package and _is_library(module)):
            files[name] = file_of(module)
    return files


def _is_library(module: object) -> bool:
    file = file_of(module)
    return not file or _is_library_file(file)


def _is_library_file(file: str) -> bool:
    # The innermost folder decides: a project may hold a Python installation, and may itself be inside one.
    folders = [folder for folder in (_STDLIB_FOLDER, *_working_folders) if file.startswith(folder)]
    innermost = max(folders, key=len, default="")
    if innermost == _STDLIB_FOLDER:
        return True
    parts = file.removeprefix(innermost).split(os.sep)
    return "site-packages" in parts or "dist-packages" in parts


def preload(libraries: ModuleFiles, user_package: str, record: PreloadRecord) -> bool:
    """Import libraries, and tell whether children can inherit them without sharing any state."""
    modules_before = set(sys.modules)
    with _recording_side_effects() as side_effects, _recording_paths(record.paths_looked_for):
        open_files_before = _count_open_files()
        for name in libraries:
            with contextlib.suppress(Exception):
                importlib.import_module(name)
    loaded = loaded_libraries(user_package)
    # The target may have chosen another copy through `sys.path`, or have put a stand-in into `sys.modules`.
    for name, file in libraries.items():
        if name in loaded and loaded[name] != file and not name.startswith("refusals."):
            return False
    user_modules = set(sys.modules) - modules_before - set(loaded)
    # `multiprocessing` gives the worker's own main module this second name.
    user_modules.discard("__mp_main__")
    started_a_thread = len(sys._current_frames()) > 1
    if side_effects or user_modules or started_a_thread:
        return False
    return _count_open_files() == open_files_before


def _count_open_files() -> int:
    return len(os.listdir("/dev/fd"))


@contextlib.contextmanager
def _recording_side_effects() -> Iterator[list[str]]:
    """Yield a list, which gets the name of each thing that an import in the block does outside memory."""
    side_effects: list[str] = []
    is_recording = True
    real_getcwd = os.getcwd

    def on_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
        if is_recording and _is_side_effect(event, arguments) and _is_importing_third_party():
            side_effects.append(event)

    # A library that remembers the working folder would use the worker's, and not the sandbox's. No audit event says so.
    def getcwd() -> str:
        is_harmless = sys._getframe(1).f_globals.get("__name__") == _HARMLESS_GETCWD
        if is_recording and not is_harmless and _is_importing_third_party():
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


@contextlib.contextmanager
def _recording_paths(paths: set[str]) -> Iterator[None]:
    """Add to `paths` each relative one that an import in the block looks for. No audit event says so."""

    def record_and_call(function: Callable[..., Any], path: Any, *arguments: Any, **options: Any) -> Any:
        if isinstance(path, str | bytes | os.PathLike) and not os.path.isabs(path) and _is_importing_third_party():
            paths.add(os.fsdecode(path))
        return function(path, *arguments, **options)

    originals = {name: getattr(os, name) for name in ("stat", "lstat", "access")}
    for name, original in originals.items():
        # Like the original, a `partial` does not become a method if a class keeps it.
        recorder = functools.partial(record_and_call, original)
        setattr(os, name, recorder)
        # Modules such as `shutil` ask these sets what a function can do.
        for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks, os.supports_effective_ids):
            if original in able:
                able.add(recorder)
    try:
        yield
    finally:
        vars(os).update(originals)


def _is_side_effect(event: str, arguments: tuple[Any, ...]) -> bool:
    if event not in ("open", *_LISTING_EVENTS) and not event.startswith(_EXTERNAL_EVENTS):
        return False
    path = str(arguments[0]) if arguments else ""
    # Python writes its own bytecode cache. A number is a file descriptor that is already open.
    if "__pycache__" in path or path.isdigit():
        return False
    if event in _LISTING_EVENTS:
        return not os.path.isabs(path)
    if event != "open":
        return True
    flags = arguments[2]
    is_write = bool(flags & (os.O_WRONLY | os.O_RDWR))
    # A relative path means another file in each sandbox.
    return is_write or not os.path.isabs(path)


def _is_importing_third_party() -> bool:
    """Tell whether the innermost module that is being imported is from outside the standard library."""
    module = _module_being_imported()
    return module is not None and module["__name__"].partition(".")[0] not in sys.stdlib_module_names


def is_importing_a_library(user_package: str) -> bool:
    """Tell whether the innermost module that is being imported is one that `loaded_libraries` would return."""
    module = _module_being_imported()
    if module is None or module["__name__"].partition(".")[0] == user_package:
        return False
    return _is_library_file(module["__file__"])


def _module_being_imported() -> dict[str, Any] | None:
    """Return the globals of the innermost one."""
    frame: types.FrameType | None = sys._getframe()
    while frame is not None:
        # Code that `exec` runs has this name too, and may have any globals.
        if frame.f_code.co_name == "<module>" and {"__name__", "__file__"} <= frame.f_globals.keys():
            return None if frame.f_globals["__name__"] == "__main__" else frame.f_globals
        frame = frame.f_back
    return None
