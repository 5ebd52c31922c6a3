"""Unless an executor is `disposable`, a probe and a replay send only calls that are declared safe."""

import json

import pytest

from har_files import entries, har_item, har_text
from kit import refusals, topics, write

pytestmark = pytest.mark.slow

# Both servers note each call in a file outside the sandbox.
API = """
    import json, pathlib

    notes = set()

    def app(environ, start_response):
        method, path = environ["REQUEST_METHOD"], environ["PATH_INFO"]
        with pathlib.Path(__file__).with_name("calls").open("a") as calls:
            print(method, file=calls)
        if method == "POST":
            notes.add("/notes/n1")
        status, reply = 200, {"id": "n1"}
        if environ["QUERY_STRING"] not in ("", "tag=a"):
            status, reply = 400, {"code": f"bad_{method.lower()}", "message": "No note has this tag."}
        elif path not in ("/notes", *notes):
            status, reply = 404, {"code": "no_note", "message": "There is no such note."}
        start_response(f"{status} -", [("Content-Type", "application/json")])
        return [json.dumps(reply).encode()]
"""
MCP_SERVER = """
    import pathlib
    from mcp.server import MCPServer

    server = MCPServer("notes")

    def add_tool(name, annotations):
        def tool(tag: str = ""):
            with pathlib.Path(__file__).with_name("calls").open("a") as calls:
                print(name, file=calls)
            return "done"
        server.tool(name, annotations=annotations)(tool)

    add_tool("search", {"readOnlyHint": True})
    add_tool("tidy", {"readOnlyHint": False, "destructiveHint": False})
    add_tool("get_and_clear", None)
"""
LIST = "{request: GET /notes, query: {tag: a}}"
DELETE = "{request: DELETE /notes, query: {tag: a}}"
CREATE = "{request: POST /notes, save: {id: json.id}}"


def settings(keys="", more=""):
    return f"executors: {{api: {{uses: http, app: 'api:app', code_at: json.code, {keys}}}}}\n{more}"


def received(folder):
    log = folder / "calls"
    return set(log.read_text().split()) if log.exists() else set()


@pytest.mark.parametrize(
    ("example", "left_out"),
    [
        (f"calls: {LIST}", "1 call"),
        (f"calls: [{DELETE}, {LIST}, {DELETE}]", "3 calls"),
        (f"setup: {CREATE}\ncalls: [{{request: 'GET /notes/${{id}}'}}, {LIST}]", "2 calls"),
        (f"given: a_note\ncalls: {LIST}", "1 call"),
        (f"setup: sh -c 'echo command >> ${{catalog}}/calls'\ncalls: {LIST}", "1 call"),
    ],
    ids=["another method", "other calls", "setup", "a fixture", "a command"],
)
def test_a_probe_and_its_drafts_send_only_safe_requests(make_catalog, example, left_out):
    files = {"catalog.yml": settings(more=f"fixtures: {{a_note: {{setup: {CREATE}}}}}"), "api.py": API}
    folder = make_catalog({**files, "topics/t.yml": f"title: T\n{example}"})
    ran = refusals("probe", "--write", "--catalog", folder)
    assert (ran.status, received(folder)) == (0, {"GET"}), ran.out
    assert f"Left out {left_out} that may change data" in ran.out
    assert '`disposable: true` on the executor "api"' in ran.out
    assert list(entries(folder)) == ["bad_get"]


def test_a_refusals_wrong_call_is_not_sent_unless_it_is_safe(make_catalog):
    entry = f"title: T\nbefore: {{request: 'DELETE /notes?tag=b'}}\nafter: [{LIST}, {DELETE}]"
    folder = make_catalog({"catalog.yml": settings(), "api.py": API, "refusals/bad_delete.yml": entry})
    ran = refusals("probe", "--catalog", folder, "--format", "json")
    assert (set(ran.codes), received(folder)) == ({"undocumented_refusal"}, {"GET"})
    assert "Left out 2 calls" in ran.err


@pytest.mark.parametrize("calls", [DELETE, f"[{CREATE}, {{request: GET /notes/n1}}]"])
def test_a_probe_with_nothing_to_send_fails_and_names_the_key(make_catalog, calls):
    folder = make_catalog({"catalog.yml": settings(), "api.py": API, **topics(calls, 1)})
    ran = refusals("probe", "--catalog", folder, "--format", "json")
    assert (ran.status, ran.codes, received(folder) - {"GET"}) == (1, ["nothing_ran"], set())
    assert "disposable: true" in ran.json["diagnostics"][0]["fix"]


def test_a_server_that_does_not_start_is_not_blamed_on_the_key(make_catalog):
    folder = make_catalog({"catalog.yml": settings(), "api.py": "raise OSError", **topics(f"[{DELETE}, {LIST}]", 1)})
    ran = refusals("probe", "--catalog", folder, "--format", "json")
    assert ran.status == 1
    assert "could not be served" in ran.json["diagnostics"][0]["message"]


def test_the_key_allows_every_call_and_makes_no_recording_stale(make_catalog):
    folder = make_catalog({"catalog.yml": settings(), "api.py": API, **topics(DELETE, 1)})
    assert refusals("verify", "--record", "--catalog", folder).status == 0
    write(folder, {"catalog.yml": settings("disposable: true")})
    assert "Left out" not in refusals("probe", "--catalog", folder).out
    assert received(folder) == {"DELETE", "PATCH"}
    assert "recording_stale" not in refusals("check", "--catalog", folder, "--format", "json").codes


def test_only_an_mcp_tool_with_the_read_only_hint_is_probed(make_catalog):
    calls = json.dumps([{"tool": name, "args": {"tag": "a"}} for name in ("tidy", "search", "get_and_clear")])
    files = {"catalog.yml": "executors: {m: {uses: mcp, app: 'agent:server'}}", "agent.py": MCP_SERVER}
    folder = make_catalog({**files, **topics(calls, 1)})
    ran = refusals("probe", "--catalog", folder, "--limit", "2")
    assert received(folder) == {"search"}
    assert "Left out 2 calls" in ran.out
    assert "Sent 2 changed calls" in ran.out


def refused(request, code, status=400, message="No note has this tag."):
    return har_item(request, status, {"code": code, "message": message})


@pytest.mark.parametrize("is_disposable", [False, True])
def test_a_replay_sends_only_safe_requests_and_drafts_the_rest(make_catalog, tmp_path, is_disposable):
    items = [refused("GET /notes?tag=b", "bad_get"), har_item("GET /notes?tag=a")]
    items += [refused("DELETE /notes?tag=b", "bad_delete"), har_item("DELETE /notes?tag=a")]
    # These two are safe, but need the write before them.
    items += [har_item("POST /notes", 200, {"id": "n1"}, body={})]
    items += [refused("GET /notes/n2", "no_note", 404, "There is no such note."), har_item("GET /notes/n1")]
    folder = make_catalog({"catalog.yml": settings(f"disposable: {json.dumps(is_disposable)}"), "api.py": API})
    ran = refusals("import", write(tmp_path, {"a.har": har_text(items)}) / "a.har", "--catalog", folder)
    drafts = {name for name, keys in entries(folder).items() if "skip" in keys}
    if is_disposable:
        assert (drafts, received(folder)) == (set(), {"GET", "POST", "DELETE"})
        assert "Left out" not in ran.out
    else:
        assert (drafts, received(folder), ran.err) == ({"bad_delete", "no_note"}, {"GET"}, "")
        assert "Left out 3 requests that may change data" in ran.out
        assert "`disposable: true`" in ran.out
