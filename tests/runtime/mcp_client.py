"""The Python SDK's client, connected to a server in this process."""

import asyncio

from fastmcp import FastMCP
from mcp import Client, MCPError


def connect(server, mode="auto"):
    if isinstance(server, FastMCP):
        server = server._mcp_server
    return Client(server, mode=mode)


def send(server, method, *arguments, mode="auto"):
    """What a real client gets, a JSON-RPC error included."""

    async def session():
        async with connect(server, mode) as client:
            try:
                return await getattr(client, method)(*arguments)
            except MCPError as failure:
                return failure

    return asyncio.run(session())
