"""Parses YAML into nodes that know their line, and reads scalars by JSON's rules."""

import re
from typing import Any

import yaml
from msgspec import Struct

from refusals import limits
from refusals.diagnostics import Finding, Location, Problem, error
from refusals.yaml_io import read_scalar

_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NEUTRAL_TAGS = {None, *(f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "null", "map", "seq"))}


class Node(Struct, gc=False):
    """A scalar's text, a list of nodes, or a mapping of key to (key node, value node)."""

    value: "str | list[Node] | dict[str, tuple[Node, Node]]"
    line: int
    column: int
    plain: bool = False
    size: int = limits.NODE_WEIGHT
    height: int = 0

    @property
    def is_null(self) -> bool:
        return self.plain and self.value in ("", "null")


# A mapping's keys, each with the node of the key and the node of its value.
Pairs = dict[str, tuple[Node, Node]]


class Misread(Exception):
    """YAML does not parse, or would parse as something its author did not mean."""

    def __init__(self, problem: str, line: int, column: int, context_line: int | None = None) -> None:
        super().__init__(problem)
        self.problem, self.line, self.column, self.context_line = problem, line, column, context_line


def to_data(node: Node) -> Any:
    if isinstance(node.value, str):
        return read_scalar(node.value) if node.plain else node.value
    if isinstance(node.value, list):
        return [to_data(item) for item in node.value]
    return {key: to_data(value) for key, (_, value) in node.value.items()}


def compose(text: str, file: str) -> tuple[Node, list[Finding]]:
    """The one document in `text`, and its duplicate keys. Raises `Misread`, or `Problem` past a limit."""
    composer = _Composer(text, file)
    try:
        return composer.document(), composer.findings
    except yaml.MarkedYAMLError as failure:
        mark, context = failure.problem_mark, failure.context_mark
        line, column = (mark.line + 1, mark.column + 1) if mark else (1, 1)
        # The scanner looks ahead, and may meet a limit of its own before we meet ours.
        if "depth" in (failure.problem or ""):
            composer.limit_depth(limits.DEPTH + 1, line, column)
        raise Misread(failure.problem or "bad syntax", line, column, context.line + 1 if context else None) from None
    except yaml.reader.ReaderError:
        found = yaml.reader.Reader.NON_PRINTABLE.search(text)
        start = text[: found.start() if found else 0]
        problem = f"it holds the control character {text[len(start)]!a}"
        raise Misread(problem, start.count("\n") + 1, len(start.rpartition("\n")[2]) + 1) from None


class _Composer:
    def __init__(self, text: str, file: str) -> None:
        self.text, self.file = text, file
        self.lines = text.split("\n") if "#" in text else []
        self.anchors: dict[str, Node] = {}
        self.findings: list[Finding] = []

    def document(self) -> Node:
        self.next = _Loader(self.text).get_event
        self.next()
        documents = []
        while type(self.next()) is yaml.DocumentStartEvent:
            documents.append(self.node(self.next(), 0))
            self.next()
        written = [node for node in documents if not node.is_null]
        if len(written) > 1:
            raise Misread("a second document starts here, and a file holds one", written[1].line, written[1].column)
        return written[0] if written else Node({}, 1, 1)

    def node(self, event: Any, depth: int) -> Node:
        kind, mark = type(event), event.start_mark
        line, column = mark.line + 1, mark.column + 1
        if kind is yaml.AliasEvent:
            if event.anchor not in self.anchors:
                raise Misread(f"*{event.anchor} is read as an alias, and no anchor above has that name", line, column)
            node = self.anchors[event.anchor]
            self.limit_depth(depth + node.height, line, column)
            return node
        if event.tag not in _NEUTRAL_TAGS:
            raise Misread("a value that starts with ! is read as a tag", line, column)
        if kind is yaml.ScalarEvent:
            plain = not event.style and event.tag != "tag:yaml.org,2002:str"
            node = Node(event.value, line, column, plain, limits.NODE_WEIGHT + len(event.value))
            if plain and self.lines:
                self.refuse_cut(event)
        else:
            self.limit_depth(depth + 1, line, column)
            node = Node("", line, column)
            node.value = self.items(node, depth) if kind is yaml.SequenceStartEvent else self.pairs(node, event, depth)
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def child(self, parent: Node, event: Any, depth: int) -> Node:
        node = self.node(event, depth + 1)
        parent.size += node.size
        if node.height >= parent.height:
            parent.height = node.height + 1
        if parent.size > limits.EXPANDED_SIZE:
            message = f"with its aliases written out, this value passes {limits.EXPANDED_SIZE // limits.MIB} MiB"
            where = Location(self.file, self.text, parent.line, parent.column)
            raise Problem(error("limit_exceeded", where, message, "use fewer aliases of aliases, or split the file."))
        return node

    def items(self, parent: Node, depth: int) -> list[Node]:
        items = []
        while type(event := self.next()) is not yaml.SequenceEndEvent:
            items.append(self.child(parent, event, depth))
        return items

    def pairs(self, parent: Node, start: Any, depth: int) -> dict[str, tuple[Node, Node]]:
        pairs: dict[str, tuple[Node, Node]] = {}
        merged: dict[str, tuple[Node, Node]] = {}
        while type(event := self.next()) is not yaml.MappingEndEvent:
            key = self.child(parent, event, depth)
            value = self.child(parent, self.next(), depth)
            if not isinstance(key.value, str):
                raise Misread("braces or brackets here are read as a key", key.line, key.column)
            if key.plain and key.value[:1].isspace():
                raise Misread("a no-break space is used for indentation", key.line, key.column)
            if start.flow_style and value.plain and not value.value and not self.has_colon(event):
                raise Misread(f'"{key.value}" is read as a key with no value', key.line, key.column)
            if key.value == "<<" and key.plain:
                for source in value.value if isinstance(value.value, list) else [value]:
                    if not isinstance(source.value, dict):
                        raise Misread("<< merges mappings only", key.line, key.column)
                    merged = source.value | merged
            elif key.value in pairs:
                where = Location(self.file, self.text, key.line, key.column, len(key.value))
                message = f'"{key.value}" is already set on line {pairs[key.value][0].line}'
                self.findings.append(error("duplicate_key", where, message, "keep one of the two."))
            else:
                pairs[key.value] = (key, value)
        return merged | pairs if merged else pairs

    def rest_of_line(self, event: Any) -> str:
        self.lines = self.lines or self.text.split("\n")
        end = event.end_mark
        return self.lines[end.line][end.column :] if end.line < len(self.lines) else ""

    def has_colon(self, key_event: Any) -> bool:
        return self.rest_of_line(key_event).lstrip().startswith(":")

    def refuse_cut(self, event: Any) -> None:
        """`pointer: #/age` and `title: See #12` parse, and silently lose text."""
        if found := re.match(r"\s+(#[/\d])" if event.value else r"\s*(#[^\s#])", self.rest_of_line(event)):
            end = event.end_mark
            raise Misread("an unquoted # starts a comment", end.line + 1, end.column + found.start(1) + 1)

    def limit_depth(self, depth: int, line: int, column: int) -> None:
        if depth > limits.DEPTH:
            where = Location(self.file, self.text, line, column, 1)
            message = f"this value is nested more than {limits.DEPTH} levels deep"
            raise Problem(error("limit_exceeded", where, message, "flatten it, or send it as text."))
