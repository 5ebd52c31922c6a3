"""Parses a Markdown page into sections, each with its heading, its text and its tables."""

import re
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct

if TYPE_CHECKING:
    from markdown_it.token import Token

_FRONT_MATTER = re.compile(r"\A---\n(?:[\w#].*\n|[ -](?!--\n).*\n|\n)*+---\n")
_HEADING_ID = re.compile(r"\{ ?#[^{}]*\}$")


class Cell(NamedTuple):
    """A table's cell, as it is written and without its markup."""

    markdown: str
    text: str


class TableRow(NamedTuple):
    """A row of a table, with its line."""

    cells: list[Cell]
    line: int


class Section(Struct, eq=False):
    """A heading and what follows it up to the next heading. The text above the first heading has level 0."""

    heading: str
    level: int
    line: int
    parent: "Section | None" = None
    children: list["Section"] = []
    body: str = ""
    # The first row of each table is its header.
    tables: list[list[TableRow]] = []


def sections_of(text: str) -> list[Section]:
    """Return every section of the page, in the written order."""
    from markdown_it import MarkdownIt  # Only a Markdown file should pay for this import.

    text = _FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), text)
    lines = text.split("\n")
    tokens = MarkdownIt("commonmark").enable("table").parse(text)
    sections = [Section("", level=0, line=1)]
    body_start = 0
    for index, token in enumerate(tokens):
        current = sections[-1]
        start, end = token.map or (0, 0)
        if token.type == "heading_open" and token.level == 0:
            current.body = "\n".join(lines[body_start:start]).strip()
            body_start = end
            heading = _HEADING_ID.sub("", _plain_text(tokens[index + 1])).strip()
            sections.append(_attach(Section(heading, int(token.tag[1]), start + 1), current))
        elif token.type == "table_open":
            current.tables.append([])
        elif token.type == "tr_open":
            current.tables[-1].append(TableRow([], start + 1))
        elif token.type in ("th_open", "td_open"):
            inline = tokens[index + 1]
            current.tables[-1][-1].cells.append(Cell(inline.content, _plain_text(inline)))
    sections[-1].body = "\n".join(lines[body_start:]).strip()
    return sections


def _attach(section: Section, previous: Section) -> Section:
    """Make the section a child of the nearest section above it that has a lower level."""
    parent = previous
    while parent.parent is not None and parent.level >= section.level:
        parent = parent.parent
    section.parent = parent
    parent.children.append(section)
    return section


def _plain_text(inline: "Token") -> str:
    pieces = []
    for child in inline.children or []:
        if child.type in ("text", "code_inline"):
            pieces.append(child.content)
        elif child.type in ("softbreak", "hardbreak") or child.content.startswith("<br"):
            pieces.append(" ")
        elif child.type == "html_inline" and _is_placeholder(child.content, inline.content):
            pieces.append(child.content)
    return "".join(pieces).strip()


def _is_placeholder(tag: str, markdown: str) -> bool:
    """Markdown takes `<name>` for HTML. With no attribute and no closing tag, it is part of the words."""
    name = tag[1:-1]
    return name.isidentifier() and f"</{name}>" not in markdown
