"""Makes the Django middleware that sends refusals as problem details, and serves the guide."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

from asgiref.sync import iscoroutinefunction, markcoroutinefunction, sync_to_async
from django.conf import settings
from django.core.handlers import exception as exception_handling
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.urls import Resolver404, get_script_prefix, resolve
from django.utils.log import log_response

from refusals.refused import sole_refusal
from refusals.runtime.django_errors import mistakes_in_request
from refusals.runtime.invalid_arguments import InvalidArguments
from refusals.runtime.web import GuideRequest, Responder, WebResponse

_GUIDE_METHODS = ("GET", "HEAD")


def make_middleware(responder: Responder, invalid: InvalidArguments | None) -> type:
    """Return a class to name in `MIDDLEWARE`. This reads no settings, so the settings module itself may call it."""
    return type("RefusalMiddleware", (_Middleware,), {"responder": responder, "invalid": invalid})


class _Middleware:
    """Django makes one for each server, WSGI or ASGI. `make_middleware` gives it `responder` and `invalid`."""

    sync_capable = True
    async_capable = True
    responder: Responder
    invalid: InvalidArguments | None

    def __init__(self, get_response: Callable[[HttpRequest], Any]) -> None:
        self._get_response = get_response
        self._is_async = iscoroutinefunction(get_response)
        if self._is_async:
            markcoroutinefunction(self)
        if self.responder.guide_path is not None:
            self.responder.require_free_guide_path(_routes_at(self.responder.guide_path))
        _answer_for_other_middleware(self)
        if find_spec("rest_framework"):
            from refusals.runtime import drf_views

            drf_views.install()

    def __call__(self, request: HttpRequest) -> Any:
        # For `drf_views`, which leaves alone a request that did not come through here.
        request.refusals_middleware = self
        id = self._guide_id(request.path_info)
        if id is None:
            return self._get_response(request)
        if self._is_async:
            return sync_to_async(self._serve_guide)(request, id)
        return self._serve_guide(request, id)

    def process_exception(self, request: HttpRequest, failure: Exception) -> HttpResponse | None:
        """Answer for a view's exception. By now, Django has rolled back the transaction of `ATOMIC_REQUESTS`."""
        if self.invalid is not None:
            violations = mistakes_in_request(request, failure)
            if violations:
                failure = self.invalid.refusal(violations, None)
        return self.answer(request, failure)

    def answer(self, request: HttpRequest, failure: Exception) -> HttpResponse | None:
        """Return the response for a refusal, and None for any other exception."""
        refused = sole_refusal(failure)
        if refused is None:
            return None
        response = _response(self.responder.problem(refused, _root()))
        # Otherwise Django logs a status from 500 on as an error, and mails it to the admins.
        log_response(
            "Refused (%s): %s", refused.code, request.path, response=response, request=request, level="warning"
        )
        return response

    def _guide_id(self, path: str) -> str | None:
        """Return what follows the guide's path, or None for a request that is not for the guide."""
        guide_path = self.responder.guide_path
        if guide_path is None or not f"{path}/".startswith(f"{guide_path}/"):
            return None
        return path.removeprefix(guide_path).removeprefix("/")

    def _serve_guide(self, request: HttpRequest, id: str) -> HttpResponse:
        if request.method not in _GUIDE_METHODS:
            return HttpResponseNotAllowed(_GUIDE_METHODS)
        query = dict(request.GET.lists())
        accept = request.headers.get("Accept", "")
        return _response(self.responder.guide(GuideRequest(id, query, accept, _root())))


def _root() -> str:
    return str(get_script_prefix()).rstrip("/")


def _response(response: WebResponse) -> HttpResponse:
    return HttpResponse(response.body, status=response.status, headers=response.headers)


def _routes_at(path: str) -> list[str]:
    """Return the project's routes that match a path, with or without a final slash. Each is written as a path."""
    routes = []
    if getattr(settings, "ROOT_URLCONF", None):
        for candidate in (path, f"{path}/"):
            try:
                routes.append("/" + resolve(candidate).route.strip("^$/?"))
            except Resolver404:
                continue
    return routes


def _answer_for_other_middleware(middleware: _Middleware) -> None:
    """Django has no hook for an exception in middleware, so this wraps the function that would report a crash."""
    current = exception_handling.response_for_exception
    original = getattr(current, "without_refusals", current)

    def response_for_exception(request: HttpRequest, exc: Exception) -> Any:
        return middleware.answer(request, exc) or original(request, exc)

    # The test client loads the middleware again and again, and the wrappers must not pile up.
    response_for_exception.without_refusals = original  # type: ignore[attr-defined]
    exception_handling.response_for_exception = response_for_exception
