"""What is written from a HAR file when no server can be started."""

import json
import socket

import pytest

from har_files import entries, har_item, har_text, requests
from kit import refusals, write

TOKEN = "tok-4f9a8b7c6d5e4f3a2b1c"
BAD = {"code": "bad_note", "message": "That is no note."}


@pytest.fixture
def imported(tmp_path):
    """Imports items into a new catalog. Gives what the command did, and the entries."""

    def run(items, *options, settings="title: Notes\n"):
        write(tmp_path, {"catalog/catalog.yml": settings, "traffic.har": har_text(items, indent=1)})
        ran = refusals("import", "traffic.har", *options, cwd=tmp_path)
        assert refusals("check", cwd=tmp_path).status == 0 or ran.status
        return ran, entries(tmp_path / "catalog")

    return run


def test_nothing_is_sent_to_a_server_that_we_did_not_start(imported):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        items = [har_item(f"POST {url}/notes", 422, BAD, body={}), har_item(f"POST {url}/notes", 201, body={"a": 1})]
        ran, found = imported(items, settings=f"executors: {{api: {{uses: http, url: '{url}'}}}}")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert "external_server" in ran.err
    assert found["bad_note"]["skip"] == "Recorded in traffic.har, but no executor starts a server to replay it on."
    assert (found["bad_note"]["before"]["json"], found["bad_note"]["after"]["json"]) == ({}, {"a": 1})


def test_only_the_origin_of_the_api_is_used(imported):
    tracker = [har_item("POST https://tracker.example.invalid/hit", 429, {"code": "slow_down"})] * 3
    items = [*tracker, har_item("GET /logo.png", 404), har_item("GET /v2/notes/1", 404, BAD)]
    settings = "executors: {api: {uses: http, url: 'https://api.example.invalid:443/v2'}}"
    ran, found = imported(items, settings=settings)
    assert {name: entry["before"] for name, entry in found.items()} == {"bad_note": {"request": "GET /notes/1"}}
    assert "Left out 3 to https://tracker.example.invalid." in ran.out


def test_an_id_may_differ_within_an_operation_and_a_fixed_word_may_not(imported):
    items = [
        har_item("POST /notes", 201, {"id": 7}, body={}),
        har_item("POST /users", 201, {"id": 7}, body={}),
        har_item("GET /notes/9", 404, BAD),
        har_item("GET /notes/search"),
        har_item("GET /users/7"),
        har_item("GET /notes/7"),
    ]
    entry = imported(items)[1]["bad_note"]
    assert entry["setup"] == {"request": "POST /notes", "json": {}, "save": {"id": "json.id"}}
    assert requests(entry["after"]) == ["GET /notes/${id}"]


@pytest.mark.parametrize(
    ("wrong", "other"),
    [
        (har_item("GET /notes/search", 400, BAD), har_item("GET /notes/7")),
        (har_item("PUT /notes?acl", 400, BAD), har_item("PUT /notes?tagging")),
        (har_item("PUT /settings", 400, BAD), har_item("PUT /profile")),
        (har_item("GET /?Action=Add", 400, BAD), har_item("GET /?Action=List")),
        (har_item("POST /", 400, BAD, body={"query": "{ a }"}), har_item("POST /", body={"query": "{ b } "})),
        (
            har_item("POST /", 400, BAD, body={"query": "{ {"}),
            har_item("POST /", body={"jsonrpc": "2.0", "method": "b"}),
        ),
    ],
)
def test_a_call_of_another_operation_is_no_right_call(imported, wrong, other):
    entry = imported([har_item("POST /notes/search"), wrong, other])[1]["bad_note"]
    assert "after" not in entry


def test_a_signature_and_what_it_covers_come_from_auth(imported):
    def signed(number):
        return {"Authorization": f"HMAC Signature={TOKEN}{number}", "X-Amz-Date": f"2020010{number}T000000Z"}

    items = [
        har_item("GET /notes/9", 404, BAD, headers=signed(1)),
        har_item("GET /notes/1", 403, {"code": "SignatureIsWrong"}, headers=signed(2)),
        har_item("GET /notes/1", 403, {"code": "anonymous"}),
        har_item("GET /notes/1", headers=signed(3)),
    ]
    found = imported(items, settings="executors: {api: {uses: http, url: 'https://api.example.invalid', auth: 'a:b'}}")[
        1
    ]
    assert {name: entry["before"].get("headers") for name, entry in found.items()} == {
        "bad_note": None,
        "SignatureIsWrong": {"Authorization": "HMAC wrong-secret"},
        "anonymous": {"Authorization": None},
    }


@pytest.mark.parametrize(
    "sent",
    [
        {"headers": {"Authorization": f"Bearer {TOKEN}"}},
        {"headers": {"X-Api-Key": TOKEN}},
        {"headers": {"X-Session-Id": TOKEN}},
        {"headers": {"Cookie": f"theme=dark; sid={TOKEN}"}},
        {"headers": {"Proxy-Authorization": f"Bearer {TOKEN}"}},
        {"url": f"/notes?api_key={TOKEN}"},
        {"url": f"/notes?flag&access_token={TOKEN}"},
        {"url": f"https://ada:{TOKEN}@api.example.invalid/notes", "echo": ""},
        {"url": f"/keys/{TOKEN}", "headers": {"X-Api-Key": TOKEN}},
        {"body": {"user": {"password": TOKEN}}},
        {"body": {TOKEN: 1}, "headers": {"X-Api-Key": TOKEN}},
        {"body": f'{{"password": "{TOKEN}",'},
        {"body": f"password={TOKEN}", "headers": {"Content-Type": "application/x-www-form-urlencoded"}},
    ],
)
@pytest.mark.parametrize("is_accepted_later", [True, False])
def test_no_credential_is_written_or_printed(imported, sent, is_accepted_later):
    request = "POST " + sent.get("url", "/notes")
    parts = {"body": sent.get("body"), "headers": sent.get("headers")}
    items = [har_item(request, 403, {"code": "denied", "message": f"Not for {sent.get('echo', TOKEN)} now."}, **parts)]
    if is_accepted_later:
        items.append(har_item(request, **parts))
    ran, found = imported(items)
    assert "denied" in found or "literal_secret" in ran.err
    assert TOKEN not in json.dumps(found) + ran.out + ran.err


def test_a_short_password_is_replaced_only_where_it_is_one(imported):
    login = {"user": "admin", "password": "admin"}
    items = [har_item("POST /login", 422, BAD, body=login | {"otp": 1}), har_item("POST /login", body=login)]
    assert imported(items)[1]["bad_note"]["after"]["json"] == {"user": "admin", "password": "${env.API_PASSWORD}"}


def test_headers_that_a_client_adds_are_left_out(imported):
    added = {":authority": "x", "User-Agent": "x", "Accept": "*/*", "sec-ch-ua": "x", "traceparent": "x", "Host": "x"}
    own = {"Accept": "text/csv", "If-Match": "v1", "X-Api-Version": "2"}
    items = [har_item("PUT /notes", 422, BAD, body={}, headers=added), har_item("PUT /notes", body={}, headers=own)]
    entry = imported(items)[1]["bad_note"]
    assert "headers" not in entry["before"]
    assert entry["after"]["headers"] == own


@pytest.mark.parametrize("body", ['{"a": 1,', '{"a": 1, "a": 2}', '{"a": NaN}', "null"])
def test_json_that_would_not_be_sent_the_same_stays_text(imported, body):
    before = imported([har_item("POST /notes", 400, BAD, body=body)])[1]["bad_note"]["before"]
    assert (before["body"], before["headers"]) == (body, {"Content-Type": "application/json"})


def test_a_second_import_adds_nothing_even_for_errors_with_no_code(imported):
    page = "<html><title>No such page</title><p>Request 81f3</p></html>"
    items = [
        har_item("GET /a", 404),
        har_item("GET /b", 409, {"detail": "Note 12 is locked."}),
        har_item("GET /c", 409, {"detail": "Note 13 is locked."}),
        har_item("GET /d", 410, page, reply_headers={"Content-Type": "text/html"}),
        har_item("GET /e", 500, {"code": "crash"}),
    ]
    first = imported(items)[1]
    assert sorted(entry["status"] for entry in first.values()) == [404, 409, 410]
    assert first["no_such_page"]["contains"] == "No such page"
    ran, second = imported(items)
    assert second == first
    assert "The catalog already has 3." in ran.out


def test_two_codes_with_the_same_words_are_two_entries(imported):
    items = [har_item("GET /a", 404, BAD), har_item("GET /b", 404, BAD | {"code": "bad_user"})]
    assert set(imported(items)[1]) == {"bad_note", "bad_user"}


def test_a_redirect_to_the_login_is_a_refusal_and_the_login_leads_to_the_fix(imported):
    items = [
        har_item("GET /files", 302, reply_headers={"Location": "/login?next=/files"}),
        har_item("POST /login", 302, reply_headers={"Location": "/files", "Set-Cookie": f"sid={TOKEN}; Path=/"}),
        har_item("GET /files", headers={"Cookie": f"sid={TOKEN}"}),
    ]
    ((name, entry),) = imported(items)[1].items()
    assert (name, entry["headers"]) == ("redirect_to_login", {"Location": "/login?next={path}"})
    assert list(entry["after"][0]["save"]) == ["sid"]
    assert entry["after"][1] == {"request": "GET /files", "headers": {"Cookie": "sid=${sid}"}}


def test_a_code_that_is_a_number_gets_its_title_from_the_message(imported):
    found = imported([har_item("GET /a", 404, {"code": 110, "message": "The note is gone."})])[1]
    assert found["110"]["title"] == "The note is gone"


def test_a_body_that_the_recorder_left_out_is_named_as_the_reason(imported):
    headers = {"Content-Type": "multipart/form-data; boundary=b", "Content-Length": "300"}
    items = [har_item("POST /files", 415, BAD, headers=headers), har_item("POST /files", headers=headers)]
    entry = imported(items)[1]["bad_note"]
    assert "body is not in the file" in entry["skip"]
    assert entry["before"] == {"request": "POST /files"}


def test_a_dry_run_prints_the_entry_and_writes_nothing(imported):
    ran, found = imported([har_item("GET /notes/1", 404, BAD)], "--dry-run")
    assert ran.out.startswith("--- # catalog/refusals/bad_note.yml\ntitle: Bad note\n")
    assert found == {}


@pytest.mark.parametrize(
    ("status", "settings", "code"),
    [(200, "title: Notes", "missing_key"), (404, "executors: {local: {uses: cli}}", "unfit_step")],
)
def test_an_import_that_can_write_nothing_says_why(imported, status, settings, code):
    ran, found = imported([har_item("GET /notes", status)], settings=settings)
    assert ran.status
    assert code in ran.err
    assert found == {}


def test_tests_with_one_fixture_are_told_apart_and_an_id_is_saved_from_xml(imported):
    def started(upload):
        return [har_item("PUT /box"), har_item("POST /box/a?uploads", reply=f"<Started><Id>{upload}</Id></Started>")]

    items = [
        *started("11aa22bb33"),
        har_item("PUT /box/a?id=11aa22bb33", 400, BAD, body=[]),
        *started("44cc55dd66"),
        har_item("PUT /box/a?id=44cc55dd66", body=[1]),
    ]
    entry = imported(items)[1]["bad_note"]
    assert entry["setup"] == [
        {"request": "PUT /box"},
        {"request": "POST /box/a?uploads", "save": {"Id": "xml.Started.Id"}},
    ]
    assert entry["after"] == {"request": "PUT /box/a", "query": {"id": "${Id}"}, "json": [1]}
