"""Turns FastAPI's validation errors into violations, which name the argument as it was sent and hold no value."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, get_args

from pydantic_core.core_schema import ErrorType

from refusals import json_schemas
from refusals.json_schemas import Violation
from refusals.runtime import web_violations

_PLACES = ("body", "query", "path", "header", "cookie")
# The types of error whose words are pydantic's own. Any other comes from a validator, which may repeat the value.
_BUILT_IN_ERRORS = set(get_args(ErrorType)) - {"value_error", "assertion_error"}


def read_errors(errors: Iterable[Mapping[str, Any]], body: Any) -> Iterator[Violation]:
    """Describe each of FastAPI's errors. An app may raise its own, with fewer members."""
    for error in errors:
        location = list(error.get("loc", ()))
        if location[:1] == ["body"] and error.get("type") == "json_invalid" and isinstance(body, str):
            yield web_violations.MALFORMED_JSON
        elif location == ["body"] and isinstance(body, bytes):
            yield web_violations.NOT_SENT_AS_JSON
        else:
            yield Violation(_path_of(location, error, body), _reason_of(error))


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


def _reason_of(error: Mapping[str, Any]) -> str:
    reason = str(error.get("msg", "is not valid"))
    if error.get("type") == "uuid_parsing":
        # The rest quotes a part of the value.
        return reason.partition(",")[0]
    if error.get("type") == "union_tag_invalid":
        return web_violations.without_values(reason, error.get("ctx", {}).get("tag"))
    if error.get("type") not in _BUILT_IN_ERRORS:
        return web_violations.without_values(reason, error.get("input"))
    return reason
