"""Finds the admonitions, tabs and HTML in an author's Markdown.

This uses patterns and not markdown-it-py. The text must stay as it was written, and a CommonMark parser would read the
indented body of an MkDocs admonition or tab as code.
"""

import re

from msgspec import Struct

from refusals.catalog import prose

_ADMONITION_OR_TAB = re.compile(
    r"(?P<indent> *)"
    r"(?:(?:!!!|\?\?\?\+?) +(?P<kind>[\w-]+)[\w -]*?|===[!+]*)"
    r'(?: +"(?P<title>.*)")? *$'
)
_HTML_START = re.compile(
    r"""
    (?P<allowed>
        <(?:https?://|mailto:)[^\s<>]+>                                    # An autolink.
        | <[\w.+-]+@[\w-]+\.[\w.-]+>                                       # An e-mail address.
        | <br[ ]?/?>
        | \](?:\(|:[ ]*)<[^<>\n]*>                                         # A link's destination.
        | <(?P<tag>kbd|sub|sup|b|i|em|strong|code|mark|var)>[^<]*</(?P=tag)>  # Harmless tags around plain text.
        | \\\\                                                             # It does not escape the next character.
    )
    | \\?<(?=[A-Za-z/!?])
    """,
    re.VERBOSE,
)


class ContainerStart(Struct, frozen=True):
    """The first line of an admonition (`!!! note "Title"`) or a tab (`=== "Title"`). A tab has no `kind`."""

    indent: str
    kind: str | None
    title: str | None


def container_start(line: str) -> ContainerStart | None:
    """Read the line that opens an admonition or a tab. Return None for any other line."""
    found = _ADMONITION_OR_TAB.match(line)
    if found is None or not (found["kind"] or found["title"]):
        return None
    return ContainerStart(found["indent"], found["kind"], found["title"])


def without_html(text: str, bracket: str = "&lt;") -> str:
    """Escape the HTML in Markdown, so that a bare <id> or a <script> is text.

    `bracket` takes the place of `<`. Python-Markdown needs the default.
    """

    def escape_tags(part: str) -> str:
        return _HTML_START.sub(lambda found: found["allowed"] or bracket, part)

    return prose.outside_code(text, escape_tags)
