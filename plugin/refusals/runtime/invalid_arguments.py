"""What `install(…, invalid=NAME)` sends for arguments that a framework rejects, or would drop without a word."""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import structs

from refusals.catalog.wire import WireForm
from refusals.model.diagnostics import nearest
from refusals.refused import Refused
from refusals.runtime.wording import refusal_from
from refusals.util import json_schemas
from refusals.util.json_schemas import Schema, Violation

# The values that we can give the entry. Both are always sent as fields.
_VALUES = ("invalid", "legal")
# The name under which a fault of the arguments as a whole is listed.
_WHOLE_CALL = "(all)"
# What a sentence says for `legal` if we do not know the names. "(none)" would be false.
_NOT_LISTED = "(not listed)"


class InvalidArguments:
    """Makes the refusal that `invalid` names. Raises `ValueError` for an entry that needs values we do not have."""

    def __init__(self, form: WireForm) -> None:
        unknown = [name for name in form.required_values if name not in _VALUES]
        if unknown:
            raise ValueError(
                f"{form.id} needs a value for {', '.join(unknown)}, so it cannot be used for `invalid`: "
                "its placeholders and fields may only be invalid and legal."
            )
        self._form = structs.replace(form, fields=_VALUES)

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
