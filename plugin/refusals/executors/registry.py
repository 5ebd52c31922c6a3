"""Finds the executor class that a `uses` key names."""

import contextlib
import sys
import threading
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from refusals.diagnostics import Location, Problem, error, suggest_choice
from refusals.executors.base import Executor

BUILT_IN = {
    "python": "refusals.executors.python:PythonExecutor",
    "cli": "refusals.executors.cli:CliExecutor",
    "http": "refusals.executors.http:HttpExecutor",
    "mcp": "refusals.executors.mcp:McpExecutor",
}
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
        # The folders stay on the path, for what the module imports later.
        sys.path += [path for path in module_paths if path not in sys.path]
        return getattr(import_module(module.strip()), attribute.strip())
