"""One connection to an MCP server through the official SDK, with a synchronous interface."""

import contextlib
import dataclasses
import logging
import math
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, NamedTuple

import anyio
import mcp_types
from anyio.abc import TaskStatus
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.shared.exceptions import ConnectionClosedError
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS
from msgspec import structs
from pydantic import BaseModel, TypeAdapter

from refusals.catalog.operations import as_tool_call
from refusals.executors import failures
from refusals.executors.base import CannotStart, Sandbox
from refusals.executors.http import check_url
from refusals.executors.mcp_replies import (
    JsonObject,
    only_creates_a_task,
    output_schema_violation,
    reply_from_exception,
    reply_from_new_task,
    reply_from_result,
)
from refusals.executors.mcp_transports import (
    AppProcess,
    CommandProcess,
    Denials,
    Digits,
    ServerProcess,
    SizeMeter,
    http_transport,
    stdio_transport,
)
from refusals.model.calls import Call, Cause, Reply

# Otherwise the SDK prints tracebacks, with a server's words unredacted.
logging.getLogger("mcp").addHandler(logging.NullHandler())
logging.getLogger("client").addHandler(logging.NullHandler())

_ANY_RESULT: TypeAdapter[Any] = TypeAdapter(JsonObject)
_Transport = contextlib.AbstractAsyncContextManager[Any]
_MAX_PAGES = 1000
_DENIED_FIX = (
    "correct the executor's `headers` or `basic_auth`. To document this refusal, put the credential in one of `roles`, "
    "and give the entry `channel: http`."
)
_URL_FIX = (
    "check `url` (it often ends in /mcp) and `headers`, and that the server is up. It must speak streamable HTTP, "
    "and not the older HTTP+SSE."
)


class Denied(CannotStart):
    """The server answered 401 or 403 while we connected."""

    def __init__(self, reply: Reply) -> None:
        log = reply.text
        if "www-authenticate" in reply.headers:
            log = f"WWW-Authenticate: {reply.headers['www-authenticate']}\n{log}"
        super().__init__(f"the MCP server rejected its credential with HTTP {reply.status}", _DENIED_FIX, log)
        self.reply = reply


class _Closed(CannotStart):
    """The server ended the connection while we greeted it."""


class _TaskCreated(Exception):
    """Carries a task's handle past the SDK, which would reject it or drop its members."""

    def __init__(self, result: JsonObject) -> None:
        self.result = result


class _Connected(NamedTuple):
    """A client that is ready for requests. Setting `disconnect` closes it."""

    client: Client
    disconnect: anyio.Event


class McpConnection:
    """Runs the SDK's asynchronous client on a thread of its own, and sends it one call at a time."""

    def __init__(self, sandbox: Sandbox, revision: str | None) -> None:
        self._sandbox = sandbox
        self._revision = revision
        # Whether to greet with `initialize`, and not first with `server/discover`.
        self._uses_handshake = revision in HANDSHAKE_PROTOCOL_VERSIONS
        # Only a server that we start has one.
        self._process: ServerProcess | None = None
        self._meter = SizeMeter()
        self._denials = Denials()
        self._digits = Digits()
        # By tool, from the latest `tools/list`.
        self._output_schemas: dict[str, JsonObject | None] = {}
        self._exit_stack = contextlib.ExitStack()

    def open_command(self, command: Sequence[str]) -> None:
        """Start a server that speaks over stdio, and connect to it. Raises `CannotStart`."""
        try:
            self._open_process(CommandProcess(self._sandbox, command))
        except _Closed:
            if self._revision is not None:
                raise
            # Some servers, such as those on the Python SDK up to 1.9.3, exit at a method that they do not know.
            self.close()
            self._uses_handshake = True
            self._open_process(CommandProcess(self._sandbox, command))

    def open_app(self, target: str, app: str) -> None:
        """Have our `target` start a Python server in a worker, and connect to it. Raises `CannotStart`."""
        self._open_process(AppProcess(self._sandbox, target, app))

    def open_url(self, url: str, get_headers: Callable[[], Mapping[str, str | None]]) -> None:
        """Connect over streamable HTTP. Raises `CannotStart`, which is `Denied` for a 401 or 403."""
        check_url(url)
        self._open(http_transport(url, get_headers, self._meter, self._denials, self._digits), _URL_FIX)

    def _open_process(self, process: ServerProcess) -> None:
        self._process = process
        self._open(stdio_transport(process, self._meter, self._digits), process.start_fix)

    def _open(self, transport: _Transport, fix: str) -> None:
        self._sandbox._supervisor.raise_if_stopped()
        self._portal = self._exit_stack.enter_context(start_blocking_portal())
        try:
            task, connected = self._portal.start_task(self._stay_connected, transport)
        except Exception as failure:
            raise self._cannot_connect(_unwrap(failure), fix) from None
        self._client: Client = connected.client
        # These run in reverse order: tell the task to disconnect, then wait for it to end.
        self._exit_stack.callback(task.exception)
        self._exit_stack.callback(self._portal.call, connected.disconnect.set)
        spoken = self._client.protocol_version
        if self._revision not in (None, spoken):
            message = f"the MCP server answered with revision {spoken}, and `protocol` is {self._revision}"
            raise CannotStart(message, f"set `protocol: {spoken}`, or leave the key out.")

    def call(self, call: Call) -> Reply:
        """Send a `tool`, `resource` or `method` step."""
        if not isinstance(call.args, dict):
            return failures.broken(Cause.UNSUPPORTED_ARGS, "MCP takes `args` as a mapping")
        self._meter.start_call()
        self._denials.latest = None
        self._digits.start_call(call.args)
        return self._digits.in_reply(self._send(call, call.args))

    def _send(self, call: Call, args: JsonObject) -> Reply:
        try:
            result = self._portal.call(self._request, call, args)
        except _TaskCreated as created:
            return reply_from_new_task(created.result)
        except Exception as failure:
            if self._meter.is_over_limit:
                return failures.too_large(self._read_log())
            denial = self._denials.of_method(_method_of(call))
            if denial is not None:
                return denial
            return reply_from_exception(_unwrap(failure), self._sandbox.timeout, self._read_log)
        reply = reply_from_result(call, result)
        if call.method == "tools/list":
            self._output_schemas |= {tool["name"]: tool.get("outputSchema") for tool in result["tools"]}
        schema = self._output_schemas.get(as_tool_call(call).tool or "")
        if schema and reply.outcome == "refused":
            violation = output_schema_violation(result, schema, self._client.protocol_version)
            return structs.replace(reply, breaks_output_schema=violation)
        return reply

    def close(self) -> None:
        """Disconnect, and end the client's thread."""
        self._exit_stack.close()

    def _cannot_connect(self, failure: BaseException, fix: str) -> CannotStart:
        if isinstance(failure, CannotStart):
            return failure
        if self._meter.is_over_limit:
            why = str(failures.too_large().reason)
        # TimeoutError is a kind of OSError, so it comes first.
        elif isinstance(failure, TimeoutError):
            why = f"it did not answer within {self._sandbox.start_timeout:g} s"
        elif self._denials.latest is not None:
            return Denied(self._denials.latest)
        else:
            why = str(failure)
        if self._revision is not None:
            fix += f" Check too that the server has revision {self._revision}, which `protocol` names."
        has_closed = isinstance(failure, ConnectionClosedError) and not self._meter.is_over_limit
        kind = _Closed if has_closed else CannotStart
        return kind(f"the MCP server did not connect: {why}", fix, self._read_log())

    def _read_log(self) -> str:
        if self._process is None:
            return ""
        return self._process.log.tail()

    async def _stay_connected(self, transport: _Transport, *, task_status: TaskStatus[_Connected]) -> None:
        """Connect, and wait to be told to disconnect. The client's cancel scopes need one task to do both."""
        mode = "legacy" if self._uses_handshake else "auto"
        middleware: list[Any] = [self._ask_for_revision, _stop_at_a_task]
        with anyio.fail_after(self._sandbox.start_timeout) as scope:
            async with Client(transport, mode=mode, cache=None, middleware=middleware) as client:
                # The time limit is for connecting only.
                scope.deadline = math.inf
                disconnect = anyio.Event()
                task_status.started(_Connected(client, disconnect))
                await disconnect.wait()

    async def _ask_for_revision(self, message: Any, send: Callable[[Any], Awaitable[JsonObject]]) -> JsonObject:
        """Put our revision into `initialize`, where the SDK always asks for the newest that has this greeting."""
        if message.method == "initialize" and self._revision in HANDSHAKE_PROTOCOL_VERSIONS:
            message = dataclasses.replace(message, params={**message.params, "protocolVersion": self._revision})
        return await send(message)

    async def _request(self, call: Call, args: JsonObject) -> JsonObject:
        session = self._client.session
        with anyio.fail_after(self._sandbox.timeout):
            if call.tool is not None:
                return _as_json(await session.call_tool(call.tool, args, allow_input_required=True))
            if call.resource is not None:
                return _as_json(await session.read_resource(call.resource, allow_input_required=True))
            return await self._request_all_pages(call.method or "", args)

    async def _request_all_pages(self, method: str, args: JsonObject) -> JsonObject:
        result = await self._request_page(method, args)
        # A step that gives a cursor asks for that page only.
        if "cursor" in args:
            return result
        for _ in range(_MAX_PAGES):
            cursor = result.get("nextCursor")
            # An empty string is a cursor like any other.
            if cursor is None:
                return result
            page = await self._request_page(method, {**args, "cursor": cursor})
            result = _join_pages(result, page)
        raise RuntimeError(f"{method} had not ended after {_MAX_PAGES} pages")

    async def _request_page(self, method: str, args: JsonObject) -> JsonObject:
        session = self._client.session
        if method == "tools/list":
            # The typed call lets the SDK learn output schemas, and which arguments are sent as headers.
            params = mcp_types.PaginatedRequestParams.model_validate(args)
            return _as_json(await session.list_tools(params=params))
        request = mcp_types.Request[JsonObject, str](method=method, params=args)
        result: JsonObject = await session.send_request(request, _ANY_RESULT)
        return result


def _method_of(call: Call) -> str:
    if call.tool is not None:
        return "tools/call"
    if call.resource is not None:
        return "resources/read"
    return call.method or ""


async def _stop_at_a_task(message: Any, send: Callable[[Any], Awaitable[JsonObject]]) -> JsonObject:
    """Raise `_TaskCreated` if the server has made a task of a call. It sees each result before the SDK reads it."""
    result = await send(message)
    if message.method == "tools/call" and only_creates_a_task(result):
        raise _TaskCreated(result)
    return result


def _join_pages(earlier: JsonObject, page: JsonObject) -> JsonObject:
    """Return the page, with the earlier items at the start of each of its lists."""
    joined = dict(page)
    for name, value in page.items():
        if isinstance(value, list):
            joined[name] = earlier.get(name, []) + value
    return joined


def _as_json(result: BaseModel) -> JsonObject:
    return result.model_dump(mode="json", by_alias=True, exclude_unset=True)


def _unwrap(failure: BaseException) -> BaseException:
    """Return the first real exception inside the exception groups that the SDK's tasks raise."""
    while isinstance(failure, BaseExceptionGroup):
        failure = failure.exceptions[0]
    return failure
