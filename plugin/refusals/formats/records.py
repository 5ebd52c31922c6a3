"""Reads a list of error codes from JSON or YAML.

The data is a list of codes or of records (objects), or an object from each code to a message, a number or a record. The
key may also be the message. Such items may be inside envelopes, under categories and under parent codes.
"""

from collections import Counter
from typing import Any, NamedTuple

from refusals.formats.code_lists import (
    CLEAR_CODE_HEADINGS,
    CodeList,
    CodeRow,
    InputFile,
    match_columns,
    normalised,
    without_empty,
)
from refusals.formats.documents import LocatedObject, has_more_values_than, scalar_text
from refusals.formats.guesses import (
    Undecided,
    are_statuses,
    code_headings,
    columns_of,
    has_word_codes,
    heading_named,
    is_error_status,
    is_one_word,
    lists_errors,
    looks_like_code,
    most,
    no_such_field,
    not_a_list,
    only_one,
)
from refusals.model.diagnostics import Location, Problem, error, warning

# With this, `--code-at` chooses the keys of an object, and no member of its values.
_KEYS_FIELD = "keys"
# With this, it says that the values of a plain list are codes, whatever they look like.
_VALUES_FIELD = "values"
# With this, it chooses all the groups of errors in an object, and none of the plain values beside them.
_GROUPS_FIELD = "groups"
_THE_KEYS = "the keys"
_THE_VALUES = "the values"
_SEPARATORS = {"why": "\n\n", "fix": "\n\n", "message": "\n"}
_MAX_SUB_CODE_DEPTH = 3
_MAX_REPEATED_VALUES = 100_000

_ENVELOPE_KEYS = ("errors", "codes", "errorcodes", "refusals", "data")
_MAX_CATEGORY_DEPTH = 3


class _Item(NamedTuple):
    """One error as the file has it. `key` is empty for an item of a list."""

    key: str
    value: Any
    where: Location
    categories: tuple[str, ...] = ()


class _Content(NamedTuple):
    """What the envelopes of a file hold, the keys that lead there, and the keys beside those that may hold more."""

    items: list[_Item]
    envelope_keys: list[str]
    unused_keys: list[str]


def recognises(file: InputFile) -> bool:
    """Tell whether the file may be such a list. Any JSON or YAML may be one."""
    return file.is_json_or_yaml


def read(file: InputFile) -> CodeList:
    """Return a code for each item of the list or object. Raises `Problem`."""
    document = file.document
    if not isinstance(document.data, list | LocatedObject):
        fix = 'write it as [{"code": "…", "title": "…"}], or name a CSV file or an OpenAPI document.'
        raise Problem(error("invalid_value", document.start, "this is not a list of codes", fix))
    # Without aliases, a file has fewer values than characters.
    if has_more_values_than(document.data, len(document.text) + _MAX_REPEATED_VALUES):
        message = "the aliases in this file repeat too many values to read"
        raise Problem(error("limit_exceeded", file.start, message, "write each error out once."))
    if _is_json_schema(document.data) and not file.code_at:
        raise not_a_list(file.start, "it is a JSON Schema")
    content = _content_of(document.data, document.start)
    items, code_at = _chosen_items(file, content)
    codes = CodeList(unused_headings=content.unused_keys, warnings=document.warnings)
    reader = _ItemReader(codes, _code_field(file, items, code_at), items)
    for item in items:
        reader.add(item)
    codes.unused_headings = list(dict.fromkeys(map(scalar_text, codes.unused_headings)))
    if codes.rows:
        _check_is_list(file, codes.rows, reader.sources, content.envelope_keys)
        codes.code_source = " and ".join(map(_in_words, reader.sources))
    return codes


def _is_json_schema(data: Any) -> bool:
    return isinstance(data, dict) and data.get("type") == "object" and isinstance(data.get("properties"), dict)


def _chosen_items(file: InputFile, content: _Content) -> tuple[list[_Item], str | None]:
    """Plain values beside groups of errors may be errors too, or only describe the file. So the user must choose.

    Return the items, and what is left of `--code-at`.
    """
    in_groups = [item for item in content.items if item.categories]
    groups = list(dict.fromkeys(item.categories[0] for item in in_groups))
    if file.code_at in groups:
        return [
            item._replace(categories=item.categories[1:]) for item in in_groups if item.categories[0] == file.code_at
        ], None
    if file.code_at == _GROUPS_FIELD and groups:
        return in_groups, None
    plain = [item.key for item in content.items if not item.categories and not isinstance(item.value, dict | list)]
    if groups and plain and not file.code_at and not all(map(looks_like_code, plain)):
        only_one([groups[0] if len(groups) == 1 else _GROUPS_FIELD, _KEYS_FIELD], file.start)
    return content.items, file.code_at


def _code_field(file: InputFile, items: list[_Item], code_at: str | None) -> str | None:
    """Return the member that holds the codes, if the user or the values say so. Otherwise its name will tell."""
    records = []
    for item in items:
        if isinstance(item.value, dict):
            records.append({key: scalar_text(value) for key, value in item.value.items()})
    columns = columns_of(records)
    has_keys = any(item.key for item in items)
    fields = [heading for heading, texts in columns.items() if texts]
    if code_at:
        if has_keys:
            fields.append(_KEYS_FIELD)
        elif not records:
            fields.append(_VALUES_FIELD)
        field = heading_named(code_at, fields)
        if field is None:
            raise no_such_field(code_at, fields, file.start)
        return field
    if has_keys:
        statuses = columns.get("code", [])
        return _KEYS_FIELD if are_statuses(statuses) and len(set(statuses)) < len(statuses) else None
    # The codes of a category are further down, in records that may differ from each other.
    if any(isinstance(item.value, LocatedObject) and _sub_code_keys(item.value) for item in items):
        return None
    field = only_one(code_headings(columns), file.start)
    if field is None and records and not most(lambda item: not isinstance(item.value, dict), items):
        raise Undecided(items[0].where, "no object in this list has a member that holds a code", fields)
    return field


class _ItemReader:
    """Adds the rows of each item to a `CodeList`. `sources` counts where the codes were found."""

    def __init__(self, codes: CodeList, code_field: str | None, items: list[_Item]) -> None:
        self.sources: Counter[str] = Counter()
        self._codes = codes
        self._code_field = code_field
        self._keys_are_messages = code_field != _KEYS_FIELD and most(lambda item: " " in item.key, items)

    def add(self, item: _Item, parent: CodeRow | None = None, parent_key: str = "", depth: int = 0) -> None:
        """Add the item's row, and those of the errors in it. `parent` has the item under `parent_key`."""
        inner_keys = []
        if isinstance(item.value, LocatedObject) and depth < _MAX_SUB_CODE_DEPTH:
            inner_keys = _sub_code_keys(item.value)
        cells, source = self._cells(item, inner_keys)
        row = CodeRow(cells, item.where)
        if parent is not None and normalised(parent_key).startswith("sub"):
            _make_sub_code(cells, parent.cells, parent_key)
            # The summary names where the parent's code is from.
            source = ""
        categories = item.categories
        if _only_groups(item, cells, inner_keys):
            categories += (cells.get("code") or cells.get("title") or cells.get("tags", ""),)
            self._codes.unused_headings.extend(key for key in item.value if _is_lost_text(item, key, categories))
        else:
            self._add_row(row, categories, source)
        for key in inner_keys:
            for inner in _items_in(item.value[key], item.value.where(key), categories):
                self.add(inner, row, key, depth + 1)

    def _add_row(self, row: CodeRow, categories: tuple[str, ...], source: str) -> None:
        tags = [*categories, row.cells.get("tags", "")]
        if any(tags):
            row.cells["tags"] = ", ".join(scalar_text(tag) for tag in tags if tag)
        self._codes.rows.append(row)
        if "code" in row.cells and source:
            self.sources[source] += 1

    def _cells(self, item: _Item, inner_keys: list[str]) -> tuple[dict[str, str], str]:
        """Return the item's cells, and where its code is from."""
        key = scalar_text(item.key)
        source = _THE_VALUES
        if isinstance(item.value, dict):
            cells, source = self._cells_of_record(item, inner_keys)
        else:
            cells = self._cells_of_value(item)
        if not cells.get("code"):
            cells["code"] = key
            source = _THE_KEYS
        elif self._keys_are_messages:
            cells["title" if cells.get("message") else "message"] = key
        elif key:
            cells["name"] = key
        return without_empty(cells), source

    def _cells_of_value(self, item: _Item) -> dict[str, str]:
        value = item.value
        text = scalar_text(value)
        if not item.key or (self._keys_are_messages and is_one_word(text)):
            return {"code": text}
        if isinstance(value, int) and is_error_status(text):
            return {"status": text}
        if isinstance(value, int) and self._code_field != _KEYS_FIELD:
            return {"code": text}
        if isinstance(value, int):
            self._codes.unused_headings.append("the numbers")
            return {}
        if isinstance(value, list) and len(value) == 2 and is_error_status(scalar_text(value[0])):
            return {"status": scalar_text(value[0]), "message": scalar_text(value[1])}
        if isinstance(value, list) and not all(isinstance(line, str) for line in value):
            message = f'"{scalar_text(item.key)}" holds a list, which is not read'
            fix = 'write it as a message, or as an object such as {"status": 404, "message": "…"}.'
            self._codes.warnings.append(warning("invalid_value", item.where, message, fix))
            return {}
        if "_" in text and is_one_word(text):
            return {"title": text}
        return {"message": _cell_text(value, "message")}

    def _cells_of_record(self, item: _Item, inner_keys: list[str]) -> tuple[dict[str, str], str]:
        record = item.value
        # An empty `causes` must not hide a `description`. An empty code stays, or another member would become the code.
        headings = []
        for key, value in record.items():
            is_empty = value in (None, "", [], {})
            if key not in inner_keys and (not is_empty or normalised(key) in CLEAR_CODE_HEADINGS):
                headings.append(key)
        columns = match_columns(headings, code_is_known=bool(item.key), code_heading=self._code_field)
        cells = {}
        used = set()
        for key, index in columns.items():
            value = record[headings[index]]
            cells[key] = _cell_text(value, key)
            # A value that gives no text, such as an object, is lost, and the user should know.
            if cells[key] or not value:
                used.add(headings[index])
        self._codes.unused_headings.extend(heading for heading in headings if heading not in used)
        source = headings[columns["code"]] if "code" in columns else ""
        return cells, source


def _only_groups(item: _Item, cells: dict[str, str], inner_keys: list[str]) -> bool:
    """Tell whether a record such as `{"name": "Login", "errors": […]}` is a category, and no error itself."""
    if not inner_keys or _has_own_code(item.value) or "message" in cells:
        return False
    return not any(normalised(key).startswith("sub") for key in inner_keys)


def _is_lost_text(category: _Item, key: str, kept: tuple[str, ...]) -> bool:
    text = scalar_text(category.value[key])
    return bool(text) and text not in kept


def _make_sub_code(cells: dict[str, str], parent: dict[str, str], parent_key: str) -> None:
    """Put the parent's code before the sub-code's, as in `CANNOT_STACK.TOO_HEAVY`."""
    own_code = cells.pop("subcode", "") or cells.get("code", "")
    parent_code = parent.get("code", "")
    if not own_code:
        return
    is_complete = own_code.startswith(parent_code) and not own_code.isdigit()
    cells["code"] = own_code if is_complete else f"{parent_code}.{own_code}"
    if "status" in parent:
        cells.setdefault("status", parent["status"])
    # In an error-classes file, the message of a sub-class continues that of its class.
    if normalised(parent_key) == "subclass" and "message" in parent and "message" in cells:
        cells["message"] = f"{parent['message']} {cells['message']}"


def _cell_text(value: Any, key: str) -> str:
    if not isinstance(value, list):
        return scalar_text(value)
    if key == "message":
        # A line keeps its indentation, and may be empty.
        lines = [line if isinstance(line, str) else scalar_text(line) for line in value]
        return scalar_text("\n".join(lines))
    texts = map(scalar_text, value)
    return _SEPARATORS.get(key, ", ").join(text for text in texts if text)


def _in_words(source: str) -> str:
    if source in (_THE_KEYS, _THE_VALUES):
        return source
    return f'the member "{scalar_text(source)}"'


def _check_is_list(file: InputFile, rows: list[CodeRow], sources: Counter[str], envelope_keys: list[str]) -> None:
    """Raise `Undecided` unless the rows are errors."""
    if not sources:
        raise Undecided(rows[0].where, "no object in this list has a member that holds a code", [])
    source = sources.most_common(1)[0][0]
    if source == _THE_KEYS:
        # Any object has keys, so the file's name or a few words are not enough.
        are_errors = most(lambda row: lists_errors([row], envelope_keys), rows)
    else:
        are_errors = lists_errors(rows, [*envelope_keys, file.path.stem, source]) or has_word_codes(rows)
    if file.code_at or are_errors:
        return
    field = scalar_text(source).removeprefix("the ")
    raise not_a_list(file.start, "it has no words about errors", field)


def _content_of(data: list[Any] | LocatedObject, start: Location) -> _Content:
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
                items += _items_in(data[key], data.where(key), (key,))
            return _Content(items, envelope_keys, unused)
        data = data[chosen[0]]
    return _Content(_items_in(data, start), envelope_keys, unused)


def _items_in(data: Any, where: Location, categories: tuple[str, ...] = ()) -> list[_Item]:
    """Return the items of a list or an object. A category gives the items that are in it."""
    if isinstance(data, list):
        items = []
        for value in data:
            place = value.where() if isinstance(value, LocatedObject) else where
            items.append(_Item("", value, place, categories))
    elif _has_own_code(data):
        items = [_Item("", data, data.where(), categories)]
    else:
        # A key such as $schema is not a code.
        items = [_Item(key, data[key], data.where(key), categories) for key in data if not key.startswith("$")]
    if len(categories) >= _MAX_CATEGORY_DEPTH:
        return items
    opened = []
    for item in items:
        opened += _open_category(item)
    return opened


def _sub_code_keys(record: LocatedObject) -> list[str]:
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


def _has_own_code(data: dict[str, Any]) -> bool:
    """Tell whether the object has a member such as `code`. It is then a record, and its keys are not codes."""
    return any(normalised(key) in CLEAR_CODE_HEADINGS and scalar_text(value) for key, value in data.items())


def _is_one_record(data: LocatedObject) -> bool:
    """A list of sub-codes beside a code is no envelope's content."""
    return _has_own_code(data) and any(normalised(key).startswith("sub") for key in data)


def _open_category(item: _Item) -> list[_Item]:
    """Return the items of a category, or else the item itself."""
    value = item.value
    if not value or not isinstance(value, LocatedObject | list):
        return [item]
    if isinstance(value, list):
        is_category = bool(item.key) and all(isinstance(code, str) and looks_like_code(code) for code in value)
    elif _has_own_code(value):
        is_category = False
    else:
        is_category = bool(item.key) and _holds_only_errors(item.key, value)
    if is_category:
        return _items_in(value, item.where, (*item.categories, item.key))
    return [item]


def _holds_only_errors(key: str, value: LocatedObject) -> bool:
    if all(map(_is_record, value.values())) and not _sub_code_keys(value):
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
