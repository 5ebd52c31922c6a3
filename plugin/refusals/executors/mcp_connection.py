"""One connection to an MCP server through the official SDK, made to look synchronous."""

import contextlib
import hashlib
import json
import logging
import math
import re
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from typing import Any

import anyio
import httpx2
import mcp_types
from anyio.abc import TaskStatus
from anyio.from_thread import start_blocking_portal
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, RequestTimeoutError, SessionNotFoundError
from pydantic import BaseModel, TypeAdapter

from refusals import limits
from refusals.calls import Call, Cause, Reply
from refusals.executors.base import CannotStart, Sandbox
from refusals.executors.cli import TOO_LARGE, cannot_run, timed_out
from refusals.executors.http import check_url
from refusals.executors.pipes import Drain
from refusals.executors.server import START_FIX
from refusals.json_values import parse_json
from refusals.urls import is_local

# Otherwise the SDK prints tracebacks, with a server's words unredacted.
for _name in ("mcp", "client"):
    logging.getLogger(_name).addHandler(logging.NullHandler())

_ANY_RESULT = TypeAdapter(dict[str, Any])
_MOST_PAGES = 1000
# The SDK's transports make these up when HTTP or parsing fails, and they look like a server's own errors.
_MADE_UP = re.compile(
    r"Not Found$|Session terminated$|Server returned an error response$|Unexpected content type: |Failed to parse "
    r"(SSE message|JSON response): |Server response contains undecodable text$|server answered a request with 202"
)
_WITHHELD = re.compile(r"(Error executing tool [^\s:]+(: |$))+")


class Connection:
    def __init__(self, sandbox: Sandbox, headers: Callable[[], Mapping[str, str | None]]) -> None:
        self.sandbox, self.headers = sandbox, headers
        self.log: Drain | None = None
        self.exits = contextlib.ExitStack()

    def open(self, command: Sequence[str] | None, url: str | None) -> None:
        if url is not None:
            check_url(url)
        self.sandbox._supervisor.check()
        self.portal = self.exits.enter_context(start_blocking_portal())
        try:
            held, (self.client, done) = self.portal.start_task(self._hold, command, url)
        except Exception as failure:
            cause = _cause(failure)
            why = (
                f"it did not answer within {self.sandbox.start_timeout:g} s"
                if isinstance(cause, TimeoutError)
                else cause
            )
            if command and isinstance(cause, OSError) and not isinstance(cause, TimeoutError):
                raise CannotStart(cannot_run(command, self.sandbox, cause), START_FIX) from None
            fix = (
                START_FIX
                if command
                else "check `url` (it often ends in /mcp) and `headers`, and that the server is up."
            )
            raise CannotStart(f"the MCP server did not connect: {why}", fix, self._log()) from None
        self.exits.callback(held.exception)
        self.exits.callback(self.portal.call, done.set)

    async def _hold(self, command: Sequence[str] | None, url: str | None, *, task_status: TaskStatus[Any]) -> None:
        """One task enters and leaves the client, as its cancel scopes demand."""
        transport = self._over_stdio(command) if command else self._over_http(url or "")
        with anyio.fail_after(self.sandbox.start_timeout) as scope:
            async with Client(transport, cache=None) as client:
                scope.deadline, done = math.inf, anyio.Event()
                task_status.started((client, done))
                await done.wait()

    @contextlib.asynccontextmanager
    async def _over_stdio(self, command: Sequence[str]) -> AsyncIterator[Any]:
        env = {**self.sandbox.env, self.sandbox._supervisor.marker: "1"}
        parameters = StdioServerParameters(command=command[0], args=list(command[1:]), env=env, cwd=self.sandbox.cwd)
        self.log = Drain()
        async with contextlib.AsyncExitStack() as stack:
            with self.log as fd, open(fd, "w", closefd=False) as errlog:
                streams = await stack.enter_async_context(stdio_client(parameters, errlog))
            yield streams

    @contextlib.asynccontextmanager
    async def _over_http(self, url: str) -> AsyncIterator[Any]:
        async def add_headers(request: httpx2.Request) -> None:
            request.headers.update({name: value for name, value in self.headers().items() if value is not None})

        hooks = {"request": [add_headers]}
        async with (
            httpx2.AsyncClient(timeout=None, event_hooks=hooks, trust_env=not is_local(url)) as http,
            streamable_http_client(
                url, http_client=http, keep_open_on_network_error=True, max_sse_event_size=limits.REPLY_BYTES
            ) as streams,
        ):
            yield streams

    def call(self, call: Call) -> Reply:
        if not isinstance(call.args, dict):
            return Reply("broken", reason="MCP takes `args` as a mapping")
        try:
            result = self.portal.call(self._request, call, call.args)
        except Exception as failure:
            return self._failed(_cause(failure))
        if result.get("resultType") == "input_required":
            return Reply("broken", json=result, reason="it answered input_required, and an example cannot answer back")
        if call.tool is not None or call.method == "tools/call":
            reply = _tool_reply(result)
        elif call.resource is not None:
            text = "\n".join(map(_as_text, result.get("contents", ())))
            reply = Reply("ok", text=text, json=parse_json(text))
        else:
            result = {key: value for key, value in result.items() if key not in ("_meta", "resultType")}
            reply = Reply("ok", text=json.dumps(result, ensure_ascii=False), json=result)
        return (
            Reply("broken", reason=TOO_LARGE, cause=Cause.TOO_LARGE) if len(reply.text) > limits.REPLY_BYTES else reply
        )

    async def _request(self, call: Call, args: dict[str, Any]) -> dict[str, Any]:
        session = self.client.session
        with anyio.fail_after(self.sandbox.timeout):
            if call.tool is not None:
                return _as_json(await session.call_tool(call.tool, args, allow_input_required=True))
            if call.resource is not None:
                return _as_json(await session.read_resource(call.resource, allow_input_required=True))
            method = call.method or ""
            result = page = await self._page(method, args)
            for _ in range(_MOST_PAGES):
                # An empty string is a cursor like any other.
                if "cursor" in args or page.get("nextCursor") is None:
                    return result
                page = await self._page(method, {**args, "cursor": page["nextCursor"]})
                lists = {key: result.get(key, []) + items for key, items in page.items() if isinstance(items, list)}
                result = page | lists
            raise RuntimeError(f"{method} had not ended after {_MOST_PAGES} pages")

    async def _page(self, method: str, args: dict[str, Any]) -> dict[str, Any]:
        session = self.client.session
        if method == "tools/list":
            # The typed call lets the SDK learn output schemas, and which arguments travel as headers.
            return _as_json(await session.list_tools(params=mcp_types.PaginatedRequestParams.model_validate(args)))
        request = mcp_types.Request[dict[str, Any], str](method=method, params=args)
        result: dict[str, Any] = await session.send_request(request, _ANY_RESULT)
        return result

    def _failed(self, cause: BaseException) -> Reply:
        if isinstance(cause, TimeoutError | RequestTimeoutError):
            return Reply("broken", text=self._log(), reason=timed_out(self.sandbox.timeout), cause=Cause.TIMEOUT)
        lost = isinstance(cause, ConnectionClosedError | SessionNotFoundError)
        if not isinstance(cause, MCPError) or lost or _MADE_UP.match(cause.message):
            what = "the server died or hung up" if lost else "no valid answer came"
            return Reply(
                "broken", text=self._log(), reason=f"{what}: {cause or type(cause).__name__}", cause=Cause.NO_ANSWER
            )
        reason = f"it answered with JSON-RPC error {cause.code}, which a model does not get to read"
        return Reply(
            "broken",
            text=cause.message,
            json=cause.data,
            status=cause.code,
            reason=reason,
            channel="protocol",
            cause=Cause.PROTOCOL_ERROR,
        )

    def _log(self) -> str:
        return self.log.tail() if self.log else ""

    def close(self) -> None:
        self.exits.close()


def _as_json(result: BaseModel) -> dict[str, Any]:
    return result.model_dump(mode="json", by_alias=True, exclude_unset=True)


def _as_text(part: dict[str, Any]) -> str:
    """An image or a blob stands as a digest, so that a readback still shows whether it changed."""
    if "text" in part:
        return str(part["text"])
    if (data := part.get("data", part.get("blob"))) is None:
        return f"[link {part.get('uri')}]"
    return f"[{part.get('mimeType') or 'binary'} {hashlib.sha256(data.encode()).hexdigest()[:16]}]"


def _tool_reply(result: dict[str, Any]) -> Reply:
    parts = (part.get("resource", part) for part in result.get("content", ()))
    text = "\n".join(map(_as_text, parts))
    data = parse_json(text) if result.get("structuredContent") is None else result["structuredContent"]
    if result.get("isError") and _WITHHELD.fullmatch(text):
        return Reply(
            "broken", text=text, reason="the tool crashed, and the server withheld the exception", cause=Cause.CRASH
        )
    return Reply("refused" if result.get("isError") else "ok", text=text, json=data, channel="tool")


def _cause(failure: BaseException) -> BaseException:
    return _cause(failure.exceptions[0]) if isinstance(failure, BaseExceptionGroup) else failure
