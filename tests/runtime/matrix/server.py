"""Serves the tools `typed` and `untyped`, which always refuse. Arguments: the kind of server, the catalog, a port."""

import sys

import refusals

kind, folder, *port = sys.argv[1:]
catalog = refusals.load(folder)


def rename(id: str) -> str:
    raise catalog.refuse("stale_etag", id=id, current="v8")


def sdk_server():
    from mcp.server import MCPServer

    server = MCPServer("documents", log_level="CRITICAL")
    server.add_tool(rename, name="typed")
    server.add_tool(rename, name="untyped", structured_output=False)
    return server


def low_level_server():
    from mcp import types
    from mcp.server.lowlevel import Server

    arguments = {"type": "object", "properties": {"id": {"type": "string"}}}
    output = {"type": "object", "properties": {"result": {"type": "string"}}, "required": ["result"]}

    async def list_tools(context, params):
        typed = types.Tool(name="typed", input_schema=arguments, output_schema=output)
        return types.ListToolsResult(tools=[typed, types.Tool(name="untyped", input_schema=arguments)])

    async def call_tool(context, params):
        rename(**params.arguments)

    return Server("documents", on_list_tools=list_tools, on_call_tool=call_tool)


def fastmcp_server():
    from fastmcp import FastMCP

    server = FastMCP("documents", mask_error_details=True)
    server.tool(rename, name="typed")
    server.tool(rename, name="untyped", output_schema=None)
    return server


def serve_over_http(server):
    import uvicorn

    app = server.http_app() if kind == "fastmcp" else server.streamable_http_app()
    uvicorn.run(app, port=int(port[0]), log_level="critical")


def serve_over_stdio(server):
    import anyio
    from mcp.server.stdio import stdio_server

    async def run_low_level():
        async with stdio_server() as streams:
            await server.run(*streams, server.create_initialization_options())

    if kind == "low_level":
        anyio.run(run_low_level)
    elif kind == "fastmcp":
        server.run(show_banner=False)
    else:
        server.run()


server = {"sdk": sdk_server, "low_level": low_level_server, "fastmcp": fastmcp_server}[kind]()
catalog.install(server)
if port:
    serve_over_http(server)
else:
    serve_over_stdio(server)
