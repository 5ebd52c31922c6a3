"""One error that an OpenAPI document declares."""

from typing import Any

from msgspec import Struct, structs

from refusals.formats.documents import LocatedObject, has_more_values_than, scalar_text
from refusals.formats.error_bodies import is_code, is_uri, read_error_body
from refusals.formats.openapi.code_fields import MAX_DEPTH, FieldPath, code_fields, may_hold_codes, path_of
from refusals.model.diagnostics import NOWHERE, Location
from refusals.util.json_values import parse_json

_MAX_VALUES_SEARCHED = 5_000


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
    # The member of the body that has the code, such as "error.code".
    field: str = ""
    # A `type` that is no URI, beside the code.
    category: str | None = None


def errors_in_example(example: Any, where: Location, code_at: str | None, summary: str = "") -> list[ErrorCode]:
    """Return the errors that an example of a response body shows. `summary` is the title if the body has none."""
    if isinstance(example, str):
        example = parse_json(example) or example
    body = read_error_body(example)
    whole = ErrorCode(
        code="",
        status=body.status,
        title=body.title or summary or None,
        message=body.message,
        type=body.type,
        where=where,
    )
    if body.code and not code_at:
        path = path_of(body.code_at or "")
        return [_with_code(whole, body.code_parent, body.code_key, path)]
    parents: dict[FieldPath, list[dict[str, Any]]] = {}
    if not has_more_values_than(example, _MAX_VALUES_SEARCHED):
        _collect_members(example, (), parents, everywhere=bool(code_at))
    values = {path: [scalar_text(parent[path[-1]]) for parent in found] for path, found in parents.items()}
    errors = []
    for path in code_fields(values, set(), code_at):
        for parent in parents[path]:
            if is_code(scalar_text(parent[path[-1]]), "code"):
                own_words = structs.replace(whole, message=read_error_body(parent).message or whole.message)
                errors.append(_with_code(own_words, parent, path[-1], path))
    return errors or [whole]


def _with_code(declared: ErrorCode, parent: dict[str, Any], key: str, path: FieldPath) -> ErrorCode:
    where = declared.where
    if isinstance(parent, LocatedObject) and parent.document.file == where.file:
        where = parent.where(key)
    category = scalar_text(parent.get("type"))
    if key == "type" or is_uri(category) or not is_code(category, "type"):
        category = ""
    code = scalar_text(parent[key])
    return structs.replace(declared, code=code, where=where, field=".".join(path), category=category or None)


def _collect_members(
    value: Any, path: FieldPath, parents: dict[FieldPath, list[dict[str, Any]]], *, everywhere: bool
) -> None:
    """Add the objects that have each member to `parents`, by the member's path."""
    items = value if isinstance(value, list) else [value]
    for item in items:
        if not isinstance(item, dict):
            continue
        for key, inner in item.items():
            parents.setdefault((*path, key), []).append(item)
            if len(path) + 1 < MAX_DEPTH and (everywhere or may_hold_codes(key)):
                _collect_members(inner, (*path, key), parents, everywhere=everywhere)
