"""Reads a list of error codes from JSON or YAML.

The data is a list of codes or of records (objects), or an object from each code to a message, a number or a record. It
may be inside an envelope, such as `{"version": 2, "errors": […]}`.
"""

from typing import Any, NamedTuple

from refusals.diagnostics import Location, Problem, error, warning
from refusals.formats.code_lists import (
    CLEAR_CODE_HEADINGS,
    CodeList,
    CodeRow,
    match_columns,
    normalised,
    without_empty,
)
from refusals.formats.documents import Document, LocatedObject, scalar_text
from refusals.formats.input_file import InputFile

_ENVELOPE_KEYS = ("errors", "codes", "errorcodes", "refusals", "data")
_KEYS_WITH_PARAGRAPHS = ("why", "fix", "message")


class _Item(NamedTuple):
    """One error as the file has it. `key` is empty for an item of a list."""

    key: str
    value: Any
    where: Location


def recognises(file: InputFile) -> bool:
    """Tell whether the file may be such a list. Any JSON or YAML may be one."""
    return file.is_json_or_yaml


def read(file: InputFile) -> CodeList:
    """Return a code for each item of the list or object. Raises `Problem`."""
    document = file.document
    codes = CodeList(warnings=document.warnings)
    data = _open_envelopes(document.data, codes.unused_headings)
    for item in _items(data, document):
        cells = _cells(item, codes)
        if item.key and cells.get("code"):
            cells["name"] = scalar_text(item.key)
        if not cells.get("code"):
            cells["code"] = scalar_text(item.key)
        codes.rows.append(CodeRow(without_empty(cells), item.where))
    codes.unused_headings = list(dict.fromkeys(map(scalar_text, codes.unused_headings)))
    return codes


def _open_envelopes(data: Any, unused: list[str]) -> Any:
    """Return what the envelopes hold. Keys beside it that may hold more errors are added to `unused`."""
    while isinstance(data, dict):
        nested = {key: value for key, value in data.items() if value and isinstance(value, dict | list)}
        chosen = _keys_that_hold_errors(data, nested)
        if not chosen:
            break
        unused.extend(key for key in nested if key not in chosen)
        if len(chosen) == 1:
            data = data[chosen[0]]
            continue
        joined = []
        for key in chosen:
            joined.extend(data[key])
        return joined
    return data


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
    keys_with_text = [key for key in value if scalar_text(value[key])]
    return bool(match_columns(keys_with_text, code_is_known=True))


def _items(data: Any, document: Document) -> list[_Item]:
    if isinstance(data, list):
        return [_list_item(value, document) for value in data]
    if not isinstance(data, LocatedObject):
        fix = 'write it as [{"code": "…", "title": "…"}], or name a CSV file or an OpenAPI document.'
        raise Problem(error("invalid_value", document.start, "this is not a list of codes", fix))
    if _has_own_code(data):
        return [_list_item(data, document)]
    # A key such as $schema is not a code.
    return [_Item(key, value, data.where(key)) for key, value in data.items() if not key.startswith("$")]


def _list_item(value: Any, document: Document) -> _Item:
    if isinstance(value, LocatedObject):
        return _Item("", value, value.where())
    return _Item("", value, document.start)


def _has_own_code(data: LocatedObject) -> bool:
    """Such an object is a single record, and its keys are not codes."""
    return any(normalised(key) in CLEAR_CODE_HEADINGS and scalar_text(value) for key, value in data.items())


def _cells(item: _Item, codes: CodeList) -> dict[str, str]:
    """Return the cells that the item's value gives. What cannot be read is noted in `codes`."""
    if isinstance(item.value, dict):
        return _cells_of_record(item, codes.unused_headings)
    text = scalar_text(item.value)
    if not item.key:
        return {"code": text}
    if isinstance(item.value, int):
        number_means = "status" if 400 <= item.value < 600 else "code"
        return {number_means: text, "name": scalar_text(item.key)}
    if isinstance(item.value, list) and item.value:
        message = f'"{scalar_text(item.key)}" holds a list, which is not read'
        fix = 'write it as a message, or as an object such as {"status": 404, "message": "…"}.'
        codes.warnings.append(warning("invalid_value", item.where, message, fix))
    return {"message": text}


def _cells_of_record(item: _Item, unused: list[str]) -> dict[str, str]:
    headings = list(item.value)
    cells = {}
    used = set()
    for key, index in match_columns(headings, code_is_known=bool(item.key)).items():
        value = item.value[headings[index]]
        cells[key] = _cell_text(value, key)
        # A value that gives no text, such as an object, is lost, and the user should know.
        if cells[key] or not value:
            used.add(headings[index])
    unused.extend(heading for heading in headings if heading not in used)
    return cells


def _cell_text(value: Any, key: str) -> str:
    if not isinstance(value, list):
        return scalar_text(value)
    separator = "\n\n" if key in _KEYS_WITH_PARAGRAPHS else ", "
    texts = map(scalar_text, value)
    return separator.join(text for text in texts if text)
