"""`Catalog.install` on the MCP SDK's high-level and low-level servers and on fastmcp's, as a real client sees it."""

import asyncio
import logging

import pytest
from fastmcp import FastMCP
from fastmcp.server.middleware import Middleware
from fastmcp.server.middleware.error_handling import ErrorHandlingMiddleware
from mcp import types
from mcp.server import MCPServer
from mcp.server.lowlevel import Server
from mcp.server.mcpserver.exceptions import ToolError

from refusals import Refused
from runtime.mcp_client import connect, send

MODES = ["auto", "legacy"]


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


def fast(acme):
    server = FastMCP("acme", mask_error_details=True)
    acme.install(server)

    @server.tool
    def edit(how: str = "plain") -> int:
        return 1 if how == "fine" else fail(acme, how)

    @server.resource("doc://{how}")
    async def document(how: str) -> str:
        return fail(acme, how)

    return server


@pytest.fixture(scope="module", params=[high_level, low_level, fast])
def server(request, acme):
    return request.param(acme)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("how", ["plain", "group"])
def test_a_refusal_arrives_whole(server, acme, how, mode):
    result = send(server, "call_tool", "edit", {"how": how}, mode=mode)
    assert result.is_error
    assert [part.text for part in result.content] == [acme.refuse("stale_etag", id=7, current="v2").text()]
    data = {"code": "stale_etag", "message": "Document 7 is now at v2.", "current": "v2"}
    assert result.meta["refusals/refusal"] == data
    # Only the low-level server's tool has no output schema.
    is_harmless = isinstance(server, Server) or (mode == "auto" and isinstance(server, MCPServer))
    assert result.structured_content == (data if is_harmless else None)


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


def test_fastmcp_still_masks_a_crash_and_logs_no_refusal(acme, caplog):
    logging.getLogger("fastmcp").addHandler(caplog.handler)
    send(fast(acme), "call_tool", "edit", {"how": "plain"})
    assert not caplog.records
    for how in ("crash", "mixed"):
        assert send(fast(acme), "call_tool", "edit", {"how": how}).content[0].text == "Error calling tool 'edit'"
    assert caplog.records
    assert send(fast(acme), "call_tool", "edit", {"how": "fine"}).structured_content == {"result": 1}


def test_fastmcp_middleware_may_refuse_and_cannot_reword_a_refusal(acme):
    class Gate(Middleware):
        async def on_call_tool(self, context, call_next):
            if context.message.arguments["how"] == "gate":
                raise acme.refuse("gone")
            return await call_next(context)

    server = FastMCP("acme", middleware=[Gate(), ErrorHandlingMiddleware()])
    server.tool(lambda how: fail(acme, how), name="edit")
    acme.install(server)
    assert send(server, "call_tool", "edit", {"how": "gate"}).content[0].text == acme.refuse("gone").text()
    assert send(server, "call_tool", "edit", {"how": "plain"}).content[0].text.startswith("Document 7 is now at v2.")


def test_a_refusal_made_by_hand_has_its_code_in_the_text_where_nothing_else_shows_it(acme):
    server = MCPServer("acme", log_level=None)
    acme.install(server)

    @server.tool()
    def edit() -> int:
        raise Refused("E7", "No.")

    assert send(server, "call_tool", "edit", mode="legacy").content[0].text == "No.\nCode: E7"
    assert send(server, "call_tool", "edit").content[0].text == "No."


@pytest.mark.parametrize("make_server", [high_level, fast])
def test_a_resource_may_refuse(acme, make_server):
    failure = send(make_server(acme), "read_resource", "doc://plain")
    assert (failure.code, failure.data["code"]) == (-32602, "stale_etag")
    assert failure.message.startswith("Document 7 is now at v2.\n")


def test_guide_is_listed_once_on_the_last_page(server):
    async def names():
        async with connect(server) as client:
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
    ("arguments", "ids"),
    [
        ({"ids": ["gone"], "toolCallId": "c1", "id": 7}, ["gone"]),
        ({"toolCallId": "c1", "sessionId": "s", "action": "sendMessage", "chatInput": "Hello"}, []),
        ({"ids": ' ["gone", "editing"]', "ask": None}, ["gone", "editing"]),
        ({"ids": [-32001]}, ["-32001"]),
        ({"ids": "null", "ask": ""}, []),
    ],
)
def test_the_guide_tool_takes_what_clients_send(server, acme, arguments, ids):
    assert send(server, "call_tool", "guide", arguments).content[0].text == acme.guide(ids)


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


@pytest.mark.parametrize("server_class", [MCPServer, FastMCP])
def test_a_server_keeps_a_guide_of_its_own(acme, server_class):
    server = server_class("acme")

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
