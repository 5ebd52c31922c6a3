"""Finds the executor class that a `uses` key names."""

import contextlib
import filecmp
import sys
import threading
from collections.abc import Sequence
from importlib import import_module, invalidate_caches
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any, ClassVar

from refusals.catalog.executor_config import BUILT_IN_EXECUTORS
from refusals.executors.base import Executor
from refusals.executors.worker.working_copy import WorkingCopyFinder, file_of, forget_modules
from refusals.model.diagnostics import Location, Problem, error, suggest_choice

BUILT_IN = {name: f"refusals.executors.{name}:{name.title()}Executor" for name in BUILT_IN_EXECUTORS}
_import_lock = threading.Lock()


def find_executor(uses: str, module_paths: Sequence[str], where: Location) -> type[Executor]:
    """Import the class for `uses`: a built-in name, an entry point's name, or `module:Class`. Raises `Problem`."""
    if uses in BUILT_IN:
        return _load_class(BUILT_IN[uses], (), where)
    if ":" in uses:
        return _load_class(uses, module_paths, where)
    return _load_class(_find_entry_point(uses, where), module_paths, where)


def _find_entry_point(uses: str, where: Location) -> str:
    """Return the `module:Class` that an installed package offers under this name."""
    from importlib.metadata import entry_points

    installed = {point.name: point.value for point in entry_points(group="refusals.executors")}
    if uses not in installed:
        message = f'no executor of the kind "{uses}" is installed'
        fix = suggest_choice(uses, [*BUILT_IN, *installed], "installed kinds") + " Or name your own as module:Class."
        raise Problem(error("unknown_executor", where, message, fix))
    return installed[uses]


def _load_class(name: str, module_paths: Sequence[str], where: Location) -> type[Executor]:
    try:
        found = _import_attribute(name, module_paths)
    except (Exception, SystemExit) as failure:
        message = f"{name} cannot be imported: {type(failure).__name__}: {failure}"
        fix = "install its package, or put the module in the catalog's folder or that folder's parent."
        raise Problem(error("unknown_executor", where, message, fix)) from None
    if not isinstance(found, type) or not issubclass(found, Executor):
        fix = "subclass refusals.executors.Executor."
        raise Problem(error("unknown_executor", where, f"{name} is not an executor", fix))
    return found


def _import_attribute(name: str, module_paths: Sequence[str]) -> Any:
    module, _, attribute = name.partition(":")
    # What the module prints must not end up in our report.
    with _import_lock, contextlib.redirect_stdout(sys.stderr):
        if module_paths:
            _use_working_copy(module_paths, module.strip())
        return getattr(import_module(module.strip()), attribute.strip())


class _UncachedLoader(SourceFileLoader):
    """Ignores `__pycache__`, which can hold the old code after a quick edit."""

    loaded_names: ClassVar[set[str]] = set()

    def get_code(self, fullname: str) -> CodeType:
        self.loaded_names.add(fullname)
        return self.source_to_code(self.get_data(self.path), self.path)


def _use_working_copy(module_paths: Sequence[str], module: str) -> None:
    finder = WorkingCopyFinder(module_paths, module, _UncachedLoader)
    # It stays, for what the module imports later.
    finder.install()
    # Our host, such as pytest, may have imported an installed copy. It keeps one that has the same code.
    loaded = finder.loaded_modules()
    if not all(_is_same_code(file_of(sys.modules[name]), file) for name, file in loaded.items()):
        forget_modules(loaded)


def _is_same_code(loaded_file: str | None, working_file: str) -> bool:
    try:
        return loaded_file is not None and filecmp.cmp(loaded_file, working_file, shallow=False)
    except OSError:
        return False


def forget_working_copy() -> None:
    """Make the next `find_executor` import a custom executor again, with all the local modules that it uses."""
    with _import_lock:
        invalidate_caches()
        forget_modules(_UncachedLoader.loaded_names)
        _UncachedLoader.loaded_names.clear()
        # Our host may have imported some before we did.
        for finder in sys.meta_path:
            if isinstance(finder, WorkingCopyFinder):
                forget_modules(finder.loaded_modules())
