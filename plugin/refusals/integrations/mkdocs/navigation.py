"""Puts a catalog's pages into the site's navigation."""

from collections.abc import Container, Iterable, Iterator, Mapping
from html import escape
from itertools import groupby
from typing import Any

from mkdocs.structure import StructureItem
from mkdocs.structure.nav import Navigation, Section
from mkdocs.structure.pages import Page

from refusals.catalog.model import CatalogModel, Entry
from refusals.catalog.paths import page_path
from refusals.integrations.mkdocs.page import CatalogPage
from refusals.render import outline
from refusals.render.outline import FAMILIES, EntryPage

# A theme writes the whole navigation into every page, so time and size grow with the square of this.
_MOST_ENTRIES = 60


def lists_entries(catalog: CatalogModel) -> bool:
    """Tell whether the navigation names each entry. For a large catalog it names only the indexes."""
    return len(catalog.entries) <= _MOST_ENTRIES


def with_catalog(nav: list[Any], catalog: CatalogModel, folder: str, title: str | None) -> list[Any]:
    """Return the `nav` setting with its items `<folder>refusal/` and `<folder>topic/` expanded.

    A `nav` that names nothing of the catalog gets it at the end, under `title` if there is one.
    """
    sections = _family_sections(catalog, folder)
    family_folders = tuple(f"{folder}{family}/" for family in FAMILIES)
    if any(path.startswith(family_folders) for path in _paths_in(nav)):
        return [_expanded(item, sections, folder) for item in nav]
    added = [{FAMILIES[family]: section} for family, section in sections.items()]
    if title and added:
        return [*nav, {escape(title): added}]
    return [*nav, *added]


def _family_sections(catalog: CatalogModel, folder: str) -> dict[str, Any]:
    """For each family with entries, return what `<folder><family>/` stands for in `nav`."""
    sections: dict[str, Any] = {}
    for family in FAMILIES:
        entries = outline.grouped_entries(catalog, family)
        if not entries:
            continue
        index = f"{folder}{family}/index.md"
        if lists_entries(catalog):
            sections[family] = [index, *_entry_items(entries, folder)]
        else:
            sections[family] = index
    return sections


def _entry_items(entries: list[Entry], folder: str) -> Iterator[Any]:
    for group, members in groupby(entries, lambda entry: entry.group):
        pages = [f"{folder}{page_path(entry)}.md" for entry in members]
        if group:
            yield {escape(outline.group_title(group)): pages}
        else:
            yield from pages


def _expanded(item: Any, sections: dict[str, Any], folder: str, *, has_title: bool = False) -> Any:
    if isinstance(item, dict):
        return {title: _expanded(value, sections, folder, has_title=True) for title, value in item.items()}
    if isinstance(item, list):
        return [_expanded(value, sections, folder) for value in item]
    for family, family_title in FAMILIES.items():
        if item == f"{folder}{family}/":
            section = sections.get(family, f"{item}index.md")
            return section if has_title else {family_title: section}
    return item


def _paths_in(item: Any) -> Iterator[str]:
    if isinstance(item, str):
        yield item.lstrip("/")
    elif isinstance(item, dict):
        yield from _paths_in(list(item.values()))
    elif isinstance(item, list):
        for value in item:
            yield from _paths_in(value)


def rename_sections(items: Iterable[StructureItem], catalog_sources: Container[str]) -> None:
    """In a navigation that MkDocs made by itself, change a section named after our folder: "Refusal" to "Refusals"."""
    for item in items:
        if not isinstance(item, Section):
            continue
        rename_sections(item.children, catalog_sources)
        if any(isinstance(child, Page) and child.file.src_uri in catalog_sources for child in item.children):
            item.title = FAMILIES.get(item.title.lower(), item.title)


def sort_pages(nav: Navigation, catalog_pages: Mapping[str, CatalogPage]) -> None:
    """In a navigation that MkDocs made by itself, sort the entries so that E9 comes before E10."""
    entries = {}
    for source, page in catalog_pages.items():
        if isinstance(page.planned, EntryPage):
            entries[source] = page.planned.entry
    _sort_entries(nav.items, entries)
    nav.pages = list(_pages_in(nav.items))
    for before, current, after in zip([None, *nav.pages], nav.pages, [*nav.pages[1:], None], strict=False):
        current.previous_page = before
        current.next_page = after


def _sort_entries(items: list[Any], entries: Mapping[str, Entry]) -> None:
    """Sort the entries of each section among themselves. Other pages keep their places."""
    places = []
    for place, item in enumerate(items):
        if isinstance(item, Section):
            _sort_entries(item.children, entries)
        elif isinstance(item, Page) and item.file.src_uri in entries:
            places.append(place)
    pages = [items[place] for place in places]
    sources = [page.file.src_uri for page in pages]
    # MkDocs sorts by file name. Any other order was chosen by another plugin.
    if sources != sorted(sources):
        return
    pages.sort(key=lambda page: outline.sort_key(entries[page.file.src_uri]))
    for place, page in zip(places, pages, strict=True):
        items[place] = page


def _pages_in(items: Iterable[StructureItem]) -> Iterator[Page]:
    for item in items:
        if isinstance(item, Section):
            yield from _pages_in(item.children)
        elif isinstance(item, Page):
            yield item
