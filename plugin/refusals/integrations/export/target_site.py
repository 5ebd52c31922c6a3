"""Fits an export to the site that it is copied into, from that site's settings and files.

The export keeps clear of the site's own files, and links to where a reader edits each entry.
"""

import posixpath
from collections.abc import Iterable, Mapping
from pathlib import Path
from urllib.parse import quote, urljoin, urlsplit

from msgspec import structs

from refusals.catalog import site_config
from refusals.catalog.model import CatalogModel
from refusals.catalog.user_files import shown_path
from refusals.integrations.export.content import PART_START
from refusals.model.diagnostics import Location, Problem, error
from refusals.render.site_urls import FULL_TEXT, MOVED_FULL_TEXT, MOVED_LLMS, Urls, path_from_docs_dir
from refusals.render.static_files import asset_files

# What comes between `repo_url` and docs_dir where the site sets no `edit_uri`. MkDocs and Zensical agree on these.
_DEFAULT_EDIT_PATHS = {"github.com": "edit/master", "gitlab.com": "edit/master", "bitbucket.org": "src/default"}


def urls_beside_own_files(catalog: CatalogModel, site_url: str | None) -> Urls:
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


def edit_urls(catalog: CatalogModel, folder_url: str | None) -> dict[str, str]:
    """Return the address of each entry's file, by the entry's id.

    `folder_url` is that of the catalog's folder. Without it, the addresses come from the settings of the site.
    """
    if folder_url:
        return {id: f"{folder_url.rstrip('/')}/{quote(entry.path)}" for id, entry in catalog.entries.items()}
    settings = site_config.text_settings(Path())
    return edit_urls_in(catalog, settings, Path(settings.get("docs_dir", "docs")).absolute())


def edit_urls_in(catalog: CatalogModel, settings: Mapping[str, str], docs_dir: Path) -> dict[str, str]:
    """Return the address of each entry's file in the repository of a site with these settings, by the entry's id."""
    template = _url_template(settings)
    if not template:
        return {}
    urls = {}
    for id, entry in catalog.entries.items():
        path = path_from_docs_dir(catalog.folder / entry.path, docs_dir)
        if path is None:
            continue
        edit_uri = template.replace("{path}", path).replace("{path_noext}", posixpath.splitext(path)[0])
        url = _joined(settings.get("repo_url") or "", edit_uri)
        if url.startswith(("https://", "http://")):
            urls[id] = url
    return urls


def _url_template(settings: Mapping[str, str]) -> str:
    """Return the site's `edit_uri_template`, or one that means the same as its `edit_uri`. It may be empty."""
    if settings.get("edit_uri_template"):
        return settings["edit_uri_template"]
    edit_uri = settings.get("edit_uri", _default_edit_uri(settings))
    if not edit_uri:
        return ""
    return edit_uri.rstrip("/") + "/{path}"


def _default_edit_uri(settings: Mapping[str, str]) -> str:
    try:
        host = urlsplit(settings.get("repo_url") or "").netloc.lower()
    except ValueError:
        return ""
    if host not in _DEFAULT_EDIT_PATHS:
        return ""
    return f"{_DEFAULT_EDIT_PATHS[host]}/{settings.get('docs_dir', 'docs')}"


def _joined(repo_url: str, edit_uri: str) -> str:
    """Return an empty string if either is no URL."""
    if not edit_uri.startswith(("?", "#")):
        repo_url = repo_url.rstrip("/") + "/"
    try:
        return urljoin(repo_url, edit_uri)
    except ValueError:
        return ""
