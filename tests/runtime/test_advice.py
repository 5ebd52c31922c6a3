"""What an entry's advice becomes on the wire: the code, the fix with its values and links, and the last line."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import refusals
from kit import refusals as command
from refusals import Refused
from refusals.catalog.prose import as_plain_words
from refusals.refused import without_advice


@pytest.fixture
def load(make_catalog):
    def load(entry, settings=""):
        files = {"catalog.yml": f"title: T\n{settings}", "refusals/full.yml": f"title: Full\nskip: No tool.\n{entry}"}
        return refusals.load(make_catalog(files | {"topics/disks.md": "---\ntitle: Disks\n---\n## Size\n\nSmall."}))

    return load


def test_the_advice_is_in_the_problem_and_in_attributes(acme):
    refused = acme.refuse("review", review="R-1", team="risk")
    advice = {
        "does_not_mean": ("Fraud is proven.", "The money is lost."),
        "landed": "Review R-1 is open.",
        "procedure": ("Read R-1.", "Tell risk.\nThen wait."),
        "unlocks": ("read_review",),
        "locks": ("refund", "credit"),
        "retry": "never",
    }
    for name, value in advice.items():
        assert getattr(refused, name) == value
        assert refused.problem()[name] == (list(value) if isinstance(value, tuple) else value)
    assert refused.fix == ()
    assert "fix" not in refused.problem()


def test_a_field_named_like_advice_keeps_its_place(load):
    refused = load("fix: Apply it.\nfields: {fix: A patch.}").refuse("full", fix={"line": 3})
    assert refused.problem()["fix"] == {"line": 3}
    assert "Fix: Apply it." in refused.text()


def test_a_subclass_may_use_the_names_of_the_advice():
    class Busy(Refused):
        def __init__(self):
            super().__init__("busy", "Busy.")
            self.retry = 30

        @property
        def headers(self):
            return {"Retry-After": "30"}

    assert (Busy().retry, Busy().problem()) == (30, {"detail": "Busy.", "code": "busy"})
    assert Busy().headers == {"Retry-After": "30"}


@pytest.mark.parametrize(
    ("fix", "values", "sent"),
    [
        ("Ask {owner}.", {"owner": "Ada\n"}, r"Ask Ada\n."),
        ("Send PUT /docs/{id}.", {}, "Send PUT /docs/{id}."),
        ("Write {{name}}.", {}, "Write {{name}}."),
        ("Write {{id}} as {id}.", {"id": "[a](b)"}, "Write {id} as [a](b)."),
    ],
)
def test_a_placeholder_in_the_fix_is_filled_if_it_has_a_value(load, fix, values, sent):
    assert load(f"fix: '{fix}'").refuse("full", **values).fix == (sent,)


@pytest.mark.parametrize(
    ("entry", "settings", "has_line"),
    [
        ("code: E7", "", True),
        ("code: E7\nmessage: 'E7: full.'", "", False),
        ("code: E7\nmessage: 'E70: full.'", "", True),
        ("code: conflict\nmessage: A conflict.", "", True),
        ("code: null", "", False),
        ("", "", False),
        ("", "guide_pointer: null", True),
    ],
)
def test_the_text_has_the_code_once(load, entry, settings, has_line):
    refused = load(entry, settings).refuse("full")
    assert (f"Code: {refused.code}" in refused.text().splitlines()) == has_line


@pytest.mark.parametrize(
    ("markdown", "plain"),
    [
        ("See [the limits](https://a.example/l).", "See the limits (https://a.example/l)."),
        ('[`a[0]`](<b c> "Title")', "`a[0]` (b c)"),
        ("[https://a.example](https://a.example) or <https://b.example>", "https://a.example or https://b.example"),
        ("See [it][x].\n\n[x]: https://a.example/(1)", "See it (https://a.example/(1)).\n\n"),
        ("Call `parts[0](text)`, with [a] list.", ...),
        ("```\n[a](b)\n```", ...),
        (r"Write \[a](b).", "Write [a](b)."),
    ],
)
def test_links_become_words_and_an_address(markdown, plain):
    assert as_plain_words(markdown) == (markdown if plain is ... else plain)


@given(st.lists(st.sampled_from(["[a](b)", "[c d](https://e.example/f)", "`[g](h)`", "word", "[i]"])).map(" ".join))
def test_no_link_is_left_and_no_code_changes(markdown):
    def tokens(text, kind):
        (inline,) = MarkdownIt().parseInline(text)
        return [token.content for token in inline.children or () if token.type == kind]

    plain = as_plain_words(markdown)
    assert tokens(plain, "link_open") == []
    assert tokens(plain, "code_inline") == tokens(markdown, "code_inline")


@pytest.mark.parametrize(
    ("pointer", "last_line", "address"),
    [
        ("", 'More: guide(["refusal.full"])', "topic.disks#size"),
        (
            "guide_pointer: 'Run: acme explain {id}'",
            "Run: acme explain refusal.full",
            "https://a.example/topic/disks/#size",
        ),
        ("guide_pointer: Read {url}", "Read https://a.example/refusal/full.md", "https://a.example/topic/disks/#size"),
        ("guide_pointer: null", "Landed: nothing.", "https://a.example/topic/disks/#size"),
    ],
)
def test_the_last_line_can_be_reworded_or_left_out(load, pointer, last_line, address):
    catalog = load("message: It is full.\nlanded: nothing", f"base_url: https://a.example/\n{pointer}")
    text = catalog.refuse("full").text()
    assert text.splitlines()[-1] == last_line
    assert without_advice(text, catalog._catalog.settings.guide_pointer) == "It is full."
    catalog = load("fix: See [sizes](topic.disks#size).", f"base_url: https://a.example/\n{pointer}")
    assert catalog.refuse("full").fix == (f"See sizes ({address}).",)


@pytest.mark.parametrize(
    ("pointer", "words"),
    [("See {name}", "no value for {name}"), ("See {url}", "no `base_url`"), ("a\\nb", "line break")],
)
def test_a_wrong_pointer_is_reported_at_its_line(make_catalog, pointer, words):
    folder = make_catalog({"catalog.yml": f'title: T\nguide_pointer: "{pointer}"'})
    (diagnostic,) = command("check", "--catalog", folder, "--format", "json").json["diagnostics"]
    assert (diagnostic["code"], diagnostic["line"]) == ("invalid_value", 2)
    assert words in diagnostic["message"]


def test_a_tool_result_has_structured_content_only_on_request(acme):
    refused = acme.refuse("stale_etag", id=7, current="v2")
    data = {"code": "stale_etag", "message": "Document 7 is now at v2.", "current": "v2"}
    result = {
        "content": [{"type": "text", "text": refused.text()}],
        "isError": True,
        "_meta": {"refusals/refusal": data},
    }
    assert refused.tool_result() == result
    assert refused.tool_result(structured=True) == result | {"structuredContent": data}
