"""The pieces of source code that both languages write alike."""

import json
import re
from collections.abc import Iterable, Sequence
from importlib.resources import files

from refusals.util.json_values import to_json

_MOST_CHARACTERS_ON_ONE_LINE = 80
# What could end a line, or change how an editor shows it: control characters, and marks of width and direction.
# `str.isprintable` would make the output depend on the version of Python.
_INVISIBLE = re.compile(r"[\x00-\x1f\x7f-\xa0\xad\u061c\u200b-\u200f\u2028-\u202f\u2060-\u206f\ud800-\udfff\ufeff]")
# In a file of `fixed/`, what follows this line only declares the names that the generated part defines.
_END_OF_FIXED_PART = "What follows comes from the catalog.\n"


def fixed_part(file_name: str) -> str:
    """Return the start of a module, which is the same for every catalog."""
    text = files("refusals.runtime.generate").joinpath("fixed", file_name).read_text(encoding="utf-8")
    return text.partition(_END_OF_FIXED_PART)[0] + _END_OF_FIXED_PART.rstrip()


def one_line(text: str) -> str:
    """Return prose as one line of printable characters, for a comment."""
    return " ".join(_INVISIBLE.sub(" ", text).split())


def bracketed(opening: str, items: Sequence[str], closing: str, indent: str) -> str:
    """Write one item on each line. An item may have several lines itself."""
    lines = [opening]
    for item in items:
        lines += [indent + line for line in f"{item},".split("\n")]
    return "\n".join([*lines, closing])


def is_short(items: Iterable[str]) -> bool:
    """Tell whether these items fit on one line, with room for what stands round them."""
    return len(", ".join(items)) <= _MOST_CHARACTERS_ON_ONE_LINE


def string(text: str) -> str:
    """Write a string literal, which means the same in both languages."""
    return _INVISIBLE.sub(lambda found: json.dumps(found[0])[1:-1], to_json(text))
