"""Backoffice over HTTP. A tool's arguments come from its path, the query string and a JSON body."""

import json
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from .office import Backoffice, call
from .registry import bad_argument
from .tools import TOOLS
from .words import catalog


def create_app(office: Backoffice) -> Starlette:
    app = Starlette(routes=[_route(office, name) for name in TOOLS])
    catalog.install(app)
    return app


def _route(office: Backoffice, name: str) -> Route:
    async def endpoint(request: Request) -> JSONResponse:
        arguments = {**request.query_params, **await _body(request), **request.path_params}
        return JSONResponse(await run_in_threadpool(call, office, name, arguments, from_url=True))

    method, path = TOOLS[name].route.split()
    return Route(path, endpoint, methods=[method], name=name)


async def _body(request: Request) -> dict[str, Any]:
    try:
        body = json.loads(await request.body() or "{}")
    except ValueError:
        body = None
    if not isinstance(body, dict):
        raise bad_argument("body", "a JSON object")
    return body


app = create_app(Backoffice())
