"""Writes the files that do not go through the generator: Markdown, text and JSON versions, redirects and llms.txt."""

import logging
import os
import posixpath
from collections.abc import Mapping, Sequence
from html import unescape
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from msgspec import structs

from refusals.catalog.markdown_scanner import rewrite_links
from refusals.catalog.paths import page_path
from refusals.catalog.prose import without_comments
from refusals.catalog.user_files import unwritable
from refusals.integrations.placed_catalog import PlacedCatalog
from refusals.integrations.prefetch import Prefetcher
from refusals.integrations.site_paths import SitePaths, markdown_paths
from refusals.render import static_files
from refusals.render.html.templating import Templates
from refusals.render.markdown import llms
from refusals.render.markdown.commonmark import escape_text
from refusals.render.markdown.conversion import to_commonmark
from refusals.render.markdown.entries import llms_txt_link_line
from refusals.render.site_urls import FULL_TEXT, MOVED_FULL_TEXT, Urls, is_external
from refusals.render.static_files import EntryOutput, EntryRenderer

log = logging.getLogger("mkdocs.plugins.refusals")

# An attribute of the title in entry.html. A page that still has it can be read by anyone.
_MARK_OF_TITLE = b"data-refusals-id"


class Site(NamedTuple):
    """What the generator's settings say of the site."""

    name: str
    description: str | None
    url: str | None


class OrdinaryPage(NamedTuple):
    """A page that the user wrote, as the generator has read it."""

    source: str
    built_path: str
    # As HTML.
    title: str
    description: str
    # With its snippets, and as other plugins left it. A dirty build does not read the pages that have not changed.
    markdown: str | None
    # The sources of the posts that the theme lists on a blog's index or archive.
    posts: Sequence[str] = ()


class _EntryKey(NamedTuple):
    # The `source_folder` of the entry's catalog.
    folder: str
    id: str


class _RenderedEntry(NamedTuple):
    output: EntryOutput
    # Where each file of the site that it links to was at that time, by the file's source path.
    link_targets: dict[str, str | None]


class SiteWriter:
    """Writes into `site_dir` after the generator has built the pages, and leaves other owners' files alone."""

    def __init__(self, site: Site, mounts: Sequence[PlacedCatalog], paths: SitePaths, templates: Templates) -> None:
        self._site = site
        self._mounts = mounts
        self._paths = paths
        self._templates = templates
        self._urls = Urls(_site_root(site, mounts), paths.llms_txt)
        self._folders_made: set[str] = set()
        self._entry_renderers = {}
        for mount in mounts:
            renderer = EntryRenderer(mount.content, templates, self._entry_urls(mount))
            self._entry_renderers[mount.source_folder] = renderer
        self._link_targets: dict[str, str | None] = {}
        self.prefetcher = Prefetcher(self._render_entry)

    def prefetch_entries(self) -> None:
        """Start to render the entries' files on another core. They are written last, over those of other plugins."""
        keys = [_EntryKey(mount.source_folder, id) for mount in self._mounts for id in mount.catalog.entries]
        self.prefetcher.start(keys)

    def _render_entry(self, key: _EntryKey) -> _RenderedEntry:
        self._link_targets = {}
        output = self._entry_renderers[key.folder].render(key.id)
        return _RenderedEntry(output, self._link_targets)

    def _entry_output(self, key: _EntryKey) -> EntryOutput:
        rendered = self.prefetcher.get(key)
        # Since it was rendered, a plugin may have moved a file, or the theme may have hidden a page.
        if any(self._paths.for_agents(source) != path for source, path in rendered.link_targets.items()):
            rendered = self._render_entry(key)
        return rendered.output

    def write_all(self, pages: Mapping[str, OrdinaryPage]) -> None:
        """Write every file. `pages` has the ordinary pages, by their sources."""
        page_links = []
        for source, paths in self._paths.markdown_of_ordinary_pages.items():
            if source not in pages:
                continue
            self._write_page_markdown(pages[source], pages, paths)
            # In a dirty build, only the missing file shows that a page which was not read is hidden.
            if paths and os.path.exists(os.path.join(self._paths.site_dir, paths[0])):
                page_links.append(self._page_link(pages[source], paths[0]))

        readable = [mount for mount in self._mounts if not self._is_encrypted(mount)]
        # The llms.txt at the site's root lists these too. A catalog with no prefix writes that file, if there is one.
        prefixed = [mount for mount in readable if mount.source_folder]
        site_lists: llms.Lists = {"Catalogs": [_catalog_link(mount) for mount in prefixed], "Pages": page_links}
        for mount in readable:
            self._write_catalog(mount, None if mount.source_folder else site_lists)
        if len(prefixed) == len(readable):
            self._write_site_llms_txt(site_lists)
        for mount in self._mounts:
            self._write_home_page(mount)

    def _is_encrypted(self, mount: PlacedCatalog) -> bool:
        """Tell whether a plugin has locked any of the catalog's pages. Our other files would give its text away."""
        if not self._paths.has_encrypting_plugin:
            return False
        for entry in mount.catalog.entries.values():
            built_page = Path(self._paths.site_dir, mount.built_folder, page_path(entry), "index.html")
            if not built_page.is_file() or _MARK_OF_TITLE not in built_page.read_bytes():
                log.info(f"refusals: {entry.id} is encrypted, so its catalog gets no Markdown, text or JSON files")
                return True
        return False

    def _write_page_markdown(self, page: OrdinaryPage, pages: Mapping[str, OrdinaryPage], paths: list[str]) -> None:
        if page.markdown is None:
            return
        content = _page_markdown(page, pages, self._paths, self._urls).encode()
        for path in paths:
            if self._paths.is_unwritten(path):
                self._write(path, content)

    def _page_link(self, page: OrdinaryPage, path: str) -> llms.LlmsLink:
        description = escape_text(page.description)
        return llms.LlmsLink(unescape(page.title), path.removeprefix(self._paths.language_folder), description)

    def _entry_urls(self, mount: PlacedCatalog) -> Urls:
        def locate(path: str) -> str | None:
            source = mount.source_folder + path
            published = self._paths.for_agents(source)
            self._link_targets[source] = published
            if published is None:
                return None
            return posixpath.relpath(f"/{published}", f"/{mount.built_folder}")

        return structs.replace(mount.urls, locate=locate)

    def _catalog_urls(self, mount: PlacedCatalog) -> Urls:
        urls = self._entry_urls(mount)
        full_text = mount.built_folder + FULL_TEXT
        if self._paths.is_free(full_text) and self._paths.is_unwritten(full_text):
            return urls
        return structs.replace(urls, full_text=MOVED_FULL_TEXT)

    def _write_catalog(self, mount: PlacedCatalog, extra_lists: llms.Lists | None) -> None:
        def render_entry(id: str) -> EntryOutput:
            return self._entry_output(_EntryKey(mount.source_folder, id))

        urls = self._catalog_urls(mount)
        for path, content in static_files.catalog_files(
            mount.content, self._templates, urls, extra_lists, render_entry
        ):
            built_path = mount.built_folder + path
            if self._paths.is_free(built_path):
                self._write(built_path, content)

    def _write_home_page(self, mount: PlacedCatalog) -> None:
        home_page = f"{mount.built_folder}index.html"
        if self._paths.is_free(home_page) and self._paths.is_unwritten(home_page):
            self._write(home_page, static_files.redirect(self._templates, "index.html", "refusal/", mount.urls))

    def _write_site_llms_txt(self, lists: llms.Lists) -> None:
        if not self._paths.is_free(self._paths.llms_txt):
            return
        folder = self._paths.language_folder
        urls = Urls()
        if self._urls.root:
            urls = Urls(self._urls.root + folder)
        for path, text in llms.llms_files(self._site.name, self._site.description, lists, urls).items():
            self._write(folder + path, text.encode())

    def _write(self, path: str, content: bytes) -> None:
        target = os.path.join(self._paths.site_dir, path)
        folder = os.path.dirname(target)
        try:
            if folder not in self._folders_made:
                os.makedirs(folder, exist_ok=True)
                self._folders_made.add(folder)
            with open(target, "wb") as file:
                file.write(content)
        except OSError as failure:
            raise unwritable(Path(target), failure) from None


def _catalog_link(mount: PlacedCatalog) -> llms.LlmsLink:
    settings = mount.catalog.settings
    return llms.LlmsLink(settings.title, mount.source_folder + mount.urls.llms, escape_text(settings.summary or ""))


def _site_root(site: Site, mounts: Sequence[PlacedCatalog]) -> str | None:
    """Return the site's public address: `site_url`, or else a catalog's `base_url` without its prefix."""
    if site.url:
        return site.url.rstrip("/") + "/"
    for mount in mounts:
        root = mount.urls.root
        if root and root.endswith(f"/{mount.source_folder}"):
            return root.removesuffix(mount.source_folder)
    return None


def _page_markdown(page: OrdinaryPage, pages: Mapping[str, OrdinaryPage], paths: SitePaths, urls: Urls) -> str:
    """Write an ordinary page's Markdown version."""
    text = to_commonmark(without_comments(page.markdown or ""))
    text = rewrite_links(text, lambda link: _link_destination(link, page, paths, urls)).strip("\n")
    heading, _, body = text.partition("\n")
    if not heading.startswith("# "):
        heading = f"# {escape_text(unescape(page.title))}"
        body = text
    index_link = llms_txt_link_line(urls, markdown_paths(page.source, page.built_path)[0])
    blocks = [heading, index_link, body.strip("\n"), _list_of_posts(page, pages, paths, urls)]
    return "\n\n".join(filter(None, blocks)).rstrip() + "\n"


def _list_of_posts(page: OrdinaryPage, pages: Mapping[str, OrdinaryPage], paths: SitePaths, urls: Urls) -> str:
    lines = []
    for source in page.posts:
        if source not in paths.markdown_of_ordinary_pages:
            continue
        post = pages[source]
        versions = paths.markdown_of_ordinary_pages[source] or [post.built_path]
        link = urls.link_to(versions[0], markdown_paths(page.source, page.built_path)[0])
        lines.append(f"- [{escape_text(unescape(post.title))}]({link})")
    return "\n".join(lines)


def _link_destination(link: str, written_in: OrdinaryPage, paths: SitePaths, urls: Urls) -> str:
    """A link to another page's source becomes a link to that page's Markdown version."""
    path, hash_sign, fragment = link.partition("#")
    if not path or is_external(link):
        return link
    origin = markdown_paths(written_in.source, written_in.built_path)[0]
    source = posixpath.join(posixpath.dirname(written_in.source), unquote(path))
    target = paths.for_agents(source)
    if target is None:
        return urls.rewrite_link(link, written_in.built_path, origin)
    return urls.link_to(target, origin) + hash_sign + fragment
