"""Makes the Markdown versions of a site's ordinary pages, which are those that do not come from a catalog."""

import posixpath
import re
from html import unescape
from urllib.parse import unquote

from markdown import Markdown
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

from refusals.catalog import prose
from refusals.publish.commonmark import escape_text, to_commonmark
from refusals.publish.markdown_version import llms_txt_link_line
from refusals.publish.site_urls import Urls, is_external

_LEADING_COMMENTS = re.compile(r"\A(?:<!--.*?-->\s*)+", re.DOTALL)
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


def title_of(page: Page) -> str:
    """Return a page's title as plain text."""
    return unescape(str(page.title or page.file.name))


def page_markdown(page: Page, files: Files, config: MkDocsConfig, urls: Urls) -> str:
    """Write a page's Markdown version, from its source as other plugins left it. `urls` is rooted at the site."""
    text = to_commonmark(_with_snippets(page.markdown or "", config))
    text = prose.rewrite_links(text, lambda link: _link_destination(link, page.file, files, urls)).strip("\n")
    heading, _, body = _LEADING_COMMENTS.sub("", text).partition("\n")
    if not heading.startswith("# "):
        heading = f"# {escape_text(title_of(page))}"
        body = text
    index_link = llms_txt_link_line(urls, markdown_paths(page.file)[0])
    return "\n\n".join([heading, index_link, body.strip("\n")]).rstrip() + "\n"


def _link_destination(link: str, written_in: File, files: Files, urls: Urls) -> str:
    """A link to another page's source becomes a link to that page's Markdown version."""
    path, hash_sign, fragment = link.partition("#")
    if not path or is_external(link):
        return link
    origin = markdown_paths(written_in)[0]
    source = posixpath.join(posixpath.dirname(written_in.src_uri), unquote(path))
    target = files.get_file_from_path(posixpath.normpath(source).lstrip("/"))
    if target is None:
        return urls.rewrite_link(link, written_in.dest_uri, origin)
    target_path = target.dest_uri
    if target.is_documentation_page():
        target_path = markdown_paths(target)[0]
    return urls.link_to(target_path, origin) + hash_sign + fragment


def _with_snippets(text: str, config: MkDocsConfig) -> str:
    if _SNIPPET_MARK not in text or _SNIPPETS_EXTENSION not in config.markdown_extensions:
        return text
    options = config.mdx_configs.get(_SNIPPETS_EXTENSION, {})
    markdown = Markdown(extensions=[_SNIPPETS_EXTENSION], extension_configs={_SNIPPETS_EXTENSION: options})
    return "\n".join(markdown.preprocessors["snippet"].run(text.split("\n")))
