"""The key `protocol`, servers that exit at the newest greeting, and version 1 of the SDK."""

import sys
import sysconfig

import pytest

from kit import ROOT, need_mcp_1, refusals, run, write

pytestmark = pytest.mark.slow

# It exits at a method that it does not know. It speaks the revision that the client asks for, up to 2025-06-18.
STRICT_SERVER = """
    import json, sys

    for request in map(json.loads, sys.stdin):
        if "id" not in request:
            continue
        if request["method"] == "initialize":
            revision = min(request["params"]["protocolVersion"], "2025-06-18")
            result = {"protocolVersion": revision, "capabilities": {}, "serverInfo": {"name": "s", "version": "1"}}
        elif request["method"] == "tools/list":
            result = {"tools": [{"name": "revision", "inputSchema": {"type": "object"}}]}
        elif request["method"] == "tools/call":
            result = {"content": [{"type": "text", "text": revision}]}
        else:
            sys.exit("unknown request")
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""
SESSION_SERVER = """
    from fastmcp import Context, FastMCP
    from fastmcp.exceptions import ToolError

    server = FastMCP("shop")

    @server.tool
    async def add(ctx: Context) -> str:
        await ctx.set_state("basket", "tea")
        return "added"

    @server.tool
    async def pay(ctx: Context) -> str:
        if await ctx.get_state("basket") is None:
            raise ToolError("The basket is empty.")
        return "paid"
"""
SESSION_ENTRY = """
    title: Empty
    code: null
    message: The basket is empty.
    before: {tool: pay}
    after: [{tool: add}, {tool: pay}]
"""
SDK_1_SERVER = "from mcp.server.fastmcp import FastMCP\nserver = FastMCP('old')"
COMMAND = "command: '${python} ${catalog}/server.py'"


def write_catalog(folder, keys, server, expected=""):
    files = {
        "catalog.yml": f"title: T\nexecutors: {{s: {{uses: mcp, {keys}}}}}",
        "server.py": server,
        "topics/a.yml": f"title: A\ncalls: {{tool: revision, expect: {{contains: '{expected or 'any'}'}}}}",
    }
    write(folder / "catalog", files)


def errors(folder, command="verify"):
    diagnostics = refusals(command, "--format", "json", cwd=folder).json["diagnostics"]
    return [found for found in diagnostics if found["severity"] == "error"]


@pytest.mark.parametrize(
    ("key", "spoken"),
    [("", "2025-06-18"), ("protocol: 2024-11-05", "2024-11-05"), ("protocol: '2025-03-26'", "2025-03-26")],
)
def test_a_server_that_exits_at_the_newest_greeting_is_verified(tmp_path, key, spoken):
    write_catalog(tmp_path, f"{COMMAND}, {key}", STRICT_SERVER, spoken)
    assert errors(tmp_path) == []


@pytest.mark.parametrize(
    ("revision", "fix"), [("2025-11-25", "set `protocol: 2025-06-18`"), ("2026-07-28", "which `protocol` names")]
)
def test_no_other_revision_is_spoken_than_the_one_named(tmp_path, revision, fix):
    write_catalog(tmp_path, f"{COMMAND}, protocol: {revision}", STRICT_SERVER)
    (found,) = errors(tmp_path)
    assert fix in found["fix"]


def test_an_unknown_revision_is_reported_without_a_server(tmp_path):
    write_catalog(tmp_path, f"{COMMAND}, protocol: 2025-11-26", STRICT_SERVER)
    (found,) = errors(tmp_path, "check")
    assert found["line"] == 2
    assert "2025-11-25" in found["message"] + found["fix"]


def test_session_state_needs_a_revision_with_sessions(tmp_path):
    catalog = "title: T\nexecutors:\n  s:\n    uses: mcp\n    app: shop:server\n"
    write(
        tmp_path, {"shop.py": SESSION_SERVER, "catalog/catalog.yml": catalog, "catalog/refusals/a.yml": SESSION_ENTRY}
    )
    (found,) = errors(tmp_path)
    assert "`protocol: 2025-11-25`" in found["fix"]
    write(tmp_path, {"catalog/catalog.yml": catalog + "    protocol: 2025-11-25"})
    assert refusals("verify", "--record", cwd=tmp_path).status == 0


def test_the_script_greets_as_protocol_says(tmp_path):
    write_catalog(tmp_path, f"{COMMAND}, protocol: 2025-06-18", STRICT_SERVER, "2025-06-18")
    assert refusals("export", "site", cwd=tmp_path).status == 0
    (script,) = tmp_path.glob("site/**/*.py")
    ran = run(sys.executable, script, cwd=tmp_path, env={"catalog": str(tmp_path / "catalog")})
    assert (ran.status, ran.out.split()[-1]) == (0, "2025-06-18"), ran.err


def test_an_app_on_the_sdk_1_is_told_to_use_its_own_python(tmp_path):
    write_catalog(tmp_path, "app: 'server:server'", SDK_1_SERVER)
    (found,) = errors(tmp_path)
    assert "SDK 1.x" in found["fix"]


def test_beside_the_sdk_1_verify_and_install_say_what_to_do(tmp_path):
    write_catalog(tmp_path, "app: 'server:server'", SDK_1_SERVER)
    code = f"""
import sys
sys.path += [{str(ROOT / "plugin")!r}, {sysconfig.get_path("purelib")!r}, "catalog"]
import refusals.cli, server
try:
    refusals.load().install(server.server)
except TypeError as failure:
    print(failure)
refusals.cli.main(["verify"])
"""
    ran = run(need_mcp_1(), "-c", code, cwd=tmp_path)
    assert ran.out.startswith("install needs version 2 of the MCP SDK"), ran.err
    assert "and this Python has 1." in ran.out + ran.err
    assert "in a second one" in ran.out + ran.err
