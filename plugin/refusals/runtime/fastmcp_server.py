"""Makes a fastmcp server send refusals in full, and serve the guide as a tool."""

import logging
from typing import Any

from fastmcp import FastMCP
from fastmcp.exceptions import ResourceError, ToolError, ValidationError
from fastmcp.server.middleware import CallNext, Middleware, MiddlewareContext
from fastmcp.server.providers import LocalProvider
from fastmcp.tools import Tool, ToolResult
from mcp.server.mcpserver.tools import Tool as SdkTool
from pydantic import ValidationError as PydanticError

from refusals.refused import Refused, sole_refusal
from refusals.render.guide.answers import Guide
from refusals.runtime.invalid_arguments import InvalidArguments, unknown_arguments
from refusals.runtime.mcp_server import checked_guide_arguments, make_guide_tool, protocol_error, tool_result
from refusals.runtime.pydantic_types import pydantic_violations
from refusals.util import schema_violations

# How fastmcp starts the errors in which it wraps any exception. Another `ToolError` is the tool's own choice of words.
_WRAPPERS = ("Error calling tool ", "Error reading resource ")


def install(server: FastMCP[Any], guide: Guide, invalid: InvalidArguments | None) -> None:
    """Add the `guide` tool to a server, and turn each `Refused` that it raises into a result or a JSON-RPC error."""
    tool = make_guide_tool(guide)
    # A tool of the server itself wins over a provider's, so a server that has a guide of its own keeps it.
    provider = LocalProvider()
    provider.add_tool(
        Tool.from_function(tool.fn, description=tool.description, annotations=tool.annotations, output_schema=None)
    )
    server.add_provider(provider)
    # The inner one answers before the server's own middleware can reword an error. The outer one is for a refusal
    # that such middleware raises.
    server.add_middleware(_CheckArguments(server, tool, invalid))
    server.middleware.insert(0, _SendRefusals(server))
    server.middleware.insert(len(server.middleware) - 1, _SendRefusals(server))
    logging.getLogger("fastmcp.server.server").addFilter(_is_not_a_refusal)


class _SendRefusals(Middleware):
    def __init__(self, server: FastMCP[Any]) -> None:
        self._server = server

    async def on_call_tool(self, context: MiddlewareContext[Any], call_next: CallNext[Any, ToolResult]) -> ToolResult:
        try:
            return await call_next(context)
        except Exception as failure:
            refused = _refusal_in(failure)
            if refused is None:
                raise
        # The client's revision is not asked: the client may be a fastmcp proxy, with an older one behind it.
        tool = await self._server.get_tool(context.message.name)
        result = tool_result(refused, with_structured_content=not (tool and tool.output_schema))
        return ToolResult.from_mcp_result(result)

    async def on_read_resource(self, context: MiddlewareContext[Any], call_next: CallNext[Any, Any]) -> Any:
        try:
            return await call_next(context)
        except Exception as failure:
            refused = _refusal_in(failure)
            if refused is None:
                raise
            raise protocol_error(refused) from None


class _CheckArguments(Middleware):
    def __init__(self, server: FastMCP[Any], guide_tool: SdkTool, invalid: InvalidArguments | None) -> None:
        self._server = server
        self._guide_tool = guide_tool
        self._invalid = invalid

    async def on_call_tool(self, context: MiddlewareContext[Any], call_next: CallNext[Any, ToolResult]) -> ToolResult:
        name = context.message.name
        arguments = context.message.arguments or {}
        tool = await self._server.get_tool(name) if self._invalid or name == self._guide_tool.name else None
        if tool and tool.description == self._guide_tool.description:
            message = context.message.model_copy(update={"arguments": checked_guide_arguments(arguments)})
            return await call_next(context.copy(message=message))
        if self._invalid is None or tool is None:
            return await call_next(context)
        legal = tool.parameters.get("properties", ())
        # fastmcp would drop an unknown member of a model, and run the tool.
        unknown = list(unknown_arguments(arguments, tool.parameters))
        if unknown:
            others = schema_violations.violations(arguments, tool.parameters)
            raise self._invalid.refusal([*unknown, *others], legal)
        try:
            return await call_next(context)
        except ValidationError as failure:
            if not isinstance(failure.__cause__, PydanticError):
                raise
            raise self._invalid.refusal(pydantic_violations(failure.__cause__.errors()), legal) from None


def _refusal_in(failure: BaseException | None) -> Refused | None:
    while isinstance(failure, ToolError | ResourceError) and str(failure).startswith(_WRAPPERS):
        failure = failure.__cause__
    return sole_refusal(failure)


def _is_not_a_refusal(record: logging.LogRecord) -> bool:
    """fastmcp logs each exception of a tool as a crash, with its traceback."""
    return not record.exc_info or sole_refusal(record.exc_info[1]) is None
