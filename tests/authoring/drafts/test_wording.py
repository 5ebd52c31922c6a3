"""The names, titles and placeholders of drafts."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kit import refusals
from refusals.authoring.drafts.headlines import headline, name_for_headline
from refusals.authoring.drafts.message_templates import literal_lines, merge_templates

SETTINGS = 'executors: {api: {uses: http, app: "service:app", disposable: true}}'
APP = """
import json, os
from urllib.parse import parse_qs
calls = []

def reply_to(path, task):
    calls.append(path)
    if path == "/limited" and len(calls) > 2:
        return 429, {"detail": "Too many requests for this client."}
    if path == "/file":
        return 403, {"detail": f"{os.path.abspath(task)} is out of bounds."}
    if path == "/limited" or task == "t100":
        return 200, {}
    if path == "/coupon":
        return 400, {"title": "Bad Request", "detail": f"Bad Request: The coupon `{task}` has expired."}
    if path in ("/x", "/y"):
        return 400, {"title": "That went wrong", "code": f"no_{path[1] * 2}", "detail": "No."}
    return 404, {"detail": f"Task '{task}' not found."}

def app(environ, start_response):
    status, body = reply_to(environ["PATH_INFO"], parse_qs(environ["QUERY_STRING"]).get("task", [""])[0])
    wait = [("Retry-After", "60")] if status == 429 else []
    start_response(f"{status} X", [("Content-Type", "application/json"), *wait])
    return [json.dumps(body).encode()]
"""


@pytest.fixture
def folder(make_catalog):
    return make_catalog({"catalog.yml": SETTINGS, "service.py": APP})


@pytest.mark.parametrize(
    ("template", "title"),
    [
        ("Error executing tool {tool}: Task '{id}' not found. Known tasks: t1", "Task not found"),
        ("MCP error -32602: Input validation error: Invalid arguments for tool a: Too big", "Too big"),
        ("1 validation error for Order\n{argument}\n  Field required [type=missing]", "Field required"),
        ("Conflict: The coupon {code} has expired.", "The coupon has expired"),
        ("ENOENT: no such file or directory, open '{path}'", "No such file or directory"),
        ("fatal: '{branch}' is not a valid name", "Branch is not a valid name"),
        ("usage: ls [-h]\n          [-a]\nls: error: unrecognized arguments: {option}", "Unrecognized arguments"),
        ("Usage: ls [OPTIONS]\nTry 'ls --help' for help.\n\nError: No such option: {option}", "No such option"),
        ("max_size must be below 10, got {max_size}", "max_size must be below 10"),
        ("Validation error: {name}", "Validation error"),
        ("Error executing tool read: '{path}'", ""),
    ],
)
def test_a_title_is_the_first_clause_of_the_errors_own(template, title):
    assert headline(template) == title


@given(st.lists(st.sampled_from([*":;,.'\"\n (/-", "{a}", "{{a}}", "the", "Error", "no", "usage: ", "7"])).map("".join))
def test_a_title_is_one_line_with_no_placeholder(template):
    title = headline(template)
    assert "\n" not in title
    assert "{a}" not in title.replace("{{a}}", "")
    assert name_for_headline(title) == name_for_headline(title).strip("_")


def test_a_quote_keeps_the_marks_round_its_own_words():
    assert literal_lines("`{size}` is not 's' or 'm'") == ["is not 's' or 'm'"]


def test_a_merged_placeholder_keeps_the_name_of_its_argument():
    assert merge_templates("No item None here", "No item '{item}' here") == "No item {item} here"
    assert merge_templates("No item '{item}' here", "No item None here") == "No item {item} here"


@pytest.mark.slow
def test_probed_drafts_keep_quotation_marks_and_have_titles_of_their_own(folder, entries):
    calls = "".join(f"- {{request: GET /{path}, query: {{task: t100}}}}\n" for path in ("a", "b", "coupon", "x", "y"))
    (folder / "topics").mkdir()
    (folder / "topics/t.yml").write_text(f"title: T\ncalls:\n{calls}")
    refusals("probe", "--write", "--catalog", folder)
    found = entries(folder)
    assert found["task_not_found"].message == "Task '{task}' not found."
    assert found["coupon_expired"].title == "The coupon has expired"
    assert found["no_xx"].title != found["no_yy"].title


@pytest.mark.slow
def test_a_refusal_with_no_right_call(folder, entries):
    new = ("new", "limited", "--catalog", folder, "--before")
    assert "--retry later" in refusals(*new, "{request: GET /limited, repeat: 3}").err
    assert "error[before_succeeded]" in refusals(*new, "GET /limited", "--retry", "later").err
    ran = refusals(*new, "{request: GET /limited, repeat: 3}", "--retry", "later")
    assert ran.status == 0, ran.err
    entry = entries(folder)["limited"]
    assert (entry.status, entry.retry, entry.headers) == (429, "later", {"Retry-After": "{wait}"})
    assert refusals("verify", "--catalog", folder).status == 0


@pytest.mark.slow
def test_a_path_beside_the_sandbox_verifies_in_another_process(folder, entries):
    (folder / "refusals").mkdir(exist_ok=True)
    (folder / "refusals/x.yml").write_text("title: T\nretry: never\nskip: Not yet.")
    ran = refusals("new", "x", "--catalog", folder, "--before", "GET /file task=../a.txt")
    assert ran.status == 0, ran.err
    assert entries(folder)["x"].message.replace("\\", "/") == "{folder}/{task} is out of bounds."
    assert refusals("verify", "--catalog", folder).status == 0
