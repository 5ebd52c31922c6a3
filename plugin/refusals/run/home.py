"""A sandbox's own home folder, which keeps a tool away from the author's logins and settings."""

import contextlib
import os
import shutil
import site
import sys
from collections.abc import Mapping
from pathlib import Path

from refusals.catalog.user_files import temporary_folder_problem
from refusals.executors.cleanup import remove_tree

_ON_WINDOWS = sys.platform == "win32"
# A file and not variables, so that an example's own `git config` wins.
_GIT_IDENTITY = b"[user]\n\tname = Example\n\temail = git@example.org\n"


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


def remove_home(home: Path) -> None:
    """Remove the folder and all that is in it. Never raises."""
    try:
        # Most tools add nothing, and this is far quicker.
        os.unlink(home / ".gitconfig")
        (home / ".npmrc").unlink(missing_ok=True)
        os.rmdir(home)
    except OSError:
        remove_tree(str(home))


def home_variables(inherited: Mapping[str, str], sandbox_home: Path, chosen_home: str | None) -> dict[str, str | None]:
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
