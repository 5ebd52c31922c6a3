"""Places one catalog at its prefix: the files that it adds to a site, and the site's files that are in its way."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel

from refusals.catalog.paths import page_path
from refusals.integrations.mkdocs.page import CatalogPage
from refusals.integrations.nav_setting import CatalogNav, is_in_automatic_nav, is_main_page
from refusals.integrations.placed_catalog import PlacedCatalog
from refusals.integrations.site_catalog import SiteCatalog
from refusals.render import outline, static_files
from refusals.render.html.pages import Renderer
from refusals.render.html.templating import Templates
from refusals.render.outline import EntryPage
from refusals.render.site_urls import path_from_docs_dir


class DeferredFile(File):
    """A file that pages may link to, and that we write ourselves once the pages are built."""

    def copy_file(self, dirty: bool = False) -> None:
        """Do nothing where MkDocs would copy the file into the site."""


class Mount(PlacedCatalog):
    """One catalog among the files of one build of MkDocs."""

    def __init__(self, loaded: SiteCatalog, config: MkDocsConfig, templates: Templates, language_folder: str) -> None:
        super().__init__(
            loaded, config.site_url, directory_urls=config.use_directory_urls, language_folder=language_folder
        )
        # The pages that another plugin took out of the site.
        self.removed_sources: set[str] = set()
        self._config = config
        self._templates = templates
        # The keys of these two are source paths.
        self._early_pages: dict[str, File] = {}
        self._excluded_pages: dict[str, File] = {}

    @property
    def nav(self) -> CatalogNav:
        """What adds the catalog to the `nav` setting."""
        return CatalogNav(self.catalog, self.source_folder, self._is_hidden_from_nav)

    def leave_out_excluded_entries(self, *, shows_drafts: bool) -> None:
        """Apply `exclude_docs` and `draft_docs`."""
        patterns = [self._config.exclude_docs]
        if not shows_drafts:
            patterns.append(self._config.draft_docs)
        sources = map(self.source_of, self.catalog.entries.values())
        self._leave_out({source for source in sources if any(_matches(spec, source) for spec in patterns)})

    def _leave_out(self, sources: Collection[str]) -> None:
        if not sources:
            return
        ids = set()
        for entry in self.catalog.entries.values():
            source = self.source_of(entry)
            if source in sources:
                ids.add(entry.id)
                self._excluded_pages[source] = self._new_page(source, page_path(entry), InclusionLevel.EXCLUDED)
        self.leave_out(ids)

    def _is_hidden_from_nav(self, source: str) -> bool:
        """Tell whether `not_in_nav` or `draft_docs` names a page."""
        return _matches(self._config.not_in_nav, source) or _matches(self._config.draft_docs, source)

    def add_early_pages(self, files: Files) -> None:
        """Add the pages that other plugins may want to find: the entries, and the first page of each index."""
        for page in outline.pages(self.catalog):
            source = self.source_folder + page.source
            if is_main_page(page) and source not in files.src_uris:
                # Like the site's other files, these are not yet in a language's folder.
                file = self._new_page(source, page.path, self._inclusion(page))
                file.dest_uri = f"{self.source_folder}{page.path}/index.html"
                self._early_pages[source] = file
                files.append(file)

    def withdraw_early_pages(self, files: Files) -> list[File]:
        """Take those pages out again, and return them. An entry that another plugin has removed stays out."""
        withdrawn = []
        for source, file in self._early_pages.items():
            current = files.src_uris.get(source)
            if current is file:
                files.remove(file)
                withdrawn.append(file)
            if current is None or file.inclusion is InclusionLevel.EXCLUDED:
                self.removed_sources.add(source)
        self._early_pages = {}
        self._leave_out(self.removed_sources)
        return withdrawn

    def remove_catalog_sources(self, files: Files) -> None:
        """Take the catalog's own files out of the site."""
        for file in list(files):
            if file.src_dir == self._config.docs_dir and self.has_file(file.abs_src_path or ""):
                files.remove(file)

    def add_files(self, files: Files) -> dict[str, CatalogPage]:
        """Add the catalog's pages and data files to the site. Return the pages by their source paths."""
        renderer = Renderer(self.content, self._templates, index_file=self.urls.index_file)
        pages = {}
        for page in outline.pages(self.catalog):
            file = self._new_page(self.source_folder + page.source, page.path, self._inclusion(page))
            files.append(file)
            if isinstance(page, EntryPage):
                file.edit_uri = path_from_docs_dir(self.catalog.folder / page.entry.path, Path(self._config.docs_dir))
            pages[file.src_uri] = CatalogPage(page, self.catalog, renderer, self.urls.root)
        for path, _ in static_files.claimed(self.catalog):
            if path.endswith((".json", ".txt")):
                self.add_deferred_file(files, path)
        # MkDocs then treats a link to one as it treats a link to any excluded page.
        for source, file in self._excluded_pages.items():
            if source not in files.src_uris:
                files.append(file)
        return pages

    def add_deferred_file(self, files: Files, path: str) -> None:
        """Tell MkDocs of a file that we write last, so that links to it pass its checks."""
        file = DeferredFile.generated(self._config, self.source_folder + path, content=b"")
        file.dest_uri = self.built_folder + path
        files.append(file)

    def _new_page(self, source: str, path: str, inclusion: InclusionLevel, text: str = "") -> File:
        file = File.generated(self._config, source, content=text, inclusion=inclusion)
        file.dest_uri = f"{self.built_folder}{path}/index.html"
        return file

    def _inclusion(self, page: outline.Page) -> InclusionLevel:
        source = self.source_folder + page.source
        if isinstance(page, EntryPage) and _matches(self._config.draft_docs, self.source_of(page.entry)):
            return InclusionLevel.DRAFT
        is_listed = self._config.nav is None and is_in_automatic_nav(self.catalog, page)
        if is_listed and not self._is_hidden_from_nav(source):
            return InclusionLevel.INCLUDED
        return InclusionLevel.NOT_IN_NAV

    def add_error_page(self, files: Files, path: str) -> File:
        """Add a page at the address of an entry that cannot be loaded. MkDocs does not reload its 404 page."""
        text = self._templates.render("load_errors.html")
        file = self._new_page(f"{self.source_folder}{path}.md", path, InclusionLevel.NOT_IN_NAV, text)
        files.append(file)
        return file


def _matches(patterns: Any, source: str) -> bool:
    """`patterns` is a setting such as `exclude_docs`, which may be unset."""
    return patterns is not None and bool(patterns.match_file(source))
