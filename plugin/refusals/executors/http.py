"""The `http` executor. It follows no redirect and keeps no cookie, so a page shows all that was sent."""

import contextlib
import json
import re
import socket
import ssl
import string
from dataclasses import dataclass, field
from functools import cache
from typing import Annotated, Any
from urllib.parse import quote, urlencode, urlsplit

import httpx
from msgspec import UNSET, Meta

from refusals import limits
from refusals.calls import Call, Cause, Parameters, Reply
from refusals.executors.base import CannotStart, Executor
from refusals.executors.cli import TOO_LARGE, timed_out
from refusals.executors.pipes import decode
from refusals.executors.python import Child
from refusals.json_values import parse_json
from refusals.urls import RequestLine, is_local

Headers = Annotated[
    dict[str, str | None], Meta(description="Sent with every request. They may use what the executor's `setup` saved.")
]


class HttpExecutor(Executor):
    @dataclass(frozen=True)
    class Settings:
        url: Annotated[str | None, Meta(description="The API's root.", extra={"one_of": "server"})] = None
        app: Annotated[
            str | None, Meta(description="module:attribute of an ASGI or WSGI app.", extra={"one_of": "server"})
        ] = None
        headers: Headers = field(default_factory=dict)

    steps = ("request",)
    child: Child | None = None
    # Where the app is served, which the session needs in order to redact it.
    app_url: str | None = None

    def start(self) -> None:
        if not self.settings.app:
            check_url(self.settings.url)
            return
        self.child = Child(self.sandbox, "refusals.executors.app_server", [], self.settings.app)
        self.child.open()
        reply = self.child.call("serve", [self.settings.app], self.sandbox.start_timeout)
        if reply.outcome != "ok":
            fix = "`app` is module:attribute. Modules are also looked for in the catalog's folder and its parent."
            log = "\n".join(filter(None, (self.child.worker.log.tail(), reply.text)))
            raise CannotStart(f"{self.settings.app} could not be served: {reply.reason}", fix, log)
        self.app_url = f"http://127.0.0.1:{reply.json}"

    def call(self, call: Call) -> Reply:
        root = self.app_url or self.settings.url
        method, target = RequestLine.parse(call.request or "")
        url = target if target.startswith(("http://", "https://")) else f"{root.rstrip('/')}/{target.removeprefix('/')}"
        if query := _encoded(call.query):
            url += ("&" if "?" in url else "?") + query
        content, content_type = _body(call)
        # The executor's credentials go to its own server only.
        standing = self.settings.headers if urlsplit(url)[:2] == urlsplit(root)[:2] else {}
        layers = ({"content-type": content_type}, standing, call.headers)
        headers = {name.lower(): value for layer in layers for name, value in layer.items()}
        try:
            with new_client(url, self.sandbox.timeout) as client:
                sent = [(name.encode(), text.strip().encode()) for name, text in headers.items() if text is not None]
                request = client.build_request(method, url, headers=sent, content=content)
                if re.search(r"/\.\.?([/?]|$)", url):
                    # httpx would resolve the dots, and send another path than the page shows.
                    raw = url.removeprefix("://".join(urlsplit(url)[:2]))
                    request.extensions["target"] = quote(raw, safe=string.punctuation).encode()
                for name in (name for name, text in headers.items() if text is None):
                    request.headers.pop(name, None)
                return self._exchange(client, request)
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as failure:
            return Reply(
                "broken",
                reason=f"no answer came from {root}: {failure or type(failure).__name__}",
                cause=Cause.NO_ANSWER,
            )

    def _exchange(self, client: httpx.Client, request: httpx.Request) -> Reply:
        sockets: list[socket.socket] = []

        def trace(event: str, info: dict[str, Any]) -> None:
            if event.endswith(("connect_tcp.complete", "start_tls.complete")):
                sockets.append(info["return_value"].get_extra_info("socket"))

        def hang_up() -> None:
            for connection in sockets:
                with contextlib.suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)

        # httpx times each read, so a server that drips its answer would never time out.
        request.extensions["trace"] = trace
        body = bytearray()
        with self.sandbox._supervisor.deadline(self.sandbox.timeout, hang_up) as deadline:
            try:
                with contextlib.closing(client.send(request, stream=True)) as response:
                    for chunk in response.iter_bytes():
                        body += chunk
                        if len(body) > limits.REPLY_BYTES:
                            return Reply("broken", reason=TOO_LARGE, cause=Cause.TOO_LARGE)
            except httpx.HTTPError as failure:
                if not (deadline.passed or isinstance(failure, httpx.TimeoutException)):
                    raise
                deadline.passed = True
        return (
            Reply("broken", reason=timed_out(self.sandbox.timeout), cause=Cause.TIMEOUT)
            if deadline.passed
            else _reply(response, bytes(body))
        )

    def close(self) -> None:
        if self.child:
            self.child.close()


def check_url(url: str) -> None:
    with contextlib.suppress(ValueError):
        if urlsplit(url).scheme in ("http", "https") and urlsplit(url).hostname:
            return
    raise CannotStart(f'`url` is "{url}", which is not an HTTP address', "write it as http://host:port.")


def new_client(url: str, timeout: float) -> httpx.Client:
    """One connection a call: after a crash, a server may reset the next request on a kept one."""
    trust = _trust() if url.startswith("https") else _no_trust()
    return httpx.Client(timeout=timeout, verify=trust, trust_env=not is_local(url))


_trust = cache(httpx.create_ssl_context)
# Loading the certificates takes longer than a local call does.
_no_trust = cache(lambda: ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))


def _encoded(parameters: Parameters) -> str:
    return urlencode({name: value for name, value in parameters.items() if value is not None}, doseq=True)


def _body(call: Call) -> tuple[bytes | None, str | None]:
    if call.json is not UNSET:
        return json.dumps(call.json, ensure_ascii=False).encode(), "application/json"
    if call.form is not None:
        return _encoded(call.form).encode(), "application/x-www-form-urlencoded"
    return (None if call.body is None else call.body.encode()), None


def _reply(response: httpx.Response, body: bytes) -> Reply:
    try:
        text = body.decode(response.charset_encoding or "utf-8", "backslashreplace")
    except (LookupError, UnicodeError):
        text = decode(body)
    status, reason, cause = response.status_code, None, None
    if 300 <= status < 400:
        cause = Cause.REDIRECT
        reason = (
            f"it answered {status}, a redirect to {response.headers.get('location', 'nowhere')}, which is not followed"
        )
    elif not 200 <= status < 500:
        cause = Cause.SERVER_ERROR
        reason = f"it answered {status}, a server error"
    headers = dict(response.headers.items())
    if "set-cookie" in headers:
        # Commas cannot join these: a cookie's date holds one.
        headers["set-cookie"] = "\n".join(response.headers.get_list("set-cookie"))
    return Reply(
        "broken" if reason else "ok" if status < 300 else "refused",
        text=text,
        json=parse_json(text),
        status=status,
        headers=headers,
        reason=reason,
        channel="http",
        cause=cause,
    )
