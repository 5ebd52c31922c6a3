"""A script does no harm where the reader's tool, home or temporary folder is not as it was in the verified run."""

import re

import pytest

from fixtures.scripts import scripts_of, start_script
from kit import free_port, serving

pytestmark = pytest.mark.slow

# One tool behind every executor. SURPRISE names a call and how it ends, for a reader whose data is different.
TOOL = """
import json, os, pathlib, sys

class No(Exception):
    pass

def act(name, id=""):
    call, _, surprise = os.environ.get("SURPRISE", "").partition(" ")
    if call != name:
        surprise = "refused" if name == "wrong" else ""
    if surprise == "refused":
        raise No("It is not empty.")
    if surprise == "crashes":
        raise KeyError(name)
    if surprise == "saves":
        for folder in (pathlib.Path.home(), os.environ.get("XDG_CONFIG_HOME") or pathlib.Path.home()):
            pathlib.Path(folder, "login").write_text("example")
    return {
        "id": {"empty": "", "missing": None}.get(surprise, "p1"),
        "new": surprise != "old",
        "state": "failed" if surprise == "fails" else "queued" if name == "start" else "done",
    }

def server():
    from mcp.server import MCPServer
    from mcp.server.mcpserver.exceptions import ToolError

    server = MCPServer("projects")

    @server.tool(name="act")
    def act_over_mcp(name: str, id: str = "") -> dict[str, object]:
        try:
            return act(name, id)
        except No as refusal:
            raise ToolError(str(refusal))

    return server

def answer(name):
    try:
        return 0, json.dumps(act(name))
    except No as refusal:
        return 1, str(refusal)
    except KeyError:
        return 2, "Crash"

def serve(port):
    from wsgiref.simple_server import make_server

    def app(request, start):
        kind, text = answer(request["PATH_INFO"].split("/")[1])
        start(["200 OK", "409 Conflict", "500 Error"][kind], [("Content-Type", "application/json")])
        return [text.encode()]

    make_server("127.0.0.1", port, app).serve_forever()

if __name__ == "__main__":
    if sys.argv[1] == "serve":
        serve(int(sys.argv[2]))
    kind, text = answer(sys.argv[1])
    print(text)
    sys.exit([0, 1, 70][kind])
"""
SETTINGS = """
x-all: &all {refused_if: json.state == 'failed'}
x-poll: &poll {when: json.state == 'queued'}
executors:
  http:
    <<: *all
    uses: http
    start: ${python} ${catalog}/projects.py serve ${port}
    url: http://127.0.0.1:${port}
    poll: {<<: *poll, step: {request: GET /job, until: json.state}}
  cli:
    <<: *all
    uses: cli
    poll: {<<: *poll, step: {run: "${python} ${catalog}/projects.py job", until: json.state}}
  python:
    <<: *all
    uses: python
    target: projects
    refuses_with: [projects.No, SystemExit]
    poll: {<<: *poll, step: {tool: act, args: {name: job}, until: json.state}}
  mcp:
    <<: *all
    uses: mcp
    app: projects:server
    poll: {<<: *poll, step: {tool: act, args: {name: job}, until: json.state}}
  real_home: {uses: cli, env: {HOME: "${env.HOME}"}}
"""
CALLS = {
    "http": "request: POST /NAME",
    "cli": "run: '${python} ${catalog}/projects.py NAME'",
    "python": "tool: act, args: {name: NAME}",
    "mcp": "tool: act, args: {name: NAME}",
}
ENTRY = """
title: Not empty
code: null
contains: It is not empty.
executor: EXECUTOR
setup:
  - {<create>, save: {id: json.id}, expect: {json: {new: true}}}
  - {<fill>, repeat: 2}
  - {<start>}
before: {<wrong>}
after: [{<login>}, {<delete>}]
"""
FOLDER_ENTRY = """
title: No file
code: null
contains: No such file
executor: EXECUTOR
before: cat absent
after:
  - run: [sh, -c, "echo folder=$PWD; touch ${tmp}/made; test -f made"]
  - git init -q
  - git commit -q --allow-empty -m a
"""
SURPRISES = {
    "create refused": "Setup 1",
    "create missing": "Setup 1",
    "create empty": "Setup 1",
    "create old": "Setup 1",
    "fill fails": "Setup 2",
    "job fails": "Setup 3",
    "wrong accepted": "Wrong call",
    "wrong crashes": "Wrong call",
    "login fails": "Right call 1",
    "login refused": "Right call 1",
}
# The MCP client is slow to import, and its script shares the checks of the `python` executor's.
CASES = [(executor, surprise) for executor in ("http", "cli", "python") for surprise in SURPRISES]
CASES += [("mcp", surprise) for surprise in ("create refused", "wrong accepted", "job fails")]


@pytest.fixture(scope="module")
def site(build, tmp_path_factory):
    files = {"catalog/catalog.yml": SETTINGS, "catalog/projects.py": TOOL}
    files |= {"catalog/refusals/stale.yml": None, "catalog/topics/editing.md": None}
    for executor, call in CALLS.items():
        entry = re.sub(r"<(\w+)>", call.replace("NAME", r"\1"), ENTRY)
        files[f"catalog/refusals/{executor}.yml"] = entry.replace("EXECUTOR", executor)
    for executor in ("cli", "python", "real_home"):
        files[f"catalog/refusals/folder_{executor}.yml"] = FOLDER_ENTRY.replace("EXECUTOR", executor)
    with pytest.MonkeyPatch.context() as patch:
        home = tmp_path_factory.mktemp("home")
        (home / ".gitconfig").write_text("[user]\nname = A\nemail = a@example.org\n")
        patch.setenv("HOME", str(home))
        patch.delenv("XDG_CONFIG_HOME", raising=False)
        site = build(tmp_path_factory.mktemp("safety"), files)
    assert not site.failed, site.log
    return site


@pytest.fixture
def as_reader(site, tmp_path):
    """Runs an entry's script. The reader's home is the test's folder."""

    def run_it(name, **env):
        [script] = scripts_of(site, f"refusal/{name}")
        catalog = site.folder.parent / "catalog"
        env = {"catalog": str(catalog), "PYTHONPATH": str(catalog), "HOME": str(tmp_path)} | env
        if name != "http" or "API_URL" in env:
            return start_script(script, tmp_path, env)
        port = free_port()
        with serving(catalog / "projects.py", "serve", port, port=port, env=env):
            return start_script(script, tmp_path, env | {"API_URL": f"http://127.0.0.1:{port}"})

    return run_it


def steps_of(ran):
    return re.findall("^== (.*)", ran.out, re.MULTILINE)


@pytest.mark.parametrize(("executor", "surprise"), CASES)
def test_a_script_stops_at_the_first_step_that_differs(as_reader, executor, surprise):
    ran = as_reader(executor, SURPRISE=surprise)
    assert (ran.status, steps_of(ran)[-1]) == (1, SURPRISES[surprise])


def test_a_script_stops_where_no_server_answers(as_reader):
    ran = as_reader("http", API_URL=f"http://127.0.0.1:{free_port()}")
    assert (ran.status, steps_of(ran)) == (1, ["Setup 1"])
    assert "Stopped" in ran.err


def test_an_empty_address_is_no_address(as_reader):
    ran = as_reader("http", API_URL="")
    assert (ran.status != 0, steps_of(ran), "API_URL" in ran.err) == (True, [], True)


@pytest.mark.parametrize("executor", ["cli", "python", "mcp"])
def test_the_readers_own_login_is_kept(as_reader, tmp_path, executor):
    logins = [tmp_path / "login", tmp_path / "config/login"]
    logins[1].parent.mkdir()
    for login in logins:
        login.write_text("reader")
    ran = as_reader(executor, SURPRISE="login saves", XDG_CONFIG_HOME=tmp_path / "config")
    assert (ran.status, steps_of(ran)[-1]) == (0, "Right call 2"), ran.err
    assert [login.read_text() for login in logins] == ["reader", "reader"]


def test_a_script_that_uses_the_real_home_says_so(site):
    [script] = scripts_of(site, "refusal/folder_real_home")
    assert "your home folder" in script.note
    assert "empty home" not in script.code


@pytest.mark.parametrize("executor", ["cli", "python"])
@pytest.mark.parametrize("name", ["my files", "a;b$c"])
def test_the_examples_folder_needs_no_quotes_and_git_can_commit_in_it(as_reader, tmp_path, executor, name):
    (tmp_path / name).mkdir()
    ran = as_reader(f"folder_{executor}", TMPDIR=tmp_path / name)
    assert ran.status == 0, ran.err
    assert re.search(r"^folder=[\w./-]+$", ran.out, re.MULTILINE)
