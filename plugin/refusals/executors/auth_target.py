"""Runs the user's `httpx.Auth` in a worker, with the sandbox's environment. `signing` is the other side.

This module is loaded as a Python target. Requests and responses travel as JSON, with their bytes as Latin-1 text.
"""

from collections.abc import Generator
from typing import Any

import httpx

from refusals.executors.worker.target import import_object

Message = dict[str, Any]


def headers_as_json(headers: httpx.Headers) -> list[list[str]]:
    """Write headers so that `headers_from_json` gives the same bytes."""
    return [[name.decode("latin-1"), value.decode("latin-1")] for name, value in headers.raw]


def headers_from_json(pairs: list[list[str]]) -> list[tuple[bytes, bytes]]:
    """Read the result of `headers_as_json`."""
    return [(name.encode("latin-1"), value.encode("latin-1")) for name, value in pairs]


def request_as_json(request: httpx.Request, known_body: bytes | None = None) -> Message:
    """Write a request. A body that the other side has already is left out."""
    body = request.read()
    return {
        "method": request.method,
        "url": str(request.url),
        "headers": headers_as_json(request.headers),
        "body": None if body == known_body else body.decode("latin-1"),
    }


def request_from_json(message: Message, known_body: bytes = b"") -> httpx.Request:
    """Read the result of `request_as_json`."""
    body = known_body if message["body"] is None else message["body"].encode("latin-1")
    # With a stream, httpx adds no header of its own.
    headers = headers_from_json(message["headers"])
    request = httpx.Request(message["method"], message["url"], headers=headers, stream=httpx.ByteStream(body))
    request.read()
    return request


class Flows:
    """Its methods are the tools: `load`, and then for each call `begin` and any number of `answer`s."""

    _auth: httpx.Auth
    _flow: Generator[httpx.Request, httpx.Response, None]
    _request: httpx.Request
    _body: bytes

    def load(self, name: str) -> bool:
        """Import the auth, or make it with its factory. Return whether it reads the bodies of responses."""
        auth = import_object(name)
        if callable(auth) and not isinstance(auth, httpx.Auth):
            auth = auth()
        if not isinstance(auth, httpx.Auth):
            raise TypeError(f"it gives {type(auth).__name__}, which is not an httpx.Auth")
        self._auth = auth
        return auth.requires_response_body or type(auth).sync_auth_flow is not httpx.Auth.sync_auth_flow

    def begin(self, message: Message) -> Message:
        """Return the first request to send for a call."""
        request = request_from_json(message)
        self._body = request.content
        self._flow = self._auth.sync_auth_flow(request)
        self._request = next(self._flow)
        return request_as_json(self._request, self._body)

    def answer(self, status: int, headers: list[list[str]], body: str) -> Message | None:
        """Take the response to the last request. Return the next request, or None if this response is the reply."""
        response = httpx.Response(status, content=body.encode("latin-1"), request=self._request)
        # Set afterwards, because the body is decoded already.
        response.headers = httpx.Headers(headers_from_json(headers))
        try:
            self._request = self._flow.send(response)
        except StopIteration:
            return None
        return request_as_json(self._request, self._body)
