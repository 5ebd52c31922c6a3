"""A crash is never a refusal, unless the entry is about that crash. Each program here really crashes."""

import json

import pytest

from kit import ROOT, need, need_npm_packages, refusals
from refusals.judge.crashes import find_crash
from refusals.model.calls import Reply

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
    "ruby": ("ruby", {"a.rb": f"warn '{WORDS}'; nil.size"}, ["ruby a.rb"], "NoMethodError"),
    "php": ("php", {"a.php": f'<?php fwrite(STDERR, "{WORDS}\\n"); strlen();'}, ["php a.php"], "ArgumentCountError"),
    "node, only the message": (
        "node",
        {"a.js": f"try {{ null.a }} catch (e) {{ console.error('{WORDS}: ' + e.message); process.exit(1) }}"},
        ["node a.js"],
        "Cannot read properties",
    ),
    "node, the message after other lines": (
        "node",
        {"a.js": f"console.error('Wait.'); try {{ null.a }} catch (e) {{ console.error('{WORDS}: ' + e.message) }}"},
        ["sh -c 'node a.js; exit 1'"],
        "Cannot read properties",
    ),
    "node, the message on stdout": (
        "node",
        {"a.js": f"try {{ null.a }} catch (e) {{ console.log('{WORDS}: ' + e.message); process.exit(1) }}"},
        ["node a.js"],
        "Cannot read properties",
    ),
    "ruby syntax": ("ruby", {"a.rb": f"abort('{WORDS}' end"}, ["ruby a.rb"], "syntax error"),
    "php syntax": ("php", {"a.php": f"<?php echo 1 '{WORDS}';"}, ["php a.php"], "Parse error"),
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
    executor = {"uses": "cli", "refuses_with": [1, 2, 101, 255], "files": files, "setup": setup, "timeout": 120}
    entries = {"unaware": {"contains": WORDS, "before": command}, "aware": {"contains": quote, "before": command}}
    assert outcomes(make_catalog, executor, entries) == {"unaware": "crashed", "aware": "passed"}


# A command that names something missing, words that the tool itself might say, and what an entry about it quotes.
NOT_RUN = [
    ("python tool.py", "No such file or directory", "can't open file"),
    ("python -m no_such_tool", "no_such_tool", "No module named"),
    ("python -m no_such_tool.cli", "No module named", "Error while finding module"),
    ("python .", "module", "can't find '__main__' module"),
    ("node tool.js", "Error", "Cannot find module"),
    ("npx --offline --no no-such-tool", "failed", "ENOTCACHED"),
    ("npm run tool", "tool", "Missing script"),
    ("sh tool.sh", "tool.sh", "sh: 0: cannot open"),
    ("sh -c 'no-such-tool || exit 1'", "not found", "sh: 1: no-such-tool: not found"),
    ("bash tool.sh", "No such file or directory", "bash: tool.sh"),
    ("bash -c no-such-tool", "not found", "command not found"),
    ("env no-such-tool", "No such file or directory", "env:"),
    ("java Tool", "Could not find", "Could not find or load main class"),
    ("java -jar tool.jar", "Unable to access", "Unable to access jarfile"),
    ("java -m tool/a.B", "not found", "occurred during initialization of boot layer"),
    ("ruby tool.rb", "No such file or directory", "LoadError"),
    ("perl tool.pl", "No such file or directory", "Can't open perl script"),
    ("perl -MNoSuchTool -e1", "install", "Can't locate"),
    ("php tool.php", "Could not open", "Could not open input file"),
    ("go run tool.go", "no such file", "stat tool.go"),
]


@pytest.mark.parametrize(("command", "words", "quote"), NOT_RUN, ids=[row[0] for row in NOT_RUN])
def test_a_tool_that_did_not_run_has_not_refused(make_catalog, command, words, quote):
    need(command.split()[0])
    executor = {"uses": "cli", "refuses_with": [1, 2, 127], "files": {"package.json": "{}"}}
    entries = {"unaware": {"contains": words, "before": command}, "aware": {"contains": quote, "before": command}}
    assert outcomes(make_catalog, executor, entries) == {"unaware": "broken", "aware": "passed"}


def test_the_advice_for_a_script_that_is_not_found_can_be_followed(make_catalog):
    entry = "title: T\ncontains: No such file\nretry: never\nbefore: ${python} %stool.py"
    files = {"tool.py": "exit('a.csv: No such file or directory')", "refusals/a.yml": entry % ""}
    out = refusals("verify", "--catalog", make_catalog(files)).out
    assert "the tool did not run, because Python could not find it" in out
    assert "give the script's path from ${catalog}" in out
    folder = make_catalog(files | {"refusals/a.yml": entry % "${catalog}/"})
    assert refusals("verify", "--catalog", folder).status == 0


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("sh -c 'echo The step failed: >&2; python tool.py'", "The step failed"),
        ("sh -c 'no-such-tool; echo The step failed.; exit 1'", "The step failed"),
        ("sh -c 'echo The step failed: $(python tool.py 2>&1) >&2; exit 1'", "The step failed"),
        ("sh -c 'wc < a.csv'", "No such file"),
        ("bash -c 'wc < a.csv'", "No such file"),
        ("python -m py_compile a.py", "No such file"),
    ],
)
def test_a_tool_that_ran_may_say_that_something_is_missing(make_catalog, command, words):
    assert outcomes(make_catalog, {"uses": "cli"}, {"a": {"contains": words, "before": command}}) == {"a": "passed"}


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


CAUGHT = """
const faults = {
  read: () => undefined.title,
  set: () => { null.title = 1; },
  call: () => { const notes = {}; notes.find(); },
  loop: () => { const rows = 1; for (const row of rows); },
  destructure: () => { const { title } = undefined; },
  recurse: () => faults.recurse(),
  refuse: () => { throw new Error("there is no such note"); },
  formula: () => { throw new Error("total is not a function"); },
  variable: () => { throw new Error("total is not defined"); },
  lint: () => { throw new Error("note.js:3:1: Cannot read properties of undefined"); },
  quote: () => { throw new Error('no note has the words "Cannot read properties of undefined"'); },
};
function words(name) {
  try { faults[name](); } catch (error) { return `Failed to get note: ${error.message}`; }
}
if (process.argv[2]) {
  require("http").createServer((request, response) => {
    response.writeHead(400, { "content-type": "application/json" });
    response.end(JSON.stringify({ errors: [{ message: words(request.url.slice(1)) }] }));
  }).listen(process.argv[2], "127.0.0.1");
} else {
  const { McpServer } = require("@modelcontextprotocol/sdk/server/mcp.js");
  const { StdioServerTransport } = require("@modelcontextprotocol/sdk/server/stdio.js");
  const server = new McpServer({ name: "notes", version: "1" });
  for (const name in faults) {
    server.registerTool(name, {}, () => ({ isError: true, content: [{ type: "text", text: words(name) }] }));
  }
  server.connect(new StdioServerTransport());
}
"""


@pytest.mark.parametrize("uses", ["mcp", "http"])
def test_a_javascript_error_after_the_servers_own_words(make_catalog, uses):
    executor = {"uses": uses, "isolate": "shared", "env": {"NODE_PATH": str(need_npm_packages())}}
    if uses == "mcp":
        executor["command"] = "node ${catalog}/server.js"
    else:
        executor |= {"start": "node ${catalog}/server.js ${port}", "url": "http://127.0.0.1:${port}"}
    expected = dict.fromkeys(["read", "set", "call", "loop", "destructure", "recurse"], "crashed")
    expected |= dict.fromkeys(["refuse", "formula", "variable", "lint", "quote"], "passed")
    entries = {}
    for name in expected:
        step = {"tool": name} if uses == "mcp" else {"request": f"GET /{name}"}
        entries[name] = {"contains": "Failed to get note", "before": step}
    assert outcomes(make_catalog, executor, entries, {"server.js": CAUGHT}) == expected


def test_a_python_error_after_the_tools_own_words(make_catalog):
    files = {"a.py": "try: None.title\nexcept Exception as error: exit(f'Failed to get note: {error}')"}
    entries = {
        "unaware": {"contains": "Failed to get note", "before": "${python} a.py"},
        "aware": {"contains": "has no attribute", "before": "${python} a.py"},
    }
    assert outcomes(make_catalog, {"uses": "cli", "files": files}, entries) == {"unaware": "crashed", "aware": "passed"}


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
    "line",
    [
        "a.b.c\n",
        "a." * 100,
        "Error: x\n",
        "^\n",
        "panic: x\n",
        "Traceback (most recent call last):\n",
        " ",
        "a: ",
        "sh",
    ],
)
def test_output_that_nearly_looks_like_a_dump_is_none(line):
    text = line * (1_000_000 // len(line))
    assert find_crash(Reply("refused", text, stdout="", stderr=text)) is None
