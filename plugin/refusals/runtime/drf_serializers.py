"""Finds the members that a REST framework serializer would drop, and reads its errors."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from django.utils.datastructures import MultiValueDict
from rest_framework.serializers import DictField, HiddenField, ListField, ListSerializer, Serializer
from rest_framework.settings import api_settings

from refusals.runtime.drf_own_code import own_code_uses
from refusals.runtime.invalid_arguments import unknown_argument
from refusals.runtime.web_violations import JSON_SENT_AS_FORM, looks_like_json, without_values
from refusals.util.json_schemas import Violation, path_of

_Location = tuple[str | int, ...]

# The code of the errors that we add to those of a serializer.
UNKNOWN = "unknown_argument"
_WAYS_TO_READ_ANY_MEMBER = {"to_internal_value", "run_validation", "get_value", "initial_data"}
# A form writes nested members as `author.name` and `tags[0]`.
_NESTING_IN_A_FORM = re.compile(r"[.\[]")


def writable_names(serializer: Any) -> list[str]:
    """Return the members that a client may set. For a list, they are those of each item."""
    serializer = getattr(serializer, "child", serializer)
    fields = getattr(serializer, "fields", {})
    return [name for name, field in fields.items() if not field.read_only and not isinstance(field, HiddenField)]


def unknown_members(field: Any, data: Any, location: _Location = ()) -> Iterator[Violation]:
    """Describe each member, at any depth, that has no field. One that is read-only is known."""
    if _takes_any_member(field):
        return
    if isinstance(field, Serializer) and isinstance(data, MultiValueDict):
        yield from _unknown_in_form(field, data, location)
    elif isinstance(field, Serializer) and isinstance(data, Mapping):
        for name, value in data.items():
            if name in field.fields:
                yield from unknown_members(field.fields[name], value, (*location, name))
            else:
                yield unknown_argument(path_of([*location, name]), writable_names(field))
    elif isinstance(field, ListSerializer | ListField) and isinstance(data, list):
        for index, item in enumerate(data):
            yield from unknown_members(field.child, item, (*location, index))
    elif isinstance(field, DictField) and isinstance(data, Mapping):
        for name, value in data.items():
            yield from unknown_members(field.child, value, (*location, name))


def _unknown_in_form(serializer: Any, form: Any, location: _Location) -> Iterator[Violation]:
    if looks_like_json(form):
        yield JSON_SENT_AS_FORM
        return
    nested = {}
    for name in form:
        field_name = name if name in serializer.fields else _NESTING_IN_A_FORM.split(name)[0]
        field = serializer.fields.get(field_name)
        if field is None and name != "csrfmiddlewaretoken":
            yield unknown_argument(path_of([*location, name]), writable_names(serializer))
        elif isinstance(field, Serializer | ListSerializer | DictField) and not _takes_any_member(field):
            nested[field_name] = field
            if name == field_name and form[name]:
                # REST framework would drop the text, even if it is JSON.
                yield Violation(path_of([*location, name]), "must be sent as one form field for each of its members")
    for name, field in nested.items():
        yield from unknown_members(field, field.get_value(form), (*location, name))


def _takes_any_member(field: Any) -> bool:
    return field.read_only or own_code_uses(type(field), _WAYS_TO_READ_ANY_MEMBER)


def read_errors(errors: Any, data: Any, location: _Location = ()) -> Iterator[Violation]:
    """Describe the `detail` of a `ValidationError`. `data` is what was validated, so that no message repeats it."""
    if isinstance(errors, Mapping):
        for name, inner in errors.items():
            if name == api_settings.NON_FIELD_ERRORS_KEY:
                yield from read_errors(inner, data, location)
            else:
                yield from read_errors(inner, _part_of(data, name), (*location, name))
    elif isinstance(errors, list):
        for index, inner in enumerate(errors):
            if isinstance(inner, str):
                yield from read_errors(inner, data, location)
            else:
                yield from read_errors(inner, _part_of(data, index), (*location, index))
    elif getattr(errors, "code", None) in ("required", UNKNOWN):
        yield Violation(path_of(location), str(errors))
    else:
        yield Violation(path_of(location), without_values(str(errors), _with_every_value(data)))


def _part_of(data: Any, key: str | int) -> Any:
    """Return a member or an item. If there is no such part, the message may repeat any value of `data`."""
    if isinstance(data, MultiValueDict) and key in data:
        return data.getlist(key)
    if isinstance(data, Mapping):
        return data.get(key, data)
    if isinstance(data, list) and isinstance(key, int) and key < len(data):
        return data[key]
    return data


def _with_every_value(data: Any) -> Any:
    if isinstance(data, MultiValueDict):
        return dict(data.lists())
    return data
