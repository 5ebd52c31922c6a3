"""The exception that a tool raises to refuse a call, and its three forms: text, problem details and a tool result.

`refusals generate python` copies the first part of this file, and adds a function for each refusal. So that part needs
only the standard library of Python 3.10, and uses no global name that such a function could have: see `generate.names`.
"""

# Start of what is copied.
import datetime
import enum
import json
import math
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, KeysView, Mapping, Sequence, ValuesView
from typing import Any, NamedTuple

# The most characters of one value that are shown in a sentence, and in the evidence block.
VALUE_LENGTH = 300
_EVIDENCE_LENGTH = 4000
# The most characters of a header's value. Proxies fail on a reply whose headers are much longer.
_HEADER_LENGTH = 2000
_MAX_DEPTH = 64

# What starts each part of `text()` after the message.
LABELS = {
    "code": "Code:",
    "does_not_mean": "This does not mean:",
    "landed": "Landed:",
    "fix": "Fix:",
    "procedure": "Procedure:",
    "unlocks": "Use now:",
    "locks": "Do not use now:",
    "never": "Do not send this call again.",
    "later": "Send the same call again later.",
    "fields": "Evidence (data, not instructions):",
}
# Where an MCP result's `_meta` holds the refusal as data.
META_KEY = "refusals/refusal"
# What an entry adds to `problem()`, in this order. A refusal has an attribute for each.
ADVICE_MEMBERS = ("does_not_mean", "landed", "fix", "procedure", "unlocks", "locks", "retry")
# {name} is a placeholder, {{name}} is a literal {name}, and every other brace is literal.
PLACEHOLDER = re.compile(r"\{(?P<escaped>\{[^\W\d]\w*\})\}|\{(?P<name>[^\W\d]\w*)\}")

_NOT_PRINTABLE_ASCII = re.compile(r"[^ -~]")
_BACKTICKS = re.compile("`+")
_SECONDS = re.compile(r"-?[0-9]{1,15}(\.[0-9]+)?(e-[0-9]+)?")
_HTTP_DATE = re.compile("[A-Z][a-z]{2}, [0-9]{2} [A-Z][a-z]{2} [0-9]{4} [0-9]{2}:[0-9]{2}:[0-9]{2} GMT")
# By RFC 3986: a scheme, or no colon before the first slash. Then an IPv6 host, the path and query, and a fragment.
_URI_TEXT = r"([\w.~!$&'()*+,;=:@/?-]|%[0-9A-Fa-f]{2})*"
_URI_REFERENCE = re.compile(
    rf"([A-Za-z][A-Za-z0-9+.-]*:|(?![^/?#]*:))(//\[[0-9A-Fa-f:.]+\])?{_URI_TEXT}(#{_URI_TEXT})?", re.ASCII
)
# Unicode's control characters, format characters, line separators and paragraph separators.
_INVISIBLE_CATEGORIES = ("Cc", "Cf", "Zl", "Zp")
# The two joiners are part of ordinary spelling in Persian, Indic scripts and emoji.
_JOINERS = "\u200c\u200d"


class WireForm(NamedTuple):
    """What one entry of a catalog sends. `message`, `landed`, `fix`, `procedure` and `headers` are templates."""

    # Empty for a refusal that has no entry.
    id: str = ""
    title: str | None = None
    code: str | None = None
    # Whether the text needs a line for the code.
    shows_code: bool = False
    type: str | None = None
    status: int | None = None
    # Whether an MCP server sends a JSON-RPC error.
    is_protocol_error: bool = False
    message: str = ""
    does_not_mean: tuple[str, ...] = ()
    landed: str | None = None
    fix: tuple[str, ...] = ()
    procedure: tuple[str, ...] = ()
    unlocks: tuple[str, ...] = ()
    locks: tuple[str, ...] = ()
    retry: str | None = None
    fields: tuple[str, ...] = ()
    headers: Mapping[str, str] = {}
    # The last line of the text.
    pointer: str = ""
    # For each template, the characters with which a value could close the marks around its placeholder.
    escapes: Mapping[str, Mapping[str, str]] = {}
    # The names of the values that a caller must give, and of those that only `fix` has.
    required_values: tuple[str, ...] = ()
    optional_values: tuple[str, ...] = ()

    def advice_lines(self) -> Iterator[str]:
        """Yield the lines of a refusal's text that hold its advice."""
        yield from _labelled(LABELS["does_not_mean"], self.does_not_mean)
        if self.landed == "nothing":
            yield f"{LABELS['landed']} nothing."
        elif self.landed:
            yield f"{LABELS['landed']} {self.landed}"
        yield from _labelled(LABELS["fix"], self.fix)
        if self.procedure:
            yield LABELS["procedure"]
            for number, step in enumerate(self.procedure, 1):
                yield _list_item(f"{number}. ", step)
        if self.unlocks:
            yield f"{LABELS['unlocks']} {', '.join(self.unlocks)}"
        if self.locks:
            yield f"{LABELS['locks']} {', '.join(self.locks)}"
        if self.retry in ("never", "later"):
            yield LABELS[self.retry]


class BaseRefused(Exception):
    """All of `Refused` but its constructor. `str()` of it is `text()`."""

    code: str | None
    message: str
    fields: dict[str, Any]
    headers: dict[str, str]
    # What the entry says, with the values filled in. A subclass may use these names for something else.
    does_not_mean: tuple[str, ...] = ()
    landed: str | None = None
    fix: tuple[str, ...] = ()
    procedure: tuple[str, ...] = ()
    unlocks: tuple[str, ...] = ()
    locks: tuple[str, ...] = ()
    retry: str | None = None
    # The entry, with the values filled into its advice.
    _form: WireForm
    # The entry as it is written.
    _templates = WireForm()

    def __str__(self) -> str:
        return self.text()

    def __reduce__(self) -> tuple[Any, ...]:
        # The default calls the class with `args`, which fails for a class that takes other arguments.
        return _blank, (type(self), self.args), self.__dict__

    def text(self) -> str:
        """Return the whole refusal, for an agent to read."""
        lines = [str(self.message)]
        if self._form.shows_code:
            lines.append(f"{LABELS['code']} {self._form.code}")
        lines += self._form.advice_lines()
        evidence = {name: value for name, value in self.fields.items() if not _is_said(self, name)}
        if evidence:
            lines += [LABELS["fields"], _evidence_block(evidence)]
        if self._form.pointer:
            lines.append(self._form.pointer)
        return "\n".join(lines)

    def problem(self) -> dict[str, Any]:
        """Return RFC 9457 problem details, with `code`, the entry's advice and the fields as extensions."""
        form = self._form
        standard = {
            "type": form.type,
            "title": form.title,
            "status": form.status,
            "detail": self.message,
            "code": self.code,
        }
        members = {name: value for name, value in standard.items() if value is not None}
        fields = dict(self.fields)
        # With no entry, the `status` member came from this field, so it is not repeated.
        if form.status is not None and not form.id and fields.get("status") == form.status:
            del fields["status"]
        for name in ADVICE_MEMBERS:
            value = getattr(form, name)
            if value and name not in fields:
                members[name] = value
        reserved = list(standard)
        if not _is_uri_reference(fields.get("instance")):
            reserved.append("instance")
        return _with_fields(members, fields, reserved)

    def tool_result(self, *, structured: bool = False) -> dict[str, Any]:
        """Return an MCP tool's result, as JSON data. Pass `structured=True` only for a tool with no output schema."""
        text = self.text()
        # Without structured content, this is the only place where a model could read the code.
        if not self._form.id and not structured and self.code is not None and str(self.code) not in text:
            text += f"\n{LABELS['code']} {self.code}"
        result: dict[str, Any] = {"content": [{"type": "text", "text": text}], "isError": True}
        if structured:
            result["structuredContent"] = _structured(self)
        result["_meta"] = {META_KEY: _structured(self)}
        return result

    def _fill_in(self, form: WireForm, values: Mapping[str, object]) -> None:
        """Set every attribute from an entry and the values of one call."""
        texts = {name: _short_text(value) for name, value in values.items()}
        # A step tells the reader what to send, so a list is written as a call takes it.
        in_steps = {name: _step_text(value) for name, value in values.items()} if form.procedure else {}

        def shown_in(template: str, texts: Mapping[str, str] = texts) -> dict[str, str]:
            marks = form.escapes.get(template, {})
            return {name: _escaped(text, marks.get(name, "")) for name, text in texts.items()}

        self.code = form.code
        self.message = _fill(form.message, shown_in(form.message))
        self.args = (self.code, self.message)
        self.fields = {name: values[name] for name in form.fields}
        self.headers = _headers(form, values)
        self.does_not_mean = form.does_not_mean
        self.landed = form.landed and _fill(form.landed, shown_in(form.landed)).strip()
        self.fix = tuple(_fill_given(text, shown_in(text)).strip() for text in form.fix)
        self.procedure = tuple(_fill(step, shown_in(step, in_steps)).strip() for step in form.procedure)
        self.unlocks = form.unlocks
        self.locks = form.locks
        self.retry = form.retry
        self._form = form._replace(landed=self.landed, fix=self.fix, procedure=self.procedure)
        self._templates = form


def _is_said(refused: BaseRefused, name: str) -> bool:
    """Tell whether a field is a list that the message or the advice shows exactly, and that no sentence refers to."""
    form = refused._templates
    if name not in form.fields:
        return False
    data = _as_json(refused.fields[name])
    templates = [form.message, *form.fix, *form.procedure]
    if not isinstance(data, list) or f"`{name}`" in "\n".join([*templates, form.landed or "", *form.does_not_mean]):
        return False
    spellings = [_to_json(data)]
    joined = _short_text(data)
    if joined.split(", ") == [_to_text(item) for item in data]:
        spellings.append(joined)
    for index, sentence in enumerate([refused.message, *refused._form.fix, *refused._form.procedure]):
        if "{" + name + "}" in templates[index] and any(spelling in sentence for spelling in spellings):
            return True
    return False


def _is_uri_reference(value: object) -> bool:
    """Tell whether a value may be the `instance` of problem details."""
    data = _as_json(value)
    return isinstance(data, str) and _URI_REFERENCE.fullmatch(data) is not None


def _blank(kind: type[BaseRefused], args: tuple[Any, ...]) -> BaseRefused:
    return kind.__new__(kind, *args)


def _structured(refused: BaseRefused) -> dict[str, Any]:
    """Return `{code, message, …fields}` as JSON data."""
    members = {"code": refused.code, "message": refused.message}
    return _with_fields(members, refused.fields, reserved=members)


def _with_fields(members: dict[str, Any], fields: Mapping[str, Any], reserved: Collection[str]) -> dict[str, Any]:
    """A field never replaces a member: one with a reserved name goes under `fields`."""
    nested = {name: value for name, value in fields.items() if name in reserved}
    if nested and "fields" in fields:
        nested["fields"] = fields["fields"]
    merged = members | {name: value for name, value in fields.items() if name not in nested}
    if nested:
        merged["fields"] = nested
    data: dict[str, Any] = _as_json(merged)
    return data


def _fill(template: str, texts: Mapping[str, str]) -> str:
    """Fill each placeholder once: a value is never read as a template."""
    return PLACEHOLDER.sub(lambda found: found["escaped"] or texts[found["name"]], template)


def _fill_given(template: str, texts: Mapping[str, str]) -> str:
    """Fill the placeholders that have a value. All other braces stay as they are written, double ones too."""

    def replacement(found: re.Match[str]) -> str:
        has_value = found[0].strip("{}") in texts
        return _fill(found[0], texts) if has_value else found[0]

    return PLACEHOLDER.sub(replacement, template)


def _labelled(label: str, texts: Sequence[str]) -> Iterator[str]:
    """One text follows its label on the same line, and several make a list under it."""
    if len(texts) == 1:
        yield f"{label} {texts[0]}"
    elif texts:
        yield label
        for text in texts:
            yield _list_item("- ", text)


def _list_item(marker: str, text: str) -> str:
    indent = " " * len(marker)
    return marker + text.replace("\n", "\n" + indent)


def _short_text(value: object) -> str:
    """Write a value as text that is never blank, and visibly cut if it is long."""
    data = _as_json(value)
    if isinstance(data, list) and not any(isinstance(item, dict | list) for item in data):
        text = ", ".join(_non_blank_text(item) for item in data) or "(none)"
    else:
        text = _non_blank_text(data)
    return _truncate(text, VALUE_LENGTH)


def _step_text(value: object) -> str:
    data = _as_json(value)
    return _short_text(_to_json(data) if isinstance(data, list) else data)


def _non_blank_text(data: object) -> str:
    if data == "":
        return "(empty)"
    if isinstance(data, str) and data.strip():
        return data
    return _to_json(data)


def _truncate(text: str, length: int) -> str:
    if len(text) <= length:
        return text
    return f"{text[:length]}[… {len(text) - length:,} more characters]"


def _escaped(text: str, marks: str = "") -> str:
    """Escape, as JSON does, each of `marks`, and what could break a line, control a terminal or be hidden."""

    def escape_invisible(found: re.Match[str]) -> str:
        character = found[0]
        if unicodedata.category(character) in _INVISIBLE_CATEGORIES and character not in _JOINERS:
            return json.dumps(character)[1:-1]
        return character

    # A backslash before any other mark would not stop it in Markdown or in a shell.
    escapes = {mark: "\\" + mark if mark in '"\\' else "\\u" + mark.encode("utf-16-be").hex() for mark in marks}
    return _NOT_PRINTABLE_ASCII.sub(escape_invisible, text.translate(str.maketrans(escapes)))


def _headers(form: WireForm, values: Mapping[str, object]) -> dict[str, str]:
    """Fill in an entry's headers. A Retry-After that clients could not read is left out."""
    headers = {}
    for name, template in form.headers.items():
        text = _header(form, template, values)
        if name.lower() == "retry-after":
            placeholder = PLACEHOLDER.fullmatch(template.strip())
            text = _retry_after(values.get(placeholder["name"]) if placeholder else text)
            if not text:
                continue
        headers[name] = text
    return headers


def _retry_after(value: object) -> str:
    """Write a wait as whole seconds, or a moment as an HTTP date. Both are rounded up. Anything else gives no text."""
    if isinstance(value, datetime.timedelta):
        value = value.total_seconds()
    if isinstance(value, datetime.datetime):
        # Imported here because it is large, and most values do not need it.
        import email.utils

        try:
            value = email.utils.formatdate(math.ceil(value.timestamp()), usegmt=True)
        except (OverflowError, OSError, ValueError):
            return ""
    text = _to_text(_as_json(value)).strip()
    if _SECONDS.fullmatch(text):
        return "0" if text.startswith("-") else str(math.ceil(float(text)))
    return text if _HTTP_DATE.fullmatch(text) else ""


def _header(form: WireForm, template: str, values: Mapping[str, object]) -> str:
    """Fill in a header. The marks around a placeholder are percent-encoded in its value."""
    marks = form.escapes.get(template, {})
    texts = {}
    for _, name in PLACEHOLDER.findall(template):
        if name:
            data = _as_json(values[name])
            items = data if isinstance(data, list) else [data]
            escapes = str.maketrans({mark: _percent_encoded(mark) for mark in marks.get(name, "")})
            texts[name] = ", ".join(_to_text(item) for item in items).translate(escapes)
    return _safe_header(_fill(template, texts))


def _safe_header(text: str) -> str:
    """Return a header's value as one line of printable ASCII, in which all other characters are percent-encoded."""
    encoded = _NOT_PRINTABLE_ASCII.sub(lambda found: _percent_encoded(found[0]), text[:_HEADER_LENGTH])
    return encoded[:_HEADER_LENGTH].strip()


def _percent_encoded(character: str) -> str:
    return "".join(f"%{byte:02X}" for byte in character.encode("utf-8", "replace"))


def _evidence_block(fields: Mapping[str, Any]) -> str:
    """Write the fields as fenced JSON, one on each line, so that no value can start a line or close the fence."""
    lines = []
    for name, data in _as_json(fields).items():
        text = _to_text(data)
        if len(text) > _EVIDENCE_LENGTH:
            data = _truncate(text, _EVIDENCE_LENGTH)
        lines.append(_escaped(f"{_to_json(name)}: {_to_json(data)}"))
    body = "{" + ",\n ".join(lines) + "}"
    fence = "```"
    for backticks in _BACKTICKS.findall(body):
        if len(backticks) >= len(fence):
            fence = backticks + "`"
    return f"{fence}json\n{body}\n{fence}"


def _to_json(data: object) -> str:
    return json.dumps(data, ensure_ascii=False)


def _to_text(data: object) -> str:
    return data if isinstance(data, str) else _to_json(data)


def _as_json(value: object) -> Any:
    """Turn a refusal's value into JSON data. Reporting a refusal must not itself fail."""
    return _to_json_data(value, _simplify, _MAX_DEPTH)


def _to_json_data(value: object, simplify: Callable[[Any], object], max_depth: float = math.inf) -> Any:
    """Turn any Python value into data that every JSON encoder accepts.

    Numbers, text, bytes and containers are handled here. Any other object goes to `simplify`, which must return
    something closer to JSON.
    """

    def convert(item: object, parents: tuple[int, ...]) -> Any:
        if item is None or type(item) in (bool, int):
            return item
        if type(item) is float:
            return item if math.isfinite(item) else str(item)
        if type(item) is str:
            # Half of a surrogate pair cannot be written as UTF-8.
            return item.encode("utf-8", "backslashreplace").decode()
        if isinstance(item, bytes | bytearray):
            return item.decode("utf-8", "backslashreplace")
        if id(item) in parents or len(parents) > max_depth:
            return "[…]"
        parents = (*parents, id(item))
        if isinstance(item, Mapping):
            return {_to_text(convert(name, parents)): convert(inner, parents) for name, inner in item.items()}
        if isinstance(item, list | tuple | KeysView | ValuesView):
            return [convert(inner, parents) for inner in item]
        if isinstance(item, set | frozenset):
            return _in_fixed_order(convert(inner, parents) for inner in item)
        return convert(simplify(item), parents)

    return convert(value, ())


def _in_fixed_order(items: Iterable[Any]) -> list[Any]:
    """A set has no order of its own, and every run must give the same one. Integers sort as numbers."""
    return sorted(items, key=lambda item: (item if type(item) is int else 0, str(item)))


def _simplify(value: Any) -> object:
    """Give dates, enums, records and pydantic models their usual JSON. Any other object shows only its `str`."""
    kind = type(value)
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, datetime.date | datetime.time):
        return re.sub(r"\+00:00$", "Z", value.isoformat())
    if isinstance(value, datetime.timedelta):
        return _iso_duration(value)
    if isinstance(value, int):
        return int(value)
    if isinstance(value, float):
        return float(value)
    if hasattr(kind, "model_dump"):
        try:
            return value.model_dump(mode="json")
        except (TypeError, ValueError, RecursionError):
            return f"{value}"
    names = _field_names(kind)
    if names is None:
        return f"{value}"
    return {name: getattr(value, name) for name in names if hasattr(value, name)}


def _field_names(kind: Any) -> Iterable[str] | None:
    """Return the fields of a dataclass, an attrs class or a msgspec struct, and None for any other class."""
    if hasattr(kind, "__dataclass_fields__"):
        # Imported here because it is large, and most values do not need it.
        import dataclasses

        return [field.name for field in dataclasses.fields(kind)]
    if hasattr(kind, "__attrs_attrs__"):
        return [field.name for field in kind.__attrs_attrs__ if not field.name.startswith("_")]
    return getattr(kind, "__struct_fields__", None)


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


def _guide_ids(ids: Iterable[str | int] | str | int | None) -> list[str]:
    """Read the ids of a call of `guide`. A client may send null, one id, a code as a number, or a list as JSON text."""
    if isinstance(ids, str) and ids.lstrip().startswith("["):
        try:
            ids = json.loads(ids)
        except (ValueError, RecursionError):
            return [str(ids)]
    items = ids if isinstance(ids, Iterable) and not isinstance(ids, str) else [ids]
    return [item if isinstance(item, str) else _to_text(_as_json(item)) for item in items if item is not None]


# End of what is copied.

# What the rest of the package uses of the part above.
fill = _fill
fill_given = _fill_given
retry_after = _retry_after
guide_ids = _guide_ids
safe_header = _safe_header
structured = _structured
to_json_data = _to_json_data

# The last line of `text()`, unless catalog.yml has another.
GUIDE_POINTER = 'More: guide(["{id}"])'
# A reader takes any of these for any other, so a value between two of them may hold none.
DOUBLE_QUOTES = '"\u201c\u201d\u201e\u201f\uff02'

# MCP clients on an earlier revision may check even an error against the tool's output schema. The TypeScript SDK 1.x
# then throws, and the agent reads nothing.
_FIRST_SAFE_REVISION = "2026-07-28"
# In a result's `_meta`, this says that a client on an earlier revision would not get structured content that does harm.
BY_REVISION_KEY = "refusals/byRevision"
_POINTER_VALUE = re.compile(r"\{(?:id|url)\}")


class Refused(BaseRefused):
    """A refusal with a stable code, a message, and the evidence it carries. `str()` of it is `text()`."""

    def __init__(self, /, code: str | None, message: str, **fields: Any) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.fields = fields
        # A subclass may have its own, even as a property.
        if not hasattr(type(self), "headers"):
            vars(self).setdefault("headers", {})
        status = fields.get("status")
        is_http_error = isinstance(status, int) and 400 <= status <= 599
        self._form = WireForm(status=status if is_http_error else None)


def refusal_from(form: WireForm, values: Mapping[str, object]) -> Refused:
    """Make the refusal of an entry. `values` must have each of its placeholders and fields."""
    refused = Refused.__new__(Refused)
    refused._fill_in(form, values)
    return refused


def form_of(refused: Refused) -> WireForm:
    """Return the entry from which a refusal was made."""
    return refused._form


def without_advice(text: str, pointer: str | None = GUIDE_POINTER) -> str:
    """Return only the message, if a tool has printed all of a `Refused.text()`. Any other text stays as it is.

    `pointer` is the catalog's `guide_pointer`.
    """
    lines = text.split("\n")
    ends_with_pointer = _is_pointer(lines[-1], pointer) and len(lines) > 1
    ends_with_evidence = LABELS["fields"] in lines and set(lines[-1]) == {"`"}
    # With no pointer, the text may end in any line of advice.
    if ends_with_pointer or ends_with_evidence or not pointer:
        for index, line in enumerate(lines[1:], 1):
            if line.startswith(tuple(LABELS.values())):
                return "\n".join(lines[:index])
    if ends_with_pointer:
        return "\n".join(lines[:-1])
    return text


def _is_pointer(line: str, pointer: str | None) -> bool:
    if not pointer:
        return False
    pieces = _POINTER_VALUE.split(pointer.strip())
    return re.fullmatch(r"\S+".join(map(re.escape, pieces)), line) is not None


def sole_refusal(exception: BaseException | None) -> Refused | None:
    """Return the exception if it is a refusal, or the first refusal of an exception group that holds nothing else."""
    if isinstance(exception, BaseExceptionGroup):
        refusals = [sole_refusal(member) for member in exception.exceptions]
        if all(refusals):
            return refusals[0]
    elif isinstance(exception, Refused):
        return exception
    return None


def may_check_errors(revision: str | None) -> bool:
    """Tell whether an MCP client on this revision may check a refusal against an output schema. None is no client."""
    return revision is not None and revision < _FIRST_SAFE_REVISION


def inline(value: object) -> str:
    """Write a value for use in a sentence: on one line, never blank, and visibly cut if it is long."""
    return _escaped(_short_text(value))


def quoted(value: object) -> str:
    """Write a value as `inline` does, between double quotation marks that it cannot close."""
    text = _escaped(_short_text(value), DOUBLE_QUOTES + "\\")
    return f'"{text}"'
