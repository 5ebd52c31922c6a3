"""Fetches each type URI and twin from a deployed site, and checks that it is the right entry."""

import html
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import httpx
from msgspec import Struct

from refusals import limits
from refusals.catalog.model import CatalogModel, Entry, Refusal
from refusals.catalog.paths import page_path, type_path
from refusals.diagnostics import NOWHERE, Finding, Location, error, warning
from refusals.json_values import parse_json, to_text

_SECONDS = 20
_AT_ONCE = 8
# A site that has stopped answering would otherwise cost a timeout for each of its addresses.
_MOST_SILENCES = 16
# A minifier may drop the quotes.
_PAGE_ID = re.compile(r"""<[^<>]*\sdata-refusals-id=["']?([^"'\s>]+)""")
_TWIN_ID = re.compile(r"^- Id: `([^`]+)`\r?$", re.MULTILINE)
_DEPLOY = "deploy the site that this catalog builds. A new deploy can take some minutes to show."


class _Address(Struct, frozen=True):
    url: str
    entry: Entry
    id: str
    form: str
    where: Location


class _Unreachable(Exception):
    """The argument says what happened in place of an answer."""


def check_site(catalog: CatalogModel, url: str) -> tuple[list[Finding], int]:
    """The findings, and how many addresses were tried. Only the host of `url` is asked, and where it redirects."""
    root = re.sub(r"/(catalog\.json|llms\.txt|index\.html)$", "", re.split("[?#]", url)[0]).rstrip("/") + "/"
    with httpx.Client(follow_redirects=True, timeout=_SECONDS, headers={"Cache-Control": "no-cache"}) as client:
        site = _Site(client, catalog, root)
        if fault := site.open():
            return [fault], 1
        addresses = list({address.url: address for address in site.addresses()}.values())
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            try:
                found = list(pool.map(site.check, addresses))
            finally:
                pool.shutdown(cancel_futures=True)
    return [*site.types_elsewhere(), *_one_an_entry(addresses, found)], len(addresses) + 1


def _one_an_entry(addresses: list[_Address], found: list[tuple[bool, str] | None]) -> Iterator[Finding]:
    faults: dict[str, list[tuple[_Address, bool, str]]] = {}
    for address, fault in zip(addresses, found, strict=True):
        if fault:
            faults.setdefault(address.entry.id, []).append((address, *fault))
    for (address, answered, what), *rest in faults.values():
        message = f"{_shown(address.url)} {what}"
        details = (("also", "\n".join(f"{_shown(other.url)} {said}" for other, _, said in rest)),) if rest else ()
        if answered:
            fix = f"{_DEPLOY} The host must serve each file as it is, with no fallback page."
            yield error("wrong_page", address.where, message, fix, details)
        else:
            yield error("site_unreachable", address.where, message, _DEPLOY, details)


def _shown(url: str) -> str:
    return re.sub(r"//[^/]*@", "//", url, count=1)


def _host(url: str) -> list[str]:
    return _shown(url).lower().split("/")[2:3]


class _Site:
    def __init__(self, client: httpx.Client, catalog: CatalogModel, root: str) -> None:
        self.client, self.catalog, self.root = client, catalog, root
        # The root of the site's own type URIs. Ours may differ, if it comes from the environment.
        self.base_url: str | None = None
        self.silences = 0

    def open(self) -> Finding | None:
        url = self.root + "catalog.json"
        try:
            document = parse_json(self.fetch(url))
            if not isinstance(document, dict) or not {"format_version", "refusals"} <= document.keys():
                raise _Unreachable("is not a published catalog")
        except _Unreachable as fault:
            fix = "give the address under which catalog.json stands, with https:// and any prefix."
            return error("site_unreachable", NOWHERE, f"{_shown(url)} {fault}", fix)
        base_url = document.get("base_url")
        self.base_url = base_url if isinstance(base_url, str) else None
        return None

    @property
    def hosts_types(self) -> bool:
        return self.base_url is not None and _host(self.base_url) == _host(self.root)

    def types_elsewhere(self) -> Iterator[Finding]:
        ours, where = self.catalog.settings.base_url, self.catalog.settings.where.at("base_url")
        if not self.catalog.refusals:
            return
        # A local address is only the default of a base_url that comes from the environment.
        if ours and ours != self.base_url and not re.match(r"http://(127\.0\.0\.1|localhost)[:/]", ours):
            message = f"the catalog's type URIs lead to {_shown(ours)}, and the site was built with another base_url"
            yield warning("types_elsewhere", where, message, "deploy again, or check with the build's environment.")
        elif self.base_url and not self.hosts_types:
            message = f"this site's type URIs lead to {_shown(self.base_url)}, so only their paths were checked"
            fix = "for a preview, that is as it should be. Otherwise set `base_url` to the site's public root."
            yield warning("types_elsewhere", where, message, fix)

    def addresses(self) -> Iterator[_Address]:
        ours = self.catalog.settings.base_url
        for entry in self.catalog.entries.values():
            title = entry.where.at("title")
            places = {page_path(entry): title}
            places |= {page_path(entry, alias): entry.where.at("aliases").find(alias) for alias in entry.aliases}
            for path, where in places.items():
                yield from self._place(entry, path, where)
                for section in entry.sections:
                    url = self.root + quote(f"{path}/{section.id}.md")
                    yield _Address(url, entry, f"{entry.id}#{section.id}", "text", where)
            if own := type_path(entry, ours) or type_path(entry, self.base_url):
                yield from self._place(entry, own, entry.where.at("type"))
            # A wrong prefix in base_url leaves every file in its place, and every type URI dead.
            uri = self._type(entry) if self.hosts_types and self.base_url != _shown(self.root) else None
            if uri and any(uri.startswith(f"{self.base_url}{path}") for path in (*places, own) if path):
                yield _Address(uri, entry, entry.id, "page", title)

    def _place(self, entry: Entry, path: str, where: Location) -> Iterator[_Address]:
        url = self.root + quote(path)
        yield _Address(url, entry, entry.id, "page", where)
        for ending in () if path.endswith(".html") else (".md", ".txt", "/index.md", ".json"):
            yield _Address(url + ending, entry, entry.id, "json" if ending == ".json" else "text", where)

    def _type(self, entry: Entry) -> str | None:
        if not isinstance(entry, Refusal):
            return None
        return entry.type or (self.base_url and self.base_url + page_path(entry))

    def check(self, address: _Address) -> tuple[bool, str] | None:
        """Whether the site answered, and what is wrong. None if all is well."""
        try:
            text = self.fetch(address.url)
        except _Unreachable as fault:
            return False, str(fault)
        document = parse_json(text) if address.form == "json" else None
        if isinstance(document, dict):
            found = document.get("id")
        else:
            marked = {"page": _PAGE_ID, "text": _TWIN_ID}.get(address.form)
            found = html.unescape(match[1]) if marked and (match := marked.search(text)) else None
        if found != address.id:
            return (
                True,
                f"is {to_text(found)}, not {address.id}" if found else f"is not the {address.form} of {address.id}",
            )
        if isinstance(document, dict) and isinstance(entry := address.entry, Refusal):
            for key, value in (("code", entry.code), ("status", entry.status), ("type", self._type(entry))):
                if document.get(key) != value:
                    return True, f"has the {key} {to_text(document.get(key))}, and the catalog has {to_text(value)}"
        return None

    def fetch(self, url: str) -> str:
        if self.silences >= _MOST_SILENCES:
            raise _Unreachable("was not tried, because the site has stopped answering")
        body = bytearray()
        try:
            with self.client.stream("GET", url) as response:
                if not response.is_success:
                    raise _Unreachable(f"answered {response.status_code}")
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > 8 * limits.REPLY_BYTES:
                        raise _Unreachable(f"is larger than {8 * limits.REPLY_BYTES // limits.MIB} MiB")
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as fault:
            self.silences += isinstance(fault, httpx.TimeoutException)
            raise _Unreachable(f"could not be fetched ({fault or type(fault).__name__})") from None
        return body.decode("utf-8-sig", "replace")
