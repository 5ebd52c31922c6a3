"""What a step with `multipart` or `body_file` sends. The executor and the pages both read it from here."""

import contextlib
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from refusals.model import limits
from refusals.model.calls import Call, Upload

IN_CATALOG = "${catalog}/"
MULTIPART_TYPE = "multipart/form-data"
UNKNOWN_TYPE = "application/octet-stream"
# The answers of `mimetypes` depend on the machine and on Python's version, and what is sent should not.
_TYPES_BY_SUFFIX = {
    ".css": "text/css",
    ".csv": "text/csv",
    ".docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    ".gif": "image/gif",
    ".gz": "application/gzip",
    ".htm": "text/html",
    ".html": "text/html",
    ".jpeg": "image/jpeg",
    ".jpg": "image/jpeg",
    ".js": "text/javascript",
    ".json": "application/json",
    ".jsonl": "application/x-ndjson",
    ".md": "text/markdown",
    ".mp3": "audio/mpeg",
    ".mp4": "video/mp4",
    ".ndjson": "application/x-ndjson",
    ".pdf": "application/pdf",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".tar": "application/x-tar",
    ".toml": "application/toml",
    ".tsv": "text/tab-separated-values",
    ".txt": "text/plain",
    ".wasm": "application/wasm",
    ".wav": "audio/wav",
    ".webp": "image/webp",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ".xml": "application/xml",
    ".yaml": "application/yaml",
    ".yml": "application/yaml",
    ".zip": "application/zip",
}


class Part(NamedTuple):
    """One part of a multipart body: text, or a file."""

    field: str
    value: str | Upload


def parts_of(call: Call) -> list[Part]:
    """Return the parts of `multipart` in order. A list gives a part for each item, and null gives none."""
    parts = []
    for field, value in (call.multipart or {}).items():
        items = value if isinstance(value, tuple | list) else [value]
        parts += [Part(field, item) for item in items if item is not None]
    return parts


def text_fields(call: Call) -> list[tuple[str, str]]:
    """Return the name and value of each part that is no file."""
    return [(field, value) for field, value in parts_of(call) if isinstance(value, str)]


def files_of(call: Call) -> list[str]:
    """Return the path of each file that the call sends."""
    if call.body_file is not None:
        return [call.body_file]
    return [value.file for _, value in parts_of(call) if isinstance(value, Upload)]


def read_catalog_files(call: Call, catalog_folder: Path) -> list[bytes]:
    """Return the content of each ${catalog} file that a call sends, as it is written. Unreadable files are left out."""
    contents = []
    for path in files_of(call):
        if not path.startswith(IN_CATALOG):
            continue
        file = catalog_folder / path.removeprefix(IN_CATALOG)
        with contextlib.suppress(OSError, ValueError):
            if file.is_file() and file.stat().st_size <= limits.UPLOAD_BYTES:
                contents.append(file.read_bytes())
    return contents


def name_of(upload: Upload) -> str:
    """Return the file name that the server is told."""
    if upload.filename is not None:
        return upload.filename
    return upload.file.rpartition("/")[2]


def type_of(upload: Upload) -> str:
    """Return the media type that the server is told."""
    return upload.type or _guess_type(name_of(upload))


def content_type(call: Call) -> str | None:
    """Return the Content-Type of an upload, unless its step gives another. None for any other call."""
    if call.body_file is not None:
        return _guess_type(call.body_file)
    if call.multipart is not None:
        return MULTIPART_TYPE
    return None


def _guess_type(name: str) -> str:
    return _TYPES_BY_SUFFIX.get(PurePosixPath(name).suffix.lower(), UNKNOWN_TYPE)
