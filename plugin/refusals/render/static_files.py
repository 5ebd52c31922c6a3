"""Yields every file that a host publishes unchanged: Markdown, JSON, scripts, redirects, schemas and assets."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from refusals.catalog.model import CatalogModel, Entry, Refusal, Section
from refusals.catalog.paths import (
    MARKDOWN_ENDINGS,
    SCRIPT_SUFFIXES,
    files_at,
    page_path,
    shared_type_pages,
    type_fragment,
    type_path,
)
from refusals.render import outline
from refusals.render.html.pages import index_data_path
from refusals.render.html.search_data import index_script_path, row_files
from refusals.render.html.templating import Templates
from refusals.render.json import documents, schemas
from refusals.render.markdown import llms
from refusals.render.markdown.commonmark import code, escape_text
from refusals.render.markdown.entries import entry_markdown, section_markdown
from refusals.render.outline import FAMILIES
from refusals.render.proof import ABOUT_TEXT, ABOUT_TITLE
from refusals.render.site_content import SiteContent
from refusals.render.site_urls import Urls, markdown_path, relative, script_path

# A path under the catalog's root, and the file's content.
PublishedFile = tuple[str, bytes]

# Each published asset, with the files in assets/ that are joined to make it.
_ASSET_PARTS = {
    "refusals.css": ("page.css", "example.css", "index.css"),
    "refusals.js": ("page.js", "matching.js", "search.js", "zensical.js"),
}

_SHARED_TYPES_TITLE = "Problem types"


class ClaimedPath(NamedTuple):
    """A path that the catalog needs. `entry` is None if the file belongs to the catalog as a whole."""

    path: str
    entry: Entry | None = None


class _EntryPaths(NamedTuple):
    # The paths that have the entry's Markdown, text and JSON versions, without a suffix. Its own is first.
    versions: list[str]
    # The HTML files that redirect to its page.
    redirects: list[str]


def _entry_paths(catalog: CatalogModel, entry: Entry, shared_paths: Collection[str]) -> _EntryPaths:
    paths = _EntryPaths(versions=[page_path(entry)], redirects=[])
    for alias in entry.aliases:
        alias_path = page_path(entry, alias)
        paths.versions.append(alias_path)
        paths.redirects.append(f"{alias_path}/index.html")
    path_of_type = type_path(entry, catalog.settings.base_url)
    if path_of_type is None or path_of_type in shared_paths:
        return paths
    if path_of_type.endswith(".html"):
        paths.redirects.append(path_of_type)
    else:
        paths.versions.append(path_of_type)
    return paths


def _section_path(entry: Entry, name: str, section: Section) -> str:
    return f"{page_path(entry, name)}/{section.id}.md"


def claimed(catalog: CatalogModel) -> Iterator[ClaimedPath]:
    """Yield each path that the catalog needs for itself, pages included, so that a host can find collisions."""
    yield ClaimedPath("catalog.json")
    for path in schema_files():
        yield ClaimedPath(path)
    for family in FAMILIES:
        yield ClaimedPath(index_data_path(family))
        yield ClaimedPath(index_script_path(family))
    pages: list[outline.IndexPage | outline.AboutPage] = [*outline.index_pages(catalog), outline.AboutPage()]
    for page in pages:
        yield ClaimedPath(f"{page.path}/index.html")
        yield ClaimedPath(page.markdown_path)
    shared = shared_type_pages(catalog.refusals, catalog.settings.base_url)
    for shared_path, refusals in shared.items():
        for path in _shared_type_paths(shared_path):
            yield ClaimedPath(path, refusals[0])
    for entry in catalog.entries.values():
        for path in _claimed_by_entry(entry, _entry_paths(catalog, entry, shared)):
            yield ClaimedPath(path, entry)


def _claimed_by_entry(entry: Entry, paths: _EntryPaths) -> Iterator[str]:
    yield from paths.redirects
    for path in paths.versions:
        yield from files_at(path)
    for name in (entry.name, *entry.aliases):
        for section in entry.sections:
            yield _section_path(entry, name, section)
    for number in range(1, len(entry.examples) + 1):
        # Which of them is written is not known until the example has run.
        for language in SCRIPT_SUFFIXES:
            yield script_path(entry, number, language)


@cache
def schema_files() -> dict[str, bytes]:
    """Return the path and content of each JSON Schema."""
    by_name = schemas.input_schemas() | schemas.output_schemas()
    return {f"schema/{name}.json": documents.to_json_bytes(schema) for name, schema in by_name.items()}


@cache
def asset_files() -> dict[str, bytes]:
    """Return the published path and the content of the style sheet and of the script."""
    folder = Path(__file__).parent / "html" / "assets"
    files = {}
    for name, parts in _ASSET_PARTS.items():
        content = b"\n".join((folder / part).read_bytes() for part in parts)
        if name.endswith(".js"):
            # In one function, the parts share their names with each other and not with the site's scripts.
            content = b'(() => {\n"use strict";\n' + content + b"})();\n"
        files[f"assets/refusals/{name}"] = content
    return files


class EntryOutput(NamedTuple):
    """The files of one entry, and its part of the file that holds the text of all entries."""

    files: list[PublishedFile]
    full_text: bytes


class EntryRenderer:
    """Renders the files of the entries of one catalog: Markdown, text and JSON versions, scripts, and redirects."""

    def __init__(self, content: SiteContent, templates: Templates, urls: Urls) -> None:
        self._content = content
        self._templates = templates
        self._urls = urls
        self._shared = shared_type_pages(content.catalog.refusals, content.catalog.settings.base_url)

    def render(self, entry_id: str) -> EntryOutput:
        """Return all that is published of an entry, apart from its page."""
        entry = self._content.catalog.entries[entry_id]
        markdown = full_text = entry_markdown(self._content, entry, self._urls)
        if not self._urls.root:
            # Relative links would not work from another folder, so this text links by id.
            full_text = entry_markdown(self._content, entry)
        return EntryOutput(list(self._files(entry, markdown.encode())), full_text.encode())

    def _files(self, entry: Entry, markdown: bytes) -> Iterator[PublishedFile]:
        paths = _entry_paths(self._content.catalog, entry, self._shared)
        for file in paths.redirects:
            yield file, redirect(self._templates, file, f"{page_path(entry)}/", self._urls, entry)
        for path in paths.versions:
            for ending in MARKDOWN_ENDINGS:
                yield path + ending, markdown
            document = documents.entry_document(self._content, entry, self._urls, path)
            yield f"{path}.json", documents.to_json_bytes(document)
        for section in entry.sections:
            text = section_markdown(self._content, entry, section, self._urls).encode()
            for name in (entry.name, *entry.aliases):
                yield _section_path(entry, name, section), text
        for view in self._content.example_views(entry):
            if view.script and view.script.code:
                yield script_path(entry, view.number, view.script.language), f"{view.script.code}\n".encode()


def catalog_files(
    content: SiteContent,
    templates: Templates,
    urls: Urls,
    more: llms.Lists | None = None,
    render_entry: Callable[[str], EntryOutput] | None = None,
) -> Iterator[PublishedFile]:
    """Yield all files but pages and assets, one at a time, so that a large catalog is never in memory whole.

    `more` has further lists for llms.txt. `render_entry` takes the place of `EntryRenderer.render`.
    """
    catalog = content.catalog
    render_entry = render_entry or EntryRenderer(content, templates, urls).render
    for path, refusals in shared_type_pages(catalog.refusals, catalog.settings.base_url).items():
        yield from _shared_type_files(path, refusals, templates, urls)
    yield from _all_entry_files(map(render_entry, catalog.entries), urls)
    for page in outline.index_pages(catalog):
        yield page.markdown_path, llms.index_markdown(page, urls).encode()
    yield outline.AboutPage().markdown_path, f"# {ABOUT_TITLE}\n\n{ABOUT_TEXT}".encode()
    for family in FAMILIES:
        yield from row_files(content, family)
    yield "catalog.json", documents.to_json_bytes(documents.catalog_document(content, urls))
    yield from schema_files().items()
    yield from _llms_files(content, urls, more or {})


def _all_entry_files(outputs: Iterable[EntryOutput], urls: Urls) -> Iterator[PublishedFile]:
    """Yield the files of each entry, and then the one file that holds the text of them all."""
    full_text = []
    for output in outputs:
        yield from output.files
        full_text.append(output.full_text)
    yield urls.full_text, b"\n".join(full_text)


def _llms_files(content: SiteContent, urls: Urls, more: llms.Lists) -> Iterator[PublishedFile]:
    settings = content.catalog.settings
    lists = llms.catalog_lists(content.catalog) | more
    files = llms.llms_files(settings.title, settings.summary, lists, urls, llms.catalog_advice(content, urls))
    for path, text in files.items():
        yield path, text.encode()


def redirect(templates: Templates, file: str, target: str, urls: Urls, entry: Entry | None = None) -> bytes:
    """Write the page at `file` that redirects to `target`. It says enough to a client that does not follow it.

    With no `entry`, the target is the index of refusals.
    """
    if entry is None:
        title = FAMILIES["refusal"]
        summary = ""
        markdown_version = f"{target}index.md"
    else:
        title = entry.title
        summary = outline.summary_line(entry)
        markdown_version = markdown_path(entry)
    html = templates.render(
        "redirect.html",
        entry=entry,
        title=title,
        summary=summary,
        target=relative(target + urls.index_file, file),
        canonical=urls.link_to(target + urls.index_file, file),
        markdown_url=relative(markdown_version, file),
    )
    return html.encode()


def _shared_type_paths(path: str) -> list[str]:
    """Return the HTML file of a path that several type URIs share, and then its Markdown versions."""
    if path.endswith(".html"):
        return [path]
    return [f"{path}/index.html", *(path + ending for ending in MARKDOWN_ENDINGS)]


def _shared_type_files(
    path: str, refusals: Sequence[Refusal], templates: Templates, urls: Urls
) -> Iterator[PublishedFile]:
    """Yield the page for types such as `problems#a` and `problems#b`. It lists each entry under its type's anchor."""
    html_file, *markdown_files = _shared_type_paths(path)
    html = templates.render(
        "shared_types.html",
        title=_SHARED_TYPES_TITLE,
        refusals=refusals,
        type_fragment=type_fragment,
        summary_line=outline.summary_line,
        href=lambda refusal: relative(f"{page_path(refusal)}/{urls.index_file}", html_file),
    )
    yield html_file, html.encode()
    for file in markdown_files:
        text = f"# {_SHARED_TYPES_TITLE}\n\n"
        for refusal in refusals:
            link = f"[{escape_text(refusal.title)}]({urls.link_to(markdown_path(refusal), file)})"
            text += f"- {code(refusal.type or '')}: {link}, {code(refusal.id)}\n"
        yield file, text.encode()
