"""Decides which members of an error's body hold its code, from their names and the values that they can have."""

import re

from refusals.formats.code_lists import normalised
from refusals.formats.code_shapes import is_one_word, looks_like_code, most, speaks_of_failure
from refusals.formats.error_bodies import CODE_KEYS, WRAPPER_KEYS, is_code, is_uri

# The names that lead to a member, as they are written. The index in a list is not among them.
FieldPath = tuple[str, ...]
MAX_DEPTH = 4

_CLEAR_NAMES = CODE_KEYS[:4]
_CATEGORY_NAMES = ("type", "errortype")
# These hold a code if their values are written like one. Any other name needs values that speak of failure.
_LIKELY_NAME = re.compile(r"issue|name|error(?:name|id|key)|(?:error|sub|reason|errorsub)?code")
_HOLDER_NAME = re.compile(r"error|detail|fault|issue|violation|problem|cause|^data$|^meta|^extensions$|^messages$")
_INDEX = re.compile(r"\[[^\[\]]*\]")


def may_hold_codes(name: str) -> bool:
    """Tell whether an object or a list of this name may describe the error. Others, such as `links`, do not."""
    return _HOLDER_NAME.search(normalised(name)) is not None


def path_of(expression: str) -> FieldPath:
    """Return the names in an expression such as `json.details[0].issue`."""
    names = _INDEX.sub("", expression).replace('"', "").split(".")
    if names[0] == "json":
        del names[0]
    return tuple(name for name in names if name)


def code_fields(values: dict[FieldPath, list[str]], free_text: set[FieldPath], code_at: str | None) -> list[FieldPath]:
    """Return the members that hold codes. `values` has each member's listed values, and `free_text` can be any text."""
    if code_at:
        wanted = _normalised(path_of(code_at))
        exact = [path for path in values if _normalised(path) == wanted]
        return exact or [path for path in values if _normalised(path[-len(wanted) :]) == wanted]
    by_name = _by_name(values, free_text, ())
    if by_name or any(_is_free_code(path) and _is_outer(path) for path in free_text):
        return by_name
    return [path for path, texts in values.items() if _look_like_codes(path, texts)]


def _by_name(values: dict[FieldPath, list[str]], free_text: set[FieldPath], parent: FieldPath) -> list[FieldPath]:
    """The outer code comes first: a list of field errors has codes of its own, which are not the response's."""
    members = {normalised(path[-1]): path for path in values if path[:-1] == parent}
    has_free_code = any(_is_free_code(path) and path[:-1] == parent for path in free_text)
    for name in CODE_KEYS:
        if name not in members:
            continue
        texts = [text for text in values[members[name]] if is_code(text, name)]
        # Beside a `code`, a `type` with a few values only sorts the errors into kinds.
        is_category = has_free_code and name in _CATEGORY_NAMES and not any(map(is_uri, texts))
        if texts and not is_category:
            return [members[name]]
    wrapped = []
    for name, path in members.items():
        if name in WRAPPER_KEYS:
            wrapped += _by_name(values, free_text, path)
    return wrapped


def _look_like_codes(path: FieldPath, texts: list[str]) -> bool:
    texts = [text for text in texts if is_code(text, "code")]
    if not most(is_one_word, texts):
        return False
    name = normalised(path[-1])
    # In a list of field errors, `name` is the field's name.
    is_likely = _LIKELY_NAME.fullmatch(name) and (name != "name" or len(path) == 1)
    if is_likely and most(lambda text: looks_like_code(text) or speaks_of_failure(text), texts):
        return True
    return most(looks_like_code, texts) and sum(map(speaks_of_failure, texts)) * 3 >= len(texts)


def _is_free_code(path: FieldPath) -> bool:
    return normalised(path[-1]) in _CLEAR_NAMES


def _is_outer(path: FieldPath) -> bool:
    return _normalised(path[:-1]) in ((), ("error",))


def _normalised(path: FieldPath) -> FieldPath:
    return tuple(map(normalised, path))
