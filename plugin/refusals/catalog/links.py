"""References between entries, and from what people type to an entry."""

from collections.abc import Collection, Iterator

from refusals.catalog import prose
from refusals.catalog.model import CatalogModel, Entry, Refusal
from refusals.diagnostics import Finding, choose, error


def outgoing(entry: Entry) -> list[tuple[str, str]]:
    """Each address that the entry refers to, with the key that holds it."""
    found = [("see", address) for address in entry.see]
    if entry.retired and entry.retired.use:
        found.append(("retired", entry.retired.use))
    return found + [(key, address) for key, text in entry.markdown for address in prose.addresses(text)]


def check_links(entries: Collection[Entry], unread: Collection[str]) -> Iterator[Finding]:
    """`unread` holds the ids of files that could not be read, which are given the benefit of the doubt."""
    known = {f"{entry.family}.{name}": entry for entry in entries for name in (entry.name, *entry.aliases)}
    for entry in entries:
        for key, address in outgoing(entry):
            id, marked, section = address.partition("#")
            if id in unread:
                continue
            if (target := known.get(id)) is None:
                named = [full for full in (f"refusal.{id}", f"topic.{id}") if full in known]
                message, fix = f'there is no entry "{id}"', choose(named[0] if named else id, known, "ids")
            elif marked and section not in (ids := [section.id for section in target.sections]):
                message, fix = f'{target.id} has no section "{section}"', choose(section, ids, "sections")
            else:
                continue
            yield error("dangling_link", entry.where.at(key).find(address), message, fix)


def find_entries(catalog: CatalogModel, word: str) -> list[Entry]:
    """The entries with this id or former id, or else with this name, code, alias or type URI."""
    if "#" not in word and (entry := catalog.get(word)):
        return [entry]
    return [entry for entry in catalog.entries.values() if word in names_of(entry)]


def names_of(entry: Entry) -> tuple[str | None, ...]:
    """What people may call an entry, besides its id."""
    wire = (entry.code, entry.type_uri, entry.type_uri and entry.type_uri + "/") if isinstance(entry, Refusal) else ()
    return (entry.name, *entry.aliases, *wire)
