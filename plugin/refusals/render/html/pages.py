"""Renders a page as our own HTML, with the author's Markdown between the parts for the host to render.

The host is MkDocs, or the generator that builds an export.
"""

import os
import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import quote

from markupsafe import Markup

from refusals.catalog import prose
from refusals.catalog.model import CatalogModel, Entry, Refusal, Section
from refusals.catalog.operations import entry_operations
from refusals.catalog.paths import page_path
from refusals.render import outline, wordings
from refusals.render.example_view import ExampleView
from refusals.render.html.panels import page_panels
from refusals.render.html.references import template_sentence
from refusals.render.html.templating import Templates
from refusals.render.markdown.commonmark import markdown_list
from refusals.render.markdown.conversion import for_python_markdown
from refusals.render.markdown.replies import ReplyShortener
from refusals.render.outline import EntryPage, IndexPage, Page
from refusals.render.procedure import step_markdown
from refusals.render.proof import ABOUT_TEXT, proof_line, unchecked_facts
from refusals.render.site_content import (
    KIND_MEANINGS,
    RETRY_MEANINGS,
    LinkTarget,
    SiteContent,
    landed_sentence,
)
from refusals.render.site_urls import markdown_path, rebase_link, relative, script_path
from refusals.render.verification import ABOUT_PATH

# A template gives one string, so a numbered placeholder stands for each call of markdown(). Its mark is random, so that
# no title or reply can hold it, and it is never published.
_MARK = f"markdown{os.urandom(16).hex()}"
_PLACEHOLDER = re.compile(rf"{_MARK}-(\d+)-")

# Hebrew, Arabic and the other right-to-left scripts.
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]")
_BLOCK_START = re.compile(r"<(?:ul|ol|dl|table|blockquote)(?=[ >])(?![^>]* dir=)")


def index_data_path(family: str) -> str:
    """Return the path of the JSON that the filter of a family's index loads."""
    return f"{family}/-/index.json"


class Renderer:
    """Renders the pages of one catalog.

    Args:
        nested: A page's source is `<path>/index.md`, and not `<path>.md`.
        index_file: The file name to end links with, on a host that does not serve folders.
    """

    def __init__(
        self, content: SiteContent, templates: Templates, *, nested: bool = False, index_file: str = ""
    ) -> None:
        self.content = content
        self.templates = templates
        self.nested = nested
        self.index_file = index_file
        self._indexes = {family: _index_of(content.catalog, family) for family in outline.FAMILIES}

    def source(self, page: Page) -> str:
        """Return the path of the file that the host builds the page from."""
        if self.nested:
            return f"{page.path}/index.md"
        return page.source

    def parts(self, page: Page, edit_url: str | None = None, markdown_url: str | None = None) -> list[str]:
        """Return the page as HTML and Markdown alternately. The even positions are HTML; the host renders the odd ones.

        `markdown_url` replaces the link to the page's Markdown version.
        """
        functions = _TemplateFunctions(self, page)
        if isinstance(page, EntryPage):
            template = f"{page.entry.family}.html"
            values = _entry_values(self.content, page.entry, functions.link_to_id)
            values["script_link"] = partial(functions.script_link, page.entry)
        elif isinstance(page, IndexPage):
            template = "index.html"
            values = _index_values(self._indexes[page.family], page)
        else:
            template = "about.html"
            values = {"text": ABOUT_TEXT}
        html = self.templates.render(
            template,
            **values,
            page=page,
            catalog=self.content.catalog.settings,
            kinds=KIND_MEANINGS,
            retries=RETRY_MEANINGS,
            markdown=functions.markdown,
            href=functions.href,
            section_markdown=partial(functions.section_markdown, markdown_url),
            edit_url=edit_url,
            markdown_url=markdown_url,
        )
        # `split` puts the number of each placeholder at an odd position.
        parts = _PLACEHOLDER.split(html)
        parts[1::2] = [functions.markdown_parts[int(number)] for number in parts[1::2]]
        return parts


class _TemplateFunctions:
    """The `markdown()` and `href()` that the template of one page calls. Users' templates rely on both."""

    def __init__(self, renderer: Renderer, page: Page) -> None:
        self._renderer = renderer
        self._page = page
        self.markdown_parts: list[str] = []

    def markdown(self, text: str | Iterable[str] | None, ordered: bool = False) -> Markup:
        """Keep a text, or a list of texts, for the host to render wherever the template writes the result."""
        texts = [text] if isinstance(text, str) else list(text or ())
        if not any(texts):
            return Markup()
        items = [self._prepare_markdown(item) for item in texts]
        number = len(self.markdown_parts)
        self.markdown_parts.append(markdown_list(items, ordered=ordered))
        return Markup(f"{_MARK}-{number}-")

    def href(self, target: Entry | LinkTarget | str) -> str:
        """Return the link from this page to an entry, a section, or a path under the catalog's root."""
        if isinstance(target, Entry):
            return self.href(page_path(target) + "/")
        if isinstance(target, str):
            if target.endswith("/"):
                target += self._renderer.index_file
            return relative(target, f"{self._page.path}/index.html")
        if not target.entry:
            return "#"
        if target.section:
            return f"{self.href(target.entry)}#{target.section.id}"
        return self.href(target.entry)

    def link_to_id(self, address: str) -> str | None:
        """Return the link to another entry or to a section, or None if the address names neither."""
        target = self._renderer.content.target(address)
        if target.entry is None or ("#" in address and target.section is None):
            return None
        if target.section is None and page_path(target.entry) == self._page.path:
            return None
        return self.href(target)

    def script_link(self, entry: Entry, view: ExampleView) -> str:
        """Return the link to the file of an example's script."""
        # The template's view is a copy with the run's values, which would write its script again.
        script = self._renderer.content.example_views(entry)[view.number - 1].script
        assert script
        return self.href(script_path(entry, view.number, script.language))

    def section_markdown(self, markdown_url: str | None, section: Section) -> str | None:
        """Return the link to a section's Markdown version. `markdown_url` is the page's own, if the host has set it."""
        if markdown_url is None:
            return self.href(f"{self._page.path}/{section.id}.md")
        # An export with no address links to the .txt version, which a section does not have.
        if not markdown_url.endswith(".md"):
            return None
        return f"{markdown_url.removesuffix('.md')}/{quote(section.id)}.md"

    def _prepare_markdown(self, text: str) -> str:
        return for_python_markdown(text.strip("\n").rstrip(), self._destination)

    def _destination(self, link: str) -> str:
        """A link to an id becomes a link to a source file, which the host checks and resolves."""
        source = self._renderer.source(self._page)
        if not prose.is_address(link):
            return rebase_link(link, self._written_in(), source)
        entry = self._renderer.content.catalog.get(link)
        if entry is None:
            return "#"
        target_source = self._renderer.source(EntryPage(page_path(entry), entry))
        _, hash_sign, fragment = link.partition("#")
        return relative(target_source, source) + hash_sign + fragment

    def _written_in(self) -> str:
        """Return the file that the author's relative links start from."""
        if isinstance(self._page, EntryPage):
            return markdown_path(self._page.entry)
        return self._page.source


def _entry_values(content: SiteContent, entry: Entry, link_to: Callable[[str], str | None]) -> dict[str, Any]:
    """Return the values for entry.html, and for refusal.html and topic.html, which extend it."""
    views = content.example_views(entry)
    introduction, sections = prose.split_sections(entry.body or "")
    summaries = [view.verification for view in views]
    section_ids = {section.id for section in sections}

    def anchor(heading_id: str) -> str:
        # The author's headings keep their ids, so ours give way.
        if heading_id in section_ids:
            return f"rf-{heading_id}"
        return heading_id

    shortener = ReplyShortener(content.catalog, entry) if isinstance(entry, Refusal) else None
    examples, choices = page_panels(views, shortener, link_to)
    values: dict[str, Any] = {
        "type_uri": content.shown_type_uri(entry),
        "entry": entry,
        "examples": examples,
        "choices": choices,
        "operations": content.operations(entry),
        "proof": proof_line(content.catalog.settings, summaries),
        "about_path": f"{ABOUT_PATH}/",
        "unchecked": set(),
        "introduction": introduction,
        "landed": None,
        "procedure": [],
        "successor": content.successor(entry),
        "see": content.see_also(entry),
        "backlinks": content.backlinks(entry),
        "anchor": anchor,
    }
    if isinstance(entry, Refusal):
        values["headline"] = wordings.headline(entry)
        values["unchecked"] = unchecked_facts(entry, summaries)
        values["code"] = content.shown_code(entry)
        values["header_lines"] = wordings.header_lines(entry)
        values["landed"] = template_sentence(landed_sentence(entry) if entry.nothing_landed else entry.landed or "")
        values["procedure"] = [step_markdown(step, link_to) for step in entry.procedure]
    return values


class _Index(NamedTuple):
    """What the pages of a family's index need to know of all its entries."""

    groups: list[outline.Group]
    filter_choices: dict[str, list[Any]]


def _index_of(catalog: CatalogModel, family: str) -> _Index:
    entries = outline.grouped_entries(catalog, family)
    return _Index(outline.groups(entries), _filter_choices(entries))


def _index_values(index: _Index, page: IndexPage) -> dict[str, Any]:
    """Return the values for index.html."""
    page_paths = {number: outline.index_path(page.family, number) + "/" for number in range(1, page.count + 1)}
    return {
        "summary_line": outline.summary_line,
        "status_line": wordings.status_line,
        "group_title": outline.group_title,
        "stated_kind": outline.stated_kind,
        "groups": index.groups,
        "filter_data_path": index_data_path(page.family),
        "filter_choices": index.filter_choices,
        "page_paths": page_paths,
    }


def _filter_choices(entries: list[Entry]) -> dict[str, list[Any]]:
    """Return the filter's drop-down lists, each with its values. A list that could change nothing is left out."""
    kinds: set[str] = set()
    statuses: set[int] = set()
    tags: set[str] = set()
    operations: set[str] = set()
    for entry in entries:
        operations.update(entry_operations(entry))
        tags.update(entry.tags)
        if isinstance(entry, Refusal):
            kinds.add(outline.stated_kind(entry))
            statuses.update(wordings.all_statuses(entry))
    choices: dict[str, list[Any]] = {}
    if len(operations) > 1:
        # By path, and then by method.
        choices["operation"] = sorted(operations, key=lambda operation: operation.split(" ")[::-1])
    # A refusal that states no kind counts as the kind "". A single kind would select them all.
    if len(kinds) > 1:
        choices["kind"] = [kind for kind in KIND_MEANINGS if kind in kinds]
    if statuses:
        choices["status"] = sorted(statuses)
    if tags:
        choices["tag"] = sorted(tags)
    return choices


def with_directions(html: str) -> str:
    """Make each list, table and quotation take the direction of its own first letter.

    That puts its markers and columns on the right for a right-to-left script. The style sheet does it for paragraphs.
    """
    if not _RIGHT_TO_LEFT.search(html):
        return html
    return _BLOCK_START.sub(r'\g<0> dir="auto"', html)
