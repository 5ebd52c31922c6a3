"""Adds our links, the search box's data and the 404 page's suggestions to the HTML that a theme has rendered."""

import re
from collections.abc import Sequence
from html import escape
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from refusals.integrations.mkdocs.mount import Mount
from refusals.render.html.pages import index_data_path
from refusals.render.html.templating import Templates
from refusals.render.outline import FAMILIES
from refusals.render.site_urls import relative

_BODY_TAG = re.compile(r"<body\b[^>]*>")
# Ends after the 404 page's title and its first paragraph. With no title, it is at the end of the body.
_PLACE_FOR_SUGGESTIONS = re.compile(r"</h1>(?:\s*<p\b.*?</p>)?|(?=</body>)")


class AgentLinks(NamedTuple):
    """The files to which a page leads agents. Each path is relative to the site's root."""

    llms_txt: str
    markdown: str | None = None
    json: str | None = None
    entry_id: str | None = None


def with_agent_links(html: str, built_path: str, links: AgentLinks, templates: Templates) -> str:
    """Add the links to the <head> of the page at `built_path`, and a line about llms.txt to its <body>."""
    llms_txt = relative(links.llms_txt, built_path)
    markdown = _relative_or_none(links.markdown, built_path)
    json = _relative_or_none(links.json, built_path)
    head = templates.render("head.html", id=links.entry_id, markdown_url=markdown, data=json, llms=llms_txt, assets=())
    if "/" not in llms_txt:
        llms_txt = f"./{llms_txt}"
    line_for_agents = templates.render("pointer.html", llms=llms_txt)
    # A heading's ¶ is not part of the Markdown version, and tools that compare the two should know.
    html = html.replace('<a class="headerlink"', '<a data-markdown-ignore class="headerlink"')
    html = html.replace("</head>", f"{head}</head>", 1)
    return _insert_after(_BODY_TAG, line_for_agents, html)


def _relative_or_none(path: str | None, origin: str) -> str | None:
    if path is None:
        return None
    return relative(path, origin)


def with_search_data(html: str, built_path: str, mounts: Sequence[Mount]) -> str:
    """Tell the script of the page at `built_path` where the refusals of each catalog are, for the search box."""
    links = [relative(mount.built_folder + index_data_path("refusal"), built_path) for mount in mounts]
    return _with_search_tag(html, links)


def _with_search_tag(html: str, links: Sequence[str]) -> str:
    if not links:
        return html
    tag = f'<meta name="refusals:search" content="{escape(" ".join(links))}">\n'
    return html.replace("</head>", f"{tag}</head>", 1)


def with_suggestions(html: str, site_url: str | None, mounts: Sequence[Mount], templates: Templates) -> str:
    """Add the "Did you mean" block to the 404 page."""
    # The 404 page is served at any depth, so its links start at the server's root.
    root = urlsplit(site_url or "/").path.rstrip("/") + "/"
    data_files = []
    refusal_files = []
    indexes = []
    for mount in mounts:
        folder = root + mount.built_folder
        data_files += [folder + index_data_path(family) for family in FAMILIES]
        refusal_files.append(quote(unquote(folder)) + index_data_path("refusal"))
        indexes.append((mount.catalog.settings.title, f"{folder}refusal/"))
    block = templates.render("not_found.html", sources=data_files, indexes=indexes)
    html = _with_search_tag(html, refusal_files)
    return _insert_after(_PLACE_FOR_SUGGESTIONS, block, html)


def _insert_after(pattern: re.Pattern[str], addition: str, html: str) -> str:
    found = pattern.search(html)
    if found is None:
        return html
    return html[: found.end()] + addition + html[found.end() :]
