"""Takes entries out of a catalog before it is published, together with every link to them."""

import posixpath
from collections.abc import Collection
from typing import Any, TypeVar

from msgspec import structs

from refusals.catalog import prose, site_config
from refusals.catalog.model import CatalogModel, Entry, Section
from refusals.render.site_urls import markdown_path

AnyCatalog = TypeVar("AnyCatalog", bound=CatalogModel)


def published_part(catalog: AnyCatalog) -> AnyCatalog:
    """Return the catalog without the entries that its site excludes. Raises `Problem` if the site's config is wrong.

    Every output starts from this, except the MkDocs plugin's, which has the config from MkDocs itself.
    """
    ids = site_config.excluded_ids(catalog)
    return without_entries(catalog, ids) if ids else catalog


def without_entries(catalog: AnyCatalog, ids: Collection[str]) -> AnyCatalog:
    """Return the catalog without these entries. In the prose of the others, a link to one becomes its text."""
    remover = _LinkRemover(catalog, ids)
    entries = {id: remover.entry(entry) for id, entry in catalog.entries.items() if id not in ids}
    aliases = {alias: id for alias, id in catalog.aliases.items() if id not in ids}
    return structs.replace(catalog, entries=entries, aliases=aliases)


class _LinkRemover:
    """Removes the links to the entries with these ids."""

    def __init__(self, catalog: CatalogModel, ids: Collection[str]) -> None:
        self._catalog = catalog
        self._ids = ids
        self._files = {markdown_path(catalog.entries[id]) for id in ids}

    def entry(self, entry: Entry) -> Entry:
        changes: dict[str, Any] = {"see": tuple(address for address in entry.see if not self._is_excluded(address))}
        if entry.retired and entry.retired.use and self._is_excluded(entry.retired.use):
            changes["retired"] = structs.replace(entry.retired, use=None)
        page = "\n\n".join(text for _, text in entry.markdown)

        def is_gone(link: str) -> bool:
            file = posixpath.normpath(posixpath.join(entry.family, link.partition("#")[0]))
            return self._is_excluded(link) or file in self._files

        def unlinked(text: str) -> str:
            return prose.without_links(text, is_gone, page)

        for key, _ in entry.markdown:
            value = getattr(entry, key)
            if isinstance(value, str):
                changes[key] = unlinked(value)
            else:
                changes[key] = tuple(map(unlinked, value))
        sections = [Section(section.id, unlinked(section.title), unlinked(section.text)) for section in entry.sections]
        return structs.replace(entry, sections=tuple(sections), **changes)

    def _is_excluded(self, address: str) -> bool:
        target = self._catalog.get(address)
        return target is not None and target.id in self._ids
