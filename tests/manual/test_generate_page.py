"""The examples of generated modules in the manual, as real servers."""

import asyncio
import os
import shutil
import subprocess
import sys

import httpx
import pytest
from mcp import Client, StdioServerParameters
from starlette.testclient import TestClient

import refusals
from fixtures.generated import import_file, tsc
from kit import ROOT, free_port, listens, need, need_mcp_1, need_npm_packages, wait_for, write
from kit import refusals as command
from manual.pages import blocks, follow

pytestmark = pytest.mark.slow

MCP_SERVER = """
    import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
    import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
    import { addTools } from "./tools.js";

    const server = new McpServer({ name: "acme", version: "1" });
    addTools(server);
    await server.connect(new StdioServerTransport());
"""
# Added to the manual's older servers.
RENAME = """
@server.tool()
def rename(id: str, etag: str) -> str:
    if etag != "v8":
        raise errors.stale_etag(id=id, current="v8")
    return "renamed"

server.run()
"""
EXAMPLE = """
before: {tool: rename, args: {id: d1, etag: v7}}
after:
  - {tool: guide, args: {ids: '["stale_etag"]'}, expect: {contains: Someone edited}}
  - {tool: rename, args: {id: d1, etag: v8}}
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    assert follow("site_src/manual/runtime.md", folder) == 2
    write(folder, {"package.json": '{"type": "module"}', "mcp_server.js": MCP_SERVER})
    (folder / "node_modules").symlink_to(ROOT / "tests/node_modules")
    flags = ("--strict", "--skipLibCheck", "--types", "node", "--target", "es2022", "--module", "nodenext")
    compiled = tsc(*flags, "app.ts", "tools.ts", cwd=folder)
    assert compiled.status == 0, compiled.out
    return folder


@pytest.fixture(scope="module")
def catalog(project):
    return refusals.load(project / "catalog")


def check_response(response, catalog):
    refused = catalog.refuse("stale_etag", id="Zoë\n1", current="v8")
    assert response.status_code == 412
    assert response.headers["content-type"].partition(";")[0] == "application/problem+json"
    assert response.headers["etag"] == refused.headers["ETag"] == '"v8"'
    assert list(response.json().items()) == list(refused.problem().items())


def test_express_sends_the_problem(project, catalog):
    port = free_port()
    with subprocess.Popen([need("node"), "app.js"], cwd=project, env=os.environ | {"PORT": str(port)}) as server:
        try:
            wait_for(lambda: listens(port), "Express")
            with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as client:
                refusal = client.put("/docs/Zo%C3%AB%0A1")
                accepted = client.put("/docs/d1", headers={"If-Match": refusal.headers["etag"]})
        finally:
            server.kill()
    check_response(refusal, catalog)
    assert accepted.text == "renamed"


def test_fastapi_sends_the_problem(project, catalog, monkeypatch):
    monkeypatch.setitem(sys.modules, "errors", import_file(project / "errors.py"))
    app = import_file(project / "service.py").app
    check_response(TestClient(app).put("/docs/Zo%C3%AB%0A1?etag=v7"), catalog)


def test_the_mcp_tools_send_the_refusal_and_the_guide(project, catalog):
    async def call_each():
        async with Client(StdioServerParameters(command=need("node"), args=["mcp_server.js"], cwd=project)) as client:
            refusal = await client.call_tool("rename", {"id": "d1", "etag": "v7"})
            guide = await client.call_tool("guide", {"ids": ["refusal.stale_etag"]})
            thrown = await client.call_tool("guide", {"ids": ["no"]})
            for sent in ({"ids": "stale_etag", "toolCallId": "c1"}, {"ids": '["stale_etag"]'}):
                assert (await client.call_tool("guide", sent)).content == guide.content
            assert not (await client.call_tool("guide", {"ids": None})).is_error
            return refusal, guide, thrown

    refusal, guide, thrown = asyncio.run(call_each())
    expected = catalog.refuse("stale_etag", id="d1", current="v8")
    assert (refusal.is_error, refusal.content[0].text) == (True, expected.text())
    assert refusal.meta == expected.tool_result()["_meta"]
    assert guide.content[0].text == catalog.guide("stale_etag")
    assert thrown.is_error
    assert thrown.content[0].text.endswith("\nCode: unknown_entry")


@pytest.mark.parametrize("version", [1, 2])
def test_typescript_refuses_wrong_arguments_in_the_words_of_the_catalog(project, catalog, tmp_path, version):
    if version == 2:
        source = MCP_SERVER.replace("sdk/server/mcp.js", "server").replace("sdk/server/stdio.js", "server/stdio")
        compiled = {name: (project / name).read_bytes() for name in ("package.json", "tools.js", "errors.js")}
        project = write(tmp_path, compiled | {"mcp_server.js": source})
        (project / "node_modules").symlink_to(need_npm_packages("examples/vendor-node"))

    async def call_each():
        async with Client(StdioServerParameters(command=need("node"), args=["mcp_server.js"], cwd=project)) as client:
            schema = (await client.list_tools()).tools[0].input_schema
            wrong = await client.call_tool("rename", {"id": 7, "dryrun": True})
            return schema, wrong, await client.call_tool("rename", {"id": "d1", "etag": "v8"})

    schema, wrong, right = asyncio.run(call_each())
    assert schema["properties"] == {"id": {"type": "string"}, "etag": {"type": "string"}}
    assert (schema["required"], schema["additionalProperties"]) == (["id", "etag"], False)
    expected = catalog.refuse("bad_arguments", invalid=["id", "etag", "dryrun"], legal=["id", "etag"])
    assert (wrong.is_error, wrong.content[0].text) == (True, expected.text())
    assert right.content[0].text == "renamed"


def write_older_server(project, folder, file):
    """Writes one of the manual's two servers, with the guide that the first has."""
    source = (project / file).read_text()
    if "def guide" not in source:
        source += "".join((project / "on_sdk_1.py").read_text().partition("@server.tool()")[1:])
    write(folder, {"server.py": source + RENAME, "errors.py": (project / "errors.py").read_bytes()})


@pytest.mark.parametrize("file", ["on_sdk_1.py", "on_fastmcp.py"])
def test_an_older_server_sends_the_exact_words(project, catalog, tmp_path, file):
    write_older_server(project, tmp_path, file)
    python = need_mcp_1() if file == "on_sdk_1.py" else sys.executable
    env = {"FASTMCP_CHECK_FOR_UPDATES": "off"}
    server = StdioServerParameters(command=str(python), args=["server.py"], cwd=tmp_path, env=env)

    async def call_each():
        async with Client(server, mode="legacy") as client:
            refusal = await client.call_tool("rename", {"id": "d1", "etag": "v7"})
            return refusal, await client.call_tool("guide", {"ids": '["stale_etag"]', "toolCallId": "c1"})

    refusal, guide = asyncio.run(call_each())
    assert (refusal.is_error, refusal.content[0].text) == (
        True,
        catalog.refuse("stale_etag", id="d1", current="v8").text(),
    )
    assert guide.content[0].text == catalog.guide("stale_etag")


def test_a_server_on_the_sdk_1_is_verified_from_a_second_environment(project, tmp_path):
    (tmp_path / ".venv").symlink_to(need_mcp_1().parent.parent)
    write_older_server(project, tmp_path, "on_sdk_1.py")
    shutil.copytree(project / "catalog", tmp_path / "catalog")
    (executors,) = [
        block.text for block in blocks("site_src/manual/runtime.md", "Generate") if block.language == "yaml"
    ]
    entry = (project / "catalog/refusals/stale_etag.yml").read_text().partition("headers:")[0]
    write(tmp_path, {"catalog/catalog.yml": executors, "catalog/refusals/stale_etag.yml": entry + EXAMPLE})
    ran = command("verify", "stale_etag", "--format", "json", cwd=tmp_path)
    assert ran.status == 0, ran.out
    assert {"code", "message", "fields", "after"} <= set(ran.json["examples"][0]["checked"])
