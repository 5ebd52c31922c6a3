"""Checks the links between entries, and finds an entry by what people call it."""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from refusals.catalog import prose
from refusals.catalog.model import CatalogModel, Entry, Refusal
from refusals.model.diagnostics import Finding, error, suggest_choice


class Link(NamedTuple):
    """An address such as `topic.editing#guards`, and the key of the entry that holds it."""

    key: str
    address: str

    @property
    def entry_id(self) -> str:
        """The address without its section."""
        return self.address.partition("#")[0]


def outgoing(entry: Entry) -> list[Link]:
    """Return the links from this entry to entries and their sections."""
    found = [Link("see", address) for address in entry.see]
    if entry.retired and entry.retired.use:
        found.append(Link("retired", entry.retired.use))
    for key, text in entry.markdown:
        for address in prose.addresses(text):
            found.append(Link(key, address))
    return found


def check_links(entries: Collection[Entry], unreadable_ids: Collection[str]) -> Iterator[Finding]:
    """Report each link that leads nowhere. A link to a file that could not be read is taken to be right."""
    by_id = {}
    for entry in entries:
        by_id.update(dict.fromkeys(ids_of(entry), entry))

    # Each suggestion compares with every id, and every entry may link to the same lost topic.
    @cache
    def suggest_id(id: str) -> str:
        return suggest_choice(_with_family(id, by_id), by_id, "ids")

    for entry in entries:
        for link in outgoing(entry):
            if link.entry_id not in unreadable_ids:
                yield from _check_link(entry, link, by_id, suggest_id)


def _check_link(
    source: Entry, link: Link, by_id: Mapping[str, Entry], suggest_id: Callable[[str], str]
) -> Iterator[Finding]:
    id, has_section, section_id = link.address.partition("#")
    target = by_id.get(id)
    if target is None:
        yield _dangling(source, link, f'there is no entry "{id}"', suggest_id(id))
    elif has_section:
        section_ids = [section.id for section in target.sections]
        if section_id not in section_ids:
            fix = suggest_choice(section_id, section_ids, "sections")
            yield _dangling(source, link, f'{target.id} has no section "{section_id}"', fix)


def _with_family(name: str, ids: Collection[str]) -> str:
    """People often write an entry's name where its id is needed."""
    for id in (f"refusal.{name}", f"topic.{name}"):
        if id in ids:
            return id
    return name


def _dangling(source: Entry, link: Link, message: str, fix: str) -> Finding:
    return error("dangling_link", source.where.at(link.key).find(link.address), message, fix)


def find_entries(catalog: CatalogModel, word: str) -> list[Entry]:
    """Return the entry with this id or former id, or else those with this name, code, alias or type URI."""
    entry = catalog.get(word)
    if entry and "#" not in word:
        return [entry]
    return [entry for entry in catalog.entries.values() if word in names_of(entry)]


def ids_of(entry: Entry) -> list[str]:
    """Return an entry's id and its former ids."""
    return [f"{entry.family}.{name}" for name in (entry.name, *entry.aliases)]


def names_of(entry: Entry) -> tuple[str | None, ...]:
    """Return what people may call an entry, besides its id. A code or type that it does not have is None."""
    names = (entry.name, *entry.aliases)
    if not isinstance(entry, Refusal):
        return names
    type_with_slash = entry.type_uri and entry.type_uri + "/"
    return (*names, entry.code, entry.type_uri, type_with_slash)
