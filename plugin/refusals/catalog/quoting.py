"""Finds the quotation marks and backticks around each placeholder, which its value must not be able to close.

Where a template can be read in two ways, the placeholder counts as inside. That only escapes a mark without need.
"""

import re
from collections.abc import Iterator

from refusals.catalog import messages
from refusals.refused import DOUBLE_QUOTES

# Each text is one kind of mark. Languages differ in which of its characters opens, as in „this“ and »this«.
_SINGLE_QUOTES = "'\u2018\u2019\u201a\u201b\uff07"
_QUOTES = (DOUBLE_QUOTES, _SINGLE_QUOTES, "«»", "\u2039\u203a", "「」", "『』")
IN_SENTENCES = (*_QUOTES, "`")
# An address stands between angle brackets, as in `Link`.
IN_HEADERS = (*IN_SENTENCES, "<>")

# Stands for a placeholder while the template is read. Like most values, it is part of a word.
_VALUE = "_"
# As in "don't" and "{owner}'s". Scripts with no spaces put a real quotation mark between two letters.
_APOSTROPHE = re.compile(r"(?<=\w)['\u2019](?=[A-Za-zÀ-ÿ])")
# These two are matched against the character before a mark and the one after it.
_STARTS_WORDS = re.compile(r"\W\w|\s\S")
_ENDS_WORDS = re.compile(r"\w\W")


def marks_to_escape(template: str, kinds: tuple[str, ...]) -> dict[str, str]:
    """Return the characters to escape in the value of each placeholder that stands between marks.

    A repeated placeholder has one answer, because `messages.matches` expects the same text in each place.
    """
    marks: dict[str, str] = {}
    for kind in kinds:
        for name in _names_inside(template, kind):
            marks[name] = marks.get(name, "") + kind
            # A backslash could cancel the closing quotation mark. Between backticks it has no meaning.
            if kind in _QUOTES:
                marks[name] += "\\"
    return {name: "".join(dict.fromkeys(characters)) for name, characters in marks.items()}


def _names_inside(template: str, kind: str) -> Iterator[str]:
    pieces, names = messages.split(template)
    depth = 0
    for index, name in enumerate(names):
        start = _VALUE if index else " "
        text = _APOSTROPHE.sub("", start + pieces[index] + _VALUE)
        # Several backticks in a row are one mark.
        for found in re.finditer("`+" if kind == "`" else f"[{kind}]", text):
            neighbours = text[found.start() - 1] + text[found.end()]
            depth = _depth_after_mark(depth, neighbours)
        if depth:
            yield name


def _depth_after_mark(depth: int, neighbours: str) -> int:
    """Marks are not just paired, because a sentence may have a single one, as in `a 5" disk`."""
    if _STARTS_WORDS.fullmatch(neighbours):
        return depth + 1
    if depth:
        return depth - 1
    return 0 if _ENDS_WORDS.fullmatch(neighbours) else 1
