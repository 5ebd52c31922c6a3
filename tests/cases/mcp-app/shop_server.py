"""One shop behind each kind of Python MCP server. It has state, prints, and can crash, hang and say too much."""

import os
import sqlite3
import sys
import time

from mcp import types
from mcp.server import MCPServer
from mcp.server.lowlevel import Server

print("loading", end="")
# This connection works only on the thread that imported the module.
stock = sqlite3.connect(":memory:")
stock.execute("create table sold (item)")


async def buy(item: str):
    print("selling", end="")
    sys.stdout.buffer.write(b"{")
    os.write(1, b"{")
    if stock.execute("select 1 from sold where item = ?", [item]).fetchone():
        return types.CallToolResult(is_error=True, content=[types.TextContent(type="text", text=f"No {item} left.")])
    stock.execute("insert into sold values (?)", [item])
    return types.CallToolResult(content=[types.TextContent(type="text", text="Sold.")])


server = MCPServer("shop")
server.add_tool(buy)


@server.tool()
def die():
    os._exit(3)


@server.tool()
async def hang():
    time.sleep(60)


@server.tool()
def flood():
    return "x" * 20_000_000


def low_level():
    async def list_tools(context, params):
        schema = {"type": "object", "properties": {"item": {"type": "string"}}}
        return types.ListToolsResult(tools=[types.Tool(name="buy", input_schema=schema)])

    async def call_tool(context, params):
        return await buy(**params.arguments)

    return Server("shop", on_list_tools=list_tools, on_call_tool=call_tool)


if __name__ == "__main__":
    print(flush=True)
    server.run()
