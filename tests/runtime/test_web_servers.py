"""`Catalog.install` in each web framework, as a real client of a running server sees it."""

import contextlib
import threading

import httpx
import pytest
import uvicorn
from fastapi import FastAPI
from flask import Flask
from starlette.applications import Starlette
from starlette.testclient import TestClient
from werkzeug.serving import make_server

from kit import ROOT, free_port, serving, wait_for
from runtime.web_apps.shared import SECRET, busy, catalog, invalid_in
from runtime.web_apps.starlette_and_flask import flask_app, starlette_app

pytestmark = pytest.mark.slow

JSON = {"Content-Type": "application/json"}


@contextlib.contextmanager
def uvicorn_serving(app, port):
    server = uvicorn.Server(uvicorn.Config(app, port=port, log_config=None))
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    wait_for(lambda: server.started, "uvicorn")
    yield
    server.should_exit = True
    thread.join()


@contextlib.contextmanager
def werkzeug_serving(app, port):
    server = make_server("127.0.0.1", port, app)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield
    server.shutdown()
    server.server_close()


@pytest.fixture(scope="module")
def clients(tmp_path_factory):
    ports = {name: free_port() for name in ("starlette", "fastapi", "flask", "django-wsgi", "django-asgi")}
    # Django's settings are global, so it gets a process of its own.
    folder = tmp_path_factory.mktemp("django")
    django = ["-m", "runtime.web_apps.django_project", folder, ports["django-wsgi"], ports["django-asgi"]]
    with contextlib.ExitStack() as stack:
        stack.enter_context(uvicorn_serving(starlette_app(Starlette), ports["starlette"]))
        stack.enter_context(uvicorn_serving(starlette_app(FastAPI), ports["fastapi"]))
        stack.enter_context(werkzeug_serving(flask_app(), ports["flask"]))
        stack.enter_context(serving(*django, port=ports["django-asgi"], cwd=ROOT / "tests"))
        # A server closes the connection after a crash.
        options = {"headers": {"Connection": "close"}, "trust_env": False, "timeout": 60}
        yield {
            name: stack.enter_context(httpx.Client(base_url=f"http://127.0.0.1:{port}", **options))
            for name, port in ports.items()
        }


@pytest.fixture(params=["starlette", "fastapi", "flask", "django-wsgi", "django-asgi"])
def client(clients, request):
    return clients[request.param]


@pytest.fixture(params=["django-wsgi", "django-asgi"])
def django(clients, request):
    return clients[request.param]


def assert_is_busy(response):
    assert (response.status_code, response.json()) == (503, busy().problem())
    assert response.headers["content-type"] == "application/problem+json"
    assert response.headers["retry-after"] == "30"
    assert response.headers["link"] == '</guide/refusal.busy>; rel="help"'


@pytest.mark.parametrize("path", ["/view", "/nested", "/hook"])
def test_the_whole_refusal_arrives(client, path):
    response = client.get(path, headers={"Origin": "https://a.example"})
    assert_is_busy(response)
    assert response.headers["access-control-allow-origin"] == "*"


def test_a_crash_and_an_unknown_path_stay_as_they_were(client):
    crash = client.get("/crash")
    assert (crash.status_code, "private words" in crash.text) == (500, False)
    assert client.post("/other-json").status_code == 500
    assert client.get("/guidebook").status_code == 404


def test_the_guide(client):
    assert client.get("/guide/refusal.busy").text == catalog.guide("busy")
    assert client.get("/guide?id=busy&id=bad_arguments").text == catalog.guide(["busy", "bad_arguments"])
    assert client.get("/guide").text == client.get("/guide/").text == catalog.guide()
    as_json = client.get("/guide/busy", headers={"Accept": "application/json"})
    assert (as_json.json()["text"], "Accept" in as_json.headers["vary"]) == (catalog.guide("busy"), True)
    assert client.get("/guide/bussy").json()["nearest"] == ["refusal.busy"]
    assert client.post("/guide").status_code == 405


def test_a_view_that_declares_nothing(client):
    assert client.post("/echo?name=a&other=b", json={"any": 1}).json() == ["a", {"any": 1}]
    missing = client.post("/echo", json={})
    assert invalid_in(missing) == {"name": "is required"}
    assert (missing.json()["legal"], missing.json()["detail"]) == (None, "Wrong: name. Legal: (not listed).")
    malformed = client.post("/echo?name=a", content=f'{{"a": {SECRET}', headers=JSON)
    assert invalid_in(malformed) == {"(all)": "the body is not valid JSON"}
    assert invalid_in(client.post("/echo?name=a", headers=JSON)) == invalid_in(malformed)


def test_without_invalid_the_framework_answers():
    assert flask_app(invalid=None).test_client().post("/echo").status_code == 400
    assert TestClient(starlette_app(invalid=None), raise_server_exceptions=False).post("/echo").status_code == 500


def test_flask_wants_a_content_type_and_keeps_its_own_aborts(clients):
    assert "Content-Type" in invalid_in(clients["flask"].post("/echo?name=a", content="{}"))["(all)"]
    assert clients["flask"].get("/abort").status_code == 400


def test_the_link_starts_at_the_script_root(clients):
    link = '</v1/guide/refusal.busy>; rel="help"'
    assert flask_app().test_client().get("/view", base_url="http://localhost/v1").headers["link"] == link
    assert clients["django-wsgi"].get("/loaded-again?root").json() == {"link": link}


def test_the_guide_never_hides_a_route(clients):
    app = Flask("own")
    app.get("/guide/")(lambda: "ours")
    with pytest.raises(ValueError, match="already has a route at /guide"):
        catalog.install(app)
    catalog.install(app, guide_path=None)
    assert app.test_client().get("/guide/").text == "ours"
    assert "already has a route at /guide" in clients["django-wsgi"].get("/loaded-again?clash").json()["error"]


def test_the_guide_is_behind_djangos_login(clients):
    assert clients["django-wsgi"].get("/loaded-again?login").json() == {"location": "/state?next=/guide/busy"}


def test_django_rolls_back_and_mails_nobody(django):
    before = django.get("/state").json()
    for path in ("/view", "/nested", "/hook", "/drf-view", "/drf-permission"):
        assert_is_busy(django.get(path))
    assert_is_busy(django.post("/sign-up", json={"password": "a"}))
    assert django.get("/state").json() == before
    django.get("/crash")
    assert django.get("/state").json()["mails"] == before["mails"] + 1


def test_the_errors_of_a_django_form(django):
    assert invalid_in(django.post("/order", data={"size": SECRET})) == {
        "size": "Select a valid choice. … is not one of the available choices.",
        "count": "This field is required.",
    }


def test_rest_framework_without_invalid_or_guide(clients):
    assert clients["django-wsgi"].get("/loaded-again").json()["statuses"] == [200, 400, 404, 503]


def test_a_serializer_reports_every_fault(django):
    body = {
        "titel": SECRET,
        "lines": [{"size": "s"}, {"size": SECRET, "x": 1}],
        "by_shop": {"a": {"size": "s", "y": 1}},
    }
    response = django.post("/basket", json=body)
    assert invalid_in(response) == {
        "titel": "is not a known argument; did you mean title?",
        "title": "This field is required.",
        "lines[1].size": '"…" is not a valid choice.',
        "lines[1].x": "is not a known argument; here there are size",
        "by_shop.a.y": "is not a known argument; here there are size",
    }
    assert response.json()["legal"] == ["title", "lines", "gift", "by_shop", "notes", "legacy", "tags"]


@pytest.mark.parametrize(
    ("url", "options", "names"),
    [
        ("/basket", {"json": [{"title": "a", "x": 1}, {}]}, {"[0].x", "[1].title"}),
        ("/basket", {"data": {"title": "a", "x": SECRET}}, {"x"}),
        ("/basket", {"data": {"title": "a", "gift.size": "s", "gift.x": "1"}}, {"gift.x"}),
        ("/basket", {"data": {"title": "a", "lines[0]size": "s", "lines[0]x": "1"}}, {"lines[0].x"}),
        ("/basket", {"data": {"title": "a", "gift": '{"size": "s"}', "lines": "[{}]"}}, {"gift", "lines"}),
        ("/basket", {"data": {f'{{"title": "{SECRET}"}}': ""}}, {"(all)", "title"}),
        ("/basket", {"content": "{" + SECRET, "headers": JSON}, {"(all)"}),
        ("/basket", {"json": SECRET}, {"(all)"}),
        ("/own/line", {"json": {"size": "s", "name": "a"}}, {"name"}),
        ("/groups", {"json": {"name": "dropped", "x": 1}}, {"x"}),
        ("/groups", {"json": {"name": "dropped", "permissions": [987654]}}, {"permissions"}),
        ("/groups?dry_run=1", {"json": {"name": "dropped"}}, {"dry_run"}),
        ("/groups?dry_run=1", {"json": {"x": 1}}, {"dry_run", "x", "name"}),
    ],
)
def test_rest_framework_refuses_and_writes_nothing(django, url, options, names):
    response = django.post(url, **options)
    assert set(invalid_in(response)) == names
    assert "987654" not in response.text
    assert "dropped" not in django.get("/state").json()["groups"]


def test_a_generic_view_declares_its_query(django):
    response = django.get("/groups?serach=a")
    assert invalid_in(response) == {"serach": "is not a known argument; did you mean search?"}
    assert response.json()["legal"] == ["page", "search", "id_min", "id_max"]
    assert set(invalid_in(django.get(f"/groups?id_min={SECRET}"))) == {"id"}
    assert django.get("/private?x=1").status_code == 403
    assert django.post("/groups/1?x=1").status_code == 405


@pytest.mark.parametrize(
    ("method", "url", "options"),
    [
        ("GET", "/groups?search=a&page=1&id_min=1&format=json", {}),
        ("GET", "/own?called=a", {}),
        ("GET", "/keyed?key=a", {}),
        ("POST", "/basket?anything=1", {"json": {"id": 1, "title": "a", "notes": {"b": 1}, "legacy": {"old": 1}}}),
        ("POST", "/basket", {"data": {"title": "a", "tags[0]": "b", "csrfmiddlewaretoken": "c"}}),
        ("POST", "/basket", {"data": {"title": "a", "gift.size": "s", "lines[0]size": "s", "notes": '{"a": 1}'}}),
        ("POST", "/own/line", {"json": {"size": "s"}}),
        ("POST", "/sign-up", {"json": {"password": "a", "again": "a"}}),
        ("POST", "/upload?size=s&x=1", {"content": "{ no JSON", "headers": JSON}),
    ],
)
def test_rest_framework_accepts_what_is_read(django, method, url, options):
    response = django.request(method, url, **options)
    assert response.status_code == 200, response.text


def test_a_serializers_data_with_an_error_status_is_left_alone(django):
    response = django.get("/conflict")
    assert (response.status_code, response.json()) == (409, {"size": "s"})


def test_what_was_read_can_be_sent_back(clients):
    django = clients["django-asgi"]
    group = django.post("/groups", json={"name": "editors"}).json()
    assert django.put(f"/groups/{group['id']}", json=group).json() == group
    assert set(invalid_in(django.put(f"/groups/{group['id']}?x=1", json=group))) == {"x"}
