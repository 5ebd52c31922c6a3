"""Reads XML as JSON data. No entity is ever expanded, and nothing is fetched."""

from collections import defaultdict
from functools import lru_cache
from typing import Any
from xml.parsers import expat

from refusals.util.json_values import DEEPEST

# Elements and attributes together.
MOST_NODES = 100_000


class UnreadableXml(Exception):
    """The text starts as XML that is unsafe or too large to read. The argument says why, and follows "the XML"."""


def parse_xml(text: str) -> dict[str, Any] | None:
    """Return the root element under its name, or None if the text is not XML that `read_xml` reads."""
    try:
        return read_xml(text)
    except UnreadableXml:
        return None


@lru_cache(maxsize=4)
def read_xml(text: str) -> dict[str, Any] | None:
    """Return the root element under its name, or None if the text is not XML. Raises `UnreadableXml`.

    An element with only text is that text. Any other is an object of its children, its `@attributes` and its `#text`.
    A child that is repeated is a list. Names lose their namespace prefix, which a server is free to change.
    """
    text = text.lstrip("\ufeff \t\r\n")
    if not text.startswith("<"):
        return None
    builder = _Builder()
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartDoctypeDeclHandler = builder.doctype
    parser.StartElementHandler = builder.start
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.text
    parser.SkippedEntityHandler = lambda name, _: builder.text(f"&{name};")
    try:
        parser.Parse(text, True)
    except (expat.ExpatError, UnicodeError):
        return None
    return builder.document.members()


class _Element:
    def __init__(self) -> None:
        self.children: defaultdict[str, list[Any]] = defaultdict(list)
        self.texts: list[str] = []

    def members(self) -> dict[str, Any]:
        return {name: values[0] if len(values) == 1 else values for name, values in self.children.items()}

    def value(self) -> Any:
        text = "".join(self.texts).strip()
        if not self.children:
            return text
        return self.members() | ({"#text": text} if text else {})


class _Builder:
    """Takes the parser's events."""

    def __init__(self) -> None:
        self.document = _Element()
        self._open = [self.document]
        self._node_count = 0

    def doctype(self, _name: str, _system: str | None, _public: str | None, has_declarations: bool) -> None:
        if has_declarations:
            raise UnreadableXml("has a DOCTYPE with declarations, such as entities, which are never expanded")

    def start(self, _name: str, attributes: dict[str, str]) -> None:
        self._node_count += 1 + len(attributes)
        if self._node_count > MOST_NODES:
            raise UnreadableXml(f"has more than {MOST_NODES:,} elements and attributes")
        if len(self._open) > DEEPEST:
            raise UnreadableXml(f"is nested more than {DEEPEST} levels deep")
        element = _Element()
        for name, value in attributes.items():
            if name.partition(":")[0] != "xmlns":
                element.children["@" + _without_prefix(name)].append(value)
        self._open.append(element)

    def text(self, text: str) -> None:
        self._open[-1].texts.append(text)

    def end(self, name: str) -> None:
        element = self._open.pop()
        self._open[-1].children[_without_prefix(name)].append(element.value())


def _without_prefix(name: str) -> str:
    return name.rpartition(":")[2]
