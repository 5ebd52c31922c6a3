"""`refusals diff` with fixtures, jobs, roles, `headers` and an example's own wording."""

import pytest
import yaml

from kit import refusals, write

POLL = {"when": "status == `202`", "step": {"request": "GET /job", "until": "json.done"}}
API = {"uses": "http", "url": "http://127.0.0.1:${port}", "start": "serve", "poll": POLL}
PYTHON = "uses: python, target: tool, code_at: json.code, refused_if: json.code"
SEED = {"request": "POST /docs"}
FIXTURES = {"docs": {"setup": SEED}, "users": {"setup": {"request": "POST /users"}}}
READ = {"title": "Read", "before": {"request": "GET /docs/9"}, "after": {"request": "GET /docs/1"}}
DROP = {"title": "Drop", "before": {"request": "DELETE /docs/9"}, "after": {"request": "DELETE /docs/1"}}
ENTRY = {"title": "Gone", "status": 404, "message": "It is gone.", "given": "docs", "headers": {"Link": "<{url}>"}}


def side(settings=None, read=None, drop=None, **keys):
    entry = ENTRY | {"examples": [READ | (read or {}), DROP | (drop or {})]} | keys
    return {
        "catalog.yml": yaml.safe_dump({"executors": {"api": API}, "fixtures": FIXTURES} | (settings or {})),
        "refusals/gone.yml": yaml.safe_dump({key: value for key, value in entry.items() if value is not None}),
    }


def fixture(**keys):
    return side({"fixtures": FIXTURES | {"docs": {"setup": SEED} | keys}})


def diff(folder, old, new):
    return refusals("diff", write(folder / "old", old), "--catalog", write(folder / "new", new), "--format", "json")


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        (fixture(setup={"request": "PUT /docs"}), ["other: fixture's setup"]),
        (fixture(setup=SEED | {"note": "Seeds it."}), ["reworded: fixture's notes"]),
        (fixture(files={"a": "b"}), ["other: fixture's files"]),
        (side({"fixtures": {"docs": FIXTURES["docs"]}}), ["other: fixture removed"]),
        (side({"executors": {"api": API | {"poll": POLL | {"when": "json.job"}}}}), ["other: executor's keys changed"]),
        (side({"executors": {"api": API | {"roles": {"guest": {}}}}}), ["other: executor's keys changed"]),
        (side(given=["docs", "users"]), ["other: given"]),
        (side(read={"given": "users"}), ["other: example's given"]),
        (side(given=None, read={"given": "docs"}, drop={"given": "docs"}), []),
        (side(read={"after": READ["after"] | {"until": "json.id"}}), ["other: example's after"]),
        (side(read={"message": "It has gone."}), ["reworded: example's message"]),
        (side(read={"message": "It is gone."}), []),
        (side(message="It has gone."), ["reworded: message"]),
        (side(drop={"status": 202}), ["breaking: an example's status changed"]),
        (side(status=410), ["breaking: the status changed"]),
        (side(status=None, read={"status": 404}, drop={"status": 404}), ["other: status"]),
        (side(status=None, read={"status": 404}), ["breaking: the status changed"]),
        (side(headers=None), ["breaking: a header is gone"]),
        (side(headers={"Link": "{url}"}), ["breaking: a header changed"]),
        (side(headers={"link": "<{url}>"}), []),
        (side(headers={"Link": "<{address}>"}), ["reworded: header"]),
        (side(headers={"Link": "<{url}>", "Allow": "GET"}), ["reworded: header"]),
    ],
)
def test_a_change_shows_once(tmp_path, new, expected):
    changes = diff(tmp_path, side(), new).json["changes"]
    assert [f"{change['kind']}: {change['what']}" for change in changes] == expected


def test_a_fixture_shows_no_secret(tmp_path):
    step = SEED | {"headers": {"Authorization": "Bearer sk-4f9a8b7c6d5e", "X-Key": "${env.API_TOKEN:-tk-1a2b3c4d5e}"}}
    ran = diff(tmp_path, side(), fixture(setup=step, files={".env": "API_KEY=ak9z8y7x6w5v4uQ3r2s1T0p9\n"}))
    assert len(ran.json["changes"]) == 2
    assert not any(secret in ran.out for secret in ("4f9a8b7c6d5e", "1a2b3c4d5e", "9z8y7x6w5v4u"))


def test_all_lists_an_examples_own_message(tmp_path):
    folder = write(tmp_path, side(read={"message": "It was moved."}))
    assert "It was moved." in refusals("diff", "--all", "--catalog", folder).out


def test_the_first_reply_of_a_job_is_compared(tmp_path):
    tool = """
        def start(ok=False):
            return {{"done": True}} if ok else {{"job": 1, "note": "{note}"}}

        def status():
            return {{"code": "failed", "message": "The job failed."}}
    """
    poll = "{when: json.job, step: {tool: status, until: json.code}}"
    files = {
        "catalog.yml": f"executors: {{py: {{{PYTHON}, poll: {poll}}}}}",
        "refusals/failed.yml": "title: A\nbefore: {tool: start}\nafter: {tool: start, args: [true]}",
    }
    for name, note in (("old", "Queued."), ("new", "Accepted.")):
        folder = write(tmp_path / name, files | {"tool.py": tool.format(note=note)})
        assert refusals("verify", "--record", "--catalog", folder).status == 0
    [change] = diff(tmp_path, {}, {}).json["changes"]
    assert change["what"] == "recorded first reply to before"
    assert ("Queued." in change["old"], "Accepted." in change["new"]) == (True, True)


def test_an_error_that_is_now_returned_as_a_success_is_a_change(tmp_path):
    files = {
        "catalog.yml": f"executors: {{py: {{{PYTHON}}}}}",
        "refusals/failed.yml": "title: A\nbefore: {tool: read}\nafter: {tool: read, args: [true]}",
    }
    for name, answer in (("old", "raise Refused('failed', 'No.')"), ("new", "return {'code': 'failed'}")):
        tool = f"from refusals import Refused\ndef read(ok=False):\n    if not ok:\n        {answer}"
        folder = write(tmp_path / name, files | {"tool.py": tool})
        assert refusals("verify", "--record", "--catalog", folder).status == 0
    changes = [(change["old"], change["new"]) for change in diff(tmp_path, {}, {}).json["changes"]]
    assert ("marked as an error", "returned as a success") in changes
