"""Checks the files that `multipart` and `body_file` send: they lie in the example's folder or the catalog's.

`check_written_paths` does what it can when the catalog is loaded. `require_sendable` decides, just before a step is
sent, because a variable or an earlier step may change where a path leads.
"""

import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from refusals.catalog.values import is_safe_path
from refusals.model import limits, uploads
from refusals.model.calls import Step
from refusals.model.diagnostics import Finding, Location, Problem, error

_IN_SANDBOX = "${tmp}/"
_WHERE_FILES_LIE = "write it with `files`, or keep it in the catalog's folder and name it as ${catalog}/NAME."


def check_written_paths(steps: Iterable[Step], catalog_folder: Path) -> Iterator[Finding]:
    """Report each path that leads outside, and each file of the catalog that cannot be sent."""
    for step in steps:
        for path in uploads.files_of(step):
            is_in_catalog = path.startswith(uploads.IN_CATALOG)
            relative = path.removeprefix(uploads.IN_CATALOG if is_in_catalog else _IN_SANDBOX)
            # An empty path has been reported by the reader.
            if path.strip() and "${" not in relative and not is_safe_path(relative):
                yield _outside(step, path)
            elif is_in_catalog and "${" not in relative:
                try:
                    _size_of(catalog_folder / relative, [catalog_folder], step, path)
                except Problem as problem:
                    yield from problem.findings


def require_sendable(step: Step, sandbox_folder: Path, catalog_folder: Path) -> None:
    """Raise `Problem` unless each file of a resolved step lies in one of the folders, and they are not too large."""
    total_size = 0
    for path in uploads.files_of(step):
        total_size += _size_of(sandbox_folder / path, [sandbox_folder, catalog_folder], step, path)
        if total_size > limits.UPLOAD_BYTES:
            raise Problem(_too_large(step, path))


def _size_of(file: Path, folders: Sequence[Path], step: Step, path: str) -> int:
    """Return the size of a file that may be sent, and raise `Problem` for any other. `path` is the step's text."""
    if "\0" in path:
        raise Problem(_outside(step, path))
    real_file = Path(os.path.realpath(file))
    if not any(real_file.is_relative_to(os.path.realpath(folder)) for folder in folders):
        raise Problem(_outside(step, path))
    try:
        status = file.stat()
    except OSError as failure:
        raise Problem(_unreadable(step, path, failure.strerror or "it cannot be read")) from None
    # Reading a pipe would never end.
    if not stat.S_ISREG(status.st_mode):
        raise Problem(_unreadable(step, path, "it is not a regular file"))
    if status.st_size > limits.UPLOAD_BYTES:
        raise Problem(_too_large(step, path))
    return status.st_size


def _outside(step: Step, path: str) -> Finding:
    message = f"\"{path}\" is not a file inside the example's folder or the catalog's"
    fix = f"{_WHERE_FILES_LIE} Use forward slashes, no `..`, and no symbolic link that leads out."
    return error("unsafe_path", _place(step, path), message, fix)


def _unreadable(step: Step, path: str, reason: str) -> Finding:
    return error("invalid_value", _place(step, path), f'"{path}" cannot be sent: {reason}', _WHERE_FILES_LIE)


def _too_large(step: Step, path: str) -> Finding:
    message = f'with "{path}", this step would send more than {limits.UPLOAD_BYTES // limits.MIB} MiB of files'
    fix = "send a smaller file. To show a limit of the tool, configure a lower one for its examples."
    return error("limit_exceeded", _place(step, path), message, fix)


def _place(step: Step, path: str) -> Location:
    key = "multipart" if step.body_file is None else "body_file"
    return step.where.at(key).find(path)
