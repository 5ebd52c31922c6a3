"""Rewrites the Markdown links in a text as plain words and an address, for a caller that does not render Markdown."""

import re
from collections.abc import Callable

from refusals.catalog import prose

_DESTINATION = r"(?: <[^<>\n]*> | (?: [^\s()<>] | \([^\s()]*\) )+ )"
_TITLE = r"""(?: \s+ (?: "[^"\n]*" | '[^'\n]*' ) )?"""
_DEFINITION = re.compile(
    rf"^[ ]{{0,3}} \[ (?P<label> [^\]^\n] [^\]\n]* ) \]: [ \t]* (?P<destination>{_DESTINATION}) {_TITLE} [ \t]*$\n?",
    re.VERBOSE | re.MULTILINE,
)
_LINK = re.compile(
    rf"""
    (?<!\\) !? \[ (?P<text> (?: [^\[\]] | \[ [^\[\]]* \] )* ) \]
    (?: \( \s* (?P<destination>{_DESTINATION}) {_TITLE} \s* \) | \[ (?P<label>[^\[\]\n]*) \] )?
    | (?<!\\) < (?P<autolink> https?://[^\s<>]+ ) >
    """,
    re.VERBOSE,
)


def with_plain_links(text: str, address_of: Callable[[str], str] = str) -> str:
    """Turn `[words](address)` into `words (address)`. Code stays as it is. `address_of` may replace an address."""
    if "]" not in text and "<http" not in text:
        return text
    definitions: dict[str, str] = {}
    used: set[str] = set()
    for found in _DEFINITION.finditer(prose.masked(text)):
        definitions.setdefault(_label(text, found, "label"), _group(text, found, "destination"))

    def rewrite_link(found: re.Match[str]) -> str:
        if found["autolink"]:
            return _group(text, found, "autolink")
        words = _group(text, found, "text")
        destination = _group(text, found, "destination")
        if not destination:
            label = _label(text, found, "label") or _label(text, found, "text")
            if label not in definitions or text.startswith(":", found.end()):
                return _group(text, found, 0)
            used.add(label)
            destination = definitions[label]
        address = address_of(destination.strip("<>"))
        if words.strip("` ") in ("", address):
            return address
        return f"{words} ({address})"

    rewritten = _replace(_LINK, text, rewrite_link)

    def drop_if_used(found: re.Match[str]) -> str:
        if _label(rewritten, found, "label") in used:
            return ""
        return _group(rewritten, found, 0)

    return _replace(_DEFINITION, rewritten, drop_if_used)


def _replace(pattern: re.Pattern[str], text: str, replacement: Callable[[re.Match[str]], str]) -> str:
    parts = []
    position = 0
    for found in pattern.finditer(prose.masked(text)):
        parts += [text[position : found.start()], replacement(found)]
        position = found.end()
    return "".join(parts) + text[position:]


def _group(text: str, found: re.Match[str], name: str | int) -> str:
    """Return a group of a match in the masked text, as it stands in the real one."""
    if found[name] is None:
        return ""
    return text[found.start(name) : found.end(name)]


def _label(text: str, found: re.Match[str], name: str) -> str:
    return " ".join(_group(text, found, name).lower().split())
