"""Reads JSON and YAML that were written for other programs, and remembers where each key stands."""

import json
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from refusals import limits
from refusals.diagnostics import Finding, Location, Problem, error, warning
from refusals.files import read_text, shown_path
from refusals.yaml_io import read_scalar

# The largest public API descriptions have some 40 MiB.
LARGEST = 128 * limits.MIB
_DEEPEST = 200
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_JSON_TOKEN = re.compile(r'("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[{}]')
_SURROGATE = re.compile("[\ud800-\udfff]")

Places = dict[str, tuple[int, int]]


class Document:
    """`data` holds JSON values, whose objects are `Members`. Raises `Problem`."""

    def __init__(self, path: Path, text: str | None = None) -> None:
        self.path, self.file = path, shown_path(path)
        self.text = read_text(path, self.file, LARGEST) if text is None else text
        # What was passed over while reading on, such as a reference that leads nowhere.
        self.warnings: list[Finding] = []
        try:
            self.data: Any = self._parsed()
        except RecursionError:
            message = "this file is nested too deeply to read"
            raise Problem(error("limit_exceeded", Location(self.file), message, "flatten it.")) from None

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    def _parsed(self) -> Any:
        fault = None
        if self.text.lstrip()[:1] in ("{", "[") or self.path.suffix.lower() == ".json":
            try:
                return self._json()
            except json.JSONDecodeError as failure:
                problem = failure.msg.replace("Extra data", "a second value starts here, outside any list")
                fault = ("JSON", problem, failure.lineno, failure.colno)
            except ValueError:
                fault = ("JSON", "a number has too many digits", 1, 1)
        try:
            # YAML also takes the JSON that people write by hand, with a comma after the last item.
            if fault is None or not re.search(r"(?m)(^|[\s,{\[])(//|/\*)", self.text):
                return _YamlReader(self).document()
        except yaml.MarkedYAMLError as failure:
            line, column = (mark.line + 1, mark.column + 1) if (mark := failure.problem_mark) else (1, 1)
            fault = fault or ("YAML", failure.problem or "bad syntax", line, column)
        except yaml.YAMLError:
            found = yaml.reader.Reader.NON_PRINTABLE.search(self.text)
            line = self.text.count("\n", 0, found.start() if found else 0) + 1
            fault = fault or ("YAML", "it holds a control character", line, 1)
        syntax, problem, line, column = fault
        where = Location(self.file, self.text, line, column, 1)
        fix = "mend the file here, or export it again."
        raise Problem(error("yaml_syntax", where, f"this is not valid {syntax}: {problem}", fix))

    def _json(self) -> Any:
        # Both meet objects in the order in which they close.
        places = _json_places(self.text)

        def members(pairs: list[tuple[str, Any]]) -> Members:
            found = Members(dict(pairs), self, next(places, {}))
            for key, value in pairs if len(pairs) > len(found) else ():
                if value != found[key]:
                    self.note_twice(found.where(key), key)
            return found

        # A fraction keeps its spelling, for 1.10 is a code or a version.
        return json.loads(self.text, object_pairs_hook=members, parse_constant=str, parse_float=str, strict=False)

    def note_twice(self, where: Location, key: str) -> None:
        message = f'"{as_words(key)}" is written twice, and only this one is read'
        self.warnings.append(warning("duplicate_key", where, message, "rename or remove one of them."))


class Members(dict[str, Any]):
    """An object that knows its file, and the line and column of each key."""

    __slots__ = ("document", "places")

    def __init__(self, items: dict[str, Any], document: Document, places: Places) -> None:
        super().__init__(items)
        self.document, self.places = document, places

    def where(self, key: str = "", item: str = "", skip: int = 0) -> Location:
        """The place of `key`, or of the list item `item` under it, which is at least `skip` lines further down."""
        document = self.document
        line, column = self.places.get(key) or next(iter(self.places.values()), (1, 1))
        pattern = re.compile(rf"(?<![\w-]){re.escape(item)}(?![\w-])") if item else None
        for number in (line, *range(line + skip, line + skip + 20)) if pattern else ():
            text = document.lines[number - 1] if number <= len(document.lines) else ""
            start = column if number == line else 0
            if pattern and (found := pattern.search(text, start, start + 100_000)):
                return Location(document.file, document.text, number, found.start() + 1, len(item))
        return Location(document.file, document.text, line, column, len(key))


def as_words(value: Any) -> str:
    """Text or a whole number as trimmed text that any file can hold. Anything else is empty."""
    if isinstance(value, bool) or not isinstance(value, str | int):
        return ""
    return _SURROGATE.sub("\ufffd", str(value)).strip()


def _json_places(text: str) -> Iterator[Places]:
    stack: list[Places] = []
    line, line_start, counted = 1, 0, 0
    for token in _JSON_TOKEN.finditer(text):
        if token[2] and stack:
            start = token.start()
            if breaks := text.count("\n", counted, start):
                line, line_start = line + breaks, text.rfind("\n", counted, start) + 1
            counted = start
            stack[-1][token[1][1:-1]] = (line, start - line_start + 2)
        elif token[0] == "{":
            stack.append({})
        elif token[0] == "}" and stack:
            yield stack.pop()


class _YamlReader:
    """More forgiving than the catalog's reader: tags are ignored, and the last of two keys wins."""

    def __init__(self, document: Document) -> None:
        self.source, self.next = document, _Loader(document.text).get_event
        self.anchors: dict[str, Any] = {}

    def document(self) -> Any:
        self.next()
        data = None
        while type(start := self.next()) is yaml.DocumentStartEvent:
            value = self.value(self.next(), 0)
            if value not in (None, ""):
                if data is not None:
                    mark: Any = start.start_mark
                    raise yaml.MarkedYAMLError(problem="a second document starts here", problem_mark=mark)
                data = value
            self.next()
        return data

    def value(self, event: Any, depth: int) -> Any:
        kind = type(event)
        if kind is yaml.AliasEvent:
            if event.anchor not in self.anchors:
                raise yaml.MarkedYAMLError(problem=f"no anchor is named {event.anchor}", problem_mark=event.start_mark)
            return self.anchors[event.anchor]
        if depth > _DEEPEST:
            raise RecursionError
        if kind is yaml.ScalarEvent:
            value = event.value if event.style else None if event.value == "~" else read_scalar(event.value)
            value = event.value if isinstance(value, float) else value
        elif kind is yaml.SequenceStartEvent:
            value = []
            while type(item := self.next()) is not yaml.SequenceEndEvent:
                value.append(self.value(item, depth + 1))
        else:
            value = self.members(depth)
        if event.anchor:
            self.anchors[event.anchor] = value
        return value

    def members(self, depth: int) -> Members:
        members, own = Members({}, self.source, {}), set()
        while type(event := self.next()) is not yaml.MappingEndEvent:
            key, value = self.value(event, depth + 1), self.value(self.next(), depth + 1)
            name = event.value if type(event) is yaml.ScalarEvent else as_words(key)
            if name != "<<":
                members.places[name] = (event.start_mark.line + 1, event.start_mark.column + 1)
                if name in own and members[name] != value:
                    self.source.note_twice(members.where(name), name)
                members[name] = value
                own.add(name)
                continue
            for source in value if isinstance(value, list) else [value]:
                if isinstance(source, Members):
                    members.update(source | members)
                    members.places = source.places | members.places
        return members
