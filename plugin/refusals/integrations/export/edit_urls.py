"""Works out where a reader edits each entry of an export."""

import posixpath
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote, urljoin, urlsplit

from refusals.catalog import site_config
from refusals.catalog.model import CatalogModel
from refusals.render.site_urls import path_from_docs_dir

# What comes between `repo_url` and docs_dir where the site sets no `edit_uri`. MkDocs and Zensical agree on these.
_DEFAULT_EDIT_PATHS = {"github.com": "edit/master", "gitlab.com": "edit/master", "bitbucket.org": "src/default"}


def edit_urls(catalog: CatalogModel, folder_url: str | None, project: Path = Path()) -> dict[str, str]:
    """Return the address of each entry's file, by the entry's id.

    `folder_url` is that of the catalog's folder. Without it, the addresses come from the settings of the site.
    """
    if folder_url:
        return {id: f"{folder_url.rstrip('/')}/{quote(entry.path)}" for id, entry in catalog.entries.items()}
    settings = site_config.text_settings(project)
    template = _url_template(settings)
    if not template:
        return {}
    docs_dir = (project / settings.get("docs_dir", "docs")).absolute()
    urls = {}
    for id, entry in catalog.entries.items():
        path = path_from_docs_dir(catalog.folder / entry.path, docs_dir)
        if path is None:
            continue
        edit_uri = template.replace("{path}", path).replace("{path_noext}", posixpath.splitext(path)[0])
        url = _joined(settings.get("repo_url", ""), edit_uri)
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
        host = urlsplit(settings.get("repo_url", "")).netloc.lower()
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
