"""Makes a FastAPI app send the `invalid` refusal for arguments that it rejects, or would drop."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from fastapi import FastAPI, Request, routing
from fastapi.dependencies.utils import get_dependant, request_body_to_args, request_params_to_args
from fastapi.exceptions import RequestValidationError
from starlette.datastructures import FormData, ImmutableMultiDict
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from refusals.refused import Refused
from refusals.runtime import web_violations
from refusals.runtime.fastapi_declarations import Declarations
from refusals.runtime.fastapi_errors import read_errors
from refusals.runtime.invalid_arguments import InvalidArguments, unknown_argument
from refusals.util import json_schemas
from refusals.util.json_schemas import Schema, Violation

# Where a request's scope holds its endpoint's `Declarations`.
_DECLARATIONS = "refusals.declarations"
_FORM_TYPES = ("application/x-www-form-urlencoded", "multipart/form-data")


def install(app: FastAPI, invalid: InvalidArguments) -> None:
    """Replace FastAPI's 422, and check each request for unknown arguments. Call it after `starlette_app.install`."""
    send_refusal: Any = app.exception_handlers[Refused]

    async def handle_validation_error(request: Request, failure: Exception) -> Response:
        assert isinstance(failure, RequestValidationError)
        violations = read_errors(failure.errors(), failure.body)
        response: Response = await send_refusal(request, invalid.refusal(violations, _legal_names(request)))
        return response

    app.add_exception_handler(RequestValidationError, handle_validation_error)
    app.add_middleware(_AddChecksMiddleware, app, invalid)


class _AddChecksMiddleware:
    """Adds the checks before the first request, and again whenever the app has new routes."""

    def __init__(self, app: ASGIApp, fastapi: FastAPI, invalid: InvalidArguments) -> None:
        self._inner = app
        self._fastapi = fastapi
        self._invalid = invalid
        self._checked_version: tuple[int, int] | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        router = self._fastapi.router
        # Newer versions of FastAPI count changes, also to included routers, whose routes they then build again.
        count_changes = getattr(router, "_get_routes_version", int)
        version = (len(router.routes), count_changes())
        if scope["type"] == "http" and version != self._checked_version:
            _add_checks(self._fastapi, self._invalid)
            self._checked_version = version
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


class _ArgumentCheck:
    """A dependency that refuses a request with an argument that the endpoint would drop."""

    def __init__(self, route: Any, invalid: InvalidArguments) -> None:
        self._route = route
        self._invalid = invalid

    async def __call__(self, request: Request) -> None:
        declared = self._declarations
        if request.app.dependency_overrides:
            declared = _declarations_of(self._route, request.app.dependency_overrides)
        request.scope[_DECLARATIONS] = declared
        body = await _read_body(request, declared)
        violations = [*_unknown_in_fields(request.query_params, declared.query), *_dropped_from_body(body, declared)]
        if violations:
            # FastAPI stops at this exception, so its own faults are found here, to list them all at once.
            violations += read_errors(await _validate(request, body, declared), body)
            raise self._invalid.refusal(violations, declared.legal)

    @cached_property
    def _declarations(self) -> Declarations:
        return _declarations_of(self._route, {})


def _declarations_of(route: Any, overrides: Mapping[Any, Any]) -> Declarations:
    return Declarations(route.dependant, route._embed_body_fields, overrides)


def _legal_names(request: Request) -> list[str] | None:
    declared: Declarations | None = request.scope.get(_DECLARATIONS)
    route = request.scope.get("route")
    # FastAPI rejects malformed JSON before it runs any dependency.
    if declared is None and isinstance(route, routing.APIRoute):
        declared = _declarations_of(route, request.app.dependency_overrides)
    return declared.legal if declared else None


async def _read_body(request: Request, declared: Declarations) -> Any:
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


def _dropped_from_body(body: Any, declared: Declarations) -> list[Violation]:
    if body is None or body == {}:
        return []
    if isinstance(body, FormData):
        unknown = _unknown_in_fields(body, declared.body)
        if unknown and web_violations.looks_like_json(body):
            return [web_violations.JSON_SENT_AS_FORM]
        return unknown
    if declared.has_form:
        return [] if declared.takes_request else [Violation("", "the body must be a form")]
    if not declared.has_body and not isinstance(body, dict):
        return [Violation("", "this endpoint takes no body")]
    if declared.embeds_body and isinstance(body, bytes) and not declared.takes_request:
        return [web_violations.NOT_SENT_AS_JSON]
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


async def _validate(request: Request, body: Any, declared: Declarations) -> list[Any]:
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


def _missing_body(fields: list[Any], declared: Declarations) -> Iterator[dict[str, Any]]:
    """Versions of FastAPI differ in the value that stands for no body, so these errors are made here."""
    for field in fields:
        if field.field_info.is_required():
            location = ("body", field.alias) if declared.embeds_body else ("body",)
            yield {"type": "missing", "loc": location, "msg": "Field required"}
