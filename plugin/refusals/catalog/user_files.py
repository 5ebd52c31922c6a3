"""Finds, reads and writes a user's files, and reports failures as diagnostics."""

import contextlib
import glob
import json
import os
import stat
import sys
from collections.abc import Iterator
from pathlib import Path

from refusals.model import limits
from refusals.model.diagnostics import NOWHERE, Location, Problem, error
from refusals.util.atomic_write import write_atomically

_DOS_END_OF_FILE = "\x1a"


def shown_path(path: Path) -> str:
    """Return a path as a diagnostic names it: relative to the working folder if it lies inside that folder."""
    # The working folder may have been deleted.
    with contextlib.suppress(OSError):
        path = Path(os.path.abspath(path))
        working_folder = Path.cwd()
        if path.is_relative_to(working_folder):
            path = path.relative_to(working_folder)
    return path.as_posix()


def read_text(path: str | Path, shown: str, limit: int = limits.FILE_BYTES) -> str:
    """Return the file's text, with line feeds as line ends. Diagnostics call it `shown`. Raises `Problem`."""
    try:
        # Opening a pipe or a device could block for ever.
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise _unreadable(shown, "it is not a regular file")
        with open(path, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            if size > limit:
                message = f"this file has {size:,} bytes, and the limit is {limit // limits.MIB} MiB"
                fix = "split it, or move large data into a file of its own."
                raise Problem(error("limit_exceeded", Location(shown), message, fix))
            data = file.read()
    except (FileNotFoundError, NotADirectoryError, ValueError):
        raise _unreadable(shown, "it does not exist") from None
    except OSError as failure:
        raise _unreadable(shown, failure.strerror) from None
    return decode(data, shown)


def _unreadable(shown: str, why: str | None) -> Problem:
    message = f"cannot read this file: {why}"
    return Problem(error("unreadable_file", Location(shown), message, "check its path and permissions."))


def decode(data: bytes, shown: str) -> str:
    """Return the text of a file's bytes in UTF-8, UTF-16 or UTF-32, with line feeds. Raises `Problem`."""
    encoding = json.detect_encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as failure:
        raise _bad_encoding(failure.object, failure.start, encoding.removesuffix("-sig"), shown) from None
    return _with_line_feeds(text.lstrip("\ufeff")).removesuffix(_DOS_END_OF_FILE)


def _bad_encoding(data: bytes, position: int, encoding: str, shown: str) -> Problem:
    text = _with_line_feeds(data.decode(encoding, "replace"))
    lines_before = _with_line_feeds(data[:position].decode(encoding, "replace")).split("\n")
    where = Location(shown, text, line=len(lines_before), column=len(lines_before[-1]) + 1, width=1)
    saved_in = "a legacy encoding such as Windows-1252 or Latin-1" if encoding == "utf-8" else "a damaged form"
    message = f"byte 0x{data[position]:02X} is not {encoding.upper()}: the file was saved in {saved_in}"
    return Problem(error("bad_encoding", where, message, "save the file as UTF-8."))


def _with_line_feeds(text: str) -> str:
    if "\r" not in text:
        return text
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def create_file(path: Path, text: str) -> None:
    """Write a new file. Raises `Problem` if it exists already, or if it cannot be written whole."""
    created = False
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "xb") as file:
            created = True
            file.write(text.encode())
    except OSError as failure:
        if created:
            os.unlink(path)
        raise unwritable(path, failure) from None


def rewrite_file(path: Path, text: str) -> None:
    """Replace the text of a user's file, and keep its encoding and its line ends. Raises `Problem`."""
    try:
        old = path.read_bytes()
        encoding = json.detect_encoding(old)
        if "\r\n" in old.decode(encoding, "replace"):
            text = text.replace("\n", "\r\n")
        write_atomically(os.path.realpath(path), text.encode(encoding))
    except OSError as failure:
        raise unwritable(path, failure) from None


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Wait until no other process has locked the folder, and keep the others waiting. It leaves no file behind."""
    if sys.platform == "win32":
        from filelock import FileLock

        # A folder cannot be locked there, and this file is removed afterwards.
        with FileLock(folder / ".refusals.lock"):
            yield
    else:
        import fcntl

        descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)


@contextlib.contextmanager
def reporting_file_errors() -> Iterator[None]:
    """Raise `Problem` for a failure of the file system that no code nearer to it has explained."""
    try:
        yield
    except OSError as failure:
        if isinstance(failure.filename, str | Path):
            where = Location(shown_path(Path(failure.filename)))
            message = f"cannot use this path: {failure.strerror}"
            raise Problem(error("unreadable_file", where, message, "check the path and its permissions.")) from None
        if not _has_working_folder():
            message = "the working folder no longer exists"
            raise Problem(error("unreadable_file", NOWHERE, message, "change to a folder that exists.")) from None
        raise
    except UnicodeEncodeError:
        if sys.getfilesystemencoding() == "utf-8":
            raise
        raise locale_problem() from None


def locale_problem() -> Problem:
    """Make the diagnostic for text that cannot pass between us and the system, because the locale is not UTF-8."""
    encoding = sys.getfilesystemencoding()
    message = f"a path, an argument or an environment variable needs UTF-8, and the locale's encoding is {encoding}"
    return Problem(error("unreadable_file", NOWHERE, message, "set PYTHONUTF8=1, or use a UTF-8 locale."))


def _has_working_folder() -> bool:
    try:
        os.getcwd()
    except OSError:
        return False
    return True


def temporary_folder_problem(failure: OSError) -> Problem:
    """Make the diagnostic for a temporary folder that is full, read-only or gone."""
    message = f"cannot write temporary files: {failure.strerror}"
    return Problem(error("unwritable_file", NOWHERE, message, "set TMPDIR to a writable folder that has free space."))


def unwritable(path: Path, failure: OSError) -> Problem:
    """Make the diagnostic for a file that could not be written."""
    why = failure.strerror
    if isinstance(failure, FileExistsError | NotADirectoryError):
        why = "another file is in the way"
    message = f"cannot write this file: {why}"
    return Problem(error("unwritable_file", Location(shown_path(path)), message, "check the path and its permissions."))


def matching_files(pattern: str, folder: Path) -> Iterator[str]:
    """Yield the path of each file that a glob matches from `folder`. A folder stands for all the files in it."""
    if "\0" in pattern:
        return
    patterns = [pattern]
    if not pattern.endswith(("**", "**/*")):
        patterns.append(f"{pattern}/**")
    for expanded in patterns:
        for match in glob.iglob(expanded, root_dir=folder, recursive=True):
            path = os.path.join(folder, match)
            # Running a tool writes these, so watching them would run it again.
            if "__pycache__" not in match and os.path.isfile(path):
                yield path
