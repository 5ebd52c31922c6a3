"""Reads a list of error codes from a spreadsheet that was saved as CSV or TSV."""

import csv
import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from refusals.formats.code_lists import CLEAR_CODE_HEADINGS, CodeList, CodeRow, InputFile, match_columns, normalised
from refusals.formats.guesses import (
    Undecided,
    code_headings,
    columns_of,
    has_word_codes,
    heading_named,
    lists_errors,
    no_such_field,
    not_a_list,
    only_one,
)
from refusals.model.diagnostics import Location, Problem, error, warning

_DELIMITERS = ",;\t|"
_LINES_SEARCHED_FOR_HEADER = 50
_ZERO_WIDTH = "\u200b\ufeff"
# "#101" is a code.
_COMMENT = re.compile(r"#(?!\d)")
_TOTAL = re.compile(r"(?i)(grand )?total:?")
# Spreadsheets keep 007 from becoming 7 with ="007" or '007.
_PROTECTED_TEXT = re.compile(r"""="(?P<formula>[^"]*)"|'(?P<prefixed>[-+=\d][^']*)""")


class _Header(NamedTuple):
    delimiter: str
    line: int


class _HeaderScore(NamedTuple):
    """How much a line looks like the header. An earlier field counts more than all later ones."""

    has_named_code: bool = False
    known_headings: int = 0
    # "Code" is a better header than the title "Error codes".
    has_clear_code: bool = False


class _TableRow(NamedTuple):
    cells: list[str]
    where: Location


def recognises(file: InputFile) -> bool:
    """Tell whether the file may be a table. Any text that is not JSON or YAML may be one."""
    return not file.is_json_or_yaml


def read(file: InputFile) -> CodeList:
    """Return a code for each row under the header, and warnings for the rows that are left out. Raises `Problem`."""
    header = _find_header(file)
    header_row, *rows = _rows(file, header)
    headings = header_row.cells
    columns = match_columns(headings, code_heading=_code_heading(file, header_row, rows))
    code_heading = headings[columns["code"]]
    unused = [heading for index, heading in enumerate(headings) if heading and index not in columns.values()]
    codes = CodeList(unused_headings=unused, code_source=f'the column "{code_heading}"')
    for row in rows:
        if _is_blank(row) or _names_in(row.cells) == _names_in(headings):
            continue
        if _is_header(row.cells):
            raise _second_table(row.where)
        if 0 in (columns["code"], columns.get("other_code")) and _COMMENT.match(row.cells[0]):
            if _may_be_a_code(row):
                message = "this row starts with #, so it is left out as a comment"
                codes.warnings.append(warning("invalid_value", row.where, message, "if it is a code, remove the #."))
            continue
        _check_width(row, headings, header.delimiter)
        cells = _cells_by_key(row, columns)
        if _is_heading_or_total(cells, columns):
            message = "this row reads like a heading, a note or a total, so it is left out"
            codes.warnings.append(warning("invalid_value", row.where, message, "if it is a code, give it a title."))
        else:
            codes.rows.append(CodeRow(cells, row.where))
    if not (file.code_at or has_word_codes(codes.rows) or lists_errors(codes.rows, [file.path.stem, *headings])):
        reason = 'no column is headed "code" or "message", and the rows have no words about errors'
        raise not_a_list(header_row.where, reason, code_heading)
    return codes


def _code_heading(file: InputFile, header: _TableRow, rows: list[_TableRow]) -> str:
    headings = header.cells
    if file.code_at:
        heading = heading_named(file.code_at, headings)
        if heading is None:
            raise no_such_field(file.code_at, [name for name in headings if name], header.where)
        return heading
    records = [dict(zip(headings, row.cells, strict=False)) for row in rows if _is_full_row(row, headings)]
    heading = only_one(code_headings({name: [] for name in headings} | columns_of(records)), header.where)
    if heading is None:
        raise Undecided(header.where, 'no column is headed "code"', filter(None, headings))
    if any(map(str.isdigit, heading)) and "code" not in match_columns([heading]):
        # It is a value, so this row is no header.
        raise _no_code_column(file)
    return heading


def _no_code_column(file: InputFile) -> Problem:
    fix = "add a header row, such as: code,title,status,message."
    return Problem(error("missing_key", file.start, 'no column is headed "code"', fix))


def _find_header(file: InputFile) -> _Header:
    """Find the line and the delimiter that give the most known headings. A title may stand above them."""
    best = None
    best_score = _HeaderScore()
    first_header_line = None
    for candidate, cells in _header_candidates(file.text):
        if first_header_line is None and _is_header(cells):
            first_header_line = candidate.line
        score = _header_score(cells, file.code_at)
        if score > best_score:
            best = candidate
            best_score = score
    if best is None:
        raise _no_code_column(file)
    if first_header_line is not None and first_header_line < best.line:
        raise _second_table(Location(file.shown, file.text, best.line))
    return best


def _header_score(cells: list[str], code_at: str | None) -> _HeaderScore:
    columns = match_columns(cells)
    has_code = "code" in columns
    if code_at:
        has_code = heading_named(code_at, cells) is not None
    if not has_code and len(cells) < 2:
        return _HeaderScore()
    has_clear_code = any(name in CLEAR_CODE_HEADINGS for name in _names_in(cells))
    # A cell such as "Error" in a row of data must not beat a header that has several known headings.
    return _HeaderScore(has_code and bool(code_at), max(len(columns), has_code), has_clear_code)


def _header_candidates(text: str) -> Iterator[tuple[_Header, list[str]]]:
    """Yield the cells of each of the first lines, once for each delimiter."""
    lines = text.split("\n", _LINES_SEARCHED_FOR_HEADER)[:_LINES_SEARCHED_FOR_HEADER]
    for number, line in enumerate(lines, 1):
        for delimiter in _DELIMITERS:
            try:
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            except csv.Error:
                continue
            yield _Header(delimiter, number), cells


def _rows(file: InputFile, header: _Header) -> Iterator[_TableRow]:
    """Yield the header row and each row below it. Raises `Problem`."""
    lines = file.text.split("\n")[header.line - 1 :]
    text = _without_spaces_after_quotes("\n".join(lines), header.delimiter)
    # Strict, because a quote left open would silently swallow the rows below it.
    reader = csv.reader(io.StringIO(text), delimiter=header.delimiter, skipinitialspace=True, strict=True)
    while True:
        where = Location(file.shown, file.text, header.line + reader.line_num)
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as failure:
            fix = 'close the quote that opens in this row, and write a quote inside a quoted cell as "".'
            raise Problem(error("invalid_value", where, f"this row is not valid CSV: {failure}", fix)) from None
        yield _TableRow([_cell_text(cell) for cell in cells], where)


def _without_spaces_after_quotes(text: str, delimiter: str) -> str:
    """The strict reader rejects spaces between a cell's closing quote and the delimiter."""
    separator = re.escape(delimiter)
    padded_cell = rf'(?m)(?P<cell>(?:^|{separator}) *"(?:[^"]|"")*+") +(?={separator}|$)'
    return re.sub(padded_cell, r"\g<cell>", text)


def _cell_text(cell: str) -> str:
    text = cell.strip().strip(_ZERO_WIDTH)
    protected = _PROTECTED_TEXT.fullmatch(text)
    if protected is None:
        return text
    return protected["formula"] or protected["prefixed"] or ""


def _names_in(cells: list[str]) -> list[str]:
    names = map(normalised, cells)
    return [name for name in names if name]


def _is_blank(row: _TableRow) -> bool:
    return not any(map(str.isalnum, "".join(row.cells)))


def _is_full_row(row: _TableRow, headings: list[str]) -> bool:
    """Tell whether the row shows what the columns hold. A note, a comment, a total or a repeated header does not."""
    names = _names_in(row.cells)
    if len(names) < 2 or names == _names_in(headings):
        return False
    return not _COMMENT.match(row.cells[0]) and not _TOTAL.fullmatch(row.cells[0])


def _is_header(cells: list[str]) -> bool:
    has_code_heading = any(name in CLEAR_CODE_HEADINGS for name in _names_in(cells))
    return has_code_heading and len(match_columns(cells)) > 1


def _may_be_a_code(comment: _TableRow) -> bool:
    return any(comment.cells[1:]) and not comment.cells[0].startswith("# ")


def _check_width(row: _TableRow, headings: list[str], delimiter: str) -> None:
    """Raise if the row has text beyond the last column, which means that a cell was split at a delimiter."""
    if any(row.cells[len(headings) :]):
        message = f"this row has {len(row.cells)} cells, and the header has {len(headings)}"
        raise Problem(error("invalid_value", row.where, message, f'put a cell that holds "{delimiter}" in quotes.'))


def _cells_by_key(row: _TableRow, columns: dict[str, int]) -> dict[str, str]:
    cells = {}
    for key, index in columns.items():
        if index < len(row.cells) and row.cells[index]:
            cells[key] = row.cells[index]
    return cells


def _is_heading_or_total(cells: dict[str, str], columns: dict[str, int]) -> bool:
    code = cells.get("code", "")
    if _TOTAL.fullmatch(code) and "title" not in cells and "message" not in cells:
        return True
    other_columns_are_empty = cells.keys() == {"code"} and len(columns) > 1
    return other_columns_are_empty and " " in code


def _second_table(where: Location) -> Problem:
    message = "a second table starts here, with other columns"
    return Problem(error("invalid_value", where, message, "import each table from a file of its own."))
