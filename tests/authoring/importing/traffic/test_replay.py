"""Recorded calls are sent again to a small real server, and only what holds there is written as verified."""

import pytest

from har_files import entries, har_item, har_text, requests
from kit import refusals, write

pytestmark = pytest.mark.slow

SERVER = """
    import json
    import uuid

    notes = {}


    def answer(method, id, body, environ):
        if method == "POST":
            if b'name="file"' in body and b'.txt"' not in body:
                return 415, {"code": "bad_file", "message": "Send a text file."}
            if b"$" in body and b'"${tmp} $${x}"' not in body:
                return 500, {}
            id = uuid.uuid4().hex
            notes[id] = 1
            return 201, {"id": id, "version": 1}
        if id not in notes:
            return 404, {"code": "no_note", "message": f"There is no such note, as the log says under {uuid.uuid4()}."}
        if method == "PUT":
            if environ.get("HTTP_IF_MATCH") != str(notes[id]):
                return 412, {"code": "stale", "message": f"The note {id} has changed."}
            notes[id] += 1
        return 200, {"version": notes[id]}


    def app(environ, start_response):
        body = environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0))
        status, reply = answer(environ["REQUEST_METHOD"], environ["PATH_INFO"].rpartition("/")[2], body, environ)
        start_response(f"{status} -", [("Content-Type", "application/json")])
        return [json.dumps(reply).encode()]
"""
CATALOG = "executors: {api: {uses: http, disposable: true, app: 'notes:app', code_at: json.code}}"
ID = "5c0ffee5c0ffee5c0ffee5c0ffee5c0f"
CREATED = har_item("POST /notes", 201, {"id": ID, "version": 1}, body={"text": "${tmp} $${x}"})
STALE = {"code": "stale", "message": f"The note {ID} has changed."}


def imported(folder, items, files=None):
    write(folder, {"notes.py": SERVER, "catalog/catalog.yml": CATALOG, "a.har": har_text(items, indent=1)})
    write(folder, files or {})
    return refusals("import", "a.har", cwd=folder), entries(folder / "catalog")


def put(version, status, reply):
    return har_item(f"PUT /notes/{ID}", status, reply, body={}, headers={"If-Match": str(version)})


def test_ids_versions_and_state_are_made_again_and_recorded_text_stays_text(tmp_path):
    unrelated = har_item("POST /notes", 201, {"id": ID[::-1], "version": 1}, body={})
    items = [CREATED, unrelated, put(1, 200, {"version": 2}), put(1, 412, STALE), put(2, 200, {"version": 3})]
    ran, found = imported(tmp_path, items)
    entry = found["stale"]
    assert "skip" not in entry, ran.err
    assert entry["message"] == "The note {id} has changed."
    assert requests(entry["setup"]) == ["POST /notes", "PUT /notes/${id}"]
    assert entry["setup"][0]["json"] == {"text": "$${tmp} $$${x}"}


def test_words_that_differ_on_each_run_become_a_placeholder(tmp_path):
    reply = {"code": "no_note", "message": "There is no such note, as the log says under 1b9d-6bcd."}
    ran, found = imported(tmp_path, [CREATED, har_item("GET /notes/9", 404, reply), har_item(f"GET /notes/{ID}")])
    assert "(verified)" in ran.out, ran.err
    assert "1b9d" not in found["no_note"]["message"]


def test_a_second_replay_shows_that_a_short_message_with_another_id_is_the_same_refusal(tmp_path):
    server = SERVER.replace("There is no such note, as the log says under", "Unknown:")
    reply = {"code": "no_note", "message": "Unknown: 1b9d-6bcd."}
    items = [CREATED, har_item("GET /notes/9", 404, reply), har_item(f"GET /notes/{ID}")]
    ran, found = imported(tmp_path, items, {"notes.py": server})
    assert "(verified)" in ran.out, ran.err
    assert found["no_note"]["message"] == "Unknown: {value}."


def test_an_upload_of_text_is_sent_again(tmp_path):
    def upload(name, status, reply):
        body = f'--b\r\nContent-Disposition: form-data; name="file"; filename="{name}"\r\n\r\nhello\r\n--b--\r\n'
        return har_item(
            "POST /notes", status, reply, body=body, headers={"Content-Type": "multipart/form-data; boundary=b"}
        )

    refused = upload("../a.exe", 415, {"code": "bad_file", "message": "Send a text file."})
    ran, found = imported(tmp_path, [refused, upload("a.txt", 201, {})])
    assert "(verified)" in ran.out, ran.err
    assert found["bad_file"]["before"]["multipart"]["file"]["name"] == "../a.exe"
    assert found["bad_file"]["after"]["files"] == {"a.txt": "hello"}


@pytest.mark.parametrize(
    ("item", "reason"),
    [
        (put(1, 412, STALE), "before_succeeded"),
        (put(5, 412, STALE | {"code": "locked"}), "wrong_code"),
        (put(5, 412, STALE | {"message": "Another editor holds a lock on it."}), "wrong_words"),
    ],
)
def test_a_refusal_that_the_server_does_not_give_is_a_draft_that_says_why(tmp_path, item, reason):
    ran, found = imported(tmp_path, [CREATED, item, put(1, 200, {})])
    (entry,) = found.values()
    assert entry["skip"].removeprefix("Recorded in a.har, but ").removesuffix(".") in ran.err
    assert requests(entry["before"]) == ["PUT /notes/${id}"]
    assert reason in ran.err
    assert "a.har:" in ran.err


def test_an_entry_is_left_alone_if_it_has_an_example_or_its_replay_fails(tmp_path):
    files = {
        "catalog/refusals/stale.yml": "title: Stale\nskip: Later.\n",
        "catalog/refusals/no_note.yml": "title: None\nretry: never\nbefore: {request: GET /notes/1}\n",
    }
    missing = har_item("GET /notes/9", 404, {"code": "no_note", "message": "Other words."})
    items = [CREATED, missing, har_item(f"GET /notes/{ID}"), put(1, 412, STALE), put(1, 200, {})]
    ran, found = imported(tmp_path, items, files)
    assert len(found) == 2
    assert {name: (tmp_path / name).read_text() for name in files} == files
    assert '"stale" is not verified' in ran.err


def test_a_server_that_does_not_start_is_an_error_and_nothing_is_written(tmp_path):
    ran, found = imported(tmp_path, [CREATED, put(5, 412, STALE), put(1, 200, {})], {"notes.py": "import nothing_here"})
    assert ran.status
    assert "nothing_here" in ran.err
    assert found == {}


NO_NOTE = {"code": "no_note", "message": "There is no such note, as the log says under 1b9d-6bcd."}


def test_a_right_call_from_another_page_runs_on_the_same_fixture_and_without_that_pages_writes(tmp_path):
    other_id = ID[::-1]
    first_test = [CREATED, put(5, 412, STALE)]
    second_test = [
        har_item("POST /notes", 201, {"id": other_id, "version": 1}, body={"text": "${tmp} $${x}"}, page="2"),
        har_item("POST /notes", 201, {"id": "7e" * 16}, body={}, page="2"),
        har_item(f"PUT /notes/{other_id}", body={}, headers={"If-Match": "1"}, page="2"),
    ]
    ran, found = imported(tmp_path, second_test + first_test)
    assert "(verified)" in ran.out, ran.err
    assert (requests(found["stale"]["setup"]), requests(found["stale"]["after"])) == (
        ["POST /notes"],
        ["PUT /notes/${id}"],
    )


@pytest.mark.parametrize("is_disposable", [True, False])
def test_a_right_call_comes_from_the_catalog_only_if_its_steps_may_be_sent(tmp_path, is_disposable):
    topic = "title: Notes\ncalls: [{request: POST /notes, save: {id: json.id}}, {request: 'GET /notes/${id}'}]"
    files = {
        "catalog/topics/notes.yml": topic,
        "catalog/catalog.yml": CATALOG.replace("true", str(is_disposable).lower()),
    }
    ran, found = imported(tmp_path, [har_item("GET /notes/9", 404, NO_NOTE)], files)
    assert ("(verified)" in ran.out) == is_disposable, ran.err
    assert ("POST /notes" in requests(found["no_note"].get("after", []))) == is_disposable


@pytest.mark.parametrize("is_disposable", [True, False])
def test_a_body_that_the_file_lacks_comes_from_the_replay_if_that_is_safe(tmp_path, is_disposable):
    refused = put(5, 412, "")
    refused["response"]["content"] = {"size": 80}
    files = {"catalog/catalog.yml": CATALOG.replace("true", str(is_disposable).lower())}
    ran, _ = imported(tmp_path, [CREATED, refused, put(1, 200, {})], files)
    assert ("lacks the body" in ran.err) != is_disposable
    assert ("stale.yml (verified)" in ran.out) == is_disposable
