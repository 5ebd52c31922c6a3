"""A refusal from an MCP tool that has an output schema: where its data is read, and when `verify` warns."""

from pathlib import Path

import pytest

from kit import refusals

pytestmark = pytest.mark.slow

SERVER = """
    import pathlib
    import refusals
    from mcp import types
    from mcp.server import MCPServer

    catalog = refusals.load(pathlib.Path(__file__).parent)
    server = MCPServer("counter")
    catalog.install(server)
    DATA = {"code": "E1", "message": "No."}
    RESULTS = {
        "breaks": {"structured_content": DATA},
        "fits": {"structured_content": DATA | {"result": 0}},
        "meta": {"meta": {"refusals/refusal": DATA}},
    }


    @server.tool()
    def count(how: str) -> int:
        if how == "ours":
            raise catalog.refuse("ours")
        if how == "returned":
            return types.CallToolResult.model_validate(catalog.refuse("ours").tool_result(structured=True))
        if how in RESULTS:
            text = types.TextContent(type="text", text="No.")
            return types.CallToolResult(content=[text], is_error=True, **RESULTS[how])
        return 1
"""


@pytest.mark.parametrize("call", ["tool: count, args: HOW", "method: tools/call, args: {name: count, arguments: HOW}"])
def test_only_structured_content_that_breaks_the_schema_is_a_warning(make_catalog, call):
    files = {
        "server.py": SERVER,
        "catalog.yml": "executors: {counter: {uses: mcp, app: 'server:server', code_at: json.code}}",
    }
    for name in ("ours", "returned", "breaks", "fits", "meta", "known"):
        how = "breaks" if name == "known" else name
        files[f"refusals/{name}.yml"] = f"""
            title: Refused
            code: E1
            before: {{{call.replace("HOW", f"{{how: {how}}}")}}}
            after: {{tool: count, args: {{how: well}}}}
            lint: {{ignore: {["breaks_output_schema"] if name == "known" else []}}}
        """
    report = refusals("verify", "--catalog", make_catalog(files), "--format", "json").json
    assert {example["outcome"] for example in report["examples"]} == {"passed"}
    assert all("code" in example["checked"] for example in report["examples"])
    warnings = sorted((Path(found["file"]).stem, found["code"], found["line"]) for found in report["diagnostics"])
    assert warnings == [("breaks", "breaks_output_schema", 3), ("returned", "breaks_output_schema", 3)]
