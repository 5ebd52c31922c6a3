"""Rewrites the placeholders of other programs, such as `%s`, `{0}` and `<name>`, as a catalog's `{name}`."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable

_NAME = r"[A-Za-z_][A-Za-z0-9_]{0,60}"
_PRINTF_TYPE = r"(?:[-+#0]?\d{0,2}(?:\.\d{1,2})?(?:ll?|[zh])?[sdiufgxXqvwrc](?![A-Za-z])|[sd])"
# The name of each outer group is the name of a style.
_PLACEHOLDER = re.compile(
    rf"(?P<percent>%%)"
    rf"|(?P<escaped>\{{\{{{_NAME}\}}\}})"
    rf"|(?P<printf>(?<!\d)%(?:\((?P<printf_name>{_NAME})\)|(?P<printf_number>\d{{1,2}})\$)?{_PRINTF_TYPE})"
    rf"|(?P<numbered>\{{(?P<number>\d{{1,2}})(?:[:!,][^{{}}\s]{{1,20}})?\}}|(?<!\w)%(?P<bare_number>[1-9])(?!\w))"
    rf"|(?P<named>[$%#]?\{{(?P<name>{_NAME})(?:![rsa]|:[.\d?][^{{}}\s]{{0,8}})?\}})"
    r"|(?P<empty>\{(?::[#?]{1,2})?\})"
    rf"|(?P<angle>(?<!\w)<(?P<angle_name>[A-Za-z_][A-Za-z0-9_-]{{0,60}})>)"
)
# `{}` and `<html>` are often literal text.
_DOUBTFUL_STYLES = ("empty", "angle")
_STYLES = ("printf", "numbered", "named", *_DOUBTFUL_STYLES)
# A doubtful style is literal text in a file that has this many times more messages in another style.
_RARITY = 5


def styles_in(messages: Iterable[str]) -> set[str]:
    """Return the styles of placeholder that the messages of one file use."""
    counts: Counter[str | None] = Counter()
    for message in messages:
        counts.update({found.lastgroup for found in _PLACEHOLDER.finditer(message)})
    highest = max(counts[style] for style in _STYLES)
    literal = {style for style in _DOUBTFUL_STYLES if counts[style] * _RARITY <= highest}
    return {style for style in _STYLES if counts[style]} - literal


def as_template(message: str, styles: set[str]) -> str:
    """Return the message with each placeholder in one of these styles written as `{name}`."""
    numbers = itertools.count(1)

    def replacement(found: re.Match[str]) -> str:
        if found["percent"] and "printf" in styles:
            return "%"
        if found.lastgroup not in styles or _is_html_tag(found, message):
            return found[0]
        # Two `%s` may stand for different texts, so each gets a name of its own.
        name = _written_name(found) or f"value{next(numbers)}"
        return "{" + name + "}"

    return _PLACEHOLDER.sub(replacement, message)


def _written_name(found: re.Match[str]) -> str:
    number = found["number"] or found["bare_number"] or found["printf_number"]
    if number:
        return f"arg{number}"
    name = found["name"] or found["printf_name"] or found["angle_name"] or ""
    return name.replace("-", "_")


def _is_html_tag(found: re.Match[str], message: str) -> bool:
    name = found["angle_name"]
    return name is not None and (name == "br" or f"</{name}>" in message)
