"""Where the guide gets its text: the seam, and the shelf over a loaded catalog."""

from collections.abc import Iterator
from typing import Protocol

from refusals.catalog import prose
from refusals.catalog.model import CatalogModel, Entry, Refusal, Section
from refusals.publish import markdown_version
from refusals.publish.site_content import SiteContent
from refusals.recordings.store import recorded_report
from refusals.redaction import for_display

# An address, its heading, and the words under it.
SearchDocument = tuple[str, str, str]


class GuideSource(Protocol):
    """`catalog` need only hold what names an entry. `roots` are the addresses under which its pages stand."""

    catalog: CatalogModel
    roots: tuple[str, ...]

    def page(self, entry: Entry, section: Section | None) -> str: ...

    def passages(self) -> Iterator[SearchDocument]: ...


class FolderSource:
    def __init__(self, catalog: CatalogModel) -> None:
        self.catalog = for_display(catalog)
        self.roots: tuple[str, ...] = tuple(filter(None, [catalog.settings.base_url]))
        # A recording's digest is of the example as it is written.
        self._written = catalog
        self._editions: dict[str, SiteContent] = {}

    def read_recordings(self) -> None:
        """Reads them all now, for a catalog whose folder is about to go."""
        edition = SiteContent(self.catalog, recorded_report(self._written, list(self._written.entries.values())))
        self._editions = dict.fromkeys(self.catalog.entries, edition)

    def edition(self, entry: Entry) -> SiteContent:
        """One that holds this entry's recorded replies."""
        if entry.id not in self._editions:
            report = recorded_report(self._written, [self._written.entries[entry.id]])
            return SiteContent(self.catalog, report)
        return self._editions[entry.id]

    def page(self, entry: Entry, section: Section | None) -> str:
        if section:
            return markdown_version.section_markdown(SiteContent(self.catalog), entry, section)
        return markdown_version.entry_markdown(self.edition(entry), entry)

    def passages(self) -> Iterator[SearchDocument]:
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
