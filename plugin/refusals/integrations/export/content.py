"""Makes the files of an export: pages/ for a site generator to build, and static/ to copy over the built site.

not-found/ has the templates of a 404 page with suggestions.
"""

import re
from collections.abc import Iterator, Mapping
from html import unescape
from pathlib import Path

from refusals.catalog import prose
from refusals.integrations import theme_html
from refusals.render import outline, static_files
from refusals.render.html.pages import Renderer
from refusals.render.html.templating import Templates
from refusals.render.outline import EntryPage, Page
from refusals.render.site_content import SiteContent
from refusals.render.site_urls import Urls, relative
from refusals.util.yaml_io import as_front_matter

# A user's template may move or drop a section's heading, so only the rendered HTML shows where it is.
_SECTION_HEADING = re.compile(
    r'<h2 id="(?P<id>[^"]+)" class="rf-section">(?P<title>[^\n]*)<a class="headerlink".*?</h2>'
)
_PLAIN_TITLE = re.compile(r"[\w ,.?:-]+", re.ASCII)
_PRE_ELEMENT = re.compile(r"(<pre\b.*?</pre>)", re.DOTALL)
_LINE_BREAK = re.compile(r"\n\s*")
# What a Markdown parser or a template engine would act on, even inside HTML.
_SPECIAL_CHARACTER = re.compile(r"[{\t\n`]")

# Every exported page has this around our HTML.
PART_START = '<div class="rf-part">'

_SUGGESTIONS_FILE = "refusals-suggestions.html"
# A template for Zensical, which extends the theme as the theme's own 404 page does.
_NOT_FOUND_PAGE = f"""\
{{% extends "main.html" %}}
{{% block content %}}
<h1>404 - Not found</h1>
{{% include "{_SUGGESTIONS_FILE}" %}}
{{% endblock %}}
"""


def export_files(
    content: SiteContent, urls: Urls, templates: Path | None, edit_urls: Mapping[str, str]
) -> Iterator[tuple[str, bytes]]:
    """Yield the path and the bytes of each file of the export.

    `templates` holds overrides. `edit_urls` has the address of each entry's file, by the entry's id.
    """
    override_folders = [templates.absolute()] if templates else []
    renderer = Renderer(content, Templates(override_folders), nested=True)
    entry_renderer = static_files.EntryRenderer(content, renderer.templates, urls)
    outputs = {}
    for page in outline.pages(content.catalog):
        yield f"pages/{renderer.source(page)}", _page_source(renderer, page, urls, edit_urls).encode()
        # Straight after the page, whose views of the examples and scripts are still at hand.
        if isinstance(page, EntryPage) and not page.is_copy:
            outputs[page.entry.id] = entry_renderer.render(page.entry.id)
    for path, asset in static_files.asset_files().items():
        yield f"pages/{path}", asset
    for path, data in static_files.catalog_files(content, renderer.templates, urls, render_entry=outputs.__getitem__):
        yield f"static/{path}", data
    yield "not-found/404.html", _NOT_FOUND_PAGE.encode()
    yield f"not-found/{_SUGGESTIONS_FILE}", _suggestions(content, renderer.templates, urls).encode()


def _suggestions(content: SiteContent, templates: Templates, urls: Urls) -> str:
    """Write the "Did you mean" block as plain HTML, which the 404 page of any generator can hold."""
    root = theme_html.root_path(urls.root)
    assets = [root + path for path in static_files.asset_files()]
    head = templates.render("head.html", id=None, markdown_url=None, data=None, llms=root + urls.llms, assets=assets)
    block = theme_html.suggestions(root, {"": content.catalog.settings.title}, templates)
    return "".join(_one_line_block(head + block)) + "\n"


def _page_source(renderer: Renderer, page: Page, urls: Urls, edit_urls: Mapping[str, str]) -> str:
    """Write a page as Markdown that holds our HTML, in a form that a generator leaves as it is."""
    markdown_link = _markdown_version_link(page, urls)
    edit_url = None
    if isinstance(page, EntryPage):
        edit_url = edit_urls.get(page.entry.id)
    parts = renderer.parts(page, edit_url, markdown_link)
    if edit_urls:
        parts[-1] += renderer.templates.render("edit_button.html", edit_url=edit_url)
    parts[0] = _links_for_agents(renderer.templates, page, urls, markdown_link) + parts[0]
    blocks: list[str] = []
    for index, part in enumerate(parts):
        is_html = index % 2 == 0
        if is_html:
            blocks += _html_blocks(part)
        else:
            blocks.append(part)
    return as_front_matter(outline.front_matter(page)) + "\n\n".join(blocks) + "\n"


def _markdown_version_link(page: Page, urls: Urls) -> str | None:
    """A generator would take a relative link to a .md file for a link to a page's source, and rewrite it."""
    if urls.root:
        return urls.link_to(page.markdown_path)
    if isinstance(page, EntryPage):
        return relative(f"{page.path}.txt", f"{page.path}/index.html")
    return None


def _links_for_agents(templates: Templates, page: Page, urls: Urls, markdown_link: str | None) -> str:
    """An export cannot reach the theme's <head>, so these links and the assets go at the top of the page."""
    origin = f"{page.path}/index.html"
    values = {
        "id": None,
        "markdown_url": markdown_link,
        "data": None,
        "llms": relative(urls.llms, origin),
        "assets": [relative(path, origin) for path in static_files.asset_files()],
    }
    if isinstance(page, EntryPage):
        values["id"] = page.entry.id
        values["data"] = relative(f"{page.path}.json", origin)
    return templates.render("head.html", **values) + templates.render("pointer.html", **values)


def _html_blocks(html: str) -> Iterator[str]:
    """Split HTML into one-line blocks. Sections' headings become Markdown, to be in the table of contents."""
    position = 0
    for heading in _SECTION_HEADING.finditer(html):
        if _keeps_its_id_as_markdown(heading["title"], heading["id"]):
            yield from _one_line_block(html[position : heading.start()])
            yield f"## {heading['title']}"
            position = heading.end()
    yield from _one_line_block(html[position:])


def _keeps_its_id_as_markdown(title: str, id: str) -> bool:
    return _PLAIN_TITLE.fullmatch(title) is not None and prose.slug(unescape(title)) == id


def _one_line_block(html: str) -> Iterator[str]:
    if not html.strip():
        return
    pieces = _PRE_ELEMENT.split(html.strip())
    # Every second piece is a <pre> element, whose line breaks must stay.
    pieces[::2] = [_LINE_BREAK.sub(" ", piece) for piece in pieces[::2]]
    escaped = _SPECIAL_CHARACTER.sub(_character_reference, "".join(pieces))
    yield f"{PART_START}{escaped}</div>"


def _character_reference(character: re.Match[str]) -> str:
    return f"&#{ord(character[0])};"
