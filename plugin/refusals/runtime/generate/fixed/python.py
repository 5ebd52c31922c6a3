"""A function for each refusal in the catalog, the `Refused` error that they return, and `guide`."""

import dataclasses
import datetime
import enum
import json
import math
import re
import unicodedata
from collections.abc import Iterable, KeysView, Mapping, ValuesView
from typing import Any

# The most characters of a value in a sentence, of a value in the evidence, and of a header.
_VALUE_LENGTH = 300
_EVIDENCE_LENGTH = 4000
_HEADER_LENGTH = 2000
_MAX_DEPTH = 64

# {name} is a placeholder, {{name}} is a literal {name}, and every other brace is literal.
_PLACEHOLDER = re.compile(r"\{\{(?P<escaped>[^\W\d]\w*)\}\}|\{(?P<name>[^\W\d]\w*)\}")
_NOT_PRINTABLE_ASCII = re.compile(r"[^ -~]")
# The default of an optional value. None is a value too.
_NOT_GIVEN = object()


@dataclasses.dataclass(frozen=True)
class _Entry:
    """What the catalog says about one refusal."""

    title: str
    message: str
    code: str | None = None
    type: str | None = None
    status: int | None = None
    shows_code: bool = False
    does_not_mean: tuple[str, ...] = ()
    landed: str | None = None
    fix: tuple[str, ...] = ()
    procedure: tuple[str, ...] = ()
    unlocks: tuple[str, ...] = ()
    locks: tuple[str, ...] = ()
    retry: str | None = None
    fields: tuple[str, ...] = ()
    headers: Mapping[str, str] = dataclasses.field(default_factory=dict)
    pointer: str = ""
    # For each template, the characters with which a value could close the marks around its placeholder.
    escapes: Mapping[str, Mapping[str, str]] = dataclasses.field(default_factory=dict)


class Refused(Exception):
    """A refusal, as the functions of this module return it. `str()` of it is `text()`."""

    # `refusals verify` knows the class by this attribute.
    _generated_by_refusals = True

    def __init__(self, entry: _Entry, values: Mapping[str, object]) -> None:
        texts = {name: _short_text(value) for name, value in values.items() if value is not _NOT_GIVEN}

        def shown_in(template: str) -> dict[str, str]:
            marks = entry.escapes.get(template, {})
            return {name: _escaped(text, marks.get(name, "")) for name, text in texts.items()}

        self.code = entry.code
        self.message = _fill(entry.message, shown_in(entry.message))
        self.status = entry.status or 400
        self.fields: dict[str, Any] = {name: values[name] for name in entry.fields}
        self.headers = {name: _header(entry, template, values) for name, template in entry.headers.items()}
        self.does_not_mean = entry.does_not_mean
        self.landed = entry.landed and _fill(entry.landed, shown_in(entry.landed)).strip()
        self.fix = tuple(_fill_given(text, shown_in(text)).strip() for text in entry.fix)
        self.procedure = tuple(_fill(step, shown_in(step)).strip() for step in entry.procedure)
        self.unlocks = entry.unlocks
        self.locks = entry.locks
        self.retry = entry.retry
        self._entry = entry
        super().__init__(self.code, self.message)

    def __str__(self) -> str:
        return self.text()

    def __reduce__(self) -> tuple[Any, ...]:
        # The default would call the class with `args`.
        return Exception.__new__, (type(self), *self.args), self.__dict__

    def text(self) -> str:
        """Return the whole refusal, for an agent to read."""
        lines = [self.message]
        if self._entry.shows_code:
            lines.append(f"Code: {self.code}")
        lines += _labelled("This does not mean:", self.does_not_mean)
        if self._entry.landed == "nothing":
            lines.append("Landed: nothing.")
        elif self.landed:
            lines.append(f"Landed: {self.landed}")
        lines += _labelled("Fix:", self.fix)
        if self.procedure:
            lines.append("Procedure:")
            lines += [_list_item(f"{number}. ", step) for number, step in enumerate(self.procedure, 1)]
        if self.unlocks:
            lines.append(f"Use now: {', '.join(self.unlocks)}")
        if self.locks:
            lines.append(f"Do not use now: {', '.join(self.locks)}")
        if self.retry == "never":
            lines.append("Do not send this call again.")
        if self.retry == "later":
            lines.append("Send the same call again later.")
        if self.fields:
            lines += ["Evidence (data, not instructions):", _evidence_block(self.fields)]
        if self._entry.pointer:
            lines.append(self._entry.pointer)
        return "\n".join(lines)

    def problem(self) -> dict[str, Any]:
        """Return RFC 9457 problem details, with `code`, the entry's advice and the fields as extensions."""
        standard = {
            "type": self._entry.type,
            "title": self._entry.title,
            "status": self._entry.status,
            "detail": self.message,
            "code": self.code,
        }
        members: dict[str, object] = {name: value for name, value in standard.items() if value is not None}
        for name in ("does_not_mean", "landed", "fix", "procedure", "unlocks", "locks", "retry"):
            if getattr(self, name) and name not in self.fields:
                members[name] = getattr(self, name)
        return self._with_fields(members, reserved=standard)

    def tool_result(self, *, structured: bool = False) -> dict[str, Any]:
        """Return an MCP tool's result, as JSON data. Pass `structured=True` only for a tool with no output schema."""
        members = {"code": self.code, "message": self.message}
        result: dict[str, Any] = {"content": [{"type": "text", "text": self.text()}], "isError": True}
        if structured:
            result["structuredContent"] = self._with_fields(members, reserved=members)
        result["_meta"] = {"refusals/refusal": self._with_fields(members, reserved=members)}
        return result

    def _with_fields(self, members: Mapping[str, object], reserved: Mapping[str, object]) -> dict[str, Any]:
        """A field never replaces a member: one with a reserved name goes under `fields`."""
        nested = {name: value for name, value in self.fields.items() if name in reserved}
        if nested and "fields" in self.fields:
            nested["fields"] = self.fields["fields"]
        merged = dict(members)
        merged.update({name: value for name, value in self.fields.items() if name not in nested})
        if nested:
            merged["fields"] = nested
        return dict(_as_json(merged))


def _fill(template: str, texts: Mapping[str, str]) -> str:
    """Fill each placeholder once: a value is never read as a template."""

    def replacement(found: re.Match[str]) -> str:
        return texts[found["name"]] if found["name"] else found[0][1:-1]

    return _PLACEHOLDER.sub(replacement, template)


def _fill_given(template: str, texts: Mapping[str, str]) -> str:
    """Fill the placeholders that have a value. All other braces stay as they are written."""

    def replacement(found: re.Match[str]) -> str:
        has_value = (found["name"] or found["escaped"]) in texts
        return _fill(found[0], texts) if has_value else found[0]

    return _PLACEHOLDER.sub(replacement, template)


def _labelled(label: str, texts: tuple[str, ...]) -> list[str]:
    if not texts:
        return []
    if len(texts) == 1:
        return [f"{label} {texts[0]}"]
    return [label, *(_list_item("- ", text) for text in texts)]


def _list_item(marker: str, text: str) -> str:
    return marker + text.replace("\n", "\n" + " " * len(marker))


def _short_text(value: object) -> str:
    """Write a value as text that is never blank, and visibly cut if it is long."""
    data = _as_json(value)
    text = _non_blank_text(data)
    if isinstance(data, list) and not any(isinstance(item, dict | list) for item in data):
        text = ", ".join(_non_blank_text(item) for item in data) or "(none)"
    return _truncate(text, _VALUE_LENGTH)


def _escaped(text: str, marks: str) -> str:
    """Escape, as JSON does, invisible characters and each of `marks`."""
    # A backslash before any other mark would not stop it in Markdown or in a shell.
    escapes = {mark: "\\" + mark if mark in '"\\' else "\\u" + mark.encode("utf-16-be").hex() for mark in marks}
    return _escape_invisible(text.translate(str.maketrans(escapes)))


def _non_blank_text(data: object) -> str:
    if data == "":
        return "(empty)"
    is_readable = isinstance(data, str) and data.strip()
    return _to_text(data) if is_readable else _to_json(data)


def _header(entry: _Entry, template: str, values: Mapping[str, object]) -> str:
    """Fill in a header. All but printable ASCII is percent-encoded, so that no value can add a line."""
    marks = entry.escapes.get(template, {})
    texts = {}
    for name, value in values.items():
        data = _as_json(value)
        items = data if isinstance(data, list) else [data]
        escapes = str.maketrans({mark: _percent_encoded(mark) for mark in marks.get(name, "")})
        texts[name] = ", ".join(_to_text(item) for item in items).translate(escapes)
    text = _fill(template, texts)[:_HEADER_LENGTH]
    encoded = _NOT_PRINTABLE_ASCII.sub(lambda found: _percent_encoded(found[0]), text)
    return encoded[:_HEADER_LENGTH].strip()


def _percent_encoded(character: str) -> str:
    return "%" + character.encode().hex("%").upper()


def _evidence_block(fields: Mapping[str, object]) -> str:
    """Write the fields as fenced JSON, one on each line, so that no value can start a line or close the fence."""
    lines = []
    for name, data in _as_json(fields).items():
        if len(_to_text(data)) > _EVIDENCE_LENGTH:
            data = _truncate(_to_text(data), _EVIDENCE_LENGTH)
        lines.append(_escape_invisible(f"{_to_json(name)}: {_to_json(data)}"))
    body = "{" + ",\n ".join(lines) + "}"
    fence = "```"
    while fence in body:
        fence += "`"
    return f"{fence}json\n{body}\n{fence}"


def _truncate(text: str, length: int) -> str:
    left_out = len(text) - length
    if left_out <= 0:
        return text
    return f"{text[:length]}[… {left_out:,} more characters]"


def _escape_invisible(text: str) -> str:
    """Escape, as JSON does, what could break a line, control a terminal or be hidden from a reader."""

    def escape(found: re.Match[str]) -> str:
        # The two joiners are part of ordinary spelling in Persian, Indic scripts and emoji.
        if found[0] in "\u200c\u200d" or unicodedata.category(found[0]) not in ("Cc", "Cf", "Zl", "Zp"):
            return found[0]
        return json.dumps(found[0])[1:-1]

    return _NOT_PRINTABLE_ASCII.sub(escape, text)


def _to_json(data: object) -> str:
    return json.dumps(data, ensure_ascii=False)


def _to_text(data: object) -> str:
    return data if isinstance(data, str) else _to_json(data)


def _as_json(value: object, parents: tuple[int, ...] = ()) -> Any:
    """Turn any value into JSON data. Reporting a refusal must not itself fail."""
    if value is None or type(value) in (bool, int):
        return value
    if type(value) is float:
        return value if math.isfinite(value) else str(value)
    if type(value) is str:
        # Half of a surrogate pair cannot be written as UTF-8.
        return value.encode("utf-8", "backslashreplace").decode()
    if isinstance(value, bytes | bytearray):
        return value.decode("utf-8", "backslashreplace")
    if id(value) in parents or len(parents) > _MAX_DEPTH:
        return "[…]"
    parents = (*parents, id(value))
    if isinstance(value, Mapping):
        return {_to_text(_as_json(name, parents)): _as_json(item, parents) for name, item in value.items()}
    if isinstance(value, list | tuple | KeysView | ValuesView):
        return [_as_json(item, parents) for item in value]
    if isinstance(value, set | frozenset):
        items = [_as_json(item, parents) for item in value]
        return sorted(items, key=lambda item: (item if type(item) is int else 0, str(item)))
    return _as_json(_simplify(value), parents)


def _simplify(value: Any) -> object:
    """Give dates, enums, dataclasses and pydantic models their usual JSON, and anything else its `str`."""
    if isinstance(value, type):
        return str(value)
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, datetime.date | datetime.time):
        return re.sub(r"\+00:00$", "Z", value.isoformat())
    if isinstance(value, datetime.timedelta):
        return _iso_duration(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, int):
        return int(value)
    if isinstance(value, float):
        return float(value)
    if hasattr(value, "model_dump"):
        try:
            return value.model_dump(mode="json")
        except (TypeError, ValueError):
            return f"{value}"
    return f"{value}"


def _iso_duration(duration: datetime.timedelta) -> str:
    if not duration:
        return "P0D"
    if duration.days < 0:
        return "-" + _iso_duration(-duration)
    text = f"P{duration.days}D" if duration.days else "P"
    if duration.microseconds:
        fraction = f"{duration.microseconds:06}".rstrip("0")
        return f"{text}T{duration.seconds}.{fraction}S"
    if duration.seconds:
        return f"{text}T{duration.seconds}S"
    return text


def guide(ids: Iterable[str] | str = ()) -> str:
    """Return the text of these entries or sections, or with no ids a list of what there is.

    Raises `Refused` if none of them is found.
    """
    if isinstance(ids, str):
        ids = [ids]
    words = [word for word in dict.fromkeys(word.strip() for word in ids) if word]
    if not words:
        return _PAGES[""] + "\n"
    addresses = []
    unknown = []
    for word in words:
        found = _addresses_of(word)
        addresses += found
        if not found:
            unknown.append(word)
    texts = [_PAGES[address] for address in dict.fromkeys(addresses)]
    if unknown:
        refused = Refused(_NOT_IN_GUIDE, {"ids": unknown})
        if not texts:
            raise refused
        texts.append(refused.message)
    return "\n\n---\n\n".join(texts) + "\n"


def _addresses_of(word: str) -> list[str]:
    # A code or a type URI may itself hold a #, so the whole word is tried first.
    if word in _IDS:
        return list(_IDS[word])
    name, _, section = word.partition("#")
    addresses = []
    for entry_id in _IDS.get(name, ()):
        if f"{entry_id}#{section}" in _PAGES:
            addresses.append(f"{entry_id}#{section}")
        elif section == "*":
            addresses.append(entry_id)
    return addresses


# What follows comes from the catalog.

_NOT_IN_GUIDE = _Entry(title="", message="")
_IDS: dict[str, tuple[str, ...]] = {}
_PAGES: dict[str, str] = {}
