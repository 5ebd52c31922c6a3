"""Signs requests with the `auth` of an `http` executor. The user's code runs in a worker, as a Python target does."""

import re
from collections.abc import Generator, Iterator
from typing import Any

import httpx
from msgspec import structs

from refusals.executors.auth_target import headers_as_json, request_as_json, request_from_json
from refusals.executors.base import CannotStart, Sandbox
from refusals.executors.python import TargetProcess
from refusals.model.calls import Cause, Reply

_LOAD_FIX = (
    "`auth` is module:attribute of an httpx.Auth, or of a factory that needs no arguments. Modules are also looked "
    "for in the catalog's folder and its parent. For user:password, use `basic_auth`."
)
# Each value in a header such as `HMAC Credential=abc, Signature="def=="`.
_PART_OF_A_HEADER = re.compile(r'(?:[\w-]+=(?!=)"?)?([^\s,"]+)')


class CannotSign(Exception):
    """The user's auth has failed. `reply` is the broken reply to the call."""

    def __init__(self, reply: Reply) -> None:
        super().__init__(reply.reason)
        self.reply = reply


class Signer(httpx.Auth):
    """Stands for the user's auth, and passes each request and response on to it. Its flow raises `CannotSign`."""

    def __init__(self, name: str, sandbox: Sandbox) -> None:
        self._name = name
        self._sandbox = sandbox
        self._process = TargetProcess(sandbox, "refusals.executors.auth_target:Flows", user_code=name)

    def load(self) -> None:
        """Import the user's auth. Raises `CannotStart`."""
        self._process.open(refuses_with=())
        reply = self._process.call("load", [self._name], self._sandbox.start_timeout)
        if reply.outcome != "ok":
            raise CannotStart(f"`auth` could not be loaded: {reply.reason}", _LOAD_FIX, reply.text)
        self.requires_response_body = reply.json

    def close(self) -> None:
        """End the process of the user's auth."""
        self._process.close()

    def auth_flow(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response, None]:
        """Yield each request that the user's auth yields."""
        message = self._ask("begin", request_as_json(request))
        while message is not None:
            signed = request_from_json(message, request.content)
            signed.extensions = dict(request.extensions)
            if signed.url != request.url:
                signed.extensions.pop("target", None)
            for name, value in _additions(request, signed):
                self._sandbox._hide_signature(name, value)
            response = yield signed
            body = response.content.decode("latin-1") if self.requires_response_body else ""
            message = self._ask("answer", response.status_code, headers_as_json(response.headers), body)

    def _ask(self, tool: str, *arguments: Any) -> Any:
        reply = self._process.call(tool, list(arguments), self._sandbox.timeout)
        if reply.outcome != "ok":
            raise CannotSign(structs.replace(reply, reason=f"`auth` failed: {reply.reason}", cause=Cause.AUTH_FAILED))
        return reply.json


def _additions(unsigned: httpx.Request, signed: httpx.Request) -> Iterator[tuple[str, str]]:
    """Yield each parameter and header that signing has added, and each part of such a header."""
    yield from set(signed.url.params.multi_items()) - set(unsigned.url.params.multi_items())
    for name, value in set(signed.headers.multi_items()) - set(unsigned.headers.multi_items()):
        yield name, value
        yield from (("", part) for part in _PART_OF_A_HEADER.findall(value))
