"""A catalog's place in the site's navigation."""

from collections.abc import Container, Iterable, Iterator
from html import escape
from itertools import groupby
from typing import Any

from mkdocs.structure import StructureItem
from mkdocs.structure.nav import Section
from mkdocs.structure.pages import Page

from refusals.catalog.model import CatalogModel
from refusals.catalog.paths import page_path
from refusals.publish import outline
from refusals.publish.outline import FAMILIES

# A theme writes the whole navigation into every page, so time and size grow with the square of this.
MOST_ENTRIES = 60


def sections(catalog: CatalogModel, folder: str) -> dict[str, Any]:
    """For each family with entries, what `<folder><family>/` stands for in `nav`."""
    found: dict[str, Any] = {}
    for family in FAMILIES:
        index, entries = f"{folder}{family}/index.md", outline.in_order(catalog, family)
        items: list[Any] = [index]
        for group, members in groupby(entries, lambda entry: entry.group):
            pages = [f"{folder}{page_path(entry)}.md" for entry in members]
            items += [{escape(outline.group_title(group)): pages}] if group else pages
        if entries:
            found[family] = items if len(catalog.entries) <= MOST_ENTRIES else index
    return found


def with_catalog(nav: list[Any], catalog: CatalogModel, folder: str, title: str | None) -> list[Any]:
    """Expands `refusal/` and `topic/`. A `nav` that names nothing of the catalog gets it last, under `title`."""
    ours = sections(catalog, folder)
    if not any(path.startswith(tuple(f"{folder}{family}/" for family in FAMILIES)) for path in _paths(nav)):
        added = [{FAMILIES[family]: items} for family, items in ours.items()]
        return [*nav, *([{escape(title): added}] if title and added else added)]

    def expanded(item: Any, titled: bool = False) -> Any:
        if isinstance(item, dict):
            return {title: expanded(value, titled=True) for title, value in item.items()}
        if isinstance(item, list):
            return [expanded(value) for value in item]
        for family, name in FAMILIES.items():
            if item == f"{folder}{family}/":
                items = ours.get(family, f"{item}index.md")
                return items if titled else {name: items}
        return item

    return [expanded(item) for item in nav]


def name_sections(items: Iterable[StructureItem], ours: Container[str]) -> None:
    """Left to itself, MkDocs names a section after its folder: "Refusal"."""
    for item in items:
        if isinstance(item, Section):
            name_sections(item.children, ours)
            if any(isinstance(child, Page) and child.file.src_uri in ours for child in item.children):
                item.title = FAMILIES.get(item.title.lower(), item.title)


def _paths(item: Any) -> Iterator[str]:
    if isinstance(item, str):
        yield item.lstrip("/")
    elif isinstance(item, dict | list):
        for value in item.values() if isinstance(item, dict) else item:
            yield from _paths(value)
