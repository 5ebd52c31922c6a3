"""Reads the requests and replies that a browser, a proxy or a test tool has recorded in a HAR file."""

import base64
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO
from urllib.parse import quote, urlencode, urlsplit

import ijson  # type: ignore[import-untyped]
from msgspec import Struct

from refusals.catalog.user_files import shown_path
from refusals.model.diagnostics import Finding, Location, Problem, error, warning
from refusals.model.limits import MIB

MAX_FILE_BYTES = 256 * MIB
# The most characters in one request with its reply.
MAX_ITEM_LENGTH = 32 * MIB
# A longer request is no example for a page, and a longer reply is a download.
MAX_REQUEST_BYTES = 64 * 1024
MAX_REPLY_BYTES = MIB

_RECORD_AGAIN = "record the traffic again, and let the recorder end normally so that it writes the whole file."
_HEAD_BYTES = 64 * 1024
_PIECE_LENGTH = MIB // 4
_ENDS_INSIDE_SURROGATE_PAIR = re.compile(r"(?i)\\(?:u(?:d.{0,3}|d[89ab]..)?)?\Z")
# An escaped backslash and a whole pair are matched too, so that they are skipped.
_ESCAPE = re.compile(r"(?i)\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(?P<half_of_pair>\\ud[89a-f]\w\w)")
_LOG_OBJECT = re.compile(r'\s*\{(?:.*?,)??\s*"log"\s*:\s*\{', re.DOTALL)
_KEY_OF_A_LOG = re.compile(r'"(?:entries|pages)"\s*:\s*\[|"creator"\s*:\s*\{')
_METHOD = re.compile("[A-Z][A-Z-]*")
_DEFAULT_PORTS = {"http": 80, "https": 443}
# Every printable character of ASCII. The others are percent-encoded on the wire.
_SAFE_IN_URL = "".join(map(chr, range(0x21, 0x7F)))

# The name and the value of each event of ijson, such as ("map_key", "log").
_Events = Iterator[tuple[str, Any]]


class HarEntry(Struct, frozen=True, kw_only=True):
    """One recorded request, and its reply. The names of headers are as recorded, and in lower case in the reply."""

    where: Location
    started: str
    # The page that it belongs to, if any. Test tools make one for each test.
    page: str = ""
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
    # Whether the reply had a body, which the recorder left out.
    lacks_reply_body: bool = False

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
        with open(path, "rb") as file:
            head = file.read(_HEAD_BYTES)
    except (OSError, ValueError):
        return False
    # Only ASCII matters here. A file in another encoding is recognised too, so that `read` can say what is wrong.
    text = head.decode("ascii", "ignore").replace("\0", "")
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
        with open(path, encoding="utf-8-sig") as file:
            for number, (where, item) in enumerate(_items(_LineFeeder(file, shown)), 1):
                try:
                    entry = _read_entry(where, item)
                except ValueError as failure:
                    message = f"item {number:,} of `log.entries` is left out: {failure}"
                    warnings.append(warning("invalid_value", where, message, _RECORD_AGAIN))
                    continue
                if entry:
                    yield entry
    except UnicodeError:
        message = "this HAR file is not in UTF-8"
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


class _LineFeeder:
    """Gives ijson a file one line at a time, because its events do not say where they are."""

    def __init__(self, file: TextIO, shown: str) -> None:
        self.is_at_end = False
        # How much has been read since the caller last set this to zero.
        self.item_length = 0
        self._file = file
        self._shown = shown
        self._line = 0
        self._is_at_line_start = True

    @property
    def where(self) -> Location:
        """The current line. It has no text, because that may hold a credential."""
        return Location(self._shown, line=self._line)

    def read(self, size: int) -> bytes:
        """Return the next line, or a piece of a long one. Raises `Problem`."""
        # With this, ijson only asks whether it will get bytes or text.
        if size == 0:
            return b""
        piece = self._file.readline(_PIECE_LENGTH)
        if not piece:
            self.is_at_end = True
            return b""
        if "\\" in piece:
            piece = self._with_whole_characters(piece)
        self._line += self._is_at_line_start
        self._is_at_line_start = piece[-1] == "\n"
        self.item_length += len(piece)
        if self.item_length > MAX_ITEM_LENGTH:
            message = f"this request and its reply are larger than the limit of {MAX_ITEM_LENGTH // MIB} MiB"
            raise Problem(error("limit_exceeded", self.where, message, "record the traffic without large downloads."))
        return piece.encode()

    def _with_whole_characters(self, piece: str) -> str:
        """Recorders write half a surrogate pair for a byte that is not text, and ijson would fail on that."""
        while _ENDS_INSIDE_SURROGATE_PAIR.search(piece[-12:]) and (more := self._file.read(1)):
            piece += more
        if "\\u" not in piece:
            return piece
        return _ESCAPE.sub(lambda found: "\ufffd" if found["half_of_pair"] else found[0], piece)


def _items(lines: _LineFeeder) -> Iterator[tuple[Location, Any]]:
    """Yield the place and the value of each item of `log.entries`, one at a time. Raises `Problem`."""
    # Without `use_float`, a number with thousands of digits crashes ijson's C code.
    events = ijson.basic_parse(lines, use_float=True)
    has_entries = False
    # For each object or list that is open, its current key. A list has none.
    keys: list[str | None] = []
    try:
        for event, value in events:
            lines.item_length = 0
            if keys == ["log", "entries", None] and event != "end_array":
                yield lines.where, _value(event, value, events)
            elif event == "map_key":
                keys[-1] = value
            elif event in ("start_map", "start_array"):
                has_entries |= keys == ["log", "entries"] and event == "start_array"
                keys.append(None)
            elif event in ("end_map", "end_array"):
                keys.pop()
    except (ijson.JSONError, RecursionError):
        # The parser's own message quotes the file, which may hold a credential.
        message = "this HAR file is not valid JSON" + (": it ends too early" if lines.is_at_end else "")
        raise Problem(error("yaml_syntax", lines.where, message, _RECORD_AGAIN)) from None
    if not has_entries:
        raise Problem(error("missing_key", lines.where, "this HAR file has no list at `log.entries`", _RECORD_AGAIN))


def _value(event: str, value: Any, events: _Events) -> Any:
    """Return the value that starts with this event. `ijson.items` would give no line, and has no limit on depth."""
    if event == "start_map":
        members = {}
        for event, key in events:
            if event == "end_map":
                break
            event, value = next(events)
            members[key] = value if event == "string" else _value(event, value, events)
        return members
    if event == "start_array":
        items = []
        for event, value in events:
            if event == "end_array":
                break
            items.append(_value(event, value, events))
        return items
    return value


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
    content = _object(response, "content")
    reply_body = _content(content)
    return HarEntry(
        where=where,
        started=_text(item, "startedDateTime"),
        page=sys.intern(_text(item, "pageref")),
        method=sys.intern(method),
        origin=sys.intern(origin),
        target=quote(target, safe=_SAFE_IN_URL),
        headers=headers,
        body=_request_body(request, headers),
        status=status,
        reply_headers=_reply_headers(response),
        reply_body=reply_body if len(reply_body) <= MAX_REPLY_BYTES else b"",
        lacks_reply_body=not reply_body and method != "HEAD" and _text(content, "size").lstrip("0").isdigit(),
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
    if isinstance(value, str):
        return value
    return str(value) if isinstance(value, int) else ""


def _pairs(holder: dict[str, Any], key: str) -> list[tuple[str, str]]:
    items = holder.get(key)
    if not isinstance(items, list):
        return []
    return [(name, _text(item, "value")) for item in items if (name := _text(item, "name"))]
