"""`new` and `probe` on a server whose jobs end after their 202, with fixtures and an example's own wording."""

import json
import socket
import time

import pytest
import yaml

from kit import refusals

pytestmark = pytest.mark.slow

API = """
    import json

    jobs, shelves = [], []

    def add_book(body):
        if not shelves:
            return {"code": "no_shelf", "detail": "Make a shelf first."}
        if "title" not in body:
            return {"code": "bad_book", "detail": "A book needs a title."}
        if not isinstance(body["title"], str):
            return {"code": "bad_book", "detail": "Titles are text."}
        if not body["title"]:
            return {"code": "blank", "detail": "Nothing was written there."}
        return {"book": body}

    def app(environ, start_response):
        status, body, headers = 200, {"ready": True}, []
        path = environ["PATH_INFO"]
        if path == "/shelves":
            shelves.append(1)
        elif path == "/books" and environ["REQUEST_METHOD"] == "POST":
            jobs.append(add_book(json.loads(environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"])))))
            status, headers = 202, [("Location", f"http://{environ['HTTP_HOST']}/jobs/{len(jobs) - 1}")]
        elif path.startswith("/jobs/"):
            body = jobs[int(path[6:])]
        elif environ["QUERY_STRING"] or path == "/books":
            start_response("405 No", [("Allow", "POST")])
            return []
        start_response(f"{status} Status", headers)
        return [json.dumps(body).encode()]
"""
POLL = {
    "when": "status == `202`",
    "save": {"location": "headers.location"},
    "step": {"request": "GET ${location}", "until": "json.code || json.book"},
}
EXECUTOR = {
    "uses": "http",
    "disposable": True,
    "app": "api:app",
    "poll": POLL,
    "refused_if": "json.code",
    "code_at": "json.code",
}
ADD = {"request": "POST /books", "json": {"title": "Emma"}}


@pytest.fixture
def catalog(make_catalog):
    def make(files=None, shelf=None, **keys):
        fixtures = {"shelf": {"setup": shelf or {"request": "POST /shelves"}}}
        settings = {"executors": {"api": EXECUTOR | keys}, "fixtures": fixtures}
        entries = {name: json.dumps(entry) for name, entry in (files or {}).items()}
        return make_catalog({"catalog.yml": json.dumps(settings), "api.py": API, **entries})

    return make


def new(folder, *arguments):
    ran = refusals("new", "entry", "--catalog", folder, "--dry-run", *arguments)
    assert ran.status == 0, ran.out + ran.err
    return yaml.safe_load(ran.out)


def test_new_drafts_a_failed_job_from_a_fixture(catalog):
    draft = new(catalog(), "--given", "shelf", "--before", "POST /books year=1815", "--after", json.dumps(ADD))
    assert (draft["code"], draft["status"], draft["message"]) == ("bad_book", 202, "A book needs a title.")
    assert draft["given"] == ["shelf"]


def test_new_drafts_the_headers_of_an_empty_reply(catalog):
    draft = new(catalog(), "--before", "GET /books", "--after", "{request: GET /status, until: json.ready}")
    assert (draft["headers"], draft["after"]["until"]) == ({"Allow": "POST"}, "json.ready")


def test_new_takes_a_step_that_starts_with_its_role(catalog):
    before = "as: guest\nrequest: GET /books"
    assert new(catalog(roles={"guest": {}}), "--before", before, "--after", "GET /status")["before"]["as"] == "guest"


def test_new_names_the_fixtures(catalog):
    ran = refusals("new", "a", "--catalog", catalog(), "--given", "shelv", "--before", "GET /a", "--after", "GET /b")
    assert ran.status != 0
    assert 'did you mean "shelf"' in ran.out + ran.err


def test_probe_follows_jobs_and_knows_each_examples_wording(catalog):
    examples = [
        {"before": ADD | {"json": {}}, "after": ADD},
        {"message": "Titles are text.", "before": ADD | {"json": {"title": 1}}, "after": ADD},
    ]
    entry = {"title": "T", "given": "shelf", "message": "A book needs a title.", "examples": examples}
    folder = catalog({"refusals/bad_book.yml": entry})
    # The server does not expect malformed JSON.
    ran = refusals("probe", "--catalog", folder, "--write", "--format", "json")
    assert ran.codes == ["undocumented_refusal", "call_broken"]
    assert yaml.safe_load((folder / "refusals/blank.yml").read_text())["given"] == ["shelf"]


def test_a_changed_call_does_not_wait_and_headers_describe_its_reply(catalog):
    after = {"request": "GET /status", "until": "json.ready"}
    entry = {"title": "T", "code": None, "headers": {"Allow": "POST"}, "before": {"request": "GET /books"}}
    folder = catalog({"refusals/method.yml": entry | {"after": after}}, timeout=60)
    started = time.monotonic()
    assert refusals("probe", "--catalog", folder, "--format", "json").codes == []
    assert time.monotonic() - started < 60


@pytest.mark.parametrize("key", ["shelf", "poll"])
def test_another_server_in_a_fixture_or_a_poll_is_not_probed(catalog, key):
    with socket.create_server(("127.0.0.1", 0)) as other:
        step = {"request": f"GET http://127.0.0.1:{other.getsockname()[1]}/shelves"}
        values = {"shelf": step, "poll": POLL | {"step": POLL["step"] | step}}
        folder = catalog({"topics/t.yml": {"title": "T", "given": "shelf", "calls": ADD}}, **{key: values[key]})
        assert refusals("probe", "--catalog", folder, "--format", "json").codes == ["external_server"]
