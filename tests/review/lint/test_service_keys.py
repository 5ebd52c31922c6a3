"""Lint with fixtures, jobs, roles, `headers` and an example's own wording."""

import pytest
import yaml
from msgspec import structs

from kit import refusals, write
from refusals.catalog.model import Example, Refusal
from refusals.model.calls import Reply
from refusals.review.lint import reply_rules
from refusals.review.lint.base import RecordedReply

API = {"uses": "http", "url": "http://127.0.0.1:${port}", "start": "serve"}
CALLS = {"before": {"request": "GET /docs/nine"}, "after": {"request": "GET /docs/1"}}
GOOD = {"title": "No document", "why": "It is gone.", "fix": "List them.", "landed": "nothing", "contains": "is gone"}


def check(folder, settings=None, **entries):
    files = {f"refusals/{name}.yml": yaml.safe_dump(GOOD | keys) for name, keys in entries.items()}
    settings = {"executors": {"api": API}, "lint": {"banned": ["oops"]}} | (settings or {})
    write(folder, {"catalog.yml": yaml.safe_dump(settings), **files})
    return refusals("check", "--catalog", folder, "--format", "json")


@pytest.mark.parametrize(
    ("own", "codes"),
    [
        ({"message": "Not found"}, ["bare_message"]),
        ({"message": "Oops, the document is gone."}, ["banned_word"]),
        ({"message": "word " * 120}, ["too_long"]),
        ({"message": "Cannot read /home/ada/docs/9.txt, which is gone."}, ["leaked_internals"]),
        ({"contains": "nine"}, ["contains_echo"]),
        ({"before": {"request": "PUT /docs/1"}}, ["never_repeated"]),
        ({"before": {"request": "PUT /docs/1"}, "status": 405}, []),
    ],
)
def test_rules_read_an_examples_own_wording(tmp_path, own, codes):
    assert check(tmp_path, entry={"examples": [CALLS, CALLS | own]}).codes == codes


@pytest.mark.parametrize(
    ("first", "second", "count"),
    [
        ({"examples": [CALLS | {"status": 404}]}, {"examples": [CALLS | {"status": 410}]}, 0),
        ({"examples": [CALLS | {"contains": "was moved"}]}, CALLS, 0),
        ({"examples": [CALLS | {"contains": "was moved"}, CALLS]}, CALLS, 2),
        (CALLS | {"headers": {"Allow": "GET"}}, CALLS | {"headers": {"Allow": "PUT"}}, 0),
        (CALLS | {"headers": {"Retry-After": "{a}"}}, CALLS | {"headers": {"retry-after": "{b}"}}, 2),
    ],
)
def test_what_tells_two_entries_with_one_code_apart(tmp_path, first, second, count):
    assert check(tmp_path, a=first | {"code": "E1"}, b=second | {"code": "E1"}).codes == ["shared_code"] * count


def test_a_fixture_and_the_polls_step_are_linted_once(tmp_path):
    poll = {"when": "status == `202`", "step": {"run": "jobs | tail", "until": "stdout"}}
    settings = {
        "fixtures": {"docs": {"setup": {"run": "seed && index", "note": "Oops."}}},
        "executors": {"api": API | {"poll": poll}},
    }
    ran = check(tmp_path, settings, a=CALLS | {"given": "docs"}, b=CALLS | {"given": "docs"})
    assert sorted(ran.codes) == ["banned_word", "shell_operator", "shell_operator"]
    assert all(found["file"].endswith("catalog.yml") for found in ran.json["diagnostics"])


def test_a_repeat_in_another_role_is_a_repeat(tmp_path):
    settings = {"executors": {"api": API | {"roles": {"guest": {}, "admin": {}}}}}
    calls = {"before": {"request": "PUT /docs/1", "as": "guest"}, "after": {"request": "PUT /docs/1", "as": "admin"}}
    assert check(tmp_path, settings, entry=calls).codes == []


def recorded(reply, **keys):
    return RecordedReply(entry=Refusal(title="A", **keys), example=Example(), phase="before", step=None, reply=reply)


def test_headers_stand_in_for_an_empty_body():
    reply = Reply("refused", status=405, channel="http")
    assert list(reply_rules.empty_refusal(recorded(reply)))
    assert not list(reply_rules.empty_refusal(recorded(reply, headers={"Allow": "POST"})))


def test_the_first_reply_of_a_job_is_searched_for_leaks():
    last = Reply("refused", text="The job failed.")
    job = structs.replace(last, first_reply=Reply("ok", text="Queued in /home/ada/jobs/1"))
    assert not list(reply_rules.leak_in_reply(recorded(last)))
    assert [finding.code for finding in reply_rules.leak_in_reply(recorded(job))] == ["leaked_internals"]
