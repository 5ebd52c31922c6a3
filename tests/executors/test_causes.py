"""Every broken reply of an executor says why as a `Cause`. Each one here comes from a real program."""

import typing

import pytest

from refusals.executors.worker.protocol import CauseValue
from refusals.model.calls import Cause
from refusals.run.pool import SessionPool
from refusals.run.preflight import load_checked

pytestmark = pytest.mark.slow

TOOL = """
    import json, os, time

    def add(a, b): return a + b
    def hang(): time.sleep(600)
    def die(): os._exit(3)
    def repeat(count): return "x" * count
    def nest(depth): return json.loads("[" * depth + "]" * depth)

    def app(environ, respond):
        path = environ["PATH_INFO"][1:]
        if path in ("hang", "die"):
            globals()[path]()
        respond(f"{path} Status" if path.isdigit() else "200 OK", [])
        return [b"x" * 17_000_000 if path == "large" else b""]
"""
MCP_SERVER = """
    import json, sys
    import tool

    def text(words, **more):
        return {"result": {"content": [{"type": "text", "text": words}], **more}}

    ANSWERS = {
        "hang": tool.hang,
        "die": tool.die,
        "large": lambda: text("x" * 17_000_000),
        "crash": lambda: text("Error executing tool crash", isError=True),
        "error": lambda: {"error": {"code": -32602, "message": "No."}},
        "ask": lambda: {"result": {"resultType": "input_required", "requestState": "more"}},
    }
    HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": {"name": "s", "version": "1"}}

    for request in map(json.loads, sys.stdin):
        name = request["params"]["name"] if request["method"] == "tools/call" else request["method"]
        answer = ANSWERS[name]() if name in ANSWERS else {"result": {**HELLO, "tools": []}}
        if "id" in request:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
"""
CUSTOM_EXECUTOR = """
    import time
    from refusals.executors import Executor, Reply

    class Custom(Executor):
        def call(self, call):
            if call.tool == "hang":
                time.sleep(3)
            if call.tool == "large":
                return Reply("ok", "x" * 17_000_000)
            raise OSError("no licence")
"""
CLI = "uses: cli"
PYTHON = "uses: python, target: tool"
HTTP = "uses: http, app: 'tool:app'"
MCP = "uses: mcp, command: '${python} ${catalog}/server.py'"
CUSTOM = "uses: 'custom_for_causes:Custom'"
SHORT = ", timeout: 0.3"

BROKEN_CALLS = [
    (CLI + SHORT, "sleep 600", Cause.TIMEOUT),
    (CLI, "'yes'", Cause.TOO_LARGE),
    (CLI, "sh -c 'kill -9 $$'", Cause.CRASH),
    (CLI, "sh -c 'exit 9'", Cause.NOT_IN_REFUSES_WITH),
    (CLI, "sh no-such-script", Cause.NOT_RUN),
    (CLI, "no-such-program", Cause.PROGRAM_NOT_FOUND),
    (CLI, "'${catalog}/catalog.yml'", Cause.CANNOT_RUN),
    (CLI + ", cwd: no-such-folder", "ls", Cause.CANNOT_RUN),
    (PYTHON, "sh -c 'exit 9'", Cause.OTHER_EXIT_CODE),
    (PYTHON + SHORT, "{tool: hang}", Cause.TIMEOUT),
    (PYTHON, "{tool: die}", Cause.CRASH),
    (PYTHON, "{tool: repeat, args: [17000000]}", Cause.TOO_LARGE),
    # This one is too long even to be read from the worker.
    (PYTHON, "{tool: repeat, args: [68000000]}", Cause.TOO_LARGE),
    (PYTHON, "{tool: nest, args: [200]}", Cause.TOO_DEEP),
    (PYTHON, "{tool: subtract}", Cause.UNKNOWN_TOOL),
    (PYTHON, "{tool: add, args: [1]}", Cause.WRONG_ARGUMENTS),
    (PYTHON, "{tool: add, args: [1, a]}", Cause.NOT_IN_REFUSES_WITH),
    (PYTHON, "{tool: add, args: '${tmp}'}", Cause.UNSUPPORTED_ARGS),
    (HTTP + SHORT, "{request: GET /hang}", Cause.TIMEOUT),
    (HTTP, "{request: GET /large}", Cause.TOO_LARGE),
    (HTTP, "{request: GET /die}", Cause.NO_ANSWER),
    (HTTP, "{request: GET /302}", Cause.REDIRECT),
    (HTTP, "{request: GET /503}", Cause.SERVER_ERROR),
    (MCP + SHORT, "{tool: hang}", Cause.TIMEOUT),
    (MCP, "{tool: large}", Cause.TOO_LARGE),
    (MCP, "{tool: die}", Cause.NO_ANSWER),
    (MCP, "{tool: crash}", Cause.CRASH),
    (MCP, "{tool: error}", Cause.PROTOCOL_ERROR),
    (MCP, "{method: ask}", Cause.INPUT_REQUIRED),
    (MCP, "{tool: crash, args: [1]}", Cause.UNSUPPORTED_ARGS),
    (CUSTOM + SHORT, "{tool: hang}", Cause.TIMEOUT),
    (CUSTOM, "{tool: large}", Cause.TOO_LARGE),
    (CUSTOM, "{tool: other}", Cause.CRASH),
]


@pytest.fixture
def send(make_catalog):
    """Sends steps in one sandbox, and returns their replies."""

    def send_steps(keys, *steps):
        files = {
            "catalog.yml": f"executors: {{e: {{{keys}}}}}",
            "topics/a.yml": "title: T\ncalls:\n" + "".join(f"- {step}\n" for step in steps),
            "tool.py": TOOL,
            "server.py": MCP_SERVER,
            "custom_for_causes.py": CUSTOM_EXECUTOR,
        }
        catalog, findings = load_checked(make_catalog(files))
        assert findings == []
        calls = catalog.entries["topic.a"].examples[0].calls
        with SessionPool(catalog) as pool, pool.session("e", {}) as session:
            return [session.send(session.resolve(call)) for call in calls]

    return send_steps


@pytest.mark.parametrize(("keys", "step", "cause"), BROKEN_CALLS)
def test_a_broken_reply_has_its_cause(send, keys, step, cause):
    (reply,) = send(keys, step)
    assert (reply.outcome, reply.cause) == ("broken", cause)
    assert reply.reason


@pytest.mark.parametrize(("keys", "tool", "cause"), [("", "die", Cause.CRASH), (SHORT, "hang", Cause.TIMEOUT)])
def test_calls_after_a_python_process_has_ended_have_the_same_cause(send, keys, tool, cause):
    first, second = send(PYTHON + keys, f"{{tool: {tool}}}", "{tool: add, args: [1, 2]}")
    assert (second.outcome, second.cause, second.reason) == ("broken", cause, first.reason)


def test_every_cause_is_tested():
    tested = {cause for _, _, cause in BROKEN_CALLS}
    # The first ends in a diagnostic and not in a reply, so test_python.py checks it by its hint.
    # No executor sets the others: tests/run/ checks them.
    elsewhere = {Cause.INVALID_REFUSES_WITH, Cause.CRASH_DUMP, Cause.ENDLESS_WAIT, Cause.POLL_FAILED}
    # These need a special MCP server, and have their tests beside it.
    elsewhere |= {Cause.UNFINISHED_TASK, Cause.HTTP_DENIED}
    # test_xml_auth_and_streams.py has these.
    elsewhere |= {Cause.AUTH_FAILED, Cause.UNREADABLE_XML}
    assert set(Cause) - tested == elsewhere


def test_the_worker_names_only_causes_that_exist():
    assert set(typing.get_args(CauseValue)) <= {cause.value for cause in Cause}
