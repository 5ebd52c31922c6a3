"""The list of error codes that every reader returns, and the column headings that readers understand."""

import re

from msgspec import Struct

from refusals.diagnostics import Finding, Location

# Each key of an entry, and the normalised headings that mean it, best first.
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
# These can only mean the code. The others, such as "name", are used for it when there is nothing better.
CLEAR_CODE_HEADINGS = COLUMNS["code"][:3]

_NOT_LETTER_OR_DIGIT = re.compile(r"[\W_]")
_REMARK_IN_BRACKETS = re.compile(r"\(.*\)")


class CodeRow(Struct, frozen=True):
    """One error of an imported file.

    `cells` has the keys of `COLUMNS`, and perhaps two more: `name`, to name the draft by, and `operation`, such as
    "GET /docs". Empty cells are left out. The exception is an empty `code`, which says that the error has none.
    """

    cells: dict[str, str]
    where: Location


class CodeList(Struct):
    """All the errors of an imported file. `unused_headings` names the columns and keys that were not read."""

    rows: list[CodeRow] = []
    unused_headings: list[str] = []
    warnings: list[Finding] = []


def normalised(name: str) -> str:
    """Return a heading or a key in lower case with letters and digits only, so that `Error Code` is `error_code`."""
    return _NOT_LETTER_OR_DIGIT.sub("", name).lower()


def match_columns(headings: list[str], *, code_is_known: bool = False) -> dict[str, int]:
    """Return the index of the heading that each key of `COLUMNS` is read from. No heading is used twice.

    If `code_is_known`, a heading such as "name" is not needed for the code, and stays free for another key.
    """
    names = [normalised(_REMARK_IN_BRACKETS.sub("", heading)) for heading in headings]
    columns: dict[str, int] = {}
    for key, synonyms in COLUMNS.items():
        if key == "code" and code_is_known:
            synonyms = CLEAR_CODE_HEADINGS
        for synonym in synonyms:
            if synonym in names and names.index(synonym) not in columns.values():
                columns[key] = names.index(synonym)
                break
    return columns


def without_empty(cells: dict[str, str]) -> dict[str, str]:
    """Return the cells that have text."""
    return {key: text for key, text in cells.items() if text}
