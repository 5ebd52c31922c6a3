"""A server that sends an entry's advice must send today's words."""

import pytest

from kit import refusals, write
from refusals import load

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

    write(folder, {"refusals/no_order.yml": ENTRY.replace("the buyer", "the lead")})
    report = refusals("verify", "--format", "json", "--catalog", folder).json
    assert [example["outcome"] for example in report["examples"]] == ["failed", "passed"]
    assert [(found["code"], found["line"]) for found in report["diagnostics"]] == [("wrong_words", 3)]


def test_a_list_is_joined_in_the_message_and_json_in_the_procedure_and_is_not_sent_again(make_catalog):
    entry = """
        title: Lines are wrong
        message: Lines {lines} are wrong, on {days}.
        procedure: ["Call `remove` with {lines}.", Choose one of `days`.]
        fields: {lines: The lines., days: The days.}
        before: {tool: match, args: {id: A1}}
        after: {tool: match, args: {id: A2}}
    """
    server = SERVER.replace("no_order(id=id)", "no_order(lines=['a', 'b'], days=[1, 2])")
    folder = make_catalog({"catalog.yml": SETTINGS, "server.py": server, "refusals/no_order.yml": entry})
    assert refusals("generate", "python", "--output", folder / "errors.py", "--catalog", folder).status == 0
    [example] = refusals("verify", "--format", "json", "--catalog", folder).json["examples"]
    assert {"advice", "fields"} <= set(example["checked"])

    catalog = load(folder)
    text = catalog.refuse("no_order", lines=["a", "b"], days=[1, 2]).text()
    assert text.startswith("Lines a, b are wrong, on 1, 2.")
    assert '1. Call `remove` with ["a", "b"].' in text
    assert text.endswith('```json\n{"days": [1, 2]}\n```')
    # The sentences cut this one short.
    assert '{"lines": [0, 1, ' in catalog.refuse("no_order", lines=list(range(200)), days=[]).text()
