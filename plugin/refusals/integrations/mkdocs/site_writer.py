"""Writes the files that do not go through MkDocs: Markdown, text and JSON versions, redirects and llms.txt."""

import os
import posixpath
from collections.abc import Sequence
from html import unescape
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from markdown import Markdown
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.plugins import get_plugin_logger
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page
from msgspec import structs

from refusals.catalog.markdown_scanner import rewrite_links
from refusals.catalog.paths import page_path
from refusals.catalog.prose import without_comments
from refusals.catalog.user_files import unwritable
from refusals.integrations.mkdocs.mount import Mount
from refusals.integrations.mkdocs.prefetch import Prefetcher
from refusals.integrations.mkdocs.site_paths import SitePaths, markdown_paths
from refusals.render import static_files
from refusals.render.html.templating import Templates
from refusals.render.markdown import llms
from refusals.render.markdown.commonmark import escape_text
from refusals.render.markdown.conversion import to_commonmark
from refusals.render.markdown.entries import llms_txt_link_line
from refusals.render.site_urls import FULL_TEXT, MOVED_FULL_TEXT, Urls, is_external
from refusals.render.static_files import EntryOutput, EntryRenderer

log = get_plugin_logger("refusals")

# An attribute of the title in entry.html. A page that still has it can be read by anyone.
_MARK_OF_TITLE = b"data-refusals-id"
_SNIPPETS_EXTENSION = "pymdownx.snippets"
# Every snippet marker, such as --8<--, holds this.
_SNIPPET_MARK = "8<"


class _EntryKey(NamedTuple):
    # The `source_folder` of the entry's catalog.
    folder: str
    id: str


class _RenderedEntry(NamedTuple):
    output: EntryOutput
    # Where each file of the site that it links to was at that time, by the file's source path.
    link_targets: dict[str, str | None]


class SiteWriter:
    """Writes into `site_dir` after MkDocs has built the pages, and leaves other owners' files alone."""

    def __init__(self, config: MkDocsConfig, mounts: Sequence[Mount], paths: SitePaths, templates: Templates) -> None:
        self._config = config
        self._mounts = mounts
        self._paths = paths
        self._templates = templates
        self._urls = Urls(_site_root(config, mounts), paths.llms_txt)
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

    def write_all(self, files: Files) -> None:
        """Write every file."""
        page_links = []
        for source, paths in self._paths.markdown_of_ordinary_pages.items():
            file = files.src_uris.get(source)
            if file is None or file.page is None:
                continue
            self._write_page_markdown(file.page, paths)
            # In a dirty build, only the missing file shows that a page which was not read is hidden.
            if paths and os.path.exists(os.path.join(self._config.site_dir, paths[0])):
                page_links.append(self._page_link(file.page, paths[0]))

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

    def _is_encrypted(self, mount: Mount) -> bool:
        """Tell whether a plugin has locked any of the catalog's pages. Our other files would give its text away."""
        if not self._paths.has_encrypting_plugin:
            return False
        for entry in mount.catalog.entries.values():
            built_page = Path(self._config.site_dir, mount.built_folder, page_path(entry), "index.html")
            if not built_page.is_file() or _MARK_OF_TITLE not in built_page.read_bytes():
                log.info(f"{entry.id} is encrypted, so its catalog gets no Markdown, text or JSON files")
                return True
        return False

    def _write_page_markdown(self, page: Page, paths: list[str]) -> None:
        # A dirty build does not read the pages that have not changed.
        if page.markdown is None:
            return
        content = _page_markdown(page, self._paths, self._config, self._urls).encode()
        for path in paths:
            if self._paths.is_unwritten(path):
                self._write(path, content)

    def _page_link(self, page: Page, path: str) -> llms.LlmsLink:
        description = escape_text(str(page.meta.get("description") or ""))
        return llms.LlmsLink(_title_of(page), path.removeprefix(self._paths.language_folder), description)

    def _entry_urls(self, mount: Mount) -> Urls:
        def locate(path: str) -> str | None:
            source = mount.source_folder + path
            published = self._paths.for_agents(source)
            self._link_targets[source] = published
            if published is None:
                return None
            return posixpath.relpath(f"/{published}", f"/{mount.built_folder}")

        return structs.replace(mount.urls, locate=locate)

    def _catalog_urls(self, mount: Mount) -> Urls:
        urls = self._entry_urls(mount)
        full_text = mount.built_folder + FULL_TEXT
        if self._paths.is_free(full_text) and self._paths.is_unwritten(full_text):
            return urls
        return structs.replace(urls, full_text=MOVED_FULL_TEXT)

    def _write_catalog(self, mount: Mount, extra_lists: llms.Lists | None) -> None:
        def render_entry(id: str) -> EntryOutput:
            return self._entry_output(_EntryKey(mount.source_folder, id))

        urls = self._catalog_urls(mount)
        for path, content in static_files.catalog_files(
            mount.content, self._templates, urls, extra_lists, render_entry
        ):
            built_path = mount.built_folder + path
            if self._paths.is_free(built_path):
                self._write(built_path, content)

    def _write_home_page(self, mount: Mount) -> None:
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
        for path, text in llms.llms_files(self._config.site_name, self._config.site_description, lists, urls).items():
            self._write(folder + path, text.encode())

    def _write(self, path: str, content: bytes) -> None:
        target = os.path.join(self._config.site_dir, path)
        folder = os.path.dirname(target)
        try:
            if folder not in self._folders_made:
                os.makedirs(folder, exist_ok=True)
                self._folders_made.add(folder)
            with open(target, "wb") as file:
                file.write(content)
        except OSError as failure:
            raise unwritable(Path(target), failure) from None


def _catalog_link(mount: Mount) -> llms.LlmsLink:
    settings = mount.catalog.settings
    return llms.LlmsLink(settings.title, mount.source_folder + mount.urls.llms, escape_text(settings.summary or ""))


def _site_root(config: MkDocsConfig, mounts: Sequence[Mount]) -> str | None:
    """Return the site's public address: `site_url`, or else a catalog's `base_url` without its prefix."""
    if config.site_url:
        return config.site_url.rstrip("/") + "/"
    for mount in mounts:
        root = mount.urls.root
        if root and root.endswith(f"/{mount.source_folder}"):
            return root.removesuffix(mount.source_folder)
    return None


def _title_of(page: Page) -> str:
    """Return a page's title as plain text."""
    return unescape(str(page.title or page.file.name))


def _page_markdown(page: Page, paths: SitePaths, config: MkDocsConfig, urls: Urls) -> str:
    """Write an ordinary page's Markdown version, from its source as other plugins left it."""
    text = to_commonmark(without_comments(_with_snippets(page.markdown or "", config)))
    text = rewrite_links(text, lambda link: _link_destination(link, page.file, paths, urls)).strip("\n")
    heading, _, body = text.partition("\n")
    if not heading.startswith("# "):
        heading = f"# {escape_text(_title_of(page))}"
        body = text
    index_link = llms_txt_link_line(urls, markdown_paths(page.file)[0])
    blocks = [heading, index_link, body.strip("\n"), _list_of_posts(page, paths, urls)]
    return "\n\n".join(filter(None, blocks)).rstrip() + "\n"


def _list_of_posts(page: Page, paths: SitePaths, urls: Urls) -> str:
    """On the index and the archives of Material's blog, the posts come from the theme and not from the Markdown."""
    lines = []
    for post in getattr(page, "posts", ()):
        if post.file.src_uri not in paths.markdown_of_ordinary_pages:
            continue
        versions = paths.markdown_of_ordinary_pages[post.file.src_uri] or [post.file.dest_uri]
        link = urls.link_to(versions[0], markdown_paths(page.file)[0])
        lines.append(f"- [{escape_text(_title_of(post))}]({link})")
    return "\n".join(lines)


def _link_destination(link: str, written_in: File, paths: SitePaths, urls: Urls) -> str:
    """A link to another page's source becomes a link to that page's Markdown version."""
    path, hash_sign, fragment = link.partition("#")
    if not path or is_external(link):
        return link
    origin = markdown_paths(written_in)[0]
    source = posixpath.join(posixpath.dirname(written_in.src_uri), unquote(path))
    target = paths.for_agents(source)
    if target is None:
        return urls.rewrite_link(link, written_in.dest_uri, origin)
    return urls.link_to(target, origin) + hash_sign + fragment


def _with_snippets(text: str, config: MkDocsConfig) -> str:
    if _SNIPPET_MARK not in text or _SNIPPETS_EXTENSION not in config.markdown_extensions:
        return text
    options = config.mdx_configs.get(_SNIPPETS_EXTENSION, {})
    markdown = Markdown(extensions=[_SNIPPETS_EXTENSION], extension_configs={_SNIPPETS_EXTENSION: options})
    return "\n".join(markdown.preprocessors["snippet"].run(text.split("\n")))
