"""Reads URLs, and the request line of an HTTP step."""

import ipaddress
import re
from typing import NamedTuple
from urllib.parse import parse_qsl, quote, unquote, urlsplit

_ORIGIN = re.compile(r"https?://[^/?#]*")
_DOT_SEGMENT = re.compile(r"/\.\.?(?:[/?]|$)")
# These end no part of a path or a query, so a value keeps them.
KEPT_IN_A_VALUE = "/:@,"


class RequestLine(NamedTuple):
    """A step's `request`, such as `GET /docs/1?full=yes`, in its parts. Each part is as written."""

    method: str
    # A path or a whole URL, with its query.
    target: str

    @classmethod
    def parse(cls, text: str) -> "RequestLine":
        """Split a request line at its first white space. Never raises: a part that is missing is empty."""
        method, *rest = text.strip().split(maxsplit=1) or [""]
        return cls(method, "".join(rest))

    @property
    def is_absolute(self) -> bool:
        """Whether the target is a whole URL, and not a path on the executor's server."""
        return _ORIGIN.match(self.target) is not None

    @property
    def is_safe(self) -> bool:
        """Whether its method declares that it changes nothing."""
        return self.method in ("GET", "HEAD")

    @property
    def address(self) -> str:
        """The target without its query."""
        return self.target.partition("?")[0]

    @property
    def query(self) -> str:
        """The text after the question mark."""
        return self.target.partition("?")[2]

    @property
    def parameters(self) -> list[tuple[str, str]]:
        """The decoded names and values of the query, including those that are empty."""
        return parse_qsl(self.query, keep_blank_values=True)

    @property
    def route(self) -> str:
        """The path in a form that can be compared: decoded, with no host, fragment or final slash."""
        path = self.address.partition("#")[0]
        if self.is_absolute:
            path = _ORIGIN.sub("", path, count=1)
        return unquote(path).rstrip("/")


def percent_encoded(value: str) -> str:
    """Write a value so that it arrives whole, wherever it stands in a path or a query."""
    return quote(value, safe=KEPT_IN_A_VALUE, errors="surrogatepass")


def origin_of(url: str) -> str:
    """Return the scheme, host and port of an HTTP URL as they are written, or an empty string for any other text."""
    found = _ORIGIN.match(url)
    return found[0] if found else ""


def has_dot_segment(url: str) -> bool:
    """Tell whether `.` or `..` is a whole part of the path. An HTTP client resolves those unless it is told not to."""
    return _DOT_SEGMENT.search(url) is not None


def is_local(url: str) -> bool:
    """Tell whether a URL's host is this machine: `localhost`, a loopback address, 0.0.0.0 or [::]."""
    try:
        host = urlsplit(url).hostname or ""
        if host == "localhost":
            return True
        address = ipaddress.ip_address(host)
    except ValueError:
        return False
    return address.is_loopback or address.is_unspecified
