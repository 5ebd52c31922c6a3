"""Adds our parts to the HTML that a theme has rendered.

Those are the links for agents, the search box's data, the 404 page's suggestions, and a development server's errors.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from refusals.model.diagnostics import Finding, as_text
from refusals.render.html.pages import index_data_path
from refusals.render.html.templating import Templates
from refusals.render.outline import FAMILIES
from refusals.render.site_urls import relative

_BODY_TAG = re.compile(r"<body\b[^>]*>")
# Ends after the 404 page's title and its first paragraph. With no title, it is at the end of the body.
_PLACE_FOR_SUGGESTIONS = re.compile(r"</h1>(?:\s*<p\b.*?</p>)?|(?=</body>)")
# Before the page's title. A theme's fixed header or sidebar may cover the start of the body.
_BODY_UP_TO_TITLE = re.compile(r"<body\b[^>]*>(?:.*?(?=<h1[\s>]))?", re.DOTALL)
# Every page repeats the list, so a mistake that breaks a thousand entries must not make it long.
_MOST_LISTED = 10


class AgentLinks(NamedTuple):
    """The files to which a page leads agents. Each path is relative to the site's root."""

    llms_txt: str
    markdown: str | None = None
    json: str | None = None
    entry_id: str | None = None


def with_agent_links(html: str, built_path: str, links: AgentLinks, templates: Templates) -> str:
    """Add the links to the <head> of the page at `built_path`, and a line about llms.txt to its <body>."""
    llms_txt = relative(links.llms_txt, built_path)
    markdown = links.markdown and relative(links.markdown, built_path)
    json = links.json and relative(links.json, built_path)
    head = templates.render("head.html", id=links.entry_id, markdown_url=markdown, data=json, llms=llms_txt, assets=())
    if "/" not in llms_txt:
        llms_txt = f"./{llms_txt}"
    line_for_agents = templates.render("pointer.html", llms=llms_txt)
    # A heading's ¶ is not part of the Markdown version, and tools that compare the two should know.
    html = html.replace('<a class="headerlink"', '<a data-markdown-ignore class="headerlink"')
    html = html.replace("</head>", f"{head}</head>", 1)
    return _insert_after(_BODY_TAG, line_for_agents, html)


def with_search_data(html: str, built_path: str, folders: Iterable[str]) -> str:
    """Tell the script of the page at `built_path` where the refusals are. `folders` has the folder of each catalog."""
    links = [relative(folder + index_data_path("refusal"), built_path) for folder in folders]
    return _with_search_tag(html, links)


def _with_search_tag(html: str, links: Sequence[str]) -> str:
    if not links:
        return html
    tag = f'<meta name="refusals:search" content="{escape(" ".join(links))}">\n'
    return html.replace("</head>", f"{tag}</head>", 1)


def root_path(site_url: str | None) -> str:
    """Return the path at which a site is served, with both of its slashes. The 404 page's links start with it."""
    return urlsplit(site_url or "").path.rstrip("/") + "/"


def suggestions(root: str, titles: Mapping[str, str], templates: Templates) -> str:
    """Write the "Did you mean" block of the 404 page. `titles` has the title of each catalog, by its folder."""
    data_files = []
    indexes = []
    for folder, title in titles.items():
        data_files += [root + folder + index_data_path(family) for family in FAMILIES]
        indexes.append((title, f"{root}{folder}refusal/"))
    return templates.render("not_found.html", sources=data_files, indexes=indexes)


def with_suggestions(html: str, root: str, titles: Mapping[str, str], templates: Templates) -> str:
    """Add that block and the search box's data to a theme's 404 page."""
    refusal_files = [quote(unquote(root + folder)) + index_data_path("refusal") for folder in titles]
    html = _with_search_tag(html, refusal_files)
    return _insert_after(_PLACE_FOR_SUGGESTIONS, suggestions(root, titles, templates), html)


def _insert_after(pattern: re.Pattern[str], addition: str, html: str) -> str:
    found = pattern.search(html)
    if found is None:
        return html
    return html[: found.end()] + addition + html[found.end() :]


class ErrorNotices:
    """The errors of one build. Each page gets a notice with its own and the site's, and links to the other pages'.

    `root` is the path at which the site is served, with both of its slashes.
    """

    def __init__(self, root: str) -> None:
        self._root = root
        # A user's template may be what is wrong, so the notices use ours.
        self._templates = Templates()
        self._of_site: list[Finding] = []
        # By the page's URL, relative to `root`.
        self._of_pages: dict[str, Sequence[Finding]] = {}

    def __bool__(self) -> bool:
        return bool(self._of_site or self._of_pages)

    def add_to_every_page(self, errors: Iterable[Finding]) -> None:
        """Add errors that have no page of their own."""
        self._of_site = list(dict.fromkeys([*self._of_site, *errors]))

    def add_to_page(self, url: str, errors: Sequence[Finding]) -> None:
        """Add the errors of one entry."""
        if errors:
            self._of_pages[url] = errors

    def insert(self, html: str, url: str | None) -> str:
        """Return the HTML of a page with its notice, if there are errors. The 404 page has no `url`."""
        if not self:
            return html
        found = _BODY_UP_TO_TITLE.search(html)
        position = found.end() if found else len(html)
        return html[:position] + self._notice(url) + html[position:]

    def _notice(self, url: str | None) -> str:
        own = self._of_pages.get(url or "", ())
        of_site = [finding for finding in self._of_site if finding not in own]
        others = [other for other in self._of_pages if other != url]
        return self._templates.render(
            "serve_errors.html",
            texts=[as_text(finding) for finding in (*own, *of_site[:_MOST_LISTED])],
            more_texts=len(of_site[_MOST_LISTED:]),
            root=self._root,
            pages=others[:_MOST_LISTED],
            more_pages=len(others[_MOST_LISTED:]),
        )
