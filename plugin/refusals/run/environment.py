"""The environment variables and the working folder that a tool runs with."""

import os
import sys
import sysconfig
from collections.abc import Iterable, Mapping
from pathlib import Path

from refusals.catalog.user_files import locale_problem
from refusals.redaction import Redactor
from refusals.run.home import home_variables

_ON_WINDOWS = sys.platform == "win32"
_PLAIN_OUTPUT = {"NO_COLOR": "1", "TERM": "dumb", "LC_ALL": "C.UTF-8", "LANG": "C.UTF-8"}
_REMOVED = {
    # These would bring back colour or a translation.
    "FORCE_COLOR",
    "CLICOLOR_FORCE",
    "PY_COLORS",
    "LANGUAGE",
    # These would wrap the output at the width of the caller's terminal.
    "COLUMNS",
    "LINES",
    # The tool runs in another folder.
    "PWD",
    # When a git hook runs us, these would point the tool's git at the user's own repository.
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_WORK_TREE",
}


def base_environment() -> dict[str, str]:
    """Return our own environment, changed so that a tool's output is the same on every machine."""
    environment = {name: value for name, value in os.environ.items() if name not in _REMOVED}
    environment |= _PLAIN_OUTPUT
    # Programs installed beside us are found even if the virtual environment is not activated.
    _add_to_path(environment, os.path.dirname(sys.executable))
    if _ON_WINDOWS:
        # Outside a virtual environment, they are in a folder of their own.
        _add_to_path(environment, sysconfig.get_path("scripts"))
        # Python ignores LC_ALL there, and would write to a pipe in a code page that lacks most characters.
        environment["PYTHONIOENCODING"] = "utf-8:surrogateescape"
    return environment


def require_usable_locale(catalog_folder: Path) -> None:
    """Raise `Problem` if the locale would make us misread a secret or a private path, which would then stay visible."""
    texts = [str(catalog_folder), sys.executable, *os.environ.values()]
    if sys.getfilesystemencoding() != "utf-8" and not all(text.isascii() for text in texts):
        raise locale_problem()


def _add_to_path(environment: dict[str, str], folder: str) -> None:
    path = environment.get("PATH", os.defpath)
    if folder not in path.split(os.pathsep):
        environment["PATH"] = path + os.pathsep + folder


def sandbox_environment(base: Mapping[str, str], home: Path, overrides: Mapping[str, str | None]) -> dict[str, str]:
    """Return the environment of a program in a sandbox. `overrides` is its filled-in `env`."""
    at_home = with_overrides(base, home_variables(base, home, overrides.get("HOME")))
    return with_overrides(at_home, overrides)


def with_overrides(environment: Mapping[str, str], overrides: Mapping[str, str | None]) -> dict[str, str]:
    """Lay an executor's `env` over an environment. None removes a variable."""
    if _ON_WINDOWS:
        # `Path` and `PATH` are one variable there.
        replaced = {name.upper() for name in overrides}
        environment = {name: value for name, value in environment.items() if name.upper() not in replaced}
    merged = {**environment, **overrides}
    return {name: value for name, value in merged.items() if value is not None}


def hide_secrets(
    redactor: Redactor, secrets: Iterable[str], environment: Mapping[str, str], overrides: Mapping[str, str | None]
) -> None:
    """Tell the redactor of the variables that `secrets` names, and of the credentials in a filled-in `env`."""
    for secret in secrets:
        name = secret.removeprefix("env.")
        redactor.hide(environment.get(name), f"${{env.{name}}}")
    redactor.learn_named(overrides)


def working_folder(cwd: str | None, sandbox_folder: Path, catalog_folder: Path) -> Path:
    """Return the folder that a filled-in `cwd` names."""
    if not cwd:
        return sandbox_folder
    # The sandbox is empty, so a relative path can only be meant from the catalog's folder.
    return Path(os.path.normpath(catalog_folder / cwd))
