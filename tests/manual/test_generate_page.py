"""The examples of generated modules in the manual, as real servers."""

import asyncio
import os
import subprocess
import sys

import httpx
import pytest
from mcp import Client, StdioServerParameters
from starlette.testclient import TestClient

import refusals
from fixtures.generated import import_file, tsc
from kit import ROOT, free_port, listens, need, wait_for, write
from manual.pages import follow

pytestmark = pytest.mark.slow

MCP_SERVER = """
    import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
    import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
    import { addTools } from "./tools.js";

    const server = new McpServer({ name: "acme", version: "1" });
    addTools(server);
    await server.connect(new StdioServerTransport());
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    assert follow("site_src/manual/runtime.md", folder) == 3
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
            return refusal, guide, thrown

    refusal, guide, thrown = asyncio.run(call_each())
    expected = catalog.refuse("stale_etag", id="d1", current="v8")
    assert (refusal.is_error, refusal.content[0].text) == (True, expected.text())
    assert refusal.meta == expected.tool_result()["_meta"]
    assert guide.content[0].text == catalog.guide("stale_etag")
    assert thrown.is_error
    assert thrown.content[0].text.endswith("\nCode: unknown_entry")
