"""Writes an export into a folder that may hold the user's own files, and touches none of those."""

import hashlib
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from refusals.diagnostics import Location, Problem, error
from refusals.files import read_text, shown_path

# Maps each path that an export wrote to the digests that it may have.
LEDGER = ".refusals-export.json"


def _digest(content: bytes) -> str:
    # git may have changed the line endings of a committed export.
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:24]


def write(folder: Path, files: Mapping[str, bytes]) -> int:
    """Returns how many files of an earlier export it removed. Raises `Problem` before it would overwrite another."""
    try:
        return _write(folder, files)
    except OSError as failure:
        where = Location(shown_path(Path(failure.filename or folder)))
        fix = "export to a folder that you can write to."
        raise Problem(error("unwritable_file", where, f"this cannot be written: {failure.strerror}", fix)) from None


def _write(folder: Path, files: Mapping[str, bytes]) -> int:
    earlier, now = _ledger(folder), {path: [_digest(content)] for path, content in files.items()}
    found = {path: _found(folder, path) for path in earlier | now}
    ours = {path for path, digest in found.items() if digest and digest in (*earlier.get(path, ()), *now.get(path, ()))}
    if others := [path for path in files if found[path] is not None and path not in ours]:
        message = "this is not as an export left it, and an export would overwrite it"
        fix = "move it away, or export to another folder. Nothing was written."
        raise Problem(*(error("name_collision", Location(shown_path(folder / path)), message, fix) for path in others))
    # Both old and new count as ours until the end, so that an interrupted export can be run again.
    _keep_ledger(folder, {path: [*earlier.get(path, ()), *now.get(path, ())] for path in found})
    stale = sorted(ours - files.keys())
    for path in stale:
        (folder / path).unlink()
        with suppress(OSError):
            for parent in Path(path).parents[:-2]:
                (folder / parent).rmdir()
    for path, content in files.items():
        if [found[path]] != now[path] or not (folder / path).exists():
            _replace(folder / path, content)
    _keep_ledger(folder, now)
    return len(stale)


def _found(folder: Path, path: str) -> str | None:
    """The digest of the file that is there. Empty for a folder or a link, and None for nothing."""
    target = folder / path
    top = os.path.realpath(folder / path.partition("/")[0])
    if os.path.realpath(target) != os.path.join(top, *path.split("/")[1:]) or target.is_dir():
        return ""
    return _digest(target.read_bytes()) if target.exists() else None


def _ledger(folder: Path) -> dict[str, list[str]]:
    """One that cannot be read claims nothing."""
    try:
        listed = json.loads(read_text(folder / LEDGER, LEDGER))["files"]
        return {path: list(listed[path]) for path in listed if path.startswith(("pages/", "static/"))}
    except (Problem, ValueError, LookupError, TypeError, AttributeError):
        return {}


def _keep_ledger(folder: Path, files: dict[str, list[str]]) -> None:
    rows = ",\n".join(f"{json.dumps(path)}: {json.dumps(files[path])}" for path in sorted(files))
    _replace(folder / LEDGER, f'{{"files": {{\n{rows}\n}}}}\n'.encode())


def _replace(target: Path, content: bytes) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".refusals-{os.getpid()}.tmp")
    try:
        partial.write_bytes(content)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
