"""Scripts for what the showcase and Meilisearch do not have, each taken from its page and run on the real tool."""

import json
import re
import shutil
import sys

import pytest
import yaml

from fixtures.scripts import assert_refused_and_then_fixed, run_script, scripts_of, start_script
from kit import free_port, refusals, run, serving, write
from refusals.catalog.loader import load_catalog
from refusals.recordings.store import recorded_report

pytestmark = pytest.mark.slow

# Every id is new on each run, so a script that had the verified run's ids in it would fail.
SHOP = r"""
import json, sys, uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

class Shop(BaseHTTPRequestHandler):
    cart = {}

    def answer(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
        cart, path, headers = self.cart, unquote(self.path), {}
        if path == "/login":
            cart.update(id=uuid.uuid4().int % 10**9, name=f'it\'s é "$HOME" `id` \\ {uuid.uuid4()}', looks=0)
            headers = {"Set-Cookie": f"session=s{cart['id']}x", "ETag": f'W/"{cart["id"]}"'}
            status, data = 200, {"items": [{"kind": "bag"}, {"kind": "cart", **cart}], "html": f"<i>c{cart['id']}</i>"}
        elif f"session=s{cart['id']}x" not in self.headers.get("cookie", ""):
            status, data = 401, {"code": "no_session", "message": "Log in first."}
        elif path == "/ready":
            cart["looks"] += 1
            status, data = 200, {"looks": list(range(cart["looks"]))}
        elif path == "/upload":
            status, data = (200, {}) if "ink,9" in body and cart["looks"] == 5 else (400, {})
        else:
            wanted = [f"/carts/{cart['name']}", f'W/"{cart["id"]}"', f"c{cart['id']}", "Bearer shop-key-123456"]
            sent = [path, self.headers["if-match"], self.headers["x-csrf"], self.headers["authorization"]]
            is_right = sent == wanted and json.loads(body) == {"id": cart["id"], "text": f"for {cart['name']}"}
            status, data = (200, {}) if is_right else (400, {"sent": sent, "body": body})
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
            self.send_header("Set-Cookie", "other=1")
        self.end_headers()
        self.wfile.write(json.dumps(data).encode())

    do_GET = do_POST = do_PUT = answer

ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Shop).serve_forever()
"""
NOTES = """
import asyncio, contextlib, dataclasses, os, pathlib, uuid

class Missing(Exception):
    @property
    def nearest(self):
        return self.args[1]

@dataclasses.dataclass
class Note:
    id: uuid.UUID

class Notes:
    async def create(self):
        self.note, self.looks = Note(uuid.uuid4()), 0
        return self.note

    def progress(self, id):
        assert id == str(self.note.id)
        self.looks += 1
        return {"done": self.looks > 2}

    def read(self, **arguments):
        if arguments["from"] != str(self.note.id):
            raise Missing("There is no such note.", self.note)
        assert self.looks == 3 and os.environ["NOTES_KEY"] == arguments["password"]
        yield pathlib.Path("data/a.txt").read_text()

@contextlib.asynccontextmanager
async def connect():
    yield Notes()
"""
DESK = """
import sys, uuid
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("desk")
TICKET = str(uuid.uuid4())

@server.tool()
def open_ticket() -> dict[str, str]:
    return {"id": TICKET}

@server.tool()
def close_ticket(id: str, ctx: Context) -> str:
    request = ctx.request_context.request
    if id != TICKET or (request and request.headers["authorization"] != "Bearer desk-owner-123456"):
        raise ToolError("You cannot close it.")
    return "Closed."

@server.resource("desk://hours")
def hours() -> str:
    return "9 to 5"

if __name__ == "__main__":
    server.run("streamable-http", port=int(sys.argv[1]))
"""
CUSTOM = """
from refusals.executors import Executor, Reply

class Refuser(Executor):
    def call(self, call):
        return Reply("refused", text="No.")
"""
SETTINGS = """
executor: shop
executors:
  shop:
    uses: http
    start: ${python} ${catalog}/shop.py ${port}
    url: http://127.0.0.1:${port}
    cookies: true
    headers: {Authorization: Bearer shop-key-123456}
    roles: {guest: {headers: {Authorization: Bearer guest-key-123456}}}
  notes:
    uses: python
    target: script_notes:connect
    refuses_with: script_notes.Missing
    env: {NOTES_KEY: a1b2c3d4e5f6a7b8c9d0}
    files: {data/a.txt: "ink ${kept}"}
  desk: {uses: mcp, app: "script_desk:server"}
  remote_desk:
    uses: mcp
    url: http://127.0.0.1:DESK_PORT/mcp
    headers: {Authorization: Bearer desk-owner-123456}
    roles: {guest: {headers: {Authorization: Bearer desk-guest-123456}}}
  commands:
    uses: cli
    cwd: ${tmp}/work
    env: {GREETING: "it's $5", HOME: null}
    files: {work/.env: "API_TOKEN=f1e2d3c4b5a6f7e8d9c0\\n"}
  custom: {uses: "script_custom:Refuser"}
"""
PUT = """{request: "PUT /carts/${PATH}", json: {id: "${status}", text: "for ${PATH}"},
  headers: {If-Match: "${e-tag}", X-Csrf: "${e_tag}"}"""
TICKET = "setup: {tool: open_ticket, save: {class: json.id}}\ncontains: You cannot close it.\n"
ENTRIES = {
    "shop": f"""
message: Log in first.
status: 401
files: {{stock.csv: "ink,9\\n"}}
setup:
  request: POST /login
  save:
    status: json.items[?kind == 'cart'].id | [0]
    PATH: json.items[-1].name
    e-tag: headers.etag
    e_tag: regex(json.html, '<i>(\\w+)</i>')
    first_cookie: regex(headers."set-cookie", 'session=(\\w+)$')
before: {PUT}, as: guest}}
after:
  - {PUT}}}
  - {{request: GET /ready, until: "length(json.looks) >= `3`"}}
  - {{request: GET /ready, repeat: 2}}
  - {{request: POST /upload, multipart: {{file: {{file: stock.csv}}}}}}
""",
    "notes": """
executor: notes
contains: There is no such note.
setup:
  - {tool: create, save: {json: json.id}}
  - {tool: progress, args: ["${json}"], until: json.done}
before: {tool: read, args: {from: x}, save: {json: json.nearest.id}}
after: {tool: read, args: {from: "${json}", password: a1b2c3d4e5f6a7b8c9d0}}
""",
    "desk": f"""
executor: desk
{TICKET}
before: {{tool: close_ticket, args: {{id: x}}}}
after: [{{tool: close_ticket, args: {{id: "${{class}}"}}}}, {{resource: "desk://hours"}}, {{method: prompts/list}}]
""",
    "remote_desk": f"""
executor: remote_desk
{TICKET}
before: {{tool: close_ticket, as: guest, args: {{id: "${{class}}"}}}}
after: {{tool: close_ticket, args: {{id: "${{class}}"}}}}
""",
    "commands": """
executor: commands
contains: No such file
setup: {run: mktemp made.XXXXXX, save: {made: stdout}}
before: {run: cat absent, note: "</pre><script>"}
after:
  - cat ${made}
  - {run: [sh, -c, 'test "$GREETING$HOME" = "$(cat)"'], stdin: "it's $5\\n", repeat: 2}
  - grep -c "f1e2.*c0$" .env
""",
    "custom": "executor: custom\ncontains: No.\nretry: never\nbefore: {tool: a}",
    "untranslatable": """
executor: commands
contains: No such file
retry: never
setup: {run: [echo, "[2, 1]"], save: {name: "sort(json)[0]"}}
before: cat ${name}
""",
    "beside_the_server": """
message: Log in first.
retry: never
setup: [{run: touch flag}, {request: POST /login}]
before: {request: GET /ready, as: guest}
""",
    "skipped": "skip: It takes a year.\nretry: never\nbefore: {request: GET /ready}",
}
SECRETS = ["shop-key-123456", "guest-key-123456", "a1b2c3d4e5f6a7b8c9d0", "desk-owner-123456", "desk-guest-123456"]
FILE_SECRET = "f1e2d3c4b5a6f7e8d9c0"


@pytest.fixture(scope="module")
def site(build, tmp_path_factory):
    """The built site. Its `url` is that of the MCP server, which is still running."""
    port = free_port()
    tools = {"shop.py": SHOP, "script_notes.py": NOTES, "script_desk.py": DESK, "script_custom.py": CUSTOM}
    folder = tmp_path_factory.mktemp("scripts")
    write(folder / "catalog", tools)
    files = {f"catalog/refusals/{name}.yml": f"title: {name}\ncode: null\n{text}" for name, text in ENTRIES.items()}
    files |= {"catalog/refusals/stale.yml": None, "catalog/topics/editing.md": None}
    files["catalog/catalog.yml"] = SETTINGS.replace("DESK_PORT", str(port))
    with serving(folder / "catalog/script_desk.py", port, port=port):
        site = build(folder, files)
        assert not site.failed, site.log
        site.url = f"http://127.0.0.1:{port}/mcp"
        yield site


def check(site, name, folder, provided, shell="sh"):
    catalog = site.folder.parent / "catalog"
    entry = load_catalog(catalog)[0].get(f"refusal.{name}")
    [script] = scripts_of(site, entry)
    output = run_script(script, folder, provided | {"PYTHONPATH": catalog}, shell)
    assert_refused_and_then_fixed(output, entry, entry.examples[0])
    return output


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_a_shell_script_keeps_cookies_waits_uploads_and_takes_its_ids_from_the_replies(site, tmp_path, shell):
    port = free_port()
    provided = {"API_URL": f"http://127.0.0.1:{port}", "API_TOKEN": SECRETS[0], "GUEST_TOKEN": SECRETS[1]}
    with serving(site.folder.parent / "catalog/shop.py", port, port=port):
        check(site, "shop", tmp_path, provided, shell)


def test_a_script_of_commands_has_the_executors_folder_environment_and_files(site, tmp_path):
    check(site, "commands", tmp_path, {"API_TOKEN": FILE_SECRET})


def test_a_python_script_opens_an_async_factory_and_reads_objects_and_exceptions(site, tmp_path):
    output = check(site, "notes", tmp_path, {"NOTES_KEY": SECRETS[2]})
    assert output["Right call"] == '["ink ${kept}"]\n'


def test_an_mcp_script_runs_an_app(site, tmp_path):
    assert check(site, "desk", tmp_path, {})["Right call 2"] == "9 to 5\n"


def test_an_mcp_script_connects_once_for_each_role(site, tmp_path):
    check(site, "remote_desk", tmp_path, {"API_URL": site.url, "API_TOKEN": SECRETS[3], "GUEST_TOKEN": SECRETS[4]})


def test_a_shell_script_sends_nothing_until_its_variables_are_set(site, tmp_path):
    [script] = scripts_of(site, "refusal/shop")
    assert "`GUEST_TOKEN` (the credential in the `Authorization` header of the role `guest`)" in script.note
    ran = start_script(script, tmp_path, {})
    assert (ran.status != 0, ran.out, "API_URL" in ran.err) == (True, "", True)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("custom", "because the tool is called in a way of its own."),
        ("untranslatable", "because jq has no filter for sort(json)[0]."),
        ("beside_the_server", "because it runs commands in the server's own folder."),
    ],
)
def test_a_page_says_why_it_has_no_script(site, name, reason):
    assert scripts_of(site, f"refusal/{name}")[0].code == ""
    assert reason in site.page(f"refusal/{name}").text


def test_an_example_that_has_not_passed_has_no_script(site):
    assert scripts_of(site, "refusal/skipped")[0].code == ""


def test_without_a_script_the_page_has_the_executors_files(site):
    assert "work/.env" in site.page("refusal/untranslatable").select_one(".rf-setup").text


def test_a_recording_knows_which_functions_are_async(site, tmp_path):
    project = shutil.copytree(site.folder.parent / "catalog", tmp_path / "catalog").parent
    assert refusals("verify", "--record", "refusal.notes", cwd=project).status == 0
    catalog = load_catalog(project / "catalog")[0]
    [result] = recorded_report(catalog).results
    assert result.python_forms == {"": ["async with"], "create": ["await", "object"], "read": ["for"]}


def test_a_script_stops_at_a_function_that_did_not_run(build, tmp_path):
    # Neither an older recording nor one from before the function changed says how to call it.
    tool = "def lock(): pass\ndef delete(): print('deleted')\n"
    files = {
        "catalog/topics/x.yml": "title: X\nexecutor: door\ncalls: [{tool: lock}, {tool: delete}]",
        "catalog/catalog.yml": "executors: {door: {uses: python, target: script_door}}",
        "catalog/script_door.py": tool,
        "catalog/refusals/stale.yml": None,
        "catalog/topics/editing.md": None,
    }
    [script] = scripts_of(build(tmp_path, files), "topic/x")
    assert "deleted" in start_script(script, tmp_path, {"PYTHONPATH": tmp_path / "catalog"}).out
    for function in ("async def lock(): pass", "def lock(): yield", "async def lock(): yield"):
        write(tmp_path, {"changed/script_door.py": tool + function})
        ran = start_script(script, tmp_path, {"PYTHONPATH": tmp_path / "changed"})
        assert (ran.status, ran.out) == (1, "== Call 1\n")


def test_no_secret_is_published(site):
    published = b"".join((site.folder / path).read_bytes() for path in site.files())
    assert [secret for secret in (*SECRETS, FILE_SECRET) if secret.encode() in published] == []


def test_a_call_shows_each_saved_value_with_its_type(site):
    call = site.page("refusal/shop").select_one(".rf-right [data-rf=request]").text
    head, _, body = call.partition("\n\n")
    cart = json.loads(body)["id"]
    assert isinstance(cart, int)
    assert f'If-Match: W/"{cart}"' in head
    assert "Bearer ${env.API_TOKEN}" in head


def test_the_note_on_a_credential_fits_each_form_of_the_call(site):
    page = site.page("refusal/shop")
    assert "Bearer ${API_TOKEN}" in page.select_one(".rf-right [data-rf=curl]").text
    notes = page.select_one(".rf-origins").text
    assert "API_TOKEN is an environment variable that holds the credential in the Authorization header," in notes
    assert "env." not in notes


def test_a_call_as_python_runs_by_itself(build, tmp_path):
    arguments = {"message": 'a "b" \\ \u2028', "if": [None, True, 1.5]}
    entry = {"title": "X", "calls": {"tool": "say", "args": arguments}}
    site = build(tmp_path, {"catalog/topics/x.yml": yaml.safe_dump(entry)})
    imports, _, call = site.page("topic/x").select_one("[data-rf=python] pre").text.partition("\n\n")
    ran = run(sys.executable, "-c", f"import json\n{imports}\nprint(json.dumps({call}))", cwd=tmp_path / "catalog")
    assert ran.json == {"said": arguments["message"], "if": arguments["if"]}


def test_a_short_password_in_the_executors_env_is_not_published(build, tmp_path):
    settings = "executors: {sh: {uses: cli, env: {DB_PASSWORD: banana, PIN: '4711', APP_KEY: cherry, MODE: slow}}}"
    files = {
        "catalog/catalog.yml": settings,
        "catalog/refusals/stale.yml": "{title: T, contains: nope, before: sh -c 'echo no$0; exit 1' pe, after: 'true'}",
    }
    site = build(tmp_path, files)
    assert "MODE=slow" in site.text("refusal/stale/example-1.sh"), site.log
    for path in ("refusal/stale/example-1.sh", "refusal/stale.md", "refusal/stale/index.html", "refusal/stale.json"):
        assert not {"banana", "4711", "cherry"} & set(re.findall(r"\w+", site.text(path)))
