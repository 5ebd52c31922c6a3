"""A server that sends an entry's advice must send today's words."""

import pytest

from kit import refusals, write

pytestmark = pytest.mark.slow

SERVER = """
    from mcp.server import MCPServer
    from mcp.types import CallToolResult, ToolAnnotations

    import errors
    from refusals import Refused

    server = MCPServer("orders")

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    def match(id: str):
        if id == "A2":
            return "Matched"
        refused = errors.no_order(id=id) if id == "A1" else Refused("no_order", f"Invoice {id} has no order.")
        return CallToolResult.model_validate(refused.tool_result())
"""
# With no pointer, only `_meta` shows that the reply is ours.
SETTINGS = "guide_pointer: null\nexecutors: {orders: {uses: mcp, app: 'server:server', code_at: json.code}}"
ENTRY = """
    title: The invoice has no order
    message: Invoice {id} has no order.
    fix: Tell the buyer.
    landed: nothing
    examples:
      - {before: {tool: match, args: {id: A1}}, after: {tool: match, args: {id: A2}}}
      - {before: {tool: match, args: {id: bare}}, after: {tool: match, args: {id: A2}}}
"""


def test_a_generated_module_fails_once_the_fix_is_reworded(make_catalog):
    folder = make_catalog({"catalog.yml": SETTINGS, "server.py": SERVER, "refusals/no_order.yml": ENTRY})
    assert refusals("generate", "python", "--output", folder / "errors.py", "--catalog", folder).status == 0
    examples = refusals("verify", "--record", "--format", "json", "--catalog", folder).json["examples"]
    assert ["advice" in example["checked"] for example in examples] == [True, False]
    # The tool is declared to only read, which the recording keeps.
    assert examples[0]["unchecked"] == ["landed"]
    assert "Not checked" not in refusals("guide", "no_order", "--catalog", folder).out

    write(folder, {"refusals/no_order.yml": ENTRY.replace("the buyer", "the lead")})
    report = refusals("verify", "--format", "json", "--catalog", folder).json
    assert [example["outcome"] for example in report["examples"]] == ["failed", "passed"]
    assert [(found["code"], found["line"]) for found in report["diagnostics"]] == [("wrong_words", 3)]
