"""Refusals and the guide on a Starlette or FastAPI app."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from starlette.applications import Starlette
from starlette.requests import HTTPConnection, Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from refusals.catalog.paths import page_path
from refusals.guide.answers import Guide
from refusals.guide.source import FolderSource
from refusals.publish import json_documents
from refusals.publish.site_urls import Urls
from refusals.refused import Refused, advice_of, sole_refusal

MARKDOWN, PLAIN, JSON, HTML = "text/markdown", "text/plain", "application/json", "text/html"
_DEFAULT_STATUS = 400


def install(app: Starlette, guide: Guide, shelf: FolderSource, guide_path: str | None) -> None:
    path = None if guide_path is None else guide_path.rstrip("/")
    if path is not None and not path.startswith("/"):
        raise ValueError(f'guide_path must be a path such as "/guide", or None, not {guide_path!r}.')
    if path is not None and any(getattr(route, "path", None) == path for route in app.routes):
        raise ValueError(f"the app already has a route at {path}: pass another guide_path, or None.")

    async def refusing(connection: HTTPConnection, refused: Exception) -> Response:
        assert isinstance(refused, Refused)
        return _problem(refused, connection.scope, path)

    # The handler answers inside the app's middleware, so CORS headers are kept. What it cannot see is caught outside.
    app.add_middleware(_Catching, path)
    app.add_exception_handler(Refused, refusing)
    if path is not None:

        def answering(request: Request) -> Response:
            try:
                response = _answer(request, guide, shelf)
            except Refused as refused:
                response = _problem(refused, request.scope, path)
            response.headers.update({"Vary": "Accept", "X-Content-Type-Options": "nosniff"})
            return response

        # First, so that a catch-all route or a mount at / does not hide them.
        app.router.routes[:0] = [Route(at, answering, include_in_schema=False) for at in (path, path + "/{id:path}")]


class _Catching:
    """Answers for a refusal that middleware raised, or that left a task group."""

    def __init__(self, app: ASGIApp, guide_path: str | None) -> None:
        self.app, self.guide_path = app, guide_path

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = False

        async def sending(message: Message) -> None:
            nonlocal started
            started = True
            await send(message)

        try:
            await self.app(scope, receive, sending)
        except Exception as fault:
            if started or scope["type"] != "http" or not (refused := sole_refusal(fault)):
                raise
            await _problem(refused, scope, self.guide_path)(scope, receive, send)


def _problem(refused: Refused, scope: Scope, guide_path: str | None) -> Response:
    body = refused.problem()
    status = body.setdefault("status", _DEFAULT_STATUS)
    headers = {}
    if guide_path is not None and (id := advice_of(refused).id):
        headers["Link"] = "<" + quote(f"{scope.get('root_path', '')}{guide_path}/{id}") + '>; rel="help"'
    return JSONResponse(body, status, headers, "application/problem+json")


def _answer(request: Request, guide: Guide, shelf: FolderSource) -> Response:
    query = request.query_params
    if unknown := [name for name in query if name not in ("id", "ask")]:
        raise Refused("bad_argument", "The guide takes `id`, which may be repeated, and `ask`.", unknown=unknown)
    offered = (MARKDOWN, PLAIN, JSON, HTML)
    if (media_type := negotiate(", ".join(request.headers.getlist("accept")), offered)) is None:
        raise Refused("not_acceptable", "The guide has none of the types in Accept.", status=406, offered=offered)
    answer = guide.answer([request.path_params.get("id", ""), *query.getlist("id")], query.get("ask"))
    text, base_url = answer.or_refuse(), shelf.catalog.settings.base_url
    if media_type == JSON:
        entries = {hit.entry.id: hit.entry for hit in answer.hits}.values()
        found = [json_documents.entry_document(shelf.edition(entry), entry, Urls(base_url)) for entry in entries]
        return Response(json_documents.encoded({"text": text, "entries": found}), media_type=JSON)
    if media_type == HTML and base_url and len(answer.hits) == 1 and not answer.misses:
        entry, section = answer.hits[0][:2]
        return RedirectResponse(f"{base_url}{page_path(entry)}/" + (f"#{section.id}" if section else ""), 303)
    # A browser shows plain text, and would download Markdown.
    return Response(text, media_type=MARKDOWN if media_type == MARKDOWN else PLAIN)


def negotiate(accept: str, offered: Sequence[str]) -> str | None:
    """The offered type that an Accept header likes best, by RFC 9110: the most specific range gives the quality."""
    ranges: dict[str, float] = {}
    for item in filter(str.strip, accept.lower().split(",")):
        weight = re.search(r";\s*q\s*=\s*([01](?:\.[0-9]*)?|\.[0-9]+)", item)
        ranges.setdefault(item.partition(";")[0].strip(), float(weight[1]) if weight else 1.0)

    def liking(media_type: str) -> tuple[float, int]:
        for vagueness, name in enumerate((media_type, media_type.partition("/")[0] + "/*", "*/*")):
            if name in ranges:
                return ranges[name], -vagueness
        return (0.0 if ranges else 1.0), 0

    best = max(offered, key=liking)
    return best if liking(best)[0] > 0 else None
