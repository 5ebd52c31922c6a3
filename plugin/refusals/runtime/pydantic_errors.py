"""Turns pydantic's validation errors into violations, which hold no value."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, get_args

from pydantic_core.core_schema import ErrorType

from refusals.runtime.web_violations import without_values
from refusals.util.json_schemas import Violation, path_of

# The types of error whose words are pydantic's own. Any other comes from a validator, which may repeat the value.
_BUILT_IN_ERRORS = set(get_args(ErrorType)) - {"value_error", "assertion_error"}


def pydantic_violations(errors: Iterable[Mapping[str, Any]]) -> Iterator[Violation]:
    """Read the `errors()` of a pydantic `ValidationError`."""
    for error in errors:
        yield Violation(path_of(error["loc"]), reason_of(error))


def reason_of(error: Mapping[str, Any]) -> str:
    """Say what is wrong, without the rejected value, which may be a secret."""
    reason = str(error.get("msg", "is not valid"))
    if error.get("type") == "uuid_parsing":
        # The rest quotes a part of the value.
        return reason.partition(",")[0]
    if error.get("type") == "union_tag_invalid":
        return without_values(reason, error.get("ctx", {}).get("tag"))
    if error.get("type") not in _BUILT_IN_ERRORS:
        return without_values(reason, error.get("input"))
    return reason
