"""Adapts the backslash escapes in an entry's Markdown to each output.

As in CommonMark, a backslash makes any punctuation plain text. `import` relies on that to keep its drafts text.
"""

import re
from collections.abc import Callable

from refusals.catalog import prose

_ESCAPE = re.compile(r"\\(?P<character>[!-/:-@\[-`{-~])")
# Python-Markdown would show the backslash before these, or would without some extension.
_UNKNOWN_TO_PYTHON_MARKDOWN = "<&~^=:$/?%|"
# Only extensions give these a meaning inside a line.
_PLAIN_IN_COMMONMARK = "{}$^%?/:+=-"
_BEFORE_BLOCK = re.compile(r"[\s>]*(?:(?:[-+*]|\d+[.)])\s+)*")
_BLOCK_START = re.compile(r"[-+*](?:\s|$)|[-=:|\\ \t]+$", re.MULTILINE)


def without_escapes(text: str) -> str:
    """Return the text for a caller that does not render Markdown."""
    return _replace_escapes(text, lambda escape: escape["character"])


def for_python_markdown(text: str) -> str:
    """Write the escapes that Python-Markdown does not know as character references."""

    def rewrite(escape: re.Match[str]) -> str:
        character = escape["character"]
        return f"&#{ord(character)};" if character in _UNKNOWN_TO_PYTHON_MARKDOWN else escape[0]

    return _replace_escapes(text, rewrite)


def for_commonmark(text: str) -> str:
    """Keep only the escapes that CommonMark needs, because an agent reads the Markdown as it is."""
    if "\\" not in text:
        return text
    # A single one of these has nothing to pair with.
    harmless = _PLAIN_IN_COMMONMARK + "".join(mark for mark in "*_~`" if text.count(mark) == 1)
    if "](" not in text and "]:" not in text:
        harmless += "["
    return _replace_escapes(text, lambda escape: escape[0] if _is_needed(escape, harmless) else escape["character"])


def _is_needed(escape: re.Match[str], harmless: str) -> bool:
    character = escape["character"]
    text = escape.string
    following = text[escape.end() : escape.end() + 1]
    if character == "\\":
        return not (following.isalnum() or following == " ")
    if character == "!":
        return following in ("[", "")
    if character not in harmless:
        return True
    line_start = text.rfind("\n", 0, escape.start()) + 1
    starts_line = _BEFORE_BLOCK.fullmatch(text, line_start, escape.start())
    return bool(starts_line and _BLOCK_START.match(text, escape.start("character")))


def _replace_escapes(text: str, replacement: Callable[[re.Match[str]], str]) -> str:
    if "\\" not in text:
        return text
    return prose.outside_code(text, lambda part: _ESCAPE.sub(replacement, part))
