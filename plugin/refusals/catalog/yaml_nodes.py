"""Parses YAML into nodes that know their line, and reads scalars by JSON's rules."""

import re
from typing import Any

import yaml
from msgspec import Struct

from refusals.model import limits
from refusals.model.diagnostics import Finding, Location, Problem, error
from refusals.util.yaml_io import read_scalar

_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_TEXT_TAG = "tag:yaml.org,2002:str"
_JSON_TAGS = [f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "null", "map", "seq")]
_ALLOWED_TAGS = {None, *_JSON_TAGS}
# Comments that were probably meant as text: `title: See #12`, and `pointer: #/age`.
_TEXT_AS_COMMENT_AFTER_VALUE = re.compile(r"\s+(?P<comment>#[/\d])")
_TEXT_AS_COMMENT_AFTER_KEY = re.compile(r"\s*(?P<comment>#[^\s#])")
_COMMENT = re.compile(r"\s+(?P<comment>#.*)")


class Node(Struct, gc=False):
    """A scalar's text, a list of nodes, or a mapping of key to (key node, value node)."""

    value: "str | list[Node] | Pairs"
    line: int
    column: int
    # Whether it is a scalar with no quotes, which may stand for a number, true, false or null.
    plain: bool = False
    # Its size and its levels of nesting, with every alias written out.
    size: int = limits.NODE_WEIGHT
    height: int = 0
    # The comment that ends a plain scalar, from its #.
    comment: str = ""

    @property
    def is_null(self) -> bool:
        """Whether it is `null` or is left empty."""
        return self.plain and self.value in ("", "null")


# A mapping's keys, each with the node of the key and the node of its value.
Pairs = dict[str, tuple[Node, Node]]


class YamlSyntaxError(Exception):
    """YAML does not parse, or would parse as something that its author did not mean.

    `context_line` is where the value that the parser was in starts. `unclosed` says that this value lacks its closing
    quote or bracket.
    """

    def __init__(
        self, reason: str, line: int, column: int, context_line: int | None = None, unclosed: bool = False
    ) -> None:
        super().__init__(reason)
        self.reason = reason
        self.line = line
        self.column = column
        self.context_line = context_line
        self.unclosed = unclosed


def to_data(node: Node) -> Any:
    """Turn a node into JSON data."""
    if isinstance(node.value, list):
        return [to_data(item) for item in node.value]
    if isinstance(node.value, dict):
        return {key: to_data(value) for key, (_, value) in node.value.items()}
    if node.plain:
        return read_scalar(node.value)
    return node.value


def compose(text: str, file: str) -> tuple[Node, list[Finding]]:
    """Return the one document in `text`, and a finding for each duplicate key.

    Raises `YamlSyntaxError`, or `Problem` past a limit.
    """
    composer = _Composer(text, file)
    try:
        return composer.read_document(), composer.findings
    except yaml.MarkedYAMLError as failure:
        syntax_error = _from_parser_error(failure)
        # The scanner looks ahead, and may meet a limit of its own before we meet ours.
        if "depth" in (failure.problem or ""):
            raise composer.too_deep(syntax_error.line, syntax_error.column) from None
        raise syntax_error from None
    except yaml.reader.ReaderError:
        raise _control_character_error(text) from None


def _from_parser_error(failure: yaml.MarkedYAMLError) -> YamlSyntaxError:
    reason = failure.problem or "bad syntax"
    # PyYAML says this only in words.
    unclosed = "end of stream" in reason or "expected ','" in reason
    context_line = failure.context_mark.line + 1 if failure.context_mark else None
    mark = failure.problem_mark
    if mark is None:
        return YamlSyntaxError(reason, 1, 1, context_line, unclosed)
    return YamlSyntaxError(reason, mark.line + 1, mark.column + 1, context_line, unclosed)


def _control_character_error(text: str) -> YamlSyntaxError:
    found = yaml.reader.Reader.NON_PRINTABLE.search(text)
    position = found.start() if found else 0
    lines_before = text[:position].split("\n")
    reason = f"it holds the control character {text[position]!a}"
    return YamlSyntaxError(reason, len(lines_before), len(lines_before[-1]) + 1)


class _Composer:
    """Builds nodes from PyYAML's events, and checks the limits as it goes."""

    def __init__(self, text: str, file: str) -> None:
        self._text = text
        self._file = file
        self._has_comments = "#" in text
        # Split on first use, because most files never need it.
        self._lines: list[str] = []
        self._anchors: dict[str, Node] = {}
        self.findings: list[Finding] = []

    def read_document(self) -> Node:
        """Return the one document that is not empty, or an empty mapping."""
        self._next_event = _Loader(self._text).get_event
        self._next_event()  # The start of the stream.
        documents = []
        while type(self._next_event()) is yaml.DocumentStartEvent:
            document = self._read_node(self._next_event(), 0)
            self._next_event()  # The end of the document.
            if not document.is_null:
                documents.append(document)
        if not documents:
            return Node({}, 1, 1)
        if len(documents) > 1:
            second = documents[1]
            raise YamlSyntaxError("a second document starts here, and a file holds one", second.line, second.column)
        return documents[0]

    def too_deep(self, line: int, column: int) -> Problem:
        """Make the diagnostic for a value that is nested past the limit."""
        where = Location(self._file, self._text, line, column, 1)
        message = f"this value is nested more than {limits.DEPTH} levels deep"
        return Problem(error("limit_exceeded", where, message, "flatten it, or send it as text."))

    def _read_node(self, event: Any, depth: int) -> Node:
        kind = type(event)
        line = event.start_mark.line + 1
        column = event.start_mark.column + 1
        if kind is yaml.AliasEvent:
            return self._resolve_alias(event.anchor, depth, line, column)
        if event.tag not in _ALLOWED_TAGS:
            raise YamlSyntaxError("a value that starts with ! is read as a tag", line, column)
        if kind is yaml.ScalarEvent:
            plain = not event.style and event.tag != _TEXT_TAG
            node = Node(event.value, line, column, plain, limits.NODE_WEIGHT + len(event.value))
            if plain and self._has_comments:
                self._check_comment_after(event)
                node.comment = self._comment_after(event)
        else:
            if depth + 1 > limits.DEPTH:
                raise self.too_deep(line, column)
            node = Node("", line, column)
            if kind is yaml.SequenceStartEvent:
                node.value = self._read_items(node, depth)
            else:
                node.value = self._read_pairs(node, depth, in_braces=event.flow_style)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _resolve_alias(self, anchor: str, depth: int, line: int, column: int) -> Node:
        if anchor not in self._anchors:
            raise YamlSyntaxError(f"*{anchor} is read as an alias, and no anchor above has that name", line, column)
        node = self._anchors[anchor]
        if depth + node.height > limits.DEPTH:
            raise self.too_deep(line, column)
        return node

    def _read_child(self, parent: Node, event: Any, depth: int) -> Node:
        """Read a node, and add it to the size and height of its parent."""
        node = self._read_node(event, depth + 1)
        parent.size += node.size
        if node.height >= parent.height:
            parent.height = node.height + 1
        if parent.size > limits.EXPANDED_SIZE:
            message = f"with its aliases written out, this value passes {limits.EXPANDED_SIZE // limits.MIB} MiB"
            where = Location(self._file, self._text, parent.line, parent.column)
            raise Problem(error("limit_exceeded", where, message, "use fewer aliases of aliases, or split the file."))
        return node

    def _read_items(self, parent: Node, depth: int) -> list[Node]:
        items: list[Node] = []
        while True:
            event = self._next_event()
            if type(event) is yaml.SequenceEndEvent:
                return items
            items.append(self._read_child(parent, event, depth))

    def _read_pairs(self, parent: Node, depth: int, *, in_braces: bool) -> Pairs:
        pairs: Pairs = {}
        merged: Pairs = {}
        while True:
            key_event = self._next_event()
            if type(key_event) is yaml.MappingEndEvent:
                break
            key = self._read_child(parent, key_event, depth)
            value = self._read_child(parent, self._next_event(), depth)
            if not isinstance(key.value, str):
                raise YamlSyntaxError("braces or brackets here are read as a key", key.line, key.column)
            if key.plain and key.value[:1].isspace():
                raise YamlSyntaxError("a no-break space is used for indentation", key.line, key.column)
            if in_braces and value.plain and not value.value and not self._has_colon_after(key_event):
                raise YamlSyntaxError(f'"{key.value}" is read as a key with no value', key.line, key.column)
            if key.value == "<<" and key.plain:
                merged = _merge_sources(key, value) | merged
            elif key.value in pairs:
                first, _ = pairs[key.value]
                where = Location(self._file, self._text, key.line, key.column, len(key.value))
                message = f'"{key.value}" is already set on line {first.line}'
                self.findings.append(error("duplicate_key", where, message, "keep one of the two."))
            else:
                pairs[key.value] = (key, value)
        if merged:
            return merged | pairs
        return pairs

    def _rest_of_line(self, event: Any) -> str:
        if not self._lines:
            self._lines = self._text.split("\n")
        end = event.end_mark
        if end.line >= len(self._lines):
            return ""
        line: str = self._lines[end.line]
        return line[end.column :]

    def _has_colon_after(self, key_event: Any) -> bool:
        return self._rest_of_line(key_event).lstrip().startswith(":")

    def _check_comment_after(self, event: Any) -> None:
        """Text with an unquoted # parses, and silently loses its end."""
        pattern = _TEXT_AS_COMMENT_AFTER_VALUE if event.value else _TEXT_AS_COMMENT_AFTER_KEY
        found = pattern.match(self._rest_of_line(event))
        if found:
            end = event.end_mark
            raise YamlSyntaxError(
                "an unquoted # starts a comment", end.line + 1, end.column + found.start("comment") + 1
            )

    def _comment_after(self, event: Any) -> str:
        """Return the comment on the scalar's last line, or on an indented next line, where its text could go on."""
        rest = self._rest_of_line(event)
        next_number = event.end_mark.line + 1
        if not rest.strip() and next_number < len(self._lines):
            next_line = self._lines[next_number]
            first_line = self._lines[event.start_mark.line]
            # That line starts with the scalar's key or dash, or else with the scalar itself.
            if _indent(next_line) >= min(_indent(first_line) + 1, event.start_mark.column):
                rest = next_line
        found = _COMMENT.match(rest)
        return found["comment"].rstrip() if found else ""


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _merge_sources(key: Node, value: Node) -> Pairs:
    """Return the pairs that `<<: value` brings in. Of a list of mappings, the earlier ones win."""
    sources = value.value if isinstance(value.value, list) else [value]
    merged: Pairs = {}
    for source in sources:
        if not isinstance(source.value, dict):
            raise YamlSyntaxError("<< merges mappings only", key.line, key.column)
        merged = source.value | merged
    return merged
