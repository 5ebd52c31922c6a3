"""Makes REST framework's views pass refusals on to our middleware, and raise the `invalid` refusal.

REST framework has no setting that reaches every view and serializer, so `install` wraps some of their methods. The
wrappers change nothing for a request that did not come through the middleware.
"""

import weakref
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from functools import cache, wraps
from typing import Any

from rest_framework.exceptions import ErrorDetail, ParseError, ValidationError
from rest_framework.parsers import JSONParser
from rest_framework.serializers import ListSerializer, Serializer
from rest_framework.settings import api_settings
from rest_framework.views import APIView

from refusals.refused import Refused, sole_refusal
from refusals.runtime import drf_query
from refusals.runtime.drf_serializers import UNKNOWN, read_errors, unknown_members, writable_names
from refusals.runtime.invalid_arguments import InvalidArguments
from refusals.runtime.web_violations import MALFORMED_JSON, frame_of
from refusals.util.json_schemas import Violation

_Method = Callable[..., Any]

# The request whose body is checked. A serializer need not have it in its context. Weak, to free it after the response.
_checked_request: ContextVar["weakref.ref[Any] | None"] = ContextVar("checked_request", default=None)


@cache
def install() -> None:
    """Wrap the methods, once in each process."""
    _wrap(APIView, "initial", _initial)
    _wrap(APIView, "handle_exception", _handle_exception)
    _wrap(APIView, "finalize_response", _finalize_response)
    _wrap(Serializer, "run_validation", _run_validation)
    _wrap(ListSerializer, "run_validation", _run_validation)


def _wrap(owner: type, name: str, wrapper: _Method) -> None:
    original = getattr(owner, name)

    @wraps(original)
    def method(*args: Any, **kwargs: Any) -> Any:
        return wrapper(original, *args, **kwargs)

    setattr(owner, name, method)


def _middleware_of(view: Any) -> Any:
    return getattr(getattr(view, "request", None), "refusals_middleware", None)


def _invalid_of(view: Any) -> InvalidArguments | None:
    return getattr(_middleware_of(view), "invalid", None)


def _initial(original: _Method, view: Any, /, *args: Any, **kwargs: Any) -> None:
    """Check the query, after authentication and permissions and before the handler."""
    original(view, *args, **kwargs)
    invalid = _invalid_of(view)
    if invalid is None:
        return
    _checked_request.set(weakref.ref(view.request))
    violations = drf_query.unknown_parameters(view)
    if not violations:
        return
    serializer = _serializer_for_body(view)
    if serializer is not None and not serializer.is_valid():
        violations += read_errors(serializer.errors, view.request.data)
    raise invalid.refusal(violations, _legal_names(view, serializer) or [])


def _serializer_for_body(view: Any) -> Any:
    """Make the serializer that a generic view would make, so that one refusal lists the faults of the body too."""
    request = view.request
    if request.method == "POST" and hasattr(view, "create"):
        return view.get_serializer(data=request.data)
    if request.method in ("PUT", "PATCH") and hasattr(view, "update"):
        return view.get_serializer(view.get_object(), data=request.data, partial=request.method == "PATCH")
    return None


def _handle_exception(original: _Method, view: Any, /, exc: Exception) -> Any:
    """Raise a refusal past the project's `EXCEPTION_HANDLER`, which may turn all that it does not know into a 500."""
    if _middleware_of(view) and sole_refusal(exc):
        raise exc
    invalid = _invalid_of(view)
    if invalid is not None and isinstance(exc, ValidationError):
        raise _refusal_for_errors(invalid, view, exc.detail) from None
    if invalid is not None and isinstance(exc, ParseError) and frame_of(JSONParser.parse, exc):
        raise invalid.refusal([MALFORMED_JSON], None) from None
    return original(view, exc)


def _finalize_response(original: _Method, view: Any, /, request: Any, response: Any, *args: Any, **kwargs: Any) -> Any:
    """Treat `Response(serializer.errors, status=400)` like a raised `ValidationError`."""
    invalid = _invalid_of(view)
    if invalid is not None and _holds_only_errors(response):
        raise _refusal_for_errors(invalid, view, response.data)
    return original(view, request, response, *args, **kwargs)


def _holds_only_errors(response: Any) -> bool:
    # A serializer's `errors` and its `data` both point back to it.
    serializer = getattr(getattr(response, "data", None), "serializer", None)
    if serializer is None or response.status_code < 400:
        return False
    was_rejected = bool(getattr(serializer, "_errors", None))
    return was_rejected and bool(response.data == serializer.errors)


def _run_validation(original: _Method, serializer: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Make a serializer that is given the request's body fail for unknown members, as for any other fault."""
    unknown = _unknown_in_body(serializer)
    if not unknown:
        return original(serializer, *args, **kwargs)
    errors: dict[Any, Any] = {}
    for path, reason in unknown:
        errors[path or api_settings.NON_FIELD_ERRORS_KEY] = [ErrorDetail(reason, UNKNOWN)]
    try:
        original(serializer, *args, **kwargs)
    except ValidationError as failure:
        others = failure.detail if isinstance(failure.detail, Mapping) else dict(enumerate(failure.detail))
        for name, detail in others.items():
            errors.setdefault(name, detail)
    raise ValidationError(errors)


def _unknown_in_body(serializer: Any) -> list[Violation]:
    reference = _checked_request.get()
    request = reference() if reference else None
    if request is None or serializer.parent is not None or not hasattr(serializer, "initial_data"):
        return []
    if serializer.initial_data is not _parsed_body(request):
        return []
    return list(unknown_members(serializer, serializer.initial_data))


def _parsed_body(request: Any) -> Any:
    # `request.data` would parse a body that the view has not asked for, and may fail.
    return request._full_data


def _refusal_for_errors(invalid: InvalidArguments, view: Any, errors: Any) -> Refused:
    serializer = getattr(errors, "serializer", None)
    everything_sent = (dict(view.request.query_params.lists()), _parsed_body(view.request))
    data = getattr(serializer, "initial_data", everything_sent)
    return invalid.refusal(read_errors(errors, data), _legal_names(view, serializer))


def _legal_names(view: Any, serializer: Any) -> list[str] | None:
    names = writable_names(serializer)
    if view.request.method in ("GET", "HEAD"):
        names += drf_query.declared_parameters(view)
    return names or None
