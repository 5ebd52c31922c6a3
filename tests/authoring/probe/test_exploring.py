"""`refusals probe` on operations that have no example: what it finds, and what it never sends."""

import json
import re
import signal
import socket
import subprocess
import sys

import pytest

from kit import refusals, wait_for, write
from refusals.authoring.probe.exploring.operations import stems_of
from refusals.authoring.probe.harmless import OWN_URL, is_harmless
from refusals.authoring.probe.mutations import mutations_of, similar_calls
from refusals.model.calls import Step

# Both servers note each call in a file outside the sandbox.
MCP_SERVER = """
    import json, pathlib, sys, time

    here = pathlib.Path(__file__).parent
    tools = json.loads((here / "tools.json").read_text())
    shelves, state = {}, set()

    def call(name, args):
        if name == "wait_long":
            time.sleep(60)
        if name == "where":
            # A value that is the same each time is kept as it is, and another one is saved.
            return False, json.dumps({"path": str(here), "place": f"https://elsewhere.invalid/{time.time()}"})
        if name == "fetch":
            return True, f"Use '{here}/hinted.txt', '../up.txt' or 'https://hinted.invalid/'."
        if name == "find":
            return False, "A book." if args.get("word") == "tea" else "Book not found"
        if name == "unlock":
            state.add("open")
        if name == "visit" and not state:
            return True, "The library is closed."
        if name == "print_label":
            return True, "The printer is out of paper."
        if name == "create_shelf":
            if args.get("wood") != "oak":
                return True, "That wood is sold out. We still have 'oak'."
            shelves[f"s{len(shelves)}x"] = True
            return False, json.dumps({"id": list(shelves)[-1]})
        if name in ("read_shelf", "delete_shelf"):
            if not isinstance(args.get("shelf_id"), str) or args["shelf_id"] not in shelves:
                return True, "There is no such shelf."
            if not shelves[args["shelf_id"]]:
                return True, "It was taken down earlier."
            shelves[args["shelf_id"]] = name == "read_shelf"
        return False, "done"

    for line in sys.stdin:
        asked = json.loads(line)
        answer = {"error": {"code": -32601, "message": "Method not found"}}
        if asked["method"] == "initialize":
            info = {"name": "library", "version": "1"}
            answer = {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info}}
        elif asked["method"] == "tools/list":
            answer = {"result": {"tools": tools}}
        elif asked["method"] == "tools/call":
            name, args = asked["params"]["name"], asked["params"].get("arguments") or {}
            with (here / "calls").open("a") as calls:
                print(name, json.dumps(args), file=calls)
            is_error, text = call(name, args)
            answer = {"result": {"isError": is_error, "content": [{"type": "text", "text": text}]}}
        if "id" in asked:
            print(json.dumps({"jsonrpc": "2.0", "id": asked["id"]} | answer), flush=True)
"""
API = """
    import json, pathlib

    def app(environ, start_response):
        method, path = environ["REQUEST_METHOD"], environ["PATH_INFO"]
        with pathlib.Path(__file__).with_name("calls").open("a") as calls:
            print(method, path, file=calls)
        status, reply = 200, {"id": "n1"}
        if path != "/v1/notes":
            status, reply = 404, {"code": "no_note", "message": "There is no such note."}
        elif "colour" in environ["QUERY_STRING"]:
            status, reply = 400, {"code": "bad_query", "message": "Colours are switched off."}
        elif "unknown" in environ["QUERY_STRING"]:
            name = environ["QUERY_STRING"].partition("=")[0]
            status, reply = 400, {"code": "bad_query", "message": f"Replace `{name}` with `size`."}
        elif "size" in environ["QUERY_STRING"]:
            status, reply = 400, {"code": "bad_size", "message": "A size is a number."}
        start_response(f"{status} -", [("Content-Type", "application/json")])
        return [json.dumps(reply).encode()]
"""
DOCUMENT = """
    openapi: 3.1.0
    servers: [{url: "https://elsewhere.invalid/v1"}]
    paths:
      /notes:
        get: {parameters: [{$ref: "#/components/parameters/colour"}]}
        delete: {}
    components:
      parameters:
        colour: {name: colour, in: query, schema: {enum: [red]}}
"""


def tool(name, *, is_read_only=False, **arguments):
    schema = {"type": "object", "properties": arguments, "required": list(arguments)}
    return {"name": name, "inputSchema": schema, "annotations": {"readOnlyHint": is_read_only}}


@pytest.fixture
def library(make_catalog):
    def make(*tools, disposable=True):
        executor = {"uses": "mcp", "command": "${python} -S ${catalog}/server.py", "disposable": disposable}
        settings = json.dumps({"executors": {"library": executor}})
        return make_catalog({"catalog.yml": settings, "server.py": MCP_SERVER, "tools.json": json.dumps(tools)})

    return make


@pytest.fixture
def notes(make_catalog):
    def make(keys, files=None):
        settings = f"executors: {{api: {{uses: http, code_at: json.code, {keys}}}}}"
        return make_catalog({"catalog.yml": settings, "api.py": API, "api.yml": DOCUMENT} | (files or {}))

    return make


def probe(folder, *arguments):
    return refusals("probe", "--catalog", folder, "--format", "json", *arguments)


def calls(folder):
    return (folder / "calls").read_text() if (folder / "calls").exists() else ""


@pytest.mark.slow
def test_a_command_alone_gives_verified_entries(library, entries):
    folder = library(
        tool("delete_shelf", shelf_id={}),
        tool("read_shelf", shelf_id={}),
        tool("create_shelf", wood={}),
        tool("print_label"),
        tool("unlock"),
        tool("visit"),
        tool("find", word={"examples": ["tea"]}),
    )
    ran = probe(folder, "--write")
    assert ran.json["operations"] == {"total": 7, "working": 6}
    assert "for: print_label." in ran.err
    examples = {entry.message: entry.examples[0] for entry in entries(folder).values()}
    # The refusal named the value, the reply gave the id, and the order was changed.
    taken_down = examples["It was taken down earlier."]
    assert [step.tool for step in taken_down.setup] == ["create_shelf", "delete_shelf"]
    assert taken_down.setup[0].args == {"wood": "oak"}
    assert [step.tool for step in taken_down.after] == ["create_shelf", taken_down.before.tool]
    # On the running server, `visit` worked only because `unlock` had been tried.
    assert [step.tool for step in examples["The library is closed."].after] == ["unlock", "visit"]
    assert examples["The printer is out of paper."].skip
    assert any("# The printer is out of paper." in path.read_text() for path in (folder / "refusals").iterdir())
    (hidden,) = (item for item in ran.json["diagnostics"] if item["code"] == "error_in_success")
    assert "refused_if: \"contains(text, 'not found')\"" in hidden["fix"]
    assert examples["Book not found"].refused_if == "contains(text, 'not found')"
    assert "5 passed, 0 failed, 0 broken, 1 skipped" in refusals("verify", "--catalog", folder).out


@pytest.mark.slow
def test_one_code_is_one_entry_with_several_examples(notes, entries):
    folder = notes("app: 'api:app', openapi: api.yml, disposable: true")
    assert probe(folder, "--write").json["operations"] == {"total": 2, "working": 2}
    assert {name: len(entry.examples) for name, entry in entries(folder).items()} == {"bad_query": 2}
    assert refusals("verify", "--catalog", folder).status == 0


@pytest.mark.slow
def test_an_example_is_built_on(library):
    folder = library(tool("create_shelf", wood={}), tool("read_shelf", shelf_id={}))
    write(folder, {"topics/t.yml": "title: T\ncalls: {tool: create_shelf, args: {wood: oak}}"})
    assert probe(folder, "--limit", 1).json["operations"] == {"total": 2, "working": 2}
    assert "my_shelf" not in calls(folder)


@pytest.mark.slow
def test_a_made_up_name_has_the_tools_own_word(library):
    folder = library(tool("add_classes", label={}), tool("list_movies", tag={}))
    probe(folder, "--limit", 1)
    assert set(re.findall("my_[a-z]+", calls(folder))) == {"my_classes", "my_movies"}


@pytest.mark.parametrize("forms", ["class classes", "movie movies", "category categories", "status statuses", "id ids"])
def test_a_plural_fits_its_singular(forms):
    singular, plural = stems_of(forms)
    assert singular == plural


@pytest.mark.slow
def test_the_keys_that_a_refusal_offers_are_tried(notes):
    folder = notes("app: 'api:app'", {"topics/t.yml": "title: T\ncalls: {request: GET /v1/notes}"})
    assert "bad_size, given to GET /v1/notes with an unknown value for size" in probe(folder).out


@pytest.mark.slow
def test_without_disposable_only_safe_tools_are_explored(library):
    folder = library(tool("unlock"), tool("visit", is_read_only=True), disposable=False)
    ran = probe(folder)
    assert ran.json["operations"] == {"total": 2, "working": 0}
    assert set(calls(folder).splitlines()) == {"visit {}"}
    assert "Left out 1 call that may change data" in ran.err


@pytest.mark.slow
def test_without_disposable_only_safe_requests_are_explored(notes):
    folder = notes("app: 'api:app', openapi: api.yml")
    assert probe(folder).json["operations"] == {"total": 2, "working": 1}
    assert set(calls(folder).splitlines()) == {"GET /v1/notes"}


@pytest.mark.parametrize("document", ["api.yml", "/openapi.json"])
def test_a_server_that_we_did_not_start_is_not_explored(notes, document):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        ran = probe(notes(f"url: '{url}', openapi: {document}, disposable: true"))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert (ran.status, [item["code"] for item in ran.json["diagnostics"]]) == (1, ["external_server"])


@pytest.mark.slow
def test_no_value_of_a_schema_a_reply_or_a_refusal_leads_out_of_the_sandbox(library):
    # The server only notes these values, and opens none of them.
    folder = library(
        tool("where"),
        tool("read", path={}, place={}),
        tool(
            "fetch",
            path={"examples": ["../example.txt"], "description": "Such as '~/described.txt'."},
            place={"default": "https://default.invalid/"},
            relay={"examples": ["bare.invalid"]},
            url={"enum": ["listed.invalid"]},
            options={"type": "object", "examples": [{"host": "nested.invalid"}]},
        ),
    )
    assert probe(folder).json["operations"] == {"total": 3, "working": 2}
    assert '"url": "http://127.0.0.1:' in calls(folder)
    for text in (".invalid", "..", "~", str(folder)):
        assert text not in calls(folder)


@pytest.mark.parametrize(
    "text",
    [
        *(
            "https://a.invalid",
            "//a.invalid/b",
            "a.invalid/b",
            "a.invalid:81",
            "192.0.2.1",
            "example.com",
            "a.invalid",
            "db.a.test",
            "A.EXAMPLE.",
            "b\u00fccher.\u6d4b\u8bd5",
            "a.txt.invalid",
            "me@a.invalid",
        ),
        *("/data", "C:\\data", "\\\\host\\share", "~/a", "../a", "a/../../b", "%2e%2e%2fa", "file:a", "--out=/data"),
        *("${tmp}/../a", "${tmp}2", "${catalog}/a", "${env.HOME}", "$HOME/a", "http://127.0.0.1:${port}@a.invalid/"),
    ],
)
def test_a_value_that_may_lead_out_is_not_harmless(text):
    assert not is_harmless({"items": [text]})
    assert not is_harmless({text: 1})


def test_ordinary_values_are_harmless():
    assert is_harmless(
        ["report.xlsx", "a/b.txt", "${tmp}/a/b.md", "1.0.0", OWN_URL, "ada@example.org", "2099-01-31T09:30:00Z"]
    )
    assert is_harmless(["A1:C10", "**/*.py", "Europe/London", "year:asc"])


@pytest.mark.parametrize(
    "value", ["https://a.invalid/b", "https://example.org", "a.test", "/data/a.txt", "${tmp}", "${link}/a"]
)
def test_a_changed_value_does_not_stay_where_the_authors_leads(value):
    step = Step(tool="read", args={"path": value})
    changed = [mutation.step for mutation in mutations_of(step, {}, 0)] + similar_calls(step, "")
    assert all(is_harmless(call.args) for call in changed if call.args.get("path") != value)
    assert not any(".test" in str(call.args) for call in changed if call.args.get("path") != value)


@pytest.mark.slow
def test_ctrl_c_keeps_what_was_found(library, entries):
    # `wait_long` hangs, and its turn comes after that of `print_label`.
    folder = library(tool("print_label"), tool("wait_long"))
    command = [sys.executable, "-m", "refusals", "probe", "--write", "--catalog", str(folder)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        wait_for(lambda: "wait_long" in calls(folder), "the call that hangs")
        process.send_signal(signal.SIGINT)
        out, _ = process.communicate(timeout=30)
    assert process.returncode == 130
    assert "The probe did not finish" in out
    assert [entry.message for entry in entries(folder).values()] == ["The printer is out of paper."]
