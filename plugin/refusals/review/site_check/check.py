"""Fetches each entry's page and its Markdown, text and JSON versions from a deployed site, and reports wrong ones."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from refusals.catalog.model import CatalogModel
from refusals.model.diagnostics import Finding, error, warning
from refusals.render.guide.site_fetch import FetchFailed, SiteFetcher, site_root, site_unreachable, without_credentials
from refusals.review.site_check.addresses import DeployedSite, FileKind, SiteAddress, addresses_to_check
from refusals.review.site_check.mismatch import find_mismatch
from refusals.util.json_values import parse_json
from refusals.util.urls import is_local

_PARALLEL_FETCHES = 8
# A site that has stopped answering would otherwise cost a timeout for each of its addresses.
_MOST_TIMEOUTS = 16
_DEPLOY_FIX = "deploy the site that this catalog builds. A new deploy can take some minutes to show."


class SiteCheckResult(NamedTuple):
    """What is wrong with a site, and how many of its addresses were tried."""

    findings: list[Finding]
    addresses_tried: int


class _BadAddress(NamedTuple):
    address: SiteAddress
    what_happened: str
    # False if the site served no file there.
    was_fetched: bool

    @property
    def message(self) -> str:
        return f"{without_credentials(self.address.url)} {self.what_happened}"


def check_site(catalog: CatalogModel, url: str, prefix: str = "") -> SiteCheckResult:
    """Check that the site at `url` serves this catalog. Only the host of `url` is asked, and where it redirects.

    `prefix` is the folder of the site that the catalog is published in. `url` may be with it or without it.
    """
    failures = []
    for root in _possible_roots(url, prefix):
        try:
            return _check_at_root(catalog, root)
        except FetchFailed as failure:
            failures.append(site_unreachable(root + "catalog.json", str(failure)))
    # The message names the address that the user most likely meant.
    has_prefix = site_root(url).endswith(f"/{prefix}")
    finding = failures[-1] if has_prefix else failures[0]
    return SiteCheckResult([finding], addresses_tried=len(failures))


def _possible_roots(url: str, prefix: str) -> list[str]:
    """The prefix is tried first, because the site's root may have another catalog."""
    root = site_root(url)
    if prefix:
        return [root + prefix, root]
    return [root]


def _check_at_root(catalog: CatalogModel, root: str) -> SiteCheckResult:
    """Raises `FetchFailed` if no catalog is published there."""
    with SiteFetcher(root) as fetcher:
        site = DeployedSite(fetcher.root, _fetch_base_url(fetcher, fetcher.root + "catalog.json"))
        addresses = addresses_to_check(catalog, site)
        bad_addresses = _AddressChecker(fetcher, site).check_all(addresses)
    findings = [*_check_base_url(catalog, site), *_one_finding_for_each_entry(bad_addresses)]
    return SiteCheckResult(findings, addresses_tried=1 + len(addresses))


def _fetch_base_url(fetcher: SiteFetcher, catalog_url: str) -> str | None:
    """Read `base_url` from the site's catalog.json. Raises `FetchFailed`."""
    document = parse_json(fetcher.text(catalog_url))
    if not isinstance(document, dict) or "format_version" not in document or "refusals" not in document:
        raise FetchFailed("is not a published catalog")
    base_url = document.get("base_url")
    if isinstance(base_url, str):
        return base_url
    return None


class _AddressChecker:
    """Fetches addresses in parallel, and stops trying once too many have timed out."""

    def __init__(self, fetcher: SiteFetcher, site: DeployedSite) -> None:
        self._fetcher = fetcher
        self._site = site
        self._timeouts = 0
        # The text of each list of types, by its URL.
        self._lists: dict[str, str] = {}

    def check_all(self, addresses: list[SiteAddress]) -> list[_BadAddress]:
        pool = ThreadPoolExecutor(_PARALLEL_FETCHES)
        try:
            return [bad for bad in pool.map(self._check, addresses) if bad is not None]
        finally:
            # After Ctrl-C, the addresses that are still waiting are not fetched.
            pool.shutdown(cancel_futures=True)

    def _check(self, address: SiteAddress) -> _BadAddress | None:
        if self._timeouts >= _MOST_TIMEOUTS:
            return _BadAddress(address, "was not tried, because the site has stopped answering", was_fetched=False)
        try:
            text = self._fetch(address)
        except FetchFailed as failure:
            if failure.timed_out:
                self._timeouts += 1
            return _BadAddress(address, str(failure), was_fetched=False)
        mismatch = find_mismatch(text, address, self._site)
        if mismatch is None:
            return None
        return _BadAddress(address, mismatch, was_fetched=True)

    def _fetch(self, address: SiteAddress) -> str:
        """Fetch a list of types only once, and not for each of its entries."""
        if address.kind not in (FileKind.LIST_PAGE, FileKind.LIST_TEXT):
            return self._fetcher.text(address.url)
        url = address.url.partition("#")[0]
        if url not in self._lists:
            self._lists[url] = self._fetcher.text(url)
        return self._lists[url]


def _check_base_url(catalog: CatalogModel, site: DeployedSite) -> Iterator[Finding]:
    """Warn if the type URIs that the tool sends are not the ones that were checked."""
    if not catalog.refusals:
        return
    base_url = catalog.settings.base_url
    where = catalog.settings.where.at("base_url")
    # A local address is only the default of a base_url that comes from the environment.
    if base_url and base_url != site.base_url and not is_local(base_url):
        shown = without_credentials(base_url)
        message = f"the catalog's type URIs lead to {shown}, and the site was built with another base_url"
        yield warning("types_elsewhere", where, message, "deploy again, or check with the build's environment.")
    elif site.base_url and not site.serves_its_type_uris:
        shown = without_credentials(site.base_url)
        message = f"this site's type URIs lead to {shown}, so only their paths were checked"
        fix = "for a preview, this is expected. Otherwise set `base_url` to the site's public root."
        yield warning("types_elsewhere", where, message, fix)


def _one_finding_for_each_entry(bad_addresses: list[_BadAddress]) -> list[Finding]:
    by_entry: dict[str, list[_BadAddress]] = {}
    for bad in bad_addresses:
        by_entry.setdefault(bad.address.entry.id, []).append(bad)
    return [_finding(first, others) for first, *others in by_entry.values()]


def _finding(first: _BadAddress, others: list[_BadAddress]) -> Finding:
    details: tuple[tuple[str, str], ...] = ()
    if others:
        details = (("also", "\n".join(other.message for other in others)),)
    if first.was_fetched:
        fix = f"{_DEPLOY_FIX} The host must serve each file as it is, with no fallback page."
        return error("wrong_page", first.address.where, first.message, fix, details)
    return error("site_unreachable", first.address.where, first.message, _DEPLOY_FIX, details)
