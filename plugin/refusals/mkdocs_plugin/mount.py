"""Places one catalog at its prefix: the files that it adds to a site, and the site's files that are in its way."""

import os
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel
from msgspec import Struct

from refusals.catalog.loader import FOLDERS, RECORDINGS_FOLDER
from refusals.catalog.model import Entry
from refusals.catalog.values import NAME
from refusals.diagnostics import Finding, Location, as_text, error
from refusals.files import shown_path
from refusals.mkdocs_plugin import navigation
from refusals.mkdocs_plugin.page import CatalogPage
from refusals.publish import outline, static_files
from refusals.publish.outline import EntryPage
from refusals.publish.pages import Renderer
from refusals.publish.site_content import SiteContent
from refusals.publish.site_urls import Urls
from refusals.publish.templating import Templates


class PreparedCatalog(Struct, frozen=True):
    """The catalog of one item in mkdocs.yml's `plugins`, loaded and verified."""

    content: SiteContent
    prefix: str
    findings: list[Finding]


class DeferredFile(File):
    """A file that pages may link to, and that we write ourselves once the pages are built."""

    def copy_file(self, dirty: bool = False) -> None:
        """Do nothing where MkDocs would copy the file into the site."""


class Mount:
    """One catalog at its place in one build."""

    def __init__(
        self, prepared: PreparedCatalog, config: MkDocsConfig, templates: Templates, language_folder: str
    ) -> None:
        self.content = prepared.content
        self.catalog = prepared.content.catalog
        # What the catalog's source paths and built paths start with. Each is empty or ends in a slash.
        self.source_folder = f"{prepared.prefix}/" if prepared.prefix else ""
        self.built_folder = language_folder + self.source_folder
        self.urls = Urls(self.catalog.settings.base_url)
        if config.site_url:
            self.urls = Urls(f"{config.site_url.rstrip('/')}/{self.built_folder}")
        self._findings = prepared.findings
        self._config = config
        self._templates = templates

    def remove_catalog_sources(self, files: Files) -> None:
        """Take the catalog's own files out of the site. Inside docs_dir they would be published, secrets and all."""
        folders = [folder + os.sep for folder in (*FOLDERS, RECORDINGS_FOLDER)]
        names = ("catalog.yml", "catalog.yaml", *folders)
        catalog_paths = tuple(os.path.join(self.catalog.folder, name) for name in names)
        for file in list(files):
            if file.src_dir != self._config.docs_dir:
                continue
            if os.path.realpath(file.abs_src_path or "").startswith(catalog_paths):
                files.remove(file)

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

    def add_files(self, files: Files) -> dict[str, CatalogPage]:
        """Add the catalog's pages and data files to the site. Return the pages by their source paths."""
        index_file = "" if self._config.use_directory_urls else "index.html"
        renderer = Renderer(self.content, self._templates, index_file=index_file)
        pages = {}
        for page in outline.pages(self.catalog):
            file = self._add_page(files, page.source, page.path, in_nav=self._is_in_automatic_nav(page))
            if isinstance(page, EntryPage):
                file.edit_uri = self._edit_uri(self.catalog.folder / page.entry.path)
            pages[file.src_uri] = CatalogPage(page, self.catalog, renderer, self.urls.root)
        for path, _ in static_files.claimed(self.catalog):
            if path.endswith((".json", ".txt")):
                self.add_deferred_file(files, path)
        self._add_error_pages(files)
        return pages

    def add_deferred_file(self, files: Files, path: str) -> None:
        """Tell MkDocs of a file that we write last, so that links to it pass its checks."""
        file = DeferredFile.generated(self._config, self.source_folder + path, content=b"")
        file.dest_uri = self.built_folder + path
        files.append(file)

    def _add_page(self, files: Files, source: str, path: str, *, in_nav: bool, text: str = "") -> File:
        inclusion = InclusionLevel.INCLUDED if in_nav else InclusionLevel.NOT_IN_NAV
        file = File.generated(self._config, self.source_folder + source, content=text, inclusion=inclusion)
        file.dest_uri = f"{self.built_folder}{path}/index.html"
        files.append(file)
        return file

    def _is_in_automatic_nav(self, page: outline.Page) -> bool:
        """Tell whether a page joins the navigation that MkDocs makes where mkdocs.yml has no `nav`."""
        if self._config.nav is not None:
            return False
        if isinstance(page, EntryPage):
            return not page.is_copy and navigation.lists_entries(self.catalog)
        return page.number == 1 and page.total > 0

    def _edit_uri(self, entry_file: Path) -> str | None:
        docs_dir = self._config.docs_dir
        # An installed package, or a file on another drive, is not in the site's repository.
        if "site-packages" in entry_file.parts or entry_file.anchor != Path(docs_dir).anchor:
            return None
        from_docs_dir = os.path.relpath(entry_file, os.path.realpath(docs_dir))
        return quote(Path(from_docs_dir).as_posix())

    def _add_error_pages(self, files: Files) -> None:
        """Under `mkdocs serve`, an entry that cannot be loaded shows why at its own address."""
        errors_by_page: dict[str, list[str]] = {}
        for finding in self._findings:
            if finding.severity == "error":
                for path in self._pages_of_unloaded_entry(finding):
                    errors_by_page.setdefault(path, []).append(as_text(finding))
        for path, errors in errors_by_page.items():
            if f"{self.source_folder}{path}.md" not in files.src_uris:
                text = self._templates.render("load_errors.html", texts=errors)
                self._add_page(files, f"{path}.md", path, in_nav=False, text=text)

    def _pages_of_unloaded_entry(self, finding: Finding) -> Iterator[str]:
        """Yield the path of the entry's page, if the finding is in the file of an entry that was not loaded."""
        file = Path(finding.file or "").resolve()
        for folder, family in FOLDERS.items():
            is_entry_file = file.is_relative_to(self.catalog.folder / folder) and NAME.fullmatch(file.stem)
            if is_entry_file and f"{family}.{file.stem}" not in self.catalog.entries:
                yield f"{family}/{file.stem}"
