"""Searches a reply for names and values, as whole words."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from refusals.judge.crashes import SDK_PREFIX
from refusals.judge.replies import unwrapped_forms
from refusals.model.calls import Reply
from refusals.util.json_values import is_number, parse_json, to_text
from refusals.util.terminal_text import plain_text

_SDK_PREFIXES = re.compile(rf"\A(?:{SDK_PREFIX}:\s*)+")
# The members that errors have whatever was wrong. An argument called `title` is not named by a problem's title.
_ENVELOPE = frozenset(
    {"code", "data", "detail", "error", "errors", "instance", "message", "msg", "status", "title", "type"}
)
_URL = re.compile(r"https?://\S+")
_WORD = re.compile(r"\w+")
_PARTS_OF_A_NAME = re.compile(r"[ _-]+|(?<=[a-z])(?=[A-Z])")


def without_sdk_prefix(text: str) -> str:
    """Return the tool's own words."""
    return _SDK_PREFIXES.sub("", plain_text(text).strip())


def words_of(reply: Reply) -> str:
    """Return all that a reply says, as one text, without its JSON's syntax and envelope."""
    text = without_sdk_prefix(reply.text)
    data = parse_json(text)
    parts = [text, *unwrapped_forms(text)] if data is None else []
    parts += _words_in(reply.json if data is None else data)
    parts += [value for name, value in reply.headers.items() if name not in ("content-type", "retry-after")]
    return "\n".join(parts)


def _words_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for name, member in value.items():
            if name not in _ENVELOPE:
                yield name
            # A status or a numeric code is no value of an argument.
            if name not in _ENVELOPE or not is_number(member):
                yield from _words_in(member)
    elif isinstance(value, list):
        for item in value:
            yield from _words_in(item)
    elif isinstance(value, str):
        yield without_sdk_prefix(value)
    elif is_number(value):
        yield to_text(value)


def has_name(text: str, name: str) -> bool:
    """Tell whether the text has the name in any spelling, as "Sheet name" has `sheet_name`. A link does not count."""
    parts = [re.escape(part) for part in _PARTS_OF_A_NAME.split(name) if part]
    return bool(parts) and re.search(_whole("[ _-]?".join(parts)), _URL.sub("", text), re.IGNORECASE) is not None


def has_value(text: str, value: str, *, besides: Iterable[str] = ()) -> bool:
    """Tell whether the text has the value, other than inside one of the longer values `besides`."""
    if not any(map(str.isalnum, value)):
        return False
    for longer in besides:
        if value in longer:
            text = without_value(text, longer)
    return value in text and re.search(_whole(re.escape(value)), text) is not None


def has_difference(text: str, value: str, other: str) -> bool:
    """Tell whether the text has each word in which a value differs from a similar one, as two filters do."""
    words, other_words = set(_WORD.findall(value)), set(_WORD.findall(other))
    differing = words - other_words
    return bool(differing and words & other_words) and differing <= set(_WORD.findall(text))


def without_value(text: str, value: str) -> str:
    """Put a mark in each place where the text repeats the value."""
    if not any(map(str.isalnum, value)) or value not in text:
        return text
    return re.sub(_whole(re.escape(value)), "…", text)


def _whole(pattern: str) -> str:
    """`1` is not in `1.5` or `-1`. One letter between spaces is more likely a word of the sentence."""
    not_in_prose = r"(?!(?<= ). )" if len(pattern) == 1 and pattern.isalpha() else ""
    return rf"(?<!\w)(?!(?<=\d\.)\d|(?<=-)\d){not_in_prose}{pattern}(?!\w|\.\d)"
