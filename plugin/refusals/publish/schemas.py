"""JSON Schemas of the files that users write and of the JSON that we publish."""

from collections.abc import Collection
from typing import Any

import msgspec
from msgspec import inspect as mi

from refusals.calls import Step
from refusals.catalog.entry_file import example_keys
from refusals.catalog.model import CatalogSettings, Entry, Example, ExecutorConfig, Refusal, Topic
from refusals.catalog.reader import keys_of, type_info
from refusals.publish.json_documents import CatalogDocument, RefusalDocument, TopicDocument

Schema = dict[str, Any]

_DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
# A text field keeps its spelling, and an editor's YAML parser reads `404` or `true` as something else.
_TEXT = {"type": ["string", "number", "boolean"]}
_BOUNDS = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum", "lt": "exclusiveMaximum"}


def input_schemas() -> dict[str, Schema]:
    """The schemas of catalog.yml, a refusal and a topic, by the names `catalog`, `refusal` and `topic`."""
    return {
        "catalog": _input(CatalogSettings, "catalog.yml"),
        "refusal": _input(Refusal, "A refusal"),
        "topic": _input(Topic, "A topic"),
    }


def output_schemas() -> dict[str, Schema]:
    models = {"catalog": CatalogDocument, "refusal": RefusalDocument, "topic": TopicDocument}
    return {f"published-{name}": _DIALECT | msgspec.json.schema(model) for name, model in models.items()}


def _input(model: type[CatalogSettings | Entry], title: str) -> Schema:
    writer = _Writer()
    schema = writer.record(model)
    if issubclass(model, Entry):
        keys = writer.definitions["Example"]["properties"]
        schema["properties"] |= {key: keys[key] for key in example_keys(model)}
    return _DIALECT | {"title": title} | schema | {"$defs": writer.definitions}


class _Writer:
    """Follows the rules by which catalog/reader.py reads the same classes."""

    def __init__(self) -> None:
        self.definitions: dict[str, Schema] = {}

    def record(self, model: type, omit: Collection[str] = ()) -> Schema:
        info = type_info(model)
        assert isinstance(info, mi.StructType)
        fields = {key: field for key, field in keys_of(info).items() if key not in omit}
        return {
            "type": "object",
            "properties": {key: self.key(field) for key, field in fields.items()},
            "required": [key for key, field in fields.items() if field.required],
            "patternProperties": {"^x-": {}},
            # Each executor has keys of its own.
            "additionalProperties": model is ExecutorConfig,
        }

    def key(self, field: mi.Field) -> Schema:
        schema = self.of(field.type)
        notes = {name: schema.pop(name) for name in ["description"] if name in schema}
        if isinstance(field.default, str | int | float):
            notes["default"] = field.default
        return notes | (schema if field.required or not schema else _any_of(schema, {"type": "null"}))

    def of(self, info: mi.Type, omit: Collection[str] = ()) -> Schema:
        if isinstance(info, mi.Metadata):
            extra = info.extra or {}
            schema = self.of(info.type, extra.get("omit", omit))
            if "limit" in extra:
                schema["maximum"] = extra["limit"]
            if extra.get("many"):
                schema = _any_of(schema["items"], schema)
            if extra.get("deferred"):
                schema = _any_of(schema, {"type": "string", "pattern": r"\$\{"})
            return schema | (info.extra_json_schema or {})
        if isinstance(info, mi.UnionType):
            return _any_of(*(self.of(option) for option in info.types))
        if isinstance(info, mi.StructType):
            name = info.cls.__name__
            if name not in self.definitions:
                self.definitions[name] = self.record(info.cls, omit if info.cls is Example else ())
            reference = {"$ref": f"#/$defs/{name}"}
            return _any_of(_TEXT, reference) if info.cls is Step else reference
        if isinstance(info, mi.VarTupleType | mi.ListType):
            return {"type": "array", "items": self.of(info.item_type, omit)}
        if isinstance(info, mi.DictType):
            return {"type": "object", "additionalProperties": self.of(info.value_type)}
        if isinstance(info, mi.LiteralType):
            return {"enum": list(info.values)}
        if isinstance(info, mi.IntType | mi.FloatType):
            bounds = {word: getattr(info, key) for key, word in _BOUNDS.items() if getattr(info, key) is not None}
            return {"type": "integer" if isinstance(info, mi.IntType) else "number"} | bounds
        simple: dict[type, Schema] = {
            mi.StrType: _TEXT,
            mi.BoolType: {"type": "boolean"},
            mi.NoneType: {"type": "null"},
            mi.AnyType: {},
        }
        return dict(simple[type(info)])


def _any_of(*schemas: Schema) -> Schema:
    options = [option for schema in schemas for option in schema.get("anyOf", [schema])]
    return {"anyOf": [option for index, option in enumerate(options) if option not in options[:index]]}
