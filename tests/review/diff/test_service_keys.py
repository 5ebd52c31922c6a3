"""`refusals diff` with fixtures, jobs, roles, `headers` and an example's own wording."""

import pytest
import yaml

from kit import refusals, write
from refusals.catalog.model import Refusal
from refusals.model.calls import Reply
from refusals.model.results import Exchange, Result
from refusals.review.diff.examples import reply_changes
from refusals.review.diff.sides import RecordedRun

POLL = {"when": "status == `202`", "step": {"request": "GET /job", "until": "json.done"}}
API = {"uses": "http", "url": "http://127.0.0.1:${port}", "start": "serve", "poll": POLL}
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


def test_the_first_reply_of_a_job_is_compared():
    def runs(first_text):
        reply = Reply("refused", text="Failed.", first_reply=Reply("ok", text=first_text))
        exchanges = (Exchange("before", 0, reply),)
        return [
            RecordedRun("", None, Result(entry="a", index=0, executor="api", outcome="passed", exchanges=exchanges))
        ]

    changes = reply_changes(runs("Queued."), runs("Accepted."), Refusal(title="A"))
    assert [(change.what, change.new) for change in changes] == [("recorded first reply to before", "Accepted.")]
