"""Reads a reply: the value of an expression, its codes, its message, and its text as a person reads it."""

import re
import zlib
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

from msgspec import structs

from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.expressions import REPLY_MEMBERS, reads_xml
from refusals.model.calls import Cause, Reply, Step, describe_call
from refusals.model.diagnostics import Details
from refusals.util.json_values import parse_json, strings_in, to_json, to_text
from refusals.util.terminal_text import plain_text
from refusals.util.xml_values import parse_xml

_DUMP_LINES_AT_EACH_END = 8

# Rich and Typer draw a box around an error.
_BOX_AND_SPACE = " \t\u2502\u2503\u2551"
# A line that ends sooner was not ended for want of room.
_NARROWEST_WRAP = 40


def evaluate(expression: str, reply: Reply) -> Any:
    """Return the expression's value. It is None where it does not apply to this reply, as with length(null)."""
    # Imported here because many commands evaluate nothing.
    import jmespath

    from refusals.catalog.expression_functions import OPTIONS

    members = {member: getattr(reply, member) for member in REPLY_MEMBERS if member != "xml"}
    if reads_xml(expression):
        members["xml"] = parse_xml(body_of(reply))
    try:
        return jmespath.search(expression, members, OPTIONS)
    except (jmespath.exceptions.JMESPathError, TypeError, ValueError):
        return None


def body_of(reply: Reply) -> str:
    """Return the text that may be a document: a command's standard output, or the text of any other reply."""
    return reply.text if reply.stdout is None else reply.stdout


def config_for(reply: Reply, config: ExecutorConfig) -> ExecutorConfig:
    """Return the executor with GraphQL's own places as its defaults, if the reply has GraphQL errors."""
    if not (reply.is_graphql and top_level_member(reply, "errors")):
        return config
    code_at = config.code_at or (None if config.code_regex else "json.errors[].extensions.code")
    return structs.replace(config, code_at=code_at, message_at=config.message_at or "json.errors[0].message")


def saved_value(expression: str, reply: Reply) -> Any:
    """Return what a step's `save` keeps for an expression."""
    value = evaluate(expression, reply)
    if expression in ("stdout", "stderr", "text") and value is not None:
        # A command ends its output with a line feed, which a shell's $(…) would drop too.
        return value.rstrip("\r\n")
    return value


def top_level_member(reply: Reply, name: str) -> Any:
    """Return a member of the reply's JSON object, or None."""
    return reply.json.get(name) if isinstance(reply.json, dict) else None


def codes_of(reply: Reply, config: ExecutorConfig) -> set[str] | None:
    """Return the codes in a reply, or None if the executor has neither `code_at` nor `code_regex`."""
    config = config_for(reply, config)
    if not config.code_at and not config.code_regex:
        return None
    found = evaluate(config.code_at, reply) if config.code_at else reply.text
    if not isinstance(found, list):
        found = [found]
    texts = [to_text(item) for item in found if item is not None]
    if not config.code_regex:
        return set(texts)
    # A regex may also have been written for the colour codes.
    return _find_codes(config.code_regex, map(plain_text, texts)) or _find_codes(config.code_regex, texts)


def _find_codes(pattern: str, texts: Iterable[str]) -> set[str]:
    codes: set[str] = set()
    for text in texts:
        codes.update(match[1] for match in re.finditer(pattern, text, re.MULTILINE) if match[1])
    return codes


def message_of(reply: Reply, config: ExecutorConfig) -> str | None:
    """Return the reply's message: what `message_at` finds, else json.detail, json.message or the whole text.

    It is None if `message_at` finds no text.
    """
    config = config_for(reply, config)
    if config.message_at:
        found = evaluate(config.message_at, reply)
        if isinstance(found, list) and len(found) == 1:
            found = found[0]
        return found.strip() if isinstance(found, str) else None
    for member in ("detail", "message"):
        found = top_level_member(reply, member)
        if isinstance(found, str):
            return found.strip()
    return reply.text.strip()


def describe_reply(reply: Reply) -> str:
    """Write a reply for a diagnostic: a line with its status, then its text."""
    body = plain_text(reply.text)
    if reply.binary and reply.outcome != "refused":
        # Two replies of the same size may differ.
        body = f"{reply.binary}, checksum {zlib.crc32(reply.text.encode(errors='replace')):08x}"
    if reply.cause is Cause.CRASH_DUMP:
        body = _both_ends(body)
    if not body and reply.json is not None:
        body = to_text(reply.json)
    if reply.status is None:
        return body
    return f"{_status_label(reply)} {reply.status}\n{body}"


def _both_ends(dump: str) -> str:
    """Leave out the middle of a long dump. Python names the exception at its end, and other languages at its start."""
    lines = dump.rstrip().split("\n")
    left_out = len(lines) - 2 * _DUMP_LINES_AT_EACH_END
    if left_out < 2:
        return dump
    return "\n".join([*lines[:_DUMP_LINES_AT_EACH_END], f"[… {left_out:,} lines]", *lines[-_DUMP_LINES_AT_EACH_END:]])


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
    # A Python exception has its words in the text, and may have no attributes.
    has_own_text = bool(reply.text.strip()) and parse_json(reply.text) is None
    if reply.json is None or has_stderr or has_own_text:
        return reply.text.strip() in ("", "null")
    return _is_empty(reply.json)


def _is_empty(value: Any) -> bool:
    if isinstance(value, dict):
        return all(_is_empty(member) for member in value.values())
    return value is None or value in ("", [])


def exchange_details(step: Step, reply: Reply) -> Details:
    """Return the call and its reply as a diagnostic shows them."""
    call = ("call", describe_call(step))
    if reply.first_reply:
        return call, ("first reply", describe_reply(reply.first_reply)), ("last reply", describe_reply(reply))
    reply_text = describe_reply(reply)
    if reply.reason and not reply_text:
        # No reply came at all, which is not the same as an empty one.
        return (call,)
    return call, ("reply", reply_text)


def _readable_forms(reply: Reply) -> Iterator[str]:
    """Yield the reply's text as it came, and then each other form that it can be read in."""
    yield reply.text
    plain = plain_text(reply.text)
    if plain != reply.text:
        yield plain
    yield from unwrapped_forms(plain)
    if "&" in plain:
        yield from strings_in(parse_xml(body_of(reply)))
    if "\\" not in plain:
        return
    for part in (plain, plain_text(reply.stdout or ""), plain_text(reply.stderr or "")):
        # A tool may write one JSON document, or one on each line.
        for document in dict.fromkeys([part, *part.split("\n")]):
            yield from _unescaped(document)


def unwrapped_forms(text: str) -> Iterator[str]:
    """Yield the text with the lines joined that a tool has wrapped to a terminal's width, if there are any."""
    lines = [line.strip(_BOX_AND_SPACE) for line in text.split("\n")]
    # A line may have been broken after a hyphen, or the hyphen may end its word.
    for after_hyphen in ("", " ") if "-\n" in "\n".join(lines) else (" ",):
        pieces = lines[:1]
        for previous, line in pairwise(lines):
            next_word = line.partition(" ")[0]
            if not previous or not line or len(previous) + len(next_word) < _NARROWEST_WRAP:
                pieces.append("\n")
            else:
                pieces.append(after_hyphen if previous.endswith("-") else " ")
            pieces.append(line)
        unwrapped = "".join(pieces)
        if unwrapped.count("\n") < text.count("\n"):
            yield unwrapped


def _unescaped(text: str) -> Iterator[str]:
    data = parse_json(text) if "\\" in text else None
    if data is None:
        return
    # This form is for a quote that spans a member's name and its value.
    yield to_json(data)
    yield to_json(data, separators=(",", ":"))
    for value in strings_in(data):
        yield plain_text(value)


def says(reply: Reply, words: str) -> bool:
    """Tell whether the reply's text contains the words, in any of its readable forms."""
    return any(words in form for form in _readable_forms(reply))
