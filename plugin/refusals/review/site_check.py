"""`refusals check --site`: checks that a deployed site serves every entry at its URLs.

`check_site` lists the addresses, fetches them, and compares each file with the entry that it must be.
"""

from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from enum import Enum
from functools import lru_cache
from html.parser import HTMLParser
from typing import Any, NamedTuple
from urllib.parse import quote

from msgspec import Struct

from refusals.catalog.model import CatalogModel, Entry, Refusal
from refusals.catalog.paths import MARKDOWN_ENDINGS, page_path, shared_type_pages, type_fragment, type_path
from refusals.model.diagnostics import Finding, Location, error, warning
from refusals.render.guide.site_fetch import (
    FetchFailed,
    RateLimited,
    SiteFetcher,
    id_in_html,
    id_in_markdown,
    site_root,
    site_unreachable,
    without_credentials,
)
from refusals.util.json_values import parse_json, to_text
from refusals.util.urls import is_local

_PARALLEL_FETCHES = 8
# A site that has stopped answering would otherwise cost a timeout for each of its addresses.
_MOST_TIMEOUTS = 16
_RATE_LIMIT_SECONDS = 120
_RATE_LIMIT_FIX = "check again later. The site itself may be right."
_DEPLOY_FIX = "deploy the site that this catalog builds. A new deploy can take some minutes to show."


class _FileKind(Enum):
    """Which version of an entry an address serves. The value is the word for it in a diagnostic."""

    PAGE = "page"
    TEXT = "text"
    JSON = "json"
    # What is at a path that several types share.
    LIST_PAGE = "list of types"
    LIST_TEXT = "list of types in text"


_KINDS_BY_ENDING = dict.fromkeys(MARKDOWN_ENDINGS, _FileKind.TEXT) | {".json": _FileKind.JSON}


class _SiteAddress(Struct, frozen=True):
    """A URL, and what it must serve."""

    url: str
    entry: Entry
    # The id that the file must state. A section's ends in `#section`.
    id: str
    kind: _FileKind
    # The place in the catalog that gives the entry this address.
    where: Location


class _DeployedSite(Struct, frozen=True):
    """The site that is being checked."""

    # Where the user says that it is.
    root: str
    # The root of its type URIs, from its catalog.json. The local catalog's may differ, if the environment sets it.
    base_url: str | None

    @property
    def serves_its_type_uris(self) -> bool:
        """Whether its type URIs lead to the host that is being checked."""
        return self.base_url is not None and _host(self.base_url) == _host(self.root)

    def type_uri(self, refusal: Refusal) -> str | None:
        """Return the type URI that this site must publish for a refusal."""
        if not refusal.has_default_type:
            return refusal.type_uri
        if self.base_url:
            return self.base_url + page_path(refusal)
        return None


def _host(url: str) -> str | None:
    """Return the host and port. The site's own `base_url` may be any text, on which `urlsplit` could raise."""
    parts = without_credentials(url).lower().split("/")
    if len(parts) < 3:
        return None
    return parts[2]


class SiteCheckResult(NamedTuple):
    """What is wrong with a site, and how many of its addresses were tried."""

    findings: list[Finding]
    addresses_tried: int


class _BadAddress(NamedTuple):
    address: _SiteAddress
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
    failures: list[Finding] = []
    # The prefix is tried first, because the site's root may have another catalog.
    for root in dict.fromkeys([site_root(url) + prefix, site_root(url)]):
        try:
            return _check_at_root(catalog, root)
        except RateLimited as limit:
            finding = site_unreachable(root + "catalog.json", str(limit), _RATE_LIMIT_FIX)
            return SiteCheckResult([finding], addresses_tried=len(failures) + 1)
        except FetchFailed as failure:
            failures.append(site_unreachable(root + "catalog.json", str(failure)))
    # The message names the address that the user most likely meant.
    has_prefix = site_root(url).endswith(f"/{prefix}")
    finding = failures[-1] if has_prefix else failures[0]
    return SiteCheckResult([finding], addresses_tried=len(failures))


def _check_at_root(catalog: CatalogModel, root: str) -> SiteCheckResult:
    """Raises `FetchFailed` if no catalog is published there."""
    with SiteFetcher(root, patience=_RATE_LIMIT_SECONDS) as fetcher:
        site = _DeployedSite(fetcher.root, _fetch_base_url(fetcher, fetcher.root + "catalog.json"))
        addresses = _addresses_to_check(catalog, site)
        checker = _AddressChecker(fetcher, site)
        bad_addresses = checker.check_all(addresses)
    findings = [*_check_base_url(catalog, site), *_one_finding_for_each_entry(bad_addresses)]
    if checker.unchecked:
        what_happened = f"{checker.rate_limit}. Addresses not checked: {len(checker.unchecked):,}"
        findings.append(site_unreachable(root, what_happened, _RATE_LIMIT_FIX))
    return SiteCheckResult(findings, addresses_tried=1 + len(addresses) - len(checker.unchecked))


def _fetch_base_url(fetcher: SiteFetcher, catalog_url: str) -> str | None:
    """Read `base_url` from the site's catalog.json. Raises `FetchFailed`."""
    document = parse_json(fetcher.text(catalog_url))
    if not isinstance(document, dict) or "format_version" not in document or "refusals" not in document:
        raise FetchFailed("is not a published catalog")
    base_url = document.get("base_url")
    if isinstance(base_url, str):
        return base_url
    return None


def _addresses_to_check(catalog: CatalogModel, site: _DeployedSite) -> list[_SiteAddress]:
    """List each URL once: every version of every entry, alias, section and explicit `type`."""
    local_base_url = catalog.settings.base_url
    shared = shared_type_pages(catalog.refusals, local_base_url) | shared_type_pages(catalog.refusals, site.base_url)
    by_url = {}
    for entry in catalog.entries.values():
        for address in _entry_addresses(entry, site, local_base_url, shared):
            by_url[address.url] = address
    return list(by_url.values())


def _entry_addresses(
    entry: Entry, site: _DeployedSite, local_base_url: str | None, shared_paths: Collection[str]
) -> Iterator[_SiteAddress]:
    locations = {page_path(entry): entry.where.at("title")}
    for alias in entry.aliases:
        locations[page_path(entry, alias)] = entry.where.at("aliases").find(alias)
    for path, where in locations.items():
        yield from _page_and_versions(entry, site.root + quote(path), where)
        for section in entry.sections:
            url = site.root + quote(f"{path}/{section.id}.md")
            yield _SiteAddress(url, entry, f"{entry.id}#{section.id}", _FileKind.TEXT, where)

    if not isinstance(entry, Refusal):
        return
    paths = list(locations)
    kind_at_type = _FileKind.PAGE
    path_of_type = type_path(entry, local_base_url) or type_path(entry, site.base_url)
    if path_of_type:
        paths.append(path_of_type)
        url = site.root + quote(path_of_type)
        if path_of_type in shared_paths:
            kind_at_type = _FileKind.LIST_PAGE
            yield from _list_and_versions(entry, url)
        else:
            yield from _page_and_versions(entry, url, entry.where.at("type"))
    yield from _type_uri_outside_root(entry, site, paths, kind_at_type)


def _list_and_versions(refusal: Refusal, url: str) -> Iterator[_SiteAddress]:
    where = refusal.where.at("type")
    fragment = type_fragment(refusal.type)
    anchor = f"#{quote(fragment)}" if fragment else ""
    yield _SiteAddress(url + anchor, refusal, refusal.id, _FileKind.LIST_PAGE, where)
    if url.endswith(".html"):
        return
    for ending in MARKDOWN_ENDINGS:
        yield _SiteAddress(url + ending + anchor, refusal, refusal.id, _FileKind.LIST_TEXT, where)


def _page_and_versions(entry: Entry, url: str, where: Location) -> Iterator[_SiteAddress]:
    yield _SiteAddress(url, entry, entry.id, _FileKind.PAGE, where)
    if url.endswith(".html"):
        return
    for ending, kind in _KINDS_BY_ENDING.items():
        yield _SiteAddress(url + ending, entry, entry.id, kind, where)


def _type_uri_outside_root(
    refusal: Refusal, site: _DeployedSite, paths: list[str], kind: _FileKind
) -> Iterator[_SiteAddress]:
    """A wrong prefix in `base_url` leaves every file in its place, and breaks every type URI."""
    if not site.serves_its_type_uris or site.base_url == without_credentials(site.root):
        return
    uri = site.type_uri(refusal)
    if uri and any(uri.startswith(f"{site.base_url}{path}") for path in paths):
        yield _SiteAddress(uri, refusal, refusal.id, kind, refusal.where.at("title"))


class _AddressChecker:
    """Fetches addresses in parallel, and stops trying once too many have timed out, or a rate limit does not end."""

    def __init__(self, fetcher: SiteFetcher, site: _DeployedSite) -> None:
        self._fetcher = fetcher
        self._site = site
        self._timeouts = 0
        self.rate_limit: RateLimited | None = None
        # The addresses that the rate limit kept us from.
        self.unchecked: list[_SiteAddress] = []
        # The text of each list of types, by its URL.
        self._lists: dict[str, str] = {}

    def check_all(self, addresses: list[_SiteAddress]) -> list[_BadAddress]:
        pool = ThreadPoolExecutor(_PARALLEL_FETCHES)
        try:
            return [bad for bad in pool.map(self._check, addresses) if bad is not None]
        finally:
            # After Ctrl-C, the addresses that are still waiting are not fetched.
            self._fetcher.stop_waiting()
            pool.shutdown(cancel_futures=True)

    def _check(self, address: _SiteAddress) -> _BadAddress | None:
        if self.rate_limit:
            self.unchecked.append(address)
            return None
        if self._timeouts >= _MOST_TIMEOUTS:
            return _BadAddress(address, "was not tried, because the site has stopped answering", was_fetched=False)
        try:
            text = self._fetch(address)
        except RateLimited as limit:
            self.rate_limit = limit
            self.unchecked.append(address)
            return None
        except FetchFailed as failure:
            if failure.timed_out:
                self._timeouts += 1
            return _BadAddress(address, str(failure), was_fetched=False)
        mismatch = _find_mismatch(text, address, self._site)
        if mismatch is None:
            return None
        return _BadAddress(address, mismatch, was_fetched=True)

    def _fetch(self, address: _SiteAddress) -> str:
        """Fetch a list of types only once, and not for each of its entries."""
        if address.kind not in (_FileKind.LIST_PAGE, _FileKind.LIST_TEXT):
            return self._fetcher.text(address.url)
        url = address.url.partition("#")[0]
        if url not in self._lists:
            self._lists[url] = self._fetcher.text(url)
        return self._lists[url]


def _find_mismatch(text: str, address: _SiteAddress, site: _DeployedSite) -> str | None:
    """Say how the text differs from what belongs at the address, in words that follow its URL. None if it does not."""
    if address.kind is _FileKind.PAGE:
        return _id_mismatch(id_in_html(text), address)
    if address.kind is _FileKind.TEXT:
        return _id_mismatch(id_in_markdown(text), address)
    if address.kind is _FileKind.LIST_PAGE:
        return _id_mismatch(_ids_by_anchor(text).get(type_fragment(address.url)), address)
    if address.kind is _FileKind.LIST_TEXT:
        is_listed = f"`{address.id}`" in text
        return _id_mismatch(address.id if is_listed else None, address)
    document = parse_json(text)
    if not isinstance(document, dict):
        return _id_mismatch(None, address)
    mismatch = _id_mismatch(document.get("id"), address)
    if mismatch is None and isinstance(address.entry, Refusal):
        return _contract_mismatch(document, address.entry, site)
    return mismatch


class _AnchorParser(HTMLParser):
    """Collects the entry that each anchor of a list of types stands for. One entry may have no anchor."""

    def __init__(self) -> None:
        super().__init__()
        self.ids: dict[str, str] = {}

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = dict(attrs)
        entry_id = attributes.get("data-refusals-id")
        if entry_id:
            self.ids.setdefault(attributes.get("id") or "", entry_id)


# Every entry of a list asks about the same page.
@lru_cache(maxsize=8)
def _ids_by_anchor(page: str) -> dict[str, str]:
    parser = _AnchorParser()
    # Before Python 3.13, the parser asserts on a malformed `<![`.
    parser.feed(page.replace("<![", "&lt;!["))
    return parser.ids


def _id_mismatch(stated_id: object, address: _SiteAddress) -> str | None:
    if stated_id == address.id:
        return None
    if stated_id:
        return f"is {to_text(stated_id)}, not {address.id}"
    return f"is not the {address.kind.value} of {address.id}"


def _contract_mismatch(document: dict[str, Any], refusal: Refusal, site: _DeployedSite) -> str | None:
    """Compare the members that a client may depend on."""
    expected = {"code": refusal.code, "status": refusal.status, "type": site.type_uri(refusal)}
    for member, value in expected.items():
        published = document.get(member)
        if published != value:
            return f"has the {member} {to_text(published)}, and the catalog has {to_text(value)}"
    return None


def _check_base_url(catalog: CatalogModel, site: _DeployedSite) -> Iterator[Finding]:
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
