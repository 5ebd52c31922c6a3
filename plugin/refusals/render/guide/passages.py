"""Writes the part of an entry that answers a question. No sentence is changed.

It takes from the entry what the question does not need, and the writer of the Markdown versions writes the rest.
"""

import re
from collections.abc import Sequence

from msgspec import structs

from refusals.catalog import markdown_scanner, prose
from refusals.catalog.model import Refusal, Topic
from refusals.render.guide.lookup import WHOLE, Hit
from refusals.render.guide.search import SearchIndex
from refusals.render.markdown import entries
from refusals.render.markdown.conversion import to_commonmark
from refusals.render.site_content import SiteContent

# A text of up to this many characters is given whole, because its warnings need not share a word with the question.
_SHORT_TEXT = 800
# A passage has these keys of a refusal only if they share a word with the question.
_OPTIONAL_KEYS = (
    *("code", "status", "channel", "type", "since", "aliases"),
    *("message", "contains", "headers", "does_not_mean", "fields"),
)
# Whatever is asked about a refusal, these headings of its body say what happened and what to do.
_MAIN_SECTIONS = ("Fix", "Procedure", "Why", "What landed")
# A list, a table, a quotation or a block of code belongs to the paragraph that introduces it.
_CONTINUES_A_PARAGRAPH = re.compile(r"\s|[-*+] |\d+[.)] |[|>]")
_GAP = "[…]"


def passage(content: SiteContent, hit: Hit, question: str) -> str:
    """Return the hit's title and address, and the part of its text that answers the question. Never an example."""
    if hit.section:
        section = structs.replace(hit.section, text=_shortened(hit.section.text, hit, question))
        return entries.passage_markdown(content, hit.entry, section)
    if isinstance(hit.entry, Topic):
        return _topic_passage(content, hit.entry, question)
    assert isinstance(hit.entry, Refusal)
    return entries.entry_markdown(content, _answering_part(hit.entry, question)).rstrip("\n")


def _topic_passage(content: SiteContent, topic: Topic, question: str) -> str:
    introduction, _ = prose.split_sections(topic.body or "")
    opening = _shortened(f"{(topic.summary or '').strip()}\n\n{introduction}", Hit(topic), question)
    part = structs.replace(topic, summary=opening, body=None, since=None, aliases=())
    text = entries.topic_opening_markdown(content, part)
    if topic.sections:
        text += "\n\nSections: " + ", ".join(f"`{Hit(topic, section).address}`" for section in topic.sections)
    return text


def _answering_part(refusal: Refusal, question: str) -> Refusal:
    """Keep a refusal's cause and fix, and each other part that shares a word with the question."""
    # The question may quote the wording of one example.
    variants = refusal.variants
    wordings = [f"{variant.status or ''} {variant.message or ''} {' '.join(variant.contains)}" for variant in variants]
    best, *_ = _matching(wordings, question) or [0]
    refusal = variants[best]

    texts = [_words_of_key(refusal, key) for key in _OPTIONAL_KEYS]
    wanted = {_OPTIONAL_KEYS[position] for position in _matching(texts, question)}
    if not refusal.markdown:
        wanted |= {"message", "contains"}
    blank = Refusal(title="")
    return structs.replace(
        refusal,
        **{key: getattr(blank, key) for key in _OPTIONAL_KEYS if key not in wanted},
        fix=tuple(_shortened(fix, Hit(refusal), question) for fix in refusal.fix),
        why=_shortened(refusal.why or "", Hit(refusal), question),
        body=_answering_body(refusal, question),
        examples=(),
        skip=None,
        see=(),
        operations=(),
    )


def _words_of_key(refusal: Refusal, key: str) -> str:
    value = getattr(refusal, key)
    if isinstance(value, dict):
        value = (*value, *value.values())
    if isinstance(value, tuple):
        return " ".join(value)
    return f"{key} {value or ''}"


def _answering_body(refusal: Refusal, question: str) -> str:
    introduction, sections = prose.split_sections(refusal.body or "")
    titles = ["", *(section.title for section in sections)]
    texts = [introduction, *(section.text for section in sections)]
    matching = _matching(texts, question)
    blocks = []
    for position, title in enumerate(titles):
        if position not in matching and title not in _MAIN_SECTIONS:
            continue
        if title:
            blocks.append(f"## {title}")
        blocks.append(_shortened(texts[position], Hit(refusal), question))
    return "\n\n".join(blocks)


def _matching(texts: Sequence[str], question: str) -> list[int]:
    """Return the positions of the texts that share a word with the question, best first."""
    return [match.position for match in SearchIndex(("", text) for text in texts).search(question)]


def _shortened(text: str, hit: Hit, question: str) -> str:
    """Keep the paragraphs of a long text that match best, in their order, and mark each gap."""
    if len(text) <= _SHORT_TEXT:
        return text
    # As a quotation, an admonition cannot be cut in two.
    paragraphs = _paragraphs(to_commonmark(text))
    kept: list[int] = []
    # With no match, it was the heading that matched.
    for position in _matching(paragraphs, question) or range(len(paragraphs)):
        if not kept or sum(len(paragraphs[other]) for other in [*kept, position]) <= _SHORT_TEXT:
            kept.append(position)
    if len(kept) == len(paragraphs):
        return text
    blocks: list[str] = []
    for position, paragraph in enumerate(paragraphs):
        if position in kept:
            blocks.append(paragraph)
        elif blocks[-1:] != [_GAP]:
            blocks.append(_GAP)
    whole = f"{hit.address}#{WHOLE}" if hit.entry.sections and not hit.section else hit.address
    return "\n\n".join([*blocks, f"For all of it, ask for `{whole}`."])


def _paragraphs(text: str) -> list[str]:
    """Split a text at the blank lines before each paragraph. A heading stays with what follows it."""
    paragraphs = [""]
    after_blank_line = False
    for line in markdown_scanner.lines(text):
        starts_paragraph = after_blank_line and not line.is_fenced and not _CONTINUES_A_PARAGRAPH.match(line.text)
        follows_a_heading = paragraphs[-1].startswith("#") and "\n" not in paragraphs[-1].strip()
        if starts_paragraph and not follows_a_heading:
            paragraphs.append("")
        paragraphs[-1] += line.text
        after_blank_line = not line.text.strip()
    return [paragraph.strip("\n") for paragraph in paragraphs if paragraph.strip()]
