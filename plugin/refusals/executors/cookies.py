"""Keeps cookies as a browser does, by the rules of RFC 6265.

`http.cookiejar` follows older rules. It loses cookies for `Domain=localhost`, which is where our servers run.
"""

import ipaddress
import math
import re
import time
from collections.abc import Iterable
from http.cookiejar import http2time  # type: ignore[attr-defined]
from typing import NamedTuple
from urllib.parse import urlsplit

from refusals.util.urls import is_local

_SECONDS = re.compile(r"-?[0-9]+")


class _Cookie(NamedTuple):
    name: str
    value: str
    domain: str
    path: str
    includes_subdomains: bool
    secure: bool
    expires: float


class CookieJar:
    """The cookies of one user."""

    def __init__(self) -> None:
        # By name, domain and path, with the oldest first.
        self._cookies: dict[tuple[str, str, str], _Cookie] = {}

    def store(self, url: str, set_cookie_headers: Iterable[str]) -> None:
        """Keep the cookies of a reply from `url`. One that has expired deletes the cookie that it replaces."""
        for header in set_cookie_headers:
            cookie = _parse(header, url)
            if cookie is None:
                continue
            identity = (cookie.name, cookie.domain, cookie.path)
            self._cookies[identity] = cookie
            if cookie.expires <= time.time():
                del self._cookies[identity]

    def header_for(self, url: str) -> str | None:
        """Return the Cookie header of a request to `url`, or None if no cookie applies."""
        cookies = [cookie for cookie in self._cookies.values() if _applies(cookie, url)]
        cookies.sort(key=lambda cookie: -len(cookie.path))
        return "; ".join(f"{cookie.name}={cookie.value}" for cookie in cookies) or None


def _parse(header: str, url: str) -> _Cookie | None:
    """Read a Set-Cookie header. Return None for one that a browser would not accept from this address."""
    pair, *written_attributes = header.split(";")
    name, equals, value = pair.partition("=")
    if not equals or not name.strip():
        return None
    attributes = {}
    for written in written_attributes:
        attribute, _, attribute_value = written.partition("=")
        attributes[attribute.strip().lower()] = attribute_value.strip()

    address = urlsplit(url)
    host = address.hostname or ""
    domain = attributes.get("domain", "").removeprefix(".").lower()
    if domain and not _is_in_domain(host, domain):
        return None
    if "secure" in attributes and not _is_secure(url):
        return None
    path = attributes.get("path", "")
    if not path.startswith("/"):
        path = address.path.rpartition("/")[0] or "/"
    return _Cookie(
        name=name.strip(),
        value=value.strip(),
        domain=domain or host,
        path=path,
        includes_subdomains=bool(domain),
        secure="secure" in attributes,
        expires=_expiry_time(attributes),
    )


def _expiry_time(attributes: dict[str, str]) -> float:
    max_age = attributes.get("max-age", "")
    if _SECONDS.fullmatch(max_age):
        return time.time() + float(max_age)
    date = attributes.get("expires", "")
    try:
        expires = http2time(date)
    except ValueError:
        return math.inf
    if expires is not None:
        return float(expires)
    # Some servers delete a cookie with a date before 1970, which `http2time` does not read.
    if re.search(r"\b(?:0001|1[6-9][0-9][0-9])\b", date):
        return 0
    return math.inf


def _applies(cookie: _Cookie, url: str) -> bool:
    if cookie.expires <= time.time() or (cookie.secure and not _is_secure(url)):
        return False
    address = urlsplit(url)
    host = address.hostname or ""
    if host != cookie.domain and not (cookie.includes_subdomains and _is_in_domain(host, cookie.domain)):
        return False
    path = address.path or "/"
    return path == cookie.path or path.startswith(cookie.path.removesuffix("/") + "/")


def _is_in_domain(host: str, domain: str) -> bool:
    if host == domain:
        return True
    try:
        ipaddress.ip_address(host)
    except ValueError:
        # No site may set a cookie for all of `com`.
        return "." in domain and host.endswith("." + domain)
    return False


def _is_secure(url: str) -> bool:
    """Browsers and curl trust this machine as they trust HTTPS."""
    return url.startswith("https:") or is_local(url)
