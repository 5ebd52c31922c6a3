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

from refusals.catalog.indented_code import IndentedCodeFinder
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
        (?<!\\) \]\( \s* <?  # [text](
        | ^[ ]{0,3} \[ [^\]^\n] [^\]\n]* \]: [ \t]* <?  # [label]: but not the footnote [^label]:
    )
    (?P<destination> (?: [^\s()<>] | \([^\s()]*\) )+ )
    """,
    re.VERBOSE | re.MULTILINE,
)
# The files refusal.md and topic.html are not entries.
_ADDRESS = re.compile(r"(?:refusal|topic)\.(?!(?:md|html)(?:#|$))[^/#]+(?:#.*)?")
_SECTION_HEADING = re.compile(r" {0,3}##[ \t]+(?P<heading>.*)")
# Python-Markdown needs no space after the hashes, and so takes a no-break space too.
_UNSPACED_HEADING = re.compile(r"##(?![# \t])(?P<heading>.*)")
_UNDERLINE = re.compile(r"-[-=]*[ \t]*\n?")
# After a blank line, a heading or a rule, the next line starts a block.
_END_OF_BLOCK = re.compile(r"[ \t]*$|#|[-=]+[ \t]*$| {0,3}([-*_])(?: {0,2}\1){2,} *$")
_CLOSING_HASHES = re.compile(r"[ \t]#+$")
_EXPLICIT_ID = re.compile(r"\{:? *#(?P<id>[^\s}]+)[^}]*\}$")
_LINK_END = re.compile(r"\]\([^)]*\)")
_LATIN_LETTER = re.compile("[A-Za-z]")
_PUNCTUATION = re.compile(r"[^\w\s-]")
_SEPARATORS = re.compile(r"[-\s]+")
# Stands for each character of code in a masked text.
_MASK = "\0"
# What can be the address of a section, and the name of its file.
SECTION_ID = re.compile(r"\w[\w.-]{0,79}")


class Line(NamedTuple):
    """A line with its ending, and whether it belongs to a fenced block. The fences themselves do."""

    text: str
    fenced: bool


class _Heading(NamedTuple):
    """A second-level heading, which takes up the lines from `start` to just before `end`."""

    id: str
    title: str
    start: int
    end: int
    # Whether it is written as `## Title`, and not underlined or without the space.
    is_standard: bool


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
    """Apply `change` to each part of the text that is not code, whether fenced, indented or inline."""
    if "    " not in text and "\t" not in text:
        return _outside_fences_and_spans(text, change)
    finder = IndentedCodeFinder()
    parts = []
    for is_code, group in groupby(lines(text), key=lambda line: finder.read_line(line.text, line.fenced)):
        block = "".join(line.text for line in group)
        if is_code:
            parts.append(block)
        else:
            parts.append(_outside_fences_and_spans(block, change))
    return "".join(parts)


def _outside_fences_and_spans(text: str, change: Callable[[str], str]) -> str:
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


def masked(text: str) -> str:
    """Return a text of the same length with its code masked, for a search whose match may have code inside it."""
    is_prose = outside_code(text.replace(_MASK, " "), lambda part: _MASK * len(part))
    return "".join(character if mark == _MASK else _MASK for character, mark in zip(text, is_prose, strict=False))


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
    """Return the text before the first second-level heading, and the sections."""
    all_lines = list(lines(body))
    headings = _section_headings(all_lines)
    starts = [0, *(heading.end for heading in headings)]
    ends = [*(heading.start for heading in headings), len(all_lines)]
    texts = []
    for start, end in zip(starts, ends, strict=True):
        texts.append("".join(line.text for line in all_lines[start:end]).strip("\n"))
    sections = [Section(heading.id, heading.title, text) for heading, text in zip(headings, texts[1:], strict=True)]
    return texts[0], tuple(sections)


def with_spaced_headings(text: str) -> str:
    """Rewrite `##Title` as `## Title`, because CommonMark needs the space."""
    if not _UNSPACED_HEADING.search(text):
        return text
    written = []
    for line in lines(text):
        unspaced = _UNSPACED_HEADING.match(line.text)
        if unspaced and not line.fenced:
            written.append("## " + _without_hashes(unspaced["heading"]) + line.text[unspaced.end() :])
        else:
            written.append(line.text)
    return "".join(written)


def _section_headings(all_lines: list[Line]) -> list[_Heading]:
    """Return the headings that start sections.

    A standard one always does, and is an error if its id is unusable or taken. The other forms may be accidents, so
    they cause no error: a taken id gets a number, as in Python-Markdown, and one with no usable id starts no section.
    """
    headings = list(_find_headings(all_lines))
    # index.md is the topic's own file.
    taken = {"index", *(heading.id.lower() for heading in headings if heading.is_standard)}
    kept = []
    for heading in headings:
        if heading.is_standard:
            kept.append(heading)
            continue
        id = _free_id(heading.id, taken)
        if SECTION_ID.fullmatch(id):
            taken.add(id.lower())
            kept.append(heading._replace(id=id))
    return kept


def _free_id(wanted: str, taken: set[str]) -> str:
    id = wanted
    number = 0
    while id.lower() in taken:
        number += 1
        id = f"{wanted}_{number}"
    return id


def _find_headings(all_lines: list[Line]) -> Iterator[_Heading]:
    for number, line in enumerate(all_lines):
        if line.fenced:
            continue
        if standard := _SECTION_HEADING.match(line.text):
            words = _CLOSING_HASHES.sub("", standard["heading"].strip())
            yield _heading(words, number, number + 1, is_standard=True)
        elif unspaced := _UNSPACED_HEADING.match(line.text):
            yield _heading(_without_hashes(unspaced["heading"]), number, number + 1, is_standard=False)
        elif _is_underlined(all_lines, number):
            yield _heading(line.text, number, number + 2, is_standard=False)


def _without_hashes(heading: str) -> str:
    return heading.rstrip("#").strip()


def _is_underlined(all_lines: list[Line], number: int) -> bool:
    """Tell whether this line has dashes under it. For Python-Markdown, it must also be the first of its block."""
    if number + 1 == len(all_lines) or not _UNDERLINE.fullmatch(all_lines[number + 1].text):
        return False
    text = all_lines[number].text
    if _END_OF_BLOCK.match(text) or text.startswith(("    ", "\t")):
        return False
    if number == 0:
        return True
    previous = all_lines[number - 1]
    return previous.fenced or bool(_END_OF_BLOCK.match(previous.text) or _SECTION_HEADING.match(previous.text))


def _heading(words: str, start: int, end: int, *, is_standard: bool) -> _Heading:
    title = words.strip()
    explicit = _EXPLICIT_ID.search(title)
    if explicit is None:
        return _Heading(slug(title), title, start, end, is_standard)
    return _Heading(explicit["id"], title[: explicit.start()].strip(), start, end, is_standard)
