"""`new` and `probe --write` on replies with unusual types, on redirects and on crashes."""

import pytest

from kit import refusals, write

pytestmark = pytest.mark.slow

APP = """
import json, traceback, uuid

def reply_to(case):
    ours = "https://x.example/problems"
    if case == "fine":
        return 200, {}
    if case == "login":
        return 302, "Please log in first."
    if case == "moved":
        return 307, None
    if case == "crash":
        try:
            {}["tab"]
        except KeyError:
            return 503, traceback.format_exc()
    bodies = {
        "relative": {"type": "/problems/relative"},
        "blank": {"type": "about:blank", "error": {"type": "urn:inner", "code": "inner"}},
        "two": {"type": "urn:outer", "code": "urn:code"},
        "varying": {"type": f"urn:uuid:{uuid.uuid4()}", "code": "varying"},
        "": {"type": ours, "code": "empty", "detail": "Give a case."},
    }
    return 400, {"detail": "That is not allowed here."} | bodies.get(case, {"type": ours, "code": "unknown"})

def app(environ, start_response):
    status, body = reply_to(environ["QUERY_STRING"].partition("case=")[2].partition("&")[0])
    start_response(f"{status} X", [("Content-Type", "application/problem+json"), ("Location", "/login")])
    if body is None:
        return [b""]
    return [(body if isinstance(body, str) else json.dumps(body)).encode()]
"""
SCRIPT = """
import sys
if not sys.argv[1:]:
    raise KeyError("tab")
"""
SETTINGS = """
base_url: https://x.example/
executor: api
executors:
  api: {uses: http, app: "service:app", disposable: true}
  shell: {uses: cli}
"""


@pytest.fixture
def folder(make_catalog):
    return make_catalog({"catalog.yml": SETTINGS, "service.py": APP, "script.py": SCRIPT})


def new(folder, case):
    return refusals("new", "x", "--catalog", folder, "--before", f"GET /?case={case}", "--after", "GET /?case=fine")


@pytest.mark.parametrize(
    ("case", "type_uri"), [("relative", "/problems/relative"), ("blank", None), ("two", "urn:outer"), ("varying", None)]
)
def test_the_drafts_type_is_true(folder, entries, case, type_uri):
    ran = new(folder, case)
    assert ran.status == 0, ran.err
    assert entries(folder)["x"].type_uri == type_uri


def test_a_redirect_is_drafted_with_a_caution(folder, entries):
    # With no words, only the address tells one redirect from another.
    ran = new(folder, "moved")
    assert ran.status == 0, ran.err
    assert (entries(folder)["x"].status, entries(folder)["x"].headers) == (307, {"Location": "/login"})
    assert "redirect" in ran.err


def test_a_word_of_a_header_that_varies_becomes_a_placeholder(folder, entries):
    write(folder, {"service.py": APP.replace('"/login"', '"/login?state=" + __import__("uuid").uuid4().hex')})
    assert new(folder, "moved").status == 0
    assert entries(folder)["x"].headers == {"Location": "/login?state={value}"}


def test_a_crash_is_not_drafted(folder):
    script = "${python} ${catalog}/script.py"
    command = refusals(
        "new", "x", "--catalog", folder, "--executor", "shell", "--before", script, "--after", f"{script} a"
    )
    for ran in (command, new(folder, "crash")):
        assert ran.status == 1
        assert "error[call_broken]" in ran.err
    assert "To document the crash" in command.err


def test_probe_writes_a_catalog_that_verifies_when_codes_share_a_type(folder, entries):
    write(folder, {"topics/t.yml": "title: T\ncalls: [{request: GET /, query: {case: fine}}]"})
    refusals("probe", "--write", "--catalog", folder)
    assert {entry.type_uri for entry in entries(folder).values()} == {"https://x.example/problems", None}
    assert refusals("verify", "--catalog", folder).status == 0
