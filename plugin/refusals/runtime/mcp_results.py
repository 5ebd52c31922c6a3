"""Turns a `Refused` into what an MCP server sends: a tool's result, or a JSON-RPC error."""

import re

from mcp import MCPError, types

from refusals.refused import Refused, advice_of, as_tool_result, structured

_JSON_RPC_CODE = re.compile(r"-?[0-9]{1,9}")


def tool_result(refused: Refused, *, with_structured_content: bool) -> types.CallToolResult:
    """Raises `MCPError` for an entry with `channel: protocol`."""
    if advice_of(refused).protocol:
        raise protocol_error(refused) from None
    result = as_tool_result(refused, with_structured_content=with_structured_content)
    return types.CallToolResult.model_validate(result)


def protocol_error(refused: Refused) -> MCPError:
    """Make the JSON-RPC error. It has the refusal's code if that is an integer."""
    code = types.INVALID_PARAMS
    if _JSON_RPC_CODE.fullmatch(str(refused.code)):
        code = int(str(refused.code))
    return MCPError(code, refused.text(), structured(refused))
