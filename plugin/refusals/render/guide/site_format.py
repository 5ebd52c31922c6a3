"""What we must know about the text of a published site in order to read it back.

A deployed site gives us its files and nothing else, and an older release may have built it. So these patterns may
learn new forms, and must keep the old ones.
"""

import html
import re

from refusals.catalog import markdown_scanner, prose
from refusals.catalog.model import Section

# git or a host may have changed the line endings.
_ID_LINE = re.compile(r"^- Id: `(?P<id>[^`]+)`\r?$", re.MULTILINE)
# A minifier may drop the quotes.
_ID_ATTRIBUTE = re.compile(r"""<[^<>]*\sdata-refusals-id=["']?(?P<id>[^"'\s>]+)""")
# An entry's title, and its link to llms.txt, come before its id.
_NEXT_ENTRY_TITLE = re.compile(r"\n# .*\s*(> .*\s*)?\Z")
_LIST_OF_SECTIONS = re.compile(r"\n\nSections:\n(\n- .*)+")
# These sections hold calls, replies and the names of other entries.
_TITLE_WITHOUT_PROSE = re.compile(r"No example|See also|Referred to by")
_EXAMPLE_MARK = " (use your own values)"
_EXAMPLE_TITLE = re.compile(r"Example(?: \d+|: (?P<title>.*))?")
# What a refusal says follows one of these, at the top or in an example: on the same line, or in fenced blocks.
_WORDING_LABELS = ("Message:", "The reply contains:", "The reply's headers:")
_STATUS_LINE = re.compile(r"(?:- )?Status: (?=\d{3}\b)")
_STATUS = re.compile(r"\d{3}")


def id_in_markdown(text: str) -> str | None:
    """Return the id that the Markdown version of an entry or a section states. Any other text has none."""
    found = _ID_LINE.search(text)
    if found is None:
        return None
    return found["id"]


def id_in_html(page: str) -> str | None:
    """Return the id that an entry's page, or a redirect to it, states. Any other page has none."""
    found = _ID_ATTRIBUTE.search(page)
    if found is None:
        return None
    return html.unescape(found["id"])


def split_full_text(text: str) -> dict[str, str]:
    """Split llms-full.txt into each entry's id and the Markdown that follows the id."""
    lines_by_id: dict[str, list[str]] = {}
    current: list[str] = []
    for stretch in markdown_scanner.lines(text):
        line, is_fenced = stretch.text, stretch.is_fenced
        id_line = _ID_LINE.match(line)
        if id_line and not is_fenced:
            current = []
            lines_by_id[id_line["id"]] = current
        else:
            current.append(line)
    return {id: _NEXT_ENTRY_TITLE.sub("", "".join(lines)) for id, lines in lines_by_id.items()}


def refusal_sections(markdown: str) -> list[Section]:
    """Return each section that explains a refusal, and leave out its examples and lists of links."""
    _, sections = prose.split_sections(markdown)
    sections = tuple(section for section in sections if not _TITLE_WITHOUT_PROSE.fullmatch(section.title))
    # The first release had no such mark. Where it is there, a plain "Example" is the author's own heading.
    if _EXAMPLE_MARK in markdown or "\n## No example\n" in markdown:
        return [section for section in sections if _EXAMPLE_MARK not in section.title]
    return [section for section in sections if not _EXAMPLE_TITLE.fullmatch(section.title)]


def refusal_prose(markdown: str) -> list[str]:
    """Return the text of each of `refusal_sections`."""
    return [section.text for section in refusal_sections(markdown)]


def example_titles(markdown: str) -> list[str]:
    """Return the title of each example that has one."""
    titles = []
    for section in prose.split_sections(markdown)[1]:
        heading = _EXAMPLE_TITLE.fullmatch(section.title.removesuffix(_EXAMPLE_MARK))
        if heading and heading["title"]:
            titles.append(heading["title"])
    return titles


def refusal_wordings(markdown: str) -> list[str]:
    """Return the lines of a refusal's messages, `contains` and headers, and its statuses."""
    texts = []
    label = ""
    for stretch in markdown_scanner.lines(markdown):
        line, is_fenced = stretch.text, stretch.is_fenced
        text = line.strip()
        if is_fenced and label in _WORDING_LABELS and not text.startswith("```"):
            texts.append(text)
        elif text and not is_fenced:
            label = text
            if text.startswith(_WORDING_LABELS) and text not in _WORDING_LABELS:
                texts.append(text.partition(":")[2].strip("` "))
            elif _STATUS_LINE.match(text):
                texts += _STATUS.findall(text)
    return texts


def split_header(markdown: str) -> tuple[str, str]:
    """Split an entry's or a section's Markdown version after its list of facts."""
    id_line = _ID_LINE.search(markdown)
    if id_line is None:
        return "", markdown
    facts, _, rest = markdown[id_line.start() :].partition("\n\n")
    return markdown[: id_line.start()] + facts, rest


def topic_opening(markdown: str) -> str:
    """Return a topic's Markdown version up to its first section, without its list of sections."""
    opening, _ = prose.split_sections(markdown)
    return _LIST_OF_SECTIONS.sub("", opening, count=1)
