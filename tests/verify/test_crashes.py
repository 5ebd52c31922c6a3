"""A crash is never a refusal, unless the entry is about that crash. Each program here really crashes."""

import json

import pytest

from kit import ROOT, need, refusals
from refusals.calls import Reply
from refusals.verify.crashes import find_crash

pytestmark = pytest.mark.slow

WORDS = "the name is taken"
GO = f'package main\nfunc main() {{ println("{WORDS}"); var m map[int]int; m[0] = 1 }}'
JAVA = f'class A {{ public static void main(String[] a) {{ System.err.println("{WORDS}"); a[0].trim(); }} }}'
RUST = f'fn main() {{ None::<u8>.expect("{WORDS}"); }}'
# The program, its file, how to run it, and what an entry about the crash quotes.
CRASHES = {
    "python": ("python", {"a.py": f"exit('{WORDS}' + nme)"}, ["${python} a.py"], "NameError"),
    "python chain": (
        "python",
        {"a.py": f"import json\ntry: 1/0\nexcept Exception: json.loads('{WORDS}')"},
        ["${python} a.py"],
        "JSONDecodeError",
    ),
    "python group": (
        "python",
        {"a.py": f"raise ExceptionGroup('{WORDS}', [KeyError()])"},
        ["${python} a.py"],
        "Traceback",
    ),
    "python syntax": ("python", {"a.py": f"exit('{WORDS}' +)"}, ["${python} a.py"], "SyntaxError"),
    "python, rich": (
        "python",
        {"a.py": f"import rich.traceback\nrich.traceback.install()\nexit('{WORDS}' + nme)"},
        ["${python} a.py"],
        "NameError",
    ),
    "python, to stdout": (
        "python",
        {"a.py": f"print('starting', flush=True); exit('{WORDS}' + nme)"},
        ["sh -c '${python} a.py 2>&1'"],
        "NameError",
    ),
    "node": ("node", {"a.js": f"console.error('{WORDS}' + nme)"}, ["node a.js"], "ReferenceError"),
    "node, thrown text": ("node", {"a.js": f"throw '{WORDS}'"}, ["node a.js"], "Node.js v"),
    "node, caught": (
        "node",
        {"a.js": f"try {{ null['{WORDS}'] }} catch (e) {{ console.error(e); process.exit(1) }}"},
        ["node a.js"],
        "TypeError",
    ),
    "java": ("javac", {"A.java": JAVA}, ["java A.java"], "ArrayIndexOutOfBoundsException"),
    "go": ("go", {"a.go": GO}, ["go build -o a a.go", "./a"], "panic: assignment"),
    "rust": ("rustc", {"a.rs": RUST}, ["rustc a.rs", "./a"], "panicked"),
}


def outcomes(make_catalog, executor, entries, files=()):
    files = dict(files) | {"catalog.yml": json.dumps({"executors": {"tool": executor}})}
    for name, keys in entries.items():
        files[f"refusals/{name}.yml"] = json.dumps({"title": "T", "retry": "never"} | keys)
    report = refusals("verify", "--catalog", make_catalog(files), "--format", "json").json
    crashed = {found["file"].rpartition("/")[2] for found in report["diagnostics"] if "crashed" in found["message"]}
    names = {example["entry"].removeprefix("refusal."): example["outcome"] for example in report["examples"]}
    return {name: "crashed" if f"{name}.yml" in crashed else outcome for name, outcome in names.items()}


@pytest.mark.parametrize("name", CRASHES)
def test_a_command_that_crashes(make_catalog, name):
    program, files, (*setup, command), quote = CRASHES[name]
    need(program)
    executor = {"uses": "cli", "refuses_with": [1, 2, 101], "files": files, "setup": setup, "timeout": 120}
    entries = {"unaware": {"contains": WORDS, "before": command}, "aware": {"contains": quote, "before": command}}
    assert outcomes(make_catalog, executor, entries) == {"unaware": "crashed", "aware": "passed"}


def test_the_diagnostic_shows_the_end_of_a_long_traceback(make_catalog):
    calls = "\n".join(f"def f{number}(): f{number + 1}()" for number in range(40))
    entry = {"title": "T", "contains": "x", "retry": "never", "files": {"a.py": f"{calls}\nf0()"}}
    folder = make_catalog({"refusals/a.yml": json.dumps(entry | {"before": "${python} a.py"})})
    assert "NameError: name 'f40' is not defined" in refusals("verify", "--catalog", folder).out


def test_a_tool_may_report_a_crash_of_the_program_that_it_runs(make_catalog):
    files = {"test_a.py": "def test_a():\n    1 / 0"}
    entries = {"failed": {"contains": "1 failed", "files": files, "before": "pytest -p no:cacheprovider --tb=native"}}
    assert outcomes(make_catalog, {"uses": "cli"}, entries) == {"failed": "passed"}


FASTMCP = f"""
from fastmcp import FastMCP
from fastmcp.exceptions import ToolError

server = FastMCP("names")

@server.tool
def refuse():
    raise ToolError("{WORDS}")

@server.tool
def crash():
    return {{}}["{WORDS}"]

server.run(show_banner=False)
"""
TYPESCRIPT_SDK = f"""
const {{ McpServer }} = require("@modelcontextprotocol/sdk/server/mcp.js");
const {{ StdioServerTransport }} = require("@modelcontextprotocol/sdk/server/stdio.js");
const server = new McpServer({{ name: "names", version: "1" }});
server.registerTool("refuse", {{}}, () => {{ throw new Error("{WORDS}"); }});
server.registerTool("crash", {{}}, () => undefined["{WORDS}"]);
server.connect(new StdioServerTransport());
"""


@pytest.mark.parametrize(
    ("program", "source", "quote"),
    [("python", FASTMCP, "Error calling tool"), ("node", TYPESCRIPT_SDK, "Cannot read properties")],
    ids=["fastmcp", "typescript"],
)
def test_an_exception_that_an_mcp_framework_wraps(make_catalog, program, source, quote):
    need("mcp-server-memory")
    env = {"NODE_PATH": str(ROOT / "tests/node_modules"), "FASTMCP_CHECK_FOR_UPDATES": "off"}
    executor = {"uses": "mcp", "command": [need(program), "${catalog}/server"], "env": env}
    entries = {
        "refusal": {"contains": WORDS, "before": {"tool": "refuse"}},
        "unaware": {"contains": WORDS, "before": {"tool": "crash"}},
        "aware": {"contains": quote, "before": {"tool": "crash"}},
    }
    found = outcomes(make_catalog, executor, entries, {"server": source})
    assert found == {"refusal": "passed", "unaware": "crashed", "aware": "passed"}


API = f"""
import traceback

def app(environ, start_response):
    try:
        {{}}["{WORDS}"]
    except KeyError:
        trace = traceback.format_exc()
    status, _, lead = environ["PATH_INFO"][1:].partition("/")
    start_response(f"{{status}} No", [])
    return [f"{{lead}}\\n{{trace}}".encode()]
"""


def test_a_traceback_over_http(make_catalog):
    entries = {
        "server_error": {"status": 500, "contains": WORDS, "before": {"request": "GET /500/Oops"}},
        "only_a_trace": {"contains": WORDS, "before": {"request": "GET /400"}},
        "leak": {"contains": "Invalid", "before": {"request": "GET /400/Invalid"}},
    }
    found = outcomes(make_catalog, {"uses": "http", "app": "api:app"}, entries, {"api.py": API})
    assert found == {"server_error": "crashed", "only_a_trace": "crashed", "leak": "passed"}


@pytest.mark.parametrize(
    "line", ["a.b.c\n", "a." * 100, "Error: x\n", "^\n", "panic: x\n", "Traceback (most recent call last):\n", " "]
)
def test_output_that_nearly_looks_like_a_dump_is_none(line):
    text = line * (1_000_000 // len(line))
    assert find_crash(Reply("refused", text, stdout="", stderr=text)) is None
