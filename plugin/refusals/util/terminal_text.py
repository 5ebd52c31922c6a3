"""Turns what a program wrote for a terminal into plain text."""

import re

_ESCAPE_SEQUENCE = re.compile(
    r"""
    \x1b\[ [0-9;:]* [mK]                        # a colour or a style, which gcc and grep follow with K
    | \x1b\]8; [^\x07\x1b\n]* (?:\x07|\x1b\\)  # the start or the end of a link
    | \x1b[()] [0-9A-B]                        # a character set, as `tput sgr0` writes
    """,
    re.VERBOSE,
)


def plain_text(text: str) -> str:
    """Return the text without colours and links, and with line feeds in place of CRLF."""
    if "\x1b" in text:
        text = _ESCAPE_SEQUENCE.sub("", text)
    return text.replace("\r\n", "\n")
