"""The environment variables, the working folder and the home folder that a tool runs with.

Each sandbox has its own home, which keeps a tool away from the author's logins and settings.
"""

import contextlib
import os
import shutil
import site
import sys
import sysconfig
from collections.abc import Iterable, Mapping
from pathlib import Path

from refusals.catalog.user_files import locale_problem, temporary_folder_problem
from refusals.redaction import Redactor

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
# A file and not variables, so that an example's own `git config` wins.
_GIT_IDENTITY = b"[user]\n\tname = Example\n\temail = git@example.org\n"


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
    at_home = with_overrides(base, _home_variables(base, home, overrides.get("HOME")))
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


def create_home(home: Path) -> None:
    """Make the folder, with an identity for git and a copy of npm's settings. Raises `Problem`."""
    try:
        home.mkdir()
        (home / ".gitconfig").write_bytes(_GIT_IDENTITY)
    except OSError as failure:
        raise temporary_folder_problem(failure) from None
    # It may name the registry that `npx` needs. `npm login` writes it, so the real one would not be safe.
    npm_settings = os.environ.get("npm_config_userconfig") or os.environ.get("NPM_CONFIG_USERCONFIG")  # noqa: SIM112
    with contextlib.suppress(OSError):
        shutil.copy(npm_settings or os.path.expanduser("~/.npmrc"), home / ".npmrc")


def _home_variables(inherited: Mapping[str, str], sandbox_home: Path, chosen_home: str | None) -> dict[str, str | None]:
    """Return what to change in the inherited environment, so that a tool finds its home in the sandbox.

    `chosen_home` is the HOME that `env` sets. If that is the author's real home, nothing changes.
    """
    real_home = os.path.expanduser("~")
    if not chosen_home:
        own_npm_settings = dict.fromkeys(["npm_config_userconfig", "NPM_CONFIG_USERCONFIG"])
        return _pointing_to(str(sandbox_home)) | own_npm_settings | _caches_and_toolchains(inherited, real_home)
    if Path(chosen_home) in (Path(real_home), Path(inherited.get("HOME", real_home))):
        return {}
    return _pointing_to(chosen_home)


def _pointing_to(home: str) -> dict[str, str | None]:
    variables: dict[str, str | None] = {
        "HOME": home,
        "USERPROFILE": home,
        "XDG_CONFIG_HOME": os.path.join(home, ".config"),
        "XDG_DATA_HOME": os.path.join(home, ".local", "share"),
        "XDG_STATE_HOME": os.path.join(home, ".local", "state"),
        # With this, `git config --global` would still write the author's file.
        "GIT_CONFIG_GLOBAL": None,
    }
    if _ON_WINDOWS:
        variables["APPDATA"] = os.path.join(home, "AppData", "Roaming")
    return variables


def _caches_and_toolchains(inherited: Mapping[str, str], real_home: str) -> dict[str, str]:
    """Name their real places. Otherwise a program would not start, or would download everything in each sandbox."""
    # A container's user may have no home.
    if not os.path.isabs(real_home):
        return {}
    places = {
        "XDG_CACHE_HOME": ".cache",
        "RUSTUP_HOME": ".rustup",
        "CARGO_HOME": ".cargo",
        "GOPATH": "go",
        "PYTHONUSERBASE": site.getuserbase(),
    }
    if _ON_WINDOWS:
        # The caches of npm and Go are under LOCALAPPDATA, which stays as it is.
        data_folder = inherited.get("APPDATA") or "AppData\\Roaming"
    else:
        data_folder = inherited.get("XDG_DATA_HOME") or ".local/share"
        places["npm_config_cache"] = ".npm"
        cache_folder = "Library/Caches" if sys.platform == "darwin" else inherited.get("XDG_CACHE_HOME") or ".cache"
        places["GOCACHE"] = os.path.join(cache_folder, "go-build")
    places["UV_PYTHON_INSTALL_DIR"] = os.path.join(data_folder, "uv", "python")
    # npm reads its variables in either case.
    already_set = {name.upper() for name, value in inherited.items() if value}
    return {name: os.path.join(real_home, place) for name, place in places.items() if name.upper() not in already_set}
