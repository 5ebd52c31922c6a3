"""How the calls of an example are shown on its page."""

import json

import pytest
from bs4 import BeautifulSoup

from kit import refusals
from refusals.render.procedure import step_markdown


@pytest.fixture
def page(make_catalog, tmp_path):
    """Exports a refusal with these keys, without running it, and gives its page."""

    def export(keys, executor=None):
        settings = {"executors": {"a": executor or {"uses": "http", "app": "shop:app"}}}
        entry = {"title": "X", "retry": "never"} | keys
        folder = make_catalog({"catalog.yml": json.dumps(settings), "refusals/x.yml": json.dumps(entry)})
        ran = refusals("export", tmp_path / "out", "--catalog", folder, "--no-verify")
        assert ran.status == 0, ran.err
        return BeautifulSoup((tmp_path / "out/pages/refusal/x/index.md").read_text(encoding="utf-8"), "html.parser")

    return export


@pytest.mark.parametrize(
    ("kind", "before", "after", "compared"),
    [
        ("run", "git -C a commit", ["git -C a commit -m x", "git -C a status"], [True, False]),
        ("run", "python a.py", ["python a.py -f", "python b.py"], [True, False]),
        ("run", "git push", ["git fetch", "git pull"], [False, True]),
        ("request", "GET /a/", ["GET /a?b=1", "GET /c"], [True, False]),
        ("resource", "x://a", ["x://b"], [True]),
        ("tool", "a", ["b"], [False]),
    ],
)
def test_the_wrong_call_is_compared_with_the_right_call_that_repeats_it(page, kind, before, after, compared):
    executor = {"uses": "mcp", "command": "shop"} if kind in ("resource", "tool") else None
    shown = page({"before": {kind: before}, "after": [{kind: target} for target in after]}, executor)
    assert [bool(step.select("ins")) for step in shown.select(".rf-right")] == compared


def test_a_request_line_is_shown_with_one_space(page):
    shown = page({"before": {"request": "GET   /a?b=1", "query": {"c": "2"}}})
    assert shown.select_one(".rf-wrong samp").text == "GET /a?b=1&c=2"


@pytest.mark.parametrize(
    ("request_line", "public_url", "needed"),
    [
        ("GET /a", None, True),
        ("GET /a", "https://example.org", False),
        ("GET https://example.org/a", None, False),
        ("GET /a?from=${env.API_URL}", "https://example.org", True),
    ],
)
def test_curl_says_whether_the_reader_must_set_the_address(page, request_line, public_url, needed):
    shown = page({"before": {"request": request_line}}, {"uses": "http", "app": "shop:app", "public_url": public_url})
    assert ("Set API_URL" in shown.text) == needed


def test_a_variable_with_html_characters_in_its_default_is_coloured(page):
    shown = page({"before": {"request": "GET ${env.URL:-/a?b&c}"}})
    assert shown.select_one(".rf-v").text == "${env.URL:-/a?b&c}"


def test_a_header_is_shown_from_the_step_after_the_one_that_first_saves_its_value(page):
    login = {"request": "POST /login", "save": {"id": "json.id"}}
    executor = {"uses": "http", "app": "shop:app", "headers": {"X-Id": "${id}"}, "setup": [login, login]}
    calls = page({"before": {"request": "GET /"}}, executor).select("[data-rf=request]")
    assert ["X-Id" in call.text for call in calls] == [False, True, True]


def test_the_first_call_of_a_detour_is_not_called_wrong(page):
    shown = page({"kind": "detour", "before": {"request": "POST /a"}, "after": {"request": "POST /b"}})
    assert [label.text for label in shown.select(".rf-head strong")] == ["First call", "Next call"]
    assert not shown.select(".rf-wrong")


def test_an_operation_leads_to_the_index_filtered_by_it(page):
    shown = page({"operations": ["GET /b/{id}"], "before": {"request": "POST /a"}})
    links = {link.text: link["href"] for link in shown.select(".rf-footer a[href*=operation]")}
    assert links == {"POST /a": "../?operation=POST%20/a", "GET /b/{id}": "../?operation=GET%20/b/%7Bid%7D"}


def test_a_command_needs_no_switch(page):
    assert not page({"before": {"run": "git push"}}, {"uses": "cli"}).select(".rf-switch")


@pytest.mark.parametrize(
    ("step", "markdown"),
    [
        ("Read {a_b}, not {{c}}.", "Read <var>{a_b}</var>, not {c}."),
        ("Call `f({a})` or [g](https://example.org/{a}).", None),
        (
            "See topic.t#s, `topic.t` topic.gone.",
            "See [`topic.t#s`](topic.t#s), [`topic.t`](topic.t) topic.gone.",
        ),
        ("See [topic.t](topic.t).", None),
        ("Run:\n\n```\nf {a} topic.t\n```\n", None),
    ],
)
def test_a_procedure_marks_its_placeholders_and_links_its_ids(step, markdown):
    assert step_markdown(step, lambda address: None if "gone" in address else address) == (markdown or step)
