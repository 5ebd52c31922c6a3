"""Reads a deployed site for the guide.

catalog.json has the names, and a Markdown version is an entry's text as it is. Questions and outlines are answered from
each entry's JSON. An older release may have built the site, so only members that the first one had are required.
"""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec
from msgspec import Struct, structs

from refusals.catalog import prose
from refusals.catalog.model import (
    FORMAT_VERSION,
    REPLACED_BY_AN_EXAMPLE,
    CatalogModel,
    CatalogSettings,
    Entry,
    Example,
    Refusal,
    Section,
    Topic,
)
from refusals.catalog.paths import page_path
from refusals.model.diagnostics import NOWHERE, Location, Problem, error, visible
from refusals.model.keys import declared_keys
from refusals.redaction import Redactor, for_display
from refusals.render.guide.site_fetch import FetchFailed, SiteFetcher, id_in_markdown, site_root, site_unreachable
from refusals.render.json.documents import EntryUrls, SectionRow
from refusals.render.site_content import SiteContent
from refusals.render.site_urls import markdown_path
from refusals.util.json_values import parse_json

_FETCHES_AT_ONCE = 8


class _FormatVersion(Struct):
    """The one member of catalog.json that every format has."""

    format_version: int


class _CatalogJson(Struct):
    title: str
    summary: str | None
    base_url: str | None
    refusals: list[dict[str, Any]]
    topics: list[dict[str, Any]]


class _ExampleWords(Struct):
    title: str | None = None
    status: int | None = None
    message: str | None = None
    contains: tuple[str, ...] = ()


class _OtherMembers(Struct):
    """The members of an entry's row or JSON that are no keys of the entry, or that have another form there."""

    name: str
    urls: EntryUrls
    sections: list[SectionRow] = []
    examples: list[_ExampleWords] = []


class SiteSource:
    """The entries of a deployed site. Making it, and each of its methods, may raise `Problem`.

    It fetches only under the address that it is given, so a preview or a mirror gives its own text.
    """

    def __init__(self, url: str) -> None:
        self._root = site_root(url)
        with SiteFetcher(url) as fetcher:
            published = parse_json(self._fetch(fetcher, "catalog.json"))
        try:
            _check_format_version(msgspec.convert(published, _FormatVersion).format_version)
            document = msgspec.convert(published, _CatalogJson)
            self.catalog = _catalog_from(document)
        except msgspec.ValidationError as failure:
            raise self._not_ours("catalog.json", f"a published catalog ({failure})") from None
        roots = (self._root, document.base_url, _root_of_links(document, self.catalog))
        self.roots: tuple[str, ...] = tuple(root for root in roots if root)

    def markdown(self, entry: Entry, section: Section | None) -> str:
        """Fetch the Markdown version of an entry, or of one of its sections."""
        path = markdown_path(entry, section)
        # Nobody closes a source, so it keeps no connection open.
        with SiteFetcher(self._root) as fetcher:
            text = self._fetch(fetcher, path)
        if id_in_markdown(text) is None:
            fix = "check that the host serves .md files as they are."
            raise Problem(site_unreachable(self._root + path, "is not an entry's text", fix))
        return visible(text.replace("\r\n", "\n"))

    def with_words(self, entries: Collection[Entry]) -> SiteContent:
        """Fetch the JSON of these entries."""
        with SiteFetcher(self._root) as fetcher, ThreadPoolExecutor(_FETCHES_AT_ONCE) as pool:
            fetched = {entry.id: entry for entry in pool.map(lambda entry: self._fetch_entry(fetcher, entry), entries)}
        catalog = structs.replace(self.catalog, entries=self.catalog.entries | fetched)
        # What a site has published is redacted already, so the redactor need know nothing.
        return SiteContent(for_display(catalog, Redactor()))

    def _fetch_entry(self, fetcher: SiteFetcher, entry: Entry) -> Entry:
        path = f"{page_path(entry)}.json"
        try:
            document = msgspec.convert(parse_json(self._fetch(fetcher, path)), dict[str, Any])
            return _entry_from(document | {"name": entry.name}, type(entry))
        except msgspec.ValidationError as failure:
            raise self._not_ours(path, f"an entry's JSON ({failure})") from None

    def _fetch(self, fetcher: SiteFetcher, path: str) -> str:
        try:
            return fetcher.text(self._root + quote(path))
        except FetchFailed as failure:
            raise Problem(site_unreachable(self._root + path, str(failure))) from None

    def _not_ours(self, path: str, expected: str) -> Problem:
        return Problem(site_unreachable(self._root + path, f"is not {expected}"))


def _check_format_version(version: int) -> None:
    if version > FORMAT_VERSION:
        message = f"this site has format {version}, and this version of refusals reads up to {FORMAT_VERSION}"
        raise Problem(error("newer_format", NOWHERE, message, "upgrade mkdocs-refusals."))


def _catalog_from(document: _CatalogJson) -> CatalogModel:
    entries = [_entry_from(row, Refusal) for row in document.refusals]
    entries += [_entry_from(row, Topic) for row in document.topics]
    aliases = {}
    for entry in entries:
        for alias in entry.aliases:
            aliases[f"{entry.family}.{alias}"] = entry.id
    settings = CatalogSettings(title=document.title, summary=document.summary, base_url=document.base_url)
    by_id = {entry.id: entry for entry in entries}
    return CatalogModel(folder=Path(), settings=settings, entries=by_id, aliases=aliases)


def _entry_from(document: dict[str, Any], model: type[Entry]) -> Entry:
    """Make an entry that has no calls, from its row in catalog.json or from its own JSON."""
    other = msgspec.convert(document, _OtherMembers)
    keys = {declared.name for declared in declared_keys(model)} - {"examples"}
    entry = msgspec.convert({key: document[key] for key in keys & document.keys()}, model)
    texts = {section.id: section.text for section in prose.split_sections(entry.body or "")[1]}
    sections = tuple(Section(row.id, row.title, texts.get(row.id, "")) for row in other.sections)
    entry = structs.replace(entry, name=other.name, sections=sections, examples=tuple(map(_example, other.examples)))
    if not isinstance(entry, Refusal):
        return entry
    # The JSON has defaults filled in, which the guide must not show as if the author had stated them.
    stated = ["kind"] if entry.kind != "slip" else []
    stated_type = None if (entry.type or "").endswith(page_path(entry)) else entry.type
    return structs.replace(entry, type=stated_type, type_uri=entry.type, where=_having_keys(stated))


def _example(words: _ExampleWords) -> Example:
    stated = [key for key in REPLACED_BY_AN_EXAMPLE if getattr(words, key)]
    return Example(**structs.asdict(words), where=_having_keys(stated))


def _having_keys(keys: list[str]) -> Location:
    """The model knows by its location which keys were written."""
    return Location(keys=dict.fromkeys(keys, (1, 1)))


def _root_of_links(document: _CatalogJson, catalog: CatalogModel) -> str | None:
    """The site's own links start at its `site_url`, which need not be its `base_url`."""
    rows = [*document.refusals, *document.topics]
    if not rows:
        return None
    first_entry = next(iter(catalog.entries.values()))
    return msgspec.convert(rows[0], _OtherMembers).urls.html.removesuffix(page_path(first_entry))
