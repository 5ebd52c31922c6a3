"""Lists what a tool offers, from `tools/list` or an OpenAPI document, and turns arguments into a step."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import Struct

from refusals.authoring.probe.exploring.shapes import Shape
from refusals.catalog import variables
from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.operations import as_tool_call, asks_for, operation_of
from refusals.formats.documents import Document, LocatedObject, parse_document, scalar_text
from refusals.formats.openapi import operations as openapi
from refusals.formats.openapi.references import ReferenceResolver
from refusals.model.calls import Step
from refusals.model.diagnostics import Location
from refusals.redaction import names
from refusals.util.json_values import to_json, to_text
from refusals.util.urls import has_dot_segment, percent_encoded

# By the key of a step that holds them, such as `args` or `query`. Those of the path are under `path`.
Arguments = dict[str, Any]

_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE")
_PARTS = {"path": "path", "query": "query", "header": "headers", "formData": "form"}
_BODIES = {"json": "json", "x-www-form-urlencoded": "form", "form-data": "multipart"}
_HEADER_OF_THE_CLIENT = re.compile(r"(?i)host|accept.*|content-.*|cookie|.*forwarded.*")
_PLAIN_PATH = re.compile(r"/(?!/)[^\s$?#\\]*")
_PARAMETER = re.compile(r"\{([^{}]*)\}")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# These only order the search, so an operation that they miss is found a little later.
_CREATING_VERBS = {"post", "create", "add", "new"}
_DELETING_VERBS = {"delete", "remove", "drop"}


def words_of(name: str) -> list[str]:
    """Return the words of a name in any style, in lower case."""
    return [word.lower() for word in _WORD.findall(name)]


@cache
def stems_of(*names: str) -> tuple[str, ...]:
    """Return the words of the names, cut so that a plural and its singular agree. A stem is no word, so show none."""
    return tuple(re.sub("ies?$", "y", word).rstrip("es") or word for word in words_of(" ".join(names)))


class Operation(Struct, frozen=True, eq=False):
    """A tool, or a method with a path. `shape` is that of its `Arguments`."""

    name: str
    shape: Shape
    where: Location
    only_reads: bool
    # Empty for a tool.
    path: str = ""

    @property
    def creates(self) -> bool:
        """Whether its name suggests that it makes something."""
        return not _CREATING_VERBS.isdisjoint(self._verbs)

    @property
    def deletes(self) -> bool:
        """Whether its name suggests that it removes something."""
        return not _DELETING_VERBS.isdisjoint(self._verbs)

    @property
    def _verbs(self) -> list[str]:
        return words_of(self.name.split(" ")[0])

    def nouns(self, parameter: str = "") -> list[str]:
        """Return the words for what it works on, or for what a parameter of its path names."""
        if not self.path:
            words = words_of(self.name)
            return [word for word in words[1:] if word not in _CREATING_VERBS | _DELETING_VERBS] or words
        start = self.path.partition("{" + parameter + "}")[0]
        fixed = [segment for segment in start.split("/") if segment and "{" not in segment]
        return words_of("".join(fixed[-1:]))

    def is_called_by(self, step: Step) -> bool:
        """Tell whether an example's step is a call of this operation."""
        if not self.path:
            return as_tool_call(step).tool == self.name
        return step.request is not None and asks_for(operation_of(step) or "", self.name)

    def step(self, arguments: Arguments) -> Step:
        """Return the call with these arguments."""
        if not self.path:
            return Step(tool=self.name, args=arguments.get("args", {}), where=self.where)
        keys = dict(arguments)
        in_path = keys.pop("path", {})
        request = _PARAMETER.sub(lambda found: _segment(in_path.get(found[1], "1")), self.name)
        for part in keys.keys() - {"json"}:
            members = keys[part] if isinstance(keys[part], dict) else {}
            keys[part] = {name: as_parameter(value) for name, value in members.items()}
        return Step(request=request, where=self.where, **keys)


def as_parameter(value: Any) -> str:
    """Return a value as it is written in a query, a header or a form."""
    return ",".join(map(to_text, value)) if isinstance(value, list) else to_text(value)


def _segment(value: Any) -> str:
    text = as_parameter(value)
    return text if variables.VARIABLE.fullmatch(text) else percent_encoded(text)


def from_tools(tools: dict[str, Any], read_only: set[str], config: ExecutorConfig) -> list[Operation]:
    """Return an operation for each tool's name and input schema."""
    operations = []
    for name, schema in tools.items():
        document = parse_document(Path("tools/list"), to_json(schema))
        document.is_served = True
        root = {"properties": {"args": {"allOf": [document.data], "type": "object"}}, "required": ["args"]}
        if "${" not in name:
            shape = Shape(root, ReferenceResolver(document))
            operations.append(Operation(name, shape, config.where, name in read_only))
    return operations


def from_document(document: Document, config: ExecutorConfig) -> list[Operation]:
    """Return the operations of an OpenAPI document. Its `servers` give a base path, and never a host."""
    resolver = ReferenceResolver(document)
    operations = []
    for listed in openapi.list_operations(document, resolver):
        base = "".join(f"/{segment}" for segment in listed.bases[0])
        path = listed.path if (config.url or "").rstrip("/").endswith(base) else base + listed.path
        if listed.method in _METHODS and _PLAIN_PATH.fullmatch(path) and not has_dot_segment(path):
            shape = Shape(_schema_of(listed, document, resolver), resolver)
            only_reads = listed.method in ("GET", "HEAD")
            operations.append(Operation(f"{listed.method} {path}", shape, config.where, only_reads, path))
    return operations


def _schema_of(operation: openapi.Operation, document: Document, resolver: ReferenceResolver) -> dict[str, Any]:
    parts: dict[str, Any] = {}
    required = []
    for parameter in _parameters(operation, document, resolver):
        name, place = scalar_text(parameter.get("name")), scalar_text(parameter.get("in"))
        is_the_executors = place == "header" and (_HEADER_OF_THE_CLIENT.fullmatch(name) or names.is_credential(name))
        if place == "body":
            parts["json"] = parameter.get("schema")
            required.append("json")
        elif place in _PARTS and not is_the_executors:
            part = parts.setdefault(_PARTS[place], {"properties": {}, "required": []})
            # In Swagger 2 a parameter is its own schema. Later, it still has the description and the example.
            part["properties"][name] = {"allOf": [parameter, parameter.get("schema")]}
            if parameter.get("required") is True or place == "path":
                part["required"].append(name)
                required.append(_PARTS[place])
    content = resolver.resolve(resolver.resolve(operation.definition.get("requestBody")).get("content"))
    for ending, key in _BODIES.items():
        media = next((resolver.resolve(content[name]) for name in content if ending in name), None)
        if media is not None:
            examples = [
                resolver.resolve(item).get("value") for item in resolver.resolve(media.get("examples")).values()
            ]
            parts[key] = {"allOf": [media.get("schema")], "examples": [media.get("example"), *examples]}
            required.append(key)
            break
    return {"type": "object", "properties": parts, "required": required}


def _parameters(
    operation: openapi.Operation, document: Document, resolver: ReferenceResolver
) -> Iterator[LocatedObject]:
    path_item = resolver.resolve(resolver.resolve(document.data.get("paths")).get(operation.path))
    for owner in (path_item, operation.definition):
        if isinstance(owner.get("parameters"), list):
            yield from map(resolver.resolve, owner["parameters"])
