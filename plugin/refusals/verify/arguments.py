"""Finds the arguments that a tool's JSON Schema does not declare. Many servers drop those without a word."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

Schema = dict[str, Any]

# A keyword of another shape is malformed, and counts as absent.
_SHAPES: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys(("properties", "patternProperties"), dict),
    **dict.fromkeys(("allOf", "anyOf", "oneOf", "prefixItems", "required"), list),
    "additionalProperties": (bool, dict),
}


def undeclared(value: Any, schema: Schema) -> Iterator[tuple[str, list[str]]]:
    """The path of each undeclared member, with the names that are legal there."""
    yield from _walk(value, [{"type": "object", **schema}], schema, "")


def _walk(value: Any, schemas: list[Any], root: Schema, path: str) -> Iterator[tuple[str, list[str]]]:
    if not isinstance(value, dict | list):
        return
    parts = [part for schema in schemas for part in _parts(schema, value, root, ())]
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _walk(
                item, [found for part in parts for found in _item_schemas(part, index)], root, f"{path}[{index}]"
            )
        return
    objects = [part for part in parts if "properties" in part or "additionalProperties" in part or _is(part, "object")]
    # A schema that does not speak of objects at all takes any value.
    for name, item in value.items() if objects else ():
        here = f"{path}.{name}" if path else name
        if declared := [found for part in parts for found in _member_schemas(part, name)]:
            yield from _walk(item, declared, root, here)
        else:
            yield here, [legal for part in objects for legal in part.get("properties", {})]


def _is(schema: Schema, kind: str) -> bool:
    stated = schema.get("type")
    return kind in stated if isinstance(stated, list) else stated == kind


def _parts(schema: Any, value: Any, root: Schema, followed: tuple[str, ...]) -> Iterator[Schema]:
    """The schema and all that it refers to or combines, less the alternatives that `value` has ruled out."""
    if not isinstance(schema, dict):
        return
    schema = {key: item for key, item in schema.items() if isinstance(item, _SHAPES.get(key, object))}
    yield schema
    if isinstance(reference := schema.get("$ref"), str) and reference not in followed:
        yield from _parts(_resolved(reference, root), value, root, (*followed, reference))
    for inner in (*schema.get("allOf", ()), schema.get("then"), schema.get("else")):
        yield from _parts(inner, value, root, followed)
    branches = [
        list(_parts(inner, value, root, followed)) for key in ("anyOf", "oneOf") for inner in schema.get(key, ())
    ]
    fitting = [branch for branch in branches if all(_may_fit(part, value) for part in branch)]
    for branch in fitting or branches:
        yield from branch


def _may_fit(schema: Schema, value: Any) -> bool:
    if not isinstance(value, dict):
        return True
    tags = {
        name: inner["enum"] if "enum" in inner else [inner["const"]]
        for name, inner in schema.get("properties", {}).items()
        if isinstance(inner, dict) and inner.keys() & {"enum", "const"}
    }
    tagged = all(value[name] in legal for name, legal in tags.items() if name in value)
    return tagged and all(name in value for name in schema.get("required", ()))


def _resolved(reference: str, root: Schema) -> Any:
    found: Any = root if reference.startswith("#") else None
    for part in unquote(reference).split("/")[1:]:
        key = part.replace("~1", "/").replace("~0", "~")
        found = (
            dict(enumerate(found)).get(int(key))
            if isinstance(found, list) and key.isdigit()
            else (found or {}).get(key)
        )
    return found


def _member_schemas(schema: Schema, name: str) -> list[Any]:
    found = [inner for pattern, inner in schema.get("patternProperties", {}).items() if _matches(pattern, name)]
    if name in schema.get("properties", {}):
        found.append(schema["properties"][name])
    more = schema.get("additionalProperties", False)
    return found or ([] if more is False else [more])


def _matches(pattern: str, name: str) -> bool:
    try:
        return bool(re.search(pattern, name))
    except re.error:
        return False


def _item_schemas(schema: Schema, index: int) -> list[Any]:
    items = schema.get("items")
    leading = items if isinstance(items, list) else schema.get("prefixItems", [])
    return [leading[index]] if index < len(leading) else [items]
