"""Turns what a tool returns or raises into JSON data."""

import contextlib
from collections.abc import Iterator
from typing import Any

from refusals.refused import Refused, structured
from refusals.util.json_values import to_json_data


def value_as_json(value: Any) -> Any:
    """Turn what a tool returned into JSON data that shows all of its state."""
    return to_json_data(value, _simplify)


def is_generated_refusal(failure: BaseException) -> bool:
    """Tell whether this is the `Refused` of a module that `refusals generate python` wrote."""
    return hasattr(type(failure), "_generated_by_refusals")


def exception_as_json(failure: Any) -> dict[str, Any]:
    """Turn the exception with which a tool refused into a JSON object."""
    if isinstance(failure, Refused):
        return structured(failure)
    if is_generated_refusal(failure):
        return dict(failure.tool_result(structured=True)["structuredContent"])
    attributes = _public_attributes(failure)
    # Pydantic's errors, and others like them, give their details through this method.
    list_errors = getattr(failure, "errors", None)
    if callable(list_errors):
        with contextlib.suppress(Exception):
            attributes["errors"] = list_errors()
    return {name: _json_or_type_name(value) for name, value in attributes.items()}


def _json_or_type_name(value: Any) -> Any:
    try:
        return value_as_json(value)
    except Exception:
        return f"<{type(value).__name__}>"


def _simplify(value: Any) -> Any:
    """Return something closer to JSON. Types are known by their attributes, so that no library is imported for it."""
    kind = type(value)
    if isinstance(value, float):
        return float(value)
    # An iterator is used up here: the body of a generator has not run until then.
    if isinstance(value, Iterator):
        return list(value)
    # A member of an enum.
    if hasattr(value, "_value_"):
        return value._value_
    if isinstance(value, int):
        return int(value)
    # A Pydantic model.
    if hasattr(kind, "model_dump"):
        return value.model_dump()
    # A date or a time.
    if hasattr(kind, "isoformat"):
        return value.isoformat()
    field_names = getattr(kind, "__dataclass_fields__", None) or getattr(kind, "__struct_fields__", None)
    if field_names:
        return {name: getattr(value, name) for name in field_names}
    if hasattr(kind, "keys") and hasattr(kind, "__getitem__"):
        return dict(value)
    return _simplify_other_object(value)


def _simplify_other_object(value: Any) -> Any:
    # The default text holds only a memory address.
    if f"{value}" == object.__repr__(value):
        return _public_attributes(value)
    if callable(value):
        return f"{value}"
    # A short __repr__, as an ORM's models have, would hide a change from a readback.
    state = getattr(value, "__dict__", {})
    public_state = {name: item for name, item in state.items() if not name.startswith("_")}
    return public_state or f"{value}"


def _public_attributes(value: Any) -> dict[str, Any]:
    """Return the attributes and properties that can be read, without methods."""
    attributes = {}
    for name in dir(value):
        if name.startswith("_"):
            continue
        # An exception's `args` only repeat its text.
        if name == "args" and isinstance(value, BaseException):
            continue
        with contextlib.suppress(Exception):
            item = getattr(value, name)
            if not callable(item):
                attributes[name] = item
    return attributes
