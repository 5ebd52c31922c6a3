"""Finds the items of a JSON or YAML list of errors: inside envelopes, under categories and under parent codes."""

from typing import Any, NamedTuple

from refusals.formats.code_lists import CLEAR_CODE_HEADINGS, match_columns, normalised
from refusals.formats.code_shapes import looks_like_code, most
from refusals.formats.documents import LocatedObject, scalar_text
from refusals.model.diagnostics import Location

_ENVELOPE_KEYS = ("errors", "codes", "errorcodes", "refusals", "data")
_MAX_CATEGORY_DEPTH = 3


class Item(NamedTuple):
    """One error as the file has it. `key` is empty for an item of a list."""

    key: str
    value: Any
    where: Location
    categories: tuple[str, ...] = ()


class Content(NamedTuple):
    """What the envelopes of a file hold, the keys that lead there, and the keys beside those that may hold more."""

    items: list[Item]
    envelope_keys: list[str]
    unused_keys: list[str]


def content_of(data: list[Any] | LocatedObject, start: Location) -> Content:
    """Return the items of a whole file."""
    envelope_keys: list[str] = []
    unused: list[str] = []
    while isinstance(data, LocatedObject) and not _is_one_record(data):
        nested = {key: value for key, value in data.items() if value and isinstance(value, dict | list)}
        chosen = _keys_that_hold_errors(data, nested)
        if not chosen:
            break
        unused.extend(key for key in nested if key not in chosen)
        envelope_keys.extend(chosen)
        if len(chosen) > 1:
            items = []
            for key in chosen:
                items += items_in(data[key], data.where(key), (key,))
            return Content(items, envelope_keys, unused)
        data = data[chosen[0]]
    return Content(items_in(data, start), envelope_keys, unused)


def items_in(data: Any, where: Location, categories: tuple[str, ...] = ()) -> list[Item]:
    """Return the items of a list or an object. A category gives the items that are in it."""
    if isinstance(data, list):
        items = [Item("", value, _location(value, where), categories) for value in data]
    elif has_own_code(data):
        items = [Item("", data, data.where(), categories)]
    else:
        # A key such as $schema is not a code.
        items = [Item(key, data[key], data.where(key), categories) for key in data if not key.startswith("$")]
    # Among plain values, an object is more likely a setting than a category.
    if len(categories) >= _MAX_CATEGORY_DEPTH or not most(lambda item: isinstance(item.value, dict | list), items):
        return items
    opened = []
    for item in items:
        opened += _open_category(item)
    return opened


def sub_code_keys(record: LocatedObject) -> list[str]:
    """Return the keys of a record under which it has errors of its own."""
    keys = []
    for key, value in record.items():
        if not value or not isinstance(value, dict | list):
            continue
        name = normalised(key)
        is_named_so = name.startswith("sub") or name in ("children", *_ENVELOPE_KEYS[:3])
        if isinstance(value, list):
            holds_errors = is_named_so and all(map(_is_record, value))
        elif is_named_so:
            holds_errors = all(_is_record(inner) or looks_like_code(code) for code, inner in value.items())
        else:
            holds_errors = all(_is_record(inner) and code.isupper() for code, inner in value.items())
        if holds_errors:
            keys.append(key)
    return keys


def has_own_code(data: dict[str, Any]) -> bool:
    """Tell whether the object has a member such as `code`. It is then a record, and its keys are not codes."""
    return any(normalised(key) in CLEAR_CODE_HEADINGS and scalar_text(value) for key, value in data.items())


def _is_one_record(data: LocatedObject) -> bool:
    """A list of sub-codes beside a code is no envelope's content."""
    return has_own_code(data) and any(normalised(key).startswith("sub") for key in data)


def _location(value: Any, default: Location) -> Location:
    if isinstance(value, LocatedObject):
        return value.where()
    return default


def _open_category(item: Item) -> list[Item]:
    """Return the items of a category, or else the item itself."""
    value = item.value
    if not value or not isinstance(value, LocatedObject | list):
        return [item]
    if isinstance(value, list):
        is_category = bool(item.key) and all(isinstance(code, str) and looks_like_code(code) for code in value)
    elif has_own_code(value):
        is_category = False
    else:
        is_category = bool(item.key) and _holds_only_errors(item.key, value)
    if is_category:
        return items_in(value, item.where, (*item.categories, item.key))
    return [item]


def _holds_only_errors(key: str, value: LocatedObject) -> bool:
    if all(map(_is_record, value.values())) and not sub_code_keys(value):
        return True
    if _is_record(value) or (looks_like_code(key) and not key.islower()):
        return False
    return most(looks_like_code, value)


def _keys_that_hold_errors(data: dict[str, Any], nested: dict[str, Any]) -> list[str]:
    """Return the one key that is named like an envelope's, or else every key that holds a list of records."""
    named = []
    for key, value in data.items():
        if normalised(key) not in _ENVELOPE_KEYS or not isinstance(value, dict | list):
            continue
        # Among other errors, "data" is one more code.
        if len(nested) == 1 or not _is_record(value):
            named.append(key)
    if len(named) == 1:
        return named
    return [key for key, value in nested.items() if isinstance(value, list) and isinstance(value[0], dict)]


def _is_record(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    keys_with_text = [key for key in value if scalar_text(value[key]) or _is_lines(value[key])]
    return bool(match_columns(keys_with_text, code_is_known=True))


def _is_lines(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], str) and not looks_like_code(value[0])
