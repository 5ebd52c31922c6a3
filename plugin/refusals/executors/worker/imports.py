"""Tells the user's own modules, which are run again in each child, from libraries, which a worker may preload."""

import contextlib
import marshal
import os
import sys
from importlib.machinery import SourceFileLoader
from importlib.util import source_hash
from typing import Any

from refusals.executors.worker.protocol import DEFAULT_LIBRARIES
from refusals.executors.worker.working_copy import WorkingCopyFinder, file_of, forget_modules
from refusals.util.atomic_write import write_atomically

_STDLIB_FOLDER = os.path.dirname(os.__file__) + os.sep
_REFUSALS_FOLDER = os.path.dirname(sys.modules["refusals"].__file__ or "") + os.sep
# The folders of the user's working copy, each with a separator at its end.
_working_folders: list[str] = []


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
        if _is_library_file(loader.path):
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


def loaded_modules_of(libraries: list[str]) -> list[str]:
    """Return the imported modules of these default libraries. The user's own files with such names are left out."""
    imported = [library for library in libraries if library in sys.modules]
    prefixes = tuple(f"{part}." for library in imported for part in DEFAULT_LIBRARIES[library])
    names = []
    for name, module in list(sys.modules.items()):
        if f"{name}.".startswith(prefixes) and _is_library_file(file_of(module) or ""):
            names.append(name)
    return names


def _is_library_file(file: str) -> bool:
    if file.startswith(_REFUSALS_FOLDER):
        return True
    # The innermost folder decides: a project may hold a Python installation, and may itself be inside one.
    folders = [folder for folder in (_STDLIB_FOLDER, *_working_folders) if file.startswith(folder)]
    innermost = max(folders, key=len, default="")
    if innermost == _STDLIB_FOLDER:
        return True
    parts = file.removeprefix(innermost).split(os.sep)
    return "site-packages" in parts or "dist-packages" in parts
