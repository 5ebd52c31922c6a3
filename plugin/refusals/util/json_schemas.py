"""Finds the members of a value that its JSON Schema does not declare. A malformed keyword counts as absent."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

Schema = dict[str, Any]

# A keyword whose value has another type is malformed, and counts as absent.
_KEYWORD_TYPES: dict[str, type | tuple[type, ...]] = {
    "properties": dict,
    "patternProperties": dict,
    "additionalProperties": (bool, dict),
    "unevaluatedProperties": (bool, dict),
    "dependentSchemas": dict,
    "dependencies": dict,
    "allOf": list,
    "anyOf": list,
    "oneOf": list,
    "prefixItems": list,
    "required": list,
    "$schema": str,
    "$id": str,
}


class UndeclaredArgument(NamedTuple):
    """An argument that no schema declares, by a path such as `options.notify`, and the names that are legal there."""

    path: str
    legal_names: list[str]


class _Applied(NamedTuple):
    """A schema, and the `referencing` resolver for the references in it."""

    schema: Any
    resolver: Any
    # Under `then` or `else`. Such a schema declares names, but may not apply, so it rules out no value.
    is_conditional: bool = False


def undeclared(arguments: Any, schema: Schema) -> Iterator[UndeclaredArgument]:
    """Yield each argument, at any depth, that a tool's input schema does not declare. JSON text is parsed."""
    yield from _undeclared_in(arguments, [_root(schema)], "")


def lists_arguments(arguments: Any, schema: Schema) -> bool:
    """Tell whether a tool's input schema says which arguments there are, even if it says that there are none."""
    applicable = _expand(_root(schema), arguments)
    return any("properties" in part.schema or _lists_members(part.schema) for part in applicable)


def parsed_if_json(value: Any) -> Any:
    """Return what a text holds if it is JSON, other than another text or a number. Any other value stays as it is."""
    if not isinstance(value, str):
        return value
    try:
        parsed = json.loads(value)
    except (ValueError, RecursionError):
        return value
    return value if isinstance(parsed, str | int | float) else parsed


def _root(schema: Schema) -> _Applied:
    from referencing import Registry, Resource
    from referencing.jsonschema import DRAFT202012

    schema = usable_part(schema)
    resource = Resource.from_contents(schema, default_specification=DRAFT202012)
    resolver = Registry().resolver_with_root(resource)
    return _Applied(_without_id(schema), resolver)


def _undeclared_in(value: Any, schemas: list[_Applied], path: str) -> Iterator[UndeclaredArgument]:
    """Walk a value together with all the schemas that describe it."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        value, schemas = _content_of(value, schemas)
    if not isinstance(value, dict | list):
        return
    applicable = _expand_all(schemas, value)
    if isinstance(value, dict):
        yield from _undeclared_in_object(value, applicable, path)
    elif applicable:
        for index, item in enumerate(value):
            if not isinstance(item, str | dict | list):
                continue
            item_schemas = [_Applied(_item_schema(part.schema, index), part.resolver) for part in applicable]
            yield from _undeclared_in(item, item_schemas, f"{path}[{index}]")


def _undeclared_in_object(value: dict[str, Any], applicable: list[_Applied], path: str) -> Iterator[UndeclaredArgument]:
    if path and not any(_lists_members(part.schema) for part in applicable):
        # An argument that is just `{"type": "object"}` takes any members. A tool with no properties takes no arguments.
        return
    for name, item in value.items():
        member_path = f"{path}.{name}" if path else name
        member_schemas = []
        for part in applicable:
            member_schemas += [_Applied(inner, part.resolver) for inner in schemas_of_member(part.schema, name)]
        member_schemas = member_schemas or _schemas_for_the_rest(applicable)
        if member_schemas:
            yield from _undeclared_in(item, member_schemas, member_path)
        elif not any(name in part.schema.get("required", ()) for part in applicable):
            yield UndeclaredArgument(member_path, _declared_names(applicable))


def _content_of(text: str, schemas: list[_Applied]) -> tuple[Any, list[_Applied]]:
    """Return what a text stands for, and the schemas of that.

    Where plain text is not allowed, a server either rejects the text or parses it. So it is checked as if parsed.
    """
    parsed = parsed_if_json(text)
    if not isinstance(parsed, dict | list):
        return text, schemas
    applicable = _expand_all(schemas, text)
    if any(_takes_plain_text(part.schema) for part in applicable):
        return text, schemas
    contents = [_Applied(part.schema.get("contentSchema"), part.resolver) for part in applicable]
    return parsed, [*schemas, *contents]


def _takes_plain_text(schema: Schema) -> bool:
    types = schema.get("type")
    is_text = "string" in types if isinstance(types, list) else types == "string"
    return is_text and "contentSchema" not in schema


def _lists_members(schema: Schema) -> bool:
    has_names = bool(schema.get("properties") or schema.get("patternProperties"))
    return has_names or "additionalProperties" in schema or "unevaluatedProperties" in schema


def _declared_names(applicable: list[_Applied]) -> list[str]:
    names: list[str] = []
    for part in applicable:
        names += part.schema.get("properties", {})
    return list(dict.fromkeys(names))


def _expand_all(schemas: list[_Applied], value: Any) -> list[_Applied]:
    expanded = []
    for applied in schemas:
        expanded += _expand(applied, value)
    return expanded


def _expand(applied: _Applied, value: Any, followed: tuple[int, ...] = ()) -> list[_Applied]:
    """Return the schema and all that it refers to or combines, without the alternatives that `value` rules out.

    `followed` has the identity of each schema that a reference has led to, so that a loop ends.
    """
    if not isinstance(applied.schema, dict):
        return []
    schema = usable_part(applied.schema)
    resolver = _resolver_inside(schema, applied.resolver)
    expanded = [_Applied(schema, resolver)]
    for target in _targets(schema, resolver):
        if id(target.contents) not in followed:
            inner = _Applied(_without_id(target.contents), target.resolver)
            expanded += _expand(inner, value, (*followed, id(target.contents)))
    for part in _combined_with(schema, value):
        expanded += _expand(_Applied(part, resolver), value, followed)
    if "if" in schema:
        condition = _expand(_Applied(schema["if"], resolver), value, followed)
        expanded += [_Applied(_only_names(part.schema), part.resolver) for part in condition]
        for keyword in ("then", "else"):
            branch = _expand(_Applied(schema.get(keyword), resolver), value, followed)
            expanded += [part._replace(is_conditional=True) for part in branch]
    options = [*schema.get("anyOf", ()), *schema.get("oneOf", ())]
    alternatives = [_expand(_Applied(option, resolver), value, followed) for option in options]
    possible = [alternative for alternative in alternatives if not _rules_out(value, alternative)]
    for alternative in possible or alternatives:
        expanded += alternative
    return expanded


def well_formed_part(schema: Schema) -> Schema:
    """Return a copy without the keywords that are malformed."""
    return {name: item for name, item in schema.items() if isinstance(item, _KEYWORD_TYPES.get(name, object))}


def usable_part(schema: Schema) -> Schema:
    """Return a copy without the keywords that are malformed, and the patterns that Python cannot read."""
    usable = well_formed_part(schema)
    patterns = usable.get("patternProperties")
    if patterns:
        usable["patternProperties"] = {pattern: inner for pattern, inner in patterns.items() if _compiles(pattern)}
    return usable


def _compiles(pattern: str) -> bool:
    try:
        re.compile(pattern)
    except (re.error, OverflowError):
        return False
    return True


def _resolver_inside(schema: Schema, resolver: Any) -> Any:
    """An `$id` changes what the references under it start from."""
    if "$id" not in schema:
        return resolver
    from referencing.jsonschema import DRAFT202012

    return resolver.in_subresource(DRAFT202012.create_resource(schema))


def _without_id(schema: Any) -> Any:
    """The resolver that comes with a root or with the target of a reference has taken its `$id` into account."""
    if not isinstance(schema, dict):
        return schema
    return {name: item for name, item in schema.items() if name != "$id"}


def _targets(schema: Schema, resolver: Any) -> list[Any]:
    """Follow the schema's references. One that leads to another document, or nowhere, is skipped."""
    targets = []
    for keyword in ("$ref", "$dynamicRef"):
        if keyword in schema:
            # A malformed schema can make the resolver raise almost anything.
            with suppress(Exception):
                targets.append(resolver.lookup(schema[keyword]))
    return targets


def _combined_with(schema: Schema, value: Any) -> list[Any]:
    """Return the other schemas that the value must also fit."""
    parts = list(schema.get("allOf", ()))
    if isinstance(value, dict):
        # The second is the name in older drafts.
        dependents = schema.get("dependentSchemas", {}) | schema.get("dependencies", {})
        parts += [inner for name, inner in dependents.items() if name in value]
    return parts


def _only_names(condition: Schema) -> Schema:
    """A condition declares the names that it tests, and says nothing about what their values may hold."""
    keywords = condition.keys() & {"properties", "patternProperties"}
    return {keyword: dict.fromkeys(condition[keyword], True) for keyword in keywords}


def _rules_out(value: Any, alternative: list[_Applied]) -> bool:
    """Tell whether the value lacks a required member, or has a tag such as `kind: cat` that names another one."""
    if not isinstance(value, dict):
        return False
    for schema, _, is_conditional in alternative:
        if is_conditional:
            continue
        if any(isinstance(name, str) and name not in value for name in schema.get("required", ())):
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


def schemas_of_member(schema: Schema, name: str) -> list[Any]:
    """Return the schemas that an object's schema has for one member. There are none if it is not declared."""
    found = [inner for pattern, inner in schema.get("patternProperties", {}).items() if re.search(pattern, name)]
    if name in schema.get("properties", {}):
        found.append(schema["properties"][name])
    # Unlike JSON Schema, we take other members as allowed only where the schema says so.
    additional = schema.get("additionalProperties", False)
    if not found and additional is not False:
        found.append(additional)
    return found


def _schemas_for_the_rest(applicable: list[_Applied]) -> list[_Applied]:
    """Return the schemas for a member that none of the applicable ones declares."""
    rest = [_Applied(part.schema.get("unevaluatedProperties", False), part.resolver) for part in applicable]
    return [part for part in rest if part.schema is not False]


def _item_schema(schema: Schema, index: int) -> Any:
    by_position = schema.get("prefixItems", [])
    others = schema.get("items", schema.get("unevaluatedItems"))
    if isinstance(others, list):
        # Older drafts of JSON Schema had other names for the two.
        by_position, others = others, schema.get("additionalItems")
    if index < len(by_position):
        return by_position[index]
    return others
