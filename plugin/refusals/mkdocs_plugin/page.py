"""One of our pages on its way through MkDocs. Only its prose meets Markdown; tokens stand in for the rest."""

import re
import zlib

from mkdocs.structure.pages import Page
from mkdocs.structure.toc import AnchorLink, TableOfContents

from refusals.catalog.paths import page_path
from refusals.publish import outline
from refusals.publish.outline import EntryPage
from refusals.publish.pages import Renderer
from refusals.publish.search_data import search_page

_TOKEN = "refusalsx7f3agap"
_TOKENS = re.compile(rf"<p>{_TOKEN}(\d+)</p>|{_TOKEN}(\d+)")
_HEADING = re.compile(r'<h([123])[^>]*? id="([^"]+)"[^>]*>(.*?)</h\1>')
_NOT_TEXT = re.compile(r'<a class="headerlink".*?</a>|<[^>]+>')


class CatalogPage:
    """`root` is the public address of the catalog's root, if the site has one."""

    __slots__ = ("_html", "_stored", "ours", "renderer", "root")

    def __init__(self, ours: outline.Page, renderer: Renderer, root: str | None) -> None:
        self.ours, self.renderer, self.root = ours, renderer, root
        self._html: list[str] = []
        self._stored = b""

    @property
    def _is_copy(self) -> bool:
        return isinstance(self.ours, EntryPage) and self.ours.is_copy

    def markdown(self, page: Page) -> str:
        page.meta.update(outline.front_matter(self.ours))
        if self._is_copy:
            # Keeps it out of the sitemap.
            page.canonical_url = page.abs_url = None
        parts = self.renderer.parts(self.ours, page.edit_url)
        self._html = parts[::2]
        return "\n\n".join(part if index % 2 else f"{_TOKEN}{index // 2}" for index, part in enumerate(parts))

    def completed(self, html: str, page: Page, theme: str | None) -> str:
        parts, self._html = self._html, []
        html = _TOKENS.sub(lambda token: parts[int(token[1] or token[2])], html)
        headings = [AnchorLink(_NOT_TEXT.sub("", title), id, int(level)) for level, id, title in _HEADING.findall(html)]
        # Material renders a table of contents even where it then hides it.
        page.toc = _nested(headings[:1] if theme == "material" and "toc" in page.meta.get("hide", ()) else headings)
        page.present_anchor_ids = {*(page.present_anchor_ids or ()), *(heading.id for heading in headings)}
        return html

    def set_aside(self, html: str) -> str:
        """MkDocs holds every page until all are rendered, which for a large catalog is most of its memory."""
        self._stored = zlib.compress(html.encode(), 1)
        if not isinstance(self.ours, EntryPage) or self._is_copy:
            return ""
        return search_page(self.renderer.edition.catalog, self.renderer.templates, self.ours)

    def restore(self, page: Page) -> None:
        page.content, self._stored = zlib.decompress(self._stored).decode(), b""
        if isinstance(self.ours, EntryPage) and self._is_copy and self.root:
            page.canonical_url = f"{self.root}{page_path(self.ours.entry)}/"


def _nested(headings: list[AnchorLink]) -> TableOfContents:
    top: list[AnchorLink] = []
    for heading in headings:
        siblings = top
        while siblings and siblings[-1].level < heading.level:
            siblings = siblings[-1].children
        siblings.append(heading)
    if top:
        top[0].active = True  # type: ignore[attr-defined]
    return TableOfContents(top)
