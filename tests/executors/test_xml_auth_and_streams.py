"""XML replies, signed requests and event streams, against one small server."""

import json
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from kit import free_port, need, refusals, run, serving, write
from refusals.util.xml_values import parse_xml

pytestmark = pytest.mark.slow

SERVER = r"""
import hashlib, hmac, itertools, sys, time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DOCUMENTS = {
    "/list": '<s:List xmlns:s="urn:s" n="2"><Key>a</Key><Key>b</Key><Password>Tr0ub4dor-3x</Password></s:List>',
    "/a": "<Done/>",
    "/entities": '<!DOCTYPE a [<!ENTITY b "bb"><!ENTITY c "&b;&b;">]><Error>&c;</Error>',
    "/deep": "<a>" * 500 + "</a>" * 500,
    "/wide": "<a>" + "<b/>" * 200_000 + "</a>",
}
MISSING = '<?xml version="1.0"?>\n<Error><Code>NoSuchKey</Code><Message>That key isn&apos;t here.</Message></Error>'


class Handler(BaseHTTPRequestHandler):
    def answer(self, status, text, kind="application/xml", **headers):
        self.send_response(status)
        for name, value in {"Content-Type": kind, **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def do_GET(self):
        if not self.path.startswith("/events"):
            return self.answer(200 if self.path in DOCUMENTS else 404, DOCUMENTS.get(self.path, MISSING))
        self.answer(200, ": hello\n\n", "text/event-stream")
        for number in range(4) if "ends" in self.path else itertools.count():
            self.wfile.write(b": ping\n\n" if "silent" in self.path else b"data: %d\r\n\r\n" % number)
            time.sleep(0.02)

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.answer(200, 'data: {"data": {}}\n\ndata: {"errors": [{"message": "Gone."}]}\n\n', "text/event-stream")

    def do_PUT(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        sent = self.headers.get("Authorization", "")
        if sent != "HMAC Signature=" + hmac.new(b"k-for-the-docs", b"n1" + body, hashlib.sha256).hexdigest():
            return self.answer(401, "<Error><Code>Unsigned</Code></Error>", Nonce="n1")
        self.answer(200, f"<Echo>{sent.partition('=')[2]}</Echo>")


ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"""
SIGNING = """
import hashlib, hmac, os
import httpx

class Signed(httpx.Auth):
    def auth_flow(self, request):
        challenge = yield request
        message = challenge.headers["nonce"].encode() + request.content
        signature = hmac.new(os.environ["SIGNING_KEY"].encode(), message, hashlib.sha256).hexdigest()
        request.headers["Authorization"] = f"HMAC Signature={signature}"
        yield request
"""
UNSIGNED = """
    title: Unsigned
    before: {request: PUT /a, body: é, headers: {Authorization: null}}
    after: {request: PUT /a, body: é, expect: {that: xml.Echo}}
"""
CODES = "code_at: xml.Error.Code, message_at: xml.Error.Message"


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    port = free_port()
    with serving(write(tmp_path_factory.mktemp("xml"), {"server.py": SERVER}) / "server.py", port, port=port):
        yield f"http://127.0.0.1:{port}"


@pytest.fixture
def catalog(make_catalog, url):
    def make(keys, files):
        settings = f"base_url: https://example.org/\nexecutors: {{api: {{uses: http, url: '{url}', {keys}}}}}"
        return make_catalog({"catalog.yml": settings, "signing.py": SIGNING, **files})

    return make


def errors_of(folder):
    found = refusals("verify", "--catalog", folder, "--format", "json").json["diagnostics"]
    return {Path(each["file"]).stem: each["message"] for each in found if each["severity"] == "error"}


def site_of(folder):
    """The text of each recording, and of each file of the site that is made from them."""
    ran = refusals("verify", "--record", "--catalog", folder)
    assert ran.status == 0, ran
    assert refusals("export", folder.parent / "site", "--no-verify", "--catalog", folder).status == 0
    paths = [*(folder.parent / "site").rglob("*.*"), *(folder / "replies").rglob("*.*")]
    return {path: path.read_text("utf-8") for path in paths}


def test_xml_is_read_by_expressions_and_by_the_script(catalog, url):
    need("jq")
    entry = """
        title: No such key
        message: That key isn't here.
        contains: isn't
        before: {request: GET /c}
        after:
          - {request: GET /list, save: {key: 'xml.List.Key[0]'}, expect: {that: xml.List."@n" == '2'}}
          - {request: "GET /${key}"}
    """
    site = site_of(catalog(CODES, {"refusals/NoSuchKey.yml": entry}))
    assert "Tr0ub4dor" not in "".join(site.values())
    (script,) = (path for path in site if path.suffix == ".sh")
    ran = run("sh", script, env={"API_URL": url})
    assert (ran.status, "<Done/>" in ran.out) == (0, True), ran


def test_hostile_xml_is_an_error_only_where_it_is_read(catalog):
    files = {
        f"topics/{name}.yml": f"title: T\ncalls: {{request: GET /{name}, expect: {{that: '!(xml.Error)'}}}}"
        for name in ("entities", "deep", "wide")
    }
    files["topics/download.yml"] = "title: T\ncalls: {request: GET /entities}"
    errors = errors_of(catalog(CODES, files))
    assert {name: text.removeprefix("`calls` is broken: its XML ") for name, text in errors.items()} == {
        "entities": "has a DOCTYPE with declarations, such as entities, which are never expanded",
        "deep": "is nested more than 128 levels deep",
        "wide": "has more than 100,000 elements and attributes",
    }


@given(st.lists(st.text(st.characters(exclude_categories=("Cc", "Cs", "Cn"))), min_size=2))
def test_any_text_comes_back_from_xml(texts):
    items = "".join(f"<x:i>{escape(text)}</x:i>" for text in texts)
    expected = {"@b": texts[0], "i": [text.strip() for text in texts]}
    assert parse_xml(f"<a b={quoteattr(texts[0])}>{items}</a>") == {"a": expected}


def test_new_quotes_the_message_of_an_xml_error_and_says_where_it_is(catalog):
    folder = catalog("timeout: 5", {})
    ran = refusals("new", "NoSuchKey", "--catalog", folder, "--before", "GET /c", "--after", "GET /a")
    entry = yaml.safe_load((folder / "refusals/NoSuchKey.yml").read_text())
    assert "message" not in entry
    assert entry["contains"] == "That key isn't here."
    assert "`code_at: xml.Error.Code`" in ran.out + ran.err
    assert "`message_at: xml.Error.Message`" in ran.out + ran.err


def test_a_signed_call_is_marked_and_its_signature_is_nowhere(catalog):
    keys = "auth: 'signing:Signed', env: {SIGNING_KEY: k-for-the-docs}, code_at: xml.Error.Code"
    site = site_of(catalog(keys, {"refusals/Unsigned.yml": UNSIGNED}))
    everything = "".join(site.values())
    assert "<Echo>[redacted]</Echo>" in everything
    assert "Signature=" not in everything
    assert "This call must be signed." in everything
    assert "Right call, which must be signed" in everything
    assert "Wrong call, which must be signed" not in everything
    (document,) = (json.loads(text) for path, text in site.items() if path.match("static/refusal/Unsigned.json"))
    (example,) = document["examples"]
    assert (example["script"], example["after"][0]["sent"]["signed"]) == (None, True)


@pytest.mark.parametrize(
    ("auth", "words"),
    [("signing:Signed", "`auth` failed: it raised KeyError: 'SIGNING_KEY'"), ("os:getcwd", "is not an httpx.Auth")],
)
def test_an_auth_that_fails_is_reported(catalog, auth, words):
    folder = catalog(f"auth: '{auth}', code_at: xml.Error.Code", {"refusals/Unsigned.yml": UNSIGNED})
    assert words in "".join(errors_of(folder).values())


def test_an_open_stream_keeps_its_first_events_and_one_that_ends_keeps_all(catalog):
    entry = "title: T\ncalls: [{request: GET /events, expect: {contains: 'data: 1'}}, {request: GET /events/ends}]"
    site = site_of(catalog("timeout: 10", {"topics/t.yml": entry}))
    (document,) = (json.loads(text) for path, text in site.items() if path.match("static/topic/t.json"))
    assert [call["reply"]["text"].count("data:") for call in document["examples"][0]["calls"]] == [2, 4]
    assert "the first events of an open stream" in "".join(site.values())
    assert "--max-time" in "".join(site.values())


def test_an_open_stream_still_fails_a_check(catalog):
    files = {
        "topics/late.yml": "title: T\ncalls: {request: GET /events, expect: {lacks: 'data: 3'}}",
        "topics/subscription.yml": "title: T\ncalls: {graphql: 'subscription { a }'}",
        "topics/silent.yml": "title: T\ncalls: {request: GET /events/silent}",
    }
    assert errors_of(catalog("timeout: 1.5", files)) == {
        "late": "`expect` does not hold: the reply contains text that it should not",
        "subscription": "a step of `calls` is refused",
        "silent": "`calls` is broken: it opened an event stream, and sent no event within 1.5 seconds",
    }
