"""Reads error codes out of the JSON Schema of an error response."""

from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec import structs

from refusals.formats.code_lists import normalised
from refusals.formats.documents import LocatedObject, scalar_text
from refusals.formats.error_bodies import CODE_KEYS, is_code, is_uri, read_error_body
from refusals.formats.guesses import is_error_status
from refusals.formats.openapi.error_code import (
    MAX_DEPTH,
    ErrorCode,
    FieldPath,
    code_fields,
    errors_in_example,
    may_hold_codes,
)
from refusals.formats.openapi.references import ReferenceResolver

_PROSE_KEYS = ("title", "message", "description", "detail")
_COMBINING_KEYS = ("allOf", "oneOf", "anyOf")
_ENUM_DESCRIPTION_KEYS = ("x-enum-descriptions", "x-enumDescriptions")
# Schemas that refer to each other have more paths than can be followed.
_MAX_NESTED_OBJECTS = 200
# Each response may wrap a shared schema in one of its own.
_MAX_SCHEMAS_KEPT = 256


class _Property(NamedTuple):
    """One declaration of a property. `owner` is the schema that declares it, and `siblings` are all that it has."""

    schema: LocatedObject
    owner: LocatedObject
    siblings: dict[str, LocatedObject]


class SchemaReader:
    """Finds the errors in the schemas of one document.

    `enum_fields` has the path of each member that lists values, whether or not they were taken as codes.
    """

    def __init__(self, resolver: ReferenceResolver, code_at: str | None) -> None:
        self.enum_fields: dict[str, None] = {}
        self._resolve = resolver.resolve
        self._code_at = code_at
        self._codes_by_schema: dict[int, list[ErrorCode]] = {}
        self._codes_by_enum: dict[tuple[int, FieldPath, bool], list[ErrorCode]] = {}

    def listed_errors(self, schema: LocatedObject) -> list[ErrorCode]:
        """Return an error for each value that the schema allows for its code property."""
        if id(schema) not in self._codes_by_schema:
            if len(self._codes_by_schema) >= _MAX_SCHEMAS_KEPT:
                self._codes_by_schema.clear()
            by_code = {declared.code: declared for declared in self._read_codes(schema)}
            self._codes_by_schema[id(schema)] = list(by_code.values())
        return self._codes_by_schema[id(schema)]

    def example_errors(self, schema: LocatedObject) -> Iterator[ErrorCode]:
        """Yield the error of each example in the schema that has a code."""
        for subschema in self._subschemas(schema):
            key = "example" if "example" in subschema else "properties"
            for example in self._example_bodies(subschema):
                errors = errors_in_example(example, subschema.where(key), self._code_at)
                yield from (declared for declared in errors if declared.code)

    def _example_bodies(self, schema: LocatedObject) -> list[dict[str, Any]]:
        whole_bodies = [example for example in _examples(schema) if isinstance(example, dict)]
        # Many documents give an example for each property, and none for the whole.
        from_properties = {name: _first_example(inner) for name, inner in self._properties(schema).items()}
        return whole_bodies or [from_properties]

    def _read_codes(self, schema: LocatedObject) -> list[ErrorCode]:
        errors: dict[FieldPath, list[ErrorCode]] = {}
        free_text = set()
        for path, declared in self._nested_properties(schema):
            errors.setdefault(path, []).extend(self._allowed_codes(declared, path))
            if any(map(_is_free_text, self._subschemas(declared.schema))):
                free_text.add(path)
        values = {path: [declared.code for declared in found] for path, found in errors.items()}
        listed = [path for path in values if values[path]]
        for path in listed:
            # A message or a title with one value is read, although it is no code.
            if normalised(path[-1]) not in _PROSE_KEYS:
                self.enum_fields[".".join(path)] = None
        chosen = []
        for path in code_fields(values, free_text.difference(listed), self._code_at):
            chosen += errors[path]
        return chosen

    def _nested_properties(self, schema: LocatedObject) -> Iterator[tuple[FieldPath, _Property]]:
        """Yield the schema's properties, and then those of the objects in it that may describe the error."""
        queue: deque[tuple[FieldPath, LocatedObject]] = deque([((), schema)])
        visited: set[int] = set()
        while queue and len(visited) < _MAX_NESTED_OBJECTS:
            parent, current = queue.popleft()
            if id(current) in visited:
                continue
            visited.add(id(current))
            for subschema in self._subschemas(current):
                properties = self._properties(subschema)
                discriminator = self._resolve(subschema.get("discriminator"))
                # A schema that only inherits a discriminator is one of its choices.
                if discriminator and (subschema is current or subschema.keys() & {"oneOf", "anyOf"}):
                    yield (
                        (*parent, scalar_text(discriminator.get("propertyName"))),
                        _Property(discriminator, subschema, {}),
                    )
                for name, inner in properties.items():
                    path = (*parent, name)
                    yield path, _Property(inner, subschema, properties)
                    if len(path) < MAX_DEPTH and (self._code_at or may_hold_codes(name)):
                        queue.append((path, inner))

    def _allowed_codes(self, declared: _Property, path: FieldPath) -> list[ErrorCode]:
        """Return an error for each value of the property that could be a code."""
        name = normalised(path[-1])
        if self._code_at:
            name = "code"
        elif name not in CODE_KEYS and "code" not in name:
            name = "type"
        errors: list[ErrorCode] = []
        for position, subschema in enumerate(self._subschemas(declared.schema)):
            key = (id(subschema), path, position > 0)
            if key not in self._codes_by_enum:
                found = _enum_errors(subschema, name, is_nested=position > 0)
                self._codes_by_enum[key] = [structs.replace(one, field=".".join(path)) for one in found]
            errors += self._codes_by_enum[key]
        if len(errors) == 1:
            return [_with_description(errors[0], declared.owner, declared.siblings)]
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
    if "propertyName" in schema and isinstance(schema.get("mapping"), dict):
        return "mapping", list(schema["mapping"])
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
        typical_body[name] = _only_value(inner) or inner.get("default") or _first_example(inner)
    body = read_error_body(typical_body)
    title = declared.title or body.title or scalar_text(schema.get("description")) or None
    return structs.replace(declared, title=title, message=body.message, type=declared.type or body.type)


def _only_value(schema: LocatedObject) -> Any:
    _, values = _allowed_values(schema)
    if len(values) == 1:
        return values[0]
    return None


def _is_free_text(schema: LocatedObject) -> bool:
    """Tell whether the property can be any text. One whose example is a status, such as "404", is not."""
    types = _as_list(schema.get("type")) or [schema.get("type")]
    example = scalar_text(_first_example(schema))
    return "string" in types and not is_error_status(example)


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
