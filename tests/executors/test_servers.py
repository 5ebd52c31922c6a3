"""Servers that we start, that will not start, and that are already running."""

import os
import socket
import subprocess
import sys

import psutil
import pytest

from kit import free_port, refusals, run, serving, write
from refusals.executors.server import _listening_ports_on_linux
from refusals.run.for_site import IncrementalVerifier
from refusals.run.preflight import load_checked

pytestmark = pytest.mark.slow

SERVER = """
    import http.server, os, sys, time

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path == "/die":
                os._exit(4)
            with open(os.environ.get("LOG", os.devnull), "a") as log:
                log.write(self.path + " ")
            self.send_response(404 if self.path == "/no" else 500 if self.path == "/mcp" else 200)
            self.end_headers()
            while self.path in ("/slow", "/endless"):
                self.wfile.write(b"x" * (1 if self.path == "/slow" else 1 << 20))
                time.sleep(0.01)
            self.wfile.write(b"caf\\xe9")

        do_POST = do_GET

    http.server.ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"""
MCP_SERVER = """
    import sys
    from mcp.server import MCPServer
    from mcp.server.mcpserver import Context
    from mcp.server.mcpserver.exceptions import ToolError
    from mcp.types import InputRequiredResult

    server = MCPServer("remote")

    @server.tool()
    def find(id: str, context: Context):
        if id != "V1":
            raise ToolError(f"No vendor {id}.")
        return context.request_context.request.headers.get("x-role")

    @server.tool()
    def crash():
        return 1 / 0

    @server.tool()
    def ask() -> InputRequiredResult:
        return InputRequiredResult(request_state="more")

    server.run("streamable-http", port=int(sys.argv[1]))
"""
START = "start: '${python} ${catalog}/server.py ${port}', url: 'http://127.0.0.1:${port}'"


@pytest.fixture
def verify(make_catalog):
    def run(keys, *steps, uses="http", jobs=2, files=()):
        topics = {f"topics/t{number}.yml": f"title: T\ncalls: {step}" for number, step in enumerate(steps)}
        settings = f"executors: {{api: {{uses: {uses}, {keys}}}}}"
        folder = make_catalog({"catalog.yml": settings, "server.py": SERVER, **topics, **dict(files)})
        return refusals("verify", "--catalog", folder, "--format", "json", "--jobs", jobs).json

    return run


def messages(report):
    return [found["message"] for found in report["diagnostics"]]


@pytest.mark.parametrize(
    ("uses", "keys", "words", "output"),
    [
        (
            "http",
            "start: sh -c \"echo no database $$ >&2; exit 3\", url: 'http://127.0.0.1:${port}'",
            "code 3",
            "no database",
        ),
        (
            "http",
            "start: sleep 600, url: 'http://127.0.0.1:${port}', start_timeout: 0.3",
            "nothing listened on port ${port}",
            "",
        ),
        ("http", START + ", ready_path: /no, start_timeout: 4", "GET /no answered 404", "404"),
        ("http", "start: no-such-server, url: 'http://127.0.0.1:${port}'", "not found on PATH", ""),
        ("mcp", "command: '${python} -c \"import no_such_sdk\"'", "did not connect", "No module named 'no_such_sdk'"),
        ("mcp", "command: no-such-server", "not found on PATH", ""),
    ],
    ids=["exits", "never listens", "never ready", "not found", "mcp dies at import", "mcp not found"],
)
def test_a_server_that_will_not_start_is_reported_once(verify, uses, keys, words, output):
    report = verify(keys, *["'true'"] * 5, uses=uses)
    (found,) = report["diagnostics"]
    assert (found["code"], found["line"], report["summary"]["broken"]) == ("call_broken", 1, 5)
    assert words in found["message"]
    assert output in found.get("details", {}).get("output", "")
    assert "`cwd`" in found["fix"]
    assert "`start_timeout`" in found["fix"]


def test_leading_run_steps_come_before_the_server_and_later_ones_after(verify):
    keys = "start: '${python} copied.py ${port}', url: 'http://127.0.0.1:${port}'"
    setup = "setup: ['cp ${catalog}/server.py copied.py', {request: GET /}, rm copied.py]"
    assert verify(f"{keys}, {setup}", "{request: GET /, expect: {contains: 'caf\\xe9'}}")["diagnostics"] == []


def test_a_crash_or_a_slow_or_endless_answer_breaks_one_example_even_if_shared(verify):
    steps = [f"{{request: GET /{path}}}" for path in ("die", "slow", "endless", "")]
    report = verify(START + ", timeout: 3, isolate: shared", *steps)
    assert [example["outcome"] for example in report["examples"]] == ["broken", "broken", "broken", "passed"]
    for message, words in zip(messages(report), ("no answer came", "timed out after 3 s", "16 MiB"), strict=True):
        assert words in message


def test_a_server_that_loses_the_race_for_its_port_gets_another(verify, tmp_path):
    # The first time, a process from outside the server's tree takes the port and answers wrongly.
    racer = f"""
        import os, socket, subprocess, sys, time
        if not os.path.exists("{tmp_path}/raced"):
            open("{tmp_path}/raced", "w").close()
            other = f"{{sys.executable}} -m http.server -b 127.0.0.1 {{sys.argv[1]}} >/dev/null 2>&1 &"
            subprocess.run(other, shell=True)
            while socket.socket().connect_ex(("127.0.0.1", int(sys.argv[1]))):
                time.sleep(0.02)
            time.sleep(0.3)
        import server
    """
    report = verify(START.replace("server.py", "racer.py"), "{request: GET /ours}", files={"racer.py": racer})
    assert (report["diagnostics"], (tmp_path / "raced").exists()) == ([], True)


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere psutil lists the ports.")
def test_the_ports_of_a_process_are_those_that_psutil_lists():
    family = socket.AF_INET6 if socket.has_dualstack_ipv6() else socket.AF_INET
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("", 0), family=family) as second:
        with socket.create_connection(first.getsockname()):
            ports = set(_listening_ports_on_linux([os.getpid()]))
            listed = {found.laddr.port for found in psutil.Process().net_connections("tcp") if found.status == "LISTEN"}
        assert ports == listed >= {first.getsockname()[1], second.getsockname()[1]}
        assert ports.isdisjoint(_listening_ports_on_linux([os.getppid()]))


@pytest.fixture
def running(tmp_path):
    port, log = free_port(), tmp_path / "log"
    script = write(tmp_path, {"running.py": SERVER, "log": ""}) / "running.py"
    with serving(script, port, port=port, env={"LOG": str(log)}, stderr=subprocess.DEVNULL):
        yield f"url: 'http://127.0.0.1:{port}'", log


def test_a_running_server_is_shared_reset_and_left_alone_by_serve(verify, running, tmp_path):
    url, log = running
    report = verify(f"{url}, reset: {{request: POST /reset}}", *(f"{{request: GET /{n}}}" for n in "abc"), jobs=3)
    assert (report["diagnostics"], log.read_text()) == ([], "/reset /a /reset /b /reset /c /reset ")
    log.write_text("")
    assert (IncrementalVerifier().report(load_checked(tmp_path / "catalog")[0]).results, log.read_text()) == ((), "")


def test_another_process_on_a_fixed_port_is_not_mistaken_for_our_server(verify, running):
    url, log = running
    assert "already listens" in messages(verify(f"{url}, start: sleep 600", "{request: GET /}"))[0]
    assert log.read_text() == ""


def test_examples_on_a_fixed_port_take_turns(verify):
    keys = START.replace("${port}", str(free_port()))
    assert verify(keys, *["{request: GET /}"] * 3, jobs=3)["summary"]["passed"] == 3


def test_a_failed_reset_fails(verify):
    report = verify(START + ", isolate: shared, reset: {request: POST /no}", *["{request: GET /}"] * 2)
    assert [found["code"] for found in report["diagnostics"]] == ["setup_failed"]


def test_no_connection_is_no_refusal(verify):
    assert verify(f"url: 'http://127.0.0.1:{free_port()}'", "{request: GET /}")["summary"]["broken"] == 1


def test_mcp_over_streamable_http(verify):
    keys = START.replace("${port}'", "${port}/mcp'").replace("${port}/mcp'", "${port}'", 1)
    keys += ", isolate: shared, setup: {run: echo clerk, save: {role: stdout}}, headers: {X-Role: '${role}'}"
    entry = "title: T\ncontains: No vendor V9\nbefore: {tool: find, args: {id: V9}}\n"
    entry += "after: {tool: find, args: {id: V1}, expect: {contains: clerk}}"
    files = {"server.py": MCP_SERVER, "refusals/a.yml": entry}
    report = verify(keys, "{tool: crash}", "{tool: ask}", uses="mcp", files=files)
    assert [example["outcome"] for example in report["examples"]] == ["passed", "broken", "broken"]
    assert ["withheld" in messages(report)[0], "input_required" in messages(report)[1]] == [True, True]


def test_an_http_failure_is_not_mistaken_for_a_json_rpc_error(verify):
    server = """
        import http.server, json, sys

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["content-length"])))
                hello = dict(protocolVersion="2025-03-26", capabilities={}, serverInfo={"name": "s", "version": "1"})
                result = {"initialize": hello, "tools/list": {"tools": []}}.get(request["method"])
                self.send_response(200 if result else 502 if "id" in request else 202)
                self.send_header("content-type", "application/json" if result else "text/html")
                self.end_headers()
                if result:
                    self.wfile.write(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}).encode())

        http.server.ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
    """
    entry = "title: T\nchannel: protocol\ncontains: error\nretry: never\nbefore: {method: vendors/list}"
    report = verify(START, uses="mcp", files={"server.py": server, "refusals/a.yml": entry})
    assert messages(report) == ["`before` is broken: no valid answer came: Server returned an error response"]


def test_an_asgi_app_gets_its_lifespan_and_a_new_state_each_time(verify):
    app = """
        import contextlib, fastapi

        @contextlib.asynccontextmanager
        async def lifespan(app):
            app.state.visits = []
            yield

        app = fastapi.FastAPI(lifespan=lifespan)

        @app.get("/")
        def visit():
            app.state.visits.append(1)
            return app.state.visits
    """
    report = verify("app: 'web:app'", *["{request: GET /, expect: {json: [1]}}"] * 4, files={"web.py": app})
    assert report["summary"]["passed"] == 4


def test_without_the_extra_it_says_how_to_get_it(make_catalog):
    folder = make_catalog(
        {"catalog.yml": "executors: {m: {uses: mcp, command: x}}", "topics/a.yml": "title: T\ncalls: {tool: t}"}
    )
    without = "import sys; sys.modules['mcp'] = None; from refusals.cli import main; main()"
    assert run("python", "-c", without, "check", "--catalog", folder).status == 0
    ran = run("python", "-c", without, "verify", "--catalog", folder)
    assert (ran.status, "[mcp]" in ran.out, ran.err) == (1, True, "")


def test_a_running_server_is_waited_for_and_gets_the_path_as_written(verify, running):
    url, log = running
    assert verify(f"{url}, ready_path: /up", "{request: GET /files/../x}")["diagnostics"] == []
    assert log.read_text() == "/up /files/../x "
    assert "answered 404" in messages(verify(f"{url}, ready_path: /no, start_timeout: 0.1"))[0]


def test_reset_follows_a_broken_example_even_if_it_needs_the_login(verify, tmp_path):
    login = "setup: [{request: GET /}, touch signed-in]"
    reset = f"reset: ['cat signed-in', 'rm -f {tmp_path}/left']"
    steps = (f"[touch {tmp_path}/left, {{request: GET /die}}]", f"cat {tmp_path}/left", f"touch {tmp_path}/left")
    report = verify(f"{START}, isolate: shared, {login}, {reset}", *steps)
    assert [example["outcome"] for example in report["examples"]] == ["broken", "failed", "passed"]
    assert not (tmp_path / "left").exists()
