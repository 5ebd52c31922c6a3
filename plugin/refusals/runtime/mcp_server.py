"""Refusals and the guide on the official MCP SDK's servers."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any

from anyio import to_thread
from mcp import MCPError, types
from mcp.server import MCPServer
from mcp.server.lowlevel import Server
from mcp.server.mcpserver.exceptions import ResourceError, UnexpectedResourceError, UnexpectedToolError
from mcp.server.mcpserver.resources import FunctionResource
from mcp.server.mcpserver.tools import Tool
from pydantic import Field, ValidationError

from refusals.diagnostics import Problem
from refusals.guide.answers import Guide
from refusals.guide.lookup import Hit
from refusals.refused import Refused, advice_of, inline, sole_refusal, structured

_DESCRIPTION = (
    "Reads this tool's manual. Pass the ids that a refusal names, or a question in `ask`. "
    "With neither, it lists what there is."
)
_READ_ONLY = types.ToolAnnotations(read_only_hint=True, idempotent_hint=True, open_world_hint=False)
_Ids = Annotated[list[str] | str, Field(description='Ids, codes or type URIs, such as ["topic.editing#guards"].')]
_Ask = Annotated[str, Field(description="A question, in plain words.")]


def install(server: MCPServer[Any] | Server[Any], guide: Guide) -> None:
    if isinstance(server, MCPServer):
        _install_high(server, guide)
    else:
        _install_low(server, guide)


def guide_server(guide: Guide) -> MCPServer[Any]:
    """A server of its own for the guide, on which each entry and each section is a resource too."""
    settings = guide.catalog.settings
    server: MCPServer[Any] = MCPServer(
        "guide", title=settings.title, instructions=settings.summary, log_level="WARNING"
    )
    install(server, guide)

    def read(hit: Hit) -> str:
        try:
            return guide.text(hit)
        except Problem as problem:
            raise ResourceError(problem.findings[0].message) from None

    for entry in guide.catalog.entries.values():
        for section in (None, *entry.sections):
            hit = Hit(entry, section, whole=True)
            uri = f"guide://{entry.family}/{entry.name}" + (f"/{section.id}" if section else "")
            title = f"{entry.title}: {section.title}" if section else entry.title
            server.add_resource(
                FunctionResource(
                    uri=uri, name=hit.address, title=title, mime_type="text/markdown", fn=partial(read, hit)
                )
            )
    return server


def _result(refused: Refused) -> types.CallToolResult:
    """Raises `MCPError` for an entry with `channel: protocol`."""
    if advice_of(refused).protocol:
        raise _protocol_error(refused) from None
    content = types.TextContent(type="text", text=refused.text())
    return types.CallToolResult(content=[content], structured_content=structured(refused), is_error=True)


def _protocol_error(refused: Refused) -> MCPError:
    numbered = re.fullmatch(r"-?[0-9]{1,9}", str(refused.code))
    return MCPError(int(numbered[0]) if numbered else types.INVALID_PARAMS, refused.text(), structured(refused))


def _raised(fault: BaseException | None) -> Refused | None:
    """Looks inside the SDK's wrappers only: another exception that a refusal caused is a crash."""
    while isinstance(fault, UnexpectedToolError | UnexpectedResourceError):
        fault = fault.__cause__
    return sole_refusal(fault)


def _guide_tool(source: Guide) -> Tool:
    def guide(ids: _Ids | None = None, ask: _Ask | None = None) -> str:
        try:
            return source.answer([ids] if isinstance(ids, str) else ids or [], ask).or_refuse()
        except Problem as problem:
            raise Refused(problem.findings[0].code, problem.findings[0].message) from None

    return Tool.from_function(guide, description=_DESCRIPTION, annotations=_READ_ONLY, structured_output=False)


def _check_guide_call(tool: Tool, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The SDK would drop `id` in silence, and the list of contents would pass for the answer."""
    takes = "It takes `ids`, a list of ids, and `ask`, a question."
    if unknown := [name for name in arguments if name not in tool.parameters["properties"]]:
        raise Refused("bad_argument", f'guide has no argument "{inline(unknown[0])}". {takes}')
    try:
        return tool.fn_metadata.validate_arguments(dict(arguments))
    except ValidationError:
        raise Refused("bad_argument", f"An argument of guide has the wrong type. {takes}") from None


def _install_high(server: MCPServer[Any], guide: Guide) -> None:
    tool, call_tool, read_resource = _guide_tool(guide), server.call_tool, server.read_resource
    server.add_tool(tool.fn, description=_DESCRIPTION, annotations=_READ_ONLY, structured_output=False)

    # The SDK withholds an exception's words before any middleware or extension sees it, so the methods are wrapped.
    async def calling(name: str, arguments: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        try:
            # A server that has a guide of its own keeps it.
            if name == tool.name and await _lists(server, tool):
                _check_guide_call(tool, arguments)
            return await call_tool(name, arguments, *args, **kwargs)
        except Exception as fault:
            if refused := _raised(fault):
                return _result(refused)
            raise

    async def reading(*args: Any, **kwargs: Any) -> Any:
        try:
            return await read_resource(*args, **kwargs)
        except Exception as fault:
            if refused := _raised(fault):
                raise _protocol_error(refused) from None
            raise

    server.call_tool, server.read_resource = calling, reading  # type: ignore[method-assign]


async def _lists(server: MCPServer[Any], tool: Tool) -> bool:
    return any(
        (listed.name, listed.description) == (tool.name, tool.description) for listed in await server.list_tools()
    )


def _install_low(server: Server[Any], guide: Guide) -> None:
    tool, lister, caller = _guide_tool(guide), *map(server.get_request_handler, ("tools/list", "tools/call"))
    if lister is None or caller is None:
        raise ValueError("install wraps the server's tools/list and tools/call handlers: register them first.")
    list_tools, call_tool = lister.handler, caller.handler
    listed = types.Tool(name=tool.name, description=_DESCRIPTION, input_schema=tool.parameters, annotations=_READ_ONLY)

    async def listing(context: Any, params: Any) -> Any:
        page = await list_tools(context, params)
        result = page if isinstance(page, types.ListToolsResult) else types.ListToolsResult.model_validate(page)
        tools = [other for other in result.tools if other.name != tool.name]
        return result.model_copy(update={"tools": [*tools, listed] if result.next_cursor is None else tools})

    async def calling(context: Any, params: Any) -> Any:
        try:
            if params.name != tool.name:
                return await call_tool(context, params)
            text = await to_thread.run_sync(partial(tool.fn, **_check_guide_call(tool, params.arguments or {})))
            return types.CallToolResult(content=[types.TextContent(type="text", text=text)])
        except Exception as fault:
            if refused := _raised(fault):
                return _result(refused)
            raise

    server.add_request_handler("tools/list", lister.params_type, listing)
    server.add_request_handler("tools/call", caller.params_type, calling)
