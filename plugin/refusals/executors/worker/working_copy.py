"""Makes Python import the user's working copy, beside the catalog, in place of an installed copy.

Putting its folders first on `sys.path` would let any stray file there hide a library. So they go last, and a finder
prefers only those modules that are the project's own. A worker does this for a target, and the `refusals` process
for a custom executor.
"""

import contextlib
import glob
import marshal
import os
import re
import sys
from collections.abc import Iterable, Sequence
from importlib.machinery import ExtensionFileLoader, ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import source_hash
from typing import Any

from refusals.executors.worker.protocol import DEFAULT_LIBRARIES
from refusals.util.atomic_write import write_atomically

# Our own package, the running script, and Python's modules are never taken from the working copy.
_RESERVED_NAMES = {"refusals", "__main__", *sys.stdlib_module_names}
_PROJECT_FILES = ("pyproject.toml", "setup.cfg", "setup.py")
_PROJECT_NAME = re.compile(r"""(?:^|[(,])\s*name\s*=\s*["']?([\w.-]+)""", re.MULTILINE)
# Build tools write these into the installed package only.
_GENERATED_MODULES = ("_version", "version", "__version__")

_STDLIB_FOLDER = os.path.dirname(os.__file__) + os.sep
_REFUSALS_FOLDER = os.path.dirname(sys.modules["refusals"].__file__ or "") + os.sep
# The folders of the user's working copy, each with a separator at its end.
_working_folders: list[str] = []


class WorkingCopyFinder:
    """An import hook that finds modules in `folders`. `user_module` is the one that the catalog names."""

    def __init__(self, folders: Sequence[str], user_module: str, loader: type[SourceFileLoader]) -> None:
        self.folders = folders
        self._user_module = user_module
        self._loader = loader
        # For each package that we took from the working copy, the folders of the installed copy.
        self._installed_paths: dict[str, list[str]] = {}

    def install(self) -> None:
        """Use this finder from now on, in place of any earlier one."""
        sys.path += [folder for folder in self.folders if folder not in sys.path]
        sys.meta_path[:] = [finder for finder in sys.meta_path if not isinstance(finder, WorkingCopyFinder)]
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        """Return the module in the working copy, or None to leave the import to Python."""
        if name.partition(".")[0] in _RESERVED_NAMES:
            return None
        local = _find_file(name, self._local_path(name, path))
        if local is None:
            return self._find_build_product(name, path)
        installed = _find_file(name, path)
        if installed is not None and installed.origin != local.origin:
            if not self._replaces(installed):
                return None
            self._installed_paths[name] = list(installed.submodule_search_locations or ())
        elif local.submodule_search_locations:
            package, _, module = name.rpartition(".")
            outer_paths = self._installed_paths.get(package, ())
            self._installed_paths[name] = [os.path.join(outer, module) for outer in outer_paths]
        if isinstance(local.loader, SourceFileLoader):
            local.loader = self._loader(name, local.loader.path)
        return local

    def loaded_modules(self) -> dict[str, str]:
        """Return the name of each imported module that the working copy has, with its file there."""
        local_names: set[str] = set()
        for folder in self.folders:
            local_names.update(entry.partition(".")[0] for entry in _list_folder(folder))
        found = {}
        # Sorted, so that a package comes before its modules.
        paths: dict[str, Sequence[str] | None] = {"": None}
        for name in sorted(name for name in list(sys.modules) if name.partition(".")[0] in local_names):
            parent = name.rpartition(".")[0]
            if parent not in paths:
                continue
            spec = self.find_spec(name, paths[parent])
            if spec is None:
                # It may be a namespace package, with a part in the working copy.
                paths[name] = list(_attributes(sys.modules[name]).get("__path__", ()))
            else:
                found[name] = spec.origin or ""
                paths[name] = spec.submodule_search_locations or []
        return found

    def _local_path(self, name: str, path: Sequence[str] | None) -> list[str]:
        if path is None:
            return list(self.folders)
        packages = name.split(".")[:-1]
        candidates = [os.path.join(folder, *packages) for folder in self.folders]
        return [candidate for candidate in candidates if candidate in path]

    def _replaces(self, installed: ModuleSpec) -> bool:
        """Tell whether a local module is a copy of this one, and not just a file with the same name."""
        root, relative_path = _split_origin(installed)
        python_path = os.environ.get("PYTHONPATH", "").split(os.pathsep)
        if root in [os.path.abspath(entry) for entry in python_path if entry]:
            return False
        if f"{self._user_module}.".startswith(f"{installed.name}."):
            return True
        distribution = _distribution_of(root, relative_path)
        return distribution is None or distribution in _project_names(self.folders)

    def _find_build_product(self, name: str, path: Sequence[str] | None) -> ModuleSpec | None:
        """Take from the installed copy what only a build makes: a compiled extension, or the version's module."""
        package, _, module = name.rpartition(".")
        if package not in self._installed_paths or _find_file(name, path):
            return None
        built = _find_file(name, self._installed_paths[package])
        if built and (module in _GENERATED_MODULES or isinstance(built.loader, ExtensionFileLoader)):
            return built
        return None


def forget_modules(names: Iterable[str]) -> None:
    """Make the next import run these modules again, and all the modules inside them."""
    prefixes = tuple(f"{name}." for name in names)
    for name in list(sys.modules):
        if f"{name}.".startswith(prefixes):
            del sys.modules[name]
            # Or `from package import module` would still find it.
            package, _, module = name.rpartition(".")
            _attributes(sys.modules.get(package)).pop(module, None)


def file_of(module: object) -> str | None:
    """Return a module's file. A module that is built into Python has none, and nor has a namespace package."""
    file: str | None = _attributes(module).get("__file__")
    return file


def _attributes(module: object) -> dict[str, Any]:
    # Asking a lazy module for an attribute would run its code.
    attributes = getattr(module, "__dict__", None)
    return attributes if isinstance(attributes, dict) else {}


def _find_file(name: str, path: Sequence[str] | None) -> ModuleSpec | None:
    """Find a module or a package. A folder with no __init__.py does not count."""
    # For such a folder, Python looks up the parent package, which may not be imported.
    with contextlib.suppress(KeyError, AttributeError):
        spec = PathFinder.find_spec(name, path)
        if spec is not None and spec.origin is not None:
            return spec
    return None


def _list_folder(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _split_origin(spec: ModuleSpec) -> tuple[str, str]:
    """Return the folder on `sys.path` that a module is in, and its path from there."""
    depth = spec.name.count(".") + 1
    if spec.submodule_search_locations:
        depth += 1
    parts = os.path.abspath(spec.origin or "").split(os.sep)
    return os.sep.join(parts[:-depth]), "/".join(parts[-depth:])


def _distribution_of(root: str, relative_path: str) -> str | None:
    """Return the name of the distribution that installed a file. `importlib.metadata` is too large for a worker."""
    for record in glob.glob("*.dist-info/RECORD", root_dir=root):
        if f"\n{relative_path}," in "\n" + _read(os.path.join(root, record)):
            return _normalized(record.partition("-")[0])
    # Debian's packages have no RECORD.
    package = relative_path.partition("/")[0].partition(".")[0]
    for listing in glob.glob("*-info/top_level.txt", root_dir=root):
        if package in _read(os.path.join(root, listing)).split():
            return _normalized(os.path.dirname(listing).removesuffix(".egg-info").partition("-")[0])
    return None


def _project_names(folders: Sequence[str]) -> set[str]:
    """Return the names under which the project in these folders may be installed."""
    names: set[str] = set()
    for folder in folders:
        for file in _PROJECT_FILES:
            text = _read(os.path.join(folder, file))
            names.update(map(_normalized, _PROJECT_NAME.findall(text)))
    return names


def _normalized(distribution: str) -> str:
    return re.sub(r"[-_.]+", "_", distribution).lower()


def _read(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read()
    except OSError:
        return ""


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
