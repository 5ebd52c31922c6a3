"""What `install(…, invalid=NAME)` sends for arguments that a framework rejects, or would drop without a word.

Each framework's adapter describes what is wrong as `Violation`s, which never repeat a value of the request.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from traceback import walk_tb
from types import FrameType
from typing import Any

from refusals.model.diagnostics import nearest
from refusals.refused import Refused, WireForm, refusal_from
from refusals.util import json_schemas
from refusals.util.json_schemas import Schema
from refusals.util.schema_violations import Violation

# The values that we can give the entry. Both are always sent as fields.
_VALUES = ("invalid", "legal")
# The name under which a fault of the arguments as a whole is listed.
_WHOLE_CALL = "(all)"
# What a sentence says for `legal` if we do not know the names. "(none)" would be false.
_NOT_LISTED = "(not listed)"

MALFORMED_JSON = Violation("", "the body is not valid JSON")
NOT_SENT_AS_JSON = Violation("", "the body must be JSON, with Content-Type: application/json")
# As `curl -d` does by default. The form's only name is then the whole body, values included.
JSON_SENT_AS_FORM = Violation("", "the body is JSON, but its Content-Type says that it is a form")


class InvalidArguments:
    """Makes the refusal that `invalid` names. Raises `ValueError` for an entry that needs values we do not have."""

    def __init__(self, form: WireForm) -> None:
        unknown = [name for name in form.required_values if name not in _VALUES]
        if unknown:
            raise ValueError(
                f"{form.id} needs a value for {', '.join(unknown)}, so it cannot be used for `invalid`: "
                "its placeholders and fields may only be invalid and legal."
            )
        self._form = form._replace(fields=_VALUES)

    def refusal(self, violations: Iterable[Violation], legal: Iterable[str] | None) -> Refused:
        """Make the refusal. Of several reasons for one argument, the first is kept.

        `legal` is None if the endpoint does not declare its arguments.
        """
        reasons: dict[str, str] = {}
        for path, reason in violations:
            reasons.setdefault(path or _WHOLE_CALL, reason)
        names = None if legal is None else list(dict.fromkeys(legal))
        # A sentence names the arguments, and the field also says what is wrong with each.
        refused = refusal_from(self._form, {"invalid": list(reasons), "legal": _NOT_LISTED if names is None else names})
        refused.fields.update(invalid=reasons, legal=names)
        return refused


def unknown_arguments(arguments: Any, schema: Schema) -> Iterator[Violation]:
    """Yield each argument, at any depth, that the schema does not declare. One that lists no members takes any."""
    if not json_schemas.lists_arguments(arguments, schema):
        return
    for argument in json_schemas.undeclared(arguments, schema):
        yield unknown_argument(argument.path, argument.legal_names)


def unknown_argument(path: str, legal_names: list[str]) -> Violation:
    """Describe an argument that is not one of the names that are legal in its place."""
    reason = "is not a known argument"
    if "." in path:
        reason += f"; here there are {', '.join(legal_names) or 'none'}"
    for suggestion in nearest(path.rpartition(".")[2], legal_names)[:1]:
        reason += f"; did you mean {suggestion}?"
    return Violation(path, reason)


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
