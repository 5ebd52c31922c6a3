"""Finds the query parameters that a REST framework view declares, and those that it would drop."""

from collections.abc import Iterator
from typing import Any

from rest_framework.generics import GenericAPIView
from rest_framework.settings import api_settings

from refusals.runtime.drf_own_code import own_code_uses
from refusals.runtime.invalid_arguments import unknown_argument
from refusals.util.json_schemas import Violation

_WAYS_TO_READ_THE_QUERY = {"query_params", "GET", "QUERY_STRING"}


def declared_parameters(view: Any) -> list[str]:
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


def unknown_parameters(view: Any) -> list[Violation]:
    """Describe the parameters that nothing reads. There are none if the project's own code could read them."""
    sent = view.request.query_params
    method = view.request.method
    # A method that the view does not have gets its 405.
    if not sent or method == "OPTIONS" or method not in view.allowed_methods or _may_read_any_parameter(view):
        return []
    declared = declared_parameters(view)
    accepted = [*declared, api_settings.URL_FORMAT_OVERRIDE, getattr(view.versioning_class, "version_param", None)]
    return [unknown_argument(name, declared) for name in sent if name not in accepted]


def _may_read_any_parameter(view: Any) -> bool:
    if not isinstance(view, GenericAPIView) or own_code_uses(type(view), {"request"}):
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
    classes = [type(view), *map(type, helpers), *view.filter_backends]
    classes += [getattr(view, "filterset_class", None) or object, _serializer_class(view)]
    return any(own_code_uses(kind, _WAYS_TO_READ_THE_QUERY) for kind in classes)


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
