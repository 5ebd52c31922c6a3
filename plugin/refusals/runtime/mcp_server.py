"""Makes a server of the official MCP SDK send refusals in full, and serve the guide as a tool."""

import re
from collections.abc import Awaitable, Callable, Mapping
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
_ARGUMENTS_HINT = "It takes `ids`, a list of ids, and `ask`, a question."
_READ_ONLY = types.ToolAnnotations(read_only_hint=True, idempotent_hint=True, open_world_hint=False)
_JSON_RPC_CODE = re.compile(r"-?[0-9]{1,9}")

_Ids = Annotated[list[str] | str, Field(description='Ids, codes or type URIs, such as ["topic.editing#guards"].')]
_Ask = Annotated[str, Field(description="A question, in plain words.")]
# A low-level server's handler takes the request's context and its parameters.
_Handler = Callable[[Any, Any], Awaitable[Any]]


def install(server: MCPServer[Any] | Server[Any], guide: Guide) -> None:
    """Add the `guide` tool to a server, and turn each `Refused` that it raises into a result or a JSON-RPC error."""
    tool = _guide_tool(guide)
    if isinstance(server, MCPServer):
        server.add_tool(tool.fn, description=_DESCRIPTION, annotations=_READ_ONLY, structured_output=False)
        # The SDK hides an exception's text before any middleware or extension sees it, so the methods are wrapped.
        _wrap_call_tool(server, tool)
        _wrap_read_resource(server)
    else:
        _install_in_low_level_server(server, tool)


def guide_server(guide: Guide) -> MCPServer[Any]:
    """Make a server for the guide alone, on which each entry and each section is a resource too."""
    settings = guide.catalog.settings
    server: MCPServer[Any] = MCPServer(
        "guide", title=settings.title, instructions=settings.summary, log_level="WARNING"
    )
    install(server, guide)
    for entry in guide.catalog.entries.values():
        server.add_resource(_resource(guide, Hit(entry, whole=True)))
        for section in entry.sections:
            server.add_resource(_resource(guide, Hit(entry, section)))
    return server


def _resource(guide: Guide, hit: Hit) -> FunctionResource:
    def read() -> str:
        try:
            return guide.text(hit)
        except Problem as problem:
            raise ResourceError(problem.findings[0].message) from None

    uri = f"guide://{hit.entry.family}/{hit.entry.name}"
    title = hit.entry.title
    if hit.section:
        uri += f"/{hit.section.id}"
        title += f": {hit.section.title}"
    return FunctionResource(uri=uri, name=hit.address, title=title, mime_type="text/markdown", fn=read)


def _guide_tool(answers: Guide) -> Tool:
    # The SDK takes the tool's name and its input schema from this function.
    def guide(ids: _Ids | None = None, ask: _Ask | None = None) -> str:
        if isinstance(ids, str):
            ids = [ids]
        try:
            return answers.answer(ids or [], ask).text_or_refuse()
        except Problem as problem:
            finding = problem.findings[0]
            raise Refused(finding.code, finding.message) from None

    return Tool.from_function(guide, description=_DESCRIPTION, annotations=_READ_ONLY, structured_output=False)


def _checked_guide_arguments(tool: Tool, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The SDK would silently drop a misspelled `id`, and the list of contents would look like the answer."""
    for name in arguments:
        if name not in tool.parameters["properties"]:
            raise Refused("bad_argument", f'guide has no argument "{inline(name)}". {_ARGUMENTS_HINT}')
    try:
        return tool.fn_metadata.validate_arguments(dict(arguments))
    except ValidationError:
        raise Refused("bad_argument", f"An argument of guide has the wrong type. {_ARGUMENTS_HINT}") from None


def _refusal_in(failure: BaseException | None) -> Refused | None:
    """Look inside the SDK's wrappers only: another exception that a refusal caused is a crash."""
    while isinstance(failure, UnexpectedToolError | UnexpectedResourceError):
        failure = failure.__cause__
    return sole_refusal(failure)


def _tool_result(refused: Refused) -> types.CallToolResult:
    """Raises `MCPError` for an entry with `channel: protocol`."""
    if advice_of(refused).protocol:
        raise _protocol_error(refused) from None
    content = types.TextContent(type="text", text=refused.text())
    return types.CallToolResult(content=[content], structured_content=structured(refused), is_error=True)


def _protocol_error(refused: Refused) -> MCPError:
    code = types.INVALID_PARAMS
    if _JSON_RPC_CODE.fullmatch(str(refused.code)):
        code = int(str(refused.code))
    return MCPError(code, refused.text(), structured(refused))


def _wrap_call_tool(server: MCPServer[Any], guide_tool: Tool) -> None:
    original = server.call_tool

    async def call_tool(name: str, arguments: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        try:
            # A server that has a guide of its own keeps it.
            if name == guide_tool.name and await _has_tool(server, guide_tool):
                _checked_guide_arguments(guide_tool, arguments)
            return await original(name, arguments, *args, **kwargs)
        except Exception as failure:
            refused = _refusal_in(failure)
            if refused is None:
                raise
            return _tool_result(refused)

    server.call_tool = call_tool  # type: ignore[method-assign]


async def _has_tool(server: MCPServer[Any], tool: Tool) -> bool:
    listed = await server.list_tools()
    return any(other.name == tool.name and other.description == tool.description for other in listed)


def _wrap_read_resource(server: MCPServer[Any]) -> None:
    original = server.read_resource

    async def read_resource(*args: Any, **kwargs: Any) -> Any:
        try:
            return await original(*args, **kwargs)
        except Exception as failure:
            refused = _refusal_in(failure)
            if refused is None:
                raise
            raise _protocol_error(refused) from None

    server.read_resource = read_resource  # type: ignore[method-assign]


def _install_in_low_level_server(server: Server[Any], guide_tool: Tool) -> None:
    list_tools = server.get_request_handler("tools/list")
    call_tool = server.get_request_handler("tools/call")
    if list_tools is None or call_tool is None:
        raise ValueError("install wraps the server's tools/list and tools/call handlers: register them first.")
    server.add_request_handler("tools/list", list_tools.params_type, _list_handler(list_tools.handler, guide_tool))
    server.add_request_handler("tools/call", call_tool.params_type, _call_handler(call_tool.handler, guide_tool))


def _list_handler(original: _Handler, guide_tool: Tool) -> _Handler:
    listed_guide = types.Tool(
        name=guide_tool.name, description=_DESCRIPTION, input_schema=guide_tool.parameters, annotations=_READ_ONLY
    )

    async def list_tools(context: Any, params: Any) -> Any:
        page = await original(context, params)
        if not isinstance(page, types.ListToolsResult):
            page = types.ListToolsResult.model_validate(page)
        tools = [tool for tool in page.tools if tool.name != guide_tool.name]
        is_last_page = page.next_cursor is None
        if is_last_page:
            tools.append(listed_guide)
        return page.model_copy(update={"tools": tools})

    return list_tools


def _call_handler(original: _Handler, guide_tool: Tool) -> _Handler:
    async def call_tool(context: Any, params: Any) -> Any:
        try:
            if params.name == guide_tool.name:
                return await _call_guide(guide_tool, params.arguments or {})
            return await original(context, params)
        except Exception as failure:
            refused = _refusal_in(failure)
            if refused is None:
                raise
            return _tool_result(refused)

    return call_tool


async def _call_guide(guide_tool: Tool, arguments: Mapping[str, Any]) -> types.CallToolResult:
    checked = _checked_guide_arguments(guide_tool, arguments)
    text = await to_thread.run_sync(partial(guide_tool.fn, **checked))
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)])
