"""Lint with fixtures, jobs, roles, `headers` and an example's own wording."""

import pytest
import yaml

from kit import refusals, write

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


def files_with_warnings(folder, code, settings, **entries):
    """Records the entries, and returns the names of those that then get this warning."""
    check(folder, settings, **entries)
    assert refusals("verify", "--record", "--catalog", folder).status == 0
    found = check(folder, settings, **entries).json["diagnostics"]
    return [item["file"].rpartition("/")[2] for item in found if item["code"] == code]


def test_the_first_reply_of_a_job_is_searched_for_leaks(tmp_path):
    tool = """
        def start(folder=None):
            return {"job": 1, "note": f"Queued in {folder}/jobs/1"} if folder else {"done": True}

        def status():
            return {"error": "The job is gone."}
    """
    write(tmp_path, {"tool.py": tool})
    poll = {"when": "json.job", "step": {"tool": "status", "until": "json.error"}}
    settings = {"executors": {"py": {"uses": "python", "target": "tool", "refused_if": "json.error", "poll": poll}}}
    entries = {
        name: {"before": {"tool": "start", "args": [folder]}, "after": {"tool": "start"}}
        for name, folder in (("plain", "the queue"), ("leaky", "/home/ada"))
    }
    assert files_with_warnings(tmp_path, "leaked_internals", settings, **entries) == ["leaky.yml"]
