"""Reads text that has one code on each line: alone, before a message, as `code=message` or in aligned columns."""

import re
from statistics import mode

from refusals.formats.code_lists import CLEAR_CODE_HEADINGS, CodeList, CodeRow, InputFile, match_columns, normalised
from refusals.formats.guesses import (
    Columns,
    are_statuses,
    code_headings,
    columns_of,
    heading_named,
    is_one_word,
    lists_errors,
    looks_like_code,
    most,
    no_such_field,
    not_a_list,
    only_one,
)
from refusals.model.diagnostics import Location, warning

# With this, `--code-at` says that each line starts with a code, whatever it looks like.
_LINES_FIELD = "lines"
_LINES_SEARCHED_FOR_HEADER = 5
# "#101" is a code.
_COMMENT = re.compile(r"#(?!\d)|//|!")
_BULLET = re.compile(r"^[-*•]\s+")
_CODE_AND_MESSAGE = re.compile(r"([^\s=]+?)(?:\s*(=)\s*|:?\s++(?:[-:\u2013\u2014]\s+)?)(.*)")
_CELL_DELIMITER = re.compile(r"[,;|\t]")
_ALIGNED_CELL = re.compile(r"[^ ]+(?: [^ ]+)*")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|\n\s*|.)")

# The texts of a line by their headings.
_Record = dict[str, str]


def recognises(file: InputFile) -> bool:
    """Tell whether most lines start with a code, and no header makes the file a CSV table."""
    if file.code_at == _LINES_FIELD or file.suffix == ".properties":
        return True
    if file.is_json_or_yaml:
        return False
    lines = list(_lines(file).values())
    if not lines or _has_csv_header(lines, file.code_at):
        return False
    return most(lambda line: _plain_record(line, file), lines) or _aligned_header(lines) is not None


def read(file: InputFile) -> CodeList:
    """Return a code for each line, and a warning if some have none. Raises `Undecided`."""
    lines = _lines(file)
    header = _aligned_header(list(lines.values()))
    records = _records(file, lines, header)
    columns = columns_of(list(records.values()))
    headings = list(columns)
    if not headings:
        raise not_a_list(file.start, "no line starts with a code", _LINES_FIELD)
    heading = _code_heading(file, columns, has_header=header is not None)
    if header:
        keys = {key: headings[index] for key, index in match_columns(headings, code_heading=heading).items()}
    else:
        keys = _keys_by_values(columns, heading)
    codes = CodeList(unused_headings=[name for name in headings if name not in keys.values()])
    codes.code_source = "the start of each line" if heading == headings[0] else f'"{heading}"'
    for number, record in records.items():
        cells = {key: record[name] for key, name in keys.items() if record.get(name)}
        if record:
            codes.rows.append(CodeRow(cells, Location(file.shown, file.text, number)))
    left_out = [number for number, record in records.items() if not record]
    if left_out:
        message = f"a line that does not start with a code is left out. This is the first of {len(left_out)}"
        where = Location(file.shown, file.text, left_out[0])
        codes.warnings.append(warning("invalid_value", where, message, "write one code on each line."))
    if not file.code_at and not header and not lists_errors(codes.rows, [file.path.stem]):
        raise not_a_list(file.start, "its lines do not look like error codes", _LINES_FIELD)
    return codes


def _lines(file: InputFile) -> dict[int, str]:
    """Return each line that is not empty or a comment, by its number. One that ends in a backslash goes on below."""
    lines: dict[int, str] = {}
    continued = 0
    for number, written in enumerate(file.text.split("\n"), 1):
        line = written.strip("\u200b\ufeff").rstrip().rstrip(",;")
        if continued:
            lines[continued] += "\n" + line
        elif any(map(str.isalnum, line)) and not _COMMENT.match(line.lstrip()):
            lines[number] = _BULLET.sub("", line)
        else:
            continue
        continued = (continued or number) if (len(line) - len(line.rstrip("\\"))) % 2 else 0
    if file.suffix == ".properties":
        return {number: _ESCAPE.sub(_unescaped, line) for number, line in lines.items()}
    return {number: re.sub(r"\\\n\s*", "", line) for number, line in lines.items()}


def _unescaped(found: re.Match[str]) -> str:
    if found[1].startswith("\n"):
        return ""
    if len(found[1]) > 1:
        return chr(int(found[1][1:], 16)).encode(errors="replace").decode()
    return " " if found[1] in "nrt" else found[1]


def _has_csv_header(lines: list[str], code_at: str | None) -> bool:
    headings = {*CLEAR_CODE_HEADINGS, normalised(code_at or "code")}
    for line in lines[:_LINES_SEARCHED_FOR_HEADER]:
        if headings.intersection(map(normalised, _CELL_DELIMITER.split(line))):
            return True
    return "code" in match_columns(_CELL_DELIMITER.split(lines[0]))


def _aligned_cells(line: str) -> dict[int, str]:
    """Return the texts that a tab or two spaces separate, by where they start."""
    return {found.start(): found[0] for found in _ALIGNED_CELL.finditer(line.replace("\t", " \t").expandtabs())}


def _aligned_header(lines: list[str]) -> str | None:
    for line in lines[:_LINES_SEARCHED_FOR_HEADER]:
        cells = list(_aligned_cells(line).values())
        if len(match_columns(cells)) > 1 and not any(map(str.isdigit, cells[0])):
            return line
    return None


def _records(file: InputFile, lines: dict[int, str], header: str | None) -> dict[int, _Record]:
    """Return the record of each line, by its number. It is empty if the line has no code."""
    aligned = {number: _aligned_cells(line) for number, line in lines.items()}
    width = mode([len(cells) for cells in aligned.values()] or [0])
    if header:
        starts = _aligned_cells(header)
    elif width > 2 and not most(lambda cells: "=" in cells.values(), aligned.values()):
        full_line = next(cells for cells in aligned.values() if len(cells) == width)
        starts = {start: f"column {number}" for number, start in enumerate(full_line, 1)}
    else:
        return {number: _plain_record(line, file) for number, line in lines.items()}
    headings = list(starts.values())
    first = next((number for number, line in lines.items() if line == header), 0)
    records: dict[int, _Record] = {}
    record: _Record = {}
    for number, cells in aligned.items():
        if number <= first or lines[number] == header:
            continue
        if len(cells) == len(headings):
            placed = list(zip(headings, cells.values(), strict=True))
        else:
            placed = [(starts[min(starts, key=lambda at: abs(at - start))], text) for start, text in cells.items()]
        # A line with nothing in the first column goes on with the cells above it.
        if placed[0][0] == headings[0] or not record:
            record = records[number] = {}
        if len(placed) > 1 or record or is_one_word(placed[0][1]):
            for heading, text in placed:
                record[heading] = f"{record.get(heading, '')} {text}".lstrip()
    return records


def _plain_record(line: str, file: InputFile) -> _Record:
    word = line.strip().strip("\"'`")
    if is_one_word(word):
        return {"column 1": word}
    found = _CODE_AND_MESSAGE.fullmatch(line.strip())
    if not found:
        return {}
    code, equals, message = found.groups()
    if not (is_one_word if equals or file.code_at or file.suffix == ".properties" else looks_like_code)(code):
        return {}
    if file.suffix == ".properties" and "{0" in message:
        # Java's MessageFormat prints one quote for two.
        message = message.replace("''", "'")
    if message.count('"') == 2 and message[0] == message[-1] == '"':
        message = message[1:-1]
    return {"column 1": code, "column 2": message}


def _code_heading(file: InputFile, columns: Columns, *, has_header: bool) -> str:
    headings = list(columns)
    if file.code_at == _LINES_FIELD:
        return headings[0]
    if file.code_at:
        heading = heading_named(file.code_at, headings)
        if heading is None:
            raise no_such_field(file.code_at, headings, file.start)
        return heading
    if has_header:
        return only_one(code_headings(columns), file.start) or headings[0]
    if are_statuses(columns[headings[0]]):
        return only_one(list(dict.fromkeys([*code_headings(columns), headings[0]])), file.start) or headings[0]
    return headings[0]


def _keys_by_values(columns: Columns, code_heading: str) -> dict[str, str]:
    """With no header, a status, a name and a message show by their shape. Two columns of sentences are not read."""
    others = {heading: texts for heading, texts in columns.items() if heading != code_heading}
    keys = {"code": code_heading}
    sentences = []
    for heading, texts in others.items():
        if are_statuses(texts):
            keys["status"] = heading
        elif most(lambda text: looks_like_code(text) and not text.lstrip("-").isdigit(), texts):
            keys["title"] = heading
        elif most(lambda text: " " in text, texts) or (len(others) == 1 and not most(str.isdigit, texts)):
            sentences.append(heading)
    if len(sentences) == 1:
        keys["message"] = sentences[0]
    return keys
