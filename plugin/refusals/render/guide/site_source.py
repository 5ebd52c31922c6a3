"""Reads a deployed site for the guide: catalog.json for the names, and the Markdown versions for the text."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import msgspec

from refusals.catalog import prose
from refusals.catalog.model import (
    FORMAT_VERSION,
    CatalogModel,
    CatalogSettings,
    Entry,
    Refusal,
    Retired,
    Section,
    Topic,
)
from refusals.catalog.paths import page_path
from refusals.model.diagnostics import NOWHERE, Problem, error, visible
from refusals.render.guide import site_format
from refusals.render.guide.site_fetch import FetchFailed, SiteFetcher, site_root, site_unreachable
from refusals.render.guide.source import SearchDocument, entry_search_document, section_search_document
from refusals.render.json.documents import EntryUrls, Retirement, SectionRow
from refusals.render.markdown.examples import without_scripts
from refusals.render.site_urls import FULL_TEXT, MOVED_FULL_TEXT, markdown_path


class _FormatVersion(msgspec.Struct):
    """The one member of catalog.json that every format has."""

    format_version: int


class _Row(msgspec.Struct):
    """What the guide reads of an entry's row. The site may have been built by any release, so these are the oldest."""

    name: str
    title: str
    urls: EntryUrls
    aliases: tuple[str, ...]
    tags: tuple[str, ...]
    retired: Retirement | None


class _RefusalRow(_Row):
    code: str | None
    type: str | None
    message: str | None


class _TopicRow(_Row):
    sections: list[SectionRow]


class _CatalogJson(msgspec.Struct):
    title: str
    summary: str | None
    base_url: str | None
    refusals: list[_RefusalRow]
    topics: list[_TopicRow]


class SiteSource:
    """The entries of a deployed site. Making it, and each of its methods, may raise `Problem`.

    It fetches only under the address that it is given, so a preview or a mirror gives its own text.
    """

    def __init__(self, url: str) -> None:
        self._root = site_root(url)
        document = self._fetch_catalog_json()
        self.catalog = _catalog_from(document)
        roots = (self._root, document.base_url, _root_of_links(document))
        self.roots: tuple[str, ...] = tuple(root for root in roots if root)

    def markdown(self, entry: Entry, section: Section | None) -> str:
        """Fetch the Markdown version of an entry, or of one of its sections."""
        path = markdown_path(entry, section)
        text = self._fetch(path)
        if site_format.id_in_markdown(text) is None:
            fix = "check that the host serves .md files as they are."
            raise Problem(site_unreachable(self._root + path, "is not an entry's text", fix))
        return visible(without_scripts(text))

    def topic_opening(self, topic: Topic, markdown: str) -> str:
        """Cut the opening out of the fetched file, which is all that a site has of it."""
        return site_format.topic_opening(markdown)

    def search_documents(self) -> Iterator[SearchDocument]:
        """Yield a document for each entry and each section, from llms-full.txt."""
        markdown_by_id = site_format.split_full_text(self._fetch(FULL_TEXT))
        if not markdown_by_id.keys() >= self.catalog.entries.keys():
            # That file is the site's own. An older site has no other.
            with suppress(Problem):
                markdown_by_id = site_format.split_full_text(self._fetch(MOVED_FULL_TEXT))
        for entry in self.catalog.entries.values():
            markdown = markdown_by_id.get(entry.id, "")
            if isinstance(entry, Refusal):
                yield _refusal_document(entry, markdown)
            else:
                yield from _topic_documents(entry, markdown)

    def _fetch_catalog_json(self) -> _CatalogJson:
        text = self._fetch("catalog.json")
        try:
            _check_format_version(msgspec.json.decode(text, type=_FormatVersion).format_version)
            return msgspec.json.decode(text, type=_CatalogJson)
        except (msgspec.DecodeError, RecursionError) as failure:
            what_happened = f"is not a published catalog ({failure})"
            raise Problem(site_unreachable(self._root + "catalog.json", what_happened)) from None

    def _fetch(self, path: str) -> str:
        # Nobody closes a source, so it keeps no connection open.
        try:
            with SiteFetcher(self._root) as fetcher:
                text = fetcher.text(self._root + quote(path))
        except FetchFailed as failure:
            raise Problem(site_unreachable(self._root + path, str(failure))) from None
        return text.replace("\r\n", "\n")


def _check_format_version(version: int) -> None:
    if version > FORMAT_VERSION:
        message = f"this site has format {version}, and this version of refusals reads up to {FORMAT_VERSION}"
        raise Problem(error("newer_format", NOWHERE, message, "upgrade mkdocs-refusals."))


def _rows(document: _CatalogJson) -> list[_RefusalRow | _TopicRow]:
    return [*document.refusals, *document.topics]


def _catalog_from(document: _CatalogJson) -> CatalogModel:
    entries = {entry.id: entry for entry in map(_entry_from, _rows(document))}
    aliases = {}
    for entry in entries.values():
        for alias in entry.aliases:
            aliases[f"{entry.family}.{alias}"] = entry.id
    settings = CatalogSettings(title=document.title, summary=document.summary, base_url=document.base_url)
    return CatalogModel(folder=Path(), settings=settings, entries=entries, aliases=aliases)


def _entry_from(row: _RefusalRow | _TopicRow) -> Entry:
    entry: Entry
    if isinstance(row, _RefusalRow):
        entry = Refusal(title=row.title, code=row.code, type_uri=row.type, message=row.message)
    else:
        sections = tuple(Section(section.id, section.title, "") for section in row.sections)
        entry = Topic(title=row.title, sections=sections)
    retired = None
    if row.retired:
        retired = Retired(since=row.retired.since, use=row.retired.use)
    return msgspec.structs.replace(entry, name=row.name, aliases=row.aliases, tags=row.tags, retired=retired)


def _root_of_links(document: _CatalogJson) -> str | None:
    """The site's own links start at its `site_url`, which need not be its `base_url`."""
    rows = _rows(document)
    if not rows:
        return None
    return rows[0].urls.html.removesuffix(page_path(_entry_from(rows[0])))


def _refusal_document(refusal: Refusal, markdown: str) -> SearchDocument:
    # The message is in the Markdown too, and must not count twice.
    wordings = dict.fromkeys([(refusal.message or "").strip(), *site_format.refusal_wordings(markdown)])
    texts = [*wordings, *refusal.tags, *site_format.refusal_prose(markdown), *site_format.example_titles(markdown)]
    return entry_search_document(refusal, "\n".join(texts))


def _topic_documents(topic: Entry, markdown: str) -> Iterator[SearchDocument]:
    _, published_sections = prose.split_sections(markdown)
    texts = [site_format.topic_opening(f"\n{markdown}"), *topic.tags, *site_format.example_titles(markdown)]
    yield entry_search_document(topic, "\n".join(texts))
    # The Markdown version keeps the topic's sections in order, and puts its own, such as "See also", after them.
    for section, published in zip(topic.sections, published_sections, strict=False):
        yield section_search_document(topic, section, published.text)
