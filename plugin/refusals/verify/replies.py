"""Reads codes, messages and expressions out of a reply."""

import re
from functools import lru_cache
from typing import Any

import jmespath
from msgspec import structs

from refusals.calls import Reply
from refusals.catalog.model import Example, ExecutorConfig
from refusals.catalog.values import REPLY_MEMBERS
from refusals.json_values import to_text

_compiled = lru_cache(maxsize=4096)(jmespath.compile)


def evaluate(expression: str, reply: Reply) -> Any:
    """The expression's value. None where it does not apply to this reply, as with length(null)."""
    try:
        return _compiled(expression).search({member: getattr(reply, member) for member in REPLY_MEMBERS})
    except (jmespath.exceptions.JMESPathError, TypeError, ValueError):
        return None


def apply_refused_if(reply: Reply, example: Example, config: ExecutorConfig) -> Reply:
    """Turn a success into a refusal if `refused_if` is true of it. The example's expression replaces the executor's."""
    condition = example.refused_if or config.refused_if
    if reply.outcome == "ok" and condition and evaluate(condition, reply):
        return structs.replace(reply, outcome="refused")
    return reply


def codes_of(reply: Reply, config: ExecutorConfig) -> set[str] | None:
    """None if the executor does not say where codes are."""
    if not config.code_at and not config.code_regex:
        return None
    found = evaluate(config.code_at, reply) if config.code_at else reply.text
    texts = [to_text(item) for item in (found if isinstance(found, list) else [found]) if item is not None]
    if config.code_regex:
        pattern = re.compile(config.code_regex, re.MULTILINE)
        return {match[1] for text in texts for match in pattern.finditer(text) if match[1]}
    return set(texts)


def message_of(reply: Reply, config: ExecutorConfig) -> str | None:
    """None if `message_at` finds no text."""
    if config.message_at:
        found = evaluate(config.message_at, reply)
        found = found[0] if isinstance(found, list) and len(found) == 1 else found
        return found.strip() if isinstance(found, str) else None
    for member in ("detail", "message") if isinstance(reply.json, dict) else ():
        if isinstance(found := reply.json.get(member), str):
            return found.strip()
    return reply.text.strip()


def describe_reply(reply: Reply) -> str:
    """A reply for a diagnostic."""
    label = {"http": "HTTP", "protocol": "JSON-RPC error"}.get(
        reply.channel or "", "status" if reply.stdout is None else "exit"
    )
    head = f"{label} {reply.status}\n" if reply.status is not None else ""
    return head + (reply.text or ("" if reply.json is None else to_text(reply.json)))
