"""One catalog at its prefix in a site: its addresses, the entries that are left out, and the paths that it needs."""

import os
from collections.abc import Collection

from msgspec import structs

from refusals.catalog.loader import FOLDERS, RECORDINGS_FOLDER, SETTINGS_FILES
from refusals.catalog.model import Entry
from refusals.catalog.paths import page_path
from refusals.catalog.user_files import shown_path
from refusals.integrations.site_catalog import SiteCatalog
from refusals.integrations.site_paths import SitePaths
from refusals.integrations.theme_html import AgentLinks
from refusals.model.diagnostics import Finding, Location, error
from refusals.render import outline, static_files
from refusals.render.excluded_entries import without_entries
from refusals.render.site_content import SiteContent
from refusals.render.site_urls import MOVED_LLMS, Urls


class PlacedCatalog:
    """One catalog at its place in one build, whichever generator builds the site."""

    def __init__(
        self, loaded: SiteCatalog, site_url: str | None, *, directory_urls: bool, language_folder: str = ""
    ) -> None:
        self.content = loaded.content
        self.catalog = loaded.content.catalog
        # What the catalog's source paths and built paths start with. Each is empty or ends in a slash.
        self.source_folder = f"{loaded.prefix}/" if loaded.prefix else ""
        self.built_folder = language_folder + self.source_folder
        root = self.catalog.settings.base_url
        if site_url:
            root = f"{site_url.rstrip('/')}/{self.built_folder}"
        self.urls = Urls(root, index_file="" if directory_urls else "index.html")
        self.errors = loaded.errors
        folders = [folder + os.sep for folder in (*FOLDERS, RECORDINGS_FOLDER)]
        self._own_paths = tuple(os.path.join(self.catalog.folder, name) for name in (*SETTINGS_FILES, *folders))

    def source_of(self, entry: Entry) -> str:
        """Return the path by which mkdocs.yml and other pages name an entry's page."""
        return f"{self.source_folder}{page_path(entry)}.md"

    def has_file(self, path: str) -> bool:
        """Tell whether a file is one of the catalog's own. Inside docs_dir it would be published, secrets and all."""
        return os.path.realpath(path).startswith(self._own_paths)

    def leave_out(self, ids: Collection[str]) -> None:
        """Take these entries out of all that is published."""
        if ids:
            self.catalog = without_entries(self.catalog, ids)
            self.content = SiteContent(self.catalog, self.content.report)

    def claim_paths(self, owners: dict[str, str]) -> list[Finding]:
        """Add the catalog's built paths to `owners`, and report those that already had an owner.

        `owners` maps a path, in lower case, to the words by which a diagnostic names its owner.
        """
        our_paths = []
        # An entry has several paths, and gets one diagnostic for each other owner.
        collisions: dict[tuple[str | None, str], Finding] = {}
        for path, entry in static_files.claimed(self.catalog):
            lowered = (self.built_folder + path).lower()
            our_paths.append(lowered)
            parent_folder = lowered.rpartition("/")[0]
            other_owner = owners.get(lowered) or owners.get(parent_folder)
            if other_owner:
                entry_id = entry.id if entry else None
                collisions.setdefault((entry_id, other_owner), self._collision(path, entry, other_owner))
        owners.update(dict.fromkeys(our_paths, f"the catalog in {shown_path(self.catalog.folder)}"))
        return list(collisions.values())

    def _collision(self, path: str, entry: Entry | None, other_owner: str) -> Finding:
        needed_by = "the catalog"
        where = Location(self.catalog.settings.where.file)
        if entry:
            needed_by = entry.id
            where = Location(entry.where.file)
        message = f"{needed_by} needs {self.built_folder}{path}, which collides with {other_owner}"
        return error("name_collision", where, message, "move that, or give the plugin a `prefix` of its own.")

    def give_way_to_llms_txt(self, paths: SitePaths) -> None:
        """Move the catalog's llms.txt, if the site or another plugin has one there."""
        if not paths.is_free(f"{self.built_folder}llms.txt"):
            self.urls = structs.replace(self.urls, llms=MOVED_LLMS)

    def agent_links(self, page: outline.Page) -> AgentLinks:
        """Return the files to which one of the catalog's pages leads agents."""
        llms_txt = self.built_folder + self.urls.llms
        markdown = self.built_folder + page.markdown_path
        if isinstance(page, outline.EntryPage):
            return AgentLinks(llms_txt, markdown, f"{self.built_folder}{page.path}.json", page.entry.id)
        return AgentLinks(llms_txt, markdown)
