"""Makes a Starlette or FastAPI app send refusals as problem details, and serve the guide."""

from collections.abc import Mapping
from urllib.parse import quote

from starlette.applications import Starlette
from starlette.requests import HTTPConnection, Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from refusals.catalog.paths import page_path
from refusals.guide.answers import Answer, Guide
from refusals.guide.lookup import Hit
from refusals.guide.source import FolderSource
from refusals.publish import json_documents
from refusals.publish.site_urls import Urls
from refusals.refused import Refused, advice_of, safe_header, sole_refusal
from refusals.runtime.accept_header import negotiate

_MARKDOWN = "text/markdown"
_PLAIN = "text/plain"
_JSON = "application/json"
_HTML = "text/html"
_OFFERED = (_MARKDOWN, _PLAIN, _JSON, _HTML)
_DEFAULT_STATUS = 400
# These say how the body is sent. With an entry's values, the client could not read it.
_BODY_HEADERS = ("content-length", "content-encoding", "transfer-encoding")


def install(app: Starlette, guide: Guide, source: FolderSource, guide_path: str | None) -> None:
    """Add the handlers for `Refused`, and the guide's routes unless `guide_path` is None. Raises `ValueError`."""
    if guide_path is not None:
        guide_path = _checked_guide_path(app, guide_path)

    async def handle_refusal(connection: HTTPConnection, refused: Exception) -> Response:
        assert isinstance(refused, Refused)
        return _problem_response(refused, connection.scope, guide_path)

    # The handler answers inside the app's middleware, so CORS headers are kept. What it cannot see is caught outside.
    app.add_middleware(_RefusalMiddleware, guide_path)
    app.add_exception_handler(Refused, handle_refusal)
    if guide_path is not None:
        # First, so that a catch-all route or a mount at / does not hide them.
        app.router.routes[:0] = _GuideEndpoint(guide, source, guide_path).routes()


def _checked_guide_path(app: Starlette, guide_path: str) -> str:
    path = guide_path.rstrip("/")
    if not path.startswith("/"):
        raise ValueError(f'guide_path must be a path such as "/guide", or None, not {guide_path!r}.')
    if any(getattr(route, "path", None) == path for route in app.routes):
        raise ValueError(f"the app already has a route at {path}: pass another guide_path, or None.")
    return path


def _problem_response(refused: Refused, scope: Scope, guide_path: str | None) -> Response:
    body = refused.problem()
    status = body.setdefault("status", _DEFAULT_STATUS)
    headers = _headers_of(refused)
    entry_id = advice_of(refused).id
    if guide_path is not None and entry_id:
        help_url = quote(f"{scope.get('root_path', '')}{guide_path}/{entry_id}")
        headers.setdefault("link", f'<{help_url}>; rel="help"')
    return JSONResponse(body, status, headers, "application/problem+json")


def _headers_of(refused: Refused) -> dict[str, str]:
    """Return the refusal's headers, with lower-case names. The tool may have added some, so each is made safe."""
    # A subclass may use the name for something else.
    written: object = refused.headers
    if not isinstance(written, Mapping):
        return {}
    headers = {}
    for name, value in written.items():
        if name.lower() not in _BODY_HEADERS:
            headers[name.lower()] = safe_header(str(value))
    return headers


class _RefusalMiddleware:
    """Answers for a refusal that other middleware raised, or that left a task group."""

    def __init__(self, app: ASGIApp, guide_path: str | None) -> None:
        self.app = app
        self.guide_path = guide_path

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
            if refused is None or response_started or scope["type"] != "http":
                raise
            response = _problem_response(refused, scope, self.guide_path)
            await response(scope, receive, send)


class _GuideEndpoint:
    """Serves the guide at `path`, in the media type that the client prefers."""

    def __init__(self, guide: Guide, source: FolderSource, path: str) -> None:
        self._guide = guide
        self._source = source
        self._path = path
        self._base_url = source.catalog.settings.base_url

    def routes(self) -> list[Route]:
        return [
            Route(self._path, self.serve_guide, include_in_schema=False),
            Route(self._path + "/{id:path}", self.serve_guide, include_in_schema=False),
        ]

    def serve_guide(self, request: Request) -> Response:
        try:
            response = self._answer(request)
        except Refused as refused:
            response = _problem_response(refused, request.scope, self._path)
        response.headers.update({"Vary": "Accept", "X-Content-Type-Options": "nosniff"})
        return response

    def _answer(self, request: Request) -> Response:
        _check_parameters(request)
        media_type = _choose_media_type(request)
        ids = [request.path_params.get("id", ""), *request.query_params.getlist("id")]
        answer = self._guide.answer(ids, request.query_params.get("ask"))
        text = answer.text_or_refuse()
        if media_type == _MARKDOWN:
            return Response(text, media_type=_MARKDOWN)
        if media_type == _JSON:
            return self._json_response(text, answer)
        if media_type == _HTML and self._base_url and len(answer.hits) == 1 and not answer.misses:
            return RedirectResponse(_page_url(self._base_url, answer.hits[0]), 303)
        # A browser shows plain text, and would download Markdown.
        return Response(text, media_type=_PLAIN)

    def _json_response(self, text: str, answer: Answer) -> Response:
        # Several hits may be sections of one topic.
        entries = {hit.entry.id: hit.entry for hit in answer.hits}
        documents = []
        for entry in entries.values():
            content = self._source.content_for(entry)
            documents.append(json_documents.entry_document(content, entry, Urls(self._base_url)))
        return Response(json_documents.to_json_bytes({"text": text, "entries": documents}), media_type=_JSON)


def _check_parameters(request: Request) -> None:
    unknown = [name for name in request.query_params if name not in ("id", "ask")]
    if unknown:
        raise Refused("bad_argument", "The guide takes `id`, which may be repeated, and `ask`.", unknown=unknown)


def _choose_media_type(request: Request) -> str:
    media_type = negotiate(", ".join(request.headers.getlist("accept")), _OFFERED)
    if media_type is None:
        raise Refused("not_acceptable", "The guide has none of the types in Accept.", status=406, offered=_OFFERED)
    return media_type


def _page_url(base_url: str, hit: Hit) -> str:
    url = f"{base_url}{page_path(hit.entry)}/"
    if hit.section:
        url += f"#{hit.section.id}"
    return url
