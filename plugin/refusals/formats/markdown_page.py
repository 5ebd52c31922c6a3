"""Reads error codes from a Markdown page that has tables of codes, a heading for each code, or both."""

import re
import shlex
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct

from refusals.catalog.markdown_scanner import Kind, stretches
from refusals.catalog.prose import without_html_comments
from refusals.formats.code_lists import (
    CLEAR_CODE_HEADINGS,
    CodeList,
    CodeRow,
    InputFile,
    match_columns,
    normalised,
    without_empty,
)
from refusals.formats.guesses import (
    code_headings,
    columns_of,
    heading_named,
    is_error_status,
    is_one_word,
    lists_errors,
    looks_like_code,
    most,
    names_errors,
    no_such_field,
    not_a_list,
    only_one,
    speaks_of_failure,
)
from refusals.model.diagnostics import Location, warning

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_FRONT_MATTER = re.compile(r"\A---\n(?:[\w#].*\n|[ -](?!--\n).*\n|\n)*+---\n")
_HEADING_ID = re.compile(r"\{ ?#[^{}]*\}$")

# With this, `--code-at` chooses the headings, and no table.
_HEADINGS_FIELD = "headings"
_SUFFIXES = (".md", ".markdown", ".mdx")
_LINE_UNDER_TABLE_HEADER = re.compile(r"(?m)^\|? ?:?---+:? ?\| ?:?---")
_KEYS_WITH_MARKDOWN = ("why", "fix")
_LABELLED_KEYS = ("message", "status", "why", "fix", "since")
# Such as "E101", "Error E101: No disk", "E101 - No disk" or "No disk (E101)".
_CODE_FIRST = re.compile(
    r"(?i:error(?: code)?:? )?(?P<code>\S+?)(?:[:.]?(?P<separator> [-\u2013\u2014:])? (?P<title>.+))?"
)
_NUMBERED_CODE = re.compile(r"[A-Z]{1,8}-?\d{3,6}")
_CHAPTER_OR_STATUS_RANGE = re.compile(r"\d{1,2}(?:\.\d+)*\.?|\d[xX]{2}")
_CODE_LAST = re.compile(r"(?P<title>.+) [(\[](?P<code>[^\s(\[]+)[)\]]")
# Such as "**Status:** 404" or "- Message: No disk".
_LABELLED_LINE = re.compile(r"(?:[-*] )?[*_]{0,2}(?P<label>[A-Za-z ]{3,30})[*_]{0,2}:[*_]{0,2} +(?P<text>\S.*)")
_ANCHOR = re.compile(r'<a (?:id|name)="[^"<>]*"></a>')


class _Cell(NamedTuple):
    """A table's cell, as it is written and without its markup."""

    markdown: str
    text: str


class _TableRow(NamedTuple):
    """A row of a table, with its line."""

    cells: list[_Cell]
    line: int


class _Section(Struct, eq=False):
    """A heading and what follows it up to the next heading. The text above the first heading has level 0."""

    heading: str
    level: int
    line: int
    parent: "_Section | None" = None
    children: list["_Section"] = []
    body: str = ""
    # The first row of each table is its header.
    tables: list[list[_TableRow]] = []


def recognises(file: InputFile) -> bool:
    """Tell whether the suffix, or else a table's line of hyphens, says that this is Markdown."""
    if file.suffix in _SUFFIXES:
        return True
    # A spreadsheet's cell or a comment may hold a table.
    if file.suffix in (".csv", ".tsv", ".proto"):
        return False
    return not file.is_json_or_yaml and _LINE_UNDER_TABLE_HEADER.search(file.text) is not None


def read(file: InputFile) -> CodeList:
    """Return a code for each row of a table of codes, and for each heading that is a code. Raises `Problem`."""
    sections = _sections_of(file.text)
    codes = CodeList(is_markdown=True)
    sources = []
    is_alone = sum(len(section.tables) for section in sections) == 1
    # Each row, with the heading that it is listed under.
    found: list[tuple[CodeRow, str]] = []
    for section in sections:
        for table in section.tables:
            heading = _code_heading(file, table, section, is_alone=is_alone)
            if heading is None:
                codes.unused_headings.append(f"the table on line {table[0].line}")
                continue
            sources.append(f'the column "{heading}"')
            found += [(row, section.heading) for row in _table_rows(file, table, heading, codes.unused_headings)]
    table_rows = len(found)
    if file.code_at in (None, _HEADINGS_FIELD):
        from_headings = _heading_rows(file, sections, [row for row, _ in found])
        from_headings = _without_property_names(from_headings, codes.unused_headings)
        if from_headings:
            sources.append("the headings")
        found += from_headings
    if not found and file.code_at:
        raise no_such_field(file.code_at, _fields(sections), file.start)
    if not found:
        raise not_a_list(file.start, "no table has a column of error codes, and no heading is one", *_fields(sections))
    codes.rows = _merged(found, table_rows, codes)
    codes.code_source = " and ".join(dict.fromkeys(sources))
    codes.unused_headings = list(dict.fromkeys(codes.unused_headings))
    return codes


def _sections_of(text: str) -> list[_Section]:
    """Return every section of the page, in the written order."""
    text = _FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), text)
    lines = text.split("\n")
    tokens = _parser().parse(text)
    sections = [_Section("", level=0, line=1)]
    body_start = 0
    for index, token in enumerate(tokens):
        current = sections[-1]
        start, end = token.map or (0, 0)
        if token.type == "heading_open" and token.level == 0:
            current.body = "\n".join(lines[body_start:start]).strip()
            body_start = end
            heading = _HEADING_ID.sub("", _plain_text(tokens[index + 1])).strip()
            sections.append(_attach(_Section(heading, int(token.tag[1]), start + 1), current))
        elif token.type == "table_open":
            current.tables.append([])
        elif token.type == "tr_open":
            current.tables[-1].append(_TableRow([], start + 1))
        elif token.type in ("th_open", "td_open"):
            inline = tokens[index + 1]
            current.tables[-1][-1].cells.append(_Cell(inline.content, _plain_text(inline)))
    sections[-1].body = "\n".join(lines[body_start:]).strip()
    return sections


def _lines_of_fenced_code(markdown: str) -> set[int]:
    """Return their numbers, counted from 0."""
    numbers: set[int] = set()
    for token in _parser().parse(markdown):
        if token.type == "fence" and token.map:
            numbers.update(range(*token.map))
    return numbers


def _attach(section: _Section, previous: _Section) -> _Section:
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


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # Only a Markdown file should pay for this import.

    return MarkdownIt("commonmark").enable("table")


def _fields(sections: list[_Section]) -> list[str]:
    fields = [_HEADINGS_FIELD]
    for section in sections:
        for table in section.tables:
            fields.extend(_texts(table[0]))
    return list(dict.fromkeys(fields))


def _texts(row: _TableRow) -> list[str]:
    return [cell.text for cell in row.cells]


def _code_heading(file: InputFile, table: list[_TableRow], section: _Section, *, is_alone: bool) -> str | None:
    """Return the heading of the table's codes, or None for a table of something else, such as a reply's fields."""
    headings = _texts(table[0])
    is_chosen = file.code_at == section.heading
    if file.code_at and not is_chosen:
        return heading_named(file.code_at, headings)
    columns = columns_of([dict(zip(headings, _texts(row), strict=False)) for row in table[1:]])
    fitting = [heading for heading in code_headings(columns) if most(is_one_word, columns[heading])]
    for heading in fitting:
        rows = _table_rows(file, table, heading, [])
        if normalised(heading) in CLEAR_CODE_HEADINGS:
            are_errors = is_alone or lists_errors(rows, [section.heading, heading.lower().replace("code", "")])
        else:
            # A page about errors has tables of fields and options too.
            has_error_cells = most(lambda row: row.cells.keys() & {"message", "fix", "status"}, rows)
            are_errors = has_error_cells or names_errors(heading) or most(speaks_of_failure, columns[heading])
        if are_errors or is_chosen:
            return only_one(fitting, Location(file.shown, file.text, table[0].line))
    return None


def _table_rows(file: InputFile, table: list[_TableRow], code_heading: str, unused: list[str]) -> list[CodeRow]:
    headings = _texts(table[0])
    columns = match_columns(headings, code_heading=code_heading)
    unused.extend(heading for index, heading in enumerate(headings) if heading and index not in columns.values())
    rows = []
    for row in table[1:]:
        cells = {}
        for key, index in columns.items():
            cell = row.cells[index]
            cells[key] = cell.markdown if key in _KEYS_WITH_MARKDOWN else cell.text
        if looks_like_code(cells.get("message", "")) and not cells.get("title"):
            # A column headed "Error" often has the name of an exception.
            cells["title"] = cells.pop("message")
        if any(cells.values()):
            rows.append(CodeRow(without_empty(cells), Location(file.shown, file.text, row.line)))
    return rows


def _heading_rows(file: InputFile, sections: list[_Section], from_tables: list[CodeRow]) -> list[tuple[CodeRow, str]]:
    listed = {row.cells.get("code", "") for row in from_tables}
    by_section = {}
    for parent in sections:
        among_children = _codes_among(parent.children, listed)
        if _are_errors(file, parent, [cells["code"] for cells in among_children.values()], listed):
            by_section.update(among_children)
    found = []
    for section in sections:
        if section not in by_section or _is_category(section, by_section, listed):
            continue
        cells = by_section[section] | _body_cells(section, by_section)
        row = CodeRow(without_empty(cells), Location(file.shown, file.text, section.line))
        found.append((row, section.parent.heading if section.parent else ""))
    return found


def _without_property_names(found: list[tuple[CodeRow, str]], unused: list[str]) -> list[tuple[CodeRow, str]]:
    """On a page whose codes are in capitals, a heading such as `error.message` describes a property."""
    if not most(str.isupper, [row.cells["code"] for row, _ in found]):
        return found
    kept = []
    for row, group in found:
        code = row.cells["code"]
        if "." in code and not code.isupper():
            unused.append(code)
        else:
            kept.append((row, group))
    return kept


def _are_errors(file: InputFile, parent: _Section, codes: list[str], listed: set[str]) -> bool:
    """Tell whether these headings under `parent` are errors. Those of options and functions look like codes too."""
    if file.code_at or listed.intersection(codes) or most(_NUMBERED_CODE.fullmatch, codes):
        return True
    if len(codes) > 1 and most(str.isupper, codes) and most(speaks_of_failure, codes):
        return True
    names = [file.path.stem]
    above: _Section | None = parent
    while above is not None:
        names.append(above.heading)
        above = above.parent
    return any(names_errors(name) or "codes" in name.lower() for name in names)


def _codes_among(siblings: list[_Section], listed: set[str]) -> dict[_Section, dict[str, str]]:
    """Return the code and the title of each heading that has a code."""
    found = {}
    for section in siblings:
        cells = _heading_cells(section.heading)
        is_page_title = section.level == 1 and len(siblings) == 1 and names_errors(section.heading)
        if cells and not is_page_title:
            found[section] = cells
    are_codes = len(found) * 2 >= len(siblings)
    for section in siblings:
        word = section.heading
        if section not in found and (word in listed or (are_codes and _is_word_for_an_error(word))):
            found[section] = {"code": word}
    if are_codes:
        return found
    # Among other headings, a name such as "GitHub" or "Node.js" is no code.
    return {section: cells for section, cells in found.items() if _is_sure_code(cells["code"], listed)}


def _is_word_for_an_error(heading: str) -> bool:
    """Among codes, a plain word such as "gone" or "Conflict" is one too. "Overview", "FAQ" and "Errors" are not."""
    if not heading.isalpha() or names_errors(heading):
        return False
    return heading.islower() or speaks_of_failure(heading) or (heading.isupper() and len(heading) > 3)


def _is_sure_code(code: str, listed: set[str]) -> bool:
    return code in listed or speaks_of_failure(code) or (code.isupper() and not code.isalpha())


def _heading_cells(heading: str) -> dict[str, str]:
    last = _CODE_LAST.fullmatch(heading)
    first = _CODE_FIRST.fullmatch(heading)
    if first and _starts_with_code(first):
        cells = {"code": first["code"], "title": first["title"] or ""}
        if is_error_status(cells["title"].strip("()")):
            cells["status"] = cells.pop("title").strip("()")
        return cells
    if last and looks_like_code(last["code"]):
        return last.groupdict()
    return {}


def _starts_with_code(found: re.Match[str]) -> bool:
    code = found["code"]
    if not looks_like_code(code) or _CHAPTER_OR_STATUS_RANGE.fullmatch(code):
        return False
    if not found["title"] or found["separator"] or found.string[found.end("code")] == ":":
        return True
    if found["title"].lower().endswith(("errors", "codes")):
        return False
    # "GraphQL basics" and "Rate-limit rules" start with no code.
    return "_" in code or sum(map(str.isdigit, code)) > 2


def _is_category(section: _Section, by_section: dict[_Section, dict[str, str]], listed: set[str]) -> bool:
    """Tell whether the heading, such as "404 Not Found", only groups the codes below it."""
    code = by_section[section]["code"]
    if code in listed:
        return False
    if any(child in by_section for child in section.children):
        return is_error_status(code) or section.level == 1 or not section.body
    return is_error_status(code) and bool(section.tables) and bool(listed)


def _body_cells(section: _Section, by_section: dict[_Section, dict[str, str]]) -> dict[str, str]:
    """Sort the text under a code's heading by labels such as "Solution". All other text is `why`."""
    parts: dict[str, list[str]] = {"why": []}
    lines = []
    body = _ANCHOR.sub("", without_html_comments(section.body))
    in_code = _lines_of_fenced_code(body)
    for number, line in enumerate(body.split("\n")):
        found = None if number in in_code else _LABELLED_LINE.fullmatch(line.strip())
        key = _key_for_label(found["label"]) if found else None
        if found and key not in (None, "why", *parts):
            parts[str(key)] = [found["text"]]
        else:
            lines.append(line)
    parts["why"].append("\n".join(lines).strip())
    for child in section.children:
        if child in by_section:
            continue
        key = _key_for_label(child.heading)
        text = _whole_text(child)
        if key is None:
            text = f"**{child.heading}**\n\n{text}"
        parts.setdefault(key or "why", []).append(text)
    cells = {key: "\n\n".join(texts).strip() for key, texts in parts.items()}
    for key in cells.keys() - set(_KEYS_WITH_MARKDOWN):
        cells[key] = _without_backticks(cells[key])
    return cells


def _key_for_label(label: str) -> str | None:
    for key in match_columns([label], code_is_known=True):
        if key in _LABELLED_KEYS:
            return key
    return None


def _whole_text(section: _Section) -> str:
    texts = [section.body]
    for child in section.children:
        texts += [f"**{child.heading}**", _whole_text(child)]
    return "\n\n".join(texts).strip()


def _without_backticks(markdown: str) -> str:
    parts = [stretch for stretch in stretches(markdown) if stretch.content]
    if len(parts) != 1 or parts[0].kind not in (Kind.CODE_SPAN, Kind.FENCED_CODE):
        return markdown
    return parts[0].content.strip()


def _merged(found: list[tuple[CodeRow, str]], table_rows: int, codes: CodeList) -> list[CodeRow]:
    """Make one row of a code that is both in a table and a heading. Several headings above the codes become tags.

    The first `table_rows` of `found` are from tables. Two lists may give one number to unrelated errors.
    """
    rows: list[CodeRow] = []
    by_code: dict[str, list[int]] = {}
    groups: list[str] = []
    from_tables = {id(row) for row, _ in found[:table_rows]}
    for position, (row, group) in enumerate(found):
        code = row.cells.get("code", "")
        earlier = by_code.setdefault(code, [])
        if code and len(earlier) == 1:
            first = rows[earlier[0]]
            explains_a_row = position >= table_rows and id(first) in from_tables
            if (explains_a_row or not code[-1].isdigit()) and _can_merge(first, row):
                _merge_into(first, row)
                continue
            other_group = groups[earlier[0]]
            if (
                position < table_rows
                and group
                and group != other_group
                and first.cells != row.cells
                and not codes.warnings
            ):
                message = f'{code} is also listed under "{other_group}". Errors that share a code get a draft each'
                fix = f"to import one list alone, name its heading, as in --code-at {shlex.quote(group)}."
                codes.warnings.append(warning("invalid_value", row.where, message, fix))
        earlier.append(len(rows))
        rows.append(row)
        groups.append(group)
    if len(set(groups)) > 1:
        for row, group in zip(rows, groups, strict=True):
            if group:
                row.cells.setdefault("tags", group)
    return rows


def _can_merge(earlier: CodeRow, later: CodeRow) -> bool:
    """Two messages or statuses under one code are two errors."""
    shared = (earlier.cells.keys() & later.cells.keys()) - {"title", *_KEYS_WITH_MARKDOWN}
    return all(earlier.cells[key] == later.cells[key] for key in shared)


def _merge_into(earlier: CodeRow, later: CodeRow) -> None:
    for key, text in later.cells.items():
        kept = earlier.cells.setdefault(key, text)
        if text not in kept:
            # A second title is kept as a part of the explanation.
            target = key if key in _KEYS_WITH_MARKDOWN else "why"
            earlier.cells[target] = f"{earlier.cells.get(target, '')}\n\n{text}".strip()
