"""Collects the values of a call and its reply that a message may repeat. Each can become a placeholder."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

from msgspec import UNSET

from refusals.authoring.drafts.message_templates import ARGUMENT_NAME, UNNAMED, NamedValue
from refusals.model import uploads
from refusals.model.calls import Call, Reply
from refusals.util.json_values import parse_json, to_text
from refusals.util.urls import RequestLine

_MAX_LIST_ITEMS = 100
# These members say which refusal it is, and not what it is about.
_NOT_EVIDENCE = ("code", "type", "title", "status", "detail", "message", "error", "msg")
_REQUEST_SEPARATOR = re.compile("[/? ]")


def values_in_data(data: Any, name: str = UNNAMED) -> Iterator[NamedValue]:
    """Yield each text and number in JSON data, named by its key. A list is also yielded whole, joined by commas."""
    if isinstance(data, dict):
        for key, item in data.items():
            yield from values_in_data(item, key)
    elif isinstance(data, list | tuple):
        if len(data) > 1 and all(isinstance(item, str | int) for item in data):
            yield NamedValue(name, ", ".join(map(to_text, data)))
        for item in data[:_MAX_LIST_ITEMS]:
            yield from values_in_data(item, name)
    elif data is not None and data is not UNSET and not isinstance(data, bool):
        yield NamedValue(name, to_text(data))


def values_in_reply(reply: Reply, message: str) -> Iterator[NamedValue]:
    """Yield the members of the reply that are evidence, such as the current version or the legal names."""
    if not isinstance(reply.json, dict):
        return
    for value in values_in_data(reply.json):
        if value.name in _NOT_EVIDENCE:
            continue
        # A member that is a sentence is part of the tool's words, and one that is a word or a list is evidence.
        is_sentence = " " in value.text.replace(", ", ",")
        if not is_sentence or f'"{value.text}"' in message:
            yield value


def values_in_call(call: Call, working_calls: Sequence[Call]) -> Iterator[NamedValue]:
    """Yield what the caller chose in a resolved call.

    The fixed words of a route or a command are the tool's, and not the caller's. `working_calls` show which they are.
    """
    legal_names = _argument_names(working_calls)
    for data in (call.args, call.json, parse_json(call.body or ""), call.query, call.form):
        yield from values_in_data(data)
        if isinstance(data, dict) and legal_names:
            for key in data:
                if key not in legal_names:
                    yield NamedValue(ARGUMENT_NAME, key)
    for field, value in uploads.parts_of(call):
        if isinstance(value, str):
            yield NamedValue(field, value)
        else:
            path = PurePosixPath(uploads.name_of(value))
            yield NamedValue(field, path.name)
            yield NamedValue("extension", path.suffix.removeprefix("."))
    for name, text in call.headers.items():
        if text:
            yield NamedValue(name.lower(), text)
    yield from values_in_data(call.resource, "uri")
    if call.request:
        yield from _values_in_request(RequestLine.parse(call.request), working_calls)
    if call.run:
        yield from _values_in_command(call.run[1:], working_calls)


def _argument_names(calls: Sequence[Call]) -> set[str]:
    names: set[str] = set()
    for call in calls:
        for data in (call.args, call.json, call.query):
            if isinstance(data, dict):
                names.update(data)
    return names


def _values_in_request(line: RequestLine, working_calls: Sequence[Call]) -> Iterator[NamedValue]:
    for name, text in line.parameters:
        yield NamedValue(name, text)
    working_words = set()
    for working in working_calls:
        working_words.update(_REQUEST_SEPARATOR.split(working.request or ""))
    # The first segment names the collection. In a path such as /users/ann, the only other one is an id.
    segments = unquote(line.address).strip("/").split("/")[1:]
    for segment in segments:
        is_fixed_word = segment.isalpha() and segment in working_words
        if not is_fixed_word or len(segments) == 1:
            yield NamedValue("id", segment)
    yield NamedValue("path", line.address)


def _values_in_command(arguments: Sequence[str], working_calls: Sequence[Call]) -> Iterator[NamedValue]:
    for index, word in enumerate(arguments):
        is_in_working_call = any(word in (working.run or "") for working in working_calls)
        if word.startswith("-"):
            flag, equals, value = word.partition("=")
            if equals:
                yield NamedValue(flag, value)
            elif not is_in_working_call:
                yield NamedValue("option", word)
        elif index == 0:
            is_subcommand = is_in_working_call and word.isalpha()
            if not is_subcommand:
                yield NamedValue(UNNAMED, word)
        elif arguments[index - 1].startswith("--"):
            yield NamedValue(arguments[index - 1], word)
        else:
            yield NamedValue(UNNAMED, word)
