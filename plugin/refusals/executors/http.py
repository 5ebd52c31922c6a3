"""The `http` executor. It follows no redirect, so a page shows each request that was sent."""

import contextlib
import hashlib
import socket
import ssl
import string
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Annotated, Any, NamedTuple
from urllib.parse import quote, urlencode, urlsplit

import httpx
from msgspec import UNSET, structs

from refusals.executors import failures
from refusals.executors.base import CannotStart, Executor, Sandbox
from refusals.executors.cookies import CookieJar
from refusals.executors.python import TargetProcess
from refusals.executors.signing import CannotSign, Signer
from refusals.executors.supervisor import Deadline
from refusals.model import binary_replies, event_streams, limits, roles, sending, uploads
from refusals.model.calls import BasicAuth, Call, Cause, Parameters, Reply
from refusals.model.keys import key
from refusals.model.roles import Headers, Roles
from refusals.util.json_values import parse_json, to_json
from refusals.util.network_settings import BadNetworkSetting, reading_network_settings
from refusals.util.urls import RequestLine, has_dot_segment, is_local, origin_of

# As browsers and curl write these in the name of a field or a file.
_NAME_ESCAPES = str.maketrans({'"': "%22", "\r": "%0D", "\n": "%0A"})


class HttpExecutor(Executor):
    """Sends HTTP steps to the server at `url`, or to an `app` that it serves in a process of its own."""

    @dataclass(frozen=True)
    class Settings:
        """The keys of `uses: http`."""

        url: Annotated[str | None, key("The API's root.", one_of="server")] = None
        app: Annotated[str | None, key("module:attribute of an ASGI or WSGI app.", one_of="server")] = None
        headers: Annotated[Headers, key("Sent with every request. They may use what the executor's `setup` saved.")] = (
            field(default_factory=dict)
        )
        basic_auth: BasicAuth = UNSET
        auth: Annotated[str | None, key("module:attribute of an httpx.Auth or its factory, to sign requests.")] = None
        roles: Roles = field(default_factory=dict)
        cookies: Annotated[bool, key("Keeps cookies as a browser does, for each example and each role in it.")] = False
        openapi: Annotated[
            str | None,
            key("The OpenAPI document: a file, from the catalog's folder, or a path on the server that starts with /."),
        ] = None

    steps = ("request", "graphql")
    # Where the app is served, which the session needs in order to redact it.
    app_url: str | None = None
    _app_process: TargetProcess | None = None
    _signer: Signer | None = None

    def __init__(self, settings: Any, sandbox: Sandbox) -> None:
        super().__init__(settings, sandbox)
        # By role. The calls with no role have a jar too.
        self._jars: defaultdict[str | None, CookieJar] = defaultdict(CookieJar)

    def start(self) -> None:
        """Serve the `app`, or check that the `url` can be used."""
        if self.settings.app:
            self._serve_app(self.settings.app)
        else:
            check_url(self.settings.url)
            new_client(self.settings.url, self.sandbox.timeout).close()
        if self.settings.auth:
            self._signer = Signer(self.settings.auth, self.sandbox)
            self._signer.load()

    def call(self, call: Call) -> Reply:
        """Send one request, on a connection of its own."""
        root = self.app_url or self.settings.url
        is_graphql = call.graphql is not None
        call = sending.as_request(call)
        request_line = RequestLine.parse(call.request or "")
        url = _full_url(root, request_line, call.query)
        body = _encode_body(call, self.sandbox.folder)
        headers = roles.encoded_headers(sending.as_sent(call, self.settings, root))
        if body.boundary and headers["content-type"]:
            headers["content-type"] += f"; boundary={body.boundary}"
        jar = None
        # A call with a Cookie header of its own leaves the jar alone, as its curl line does.
        if self.settings.cookies and "cookie" not in headers:
            jar = self._jars[call.role]
            headers["cookie"] = jar.header_for(url)
        chooses_its_login = call.role or call.basic_auth is not UNSET or self.settings.basic_auth is not UNSET
        try:
            with new_client(url, self.sandbox.timeout) as client:
                if chooses_its_login and "authorization" in headers:
                    # Otherwise httpx would send a login that is written in the URL instead.
                    client.auth = httpx.Auth()
                if self._signer and sending.takes_signature(call, self.settings, root):
                    client.auth = self._signer
                request = _build_request(client, request_line.method, url, headers, body.content)
                reply = self._send(client, request, is_graphql)
        except CannotSign as failure:
            return failure.reply
        except CannotStart as failure:
            # The step names a whole URL, which needs settings that the executor's own does not.
            return failures.broken(Cause.NO_ANSWER, str(failure), failure.fix)
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError, OverflowError) as failure:
            return failures.broken(
                Cause.NO_ANSWER, f"no answer came from {root}: {str(failure) or type(failure).__name__}"
            )
        if jar is not None:
            jar.store(url, reply.headers.get("set-cookie", "").split("\n"))
        return reply

    def close(self) -> None:
        """Stop the app, if we serve one, and the process of the `auth`."""
        if self._signer is not None:
            self._signer.close()
        if self._app_process is not None:
            self._app_process.close()

    def _forget_example(self) -> None:
        self._jars.clear()

    def _serve_app(self, app: str) -> None:
        process = TargetProcess(self.sandbox, "refusals.executors.app_server", user_code=app)
        self._app_process = process
        port = process.open_app("serve")
        self.app_url = f"http://127.0.0.1:{port}"

    def _send(self, client: httpx.Client, request: httpx.Request, is_graphql: bool) -> Reply:
        timeout = self.sandbox.timeout
        # httpx times each read, so a server that sends its answer byte by byte would never time out.
        sockets = _RequestSockets()
        request.extensions["trace"] = sockets.on_trace_event
        with self.sandbox._supervisor.deadline(timeout, sockets.shut_down) as deadline:
            try:
                with contextlib.closing(client.send(request, stream=True)) as response:
                    head = structs.replace(as_reply(response, b""), is_graphql=is_graphql)
                    if event_streams.is_event_stream(head):
                        return self._listen(response, head, deadline, sockets)
                    body = _read_body(response)
            except httpx.HTTPError as failure:
                if deadline.passed or isinstance(failure, httpx.TimeoutException):
                    return failures.timed_out(timeout)
                raise
        if body is None:
            return failures.too_large()
        # A body with no stated length ends without an error when its socket is shut down.
        if deadline.passed:
            return failures.timed_out(timeout)
        return structs.replace(as_reply(response, body), is_graphql=is_graphql)

    def _listen(self, response: httpx.Response, head: Reply, deadline: Deadline, sockets: "_RequestSockets") -> Reply:
        """Read an event stream until it ends, the call's time is over, or it stays open after answering the call."""
        body = bytearray()
        time_to_end = None

        def is_cut() -> bool:
            return deadline.passed or (time_to_end is not None and time_to_end.passed)

        with contextlib.ExitStack() as stack:
            try:
                for count, chunk in enumerate(response.iter_bytes()):
                    body += chunk
                    if len(body) > limits.REPLY_BYTES:
                        return failures.too_large()
                    if time_to_end is None and count < event_streams.MOST_EVENTS_JUDGED:
                        so_far = _whole_events(head, body)
                        if so_far and self.sandbox._has_heard_enough(so_far):
                            timer = self.sandbox._supervisor.deadline(event_streams.SECONDS_TO_END, sockets.shut_down)
                            time_to_end = stack.enter_context(timer)
                has_ended = not is_cut()
            except httpx.HTTPError as failure:
                if not (is_cut() or isinstance(failure, httpx.TimeoutException)):
                    raise
                has_ended = False
        if has_ended:
            whole = structs.replace(as_reply(response, bytes(body)), is_graphql=head.is_graphql)
            return event_streams.with_graphql_result(whole)
        silent = f"it opened an event stream, and sent no event within {self.sandbox.timeout:g} seconds"
        return _whole_events(head, body) or failures.broken(Cause.TIMEOUT, silent)


def _whole_events(head: Reply, body: bytearray) -> Reply | None:
    """Return the reply with the events that an open stream has sent whole, or None if there is none yet."""
    text = body.decode("utf-8", "backslashreplace")
    end = max(event_streams.event_ends(text), default=0)
    return event_streams.up_to(structs.replace(head, text=text), end) if end else None


class _RequestSockets:
    """Collects the sockets that httpx opens for a request, so that another thread can end the request."""

    def __init__(self) -> None:
        self._sockets: list[socket.socket] = []

    def on_trace_event(self, event: str, info: dict[str, Any]) -> None:
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._sockets.append(info["return_value"].get_extra_info("socket"))

    def shut_down(self) -> None:
        for connection in self._sockets:
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


def check_url(url: str) -> None:
    """Raise `CannotStart` unless an executor's `url` is an HTTP or HTTPS address."""
    with contextlib.suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname:
            return
    raise CannotStart(f'`url` is "{url}", which is not an HTTP address', "write it as http://host:port.")


def new_client(url: str, timeout: float) -> httpx.Client:
    """Make a client for one request. A connection is not reused: after a crash, a server may reset it.

    Raises `CannotStart` for a bad proxy or certificate setting.
    """
    with starting_a_client():
        ssl_context = _ssl_context(with_certificates=url.startswith("https"))
        return httpx.Client(timeout=timeout, verify=ssl_context, trust_env=not is_local(url))


@contextlib.contextmanager
def starting_a_client() -> Iterator[None]:
    """Wrap the creation of an HTTP client. Raises `CannotStart` for a bad proxy or certificate setting."""
    try:
        with reading_network_settings():
            yield
    except BadNetworkSetting as failure:
        raise CannotStart(str(failure), failure.fix) from None


@cache
def _ssl_context(*, with_certificates: bool) -> ssl.SSLContext:
    if with_certificates:
        return httpx.create_ssl_context()
    # This one trusts no server. Loading the certificates takes longer than a local call does.
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def _full_url(root: str, request_line: RequestLine, parameters: Parameters) -> str:
    url = request_line.target
    if not url:
        url = root
    elif not request_line.is_absolute:
        url = root.rstrip("/") + "/" + url.removeprefix("/")
    query = urlencode(sending.parameter_pairs(parameters))
    if not query:
        return url
    return url + sending.query_separator(url) + query


def _build_request(
    client: httpx.Client, method: str, url: str, headers: Headers, content: bytes | None
) -> httpx.Request:
    encoded = [(name.encode(), value.strip().encode()) for name, value in headers.items() if value is not None]
    request = client.build_request(method, url, headers=encoded, content=content)
    if has_dot_segment(url):
        # httpx would resolve the dots, and send another path than the page shows.
        target = url.removeprefix(origin_of(url))
        request.extensions["target"] = quote(target, safe=string.punctuation).encode()
    for name, value in headers.items():
        if value is None:
            request.headers.pop(name, None)
    return request


def _read_body(response: httpx.Response) -> bytes | None:
    """Return the body, or None as soon as it passes the limit."""
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > limits.REPLY_BYTES:
            return None
    return bytes(body)


def as_reply(response: httpx.Response, body: bytes) -> Reply:
    """A 2xx status is ok, a 4xx status is a refusal, and any other is broken."""
    status = response.status_code
    text = body.decode(response.encoding or "utf-8", "backslashreplace")
    headers = _response_headers(response)
    reply = Reply("ok", text=text, json=parse_json(text), status=status, headers=headers, channel="http")
    reply = structs.replace(reply, binary=binary_replies.describe(body, headers.get("content-type", "")))
    if response.is_success:
        return reply
    if response.is_client_error:
        return structs.replace(reply, outcome="refused")
    if response.is_redirect:
        location = response.headers.get("location", "nowhere")
        reason = f"it answered {status}, a redirect to {location}, which is not followed"
        return structs.replace(reply, outcome="broken", reason=reason, cause=Cause.REDIRECT)
    reason = f"it answered {status}, a server error"
    return structs.replace(reply, outcome="broken", reason=reason, cause=Cause.SERVER_ERROR)


def _response_headers(response: httpx.Response) -> dict[str, str]:
    headers = dict(response.headers.items())
    if "set-cookie" in headers:
        # Commas cannot join these: a cookie's date holds one.
        headers["set-cookie"] = "\n".join(response.headers.get_list("set-cookie"))
    return headers


class _RequestBody(NamedTuple):
    """A body. Only a multipart body has a `boundary`."""

    content: bytes | None = None
    boundary: str | None = None


def _encode_body(call: Call, folder: Path) -> _RequestBody:
    """Encode the call's body. Its files are read from `folder`, and the session has checked where they lie."""
    if call.json is not UNSET:
        return _RequestBody(to_json(call.json).encode())
    if call.form is not None:
        return _RequestBody(urlencode(sending.parameter_pairs(call.form)).encode())
    if call.body is not None:
        return _RequestBody(call.body.encode())
    if call.body_file is not None:
        return _RequestBody((folder / call.body_file).read_bytes())
    if call.multipart is not None:
        return _encode_multipart(call, folder)
    return _RequestBody()


def _encode_multipart(call: Call, folder: Path) -> _RequestBody:
    """Encode a form as browsers and curl do. httpx would drop an empty file name, and double a backslash."""
    parts = [_encode_part(part, folder) for part in uploads.parts_of(call)]
    # No part can hold its own hash. Unlike a random boundary, it is the same in each reply that repeats it.
    boundary = hashlib.sha256(b"".join(parts)).hexdigest()[:32]
    pieces = []
    for part in parts:
        pieces += [f"--{boundary}\r\n".encode(), part, b"\r\n"]
    pieces.append(f"--{boundary}--\r\n".encode())
    return _RequestBody(b"".join(pieces), boundary)


def _encode_part(part: uploads.Part, folder: Path) -> bytes:
    head = f'Content-Disposition: form-data; name="{part.field.translate(_NAME_ESCAPES)}"'
    if isinstance(part.value, str):
        return f"{head}\r\n\r\n{part.value}".encode()
    head += f'; filename="{uploads.name_of(part.value).translate(_NAME_ESCAPES)}"'
    head += f"\r\nContent-Type: {uploads.type_of(part.value).strip()}"
    return f"{head}\r\n\r\n".encode() + (folder / part.value.file).read_bytes()
