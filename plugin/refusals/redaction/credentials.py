"""Finds the credentials in calls, settings, replies and plain text, by where they stand.

A call may be as it is written, and a credential's `secret` then has variables in it.
"""

import base64
import contextlib
import re
from collections.abc import Iterator, Mapping, Sequence
from http.cookies import SimpleCookie
from itertools import pairwise
from typing import Any, NamedTuple
from urllib.parse import unquote, unquote_plus

from refusals import uploads
from refusals.calls import Call, Reply
from refusals.catalog import variables
from refusals.json_values import members, parse_json, strings_in
from refusals.redaction import names

_LOGIN_IN_URL = re.compile(r"://(?P<login>[^/\s\"]+)@")
# In `http://host:80?mail=a@b`, what comes before the @ is no login.
_HOST_AND_MORE = re.compile(r"[^:]*(?::\d+)?[?#',]")
_HEADER_IN_COMMAND = re.compile(r"(?<![\w.-])(?P<name>[\w-]+): *(?=(?P<value>[^'\"\n]+))")
_VALUE = r"""(?:"(?P<double>[^"\n]*)"|'(?P<single>[^'\n]*)'|(?P<bare>(?:\$\{[^}]*\}|[^\s"'&;,<>{}()\\])+))"""
# name=value, name: value and "name": "value". The `:-` of a variable's default is none of them.
_NAME_AND_SIGN = re.compile(r"""(?<![\w-])(?P<name>[\w-]+)(?P<sign>["']? *(?:=|:(?!-)) *)""")
_VALUE_AFTER_SIGN = re.compile(_VALUE)
_FLAG_IN_SCRIPT = re.compile(rf"(?<!\S)(?P<name>--?[\w-]+) +(?!-){_VALUE}")
_SHELL_VARIABLE = re.compile(r"\$[A-Z_][A-Z0-9_]*|\$\{[A-Z_][A-Z0-9_]*\}")
# Flags that take `user:password`, as curl's do.
_LOGIN_FLAGS = ("-u", "--user", "--proxy-user", "--auth")
# Only in a URL's query is a generated value under one of these names a credential.
_QUERY_NAMES = ("key", "sig", "signature", "x-amz-signature")
_SCHEMES = ("bearer", "basic", "token")
# A text with a credential has one of these in it, in upper or lower case.
MARKS = (*names.NAME_PARTS, "sig=", "sig:", "signature", "-u ", "-u,", '-u"', "-u\n", "-user", "@")


class Credential(NamedTuple):
    """A secret as it is sent. In `Bearer abc`, the `prefix` is `Bearer ` and the `secret` is `abc`.

    `name` is that of its header, parameter or flag.
    """

    name: str
    secret: str
    prefix: str = ""


def may_be_in(text: str) -> bool:
    """Tell quickly whether a text, such as an entry's file, may have a credential anywhere in it."""
    return any(map(text.lower().__contains__, MARKS))


def in_call(call: Call) -> Iterator[Credential]:
    """Yield the credentials that a call sends."""
    yield from in_headers(call.headers)
    # A step may show a refusal with a password such as `wrong-password`.
    if call.basic_auth and not names.is_stand_in(_split_login(call.basic_auth)[1]):
        yield from _in_basic_auth(call.basic_auth)
    if call.request:
        yield from _in_own_url(call.request)
        yield from _in_sent_text(call.request)
    for name, value in call.query.items():
        if name.lower() in _QUERY_NAMES and isinstance(value, str) and names.looks_generated(value):
            yield Credential(name, value)
    yield from in_data([call.query, call.form, call.json, call.args, call.resource])
    yield from in_data([{name: text} for name, text in uploads.text_fields(call)])
    for text in (call.body, call.stdin):
        if text:
            yield from in_data(parse_json(text))
            yield from _in_sent_text(text)
    if call.run:
        yield from in_command(call.run)


def in_settings(own_keys: Mapping[str, Any]) -> Iterator[Credential]:
    """Yield the credentials among an executor's own keys, such as `url`, `headers` and `command`."""
    for key, value in own_keys.items():
        if key == "headers" and isinstance(value, dict):
            yield from in_headers(value)
        elif key == "basic_auth" and isinstance(value, str):
            yield from _in_basic_auth(value)
        elif key == "roles" and isinstance(value, dict):
            for name, keys in value.items():
                yield from in_settings(keys) if isinstance(keys, dict) else in_data({name: keys})
        elif key == "command" and isinstance(value, str | list | tuple):
            yield from in_command(value)
        elif key == "url" and isinstance(value, str):
            yield from _in_own_url(value)
            yield from _in_sent_text(value)
        else:
            yield from in_data({key: value})


def in_environment(environment: Mapping[str, str | None]) -> Iterator[Credential]:
    """Yield the credentials among environment variables, and those inside a value such as a connection string."""
    for name, value in environment.items():
        if value:
            yield from _in_parameter(name, value)
            yield from in_data(parse_json(value))
            yield from _in_sent_text(value)


def in_reply(reply: Reply) -> Iterator[Credential]:
    """Yield the credentials that a reply gives out."""
    for name, value in reply.headers.items():
        yield from _in_standard_header(name, value)
        if "=" in value or "@" in value or names.is_credential(name):
            yield from in_text(f"{name}: {value}")
    if not may_be_in(f"{reply.text} {reply.reason} {reply.json}"):
        return
    yield from in_text(reply.text)
    yield from in_text(reply.reason or "")
    # The text may have escaped these, or may not be the JSON at all.
    for text in strings_in(reply.json):
        if "=" in text or "@" in text:
            yield from in_text(text)
    for name, value in members(reply.json):
        if isinstance(value, str) and names.looks_generated(value) and names.is_credential(name):
            yield Credential(name, value)


def in_text(text: str) -> Iterator[Credential]:
    """Yield the credentials in any text, such as a reply, a log or a file.

    After `password:` there may be a message or code, so only a value that looks generated counts.
    """
    yield from _in_urls(text)
    for credential in _in_assignments(text):
        if names.looks_generated(credential.secret):
            yield credential


def in_data(data: Any) -> Iterator[Credential]:
    """Yield the credentials among parameters, at any depth."""
    for name, value in members(data):
        items = value if isinstance(value, list | tuple) else [value]
        for item in items:
            if isinstance(item, str | int):
                yield from _in_parameter(str(name), str(item))
    for text in strings_in(data):
        yield from in_text(text)


def in_headers(headers: Mapping[str, Any]) -> Iterator[Credential]:
    """Yield the credentials among a request's headers. Most headers have none."""
    for name, value in headers.items():
        if value and isinstance(value, str):
            in_standard_header = list(_in_standard_header(name, value))
            yield from in_standard_header or _in_parameter(name, value)
            yield from in_text(value)


def in_command(command: str | Sequence[str]) -> Iterator[Credential]:
    """Yield the credentials among a command's flags, headers and assignments, also inside `sh -c '…'`."""
    words = words_of(command)
    for flag, value in pairwise(words):
        if flag.startswith("-") and not value.startswith("-"):
            yield from _in_flag(flag, value)
    for word in words:
        name, equals, value = word.partition("=")
        if equals and name.startswith("-") and " " not in name:
            yield from _in_flag(name, value)
        for found in _FLAG_IN_SCRIPT.finditer(word):
            yield from _in_flag(found["name"], _value_of(found))
        yield from _in_sent_text(word)
    for name, value in command_headers(words):
        yield from in_headers({name: value})


def command_headers(words: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield the name and value of each header that a command such as curl may be given."""
    for word in words:
        for name, value in _HEADER_IN_COMMAND.findall(word):
            # Other words before a colon are seldom headers.
            if "-" in name or name.lower() in ("authorization", "cookie"):
                yield name, value.strip()


def words_of(command: str | Sequence[str]) -> Sequence[str]:
    """Split a command. One that cannot be split is a single word."""
    if not isinstance(command, str):
        return [str(word) for word in command]
    try:
        return variables.split_command(command)
    except ValueError:
        return [command]


def _in_flag(flag: str, value: str) -> Iterator[Credential]:
    user, colon, password = value.partition(":")
    # `docker run -u 1000:1000` and `-u app:app` name a user and a group.
    if flag in _LOGIN_FLAGS and colon and password != user and "${" not in user:
        if names.is_distinctive(password) and not names.is_stand_in(password):
            yield from _in_login(flag, user, password)
    elif "=" not in flag:
        yield from _in_parameter(flag, value)


def _in_parameter(name: str, value: str) -> Iterator[Credential]:
    if not names.is_credential(name):
        return
    scheme, space, rest = value.partition(" ")
    if space and scheme.lower() in _SCHEMES:
        value = rest
    is_only_a_word = names.is_ambiguous(name) and names.is_plain_word(value)
    # In `--secret ./key.txt`, the secret is in the file.
    is_path = value.startswith(("./", "../", "~/", "${tmp}", "${catalog}"))
    if is_only_a_word or is_path or names.is_stand_in(value) or _SHELL_VARIABLE.fullmatch(value):
        return
    yield Credential(name, value)


def _in_sent_text(text: str) -> Iterator[Credential]:
    yield from _in_urls(text)
    yield from _in_assignments(text)


def _in_assignments(text: str) -> Iterator[Credential]:
    if not may_be_in(text):
        return
    for found in _NAME_AND_SIGN.finditer(text):
        name = found["name"]
        follows_query_mark = text[found.start() - 1 : found.start()] in ("?", "&")
        is_query_name = follows_query_mark and name.lower() in _QUERY_NAMES
        if not is_query_name and not names.is_credential(name):
            continue
        found_value = _VALUE_AFTER_SIGN.match(text, found.end())
        if found_value is None:
            continue
        value = _value_of(found_value)
        if is_query_name and names.looks_generated(value):
            yield Credential(name, value)
        # After a space there may be a sentence or code, as in `password: too weak` and `token = user.token`.
        is_word_or_code = found_value["bare"] and " " in found["sign"] and not re.search(r"\d|\$\{", value)
        if not is_word_or_code:
            yield from _in_parameter(name, value)
        if found["sign"] == "=" and "+" in value:
            yield from _in_parameter(name, unquote_plus(value))


def _value_of(found: re.Match[str]) -> str:
    # A full stop or a colon after a bare value belongs to the sentence.
    return found["double"] or found["single"] or (found["bare"] or "").rstrip(".:")


def _in_urls(text: str) -> Iterator[Credential]:
    """Yield the password of each URL. A user name that stands alone, or looks generated, may be a token."""
    for found in _LOGIN_IN_URL.finditer(text):
        if _HOST_AND_MORE.match(found["login"]):
            continue
        user, password = _split_login(found["login"])
        if names.looks_generated(user) and not names.is_distinctive(password):
            yield Credential("a URL's login", user)
        if password and not names.is_stand_in(password):
            yield from _in_login("a URL's password", user, password)


def _split_login(login: str) -> tuple[str, str]:
    # The default of a variable comes after a colon too.
    user, *password = re.split(r":(?!-[^{}]*\})", login, maxsplit=1)
    return user, "".join(password)


def _in_own_url(url: str) -> Iterator[Credential]:
    """Our client sends the login of a URL as an Authorization header, whatever the password is."""
    found = _LOGIN_IN_URL.search(url)
    if found and not _HOST_AND_MORE.match(found["login"]):
        yield from _in_login("a URL's password", *_split_login(found["login"]))


def _in_basic_auth(login: str) -> Iterator[Credential]:
    """The user's name is no secret, unless it is an API key that is sent with no password."""
    user, password = _split_login(login)
    if password:
        yield Credential("basic_auth", password, f"{user}:")
    if not password or (names.looks_generated(user) and not names.is_distinctive(password)):
        yield Credential("basic_auth", user)
    if "${" not in login:
        encoded = base64.b64encode(f"{user}:{password}".encode("utf-8", "backslashreplace"))
        yield Credential("basic_auth", encoded.decode(), "Basic ")


def _in_login(name: str, user: str, password: str) -> Iterator[Credential]:
    yield Credential(name, password, f"{user}:")
    if "${" not in user + password:
        login = unquote(f"{user}:{password}").encode("utf-8", "backslashreplace")
        yield Credential(name, base64.b64encode(login).decode(), "Basic ")


def _in_standard_header(name: str, value: str) -> Iterator[Credential]:
    lowered = name.lower()
    if lowered in ("authorization", "proxy-authorization"):
        yield from _in_authorization(name, value.strip())
    elif lowered == "cookie":
        for pair in value.split(";"):
            yield from _in_cookie(name, pair.strip())
    elif lowered == "set-cookie":
        for line in value.split("\n"):
            yield from _in_cookie(name, line.partition(";")[0].strip())


def _in_authorization(name: str, value: str) -> Iterator[Credential]:
    scheme, space, secret = value.partition(" ")
    if not space:
        yield Credential(name, value)
        return
    yield Credential(name, secret.strip(), scheme + space)
    if scheme.lower() == "basic":
        with contextlib.suppress(ValueError):
            user, _, password = base64.b64decode(secret.strip(), validate=True).decode().partition(":")
            yield Credential(name, password, f"{user}:")


def _in_cookie(name: str, pair: str) -> Iterator[Credential]:
    cookie_name, equals, secret = pair.partition("=")
    if not equals:
        yield Credential(name, pair)
        return
    quote = '"' if secret.startswith('"') else ""
    as_sent = secret.strip('"')
    yield Credential(name, as_sent, cookie_name + equals + quote)
    # A server decodes octal escapes or percent signs before it uses the value, and may repeat that form.
    for decoded in dict.fromkeys([SimpleCookie().value_decode(secret)[0], unquote(as_sent)]):
        if decoded != as_sent:
            yield Credential(name, decoded, cookie_name + equals)
