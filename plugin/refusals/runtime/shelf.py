"""Where the guide gets its text: the seam, and the shelf over a loaded catalog."""

from collections.abc import Iterator
from typing import Protocol

from refusals.catalog import prose
from refusals.catalog.model import Catalog, Entry, Refusal, Section
from refusals.catalog.redaction import for_display
from refusals.publish import twins
from refusals.publish.edition import Edition
from refusals.verify.recordings import recorded_report

# An address, its heading, and the words under it.
Passage = tuple[str, str, str]


class Shelf(Protocol):
    """`catalog` need only hold what names an entry. `roots` are the addresses under which its pages stand."""

    catalog: Catalog
    roots: tuple[str, ...]

    def page(self, entry: Entry, section: Section | None) -> str: ...

    def passages(self) -> Iterator[Passage]: ...


class FolderShelf:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = for_display(catalog)
        self.roots: tuple[str, ...] = tuple(filter(None, [catalog.settings.base_url]))
        # A recording's digest is of the example as it is written.
        self._written = catalog
        self._editions: dict[str, Edition] = {}

    def read_recordings(self) -> None:
        """Reads them all now, for a catalog whose folder is about to go."""
        edition = Edition(self.catalog, recorded_report(self._written, list(self._written.entries.values())))
        self._editions = dict.fromkeys(self.catalog.entries, edition)

    def edition(self, entry: Entry) -> Edition:
        """One that holds this entry's recorded replies."""
        if entry.id not in self._editions:
            report = recorded_report(self._written, [self._written.entries[entry.id]])
            return Edition(self.catalog, report)
        return self._editions[entry.id]

    def page(self, entry: Entry, section: Section | None) -> str:
        if section:
            return twins.section_twin(Edition(self.catalog), entry, section)
        return twins.twin(self.edition(entry), entry)

    def passages(self) -> Iterator[Passage]:
        for entry in self.catalog.entries.values():
            if isinstance(entry, Refusal):
                words = [entry.message, *entry.contains, entry.landed, *entry.does_not_mean, *entry.fields.values()]
                words += [text for _, text in entry.markdown]
            else:
                words = [prose.split_sections(text)[0] for _, text in entry.markdown]
            words += [*entry.tags, *(example.title for example in entry.examples)]
            yield entry.id, heading(entry), "\n".join(filter(None, words))
            for section in entry.sections:
                yield f"{entry.id}#{section.id}", f"{section.title} {section.id}", f"{entry.title}\n{section.text}"


def heading(entry: Entry) -> str:
    """The words that name an entry."""
    code = entry.code if isinstance(entry, Refusal) else None
    return " ".join(dict.fromkeys(filter(None, [entry.title, entry.name, code, *entry.aliases])))
