"""Parses YAML into objects that know where their keys are written.

It accepts more than the catalog's reader does: tags are ignored, and the last of two equal keys wins.
"""

from typing import Any

import yaml

from refusals.formats.documents import Document, LocatedObject, scalar_text
from refusals.util.yaml_io import read_scalar

_MAX_DEPTH = 200
_MERGE_KEY = "<<"
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def parse(document: Document) -> Any:
    """Return the value that the document's text holds. Raises `yaml.YAMLError` or `RecursionError`."""
    return _EventReader(document).read_stream()


class _EventReader:
    """Builds values from the events of PyYAML's parser."""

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
        if depth > _MAX_DEPTH:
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
    # A fraction keeps its spelling, because 1.10 is a code or a version.
    if isinstance(value, float):
        return event.value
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
