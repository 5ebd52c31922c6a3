"""Twins of a site's ordinary pages."""

import posixpath
import re
from html import unescape
from urllib.parse import unquote

from markdown import Markdown
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

from refusals.catalog import prose
from refusals.publish.commonmark import escaped, flattened
from refusals.publish.markdown_version import pointer
from refusals.publish.site_urls import Urls, is_external

_LEADING_COMMENTS = re.compile(r"\A(?:<!--.*?-->\s*)+", re.DOTALL)


def twin_paths(file: File) -> list[str]:
    """Where agents look: the page's address plus .md, and index.md inside it."""
    stem = file.dest_uri.removesuffix(".html")
    folder = stem.removesuffix("/index")
    if folder == stem:
        return [f"{stem}.md"]
    return [f"{stem}.md", f"{folder}.md"] if file.name == "index" else [f"{folder}.md", f"{stem}.md"]


def title_of(page: Page) -> str:
    return unescape(str(page.title or page.file.name))


def page_twin(page: Page, files: Files, config: MkDocsConfig, urls: Urls) -> str:
    """`urls` is rooted at the site. The text is the page's Markdown as other plugins left it."""
    origin = twin_paths(page.file)[0]

    def destination(link: str) -> str:
        path, mark, fragment = link.partition("#")
        if not path or is_external(link):
            return link
        source = posixpath.normpath(posixpath.join(posixpath.dirname(page.file.src_uri), unquote(path))).lstrip("/")
        if (file := files.get_file_from_path(source)) is None:
            return urls.follow(link, page.file.dest_uri, origin)
        return urls.to(twin_paths(file)[0] if file.is_documentation_page() else file.dest_uri, origin) + mark + fragment

    text = prose.rewrite_links(flattened(_with_snippets(page.markdown or "", config)), destination).strip("\n")
    heading, _, rest = _LEADING_COMMENTS.sub("", text).partition("\n")
    if not heading.startswith("# "):
        heading, rest = f"# {escaped(title_of(page))}", text
    return "\n\n".join([heading, pointer(urls, origin), rest.strip("\n")]).rstrip() + "\n"


def _with_snippets(text: str, config: MkDocsConfig) -> str:
    name = "pymdownx.snippets"
    if "8<" not in text or name not in config.markdown_extensions:
        return text
    markdown = Markdown(extensions=[name], extension_configs={name: config.mdx_configs.get(name, {})})
    return "\n".join(markdown.preprocessors["snippet"].run(text.split("\n")))
