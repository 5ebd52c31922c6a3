"""Reads from a JSON Schema what is needed to make a value for it. A part that is not valid is ignored."""

import re
from functools import cached_property
from typing import Any

from refusals.formats.documents import LocatedObject, typed_scalar
from refusals.formats.openapi.references import ReferenceResolver
from refusals.util.json_values import is_number

_MAX_NESTING = 5


class Shape:
    """One schema, with its references followed, its `allOf` merged, and the first of its alternatives chosen."""

    def __init__(self, schema: Any, resolver: ReferenceResolver) -> None:
        self._schema = schema
        self._resolver = resolver

    @cached_property
    def type(self) -> str:
        """The first of its types that is not null."""
        written = self._keys.get("type")
        for name in written if isinstance(written, list) else [written]:
            if isinstance(name, str) and name != "null":
                return name
        if self.properties:
            return "object"
        return "array" if "items" in self._keys else "string"

    @cached_property
    def properties(self) -> dict[str, "Shape"]:
        """The members that a caller may send."""
        written = self._keys["properties"]
        shapes = {name: Shape(schema, self._resolver) for name, schema in written.items()}
        return {name: shape for name, shape in shapes.items() if shape._keys.get("readOnly") is not True}

    @cached_property
    def required(self) -> list[str]:
        """The names of the members that it must have."""
        return [name for name in self.properties if name in self._keys["required"]]

    @cached_property
    def items(self) -> "Shape":
        """The shape of a list's items."""
        return Shape(self._keys.get("items"), self._resolver)

    @property
    def choices(self) -> list[Any]:
        """The only legal values, if it lists them."""
        return self._values("const", "enum")

    @property
    def examples(self) -> list[Any]:
        """The values that it suggests."""
        return self._values("example", "examples") + self._values("default", "x-examples")

    def text(self, keyword: str) -> str:
        """Return a keyword such as `format` or `description`, or an empty string."""
        value = self._keys.get(keyword)
        return value if isinstance(value, str) else ""

    def number(self, keyword: str, default: float) -> Any:
        """Return a keyword such as `minimum`."""
        value = typed_scalar(self._keys.get(keyword))
        return value if is_number(value) else default

    def fits_pattern(self, text: str) -> bool:
        """Tell whether the text matches its `pattern`. One that Python cannot read allows everything."""
        try:
            return re.search(self.text("pattern"), text) is not None
        except re.error:
            return True

    def _values(self, single: str, several: str) -> list[Any]:
        values = [self._keys.get(single), *_as_list(self._keys.get(several))]
        return [_plain(value) for value in values if value is not None]

    @cached_property
    def _keys(self) -> dict[str, Any]:
        return self._merged(self._schema, 0)

    def _merged(self, schema: Any, depth: int) -> dict[str, Any]:
        if isinstance(schema, LocatedObject):
            schema = self._resolver.resolve(schema)
        if not isinstance(schema, dict) or depth > _MAX_NESTING:
            schema = {}
        alternatives = _as_list(schema.get("anyOf") or schema.get("oneOf"))
        not_null = [other for other in alternatives if isinstance(other, dict) and other.get("type") != "null"]
        parts = [self._merged(part, depth + 1) for part in (*_as_list(schema.get("allOf")), *not_null[:1])]
        merged: dict[str, Any] = {}
        properties: dict[str, Any] = {}
        required = []
        for part in (*parts, schema):
            merged |= part
            required += _as_list(part.get("required"))
            if isinstance(part.get("properties"), dict):
                properties |= part["properties"]
        return merged | {"properties": properties, "required": required}


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _plain(value: Any, depth: int = 0) -> Any:
    """Return a document's value as ordinary JSON data."""
    if depth > _MAX_NESTING:
        return None
    if isinstance(value, dict):
        return {name: _plain(item, depth + 1) for name, item in value.items()}
    if isinstance(value, list):
        return [_plain(item, depth + 1) for item in value]
    return typed_scalar(value)
