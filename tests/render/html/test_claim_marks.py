"""What a refusal's page says beside each claim, and what it leaves out because the author never said it."""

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
    "message": "What the tool says",
    "type": "urn:x",
    "fields": "Evidence",
    "headers": "The reply's headers",
    "landed": "What landed",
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
    """The words of the mark beside each claim."""
    found = {}
    for mark in page.select(".rf-proof"):
        (key,) = [key for key, label in LABELS.items() if mark.parent.text.startswith(label)]
        found[key] = mark.text
    return found


def test_every_claim_has_a_place_on_the_page():
    assert {claim.key for claim in CLAIMS} == {*LABELS, "contains"}


@pytest.mark.parametrize("key", LABELS)
def test_only_what_was_proven_says_so(page, key):
    assert marks(page(EVERY_CLAIM, passed(key))) == dict.fromkeys(LABELS, "not checked") | {key: "proven"}


def test_the_version_is_named(page):
    shown = page(EVERY_CLAIM, passed("landed", version="1.5<b>"))
    assert marks(shown)["landed"] == "proven against 1.5<b>"
    assert shown.select_one(".rf-mark").text == "Verified against 1.5<b>"


def test_nothing_is_proven_without_a_run_or_beside_a_failure(page):
    assert set(marks(page(EVERY_CLAIM)).values()) == {"not checked"}
    two = "title: X\ncode: E1\nexamples: [{before: a, after: b}, {before: c, after: d}]"
    assert marks(page(two, passed("code"), passed("code", index=1, outcome="failed"))) == {}


def test_an_examples_own_wording_does_not_prove_the_entrys(page):
    entry = """
        title: X
        message: No.
        status: 400
        examples: [{before: a, after: b, message: Never., status: 404}, {before: c, after: d}]
    """
    own = passed("message", "status")
    assert marks(page(entry, own)) == {"message": "not checked", "status": "not checked"}
    assert marks(page(entry, own, passed("message", index=1))) == {"message": "proven", "status": "not checked"}


@pytest.mark.parametrize(
    ("checked", "words"), [(["message"], "only partly checked"), (["message", "contains"], "proven")]
)
def test_a_message_and_quoted_words_share_a_mark(page, checked, words):
    entry = "{title: X, message: No way., contains: way, before: a, after: b}"
    assert marks(page(entry, passed(*checked))) == {"message": words}


@pytest.mark.parametrize(("method", "expected"), [("GET", {}), ("POST", {"landed": "not checked"})])
def test_a_safe_call_is_not_suspected_of_landing_something(make_catalog, method, expected):
    entry = f"{{title: X, code: null, landed: nothing, retry: never, before: {{request: {method} /a}}}}"
    settings = "executors: {local: {uses: http, app: 'a:b'}}"
    catalog, _ = load_catalog(make_catalog({"catalog.yml": settings, "refusals/x.yml": entry}))
    renderer = Renderer(SiteContent(catalog, Report((passed("refused"),))), Templates())
    shown = BeautifulSoup("".join(renderer.parts(EntryPage("refusal/x", catalog.get("refusal.x")))), "html.parser")
    assert marks(shown) == expected
    assert ("what landed" in shown.text) == bool(expected)


def test_defaults_are_not_shown_as_statements(page):
    def facts(entry, *checked):
        return page(f"title: X\nbefore: a\nafter: b\n{entry}", passed(*checked)).select_one(".rf-facts").text

    assert facts("").split() == ["Verified"]
    assert "Code x proven" in facts("", "code")
    assert "Code x not checked" in facts("code: x")
    assert "Kind slip (the call was wrong)" in facts("kind: slip")
