"""After `install(app, invalid=…)`, FastAPI's OpenAPI document describes the reply that is sent."""

import json
from copy import deepcopy

import jsonschema
import pytest
from fastapi import APIRouter, FastAPI
from fastapi.openapi.models import OpenAPI
from fastapi.openapi.utils import get_openapi
from starlette.testclient import TestClient

import refusals
from kit import write

PROBLEM = "application/problem+json"
OURS = {"$ref": "#/components/schemas/InvalidArgumentsProblem"}


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    files = {
        "catalog.yml": "{title: Shelf, base_url: 'https://shelf.example/'}",
        "refusals/plain.yml": "{title: Wrong, skip: No server.}",
        "refusals/full.yml": """
            {title: Wrong, status: 422, code: 7, fix: 'Send {legal}.', landed: nothing, retry: never, skip: No server.}
        """,
    }
    return refusals.load(write(tmp_path_factory.mktemp("document"), files))


def books(shelf: int): ...


@pytest.mark.parametrize("invalid", ["plain", "full"])
@pytest.mark.parametrize("has_own_openapi", [False, True])
def test_each_operation_has_the_reply_that_it_sends(catalog, invalid, has_own_openapi):
    app = FastAPI()
    app.get("/before")(books)
    catalog.install(app, invalid=invalid)
    router = APIRouter()
    router.get("/included")(books)
    app.include_router(router)
    app.get("/no-arguments")(lambda: 1)
    if has_own_openapi:
        app.openapi = lambda: get_openapi(title="Own", version="1", routes=app.routes)
    client = TestClient(app)
    document = client.get("/openapi.json").json()
    OpenAPI.model_validate(document)
    assert "ValidationError" not in json.dumps(document)
    assert len(document["paths"]) == 3
    for path, item in document["paths"].items():
        reply = client.get(f"{path}?shelve=1")
        responses = item["get"]["responses"]
        assert list(responses) == ["200", str(reply.status_code)]
        schema = responses[str(reply.status_code)]["content"][reply.headers["content-type"]]["schema"]
        jsonschema.validate(reply.json(), document | schema)
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(reply.json() | {"detail": []}, document | schema)


@pytest.mark.parametrize("status", [400, "4XX", "default"])
def test_what_the_app_declares_is_kept(catalog, status):
    app = FastAPI()
    catalog.install(app, invalid="plain")
    own = {"schema": {"type": "object"}}
    app.get("/books", responses={status: {"description": "Own", "content": {"text/xml": own, PROBLEM: own}}})(books)
    app.webhooks.post("lent")(books)
    document = deepcopy(app.openapi())
    assert document["paths"]["/books"]["get"]["responses"]["400"] == {
        "description": "Own",
        "content": {"text/xml": own, PROBLEM: {"schema": {"anyOf": [own["schema"], OURS]}}},
    }
    assert {"HTTPValidationError", "ValidationError"} < set(document["components"]["schemas"])
    assert app.openapi() == document


def test_without_invalid_the_422_is_still_sent_and_stays(catalog):
    app = FastAPI()
    app.get("/books")(books)
    catalog.install(app)
    assert list(app.openapi()["paths"]["/books"]["get"]["responses"]) == ["200", "422"]
