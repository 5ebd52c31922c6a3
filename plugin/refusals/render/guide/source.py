"""Where the guide gets its text: the interface, and the source that reads a loaded catalog."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

from refusals.catalog import prose
from refusals.catalog.model import CatalogModel, Entry, Refusal, Section, Topic
from refusals.recordings.store import recorded_report
from refusals.redaction import for_catalog, for_display
from refusals.render import wordings
from refusals.render.excluded_entries import published_part
from refusals.render.guide.lookup import Hit
from refusals.render.markdown import entries
from refusals.render.site_content import SiteContent


class SearchDocument(NamedTuple):
    """The words by which a question finds an entry or a section. Those in `heading` count for more."""

    hit: Hit
    heading: str
    text: str


class GuideSource(Protocol):
    """The text of a catalog's entries, from a folder (`FolderSource`) or from a deployed site (`SiteSource`)."""

    # Its entries need only hold what names them.
    catalog: CatalogModel
    # The URLs under which its pages are served.
    roots: tuple[str, ...]

    def markdown(self, entry: Entry, section: Section | None) -> str:
        """Return the Markdown version of an entry, or of one of its sections."""

    def topic_opening(self, topic: Topic, markdown: str) -> str:
        """Return the part of a topic's `markdown` that comes before its first section."""

    def search_documents(self) -> Iterator[SearchDocument]:
        """Yield a document for each entry and each section."""


class FolderSource:
    """Renders the published entries of a loaded catalog, with the replies that are recorded in its folder.

    Raises `Problem` if an entry would show a secret.
    """

    def __init__(self, catalog: CatalogModel) -> None:
        self._redactor = for_catalog(catalog)
        self._shown = published_part(for_display(catalog, self._redactor))
        self.catalog: CatalogModel = self._shown
        self.roots: tuple[str, ...] = ()
        if catalog.settings.base_url:
            self.roots = (catalog.settings.base_url,)
        # A recording's digest is of the example as it is written.
        self._as_written = catalog
        self._with_all_recordings: SiteContent | None = None

    def read_recordings(self) -> None:
        """Read every recording now, for a catalog whose folder is about to be deleted."""
        self._with_all_recordings = self._with_recordings(list(self._as_written.entries.values()))

    def content_for(self, entry: Entry) -> SiteContent:
        """Return the catalog with at least this entry's recorded replies, ready to render."""
        if self._with_all_recordings is not None:
            return self._with_all_recordings
        return self._with_recordings([self._as_written.entries[entry.id]])

    def _with_recordings(self, entries: list[Entry]) -> SiteContent:
        return SiteContent(self._shown, recorded_report(self._as_written, entries, self._redactor))

    def markdown(self, entry: Entry, section: Section | None) -> str:
        """Render an entry, or one of its sections."""
        if section:
            return entries.section_markdown(SiteContent(self._shown), entry, section)
        return entries.entry_markdown(self.content_for(entry), entry)

    def topic_opening(self, topic: Topic, markdown: str) -> str:
        """Render a topic up to its first section."""
        return entries.topic_opening_markdown(SiteContent(self._shown), topic)

    def search_documents(self) -> Iterator[SearchDocument]:
        """Yield a document for each entry and each section, from the words in the catalog."""
        for entry in self.catalog.entries.values():
            yield entry_search_document(entry, _searchable_text(entry))
            for section in entry.sections:
                yield section_search_document(entry, section, section.text)


def _searchable_text(entry: Entry) -> str:
    texts: list[str | None] = []
    if isinstance(entry, Refusal):
        texts += [entry.message, *entry.contains, entry.landed, *entry.does_not_mean, *entry.fields.values()]
        texts += [*wordings.texts_of_examples(entry), *wordings.header_lines(entry), *entry.unlocks, *entry.locks]
        if entry.status:
            texts.append(str(entry.status))
        texts += [markdown for _, markdown in entry.markdown]
    else:
        # A topic's sections are documents of their own.
        for _, markdown in entry.markdown:
            opening, _ = prose.split_sections(markdown)
            texts.append(opening)
    texts += entry.tags
    texts += [example.title for example in entry.examples]
    return "\n".join(text for text in texts if text)


def entry_search_document(entry: Entry, text: str) -> SearchDocument:
    """Make an entry's document. Its heading is every word that names the entry."""
    names = [entry.title, entry.name]
    if isinstance(entry, Refusal) and entry.code:
        names.append(entry.code)
    names += entry.aliases
    return SearchDocument(Hit(entry), " ".join(dict.fromkeys(names)), text)


def section_search_document(topic: Entry, section: Section, text: str) -> SearchDocument:
    """Make a section's document. The topic's title finds it too."""
    return SearchDocument(Hit(topic, section), f"{section.title} {section.id}", f"{topic.title}\n{text}")
