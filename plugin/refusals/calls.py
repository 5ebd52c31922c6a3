"""Steps and replies: what is sent to a tool, and what comes back."""

import json
import shlex
from typing import Annotated, Any, Literal, TypeVar

from msgspec import UNSET, Meta, Struct

from refusals import limits
from refusals.diagnostics import NOWHERE, Location

T = TypeVar("T")

# `extra` tells the catalog reader how a value may be written and what to check it for.
Many = Annotated[tuple[T, ...], Meta(extra={"many": True})]
Words = Annotated[str, Meta(extra={"check": "words"})]
Expression = Annotated[str, Meta(extra={"check": "expression"})]
Command = Annotated[str | tuple[str, ...], Meta(extra={"check": "command"})]
Files = Annotated[
    dict[str, str], Meta(description="Name to text, written into the example's folder first.", extra={"check": "files"})
]
Parameters = dict[str, str | tuple[str, ...] | None]

CALL_KINDS = ("tool", "method", "resource", "request", "run")


class Call(Struct, frozen=True, kw_only=True):
    """One thing to send. Exactly one of `tool`, `method`, `resource`, `request` and `run` is set."""

    tool: Annotated[Words | None, Meta(description="The tool to call.")] = None
    method: Annotated[Words | None, Meta(description="An MCP method, such as tools/list.")] = None
    resource: Annotated[Words | None, Meta(description="The URI of an MCP resource to read.")] = None
    request: Annotated[
        str | None, Meta(description="An HTTP method and a path: POST /docs.", extra={"check": "request"})
    ] = None
    run: Annotated[Command | None, Meta(description="A local command, run with no shell. A list is argv.")] = None
    args: Annotated[
        dict[str, Any] | list[Any] | str,
        Meta(description="The arguments. A list is positional.", extra={"check": "args"}),
    ] = {}
    headers: Annotated[dict[str, str | None], Meta(description="HTTP headers. One set to null is left out.")] = {}
    query: Annotated[Parameters, Meta(description="The query string's parameters.")] = {}
    json: Annotated[Any, Meta(description="A JSON request body.")] = UNSET
    form: Annotated[Parameters | None, Meta(description="A URL-encoded request body.")] = None
    body: Annotated[str | None, Meta(description="A request body, sent as written.")] = None
    stdin: Annotated[str | None, Meta(description="The command's standard input.")] = None

    @property
    def kind(self) -> str | None:
        """Which of `CALL_KINDS` this is. None for a step that only writes files."""
        return next((kind for kind in CALL_KINDS if getattr(self, kind) is not None), None)


class Expect(Struct, frozen=True, kw_only=True):
    """What must be true of a reply."""

    contains: Annotated[Many[Words], Meta(description="Text that the reply's text must hold.")] = ()
    lacks: Annotated[Many[Words], Meta(description="Text that the reply's text must not hold.")] = ()
    status: Annotated[int | None, Meta(description="The HTTP status, exit code or JSON-RPC error code.")] = None
    that: Annotated[Expression | None, Meta(description="An expression that must be true.")] = None
    json: Annotated[
        Any, Meta(description="The reply's JSON. Objects may have more members; lists match in length and order.")
    ] = UNSET
    where: Location = NOWHERE


class Step(Call, frozen=True, kw_only=True):
    """A call, with what to write before it and what to check and keep after it."""

    files: Files = {}
    save: Annotated[dict[str, Expression], Meta(description="Variable to expression over the reply.")] = {}
    expect: Annotated[Expect | None, Meta(description="What must be true of the reply.")] = None
    repeat: Annotated[int, Meta(ge=1, description="How many times to send it.", extra={"limit": limits.REPEAT})] = 1
    note: Annotated[str | None, Meta(description="A sentence for the page.")] = None
    where: Location = NOWHERE


class Reply(Struct, frozen=True, omit_defaults=True):
    """What came back. `reason` says why a call is broken; `channel` is set by the HTTP and MCP executors."""

    outcome: Literal["ok", "refused", "broken"]
    text: str = ""
    json: Any = None
    status: int | None = None
    headers: dict[str, str] = {}
    stdout: str | None = None
    stderr: str | None = None
    reason: str | None = None
    channel: Literal["http", "tool", "protocol"] | None = None


def as_data(value: Any) -> Any:
    """A model as JSON data, without its defaults and its place in a file."""
    if isinstance(value, Struct):
        names, defaults = value.__struct_fields__, _defaults(type(value))
        pairs = ((name, getattr(value, name)) for name in names if name != "where")
        return {name: as_data(item) for name, item in pairs if name not in defaults or item != defaults[name]}
    if isinstance(value, dict):
        return {key: as_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_data(item) for item in value]
    return value


_DEFAULTS: dict[type, dict[str, Any]] = {}


def _defaults(model: type[Struct]) -> dict[str, Any]:
    if model not in _DEFAULTS:
        from msgspec import NODEFAULT, structs

        _DEFAULTS[model] = {
            field.name: field.default if field.default_factory is NODEFAULT else field.default_factory()
            for field in structs.fields(model)
        }
    return _DEFAULTS[model]


def to_text(value: Any) -> str:
    """Text as it is, and any other value as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def parse_json(text: str) -> Any:
    """The value that `text` holds, or None if it is not JSON or is nested past the limit."""
    try:
        value = json.loads(text.removeprefix("\ufeff"), parse_constant=str, parse_float=_finite)
    except (ValueError, RecursionError):
        return None
    return None if too_deep(value) else value


def _finite(text: str) -> float | str:
    number = float(text)
    return text if abs(number) == float("inf") else number


def too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(limits.DEPTH * 2):
        containers = [
            item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list)
        ]
        if not containers:
            return False
        level = [item for container in containers for item in container]
    return True


def describe_call(call: Call) -> str:
    """A call in a line or a few, for a diagnostic."""
    if call.run is not None:
        return call.run if isinstance(call.run, str) else shlex.join(call.run)
    if call.request is not None:
        lines = [call.request, *(f"{name}: {value}" for name, value in call.headers.items() if value is not None)]
        lines += [f"{name} {to_text(value)}" for name, value in (("query", call.query), ("form", call.form)) if value]
        lines += [] if call.json is UNSET else [json.dumps(call.json, ensure_ascii=False)]
        return "\n".join([*lines, call.body] if call.body else lines)
    name = call.tool or call.method or call.resource or ""
    return f"{name} {to_text(call.args)}" if call.args else name
