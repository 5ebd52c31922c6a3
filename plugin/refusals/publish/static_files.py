"""Every file that is published as it stands: twins, JSON, redirects, schemas and assets."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import msgspec

from refusals.catalog.model import CatalogModel, Entry
from refusals.catalog.paths import FORMAT_SUFFIXES, page_path, type_path
from refusals.publish import json_documents, llms, outline, schemas
from refusals.publish.markdown_version import entry_markdown, section_markdown
from refusals.publish.markup import Templates
from refusals.publish.outline import FAMILIES, IndexPage
from refusals.publish.pages import ASSETS, index_data_path
from refusals.publish.search_data import filter_rows
from refusals.publish.site_content import SiteContent
from refusals.publish.site_urls import Urls, markdown_path, relative

File = tuple[str, bytes]

FULL_TEXT = "llms-full.txt"


def _places(catalog: CatalogModel, entry: Entry) -> tuple[list[str], list[str]]:
    """The paths that have the entry's twins, its own first, and the files that redirect to its page."""
    own, *aliases = (page_path(entry, name) for name in (entry.name, *entry.aliases))
    paths, redirects = [own, *aliases], [f"{path}/index.html" for path in aliases]
    if path := type_path(entry, catalog.settings.base_url):
        (redirects if path.endswith(".html") else paths).append(path)
    return paths, redirects


def claimed(catalog: CatalogModel) -> Iterator[tuple[str, Entry | None]]:
    """Each path that the catalog needs for itself, pages included, with the entry that needs it."""
    yield from ((path, None) for path in ("catalog.json", *schema_files(), *map(index_data_path, FAMILIES)))
    for page in outline.pages(catalog):
        if isinstance(page, IndexPage):
            yield from ((f"{page.path}/index.html", None), (page.twin, None))
    for entry in catalog.entries.values():
        paths, redirects = _places(catalog, entry)
        endings = ("/index.html", "/index.md", *FORMAT_SUFFIXES)
        yield from ((file, entry) for file in (*redirects, *(path + ending for path in paths for ending in endings)))
        for name in (entry.name, *entry.aliases):
            yield from ((f"{page_path(entry, name)}/{section.id}.md", entry) for section in entry.sections)


@cache
def schema_files() -> dict[str, bytes]:
    everything = schemas.input_schemas() | schemas.output_schemas()
    return {f"schema/{name}.json": json_documents.encoded(schema) for name, schema in everything.items()}


def asset_files() -> dict[str, Path]:
    folder = Path(__file__).with_name("assets")
    return {f"{ASSETS}/{name}": folder / name for name in ("refusals.css", "refusals.js")}


def catalog_files(
    edition: SiteContent, templates: Templates, urls: Urls, more: llms.Lists | None = None
) -> Iterator[File]:
    """One at a time, so that a large catalog is never in memory whole. `more` is for llms.txt to list too."""
    catalog, full = edition.catalog, []
    for entry in catalog.entries.values():
        full.append(entry_markdown(edition, entry, urls).encode())
        yield from _entry_files(edition, templates, urls, entry, full[-1])
    yield (
        FULL_TEXT,
        b"\n".join(full if urls.root else (entry_markdown(edition, e).encode() for e in catalog.entries.values())),
    )
    del full
    for page in outline.pages(catalog):
        if isinstance(page, IndexPage):
            yield page.twin, llms.index_twin(page, urls).encode()
    for family in FAMILIES:
        yield index_data_path(family), msgspec.json.encode(filter_rows(catalog, family))
    yield "catalog.json", json_documents.encoded(json_documents.catalog_document(catalog, urls))
    yield from schema_files().items()
    settings, lists = catalog.settings, llms.catalog_lists(catalog) | (more or {})
    closing = (
        f"Add `.json` in place of `.md` for an entry as data. `{urls.to('catalog.json', urls.llms)}` lists them all, "
        f"and `{urls.to(FULL_TEXT, urls.llms)}` holds every entry in full."
    )
    for path, text in llms.llms_files(settings.title, settings.summary, lists, urls, closing).items():
        yield path, text.encode()


def _entry_files(edition: SiteContent, templates: Templates, urls: Urls, entry: Entry, text: bytes) -> Iterator[File]:
    paths, redirects = _places(edition.catalog, entry)
    yield from ((file, redirect(templates, file, f"{paths[0]}/", urls, entry)) for file in redirects)
    for path in paths:
        yield from ((path + ending, text) for ending in (".md", ".txt", "/index.md"))
        yield f"{path}.json", json_documents.encoded(json_documents.entry_document(edition, entry, urls, path))
    for section in entry.sections:
        text = section_markdown(edition, entry, section, urls).encode()
        yield from ((f"{page_path(entry, name)}/{section.id}.md", text) for name in (entry.name, *entry.aliases))


def redirect(templates: Templates, file: str, target: str, urls: Urls, entry: Entry | None = None) -> bytes:
    """A page at `file` that leads to `target`, and that says enough to a client that does not follow."""
    values = {
        "entry": entry,
        "title": entry.title if entry else FAMILIES["refusal"],
        "gist": outline.gist(entry) if entry else "",
        "target": relative(target, file),
        "canonical": urls.to(target, file),
        "twin": relative(markdown_path(entry) if entry else f"{target}index.md", file),
    }
    return templates.render("redirect.html", **values).encode()
