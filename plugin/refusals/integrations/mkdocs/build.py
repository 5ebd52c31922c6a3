"""Holds the state of one build of a site with its catalogs, from the list of files to the last file written."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from markdown import Markdown
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure import StructureItem
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.nav import Navigation, Section
from mkdocs.structure.pages import Page

from refusals.catalog.model import Entry
from refusals.catalog.paths import page_path
from refusals.catalog.user_files import shown_path
from refusals.integrations import theme_html
from refusals.integrations.mkdocs.i18n import Languages
from refusals.integrations.mkdocs.mount import DeferredFile, Mount
from refusals.integrations.mkdocs.page import CatalogPage
from refusals.integrations.prefetch import Prefetcher
from refusals.integrations.site_catalog import SiteCatalog
from refusals.integrations.site_paths import SitePaths, is_hidden
from refusals.integrations.site_writer import OrdinaryPage, Site, SiteWriter
from refusals.integrations.theme_html import AgentLinks, ErrorNotices
from refusals.model.diagnostics import Finding
from refusals.render import outline, static_files
from refusals.render.html.templating import Templates
from refusals.render.outline import FAMILIES, EntryPage
from refusals.render.site_urls import FULL_TEXT

_SNIPPETS_EXTENSION = "pymdownx.snippets"
# Every snippet marker, such as --8<--, holds this.
_SNIPPET_MARK = "8<"


class _PageKey(NamedTuple):
    """All that our HTML for a page depends on. Another plugin may still change `edit_url`."""

    source: str
    edit_url: str | None


class SiteBuild:
    """One build of the site, in one language. The plugin calls the methods in the order in which they stand.

    The pages are added twice: early, for other plugins to find, and again when those have made their changes.
    """

    def __init__(
        self, catalogs: Sequence[SiteCatalog], config: MkDocsConfig, languages: Languages | None, *, dirty: bool
    ) -> None:
        self._languages = languages
        self._config = config
        # A hook is a module, and has no options.
        plugins = {name: getattr(plugin, "config", {}) for name, plugin in config.plugins.items()}
        language_folder = languages.folder if languages else ""
        self._paths = SitePaths(config.site_dir, plugins, self._built_path, language_folder, dirty=dirty)
        custom_dir = config.theme.custom_dir
        self._templates = Templates([Path(custom_dir, "refusals")] if custom_dir else [])
        self._mounts = [Mount(catalog, config, self._templates, self._paths.language_folder) for catalog in catalogs]
        self.notices = ErrorNotices(theme_html.root_path(config.site_url))
        # `add_files` replaces it.
        self._files = Files([])
        # The keys of these two are source paths.
        self.catalog_pages: dict[str, CatalogPage] = {}
        self._mount_of_page: dict[str, Mount] = {}
        self._page_parts = Prefetcher(self._render_parts)
        self._writer: SiteWriter | None = None

    def _built_path(self, source: str) -> str | None:
        file = self._files.get_file_from_path(source)
        return file.dest_uri if file else None

    def add_early_pages(self, files: Files, *, shows_drafts: bool) -> None:
        """Add the catalogs' pages, so that the patterns and paths in other plugins' options can name them."""
        for mount in self._mounts:
            mount.remove_catalog_sources(files)
        for mount in self._mounts:
            mount.leave_out_excluded_entries(shows_drafts=shows_drafts)
            mount.add_early_pages(files)
            if isinstance(self._config.nav, list):
                self._config.nav = mount.nav.expand_folders(self._config.nav)

    def hide_pages_from_i18n(self, files: Files) -> None:
        """Take the early pages out, if mkdocs-static-i18n is about to run."""
        if self._languages:
            for mount in self._mounts:
                self._languages.add_stand_ins(files, mount.withdraw_early_pages(files))

    def add_files(self, files: Files) -> list[Finding]:
        """Add all our files to the site's. A catalog that collides with other files is left out, and reported."""
        self._files = files
        if self._languages:
            self._languages.remove_stand_ins(files)
        for mount in self._mounts:
            mount.withdraw_early_pages(files)
        for file in files:
            if file.inclusion is not InclusionLevel.EXCLUDED:
                self._paths.reserve([file.dest_uri, self._paths.language_folder + file.src_uri], _describe_owner(file))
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
            collisions = mount.claim_paths(self._paths.owners_with_catalogs)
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
        mount.give_way_to_llms_txt(self._paths)
        for path in (mount.urls.llms, FULL_TEXT):
            if mount.source_folder + path not in self._files.src_uris:
                mount.add_deferred_file(self._files, path)
        pages = mount.add_files(self._files)
        self.catalog_pages |= pages
        self._mount_of_page |= dict.fromkeys(pages, mount)
        for source, page in pages.items():
            self._paths.markdown_of_catalog_pages[source] = mount.built_folder + page.planned.markdown_path
            if self._languages:
                self._languages.link_translations(self._files.src_uris[source])
        if isinstance(self._config.nav, list):
            title = mount.catalog.settings.title if len(self._mounts) > 1 else None
            self._config.nav = mount.nav.complete(self._config.nav, title, mount.removed_sources)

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

    def arrange_nav(self, nav: Navigation, *, user_wrote_nav: bool) -> None:
        """Give our sections their proper titles and order, if mkdocs.yml does not name them."""
        if not user_wrote_nav:
            _rename_sections(nav.items, self.catalog_pages)
        # A plugin that has made the navigation has chosen its order too.
        if self._config.nav is None:
            _sort_pages(nav, self.catalog_pages)
        if self._languages:
            self._languages.keep_in_nav(nav, self.catalog_pages)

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

    def plan_remaining_files(self) -> None:
        """Plan the files that do not go through MkDocs, and start to render them while the theme renders the pages."""
        self._page_parts.close()
        for file in self._files.documentation_pages():
            if file.src_uri not in self.catalog_pages and not (file.page and is_hidden(file.page.meta)):
                self._paths.plan_markdown_version(file.src_uri, file.dest_uri)
        site = Site(self._config.site_name, self._config.site_description, self._config.site_url)
        self._writer = SiteWriter(site, self._mounts, self._paths, self._templates)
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
            links = self._mount_of_page[source].agent_links(self.catalog_pages[source].planned)
            self.highlight_index(page, active=False)
            # MkDocs keeps every page until the build ends, and this text is no longer needed.
            page.content = ""
            page.markdown = ""
            assert self._writer
            self._writer.prefetcher.keep_working()
        else:
            # A theme may mark a page `noindex`, which shows only now.
            if is_hidden(page.meta, html):
                self._paths.markdown_of_ordinary_pages.pop(source, None)
            versions = self._paths.markdown_of_ordinary_pages.get(source)
            links = AgentLinks(self._paths.llms_txt, markdown=versions[0] if versions else None)
        html = self.notices.insert(html, page.url)
        html = self.with_search_data(html, page.file.dest_uri)
        return theme_html.with_agent_links(html, page.file.dest_uri, links, self._templates)

    def with_search_data(self, html: str, built_path: str) -> str:
        """Return a rendered page whose search box recognizes the errors of every catalog."""
        return theme_html.with_search_data(html, built_path, [mount.built_folder for mount in self._mounts])

    def finish_404_page(self, html: str) -> str:
        """Return the theme's 404 page with suggestions from every catalog."""
        titles = {mount.built_folder: mount.catalog.settings.title for mount in self._mounts}
        html = theme_html.with_suggestions(html, theme_html.root_path(self._config.site_url), titles, self._templates)
        return self.notices.insert(html, None)

    def add_to_i18n_sitemap(self, listed: dict[str, list[File]]) -> None:
        """Add our pages to the sitemap of mkdocs-static-i18n, which lists only the pages that it saw."""
        if self._languages:
            sources = [source for source, page in self.catalog_pages.items() if not page.is_copy]
            self._languages.add_to_sitemap(listed, [self._files.src_uris[source] for source in sources])

    def write_remaining_files(self) -> None:
        """Write the files that do not go through MkDocs. Raises `Problem` if a template has an error."""
        assert self._writer
        pages = {}
        for source in self._paths.markdown_of_ordinary_pages:
            file = self._files.src_uris.get(source)
            if file and file.page:
                pages[source] = _ordinary_page(file.page, self._config)
        self._writer.write_all(pages)

    def close(self) -> None:
        """Stop what still works on another core."""
        self._page_parts.close()
        if self._writer:
            self._writer.prefetcher.close()


def _describe_owner(file: File) -> str:
    if file.abs_src_path:
        return shown_path(Path(file.abs_src_path))
    return f"{file.src_uri} of another plugin"


def _ordinary_page(page: Page, config: MkDocsConfig) -> OrdinaryPage:
    return OrdinaryPage(
        source=page.file.src_uri,
        built_path=page.file.dest_uri,
        title=str(page.title or page.file.name),
        description=str(page.meta.get("description") or ""),
        markdown=page.markdown and _with_snippets(page.markdown, config),
        posts=[post.file.src_uri for post in getattr(page, "posts", ())],
    )


def _with_snippets(text: str, config: MkDocsConfig) -> str:
    if _SNIPPET_MARK not in text or _SNIPPETS_EXTENSION not in config.markdown_extensions:
        return text
    options = config.mdx_configs.get(_SNIPPETS_EXTENSION, {})
    markdown = Markdown(extensions=[_SNIPPETS_EXTENSION], extension_configs={_SNIPPETS_EXTENSION: options})
    return "\n".join(markdown.preprocessors["snippet"].run(text.split("\n")))


def _rename_sections(items: Iterable[StructureItem], catalog_sources: Container[str]) -> None:
    """Change the title that MkDocs gives a section from the name of our folder: "Refusal" to "Refusals"."""
    for item in items:
        if not isinstance(item, Section):
            continue
        _rename_sections(item.children, catalog_sources)
        if any(isinstance(child, Page) and child.file.src_uri in catalog_sources for child in item.children):
            item.title = FAMILIES.get(item.title.lower(), item.title)


def _sort_pages(nav: Navigation, catalog_pages: Mapping[str, CatalogPage]) -> None:
    """Sort the entries so that E9 comes before E10."""
    entries = {}
    for source, page in catalog_pages.items():
        if isinstance(page.planned, EntryPage):
            entries[source] = page.planned.entry
    _sort_entries(nav.items, entries)
    nav.pages = list(_pages_in(nav.items))
    for before, current, after in zip([None, *nav.pages], nav.pages, [*nav.pages[1:], None], strict=False):
        current.previous_page = before
        current.next_page = after


def _sort_entries(items: list[Any], entries: Mapping[str, Entry]) -> None:
    """Sort the entries of each section among themselves. Other pages keep their places."""
    places = []
    for place, item in enumerate(items):
        if isinstance(item, Section):
            _sort_entries(item.children, entries)
        elif isinstance(item, Page) and item.file.src_uri in entries:
            places.append(place)
    pages = [items[place] for place in places]
    sources = [page.file.src_uri for page in pages]
    # MkDocs sorts by file name. Any other order was chosen by another plugin.
    if sources != sorted(sources):
        return
    pages.sort(key=lambda page: outline.sort_key(entries[page.file.src_uri]))
    for place, page in zip(places, pages, strict=True):
        items[place] = page


def _pages_in(items: Iterable[StructureItem]) -> Iterator[Page]:
    for item in items:
        if isinstance(item, Section):
            yield from _pages_in(item.children)
        elif isinstance(item, Page):
            yield item
