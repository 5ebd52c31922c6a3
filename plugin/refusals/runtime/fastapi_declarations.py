"""Reads what a FastAPI endpoint and its dependencies declare: the names in the query, and the members of the body."""

from collections.abc import Iterable, Iterator, Mapping
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from fastapi import params
from fastapi.dependencies.models import Dependant
from fastapi.dependencies.utils import get_dependant
from fastapi.security import APIKeyQuery
from pydantic import AliasChoices, BaseModel, Json

from refusals.runtime.pydantic_members import ANY_MEMBERS, MemberSchemas
from refusals.util.json_schemas import Schema

# FastAPI keeps the class of a parameter private.
_Field = Any


class Declarations:
    """The arguments of one endpoint. `embeds_body` says that each body parameter is one member of the body."""

    def __init__(self, endpoint: Dependant, embeds_body: bool, overrides: Mapping[Any, Any]) -> None:
        self._schemas = MemberSchemas()
        self.dependants = list(_with_dependencies(endpoint, overrides))
        self.embeds_body = embeds_body
        self.takes_request = any(map(_takes_request, self.dependants))
        query_fields = []
        body_fields = []
        for dependant in self.dependants:
            query_fields += dependant.query_params
            body_fields += dependant.body_params
        self.has_body = bool(body_fields)
        self.has_form = any(isinstance(field.field_info, params.Form) for field in body_fields)

        self.query = self._flat_schema(query_fields)
        for dependant in self.dependants:
            if isinstance(dependant.call, APIKeyQuery):
                self.query["properties"][dependant.call.model.name] = {}
        self.body = self._body_schema(body_fields)
        self.legal = [*self._schemas.names_in(self.query), *self._schemas.names_in(self.body)]

    def _body_schema(self, fields: list[_Field]) -> Schema:
        if self.has_form:
            return self._flat_schema(fields)
        if fields and not self.embeds_body:
            return {"allOf": [self._members_of(field) for field in fields], "$defs": self._schemas.definitions}
        schema = self._empty_object()
        for field in fields:
            for name in _names_of(field):
                member = schema["properties"].setdefault(name, {"allOf": []})
                member["allOf"].append(self._members_of(field))
        return schema

    def _flat_schema(self, fields: list[_Field]) -> Schema:
        """In a query or a form, a model stands for all its fields."""
        schema = self._empty_object()
        for field in fields:
            if _is_model(field.field_info.annotation, field.field_info.metadata):
                schema["allOf"].append(self._members_of(field))
            else:
                schema["properties"].update(dict.fromkeys(_names_of(field), self._members_of(field)))
        return schema

    def _empty_object(self) -> Schema:
        # Code that has the request may read any other name from it.
        return {
            "properties": {},
            "allOf": [],
            "additionalProperties": self.takes_request,
            "$defs": self._schemas.definitions,
        }

    def _members_of(self, field: _Field) -> Schema:
        # A model of pydantic 1 has no adapter.
        adapter = getattr(field, "_type_adapter", None)
        if adapter is None:
            return ANY_MEMBERS
        return self._schemas.convert(adapter.core_schema)


def _with_dependencies(dependant: Dependant, overrides: Mapping[Any, Any]) -> Iterator[Dependant]:
    yield dependant
    for dependency in dependant.dependencies:
        if overrides and dependency.call in overrides:
            dependency = get_dependant(path=dependency.path or "", call=overrides[dependency.call])
        yield from _with_dependencies(dependency, overrides)


def _takes_request(dependant: Dependant) -> bool:
    # FastAPI's security schemes and our own check take the request, but we know what they read.
    if type(dependant.call).__module__.startswith(("fastapi.security.", "refusals.")):
        return False
    return bool(dependant.request_param_name or dependant.http_connection_param_name)


def _names_of(field: _Field) -> list[str]:
    alias = field.field_info.validation_alias
    if isinstance(alias, str):
        return [alias]
    if isinstance(alias, AliasChoices):
        return [choice for choice in alias.choices if isinstance(choice, str)]
    return [field.alias]


def _is_model(annotation: Any, metadata: Iterable[Any] = ()) -> bool:
    """Tell whether a type is a model, or a union that has one. `Json[Model]` is one text, and so it is not."""
    if any(type(item) is Json for item in metadata):
        return False
    origin = get_origin(annotation)
    if origin is None:
        return isinstance(annotation, type) and issubclass(annotation, BaseModel)
    if origin is Annotated:
        return _is_model(get_args(annotation)[0], annotation.__metadata__)
    return origin in (Union, UnionType) and any(map(_is_model, get_args(annotation)))
