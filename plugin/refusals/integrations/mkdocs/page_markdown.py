"""Makes the Markdown versions of a site's ordinary pages, which are those that do not come from a catalog."""

import posixpath
import re
from html import unescape
from urllib.parse import unquote

from markdown import Markdown
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

from refusals.catalog.markdown_scanner import rewrite_links
from refusals.catalog.prose import without_comments
from refusals.render.markdown.commonmark import escape_text
from refusals.render.markdown.conversion import to_commonmark
from refusals.render.markdown.entries import llms_txt_link_line
from refusals.render.site_urls import Urls, is_external

_NOINDEX_TAG = re.compile(r"""<meta\b(?=[^>]*\bname=["']?robots)[^>]*\b(?:noindex|none)\b""", re.IGNORECASE)
_SNIPPETS_EXTENSION = "pymdownx.snippets"
# Every snippet marker, such as --8<--, holds this.
_SNIPPET_MARK = "8<"


def markdown_paths(file: File) -> list[str]:
    """Return where agents look for a page's Markdown: its address plus .md, and index.md inside it.

    Links use the first.
    """
    stem = file.dest_uri.removesuffix(".html")
    folder = stem.removesuffix("/index")
    if folder == stem:
        return [f"{stem}.md"]
    if file.name == "index":
        return [f"{stem}.md", f"{folder}.md"]
    return [f"{folder}.md", f"{stem}.md"]


class AgentPaths:
    """Knows where agents find each file of the site: a page's Markdown version if it has one, else what is built."""

    def __init__(self, files: Files) -> None:
        self._files = files
        # The paths of each page's Markdown version, by its source path. Links use the first.
        self.of_ordinary_pages: dict[str, list[str]] = {}
        self.of_catalog_pages: dict[str, str] = {}

    def find(self, source: str) -> str | None:
        """Return the path in the built site for a source path, or None if the site has no such file."""
        file = self._files.get_file_from_path(posixpath.normpath(source).lstrip("/"))
        if file is None:
            return None
        return self.path_of(file)

    def path_of(self, file: File) -> str:
        """Return the path in the built site for one of its files."""
        if file.src_uri in self.of_catalog_pages:
            return self.of_catalog_pages[file.src_uri]
        paths = self.of_ordinary_pages.get(file.src_uri)
        if paths:
            return paths[0]
        return file.dest_uri


def is_hidden(page: Page, html: str = "") -> bool:
    """Tell whether the site keeps a page out of its own search or out of search engines. `html` is the built page."""
    search = page.meta.get("search")
    if isinstance(search, dict) and search.get("exclude"):
        return True
    if page.meta.get("noindex") or "noindex" in str(page.meta.get("robots")).lower():
        return True
    return _NOINDEX_TAG.search(html) is not None


def title_of(page: Page) -> str:
    """Return a page's title as plain text."""
    return unescape(str(page.title or page.file.name))


def page_markdown(page: Page, paths: AgentPaths, config: MkDocsConfig, urls: Urls) -> str:
    """Write a page's Markdown version, from its source as other plugins left it. `urls` is rooted at the site."""
    text = to_commonmark(without_comments(_with_snippets(page.markdown or "", config)))
    text = rewrite_links(text, lambda link: _link_destination(link, page.file, paths, urls)).strip("\n")
    heading, _, body = text.partition("\n")
    if not heading.startswith("# "):
        heading = f"# {escape_text(title_of(page))}"
        body = text
    index_link = llms_txt_link_line(urls, markdown_paths(page.file)[0])
    blocks = [heading, index_link, body.strip("\n"), _list_of_posts(page, paths, urls)]
    return "\n\n".join(filter(None, blocks)).rstrip() + "\n"


def _list_of_posts(page: Page, paths: AgentPaths, urls: Urls) -> str:
    """On the index and the archives of Material's blog, the posts come from the theme and not from the Markdown."""
    lines = []
    for post in getattr(page, "posts", ()):
        if post.file.src_uri not in paths.of_ordinary_pages:
            continue
        link = urls.link_to(paths.path_of(post.file), markdown_paths(page.file)[0])
        lines.append(f"- [{escape_text(title_of(post))}]({link})")
    return "\n".join(lines)


def _link_destination(link: str, written_in: File, paths: AgentPaths, urls: Urls) -> str:
    """A link to another page's source becomes a link to that page's Markdown version."""
    path, hash_sign, fragment = link.partition("#")
    if not path or is_external(link):
        return link
    origin = markdown_paths(written_in)[0]
    source = posixpath.join(posixpath.dirname(written_in.src_uri), unquote(path))
    target = paths.find(source)
    if target is None:
        return urls.rewrite_link(link, written_in.dest_uri, origin)
    return urls.link_to(target, origin) + hash_sign + fragment


def _with_snippets(text: str, config: MkDocsConfig) -> str:
    if _SNIPPET_MARK not in text or _SNIPPETS_EXTENSION not in config.markdown_extensions:
        return text
    options = config.mdx_configs.get(_SNIPPETS_EXTENSION, {})
    markdown = Markdown(extensions=[_SNIPPETS_EXTENSION], extension_configs={_SNIPPETS_EXTENSION: options})
    return "\n".join(markdown.preprocessors["snippet"].run(text.split("\n")))
