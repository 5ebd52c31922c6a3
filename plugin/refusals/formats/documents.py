"""A parsed JSON or YAML file, whose objects remember where each key is written."""

import re
from functools import cached_property
from pathlib import Path
from typing import Any

from refusals.catalog.user_files import shown_path
from refusals.model.diagnostics import Finding, Location, warning

_SURROGATE = re.compile("[\ud800-\udfff]")
# How far to look for a list's item. A minified file is one very long line.
_LINES_SEARCHED = 20
_COLUMNS_SEARCHED = 100_000

# Each key of an object, with its line and column.
KeyPositions = dict[str, tuple[int, int]]


class Document:
    """A JSON or YAML file and its parsed content. `parsing.parse_document` makes one.

    `data` holds JSON values, and each object in it is a `LocatedObject`. `file` is the path as diagnostics show it.
    """

    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        self.file = shown_path(path)
        self.text = text
        self.data: Any = None
        # Problems that did not stop the reading, such as a reference that leads nowhere.
        self.warnings: list[Finding] = []

    @cached_property
    def lines(self) -> list[str]:
        """The text, split into lines."""
        return self.text.split("\n")

    @property
    def start(self) -> Location:
        """The first line, for a diagnostic about the whole document."""
        return Location(self.file, self.text, 1)


class LocatedObject(dict[str, Any]):
    """A JSON object that knows its document, and the line and column of each key."""

    __slots__ = ("document", "positions")

    def __init__(self, items: dict[str, Any], document: Document, positions: KeyPositions) -> None:
        super().__init__(items)
        self.document = document
        self.positions = positions

    def where(self, key: str = "") -> Location:
        """Return the location of `key`. If the object has no such key, return that of its first key."""
        line, column = self._position_of(key)
        return Location(self.document.file, self.document.text, line, column, len(key))

    def where_item(self, key: str, item: str, index: int) -> Location:
        """Return the location of `item`, which is number `index` in the list under `key`, or else that of `key`."""
        document = self.document
        key_line, key_column = self._position_of(key)
        whole_item = re.compile(rf"(?<![\w-]){re.escape(item)}(?![\w-])")
        # The list is on the key's own line, or it has at least one line for each item.
        earliest = key_line + index
        for number in (key_line, *range(earliest, earliest + _LINES_SEARCHED)):
            if number > len(document.lines):
                break
            start = key_column if number == key_line else 0
            found = whole_item.search(document.lines[number - 1], start, start + _COLUMNS_SEARCHED)
            if found:
                return Location(document.file, document.text, number, found.start() + 1, len(item))
        return self.where(key)

    def warn_of_duplicate(self, key: str) -> None:
        """Add a warning to the document that `key` is written twice with different values."""
        message = f'"{scalar_text(key)}" is written twice, and only this one is read'
        fix = "rename or remove one of them."
        self.document.warnings.append(warning("duplicate_key", self.where(key), message, fix))

    def _position_of(self, key: str) -> tuple[int, int]:
        if key in self.positions:
            return self.positions[key]
        return next(iter(self.positions.values()), (1, 1))


def has_more_values_than(data: Any, limit: int) -> bool:
    """Tell whether the data is that large. YAML aliases can repeat a value billions of times in a small file."""
    stack = [data]
    count = 0
    while stack and count <= limit:
        value = stack.pop()
        if isinstance(value, dict):
            value = list(value.values())
        if isinstance(value, list):
            count += len(value)
            stack.extend(value)
    return count > limit


def scalar_text(value: Any) -> str:
    """Return text or a whole number as trimmed text that UTF-8 can hold. Any other value gives an empty string."""
    if isinstance(value, bool) or not isinstance(value, str | int):
        return ""
    return _SURROGATE.sub("\ufffd", str(value)).strip()
