"""Puts a catalog's pages into the `nav` setting of a site."""

from collections.abc import Callable, Collection, Iterator
from html import escape
from itertools import groupby
from typing import Any

from msgspec import Struct

from refusals.catalog.model import CatalogModel, Entry
from refusals.catalog.paths import page_path
from refusals.render import outline
from refusals.render.outline import FAMILIES

# A theme writes the whole navigation into every page, so time and size grow with the square of this.
_MOST_ENTRIES = 60


def lists_entries(catalog: CatalogModel) -> bool:
    """Tell whether the navigation names each entry. For a large catalog it names only the indexes."""
    return len(catalog.entries) <= _MOST_ENTRIES


def is_main_page(page: outline.Page) -> bool:
    """Tell whether a page is an entry's own, or the first of an index that is not empty."""
    if isinstance(page, outline.EntryPage):
        return not page.is_copy
    return isinstance(page, outline.IndexPage) and page.number == 1 and page.total > 0


def is_in_automatic_nav(catalog: CatalogModel, page: outline.Page) -> bool:
    """Tell whether a page joins the navigation that a generator makes where the config has no `nav`."""
    return is_main_page(page) and (not isinstance(page, outline.EntryPage) or lists_entries(catalog))


class CatalogNav(Struct, frozen=True):
    """Edits the setting for one catalog. Other plugins may read or rewrite it between the two public methods."""

    catalog: CatalogModel
    # What the catalog's source paths start with. It is empty or ends in a slash.
    folder: str
    # Tells whether the site keeps a page out of the navigation, unless the user names it there.
    is_hidden: Callable[[str], bool]

    def expand_folders(self, nav: list[Any]) -> list[Any]:
        """Expand the items `refusal/` and `topic/`, before another plugin takes them for ordinary folders."""
        # What comes after the user's items must wait, because a pattern may yet name the catalog's pages.
        return self._with_visible_pages(nav, title=None)[: len(nav)]

    def complete(self, nav: list[Any], title: str | None, removed_sources: Collection[str]) -> list[Any]:
        """Return the final setting. If it names nothing of the catalog, that is added at its end, under `title`."""
        left_out = set(removed_sources)
        if not lists_entries(self.catalog):
            left_out |= self._whole_families(nav)
        return list(_without(self._with_visible_pages(nav, title), left_out))

    def _with_visible_pages(self, nav: list[Any], title: str | None) -> list[Any]:
        named = {path for _, path in _pages_in(nav)}
        expanded = self._with_all_pages(nav, title)
        hidden = {path for _, path in _pages_in(expanded) if path not in named and self.is_hidden(path)}
        return list(_without(expanded, hidden))

    def _with_all_pages(self, nav: list[Any], title: str | None) -> list[Any]:
        sections = self._family_sections()
        family_folders = tuple(f"{self.folder}{family}/" for family in FAMILIES)
        if any(path.lstrip("/").startswith(family_folders) for _, path in _pages_in(nav)):
            return [self._expanded(item, sections) for item in nav]
        added = [{FAMILIES[family]: section} for family, section in sections.items()]
        if title and added:
            return [*nav, {escape(title): added}]
        return [*nav, *added]

    def _family_sections(self) -> dict[str, Any]:
        """For each family with entries, return what `<folder><family>/` stands for."""
        sections: dict[str, Any] = {}
        for family in FAMILIES:
            entries = outline.grouped_entries(self.catalog, family)
            if not entries:
                continue
            index = f"{self.folder}{family}/index.md"
            if lists_entries(self.catalog):
                sections[family] = [index, *self._entry_items(entries)]
            else:
                sections[family] = index
        return sections

    def _entry_items(self, entries: list[Entry]) -> Iterator[Any]:
        for group, members in groupby(entries, lambda entry: entry.group):
            pages = [self._source_of(entry) for entry in members]
            if group:
                yield {escape(outline.group_title(group)): pages}
            else:
                yield from pages

    def _source_of(self, entry: Entry) -> str:
        return f"{self.folder}{page_path(entry)}.md"

    def _expanded(self, item: Any, sections: dict[str, Any], *, has_title: bool = False) -> Any:
        if isinstance(item, dict):
            return {title: self._expanded(value, sections, has_title=True) for title, value in item.items()}
        if isinstance(item, list):
            return [self._expanded(value, sections) for value in item]
        for family, family_title in FAMILIES.items():
            if item == f"{self.folder}{family}/":
                section = sections.get(family, f"{item}index.md")
                return section if has_title else {family_title: section}
        return item

    def _whole_families(self, nav: list[Any]) -> set[str]:
        """Return the entries of each family that a pattern has listed whole. That means the same as `refusal/`."""
        # literate-nav gives the pages that it finds by a pattern the title None.
        found = {path for title, path in _pages_in(nav) if title is None}
        sources: set[str] = set()
        for family in FAMILIES:
            entries = {self._source_of(entry) for entry in self.catalog.entries.values() if entry.family == family}
            if entries <= found and f"{self.folder}{family}/index.md" in found:
                sources |= entries
        return sources


def _pages_in(item: Any, title: str | None = "") -> Iterator[tuple[str | None, str]]:
    """Yield the title and the path of each page or link."""
    if isinstance(item, str):
        yield title, item
    elif isinstance(item, dict):
        for key, value in item.items():
            yield from _pages_in(value, key)
    elif isinstance(item, list):
        for value in item:
            yield from _pages_in(value)


def _without(item: Any, sources: Collection[str]) -> Any:
    """Remove these pages, and the sections that they leave empty."""
    if isinstance(item, dict):
        return {title: _without(value, sources) for title, value in item.items()}
    if not isinstance(item, list):
        return item
    kept = []
    for child in item:
        paths = [path for _, path in _pages_in(child)]
        if not paths or any(path not in sources for path in paths):
            kept.append(_without(child, sources))
    return kept
