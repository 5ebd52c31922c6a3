"""Reads a text file however an editor saved it."""

import codecs
import os
from pathlib import Path

from refusals import limits
from refusals.diagnostics import Location, Problem, error

# UTF-32's marks start with UTF-16's, so they come first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def shown_path(path: Path) -> str:
    """A path as a diagnostic names it: relative to the working folder where it lies inside."""
    absolute = Path(os.path.abspath(path))
    here = Path.cwd()
    return (absolute.relative_to(here) if absolute.is_relative_to(here) else absolute).as_posix()


def read_text(path: str | Path, shown: str, limit: int = limits.FILE_BYTES) -> str:
    """The file's text, with line feeds. Raises `Problem`."""
    try:
        # Opening a pipe or a device could block for ever.
        if not os.path.isfile(path):
            raise OSError(0, "it is not a regular file" if os.path.exists(path) else "it does not exist")
        with open(path, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            data = file.read() if size <= limit else b""
    except OSError as failure:
        message = f"cannot read this file: {failure.strerror}"
        raise Problem(error("unreadable_file", Location(shown), message, "check its path and permissions.")) from None
    if size > limit:
        message = f"this file has {size:,} bytes, and the limit is {limit // limits.MIB} MiB"
        raise Problem(
            error("limit_exceeded", Location(shown), message, "split it, or move large data into a file of its own.")
        )
    return decode(data, shown)


def decode(data: bytes, shown: str) -> str:
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), None) or _unmarked(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as failure:
        good = _line_feeds(data[: failure.start].decode(encoding, "replace"))
        text = _line_feeds(data.decode(encoding, "replace"))
        where = Location(shown, text, good.count("\n") + 1, len(good.rpartition("\n")[2]) + 1, 1)
        cause = "a legacy encoding such as Windows-1252 or Latin-1" if encoding == "utf-8" else "a damaged form"
        message = f"byte 0x{data[failure.start]:02X} is not {encoding.upper()}: the file was saved in {cause}"
        raise Problem(error("bad_encoding", where, message, "save the file as UTF-8.")) from None
    return _line_feeds(text.lstrip("\ufeff")).removesuffix("\x1a")


def _unmarked(data: bytes) -> str:
    """UTF-16 without a mark shows in the zero bytes of the first ASCII characters."""
    zeros = "".join("x" if byte else "0" for byte in data[:4])
    return {"x0x0": "utf-16-le", "0x0x": "utf-16-be"}.get(zeros, "utf-8")


def _line_feeds(text: str) -> str:
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
