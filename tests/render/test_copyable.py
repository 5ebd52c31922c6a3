"""What a page offers to copy is run, and does what the executor did."""

import json
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kit import free_port, need, run, serving, write
from refusals.model.calls import Call
from refusals.render import shell

pytestmark = pytest.mark.slow

ECHO_SERVER = """
import json, sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

class Echo(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
        kind, url = self.headers.get("content-type", ""), urlsplit(self.path)
        seen = {
            "method": self.command,
            "path": unquote(url.path),
            "query": parse_qsl(url.query, keep_blank_values=True),
            "headers": {name.lower(): value for name, value in self.headers.items() if name.lower().startswith("x-")},
            "type": kind,
            "body": json.loads(body) if "json" in kind else parse_qsl(body) if "form" in kind else body,
        }
        if url.path == "/values":
            seen = {"number": 7, "etag": 'W/"a\\\\b"', "lines": "one\\ntwo & $HOME", "list": [1, "x"]}
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(seen).encode())

    do_GET = do_POST = do_PUT = do_DELETE = answer

HTTPServer(("127.0.0.1", int(sys.argv[1])), Echo).serve_forever()
"""
AWKWARD = 'it\'s "$HOME" `id` \\ *;&=+% é !x $${kept}'
SAVE = {"n": "json.number", "e-tag": "json.etag", "lines": "json.lines", "list": "json.list"}
REQUESTS = [
    {"request": "GET /a b/[1]/${n}", "query": {"q": AWKWARD, "many": ["1", "2"], "none": None, "empty": ""}},
    {"request": "GET /a", "query": {"tag": "${e-tag}", "q": AWKWARD}},
    {
        "request": "PUT /a",
        "headers": {"X-Match": "${e-tag}", "X-Desk": None, "X-Empty": ""},
        "json": {AWKWARD: AWKWARD},
    },
    {"request": "POST /a", "json": {"n": "${n}", "in": "#${n} ${e-tag}", "t": "${lines}", "l": ["${list}", None]}},
    {"request": "POST /a", "form": {"a b": ["@file", AWKWARD], "v": "${lines}"}},
    {"request": "POST /a", "body": f"@{AWKWARD}\r\n\t\x1b"},
    {"request": "DELETE /a?x=1"},
]
SHOW = "import json, sys; print(json.dumps([sys.argv[1:], sys.stdin.buffer.read().decode()]))"
COMMANDS = [
    {"run": ["${python}", "-c", SHOW, AWKWARD, "", "~", "a|b", "x${lines}y", "${e-tag}", "\x1b[0m"], "stdin": "no end"},
    {"run": f"${{python}} -c '{SHOW}' > ${{env.ECHO_DESK}} #", "stdin": "$HOME `id` ${n}\n'\n"},
    {"run": ["${python}", "-c", SHOW], "stdin": "EOF\n"},
]


@pytest.fixture(scope="module")
def offered(build, tmp_path_factory):
    """Each line that the page offers, the reply that the executor got, and the variables that the page names."""
    folder = write(tmp_path_factory.mktemp("copy"), {"echo_server.py": ECHO_SERVER})
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    executor = {"uses": "http", "url": url, "headers": {"X-Desk": "${env.ECHO_DESK}"}}
    topic = {"title": "Calls", "setup": {"request": "GET /values", "save": SAVE}, "calls": REQUESTS + COMMANDS}
    files = {
        "catalog/catalog.yml": json.dumps({"executors": {"api": executor}}),
        "catalog/refusals/stale.yml": "title: Stale\nskip: Not here.\n",
        "catalog/topics/calls.yml": json.dumps(topic),
    }
    with serving(folder / "echo_server.py", port, port=port), pytest.MonkeyPatch.context() as patch:
        patch.setenv("ECHO_DESK", "k 1")
        site = build(folder, files)
        assert not site.failed, site.log
        lines = [code.text for code in site.page("topic/calls").select("[data-rf=curl], [data-rf=run]")][1:]
        replies = [call["reply"]["json"] for call in json.loads(site.text("topic/calls.json"))["examples"][0]["calls"]]
        values = {"n": "7", "e_tag": 'W/"a\\b"', "lines": "one\ntwo & $HOME", "list": '[1, "x"]'}
        yield list(zip(lines, replies, strict=True)), values | {"API_URL": url, "ECHO_DESK": "k 1", "no_proxy": "*"}


@pytest.mark.parametrize("program", ["sh", "bash"])
@pytest.mark.parametrize("number", range(len(REQUESTS + COMMANDS)))
def test_a_copied_line_sends_what_the_executor_sent(offered, tmp_path, number, program):
    need("curl")
    lines_and_replies, env = offered
    line, reply = lines_and_replies[number]
    ran = run(need(program), "-c", line, cwd=tmp_path, env=env)
    assert ran.status == 0, ran.err
    assert json.loads(ran.out.rpartition("\n\n")[2]) == reply, line


WORD = st.text("'\"\\$`!*?~#&|;<>(){}[]= \t\n\r\x07aé", max_size=8)


@settings(max_examples=60)
@given(st.lists(WORD, min_size=1, max_size=4))
def test_any_words_reach_the_program_as_they_are(words):
    line = shell.command(Call(run=("printf", "%s\\0", *(word.replace("${", "$${") for word in words))))
    assert subprocess.run(["sh", "-c", line], capture_output=True).stdout.decode().split("\0")[:-1] == words


def test_the_examples_folder_is_the_current_one_unless_set(tmp_path):
    line = shell.command(Call(run="echo ${tmp}/a"))
    assert run("sh", "-c", f"unset tmp; {line}", cwd=tmp_path).out == f"{tmp_path.resolve()}/a\n"
