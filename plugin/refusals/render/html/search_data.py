"""Writes what readers search: the rows that our script compares with a query, and the text for a theme's search."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct, json

from refusals.catalog import messages, prose
from refusals.catalog.model import CatalogModel, Entry, Refusal, Topic
from refusals.judge.replies import message_of
from refusals.render import outline, wordings
from refusals.render.code_blocks import http_status
from refusals.render.html.pages import index_data_path
from refusals.render.html.templating import Templates
from refusals.render.markdown.commonmark import one_line, plain_text
from refusals.render.outline import EntryPage
from refusals.render.site_content import KIND_MEANINGS, SiteContent

# A browser indexes about a megabyte in a second or two. All entries share this many characters of search text.
_SEARCH_CHARACTERS = 800_000
_MIN_CHARACTERS_PER_ENTRY = 80
_LONGEST_REPLY_LINE = 200


def index_script_path(family: str) -> str:
    """Return the path of the script that has the same rows as the JSON, for a site that is opened from disk."""
    return index_data_path(family).removesuffix(".json") + ".js"


def row_files(content: SiteContent, family: str) -> Iterator[tuple[str, bytes]]:
    """Yield the files with a row for each entry of a family. Only our script reads them: the format is not public."""
    limit = _characters_per_entry(content.catalog)
    entries = outline.grouped_entries(content.catalog, family)
    rows = json.encode([_row(content, entry, limit) for entry in entries])
    yield index_data_path(family), rows
    yield index_script_path(family), b"document.currentScript.rows = " + rows + b";\n"


def _row(content: SiteContent, entry: Entry, limit: int) -> dict[str, Any]:
    words = f"{entry.group} {_prose(entry)[:limit]}".lower().split()
    row = {
        "name": entry.name,
        "title": one_line(entry.title),
        "gist": outline.summary_line(entry),
        "tags": entry.tags,
        "aliases": entry.aliases,
        "retired": bool(entry.retired),
        "sections": [(section.id, plain_text(section.title)) for section in entry.sections],
        "words": " ".join(dict.fromkeys(words)),
    }
    if isinstance(entry, Refusal):
        row |= {
            "code": entry.code,
            "sendsCode": bool(content.shown_code(entry)),
            "type": entry.type,
            "operations": content.operations(entry),
            "status": wordings.status_line(entry),
            "statuses": [http_status(status) for status in wordings.all_statuses(entry)],
            "kind": outline.stated_kind(entry),
            "kindText": KIND_MEANINGS.get(outline.stated_kind(entry)),
            "wordings": _recognizable_texts(entry),
            "replies": _reply_lines(content, entry, limit),
        }
    return {name: value for name, value in row.items() if value}


def _recognizable_texts(refusal: Refusal) -> list[tuple[list[str], tuple[str, ...]]]:
    """Return each wording and each header, as the pieces that must come in order and the texts that need not."""
    texts = [(_literal_pieces(wording.message), wording.contains) for wording in wordings.all_wordings(refusal)]
    for line in wordings.header_lines(refusal):
        texts.append((_literal_pieces(line), ()))
    return texts


def _reply_lines(content: SiteContent, refusal: Refusal, limit: int) -> list[str]:
    """Return the first line of each real message, where the entry has no `message` to recognize a paste by."""
    if refusal.message:
        return []
    lines = []
    for index, summary in enumerate(content.summaries(refusal)):
        if refusal.examples[index].message or summary.outcome != "passed":
            continue
        for result in content.results_of_example(refusal, index):
            config = content.catalog.settings.executors[result.executor or ""]
            refusals = [exchange.reply for exchange in result.exchanges if exchange.phase == "before"]
            for reply in refusals:
                first_line = (message_of(reply, config) or "").partition("\n")[0]
                lines.append(_cut(first_line, min(limit, _LONGEST_REPLY_LINE)))
    return [line for line in dict.fromkeys(lines) if line]


def _literal_pieces(message: str | None) -> list[str]:
    """Return the words between a message's placeholders, by which a pasted error is recognized."""
    if not message:
        return []
    pieces, _ = messages.split(message)
    return [piece for piece in pieces if piece.strip()]


def _characters_per_entry(catalog: CatalogModel) -> int:
    equal_share = _SEARCH_CHARACTERS // max(1, len(catalog.entries))
    return max(_MIN_CHARACTERS_PER_ENTRY, equal_share)


def _prose(entry: Entry) -> str:
    return plain_text(" \n".join(text for _, text in entry.markdown))


class _SearchSection(Struct):
    """A section of a topic, which a site's search lists as a result of its own."""

    id: str
    title: str
    text: str


def search_page(catalog: CatalogModel, templates: Templates, page: EntryPage) -> str:
    """Return a page's HTML reduced to the words that should find it.

    Calls and replies are left out, because they would fill the index and slow the build.
    """
    entry = page.entry
    limit = _characters_per_entry(catalog)
    names = [entry.name, *entry.aliases]
    if isinstance(entry, Refusal) and entry.code:
        names.insert(0, entry.code)
    text = " ".join([*dict.fromkeys(names), _cut(_search_text(entry), limit)])
    sections = []
    for section in entry.sections:
        section_text = _cut(plain_text(section.text), limit)
        sections.append(_SearchSection(section.id, plain_text(section.title), section_text))
    return templates.render("search.html", title=page.title, text=text, sections=sections)


def _search_text(entry: Entry) -> str:
    if isinstance(entry, Refusal):
        summary = outline.summary_line(entry, limit=400)
        more = [*wordings.texts_of_examples(entry), *wordings.header_lines(entry)]
        not_in_summary = [one_line(text) for text in more if one_line(text) not in summary]
        return " ".join([summary, *not_in_summary, _prose(entry), *entry.does_not_mean])
    assert isinstance(entry, Topic)
    introduction, _ = prose.split_sections(entry.body or "")
    return plain_text(f"{entry.summary or ''} {introduction}")


def _cut(text: str, limit: int) -> str:
    """Shorten text to `limit` characters, at the end of a word if possible."""
    if len(text) <= limit:
        return text
    start = text[:limit]
    whole_words = start.rpartition(" ")[0]
    return whole_words or start
