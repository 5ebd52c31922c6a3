"""A variable in a request line reaches the server whole, and a page shows the line that was sent."""

import json
from urllib.parse import parse_qsl, unquote, urlsplit

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fixtures.scripts import run_script, scripts_of
from har_files import entries, har_item, har_text
from kit import free_port, need, refusals, run, serving, write
from refusals.catalog import variables
from refusals.model.calls import Call
from refusals.render.curl import ENCODE_FILTER
from refusals.util.urls import percent_encoded

# Answers with the target as it arrived. POST gives out values, and /rooms/none is refused.
ROOMS = """
import json, sys
from http.server import BaseHTTPRequestHandler, HTTPServer

class Rooms(BaseHTTPRequestHandler):
    def answer(self, status, data):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(data).encode())

    def do_POST(self):
        values = {"id": "é/room #1?50%", "cursor": "a+b&c==", "next": "/rooms/a%20b?page=2"}
        self.answer(200, values | {"token": "Zq81+Hx27/Lm40=="})

    def do_GET(self):
        if self.path == "/rooms/none":
            return self.answer(404, {"message": "No such room."})
        if "token=" in self.path:
            return self.answer(200 if self.path.endswith("=Zq81%2BHx27/Lm40%3D%3D") else 403, {"open": True})
        self.answer(200, {"target": self.path})

HTTPServer(("127.0.0.1", int(sys.argv[1])), Rooms).serve_forever()
"""
SETTINGS = """
executors:
  api:
    uses: http
    start: ${python} ${catalog}/rooms.py ${port}
    url: http://127.0.0.1:${port}
    disposable: true
"""
TOPIC = """
title: Rooms
setup: {request: POST /rooms, save: {id: json.id, cursor: json.cursor, next: json.next, token: json.token}}
calls:
  - request: GET /rooms/${id}?cursor=${cursor}
  - request: GET ${next}&cursor=${cursor}
  - request: GET /floors/${env.FLOOR}
  - request: GET /safe?token=${token}
"""
FILES = {"catalog.yml": SETTINGS, "rooms.py": ROOMS, "topics/rooms.yml": TOPIC}
ENV = {"FLOOR": "#2 é"}
TARGETS = [
    "/rooms/%C3%A9/room%20%231%3F50%25?cursor=a%2Bb%26c%3D%3D",
    "/rooms/a%20b?page=2&cursor=a%2Bb%26c%3D%3D",
    "/floors/%232%20%C3%A9",
]


@pytest.fixture(scope="module", params=["live", "recorded"])
def site(request, build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rooms")
    files = {f"catalog/{name}": text for name, text in FILES.items()}
    files |= dict.fromkeys(["catalog/refusals/stale.yml", "catalog/topics/editing.md"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FLOOR", ENV["FLOOR"])
        if request.param == "recorded":
            assert refusals("verify", "--record", "--catalog", write(folder / "catalog", FILES)).status == 0
        site = build(folder, files, plugins=[{"refusals": {"verify": request.param == "live"}}])
    assert not site.failed, site.log
    return site


@pytest.fixture
def readers_variables(tmp_path):
    port = free_port()
    with serving(write(tmp_path, {"rooms.py": ROOMS}) / "rooms.py", port, port=port):
        yield ENV | {"API_URL": f"http://127.0.0.1:{port}", "no_proxy": "*"}


def test_the_page_shows_the_targets_that_arrived(site):
    calls = json.loads(site.text("topic/rooms.json"))["examples"][0]["calls"]
    assert [call["reply"]["json"]["target"] for call in calls[:2]] == TARGETS[:2]
    for target in TARGETS[:2]:
        assert f"GET {target}" in site.page("topic/rooms").text
        assert f"GET {target}" in site.text("topic/rooms.md")
    assert site.files_with("Zq81") == []


def test_a_curl_line_sends_the_same_target(site, readers_variables):
    need("curl")
    need("jq")
    lines = [code.text for code in site.page("topic/rooms").select("[data-rf=curl]")][1:]
    env = readers_variables | {"token": "Zq81+Hx27/Lm40=="}
    *echoes, safe = [run("sh", "-c", line, env=env).out for line in lines]
    assert [json.loads(echo.rpartition("\n\n")[2])["target"] for echo in echoes] == TARGETS
    assert "200 OK" in safe


def test_a_script_sends_the_same_target(site, readers_variables, tmp_path):
    (script,) = scripts_of(site, "topic/rooms")
    output = run_script(script, tmp_path, readers_variables)
    for number, target in enumerate(TARGETS, 1):
        assert f'"{target}"' in output[f"Call {number}"]


def test_a_diagnostic_shows_the_target_that_was_sent(make_catalog):
    topic = 'title: T\ncalls: {request: "GET /floors/${env.FLOOR}", expect: {status: 201}}'
    ran = refusals("verify", "--catalog", make_catalog(FILES | {"topics/rooms.yml": topic}), env=ENV)
    assert f"GET {TARGETS[2]}" in ran.out


def test_a_variable_with_no_recorded_value_is_not_taken_for_a_secret(make_catalog):
    topic = TOPIC.replace("token=${token}", "token=${env.SAFE_TOKEN}")
    folder = make_catalog(FILES | {"topics/rooms.yml": topic})
    refusals("verify", "--record", "--catalog", folder, env=ENV | {"SAFE_TOKEN": "Zq81+Hx27/Lm40=="})
    assert "GET /safe?token=${env.SAFE_TOKEN}" in refusals("guide", "topic.rooms", "--catalog", folder).out


def test_a_draft_of_probe_keeps_the_call_as_it_was_sent(make_catalog):
    server = """
        def app(environ, start):
            body = environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0))
            status, reply = "200 OK", b"{}"
            if environ["PATH_INFO"] != "/rooms/room #1":
                status, reply = "404 Not Found", b'{"message": "No such room.", "nearest": "room #1"}'
            elif b"10.50" not in body:
                status, reply = "422 Invalid", b'{"message": "The price has two decimal places."}'
            start(status, [("content-type", "application/json")])
            return [reply]
    """
    entry = """
        title: No such room
        code: null
        message: No such room.
        before: {request: PUT /rooms/none, json: {price: 10.50}, save: {nearest: json.nearest}}
        after: {request: "PUT /rooms/${nearest}", json: {price: 10.50}}
    """
    settings = "executors: {api: {uses: http, app: 'prices:app', disposable: true}}"
    folder = make_catalog({"catalog.yml": settings, "prices.py": server, "refusals/no_room.yml": entry})
    refusals("probe", "--write", "--catalog", folder)
    (draft,) = [path.read_text() for path in folder.glob("refusals/*") if path.stem != "no_room"]
    assert "after: {request: PUT /rooms/room%20%231, json: {price: 10.50}}" in draft


def test_an_imported_call_sends_a_saved_value_as_the_recorded_one_was(make_catalog, tmp_path):
    folder = make_catalog({"catalog.yml": SETTINGS, "rooms.py": ROOMS})
    items = [
        har_item("POST /rooms", reply={"id": "room#2026+b"}),
        har_item("GET /rooms/none", 404, {"message": "No such room."}),
        har_item("GET /rooms/room%232026%2Bb"),
    ]
    refusals("import", write(tmp_path, {"rooms.har": har_text(items)}) / "rooms.har", "--catalog", folder)
    (entry,) = entries(folder).values()
    assert entry["after"]["request"] == "GET /rooms/${id}"
    refusals("verify", "--record", "--catalog", folder)
    assert "/rooms/%C3%A9/room%20%231%3F50%25" in next(folder.glob("replies/*/*")).read_text()


@pytest.mark.parametrize(
    ("request_line", "sent"),
    [
        ("GET ${host}${next}", "GET a:1/b?c=%20"),
        ("GET http://${host}${next}", "GET http://a:1/b?c=%20"),
        ("GET http://${host}/go?to=${next}", "GET http://a:1/go?to=/b%3Fc%3D%2520"),
        ("GET ${host}/${next}/$${next}", "GET a:1//b%3Fc%3D%2520/${next}"),
    ],
)
def test_variables_that_start_the_target_or_stand_in_its_host_are_sent_as_they_are(request_line, sent):
    values = {"host": "a:1", "next": "/b?c=%20"}
    assert variables.fill_call(Call(request=request_line), values.get).request == sent


VALUE = st.text('#+?%&=;/:@, \t\n"\\${}[]~-é😀a0', max_size=10)


@given(VALUE)
def test_any_value_arrives_whole_and_is_shown_as_it_is_sent(value):
    line = "GET http://host/a${value}?q=${value}&last=1"
    sent = variables.fill_call(Call(request=line), lambda _: value).request
    url = urlsplit(str(httpx.URL(sent.removeprefix("GET "))))
    assert unquote(url.path) == f"/a{value}"
    assert parse_qsl(url.query, keep_blank_values=True) == [("q", value), ("last", "1")]
    assert variables.request_with_values(line, {"value": value}) == sent


@settings(max_examples=5)
@given(st.lists(VALUE, min_size=30, max_size=30))
def test_jq_encodes_as_we_do(values):
    ran = run(need("jq"), "-nc", "--argjson", "values", json.dumps(values), f"$values | map({ENCODE_FILTER})")
    assert ran.json == list(map(percent_encoded, values))
