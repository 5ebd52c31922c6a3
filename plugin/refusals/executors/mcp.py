"""The `mcp` executor's keys. The SDK is an extra and slow to import, so it is loaded when the first server starts."""

from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated, Any

from msgspec import Meta

from refusals.calls import Call, Reply
from refusals.executors.base import CannotStart, Executor

if TYPE_CHECKING:
    from refusals.executors.mcp_connection import Connection

INSTALL_FIX = (
    "install the [mcp] extra from where you installed refusals: pip install 'PATH[mcp]', "
    "or pip install 'mkdocs-refusals[mcp] @ git+URL'."
)


class McpExecutor(Executor):
    @dataclass(frozen=True)
    class Settings:
        command: Annotated[
            str | list[str] | None,
            Meta(description="A server that speaks over stdio.", extra={"one_of": "server", "check": "command"}),
        ] = None
        url: Annotated[str | None, Meta(description="A streamable HTTP endpoint.", extra={"one_of": "server"})] = None
        headers: Annotated[
            dict[str, str | None], Meta(description="Sent to `url`. They may use what the executor's `setup` saved.")
        ] = field(default_factory=dict)

    steps = ("tool", "method", "resource")
    connection: "Connection | None" = None

    def start(self) -> None:
        if not find_spec("mcp") or not find_spec("mcp_types"):
            raise CannotStart("version 2 of the MCP SDK is not installed", INSTALL_FIX)
        from refusals.executors.mcp_connection import Connection

        self.connection = Connection(self.sandbox, lambda: self.settings.headers)
        self.connection.open(self.settings.command, self.settings.url)

    def call(self, call: Call) -> Reply:
        assert self.connection
        return self.connection.call(call)

    def tools(self) -> dict[str, Any]:
        reply = self.call(Call(method="tools/list"))
        if reply.outcome == "ok":
            return {tool["name"]: tool.get("inputSchema", {}) for tool in reply.json["tools"]}
        # A server with resources only need not know the method.
        if reply.status == -32601:
            return {}
        raise RuntimeError(f"tools/list failed: {reply.reason}")

    def close(self) -> None:
        if self.connection:
            self.connection.close()
