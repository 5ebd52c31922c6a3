"""Takes entries out of a catalog before it is published, together with every link to them."""

import posixpath
import re
from collections.abc import Callable, Collection
from typing import Any, TypeVar

from msgspec import structs

from refusals.catalog import prose, site_config
from refusals.catalog.model import CatalogModel, Entry, Section
from refusals.render.site_urls import markdown_path

AnyCatalog = TypeVar("AnyCatalog", bound=CatalogModel)

_LINK_TEXT = r"\[(?P<text>(?:[^\[\]]|\[[^\[\]]*\])*)(?<!\\)\]"
_DESTINATION = r"<?(?P<destination>(?:[^\s()<>]|\([^\s()]*\))+)>?"
_TITLE = r"""(?:\s+(?:"[^"]*"|'[^']*'))?"""
_ATTRIBUTES = r"(?:\{[^}\n]*\})?"
_INLINE_LINK = re.compile(rf"{_LINK_TEXT}\(\s*{_DESTINATION}{_TITLE}\s*\){_ATTRIBUTES}")
_DEFINITION = re.compile(rf"^ {{0,3}}\[(?P<label>[^\]^\n][^\]\n]*)\]:[ \t]*{_DESTINATION}.*\n?", re.MULTILINE)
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
            definitions = _DEFINITION.findall(prose.masked(text)) if "]:" in text else []
            labels.update(label.lower() for label, link in definitions if self._leads_to_excluded(link, entry))

        def unlinked(text: str) -> str:
            return self._without_links(text, entry, labels)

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

    def _leads_to_excluded(self, link: str, written_in: Entry) -> bool:
        file = posixpath.normpath(posixpath.join(written_in.family, link.partition("#")[0]))
        return self._is_excluded(link) or file in self._files

    def _without_links(self, text: str, written_in: Entry, labels: Collection[str]) -> str:
        """`labels` are those of the reference links to remove, in lower case."""

        def has_excluded_destination(found: re.Match[str]) -> bool:
            return self._leads_to_excluded(found["destination"], written_in)

        if "]" not in text:
            return text
        text = _reduced_to_words(text, _DEFINITION, has_excluded_destination)
        text = _reduced_to_words(text, _INLINE_LINK, has_excluded_destination)
        text = _reduced_to_words(text, _REFERENCE, lambda found: (found["label"] or found["text"]).lower() in labels)
        # A link in an unusual form stays, and leads nowhere.
        return prose.rewrite_links(text, lambda link: "#" if self._leads_to_excluded(link, written_in) else link)


def _reduced_to_words(text: str, pattern: re.Pattern[str], is_chosen: Callable[[re.Match[str]], bool]) -> str:
    """Replace each chosen match outside code with its group `text`, or with nothing if the pattern has none."""
    kept = ""
    position = 0
    for found in filter(is_chosen, pattern.finditer(prose.masked(text))):
        kept += text[position : found.start()]
        if "text" in pattern.groupindex:
            kept += text[found.start("text") : found.end("text")]
        position = found.end()
    return kept + text[position:]
