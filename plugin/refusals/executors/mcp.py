"""The `mcp` executor. The SDK is an optional extra and slow to import, so it is loaded when the first server starts."""

from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated, Any

from refusals.calls import Call, Reply
from refusals.executors.base import CannotStart, Executor
from refusals.keys import key

if TYPE_CHECKING:
    from refusals.executors.mcp_connection import McpConnection

INSTALL_FIX = (
    "install the [mcp] extra from where you installed refusals: pip install 'PATH[mcp]', "
    "or pip install 'mkdocs-refusals[mcp] @ git+URL'."
)
_METHOD_NOT_FOUND = -32601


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
        headers: Annotated[
            dict[str, str | None], key("Sent to `url`. They may use what the executor's `setup` saved.")
        ] = field(default_factory=dict)

    steps = ("tool", "method", "resource")
    _connection: "McpConnection | None" = None

    def start(self) -> None:
        """Connect to the server. With `command` or `app`, this also starts it."""
        if not find_spec("mcp") or not find_spec("mcp_types"):
            raise CannotStart("version 2 of the MCP SDK is not installed", INSTALL_FIX)
        from refusals.executors.mcp_connection import McpConnection

        self._connection = McpConnection(self.sandbox)
        if self.settings.command:
            self._connection.open_command(self.settings.command)
        elif self.settings.app:
            self._connection.open_app(self.settings.app)
        else:
            # The headers are read for each request, because `settings` is replaced when a step saves a value.
            self._connection.open_url(self.settings.url or "", lambda: self.settings.headers)

    def call(self, call: Call) -> Reply:
        """Send one request to the server."""
        assert self._connection
        return self._connection.call(call)

    def tools(self) -> dict[str, Any]:
        """Return the input schema of each tool that the server lists."""
        reply = self.call(Call(method="tools/list"))
        if reply.outcome == "ok":
            return {tool["name"]: tool.get("inputSchema", {}) for tool in reply.json["tools"]}
        # A server with resources only need not know the method.
        if reply.status == _METHOD_NOT_FOUND:
            return {}
        raise RuntimeError(f"tools/list failed: {reply.reason}")

    def close(self) -> None:
        """End the connection, and the server if we started it."""
        if self._connection is not None:
            self._connection.close()
