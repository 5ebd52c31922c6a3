"""One error that an OpenAPI document declares."""

from typing import Any

from msgspec import Struct

from refusals.diagnostics import NOWHERE, Location
from refusals.formats.documents import LocatedObject
from refusals.formats.error_bodies import read_error_body


class ErrorCode(Struct, frozen=True, kw_only=True):
    """A declared error. `code` is empty for an error response that names none."""

    code: str
    # None where the document gives no status, or several.
    status: int | None = None
    title: str | None = None
    message: str | None = None
    type: str | None = None
    # The first operation that can return it, such as "GET /docs".
    operation: str = ""
    where: Location = NOWHERE


def error_in_example(example: Any, where: Location, summary: str = "") -> ErrorCode:
    """Return the error that an example of a response body shows. `summary` is the title if the body has none."""
    body = read_error_body(example)
    parent = body.code_parent
    if isinstance(parent, LocatedObject) and parent.document.file == where.file:
        where = parent.where(body.code_key)
    title = body.title or summary or None
    return ErrorCode(code=body.code, status=body.status, title=title, message=body.message, type=body.type, where=where)
