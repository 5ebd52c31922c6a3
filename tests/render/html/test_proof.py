"""What a refusal's page says about its examples: one line, and a mark on each exception."""

from urllib.parse import urljoin

import pytest
from bs4 import BeautifulSoup

from refusals.catalog.loader import load_catalog
from refusals.judge.claims import CLAIMS
from refusals.model.results import Report, Result
from refusals.render.html.pages import Renderer
from refusals.render.html.templating import Templates
from refusals.render.outline import EntryPage
from refusals.render.site_content import SiteContent

EVERY_CLAIM = """
    title: X
    code: E1
    type: urn:x
    status: 409
    message: No.
    headers: {Retry-After: "1"}
    landed: nothing
    fix: Wait.
    procedure: [First., Second.]
    unlocks: [a]
    locks: [b]
    retry: later
    does_not_mean: Never.
    fields: {n: A number.}
    before: a
"""
# The words that the mark of each claim follows.
LABELS = {
    "code": "Code",
    "status": "Status",
    "message": "The message",
    "type": "urn:x",
    "fields": "Evidence",
    "headers": "The reply's headers",
    "landed": "Nothing was applied",
}


def passed(*checked, index=0, outcome="passed", version=None):
    return Result(entry="refusal.x", index=index, executor="local", outcome=outcome, checked=checked, version=version)


@pytest.fixture
def page(make_catalog):
    def render(entry, *results):
        catalog, findings = load_catalog(make_catalog({"refusals/x.yml": entry}))
        assert findings == []
        renderer = Renderer(SiteContent(catalog, Report(results)), Templates())
        html = "".join(renderer.parts(EntryPage("refusal/x", catalog.get("refusal.x"))))
        return BeautifulSoup(html, "html.parser")

    return render


def marks(page):
    """The facts that are marked as not checked."""
    marked = [mark.parent.text for mark in page.select(".rf-unchecked")]
    return {key for key, label in LABELS.items() if any(text.startswith(label) for text in marked)}


def test_every_claim_has_a_place_on_the_page():
    assert {claim.key for claim in CLAIMS} == {*LABELS, "contains"}


@pytest.mark.parametrize("key", LABELS)
def test_only_what_was_not_checked_has_a_mark(page, key):
    shown = page(EVERY_CLAIM, passed(key))
    assert marks(shown) == LABELS.keys() - {key}
    assert "proven" not in shown.text


@pytest.mark.parametrize(
    ("results", "line", "exceptions"),
    [
        ([], "Examples not run", ["Not run."] * 2),
        ([passed(version="1.5<b>")], "1 of 2 examples run against 1.5<b>", ["Not run."]),
        ([passed(version="1"), passed(index=1, version="2")], "Examples run against 1 and 2", []),
        ([passed(), passed(index=1)], "Examples run against the real tool", []),
        ([passed(), passed(index=1, outcome="failed")], "An example failed", ["Failed:"]),
    ],
)
def test_one_line_speaks_for_all_examples(make_catalog, results, line, exceptions):
    entry = "title: X\nexamples: [{before: a, after: b}, {before: c, after: d}]"
    settings = "executors: {local: {uses: python, target: a}}"
    catalog, _ = load_catalog(make_catalog({"catalog.yml": settings, "refusals/x.yml": entry}))
    renderer = Renderer(SiteContent(catalog, Report(tuple(results))), Templates())
    shown = BeautifulSoup("".join(renderer.parts(EntryPage("refusal/x", catalog.get("refusal.x")))), "html.parser")
    assert [proof.text for proof in shown.select(".rf-proof")] == [line]
    assert [note.text.partition(" the tool")[0] for note in shown.select(".rf-verdict")] == exceptions


def test_the_line_leads_to_a_page_that_explains_it(small):
    path = urljoin("refusal/stale/", small.page("refusal/stale").select_one(".rf-proof")["href"]).rstrip("/")
    assert "What a run shows" in small.page(path).select_one("article").text
    assert "## What a run shows" in small.text(f"{path}.md")


def test_an_examples_own_wording_does_not_prove_the_entrys(page):
    entry = """
        title: X
        message: No.
        status: 400
        examples: [{before: a, after: b, message: Never., status: 404}, {before: c, after: d}]
    """
    own = passed("message", "status")
    assert marks(page(entry, own)) == {"message", "status"}
    assert marks(page(entry, own, passed("message", index=1))) == {"status"}


def test_quoted_words_have_a_mark_of_their_own(page):
    shown = page("{title: X, message: No way., contains: way, before: a, after: b}", passed("message"))
    assert [mark.parent.text for mark in shown.select(".rf-unchecked")] == ["The reply contains not checked"]


@pytest.mark.parametrize(("method", "expected"), [("GET", set()), ("POST", {"landed"})])
def test_a_safe_call_is_not_suspected_of_landing_something(make_catalog, method, expected):
    entry = f"{{title: X, code: null, landed: nothing, retry: never, before: {{request: {method} /a}}}}"
    settings = "executors: {local: {uses: http, app: 'a:b'}}"
    catalog, _ = load_catalog(make_catalog({"catalog.yml": settings, "refusals/x.yml": entry}))
    renderer = Renderer(SiteContent(catalog, Report((passed("refused"),))), Templates())
    shown = BeautifulSoup("".join(renderer.parts(EntryPage("refusal/x", catalog.get("refusal.x")))), "html.parser")
    assert marks(shown) == expected


def test_defaults_are_not_shown_as_statements(page):
    def facts(entry, *checked):
        return page(f"title: X\nbefore: a\nafter: b\n{entry}", passed(*checked)).select_one(".rf-facts").text

    assert facts("").split() == []
    assert facts("", "code").split() == ["Code", "x"]
    assert "Code x not checked" in facts("code: x")
    assert "This case needs a special procedure" in facts("kind: detour")
