"""`install(app, invalid=…)` on FastAPI: what is refused, and what must not be."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal
from uuid import UUID

import pytest
from fastapi import APIRouter, Body, Depends, FastAPI, Form, Header, Query, Request, UploadFile
from fastapi.security import APIKeyQuery, HTTPBearer
from pydantic import AliasChoices, AliasPath, BaseModel, BeforeValidator, Field, Json, field_validator, model_validator
from pydantic.json_schema import SkipJsonSchema
from starlette.middleware.cors import CORSMiddleware
from starlette.testclient import TestClient
from typing_extensions import TypedDict

from runtime.web_apps.shared import SECRET, catalog, invalid_in

JSON = {"Content-Type": "application/json"}
CAT = '{"kind": "cat"}'
ODD_CAT = '{"kind": "cat", "x": 1}'


class Cat(BaseModel):
    kind: Literal["cat"]
    lives: int = 9


class Dog(BaseModel):
    kind: Literal["dog"]
    tricks: int = 0


class Open(BaseModel, extra="allow"):
    cat: Cat | None = None


class Aliased(BaseModel, populate_by_name=True):
    first_name: str = Field("", alias="firstName")
    mail: str = Field("", validation_alias=AliasChoices("mail", "email"))
    city: str = Field("", validation_alias=AliasPath("address", "city"))
    hidden: SkipJsonSchema[int] = 0


class Renaming(BaseModel):
    new: int

    @model_validator(mode="before")
    @classmethod
    def rename(cls, data):
        return {"new": data["old"]}


@dataclass
class Point:
    x: int


class Size(TypedDict):
    width: int


class Document(BaseModel):
    title: str
    id: UUID | None = None
    count: int | float = 0
    pets: list[Annotated[Cat | Dog, Field(discriminator="kind")]] = []
    by_name: dict[str, Cat] = {}
    parent: "Document | None" = None
    point: Point | None = None
    size: Size | None = None
    notes: dict[str, Any] = {}
    either: Cat | dict | None = None
    open: Open | None = None
    aliased: Aliased | None = None
    renaming: Renaming | None = None
    text: Json[Cat] | None = None
    note: str | Cat = ""

    @field_validator("title")
    @classmethod
    def check_title(cls, title):
        if title == SECRET:
            raise ValueError(f"{title} is taken")
        return title


class Filters(BaseModel):
    sort_by: str = Field("id", alias="sortBy")


def paging(limit: int = 10):
    return limit


def language(lang: str = "en"):
    return lang


def reads_request(request: Request):
    return request.query_params.get("anything")


def make_app(invalid="bad_arguments"):
    app = FastAPI()
    app.state.calls = []
    app.add_middleware(CORSMiddleware, allow_origins=["*"])
    catalog.install(app, invalid=invalid)

    @app.post("/documents")
    def create(document: Document, dry_run: Annotated[bool, Query(alias="dry-run")] = False):
        app.state.calls.append(document)

    @app.post("/raw")
    async def raw(request: Request):
        return len([chunk async for chunk in request.stream()])

    @app.post("/model-and-request", dependencies=[Depends(reads_request)])
    def model_and_request(cat: Cat): ...

    @app.post("/dict")
    def any_members(body: dict[str, Any]): ...

    @app.post("/list")
    def many(cats: list[Cat]): ...

    @app.post("/embedded")
    def embedded(cat: Cat | None = None, note: Annotated[str, Body(alias="Note")] = ""): ...

    @app.post("/named-body")
    def named_body(body: Cat): ...

    @app.post("/embedded-body")
    def embedded_body(body: Annotated[Cat, Body(embed=True)]): ...

    @app.post("/raw-input")
    def raw_input(cat: Annotated[Cat, BeforeValidator(lambda data: {"kind": data["old"]})]): ...

    @app.post("/form")
    def form(name: Annotated[str, Form()] = "", file: UploadFile | None = None): ...

    @app.post("/form-model")
    def form_model(cat: Annotated[Cat, Form()]): ...

    @app.post("/json-fields")
    def json_fields(
        cat: Annotated[Json[Cat], Form()] = None,
        cats: Annotated[list[Json[Cat]] | None, Form()] = None,
        like: Annotated[Json[Cat], Query()] = None,
        anything: Annotated[Json[Any], Form()] = None,
    ): ...

    @app.post("/filters")
    def filters(filters: Annotated[Filters, Query()]): ...

    @app.post("/open-filters")
    def open_filters(filters: Annotated[Open, Query()]): ...

    @app.post("/keyed", dependencies=[Depends(APIKeyQuery(name="key"))])
    def keyed(): ...

    @app.post("/private")
    def private(token: Annotated[Any, Depends(HTTPBearer())]): ...

    router = APIRouter()

    @router.post("/{id}")
    def included(id: int, limit: Annotated[int, Depends(paging)], x_count: Annotated[int, Header()] = 0): ...

    app.include_router(router, prefix="/included", dependencies=[Depends(language)])
    return app


@pytest.fixture(scope="module")
def client():
    return TestClient(make_app())


def test_every_fault_is_listed_and_the_endpoint_does_not_run(client):
    body = {"titel": SECRET, "count": SECRET, "pets": [{"kind": "cat", "tricks": 1, "lives": SECRET}]}
    response = client.post("/documents?dry_run=1", json=body, headers={"Origin": "https://a.example"})
    invalid = invalid_in(response)
    assert set(invalid) == {"dry_run", "titel", "title", "count", "pets[0].tricks", "pets[0].lives"}
    assert invalid["dry_run"] == "is not a known argument; did you mean dry-run?"
    assert response.json()["legal"] == ["dry-run", *Document.model_fields]
    assert response.headers["access-control-allow-origin"] == "*"
    calls = len(client.app.state.calls)
    assert set(invalid_in(client.post("/documents", json={"title": "a", "x": 1}))) == {"x"}
    assert len(client.app.state.calls) == calls


@pytest.mark.parametrize(
    ("members", "name"),
    [
        ({"title": SECRET}, "title"),
        ({"id": SECRET}, "id"),
        ({"pets": [{"kind": SECRET}]}, "pets[0]"),
        ({"by_name": {"tom": {"kind": "cat", "x": 1}}}, "by_name.tom.x"),
        ({"parent": {"title": "a", "parent": {"title": "a", "x": 1}}}, "parent.parent.x"),
        ({"point": {"x": 1, "y": 2}}, "point.y"),
        ({"size": {"width": 1, "height": 2}}, "size.height"),
        ({"open": {"cat": {"kind": "cat", "x": 1}}}, "open.cat.x"),
        ({"aliased": {"firstname": "a"}}, "aliased.firstname"),
        ({"text": ODD_CAT}, "text.x"),
    ],
)
def test_a_wrong_member(client, members, name):
    assert list(invalid_in(client.post("/documents", json={"title": "a"} | members))) == [name]


@pytest.mark.parametrize(
    "members",
    [
        {"pets": [{"kind": "dog", "tricks": "1"}]},
        {"notes": {"a": {"b": [{"c": 1}]}}},
        {"either": {"kind": "cat", "x": 1}},
        {"open": {"x": {"y": 1}}},
        {"aliased": {"firstName": "a", "email": "b", "address": {"city": "c"}, "hidden": 1}},
        {"aliased": {"first_name": "a"}},
        {"renaming": {"old": 1}},
        {"text": CAT, "note": ODD_CAT},
    ],
)
def test_a_member_that_is_read(client, members):
    response = client.post("/documents", json={"title": "a"} | members)
    assert response.status_code == 200, response.text


@pytest.mark.parametrize(
    ("url", "options", "names"),
    [
        ("/documents", {"content": "{" + SECRET, "headers": JSON}, {"(all)"}),
        ("/documents", {"data": {"title": SECRET}}, {"(all)"}),
        ("/documents?x=1", {}, {"x", "(all)"}),
        ("/documents", {"content": r'{"title": "a", "\ud800": 1}', "headers": JSON}, {r"\ud800"}),
        ("/model-and-request", {"json": {"kind": "cat", "x": 1}}, {"x"}),
        ("/list", {"json": [{"kind": "cat", "x": 1}]}, {"[0].x"}),
        ("/embedded", {"json": {"cat": {"kind": "cat", "x": 1}, "note": "a"}}, {"cat.x", "note"}),
        ("/embedded", {"data": {"Note": SECRET}}, {"(all)"}),
        ("/named-body", {"json": {"kind": "cat", "body": {}}}, {"body"}),
        ("/embedded-body", {"json": {"kind": "cat"}}, {"kind", "body"}),
        ("/form", {"data": {"nmae": SECRET}, "files": {"flie": b"a"}}, {"nmae", "flie"}),
        ("/form", {"json": {"name": SECRET}}, {"(all)"}),
        ("/form", {"data": {f'{{"name": "{SECRET}"}}': ""}}, {"(all)"}),
        ("/form-model", {"data": {"x": "1"}}, {"x", "kind"}),
        ("/json-fields", {"data": {"cat": ODD_CAT, "cats": [ODD_CAT, CAT], "y": "1"}}, {"cat.x", "cats[0].x", "y"}),
        ("/json-fields", {"params": {"like": ODD_CAT}}, {"like.x"}),
        ("/filters?filters=1&sort_by=a", {}, {"filters", "sort_by"}),
        ("/filters", {"json": {"sortBy": SECRET}}, {"sortBy"}),
        ("/filters", {"content": SECRET}, {"(all)"}),
        ("/keyed?key=a&x=1", {}, {"x"}),
        ("/private?x=1", {"headers": {"Authorization": "Bearer a"}}, {"x"}),
        ("/included/a?limit=b", {"headers": {"X-Count": SECRET}}, {"id", "limit", "x-count"}),
        ("/included/a?limit=b&x=1", {}, {"id", "limit", "x"}),
    ],
)
def test_a_wrong_request(client, url, options, names):
    assert set(invalid_in(client.post(url, **options))) == names


@pytest.mark.parametrize(
    ("url", "options"),
    [
        ("/documents?dry-run=1", {"json": {"title": "a"}}),
        ("/raw?x=1", {"json": {"y": 1}}),
        ("/model-and-request?anything=1", {"json": {"kind": "cat"}}),
        ("/dict", {"json": {"a": {"b": 1}}}),
        ("/embedded", {"json": {"cat": {"kind": "cat"}, "Note": "a"}}),
        ("/form", {"data": {"name": "a"}, "files": {"file": b"a"}}),
        ("/named-body", {"json": {"kind": "cat"}}),
        ("/embedded-body", {"json": {"body": {"kind": "cat"}}}),
        ("/raw-input", {"json": {"old": "cat"}}),
        ("/form", {}),
        ("/form", {"data": {"name": ODD_CAT}}),
        ("/json-fields", {"data": {"cat": CAT, "cats": [CAT, CAT], "anything": ODD_CAT}, "params": {"like": CAT}}),
        ("/form-model", {"data": {"kind": "cat", "lives": "3"}}),
        ("/filters?sortBy=a", {"json": {}}),
        ("/open-filters?x=1", {}),
        ("/keyed?key=a", {}),
        ("/included/1?limit=1&lang=de", {}),
    ],
)
def test_a_right_request(client, url, options):
    response = client.post(url, **options)
    assert response.status_code == 200, response.text


def test_authentication_comes_first(client):
    assert client.post("/private?x=1").status_code in (401, 403)


def test_the_guide_is_behind_the_dependencies_of_the_app():
    app = FastAPI(dependencies=[Depends(HTTPBearer())])
    catalog.install(app, invalid="bad_arguments")
    for url in ("/guide", "/guide/busy"):
        assert TestClient(app).get(url).status_code in (401, 403)
        assert TestClient(app).get(url, headers={"Authorization": "Bearer a"}).status_code == 200


def test_very_deep_nesting_is_no_crash(client):
    body = '{"title": "a", "parent": ' * 700 + "null" + "}" * 700
    assert client.post("/documents", content=body, headers=JSON).status_code in (400, 422)


def test_a_late_route_and_an_overridden_dependency():
    app = make_app()
    client = TestClient(app)
    app.dependency_overrides[paging] = lambda size=1: size
    assert client.post("/included/1?size=1").status_code == 200
    assert set(invalid_in(client.post("/included/1?limit=1"))) == {"limit"}
    router = APIRouter()
    router.post("/first")(paging)
    app.include_router(router)
    assert set(invalid_in(client.post("/first?x=1"))) == {"x"}
    app.post("/third")(paging)
    assert set(invalid_in(client.post("/third?x=1"))) == {"x"}
    assert set(invalid_in(client.post("/first?x=1"))) == {"x"}


def test_a_route_added_to_a_router_that_is_already_included():
    app = make_app()
    client = TestClient(app)
    router = APIRouter()
    router.post("/first")(paging)
    app.include_router(router)
    assert client.post("/first").status_code == 200
    router.post("/second")(paging)
    assert client.post("/second?limit=1").status_code == 200
    app.post("/third")(paging)
    assert set(invalid_in(client.post("/second?x=1"))) == {"x"}


def test_the_documented_arguments_are_unchanged_and_without_invalid_fastapi_answers(client):
    plain = TestClient(make_app(invalid=None))
    documents = [each.get("/openapi.json").json()["paths"] for each in (client, plain)]
    for paths in documents:
        for path in paths.values():
            for operation in path.values():
                operation["responses"].pop("422", None)
    assert documents[0] == documents[1]
    assert plain.post("/filters?x=1").status_code == 200
    assert plain.post("/documents", json={}).json()["detail"][0]["type"] == "missing"
