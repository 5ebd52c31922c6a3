"""The guesses that the readers share: what looks like a code, which column holds the codes, and what lists errors.

They only choose what is drafted, and `--code-at` overrules them.
"""

import re
from collections.abc import Callable, Iterable
from typing import TypeVar

from refusals.formats.code_lists import CodeRow, InputFile, match_columns, normalised, words_in
from refusals.model.diagnostics import Location, Problem, error, suggest_choice

_Item = TypeVar("_Item")

_MAX_CODE_LENGTH = 200
_WORD = re.compile(r"[-#]?\w[\w./:#+-]*")
# Such as not_found, auth/no-user, NotFound, E101 or -32602. An ordinary word has none of these marks.
_MARK_OF_A_CODE = re.compile(r"\w[_./:-]\w|[a-z][A-Z]|\d")
_PUNCTUATION = re.compile(r"[./:-]")
_VERSION_OR_DATE = re.compile(r"v?\d+\.\d+\.\d+\S*|v\d[\d.]*|\d{4}-\d\d-\d\d\S*")
_END_OF_SENTENCE = re.compile(r"[^\W\d][.!?。]$")
_ERROR_STATUS = re.compile("[45][0-9][0-9]")
_NAME_FOR_ERRORS = re.compile(r"(?i)err(?:or|no|s?\b|_)|fault\b|failure|exception|refusal|problem")
_FAILURE_WORD = re.compile(
    r"err|errors?|fail\w*|exception|no|not|cannot|cant|must|too|bad|wrong|invalid|illegal|missing|required|denied"
    r"|forbidden|expired|exceed\w*|already|exists|duplicate|conflict|timeout|mismatch|malformed|insufficient|rejected"
    r"|refused|declined|locked|taken|un(?:able|known|expected|supported|available|authori[sz]ed|authenticated)"
)

# Such as 404, 404.0 or 404 Not Found.
_STATUS = re.compile(r"[45]\d\d(?:[.,]0+| \D+)?")

# The texts of each column by its heading, without empty ones.
Columns = dict[str, list[str]]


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


def looks_like_sentence(text: str) -> bool:
    """Tell whether the text is written for people, unlike a setting's value or a command."""
    if _END_OF_SENTENCE.search(text) or (" " in text and not text[0].islower()):
        return True
    # Some scripts have no spaces and no capitals.
    return not text.isascii()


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


def no_such_field(code_at: str, fields: list[str], where: Location) -> Problem:
    """Make the error for a `--code-at` that names nothing in the file."""
    message = f'--code-at names "{code_at}", and no code is there'
    fix = "leave out --code-at for this file."
    if fields:
        fix = suggest_choice(code_at, fields, "fields")
    return Problem(error("invalid_value", where, message, fix))


def heading_by_values(columns: Columns) -> str | None:
    """Return the column whose values show that it holds the codes, where the headings name none or the wrong one."""
    headings = list(columns)
    matched = match_columns(headings)
    candidates = [heading for heading in headings if _may_hold_codes(columns[heading])]
    if "code" in matched:
        named = columns[headings[matched["code"]]]
        candidates = [heading for heading in candidates if _is_category_of(named, columns[heading])]
    elif not matched.keys() & {"title", "message", "why", "fix", "status"}:
        return None
    return max(candidates, key=lambda heading: _rank(columns[heading]), default=None)


def _may_hold_codes(texts: list[str]) -> bool:
    if not all(map(is_one_word, texts)) or _are_statuses(texts):
        return False
    mostly_distinct = len(set(texts)) * 2 > len(texts)
    return mostly_distinct and (most(looks_like_code, texts) or most(speaks_of_failure, texts))


def _is_category_of(named: list[str], other: list[str]) -> bool:
    """Tell whether the column that is headed like a code only groups the rows, as an HTTP status does."""
    if not named:
        return False
    if _are_statuses(named):
        numbers = {status[:3] for status in named}
        return len(numbers) < len(set(other))
    # The rows may be parts of a few codes, and then the other column only numbers them.
    return len(set(named)) * 3 <= len(set(other)) and not most(looks_like_code, named)


def _are_statuses(texts: list[str]) -> bool:
    return all(map(_STATUS.fullmatch, texts))


def _rank(texts: list[str]) -> tuple[int, bool]:
    """More distinct values are better. Then a name is better than a number or a link."""
    is_name = not most(lambda text: text.isdigit() or "://" in text, texts)
    return len(set(texts)), is_name


def is_about_errors(file: InputFile, rows: list[CodeRow], names: list[str]) -> bool:
    """Tell whether the user, the file's name, one of these headings or the rows' words say that these are errors."""
    if file.code_at or "code" in file.path.stem.lower():
        return True
    if any(map(names_errors, [file.path.stem, *names])):
        return True
    failures = sum(map(_shows_failure, rows))
    return failures * 3 >= len(rows)


def reads_like_errors(rows: list[CodeRow]) -> bool:
    """Tell whether most rows have a message or a fix, or else a code that is more than a row's number."""
    return most(_reads_like_error, rows)


def has_word_codes(rows: list[CodeRow]) -> bool:
    """Tell whether most codes are one lower-case word, as `full` is. That is too weak a sign in a JSON object."""
    codes = [row.cells.get("code", "") for row in rows]
    return most(lambda code: code.isalpha() and code.islower(), codes)


def not_a_list(where: Location, reason: str, field: str = "") -> Problem:
    """Make the error for a file that is refused. `field` is what `--code-at` could name, to import it anyway."""
    fix = "name a file that lists error codes."
    if field:
        fix = f"name a file that lists error codes. If this one does, add --code-at '{field}'."
    return Problem(error("invalid_value", where, f"this is not a list of errors: {reason}", fix))


def _shows_failure(row: CodeRow) -> bool:
    if is_error_status(row.cells.get("status", "")):
        return True
    return any(speaks_of_failure(row.cells.get(key, "")) for key in ("code", "name", "title", "message"))


def _reads_like_error(row: CodeRow) -> bool:
    code = row.cells.get("code", "")
    if not code:
        return False
    if "message" in row.cells or "fix" in row.cells:
        return True
    is_described = "title" in row.cells or "why" in row.cells
    if code.isdigit():
        return is_described and len(code) > 2
    return looks_like_code(code) and (is_described or code.isupper())
