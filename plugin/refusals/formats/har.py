"""Reads the requests and replies that a browser, a proxy or a test tool has recorded in a HAR file."""

import base64
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from msgspec import Struct

from refusals.catalog.user_files import shown_path
from refusals.formats.har_stream import RECORD_AGAIN, JsonStream, read_items
from refusals.model.diagnostics import Finding, Location, Problem, error, warning
from refusals.model.limits import MIB

MAX_FILE_BYTES = 256 * MIB
# A longer request is no example for a page, and a longer reply is a download.
MAX_REQUEST_BYTES = 64 * 1024
MAX_REPLY_BYTES = MIB

_HEAD_BYTES = 64 * 1024
_LOG_OBJECT = re.compile(r'\s*\{(?:.*?,)??\s*"log"\s*:\s*\{', re.DOTALL)
_KEY_OF_A_LOG = re.compile(r'"(?:entries|pages)"\s*:\s*\[|"creator"\s*:\s*\{')
_METHOD = re.compile("[A-Z][A-Z-]*")
_DEFAULT_PORTS = {"http": 80, "https": 443}
# Every printable character of ASCII. The others are percent-encoded on the wire.
_SAFE_IN_URL = "".join(map(chr, range(0x21, 0x7F)))


class HarEntry(Struct, frozen=True, kw_only=True):
    """One recorded request, and its reply. The names of headers are as recorded, and in lower case in the reply."""

    where: Location
    started: str
    method: str
    origin: str
    # The path and the query.
    target: str
    headers: dict[str, str]
    # None if a body was sent and the file lacks it, or if it is longer than the limit.
    body: bytes | None
    status: int
    reply_headers: dict[str, str]
    reply_body: bytes

    def header(self, name: str) -> str | None:
        """Return the request's header that has this name in lower case."""
        for written, value in self.headers.items():
            if written.lower() == name:
                return value
        return None


def recognises(path: Path) -> bool:
    """Tell whether the file starts as a HAR file does. One that cannot be read is left to the other readers."""
    try:
        if not path.is_file():
            return False
        head = _head(path)
    except (OSError, ValueError):
        return False
    text = head.decode(json.detect_encoding(head), "replace")
    log = _LOG_OBJECT.match(text)
    return log is not None and _KEY_OF_A_LOG.search(text, log.end()) is not None


def read(path: Path, warnings: list[Finding]) -> Iterator[HarEntry]:
    """Yield each HTTP request that got a reply, and add a warning for each damaged one. Raises `Problem`."""
    shown = shown_path(path)
    size = path.stat().st_size
    if size > MAX_FILE_BYTES:
        message = f"this HAR file has {size:,} bytes, and the limit is {MAX_FILE_BYTES // MIB} MiB"
        raise Problem(error("limit_exceeded", Location(shown), message, "record fewer tests in each file."))
    try:
        with open(path, encoding=json.detect_encoding(_head(path))) as file:
            for where, item in read_items(JsonStream(file, shown)):
                try:
                    entry = _read_entry(where, item)
                except ValueError as failure:
                    warnings.append(warning("invalid_value", where, f"this item is left out: {failure}", RECORD_AGAIN))
                    continue
                if entry:
                    yield entry
    except UnicodeError:
        message = "this HAR file is not in UTF-8 or UTF-16"
        raise Problem(error("bad_encoding", Location(shown), message, "save the file as UTF-8.")) from None


def normal_origin(url: str) -> str:
    """Return a URL's scheme, host and port in one spelling, with no login. It is empty unless the URL is HTTP."""
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        return ""
    if parts.scheme not in _DEFAULT_PORTS or not parts.hostname:
        return ""
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    if port in (None, _DEFAULT_PORTS[parts.scheme]):
        return f"{parts.scheme}://{host}"
    return f"{parts.scheme}://{host}:{port}"


def _head(path: Path) -> bytes:
    with open(path, "rb") as file:
        return file.read(_HEAD_BYTES)


def _read_entry(where: Location, item: Any) -> HarEntry | None:
    """Return None for a request that is not HTTP or got no reply. Raises `ValueError` with what is wrong."""
    request = _object(item, "request")
    response = _object(item, "response")
    method = _text(request, "method").upper()
    url = _text(request, "url")
    if not _METHOD.fullmatch(method) or ":" not in url:
        raise ValueError("it has no `request.method` or no whole `request.url`")
    origin = normal_origin(url)
    status = _status(response)
    if not origin or not 200 <= status <= 599:
        return None
    parts = urlsplit(url)
    target = parts.path or "/"
    if parts.query:
        target += "?" + parts.query
    headers = _request_headers(request)
    reply_body = _content(_object(response, "content"))
    return HarEntry(
        where=where,
        started=_text(item, "startedDateTime"),
        method=sys.intern(method),
        origin=sys.intern(origin),
        target=quote(target, safe=_SAFE_IN_URL),
        headers=headers,
        body=_request_body(request, headers),
        status=status,
        reply_headers=_reply_headers(response),
        reply_body=reply_body if len(reply_body) <= MAX_REPLY_BYTES else b"",
    )


def _status(response: dict[str, Any]) -> int:
    """Recorders write 0, -1 or no response at all for a request that got no reply."""
    if not response:
        return 0
    try:
        return int(response["status"])
    except (KeyError, TypeError, ValueError, OverflowError):
        raise ValueError("its `response.status` is not a number") from None


def _request_headers(request: dict[str, Any]) -> dict[str, str]:
    headers: dict[str, str] = {}
    spellings: dict[str, str] = {}
    for written, value in _pairs(request, "headers"):
        name = spellings.setdefault(written.lower(), written)
        if name in headers:
            value = headers[name] + ("; " if name.lower() == "cookie" else ", ") + value
        # Most headers are the same on every request, and so are kept once.
        headers[sys.intern(name)] = sys.intern(value)
    media_type = _text(_object(request, "postData"), "mimeType")
    # A recorder writes this type for a body that was sent with none.
    if "content-type" not in spellings and media_type not in ("", "application/octet-stream"):
        headers["Content-Type"] = media_type
    return headers


def _reply_headers(response: dict[str, Any]) -> dict[str, str]:
    headers: dict[str, str] = {}
    for written, value in _pairs(response, "headers"):
        name = written.lower()
        if name in headers:
            value = headers[name] + ("\n" if name == "set-cookie" else ", ") + value
        headers[sys.intern(name)] = sys.intern(value)
    return headers


def _request_body(request: dict[str, Any], headers: dict[str, str]) -> bytes | None:
    posted = _object(request, "postData")
    body = _content(posted)
    if not body and "urlencoded" in _text(posted, "mimeType"):
        body = urlencode(_pairs(posted, "params")).encode()
    lengths = [value for name, value in headers.items() if name.lower() == "content-length"]
    sent_length = int(lengths[0]) if lengths and lengths[0].isdecimal() else 0
    # A browser leaves the contents of uploaded files out of a multipart body.
    is_cut = "multipart/" in _text(posted, "mimeType") and len(body) < sent_length
    if is_cut or (sent_length and not body) or len(body) > MAX_REQUEST_BYTES:
        return None
    return body


def _content(holder: dict[str, Any]) -> bytes:
    text = _text(holder, "text")
    if holder.get("encoding") != "base64":
        return text.encode()
    try:
        return base64.b64decode(text)
    except ValueError:
        raise ValueError("a body is marked as base64, and is not") from None


def _object(holder: Any, key: str) -> dict[str, Any]:
    value = holder.get(key) if isinstance(holder, dict) else None
    return value if isinstance(value, dict) else {}


def _text(holder: Any, key: str) -> str:
    value = holder.get(key) if isinstance(holder, dict) else None
    if not isinstance(value, str | int):
        return ""
    text = str(value)
    if text.isascii():
        return text
    # JSON can hold half of a surrogate pair, which UTF-8 cannot.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _pairs(holder: dict[str, Any], key: str) -> list[tuple[str, str]]:
    items = holder.get(key)
    if not isinstance(items, list):
        return []
    return [(_text(item, "name"), _text(item, "value")) for item in items if _text(item, "name")]
