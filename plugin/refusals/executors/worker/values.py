"""What a tool returns or raises, as JSON data."""

import contextlib
from collections.abc import Iterator
from typing import Any

from refusals.json_values import to_json_data
from refusals.refused import Refused, structured

Message = dict[str, Any]


def jsonable(value: Any) -> Any:
    """Turn what a tool returned into JSON data that shows all of its state."""
    return to_json_data(value, _plain)


def _plain(value: Any) -> Any:
    kind = type(value)
    if isinstance(value, float):
        return float(value)
    # An iterator is used up here: the body of a generator has not run until then.
    if isinstance(value, Iterator):
        return list(value)
    if hasattr(value, "_value_"):
        return value._value_
    if isinstance(value, int):
        return int(value)
    for method in ("model_dump", "isoformat"):
        if hasattr(kind, method):
            return getattr(value, method)()
    if names := getattr(kind, "__dataclass_fields__", None) or getattr(kind, "__struct_fields__", None):
        return {name: getattr(value, name) for name in names}
    if hasattr(kind, "keys") and hasattr(kind, "__getitem__"):
        return dict(value)
    if f"{value}" == object.__repr__(value):
        return _attributes(value)
    # A short __repr__, as an ORM's models have, would hide a change from a readback.
    state = {} if callable(value) else getattr(value, "__dict__", {})
    return {name: item for name, item in state.items() if not name.startswith("_")} or f"{value}"


def _attributes(value: Any) -> Message:
    found = {}
    for name in dir(value):
        if not name.startswith("_") and not (name == "args" and isinstance(value, BaseException)):
            with contextlib.suppress(Exception):
                if not callable(item := getattr(value, name)):
                    found[name] = item
    return found


def evidence(failure: BaseException) -> Message:
    if isinstance(failure, Refused):
        return structured(failure)
    found = _attributes(failure)
    if callable(errors := getattr(failure, "errors", None)):
        with contextlib.suppress(Exception):
            found["errors"] = errors()
    for name, item in found.items():
        try:
            found[name] = jsonable(item)
        except Exception:
            found[name] = f"<{type(item).__name__}>"
    return found
