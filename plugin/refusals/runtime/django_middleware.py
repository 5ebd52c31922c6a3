"""Makes the Django middleware that sends refusals as problem details, and serves the guide."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from importlib.util import find_spec
from typing import Any

from asgiref.sync import iscoroutinefunction, markcoroutinefunction
from django.conf import settings
from django.core.exceptions import NON_FIELD_ERRORS, RequestDataTooBig, ValidationError
from django.core.handlers import exception as exception_handling
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed, RawPostDataException, UnreadablePostError
from django.urls import Resolver404, get_script_prefix, include, re_path, resolve
from django.utils.datastructures import MultiValueDictKeyError
from django.utils.log import log_response
from django.views.decorators.csrf import csrf_exempt

from refusals.refused import sole_refusal
from refusals.runtime.invalid_arguments import MALFORMED_JSON, InvalidArguments, missing_argument, without_values
from refusals.runtime.web import GuideRequest, Responder, WebResponse
from refusals.util.schema_violations import Violation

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
        if iscoroutinefunction(get_response):
            markcoroutinefunction(self)
        if self.responder.guide_path is not None:
            self.responder.require_free_guide_path(_routes_at(self.responder.guide_path))
        _answer_for_other_middleware(self)
        if find_spec("rest_framework"):
            from refusals.runtime import drf

            drf.install()

    def __call__(self, request: HttpRequest) -> Any:
        # For `drf`, which leaves alone a request that did not come through here.
        request.refusals_middleware = self
        guide_path = self.responder.guide_path
        if guide_path is not None and f"{request.path_info}/".startswith(f"{guide_path}/"):
            # As a view, the guide is protected by middleware such as `LoginRequiredMiddleware`.
            request.urlconf = self._urls_with_guide
        return self._get_response(request)

    def process_exception(self, request: HttpRequest, failure: Exception) -> HttpResponse | None:
        """Answer for a view's exception. By now, Django has rolled back the transaction of `ATOMIC_REQUESTS`."""
        if self.invalid is not None:
            violations = _mistakes_in_request(request, failure)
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

    @cached_property
    def _urls_with_guide(self) -> type:
        """A URLconf. It has the project's routes too, so that the login page can be found by its name."""
        prefix = re.escape(str(self.responder.guide_path).removeprefix("/"))
        view = csrf_exempt(self._serve_guide)
        # The guide reads no database, so `ATOMIC_REQUESTS` need not connect to one.
        for database in settings.DATABASES:
            view = transaction.non_atomic_requests(database)(view)
        patterns = [re_path(rf"^{prefix}/?(?P<id>[\s\S]*)", view)]
        if getattr(settings, "ROOT_URLCONF", None):
            patterns.append(re_path("", include(settings.ROOT_URLCONF)))
        return type("UrlsWithGuide", (), {"urlpatterns": patterns})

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


def _mistakes_in_request(request: HttpRequest, failure: Exception) -> list[Violation]:
    """Describe an exception that the request caused. For a crash, the list is empty."""
    if isinstance(failure, MultiValueDictKeyError):
        return [missing_argument(failure.args[0])]
    if isinstance(failure, json.JSONDecodeError) and _is_the_body(request, failure.doc):
        return [MALFORMED_JSON]
    if isinstance(failure, ValidationError):
        return _read_validation_error(failure, _values_sent(request))
    return []


def _is_the_body(request: HttpRequest, text: str) -> bool:
    if not text:
        # An empty body would be blamed for any other empty text. After `read`, Django gives only a body that the view
        # has asked for.
        request.read(0)
    return text == _body_text(request)


def _body_text(request: HttpRequest) -> str | None:
    try:
        body: bytes = request.body
    except (RawPostDataException, RequestDataTooBig, UnreadablePostError):
        return None
    return body.decode("utf-8-sig", "replace")


def _values_sent(request: HttpRequest) -> list[Any]:
    values = [dict(request.GET.lists()), dict(request.POST.lists())]
    with suppress(ValueError, RecursionError):
        values.append(json.loads(_body_text(request) or ""))
    return values


def _read_validation_error(failure: ValidationError, values_sent: list[Any]) -> list[Violation]:
    violations = []
    for name, errors in failure.update_error_dict({}).items():
        path = "" if name == NON_FIELD_ERRORS else name
        for error in errors:
            parameters = error.params if isinstance(error.params, dict) else {}
            rejected = [values_sent, parameters.get("value")]
            violations.append(Violation(path, without_values(error.messages[0], rejected)))
    return violations
