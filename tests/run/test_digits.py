"""A number keeps the digits with which it was written: from the catalog to the tool, and from a reply to the page."""

import json
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fixtures.scripts import run_script, scripts_of
from har_files import har_item, har_text
from kit import free_port, refusals, serving, verify_target, write
from refusals.catalog.yaml_nodes import compose, to_data
from refusals.util.json_values import parse_json, to_json
from refusals.util.yaml_io import to_yaml

NUMBERS = "[10.50, 10.5, 1e3, 1E+3, 1e-07, -0.00, 0.123456789012345678901, 123456789012345678901234567890]"
# Refuses with a fee until it gets a body, which it then repeats. It is an MCP server too, at /mcp or on stdio.
SHOP = r"""
import json, sys
from http.server import BaseHTTPRequestHandler, HTTPServer

FEE = '{"message": "Pay first.", "fee": 2.50, "rate": 0.123456789012345678901, "token": "tk-81Hq27Zp40Lm"}'

def mcp_answer(line):
    ask = json.loads(line)
    if "id" not in ask:
        return ""
    answer = '"error": {"code": -32601, "message": "No such method."}'
    if ask["method"] == "initialize":
        info = {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": {"name": "shop", "version": "1"}}
        answer = '"result": ' + json.dumps(info)
    elif ask["method"] == "tools/list":
        schema = {"type": "object", "properties": {"n": {}, "say": {}, "fee": {}}}
        answer = '"result": ' + json.dumps({"tools": [{"name": "pay", "inputSchema": schema}]})
    elif ask["method"] == "tools/call":
        arguments = ask["params"]["arguments"]
        content = json.dumps([{"type": "text", "text": arguments.get("say", line)}])
        answer = '"result": {"content": %s, "structuredContent": {"fee": 2.50}}' % content
    return '{"jsonrpc": "2.0", "id": %s, %s}\n' % (json.dumps(ask["id"]), answer)

class Shop(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
        status, text = (200, json.dumps({"got": f"{self.path} {body}"})) if body else (402, FEE)
        if self.path == "/mcp":
            text = mcp_answer(body)
            status = 200 if text else 202
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(text.encode())

    do_GET = do_POST

if sys.argv[1:]:
    HTTPServer(("127.0.0.1", int(sys.argv[1])), Shop).serve_forever()
for line in sys.stdin:
    print(mcp_answer(line), end="", flush=True)
"""
START = 'start: "${python} ${catalog}/shop.py ${port}"'
HTTP = f'executors: {{api: {{uses: http, {START}, url: "http://127.0.0.1:${{port}}", disposable: true}}}}'
UNPAID = f"""
title: Unpaid
code: null
message: Pay first.
before:
  request: POST /pay
  save: {{fee: json.fee}}
  expect: {{json: {{fee: 2.5}}, that: "json.fee == `2.5` && ceil(json.fee) == `3`"}}
after:
  - {{request: POST /pay, json: {NUMBERS}}}
  - {{request: "POST /pay/${{fee}}", query: {{n: 1.10}}, json: ["${{fee}}", "EUR ${{fee}}"]}}
  - {{request: POST /pay, form: {{n: 1.10}}}}
"""
SHOP_FILES = {"catalog.yml": HTTP, "shop.py": SHOP, "refusals/unpaid.yml": UNPAID}


@pytest.fixture(scope="module", params=["live", "recorded"])
def site(request, build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("digits")
    files = {f"catalog/{name}": text for name, text in SHOP_FILES.items()}
    files |= dict.fromkeys(["catalog/refusals/stale.yml", "catalog/topics/editing.md"])
    options = {}
    if request.param == "recorded":
        catalog = write(folder / "catalog", SHOP_FILES)
        assert refusals("verify", "--record", "--catalog", catalog).status == 0
        options = {"verify": False}
    site = build(folder, files, plugins=[{"refusals": options}])
    assert not site.failed, site.log
    return site


def test_the_server_gets_the_digits(site):
    after = json.loads(site.text("refusal/unpaid.json"))["examples"][0]["after"]
    received = [step["reply"]["json"]["got"] for step in after]
    assert received == [f"/pay {NUMBERS}", '/pay/2.50?n=1.10 [2.50, "EUR 2.50"]', "/pay n=1.10"]


def test_each_output_shows_the_digits(site):
    page = site.page("refusal/unpaid")
    reply = page.select_one(".rf-before .rf-reply").text
    assert '"fee": 2.50' in reply
    assert "0.123456789012345678901" in reply
    assert "[redacted]" in reply
    assert any(NUMBERS in curl.text for curl in page.select("[data-rf=curl]"))
    assert NUMBERS in site.text("refusal/unpaid.md")
    assert '"fee": 2.50' in site.text("refusal/unpaid.md")
    example = json.loads(site.text("refusal/unpaid.json"), parse_float=str, parse_int=str)["examples"][0]
    assert example["before"]["reply"]["json"]["fee"] == "2.50"
    assert example["after"][0]["json"] == NUMBERS.strip("[]").split(", ")


def test_a_script_sends_the_digits(site, tmp_path):
    (script,) = scripts_of(site, "refusal/unpaid")
    assert "jq 1.7 or later" in script.note
    port = free_port()
    with serving(write(tmp_path, {"shop.py": SHOP}) / "shop.py", port, port=port):
        assert NUMBERS in run_script(script, tmp_path, {"API_URL": f"http://127.0.0.1:{port}"})["Right call 1"]


def test_a_recording_that_has_the_digits_only_in_its_text_is_current_and_shows_them(make_catalog):
    folder = make_catalog(SHOP_FILES)
    refusals("verify", "--record", "--catalog", folder)
    path = folder / "replies/refusal/unpaid.json"
    recording = json.loads(path.read_text())
    refusal = recording["examples"][0]["replies"][0]
    del refusal["layout"]
    refusal["text"] = to_json(parse_json(path.read_text())["examples"][0]["replies"][0]["json"])
    path.write_text(json.dumps(recording))
    assert refusals("verify", "--strict", "--catalog", folder, "--format", "json").codes == []
    assert '"fee":2.50' in refusals("guide", "unpaid", "--catalog", folder).out


def test_a_diagnostic_shows_the_digits(make_catalog):
    entry = "title: T\ncalls: {request: POST /pay, json: {amount: 10.50}, expect: {status: 201}}"
    folder = make_catalog({"catalog.yml": HTTP, "shop.py": SHOP, "topics/t.yml": entry})
    ran = refusals("verify", "--catalog", folder)
    assert '{"amount": 10.50}' in ran.out + ran.err


@pytest.mark.parametrize(
    ("server", "say"),
    [
        ('command: "${python} ${catalog}/shop.py"', "Paid."),
        (f'{START}, url: "http://127.0.0.1:${{port}}/mcp"', '{"fee": 2.50}'),
    ],
    ids=["stdio", "http"],
)
def test_an_mcp_server_gets_and_gives_the_digits(make_catalog, server, say):
    topic = f"""
        title: T
        calls:
          - {{tool: pay, args: {{n: {NUMBERS}}}, expect: {{contains: "{NUMBERS.replace(" ", "")}"}}}}
          - {{tool: pay, args: {{say: '{say}'}}, save: {{fee: json.fee}}}}
          - {{tool: pay, args: {{fee: "${{fee}}"}}, expect: {{contains: '"fee":2.50'}}}}
    """
    settings = f"executors: {{shop: {{uses: mcp, {server}}}}}"
    folder = make_catalog({"catalog.yml": settings, "shop.py": SHOP, "topics/t.yml": topic})
    ran = refusals("verify", "--catalog", folder)
    assert ran.status == 0, ran.out + ran.err


def test_a_python_tool_gets_a_float(make_catalog):
    files = {
        "tool.py": "def pay(amount): return type(amount) is float and amount == 10.5",
        "topics/t.yml": "title: T\ncalls: {tool: pay, args: [10.50], expect: {json: true}}",
    }
    assert verify_target(make_catalog, files, ", timeout: 10.50")["diagnostics"] == []


def test_a_custom_executor_gets_floats_and_may_return_the_digits(make_catalog):
    executor = """
        from dataclasses import dataclass
        from refusals.executors import Executor, Reply

        class Till(Executor):
            @dataclass
            class Settings:
                rate: float | str

            def call(self, call):
                is_plain = type(call.args["amount"]) is type(self.settings.rate) is float
                return Reply("ok", text=str(is_plain), json=call.args)
    """
    files = {
        "catalog.yml": 'executors: {till: {uses: "digits_till:Till", rate: 1.10}}',
        "digits_till.py": executor,
        "topics/t.yml": "title: T\ncalls: {tool: pay, args: {amount: 10.50}, expect: {contains: 'True'}}",
    }
    assert refusals("verify", "--catalog", make_catalog(files), "--format", "json").codes == []


def test_new_drafts_the_digits(make_catalog):
    folder = make_catalog({"catalog.yml": HTTP, "shop.py": SHOP})
    after = "POST /pay amount=10.50 limits=[1e3,1e-07]"
    ran = refusals("new", "unpaid", "--catalog", folder, "--before", "GET /pay v=1.10", "--after", after)
    assert ran.status == 0, ran.out + ran.err
    draft = (folder / "refusals/unpaid.yml").read_text()
    assert "{v: 1.10}" in draft
    assert "{amount: 10.50, limits: [1e3, 1e-07]}" in draft


def test_a_har_import_drafts_the_digits(make_catalog, tmp_path):
    folder = make_catalog({"catalog.yml": HTTP, "shop.py": SHOP})
    items = [har_item("POST /pay", 402, {"message": "Pay first."}), har_item("POST /pay", body='{"amount": 10.50}')]
    write(tmp_path, {"shop.har": har_text(items)})
    ran = refusals("import", tmp_path / "shop.har", "--catalog", folder)
    (draft,) = folder.glob("refusals/*")
    assert "{amount: 10.50}" in draft.read_text(), ran.out + ran.err


DIGITS = st.from_regex(r"(-?[1-9][0-9]{0,25}|0|-0(?=\.))(\.[0-9]{1,25})?([eE][-+]?[0-9]{1,2})?", fullmatch=True)
# Several spellings of one value, and strings that look like numbers, must not take each other's place.
SPELLINGS = st.sampled_from(["1.5", "1.50", "15e-1", '"1.5"', r'"\" 1.5 \\"', "true", "null", "1"])
JSON_TEXT = st.recursive(
    DIGITS | SPELLINGS,
    lambda inner: (
        st.lists(inner, max_size=4).map(lambda items: "[" + ", ".join(items) + "]")
        | st.tuples(inner, inner).map('{{"1.5": {0[0]}, "a": {0[1]}}}'.format)
    ),
    max_leaves=8,
)


@given(JSON_TEXT)
def test_any_json_keeps_its_digits_and_its_value(text):
    data = parse_json(text)
    assert to_json(data) == text
    assert to_json(pickle.loads(pickle.dumps(data))) == text
    assert to_json(to_data(compose(to_yaml([data]), "")[0])) == f"[{text}]"
    # A digest is made from this.
    assert json.dumps(data) == json.dumps(json.loads(text))
