"""Where the guide gets its text: the interface, and the source that reads a loaded catalog."""

from collections.abc import Collection
from typing import Protocol

from refusals.catalog.model import CatalogModel, Entry, Section
from refusals.recordings.operation_names import with_operation_names
from refusals.recordings.store import recorded_report
from refusals.redaction import for_catalog, for_display
from refusals.render.excluded_entries import published_part
from refusals.render.markdown import entries
from refusals.render.site_content import SiteContent


class GuideSource(Protocol):
    """The text of a catalog's entries, from a folder (`FolderSource`) or from a deployed site (`SiteSource`)."""

    # Its entries need only hold what names them.
    catalog: CatalogModel
    # The URLs under which its pages are served.
    roots: tuple[str, ...]

    def markdown(self, entry: Entry, section: Section | None) -> str:
        """Return the Markdown version of an entry, or of one of its sections."""

    def with_words(self, entries: Collection[Entry]) -> SiteContent:
        """Return the catalog, in which at least these entries have all their words. It need not have their calls."""


class FolderSource:
    """Renders the published entries of a loaded catalog, with the replies that are recorded in its folder.

    Raises `Problem` if an entry would show a secret.
    """

    def __init__(self, catalog: CatalogModel) -> None:
        self._redactor = for_catalog(catalog)
        self._shown = published_part(for_display(with_operation_names(catalog), self._redactor))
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

    def with_words(self, entries: Collection[Entry]) -> SiteContent:
        """Return the catalog, without its recorded replies."""
        return SiteContent(self._shown)
