"""What we must know about the text of a published site in order to read it back.

A deployed site gives us its files and nothing else, and an older release may have built it. So these patterns may
learn new forms, and must keep the old ones.
"""

import html
import re

from refusals.catalog import prose

# git or a host may have changed the line endings.
_ID_LINE = re.compile(r"^- Id: `(?P<id>[^`]+)`\r?$", re.MULTILINE)
# A minifier may drop the quotes.
_ID_ATTRIBUTE = re.compile(r"""<[^<>]*\sdata-refusals-id=["']?(?P<id>[^"'\s>]+)""")
# An entry's title, and its link to llms.txt, come before its id.
_NEXT_ENTRY_TITLE = re.compile(r"\n# .*\s*(> .*\s*)?\Z")
_LIST_OF_SECTIONS = re.compile(r"\n\nSections:\n(\n- .*)+")
# These sections hold calls, replies and the titles of other entries.
_TITLES_WITHOUT_PROSE = ("Example", "See also", "Referred")
# Each comes before the fenced blocks that hold what a refusal says, at the top or in an example.
_WORDING_LABELS = ("Message:", "The reply contains:", "The reply's headers:")
_EXAMPLE_STATUS = re.compile(r"Status: (?P<status>\d{3})\b")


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
    for line, is_fenced in prose.lines(text):
        id_line = _ID_LINE.match(line)
        if id_line and not is_fenced:
            current = []
            lines_by_id[id_line["id"]] = current
        else:
            current.append(line)
    return {id: _NEXT_ENTRY_TITLE.sub("", "".join(lines)) for id, lines in lines_by_id.items()}


def refusal_prose(markdown: str) -> list[str]:
    """Return the text of each section that explains a refusal, and leave out its examples and lists of links."""
    _, sections = prose.split_sections(markdown)
    return [section.text for section in sections if not section.title.startswith(_TITLES_WITHOUT_PROSE)]


def refusal_wordings(markdown: str) -> list[str]:
    """Return the lines of a refusal's messages, `contains` and headers, and the statuses of its examples."""
    texts = []
    label = ""
    for line, is_fenced in prose.lines(markdown):
        text = line.strip()
        if is_fenced and label in _WORDING_LABELS and not text.startswith("```"):
            texts.append(text)
        elif text and not is_fenced:
            label = text
            status_line = _EXAMPLE_STATUS.match(text)
            if status_line:
                texts.append(status_line["status"])
    return texts


def topic_opening(markdown: str) -> str:
    """Return a topic's Markdown version up to its first section, without its list of sections."""
    opening, _ = prose.split_sections(markdown)
    return _LIST_OF_SECTIONS.sub("", opening, count=1)
