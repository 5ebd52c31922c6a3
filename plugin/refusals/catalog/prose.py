"""Scans Markdown for the little that we need to know: what is code, where links lead, and where sections start.

Unlike a CommonMark parser, it finds fences and links at any indentation, as Python-Markdown does inside admonitions,
tabs and list items. tests/catalog/test_prose.py compares it with both.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from refusals.catalog.model import Section

# Regexes, because `refusals guide` runs all of them, and importing markdown-it-py would make it a quarter slower.
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_OPENING_FENCE = re.compile(
    r"""
    (?: [ \t>] | [-*+][ ] | \d+[.)][ ] )*  # indentation, and the marks of quotes and list items
    (?P<fence> `{3,}(?!.*`) | ~{3,} )
    """,
    re.VERBOSE,
)
_CODE_SPAN = re.compile(
    r"""
    (?<![`\\]) (?P<ticks>`+) (?!`)
    (?: (?!\n\s*\n) . )+?  # anything but a blank line
    (?<!`) (?P=ticks) (?!`)
    """,
    re.VERBOSE | re.DOTALL,
)
_LINK = re.compile(
    r"""
    (?P<prefix>
        \]\( \s* <?  # [text](
        | ^[ ]{0,3} \[ [^\]^\n] [^\]\n]* \]: [ \t]* <?  # [label]: but not the footnote [^label]:
    )
    (?P<destination> (?: [^\s()<>] | \([^\s()]*\) )+ )
    """,
    re.VERBOSE | re.MULTILINE,
)
# The files refusal.md and topic.html are not entries.
_ADDRESS = re.compile(r"(?:refusal|topic)\.(?!(?:md|html)(?:#|$))[^/#]+(?:#.*)?")
_SECTION_HEADING = re.compile(r" {0,3}##[ \t]+(?P<heading>.*)")
_CLOSING_HASHES = re.compile(r"[ \t]#+$")
_EXPLICIT_ID = re.compile(r"\{:? *#(?P<id>[^\s}]+)[^}]*\}$")
_LINK_END = re.compile(r"\]\([^)]*\)")
_LATIN_LETTER = re.compile("[A-Za-z]")
_PUNCTUATION = re.compile(r"[^\w\s-]")
_SEPARATORS = re.compile(r"[-\s]+")


class Line(NamedTuple):
    """A line with its ending, and whether it belongs to a fenced block. The fences themselves do."""

    text: str
    fenced: bool


def lines(text: str) -> Iterator[Line]:
    """Yield each line of the text. A fence that is left open is closed by one more line."""
    open_fence = None
    for line in _LINE.findall(text):
        if open_fence:
            if _closes_fence(line, open_fence):
                open_fence = None
            yield Line(line, True)
            continue
        opening = _OPENING_FENCE.match(line)
        if opening:
            open_fence = opening["fence"]
        yield Line(line, opening is not None)
    if open_fence:
        line_break = "" if text.endswith("\n") else "\n"
        yield Line(line_break + open_fence, True)


def _closes_fence(line: str, fence: str) -> bool:
    marks = line.strip(" \t\n>")
    return marks.startswith(fence) and not marks.strip(fence[0])


def outside_code(text: str, change: Callable[[str], str]) -> str:
    """Apply `change` to each part of the text that is neither a fenced block nor a code span."""
    if "`" not in text and "~~~" not in text:
        return change(text)
    parts = []
    for fenced, group in groupby(lines(text), key=attrgetter("fenced")):
        block = "".join(line.text for line in group)
        if fenced:
            parts.append(block)
        else:
            parts.append(_outside_code_spans(block, change))
    return "".join(parts)


def _outside_code_spans(text: str, change: Callable[[str], str]) -> str:
    parts = []
    position = 0
    for span in _CODE_SPAN.finditer(text):
        parts.append(change(text[position : span.start()]))
        parts.append(span[0])
        position = span.end()
    parts.append(change(text[position:]))
    return "".join(parts)


def rewrite_links(text: str, change: Callable[[str], str]) -> str:
    """Apply `change` to the destination of each link and image."""

    def rewrite_link(link: re.Match[str]) -> str:
        return link["prefix"] + change(link["destination"])

    return outside_code(text, lambda part: _LINK.sub(rewrite_link, part))


def is_address(destination: str) -> bool:
    """Tell whether a link leads to an entry, as `topic.editing` and `topic.editing#guards` do."""
    return bool(_ADDRESS.fullmatch(destination))


def addresses(text: str) -> list[str]:
    """Return the entries and sections that the text links to."""
    if "refusal." not in text and "topic." not in text:
        return []
    found = []

    def collect(destination: str) -> str:
        if is_address(destination):
            found.append(destination)
        return destination

    rewrite_links(text, collect)
    return found


def slug(heading: str) -> str:
    """Return the id that Python-Markdown gives a heading, except that one with no Latin letters keeps its own."""
    words = _LINK_END.sub("", heading)
    ascii_words = unicodedata.normalize("NFKD", words).encode("ascii", "ignore").decode()
    if _LATIN_LETTER.search(ascii_words):
        words = ascii_words
    words = _PUNCTUATION.sub("", words).strip().lower()
    return _SEPARATORS.sub("-", words)


def split_sections(body: str) -> tuple[str, tuple[Section, ...]]:
    """Return the text before the first `##` heading, and the sections."""
    headings = []
    # The lines before the first heading, and then those under each heading.
    blocks: list[list[str]] = [[]]
    for line in lines(body):
        found = _SECTION_HEADING.match(line.text)
        if found and not line.fenced:
            headings.append(found["heading"])
            blocks.append([])
        else:
            blocks[-1].append(line.text)
    introduction, *texts = ["".join(block).strip("\n") for block in blocks]
    return introduction, tuple(map(_section, headings, texts))


def _section(heading: str, text: str) -> Section:
    title = _CLOSING_HASHES.sub("", heading.strip()).strip()
    explicit = _EXPLICIT_ID.search(title)
    if explicit is None:
        return Section(slug(title), title, text)
    return Section(explicit["id"], title[: explicit.start()].strip(), text)
