"""Makes a server of the official MCP SDK send refusals in full, and serve the guide as a tool."""

import re
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Annotated, Any

from anyio import to_thread
from mcp import MCPError, types
from mcp.server import MCPServer
from mcp.server.lowlevel import Server
from mcp.server.mcpserver.exceptions import ResourceError, ToolError, UnexpectedResourceError, UnexpectedToolError
from mcp.server.mcpserver.resources import FunctionResource
from mcp.server.mcpserver.tools import Tool
from pydantic import Field, ValidationError

from refusals.model.diagnostics import Problem, nearest
from refusals.refused import (
    BY_REVISION_KEY,
    Refused,
    form_of,
    guide_ids,
    may_check_errors,
    quoted,
    sole_refusal,
    structured,
)
from refusals.render.guide.answers import Guide
from refusals.render.guide.lookup import Hit
from refusals.runtime.invalid_arguments import InvalidArguments, unknown_arguments
from refusals.runtime.pydantic_types import pydantic_violations
from refusals.util import json_schemas, schema_violations

# A low-level server's handler takes the request's context and its parameters.
_Handler = Callable[[Any, Any], Awaitable[Any]]

_DESCRIPTION = (
    "Reads this tool's manual. Pass the ids that a refusal names, a tool's name for its refusals, "
    "or a question in `ask`. "
    "With neither, it lists what there is."
)
_ARGUMENTS_HINT = "It takes `ids`, a list of ids, and `ask`, a question."
_READ_ONLY = types.ToolAnnotations(read_only_hint=True, idempotent_hint=True, open_world_hint=False)

_Ids = Annotated[list[str] | str, Field(description='Ids, codes or tools, such as ["topic.editing#guards"].')]
_Ask = Annotated[str, Field(description="A question, in plain words.")]

_JSON_RPC_CODE = re.compile(r"-?[0-9]{1,9}")


def install(server: MCPServer[Any] | Server[Any], guide: Guide, invalid: InvalidArguments | None = None) -> None:
    """Add the `guide` tool to a server, and turn each `Refused` that it raises into a result or a JSON-RPC error."""
    tool = make_guide_tool(guide)
    if isinstance(server, MCPServer):
        server.add_tool(tool.fn, description=tool.description, annotations=tool.annotations, structured_output=False)
        # The SDK hides an exception's text before any middleware or extension sees it, so the methods are wrapped.
        _wrap_call_tool(server, tool, invalid)
        _wrap_read_resource(server)
    else:
        _install_in_low_level_server(server, tool, invalid)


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


def _refusal_in(failure: BaseException | None) -> Refused | None:
    """Look inside the SDK's wrappers only: another exception that a refusal caused is a crash."""
    while isinstance(failure, UnexpectedToolError | UnexpectedResourceError):
        failure = failure.__cause__
    return sole_refusal(failure)


def _check_against_schema(invalid: InvalidArguments, tool: types.Tool, arguments: Mapping[str, Any]) -> None:
    schema = tool.input_schema
    violations = [*unknown_arguments(arguments, schema), *schema_violations.violations(arguments, schema)]
    if violations:
        raise invalid.refusal(violations, schema.get("properties", ()))


def _check_for_unknown_arguments(invalid: InvalidArguments, tool: types.Tool, arguments: Mapping[str, Any]) -> None:
    """Pydantic would drop these and run the tool. Other faults are left to it, because it accepts "7" for 7."""
    schema = tool.input_schema
    # `MCPServer` parses an argument that is JSON text, even for a type such as `Options | str`.
    parsed = {name: json_schemas.parsed_if_json(value) for name, value in arguments.items()}
    unknown = [*unknown_arguments(arguments, schema), *unknown_arguments(parsed, schema)]
    if not unknown:
        return
    # Text that is right as it was sent, as for a plain `str`, is not wrong for being JSON.
    wrong_as_sent = {violation.path for violation in schema_violations.violations(arguments, schema)}
    right_as_sent = arguments.keys() - wrong_as_sent
    others = [
        violation for violation in schema_violations.violations(parsed, schema) if violation.path not in right_as_sent
    ]
    raise invalid.refusal([*unknown, *others], schema.get("properties", ()))


def _wrap_call_tool(server: MCPServer[Any], guide_tool: Tool, invalid: InvalidArguments | None) -> None:
    original = server.call_tool

    async def listed_tool(name: str) -> types.Tool | None:
        return next((tool for tool in await server.list_tools() if tool.name == name), None)

    async def call_checked(name: str, arguments: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        tool = await listed_tool(name) if invalid or name == guide_tool.name else None
        # A server that has a guide of its own keeps it.
        if tool and tool.description == guide_tool.description:
            return await original(name, checked_guide_arguments(arguments), *args, **kwargs)
        if invalid is None or tool is None:
            return await original(name, arguments, *args, **kwargs)
        _check_for_unknown_arguments(invalid, tool, arguments)
        try:
            return await original(name, arguments, *args, **kwargs)
        except ToolError as failure:
            # A `ValidationError` from inside the tool is a crash, which the SDK wraps in `UnexpectedToolError`.
            if isinstance(failure, UnexpectedToolError) or not isinstance(failure.__cause__, ValidationError):
                raise
            violations = pydantic_violations(failure.__cause__.errors())
            raise invalid.refusal(violations, tool.input_schema.get("properties", ())) from None

    async def call_tool(name: str, arguments: dict[str, Any], context: Any = None, *args: Any, **kwargs: Any) -> Any:
        try:
            return await call_checked(name, arguments, context, *args, **kwargs)
        except Exception as failure:
            refused = _refusal_in(failure)
            if refused is None:
                raise
        revision = _revision_of(context)
        if revision is not None and not may_check_errors(revision):
            return _result_for_a_new_client(refused)
        tool = await listed_tool(name) if revision else None
        return tool_result(refused, with_structured_content=not (tool and tool.output_schema))

    server.call_tool = call_tool  # type: ignore[method-assign]


def _revision_of(context: Any) -> str | None:
    """Return the revision of the protocol that the client speaks. A test may call a tool with no client."""
    try:
        revision: str = context.request_context.protocol_version
    except (AttributeError, ValueError):
        return None
    return revision


def _wrap_read_resource(server: MCPServer[Any]) -> None:
    original = server.read_resource

    async def read_resource(*args: Any, **kwargs: Any) -> Any:
        try:
            return await original(*args, **kwargs)
        except Exception as failure:
            refused = _refusal_in(failure)
            if refused is None:
                raise
            raise protocol_error(refused) from None

    server.read_resource = read_resource  # type: ignore[method-assign]


def _install_in_low_level_server(server: Server[Any], guide_tool: Tool, invalid: InvalidArguments | None) -> None:
    list_tools = server.get_request_handler("tools/list")
    call_tool = server.get_request_handler("tools/call")
    if list_tools is None or call_tool is None:
        raise ValueError("install wraps the server's tools/list and tools/call handlers: register them first.")
    list_handler = _list_handler(list_tools.handler, guide_tool)
    call_handler = _call_handler(call_tool.handler, list_handler, guide_tool, invalid)
    server.add_request_handler("tools/list", list_tools.params_type, list_handler)
    server.add_request_handler("tools/call", call_tool.params_type, call_handler)


def _list_handler(original: _Handler, guide_tool: Tool) -> _Handler:
    listed_guide = types.Tool(
        name=guide_tool.name,
        description=guide_tool.description,
        input_schema=guide_tool.parameters,
        annotations=guide_tool.annotations,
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


def _call_handler(
    original: _Handler, list_tools: _Handler, guide_tool: Tool, invalid: InvalidArguments | None
) -> _Handler:
    async def call_checked(context: Any, params: Any) -> Any:
        arguments = params.arguments or {}
        if params.name == guide_tool.name:
            return await _call_guide(guide_tool, arguments)
        if invalid is not None:
            tool = await _find_on_pages(list_tools, context, params.name)
            if tool is not None:
                _check_against_schema(invalid, tool, arguments)
        return await original(context, params)

    async def call_tool(context: Any, params: Any) -> Any:
        try:
            return await call_checked(context, params)
        except Exception as failure:
            refused = _refusal_in(failure)
            if refused is None:
                raise
        if not may_check_errors(context.protocol_version):
            return _result_for_a_new_client(refused)
        does_harm = await may_have_output_schema(context, params.name)
        return tool_result(refused, with_structured_content=not does_harm)

    async def may_have_output_schema(context: Any, name: str) -> bool:
        try:
            tool = await _find_on_pages(list_tools, context, name)
        except Exception:
            # The refusal must arrive even if this client may not list the tools.
            return True
        return bool(tool and tool.output_schema)

    return call_tool


async def _find_on_pages(list_tools: _Handler, context: Any, name: str) -> types.Tool | None:
    seen_cursors: set[str | None] = set()
    cursor = None
    while cursor not in seen_cursors:
        seen_cursors.add(cursor)
        page: types.ListToolsResult = await list_tools(context, types.PaginatedRequestParams(cursor=cursor))
        for tool in page.tools:
            if tool.name == name:
                return tool
        cursor = page.next_cursor
    return None


async def _call_guide(guide_tool: Tool, arguments: Mapping[str, Any]) -> types.CallToolResult:
    checked = checked_guide_arguments(arguments)
    text = await to_thread.run_sync(partial(guide_tool.fn, **checked))
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)])


def make_guide_tool(answers: Guide) -> Tool:
    """Return the tool `guide`."""

    # The SDK takes the tool's name and its input schema from this function.
    def guide(ids: _Ids | None = None, ask: _Ask | None = None) -> str:
        try:
            return answers.answer(guide_ids(ids), ask).text_or_refuse()
        except Problem as problem:
            finding = problem.findings[0]
            raise Refused(finding.code, finding.message) from None

    return Tool.from_function(guide, description=_DESCRIPTION, annotations=_READ_ONLY, structured_output=False)


def checked_guide_arguments(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return the arguments of `guide` as its schema has them. Raises `Refused`.

    Other arguments are dropped, because some clients add their own to every call, which the model cannot prevent.
    """
    ids = json_schemas.parsed_if_json(arguments.get("ids"))
    ask = arguments.get("ask")
    if isinstance(ids, Mapping) or isinstance(ask, Mapping | list):
        raise Refused("bad_argument", f"An argument of guide has the wrong type. {_ARGUMENTS_HINT}")
    checked = {"ids": guide_ids(ids), "ask": None if ask is None else str(ask)}
    if not any(checked.values()):
        # The list of contents is no answer to a misspelled `id`.
        for name in arguments:
            if name not in checked and nearest(name, list(checked)):
                raise Refused("bad_argument", f"guide has no argument {quoted(name)}. {_ARGUMENTS_HINT}")
    return checked


def _result_for_a_new_client(refused: Refused) -> types.CallToolResult:
    """Such a client checks no error against an output schema. The mark tells `verify` that we have asked."""
    result = tool_result(refused, with_structured_content=True)
    return result.model_copy(update={"meta": {**(result.meta or {}), BY_REVISION_KEY: True}})


def tool_result(refused: Refused, *, with_structured_content: bool) -> types.CallToolResult:
    """Raises `MCPError` for an entry with `channel: protocol`."""
    if form_of(refused).is_protocol_error:
        raise protocol_error(refused) from None
    # Not as a method, because a subclass may use the name for something else.
    result = Refused.tool_result(refused, structured=with_structured_content)
    return types.CallToolResult.model_validate(result)


def protocol_error(refused: Refused) -> MCPError:
    """Make the JSON-RPC error. It has the refusal's code if that is an integer."""
    code = types.INVALID_PARAMS
    if _JSON_RPC_CODE.fullmatch(str(refused.code)):
        code = int(str(refused.code))
    return MCPError(code, refused.text(), structured(refused))
