"""Reads an author's Markdown for what it means to a catalog: its comments, its links to entries, and its sections."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from typing import NamedTuple

from refusals.catalog import markdown_scanner as scanner
from refusals.catalog.markdown_scanner import Link, Stretch
from refusals.catalog.model import Section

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
# Published addresses are made with this, so it must not follow changes of the scanner.
_LINK_END = re.compile(r"\]\([^)]*\)")
_LATIN_LETTER = re.compile("[A-Za-z]")
_PUNCTUATION = re.compile(r"[^\w\s-]")
_SEPARATORS = re.compile(r"[-\s]+")
# What can be the address of a section, and the name of its file.
SECTION_ID = re.compile(r"\w[\w.-]{0,79}")


class _Heading(NamedTuple):
    """A second-level heading, which takes up the lines from `start` to just before `end`."""

    id: str
    title: str
    start: int
    end: int
    # Whether it is written as `## Title`, and not underlined or without the space.
    is_standard: bool


def may_have_comments(text: str) -> bool:
    """A quick test, which spares most files the search."""
    return "<!--" in text or "]:" in text


def without_comments(text: str, same_page: str = "") -> str:
    """Remove what is written for no reader: HTML comments, and unused link definitions such as `[//]: # (Ask Ann)`.

    `same_page` is other Markdown, whose links may use the text's definitions.
    """
    text = without_html_comments(text)
    if "]:" not in text:
        return text
    page = f"{text}\n\n{without_html_comments(same_page)}"
    lines = scanner.without_definitions(page, lambda _: True).split("\n")
    # A definition that is shown in a block of code is no use of its label either.
    uses = scanner.normalized_label("\n".join(line for line in lines if not scanner.definitions(line.lstrip())))

    def is_unused(definition: scanner.Definition) -> bool:
        # `[label](address)` needs no definition.
        return not re.search(rf"\[ ?{re.escape(definition.label)} ?\](?!\()", uses)

    return scanner.without_definitions(text, is_unused)


def without_html_comments(text: str) -> str:
    """Remove each `<!-- comment -->` that is not in code."""
    for comment in reversed(list(scanner.comments(text))):
        start, end = _with_its_space(text, *comment)
        text = text[:start] + text[end:]
    return text


def _with_its_space(text: str, start: int, end: int) -> tuple[int, int]:
    """Widen a comment's span, so that it leaves no double space, and no empty line inside a paragraph."""
    line_start = text.rfind("\n", 0, start) + 1
    before = text[line_start:start]
    after = text[end:].partition("\n")[0]
    if not before.strip() and not after.strip():
        return line_start, end + len(after) + 1
    if not before.strip():
        return start, end + len(after) - len(after.lstrip(" "))
    if not after[:1].isalnum():
        return line_start + len(before.rstrip(" ")), end
    return start, end


def as_plain_words(text: str, address_of: Callable[[str], str] = str) -> str:
    """Write `[words](address)` as `words (address)`, and drop escapes, for a caller that does not render Markdown.

    Code stays as it is. `address_of` may replace an address.
    """
    # The first definition of a label counts.
    destinations = {definition.label: definition.destination for definition in reversed(scanner.definitions(text))}
    used_labels = set()

    def plain_link(link: Link) -> str:
        destination = link.destination or destinations.get(link.label)
        if not destination:
            return link.text
        used_labels.add(link.label)
        address = address_of(destination)
        if link.words.strip("` ") in ("", address):
            return address + link.attributes
        return f"{link.words} ({address}){link.attributes}"

    text = scanner.replace_links(text, plain_link)
    text = scanner.without_definitions(text, lambda definition: definition.label in used_labels)
    return scanner.replace_escapes(text, lambda escape: escape["character"])


def without_links(text: str, is_gone: Callable[[str], bool], same_page: str = "") -> str:
    """Turn each link whose destination `is_gone` into its words. `same_page` may hold the definitions of labels."""
    definitions = [*scanner.definitions(text), *scanner.definitions(same_page)]
    gone_labels = {definition.label for definition in definitions if is_gone(definition.destination)}

    def unlinked(link: Link) -> str:
        leads_nowhere = is_gone(link.destination) if link.destination else link.label in gone_labels
        return link.words if leads_nowhere else link.text

    text = scanner.without_definitions(text, lambda definition: is_gone(definition.destination))
    text = scanner.replace_links(text, unlinked)
    # A link in an unusual form stays, and leads nowhere.
    return scanner.rewrite_links(text, lambda destination: "#" if is_gone(destination) else destination)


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

    scanner.rewrite_links(text, collect)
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
    all_lines = list(scanner.lines(body))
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
    for line in scanner.lines(text):
        unspaced = _UNSPACED_HEADING.match(line.text)
        if unspaced and not line.is_fenced:
            written.append("## " + _without_hashes(unspaced["heading"]) + line.text[unspaced.end() :])
        else:
            written.append(line.text)
    return "".join(written)


def _section_headings(all_lines: list[Stretch]) -> list[_Heading]:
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


def _find_headings(all_lines: list[Stretch]) -> Iterator[_Heading]:
    for number, line in enumerate(all_lines):
        if line.is_fenced:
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


def _is_underlined(all_lines: list[Stretch], number: int) -> bool:
    """Tell whether this line has dashes under it. For Python-Markdown, it must also be the first of its block."""
    if number + 1 == len(all_lines) or not _UNDERLINE.fullmatch(all_lines[number + 1].text):
        return False
    text = all_lines[number].text
    if _END_OF_BLOCK.match(text) or text.startswith(("    ", "\t")):
        return False
    if number == 0:
        return True
    previous = all_lines[number - 1]
    return previous.is_fenced or bool(_END_OF_BLOCK.match(previous.text) or _SECTION_HEADING.match(previous.text))


def _heading(words: str, start: int, end: int, *, is_standard: bool) -> _Heading:
    title = words.strip()
    explicit = _EXPLICIT_ID.search(title)
    if explicit is None:
        return _Heading(slug(title), title, start, end, is_standard)
    return _Heading(explicit["id"], title[: explicit.start()].strip(), start, end, is_standard)
