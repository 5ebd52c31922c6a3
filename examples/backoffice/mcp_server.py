"""Backoffice over MCP. It lists only the tools that its role may call."""

from typing import Any

from mcp.server import MCPServer

from . import __version__
from .office import Backoffice, admit, permitted
from .tools import TOOLS
from .words import catalog


class Server(MCPServer):
    def __init__(self, office: Backoffice) -> None:
        instructions = "Read a refusal whole. `guide` says more."
        super().__init__("backoffice", instructions=instructions, version=__version__, log_level="WARNING")
        self.office = office
        for name in permitted(office):
            self.add_tool(getattr(office, name))
        catalog.install(self)

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        # The SDK would call an unlisted tool unknown, and drop an unknown argument without a word.
        if name in TOOLS:
            admit(self.office, name, arguments)
        return await super().call_tool(name, arguments, context)
