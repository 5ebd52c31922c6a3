"""`install(server, invalid=…)`: wrong and unknown arguments become a refusal, and the tool does not run."""

import json
from typing import Annotated
from uuid import UUID

import pytest
from fastmcp import FastMCP
from mcp import types
from mcp.server import MCPServer
from mcp.server.lowlevel import Server
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Json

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


def not_taken(name):
    raise ValueError(f"{name.strip().upper()!r} or {name.strip()} is taken")


@pytest.mark.parametrize("make_server", [high_level, fast])
@pytest.mark.parametrize("value", ["hunter2", " hunter2\\hunter2 ", "987"])
def test_a_value_that_a_validator_repeats_is_not_sent_back(catalog, make_server, value):
    def purge(name: Annotated[str, AfterValidator(not_taken)], id: UUID) -> str: ...

    invalid = invalid_in(call(catalog, make_server(purge), name=value, id="q" * 32))
    assert invalid == {"name": "Value error, '…' or … is taken", "id": "Input should be a valid UUID"}


def call(catalog, server, **arguments):
    catalog.install(server, invalid="bad_arguments")
    return send(server, "call_tool", "purge", arguments)


def invalid_in(result):
    return result.meta["refusals/refusal"]["invalid"] if result.is_error else {}


class Job(BaseModel):
    text: Json[Options] | None = None
    texts: list[Json[list[Options]]] = []
    loaded: Annotated[Options, BeforeValidator(json.loads)] | None = None
    note: str | Options = ""


RIGHT = '{"notify": true}'
WRONG = '{"notfy": true}'


@pytest.mark.parametrize(
    ("arguments", "names"),
    [
        ({"options": RIGHT, "rows": f"[{RIGHT}]", "either": RIGHT, "note": WRONG}, set()),
        ({"options": WRONG}, {"options.notfy"}),
        ({"rows": f" [{RIGHT}, {WRONG}]"}, {"rows[1].notfy"}),
        ({"either": WRONG}, {"either.notfy"}),
        ({"job": json.dumps({"text": WRONG})}, {"job.text.notfy"}),
        ({"x": 1, "options": RIGHT, "note": WRONG, "rows": "null", "either": "[1]"}, {"x"}),
        ({"x": 1, "options": '{"notify": []}', "rows": RIGHT}, {"x", "options.notify", "rows"}),
        ({"note": "[" * 900 + "]" * 900}, set()),
    ],
)
def test_an_argument_that_the_sdk_parses_is_checked_as_parsed(catalog, arguments, names):
    def purge(
        options: Options | None = None,
        rows: list[Options] | None = None,
        either: Options | str = "",
        job: Job | None = None,
        note: str = "",
    ) -> str:
        return "done"

    assert set(invalid_in(call(catalog, high_level(purge), **arguments))) == names


@pytest.mark.parametrize("make_server", [high_level, low_level, fast])
@pytest.mark.parametrize(
    ("job", "name"),
    [
        ({"text": RIGHT, "texts": [f"[{RIGHT}]"], "note": WRONG}, None),
        ({"text": WRONG}, "job.text.notfy"),
        ({"texts": [f"[{WRONG}]"]}, "job.texts[0][0].notfy"),
        ({"loaded": WRONG}, "job.loaded.notfy"),
    ],
)
def test_json_text_is_checked_at_any_depth(catalog, make_server, job, name):
    def purge(job: Job) -> str:
        return "done"

    invalid = invalid_in(call(catalog, make_server(purge), job=job))
    assert name in invalid if name else not invalid


def with_schema(schema):
    async def list_tools(context, params):
        return types.ListToolsResult(tools=[types.Tool(name="purge", input_schema={"type": "object"} | schema)])

    async def call_tool(context, params):
        return types.CallToolResult(content=[])

    return Server("archive", on_list_tools=list_tools, on_call_tool=call_tool)


DAYS = {"days": {"type": "integer"}}
NAME = {"name": {"type": "string"}}
# Python cannot read this ECMAScript pattern.
LETTERS = {"pattern": r"^\p{L}+$"}


@pytest.mark.parametrize(
    "schema",
    [
        {"properties": DAYS, "dependentSchemas": {"days": {"properties": NAME}}},
        {"properties": DAYS, "dependencies": {"days": {"properties": NAME}, "name": ["days"]}},
        {"properties": DAYS, "unevaluatedProperties": {"type": "string"}},
        {"properties": DAYS, "required": ["name"]},
        {"if": {"properties": NAME}, "then": {"properties": DAYS}},
        {"$ref": "#all", "$defs": {"a": {"$anchor": "all", "properties": DAYS | NAME}}},
        {"$dynamicRef": "#all", "$defs": {"a": {"$dynamicAnchor": "all", "properties": DAYS | NAME}}},
        {
            "$id": "https://example.org/root",
            "$ref": "parts/a",
            "$defs": {"a": {"$id": "parts/a", "$ref": "b"}, "b": {"$id": "parts/b", "properties": DAYS | NAME}},
        },
        {"properties": {"name": LETTERS} | DAYS},
        {"properties": {"name": {"$ref": "#/nowhere"}} | DAYS},
        {"properties": {"name": {"$ref": "other.json"}} | DAYS},
        {"properties": {"name": {"type": "text", "required": True, "minLength": "1"}} | DAYS},
        {"properties": {"name": {"not": LETTERS}} | DAYS},
        {"properties": {"name": {"oneOf": [LETTERS, {"pattern": r"^\p{N}+$"}, {"type": "string"}]}} | DAYS},
        {"properties": {"name": {"if": LETTERS, "then": False}} | DAYS},
        {"if": {"required": ["name"]}, "then": {"properties": {"name": LETTERS} | DAYS}},
        {"$ref": "#/nowhere", "$id": 1, "properties": NAME | DAYS},
        {"patternProperties": {LETTERS["pattern"]: {}, "^na": {}}, "properties": DAYS, "additionalProperties": False},
    ],
)
def test_every_keyword_applies_that_can_be_evaluated(catalog, schema):
    assert not call(catalog, with_schema(schema), name="é1", days=7).is_error
    invalid = invalid_in(call(catalog, with_schema(schema), name="é1", days="seven"))
    assert invalid["days"] == "must be of type integer"
    assert call(catalog, with_schema(schema), name="é1", days=7, dryrun=True).is_error


@pytest.mark.parametrize("schema", [{}, {"$ref": "other.json"}, {"patternProperties": {LETTERS["pattern"]: {}}}])
def test_a_schema_that_lists_no_arguments_takes_any(catalog, schema):
    assert not call(catalog, with_schema(schema), name="a").is_error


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
