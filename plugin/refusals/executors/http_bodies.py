"""Encodes the body of an HTTP request."""

import hashlib
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

from msgspec import UNSET

from refusals.model import sending, uploads
from refusals.model.calls import Call, Parameters
from refusals.util.json_values import to_json

# As browsers and curl write these in the name of a field or a file.
_NAME_ESCAPES = str.maketrans({'"': "%22", "\r": "%0D", "\n": "%0A"})


class RequestBody(NamedTuple):
    """A body. Only a multipart body has a `boundary`."""

    content: bytes | None = None
    boundary: str | None = None


def encode_body(call: Call, folder: Path) -> RequestBody:
    """Encode the call's body. Its files are read from `folder`, and the session has checked where they lie."""
    if call.json is not UNSET:
        return RequestBody(to_json(call.json).encode())
    if call.form is not None:
        return RequestBody(url_encode(call.form).encode())
    if call.body is not None:
        return RequestBody(call.body.encode())
    if call.body_file is not None:
        return RequestBody(_read(folder, call.body_file))
    if call.multipart is not None:
        return _encode_multipart(call, folder)
    return RequestBody()


def url_encode(parameters: Parameters) -> str:
    """Encode a query or a form. A parameter that is None is left out."""
    return urlencode(sending.parameter_pairs(parameters))


def _encode_multipart(call: Call, folder: Path) -> RequestBody:
    parts = [_encode_part(part, folder) for part in uploads.parts_of(call)]
    # No part can hold its own hash. Unlike a random boundary, it is the same in each reply that repeats it.
    boundary = hashlib.sha256(b"".join(parts)).hexdigest()[:32]
    pieces = []
    for part in parts:
        pieces += [f"--{boundary}\r\n".encode(), part, b"\r\n"]
    pieces.append(f"--{boundary}--\r\n".encode())
    return RequestBody(b"".join(pieces), boundary)


def _encode_part(part: uploads.Part, folder: Path) -> bytes:
    head = f'Content-Disposition: form-data; name="{part.field.translate(_NAME_ESCAPES)}"'
    if isinstance(part.value, str):
        return f"{head}\r\n\r\n{part.value}".encode()
    head += f'; filename="{uploads.name_of(part.value).translate(_NAME_ESCAPES)}"'
    head += f"\r\nContent-Type: {uploads.type_of(part.value).strip()}"
    return f"{head}\r\n\r\n".encode() + _read(folder, part.value.file)


def _read(folder: Path, path: str) -> bytes:
    return (folder / path).read_bytes()
