"""One build of a site with Zensical: stages it, runs Zensical, and writes the result with our parts added."""

import contextlib
import re
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from refusals.catalog.user_files import read_text, shown_path
from refusals.integrations import theme_html
from refusals.integrations.export.target_site import edit_urls_in
from refusals.integrations.nav_setting import is_in_automatic_nav
from refusals.integrations.placed_catalog import PlacedCatalog
from refusals.integrations.prefetch import Prefetcher
from refusals.integrations.site_catalog import SiteCatalog
from refusals.integrations.site_paths import SitePaths, is_hidden
from refusals.integrations.site_writer import OrdinaryPage, Site, SiteWriter
from refusals.integrations.theme_html import AgentLinks, ErrorNotices
from refusals.integrations.zensical import nav
from refusals.integrations.zensical.extension import SAVED_PAGE
from refusals.integrations.zensical.pages import StagedPage, saved_page, usual_built_path, with_staged_links
from refusals.integrations.zensical.project import Project
from refusals.integrations.zensical.stage import Stage, files_under, user_sources
from refusals.model.diagnostics import Problem
from refusals.render import outline, static_files
from refusals.render.html.pages import Renderer
from refusals.render.html.templating import Templates
from refusals.render.outline import EntryPage

_SITEMAP_ITEM = re.compile(r"\s*<url>\s*<loc>(?P<url>[^<]*)</loc>.*?</url>", re.DOTALL)


class SiteBuild:
    """Builds the site into `site_dir`, by way of `stage_folder`. The methods raise `Problem` and `ZensicalFailed`."""

    def __init__(self, project: Project, catalogs: Sequence[SiteCatalog], stage_folder: Path, site_dir: Path) -> None:
        self._project = project
        self._stage = Stage(stage_folder, project)
        self._site_dir = site_dir
        self._directory_urls: bool = project.settings["use_directory_urls"]
        self._catalogs = [PlacedCatalog(one, project.site_url, directory_urls=self._directory_urls) for one in catalogs]
        custom_dir = project.settings["theme"]["custom_dir"]
        self._templates = Templates([project.folder / custom_dir / "refusals"] if custom_dir else [])
        self._notices = ErrorNotices(theme_html.root_path(project.site_url))
        self._sources = [source for source in user_sources(project) if self._is_published(source)]
        # What each source is built to, and our pages by what they are built to.
        self._built_paths: dict[str, str] = {}
        self._pages: dict[str, StagedPage] = {}
        self._paths = SitePaths(str(site_dir), project.plugins, self._built_paths.get)

    def _is_published(self, source: str) -> bool:
        return not any(placed.has_file(str(self._project.docs_dir / source)) for placed in self._catalogs)

    def run(self, *, strict: bool) -> str:
        """Build the site, and return what Zensical printed. If that fails, `site_dir` stays as it was."""
        self._leave_out(self._project.excludes)
        self._claim_paths()
        while True:
            self._stage_site()
            with self._writer() as writer:
                output = self._stage.build(strict=strict)
                # A plugin of Zensical's may have excluded more, and then no page or file may tell of those entries.
                built = set(files_under(self._stage.site_dir))
                missing = {page.source for path, page in self._pages.items() if path not in built}
                if not self._leave_out(missing.__contains__):
                    writer.write_all(self._write_pages(built))
                    return output

    def _leave_out(self, is_excluded: Callable[[str], bool]) -> bool:
        """Take out the entries whose sources these are, and tell whether there were any."""
        has_changed = False
        for placed in self._catalogs:
            ids = {id for id, entry in placed.catalog.entries.items() if is_excluded(placed.source_of(entry))}
            placed.leave_out(ids)
            has_changed |= bool(ids)
        return has_changed

    def _claim_paths(self) -> None:
        for source in self._sources:
            if not self._project.excludes(source):
                self._built_paths[source] = usual_built_path(source, directory_urls=self._directory_urls)
                self._paths.reserve([source, self._built_paths[source]], shown_path(self._project.docs_dir / source))
        collisions = []
        for placed in self._catalogs:
            collisions += placed.claim_paths(self._paths.owners_with_catalogs)
            placed.give_way_to_llms_txt(self._paths)
        if collisions:
            raise Problem(*collisions)

    def _stage_site(self) -> None:
        self._pages = {page.built_path: page for placed in self._catalogs for page in self._pages_of(placed)}
        staged_sources = {page.source: page.staged_source for page in self._pages.values()}
        files: dict[str, bytes | Path] = dict(static_files.asset_files())
        for source in self._sources:
            files[source] = file = self._project.docs_dir / source
            if source.endswith(".md") and not self._directory_urls:
                files[source] = with_staged_links(read_text(file, source), source, staged_sources).encode()
        rendered: Prefetcher[str, tuple[bytes, list[str]]] = Prefetcher(lambda path: self._pages[path].render())
        with contextlib.closing(rendered):
            rendered.start(list(self._pages))
            for path, page in self._pages.items():
                files[page.staged_source], page.html_parts = rendered.get(path)
        error_pages = self._place_errors(files.keys())
        files |= dict.fromkeys(error_pages, self._templates.render("load_errors.html").encode())
        self._stage.write_docs(files)
        globs = [f"{placed.source_folder}{family}/*" for placed in self._catalogs for family in outline.FAMILIES]
        copies = [page.staged_source for page in self._pages.values() if not outline.is_in_sitemap(page.planned)]
        self._stage.write_config(self._changed_settings(staged_sources, error_pages), globs + copies)

    def _pages_of(self, placed: PlacedCatalog) -> Iterator[StagedPage]:
        placed.content.prepare_for_fork()
        nested = not self._directory_urls
        renderer = Renderer(placed.content, self._templates, nested=nested, index_file=placed.urls.index_file)
        edit_urls = edit_urls_in(placed.catalog, self._project.settings, self._project.docs_dir)
        for page in outline.pages(placed.catalog):
            edit_url = edit_urls.get(page.entry.id) if isinstance(page, EntryPage) else None
            yield StagedPage(placed, renderer, page, edit_url)

    def _place_errors(self, sources: Collection[str]) -> list[str]:
        """Give each error to its entry's page, or else to every page. Return the sources of the pages to add for it."""
        added = []
        for placed in self._catalogs:
            for path, errors in placed.errors.items():
                source = f"{placed.source_folder}{path}.md"
                if path is None or self._project.excludes(source):
                    self._notices.add_to_every_page(errors)
                    continue
                self._notices.add_to_page(f"{placed.built_folder}{path}/", errors)
                if not self._directory_urls:
                    source = f"{placed.source_folder}{path}/index.md"
                if source not in sources:
                    added.append(source)
        return added

    def _changed_settings(self, staged_sources: dict[str, str], error_pages: list[str]) -> dict[str, Any]:
        settings = self._project.settings
        changes: dict[str, Any] = {}
        for asset in static_files.asset_files():
            name = "extra_css" if asset.endswith(".css") else "extra_javascript"
            # First, so that the site's own style sheets override ours.
            changes[name] = [asset, *settings[name]]
        unlisted = list(error_pages)
        titles = {}
        for page in self._pages.values():
            if not is_in_automatic_nav(page.placed.catalog, page.planned):
                unlisted.append(page.staged_source)
            if isinstance(page.planned, EntryPage):
                titles[page.source] = escape(page.planned.nav_title)
        own_sources = [source for source in self._sources if not self._project.excludes(source)]
        items = nav.nav_with_catalogs(self._project, self._catalogs, own_sources)
        if items is None:
            changes["not_in_nav"] = "\n/".join([settings["not_in_nav"] or "", *unlisted])
        else:
            changes["nav"] = nav.as_staged(items, titles, staged_sources)
        # A pattern such as refusal/*.md leaves out entries, and not the indexes.
        kept = [page.staged_source for page in self._pages.values() if self._project.excludes(page.staged_source)]
        for name in ("exclude_docs", "draft_docs"):
            changes[name] = "\n!/".join([settings[name] or "", *kept])
        if self._project.shows_drafts:
            changes |= {"draft_docs": "", "site_url": self._project.site_url, "strict": False}
        return changes

    @contextlib.contextmanager
    def _writer(self) -> Iterator[SiteWriter]:
        """Yield what writes our other files. It starts to render them on another core."""
        for page in self._pages.values():
            for source in (page.source, page.staged_source):
                self._built_paths[source] = page.built_path
                self._paths.markdown_of_catalog_pages[source] = page.placed.built_folder + page.planned.markdown_path
        for placed in self._catalogs:
            paths = [path for path, _ in static_files.claimed(placed.catalog) if not path.endswith((".md", ".html"))]
            for path in (*paths, placed.urls.llms, placed.urls.full_text):
                self._built_paths[placed.source_folder + path] = placed.built_folder + path
        settings = self._project.settings
        site = Site(settings["site_name"], settings["site_description"], self._project.site_url)
        writer = SiteWriter(site, self._catalogs, self._paths, self._templates)
        with contextlib.closing(writer.prefetcher):
            writer.prefetch_entries()
            yield writer

    def _write_pages(self, built_paths: Iterable[str]) -> dict[str, OrdinaryPage]:
        """Copy what Zensical has built into `site_dir`. Return the user's pages that are not hidden, by source."""
        _empty(self._site_dir)
        ordinary_pages: dict[str, OrdinaryPage] = {}
        for path in built_paths:
            built = self._stage.site_dir / path
            target = self._site_dir / path
            target.parent.mkdir(parents=True, exist_ok=True)
            # An HTML file of the user's is copied as it is.
            if path.endswith(".html") and path not in self._built_paths:
                target.write_bytes(self._finished(built.read_text("utf-8"), path, ordinary_pages).encode())
            elif path == "sitemap.xml":
                target.write_text(_SITEMAP_ITEM.sub(self._sitemap_item, built.read_text("utf-8")), "utf-8")
            else:
                shutil.copyfile(built, target)
        versions = self._paths.markdown_of_ordinary_pages
        # In the order in which llms.txt lists them.
        for source in sorted(versions, key=nav.page_order):
            versions[source] = versions.pop(source)
        return ordinary_pages

    def _finished(self, html: str, path: str, ordinary_pages: dict[str, OrdinaryPage]) -> str:
        """Return a built page with our parts. If it is the user's, and not hidden, add it to `ordinary_pages`."""
        if path == "404.html":
            titles = {placed.built_folder: placed.catalog.settings.title for placed in self._catalogs}
            root = theme_html.root_path(self._project.site_url)
            return self._notices.insert(theme_html.with_suggestions(html, root, titles, self._templates), None)
        links = AgentLinks(self._paths.llms_txt)
        if path in self._pages:
            page = self._pages[path]
            html = page.finish(html)
            links = page.placed.agent_links(page.planned)
        elif saved := saved_page(html, path, self._stage.saved_pages):
            source = saved.page.source
            self._built_paths[source] = path
            if not is_hidden(saved.meta, html):
                self._paths.plan_markdown_version(source, path)
                ordinary_pages[source] = saved.page
            versions = self._paths.markdown_of_ordinary_pages.get(source)
            links = AgentLinks(self._paths.llms_txt, markdown=versions[0] if versions else None)
        html = self._notices.insert(SAVED_PAGE.sub("", html), path.removesuffix("index.html"))
        html = theme_html.with_search_data(html, path, [placed.built_folder for placed in self._catalogs])
        return theme_html.with_agent_links(html, path, links, self._templates)

    def _sitemap_item(self, item: re.Match[str]) -> str:
        path = unquote(item["url"].removeprefix(self._project.site_url or "")).removesuffix("index.html")
        page = self._pages.get(f"{path}index.html")
        if page and not outline.is_in_sitemap(page.planned):
            return ""
        return item[0]


def _empty(site_dir: Path) -> None:
    """Hidden files stay, because one may be the repository that the site is deployed from."""
    for path in site_dir.glob("[!.]*"):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
