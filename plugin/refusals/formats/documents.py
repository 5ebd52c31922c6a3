"""Parses a JSON or YAML file into objects that remember where each key is written. Bad syntax is a diagnostic."""

import json
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from refusals.catalog.user_files import read_text, shown_path
from refusals.model import limits
from refusals.model.diagnostics import Finding, Location, Problem, error, warning
from refusals.util.yaml_io import read_scalar

_SURROGATE = re.compile("[\ud800-\udfff]")
# How far to look for a list's item. A minified file is one very long line.
_LINES_SEARCHED = 20
_COLUMNS_SEARCHED = 100_000

# Each key of an object, with its line and column.
KeyPositions = dict[str, tuple[int, int]]

# The largest public API descriptions have some 40 MiB.
MAX_FILE_BYTES = 128 * limits.MIB
_JAVASCRIPT_COMMENT = re.compile(r"(?m)(^|[\s,{\[])(//|/\*)")

# A string is a key if a colon follows it. Other strings are matched too, so that the braces in them are skipped.
_STRING_OR_BRACE = re.compile(r'"(?P<string>[^"\\]*(?:\\.[^"\\]*)*)"(?P<colon>\s*:)?|[{}]')

_MAX_YAML_DEPTH = 200
# The constants and numbers of YAML 1.2, which spells them in more ways than JSON does.
_NOT_TEXT_IN_YAML = re.compile(
    r"True|TRUE|False|FALSE|Null|NULL|0x[0-9a-fA-F]{1,400}|0o[0-7]{1,400}"
    r"|[-+]?(?:\.[0-9]+|[0-9]{1,400}(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?"
)
_MERGE_KEY = "<<"
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class Document:
    """A JSON or YAML file and its parsed content. `parse_document` makes one.

    `data` holds JSON values, and each object in it is a `LocatedObject`. `file` is the path as diagnostics show it.
    """

    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        self.file = shown_path(path)
        self.text = text
        self.data: Any = None
        # True if a server sent it. Then its references lead to no local file.
        self.is_served = False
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

    def has_unquoted_key(self, key: str) -> bool:
        """Tell whether `key` is written without quotes, so that other programs may read it as a number."""
        line, column = self._position_of(key)
        text = "".join(self.document.lines[line - 1 : line])
        return text.startswith(key, column - 1) and not text.startswith('"', column - 1 + len(key))

    def warn_of_duplicate(self, key: str) -> None:
        """Add a warning to the document that `key` is written twice with different values."""
        message = f'"{scalar_text(key)}" is written twice, and only this one is read'
        fix = "rename or remove one of them."
        self.document.warnings.append(warning("duplicate_key", self.where(key), message, fix))

    def _position_of(self, key: str) -> tuple[int, int]:
        if key in self.positions:
            return self.positions[key]
        return next(iter(self.positions.values()), (1, 1))


class _Unquoted(str):
    """The spelling of a number or a constant, which is kept because 1.10 may be a code or a version."""


def typed_scalar(value: Any) -> Any:
    """Return a document's scalar as other programs read it, for a copy that must mean the same."""
    if not isinstance(value, _Unquoted):
        return value
    typed = read_scalar(value.lower())
    if not isinstance(typed, str):
        return typed
    if value.startswith(("0x", "0o")):
        return int(value, 0)
    return int(value) if value.lstrip("+-").isdigit() else float(value)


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


def load_document(path: Path) -> Document:
    """Read and parse a JSON or YAML file. Raises `Problem`."""
    return parse_document(path, read_text(path, shown_path(path), MAX_FILE_BYTES))


def parse_document(path: Path, text: str) -> Document:
    """Parse the text of a JSON or YAML file. Raises `Problem`."""
    document = Document(path, text)
    try:
        document.data = _parse(document)
    except RecursionError:
        message = "this file is nested too deeply to read"
        raise Problem(error("limit_exceeded", Location(document.file), message, "flatten it.")) from None
    return document


def _parse(document: Document) -> Any:
    json_problem = None
    if document.text.lstrip().startswith(("{", "[")) or document.path.suffix.lower() == ".json":
        try:
            return _parse_json(document)
        except ValueError as failure:
            json_problem = _invalid_json(document, failure)
        # YAML would take such a comment for a part of the data.
        if _JAVASCRIPT_COMMENT.search(document.text):
            raise json_problem
    try:
        # YAML also takes the JSON that people write by hand, with a comma after the last item.
        return _YamlReader(document).read_stream()
    except yaml.YAMLError as failure:
        raise json_problem or _invalid_yaml(document, failure) from None


def _invalid_json(document: Document, failure: ValueError) -> Problem:
    if not isinstance(failure, json.JSONDecodeError):
        return _syntax_problem(document, "JSON", "a number has too many digits")
    reason = failure.msg.replace("Extra data", "a second value starts here, outside any list")
    return _syntax_problem(document, "JSON", reason, failure.lineno, failure.colno)


def _invalid_yaml(document: Document, failure: yaml.YAMLError) -> Problem:
    if not isinstance(failure, yaml.MarkedYAMLError):
        return _syntax_problem(document, "YAML", "it holds a control character", _line_of_control(document.text))
    reason = failure.problem or "bad syntax"
    mark = failure.problem_mark
    if mark is None:
        return _syntax_problem(document, "YAML", reason)
    return _syntax_problem(document, "YAML", reason, mark.line + 1, mark.column + 1)


def _line_of_control(text: str) -> int:
    """Return the line of the first character that YAML does not allow."""
    found = yaml.reader.Reader.NON_PRINTABLE.search(text)
    if found is None:
        return 1
    return text.count("\n", 0, found.start()) + 1


def _syntax_problem(document: Document, language: str, reason: str, line: int = 1, column: int = 1) -> Problem:
    where = Location(document.file, document.text, line, column, width=1)
    fix = "fix the file here, or export it again."
    return Problem(error("yaml_syntax", where, f"this is not valid {language}: {reason}", fix))


def _parse_json(document: Document) -> Any:
    """Return the value that the document's text holds. Raises `ValueError` or `RecursionError`."""
    # `json.loads` gives no positions, so a second scan finds them. Both meet objects in the order in which they close.
    positions = _key_positions(document.text)

    def make_object(pairs: list[tuple[str, Any]]) -> LocatedObject:
        made = LocatedObject(dict(pairs), document, next(positions, {}))
        if len(pairs) > len(made):
            for key, value in pairs:
                if value != made[key]:
                    made.warn_of_duplicate(key)
        return made

    return json.loads(
        document.text, object_pairs_hook=make_object, parse_constant=str, parse_float=_Unquoted, strict=False
    )


def _key_positions(text: str) -> Iterator[KeyPositions]:
    """Yield the positions of each object's keys, as that object closes."""
    open_objects: list[KeyPositions] = []
    line = 1
    line_start = 0
    counted_up_to = 0
    for token in _STRING_OR_BRACE.finditer(text):
        if token["colon"] and open_objects:
            start = token.start()
            line_breaks = text.count("\n", counted_up_to, start)
            if line_breaks:
                line += line_breaks
                line_start = text.rfind("\n", counted_up_to, start) + 1
            counted_up_to = start
            # Columns count from 1, and the key starts after its quote.
            open_objects[-1][token["string"]] = (line, start - line_start + 2)
        elif token[0] == "{":
            open_objects.append({})
        elif token[0] == "}" and open_objects:
            yield open_objects.pop()


class _YamlReader:
    """Builds values from the events of PyYAML's parser. Raises `yaml.YAMLError` or `RecursionError`.

    It accepts more than the catalog's reader does: tags are ignored, and the last of two equal keys wins.
    """

    def __init__(self, document: Document) -> None:
        self._document = document
        self._next_event = _Loader(document.text).get_event
        self._anchors: dict[str, Any] = {}

    def read_stream(self) -> Any:
        """Return the one YAML document that is not empty. Empty ones come from a `---` line at either end."""
        self._next_event()  # The start of the stream.
        data = None
        while True:
            start: Any = self._next_event()
            if type(start) is not yaml.DocumentStartEvent:
                return data
            value = self._read_value(self._next_event(), depth=0)
            if value not in (None, ""):
                if data is not None:
                    raise _error_at(start, "a second document starts here")
                data = value
            self._next_event()  # The end of the document.

    def _read_value(self, event: Any, depth: int) -> Any:
        kind = type(event)
        if kind is yaml.AliasEvent:
            if event.anchor not in self._anchors:
                raise _error_at(event, f"no anchor is named {event.anchor}")
            return self._anchors[event.anchor]
        if depth > _MAX_YAML_DEPTH:
            raise RecursionError
        if kind is yaml.ScalarEvent:
            value = _scalar_value(event)
        elif kind is yaml.SequenceStartEvent:
            value = self._read_list(depth)
        else:
            value = self._read_object(depth)
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _read_list(self, depth: int) -> list[Any]:
        items: list[Any] = []
        while True:
            event = self._next_event()
            if type(event) is yaml.SequenceEndEvent:
                return items
            items.append(self._read_value(event, depth + 1))

    def _read_object(self, depth: int) -> LocatedObject:
        result = LocatedObject({}, self._document, {})
        # A key may replace one that was merged in. That is not a duplicate.
        own_keys = set()
        while True:
            event = self._next_event()
            if type(event) is yaml.MappingEndEvent:
                return result
            key = self._read_key(event, depth + 1)
            value = self._read_value(self._next_event(), depth + 1)
            if key == _MERGE_KEY:
                _merge_into(result, value)
                continue
            result.positions[key] = (event.start_mark.line + 1, event.start_mark.column + 1)
            if key in own_keys and result[key] != value:
                result.warn_of_duplicate(key)
            result[key] = value
            own_keys.add(key)

    def _read_key(self, event: Any, depth: int) -> str:
        value = self._read_value(event, depth)
        if type(event) is yaml.ScalarEvent:
            return event.value
        return scalar_text(value)


def _scalar_value(event: Any) -> Any:
    is_quoted_or_block = bool(event.style)
    if is_quoted_or_block:
        return event.value
    if event.value == "~":
        return None
    value = read_scalar(event.value)
    if isinstance(value, float) or (isinstance(value, str) and _NOT_TEXT_IN_YAML.fullmatch(value)):
        return _Unquoted(event.value)
    return value


def _merge_into(target: LocatedObject, sources: Any) -> None:
    """Add the keys that `target` lacks, from the object or the list of objects under a merge key."""
    if not isinstance(sources, list):
        sources = [sources]
    for source in sources:
        if isinstance(source, LocatedObject):
            target.update(source | target)
            target.positions = source.positions | target.positions


def _error_at(event: Any, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)
