"""`Catalog.install` on FastAPI and Starlette apps: problem details, and the guide's route."""

import asyncio

import pytest
from fastapi import Depends, FastAPI
from hypothesis import given
from hypothesis import strategies as st
from starlette.applications import Starlette
from starlette.middleware.cors import CORSMiddleware
from starlette.routing import Mount, Route
from starlette.testclient import TestClient

from refusals import Refused


@pytest.fixture(scope="module")
def client(acme):
    app = FastAPI()

    def stale():
        raise acme.refuse("stale_etag", id=7, current="v2")

    app.get("/endpoint")(stale)
    app.get("/dependency", dependencies=[Depends(stale)])(lambda: 1)

    @app.get("/tasks")
    async def tasks():
        async def task():
            stale()

        async with asyncio.TaskGroup() as group:
            group.create_task(task())

    @app.middleware("http")
    async def gate(request, call_next):
        return stale() if request.url.path == "/middleware" else await call_next(request)

    @app.get("/{anything:path}")
    def rest(anything: str):
        raise {"gone": acme.refuse("gone"), "hand": Refused("full", "Full.", status=507)}.get(anything, OSError())

    app.add_middleware(CORSMiddleware, allow_origins=["*"])
    acme.install(app)
    return TestClient(app, raise_server_exceptions=False, follow_redirects=False)


@pytest.mark.parametrize("path", ["/endpoint", "/dependency", "/middleware", "/tasks"])
def test_a_refusal_arrives_as_problem_details(client, acme, path):
    response = client.get(path, headers={"Origin": "https://a.example"})
    assert response.headers["access-control-allow-origin"] == "*"
    assert (response.status_code, response.headers["content-type"]) == (412, "application/problem+json")
    assert response.json() == acme.refuse("stale_etag", id=7, current="v2").problem()
    assert response.headers["link"] == '</guide/refusal.stale_etag>; rel="help"'


def test_it_is_too_late_once_the_app_has_started(acme):
    app = Starlette()
    TestClient(app).get("/")
    with pytest.raises(RuntimeError, match="already started"):
        acme.install(app)


def test_the_body_and_the_response_have_one_status(client):
    responses = [client.get(path) for path in ("/gone", "/hand")]
    assert [(response.status_code, response.json()["status"]) for response in responses] == [(400, 400), (507, 507)]
    assert client.get("/crash").status_code == 500


@pytest.mark.parametrize(
    ("url", "ids", "ask"),
    [
        ("/guide", [], None),
        ("/guide/", [], None),
        ("/guide/risk/review", ["review"], None),
        ("/guide?id=gone&id=topic.editing%23undo", ["gone", "editing#undo"], None),
        ("/guide/topic.editing?ask=etag", ["editing"], "etag"),
    ],
)
def test_the_guide_route(client, acme, url, ids, ask):
    assert client.get(url).text == acme.guide(ids, ask=ask)


@pytest.mark.parametrize(
    ("accept", "status", "media_type"),
    [
        ("", 200, "text/markdown"),
        ("*/*", 200, "text/markdown"),
        ("TEXT/Plain; charset=utf-8", 200, "text/plain"),
        ("application/json, */*", 200, "application/json"),
        ("text/markdown;q=0.2, application/json;q=0.9", 200, "application/json"),
        ("text/*, text/markdown;q=0", 200, "text/plain"),
        ("image/png", 406, "application/problem+json"),
    ],
)
def test_the_guide_honours_accept(client, accept, status, media_type):
    response = client.get("/guide/gone", headers={"Accept": accept})
    assert (response.status_code, response.headers["content-type"].partition(";")[0]) == (status, media_type)
    assert "Accept" in response.headers["vary"]


def test_json_holds_the_text_and_the_entries(client, acme):
    body = client.get("/guide/absent", headers={"Accept": "application/json"}).json()
    assert body["text"] == acme.guide("absent")
    assert [entry["message"] for entry in body["entries"]] == ["It is gone.", "It never was."]


def test_a_browser_is_sent_to_the_page(client):
    browser = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}
    response = client.get("/guide/editing%23undo", headers=browser)
    assert (response.status_code, response.headers["location"]) == (
        303,
        "https://acme.example/docs/topic/editing/#undo",
    )
    assert client.get("/guide", headers=browser).headers["content-type"].startswith("text/plain")


def test_a_miss_and_a_wrong_parameter_are_problems(client):
    miss = client.get("/guide/revew")
    wrong = client.get("/guide?q=vault")
    assert (miss.status_code, miss.json()["nearest"]) == (404, ["refusal.review"])
    assert (wrong.status_code, wrong.json()["unknown"]) == (400, ["q"])


@given(st.text("textplain/*;q=0.19, -e", max_size=40))
def test_any_accept_header_gets_the_guide_or_a_refusal(client, accept):
    assert client.get("/guide/gone", headers={"Accept": accept}).status_code in (200, 303, 406)


@pytest.mark.parametrize("guide_path", ["/help/", None])
def test_a_mounted_starlette_app_with_the_guide_moved_or_left_out(acme, guide_path):
    async def gone(request):
        raise acme.refuse("gone")

    inner = Starlette(routes=[Route("/guide", gone)])
    acme.install(inner, guide_path=guide_path)
    client = TestClient(Starlette(routes=[Mount("/v1", inner)]))
    response = client.get("/v1/guide")
    assert response.json()["detail"] == "It is gone."
    assert response.links.get("help", {}).get("url") == (guide_path and "/v1/help/refusal.gone")
    assert client.get("/v1/help/refusal.gone").status_code == (200 if guide_path else 404)


def test_a_route_of_the_app_is_never_hidden(acme):
    app = FastAPI()
    app.get("/guide")(lambda: 1)
    with pytest.raises(ValueError, match="already has a route at /guide"):
        acme.install(app)
    with pytest.raises(ValueError, match="must be a path"):
        acme.install(app, guide_path="help")
