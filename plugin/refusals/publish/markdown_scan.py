"""Tells prose from code in an author's Markdown, so that only the prose is changed.

This uses patterns and not markdown-it-py. The text must stay as it was written, and a CommonMark parser would read the
indented body of an MkDocs admonition or tab as code.
"""

import re
from collections.abc import Callable, Iterator

from msgspec import Struct

from refusals.catalog import prose

_LIST_ITEM_OR_FOOTNOTE = re.compile(r" *(?:[-*+:]|\d+[.)]|\[\^[^\]]+\]:) +")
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

    return change_prose(text, escape_tags)


def change_prose(text: str, change: Callable[[str], str]) -> str:
    """Apply `change` to everything that is not code, whether fenced, indented or inline."""
    if "    " not in text and "\t" not in text:
        return prose.outside_code(text, change)
    changed = []
    for part, is_indented_code in _split_at_indented_code(text):
        if is_indented_code:
            changed.append(part)
        else:
            changed.append(prose.outside_code(part, change))
    return "".join(changed)


def _split_at_indented_code(text: str) -> Iterator[tuple[str, bool]]:
    """Yield the text in parts, each with whether it is indented code."""
    finder = _IndentedCodeFinder()
    part = ""
    part_is_code = False
    for line, in_fence in prose.lines(text):
        is_code = finder.read_line(line, in_fence)
        if is_code != part_is_code:
            yield part, part_is_code
            part = ""
            part_is_code = is_code
        part += line
    yield part, part_is_code


class _IndentedCodeFinder:
    """Follows the lines of a text. Indented code stands four columns inside its list item, admonition or tab."""

    def __init__(self) -> None:
        # The column at which the content of each open list item, admonition or tab starts.
        self._margins = [0]
        self._in_code = False
        self._after_blank_line = True

    def read_line(self, line: str, in_fence: bool) -> bool:
        """Take the next line, and tell whether it is indented code."""
        line = line.expandtabs(4).rstrip()
        if in_fence:
            self._in_code = False
        elif line:
            self._read_text(line)
        self._after_blank_line = not line
        return self._in_code

    def _read_text(self, line: str) -> None:
        indent = len(line) - len(line.lstrip())
        self._margins = [margin for margin in self._margins if margin <= indent]
        # Code cannot start in the middle of a paragraph.
        may_be_code = self._after_blank_line or self._in_code
        self._in_code = may_be_code and indent >= self._margins[-1] + 4
        if self._in_code:
            return
        item = _LIST_ITEM_OR_FOOTNOTE.match(line)
        if item:
            self._margins.append(item.end())
        elif container_start(line):
            self._margins.append(indent + 4)
