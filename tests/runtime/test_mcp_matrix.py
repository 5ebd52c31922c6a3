"""Each kind of MCP server against each real client, over stdio and HTTP. The client must get the exact text."""

import asyncio
import subprocess
import sys
from pathlib import Path

import fastmcp
import mcp
import pytest
from fastmcp.client.transports import StdioTransport

from kit import free_port, listens, need, need_npm_packages, refusals, run, wait_for

pytestmark = pytest.mark.slow

PROGRAMS = Path(__file__).parent / "matrix"
ID = 'd1 "é"\n文書'


@pytest.fixture(scope="module", params=["sdk", "low_level", "fastmcp", "typescript"])
def command(request, acme_folder, tmp_path_factory):
    """The command that starts the server over stdio. With a port added, it serves HTTP."""
    if request.param != "typescript":
        return [sys.executable, str(PROGRAMS / "server.py"), request.param, str(acme_folder)]
    need_npm_packages()
    folder = tmp_path_factory.mktemp("generated")
    assert refusals("generate", "typescript", "--catalog", acme_folder, "--output", folder / "errors.cts").status == 0
    compiled = run(need("tsc"), "--strict", "--target", "es2022", "--module", "nodenext", "errors.cts", cwd=folder)
    assert compiled.status == 0, compiled.out
    return [need("node"), str(PROGRAMS / "server.cjs"), str(folder / "errors.cjs")]


@pytest.fixture(scope="module")
def url(command):
    port = free_port()
    with subprocess.Popen([*command, str(port)]) as process:
        try:
            wait_for(lambda: listens(port), "the server")
            yield f"http://127.0.0.1:{port}/mcp"
        finally:
            process.kill()


def as_json(model):
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


def python_sdk(target):
    async def session():
        server = target if isinstance(target, str) else mcp.StdioServerParameters(command=target[0], args=target[1:])
        async with mcp.Client(server) as client:
            tools = [as_json(tool) for tool in (await client.list_tools()).tools]
            return tools, {name: as_json(await client.call_tool(name, {"id": ID})) for name in ("typed", "untyped")}

    return asyncio.run(session())


def fastmcp_client(target):
    async def session():
        server = target if isinstance(target, str) else StdioTransport(target[0], target[1:], keep_alive=False)
        async with fastmcp.Client(server) as client:
            tools = [as_json(tool) for tool in await client.list_tools()]
            results = {}
            for name in ("typed", "untyped"):
                result = await client.call_tool(name, {"id": ID}, raise_on_error=False)
                results[name] = {
                    "content": list(map(as_json, result.content)),
                    "isError": result.is_error,
                    "structuredContent": result.structured_content,
                    "_meta": result.meta,
                }
            return tools, results

    return asyncio.run(session())


def typescript_sdk(version, target):
    need_npm_packages()
    ran = run(need("node"), PROGRAMS / "client.mjs", version, ID, *([target] if isinstance(target, str) else target))
    assert ran.status == 0, ran.err
    return ran.json["tools"], ran.json["results"]


def typescript_1(target):
    return typescript_sdk(1, target)


def typescript_2(target):
    return typescript_sdk(2, target)


@pytest.mark.parametrize("client", [python_sdk, fastmcp_client, typescript_1, typescript_2])
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_the_client_gets_the_exact_text(acme, command, url, transport, client):
    tools, results = client(command if transport == "stdio" else url)

    has_output_schema = {tool["name"]: "outputSchema" in tool for tool in tools}
    assert (has_output_schema["typed"], has_output_schema["untyped"]) == (True, False)
    refused = acme.refuse("stale_etag", id=ID, current="v8")
    data = {"code": "stale_etag", "message": refused.message, "current": "v8"}
    for result in results.values():
        assert result["isError"]
        assert [part["text"] for part in result["content"]] == [refused.text()]
        assert result["_meta"]["refusals/refusal"] == data
    assert results["untyped"]["structuredContent"] == data
