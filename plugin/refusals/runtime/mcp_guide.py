"""The guide as an MCP tool."""

from collections.abc import Mapping
from typing import Annotated, Any

from mcp import types
from mcp.server.mcpserver.tools import Tool
from pydantic import Field, ValidationError

from refusals.model.diagnostics import Problem
from refusals.refused import Refused, quoted
from refusals.render.guide.answers import Guide

DESCRIPTION = (
    "Reads this tool's manual. Pass the ids that a refusal names, or a question in `ask`. "
    "With neither, it lists what there is."
)
_ARGUMENTS_HINT = "It takes `ids`, a list of ids, and `ask`, a question."
READ_ONLY = types.ToolAnnotations(read_only_hint=True, idempotent_hint=True, open_world_hint=False)

_Ids = Annotated[list[str] | str, Field(description='Ids, codes or type URIs, such as ["topic.editing#guards"].')]
_Ask = Annotated[str, Field(description="A question, in plain words.")]


def make_tool(answers: Guide) -> Tool:
    """Return the tool `guide`."""

    # The SDK takes the tool's name and its input schema from this function.
    def guide(ids: _Ids | None = None, ask: _Ask | None = None) -> str:
        if isinstance(ids, str):
            ids = [ids]
        try:
            return answers.answer(ids or [], ask).text_or_refuse()
        except Problem as problem:
            finding = problem.findings[0]
            raise Refused(finding.code, finding.message) from None

    return Tool.from_function(guide, description=DESCRIPTION, annotations=READ_ONLY, structured_output=False)


def checked_arguments(tool: Tool, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Raises `Refused`. The SDK would silently drop a misspelled `id`, and answer with the list of contents."""
    for name in arguments:
        if name not in tool.parameters["properties"]:
            raise Refused("bad_argument", f"guide has no argument {quoted(name)}. {_ARGUMENTS_HINT}")
    try:
        return tool.fn_metadata.validate_arguments(dict(arguments))
    except ValidationError:
        raise Refused("bad_argument", f"An argument of guide has the wrong type. {_ARGUMENTS_HINT}") from None
