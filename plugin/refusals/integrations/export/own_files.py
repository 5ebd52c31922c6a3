"""Keeps an export clear of the site's own files, because the user copies it over them."""

from collections.abc import Iterable
from pathlib import Path

from msgspec import structs

from refusals.catalog import site_config
from refusals.catalog.model import CatalogModel
from refusals.catalog.user_files import shown_path
from refusals.integrations.export.content import PART_START
from refusals.model.diagnostics import Location, Problem, error
from refusals.render.site_urls import FULL_TEXT, MOVED_FULL_TEXT, MOVED_LLMS, Urls
from refusals.render.static_files import asset_files


def urls_beside_them(catalog: CatalogModel, site_url: str | None) -> Urls:
    """Return where the export is served. As under MkDocs, our llms.txt and llms-full.txt give way to the site's."""
    urls = Urls(site_url.rstrip("/") + "/" if site_url else catalog.settings.base_url)
    taken = {name for name in (urls.llms, FULL_TEXT) if (_place_in_docs(catalog) / name).exists()}
    if not site_config.prefix_of(catalog.folder):
        for options in site_config.plugin_options(Path(), "llmstxt"):
            taken |= {urls.llms, options.get("full_output", "")}
    if urls.llms in taken:
        urls = structs.replace(urls, llms=MOVED_LLMS)
    if FULL_TEXT in taken:
        urls = structs.replace(urls, full_text=MOVED_FULL_TEXT)
    return urls


def check_none_is_overwritten(catalog: CatalogModel, exported_paths: Iterable[str]) -> None:
    """Raise `Problem` if the site has a file of its own where a page or a static file of the export goes."""
    place = _place_in_docs(catalog)
    paths = {path.partition("/")[2] for path in exported_paths if path.startswith(("pages/", "static/"))}
    findings = []
    for path in sorted(paths - asset_files().keys()):
        file = place / path
        if file.is_file() and not _is_exported_page(file):
            message = f"the catalog needs {path}, so a copy of the export would replace this file in the site"
            fix = "move the file, or set a `prefix` under `refusals` in the site's `plugins` and copy the export there."
            findings.append(error("name_collision", Location(shown_path(file)), message, fix))
    if findings:
        raise Problem(*findings)


def _is_exported_page(file: Path) -> bool:
    try:
        return PART_START.encode() in file.read_bytes()
    except OSError:
        return False


def _place_in_docs(catalog: CatalogModel) -> Path:
    docs_dir = site_config.text_settings(Path()).get("docs_dir") or "docs"
    return Path(docs_dir, site_config.prefix_of(catalog.folder))
