"""Tells the user's own modules, which are run again in each child, from libraries, which a worker may preload."""

import contextlib
import marshal
import os
import sys
import types
from importlib.machinery import SourceFileLoader
from importlib.util import source_hash
from typing import Any

from refusals.atomic_write import write_atomically
from refusals.executors.worker.protocol import ModuleFiles
from refusals.executors.worker.working_copy import WorkingCopyFinder, file_of, forget_modules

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


def is_importing_third_party() -> bool:
    """Tell whether the innermost module that is being imported is from outside the standard library."""
    module = module_being_imported()
    return module is not None and module["__name__"].partition(".")[0] not in sys.stdlib_module_names


def is_importing_a_library(user_package: str) -> bool:
    """Tell whether the innermost module that is being imported is one that `loaded_libraries` would return."""
    module = module_being_imported()
    return module is not None and not _is_users(module, user_package)


def is_imported_by_a_users_function(user_package: str) -> bool:
    """Tell whether an import that is under way has been started in one of the user's functions, and not by a module."""
    frame = sys._getframe()
    while caller := frame.f_back:
        is_import = str(frame.f_globals.get("__name__")).startswith(("importlib", "_frozen_importlib"))
        if is_import and caller.f_code.co_name != "<module>" and _is_users(caller.f_globals, user_package):
            return True
        frame = caller
    return False


def _is_users(module_globals: dict[str, Any], user_package: str) -> bool:
    package = str(module_globals.get("__name__")).partition(".")[0]
    file = module_globals.get("__file__")
    if package == user_package:
        return True
    return package not in ("refusals", "__main__") and file is not None and not _is_library_file(file)


def module_being_imported() -> dict[str, Any] | None:
    """Return the globals of the innermost module that is being imported, or None if there is none."""
    frame: types.FrameType | None = sys._getframe()
    while frame is not None:
        # Code that `exec` runs has this name too, and may have any globals.
        if frame.f_code.co_name == "<module>" and {"__name__", "__file__"} <= frame.f_globals.keys():
            return None if frame.f_globals["__name__"] == "__main__" else frame.f_globals
        frame = frame.f_back
    return None
