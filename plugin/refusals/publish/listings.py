"""Calls and replies as they are shown, in pages and in twins."""

import json
from http import HTTPStatus
from typing import Any, Literal
from urllib.parse import quote

from msgspec import UNSET, Struct

from refusals.calls import Call, Reply
from refusals.catalog import variables
from refusals.diagnostics import shortened, visible
from refusals.json_values import parse_json
from refusals.publish import shell

_LINES, _CHARACTERS = 120, 6000
_DIFF_LINES = 2400


class Listing(Struct, frozen=True):
    """A block of code: `text`, followed by `data` as JSON if there is any."""

    language: Literal["text", "json", "http", "sh"]
    text: str = ""
    data: Any = UNSET

    @property
    def compact(self) -> str:
        return self.text + ("" if self.data is UNSET else json.dumps(self.data, ensure_ascii=False))


def readable(text: str) -> str:
    """What a tool or a file says, with control characters spelt out and a mark where a long text is cut."""
    return visible(shortened(text.replace("\r\n", "\n").rstrip("\n"), _LINES, _CHARACTERS))


def _as_written(value: Any) -> Any:
    return variables.fill(value, lambda reference: f"${{{reference}}}", typed=False)


def of_call(call: Call) -> Listing:
    if call.run is not None:
        return Listing("sh", shell.command(call))
    if call.request is None:
        name = _as_written(call.tool or call.method or f"resources/read {call.resource}")
        return Listing("text", f"{name} ", _as_written(call.args)) if call.args else Listing("text", name)
    line = _as_written(call.request.strip())
    if query := _encoded(call.query):
        line += ("&" if "?" in line else "?") + query
    headers = (f"{name}: {_as_written(value)}" for name, value in call.headers.items() if value is not None)
    head = "\n".join([line, *headers])
    if call.json is not UNSET:
        return Listing("http", f"{head}\n\n", _as_written(call.json))
    body = _encoded(call.form) or _as_written(call.body)
    return Listing("http", f"{head}\n\n{body}" if body else head)


def _encoded(parameters: Any) -> str:
    pairs = shell.pairs(parameters)
    return "&".join(f"{quote(name, '[]')}={quote(_as_written(value), '${}/:,@*')}" for name, value in pairs)


def of_reply(reply: Reply) -> list[Listing]:
    """What was said, and then its structured data where that is something else."""
    telling = (pair for pair in reply.headers.items() if pair != ("content-type", "application/json"))
    head = "".join(f"{name}: {value}\n" for name, value in telling)
    head += "\n" if head else ""
    if isinstance(reply.json, dict | list) and (not reply.text or parse_json(reply.text) == reply.json):
        return [Listing("text" if head else "json", head, reply.json)]
    said = [Listing("text", head + reply.text)] if (head + reply.text).strip() else []
    # A command's JSON is its output parsed, and the MCP SDK wraps plain text as {"result": text}.
    if reply.json and reply.stdout is None and reply.json not in (reply.text, {"result": reply.text}):
        return [*said, Listing("json", "", reply.json)] if isinstance(reply.json, dict | list) else said
    return said


def status_of(reply: Reply) -> str:
    """Such as "412 Precondition Failed" or "exit 1". Empty where the reply has no status."""
    if reply.status is None:
        return "isError" if reply.channel == "tool" and reply.outcome == "refused" else ""
    if reply.channel == "protocol":
        return f"JSON-RPC error {reply.status}"
    if reply.channel == "http":
        return http_status(reply.status)
    return f"exit {reply.status}" if reply.stdout is not None or reply.stderr is not None else f"status {reply.status}"


# Python 3.13 renamed these, and a site's bytes should not depend on the interpreter.
_PHRASES = {status.value: status.phrase for status in HTTPStatus} | {
    413: "Content Too Large",
    414: "URI Too Long",
    416: "Range Not Satisfiable",
    422: "Unprocessable Content",
}


def http_status(status: int) -> str:
    return f"{status} {_PHRASES.get(status, '')}".strip()


def file_diff(old: str, new: str) -> list[tuple[str, str]]:
    """Each line with its sign: `-`, `+`, a space, or `@` for lines left out. Empty if a diff would say nothing."""
    from difflib import unified_diff  # Most twins have no diff, and `guide` counts milliseconds.

    before, after = (visible(text.replace("\r\n", "\n")).removesuffix("\n").split("\n") for text in (old, new))
    if max(len(before), len(after)) > _DIFF_LINES:
        return []
    lines = list(unified_diff(before, after, lineterm=""))[3:]
    return [(line[0], "" if line[0] == "@" else line[1:]) for line in lines]
