"""Compares a value with a JSON Schema: the members that the schema does not declare, and the rules that it breaks."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from refusals.util.json_values import to_text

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
# A value can break these by matching a schema inside them, which a skipped keyword makes more likely.
_FAIL_ON_A_MATCH = ("not", "if", "oneOf", "contains")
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
    """Return the rules that a value breaks, of those that can be evaluated. Needs the [mcp] extra."""
    found = []
    for failure in map(_best_match, _failures(value, schema)):
        if failure.validator == "required":
            missing = [name for name in failure.validator_value if name not in failure.instance]
            found += [Violation(path_of([*failure.absolute_path, name]), "is required") for name in missing]
        elif failure.validator == "additionalProperties":
            unknown = [name for name in failure.instance if not _member_schemas(_usable(failure.schema), name)]
            found += [Violation(path_of([*failure.absolute_path, name]), "is not allowed") for name in unknown]
        else:
            found.append(Violation(path_of(failure.absolute_path), _reason(failure.validator, failure.validator_value)))
    return list(dict.fromkeys(found))


def _failures(value: Any, schema: Schema) -> list[Any]:
    """Return the validator's errors."""
    from jsonschema import validators
    from referencing import Registry

    schema = _well_formed(schema)
    kind = validators.validator_for(schema, default=validators.Draft202012Validator)
    # At a `$ref` to the root, this keyword would bring back the validator that skips nothing.
    schema.pop("$schema", None)
    try:
        # With an empty registry, a `$ref` to another document is not fetched.
        return list(kind(schema, registry=Registry()).iter_errors(value))
    except Exception:
        # A keyword that cannot be evaluated can make the validator raise almost anything.
        skipper = _Skipper()
        checks = {keyword: partial(skipper.errors, keyword, check) for keyword, check in kind.VALIDATORS.items()}
        tolerant = validators.extend(kind, checks)  # type: ignore[no-untyped-call]
        return list(tolerant(schema, registry=Registry()).iter_errors(value))


class _Skipper:
    """Runs a validator's check of a keyword, and skips one that raises."""

    def __init__(self) -> None:
        self._skipped = 0

    def errors(self, keyword: str, check: Any, validator: Any, rule: Any, value: Any, schema: Schema) -> list[Any]:
        """Return the errors that hold whatever the skipped keywords would say."""
        rules = [rule]
        if keyword in ("properties", "patternProperties") and isinstance(rule, dict):
            rules = [{name: inner} for name, inner in rule.items()]
        errors: list[Any] = []
        for one_rule in rules:
            skipped_before = self._skipped
            try:
                found = list(check(validator, one_rule, value, schema) or ())
                if keyword == "if":
                    # Only the condition matters, and not what was skipped in `then` or `else`.
                    skipped_before = self._skipped
                    validator.evolve(schema=one_rule).is_valid(value)
            except Exception:
                self._skipped += 1
                continue
            if self._skipped > skipped_before and keyword in _FAIL_ON_A_MATCH:
                # An error with a context says that no alternative matched, which a skipped keyword cannot cause.
                found = [error for error in found if keyword == "oneOf" and error.context]
            errors += found
        return errors


def _best_match(failure: Any) -> Any:
    """Look inside the alternatives of a failed `anyOf` or `oneOf` for the one that was meant."""
    from jsonschema.exceptions import best_match

    try:
        return best_match([failure])
    except Exception:
        # It reads the `type` of each alternative, which may be malformed.
        return failure


def _reason(keyword: str | None, rule: Any) -> str:
    """Say which rule is broken. The validator's own message would repeat the value, which may be a secret."""
    if keyword in _REASONS:
        return _REASONS[keyword].format(to_text(rule))
    return f"breaks the schema's rule `{keyword or 'false'}`"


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

    schema = _usable(schema)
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
            member_schemas += [_Applied(inner, part.resolver) for inner in _member_schemas(part.schema, name)]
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
    schema = _usable(applied.schema)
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


def _well_formed(schema: Schema) -> Schema:
    return {name: item for name, item in schema.items() if isinstance(item, _KEYWORD_TYPES.get(name, object))}


def _usable(schema: Schema) -> Schema:
    """Return a copy without the keywords that are malformed, and the patterns that Python cannot read."""
    usable = _well_formed(schema)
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


def _member_schemas(schema: Schema, name: str) -> list[Any]:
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
