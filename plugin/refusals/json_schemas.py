"""Compares a value with a JSON Schema: the members that the schema does not declare, and the rules that it breaks."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote

from refusals.json_values import to_text

Schema = dict[str, Any]

# A keyword whose value has another type is malformed, and counts as absent.
_KEYWORD_TYPES: dict[str, type | tuple[type, ...]] = {
    "properties": dict,
    "patternProperties": dict,
    "additionalProperties": (bool, dict),
    "allOf": list,
    "anyOf": list,
    "oneOf": list,
    "prefixItems": list,
    "required": list,
}
_REASONS = {
    "type": "must be of type {}",
    "enum": "must be one of {}",
    "const": "must be {}",
    "minimum": "must be at least {}",
    "maximum": "must be at most {}",
    "exclusiveMinimum": "must be more than {}",
    "exclusiveMaximum": "must be less than {}",
    "multipleOf": "must be a multiple of {}",
    "minLength": "must have at least {} characters",
    "maxLength": "must have at most {} characters",
    "minItems": "must have at least {} items",
    "maxItems": "must have at most {} items",
    "pattern": "must match {}",
    "anyOf": "has none of the allowed forms",
    "oneOf": "must have exactly one of the allowed forms",
}


class UndeclaredArgument(NamedTuple):
    """An argument that no schema declares, by a path such as `options.notify`, and the names that are legal there."""

    path: str
    legal_names: list[str]


class Violation(NamedTuple):
    """A rule that a value breaks, at a path such as `options.notify`. The path of the whole value is empty."""

    path: str
    reason: str


def path_of(parts: Iterable[str | int]) -> str:
    """Write the names and positions that lead into a value as `rows[0].title`."""
    path = ""
    for part in parts:
        if isinstance(part, int):
            path += f"[{part}]"
        else:
            path += f".{part}" if path else part
    return path


def violations(value: Any, schema: Schema) -> list[Violation]:
    """Return the rules that a value breaks. There are none if the schema cannot be used. Needs the [mcp] extra."""
    from jsonschema import validators
    from jsonschema.exceptions import best_match
    from referencing import Registry

    found = []
    failures: list[Any]
    try:
        # With an empty registry, a `$ref` to another document is not fetched.
        validator = validators.validator_for(schema)(schema, registry=Registry())
        failures = [best_match([failure]) for failure in validator.iter_errors(value)]
    except Exception:
        # A malformed schema can make the validator raise almost anything.
        return []
    for failure in failures:
        if failure.validator == "required":
            missing = [name for name in failure.validator_value if name not in failure.instance]
            found += [Violation(path_of([*failure.absolute_path, name]), "is required") for name in missing]
        elif failure.validator == "additionalProperties":
            unknown = [name for name in failure.instance if not _member_schemas(failure.schema, name)]
            found += [Violation(path_of([*failure.absolute_path, name]), "is not allowed") for name in unknown]
        else:
            found.append(Violation(path_of(failure.absolute_path), _reason(failure.validator, failure.validator_value)))
    return list(dict.fromkeys(found))


def _reason(keyword: str | None, rule: Any) -> str:
    """Say which rule is broken. The validator's own message would repeat the value, which may be a secret."""
    if keyword in _REASONS:
        return _REASONS[keyword].format(to_text(rule))
    return f"breaks the schema's rule `{keyword or 'false'}`"


def undeclared(arguments: Any, schema: Schema) -> Iterator[UndeclaredArgument]:
    """Yield each argument, at any depth, that a tool's input schema does not declare."""
    yield from _undeclared_in(arguments, [schema], schema, "")


def _undeclared_in(value: Any, schemas: list[Any], root: Schema, path: str) -> Iterator[UndeclaredArgument]:
    """Walk a value together with all the schemas that describe it. `root` is what a `$ref` points into."""
    if not isinstance(value, dict | list):
        return
    applicable: list[Schema] = []
    for schema in schemas:
        applicable += _expand(schema, value, root, ())
    if isinstance(value, list):
        for index, item in enumerate(value):
            item_schemas = [_item_schema(schema, index) for schema in applicable]
            yield from _undeclared_in(item, item_schemas, root, f"{path}[{index}]")
        return
    if path and not any(_lists_members(schema) for schema in applicable):
        # An argument that is just `{"type": "object"}` takes any members. A tool with no properties takes no arguments.
        return
    for name, item in value.items():
        member_path = f"{path}.{name}" if path else name
        member_schemas = []
        for schema in applicable:
            member_schemas += _member_schemas(schema, name)
        if member_schemas:
            yield from _undeclared_in(item, member_schemas, root, member_path)
        else:
            yield UndeclaredArgument(member_path, _declared_names(applicable))


def _lists_members(schema: Schema) -> bool:
    return bool(schema.get("properties") or schema.get("patternProperties")) or "additionalProperties" in schema


def _declared_names(schemas: list[Schema]) -> list[str]:
    names: list[str] = []
    for schema in schemas:
        names += schema.get("properties", {})
    return names


def _expand(schema: Any, value: Any, root: Schema, followed_references: tuple[str, ...]) -> list[Schema]:
    """Return the schema and all that it refers to or combines, without the alternatives that `value` rules out."""
    if not isinstance(schema, dict):
        return []
    schema = {name: item for name, item in schema.items() if isinstance(item, _KEYWORD_TYPES.get(name, object))}
    expanded = [schema]
    reference = schema.get("$ref")
    if isinstance(reference, str) and reference not in followed_references:
        expanded += _expand(_resolve(reference, root), value, root, (*followed_references, reference))
    for inner in (*schema.get("allOf", ()), schema.get("then"), schema.get("else")):
        expanded += _expand(inner, value, root, followed_references)
    options = [*schema.get("anyOf", ()), *schema.get("oneOf", ())]
    alternatives = [_expand(option, value, root, followed_references) for option in options]
    possible = [alternative for alternative in alternatives if not _rules_out(value, alternative)]
    for alternative in possible or alternatives:
        expanded += alternative
    return expanded


def _rules_out(value: Any, alternative: list[Schema]) -> bool:
    """Tell whether the value lacks a required member, or has a tag such as `kind: cat` that names another one."""
    if not isinstance(value, dict):
        return False
    for schema in alternative:
        if any(name not in value for name in schema.get("required", ())):
            return True
        for name, member_schema in schema.get("properties", {}).items():
            if name in value and not _allows_tag(member_schema, value[name]):
                return True
    return False


def _allows_tag(schema: Any, tag: Any) -> bool:
    if not isinstance(schema, dict):
        return True
    if isinstance(schema.get("enum"), list):
        return tag in schema["enum"]
    return bool(schema.get("const", tag) == tag)


def _resolve(reference: str, root: Schema) -> Any:
    """Follow a JSON Pointer such as `#/$defs/Pet`. One that leads to another document, or nowhere, gives None."""
    if not reference.startswith("#"):
        return None
    found: Any = root
    for escaped in unquote(reference).split("/")[1:]:
        name = escaped.replace("~1", "/").replace("~0", "~")
        if isinstance(found, list):
            found = {str(index): item for index, item in enumerate(found)}
        if not isinstance(found, dict):
            return None
        found = found.get(name)
    return found


def _member_schemas(schema: Schema, name: str) -> list[Any]:
    """Return the schemas that an object's schema has for one member. There are none if it is not declared."""
    found = [inner for pattern, inner in schema.get("patternProperties", {}).items() if _matches(pattern, name)]
    if name in schema.get("properties", {}):
        found.append(schema["properties"][name])
    # Unlike JSON Schema, we take other members as allowed only where the schema says so.
    additional = schema.get("additionalProperties", False)
    if not found and additional is not False:
        found.append(additional)
    return found


def _matches(pattern: str, name: str) -> bool:
    try:
        return re.search(pattern, name) is not None
    except re.error:
        return False


def _item_schema(schema: Schema, index: int) -> Any:
    items = schema.get("items")
    # Older drafts of JSON Schema wrote `prefixItems` as a list in `items`.
    by_position = items if isinstance(items, list) else schema.get("prefixItems", [])
    if index < len(by_position):
        return by_position[index]
    return items
