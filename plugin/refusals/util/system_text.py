"""Passes text to and from the operating system when the locale's encoding, such as ASCII, cannot hold it.

Python uses that encoding for file names, arguments and environment variables. Where it fails we use UTF-8, as the
catalog and the tools do. In a UTF-8 locale, valid text passes through unchanged.
"""

import os
from typing import TypeVar

T = TypeVar("T")


def to_system(value: T) -> T | str:
    """Return text in a form that Python can give to the system. Any other value, such as a `Path`, is kept."""
    if not isinstance(value, str) or value.isascii():
        return value
    try:
        os.fsencode(value)
    except UnicodeEncodeError:
        return os.fsdecode(value.encode("utf-8", "surrogateescape"))
    return value


def from_system(text: str) -> str:
    """Return a name, argument or environment value, with the bytes that the locale could not decode read as UTF-8."""
    try:
        return text.encode("utf-8", "surrogateescape").decode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        # Windows allows half of a surrogate pair in a name.
        return text
