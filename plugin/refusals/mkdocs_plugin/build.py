"""Holds the state of one build of a site with its catalogs, from the list of files to the last file written."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

from refusals.diagnostics import Finding
from refusals.mkdocs_plugin import navigation, theme_html
from refusals.mkdocs_plugin.mount import DeferredFile, Mount, PreparedCatalog
from refusals.mkdocs_plugin.page import CatalogPage
from refusals.mkdocs_plugin.page_markdown import markdown_paths
from refusals.mkdocs_plugin.site_paths import SitePaths
from refusals.mkdocs_plugin.site_writer import SiteWriter
from refusals.mkdocs_plugin.theme_html import AgentLinks
from refusals.publish import static_files
from refusals.publish.outline import EntryPage
from refusals.publish.site_urls import Urls
from refusals.publish.templating import Templates


class SiteBuild:
    """One build of the site, in one language. The plugin makes it in `on_files`, and its later hooks call it."""

    def __init__(
        self, catalogs: Sequence[PreparedCatalog], files: Files, config: MkDocsConfig, paths: SitePaths
    ) -> None:
        self._files = files
        self._config = config
        self._paths = paths
        self._templates = _site_templates(config)
        self._mounts = [Mount(catalog, config, self._templates, paths.language_folder) for catalog in catalogs]
        # The keys of these three are source paths.
        self.catalog_pages: dict[str, CatalogPage] = {}
        self._mount_of_page: dict[str, Mount] = {}
        self._markdown_paths: dict[str, list[str]] = {}

    def add_files(self) -> list[Finding]:
        """Add our files to the site's. A catalog that collides with other files is left out, and reported."""
        for mount in self._mounts:
            mount.remove_catalog_sources(self._files)
        self._paths.reserve(self._files)
        ordinary_pages = self._files.documentation_pages()
        owners = dict(self._paths.owners)
        findings = self._drop_colliding_mounts(owners)
        for mount in self._mounts:
            self._add_mount(mount)
        self._plan_markdown_versions(ordinary_pages, owners)
        if "llms.txt" not in self._files.src_uris:
            self._files.append(DeferredFile.generated(self._config, "llms.txt", content=b""))
        self._add_assets()
        return findings

    def _drop_colliding_mounts(self, owners: dict[str, str]) -> list[Finding]:
        findings = []
        for mount in list(self._mounts):
            collisions = mount.claim_paths(owners)
            if collisions:
                findings += collisions
                self._mounts.remove(mount)
        return findings

    def _add_mount(self, mount: Mount) -> None:
        if not self._paths.is_free(f"{mount.built_folder}llms.txt"):
            mount.urls = Urls(mount.urls.root, "refusal/llms.txt")
        for path in (mount.urls.llms, static_files.FULL_TEXT):
            if mount.source_folder + path not in self._files.src_uris:
                mount.add_deferred_file(self._files, path)
        pages = mount.add_files(self._files)
        self.catalog_pages |= pages
        self._mount_of_page |= dict.fromkeys(pages, mount)
        if isinstance(self._config.nav, list):
            title = mount.catalog.settings.title if len(self._mounts) > 1 else None
            self._config.nav = navigation.with_catalog(self._config.nav, mount.catalog, mount.source_folder, title)

    def _plan_markdown_versions(self, ordinary_pages: Sequence[File], owners: dict[str, str]) -> None:
        # A Markdown version would give away the text of a page that mkdocs-encryptcontent locks.
        has_encryption_plugin = any("encrypt" in name for name in self._config.plugins)
        if has_encryption_plugin or self._paths.has_llms_plugin:
            return
        for file in ordinary_pages:
            # The page's own source is not copied, so its path is free.
            own_path = self._paths.language_folder + file.src_uri
            free_paths = [path for path in markdown_paths(file) if path == own_path or path.lower() not in owners]
            self._markdown_paths[file.src_uri] = free_paths

    def _add_assets(self) -> None:
        for path, content in static_files.asset_files().items():
            if path not in self._files.src_uris:
                self._files.append(File.generated(self._config, path, content=content))
            setting: list[Any] = self._config.extra_javascript
            if path.endswith(".css"):
                setting = self._config.extra_css
            if path not in map(str, setting):
                # First, so that the site's own style sheets override ours.
                setting.insert(0, path)

    def highlight_index(self, page: Page, *, active: bool) -> None:
        """While a catalog page that is not in the navigation is rendered, mark its index there as the current page."""
        planned = self.catalog_pages[page.file.src_uri].planned
        mount = self._mount_of_page[page.file.src_uri]
        family = planned.entry.family if isinstance(planned, EntryPage) else planned.family
        index = self._files.src_uris[f"{mount.source_folder}{family}/index.md"].page
        is_in_nav = page.parent or page.previous_page or page.next_page
        if index and index is not page and not is_in_nav:
            index.active = active

    def finish_page(self, html: str, page: Page) -> str:
        """Return a rendered page with the links by which agents find its Markdown version and llms.txt."""
        source = page.file.src_uri
        if source in self.catalog_pages:
            links = self._catalog_page_links(source)
            self.highlight_index(page, active=False)
            # MkDocs keeps every page until the build ends, and this text is no longer needed.
            page.content = ""
            page.markdown = ""
        else:
            links = self._ordinary_page_links(source)
        html = self.with_search_data(html, page.file.dest_uri)
        return theme_html.with_agent_links(html, page.file.dest_uri, links, self._templates)

    def with_search_data(self, html: str, built_path: str) -> str:
        """Return a rendered page whose search box recognizes the errors of every catalog."""
        return theme_html.with_search_data(html, built_path, self._mounts)

    def _catalog_page_links(self, source: str) -> AgentLinks:
        planned = self.catalog_pages[source].planned
        mount = self._mount_of_page[source]
        llms_txt = mount.built_folder + mount.urls.llms
        markdown = mount.built_folder + planned.markdown_path
        if isinstance(planned, EntryPage):
            json = f"{mount.built_folder}{planned.path}.json"
            return AgentLinks(llms_txt, markdown, json, planned.entry.id)
        return AgentLinks(llms_txt, markdown)

    def _ordinary_page_links(self, source: str) -> AgentLinks:
        paths = self._markdown_paths.get(source)
        if paths:
            return AgentLinks(self._paths.llms_txt, markdown=paths[0])
        return AgentLinks(self._paths.llms_txt)

    def finish_404_page(self, html: str) -> str:
        """Return the theme's 404 page with suggestions from every catalog."""
        return theme_html.with_suggestions(html, self._config.site_url, self._mounts, self._templates)

    def add_to_i18n_sitemap(self, sitemap_files: list[File]) -> None:
        """Add our pages to the sitemap of mkdocs-static-i18n, which lists only the pages that it saw."""
        for source, page in self.catalog_pages.items():
            if not page.is_copy:
                file = self._files.src_uris[source]
                # That sitemap asks each file for its translations.
                file.alternates = {}  # type: ignore[attr-defined]
                sitemap_files.append(file)

    def write_remaining_files(self) -> None:
        """Write the files that do not go through MkDocs. Raises `Problem` if a template has an error."""
        writer = SiteWriter(self._config, self._mounts, self._paths, self._templates)
        writer.write_all(self._files, self._markdown_paths)


def _site_templates(config: MkDocsConfig) -> Templates:
    if config.theme.custom_dir:
        return Templates([Path(config.theme.custom_dir, "refusals")])
    return Templates([])
