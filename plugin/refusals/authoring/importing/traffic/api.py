"""Chooses the executor for recorded traffic, and keeps the requests that went to the API."""

import contextlib
import re
from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from msgspec import structs

from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.model import CatalogModel
from refusals.formats.har import HarEntry, normal_origin
from refusals.model.diagnostics import Problem, error
from refusals.util.urls import origin_of

_PAGE_ASSET = re.compile(r"\.(?:css|m?js|map|ico|png|jpe?g|gif|svg|webp|avif|woff2?|ttf|otf|webmanifest)$", re.I)
_BROWSER_PATHS = ("/.well-known/appspecific/", "/favicon.ico")
_NOT_MODIFIED = 304


class ApiTraffic(NamedTuple):
    """The requests to the API in the order in which they were sent, and the number sent to each other origin."""

    origin: str
    entries: list[HarEntry]
    other_origins: dict[str, int]


def choose_executor(catalog: CatalogModel) -> ExecutorConfig | None:
    """Return the `http` executor to write entries for, or None if there is no executor at all. Raises `Problem`."""
    settings = catalog.settings
    if not settings.executors:
        return None
    configs = [config for config in settings.executors.values() if config.is_http_api]
    if not configs:
        message = "a HAR file holds HTTP requests, and no executor uses http"
        fix = "add one to catalog.yml, with `uses: http` and either `app`, or `start` and `url`."
        raise Problem(error("unfit_step", settings.where.at("executors"), message, fix))
    return min(configs, key=lambda config: (config.external, config.name not in settings.executor))


def api_traffic(entries: Iterable[HarEntry], config: ExecutorConfig) -> ApiTraffic:
    """Keep the requests to the executor's `public_url` or `url`, or else to the origin that got the most."""
    kept = [entry for entry in entries if not _is_browser_work(entry)]
    counts = Counter(entry.origin for entry in kept)
    roots = [config.public_url or "", config.url or ""]
    named = [root for root in roots if normal_origin(root) in counts]
    if named:
        root = named[0]
        origin = normal_origin(root)
    else:
        root = roots[1]
        origin = max(counts, key=counts.__getitem__, default="")
    counts.pop(origin, None)
    base_path = root.removeprefix(origin_of(root)).rstrip("/") if origin_of(root) else ""
    own = _below(base_path, [entry for entry in kept if entry.origin == origin])
    # Some recorders write a request when its reply has ended. If a time cannot be read, the file's order stays.
    with contextlib.suppress(ValueError, TypeError):
        own = sorted(own, key=lambda entry: datetime.fromisoformat(entry.started))
    return ApiTraffic(origin, own, dict(counts.most_common()))


def _is_browser_work(entry: HarEntry) -> bool:
    """Tell whether a browser sent this by itself: for a page's image or script, for CORS, or to check its cache."""
    path = entry.target.partition("?")[0]
    if entry.method == "OPTIONS":
        return entry.header("access-control-request-method") is not None
    if entry.method != "GET":
        return False
    if entry.status == _NOT_MODIFIED or path.startswith(_BROWSER_PATHS):
        return True
    return bool(_PAGE_ASSET.search(path)) and "json" not in entry.reply_headers.get("content-type", "")


def _below(base_path: str, entries: list[HarEntry]) -> list[HarEntry]:
    """Take the path of the executor's `url` off each request, because the executor adds it again."""
    inside = [entry for entry in entries if entry.target.startswith(base_path + "/")]
    if not base_path or not inside:
        return entries
    return [structs.replace(entry, target=entry.target.removeprefix(base_path)) for entry in inside]
