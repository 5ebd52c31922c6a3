"""Makes imports cheap without letting one sandbox share anything with another.

The target's own modules are run anew in each child. Only libraries are loaded ahead of the fork, and only while
importing them leaves no trace outside memory.
"""

import contextlib
import importlib
import marshal
import os
import sys
import types
from importlib.machinery import SourceFileLoader
from importlib.util import source_hash
from typing import Any

from refusals.atomic_write import write_atomically

_STDLIB = os.path.dirname(os.__file__)
_OURS = os.path.dirname(sys.modules["refusals"].__file__ or "")
_OUTSIDE_EVENTS = ("sqlite3.connect", "socket.connect", "subprocess.Popen", "tempfile.", "os.mkdir", "mmap.")


def compile_once_a_run(cache: str) -> None:
    """Python trusts cached bytecode by size and second, so after a quick edit it could run yesterday's tool."""
    usual = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, name: str) -> Any:
        if _is_library(loader.path) or loader.path.startswith(_OURS):
            return usual(loader, name)
        source = loader.get_data(loader.path)
        path = os.path.join(cache, f"{source_hash(os.fsencode(loader.path) + source).hex()}.code")
        try:
            return marshal.loads(loader.get_data(path))
        except OSError:
            pass
        code = loader.source_to_code(source, loader.path)
        with contextlib.suppress(OSError):
            write_atomically(path, marshal.dumps(code))
        return code

    SourceFileLoader.get_code = get_code  # type: ignore[assignment]


def libraries(own: list[str]) -> list[str]:
    """The loaded modules that belong to Python, to an installed package other than the target's, or to us."""
    tops = {name.partition(":")[0].partition(".")[0] for name in own}
    return [
        name
        for name, module in list(sys.modules.items())
        if name.partition(".")[0] == "refusals" or (name.partition(".")[0] not in tops and _is_installed(module))
    ]


def _is_installed(module: object) -> bool:
    return _is_library(getattr(module, "__dict__", {}).get("__file__") or _STDLIB)


def _is_library(file: str) -> bool:
    return file.startswith(_STDLIB) or "site-packages" in file or "dist-packages" in file


def preload(names: list[str], own: list[str]) -> bool:
    """Imports libraries, and says whether children may inherit them without sharing any state."""
    traces: list[str] = []
    at_start = set(sys.modules)

    def note(what: str) -> None:
        frame: types.FrameType | None = sys._getframe()
        while frame and frame.f_code.co_name != "<module>":
            frame = frame.f_back
        if frame and frame.f_globals["__name__"].partition(".")[0] not in (*sys.stdlib_module_names, "__main__"):
            traces.append(what)

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if watching and (event == "open" or event.startswith(_OUTSIDE_EVENTS)):
            path = str(arguments[0]) if arguments else ""
            reads = event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR) and os.path.isabs(path)
            if not reads and "__pycache__" not in path and not path.isdigit():
                note(event)

    def getcwd() -> str:
        if watching:
            note("getcwd")
        return real_getcwd()

    watching, real_getcwd, os.getcwd = True, os.getcwd, getcwd
    sys.addaudithook(audit)
    descriptors = len(os.listdir("/dev/fd"))
    for name in names:
        with contextlib.suppress(Exception):
            importlib.import_module(name)
    watching, os.getcwd = False, real_getcwd
    only_libraries = sys.modules.keys() - libraries(own) <= at_start
    return (
        only_libraries and not traces and len(sys._current_frames()) == 1 and len(os.listdir("/dev/fd")) == descriptors
    )
