"""From `uses` to an executor class."""

import contextlib
import sys
import threading
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from refusals.diagnostics import Location, Problem, choose, error
from refusals.executors.base import Executor

BUILT_IN = {
    "python": "refusals.executors.python:PythonExecutor",
    "cli": "refusals.executors.cli:CliExecutor",
    "http": "refusals.executors.http:HttpExecutor",
    "mcp": "refusals.executors.mcp:McpExecutor",
}
_importing = threading.Lock()


def find_executor(uses: str, module_paths: Sequence[str], where: Location) -> type[Executor]:
    """Raises `Problem`."""
    name = BUILT_IN.get(uses, uses)
    if ":" not in name:
        from importlib.metadata import entry_points

        installed = {point.name: point.value for point in entry_points(group="refusals.executors")}
        if uses not in installed:
            fix = choose(uses, [*BUILT_IN, *installed], "installed kinds") + " Or name your own as module:Class."
            raise Problem(error("unknown_executor", where, f'no executor of the kind "{uses}" is installed', fix))
        name = installed[uses]
    try:
        found = _import(name, () if uses in BUILT_IN else module_paths)
    except (Exception, SystemExit) as failure:
        message = f"{name} cannot be imported: {type(failure).__name__}: {failure}"
        fix = "install its package, or put the module in the catalog's folder or that folder's parent."
        raise Problem(error("unknown_executor", where, message, fix)) from None
    if not (isinstance(found, type) and issubclass(found, Executor)):
        raise Problem(
            error("unknown_executor", where, f"{name} is not an executor", "subclass refusals.executors.Executor.")
        )
    return found


def _import(name: str, module_paths: Sequence[str]) -> Any:
    module, _, attribute = name.partition(":")
    with _importing, contextlib.redirect_stdout(sys.stderr):
        # They stay on the path, for what the module imports later.
        sys.path += [path for path in module_paths if path not in sys.path]
        return getattr(import_module(module.strip()), attribute.strip())
