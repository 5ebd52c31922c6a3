"""Lists the files of a tool's source code, and reads them in any encoding."""

import contextlib
import glob
import os
from collections.abc import Iterator
from pathlib import Path

from refusals.catalog.loader import CATALOG_PARTS
from refusals.catalog.user_files import decode
from refusals.model import limits
from refusals.model.diagnostics import Problem

_SKIPPED_FOLDERS = ("node_modules", "__pycache__")
# A file counts as binary if these first bytes hold a null character.
_SAMPLE_BYTES = 8192


def expand(path: str) -> list[Path]:
    """Return the files and folders that a path or a glob names."""
    if os.path.exists(path):
        return [Path(path)]
    return [Path(match) for match in sorted(glob.glob(path, recursive=True))]


def files_in(top: Path, catalog_folder: Path) -> Iterator[Path]:
    """Yield `top` if it is a file, or else the source files under it.

    The catalog's own files are left out, because they name every code. `catalog_folder` must be resolved.
    """
    catalog_parts = [catalog_folder / name for name in CATALOG_PARTS]
    for file in _walk(top):
        if not file.is_file():
            continue
        real_path = file.resolve()
        if not any(real_path.is_relative_to(part) for part in catalog_parts):
            yield file


def _walk(top: Path) -> Iterator[Path]:
    if not top.is_dir():
        yield top
        return
    for folder, subfolders, names in os.walk(top):
        if Path(folder) != top and _is_generated(names):
            subfolders.clear()
            continue
        subfolders[:] = sorted(name for name in subfolders if name not in _SKIPPED_FOLDERS and not name.startswith("."))
        for name in sorted(names):
            if not name.startswith(".") and not name.endswith("~"):
                yield Path(folder, name)


def _is_generated(file_names: list[str]) -> bool:
    """A virtual environment holds other people's code, and a built site repeats the catalog."""
    is_virtual_environment = "pyvenv.cfg" in file_names
    is_built_site = "catalog.json" in file_names and "llms-full.txt" in file_names
    return is_virtual_environment or is_built_site


def read_source(file: Path) -> str:
    """Return a file's text, or an empty string for a binary file. Raises `OSError`."""
    with file.open("rb") as stream:
        data = stream.read(_SAMPLE_BYTES)
        if "\0" in decode_leniently(data):
            return ""
        data += stream.read(limits.REPLY_BYTES)
        if stream.read(1):
            raise OSError(0, f"it is larger than {limits.REPLY_BYTES // limits.MIB} MiB")
    return decode_leniently(data)


def decode_leniently(data: bytes) -> str:
    """Decode any bytes. Codes are mostly ASCII, so a wrong guess at a legacy encoding does no harm."""
    with contextlib.suppress(Problem):
        return decode(data, "")
    with contextlib.suppress(Problem):
        return decode(_repaired(data), "")
    return data.decode("utf-8", "replace")


def _repaired(data: bytes) -> bytes:
    if b"\0" in data:
        # The first bytes of a file may end in the middle of a UTF-16 pair.
        return data[:-2]
    return data.decode("cp1252", "replace").encode()
