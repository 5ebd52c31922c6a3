"""Turns what a program wrote for a terminal into plain text."""

import re

_ESCAPE_SEQUENCE = re.compile(
    r"""
    \x1b\[ [0-?]* [ -/]* [@-~]              # a colour, a style or a cursor movement
    | \x1b\] [^\x07\x1b\n]* (?:\x07|\x1b\\) # a link or a window title
    | \x1b[()] [0-9A-B]                     # a character set, as `tput sgr0` writes
    """,
    re.VERBOSE,
)


def plain_text(text: str) -> str:
    """Return the text without escape sequences, and with line feeds in place of CRLF."""
    if "\x1b" in text:
        text = _ESCAPE_SEQUENCE.sub("", text)
    return text.replace("\r\n", "\n")
