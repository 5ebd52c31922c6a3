"""Carries MCP messages over HTTP, or over stdio to a server that we start, and stops reading one that sends too much.

The SDK's own stdio transport reads a line of any length, and starts a process that the supervisor does not know.
"""

import contextlib
import re
import socket
import subprocess
import sys
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from typing import Any, Protocol

import anyio
import anyio.to_thread
import httpx2
import mcp_types
from anyio.abc import ObjectReceiveStream, ObjectSendStream
from mcp.client.stdio import get_default_environment
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage
from msgspec import structs

from refusals.executors import failures
from refusals.executors.base import CannotStart, Sandbox
from refusals.executors.http import starting_a_client
from refusals.executors.mcp_replies import reply_from_denial
from refusals.executors.python import TargetProcess
from refusals.executors.runner import LogTail
from refusals.executors.server import START_FIX
from refusals.model import limits
from refusals.model.calls import Reply
from refusals.util.json_values import parse_json, to_json, with_digits
from refusals.util.urls import is_local

_CHUNK_BYTES = 65536
# How long a server has to end by itself, after its input is closed.
_EXIT_SECONDS = 2

_OLDER_SDK_FIX = (
    "The Python of refusals has version 2 of the MCP SDK. For a server on the SDK 1.x, or on fastmcp 2 or 3, "
    "give `command` the Python of the server's own virtual environment."
)

_IS_CALL = "refusals.is_call"
_DENIED = (401, 403)
_JSON_OBJECT_START = re.compile(rb"\s*\{")
_STREAM_CLOSED = (anyio.ClosedResourceError, anyio.BrokenResourceError)


class ServerProcess(Protocol):
    """A running server. `read` and `write` raise `OSError` or `ValueError` once it has been stopped."""

    log: LogTail
    # What the user should do if it does not connect.
    start_fix: str

    def read(self) -> bytes:
        """Wait for the next piece of output. It is empty at the end."""

    def write(self, data: bytes) -> None:
        """Send all of the data."""

    def stop(self, *, wait: bool) -> None:
        """End the server. With `wait`, it first gets some time to end by itself."""


class CommandProcess:
    """A server that speaks over its standard streams. Creating it starts it, or raises `CannotStart`."""

    def __init__(self, sandbox: Sandbox, command: Sequence[str]) -> None:
        self.start_fix = f"{START_FIX} {_OLDER_SDK_FIX}" if sys.executable in command else START_FIX
        self._supervisor = sandbox._supervisor
        self.log = LogTail()
        # An MCP client always passes on a few variables, such as HOME.
        env = get_default_environment() | sandbox.env
        try:
            with self.log as stderr:
                self._process = sandbox.spawn(
                    command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr, bufsize=0
                )
        except (OSError, ValueError) as failure:
            raise CannotStart(failures.describe_spawn_error(command, sandbox.cwd, failure), START_FIX) from None
        self._supervisor.mark_as_server(self._process.pid)

    def read(self) -> bytes:
        """Wait for the next piece of standard output."""
        assert self._process.stdout
        return self._process.stdout.read(_CHUNK_BYTES)

    def write(self, data: bytes) -> None:
        """Write to standard input."""
        assert self._process.stdin
        while data:
            written = self._process.stdin.write(data)
            data = data[written:]

    def stop(self, *, wait: bool) -> None:
        """End the server as the protocol says: close its input, then send SIGTERM, then kill it."""
        assert self._process.stdin
        self._process.stdin.close()
        if wait:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(_EXIT_SECONDS)
        self._supervisor.ask_to_stop([self._process.pid])
        self._supervisor.stop(self._process)


class AppProcess:
    """A Python server that `mcp_app_server` runs in a worker. Creating it starts it, or raises `CannotStart`."""

    start_fix = "check the server's lifespan. A slow server needs a higher `start_timeout`."

    def __init__(self, sandbox: Sandbox, target: str, app: str) -> None:
        self._process = TargetProcess(sandbox, target, user_code=app)
        self.log = self._process.log
        try:
            port = self._process.open_app("listen")
            self._socket = socket.create_connection(("127.0.0.1", port))
        except BaseException as failure:
            self._process.close()
            if isinstance(failure, CannotStart):
                raise CannotStart(str(failure), f"{failure.fix} {_OLDER_SDK_FIX}", failure.log) from None
            raise
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._process.begin_call("serve")

    def read(self) -> bytes:
        """Wait for the next bytes from the server's transport."""
        return self._socket.recv(_CHUNK_BYTES)

    def write(self, data: bytes) -> None:
        """Send bytes to the server's transport."""
        self._socket.sendall(data)

    def stop(self, *, wait: bool) -> None:
        """Close the server's input, so that its lifespan ends, and then end its process."""
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)
        self._process.end_call(_EXIT_SECONDS if wait else 0)
        self._process.close()
        self._socket.close()


class SizeMeter:
    """Counts what a server sends during one call. Once a limit is passed, `is_over_limit` stays true."""

    def __init__(self) -> None:
        self.is_over_limit = False
        self.start_call()

    def start_call(self) -> None:
        """Count from zero again."""
        self._all_bytes = 0
        self._extra_bytes = 0

    def count(self, size: int) -> None:
        """Count bytes as they arrive."""
        self._all_bytes += size
        if self._all_bytes > limits.MCP_CALL_BYTES:
            self.is_over_limit = True

    def count_extra(self, size: int) -> None:
        """Count a line that is not a response, such as a notification or stray output. These have a lower limit."""
        self._extra_bytes += size
        if self._extra_bytes > limits.REPLY_BYTES:
            self.is_over_limit = True


class Digits:
    """Takes the digits of one call's numbers past the SDK, which reads and writes 10.50 as 10.5."""

    def __init__(self) -> None:
        self.start_call(None)

    def start_call(self, arguments: object) -> None:
        """Forget the last call."""
        self._arguments = arguments
        # Over HTTP this stays empty, because there the SDK reads the responses itself.
        self.responses: list[object] = []

    def in_request(self, text: str) -> str:
        """Put the digits of the arguments into the JSON that the SDK has written."""
        return with_digits(text, self._arguments)

    def in_reply(self, reply: Reply) -> Reply:
        """Put the digits of the responses into the JSON that the SDK has read."""
        rounded = to_json(reply.json)
        exact = with_digits(rounded, self.responses)
        if exact == rounded:
            return reply
        return structs.replace(reply, json=parse_json(exact))


class _HttpClient(httpx2.AsyncClient):
    def __init__(self, digits: Digits, **options: Any) -> None:
        super().__init__(**options)
        self._digits = digits

    def build_request(self, *args: Any, json: Any = None, **options: Any) -> httpx2.Request:
        if json is not None:
            options["content"] = self._digits.in_request(to_json(json, separators=(",", ":")))
        return super().build_request(*args, **options)


class Denials:
    """Keeps the 401 or 403 that answered the latest request, of which the SDK passes on nothing."""

    def __init__(self) -> None:
        self.latest: Reply | None = None
        self._method: str | None = None

    def of_method(self, method: str) -> Reply | None:
        """Return the denial only if it answered this method. After a tool has run, the SDK may ask for the list."""
        return self.latest if method == self._method else None

    async def on_request(self, request: httpx2.Request) -> None:
        """Note the method of a request. A notification, a response or a stream of events is no part of a call."""
        message = parse_json((await request.aread()).decode())
        if isinstance(message, dict) and "id" in message and "method" in message:
            request.extensions[_IS_CALL] = True
            self._method = message["method"]
            self.latest = None

    async def on_response(self, response: httpx2.Response) -> None:
        """Keep the response if it denies a request."""
        if response.status_code in _DENIED and response.request.extensions.get(_IS_CALL):
            await response.aread()
            self.latest = reply_from_denial(response)


@contextlib.asynccontextmanager
async def http_transport(
    url: str,
    get_headers: Callable[[], Mapping[str, str | None]],
    meter: SizeMeter,
    denials: Denials,
    digits: Digits,
) -> AsyncIterator[Any]:
    """Give the SDK's two streams of messages for a URL. Raises `CannotStart` for a bad proxy setting."""

    async def add_headers(request: httpx2.Request) -> None:
        for name, value in get_headers().items():
            if value is not None:
                request.headers[name] = value

    async def measure_body(response: httpx2.Response) -> None:
        # Every way of reading a body goes through this method, which sees it after it is decompressed.
        read_chunks = response.aiter_bytes

        async def measured_chunks(chunk_size: int | None = None) -> AsyncIterator[bytes]:
            async with contextlib.aclosing(read_chunks(chunk_size)) as chunks:
                async for chunk in chunks:
                    meter.count(len(chunk))
                    if meter.is_over_limit:
                        raise httpx2.ReadError("the body is too large")
                    yield chunk

        response.aiter_bytes = measured_chunks  # type: ignore[method-assign, assignment]

    hooks: dict[str, list[Any]] = {
        "request": [add_headers, denials.on_request],
        "response": [measure_body, denials.on_response],
    }
    with starting_a_client():
        http = _HttpClient(digits, timeout=None, event_hooks=hooks, trust_env=not is_local(url))
    transport = streamable_http_client(
        url, http_client=http, keep_open_on_network_error=True, max_sse_event_size=limits.MCP_CALL_BYTES
    )
    async with http, transport as streams:
        yield streams


@contextlib.asynccontextmanager
async def stdio_transport(process: ServerProcess, meter: SizeMeter, digits: Digits) -> AsyncIterator[Any]:
    """Give the SDK's two streams of messages for a server that we have started, and stop it at the end."""
    server = _StdioServer(process, meter, digits)
    to_client, from_server = anyio.create_memory_object_stream[SessionMessage]()
    to_server, from_client = anyio.create_memory_object_stream[SessionMessage]()
    with to_client, from_server, to_server, from_client:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(server.read_messages, to_client)
            tasks.start_soon(server.write_messages, from_client, to_client)
            try:
                yield from_server, to_server
            finally:
                from_server.close()
                with anyio.CancelScope(shield=True):
                    await anyio.to_thread.run_sync(server.stop)
                tasks.cancel_scope.cancel()


class _StdioServer:
    """A process that reads and writes one JSON-RPC message on each line."""

    def __init__(self, process: ServerProcess, meter: SizeMeter, digits: Digits) -> None:
        self._process = process
        self._meter = meter
        self._digits = digits
        self._unfinished_line = bytearray()

    async def read_messages(self, to_client: ObjectSendStream[SessionMessage]) -> None:
        """Pass on the server's messages, until its output ends or passes the limit."""
        async with to_client:
            while not self._meter.is_over_limit:
                messages = await anyio.to_thread.run_sync(self._read_chunk, abandon_on_cancel=True)
                if messages is None:
                    return
                # Reading goes on after the client has gone, so that a full pipe does not keep the server from ending.
                with contextlib.suppress(*_STREAM_CLOSED):
                    for message in messages:
                        await to_client.send(message)

    async def write_messages(
        self, from_client: ObjectReceiveStream[SessionMessage], to_client: ObjectSendStream[SessionMessage]
    ) -> None:
        """Pass on the client's messages. If the server takes no more, tell the client that the connection has ended."""
        try:
            async for item in from_client:
                text = item.message.model_dump_json(by_alias=True, exclude_unset=True)
                line = self._digits.in_request(text) + "\n"
                await anyio.to_thread.run_sync(self._process.write, line.encode(), abandon_on_cancel=True)
        except (OSError, ValueError, *_STREAM_CLOSED):
            await to_client.aclose()

    def stop(self) -> None:
        """End the server. One that has sent too much gets no time to end by itself."""
        self._process.stop(wait=not self._meter.is_over_limit)

    def _read_chunk(self) -> list[SessionMessage] | None:
        """Return the messages that the next piece of output completes, or None at the end of the output."""
        try:
            chunk = self._process.read()
        except (OSError, ValueError):
            # `stop` has closed the pipe.
            return None
        if not chunk:
            return None
        self._meter.count(len(chunk))
        self._unfinished_line += chunk
        if b"\n" not in chunk:
            return []
        *lines, self._unfinished_line = self._unfinished_line.split(b"\n")
        messages = []
        for line in lines:
            message = _parse_line(line)
            if isinstance(message, mcp_types.JSONRPCResponse | mcp_types.JSONRPCError):
                self._digits.responses.append(parse_json(line.decode("utf-8", "replace")))
            else:
                self._meter.count_extra(len(line) + 1)
            if message is not None:
                messages.append(SessionMessage(message))
        return messages


def _parse_line(line: bytearray) -> mcp_types.JSONRPCMessage | None:
    """Return the message on a line, or None for stray output."""
    if not _JSON_OBJECT_START.match(line):
        return None
    text = line.decode("utf-8", "replace")
    try:
        return mcp_types.jsonrpc_message_adapter.validate_json(text, by_name=False)
    except ValueError:
        return _error_for_bad_escape(text)


def _error_for_bad_escape(text: str) -> mcp_types.JSONRPCError | None:
    """Answer the waiting request if only an escape spoils its response, such as half of a surrogate pair."""
    try:
        message = mcp_types.jsonrpc_message_adapter.validate_json(re.sub(r"\\.", "", text), by_name=False)
    except ValueError:
        return None
    if not isinstance(message, mcp_types.JSONRPCResponse | mcp_types.JSONRPCError):
        return None
    error = mcp_types.ErrorData(code=mcp_types.PARSE_ERROR, message="Server response contains undecodable text")
    return mcp_types.JSONRPCError(jsonrpc="2.0", id=message.id, error=error)
