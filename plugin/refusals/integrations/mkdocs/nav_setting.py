"""Edits the `nav` setting, which other plugins may read or rewrite between our two changes to it."""

from collections.abc import Collection, Iterator
from typing import Any

from refusals.integrations.mkdocs import navigation
from refusals.integrations.mkdocs.mount import Mount
from refusals.render.outline import FAMILIES


def expand_folders(nav: list[Any], mount: Mount) -> list[Any]:
    """Expand the items `refusal/` and `topic/`, before another plugin takes them for ordinary folders."""
    # What comes after the user's items must wait, because a pattern may yet name the catalog's pages.
    return _with_catalog(nav, mount, title=None)[: len(nav)]


def complete(nav: list[Any], mount: Mount, title: str | None) -> list[Any]:
    """Return the final setting. If it names nothing of the catalog, that is added at its end, under `title`."""
    left_out = set(mount.removed_sources)
    if not navigation.lists_entries(mount.catalog):
        left_out |= _whole_families(nav, mount)
    return _without(_with_catalog(nav, mount, title), left_out)


def _with_catalog(nav: list[Any], mount: Mount, title: str | None) -> list[Any]:
    """Add the catalog, except for the pages that mkdocs.yml hides. Those that the user has named stay."""
    named = {path for _, path in _pages_in(nav)}
    expanded = navigation.with_catalog(nav, mount.catalog, mount.source_folder, title)
    hidden = {path for _, path in _pages_in(expanded) if path not in named and mount.is_hidden_from_nav(path)}
    return _without(expanded, hidden)


def _whole_families(nav: list[Any], mount: Mount) -> set[str]:
    """Return the entries of each family that a pattern has listed whole. That means the same as `refusal/`."""
    # literate-nav gives the pages that it finds by a pattern the title None.
    found = {path for title, path in _pages_in(nav) if title is None}
    sources: set[str] = set()
    for family in FAMILIES:
        entries = {mount.source_of(entry) for entry in mount.catalog.entries.values() if entry.family == family}
        if entries <= found and f"{mount.source_folder}{family}/index.md" in found:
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


def _without(nav: list[Any], sources: Collection[str]) -> list[Any]:
    """Remove these pages, and the sections that they leave empty."""
    if not sources:
        return nav
    kept = []
    for item in nav:
        paths = [path for _, path in _pages_in(item)]
        if paths and all(path in sources for path in paths):
            continue
        if isinstance(item, dict):
            item = {title: _section_without(value, sources) for title, value in item.items()}
        kept.append(item)
    return kept


def _section_without(value: Any, sources: Collection[str]) -> Any:
    if isinstance(value, list):
        return _without(value, sources)
    return value
