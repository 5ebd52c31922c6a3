"""The key `openapi`: the names of operations, and the overlay, which other people's programs apply and validate."""

import copy
import json
import shutil

import pytest
import yaml
from oas_patch import apply_overlay
from openapi_spec_validator import validate

from kit import refusals, write

SECRET = "sk-live-7f3a9c1e5b2d"
APP = """
import json
import pathlib


def app(environ, start_response):
    path = environ["PATH_INFO"]
    status, body = "200 OK", "{}"
    if path == "/v1/openapi.json":
        body = pathlib.Path(__file__).with_name("served.json").read_text()
    elif "inv_1" in path:
        status = "409 Conflict"
        body = json.dumps({"code": "sent", "message": "Already sent.", "key": environ["HTTP_X_API_KEY"], "rate": 1.5})
    elif "inv_0" in path:
        status, body = "404 Not Found", "No such invoice."
    start_response(status, [])
    return [body.encode()]
"""
CATALOG = """
base_url: https://docs.example.org/
executors:
  api:
    uses: http
    app: shop:app
    code_at: json.code
    headers: {X-Api-Key: "${env.SHOP_KEY}"}
    openapi: /v1/openapi.json
"""
ODD_PATH = "/it's/a.b[0]/{id}:void"
SEND = "/invoices/{id}/send"
LINK = "https://docs.example.org/refusal/sent/"
SCHEMA = {"type": "object", "properties": {"rate": {"type": "number", "minimum": 0.5}}}
JSON_BODY = {"description": "Ours.", "content": {"application/json": {"schema": SCHEMA, "example": {"rate": 2.5}}}}


def entry(request, more=""):
    right = request.replace("inv_1", "inv_2").replace("inv_0", "inv_2")
    return f'title: Refused\nbefore: {{request: "{request}"}}\nafter: {{request: "{right}"}}\n{more}\n'


def document(version="3.1.0", responses=None):
    def operation(responses):
        parameter = {"name": "id", "in": "path", "required": True, "schema": {"type": "string"}}
        return {"parameters": [parameter], "responses": {"200": {"description": "Done."}, **responses}}

    shared = {"$ref": "#/components/responses/Conflict"}
    data = {
        "openapi": version,
        "info": {"title": "Shop", "version": "1"},
        "servers": [{"url": "https://example.org/{version}", "variables": {"version": {"default": "v1"}}}],
        "paths": {
            SEND: {"post": operation({"409": shared} if responses is None else responses)},
            "/invoices/{id}": {"get": operation({"409": shared}), "head": operation({}), "put": operation({})},
            ODD_PATH: {"post": operation({"409": JSON_BODY})},
        },
        "components": {"responses": {"Conflict": JSON_BODY}},
    }
    return json.loads(json.dumps(data))


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    sent = 'message: Already sent.\noperations: ["POST /invoices/{id}/send", "PUT /invoices/{id}"]'
    files = {
        "shop.py": APP,
        "served.json": json.dumps(document()),
        "mkdocs.yml": "site_name: Shop\nplugins: [refusals]\nexclude_docs: refusal/hidden.md\n",
        "catalog/catalog.yml": CATALOG,
        "catalog/refusals/sent.yml": entry("POST /v1/invoices/inv_1/send?again=1", sent),
        "catalog/refusals/hidden.yml": entry("POST /v1/invoices/inv_1/send", "code: sent"),
        "catalog/refusals/odd.yml": entry("POST /v1/it's/a.b[0]/inv_1:void", "code: sent"),
        "catalog/refusals/missing.yml": entry("GET /v1/invoices/inv_0", "code: null\ncontains: No such invoice"),
        "catalog/refusals/no_body.yml": entry("HEAD /v1/invoices/inv_0", "code: null\nstatus: 404"),
        "catalog/refusals/unlisted.yml": entry("DELETE /v1/invoices/inv_1", "code: sent"),
    }
    folder = write(tmp_path_factory.mktemp("shop"), files)
    ran = refusals("verify", "--record", cwd=folder, env={"SHOP_KEY": SECRET})
    assert ran.status == 0, ran.out + ran.err
    return folder


@pytest.fixture
def shop(recorded, tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", SECRET)
    return shutil.copytree(recorded, tmp_path / "shop")


def generate(shop, *more):
    return refusals("generate", "openapi", "--output", "overlay.yml", *more, cwd=shop)


def overlaid(shop, original):
    write(shop, {"openapi.yml": yaml.safe_dump(original)})
    ran = generate(shop, "--from", "openapi.yml")
    assert ran.status == 0, ran.err
    return apply_overlay(copy.deepcopy(original), yaml.safe_load((shop / "overlay.yml").read_text()))


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def listed_operations(shop, *options):
    ran = refusals("export", "out", *options, cwd=shop)
    assert ran.status == 0, ran.out
    assert "recording_stale" not in ran.out + ran.err
    return json.loads((shop / "out/static/refusal/sent.json").read_text())["operations"]


@pytest.mark.parametrize("version", ["3.0.3", "3.1.0"])
def test_the_overlaid_document_is_valid_and_loses_nothing(shop, version):
    original = document(version)
    result = overlaid(shop, original)
    validate(result)
    media = result["paths"][SEND]["post"]["responses"]["409"]["content"]["application/json"]
    assert media["schema"] == SCHEMA
    assert list(media["examples"]) == ["example", "sent"]
    assert media["examples"]["example"] == {"value": {"rate": 2.5}}
    assert media["examples"]["sent"]["value"]["rate"] == 1.5
    assert LINK in media["examples"]["sent"]["description"]
    assert result["components"] == original["components"]

    invoice = result["paths"]["/invoices/{id}"]
    assert invoice["get"]["responses"]["409"] == {"$ref": "#/components/responses/Conflict"}
    missing = invoice["get"]["responses"]["404"]["content"]["text/plain"]["examples"]["missing"]
    assert missing["value"] == "No such invoice."
    assert "refusal/no_body/" in invoice["head"]["responses"]["404"]["description"]
    borrowed = invoice["put"]["responses"]["409"]["content"]["application/json"]["examples"]["sent"]
    assert "verified on another operation" in borrowed["description"]
    odd = result["paths"][ODD_PATH]["post"]["responses"]["409"]
    assert odd["description"] == "Ours."
    assert list(odd["content"]["application/json"]) == ["schema", "examples"]
    assert list(odd["content"]["application/json"]["examples"]) == ["example", "odd"]
    text = (shop / "overlay.yml").read_text()
    assert SECRET not in text
    assert "hidden" not in text


@pytest.mark.parametrize("key", ["4XX", "default"])
def test_a_new_status_keeps_the_schema_that_applied_to_it(shop, key):
    other = {"description": "Other."}
    result = overlaid(shop, document(responses={"default": other} | {key: JSON_BODY}))
    validate(result)
    responses = result["paths"][SEND]["post"]["responses"]
    assert responses[key] == JSON_BODY
    assert responses["409"]["content"]["application/json"]["schema"] == SCHEMA
    assert list(responses["409"]["content"]["application/json"]["examples"]) == ["sent"]


def test_an_example_of_the_same_name_stays(shop):
    response = {"description": "", "content": {"application/problem+json": {"examples": {"sent": {"value": 1}}}}}
    result = overlaid(shop, document(responses={"409": response}))
    examples = result["paths"][SEND]["post"]["responses"]["409"]["content"]["application/problem+json"]["examples"]
    assert list(examples) == ["sent", "sent-2"]
    assert examples["sent"] == {"value": 1}


def test_a_copy_from_another_file_keeps_its_references_and_types(shop):
    part = """
        Conflict:
          description: Ours.
          headers: {Age: {required: True, schema: {type: number, maximum: +1.50}}}
          content: {application/json: {schema: {$ref: "#/Error"}}}
        Error: {type: object}
    """
    write(shop, {"parts/errors.yml": part})
    result = overlaid(shop, document(responses={"409": {"$ref": "parts/errors.yml#/Conflict"}}))
    response = result["paths"][SEND]["post"]["responses"]["409"]
    assert response["content"]["application/json"]["schema"] == {"$ref": "parts/errors.yml#/Error"}
    assert response["headers"]["Age"] == {"required": True, "schema": {"type": "number", "maximum": 1.5}}


@pytest.mark.parametrize(
    "response",
    [
        {"$ref": "#/nowhere", "description": "Ours."},
        {"content": {"application/json": {"examples": [1]}}},
        {"content": "json"},
    ],
)
def test_a_response_that_cannot_be_read_is_left_alone(shop, response):
    original = document(responses={"409": response})
    assert overlaid(shop, original)["paths"][SEND] == original["paths"][SEND]
    assert "this response cannot be read" in generate(shop, "--from", "openapi.yml").err


def test_a_status_without_quotes_gets_a_warning(shop):
    quoted = yaml.safe_dump(document())
    write(shop, {"quoted.yml": quoted, "plain.yml": quoted.replace("'409'", "409")})
    assert "not in quotes" in generate(shop, "--from", "plain.yml").err
    assert "not in quotes" not in generate(shop, "--from", "quoted.yml").err
    assert "not in quotes" not in generate(shop, "--from", "served.json").err


def test_a_secret_in_a_copied_response_stops_it(shop):
    write(shop, {"openapi.json": json.dumps(document()).replace("Ours.", SECRET)})
    ran = generate(shop, "--from", "openapi.json")
    assert ran.status == 1
    assert SECRET not in ran.out + ran.err
    assert not (shop / "overlay.yml").exists()


def test_the_served_document_is_the_default_and_check_sees_a_change(shop):
    ran = generate(shop)
    assert ran.out == "Wrote overlay.yml, with 4 refusals.\n"
    assert "has no operation for `DELETE /v1/invoices/inv_1`" in ran.err
    assert generate(shop, "--check", "--from", "served.json").status == 0
    edit(shop / "served.json", "Ours.", "New words.")
    assert "module_stale" in generate(shop, "--check", "--from", "served.json").err


def test_the_document_is_never_the_output(shop):
    write(shop, {"overlay.yml": yaml.safe_dump(document())})
    assert "name_collision" in generate(shop, "--from", "overlay.yml").err
    assert yaml.safe_load((shop / "overlay.yml").read_text()) == document()


def test_a_build_from_recordings_has_the_names_of_a_served_document(shop):
    (shop / "shop.py").unlink()
    assert listed_operations(shop, "--no-verify") == ["POST /v1/invoices/{id}/send", "PUT /invoices/{id}"]
    assert "`GET /v1/invoices/{id}`" in refusals("guide", "missing", cwd=shop).out


def test_a_live_build_asks_the_server_for_names_that_are_not_stored(shop):
    (shop / "catalog/replies/operations.json").write_text("<<<<<<< damaged")
    assert listed_operations(shop)[0] == "POST /v1/invoices/{id}/send"


def test_a_file_names_operations_and_no_recording_goes_stale(shop):
    edit(shop / "catalog/catalog.yml", "/v1/openapi.json", "../served.json")
    edit(shop / "served.json", "{id}", "{number}")
    assert listed_operations(shop, "--no-verify") == ["POST /v1/invoices/{number}/send", "PUT /invoices/{number}"]
    (shop / "served.json").write_text("{}")
    assert "this is not an OpenAPI document" in refusals("check", cwd=shop).out
    (shop / "served.json").unlink()
    assert refusals("check", "--format", "json", cwd=shop).codes == ["unreadable_file"]


def test_verify_reports_changed_names_and_a_path_with_no_document(shop):
    edit(shop / "served.json", "{id}", "{number}")
    assert "recording_differs" in refusals("verify", "odd", "--format", "json", cwd=shop).codes
    edit(shop / "catalog/catalog.yml", "/v1/openapi.json", "/inv_0.json")
    assert "the server gave no document at /inv_0.json: it answered 404" in refusals("verify", "odd", cwd=shop).out


def test_import_writes_the_operations_of_each_code(make_catalog, tmp_path):
    data = document()
    conflict = data["components"]["responses"]["Conflict"]["content"]["application/json"]
    conflict["example"] = {"code": "already_sent"}
    conflict["schema"] = {"properties": {"code": {"enum": ["already_sent", "never_shown"]}}}
    data["paths"]["/search?q"] = data["paths"][SEND]
    folder = make_catalog({})
    write(tmp_path, {"openapi.json": json.dumps(data)})
    assert refusals("import", "openapi.json", cwd=tmp_path).status == 0
    drafts = {path.stem: yaml.safe_load(path.read_text()) for path in folder.glob("refusals/**/*.yml")}
    assert drafts["already_sent"]["operations"] == ["POST /invoices/{id}/send", "GET /invoices/{id}"]
    assert "operations" not in drafts["never_shown"]
