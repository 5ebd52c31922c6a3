"""The `mcp` executor. The SDK is an optional extra and slow to import, so it is loaded when the first server starts."""

import contextlib
import re
import sys
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

from msgspec import UNSET

from refusals.executors import failures
from refusals.executors.base import CannotStart, Executor, Sandbox
from refusals.executors.worker_pool import WorkerPool
from refusals.model.calls import BasicAuth, Call, Cause, Reply
from refusals.model.keys import key
from refusals.model.roles import Headers, Roles, headers_for

if TYPE_CHECKING:
    from refusals.executors.mcp_connection import McpConnection

INSTALL_FIX = (
    "install the [mcp] extra from where you installed refusals: pip install 'PATH[mcp]', "
    "or pip install 'mkdocs-refusals[mcp] @ git+URL'. "
    "It replaces the SDK 1.x, so a server on that needs a virtual environment of its own."
)
_SECOND_ENVIRONMENT_FIX = (
    "leave this virtual environment to the server, because the [mcp] extra would replace its SDK. Install refusals "
    f"with that extra in a second one, and start the server with `command: {sys.executable} …`."
)
_APP_TARGET = "refusals.executors.mcp_app_server:AppServer"
_METHOD_NOT_FOUND = -32601
_CREDENTIAL_HEADER = re.compile("auth|key|token|secret|cookie")


class _Open(NamedTuple):
    """A role's connection, and the headers that it was made with."""

    connection: "McpConnection"
    headers: Headers


class McpExecutor(Executor):
    """Calls the tools, methods and resources of an MCP server, over stdio or streamable HTTP."""

    @dataclass(frozen=True)
    class Settings:
        """The keys of `uses: mcp`."""

        command: Annotated[
            str | list[str] | None, key("A server that speaks over stdio.", one_of="server", check="command")
        ] = None
        app: Annotated[
            str | None, key("module:attribute of a Python MCP server, or of its factory.", one_of="server")
        ] = None
        url: Annotated[str | None, key("A streamable HTTP endpoint.", one_of="server")] = None
        protocol: Annotated[
            Literal["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"] | None,
            key("The revision of MCP to speak. Default: the newest that the server has."),
        ] = None
        headers: Annotated[Headers, key("Sent to `url`. They may use what the executor's `setup` saved.")] = field(
            default_factory=dict
        )
        basic_auth: BasicAuth = UNSET
        roles: Roles = field(default_factory=dict)

    steps = ("tool", "method", "resource")

    def __init__(self, settings: Settings, sandbox: Sandbox) -> None:
        super().__init__(settings, sandbox)
        # By role, with None for the executor's own. A server may bind a session to whoever has opened it.
        self._connections: dict[str | None, _Open] = {}

    def start(self) -> None:
        """Connect to the server. With `command` or `app`, this also starts it."""
        _require_the_sdk()
        if self.settings.app:
            # The worker imports the SDK while we do.
            pool = WorkerPool.for_sandbox(self.sandbox, _APP_TARGET, self.settings.app)
            pool.start_early(self.sandbox)
        self._connect(None)

    def call(self, call: Call) -> Reply:
        """Send one request to the server, on the connection of the call's role."""
        try:
            connection = self._connect(call.role)
        except CannotStart as failure:
            return failures.broken(Cause.NO_ANSWER, str(failure), failure.log)
        if isinstance(connection, Reply):
            return connection
        return connection.call(call)

    def tools(self, role: str | None = None) -> dict[str, Any] | None:
        """Return the input schema of each tool that the server lists to a role. None if the role may not ask."""
        # The call itself will report that one of the role's variables has no value.
        if role is not None and role not in self.settings.roles:
            return None
        reply = self.call(Call(method="tools/list", role=role))
        if reply.outcome == "ok":
            return {tool["name"]: tool.get("inputSchema", {}) for tool in reply.json["tools"]}
        if reply.cause is Cause.HTTP_DENIED:
            return None
        # A server with resources only need not know the method.
        if reply.status == _METHOD_NOT_FOUND:
            return {}
        raise RuntimeError(f"tools/list failed: {reply.reason}")

    def read_only_tools(self) -> set[str]:
        """Return the tools that have `readOnlyHint`. If the server gives no list, there are none."""
        reply = self.call(Call(method="tools/list"))
        if reply.outcome != "ok":
            return set()
        tools = reply.json["tools"]
        return {tool["name"] for tool in tools if (tool.get("annotations") or {}).get("readOnlyHint") is True}

    def close(self) -> None:
        """End each connection, and the server if we started it."""
        with contextlib.ExitStack() as stack:
            for opened in self._connections.values():
                stack.callback(opened.connection.close)

    def _connect(self, role: str | None) -> "McpConnection | Reply":
        """Return the role's connection, or the 401 or 403 that it gets for one. Raises `CannotStart`."""
        from refusals.executors.mcp_connection import Denied

        headers = self._headers(role)
        known = self._connections.get(role)
        # The executor's own connection stays, since its `setup` may have logged in on it.
        if known and (role is None or known.headers == headers):
            return known.connection
        if known:
            self._connections.pop(role).connection.close()
        try:
            connection = self._open(role, headers)
        except Denied as denied:
            # A wrong credential of the executor would have every call refused, and that must prove nothing.
            if role is None and _has_credential(headers):
                raise
            return denied.reply
        self._connections[role] = _Open(connection, headers)
        return connection

    def _open(self, role: str | None, headers: Headers) -> "McpConnection":
        from refusals.executors.mcp_connection import McpConnection

        connection = McpConnection(self.sandbox, self.settings.protocol)
        try:
            if self.settings.command:
                connection.open_command(self.settings.command)
            elif self.settings.app:
                connection.open_app(_APP_TARGET, self.settings.app)
            elif role is None:
                # These are read for each request, because `settings` is replaced when a step saves a value.
                connection.open_url(self.settings.url or "", lambda: self._headers(None))
            else:
                connection.open_url(self.settings.url or "", lambda: headers)
        except BaseException:
            connection.close()
            raise
        return connection

    def _headers(self, role: str | None) -> Headers:
        return headers_for(Call(role=role), self.settings)


def _require_the_sdk() -> None:
    """Raise `CannotStart` unless version 2 is installed. This does not import it."""
    from importlib.metadata import distributions

    installed = next(iter(distributions(name="mcp")), None)
    if installed and installed.version.startswith("1."):
        message = f"refusals needs version 2 of the MCP SDK, and this Python has {installed.version}"
        raise CannotStart(message, _SECOND_ENVIRONMENT_FIX)
    if not find_spec("mcp"):
        raise CannotStart("version 2 of the MCP SDK is not installed", INSTALL_FIX)


def _has_credential(headers: Headers) -> bool:
    return any(value and _CREDENTIAL_HEADER.search(name) for name, value in headers.items())
