"""Writes an export into a folder that may hold the user's own files, and touches none of those.

A manifest in the folder lists what earlier exports wrote. A file is ours only while its content matches the manifest.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from refusals.catalog.user_files import read_text, shown_path, unwritable
from refusals.model.diagnostics import Finding, Location, Problem, error
from refusals.util.atomic_write import write_atomically

_MANIFEST_NAME = ".refusals-export.json"
# Stands for the digest of a folder or a symbolic link, which is never ours.
_NOT_A_PLAIN_FILE = ""

# Maps each path that an export wrote to the digests that it may have.
_Manifest = dict[str, list[str]]


def write(folder: Path, files: Mapping[str, bytes]) -> int:
    """Write the files, remove those that only an earlier export had, and return how many were removed.

    Raises `Problem` if a file cannot be written, and before writing anything if a user's file is in the way.
    """
    try:
        return _update_folder(folder, files)
    except OSError as failure:
        raise unwritable(Path(failure.filename or folder), failure) from None


def _update_folder(folder: Path, files: Mapping[str, bytes]) -> int:
    new_manifest = {path: [_digest(content)] for path, content in files.items()}
    old_and_new = _read_manifest(folder)
    for path, digests in new_manifest.items():
        old_and_new.setdefault(path, []).extend(digests)
    on_disk = _digests_on_disk(folder, old_and_new)
    ours = {path for path, digest in on_disk.items() if digest and digest in old_and_new[path]}

    in_the_way = [path for path in files if on_disk[path] is not None and path not in ours]
    if in_the_way:
        raise Problem(*(_collision(folder / path) for path in in_the_way))

    # Both old and new count as ours until the end, so that an interrupted export can be run again.
    _write_manifest(folder, old_and_new)
    obsolete = sorted(ours - files.keys())
    for path in obsolete:
        _remove(folder, path)
    for path, content in files.items():
        # Where a disk ignores letter case, removing an obsolete file may have removed this one.
        if on_disk[path] not in new_manifest[path] or not (folder / path).exists():
            _write_file(folder / path, content)
    _write_manifest(folder, new_manifest)
    return len(obsolete)


def _collision(path: Path) -> Finding:
    message = "no export wrote this file, or it was changed afterwards, and this export would overwrite it"
    fix = "move it away, or export to another folder. Nothing was written."
    return error("name_collision", Location(shown_path(path)), message, fix)


def _digest(content: bytes) -> str:
    # git may have changed the line endings of a committed export.
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:24]


def _digests_on_disk(folder: Path, paths: Iterable[str]) -> dict[str, str | None]:
    """Return the digest of the file at each path, or None where nothing is there."""
    real_path = cache(os.path.realpath)
    digests: dict[str, str | None] = {}
    for path in paths:
        target = os.path.join(folder, path)
        # The top folders may be links themselves. Below them, a link or a `..` could lead out of the export.
        top_folder, *subfolders, _ = path.split("/")
        direct_parent = os.path.join(real_path(os.path.join(folder, top_folder)), *subfolders)
        if real_path(os.path.dirname(target)) != direct_parent:
            digests[path] = _NOT_A_PLAIN_FILE
        elif not os.path.lexists(target):
            digests[path] = None
        elif os.path.islink(target) or not os.path.isfile(target):
            digests[path] = _NOT_A_PLAIN_FILE
        else:
            digests[path] = _digest(Path(target).read_bytes())
    return digests


def _read_manifest(folder: Path) -> _Manifest:
    """A manifest that cannot be read lists nothing."""
    try:
        listed = json.loads(read_text(folder / _MANIFEST_NAME, _MANIFEST_NAME))["files"]
        return {path: list(listed[path]) for path in listed if path.startswith(("pages/", "static/", "not-found/"))}
    except (Problem, ValueError, LookupError, TypeError, AttributeError):
        return {}


def _write_manifest(folder: Path, manifest: _Manifest) -> None:
    lines = [f"{json.dumps(path)}: {json.dumps(manifest[path])}" for path in sorted(manifest)]
    text = '{"files": {\n' + ",\n".join(lines) + "\n}}\n"
    _write_file(folder / _MANIFEST_NAME, text.encode())


def _write_file(target: Path, content: bytes) -> None:
    try:
        write_atomically(target, content)
    except OSError as failure:
        # The failure itself may name a temporary file.
        raise unwritable(target, failure) from None


def _remove(folder: Path, path: str) -> None:
    """Remove a file and the folders that it leaves empty, except the top folder."""
    (folder / path).unlink()
    with suppress(OSError):
        for parent in Path(path).parents[:-2]:
            (folder / parent).rmdir()
