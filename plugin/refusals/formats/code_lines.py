"""Reads a plain text file that has one code on each line. A message may follow the code."""

import re

from refusals.formats.code_lists import CLEAR_CODE_HEADINGS, CodeList, CodeRow, InputFile, match_columns, normalised
from refusals.formats.guesses import (
    is_about_errors,
    is_one_word,
    is_plain_code,
    looks_like_code,
    most,
    no_such_field,
    not_a_list,
)
from refusals.model.diagnostics import Location, warning

# With this, `--code-at` says that the lines are codes, whatever they look like.
_LINES_FIELD = "lines"
_LINES_SEARCHED_FOR_HEADER = 5
# "#101" is a code.
_COMMENT = re.compile(r"#(?!\d)|//")
_BULLET = re.compile(r"^[-*•]\s+")
_CODE_AND_MESSAGE = re.compile(r"(?P<code>\S+?):?\s++(?:[-=\u2013\u2014]\s+)?(?P<message>[^\t]+)")
_CELL_DELIMITER = re.compile(r"[,;|\t]")


def recognises(file: InputFile) -> bool:
    """Tell whether most lines start with a code, and no header makes the file a table."""
    if file.is_json_or_yaml:
        return False
    lines = list(_lines(file).values())
    if not lines or _has_header(lines, file.code_at):
        return False
    return most(_cells, lines)


def read(file: InputFile) -> CodeList:
    """Return a code for each line, and a warning for each line that has none. Raises `Problem`."""
    if file.code_at not in (None, _LINES_FIELD):
        raise no_such_field(str(file.code_at), [_LINES_FIELD], file.start)
    codes = CodeList(code_source="the start of each line")
    for number, line in _lines(file).items():
        where = Location(file.shown, file.text, number)
        cells = _cells(line)
        if cells:
            codes.rows.append(CodeRow(cells, where))
        else:
            message = "this line does not start with a code, so it is left out"
            codes.warnings.append(warning("invalid_value", where, message, "write one code on each line."))
    are_codes = most(is_plain_code, [row.cells["code"] for row in codes.rows])
    if not are_codes and not is_about_errors(file, codes.rows, []):
        raise not_a_list(file.start, "its lines do not look like error codes", _LINES_FIELD)
    return codes


def _lines(file: InputFile) -> dict[int, str]:
    """Return each line that is not empty or a comment, by its number."""
    lines = {}
    for number, written in enumerate(file.text.split("\n"), 1):
        line = written.strip().strip("\u200b\ufeff").rstrip(",;")
        if any(map(str.isalnum, line)) and not _COMMENT.match(line):
            lines[number] = _BULLET.sub("", line)
    return lines


def _has_header(lines: list[str], code_at: str | None) -> bool:
    headings = {*CLEAR_CODE_HEADINGS, normalised(code_at or "code")}
    for line in lines[:_LINES_SEARCHED_FOR_HEADER]:
        if headings.intersection(map(normalised, _CELL_DELIMITER.split(line))):
            return True
    return "code" in match_columns(_CELL_DELIMITER.split(lines[0]))


def _cells(line: str) -> dict[str, str]:
    """Return the line's code and message, or nothing if it has no code."""
    word = line.strip("\"'`")
    if is_one_word(word):
        return {"code": word}
    found = _CODE_AND_MESSAGE.fullmatch(line)
    if not found or not looks_like_code(found["code"]):
        return {}
    if "   " in found["message"]:
        # These are more columns, and with no header nothing says which of them is the message.
        return {"code": found["code"], "why": " ".join(found["message"].split())}
    return found.groupdict()
