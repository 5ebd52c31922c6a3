"""Holds the state of one build of a site with its catalogs, from the list of files to the last file written."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.pages import Page
from msgspec import structs

from refusals.catalog.paths import page_path
from refusals.integrations.mkdocs import nav_setting, theme_html
from refusals.integrations.mkdocs.i18n import Languages
from refusals.integrations.mkdocs.mount import DeferredFile, Mount, PreparedCatalog
from refusals.integrations.mkdocs.page import CatalogPage
from refusals.integrations.mkdocs.page_markdown import AgentPaths, is_hidden, markdown_paths
from refusals.integrations.mkdocs.prefetch import Prefetcher
from refusals.integrations.mkdocs.serve_errors import ErrorNotices
from refusals.integrations.mkdocs.site_paths import SitePaths
from refusals.integrations.mkdocs.site_writer import SiteWriter
from refusals.integrations.mkdocs.theme_html import AgentLinks
from refusals.model.diagnostics import Finding
from refusals.render import static_files
from refusals.render.html.templating import Templates
from refusals.render.outline import EntryPage
from refusals.render.site_urls import FULL_TEXT, MOVED_LLMS


class _PageKey(NamedTuple):
    """All that our HTML for a page depends on. Another plugin may still change `edit_url`."""

    source: str
    edit_url: str | None


class SiteBuild:
    """One build of the site, in one language. The plugin calls the methods in the order in which they stand.

    The pages are added twice: early, for other plugins to find, and again when those have made their changes.
    """

    def __init__(
        self, catalogs: Sequence[PreparedCatalog], config: MkDocsConfig, languages: Languages | None, *, dirty: bool
    ) -> None:
        self.languages = languages
        self._config = config
        self._paths = SitePaths(config, languages.folder if languages else "", dirty=dirty)
        self._templates = _site_templates(config)
        self._mounts = [Mount(catalog, config, self._templates, self._paths.language_folder) for catalog in catalogs]
        # A user's template may be what is wrong, so the notices use ours.
        self.notices = ErrorNotices(urlsplit(config.site_url or "").path.rstrip("/") + "/", Templates())
        # `add_files` replaces these two.
        self._files = Files([])
        self._agent_paths = AgentPaths(self._files)
        # The owners of the built paths, the catalogs included.
        self._owners: dict[str, str] = {}
        # The keys of these two are source paths.
        self.catalog_pages: dict[str, CatalogPage] = {}
        self._mount_of_page: dict[str, Mount] = {}
        self._page_parts = Prefetcher(self._render_parts)
        self._writer: SiteWriter | None = None

    def add_early_pages(self, files: Files, *, shows_drafts: bool) -> None:
        """Add the catalogs' pages, so that the patterns and paths in other plugins' options can name them."""
        for mount in self._mounts:
            mount.remove_catalog_sources(files)
        for mount in self._mounts:
            mount.leave_out_excluded_entries(shows_drafts=shows_drafts)
            mount.add_early_pages(files)
            if isinstance(self._config.nav, list):
                self._config.nav = nav_setting.expand_folders(self._config.nav, mount)

    def hide_pages_from_i18n(self, files: Files) -> None:
        """Take the early pages out, if mkdocs-static-i18n is about to run."""
        if self.languages:
            for mount in self._mounts:
                self.languages.add_stand_ins(files, mount.withdraw_early_pages(files))

    def add_files(self, files: Files) -> list[Finding]:
        """Add all our files to the site's. A catalog that collides with other files is left out, and reported."""
        self._files = files
        self._agent_paths = AgentPaths(files)
        if self.languages:
            self.languages.remove_stand_ins(files)
        for mount in self._mounts:
            mount.withdraw_early_pages(files)
        self._paths.reserve(files)
        self._owners = dict(self._paths.owners)
        all_mounts = list(self._mounts)
        findings = self._drop_colliding_mounts()
        for mount in self._mounts:
            self._add_mount(mount)
        for mount in all_mounts:
            if mount in self._mounts:
                self._place_errors(mount)
            else:
                self._replace_with_error_pages(mount)
        if "llms.txt" not in files.src_uris:
            files.append(DeferredFile.generated(self._config, "llms.txt", content=b""))
        self._add_assets()
        return findings

    def _drop_colliding_mounts(self) -> list[Finding]:
        findings = []
        for mount in list(self._mounts):
            collisions = mount.claim_paths(self._owners)
            if collisions:
                findings += collisions
                self._mounts.remove(mount)
        return findings

    def _replace_with_error_pages(self, mount: Mount) -> None:
        for errors in mount.errors.values():
            self.notices.add_to_every_page(errors)
        for entry in mount.catalog.entries.values():
            path = page_path(entry)
            is_free = self._paths.is_free(f"{mount.built_folder}{path}/index.html")
            if is_free and mount.source_of(entry) not in self._files.src_uris:
                mount.add_error_page(self._files, path)

    def _add_mount(self, mount: Mount) -> None:
        if not self._paths.is_free(f"{mount.built_folder}llms.txt"):
            mount.urls = structs.replace(mount.urls, llms=MOVED_LLMS)
        for path in (mount.urls.llms, FULL_TEXT):
            if mount.source_folder + path not in self._files.src_uris:
                mount.add_deferred_file(self._files, path)
        pages = mount.add_files(self._files)
        self.catalog_pages |= pages
        self._mount_of_page |= dict.fromkeys(pages, mount)
        for source, page in pages.items():
            self._agent_paths.of_catalog_pages[source] = mount.built_folder + page.planned.markdown_path
            if self.languages:
                self.languages.link_translations(self._files.src_uris[source])
        if isinstance(self._config.nav, list):
            title = mount.catalog.settings.title if len(self._mounts) > 1 else None
            self._config.nav = nav_setting.complete(self._config.nav, mount, title)

    def _place_errors(self, mount: Mount) -> None:
        """Give each error to the page of its entry, or else to every page."""
        for path, errors in mount.errors.items():
            if path is None:
                self.notices.add_to_every_page(errors)
                continue
            file = self._files.src_uris.get(f"{mount.source_folder}{path}.md")
            if file is None:
                file = mount.add_error_page(self._files, path)
            if file.inclusion is InclusionLevel.EXCLUDED:
                self.notices.add_to_every_page(errors)
            else:
                self.notices.add_to_page(file.url, errors)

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

    def prefetch_pages(self) -> None:
        """Start to render our HTML on another core, once MkDocs has made a `Page` for each file."""
        for mount in self._mounts:
            mount.content.prepare_for_fork()
        keys = []
        for file in self._files.documentation_pages():
            if file.src_uri in self.catalog_pages and file.page:
                keys.append(_PageKey(file.src_uri, file.page.edit_url))
        self._page_parts.start(keys)

    def _render_parts(self, key: _PageKey) -> list[str]:
        return self.catalog_pages[key.source].render_parts(key.edit_url)

    def markdown_of(self, page: Page) -> str:
        """Return the Markdown of a catalog page. Raises `Problem` if a template has an error."""
        source = page.file.src_uri
        catalog_page = self.catalog_pages[source]
        catalog_page.set_metadata(page)
        if self._paths.has_encrypting_plugin:
            # It is the entry's message, and a theme puts it in the page's <head>, which stays readable.
            del page.meta["description"]
        return catalog_page.to_markdown(self._page_parts.get(_PageKey(source, page.edit_url)))

    def content_until_rendered(self, page: Page, html: str) -> str:
        """Return what a catalog page holds until the theme renders it: only the text for the search, if possible."""
        # To give the page its HTML back would undo the encryption.
        if self._paths.has_encrypting_plugin:
            return html
        return self.catalog_pages[page.file.src_uri].swap_for_search_text(html)

    def plan_markdown_versions(self) -> None:
        """Choose the paths of the ordinary pages' Markdown versions, once no plugin will add or move a page."""
        if self._paths.has_encrypting_plugin or self._paths.has_llms_plugin:
            return
        for file in self._files.documentation_pages():
            if file.src_uri in self.catalog_pages or (file.page and is_hidden(file.page)):
                continue
            # The page's own source is not copied, so its path is free.
            own_path = self._paths.language_folder + file.src_uri
            paths = [path for path in markdown_paths(file) if path == own_path or path.lower() not in self._owners]
            self._agent_paths.of_ordinary_pages[file.src_uri] = paths

    def prefetch_remaining_files(self) -> None:
        """Start to render the files that do not go through MkDocs, while the theme renders the pages."""
        self._page_parts.close()
        self._writer = SiteWriter(self._config, self._mounts, self._paths, self._agent_paths, self._templates)
        self._writer.prefetch_entries()

    def remove_built_pages(self) -> None:
        """Make a dirty build render every page again, and not only those whose source has changed."""
        for file in self._files.documentation_pages(inclusion=InclusionLevel.is_in_serve):
            Path(file.abs_dest_path).unlink(missing_ok=True)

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
            assert self._writer
            self._writer.entry_outputs.keep_working()
        else:
            self._drop_markdown_version_if_hidden(page, html)
            links = self._ordinary_page_links(source)
        html = self.notices.insert(html, page.url)
        html = self.with_search_data(html, page.file.dest_uri)
        return theme_html.with_agent_links(html, page.file.dest_uri, links, self._templates)

    def _drop_markdown_version_if_hidden(self, page: Page, html: str) -> None:
        """A theme may mark a page `noindex`, which shows only now."""
        if page.file.src_uri in self._agent_paths.of_ordinary_pages and is_hidden(page, html):
            del self._agent_paths.of_ordinary_pages[page.file.src_uri]
            assert self._writer
            # What was rendered ahead may link to it.
            self._writer.entry_outputs.close()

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
        paths = self._agent_paths.of_ordinary_pages.get(source)
        if paths:
            return AgentLinks(self._paths.llms_txt, markdown=paths[0])
        return AgentLinks(self._paths.llms_txt)

    def finish_404_page(self, html: str) -> str:
        """Return the theme's 404 page with suggestions from every catalog."""
        html = theme_html.with_suggestions(html, self._config.site_url, self._mounts, self._templates)
        return self.notices.insert(html, None)

    def add_to_i18n_sitemap(self, listed: dict[str, list[File]]) -> None:
        """Add our pages to the sitemap of mkdocs-static-i18n, which lists only the pages that it saw."""
        if self.languages:
            sources = [source for source, page in self.catalog_pages.items() if not page.is_copy]
            self.languages.add_to_sitemap(listed, [self._files.src_uris[source] for source in sources])

    def write_remaining_files(self) -> None:
        """Write the files that do not go through MkDocs. Raises `Problem` if a template has an error."""
        assert self._writer
        self._writer.write_all(self._files)

    def close(self) -> None:
        """Stop what still works on another core."""
        self._page_parts.close()
        if self._writer:
            self._writer.entry_outputs.close()


def _site_templates(config: MkDocsConfig) -> Templates:
    if config.theme.custom_dir:
        return Templates([Path(config.theme.custom_dir, "refusals")])
    return Templates([])
