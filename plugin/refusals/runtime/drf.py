"""Makes REST framework's views pass refusals on to our middleware, and raise the `invalid` refusal.

REST framework has no setting that reaches every view and serializer, so `install` wraps some of their public methods.
The wrappers change nothing for a request that did not come through the middleware.
"""

import inspect
import re
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from functools import cache, lru_cache, partial, wraps
from typing import Any

from django.utils.datastructures import MultiValueDict
from rest_framework.exceptions import ErrorDetail, ParseError, ValidationError
from rest_framework.fields import empty
from rest_framework.generics import GenericAPIView
from rest_framework.parsers import JSONParser
from rest_framework.request import Request
from rest_framework.serializers import DictField, HiddenField, ListField, ListSerializer, Serializer
from rest_framework.settings import api_settings
from rest_framework.views import APIView

from refusals.refused import Refused, sole_refusal
from refusals.runtime.invalid_arguments import (
    JSON_SENT_AS_FORM,
    MALFORMED_JSON,
    InvalidArguments,
    frame_of,
    looks_like_json,
    unknown_argument,
    without_values,
)
from refusals.util.schema_violations import Violation, path_of

_Method = Callable[..., Any]
_Location = tuple[str | int, ...]

# The request whose body is checked. A serializer need not have it in its context. Weak, to free it after the response.
_checked_request: ContextVar["weakref.ref[Any] | None"] = ContextVar("checked_request", default=None)

# The code of the errors that we add to those of a serializer.
_UNKNOWN = "unknown_argument"
# A form writes nested members as `author.name` and `tags[0]`.
_NESTING_IN_A_FORM = re.compile(r"[.\[]")

# We know what the classes of these packages read.
_KNOWN_PACKAGES = ("builtins", "django", "django_filters", "rest_framework")


@cache
def install() -> None:
    """Wrap the methods, once in each process."""
    _wrap(APIView, "initial", _initial)
    _wrap(APIView, "handle_exception", _handle_exception)
    _wrap(APIView, "finalize_response", _finalize_response)
    _wrap(Serializer, "run_validation", _run_validation)
    _wrap(ListSerializer, "run_validation", _run_validation)
    Request.data = Request.data.getter(partial(_data, Request.data.fget))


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
    violations = _unknown_parameters(view)
    if not violations:
        return
    serializer = _serializer_for_body(view)
    if serializer is not None and not serializer.is_valid():
        violations += _read_errors(serializer.errors, view.request.data)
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
    try:
        errors = serializer.errors
    except AssertionError:
        # It has validated nothing.
        return False
    return bool(errors and response.data == errors)


def _run_validation(original: _Method, serializer: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Make a serializer that is given the request's body fail for unknown members, as for any other fault."""
    unknown = _unknown_in_body(serializer)
    if not unknown:
        return original(serializer, *args, **kwargs)
    errors: dict[Any, Any] = {}
    for path, reason in unknown:
        errors[path or api_settings.NON_FIELD_ERRORS_KEY] = [ErrorDetail(reason, _UNKNOWN)]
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
    return list(_unknown_members(serializer, serializer.initial_data))


def _data(original: _Method, request: Any, /) -> Any:
    """Note the body when a view asks for it. If we asked, we would parse a body that it may not want parsed."""
    request.refusals_body = original(request)
    return request.refusals_body


def _parsed_body(request: Any) -> Any:
    return getattr(request, "refusals_body", empty)


def _refusal_for_errors(invalid: InvalidArguments, view: Any, errors: Any) -> Refused:
    serializer = getattr(errors, "serializer", None)
    everything_sent = (dict(view.request.query_params.lists()), _parsed_body(view.request))
    data = getattr(serializer, "initial_data", everything_sent)
    return invalid.refusal(_read_errors(errors, data), _legal_names(view, serializer))


def _legal_names(view: Any, serializer: Any) -> list[str] | None:
    names = _writable_names(serializer)
    if view.request.method in ("GET", "HEAD"):
        names += _declared_parameters(view)
    return names or None


def _declared_parameters(view: Any) -> list[str]:
    """Return the parameters of a view's paginator and filter backends."""
    if not isinstance(view, GenericAPIView):
        return []
    names: list[str] = []
    for backend in [view.paginator, *(kind() for kind in view.filter_backends)]:
        if hasattr(backend, "get_filterset_class"):
            names += _filterset_parameters(backend, view)
        elif hasattr(backend, "get_schema_operation_parameters"):
            names += [parameter["name"] for parameter in backend.get_schema_operation_parameters(view)]
    return names


def _unknown_parameters(view: Any) -> list[Violation]:
    """Describe the parameters that nothing reads. There are none if the project's own code could read them."""
    sent = view.request.query_params
    method = view.request.method
    # A method that the view does not have gets its 405.
    if not sent or method == "OPTIONS" or method not in view.allowed_methods or _may_read_any_parameter(view):
        return []
    declared = _declared_parameters(view)
    accepted = [*declared, api_settings.URL_FORMAT_OVERRIDE, getattr(view.versioning_class, "version_param", None)]
    return [unknown_argument(name, declared) for name in sent if name not in accepted]


def _may_read_any_parameter(view: Any) -> bool:
    if not isinstance(view, GenericAPIView) or _has_own_code(view.__class__):
        return True
    helpers = [
        *view.get_authenticators(),
        *_with_operands(view.get_permissions()),
        *view.get_throttles(),
        *view.get_renderers(),
        view.get_content_negotiator(),
        view.request.versioning_scheme,
        view.paginator,
    ]
    classes = [*map(type, helpers), *view.filter_backends]
    classes += [getattr(view, "filterset_class", None) or object, _serializer_class(view)]
    return any(map(_has_own_code, classes))


def _with_operands(permissions: list[Any]) -> Iterator[Any]:
    """Yield each permission, and those inside one such as `IsAdminUser | HasKey`."""
    for permission in permissions:
        yield permission
        yield from _with_operands([getattr(permission, name) for name in ("op1", "op2") if hasattr(permission, name)])


def _serializer_class(view: Any) -> type:
    try:
        kind: type = view.get_serializer_class()
    except AssertionError:
        # A view that only deletes needs no serializer.
        return object
    return kind


def _filterset_parameters(backend: Any, view: Any) -> list[str]:
    """Return the parameters of django-filter's backend. A range has two, such as `price_min` and `price_max`."""
    try:
        queryset = view.get_queryset()
    except AssertionError:
        return []
    filterset = backend.get_filterset(view.request, queryset, view)
    if filterset is None:
        return []
    names = []
    for field in filterset.form:
        widget = field.field.widget
        if hasattr(widget, "suffixes"):
            names += [widget.suffixed(field.html_name, suffix) for suffix in widget.suffixes]
        else:
            names += [field.html_name + ending for ending in getattr(widget, "widgets_names", [""])]
    return names


def _writable_names(serializer: Any) -> list[str]:
    """Return the members that a client may set. For a list, they are those of each item."""
    serializer = getattr(serializer, "child", serializer)
    fields = getattr(serializer, "fields", {})
    return [name for name, field in fields.items() if not field.read_only and not isinstance(field, HiddenField)]


def _unknown_members(field: Any, data: Any, location: _Location = ()) -> Iterator[Violation]:
    """Describe each member, at any depth, that has no field. One that is read-only is known."""
    if _takes_any_member(field):
        return
    if isinstance(field, Serializer) and isinstance(data, MultiValueDict):
        yield from _unknown_in_form(field, data, location)
    elif isinstance(field, Serializer) and isinstance(data, Mapping):
        for name, value in data.items():
            if name in field.fields:
                yield from _unknown_members(field.fields[name], value, (*location, name))
            else:
                yield unknown_argument(path_of([*location, name]), _writable_names(field))
    elif isinstance(field, ListSerializer | ListField) and isinstance(data, list):
        for index, item in enumerate(data):
            yield from _unknown_members(field.child, item, (*location, index))
    elif isinstance(field, DictField) and isinstance(data, Mapping):
        for name, value in data.items():
            yield from _unknown_members(field.child, value, (*location, name))


def _unknown_in_form(serializer: Any, form: Any, location: _Location) -> Iterator[Violation]:
    if looks_like_json(form):
        yield JSON_SENT_AS_FORM
        return
    nested = {}
    for name in form:
        field_name = name if name in serializer.fields else _NESTING_IN_A_FORM.split(name)[0]
        field = serializer.fields.get(field_name)
        if field is None and name != "csrfmiddlewaretoken":
            yield unknown_argument(path_of([*location, name]), _writable_names(serializer))
        elif isinstance(field, Serializer | ListSerializer | DictField) and not _takes_any_member(field):
            nested[field_name] = field
            if name == field_name and form[name]:
                # REST framework would drop the text, even if it is JSON.
                yield Violation(path_of([*location, name]), "must be sent as one form field for each of its members")
    for name, field in nested.items():
        yield from _unknown_members(field, field.get_value(form), (*location, name))


def _takes_any_member(field: Any) -> bool:
    return field.read_only or _has_own_code(field.__class__)


def _read_errors(errors: Any, data: Any, location: _Location = ()) -> Iterator[Violation]:
    """Describe the `detail` of a `ValidationError`. `data` is what was validated, so that no message repeats it."""
    if isinstance(errors, Mapping):
        for name, inner in errors.items():
            if name == api_settings.NON_FIELD_ERRORS_KEY:
                yield from _read_errors(inner, data, location)
            else:
                yield from _read_errors(inner, _part_of(data, name), (*location, name))
    elif isinstance(errors, list):
        for index, inner in enumerate(errors):
            if isinstance(inner, str):
                yield from _read_errors(inner, data, location)
            else:
                yield from _read_errors(inner, _part_of(data, index), (*location, index))
    elif getattr(errors, "code", None) in ("required", _UNKNOWN):
        yield Violation(path_of(location), str(errors))
    else:
        every_value = dict(data.lists()) if isinstance(data, MultiValueDict) else data
        yield Violation(path_of(location), without_values(str(errors), every_value))


def _part_of(data: Any, key: str | int) -> Any:
    """Return a member or an item. If there is no such part, the message may repeat any value of `data`."""
    if isinstance(data, MultiValueDict) and key in data:
        return data.getlist(key)
    if isinstance(data, Mapping):
        return data.get(key, data)
    if isinstance(data, list) and isinstance(key, int) and key < len(data):
        return data[key]
    return data


@lru_cache(maxsize=1024)
def _has_own_code(kind: type) -> bool:
    """Tell whether a class has a method or a property that the frameworks did not define.

    REST framework has no way to declare that code reads an argument, so such code may read any.
    """
    for base in kind.__mro__:
        if base.__module__.partition(".")[0] in _KNOWN_PACKAGES:
            continue
        # From Python 3.14 on, a class with annotations has a function that evaluates them.
        members = [member for name, member in vars(base).items() if not name.startswith("__annotate")]
        if any(inspect.isroutine(member) or isinstance(member, property) for member in members):
            return True
    return False
