"""An MCP server that never stops sending gives a broken call, and not a full memory."""

import pytest

from kit import refusals
from refusals.model import limits

pytestmark = pytest.mark.slow

# With a port it speaks HTTP, and otherwise stdio. The name of the called tool says what it sends.
SERVER = """
    import itertools, json, sys, zlib
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

    LOG = {"level": "info", "data": "x" * 999}
    NOTE = json.dumps({"jsonrpc": "2.0", "method": "notifications/message", "params": LOG})
    ENDLESS = {"line": "x" * 999, "junk": "y" * 99 + "\\n", "notes": NOTE + "\\n", "events": f"data: {NOTE}\\n\\n"}
    ENDLESS["gzip"] = ENDLESS["line"]
    NAMES = [*ENDLESS, "large"]

    def answer(request):
        tool = request.get("params", {}).get("name")
        if tool in ENDLESS:
            return itertools.repeat(ENDLESS[tool].encode())
        text = "x" * 900_000
        info = {"name": "s", "version": "1"}
        result = {
            "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info},
            "tools/list": {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in NAMES]},
            "tools/call": {"content": [{"type": "text", "text": text}], "structuredContent": {"result": text}},
        }.get(request["method"])
        body = {"error": {"code": -32601, "message": "No such method"}} if result is None else {"result": result}
        line = json.dumps({"jsonrpc": "2.0", "id": request.get("id"), **body}) + "\\n"
        return [line.encode()] if "id" in request else []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            tool = request.get("params", {}).get("name")
            self.send_response(200 if "id" in request else 202)
            self.send_header("content-type", "text/event-stream" if tool == "events" else "application/json")
            if tool == "gzip":
                self.send_header("content-encoding", "gzip")
            self.end_headers()
            packer = zlib.compressobj(wbits=31)
            for chunk in answer(request):
                self.wfile.write(packer.compress(chunk) if tool == "gzip" else chunk)

    if sys.argv[1:]:
        ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
    print("A banner, which is not a message.", flush=True)
    for line in sys.stdin:
        sys.stdout.buffer.writelines(answer(json.loads(line)))
        sys.stdout.flush()
"""
SETTINGS = """
    executors:
      stdio: {uses: mcp, command: "${python} ${catalog}/server.py"}
      http: {uses: mcp, start: "${python} ${catalog}/server.py ${port}", url: "http://127.0.0.1:${port}/mcp"}
"""


@pytest.fixture
def verify(make_catalog, monkeypatch):
    """Verifies one step with smaller limits, and returns the diagnostics' messages."""
    monkeypatch.setattr(limits, "REPLY_BYTES", limits.MIB)
    monkeypatch.setattr(limits, "MCP_CALL_BYTES", 4 * limits.MIB)

    def run(executor, step):
        topic = f"title: T\nexecutor: {executor}\ncalls: {step}"
        folder = make_catalog({"catalog.yml": SETTINGS, "server.py": SERVER, "topics/t.yml": topic})
        return [
            found["message"]
            for found in refusals("verify", "--catalog", folder, "--format", "json").json["diagnostics"]
        ]

    return run


@pytest.mark.parametrize("case", ["stdio line", "stdio junk", "stdio notes", "http line", "http gzip", "http events"])
def test_endless_output_is_cut_off(verify, case):
    executor, tool = case.split()
    assert verify(executor, f"{{tool: {tool}}}") == ["`calls` is broken: the reply passed the limit of 1 MiB"]


@pytest.mark.parametrize("executor", ["stdio", "http"])
def test_each_call_may_have_a_large_reply_as_both_text_and_data(verify, executor):
    assert verify(executor, "{tool: large, repeat: 4}") == []
