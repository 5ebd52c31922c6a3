"""Lists the URLs at which a deployed site must serve each entry."""

from collections.abc import Collection, Iterator
from enum import Enum
from urllib.parse import quote

from msgspec import Struct

from refusals.catalog.model import CatalogModel, Entry, Refusal
from refusals.catalog.paths import MARKDOWN_ENDINGS, page_path, shared_type_pages, type_fragment, type_path
from refusals.model.diagnostics import Location
from refusals.render.guide.site_fetch import without_credentials


class FileKind(Enum):
    """Which version of an entry an address serves. The value is the word for it in a diagnostic."""

    PAGE = "page"
    TEXT = "text"
    JSON = "json"
    # What is at a path that several types share.
    LIST_PAGE = "list of types"
    LIST_TEXT = "list of types in text"


_KINDS_BY_ENDING = dict.fromkeys(MARKDOWN_ENDINGS, FileKind.TEXT) | {".json": FileKind.JSON}


class SiteAddress(Struct, frozen=True):
    """A URL, and what it must serve."""

    url: str
    entry: Entry
    # The id that the file must state. A section's ends in `#section`.
    id: str
    kind: FileKind
    # The place in the catalog that gives the entry this address.
    where: Location


class DeployedSite(Struct, frozen=True):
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


def addresses_to_check(catalog: CatalogModel, site: DeployedSite) -> list[SiteAddress]:
    """List each URL once: every version of every entry, alias, section and explicit `type`."""
    local_base_url = catalog.settings.base_url
    shared = shared_type_pages(catalog.refusals, local_base_url) | shared_type_pages(catalog.refusals, site.base_url)
    by_url = {}
    for entry in catalog.entries.values():
        for address in _entry_addresses(entry, site, local_base_url, shared):
            by_url[address.url] = address
    return list(by_url.values())


def _entry_addresses(
    entry: Entry, site: DeployedSite, local_base_url: str | None, shared_paths: Collection[str]
) -> Iterator[SiteAddress]:
    locations = {page_path(entry): entry.where.at("title")}
    for alias in entry.aliases:
        locations[page_path(entry, alias)] = entry.where.at("aliases").find(alias)
    for path, where in locations.items():
        yield from _page_and_versions(entry, site.root + quote(path), where)
        for section in entry.sections:
            url = site.root + quote(f"{path}/{section.id}.md")
            yield SiteAddress(url, entry, f"{entry.id}#{section.id}", FileKind.TEXT, where)

    if not isinstance(entry, Refusal):
        return
    paths = list(locations)
    kind_at_type = FileKind.PAGE
    path_of_type = type_path(entry, local_base_url) or type_path(entry, site.base_url)
    if path_of_type:
        paths.append(path_of_type)
        url = site.root + quote(path_of_type)
        if path_of_type in shared_paths:
            kind_at_type = FileKind.LIST_PAGE
            yield from _list_and_versions(entry, url)
        else:
            yield from _page_and_versions(entry, url, entry.where.at("type"))
    yield from _type_uri_outside_root(entry, site, paths, kind_at_type)


def _list_and_versions(refusal: Refusal, url: str) -> Iterator[SiteAddress]:
    where = refusal.where.at("type")
    fragment = type_fragment(refusal.type)
    anchor = f"#{quote(fragment)}" if fragment else ""
    yield SiteAddress(url + anchor, refusal, refusal.id, FileKind.LIST_PAGE, where)
    if url.endswith(".html"):
        return
    for ending in MARKDOWN_ENDINGS:
        yield SiteAddress(url + ending + anchor, refusal, refusal.id, FileKind.LIST_TEXT, where)


def _page_and_versions(entry: Entry, url: str, where: Location) -> Iterator[SiteAddress]:
    yield SiteAddress(url, entry, entry.id, FileKind.PAGE, where)
    if url.endswith(".html"):
        return
    for ending, kind in _KINDS_BY_ENDING.items():
        yield SiteAddress(url + ending, entry, entry.id, kind, where)


def _type_uri_outside_root(
    refusal: Refusal, site: DeployedSite, paths: list[str], kind: FileKind
) -> Iterator[SiteAddress]:
    """A wrong prefix in `base_url` leaves every file in its place, and breaks every type URI."""
    if not site.serves_its_type_uris or site.base_url == without_credentials(site.root):
        return
    uri = site.type_uri(refusal)
    if uri and any(uri.startswith(f"{site.base_url}{path}") for path in paths):
        yield SiteAddress(uri, refusal, refusal.id, kind, refusal.where.at("title"))
