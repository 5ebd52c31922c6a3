"""Renders a page as HTML of our own, with gaps for the Markdown that its host renders."""

import os
from collections import Counter
from collections.abc import Iterable
from typing import Any

from markupsafe import Markup

from refusals.catalog import prose
from refusals.catalog.model import Entry, Refusal
from refusals.catalog.paths import page_path
from refusals.publish import outline
from refusals.publish.commonmark import listed, without_html
from refusals.publish.markup import Templates
from refusals.publish.outline import EntryPage, IndexPage, Page
from refusals.publish.panels import panels
from refusals.publish.site_content import KINDS, RETRIES, LinkTarget, SiteContent, landed, wording
from refusals.publish.site_urls import moved, relative

ASSETS = "assets/refusals"

# Random, so that no title or reply can hold it. It is never published.
_GAP = f"gap{os.urandom(16).hex()}"


def index_data_path(family: str) -> str:
    return f"{family}/-/index.json"


class Renderer:
    """With `nested`, a page's source is <path>/index.md. `index_file` ends links where folders are not served."""

    def __init__(
        self, edition: SiteContent, templates: Templates, *, nested: bool = False, index_file: str = ""
    ) -> None:
        self.edition, self.templates, self.nested, self.index_file = edition, templates, nested, index_file

    def source(self, page: Page) -> str:
        return f"{page.path}/index.md" if self.nested else page.source

    def parts(self, page: Page, edit_url: str | None = None, twin: str | None = None) -> list[str]:
        """HTML and Markdown by turns, starting and ending with HTML. `twin` replaces the link to the twin."""
        origin, gaps = f"{page.path}/index.html", []

        def markdown(text: str | Iterable[str] | None, ordered: bool = False) -> Markup:
            texts = [text] if isinstance(text, str) else list(text or ())
            if not any(texts):
                return Markup()
            gaps.append(listed([self.markdown(text, page) for text in texts], ordered=ordered))
            return Markup(_GAP)

        def href(target: Entry | LinkTarget | str) -> str:
            if isinstance(target, str):
                return relative(target + self.index_file * target.endswith("/"), origin)
            if isinstance(target, Entry):
                return href(page_path(target) + "/")
            return href(target.entry) + (f"#{target.section.id}" if target.section else "") if target.entry else "#"

        values = self.entry_values(page) if isinstance(page, EntryPage) else self.index_values(page)
        name = f"{page.entry.family}.html" if isinstance(page, EntryPage) else "index.html"
        values |= {"page": page, "catalog": self.edition.catalog.settings, "kinds": KINDS, "retries": RETRIES}
        html = self.templates.render(name, **values, markdown=markdown, href=href, edit_url=edit_url, twin=twin)
        first, *others = html.split(_GAP, len(gaps))
        return [first, *(part for pair in zip(gaps, others, strict=False) for part in pair)]

    def markdown(self, text: str, page: Page) -> str:
        """Links to ids become links to source files, which the host checks and resolves."""
        source = self.source(page)
        written_in = f"{page_path(page.entry)}.md" if isinstance(page, EntryPage) else page.source

        def destination(link: str) -> str:
            if not prose.is_address(link):
                return moved(link, written_in, source)
            if (entry := self.edition.catalog.get(link)) is None:
                return "#"
            return relative(self.source(EntryPage(page_path(entry), entry)), source) + "".join(link.partition("#")[1:])

        text = without_html(text.strip("\n").rstrip())
        return prose.rewrite_links(text, destination) if "]" in text else text

    def entry_values(self, page: EntryPage) -> dict[str, Any]:
        entry, edition = page.entry, self.edition
        cases = edition.cases(entry)
        introduction, sections = prose.split_sections(entry.body) if entry.body else ("", ())
        taken = {section.id for section in sections}
        backlinks, more = edition.backlinks(entry)
        return {
            "entry": entry,
            "examples": [(case, panels(case)) for case in cases],
            "outcomes": Counter(case.mark.outcome for case in cases),
            "introduction": introduction,
            "landed": landed(entry) if isinstance(entry, Refusal) else None,
            "procedure": [wording(step) for step in entry.procedure] if isinstance(entry, Refusal) else [],
            "successor": edition.target(entry.retired.use) if entry.retired and entry.retired.use else None,
            "see": [edition.target(address) for address in entry.see],
            "backlinks": backlinks,
            "more_backlinks": more,
            # The author's headings keep their ids.
            "anchor": lambda id: f"rf-{id}" if id in taken else id,
        }

    def index_values(self, page: IndexPage) -> dict[str, Any]:
        everything = outline.in_order(self.edition.catalog, page.family) if page.number == 1 else []
        refusals = [entry for entry in everything if isinstance(entry, Refusal)]
        return {
            "gist": outline.gist,
            "group_title": outline.group_title,
            "data": index_data_path(page.family),
            "numbers": {number: outline.index_path(page.family, number) + "/" for number in range(1, page.count + 1)},
            "choices": {
                "kind": [kind for kind in KINDS if any(refusal.kind == kind for refusal in refusals)],
                "status": sorted({refusal.status for refusal in refusals if refusal.status}),
                "tag": sorted({tag for entry in everything for tag in entry.tags}),
            },
        }
