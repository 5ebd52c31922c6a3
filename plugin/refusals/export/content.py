"""A catalog for other generators: pages/ to build, and static/ to lay over the built site."""

import json
import re
from collections.abc import Iterator
from html import unescape
from pathlib import Path

from refusals.catalog import prose
from refusals.publish import outline, static_files
from refusals.publish.markup import Templates
from refusals.publish.outline import EntryPage, Page
from refusals.publish.pages import Renderer
from refusals.publish.site_content import SiteContent
from refusals.publish.site_urls import Urls, relative

_PRE = re.compile(r"(<pre\b.*?</pre>)", re.DOTALL)
_SECTION = re.compile(r'<h2 id="([^"]+)" class="rf-section">([^\n]*)<a class="headerlink".*?</h2>')
# What a Markdown parser or a template engine would act on, even inside HTML.
_ACTIVE = re.compile(r"[{\t\n`]")


def exported(edition: SiteContent, site_url: str | None, templates: Path | None) -> Iterator[static_files.File]:
    """`site_url` is where the catalog's root will be served, if not at its `base_url`."""
    urls = Urls(site_url.rstrip("/") + "/" if site_url else edition.catalog.settings.base_url)
    renderer = Renderer(edition, Templates([templates.absolute()] if templates else []), nested=True)
    for page in outline.pages(edition.catalog):
        yield f"pages/{renderer.source(page)}", _source(renderer, page, urls).encode()
    for path, source in static_files.asset_files().items():
        yield f"pages/{path}", source.read_bytes()
    for path, content in static_files.catalog_files(edition, renderer.templates, urls):
        yield f"static/{path}", content


def _source(renderer: Renderer, page: Page, urls: Urls) -> str:
    entry = page.entry if isinstance(page, EntryPage) else None
    origin = f"{page.path}/index.html"
    # A generator takes a relative link to a .md file for one to a page's source.
    twin = urls.to(page.twin) if urls.root else relative(f"{page.path}.txt", origin) if entry else None
    links = {
        "id": entry and entry.id,
        "twin": twin,
        "data": entry and relative(f"{page.path}.json", origin),
        "llms": relative("llms.txt", origin),
        "assets": [relative(path, origin) for path in static_files.asset_files()],
    }
    parts = renderer.parts(page, twin=twin)
    parts[0] = "".join(renderer.templates.render(name, **links) for name in ("head.html", "pointer.html")) + parts[0]
    blocks = [block for index, part in enumerate(parts) for block in ([part] if index % 2 else _inert(part))]
    meta = outline.front_matter(page)
    front = "".join(f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in meta.items())
    return f"---\n{front}---\n\n" + "\n\n".join(blocks) + "\n"


def _inert(html: str) -> Iterator[str]:
    """HTML as one-line blocks. A section's heading is Markdown where that keeps its id, for the table of contents."""
    position = 0
    for heading in _SECTION.finditer(html):
        if re.fullmatch(r"[\w ,.?:-]+", heading[2], re.ASCII) and prose.slug(unescape(heading[2])) == heading[1]:
            yield from _one_line(html[position : heading.start()])
            yield f"## {heading[2]}"
            position = heading.end()
    yield from _one_line(html[position:])


def _one_line(html: str) -> Iterator[str]:
    if html.strip():
        pieces = _PRE.split(html.strip())
        pieces[::2] = [re.sub(r"\n\s*", " ", piece) for piece in pieces[::2]]
        yield '<div class="rf-part">' + _ACTIVE.sub(lambda found: f"&#{ord(found[0])};", "".join(pieces)) + "</div>"
