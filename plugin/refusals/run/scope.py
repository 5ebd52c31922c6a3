"""The variables of one session, and filling them into steps and settings."""

import contextlib
import json
import os
import re
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from msgspec import structs

from refusals.catalog import variables
from refusals.executors.supervisor import Supervisor
from refusals.model.calls import Expect, Step
from refusals.model.diagnostics import Location, Problem, error
from refusals.redaction import Redactor

_WINDOWS_PATH = re.compile(r"[A-Za-z]:\\|\\\\")


class Scope:
    """Gives each `${name}` its value: one that a step saved, a built-in one, a free port or `env.NAME`.

    It tells the redactor of each value that must not be published.
    """

    def __init__(self, sandbox_folder: Path, catalog_folder: Path, supervisor: Supervisor, redactor: Redactor) -> None:
        self.saved: dict[str, Any] = {}
        # A port is taken when it is first used.
        self.ports: dict[str, int] = {}
        paths = {"tmp": sandbox_folder, "catalog": catalog_folder, "python": sys.executable}
        self._paths = {name: str(path) for name, path in paths.items()}
        self._supervisor = supervisor
        self._redactor = redactor
        for name, path in self._paths.items():
            for spelling in path_spellings(path):
                redactor.rename(spelling, f"${{{name}}}")

    def lookup(self, reference: str) -> Any:
        """Return the value of `${reference}`. Raises `variables.Unset`."""
        if reference in self.saved:
            return self.saved[reference]
        if reference in self._paths:
            return self._paths[reference]
        if variables.is_port(reference):
            return self._port(reference)
        value = variables.from_env(reference, os.environ)
        self._redactor.learn_variable(reference, value)
        return value

    def fill(self, value: Any, where: Location, *, typed: bool = False) -> Any:
        """Replace the variables in a value, as `variables.fill` does. Raises `Problem` for one that has no value."""
        with _reporting_unset(where):
            return variables.fill(value, self.lookup, typed=typed)

    def fill_step(self, step: Step, local_values: Mapping[str, Any] | None = None) -> Step:
        """Return the step as it is sent, with no variables in its call or its `expect`. Raises `Problem`.

        `local_values` are further variables, for this step's call alone.
        """

        def lookup(reference: str) -> Any:
            if local_values and reference in local_values:
                return local_values[reference]
            return self.lookup(reference)

        with _reporting_unset(step.where):
            filled = variables.fill_call(step, lookup)
        return structs.replace(filled, expect=self.fill_expect(step.expect, step.where))

    def fill_expect(self, expect: Expect | None, where: Location) -> Expect | None:
        """Return the expectation with no variables in it. Raises `Problem`."""
        if expect is None:
            return None
        with _reporting_unset(where):
            return variables.fill_expect(expect, self.lookup)

    def show_as_home(self, folder: Path) -> None:
        """Write the folder as `~` in replies, because its path is another in each run."""
        for spelling in path_spellings(str(folder)):
            self._redactor.rename(spelling, "~")

    def release_ports(self) -> None:
        """Let other sessions use this one's ports."""
        for port in self.ports.values():
            self._supervisor.release_port(port)

    def _port(self, name: str) -> int:
        if name not in self.ports:
            self.ports[name] = self._supervisor.free_port()
            self._redactor.ports[str(self.ports[name])] = f"${{{name}}}"
        return self.ports[name]


def path_spellings(path: str) -> list[str]:
    """Return the ways in which a tool may print a path. Only a Windows path has more than one."""
    if not _WINDOWS_PATH.match(path):
        return [path]
    spellings = []
    for cased in (path[0].upper() + path[1:], path[0].lower() + path[1:]):
        # JSON and Python's repr double a backslash, and one inside the other doubles it again.
        for separator in ("\\", "\\" * 2, "\\" * 4, "/"):
            spellings.append(cased.replace("\\", separator))
        # As in file:///C:/Users.
        spellings.append("/" + cased.replace("\\", "/"))
    # JSON may also escape the letters of a user's name.
    spellings.append(json.dumps(path)[1:-1])
    return spellings


@contextlib.contextmanager
def _reporting_unset(where: Location) -> Iterator[None]:
    try:
        yield
    except variables.Unset as unset:
        reference = str(unset)
        variable = variables.as_written(reference)
        fix = "only the executor's own keys and later steps can use what `setup` saves."
        if reference.startswith("env."):
            name = reference.removeprefix("env.")
            fix = f"set {name} in the environment, or give a default: ${{{reference}:-value}}."
        raise Problem(error("unset_variable", where.find(variable), f"{variable} has no value", fix)) from None
