"""Makes a FastAPI app send the `invalid` refusal for arguments that it rejects, or would drop."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from fastapi import FastAPI, Request, params, routing
from fastapi.dependencies.models import Dependant
from fastapi.dependencies.utils import get_dependant, request_body_to_args, request_params_to_args
from fastapi.exceptions import RequestValidationError
from fastapi.security import APIKeyQuery
from pydantic import AliasChoices, BaseModel, Json, PydanticUserError, TypeAdapter
from starlette.datastructures import FormData, ImmutableMultiDict
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from refusals.refused import Refused
from refusals.runtime.fastapi_document import describe_invalid
from refusals.runtime.invalid_arguments import (
    JSON_SENT_AS_FORM,
    MALFORMED_JSON,
    NOT_SENT_AS_JSON,
    InvalidArguments,
    looks_like_json,
    unknown_argument,
)
from refusals.runtime.pydantic_types import CoreSchema, MemberSchemas, reason_of
from refusals.runtime.web import Responder
from refusals.util import json_schemas
from refusals.util.json_schemas import Schema
from refusals.util.schema_violations import Violation, path_of

# Where a request's scope holds its endpoint's `_Declarations`.
_DECLARATIONS = "refusals.declarations"
_FORM_TYPES = ("application/x-www-form-urlencoded", "multipart/form-data")

# FastAPI keeps the class of a parameter private.
_Field = Any

_PLACES = ("body", "query", "path", "header", "cookie")


def install(app: FastAPI, responder: Responder, invalid: InvalidArguments) -> None:
    """Replace FastAPI's 422, and check each request for unknown arguments. Call it after `starlette_app.install`."""
    send_refusal: Any = app.exception_handlers[Refused]

    async def handle_validation_error(request: Request, failure: Exception) -> Response:
        assert isinstance(failure, RequestValidationError)
        violations = _read_errors(failure.errors(), failure.body)
        response: Response = await send_refusal(request, invalid.refusal(violations, _legal_names(request)))
        return response

    app.add_exception_handler(RequestValidationError, handle_validation_error)
    app.add_middleware(_AddChecksMiddleware, fastapi=app, responder=responder, invalid=invalid)
    describe_invalid(app, responder, invalid)


class _AddChecksMiddleware:
    """Adds the checks before the first request, and again whenever the app itself has new routes or routers."""

    def __init__(self, app: ASGIApp, fastapi: FastAPI, responder: Responder, invalid: InvalidArguments) -> None:
        self._inner = app
        self._fastapi = fastapi
        self._responder = responder
        self._invalid = invalid
        self._route_count: int | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        route_count = len(self._fastapi.routes)
        if scope["type"] == "http" and route_count != self._route_count:
            _add_checks(self._fastapi, self._invalid)
            # The app may have set its own `openapi` since `install`.
            describe_invalid(self._fastapi, self._responder, self._invalid)
            self._route_count = route_count
        await self._inner(scope, receive, send)


def _add_checks(app: FastAPI, invalid: InvalidArguments) -> None:
    """Give each endpoint our check as its last dependency, so that authentication comes first."""
    # In earlier versions of FastAPI, `app.routes` also has the routes of included routers.
    all_routes: Any = getattr(routing, "iter_route_contexts", iter)
    for route in all_routes(app.routes):
        endpoint = getattr(route, "dependant", None)
        if endpoint is None or not getattr(route, "methods", None):
            continue
        if not any(isinstance(dependency.call, _ArgumentCheck) for dependency in endpoint.dependencies):
            endpoint.dependencies.append(get_dependant(path="", call=_ArgumentCheck(route, invalid)))


class _Declarations:
    """The arguments of one endpoint. `embeds_body` says that each body parameter is one member of the body."""

    def __init__(self, route: Any, overrides: Mapping[Any, Any]) -> None:
        self._schemas = MemberSchemas()
        self.dependants = list(_with_dependencies(route.dependant, overrides))
        self.embeds_body = _embeds_body(route)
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
        return self._schemas.convert(_core_schema(field))


@lru_cache(maxsize=4096)
def _core_schema(field: _Field) -> CoreSchema:
    info = field.field_info
    try:
        annotation: Any = Annotated[info.annotation, *info.metadata] if info.metadata else info.annotation
        return dict(TypeAdapter(annotation).core_schema)
    except (AttributeError, NameError, PydanticUserError):
        # Such as a model of pydantic 1.
        return {"type": "any"}


def _embeds_body(route: Any) -> bool:
    """Tell whether FastAPI has wrapped the body parameters in a model of its own, which it names "body"."""
    whole = route.body_field
    if whole is None or whole.name != "body":
        return False
    dependants = _with_dependencies(route.dependant, {})
    return not any(field is whole for dependant in dependants for field in dependant.body_params)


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


class _ArgumentCheck:
    """A dependency that refuses a request with an argument that the endpoint would drop."""

    def __init__(self, route: Any, invalid: InvalidArguments) -> None:
        self._route = route
        self._invalid = invalid

    async def __call__(self, request: Request) -> None:
        declared = self._declarations
        if request.app.dependency_overrides:
            declared = _Declarations(self._route, request.app.dependency_overrides)
        request.scope[_DECLARATIONS] = declared
        body = await _read_body(request, declared)
        violations = [*_unknown_in_fields(request.query_params, declared.query), *_dropped_from_body(body, declared)]
        if violations:
            # FastAPI stops at this exception, so its own faults are found here, to list them all at once.
            violations += _read_errors(await _validate(request, body, declared), body)
            raise self._invalid.refusal(violations, declared.legal)

    @cached_property
    def _declarations(self) -> _Declarations:
        return _Declarations(self._route, {})


def _legal_names(request: Request) -> list[str] | None:
    declared: _Declarations | None = request.scope.get(_DECLARATIONS)
    route = request.scope.get("route")
    # FastAPI rejects malformed JSON before it runs any dependency.
    if declared is None and isinstance(route, routing.APIRoute):
        declared = _Declarations(route, request.app.dependency_overrides)
    return declared.legal if declared else None


async def _read_body(request: Request, declared: _Declarations) -> Any:
    """Return a form, JSON data, the bytes of any other body, or None."""
    if declared.takes_request and not declared.has_body:
        # The endpoint may want to read it as a stream.
        return None
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if declared.has_form and media_type in _FORM_TYPES:
        return await request.form()
    content = await request.body()
    if content and (not media_type or media_type.endswith(("/json", "+json"))):
        try:
            return await request.json()
        except (ValueError, RecursionError):
            return content
    return content or None


def _dropped_from_body(body: Any, declared: _Declarations) -> list[Violation]:
    if body is None or body == {}:
        return []
    if isinstance(body, FormData):
        unknown = _unknown_in_fields(body, declared.body)
        if unknown and looks_like_json(body):
            return [JSON_SENT_AS_FORM]
        return unknown
    if declared.has_form:
        return [] if declared.takes_request else [Violation("", "the body must be a form")]
    if not declared.has_body and not isinstance(body, dict):
        return [Violation("", "this endpoint takes no body")]
    if declared.embeds_body and isinstance(body, bytes) and not declared.takes_request:
        return [NOT_SENT_AS_JSON]
    return _unknown_in(body, declared.body)


def _unknown_in_fields(fields: ImmutableMultiDict[str, Any], schema: Schema) -> list[Violation]:
    """Check a query or a form. A list reads every value of its name, and any other type reads the last."""
    every_value = {name: fields.getlist(name) for name in fields}
    return [*_unknown_in(dict(fields), schema), *_unknown_in(every_value, schema)]


def _unknown_in(value: Any, schema: Schema) -> list[Violation]:
    try:
        return [unknown_argument(path, names) for path, names in json_schemas.undeclared(value, schema)]
    except RecursionError:
        return [Violation("", "the body is nested too deeply")]


async def _validate(request: Request, body: Any, declared: _Declarations) -> list[Any]:
    """Return the errors that FastAPI would report for the request."""
    if declared.has_form and not isinstance(body, FormData):
        body = FormData()
    if declared.embeds_body and isinstance(body, bytes):
        body = None
    errors: list[Any] = []
    for dependant in declared.dependants:
        errors += request_params_to_args(dependant.path_params, request.path_params)[1]
        errors += request_params_to_args(dependant.query_params, request.query_params)[1]
        errors += request_params_to_args(dependant.header_params, request.headers)[1]
        errors += request_params_to_args(dependant.cookie_params, request.cookies)[1]
        if dependant.body_params and body is None:
            errors += _missing_body(dependant.body_params, declared)
        elif dependant.body_params:
            errors += (await request_body_to_args(dependant.body_params, body, declared.embeds_body))[1]
    return errors


def _missing_body(fields: list[Any], declared: _Declarations) -> Iterator[dict[str, Any]]:
    """Versions of FastAPI differ in the value that stands for no body, so these errors are made here."""
    for field in fields:
        if field.field_info.is_required():
            location = ("body", field.alias) if declared.embeds_body else ("body",)
            yield {"type": "missing", "loc": location, "msg": "Field required"}


def _read_errors(errors: Iterable[Mapping[str, Any]], body: Any) -> Iterator[Violation]:
    """Describe each of FastAPI's errors. An app may raise its own, with fewer members."""
    for error in errors:
        location = list(error.get("loc", ()))
        if location[:1] == ["body"] and error.get("type") == "json_invalid" and isinstance(body, str):
            yield MALFORMED_JSON
        elif location == ["body"] and isinstance(body, bytes):
            yield NOT_SENT_AS_JSON
        else:
            yield Violation(_path_of(location, error, body), reason_of(error))


def _path_of(location: list[Any], error: Mapping[str, Any], body: Any) -> str:
    if not location or location[0] not in _PLACES:
        return path_of(location)
    place, *parts = location
    if place != "body" or not isinstance(body, dict | list):
        return path_of(parts)
    # Pydantic's location also names the choices of a union, which are not in the body.
    kept = []
    for position, part in enumerate(parts, 1):
        is_member = isinstance(body, dict) and part in body
        is_item = isinstance(body, list) and isinstance(part, int) and part < len(body)
        if is_member or is_item:
            kept.append(part)
            body = body[part]
        elif position == len(parts) and error.get("type") == "missing":
            kept.append(part)
    return path_of(kept)
