"""Turns one recorded request into the step that sends it again. Its values are still exactly as they were recorded."""

import email.parser
import email.policy
import json
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import parse_qsl

from refusals.formats.har import HarEntry
from refusals.model.calls import Step, Upload
from refusals.model.uploads import MULTIPART_TYPE
from refusals.util.json_values import parse_json

# What a browser, a client library, a proxy or a tracing library adds. Names that start with a colon are HTTP/2's own.
_ADDED_HEADER = re.compile(
    r"""
    :.* | sec-.* | proxy-.* | x-forwarded-.* | x-b3-.* | x-datadog-.* | x-stainless-.* | x-schemathesis-.* | cf-.*
    | amz-sdk-.*
    | host | connection | keep-alive | te | upgrade | expect | via | forwarded | x-real-ip | priority
    | content-length | transfer-encoding | accept-encoding | accept-language | accept-charset
    | .*user-agent | x-.*-client | origin | referer | dnt | upgrade-insecure-requests | cache-control | pragma
    | traceparent | tracestate | baggage | sentry-trace | x-request-id | x-correlation-id | x-amzn-trace-id
    | postman-token | x-client-data
    """,
    re.VERBOSE,
)
_CACHE_HEADERS = ("if-none-match", "if-modified-since")
_JSON = "application/json"
_FORM = "application/x-www-form-urlencoded"
_UNSAFE_IN_FILE_NAME = re.compile(r"[^\w.-]|^\.|\.$", re.ASCII)
_MAX_FILE_NAME_LENGTH = 80


def recorded_step(entry: HarEntry) -> Step:
    """Return the request as a step. A body that `has_usable_body` rejects is left out."""
    path, _, query = entry.target.partition("?")
    parameters = _parameters(query)
    if parameters is None:
        path = entry.target
    body = _body_keys(entry) or {}
    headers = {}
    for name, value in entry.headers.items():
        if not _is_added(entry, name.lower(), value, body):
            headers[name] = value
    keys: dict[str, Any] = {"headers": headers, "query": parameters or {}} | body
    return Step(request=f"{entry.method} {path}", **keys)


def has_usable_body(entry: HarEntry) -> bool:
    """Tell whether a step can send the request's body again: the file has all of it, and it is text."""
    return _body_keys(entry) is not None


def _is_added(entry: HarEntry, name: str, value: str, body: dict[str, Any]) -> bool:
    if name == "accept":
        return "*/*" in value
    if name == "content-type":
        default_types = {"json": _JSON, "form": _FORM, "multipart": MULTIPART_TYPE}
        if not body and _media_type(entry) == MULTIPART_TYPE:
            # Its boundary is that of a body which the file lacks.
            return True
        return any(key in body and _media_type(entry) == default for key, default in default_types.items())
    if name in _CACHE_HEADERS:
        return entry.method == "GET" and "Mozilla" in (entry.header("user-agent") or "")
    return _ADDED_HEADER.fullmatch(name) is not None


def _media_type(entry: HarEntry) -> str:
    return (entry.header("content-type") or "").partition(";")[0].strip().lower()


def _body_keys(entry: HarEntry) -> dict[str, Any] | None:
    if entry.body is None or entry.header("content-encoding") not in (None, "identity"):
        return None
    try:
        text = entry.body.decode()
    except UnicodeDecodeError:
        return None
    # A recorder puts U+FFFD in place of each byte that is not text.
    if "\0" in text or "\ufffd" in text:
        return None
    if not text:
        return {}
    media_type = _media_type(entry)
    if media_type.endswith("json") and _is_plain_json(text):
        return {"json": parse_json(text)}
    if media_type == _FORM and _parameters(text):
        return {"form": _parameters(text)}
    if media_type == MULTIPART_TYPE:
        return _multipart_keys(entry.header("content-type") or "", entry.body) or {"body": text}
    return {"body": text}


def _is_plain_json(text: str) -> bool:
    """Tell whether `json` would send the same value. It would not for a repeated key, NaN or half a surrogate pair."""
    value = parse_json(text)
    if value is None or text.startswith("\ufeff"):
        return False
    try:
        written = json.dumps(value, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        return False
    return bool(json.loads(written, object_pairs_hook=list) == json.loads(text, object_pairs_hook=list))


def _parameters(text: str) -> dict[str, Any] | None:
    """Decode a query or a form. Return None if it is not made of name=value pairs in UTF-8."""
    try:
        return _by_name(parse_qsl(text, keep_blank_values=True, strict_parsing=True, errors="strict"))
    except ValueError:
        return None


def _by_name(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """A name that is sent several times has a tuple of values."""
    lists: dict[str, list[Any]] = {}
    for name, value in pairs:
        lists.setdefault(name, []).append(value)
    return {name: values[0] if len(values) == 1 else tuple(values) for name, values in lists.items()}


def _multipart_keys(content_type: str, body: bytes) -> dict[str, Any] | None:
    """Return `multipart`, and `files` with the text of each upload. Return None for a malformed body."""
    head = f"Content-Type: {content_type}\r\n\r\n".encode()
    message = email.parser.BytesParser(policy=email.policy.HTTP).parsebytes(head + body)
    if message.defects or not message.is_multipart():
        return None
    fields: list[tuple[str, Any]] = []
    files: dict[str, str] = {}
    for part in message.iter_parts():
        field = part.get_param("name", header="content-disposition")
        content = part.get_payload(decode=True)
        if not isinstance(field, str) or not isinstance(content, bytes):
            return None
        text = content.decode(errors="replace")
        name = part.get_filename()
        if name is None:
            fields.append((field, text))
            continue
        path = _UNSAFE_IN_FILE_NAME.sub("_", name[-_MAX_FILE_NAME_LENGTH:]) or "upload"
        if path in files:
            path = f"{len(files)}-{path}"
        files[path] = text
        fields.append((field, Upload(file=path, type=part.get_content_type(), filename=None if path == name else name)))
    return {"multipart": _by_name(fields), "files": files}
