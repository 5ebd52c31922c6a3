"""`install(server, invalid=…)`: wrong and unknown arguments become a refusal, and the tool does not run."""

import pytest
from fastmcp import FastMCP
from mcp import types
from mcp.server import MCPServer
from mcp.server.lowlevel import Server
from pydantic import BaseModel, ConfigDict

import refusals
from kit import write
from runtime.mcp_client import send


class Options(BaseModel):
    notify: bool = False


class Anything(BaseModel):
    model_config = ConfigDict(extra="allow")
    name: str = ""


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    files = {
        "catalog.yml": "title: Archive",
        "refusals/bad_arguments.yml": """
            title: Wrong arguments
            code: ARGS_400
            message: "Wrong arguments: {invalid}."
            fix: Send only {legal}.
            landed: nothing
            skip: No server.
        """,
        "refusals/other.yml": "{title: Other, message: 'No {thing}.', skip: No server.}",
    }
    return refusals.load(write(tmp_path_factory.mktemp("arguments"), files))


def low_level(function):
    tool = send(high_level(function), "list_tools").tools[0]

    async def list_tools(context, params):
        return types.ListToolsResult(tools=[types.Tool(name="purge", input_schema=tool.input_schema)])

    async def call_tool(context, params):
        return types.CallToolResult(content=[types.TextContent(type="text", text=function(**params.arguments))])

    return Server("archive", on_list_tools=list_tools, on_call_tool=call_tool)


def high_level(function):
    server = MCPServer("archive", log_level="CRITICAL")
    server.add_tool(function)
    return server


def fast(function):
    server = FastMCP("archive")
    server.tool(function)
    return server


@pytest.fixture(params=[high_level, low_level, fast])
def purge(request, catalog):
    """Calls a tool, and returns its result. `runs` counts how often the tool has run."""

    def purge(
        keep_days: int,
        dry_run: bool = False,
        options: Options | None = None,
        labels: dict[str, str] | None = None,
        extra: Anything | None = None,
    ) -> str:
        call.runs += 1
        return "done"

    def call(**arguments):
        return send(server, "call_tool", "purge", arguments)

    call.runs = 0
    server = request.param(purge)
    catalog.install(server, invalid="bad_arguments")
    return call


def test_right_calls_run(purge):
    assert not purge(keep_days=7, options={"notify": True}, labels={"any": "name"}, extra={"more": 1}).is_error
    assert purge.runs == 1


@pytest.mark.parametrize(
    ("arguments", "names"),
    [
        ({"keep_days": 7, "dryrun": True}, {"dryrun"}),
        ({"keep_days": "a week"}, {"keep_days"}),
        ({}, {"keep_days"}),
        ({"keep_days": 7, "options": {"notfy": True}}, {"options.notfy"}),
        ({"keep_days": "a week", "dryrun": True, "force": True}, {"keep_days", "dryrun", "force"}),
    ],
)
def test_every_bad_argument_and_the_legal_ones_are_named(purge, arguments, names):
    result = purge(**arguments)
    data = result.meta["refusals/refusal"]
    assert (result.is_error, purge.runs, data["code"]) == (True, 0, "ARGS_400")
    assert set(data["invalid"]) == names
    assert data["legal"] == ["keep_days", "dry_run", "options", "labels", "extra"]
    assert "Fix: Send only keep_days, dry_run, options, labels, extra." in result.content[0].text


def test_a_misspelt_name_gets_a_suggestion(purge):
    assert "did you mean dry_run?" in purge(keep_days=7, dryrun=True).content[0].text


def test_a_rejected_value_is_not_repeated(purge):
    for arguments in ({"keep_days": "hunter2"}, {"keep_days": "hunter2", "force": "hunter2"}):
        assert "hunter2" not in purge(**arguments).model_dump_json()


@pytest.mark.parametrize("make_server", [high_level, fast])
def test_a_validation_error_inside_the_tool_stays_a_crash(catalog, make_server):
    def purge() -> str:
        return str(Options(notify="perhaps"))

    server = make_server(purge)
    catalog.install(server, invalid="bad_arguments")
    assert "ARGS_400" not in repr(send(server, "call_tool", "purge", {}))


def test_an_entry_that_needs_other_values_cannot_be_used(catalog):
    with pytest.raises(ValueError, match=r"refusal\.other needs a value for thing"):
        catalog.install(MCPServer("archive"), invalid="other")
    with pytest.raises(LookupError, match="bad_arguments"):
        catalog.install(MCPServer("archive"), invalid="bad_argument")
