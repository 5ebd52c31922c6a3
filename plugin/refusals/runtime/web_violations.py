"""What the adapters share to say what is wrong with a request, without repeating its values."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from traceback import walk_tb
from types import FrameType
from typing import Any

from refusals.util.json_schemas import Violation

MALFORMED_JSON = Violation("", "the body is not valid JSON")
NOT_SENT_AS_JSON = Violation("", "the body must be JSON, with Content-Type: application/json")
# As `curl -d` does by default. The form's only name is then the whole body, values included.
JSON_SENT_AS_FORM = Violation("", "the body is JSON, but its Content-Type says that it is a form")


def missing_argument(name: object) -> Violation:
    """Describe an argument that the endpoint asked for, and that the request does not have."""
    return Violation(str(name), "is required")


def looks_like_json(form: Mapping[str, Any]) -> bool:
    """Tell whether a form was parsed from a JSON body."""
    return any(name.lstrip().startswith(("{", "[{", '["')) for name in form)


def without_values(reason: str, rejected: Any) -> str:
    """Replace each value in `rejected` that a framework's message repeats, because it may be a secret."""
    spellings = {spelling for text in _texts_in(rejected) for spelling in _spellings(text)}
    folded_reason = reason.casefold()
    repeated = {text for text in spellings if text and text.casefold() in folded_reason}
    for text in sorted(repeated, key=len, reverse=True):
        before = r"(?<!\w)"
        if len(text) == 1:
            # One character is no secret, and is often a word of the message, such as "a". The frameworks put a value
            # after a quotation mark, an equals sign or a full stop.
            before = r"""(?:(?<=["'“`=])|(?<=\. ))"""
        reason = re.sub(rf"{before}{re.escape(text)}(?!\w)", "…", reason, flags=re.IGNORECASE)
    return reason


def _spellings(text: str) -> tuple[str, ...]:
    """A validator often gets the value trimmed, and may write it with escapes."""
    text = text.strip()
    return text, repr(text)[1:-1], json.dumps(text)[1:-1]


def _texts_in(data: Any) -> Iterator[str]:
    pending = [data]
    while pending:
        value = pending.pop()
        if isinstance(value, Mapping):
            pending.extend(value.values())
        elif isinstance(value, list | tuple):
            pending.extend(value)
        elif value is not None:
            yield str(value)


def frame_of(function: Callable[..., Any], failure: BaseException) -> FrameType | None:
    """Return the call of `function` that an exception came out of, if there is one.

    This tells a fault in the request from a crash with the same type of exception.
    """
    for frame, _ in walk_tb(failure.__traceback__):
        if frame.f_code is function.__code__:
            return frame
    return None
