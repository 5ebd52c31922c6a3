"""What a web app sends, as plain data: the response for a refusal, and the guide's. No framework is imported here."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import quote

from refusals.catalog.paths import page_path
from refusals.refused import Refused, form_of, retry_after, safe_header
from refusals.render.guide.answers import Answer, Guide
from refusals.render.guide.lookup import Hit
from refusals.render.guide.source import FolderSource
from refusals.render.json import documents
from refusals.render.site_urls import Urls

_MARKDOWN = "text/markdown"
_PLAIN = "text/plain"
_JSON = "application/json"
_HTML = "text/html"
_OFFERED = (_MARKDOWN, _PLAIN, _JSON, _HTML)
_DEFAULT_STATUS = 400
# These say how the body is sent. With an entry's values, the client could not read it.
_BODY_HEADERS = ("content-length", "content-encoding", "transfer-encoding")

_QUALITY = re.compile(r";\s*q\s*=\s*(?P<value>[01](?:\.[0-9]*)?|\.[0-9]+)")


class WebResponse(NamedTuple):
    """An HTTP response, which an adapter turns into its framework's own. Header names are in lower case."""

    status: int
    headers: dict[str, str]
    body: bytes


class GuideRequest(NamedTuple):
    """A request to the guide. `id` is what follows the guide's path, and `root` is where the app is mounted."""

    id: str
    query: Mapping[str, Sequence[str]]
    accept: str
    root: str


class Responder:
    """Makes the responses of one app. Raises `ValueError` for a `guide_path` that is neither a path nor None."""

    def __init__(self, guide: Guide, source: FolderSource, guide_path: str | None) -> None:
        self._guide = guide
        self._source = source
        self._base_url = source.catalog.settings.base_url
        self.guide_path = _checked_guide_path(guide_path)

    def require_free_guide_path(self, app_paths: Sequence[str | None]) -> None:
        """Raise `ValueError` if the guide would hide one of the app's own routes."""
        if self.guide_path is not None and self.guide_path in app_paths:
            raise ValueError(f"the app already has a route at {self.guide_path}: pass another guide_path, or None.")

    def problem(self, refused: Refused, root: str) -> WebResponse:
        """Return a refusal as problem details. `root` is the path at which the app is mounted."""
        problem = refused.problem()
        status = problem.setdefault("status", _DEFAULT_STATUS)
        headers = _headers_of(refused)
        headers.setdefault("content-type", "application/problem+json")
        entry_id = form_of(refused).id
        if self.guide_path is not None and entry_id:
            help_url = quote(f"{root}{self.guide_path}/{entry_id}")
            headers.setdefault("link", f'<{help_url}>; rel="help"')
        text = json.dumps(problem, ensure_ascii=False, separators=(",", ":"))
        return WebResponse(status, headers, text.encode())

    def guide(self, request: GuideRequest) -> WebResponse:
        """Return the guide's answer, in the media type that the client prefers."""
        try:
            response = self._answer(request)
        except Refused as refused:
            response = self.problem(refused, request.root)
        response.headers.update({"vary": "Accept", "x-content-type-options": "nosniff"})
        return response

    def _answer(self, request: GuideRequest) -> WebResponse:
        if unknown := [name for name in request.query if name not in ("id", "ask")]:
            raise Refused("bad_argument", "The guide takes `id`, which may be repeated, and `ask`.", unknown=unknown)
        media_type = _choose_media_type(request)
        ids = [request.id, *request.query.get("id", ())]
        questions = request.query.get("ask")
        answer = self._guide.answer(ids, questions[-1] if questions else None)
        text = answer.text_or_refuse()
        if media_type == _MARKDOWN:
            return _text_response(text, _MARKDOWN)
        if media_type == _JSON:
            return self._json_response(text, answer)
        if media_type == _HTML and self._base_url and len(answer.hits) == 1 and not answer.misses:
            return WebResponse(303, {"location": safe_header(_page_url(self._base_url, answer.hits[0]))}, b"")
        # A browser shows plain text, and would download Markdown.
        return _text_response(text, _PLAIN)

    def _json_response(self, text: str, answer: Answer) -> WebResponse:
        # Several hits may be sections of one topic.
        entries = {hit.entry.id: hit.entry for hit in answer.hits}
        published = []
        for entry in entries.values():
            content = self._source.content_for(entry)
            published.append(documents.entry_document(content, entry, Urls(self._base_url)))
        body = documents.to_json_bytes({"text": text, "entries": published})
        return WebResponse(200, {"content-type": _JSON}, body)


def _checked_guide_path(guide_path: str | None) -> str | None:
    if guide_path is None:
        return None
    path = guide_path.rstrip("/")
    if not path.startswith("/"):
        raise ValueError(f'guide_path must be a path such as "/guide", or None, not {guide_path!r}.')
    return path


def _text_response(text: str, media_type: str) -> WebResponse:
    return WebResponse(200, {"content-type": f"{media_type}; charset=utf-8"}, text.encode())


def _headers_of(refused: Refused) -> dict[str, str]:
    """Return the refusal's headers, with lower-case names. The tool may have added some, so each is made safe."""
    # A subclass may use the name for something else.
    written: object = refused.headers
    if not isinstance(written, Mapping):
        return {}
    headers = {}
    for name, value in written.items():
        if name.lower() == "retry-after":
            if wait := retry_after(value):
                headers["retry-after"] = wait
        elif name.lower() not in _BODY_HEADERS:
            headers[name.lower()] = safe_header(str(value))
    return headers


def _choose_media_type(request: GuideRequest) -> str:
    media_type = _negotiate(request.accept, _OFFERED)
    if media_type is None:
        raise Refused("not_acceptable", "The guide has none of the types in Accept.", status=406, offered=_OFFERED)
    return media_type


def _page_url(base_url: str, hit: Hit) -> str:
    url = f"{base_url}{page_path(hit.entry)}/"
    if hit.section:
        url += f"#{hit.section.id}"
    return url


class _Preference(NamedTuple):
    """How much a client wants a media type. It sorts by quality first."""

    quality: float
    # 2 for text/plain, 1 for text/*, and 0 for */*.
    specificity: int = 0


def _negotiate(accept: str, offered: Sequence[str]) -> str | None:
    """Return the offered type that an Accept header prefers, by RFC 9110, or None. In a tie the first one wins."""
    qualities = _parse_qualities(accept)
    if not qualities:
        return offered[0]
    best = max(offered, key=lambda media_type: _preference(media_type, qualities))
    if _preference(best, qualities).quality > 0:
        return best
    return None


def _parse_qualities(accept: str) -> dict[str, float]:
    qualities: dict[str, float] = {}
    for item in accept.lower().split(","):
        if not item.strip():
            continue
        media_range = item.partition(";")[0].strip()
        stated = _QUALITY.search(item)
        qualities.setdefault(media_range, float(stated["value"]) if stated else 1.0)
    return qualities


def _preference(media_type: str, qualities: dict[str, float]) -> _Preference:
    """The most specific range that matches gives the quality."""
    main_type = media_type.partition("/")[0]
    for media_range, specificity in ((media_type, 2), (f"{main_type}/*", 1), ("*/*", 0)):
        if media_range in qualities:
            return _Preference(qualities[media_range], specificity)
    return _Preference(0.0)
