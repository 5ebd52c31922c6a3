"""Takes one catalog page through MkDocs' page hooks.

Only the author's prose goes through the site's Markdown renderer. Placeholders stand in for our own HTML meanwhile.
"""

import zlib
from collections.abc import Iterable
from html import escape, unescape

from mkdocs.structure.pages import Page
from mkdocs.structure.toc import AnchorLink, TableOfContents

from refusals.catalog.model import CatalogModel
from refusals.catalog.paths import page_path
from refusals.integrations import placeholders
from refusals.render import outline
from refusals.render.html.pages import Renderer, with_directions
from refusals.render.html.search_data import search_page
from refusals.render.outline import EntryPage


class CatalogPage:
    """An entry's page or an index, during one build. The plugin calls the methods in the order in which they stand.

    `root` is the public address of the catalog's root, if the site has one.
    """

    __slots__ = ("_catalog", "_compressed_html", "_html_parts", "_renderer", "_root", "_titles", "planned")

    def __init__(self, planned: outline.Page, catalog: CatalogModel, renderer: Renderer, root: str | None) -> None:
        self.planned = planned
        self._catalog = catalog
        self._renderer = renderer
        self._root = root
        self._html_parts: list[str] = []
        self._compressed_html = b""
        self._titles: tuple[str, TableOfContents] | None = None

    @property
    def is_copy(self) -> bool:
        """Whether this is the second page of an entry, at the path of its explicit `type`."""
        return isinstance(self.planned, EntryPage) and self.planned.is_copy

    def render_parts(self, edit_url: str | None) -> list[str]:
        """Return the page as HTML and Markdown alternately, with HTML first."""
        return self._renderer.parts(self.planned, edit_url)

    def set_metadata(self, page: Page) -> None:
        """Give the page what the theme and other plugins read from its top."""
        page.meta.update(outline.front_matter(self.planned))
        if not outline.is_in_sitemap(self.planned):
            page.canonical_url = None
            page.abs_url = None

    def to_markdown(self, parts: list[str]) -> str:
        """Return the prose of `parts`, with a placeholder for each part of our HTML."""
        self._html_parts = parts[::2]
        return placeholders.markdown_of(parts)

    def fill_placeholders(self, html: str, page: Page, theme: str | None) -> str:
        """Put our HTML back into the rendered prose, and give the page its table of contents and anchors."""
        html = placeholders.filled(with_directions(html), self._html_parts)
        self._html_parts = []
        headings = [AnchorLink(*heading) for heading in placeholders.headings_in(html)]
        page.present_anchor_ids = {heading.id for heading in headings}.union(page.present_anchor_ids or ())
        # Material renders a table of contents even where it then hides it.
        if theme == "material" and "toc" in page.meta.get("hide", ()):
            headings = headings[:1]
        page.toc = _table_of_contents(headings)
        # Material takes `<title>` from the metadata. A title that the user's `nav` gives stays.
        if theme == "material" and isinstance(self.planned, EntryPage) and page.title == page.meta.get("title"):
            page.title = escape(self.planned.nav_title)
        return html

    def swap_for_search_text(self, html: str) -> str:
        """Keep the page's HTML compressed, and return the short text that the search plugin should index.

        MkDocs holds every page until all are rendered, which for a large catalog is most of its memory.
        """
        self._compressed_html = zlib.compress(html.encode(), 1)
        if not isinstance(self.planned, EntryPage) or self.is_copy:
            return ""
        return search_page(self._catalog, self._renderer.templates, self.planned)

    def use_plain_titles(self, page: Page) -> None:
        """Make the page's title and headings plain text until `restore`, which is how MkDocs' search indexes them.

        Themes need them as HTML. The code is left out, because it is in the indexed text.
        """
        if "title" not in page.meta:
            return
        self._titles = (page.meta["title"], page.toc)
        page.meta["title"] = self.planned.title
        page.toc = TableOfContents(_as_plain_text(page.toc))

    def restore(self, page: Page) -> None:
        """Give the page its full HTML again, just before the theme renders it."""
        if self._titles:
            page.meta["title"], page.toc = self._titles
            self._titles = None
        if self._compressed_html:
            page.content = zlib.decompress(self._compressed_html).decode()
            self._compressed_html = b""
        if isinstance(self.planned, EntryPage) and self.is_copy and self._root:
            page.canonical_url = f"{self._root}{page_path(self.planned.entry)}/"


def _as_plain_text(headings: Iterable[AnchorLink]) -> list[AnchorLink]:
    copies = []
    for heading in headings:
        copy = AnchorLink(unescape(heading.title), heading.id, heading.level)
        copy.children = _as_plain_text(heading.children)
        copies.append(copy)
    return copies


def _table_of_contents(headings: list[AnchorLink]) -> TableOfContents:
    top_level: list[AnchorLink] = []
    for heading in headings:
        siblings = top_level
        while siblings and siblings[-1].level < heading.level:
            siblings = siblings[-1].children
        siblings.append(heading)
    if top_level:
        top_level[0].active = True  # type: ignore[attr-defined]
    return TableOfContents(top_level)
