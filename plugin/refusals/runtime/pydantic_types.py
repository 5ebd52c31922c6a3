"""Reads pydantic's validation errors, and works out which members a pydantic type reads.

The members become a JSON Schema for `json_schemas.undeclared`. Pydantic's own JSON Schema would cause false refusals:
it has only one name for each field, and leaves out hidden ones. So this reads the core schema, from which pydantic
builds its validator.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, get_args

from pydantic_core.core_schema import ErrorType

from refusals.runtime.invalid_arguments import without_values
from refusals.util.json_schemas import Schema
from refusals.util.schema_violations import Violation, path_of

# The types of error whose words are pydantic's own. Any other comes from a validator, which may repeat the value.
_BUILT_IN_ERRORS = set(get_args(ErrorType)) - {"value_error", "assertion_error"}

CoreSchema = Mapping[str, Any]

_ANY_MEMBERS: Schema = {"additionalProperties": True}

_SCALARS = ("none", "bool", "int", "float", "decimal", "bytes", "enum", "uuid", "url")
_TIMES = ("date", "time", "datetime", "timedelta")
# The types that pass their input on unchanged, each with the key of the schema that gets it.
_WRAPPERS = {
    "default": "schema",
    "nullable": "schema",
    "function-after": "schema",
    "custom-error": "schema",
    "model": "schema",
    "dataclass": "schema",
    "json-or-python": "json_schema",
    "lax-or-strict": "lax_schema",
}
_DEFINITIONS = "#/$defs/"


def pydantic_violations(errors: Iterable[Mapping[str, Any]]) -> Iterator[Violation]:
    """Read the `errors()` of a pydantic `ValidationError`."""
    for error in errors:
        yield Violation(path_of(error["loc"]), reason_of(error))


def reason_of(error: Mapping[str, Any]) -> str:
    """Say what is wrong, without the rejected value, which may be a secret."""
    reason = str(error.get("msg", "is not valid"))
    if error.get("type") == "uuid_parsing":
        # The rest quotes a part of the value.
        return reason.partition(",")[0]
    if error.get("type") == "union_tag_invalid":
        return without_values(reason, error.get("ctx", {}).get("tag"))
    if error.get("type") not in _BUILT_IN_ERRORS:
        return without_values(reason, error.get("input"))
    return reason


class MemberSchemas:
    """Converts core schemas. The results share `definitions`, which the root schema must have as `$defs`."""

    def __init__(self) -> None:
        self.definitions: dict[str, Schema] = {}

    def convert(self, core: CoreSchema, config: Mapping[str, Any] | None = None) -> Schema:
        """Return the schema of the members. `config` is that of the nearest enclosing model."""
        config = core.get("config", config or {})
        kind = core["type"]
        if kind in _SCALARS or kind in _TIMES:
            return {}
        if kind in _WRAPPERS:
            return self.convert(core[_WRAPPERS[kind]], config)
        match kind:
            case "str":
                return {"type": "string"}
            case "json":
                return self._container("contentSchema", core.get("schema"), config)
            case "literal":
                return _tag(core["expected"])
            case "definitions":
                for definition in core["definitions"]:
                    self.definitions[_key(definition["ref"])] = self.convert(definition, config)
                return self.convert(core["schema"], config)
            case "definition-ref":
                return {"$ref": _DEFINITIONS + _key(core["schema_ref"])}
            case "model-fields" | "typed-dict":
                return self._object(core, core["fields"], config)
            case "dataclass-args":
                return self._object(core, {field["name"]: field for field in core["fields"]}, config)
            case "list" | "set" | "frozenset":
                return self._container("items", core.get("items_schema"), config)
            case "dict":
                return self._container("additionalProperties", core.get("values_schema"), config)
            case "tuple":
                return {"items": self._union(core["items_schema"], config)}
            case "union":
                return self._union(core["choices"], config)
            case "tagged-union":
                return self._union(list(core["choices"].values()), config)
        # Among these are the validators that get the raw input, and so may read any member.
        return _ANY_MEMBERS

    def names_in(self, schema: Schema, followed: tuple[str, ...] = ()) -> Iterator[str]:
        """Yield the names at the top level of a converted schema. For a list, those are the names in its items."""
        yield from schema.get("properties", ())
        for inner in (*schema.get("allOf", ()), *schema.get("anyOf", ())):
            yield from self.names_in(inner, followed)
        if "items" in schema:
            yield from self.names_in(schema["items"], followed)
        reference = schema.get("$ref")
        if reference and reference not in followed:
            definition = self.definitions.get(reference.removeprefix(_DEFINITIONS), {})
            yield from self.names_in(definition, (*followed, reference))

    def _container(self, keyword: str, content: CoreSchema | None, config: Mapping[str, Any]) -> Schema:
        schema = self.convert(content or {"type": "any"}, config)
        if schema is _ANY_MEMBERS:
            return _ANY_MEMBERS
        return {keyword: schema}

    def _union(self, choices: list[Any], config: Mapping[str, Any]) -> Schema:
        options = []
        for choice in choices:
            has_label = isinstance(choice, tuple)
            options.append(self.convert(choice[0] if has_label else choice, config))
        if _ANY_MEMBERS in options:
            return _ANY_MEMBERS
        return {"anyOf": options}

    def _object(self, core: CoreSchema, fields: Mapping[str, CoreSchema], config: Mapping[str, Any]) -> Schema:
        properties: dict[str, Schema] = {}
        for name, field in fields.items():
            schema = self.convert(field["schema"], config)
            for first, *rest in _paths_of(name, field, config):
                # With an `AliasPath`, or two fields that read one member, no one field describes that member.
                properties[first] = _ANY_MEMBERS if rest or properties.get(first, schema) != schema else schema
        extra = core.get("extra_behavior") or config.get("extra_fields_behavior")
        return {"properties": properties, "additionalProperties": extra == "allow"}


def _key(reference: str) -> str:
    """A reference may hold any character, and some have a meaning in a JSON Pointer."""
    return reference.encode().hex()


def _tag(values: list[Any]) -> Schema:
    """A literal tells which model of a union is meant. Pydantic may convert a value that is not text."""
    if all(isinstance(value, str) for value in values):
        return {"enum": list(values)}
    return {}


def _paths_of(name: str, field: CoreSchema, config: Mapping[str, Any]) -> list[list[Any]]:
    """Return each place in the input where pydantic looks for a field."""
    alias = field.get("validation_alias")
    if alias is None or config.get("validate_by_alias") is False:
        return [[name]]
    if isinstance(alias, str):
        paths = [[alias]]
    elif isinstance(alias[0], list):
        paths = list(alias)
    else:
        paths = [alias]
    if config.get("validate_by_name") or config.get("populate_by_name"):
        paths.append([name])
    return paths
