"""Parses JSON into objects that know where their keys are written."""

import json
import re
from collections.abc import Iterator
from typing import Any

from refusals.formats.documents import Document, KeyPositions, LocatedObject

# A string is a key if a colon follows it. Other strings are matched too, so that the braces in them are skipped.
_STRING_OR_BRACE = re.compile(r'"(?P<string>[^"\\]*(?:\\.[^"\\]*)*)"(?P<colon>\s*:)?|[{}]')


def parse(document: Document) -> Any:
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

    # A fraction keeps its spelling, because 1.10 is a code or a version.
    return json.loads(document.text, object_pairs_hook=make_object, parse_constant=str, parse_float=str, strict=False)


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
