"""How the calls of an example are shown on its page."""

import json

import pytest
from bs4 import BeautifulSoup

from refusals.catalog.loader import load_catalog
from refusals.model.calls import Call
from refusals.render.code_blocks import CodeBlock, call_block
from refusals.render.curl import curl_command
from refusals.render.html.highlight import call_html
from refusals.render.html.panels import example_panels
from refusals.render.site_content import SiteContent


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
def test_the_wrong_call_is_compared_with_the_right_call_that_repeats_it(make_catalog, kind, before, after, compared):
    entry = {"title": "X", "before": {kind: before}, "after": [{kind: target} for target in after]}
    catalog, _ = load_catalog(make_catalog({"refusals/x.yml": json.dumps(entry)}))
    [view] = SiteContent(catalog).example_views(catalog.get("refusal.x"))
    assert ["<ins>" in panel.call for panel in example_panels(view).steps_for("fix_step", "right_call")] == compared


def test_a_request_line_is_shown_with_one_space():
    assert call_block(Call(request="GET   /a?b=1", query={"c": "2"})).text == "GET /a?b=1&c=2"


@pytest.mark.parametrize(
    ("request_line", "public_url", "needed"),
    [
        ("GET /a", None, True),
        ("GET /a", "https://example.org", False),
        ("GET https://example.org/a", None, False),
        ("GET /a?from=${env.API_URL}", "https://example.org", True),
    ],
)
def test_curl_says_whether_the_reader_must_set_the_address(request_line, public_url, needed):
    assert curl_command(Call(request=request_line), public_url, {}).needs_api_url == needed


def test_a_variable_with_html_characters_in_its_default_is_coloured():
    html = call_html(CodeBlock("http", "GET ${env.URL:-/a?b&c}"), ["env.URL:-/a?b&c"])
    assert BeautifulSoup(html, "html.parser").select_one(".rf-v").text == "${env.URL:-/a?b&c}"
