"""What pages, Markdown versions and JSON show of jobs, fixtures, roles, headers and the wording of each example."""

import json

import jsonschema
import pytest
from playwright.sync_api import expect

from kit import refusals

pytestmark = pytest.mark.slow

APP = """
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

async def start(request):
    return JSONResponse({"job": (await request.json())["colour"]}, 202)

async def job(request):
    if request.path_params["id"] == "red":
        return JSONResponse({"done": True, "code": "no_paint", "message": "We ran out of vermilion."})
    return JSONResponse({"done": True})

async def shelf(request):
    if request.headers["authorization"] == "Bearer guest-key-123456":
        return JSONResponse({"code": "no_paint", "message": "Guests may not rummage."}, 403, {"Retry-After": "5"})
    return JSONResponse({"shelf": "s1"})

app = Starlette(routes=[Route("/jobs", start, methods=["POST"]), Route("/jobs/{id}", job), Route("/shelf", shelf)])
"""
SETTINGS = """
fixtures:
  stocked:
    files: {stock.txt: blue, list.txt: replaced, .env: API_TOKEN=file-secret-123456}
    setup:
      request: GET /shelf
      headers: {X-Api-Key: fixture-secret-123456, X-Other: "${env.PAINT_TOKEN:-default-secret-123456}"}
      save: {shelf: json.shelf}
  ready: {given: stocked}
executors:
  api:
    uses: http
    app: paint_app:app
    headers: {Authorization: Bearer owner-key-123456, X-Shop: north}
    roles:
      guest: {headers: {Authorization: Bearer guest-key-123456, X-Shop: south}}
      # Its password is its name, as in many test setups.
      decorator: {basic_auth: "ada:decorator"}
    code_at: json.code
    refused_if: json.code
    poll:
      when: status == `202`
      save: {job: json.job}
      step: {request: "GET /jobs/${job}", headers: {X-Api-Key: poll-secret-123456}, until: json.done}
"""
NO_PAINT = """
title: No paint
given: ready
examples:
  - status: 202
    message: We ran out of {pigment}.
    files: {list.txt: mine}
    before: {request: POST /jobs, json: {colour: red, shelf: "${shelf}"}}
    after:
      - {request: POST /jobs, as: decorator, json: {colour: blue}}
      - {request: GET /shelf, until: "status == `200`"}
  - status: 403
    contains: may not rummage
    files: {wish.txt: ochre}
    before: {request: GET /shelf, as: guest, body_file: wish.txt}
    after: {request: GET /shelf}
"""
MOVED = """
title: Moved
status: 302
headers: {Location: "/elsewhere?next=<{path}>"}
skip: Nothing has moved.
"""


@pytest.fixture(scope="module")
def site(build, host, tmp_path_factory):
    folder = tmp_path_factory.mktemp("services")
    files = {
        "catalog/catalog.yml": SETTINGS,
        "catalog/paint_app.py": APP,
        "catalog/refusals/no_paint.yml": NO_PAINT,
        "catalog/refusals/moved.yml": MOVED,
        "catalog/refusals/stale.yml": None,
        "catalog/topics/editing.md": None,
    }
    url = host(folder / "site")
    site = build(folder, files, site_url=url)
    assert not site.failed, site.log
    site.url = url
    return site


def assert_in_order(text, *parts):
    for part in parts:
        assert part in text
        text = text.partition(part)[2]


def test_a_job_shows_both_replies_and_the_call_between_them(site):
    parts = ["POST /jobs", "202 Accepted", "GET /jobs/red", "json.done", "vermilion"]
    wrong = site.page("refusal/no_paint").select_one(".rf-wrong")
    assert_in_order(wrong.select_one("details.rf-polling").extract().text, *parts[1:4])
    assert_in_order(wrong.text, "POST /jobs", "The job failed", "vermilion")
    assert_in_order(site.text("refusal/no_paint.md"), *parts)


def test_a_call_has_the_name_and_the_headers_of_its_role(site):
    wrong = site.page("refusal/no_paint").select(".rf-wrong")[1]
    assert wrong.select_one("[data-rf=request] .rf-m").text == "# As guest.\n"
    for block in wrong.select("[data-rf=request], [data-rf=curl]"):
        assert "X-Shop: south" in block.text
        assert "north" not in block.text
    assert "Wrong call, as `guest`:" in site.text("refusal/no_paint.md")


def test_a_job_is_asked_for_in_the_role_of_its_call(site):
    right = site.page("refusal/no_paint").select_one(".rf-right")
    assert ["As decorator." in call.text for call in right.select("[data-rf=request]")] == [True, True]
    assert right.text.count("Basic base64(ada:${env.DECORATOR_PASSWORD})") == 2


def test_an_uploaded_file_stands_beside_the_wrong_call(site):
    assert "ochre" in site.page("refusal/no_paint").select(".rf-wrong")[1].text


def test_until_says_what_it_waits_for(site):
    step = site.page("refusal/no_paint").select(".rf-right")[1]
    assert "status == `200`" in step.text
    assert len(step.select(".rf-reply")) == 1
    assert "Sent again until `` status == `200` `` is true." in site.text("refusal/no_paint.md")


def test_a_page_and_its_markdown_show_the_fixtures(site):
    setup = site.page("refusal/no_paint").select_one(".rf-setup")
    assert setup.summary.text == "Setup: 1 step, 3 files"
    assert_in_order(setup.text, "mine", "stock.txt", "Fixture stocked", "GET /shelf")
    assert "wait until the job has ended" in setup.text
    assert "replaced" not in setup.text
    markdown = site.text("refusal/no_paint.md")
    assert "Given: `stocked`, `ready`" in markdown


def test_the_json_has_the_first_reply_and_the_fixtures(site):
    document = json.loads(site.text("refusal/no_paint.json"))
    jsonschema.validate(document, json.loads(site.text("schema/published-refusal.json")))
    job, direct = document["examples"]
    assert job["before"]["reply"]["first_reply"]["status"] == 202
    assert direct["before"]["reply"]["first_reply"] is None
    assert [fixture["name"] for fixture in job["fixtures"]] == ["stocked", "ready"]
    assert job["fixtures"][0]["setup"][0]["request"] == "GET /shelf"


def test_no_secret_of_a_fixture_a_role_or_a_poll_is_published(site):
    assert [path for path in site.files() if b"-123456" in (site.folder / path).read_bytes()] == []


def test_the_wordings_of_the_examples_stand_for_an_entry_that_has_none(site):
    page = site.page("refusal/no_paint")
    assert "202 Accepted or 403 Forbidden" in page.select_one(".rf-facts").text
    assert [box.text for box in page.select(".rf-message")] == ["We ran out of {pigment}.", "may not rummage"]
    row = site.page("refusal").find("a", href="no_paint/", class_=False).find_parent("li")
    assert_in_order(row.text, "202 or 403", "We ran out of {pigment}. · … may not rummage …")
    assert "rummage" in site.text("search/search_index.json")


def test_headers_are_shown_as_text(site):
    line = "Location: /elsewhere?next=<{path}>"
    assert site.page("refusal/moved").select_one(".rf-message").text == line
    assert line in site.text("refusal/moved.md")


@pytest.mark.parametrize(("question", "name"), [("rummage", "no_paint"), ("403", "no_paint"), ("elsewhere", "moved")])
def test_the_guide_finds_them_in_a_folder_and_on_a_site(site, question, name):
    for source in (["--catalog", site.folder.parent / "catalog"], ["--from", site.url]):
        assert f"refusal.{name}" in refusals("guide", *source, "--ask", question).out


def test_the_filter_finds_each_wording_and_status(site, visit):
    page = visit(f"{site.url}refusal/?status=403")
    found = page.locator(".rf-found a")
    expect(found).to_have_text(["No paint"])
    page.get_by_label("Status").select_option("")
    for pasted, title in [
        ("ERROR We ran out of ochre.", "No paint"),
        ("location: /elsewhere?next=</a>", "Moved"),
        ("Sorry. Children may not rummage here", "No paint"),
    ]:
        page.get_by_role("searchbox", name="Filter the refusals").fill(pasted)
        expect(found).to_have_text([title])
