"""Credentials, revisions and tasks of MCP. tests/cases/mcp-auth has the verdicts for `channel: http`."""

import pytest

from kit import CASES, free_port, refusals, serving, write

ENTRY = """
    title: No token
    code: null
    channel: http
    status: 401
    contains: Authentication required
    before: {tool: read, args: {id: n1}}
    after: {tool: read, args: {id: n1}, as: reader}
"""
# It speaks the revision that it is given. The tool `job` answers with its argument `now`, and `tasks/…` with `later`.
PLAIN_SERVER = """
    import json, sys

    for line in sys.stdin:
        request = json.loads(line)
        method = request["method"]
        if method == "tools/call":
            arguments = request["params"]["arguments"]
            answer = {"result": arguments["now"]}
        elif method.startswith("tasks/"):
            answer = {"result": arguments["later"]}
        elif method == "tools/list":
            schema = {"type": "object", "additionalProperties": True}
            answer = {"result": {"tools": [{"name": "job", "inputSchema": schema}]}}
        elif method == "initialize":
            info = {"name": "s", "version": "1"}
            answer = {"result": {"protocolVersion": sys.argv[1], "capabilities": {}, "serverInfo": info}}
        else:
            answer = {"error": {"code": -32601, "message": "No such method"}}
        if "id" in request:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
"""
DONE = "{content: [{type: text, text: Done.}]}"
FAILED = "{content: [{type: text, text: Too big.}], isError: true}"
TASK = "{task: {taskId: t1, status: working}}"
POLL = "poll: {when: json.task, step: {method: tasks/result, args: {taskId: t1}}}"


@pytest.fixture(scope="module")
def url():
    port = free_port()
    with serving(str(CASES / "mcp-auth/auth_server.py"), str(port), port=port):
        yield f"http://127.0.0.1:{port}/mcp"


def write_catalog(folder, executor, entry=ENTRY):
    roles = "roles: {reader: {headers: {Authorization: Bearer token-of-reader}}}"
    catalog = f"title: Notes\nexecutors:\n  notes: {{uses: mcp, {executor}, {roles}}}"
    write(folder, {"catalog/catalog.yml": catalog, "catalog/refusals/no_token.yml": entry})


@pytest.mark.slow
def test_an_executor_with_no_credential_gets_the_401_on_its_calls(tmp_path, url):
    write_catalog(tmp_path, f"url: '{url}'")
    ran = refusals("verify", "--record", cwd=tmp_path)
    assert ran.status == 0, ran.out + ran.err
    assert "token-of-reader" not in "".join(path.read_text() for path in tmp_path.glob("catalog/replies/**/*.*"))
    assert refusals("export", "site", cwd=tmp_path).status == 0
    pages = "".join(path.read_text("utf-8") for path in tmp_path.glob("site/**/no_token*") if path.is_file())
    assert "HTTP error" in pages
    assert "401 Unauthorized" in pages


@pytest.mark.slow
def test_without_the_channel_the_hint_names_it(tmp_path, url):
    write_catalog(tmp_path, f"url: '{url}'", ENTRY.replace("channel: http", ""))
    (found,) = refusals("verify", "--format", "json", cwd=tmp_path).json["diagnostics"]
    assert found["code"] == "call_broken"
    assert "`channel: http`" in found["fix"]


@pytest.mark.slow
@pytest.mark.parametrize("credential", ["headers: {Authorization: Bearer a-wrong-token}", "basic_auth: 'me:a-wrong'"])
def test_a_rejected_credential_of_the_executor_proves_nothing(tmp_path, url, credential):
    write_catalog(tmp_path, f"url: '{url}', {credential}")
    (found,) = refusals("verify", "--format", "json", cwd=tmp_path).json["diagnostics"]
    assert found["message"].endswith("did not start: the MCP server rejected its credential with HTTP 401")
    assert found["file"].endswith("catalog.yml")


@pytest.mark.parametrize("server", ["command: serve", "app: 'notes:server'"])
def test_roles_need_http(tmp_path, server):
    write_catalog(tmp_path, server)
    diagnostics = refusals("check", "--format", "json", cwd=tmp_path).json["diagnostics"]
    errors = [(found["code"], found["line"]) for found in diagnostics if found["severity"] == "error"]
    assert errors == [("conflicting_keys", 3)]


def verify_job(folder, before, after, poll="", revision="2025-11-25"):
    executor = f"uses: mcp, command: '${{python}} ${{catalog}}/s.py {revision}', {poll}"
    entry = f"""
        title: Too big
        code: null
        contains: Too big.
        before: {{tool: job, args: {before}}}
        after: {{tool: job, args: {after}}}
    """
    files = {
        "s.py": PLAIN_SERVER,
        "catalog.yml": f"title: S\nexecutors: {{s: {{{executor}}}}}",
        "refusals/a.yml": entry,
    }
    write(folder / "catalog", files)
    diagnostics = refusals("verify", "--format", "json", cwd=folder).json["diagnostics"]
    return [found["message"] for found in diagnostics if found["severity"] == "error"]


@pytest.mark.slow
@pytest.mark.parametrize("revision", ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"])
def test_older_revisions(tmp_path, revision):
    assert verify_job(tmp_path, f"{{now: {FAILED}}}", f"{{now: {DONE}}}", revision=revision) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "handle",
    [
        TASK,
        "{task: {taskId: t1}, content: []}",
        "{resultType: task, taskId: t1, content: []}",
        "{content: [], _meta: {modelcontextprotocol.io/task: {taskId: t1}}}",
    ],
)
def test_a_new_task_is_no_success(tmp_path, handle):
    errors = verify_job(tmp_path, f"{{now: {FAILED}}}", f"{{now: {handle}}}")
    assert errors == ["`after` is broken: it only created a task, whose result is not known"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("result", "errors"),
    [
        (DONE, []),
        (f"{{status: completed, result: {DONE}}}", []),
        (FAILED, ["a step of `after` is refused"]),
        (f"{{status: completed, result: {FAILED}}}", ["a step of `after` is refused"]),
        (
            "{status: completed}",
            ["`after` is broken: the last reply to the executor's `poll` is not the result of the task"],
        ),
    ],
)
def test_poll_follows_a_task_to_its_result(tmp_path, result, errors):
    before = f"{{now: {TASK}, later: {FAILED}}}"
    assert verify_job(tmp_path, before, f"{{now: {TASK}, later: {result}}}", POLL) == errors
