"""`refusals audit`, on tools that answer what each case tells them to."""

import json

import pytest
import yaml
from markdown_it import MarkdownIt

from kit import ROOT, need, refusals, write
from refusals.catalog.model import NO_RIGHT_CALL_YET

# A server on stdio. Each tool gives the reply that is stored under the name in `case`, once.
SERVER = """
    import json, sys

    replies = json.load(open(sys.argv[1]))
    for line in sys.stdin:
        ask = json.loads(line)
        answer = {"error": {"code": -32601, "message": "Method not found"}}
        if ask["method"] == "initialize":
            info = {"name": "tasks", "version": "1"}
            answer = {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info}}
        elif ask["method"] == "tools/list":
            schema = {"type": "object", "additionalProperties": True}
            answer = {"result": {"tools": [{"name": name, "inputSchema": schema} for name in ("get_task", "log_in")]}}
        elif ask["method"] == "tools/call":
            case = ask["params"].get("arguments", {}).get("case")
            text = replies.pop(case, None)
            result = {"content": [{"type": "text", "text": text or "t100"}]}
            answer = {"result": result | {"isError": bool(text) and not case.startswith("hidden")}}
        if "id" in ask:
            print(json.dumps({"jsonrpc": "2.0", "id": ask["id"], **answer}), flush=True)
"""
WRONG, RIGHT = {"id": "t999"}, {"id": "t100"}
LOG_IN = {"tool": "log_in"}
TOKEN = "ghp_" + "aB3dE6gH9" * 4


def case(reply, expected, wrong=WRONG, right=RIGHT, first=(), **keys):
    return {"reply": reply, "expected": expected, "wrong": wrong, "right": right, "first": first, "keys": keys}


def grades(names_input, way_forward):
    return {"names_input": names_input, "way_forward": way_forward}


CASES = {
    "good": case("[no_task] No task is t999. There is t100.", grades(True, True) | {"coded": True, "flagged": True}),
    "bare": case("Task not found", grades(False, False) | {"coded": False, "distinct": False, "no_internals": True}),
    "python_sdk": case("Error executing tool get_task: Task not found", grades(False, False) | {"distinct": False}),
    "typescript_sdk": case("MCP error -32602: Task not found", grades(False, False) | {"coded": False}),
    "prefix_words": case("Error executing tool get_task: No.", grades(False, False), {"tool": "x1"}, {"tool": "x2"}),
    "hidden": case("Error: gone", {"flagged": False}, refused_if="starts_with(text, 'Error')"),
    "hidden_undeclared": case("Error: lost", {"flagged": False, "distinct": True}),
    "echo_1": case("Unknown: t999", {"distinct": False}),
    "echo_2": case("Unknown: t998", {"distinct": False}, {"id": "t998"}),
    "spelling": case("Bad sheet name.", grades(True, False), {"sheetName": "x1"}, {"sheetName": "x2"}),
    "inside_a_word": case("Invalid: t1000 or t9990", grades(False, False)),
    "inside_the_wrong_value": case("No plan.old here", grades(True, False), {"id": "plan.old"}, {"id": "plan"}),
    "sent_before": case("t999 is not under t100", grades(True, None), WRONG | {"up": "t100"}, RIGHT | {"up": "t100"}),
    "article": case("Send a task.", grades(False, False), {"id": "b"}, {"id": "a"}),
    "envelope": case('{"title": "No", "code": "nope"}', grades(False, False) | {"coded": True}, {}, {"title": "Tea"}),
    "missing": case("due is required", grades(True, True), {}, {"due": "today"}),
    "type": case("expected string", grades(False, True), {"id": 7}),
    "list": case("expected array", grades(False, True), RIGHT, {"id": ["t100"]}),
    "limit": case("At most 100.", grades(False, True), {"size": 500}, {"size": 20}),
    "no_limit": case("500 is too many, by rule 7.", grades(True, False), {"size": 500}, {"size": 20}),
    "filter": case("No yaer. There is year.", grades(True, True), {"q": "yaer > 3"}, {"q": "year > 3"}),
    "hint": case("Gone.\nhint: ask its owner", grades(False, True)),
    "other_tool": case("Call log_in first.", grades(None, True), RIGHT, first=[LOG_IN]),
    "other_tool_unnamed": case("Who are you?", grades(None, False), RIGHT, first=[LOG_IN]),
    "saved": case("Use t100.", grades(False, True), right={"id": "${id}"}, first=[LOG_IN | {"save": {"id": "text"}}]),
    "unchanged": case("Busy.", grades(None, None), RIGHT),
    "only_wrong": case("Never t999.", grades(None, None) | {"coded": False}, right=None, retry="never"),
    "credential": case("Denied.", grades(False, None), {"password": "guess-1234"}, {"password": "${env.TASKS_KEY}"}),
    "sql": case("UNIQUE constraint failed: tasks.id", {"no_internals": False}),
    "own_path": case("No /home/ada/a.txt", {"no_internals": True}, {"id": "/home/ada/a.txt"}),
    "private_path": case("No /home/ada/db/t999", {"no_internals": False}),
    "hostile": case(f"{TOKEN} \x1b[2J\n::error::x\n```\n<img src=x>", {"coded": False}, contains="::error::x"),
}


def entry_text(name, reply, wrong, right, first, keys, expected):
    entry = {"title": name, "code": None, "contains": reply, "before": call(name, wrong)} | keys
    if right is not None:
        entry["after"] = [*first, call(name, right)]
    return yaml.safe_dump(entry)


def call(name, args):
    return {"tool": "get_task", "args": {"case": name, **args}}


def audit(folder, *options):
    ran = refusals("audit", "--catalog", folder, *options, env={"TASKS_KEY": TOKEN})
    assert ran.status == 0, ran
    return ran


def criteria_of(folder, *options):
    found = audit(folder, "--format", "json", *options).json["refusals"]
    return {item["entry"].removeprefix("refusal."): item["criteria"] for item in found}


@pytest.fixture(scope="module")
def tasks(tmp_path_factory):
    command = "${python} ${catalog}/server.py ${catalog}/replies.json"
    files = {f"refusals/{name}.yml": entry_text(name, **keys) for name, keys in CASES.items()}
    files["refusals/skipped.yml"] = "title: Later\nskip: It has no example yet."
    files["refusals/old.yml"] = "title: Old\nretired: {since: '2'}"
    files["catalog.yml"] = f"executors: {{tasks: {{uses: mcp, command: '{command}', isolate: shared}}}}"
    files["replies.json"] = json.dumps({name: keys["reply"] for name, keys in CASES.items()})
    return write(tmp_path_factory.mktemp("tasks"), {"server.py": SERVER, **files})


@pytest.fixture(scope="module")
def graded(tasks):
    return criteria_of(tasks)


@pytest.mark.parametrize("name", CASES)
def test_a_reply_is_graded(graded, name):
    expected = CASES[name]["expected"]
    assert {criterion: graded[name][criterion] for criterion in expected} == expected


def test_the_worst_come_first_and_an_entry_with_no_reply_last(graded):
    failures = [list(criteria.values()).count(False) for criteria in graded.values()]
    assert failures == sorted(failures, reverse=True)
    assert next(iter(graded)) == "hidden"
    assert list(graded)[-2:] == ["good", "skipped"]
    names = ["flagged", "coded", "names_input", "way_forward", "distinct", "no_internals"]
    assert graded["skipped"] == dict.fromkeys(names)
    assert "old" not in graded


def test_the_text_has_the_reply_and_what_to_add(tasks):
    out = " ".join(audit(tasks).out.split())
    assert "refusal.hidden fails flagged, coded, names_input, way_forward = reply: Error: gone" in out
    for advice in ("with `isError: true`", "name `id`", "point to `log_in`", "shows an SQL error", "`refusal.echo_2`"):
        assert advice in out
    assert "refusal.good" not in out
    assert "Not graded, with no reply: skipped." in out


@pytest.mark.parametrize("format", ["text", "json", "markdown"])
def test_a_reply_stays_text_and_shows_no_secret(tasks, format):
    ran = audit(tasks, "--format", format)
    assert "::error::x" in ran.out
    for unwanted in (TOKEN, "\x1b", "\n::error"):
        assert unwanted not in ran.out + ran.err
    if format == "markdown":
        html = MarkdownIt("js-default", {"html": True}).render(ran.out)
        assert "<table>" in html
        assert "<img" not in html


def test_commands_are_graded_alike_live_and_from_recordings(tmp_path):
    need("git")
    files = {
        "catalog.yml": "executors: {git: {uses: cli, refuses_with: [1, 128], setup: git init}}",
        "refusals/branch.yml": "title: B\ncontains: invalid ref\nbefore: git switch feat\nafter: git switch -c feat",
        "refusals/typo.yml": "title: T\ncontains: not a git command\nbefore: git statsu\nafter: git status",
    }
    live = criteria_of(write(tmp_path, files))
    assert live["branch"].items() >= (grades(True, False) | {"flagged": True, "coded": False}).items()
    assert live["typo"].items() >= grades(True, True).items()
    assert "`refusals verify --record` makes: branch, typo." in audit(tmp_path, "--no-verify").out
    refusals("verify", "--record", "--catalog", tmp_path)
    assert criteria_of(tmp_path, "--no-verify") == live


def test_the_recordings_of_a_real_api_are_graded():
    found = criteria_of(ROOT / "examples/meilisearch/catalog", "--no-verify")
    assert found["task_not_found"].items() >= (grades(True, False) | {"flagged": True, "coded": True}).items()
    # A job, and a body that no reply could quote.
    assert found["index_already_exists"]["flagged"] is None
    assert found["payload_too_large"].items() >= grades(None, None).items()
    assert all(criteria["distinct"] is not False for criteria in found.values())


def test_an_http_success_that_holds_an_error_is_not_flagged_but_graphqls_errors_are(tmp_path):
    app = """
        def app(environ, start):
            start("200 OK", [("Content-Type", "application/json")])
            return [b'{"errors": [{"message": "Closed."}]}']
    """
    entry = "title: Closed\ncode: null\ncontains: Closed.\nretry: never\n"
    files = {
        "tool.py": app,
        "catalog.yml": "executors: {api: {uses: http, app: 'tool:app', refused_if: json.errors}}",
        "refusals/rest.yml": entry + "before: {request: GET /}",
        "refusals/graph.yml": entry + "before: {graphql: '{ shop }'}",
    }
    found = criteria_of(write(tmp_path, files))
    assert (found["rest"]["flagged"], found["graph"]["flagged"]) == (False, True)


def test_a_header_shows_the_way_and_a_malformed_body_has_no_argument_to_name(tmp_path):
    app = """
        def app(environ, start):
            is_json = environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"])).endswith(b"}")
            status = "405 No" if environ["REQUEST_METHOD"] != "POST" else "200 OK" if is_json else "400 No"
            start(status, [("Allow", "POST")])
            return [b"Yes." if status == "200 OK" else b"No."]
    """
    entry = "title: T\ncontains: No.\nafter: {request: POST /, json: {a: 1}}\nbefore: "
    files = {
        "tool.py": app,
        "catalog.yml": "executors: {api: {uses: http, app: 'tool:app'}}",
        "refusals/method.yml": entry + "{request: PUT /, json: {a: 1}}",
        "refusals/body.yml": entry + "{request: POST /, headers: {content-type: application/json}, body: '{a'}",
    }
    found = criteria_of(write(tmp_path, files))
    assert found["method"].items() >= grades(True, True).items()
    assert found["body"].items() >= grades(None, None).items()


@pytest.mark.parametrize(("disposable", "flagged"), [("true", True), ("false", None)])
def test_a_draft_of_probe_with_only_a_wrong_call_is_run_on_a_disposable_tool(tmp_path, disposable, flagged):
    entry = "title: T\ncontains: Closed.\nbefore: ${python} -c 'exit(\"Closed.\")'\nskip: "
    files = {
        "catalog.yml": f"executors: {{local: {{uses: cli, disposable: {disposable}}}}}",
        "refusals/draft.yml": entry + NO_RIGHT_CALL_YET,
        "refusals/skipped.yml": entry + "It takes an hour.",
    }
    found = criteria_of(write(tmp_path, files))
    assert (found["draft"]["flagged"], found["skipped"]["flagged"]) == (flagged, None)


def test_it_says_why_nothing_was_graded(tmp_path):
    write(tmp_path, {"catalog.yml": "executors: {local: {uses: cli}}"})
    assert "`refusals probe --write` finds some" in audit(tmp_path).out
    write(tmp_path, {"refusals/a.yml": "title: A\nretry: never\nbefore: no-such-program-here"})
    assert "error[call_broken]" in audit(tmp_path).err
    write(tmp_path, {"refusals/a.yml": "title: ["})
    ran = refusals("audit", "--catalog", tmp_path, "--format", "json")
    assert (ran.status, ran.codes[0]) == (1, "yaml_syntax")
