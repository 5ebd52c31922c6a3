"""Takes our pages, and the user's, into the stage and out of it."""

import json
import posixpath
import re
from collections.abc import Mapping
from html import escape
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from refusals.catalog.markdown_scanner import rewrite_links
from refusals.catalog.paths import page_path
from refusals.integrations import placeholders
from refusals.integrations.placed_catalog import PlacedCatalog
from refusals.integrations.site_paths import is_index
from refusals.integrations.site_writer import OrdinaryPage
from refusals.integrations.zensical import extension
from refusals.render import outline
from refusals.render.html.pages import Renderer, with_directions
from refusals.render.html.search_data import search_page
from refusals.render.outline import EntryPage
from refusals.render.site_urls import is_external, relative
from refusals.util.yaml_io import as_front_matter

_ID = re.compile(r'<\w+ [^>]*?\bid="([^"]+)"')
_SOURCE_BUTTON = re.compile(r"<a [^>]*\bmd-content__button\b[^>]*>.*?</a>", re.DOTALL)
_CANONICAL = re.compile(r'<link [^>]*\brel="?canonical[^>]*>')


class StagedPage:
    """A page of a catalog. Zensical renders only its prose, and our HTML joins that when the site is built."""

    def __init__(self, placed: PlacedCatalog, renderer: Renderer, page: outline.Page, edit_url: str | None) -> None:
        self.placed = placed
        self.planned = page
        # The user names the page by `source`. Without directory URLs, only an index.md is built to our address.
        self.source = placed.source_folder + page.source
        self.staged_source = placed.source_folder + renderer.source(page)
        self.built_path = f"{placed.built_folder}{page.path}/index.html"
        self._edit_url = edit_url
        self._renderer = renderer
        # The parts of our HTML, from `render`.
        self.html_parts: list[str] = []

    def render(self) -> tuple[bytes, list[str]]:
        """Return the file for Zensical to build, and the parts of our HTML. It may run in another process."""
        page = self.planned
        parts = self._renderer.parts(page, self._edit_url)
        search = ""
        if isinstance(page, EntryPage) and not page.is_copy:
            search = search_page(self.placed.catalog, self._renderer.templates, page)
            # With an id, the title would be a second result.
            search = search.replace('<h1 id="top">', "<h1>", 1)
        meta = outline.front_matter(page)
        # Unlike Material, this theme escapes it.
        meta["description"] = page.description
        meta[extension.META_KEY] = {"search": search, "outlines": list(map(_outline, parts[::2]))}
        return f"{as_front_matter(meta)}{placeholders.markdown_of(parts)}\n".encode(), parts[::2]

    def finish(self, html: str) -> str:
        """Return the built page with our HTML in it."""
        top, prose, bottom = extension.split_page(html)
        content = extension.OUTLINE.sub(self._html_part, with_directions(prose))
        top = _SOURCE_BUTTON.sub(self._source_button, top)
        root = self.placed.urls.root
        if isinstance(self.planned, EntryPage) and self.planned.is_copy and root:
            original = escape(f"{root}{page_path(self.planned.entry)}/")
            top = _CANONICAL.sub(lambda _: f'<link rel="canonical" href="{original}">', top)
        return top + content + bottom

    def _html_part(self, found: re.Match[str]) -> str:
        return self.html_parts[int(found["number"])]

    def _source_button(self, button: re.Match[str]) -> str:
        """The theme's buttons lead to the staged file, which is not in the repository."""
        if not self._edit_url or not re.search(r'\brel="?edit\b', button[0]):
            return ""
        link = f'href="{escape(self._edit_url)}"'
        return re.sub(r'href=(?:"[^"]*"|[^\s>]+)', lambda _: link, button[0], count=1)


def _outline(html: str) -> str:
    """Reduce our HTML to what Zensical needs: headings for the table of contents, and anchors to check links by."""
    headings = placeholders.headings_in(html)
    other_ids = sorted(set(_ID.findall(html)) - {heading.id for heading in headings})
    anchors = [f'<a id="{id}"></a>' for id in other_ids]
    return "".join([f'<h{level} id="{id}">{title}</h{level}>' for title, id, level in headings] + anchors)


def with_staged_links(text: str, source: str, staged_sources: Mapping[str, str]) -> str:
    """Make the links of a user's page lead to the sources under which our pages are staged."""

    def destination(link: str) -> str:
        path, hash_sign, fragment = link.partition("#")
        target = posixpath.normpath(posixpath.join(posixpath.dirname(source), unquote(path)))
        if is_external(link) or target not in staged_sources:
            return link
        return relative(staged_sources[target], source) + hash_sign + fragment

    return rewrite_links(text, destination)


def usual_built_path(source: str, *, directory_urls: bool) -> str:
    """Return what a user's file is built to, unless a plugin moves it."""
    if not source.endswith(".md"):
        return source
    if is_index(source):
        return posixpath.join(posixpath.dirname(source), "index.html")
    return source.removesuffix(".md") + ("/index.html" if directory_urls else ".html")


class SavedPage(NamedTuple):
    """A page of the user's, as the extension saved it."""

    page: OrdinaryPage
    meta: dict[str, Any]


def saved_page(html: str, built_path: str, folder: Path) -> SavedPage | None:
    """Return the page from which this file was built. Any other page whose text it shows is a post that it lists."""
    own = None
    posts = []
    for mark in extension.SAVED_PAGE.finditer(html):
        saved = json.loads((folder / mark["name"]).read_bytes())
        if unquote(saved["url"]) in (built_path, built_path.removesuffix("index.html")):
            own = saved
        else:
            posts.append(saved["source"])
    if own is None:
        return None
    description = str(own["meta"].get("description") or "")
    page = OrdinaryPage(own["source"], built_path, own["title"] or "", description, own["markdown"], posts)
    return SavedPage(page, own["meta"])
