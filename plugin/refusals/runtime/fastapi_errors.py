"""Turns FastAPI's validation errors into violations, which name the argument as it was sent and hold no value."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from refusals.runtime import web_violations
from refusals.runtime.pydantic_errors import reason_of
from refusals.util import json_schemas
from refusals.util.json_schemas import Violation

_PLACES = ("body", "query", "path", "header", "cookie")


def read_errors(errors: Iterable[Mapping[str, Any]], body: Any) -> Iterator[Violation]:
    """Describe each of FastAPI's errors. An app may raise its own, with fewer members."""
    for error in errors:
        location = list(error.get("loc", ()))
        if location[:1] == ["body"] and error.get("type") == "json_invalid" and isinstance(body, str):
            yield web_violations.MALFORMED_JSON
        elif location == ["body"] and isinstance(body, bytes):
            yield web_violations.NOT_SENT_AS_JSON
        else:
            yield Violation(_path_of(location, error, body), reason_of(error))


def _path_of(location: list[Any], error: Mapping[str, Any], body: Any) -> str:
    if not location or location[0] not in _PLACES:
        return json_schemas.path_of(location)
    place, *parts = location
    if place != "body" or not isinstance(body, dict | list):
        return json_schemas.path_of(parts)
    # Pydantic's location also names the choices of a union, which are not in the body.
    kept = []
    for position, part in enumerate(parts, 1):
        is_member = isinstance(body, dict) and part in body
        is_item = isinstance(body, list) and isinstance(part, int) and part < len(body)
        if is_member or is_item:
            kept.append(part)
            body = body[part]
        elif position == len(parts) and error.get("type") == "missing":
            kept.append(part)
    return json_schemas.path_of(kept)
