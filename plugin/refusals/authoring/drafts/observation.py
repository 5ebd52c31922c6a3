"""Turns the reply to a wrong call into an `ObservedRefusal`, from which an entry can be drafted.

Each value of the call or the reply that the message repeats becomes a placeholder.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any, NamedTuple, Protocol
from urllib.parse import unquote

from msgspec import UNSET, Struct, structs

from refusals.authoring.drafts.message_templates import (
    ARGUMENT_NAME,
    UNNAMED,
    NamedValue,
    describes,
    fits,
    make_template,
    merge_templates,
    template_without_secrets,
    with_an_empty_value,
)
from refusals.catalog import graphql_documents
from refusals.catalog.executor_config import ExecutorConfig
from refusals.formats.error_bodies import ErrorBody, member_path, read_error_body
from refusals.judge.crashes import find_crash
from refusals.judge.replies import body_of, codes_of, evaluate, is_empty_reply, message_of
from refusals.model import uploads
from refusals.model.calls import Call, Cause, Reply
from refusals.redaction import Redactor
from refusals.run.session import Session
from refusals.util.json_values import parse_json, to_text
from refusals.util.urls import RequestLine
from refusals.util.xml_values import parse_xml

_JSON_RPC_INTERNAL_ERROR = -32603
# A longer text is quoted in parts with `contains`, and not as a whole with `message`.
_MAX_MESSAGE_LENGTH = 400
_MAX_MESSAGE_LINES = 3
_MAX_TEMPLATE_LENGTH = 4000
# The headers that say why a reply with no body refuses.
_TELLING_HEADERS = ("Allow", "Location", "Retry-After", "WWW-Authenticate")

_MAX_LIST_ITEMS = 100
# These members say which refusal it is, and not what it is about.
_NOT_EVIDENCE = ("code", "type", "title", "status", "detail", "message", "error", "msg")
_LEADING_DOTS = re.compile(r"^(?:\.\.?/)+")
_REQUEST_SEPARATOR = re.compile("[/? ]")


class ObservedRefusal(Struct, frozen=True, kw_only=True):
    """A refusal as the tool really gave it. `reply` and `message` are not redacted; the rest is safe to write."""

    reply: Reply
    message: str
    template: str
    # Whether `template` can be the entry's `message`. If not, parts of it can still be its `contains`.
    is_whole_message: bool
    # The codes that the executor's `code_at` or `code_regex` finds.
    codes: tuple[str, ...]
    # What the reply's JSON seems to say, whatever the executor's settings are.
    guess: ErrorBody
    # The name and the template of each header that says how long to wait, or why a reply with no words refuses.
    headers: dict[str, str] = {}

    @property
    def likeliest_code(self) -> str:
        """A code that the executor finds, or else the guessed one. It is empty if there is neither."""
        return min(self.codes, default=self.guess.code)

    def without_secrets(self, redactor: Redactor) -> "ObservedRefusal":
        """Return this refusal without the secrets that have become known since it was observed."""
        template = self.template
        if redactor.replacements_in(self.message):
            template = template_without_secrets(template, redactor)
        return structs.replace(
            self,
            template=template,
            is_whole_message=self.is_whole_message and fits(template, self.message),
            codes=_codes_without_secrets(self.codes, redactor),
            guess=_guess_without_secrets(self.guess, redactor),
            headers={name: template_without_secrets(text, redactor) for name, text in self.headers.items()},
        )

    def merged_with(self, other: "ObservedRefusal") -> "ObservedRefusal":
        """Return a refusal whose template is meant to describe both messages. It is `self` if its own does."""
        if describes(self.template, other.message):
            return self
        # Where this call sent an empty value, the other has the placeholder, inside its quotation marks.
        if any(fits(form, self.message) for form in with_an_empty_value(other.template)):
            return other
        return self._widened_to(other)

    def _widened_to(self, other: "ObservedRefusal") -> "ObservedRefusal":
        if fits(self.template, other.message):
            return self
        template = merge_templates(self.template, other.template)
        fits_both = fits(template, self.message) and fits(template, other.message)
        is_whole = self.is_whole_message and other.is_whole_message and fits_both
        return structs.replace(self, template=template, is_whole_message=is_whole)

    def with_what_varies(self, second_run: "ObservedRefusal") -> "ObservedRefusal":
        """Return this refusal with a placeholder wherever a second run of its call got other words or headers."""
        headers = {}
        for name, template in self.headers.items():
            headers[name] = merge_templates(template, second_run.headers.get(name, template))
        return structs.replace(self._widened_to(second_run), headers=headers)


class ReplySource(Protocol):
    """What is known about where a reply came from. A `Session` is one."""

    @property
    def config(self) -> ExecutorConfig: ...

    @property
    def redactor(self) -> Redactor: ...

    @property
    def saved(self) -> dict[str, Any]: ...


class _FoundMessage(NamedTuple):
    text: str
    is_whole: bool


def may_be_deliberate(reply: Reply) -> bool:
    """Tell whether an entry may declare this broken reply: a 3xx, a 5xx or an MCP error, but no crash."""
    if find_crash(reply) or reply.cause in (Cause.ENDLESS_WAIT, Cause.POLL_FAILED):
        return False
    if reply.cause in (Cause.REDIRECT, Cause.HTTP_DENIED):
        return True
    if reply.channel == "protocol":
        return reply.status != _JSON_RPC_INTERNAL_ERROR
    return reply.channel == "http" and (reply.status or 0) > 500


def observe_refusal(
    session: ReplySource,
    call: Call,
    reply: Reply,
    working_calls: Sequence[Call],
    more_values: Iterable[NamedValue] = (),
) -> ObservedRefusal:
    """Describe the refusal that a resolved call got.

    `working_calls` are similar calls that succeed. `more_values` are further texts that may vary in the message.
    """
    guess = _guess_parts(reply)
    message = _find_message(reply, session.config, guess)
    values = [
        *values_in_call(call, working_calls),
        *values_in_data(session.saved),
        *values_in_reply(reply, message.text),
        *more_values,
        *_folder_above_sandbox(session),
    ]
    # A tool may repeat a relative path as an absolute one.
    values += [NamedValue(name, _LEADING_DOTS.sub("", text)) for name, text, _ in values if _LEADING_DOTS.match(text)]
    values = [value for value in values if value.text != message.text]
    # Cut afterwards, so that no secret is cut in two.
    template = make_template(message.text, values, session.redactor)[:_MAX_TEMPLATE_LENGTH]
    return ObservedRefusal(
        reply=reply,
        message=message.text,
        template=template,
        is_whole_message=message.is_whole and fits(template, message.text),
        codes=_codes_without_secrets(codes_of(reply, session.config) or (), session.redactor),
        guess=_guess_without_secrets(guess, session.redactor),
        headers=_header_templates(reply, values, session.redactor),
    )


def _folder_above_sandbox(session: ReplySource) -> Iterator[NamedValue]:
    """A path that leaves the sandbox shows this folder. It is another in each process, so no second run shows that."""
    if isinstance(session, Session):
        yield NamedValue("folder", str(session.folder.parent))


def _guess_parts(reply: Reply) -> ErrorBody:
    """Guess from the reply's JSON or XML. In XML with no usual name for a message, it is the text with most words."""
    document = parse_xml(body_of(reply))
    if document is None:
        return read_error_body(reply.json)
    elements = list(_elements(document, "xml"))
    guesses = (read_error_body(value, path) for path, value in elements if isinstance(value, dict))
    guess = next((found for found in guesses if found.code or found.message), ErrorBody())
    texts = {path: value for path, value in elements if isinstance(value, str) and " " in value}
    if guess.message or not texts:
        return guess
    path = max(texts, key=lambda path: len(texts[path].split()))
    return structs.replace(guess, message=texts[path], message_at=path)


def _elements(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    """Yield an element and all that it holds, each after its expression. Of a list, only the first item counts."""
    if isinstance(value, list):
        value, path = value[0], f"{path}[0]"
    yield path, value
    if isinstance(value, dict):
        for name, child in value.items():
            yield from _elements(child, member_path(path, name))


def _header_templates(reply: Reply, values: Sequence[NamedValue], redactor: Redactor) -> dict[str, str]:
    """Return `Retry-After`, and the headers that stand in for the words of a reply with an empty body."""
    templates = {}
    for name in _TELLING_HEADERS:
        text = reply.headers.get(name.lower())
        if text and name == "Retry-After":
            # The wait is another on each run.
            templates[name] = "{wait}"
        elif text and is_empty_reply(reply):
            templates[name] = make_template(text, values, redactor)
    return templates


def _find_message(reply: Reply, config: ExecutorConfig, guess: ErrorBody) -> _FoundMessage:
    message = _message_or_part(reply, config, guess)
    # An MCP client shows the model the text, so words that are only in the structured content do not count.
    is_mcp = reply.channel in ("tool", "protocol")
    if is_mcp and message.text not in reply.text and not parse_json(reply.text):
        return _FoundMessage(reply.text.strip(), is_whole=False)
    return message


def _message_or_part(reply: Reply, config: ExecutorConfig, guess: ErrorBody) -> _FoundMessage:
    text = (message_of(reply, config) or "").replace("\r\n", "\n")
    if not text or isinstance(parse_json(text), dict | list) or parse_xml(text):
        # The words are inside the JSON or XML, where only `message_at` could reach them.
        return _FoundMessage(guess.message or guess.title or text or reply.text.strip(), is_whole=False)
    if len(text) <= _MAX_MESSAGE_LENGTH and text.count("\n") < _MAX_MESSAGE_LINES:
        return _FoundMessage(text, is_whole=True)
    if guess.message and guess.message in text:
        return _FoundMessage(guess.message, is_whole=False)
    return _FoundMessage(text, is_whole=False)


def _codes_without_secrets(found: Iterable[str], redactor: Redactor) -> tuple[str, ...]:
    """Return the reply's codes, or none at all if one of them would be redacted."""
    codes = sorted(found)
    if any(redactor.text(code) != code for code in codes):
        return ()
    return tuple(code for code in codes if code.strip())


def _guess_without_secrets(guess: ErrorBody, redactor: Redactor) -> ErrorBody:
    """Keep the parts of the guess that a draft uses, except those that would be redacted."""
    safe = {}
    for part in ("code", "title", "type"):
        text = getattr(guess, part)
        if redactor.data(text) == text:
            safe[part] = text
    return ErrorBody(code_key=guess.code_key, code_at=guess.code_at, message_at=guess.message_at, **safe)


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
    data = reply.json or parse_xml(body_of(reply))
    if reply.is_graphql:
        # An error's `path` has the names of fields, which are ordinary words of its message too.
        data = evaluate("json.errors[0].extensions", reply)
    if not isinstance(data, dict):
        return
    for value in values_in_data(data):
        if value.name.lower() in _NOT_EVIDENCE:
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
    if call.graphql:
        yield from values_in_data(graphql_documents.arguments_of(call))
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
        may_be_fixed = segment in working_words or not working_calls
        yield NamedValue("id", segment, may_be_a_word=may_be_fixed and len(segments) > 1)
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
                yield NamedValue("option", word.removeprefix("--"), may_be_a_word=True)
        elif index == 0:
            is_subcommand = is_in_working_call and word.isalpha()
            if not is_subcommand:
                yield NamedValue(UNNAMED, word, may_be_a_word=not working_calls)
        elif arguments[index - 1].startswith("--"):
            yield NamedValue(arguments[index - 1], word)
        else:
            yield NamedValue(UNNAMED, word)
