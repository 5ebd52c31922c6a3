"""Makes the JSON Schemas of the files that users write, and of the JSON that we publish."""

from collections.abc import Collection
from typing import Any

import msgspec
from msgspec import inspect as mi

from refusals.catalog.entry_file import example_keys
from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.model import CatalogSettings, Entry, Example, Refusal, Topic
from refusals.catalog.reader import keys_of, type_info
from refusals.model.calls import Step
from refusals.render.json.documents import CatalogDocument, RefusalDocument, TopicDocument

Schema = dict[str, Any]

_DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
# We read a text field as it is spelled, but an editor's YAML parser reads `404` or `true` as something else.
_TEXT = {"type": ["string", "number", "boolean"]}
_NULL = {"type": "null"}
_TEXT_WITH_VARIABLE = {"type": "string", "pattern": r"\$\{"}
_SIMPLE_TYPES: dict[type, Schema] = {
    mi.StrType: _TEXT,
    mi.BoolType: {"type": "boolean"},
    mi.NoneType: _NULL,
    mi.AnyType: {},
}
# msgspec's name for each bound, with JSON Schema's.
_BOUNDS = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum", "lt": "exclusiveMaximum"}


def input_schemas() -> dict[str, Schema]:
    """Return the schemas of catalog.yml, a refusal and a topic, by the names `catalog`, `refusal` and `topic`."""
    return {
        "catalog": _input_schema(CatalogSettings, "catalog.yml"),
        "refusal": _input_schema(Refusal, "A refusal"),
        "topic": _input_schema(Topic, "A topic"),
    }


def output_schemas() -> dict[str, Schema]:
    """Return the schemas of catalog.json and of an entry's JSON, by the names of their files."""
    return {
        "published-catalog": _DIALECT | msgspec.json.schema(CatalogDocument),
        "published-refusal": _DIALECT | msgspec.json.schema(RefusalDocument),
        "published-topic": _DIALECT | msgspec.json.schema(TopicDocument),
    }


def _input_schema(model: type[CatalogSettings | Entry], title: str) -> Schema:
    builder = _InputSchemaBuilder()
    schema = builder.model_schema(model)
    if issubclass(model, Entry):
        # The keys of a single example may stand on the entry itself.
        example_properties = builder.definitions["Example"]["properties"]
        for key in example_keys(model):
            schema["properties"][key] = example_properties[key]
    return _DIALECT | {"title": title} | schema | {"$defs": builder.definitions}


class _InputSchemaBuilder:
    """Describes a model by the rules that catalog/reader.py reads it with, which msgspec's own schemas do not know.

    `omit` names keys of an example that are not legal in this family of entries.
    """

    def __init__(self) -> None:
        self.definitions: dict[str, Schema] = {}

    def model_schema(self, model: type, omit: Collection[str] = ()) -> Schema:
        info = type_info(model)
        assert isinstance(info, mi.StructType)
        properties = {}
        required = []
        for key, field in keys_of(info).items():
            if key in omit:
                continue
            properties[key] = self._key_schema(field)
            if field.required:
                required.append(key)
        return {
            "type": "object",
            "properties": properties,
            "required": required,
            "patternProperties": {"^x-": {}},
            # Each executor has keys of its own.
            "additionalProperties": model is ExecutorConfig,
        }

    def _key_schema(self, field: mi.Field) -> Schema:
        schema = self._type_schema(field.type)
        notes = {}
        if "description" in schema:
            notes["description"] = schema.pop("description")
        if isinstance(field.default, str | int | float):
            notes["default"] = field.default
        # An optional key may be null. An empty schema allows that already.
        if schema and not field.required:
            schema = _any_of(schema, _NULL)
        return notes | schema

    def _type_schema(self, info: mi.Type, omit: Collection[str] = ()) -> Schema:
        if isinstance(info, mi.Metadata):
            return self._annotated_schema(info, omit)
        if isinstance(info, mi.UnionType):
            return _any_of(*map(self._type_schema, info.types))
        if isinstance(info, mi.StructType):
            return self._reference(info.cls, omit)
        if isinstance(info, mi.VarTupleType | mi.ListType):
            return {"type": "array", "items": self._type_schema(info.item_type, omit)}
        if isinstance(info, mi.DictType):
            return {"type": "object", "additionalProperties": self._type_schema(info.value_type)}
        if isinstance(info, mi.LiteralType):
            return {"enum": list(info.values)}
        if isinstance(info, mi.IntType):
            return {"type": "integer"} | _bounds(info)
        if isinstance(info, mi.FloatType):
            return {"type": "number"} | _bounds(info)
        return dict(_SIMPLE_TYPES[type(info)])

    def _annotated_schema(self, info: mi.Metadata, omit: Collection[str]) -> Schema:
        """Apply the options of `keys.key` and `calls.Many`."""
        options = info.extra or {}
        schema = self._type_schema(info.type, options.get("omit", omit))
        if "limit" in options:
            schema["maximum"] = options["limit"]
        if options.get("many"):
            schema = _any_of(schema["items"], schema)
        if options.get("deferred"):
            schema = _any_of(schema, _TEXT_WITH_VARIABLE)
        return schema | (info.extra_json_schema or {})

    def _reference(self, model: type, omit: Collection[str]) -> Schema:
        """Refer to a nested model, which is defined once under `$defs`."""
        name = model.__name__
        if name not in self.definitions:
            self.definitions[name] = self.model_schema(model, omit if model is Example else ())
        reference = {"$ref": f"#/$defs/{name}"}
        if model is Step:
            # A step may be written as one line of text.
            return _any_of(_TEXT, reference)
        return reference


def _bounds(info: mi.IntType | mi.FloatType) -> Schema:
    bounds = {}
    for attribute, keyword in _BOUNDS.items():
        bound = getattr(info, attribute)
        if bound is not None:
            bounds[keyword] = bound
    return bounds


def _any_of(*schemas: Schema) -> Schema:
    """Allow any of the schemas, in one flat list with no repeats."""
    options = []
    for schema in schemas:
        for option in schema.get("anyOf", [schema]):
            if option not in options:
                options.append(option)
    return {"anyOf": options}
