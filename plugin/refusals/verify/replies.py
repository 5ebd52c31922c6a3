"""Reads a reply: its outcome for an entry, its codes, its message, and the value of an expression."""

import re
from functools import lru_cache
from typing import Any

import jmespath
from msgspec import structs

from refusals.calls import Reply
from refusals.catalog.model import Example, ExecutorConfig, Refusal
from refusals.catalog.values import REPLY_MEMBERS
from refusals.json_values import to_text

_compile_expression = lru_cache(maxsize=4096)(jmespath.compile)


def evaluate(expression: str, reply: Reply) -> Any:
    """Return the expression's value. It is None where it does not apply to this reply, as with length(null)."""
    reply_members = {member: getattr(reply, member) for member in REPLY_MEMBERS}
    try:
        return _compile_expression(expression).search(reply_members)
    except (jmespath.exceptions.JMESPathError, TypeError, ValueError):
        return None


def as_documented(reply: Reply, entry: Refusal) -> Reply:
    """Turn a broken reply into a refusal if the entry says that it is one: a 5xx or a JSON-RPC error."""
    if reply.outcome != "broken":
        return reply
    is_server_error = reply.channel == "http" and reply.status is not None and reply.status >= 500
    is_stated_status = is_server_error and reply.status == entry.status
    is_stated_channel = reply.channel == "protocol" and entry.channel == "protocol"
    if is_stated_status or is_stated_channel:
        return structs.replace(reply, outcome="refused", reason=None, cause=None)
    return reply


def apply_refused_if(reply: Reply, example: Example, config: ExecutorConfig) -> Reply:
    """Turn a success into a refusal if `refused_if` is true of it. The example's expression replaces the executor's."""
    condition = example.refused_if or config.refused_if
    if reply.outcome == "ok" and condition and evaluate(condition, reply):
        return structs.replace(reply, outcome="refused")
    return reply


def codes_of(reply: Reply, config: ExecutorConfig) -> set[str] | None:
    """Return the codes in a reply, or None if the executor has neither `code_at` nor `code_regex`."""
    if not config.code_at and not config.code_regex:
        return None
    found = evaluate(config.code_at, reply) if config.code_at else reply.text
    if not isinstance(found, list):
        found = [found]
    texts = [to_text(item) for item in found if item is not None]
    if not config.code_regex:
        return set(texts)
    codes: set[str] = set()
    for text in texts:
        matches = re.finditer(config.code_regex, text, re.MULTILINE)
        codes.update(match[1] for match in matches if match[1])
    return codes


def message_of(reply: Reply, config: ExecutorConfig) -> str | None:
    """Return the reply's message: what `message_at` finds, else json.detail, json.message or the whole text.

    It is None if `message_at` finds no text.
    """
    if config.message_at:
        found = evaluate(config.message_at, reply)
        if isinstance(found, list) and len(found) == 1:
            found = found[0]
        return found.strip() if isinstance(found, str) else None
    if isinstance(reply.json, dict):
        for member in ("detail", "message"):
            found = reply.json.get(member)
            if isinstance(found, str):
                return found.strip()
    return reply.text.strip()


def describe_reply(reply: Reply) -> str:
    """Write a reply for a diagnostic: a line with its status, then its text."""
    body = reply.text
    if not body and reply.json is not None:
        body = to_text(reply.json)
    if reply.status is None:
        return body
    return f"{_status_label(reply)} {reply.status}\n{body}"


def _status_label(reply: Reply) -> str:
    if reply.channel == "http":
        return "HTTP"
    if reply.channel == "protocol":
        return "JSON-RPC error"
    if reply.stdout is not None:
        return "exit"
    return "status"


def is_empty_reply(reply: Reply) -> bool:
    """Tell whether a reply has no content: no text, or JSON that holds only empty values."""
    has_stderr = bool((reply.stderr or "").strip())
    if reply.json is None or has_stderr:
        return reply.text.strip() in ("", "null")
    return _is_empty(reply.json)


def _is_empty(value: Any) -> bool:
    if isinstance(value, dict):
        return all(_is_empty(member) for member in value.values())
    return value is None or value in ("", [])
