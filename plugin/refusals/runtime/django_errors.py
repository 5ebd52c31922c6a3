"""Tells which exceptions of a plain Django view are the request's fault, and describes them."""

import json
from contextlib import suppress
from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.http import HttpRequest
from django.utils.datastructures import MultiValueDictKeyError

from refusals.runtime.web_violations import MALFORMED_JSON, missing_argument, without_values
from refusals.util.json_schemas import Violation


def mistakes_in_request(request: HttpRequest, failure: Exception) -> list[Violation]:
    """Describe an exception that the request caused. For a crash, the list is empty."""
    if isinstance(failure, MultiValueDictKeyError):
        return [missing_argument(failure.args[0])]
    if isinstance(failure, json.JSONDecodeError) and failure.doc == _text_already_read(request):
        return [MALFORMED_JSON]
    if isinstance(failure, ValidationError):
        return _read_validation_error(failure, _values_sent(request))
    return []


def _text_already_read(request: HttpRequest) -> str | None:
    # `request.body` would read it now, and an empty body would then be blamed for any other empty text.
    body: bytes | None = getattr(request, "_body", None)
    if body is None:
        return None
    return body.decode("utf-8-sig", "replace")


def _values_sent(request: HttpRequest) -> list[Any]:
    values = [dict(request.GET.lists()), dict(request.POST.lists())]
    with suppress(ValueError, RecursionError):
        values.append(json.loads(_text_already_read(request) or ""))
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
