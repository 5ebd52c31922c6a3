"""Reads error codes out of the JSON Schema of an error response."""

from collections.abc import Iterator
from typing import Any

from msgspec import structs

from refusals.formats.code_lists import normalised
from refusals.formats.documents import LocatedObject, scalar_text
from refusals.formats.error_bodies import CODE_KEYS, WRAPPER_KEYS, is_code, is_uri, read_error_body
from refusals.formats.openapi.error_code import ErrorCode, error_in_example
from refusals.formats.openapi.references import ReferenceResolver

_COMBINING_KEYS = ("allOf", "oneOf", "anyOf")
_ENUM_DESCRIPTION_KEYS = ("x-enum-descriptions", "x-enumDescriptions")
_MAX_WRAPPER_DEPTH = 3


class SchemaReader:
    """Finds the errors in the schemas of one document. Each schema's codes are read only once."""

    def __init__(self, resolver: ReferenceResolver) -> None:
        self._resolve = resolver.resolve
        self._codes_by_schema: dict[int, list[ErrorCode]] = {}

    def listed_errors(self, schema: LocatedObject, depth: int = 0) -> list[ErrorCode]:
        """Return an error for each value that the schema allows for its code property."""
        if id(schema) not in self._codes_by_schema:
            # Set first, for a schema that refers to itself.
            self._codes_by_schema[id(schema)] = []
            by_code = {declared.code: declared for declared in self._read_codes(schema, depth)}
            self._codes_by_schema[id(schema)] = list(by_code.values())
        return self._codes_by_schema[id(schema)]

    def example_errors(self, schema: LocatedObject) -> Iterator[ErrorCode]:
        """Yield the error of each example in the schema that has a code."""
        for subschema in self._subschemas(schema):
            key = "example" if "example" in subschema else "properties"
            for example in self._example_bodies(subschema):
                declared = error_in_example(example, subschema.where(key))
                if declared.code:
                    yield declared

    def _example_bodies(self, schema: LocatedObject) -> list[dict[str, Any]]:
        whole_bodies = [example for example in _examples(schema) if isinstance(example, dict)]
        # Many documents give an example for each property, and none for the whole.
        from_properties = {name: _first_example(inner) for name, inner in self._properties(schema).items()}
        return whole_bodies or [from_properties]

    def _read_codes(self, schema: LocatedObject, depth: int) -> list[ErrorCode]:
        by_property: dict[str, list[ErrorCode]] = {}
        wrapped: list[ErrorCode] = []
        for subschema in self._subschemas(schema):
            properties = {normalised(name): inner for name, inner in self._properties(subschema).items()}
            for name, inner in properties.items():
                errors = self._allowed_codes(inner, name)
                if len(errors) == 1:
                    errors = [_with_description(errors[0], subschema, properties)]
                if errors:
                    by_property.setdefault(name, []).extend(errors)
                elif name in WRAPPER_KEYS and depth < _MAX_WRAPPER_DEPTH:
                    wrapped += self.listed_errors(inner, depth + 1)
        # The outer code comes first: a list of field errors has codes of its own, which are not the response's.
        for name in CODE_KEYS:
            if name in by_property:
                return by_property[name]
        return wrapped

    def _allowed_codes(self, schema: LocatedObject, property_name: str) -> list[ErrorCode]:
        """Return the codes that the schema of a property allows, if a property of that name can hold a code."""
        if property_name not in CODE_KEYS:
            return []
        errors: list[ErrorCode] = []
        for position, subschema in enumerate(self._subschemas(schema)):
            errors.extend(_enum_errors(subschema, property_name, is_nested=position > 0))
        return errors

    def _properties(self, schema: LocatedObject) -> dict[str, LocatedObject]:
        properties = self._resolve(schema.get("properties"))
        return {name: self._resolve(inner) for name, inner in properties.items()}

    def _subschemas(self, schema: LocatedObject) -> Iterator[LocatedObject]:
        """Yield the schema, the schemas that it combines and that of its items: each once, in the written order."""
        stack = [schema]
        visited = set()
        while stack:
            current = self._resolve(stack.pop())
            if id(current) in visited:
                continue
            visited.add(id(current))
            yield current
            inner = []
            for key in _COMBINING_KEYS:
                inner.extend(_as_list(current.get(key)))
            if "items" in current:
                inner.append(current["items"])
            stack.extend(reversed(inner))


def _enum_errors(schema: LocatedObject, property_name: str, *, is_nested: bool) -> Iterator[ErrorCode]:
    """Yield an error for each code in the schema's own `const` or enum."""
    key, values = _allowed_values(schema)
    for index, value in enumerate(values):
        code = scalar_text(value)
        if not is_code(code, property_name):
            continue
        description = _enum_description(schema, code, index)
        # A `oneOf` of constants is an enum whose values each have their own title.
        if len(values) == 1 and is_nested:
            description = description or schema.get("title") or schema.get("description")
        yield ErrorCode(
            code=code,
            title=scalar_text(description) or None,
            type=code if is_uri(code) else None,
            where=schema.where_item(key, code, index),
        )


def _allowed_values(schema: LocatedObject) -> tuple[str, list[Any]]:
    """Return the key under which the schema lists its values, and those values."""
    if "const" in schema:
        return "const", [schema["const"]]
    if "x-extensible-enum" in schema:
        return "x-extensible-enum", _as_list(schema["x-extensible-enum"])
    return "enum", _as_list(schema.get("enum"))


def _enum_description(schema: LocatedObject, code: str, index: int) -> Any:
    """Descriptions are given in an object by code, or in a list in the enum's order."""
    for key in _ENUM_DESCRIPTION_KEYS:
        if key not in schema:
            continue
        descriptions = schema[key]
        if isinstance(descriptions, dict):
            return descriptions.get(code)
        if index < len(_as_list(descriptions)):
            return descriptions[index]
        return None
    return None


def _with_description(declared: ErrorCode, schema: LocatedObject, properties: dict[str, LocatedObject]) -> ErrorCode:
    """A schema with a single code describes that error, so take the title, message and type from it."""
    typical_body = {}
    for name, inner in properties.items():
        typical_body[name] = inner.get("const") or inner.get("default") or _first_example(inner)
    body = read_error_body(typical_body)
    title = declared.title or body.title or scalar_text(schema.get("description")) or None
    return structs.replace(declared, title=title, message=body.message, type=declared.type or body.type)


def _examples(schema: LocatedObject) -> list[Any]:
    return [schema.get("example"), *_as_list(schema.get("examples"))]


def _first_example(schema: LocatedObject) -> Any:
    for example in _examples(schema):
        if example:
            return example
    return None


def _as_list(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    return []
