"""One error that an OpenAPI document declares, and which members of its body hold its code."""

import re
from typing import Any

from msgspec import Struct, structs

from refusals.formats.code_lists import normalised
from refusals.formats.documents import LocatedObject, has_more_values_than, scalar_text
from refusals.formats.error_bodies import CODE_KEYS, WRAPPER_KEYS, is_code, is_uri, read_error_body
from refusals.formats.guesses import is_one_word, looks_like_code, most, speaks_of_failure
from refusals.model.diagnostics import NOWHERE, Location
from refusals.util.json_values import parse_json

_MAX_VALUES_SEARCHED = 5_000

# The names that lead to a member, as they are written. The index in a list is not among them.
FieldPath = tuple[str, ...]
MAX_DEPTH = 4

_CLEAR_NAMES = CODE_KEYS[:4]
_CATEGORY_NAMES = ("type", "errortype")
# These hold a code if their values are written like one. Any other name needs values that speak of failure.
_LIKELY_NAME = re.compile(r"issue|name|error(?:name|id|key)|(?:error|sub|reason|errorsub)?code")
_HOLDER_NAME = re.compile(r"error|detail|fault|issue|violation|problem|cause|^data$|^meta|^extensions$|^messages$")
_INDEX = re.compile(r"\[[^\[\]]*\]")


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
    # All that are known to return it.
    operations: tuple[str, ...] = ()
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
        path = _path_of(body.code_at or "")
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


def may_hold_codes(name: str) -> bool:
    """Tell whether an object or a list of this name may describe the error. Others, such as `links`, do not."""
    return _HOLDER_NAME.search(normalised(name)) is not None


def _path_of(expression: str) -> FieldPath:
    """Return the names in an expression such as `json.details[0].issue`."""
    names = _INDEX.sub("", expression).replace('"', "").split(".")
    if names[0] == "json":
        del names[0]
    return tuple(name for name in names if name)


def code_fields(values: dict[FieldPath, list[str]], free_text: set[FieldPath], code_at: str | None) -> list[FieldPath]:
    """Return the members that hold codes. `values` has each member's listed values, and `free_text` can be any text."""
    if code_at:
        wanted = _normalised(_path_of(code_at))
        exact = [path for path in values if _normalised(path) == wanted]
        return exact or [path for path in values if _normalised(path[-len(wanted) :]) == wanted]
    by_name = _by_name(values, free_text, ())
    outer = [path for path in free_text if _normalised(path[:-1]) in ((), ("error",))]
    if by_name or any(map(_is_free_code, outer)):
        return by_name
    return [path for path, texts in values.items() if _look_like_codes(path, texts)]


def _by_name(values: dict[FieldPath, list[str]], free_text: set[FieldPath], parent: FieldPath) -> list[FieldPath]:
    """The outer code comes first: a list of field errors has codes of its own, which are not the response's."""
    members = {normalised(path[-1]): path for path in values if path[:-1] == parent}
    has_free_code = any(_is_free_code(path) and path[:-1] == parent for path in free_text)
    for name in CODE_KEYS:
        if name not in members:
            continue
        texts = [text for text in values[members[name]] if is_code(text, name)]
        # Beside a `code`, a `type` with a few values only sorts the errors into kinds.
        is_category = has_free_code and name in _CATEGORY_NAMES and not any(map(is_uri, texts))
        if texts and not is_category:
            return [members[name]]
    wrapped = []
    for name, path in members.items():
        if name in WRAPPER_KEYS:
            wrapped += _by_name(values, free_text, path)
    return wrapped


def _look_like_codes(path: FieldPath, texts: list[str]) -> bool:
    texts = [text for text in texts if is_code(text, "code")]
    if not most(is_one_word, texts):
        return False
    name = normalised(path[-1])
    # In a list of field errors, `name` is the field's name.
    is_likely = _LIKELY_NAME.fullmatch(name) and (name != "name" or len(path) == 1)
    if is_likely and most(lambda text: looks_like_code(text) or speaks_of_failure(text), texts):
        return True
    return most(looks_like_code, texts) and sum(map(speaks_of_failure, texts)) * 3 >= len(texts)


def _is_free_code(path: FieldPath) -> bool:
    return normalised(path[-1]) in _CLEAR_NAMES


def _normalised(path: FieldPath) -> FieldPath:
    return tuple(map(normalised, path))
