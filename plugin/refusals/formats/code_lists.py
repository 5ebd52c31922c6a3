"""Reads a list of error codes: a spreadsheet saved as CSV, or JSON or YAML."""

import csv
import io
import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from refusals.diagnostics import Finding, Location, Problem, error, warning
from refusals.formats.documents import Document, Members, as_words
from refusals.formats.error_bodies import folded

# Each key of an entry, and the folded headings that mean it, best first.
COLUMNS = {
    "code": ("code", "errorcode", "errcode", "errorid", "id", "key", "errorname", "name", "error"),
    "title": ("title", "errortitle", "summary", "shortdescription", "label", "errorname", "name"),
    "status": ("status", "httpstatus", "statuscode", "httpstatuscode", "httpcode", "http", "responsecode"),
    "message": ("message", "errormessage", "messagetemplate", "msg", "detail", "text", "errortext", "error"),
    "why": ("why", "cause", "reason", "description", "errordescription", "explanation", "meaning"),
    "fix": ("fix", "solution", "resolution", "remedy", "howtofix", "action", "hint", "remediation"),
    "type": ("type", "typeuri", "problemtype"),
    "tags": ("tags", "tag", "category", "group"),
    "since": ("since",),
}
_PLAINLY_CODE = COLUMNS["code"][:3]
_ENVELOPES = ("errors", "codes", "errorcodes", "refusals", "data")
_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50


class CodeRow(Struct, frozen=True):
    """`cells` has keys of `COLUMNS`, and no empty value."""

    cells: dict[str, str]
    where: Location


class CodeList(Struct):
    """`unused` holds the headings that mean nothing to us."""

    rows: list[CodeRow] = []
    unused: list[str] = []
    warnings: list[Finding] = []


def _columns(headings: list[str], *, coded: bool = False) -> dict[str, int]:
    """`coded`: the code is known already, so no heading need stand in for it."""
    names = [folded(re.sub(r"\(.*\)", "", heading)) for heading in headings]
    found: dict[str, int] = {}
    for key, synonyms in COLUMNS.items():
        for synonym in _PLAINLY_CODE if coded and key == "code" else synonyms:
            if synonym in names and names.index(synonym) not in found.values():
                found[key] = names.index(synonym)
                break
    return found


def read_table(text: str, file: str) -> CodeList:
    """Raises `Problem`."""
    delimiter, start = _header(text, file)
    lines = text.split("\n")
    records = _records("\n".join(lines[start:]), delimiter, Location(file, text, start + 1))
    headings = next(records)[0]
    columns = _columns(headings)
    listing = CodeList(unused=[name for index, name in enumerate(headings) if name and index not in columns.values()])
    for cells, where in records:
        if not any(map(str.isalnum, "".join(cells))) or _folded(cells) == _folded(headings):
            continue
        if _is_header(cells):
            raise _two_tables(where)
        if columns["code"] == 0 and re.match(r"#(?!\d)", cells[0]):
            if any(cells[1:]) and not cells[0].startswith("# "):
                message = "this row starts with #, so it is left out as a comment"
                listing.warnings.append(warning("invalid_value", where, message, "if it is a code, remove the #."))
            continue
        if any(cells[len(headings) :]) or (len(cells) > len(headings) and headings[-1] == "" and cells[-1]):
            message = f"this row has {len(cells)} cells, and the header has {len(headings)}"
            raise Problem(error("invalid_value", where, message, f'put a cell that holds "{delimiter}" in quotes.'))
        row = {key: cells[index] for key, index in columns.items() if index < len(cells) and cells[index]}
        is_total = re.fullmatch(r"(?i)(grand )?total:?", row.get("code", "")) and not row.keys() & {"title", "message"}
        if is_total or (row.keys() == {"code"} and len(columns) > 1 and " " in row["code"]):
            message = "this row reads like a heading, a note or a total, so it is left out"
            listing.warnings.append(warning("invalid_value", where, message, "if it is a code, give it a title."))
        else:
            listing.rows.append(CodeRow(row, where))
    return listing


def _folded(cells: list[str]) -> list[str]:
    return list(filter(None, map(folded, cells)))


def _is_header(cells: list[str]) -> bool:
    return any(name in _PLAINLY_CODE for name in _folded(cells)) and len(_columns(cells)) > 1


def _two_tables(where: Location) -> Problem:
    message = "a second table starts here, with other columns"
    return Problem(error("invalid_value", where, message, "import each table from a file of its own."))


def _header(text: str, file: str) -> tuple[str, int]:
    """The delimiter and the line that give the most known headings: a title may stand above them."""
    best, first = (0, ",", 0), None
    for number, line in enumerate(text.split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN]):
        for delimiter in _DELIMITERS:
            try:
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            except csv.Error:
                continue
            if first is None and _is_header(cells):
                first = number
            if "code" in (columns := _columns(cells)) and len(columns) > best[0]:
                best = (len(columns), delimiter, number)
    if not best[0]:
        fix = "add a header row, such as: code,title,status,message."
        raise Problem(error("missing_key", Location(file, text, 1), 'no column is headed "code"', fix))
    if first is not None and first < best[2]:
        raise _two_tables(Location(file, text, best[2] + 1))
    return best[1:]


def _records(text: str, delimiter: str, top: Location) -> Iterator[tuple[list[str], Location]]:
    # Strict, because a quote left open would swallow the rows below it without a word.
    padded = re.sub(rf'(?m)(^|{re.escape(delimiter)})( *"(?:[^"]|"")*+") +(?={re.escape(delimiter)}|$)', r"\1\2", text)
    reader = csv.reader(io.StringIO(padded), delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        where = Location(top.file, top.text, (top.line or 1) + reader.line_num)
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as failure:
            fix = 'close the quote that opens in this row, and write a quote inside a quoted cell as "".'
            raise Problem(error("invalid_value", where, f"this row is not valid CSV: {failure}", fix)) from None
        yield list(map(_cell, cells)), where


def _cell(text: str) -> str:
    """Spreadsheets keep 007 from becoming 7 with ="007" or '007."""
    text = text.strip().strip("\u200b\ufeff")
    found = re.fullmatch(r"""="([^"]*)"|'([-+=\d][^']*)""", text)
    return found[1] or found[2] or "" if found else text


def read_records(document: Document) -> CodeList:
    """A list of codes or of objects, or an object from code to either; alone or inside an envelope."""
    listing, top = CodeList(warnings=document.warnings), Location(document.file, document.text, 1)
    data, unused = _unwrapped(document.data)
    if isinstance(data, Members) and any(folded(key) in _PLAINLY_CODE and as_words(data[key]) for key in data):
        data = [data]
    if isinstance(data, Members):
        items = [(code, value, data.where(code)) for code, value in data.items() if not code.startswith("$")]
    elif isinstance(data, list):
        items = [("", value, value.where() if isinstance(value, Members) else top) for value in data]
    else:
        fix = 'write it as [{"code": "…", "title": "…"}], or name a CSV file or an OpenAPI document.'
        raise Problem(error("invalid_value", top, "this is not a list of codes", fix))
    for code, value, where in items:
        cells = {"message" if code else "code": as_words(value)}
        if isinstance(value, dict):
            headings = list(value)
            columns = _columns(headings, coded=bool(code))
            cells = {key: _joined(value[headings[index]], key) for key, index in columns.items()}
            read = {headings[index] for key, index in columns.items() if cells[key] or not value[headings[index]]}
            unused += (name for name in headings if name not in read)
        elif code and isinstance(value, list) and value:
            message = f'"{as_words(code)}" holds a list, which is not read'
            fix = 'write it as a message, or as an object such as {"status": 404, "message": "…"}.'
            listing.warnings.append(warning("invalid_value", where, message, fix))
        elif code and isinstance(value, int):
            cells = {"status" if 400 <= value < 600 else "code": as_words(value), "name": as_words(code)}
        if code and cells.get("code"):
            cells["name"] = as_words(code)
        cells["code"] = cells.get("code") or as_words(code)
        listing.rows.append(CodeRow({key: text for key, text in cells.items() if text}, where))
    listing.unused = list(dict.fromkeys(map(as_words, unused)))
    return listing


def _joined(value: Any, key: str) -> str:
    if isinstance(value, list):
        return ("\n\n" if key in ("why", "fix", "message") else ", ").join(filter(None, map(as_words, value)))
    return as_words(value)


def _unwrapped(data: Any) -> tuple[Any, list[str]]:
    """What an envelope holds, and the keys beside it that may hold more."""
    beside: list[str] = []
    while isinstance(data, dict):
        nested = {key: value for key, value in data.items() if value and isinstance(value, dict | list)}
        groups = [key for key, value in nested.items() if isinstance(value, list) and isinstance(value[0], dict)]
        named = [key for key, value in data.items() if folded(key) in _ENVELOPES and isinstance(value, dict | list)]
        # Among other errors, "data" is one more code.
        named = [key for key in named if len(nested) == 1 or not _is_record(data[key])]
        if not (chosen := named if len(named) == 1 else groups):
            break
        beside += (key for key in nested if key not in chosen)
        data = data[chosen[0]] if len(chosen) == 1 else [item for key in chosen for item in data[key]]
    return data, beside


def _is_record(value: Any) -> bool:
    texts = [key for key in value if as_words(value[key])] if isinstance(value, dict) else []
    return bool(_columns(texts, coded=True))
