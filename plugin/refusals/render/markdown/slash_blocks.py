"""Finds the blocks of `pymdownx.blocks` in an author's Markdown, from `/// note | Title` to `///`."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from refusals.catalog import prose
from refusals.catalog.indented_code import IndentedCodeFinder

_MARKER = re.compile(
    r"""
    (?P<prefix> [ >]* )                 # Indentation, and the marks of quotations.
    (?P<slashes> /{3,} ) [ ]*
    (?: (?P<name> [\w-]+ ) [ ]* (?: \| [ ]* (?P<argument> .*? ) )? )?  # A closing line has no name.
    """,
    re.VERBOSE,
)
_OPTION = re.compile(r" {4,}\S")
_TYPE_OPTION = re.compile(r""" {4}type: *["']?(?P<type>[\w-]+)""")
# Their argument is a selector or a position, and a reader sees only their body.
_WITHOUT_A_LABEL = re.compile(r"html|define|(?:.*-)?caption")


class SlashBlock(Struct, frozen=True):
    """A block. `prefix` starts each of its lines, and is not part of `body`.

    A tab has a `title` and no `kind`. A caption, a definition list or an HTML element has neither.
    """

    prefix: str
    kind: str | None
    title: str | None
    body: str


def split_at_blocks(text: str) -> Iterator[str | SlashBlock]:
    """Yield the outermost blocks, and each line outside them. A block that is never closed counts as text."""
    lines = list(prose.lines(text))
    markers = _markers(lines)
    ends = _closing_lines(markers)
    number = 0
    while number < len(lines):
        if number in ends:
            inside = [line.text for line in lines[number + 1 : ends[number]]]
            yield _read_block(markers[number], inside)
            number = ends[number]
        else:
            yield lines[number].text
        number += 1


def _markers(lines: Sequence[prose.Line]) -> dict[int, re.Match[str]]:
    """Return the lines that may open or close a block, by their numbers. In code, /// starts a comment."""
    finder = IndentedCodeFinder()
    markers = {}
    for number, line in enumerate(lines):
        is_indented_code = finder.read_line(line.text, line.fenced)
        marker = _MARKER.fullmatch(line.text.rstrip())
        if marker and not line.fenced and not is_indented_code:
            markers[number] = marker
    return markers


def _closing_lines(markers: dict[int, re.Match[str]]) -> dict[int, int]:
    """Map the number of each opening line to that of its closing line, which has as many slashes."""
    open_by_slashes: dict[str, list[int]] = {}
    ends = {}
    for number, marker in markers.items():
        still_open = open_by_slashes.setdefault(marker["slashes"], [])
        if marker["name"]:
            still_open.append(number)
        elif still_open:
            ends[still_open.pop()] = number
    return ends


def _read_block(opening: re.Match[str], lines: Sequence[str]) -> SlashBlock:
    prefix = opening["prefix"]
    lines = [_without_prefix(line, prefix) for line in lines]
    name = opening["name"].lower()
    kind = name
    # The options are indented YAML, directly under the opening line.
    while lines and _OPTION.match(lines[0]):
        type_option = _TYPE_OPTION.match(lines.pop(0))
        if type_option:
            kind = type_option["type"]
    body = "".join(lines).strip("\n")
    title = opening["argument"]
    if _WITHOUT_A_LABEL.fullmatch(name):
        return SlashBlock(prefix, None, None, body)
    if name == "tab":
        return SlashBlock(prefix, None, title, body)
    if kind == "admonition":
        kind = "note"
    return SlashBlock(prefix, kind, title, body)


def _without_prefix(line: str, prefix: str) -> str:
    # An empty line lacks the prefix's last spaces.
    if line.rstrip() == prefix.rstrip():
        return "\n"
    return line.removeprefix(prefix)
