"""The built-in executors pass `check_executor`, and executors with a bug do not."""

import pytest

from kit import refusals, write
from refusals.testing import check_executor

pytestmark = pytest.mark.slow

TOOL = """
    import os, time
    from refusals import Refused

    notes = []

    def act(verb: str):
        if verb == "refused":
            raise Refused("no", "No.")
        if verb == "broken":
            os._exit(9)
        time.sleep(600 if verb == "hangs" else 0)
        notes.extend([1] if verb == "write" else [])
        return str(notes)

    def app(environ, respond):
        try:
            status, text = "200 OK", act(environ["PATH_INFO"][1:])
        except Refused as refused:
            status, text = "400 Bad Request", str(refused)
        respond(status, [])
        return [text.encode()]
"""
# With no SDK on the server's side, eight starts take no time.
MCP_SERVER = """
    import json, sys
    from tool import Refused, act

    for request in map(json.loads, sys.stdin):
        result = {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": {"name": "s", "version": "1"}}
        result["tools"] = []
        if request["method"] == "tools/call":
            try:
                result = {"content": [{"type": "text", "text": act(**request["params"]["arguments"])}]}
            except Refused as refused:
                result = {"content": [{"type": "text", "text": str(refused)}], "isError": True}
        if "id" in request:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""
VERBS = ("ok", "refused", "broken", "hangs", "write", "read")
TOOL_STEPS = {verb: {"tool": "act", "args": {"verb": verb}} for verb in VERBS}
COMMANDS = dict(zip(VERBS, ("true", "cat absent", "sh -c 'exit 9'", "sleep 600", "touch a", "ls"), strict=True))
BUGGY = """
    import subprocess, threading, time
    from dataclasses import dataclass
    from refusals.executors import Executor, Reply

    class Buggy(Executor):
        @dataclass
        class Settings:
            bug: str = "none"
            port: int = 0

        shared_notes, leaked = [], []

        def start(self):
            print("noise")
            self.notes = self.shared_notes if self.settings.bug == "shares" else []
            if self.settings.bug == "cannot start":
                raise OSError("no licence")
            if self.settings.bug == "leaks" and not self.leaked:
                self.leaked.append(subprocess.Popen(["sleep", "600"]))

        def call(self, call):
            verb, bug = call.args["verb"], self.settings.bug
            if verb == "broken" and bug != "hides crashes":
                raise SystemExit("crash")
            time.sleep(5 if verb == "hangs" else 0)
            self.notes += [1] if verb == "write" else []
            if verb in ("refused", "broken"):
                return None if bug == "no reply" else Reply("refused", "" if bug == "no text" else "No.")
            return Reply("ok", str(self.notes), json=self.settings.port)
"""


@pytest.mark.parametrize(
    ("config", "steps"),
    [
        ({"uses": "python", "target": "tool"}, TOOL_STEPS),
        ({"uses": "cli"}, COMMANDS),
        ({"uses": "http", "app": "tool:app"}, {verb: {"request": f"GET /{verb}"} for verb in VERBS}),
        ({"uses": "mcp", "command": "${python} ${catalog}/server.py"}, TOOL_STEPS),
    ],
    ids=["python", "cli", "http", "mcp"],
)
def test_a_built_in_executor_conforms(tmp_path, config, steps):
    folder = write(tmp_path, {"tool.py": TOOL, "server.py": MCP_SERVER})
    assert check_executor({**config, "timeout": 2}, **steps, folder=folder) is None


@pytest.mark.parametrize(
    ("bug", "words"),
    [
        ("shares", "sees what was written"),
        ("hides crashes", "`broken` must be broken, and is refused"),
        ("no text", "must have `text`"),
        ("no reply", "must return a Reply"),
        ("cannot start", "OSError: no licence"),
        ("leaks", "the process sleep outlived"),
    ],
)
def test_the_check_names_the_bug(tmp_path, bug, words):
    folder = write(tmp_path, {"buggy.py": BUGGY})
    with pytest.raises(AssertionError, match=words):
        check_executor({"uses": "buggy:Buggy", "bug": bug, "timeout": 0.5}, **TOOL_STEPS, folder=folder)
    for process in __import__("buggy").Buggy.leaked:
        process.kill()
        process.wait()


@pytest.mark.parametrize(
    ("keys", "codes"),
    [
        ("port: '${port}'", []),
        ("prot: 1", ["unknown_key"]),
        ("port: many", ["invalid_value"]),
        ("port: '${tmp}'", ["invalid_value"]),
    ],
)
def test_own_keys_are_read_like_ours(make_catalog, keys, codes):
    topic = "title: T\ncalls: {tool: act, args: {verb: ok}, expect: {json: '${port}'}}"
    settings = f"executors: {{e: {{uses: 'buggy:Buggy', {keys}}}}}"
    folder = make_catalog({"catalog.yml": settings, "buggy.py": BUGGY, "topics/a.yml": topic})
    assert refusals("verify", "--catalog", folder, "--format", "json").codes == codes
