"""Makes a Starlette or FastAPI app send refusals as problem details, and serve the guide."""

from collections.abc import Callable
from functools import partial
from typing import Any

from starlette.applications import Starlette
from starlette.datastructures import FormData, ImmutableMultiDict, QueryParams
from starlette.middleware import Middleware
from starlette.requests import HTTPConnection, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from refusals.refused import Refused, sole_refusal
from refusals.runtime.invalid_arguments import MALFORMED_JSON, InvalidArguments, frame_of, missing_argument
from refusals.runtime.web import GuideRequest, Responder, WebResponse


def install(
    app: Starlette, responder: Responder, invalid: InvalidArguments | None, make_route: Callable[..., Route] = Route
) -> None:
    """Add the handlers for `Refused`, and the guide's routes. Raises `ValueError`."""
    if app.middleware_stack is not None:
        raise RuntimeError("the app has already started: call install before its first request.")
    responder.require_free_guide_path([getattr(route, "path", None) for route in app.routes])

    async def handle_refusal(connection: HTTPConnection, refused: Exception) -> Response:
        assert isinstance(refused, Refused)
        return _response(responder.problem(refused, _root(connection.scope)))

    def serve_guide(request: Request) -> Response:
        query = {name: request.query_params.getlist(name) for name in request.query_params}
        accept = ", ".join(request.headers.getlist("accept"))
        id = request.path_params.get("id", "")
        return _response(responder.guide(GuideRequest(id, query, accept, _root(request.scope))))

    app.add_exception_handler(Refused, handle_refusal)
    # A refusal is answered just outside the middleware that raised it, so that all the others, such as CORS, see a
    # response. Starlette up to 0.41.2 takes a middleware's arguments only by keyword.
    outside = Middleware(_RefusalMiddleware, responder=responder, invalid=None)
    layers = [layer for own in app.user_middleware for layer in (outside, own)]
    # The last is the innermost. It answers for an exception group, and for `invalid`: a handler for `KeyError` would
    # hide the app's own.
    app.user_middleware[:] = [*layers, Middleware(_RefusalMiddleware, responder=responder, invalid=invalid)]
    if responder.guide_path is not None:
        # First, so that a catch-all route or a mount at / does not hide them.
        app.router.routes[:0] = [
            make_route(responder.guide_path, serve_guide, include_in_schema=False),
            make_route(responder.guide_path + "/{id:path}", serve_guide, include_in_schema=False),
        ]


def fastapi_route_maker(app: Any) -> Callable[..., Route]:
    """Return what makes a route of the guide. A plain route would bypass a login that a FastAPI app depends on."""
    from fastapi.routing import APIRoute

    dependencies = app.router.dependencies
    return partial(APIRoute, methods=["GET", "HEAD"], dependencies=dependencies, dependency_overrides_provider=app)


def _root(scope: Scope) -> str:
    return str(scope.get("root_path", ""))


def _response(response: WebResponse) -> Response:
    return Response(response.body, response.status, response.headers)


def _refusal_for_mistake(invalid: InvalidArguments, failure: Exception) -> Refused | None:
    """Return the refusal for an exception that came from reading the request. Any other is a crash."""
    if isinstance(failure, ValueError) and frame_of(Request.json, failure):
        return invalid.refusal([MALFORMED_JSON], None)
    if isinstance(failure, KeyError):
        lookup = frame_of(ImmutableMultiDict.__getitem__, failure)
        if lookup and isinstance(lookup.f_locals.get("self"), QueryParams | FormData):
            return invalid.refusal([missing_argument(failure.args[0])], None)
    return None


class _RefusalMiddleware:
    """Answers for a refusal. With `invalid`, it also answers for a request that the endpoint could not read."""

    def __init__(self, app: ASGIApp, responder: Responder, invalid: InvalidArguments | None) -> None:
        self.app = app
        self.responder = responder
        self.invalid = invalid

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        response_started = False

        async def send_and_note(message: Message) -> None:
            nonlocal response_started
            response_started = True
            await send(message)

        try:
            await self.app(scope, receive, send_and_note)
        except Exception as failure:
            refused = sole_refusal(failure)
            if refused is None and self.invalid is not None:
                refused = _refusal_for_mistake(self.invalid, failure)
            if refused is None or response_started or scope["type"] != "http":
                raise
            response = _response(self.responder.problem(refused, _root(scope)))
            await response(scope, receive, send)
