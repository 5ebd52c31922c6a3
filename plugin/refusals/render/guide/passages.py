"""Cuts the part that answers a question out of a Markdown version. No sentence is changed."""

import re

from refusals.catalog import markdown_scanner, prose
from refusals.render.guide import site_format
from refusals.render.guide.lookup import WHOLE, Hit
from refusals.render.guide.search import SearchIndex

# A text of up to this many characters is given whole, because its warnings need not share a word with the question.
_SHORT_TEXT = 800
# Whatever is asked about a refusal, these say what happened and what to do.
_MAIN_SECTIONS = ("Fix", "Procedure", "Why")
# A list, a table, a quotation or a block of code belongs to the paragraph that introduces it.
_CONTINUES_A_PARAGRAPH = re.compile(r"\s|[-*+] |\d+[.)] |[|>]|```|~~~")
_RETIREMENT_NOTICE = "**Retired"
_GAP = "[…]"


def from_prose(markdown: str, hit: Hit, question: str) -> str:
    """Return the passage of a topic's opening, or of one of its sections."""
    header, text = site_format.split_header(markdown)
    blocks = [*_title_and_id(header, hit), _shortened(text, hit, question)]
    if hit.entry.sections and not hit.section:
        addresses = [f"`{Hit(hit.entry, section).address}`" for section in hit.entry.sections]
        blocks.append(f"Sections: {', '.join(addresses)}")
    return _joined(blocks)


def from_refusal(markdown: str, hit: Hit, question: str) -> str:
    """Return a refusal's cause and fix, and each other part that shares a word with the question. Never an example."""
    header, text = site_format.split_header(markdown)
    title, id_line = _title_and_id(header, hit)
    facts = header.partition(id_line)[2].strip().splitlines()
    opening, _ = prose.split_sections(text)
    wordings = _paragraphs(opening)
    sections = site_format.refusal_sections(text)

    # What landed and whether to retry are short, and decide what the reader does next.
    kept_facts = [fact for fact in facts if fact.startswith(("- Kind", "- Retry", "- Landed"))]
    kept_facts += [fact for fact in _matching(facts, question) if fact not in kept_facts]
    blocks = [title, "\n".join([id_line, *kept_facts])]
    matching_wordings = _matching(wordings, question)
    for paragraph in wordings:
        if paragraph in matching_wordings or paragraph.startswith(_RETIREMENT_NOTICE) or not sections:
            blocks.append(paragraph)
    matching_texts = _matching([section.text for section in sections], question)
    for section in sections:
        if section.title in (*_MAIN_SECTIONS, "What landed") or section.text in matching_texts:
            blocks += [f"## {section.title}", _shortened(section.text, hit, question)]
    return _joined(blocks)


def _title_and_id(header: str, hit: Hit) -> tuple[str, str]:
    return header.partition("\n")[0], f"- Id: `{hit.address}`"


def _joined(blocks: list[str]) -> str:
    return "\n\n".join(block for block in blocks if block)


def _matching(texts: list[str], question: str) -> list[str]:
    """Return the texts that share a word with the question, best first."""
    matches = SearchIndex(("", text) for text in texts).search(question)
    return [texts[match.position] for match in matches]


def _shortened(text: str, hit: Hit, question: str) -> str:
    """Keep the paragraphs of a long text that match best, in their order, and mark each gap."""
    text = text.strip("\n")
    paragraphs = _paragraphs(text)
    if len(text) <= _SHORT_TEXT or len(paragraphs) == 1:
        return text
    # With no match, it was the heading that matched.
    best, *others = _matching(paragraphs, question) or paragraphs
    kept = [best]
    for paragraph in others:
        if sum(map(len, [*kept, paragraph])) <= _SHORT_TEXT:
            kept.append(paragraph)
    blocks: list[str] = []
    for paragraph in paragraphs:
        if paragraph in kept or paragraph.startswith(_RETIREMENT_NOTICE):
            blocks.append(paragraph)
        elif blocks[-1:] != [_GAP]:
            blocks.append(_GAP)
    if _GAP in blocks:
        blocks.append(f"For all of it, ask for `{_address_of_whole(hit)}`.")
    return _joined(blocks)


def _address_of_whole(hit: Hit) -> str:
    if hit.entry.sections and not hit.section:
        return f"{hit.address}#{WHOLE}"
    return hit.address


def _paragraphs(text: str) -> list[str]:
    """Split a text at the blank lines before each paragraph. A heading stays with what follows it."""
    paragraphs = [""]
    after_blank_line = False
    for stretch in markdown_scanner.lines(text):
        line, is_fenced = stretch.text, stretch.is_fenced
        starts_paragraph = after_blank_line and not is_fenced and not _CONTINUES_A_PARAGRAPH.match(line)
        if starts_paragraph and not _is_only_a_heading(paragraphs[-1]):
            paragraphs.append("")
        paragraphs[-1] += line
        after_blank_line = not line.strip()
    return [paragraph.strip("\n") for paragraph in paragraphs if paragraph.strip()]


def _is_only_a_heading(text: str) -> bool:
    return text.startswith("#") and "\n" not in text.strip()
