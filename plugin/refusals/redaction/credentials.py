"""Finds the credentials in headers, URLs and commands."""

import base64
import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from refusals.calls import Call

_LOGIN_IN_URL = re.compile(r"://(?P<login>[^/@\s]+)@")
_HEADER_IN_COMMAND = re.compile(r"(?i)\b(authorization|cookie): *([^'\"\n]+)")


class Credential(NamedTuple):
    """A secret as it is sent. In `Bearer abc`, that is the `whole`, `Bearer ` the `prefix` and `abc` the `secret`."""

    whole: str
    prefix: str
    secret: str


def in_header(name: str, value: str) -> Iterator[Credential]:
    """Yield the credentials in one header of a request or a reply. Most headers have none."""
    name = name.lower()
    if name in ("authorization", "proxy-authorization"):
        yield from _in_authorization(value.strip())
    elif name == "cookie":
        for pair in value.split(";"):
            yield _cookie(pair.strip())
    elif name == "set-cookie":
        for line in value.split("\n"):
            yield _cookie(line.partition(";")[0].strip())


def _in_authorization(value: str) -> Iterator[Credential]:
    scheme, space, secret = value.partition(" ")
    if not space:
        yield Credential(value, "", value)
        return
    yield Credential(value, scheme + space, secret.strip())
    if scheme.lower() != "basic":
        return
    try:
        login = base64.b64decode(secret.strip(), validate=True).decode()
    except ValueError:
        return
    user, _, password = login.partition(":")
    yield Credential(login, f"{user}:", password)


def _cookie(pair: str) -> Credential:
    name, equals, secret = pair.partition("=")
    if not equals:
        return Credential(pair, "", pair)
    return Credential(pair, name + equals, secret.strip('"'))


def in_url(text: str) -> Iterator[Credential]:
    """Yield the credentials of a URL with `user:password@`, which a client sends as an Authorization header."""
    found = _LOGIN_IN_URL.search(text)
    if found is None or "${" in found["login"]:
        return
    login = unquote(found["login"])
    if ":" not in found["login"]:
        login += ":"
    yield from _in_authorization(f"Basic {base64.b64encode(login.encode()).decode()}")


def command_headers(call: Call) -> dict[str, str]:
    """Return the credential headers that a command such as curl is given."""
    command = call.run or ""
    if not isinstance(command, str):
        command = "\n".join(command)
    return dict(_HEADER_IN_COMMAND.findall(command))
