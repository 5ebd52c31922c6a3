"""Finds the values in a request that an earlier reply gave out, such as an id, an ETag, a cookie or a CSRF token."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from refusals.authoring.importing.traffic.pairing import REACH
from refusals.authoring.importing.traffic.recorded_calls import RecordedCall
from refusals.formats.error_bodies import member_path
from refusals.judge.replies import evaluate
from refusals.model.calls import Reply
from refusals.model.uploads import text_fields
from refusals.util.json_values import members, to_json
from refusals.util.xml_values import parse_xml

# Such a text is not in a reply by chance.
_DISTINCTIVE = re.compile(r"(?=.*\d)\S{8,}|\S{20,}")
_ID_NAME = re.compile(
    r"(?i:(?:^|[_-])(?:id|uid|uuid|pk|number|version|revision|rev|etag)s?$)|(?<=[a-z])(?:Id|Uid|ID)s?$"
)
_VERSION_NAMES = ("version", "revision", "rev", "etag")
_CONDITIONS = ("if-match", "if-none-match")
_HTML_TAG = re.compile(r"<(?:input|meta)\b[^<>]*>")
_NAME_ATTRIBUTE = re.compile(r'\bname="(?P<name>[\w.-]+)"')
# The name of a value that is a part of the path.
IN_PATH = "/"


class SentValue(NamedTuple):
    """A text or a whole number in a request, under the name of its member, parameter or header."""

    name: str
    text: str


class Source(NamedTuple):
    """Where a value came from: a call, the expression that finds it in the reply, and a name for its variable."""

    call: RecordedCall
    expression: str
    name: str


def sent_values(call: RecordedCall) -> Iterator[SentValue]:
    """Yield the values of a request, except for its cookies."""
    step = call.step
    for segment in call.segments[1:]:
        yield SentValue(IN_PATH, segment)
    for name, value in (*members([step.query, step.form, step.json]), *text_fields(step)):
        for item in value if isinstance(value, list | tuple) else [value]:
            if type(item) in (str, int):
                yield SentValue(name, str(item))
    for name, value in step.headers.items():
        if value and name.lower() not in ("cookie", "content-type", "accept"):
            # The first word of `Bearer abc` is no part of the value.
            yield SentValue(name, value.rpartition(" ")[2])


def sent_cookies(call: RecordedCall) -> dict[str, str]:
    """Return the name and the value of each cookie of a request."""
    cookies = {}
    for pair in (call.entry.header("cookie") or "").split(";"):
        name, equals, value = pair.strip().partition("=")
        if equals:
            cookies[name] = value
    return cookies


class Sources:
    """Looks for the replies that gave out values, and remembers what it has found."""

    def __init__(self, calls: Sequence[RecordedCall]) -> None:
        self._calls = calls
        self._found: dict[tuple[int, SentValue], Source | None] = {}

    def of_value(self, call: RecordedCall, value: SentValue, before: RecordedCall | None) -> Source | None:
        """Return the source of a value that the call sends. Of the refused calls, only `before` can be one."""
        key = (call.index, value)
        if key not in self._found:
            self._found[key] = self._search(call, value)
        source = self._found[key]
        if source is None or source.call is before or not source.call.is_refused:
            return source
        # A form that comes back with an error has a new token. The form that was first fetched has one too.
        for earlier in reversed(self._earlier(source.call)):
            is_same_page = not earlier.is_refused and earlier.segments == source.call.segments
            if is_same_page and evaluate(source.expression, earlier.reply):
                return source._replace(call=earlier)
        return None

    def of_cookie(self, call: RecordedCall, name: str, value: str) -> Source | None:
        """Return the last accepted call that set a cookie to this value."""
        if not re.fullmatch(r"[\w.-]+", name):
            return None
        for earlier in reversed(self._earlier(call)):
            if not earlier.is_refused and f"{name}={value}" in earlier.answer.reply_headers.get("set-cookie", ""):
                return Source(earlier, _cookie_expression(name), name)
        return None

    def _earlier(self, call: RecordedCall) -> Sequence[RecordedCall]:
        return self._calls[max(0, call.index - REACH) : call.index]

    def _search(self, call: RecordedCall, value: SentValue) -> Source | None:
        if not value.text:
            return None
        if _DISTINCTIVE.fullmatch(value.text):
            # Several tests may be given the same value, such as a hash.
            earlier = self._earlier(call)
            of_test = [other for other in earlier if other.test == call.test]
            source = _first_to_give(earlier, value.text)
            return source and (_first_to_give(of_test, value.text) or source)
        if value.name.lower() in _CONDITIONS or value.name == IN_PATH or _ID_NAME.search(value.name):
            return self._last_to_give(call, value)
        return None

    def _last_to_give(self, call: RecordedCall, value: SentValue) -> Source | None:
        """A short value such as 1 is in many replies, so the name and the path must fit too."""
        is_version = value.name.lower() in (*_CONDITIONS, *_VERSION_NAMES)
        for earlier in reversed(self._earlier(call)):
            if earlier.is_refused or not _may_give(earlier, value.text):
                continue
            if is_version:
                is_related = _describes(earlier, call)
            else:
                is_related = earlier.is_write and _creates(earlier, call, value)
            if not is_related or _sends_as_id(earlier, value.text):
                continue
            for name, expression in _places_of(value.text, earlier.reply):
                names_a_version = name.lower() in _VERSION_NAMES
                if _ID_NAME.search(name) and names_a_version == is_version:
                    return Source(earlier, expression, name)
        return None


def _first_to_give(calls: Sequence[RecordedCall], text: str) -> Source | None:
    for call in calls:
        if call.sends(text):
            # The client chose this value, and replies only repeat it.
            return None
        if _may_give(call, text):
            for name, expression in _places_of(text, call.reply):
                return Source(call, expression, name)
    return None


def _sends_as_id(call: RecordedCall, text: str) -> bool:
    """Tell whether the client chose the id, so that it is the same on each run."""
    return any(sent.text == text and _ID_NAME.search(sent.name) for sent in sent_values(call))


def _describes(earlier: RecordedCall, call: RecordedCall) -> bool:
    """Tell whether `earlier` read, changed or created the thing that `call` goes to."""
    length = len(earlier.segments)
    if call.segments[:length] != earlier.segments:
        return False
    rest = call.segments[length:]
    # A path that is longer by a word, as in `/notes/1/publish`, is an action on the same thing.
    if not rest or (length > 1 and rest[0].isalpha()):
        return True
    return earlier.is_write and any(_places_of(rest[0], earlier.reply))


def _creates(earlier: RecordedCall, call: RecordedCall, value: SentValue) -> bool:
    """Tell whether `earlier` went to the value's collection: `/users`, for `/users/1` and for `user_id`."""
    collection = earlier.segments[-1:]
    if not collection:
        return False
    if value.name == IN_PATH:
        position = call.segments.index(value.text, 1)
        return call.segments[position - 1 : position] == collection
    noun = _ID_NAME.sub("", value.name).lower()
    return bool(noun) and collection[0].lower().startswith(noun.removesuffix("y"))


def _may_give(call: RecordedCall, text: str) -> bool:
    """Tell quickly, with no parsing, whether the reply may hold the text."""
    body = call.answer.reply_body
    if text.encode() in body or to_json(text)[1:-1].encode() in body:
        return True
    return any(text in value for value in call.answer.reply_headers.values())


def _places_of(text: str, reply: Reply) -> Iterator[tuple[str, str]]:
    """Yield a name and an expression for each place in the reply that has exactly this text."""
    for name, expression in _possible_places(text, reply):
        found = evaluate(expression, reply)
        if type(found) in (str, int) and str(found) == text:
            yield name, expression


def _possible_places(text: str, reply: Reply) -> Iterator[tuple[str, str]]:
    yield from _places_in_json(text, reply.json, "json", "value")
    yield from _places_in_json(text, parse_xml(reply.text), "xml", "value")
    for name, value in reply.headers.items():
        if text in value:
            yield name, member_path("headers", name)
    yield "id", "regex(headers.location, '([^/]+)/?$')"
    for cookie in re.findall(r"(?m)^([\w.-]+)=", reply.headers.get("set-cookie", "")):
        yield cookie, _cookie_expression(cookie)
    for tag in _HTML_TAG.findall(reply.text):
        named = _NAME_ATTRIBUTE.search(tag)
        if named and text in tag:
            attribute = "content" if tag.startswith("<meta") else "value"
            yield named["name"], f"regex(text, '{named[0]}[^>]*{attribute}=\"([^\"]+)')"
            yield named["name"], f'regex(text, \'{attribute}="([^"]+)"[^>]*{named[0]}\')'


def _cookie_expression(name: str) -> str:
    return f"regex(headers.\"set-cookie\", '(?m)^{name}=([^;\\n]*)')"


def _places_in_json(text: str, value: Any, path: str, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        # An object's own id comes ahead of the id of something inside it.
        for key in sorted(value, key=lambda key: isinstance(value[key], dict | list)):
            yield from _places_in_json(text, value[key], member_path(path, key), key)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _places_in_json(text, item, f"{path}[{index}]", name)
    elif str(value) == text:
        yield name, path
