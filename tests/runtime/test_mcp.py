"""`Catalog.install` on the MCP SDK's high-level and low-level servers, as a real client sees it."""

import asyncio

import pytest
from mcp import Client, MCPError, types
from mcp.server import MCPServer
from mcp.server.lowlevel import Server
from mcp.server.mcpserver.exceptions import ToolError

from refusals import Refused

MODES = ["auto", "legacy"]


def send(server, method, *arguments, mode="auto"):
    """What a real client gets, a JSON-RPC error included."""

    async def session():
        async with Client(server, mode=mode) as client:
            try:
                return await getattr(client, method)(*arguments)
            except MCPError as failure:
                return failure

    return asyncio.run(session())


def fail(acme, how):
    refused = acme.refuse("stale_etag", id=7, current="v2")
    if how == "protocol":
        raise acme.refuse("bad_params", thing="cursor")
    if how == "crash":
        raise RuntimeError("private") from refused
    if how == "own":
        raise ToolError("own words") from refused
    if how == "group":
        raise ExceptionGroup("tasks", [refused])
    if how == "mixed":
        raise ExceptionGroup("tasks", [refused, OSError()])
    raise refused


def high_level(acme, installed=True):
    server = MCPServer("acme", log_level=None)
    if installed:
        acme.install(server)

    @server.tool()
    def edit(how: str = "plain") -> int:
        return 1 if how == "fine" else fail(acme, how)

    @server.resource("doc://{how}")
    async def document(how: str) -> str:
        return fail(acme, how)

    return server


def low_level(acme):
    async def list_tools(context, params):
        name, cursor = ("read", None) if params and params.cursor else ("edit", "2")
        return types.ListToolsResult(tools=[types.Tool(name=name, input_schema={"type": "object"})], next_cursor=cursor)

    async def call_tool(context, params):
        fail(acme, (params.arguments or {}).get("how"))

    server = Server("acme", on_list_tools=list_tools, on_call_tool=call_tool)
    acme.install(server)
    return server


@pytest.fixture(scope="module", params=[high_level, low_level])
def server(request, acme):
    return request.param(acme)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("how", ["plain", "group"])
def test_a_refusal_arrives_whole(server, acme, how, mode):
    result = send(server, "call_tool", "edit", {"how": how}, mode=mode)
    assert result.is_error
    assert [part.text for part in result.content] == [acme.refuse("stale_etag", id=7, current="v2").text()]
    assert result.structured_content == {"code": "stale_etag", "message": "Document 7 is now at v2.", "current": "v2"}


def test_without_the_install_its_words_are_lost(acme):
    assert send(high_level(acme, installed=False), "call_tool", "edit").content[0].text == "Error executing tool edit"


def test_other_outcomes_are_left_alone(acme):
    results = {
        how: send(high_level(acme), "call_tool", "edit", {"how": how}) for how in ("fine", "crash", "mixed", "own")
    }
    assert results["fine"].structured_content == {"result": 1}
    assert results["crash"].content[0].text == results["mixed"].content[0].text == "Error executing tool edit"
    assert results["own"].content[0].text == "Error executing tool edit: own words"


def test_a_protocol_entry_is_a_json_rpc_error(server, acme):
    failure = send(server, "call_tool", "edit", {"how": "protocol"})
    assert (failure.code, failure.message) == (-32001, acme.refuse("bad_params", thing="cursor").text())
    assert failure.data == {"code": "-32001", "message": "No cursor.", "thing": "cursor"}


def test_a_resource_may_refuse(acme):
    failure = send(high_level(acme), "read_resource", "doc://plain")
    assert (failure.code, failure.data["code"]) == (-32602, "stale_etag")
    assert failure.message.startswith("Document 7 is now at v2.\n")


def test_guide_is_listed_once_on_the_last_page(server):
    async def names():
        async with Client(server) as client:
            page = await client.list_tools()
            tools = list(page.tools)
            while page.next_cursor:
                page = await client.list_tools(cursor=page.next_cursor)
                tools += page.tools
            return [tool for tool in tools if tool.name == "guide"]

    (tool,) = asyncio.run(names())
    assert list(tool.input_schema["properties"]) == ["ids", "ask"]
    assert tool.annotations.read_only_hint


@pytest.mark.parametrize(
    "arguments", [{}, {"ids": ["gone", "editing"]}, {"ids": "-32001"}, {"ids": None, "ask": "vault"}, {"ask": "412"}]
)
def test_the_guide_tool_answers_as_the_library_does(server, acme, arguments):
    try:
        expected = acme.guide(arguments.get("ids") or (), ask=arguments.get("ask"))
    except Refused as miss:
        expected = miss.text()
    assert send(server, "call_tool", "guide", arguments).content[0].text == expected


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ({"ids": ["revew"]}, "unknown_entry", "refusal.review"),
        ({"id": "review"}, "bad_argument", 'no argument "id". It takes `ids`'),
        ({"ids": {"a": 1}}, "bad_argument", "wrong type"),
    ],
)
def test_a_wrong_guide_call_is_refused(server, arguments, code, words):
    result = send(server, "call_tool", "guide", arguments)
    assert (result.is_error, result.structured_content["code"]) == (True, code)
    assert words in result.content[0].text


def test_a_server_keeps_a_guide_of_its_own(acme):
    server = MCPServer("acme", log_level=None)

    @server.tool()
    def guide(topic: str) -> str:
        return f"ours: {topic}"

    acme.install(server)
    assert send(server, "call_tool", "guide", {"topic": "x"}).content[0].text == "ours: x"


def test_what_cannot_be_installed_in_says_why(acme):
    with pytest.raises(ValueError, match="register them first"):
        acme.install(Server("bare"))
    with pytest.raises(TypeError, match=r"not dict\. Elsewhere, catch refusals\.Refused"):
        acme.install({})
