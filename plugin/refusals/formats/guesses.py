"""The guesses that the readers share: what looks like a code, which column holds the codes, and what lists errors.

They only choose what is drafted, and `--code-at` overrules them. A reader that cannot tell raises `Undecided`.
"""

import re
from collections.abc import Callable, Iterable
from typing import TypeVar

from refusals.formats.code_lists import CLEAR_CODE_HEADINGS, CodeRow, match_columns, normalised, words_in
from refusals.model.diagnostics import Location

_Item = TypeVar("_Item")

_MAX_CODE_LENGTH = 200
_WORD = re.compile(r"[-#]?\w[\w./:#+-]*")
# Such as not_found, auth/no-user, NotFound, E101 or -32602. An ordinary word has none of these marks.
_MARK_OF_A_CODE = re.compile(r"\w[_./:-]\w|[a-z][A-Z]|\d")
_PUNCTUATION = re.compile(r"[./:-]")
_VERSION_OR_DATE = re.compile(r"v?\d+\.\d+\.\d+\S*|v\d[\d.]*|\d{4}-\d\d-\d\d\S*")
_ERROR_STATUS = re.compile("[45][0-9][0-9]")
_NAME_FOR_ERRORS = re.compile(r"(?i)(?<!std)err(?:or|no|s?\b|_)|fault\b|failure|exception|refusal|problem")
_FAILURE_WORD = re.compile(
    r"err|errors?|fail\w*|exception|no|not|cannot|cant|must|too|bad|wrong|invalid|illegal|missing|required|denied"
    r"|forbidden|expired|exceed\w*|already|exists|duplicate|conflict|timeout|mismatch|malformed|insufficient|rejected"
    r"|refused|declined|locked|taken|un(?:able|known|expected|supported|available|authori[sz]ed|authenticated)"
)

# Such as 404, 404.0 or 404 Not Found.
_STATUS = re.compile(r"[45]\d\d(?:[.,]0+| \D+)?")

# The texts of each column by its heading, without empty ones.
Columns = dict[str, list[str]]


class Undecided(Exception):
    """The user must say where the codes are. `fields` are what `--code-at` might name, and each is tried first."""

    def __init__(self, where: Location, message: str, fields: Iterable[str]) -> None:
        super().__init__(message)
        self.where = where
        self.message = message
        self.fields = list(dict.fromkeys(fields))


def is_one_word(text: str) -> bool:
    """Tell whether the text could be a code: it has no space, and no punctuation but that which codes have."""
    return len(text) <= _MAX_CODE_LENGTH and _WORD.fullmatch(text) is not None


def looks_like_code(text: str) -> bool:
    """Tell whether the text is written like a code, and unlike an ordinary word, a version or a date."""
    if not is_one_word(text) or _VERSION_OR_DATE.fullmatch(text):
        return False
    return _MARK_OF_A_CODE.search(text) is not None or (text.isupper() and len(text) > 4)


def is_plain_code(text: str) -> bool:
    """Tell whether the text is a code by its shape alone. Names of files and packages have dots and hyphens too."""
    first_part = _PUNCTUATION.split(text.lstrip("-"))[0]
    return is_one_word(text) and looks_like_code(first_part)


def is_error_status(text: str) -> bool:
    """Tell whether the text is an HTTP status from 400 to 599."""
    return _ERROR_STATUS.fullmatch(text) is not None


def speaks_of_failure(text: str) -> bool:
    """Tell whether a code or a message has an English word such as "invalid" or "missing"."""
    return any(_FAILURE_WORD.fullmatch(word) for word in words_in(text))


def names_errors(name: str) -> bool:
    """Tell whether the name of a file, a heading or a key says that errors are listed under it."""
    return _NAME_FOR_ERRORS.search(name.lower().replace("default", "")) is not None


def most(test: Callable[[_Item], object], items: Iterable[_Item]) -> bool:
    """Tell whether more than half of the items pass the test."""
    results = [bool(test(item)) for item in items]
    return sum(results) * 2 > len(results)


def columns_of(rows: list[dict[str, str]]) -> Columns:
    """Turn rows, each with its texts by heading, into columns."""
    columns: Columns = {}
    for row in rows:
        for heading, text in row.items():
            texts = columns.setdefault(heading, [])
            if text:
                texts.append(text)
    return columns


def heading_named(code_at: str, headings: list[str]) -> str | None:
    """Return the heading that `--code-at` names, in any letter case and spacing."""
    if code_at in headings:
        return code_at
    for heading in headings:
        if normalised(heading) == normalised(code_at):
            return heading
    return None


def no_such_field(code_at: str, fields: list[str], where: Location) -> Undecided:
    """Make the error for a `--code-at` that names nothing in the file."""
    return Undecided(where, f'--code-at names "{code_at}", and no code is there', fields)


def not_a_list(where: Location, reason: str, *fields: str) -> Undecided:
    """Make the error for a file that is refused."""
    return Undecided(where, f"this is not a list of errors: {reason}", fields)


def only_one(fields: list[str], where: Location) -> str | None:
    """Return the field, or None if there is none. Raises `Undecided` for several."""
    if len(fields) > 1:
        raise Undecided(where, "the codes can be read in more than one way", fields)
    return fields[0] if fields else None


def code_headings(columns: Columns) -> list[str]:
    """Return the heading of each column that may hold the codes. "Code" settles it, if it tells the rows apart."""
    headings = list(columns)
    keys = {headings[index]: key for key, index in match_columns(headings).items() if key != "type"}
    named = [heading for heading in headings if keys.get(heading) == "code"]
    for heading in named:
        texts = columns[heading]
        if normalised(heading) in CLEAR_CODE_HEADINGS and _are_distinct(texts) and not are_statuses(texts):
            return named
    fitting = []
    for heading, texts in columns.items():
        if heading in named:
            # A status that comes again only groups the rows.
            fits = not are_statuses(texts) or len({text[:3] for text in texts}) == len(texts)
        else:
            fits = keys.get(heading) not in ("status", "subcode", "since") and _may_hold_codes(texts)
        if fits and most(is_one_word, texts):
            fitting.append(heading)
    return fitting or named


def are_statuses(texts: list[str]) -> bool:
    """Tell whether a column has HTTP statuses. A few odd cells, such as "400 403", change nothing."""
    return most(_STATUS.fullmatch, texts)


def _are_distinct(texts: list[str]) -> bool:
    return len(set(texts)) * 2 > len(texts)


def _may_hold_codes(texts: list[str]) -> bool:
    if are_statuses(texts) or not _are_distinct(texts) or most(lambda text: "://" in text, texts):
        return False
    return most(looks_like_code, texts) or most(speaks_of_failure, texts)


def lists_errors(rows: list[CodeRow], names: list[str]) -> bool:
    """Tell whether one of these names, such as the file's or a heading, or else the rows say that they are errors."""
    if any(names_errors(name) or {"code", "codes"} & set(words_in(name)) for name in names):
        return True
    return sum(map(_shows_failure, rows)) * 3 >= len(rows) or most(_reads_like_error, rows)


def has_word_codes(rows: list[CodeRow]) -> bool:
    """Tell whether most codes are one lower-case word, as `full` is. That is too weak a sign in a JSON object."""
    codes = [row.cells.get("code", "") for row in rows]
    return most(lambda code: code.isalpha() and code.islower(), codes)


def _shows_failure(row: CodeRow) -> bool:
    if is_error_status(row.cells.get("status", "")):
        return True
    return any(speaks_of_failure(row.cells.get(key, "")) for key in ("code", "name", "title", "message"))


def _reads_like_error(row: CodeRow) -> bool:
    code = row.cells.get("code", "")
    message = row.cells.get("message", "")
    # A setting's value or a command is no sentence. Some scripts have no spaces and no capitals.
    if (
        "fix" in row.cells
        or not message.isascii()
        or (message[:1].isupper() and (" " in message or message[-1] == "."))
    ):
        return True
    is_described = " " in message or "title" in row.cells or "why" in row.cells
    if code.isdigit():
        return len(code) > 2 or " " in message
    is_bare_code = not message and (code.isupper() or is_plain_code(code))
    return looks_like_code(code) and (is_described or is_bare_code or code[-1].isdigit())
