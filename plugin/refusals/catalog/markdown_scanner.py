"""Tells which stretches of a Markdown text are code, comments, links or prose. Every reader of an entry asks here.

It follows Python-Markdown, which renders the pages: the indented body of an admonition or a tab is prose, and may hold
fences and links. markdown-it-py would take that body for code, and gives no positions inside a line.
tests/catalog/test_prose.py compares the scanner with both.
"""

import enum
import re
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_OPENING_FENCE = re.compile(
    r"""
    (?: [ \t>] | [-*+][ ] | \d+[.)][ ] )*  # indentation, and the marks of quotes and list items
    (?P<fence> `{3,}(?!.*`) | ~{3,} )
    """,
    re.VERBOSE,
)
# Python-Markdown indents the content of every container by this much, however wide its marker is.
_INDENT = 4
# A list item, a definition, a footnote, an admonition or a tab.
_CONTAINER_MARKER = re.compile(r" *(?:(?:[-*+:]|\d+[.)])(?: +|$)|\[\^[^\]]+\]:|!!!|\?\?\?|===)")
_CODE_SPAN = re.compile(
    r"""
    (?<![`\\]) (?P<ticks>`+) (?!`)
    (?: (?!\n\s*\n) . )+?  # anything but a blank line
    (?<!`) (?P=ticks) (?!`)
    """,
    re.VERBOSE | re.DOTALL,
)
# As in CommonMark, a backslash makes any punctuation plain text.
_ESCAPE = re.compile(r"\\(?P<character>[!-/:-@\[-`{-~])")
_COMMENT_START = re.compile(r"(?<!\\)<!--")
_COMMENT_END = "-->"

_ADDRESS = r"(?: [^\s()<>] | \([^\s()]*\) )+"
_LINK = re.compile(
    rf"""
    (?<!\\) !? \[ (?P<words> (?: [^\[\]] | \[ [^\[\]]* \] )* ) (?<!\\) \]
    (?: \( \s* (?P<destination> <[^<>\n]*> | {_ADDRESS} ) (?: \s+ (?: "[^"\n]*" | '[^'\n]*' ) )? \s* \)
        (?P<attributes> \{{ [^}}\n\[<]* \}} )?
      | \[ (?P<label> [^\[\]\n]* ) \] (?!\()
    )?
    | (?<!\\) < (?P<autolink> https?://[^\s<>]+ ) >
    """,
    re.VERBOSE,
)
# Unlike `_LINK`, this also finds an image inside a link, and whatever else a lenient parser may take for a link.
_INLINE_DESTINATION = re.compile(rf"(?<!\\) \]\( \s* <? (?!\0) (?P<destination> {_ADDRESS} )", re.VERBOSE)
_DEFINITION = re.compile(
    r"""
    ^ (?: [ \t>] | [-*+][ ] )*  # indentation, and the marks of quotes and list items
    \[ (?!\^) (?P<label> [^\[\]\n]* ) \]:  # but not the footnote [^label]:
    [ \t]* (?: \n[ \t]* (?!\0) )? (?P<destination> \#(?=[("']) | <[^<>\n]*> | \S+ )
    (?: [ \t]* (?: \n[ \t]* )? [("'] .* [)"'] )?  # the title
    [ \t\r]* $ \n?
    """,
    re.VERBOSE | re.MULTILINE,
)
# Stands for each character of code in a masked text.
_MASK = "\0"


class Kind(enum.Enum):
    """What a stretch of Markdown is."""

    PROSE = enum.auto()
    # The line that opens or closes a fenced block.
    FENCE = enum.auto()
    FENCED_CODE = enum.auto()
    INDENTED_CODE = enum.auto()
    CODE_SPAN = enum.auto()


class Stretch(NamedTuple):
    """A part of a text, as it is written."""

    kind: Kind
    text: str

    @property
    def is_fenced(self) -> bool:
        """Whether it belongs to a fenced block. The fences themselves do."""
        return self.kind in (Kind.FENCE, Kind.FENCED_CODE)

    @property
    def content(self) -> str:
        """The text without the marks that make it code, or for prose without the backslashes of its escapes."""
        if self.kind is Kind.PROSE:
            return _ESCAPE.sub(r"\g<character>", self.text)
        if self.kind is Kind.FENCE:
            return ""
        if self.kind is Kind.CODE_SPAN:
            return self.text.strip("`")
        return self.text


class Link(NamedTuple):
    """A link or an image, written as `text`. `words` are between its brackets, and `attributes` in braces after it.

    A reference has a `label` in place of a `destination`. It is a link only if the page defines that label.
    """

    text: str
    words: str
    destination: str = ""
    label: str = ""
    attributes: str = ""


class Definition(NamedTuple):
    """A line such as `[label]: address`, written as `text`."""

    text: str
    label: str
    destination: str


def lines(text: str) -> Iterator[Stretch]:
    """Yield each line with its ending. One of prose may hold code spans. An open fence is closed by one more line."""
    indentation = _Indentation() if "    " in text or "\t" in text else None
    open_fence = ""
    for line in _LINE.findall(text):
        kind = Kind.PROSE
        if open_fence and _closes_fence(line, open_fence):
            kind = Kind.FENCE
            open_fence = ""
        elif open_fence:
            kind = Kind.FENCED_CODE
        elif opening := _OPENING_FENCE.match(line):
            kind = Kind.FENCE
            open_fence = opening["fence"]
        if indentation and indentation.is_code(line, in_fence=kind is not Kind.PROSE):
            kind = Kind.INDENTED_CODE
        yield Stretch(kind, line)
    if open_fence:
        line_break = "" if text.endswith("\n") else "\n"
        yield Stretch(Kind.FENCE, line_break + open_fence)


def _closes_fence(line: str, fence: str) -> bool:
    marks = line.strip(" \t\n>")
    return marks.startswith(fence) and not marks.strip(fence[0])


class _Indentation:
    """Follows the lines of a text. Indented code stands four columns inside its list item, admonition or tab.

    Where that depends on the site's extensions, a line counts as prose, so that no link and no HTML goes unnoticed.
    """

    def __init__(self) -> None:
        # The column at which the content of the innermost open container starts.
        self._margin = 0
        self._in_code = False
        self._in_paragraph = False

    def is_code(self, line: str, in_fence: bool) -> bool:
        """Take the next line, and tell whether it is indented code."""
        line = line.expandtabs(_INDENT).rstrip(" \r\n")
        if not line:
            self._in_paragraph = False
            return self._in_code
        indent = len(line) - len(line.lstrip(" "))
        level = indent - indent % _INDENT
        # A paragraph may go on at any indentation. It leaves no container, and no code starts in its middle.
        starts_block = not self._in_paragraph and not in_fence
        self._in_code = starts_block and level > self._margin
        if self._in_code:
            return True
        if starts_block:
            self._margin = level
        self._open_containers(line, level)
        self._in_paragraph = not (starts_block and line.startswith("#"))
        return False

    def _open_containers(self, line: str, level: int) -> None:
        """One line may open several, as `- 1. text` does."""
        marker = _CONTAINER_MARKER.match(line)
        while marker:
            level += _INDENT
            self._margin = max(self._margin, level)
            marker = _CONTAINER_MARKER.match(line, marker.end())


def stretches(text: str) -> Iterator[Stretch]:
    """Split a text into prose and code. A comment counts as prose: see `comments`."""
    if not _may_have_code(text):
        yield Stretch(Kind.PROSE, text)
        return
    for kind, group in groupby(lines(text), key=lambda line: line.kind):
        block = "".join([line.text for line in group])
        if kind is not Kind.PROSE:
            yield Stretch(kind, block)
            continue
        position = 0
        for span in _CODE_SPAN.finditer(block):
            yield Stretch(Kind.PROSE, block[position : span.start()])
            yield Stretch(Kind.CODE_SPAN, span[0])
            position = span.end()
        yield Stretch(Kind.PROSE, block[position:])


def _may_have_code(text: str) -> bool:
    return "`" in text or "~~~" in text or "    " in text or "\t" in text


def outside_code(text: str, change: Callable[[str], str]) -> str:
    """Apply `change` to each stretch of prose."""
    return "".join([change(part) if kind is Kind.PROSE else part for kind, part in stretches(text)])


def _masked(text: str) -> str:
    """Return a text of the same length with its code masked, for a search whose match may have code inside it."""
    parts = []
    for kind, part in stretches(text):
        if kind is Kind.PROSE:
            parts.append(part)
        elif part.endswith("\n"):
            # A pattern must still see that the next line starts here.
            parts.append(_MASK * (len(part) - 1) + "\n")
        else:
            parts.append(_MASK * len(part))
    return "".join(parts)[: len(text)]


def comments(text: str) -> Iterator[tuple[int, int]]:
    """Yield where each HTML comment starts and ends."""
    if "<!--" not in text:
        return
    masked = _masked(text)
    end = 0
    while opening := _COMMENT_START.search(masked, end):
        start = opening.start()
        closing = text.find(_COMMENT_END, start + len("<!"))
        if closing < 0:
            return
        end = closing + len(_COMMENT_END)
        yield start, end
        # What looked like the start of code may have been inside the comment.
        if _may_have_code(text[start:end]):
            text = text[:start] + _MASK * (end - start) + text[end:]
            masked = _masked(text)


def replace_escapes(text: str, replacement: Callable[[re.Match[str]], str]) -> str:
    """Replace each backslash escape. The match has the group `character`."""
    if "\\" not in text:
        return text
    return outside_code(text, lambda part: _ESCAPE.sub(replacement, part))


def remove(marks: re.Pattern[str], text: str, keep: str | None = None) -> str:
    """Remove each match outside code, except its group `keep`, which may hold code."""
    return _replace(marks, text, lambda found: _group(text, found, keep) if keep else "")


def replace_links(text: str, replacement: Callable[[Link], str]) -> str:
    """Replace each link and image, and whatever has the form of a reference."""
    if "]" not in text and "<http" not in text:
        return text

    def replace(found: re.Match[str]) -> str:
        written = _group(text, found, 0)
        if found["autolink"]:
            return replacement(Link(written, "", _group(text, found, "autolink")))
        words = _group(text, found, "words")
        if found["destination"]:
            destination = _group(text, found, "destination").strip("<>")
            return replacement(Link(written, words, destination, attributes=_group(text, found, "attributes")))
        if _DEFINITION.match(found.string, found.string.rfind("\n", 0, found.start()) + 1):
            return written
        return replacement(Link(written, words, label=normalized_label(_group(text, found, "label") or words)))

    return _replace(_LINK, text, replace)


def definitions(text: str) -> list[Definition]:
    """Return the link definitions."""
    if "]:" not in text:
        return []
    return [_definition(text, found) for found in _DEFINITION.finditer(_masked(text))]


def without_definitions(text: str, is_unwanted: Callable[[Definition], bool]) -> str:
    """Remove the link definitions that are unwanted."""
    if "]:" not in text:
        return text

    def replace(found: re.Match[str]) -> str:
        definition = _definition(text, found)
        return "" if is_unwanted(definition) else definition.text

    return _replace(_DEFINITION, text, replace)


def _definition(text: str, found: re.Match[str]) -> Definition:
    label = normalized_label(_group(text, found, "label"))
    return Definition(_group(text, found, 0), label, _group(text, found, "destination").strip("<>"))


def normalized_label(label: str) -> str:
    """Letter case and the length of white space do not count in a label."""
    return " ".join(label.lower().split())


def rewrite_links(text: str, change: Callable[[str], str]) -> str:
    """Apply `change` to the destination of each link, image and link definition."""

    def replace(found: re.Match[str]) -> str:
        start, end = found.span("destination")
        written = text[start:end]
        if destination := written.strip("<>"):
            written = written.replace(destination, change(destination), 1)
        return text[found.start() : start] + written + text[end : found.end()]

    if "](" in text:
        text = _replace(_INLINE_DESTINATION, text, replace)
    if "]:" in text:
        text = _replace(_DEFINITION, text, replace)
    return text


def _replace(pattern: re.Pattern[str], text: str, replacement: Callable[[re.Match[str]], str]) -> str:
    """Replace each match outside code. `replacement` gets the match in the masked text."""
    parts = []
    position = 0
    for found in pattern.finditer(_masked(text)):
        parts += [text[position : found.start()], replacement(found)]
        position = found.end()
    return "".join(parts) + text[position:]


def _group(text: str, found: re.Match[str], name: str | int) -> str:
    """Return a group of a match in the masked text, as it stands in the real one."""
    start, end = found.span(name)
    return text[start:end]
