"""Tells from a text alone whether it looks like an error code, a message or a mention of errors."""

import re
from collections.abc import Callable, Iterable
from typing import TypeVar

from refusals.formats.code_lists import words_in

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
