"""Takes entries out of a catalog before it is published, together with every link to them."""

import posixpath
import re
from collections.abc import Collection
from typing import Any, TypeVar

from msgspec import structs

from refusals.catalog import prose, site_config
from refusals.catalog.model import CatalogModel, Entry, Section
from refusals.render.site_urls import markdown_path

AnyCatalog = TypeVar("AnyCatalog", bound=CatalogModel)

# Takes the place of a destination, so that the whole link can then be found.
_MARK = "refusalsx7f3aexcluded"
_LINK_TEXT = r"\[(?P<text>(?:[^\[\]]|\[[^\[\]]*\])*)\]"
_MARKED_LINK = re.compile(rf"""{_LINK_TEXT}\(\s*<?{_MARK}>?(?:\s+(?:"[^"]*"|'[^']*'))?\s*\)(?:\{{[^}}\n]*\}})?""")
_MARKED_DEFINITION = re.compile(rf"^ {{0,3}}\[(?P<label>[^\]\n]+)\]:[ \t]*<?{_MARK}.*\n?", re.MULTILINE)
# [text][label], [label][] or [label].
_REFERENCE = re.compile(rf"{_LINK_TEXT}(?:\[(?P<label>[^\[\]]*)\])?(?!\()")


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
        # A reference link and its definition may stand in different keys.
        labels: set[str] = set()
        for _, text in entry.markdown:
            labels.update(label.lower() for label in _MARKED_DEFINITION.findall(self._marked(text, entry)))

        def unlinked(text: str) -> str:
            return _without_marked_links(self._marked(text, entry), labels)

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

    def _marked(self, text: str, written_in: Entry) -> str:
        def mark(link: str) -> str:
            file = posixpath.normpath(posixpath.join(written_in.family, link.partition("#")[0]))
            if self._is_excluded(link) or file in self._files:
                return _MARK
            return link

        if "]" not in text:
            return text
        return prose.rewrite_links(text, mark)


def _without_marked_links(text: str, labels: Collection[str]) -> str:
    """`labels` are those of the reference links to remove, in lower case."""

    def unlink_reference(reference: re.Match[str]) -> str:
        label = reference["label"] or reference["text"]
        if label.lower() in labels:
            return reference["text"]
        return reference[0]

    text = _MARKED_DEFINITION.sub("", text)
    text = _MARKED_LINK.sub(r"\g<text>", text)
    if labels:
        text = prose.outside_code(text, lambda part: _REFERENCE.sub(unlink_reference, part))
    # A link in an unusual form stays, and leads nowhere.
    return text.replace(_MARK, "#")
