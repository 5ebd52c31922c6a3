"""The guide's text is short, has all that the author wrote, and claims no more than was checked."""

import json
import re

import pytest

import refusals
from kit import ROOT
from refusals.catalog.loader import load_catalog
from refusals.catalog.model import Refusal
from refusals.model.calls import Reply
from refusals.model.results import Exchange, Report, Result
from refusals.render.markdown.entries import entry_markdown
from refusals.render.site_content import SiteContent
from refusals.util.json_values import strings_in

SHOWCASE = load_catalog(ROOT / "catalog")[0]


@pytest.fixture(scope="module")
def texts():
    catalog = refusals.load(ROOT / "catalog")
    return {id: catalog.guide(f"{id}#*") for id in SHOWCASE.entries}


def written_texts(entry):
    """Yield what the author wrote for a reader. Tags and `expect` are for the index and for `verify`."""
    yield from (entry.title, entry.since, entry.skip, *entry.aliases, *entry.see)
    for _, markdown in entry.markdown:
        yield re.sub(r" \{#.*\}", "", markdown)
    if isinstance(entry, Refusal):
        yield from (entry.code, entry.message, entry.landed, str(entry.status or ""), *entry.does_not_mean)
        yield from (*entry.contains, *entry.fields, *entry.fields.values(), *entry.unlocks, *entry.locks)
        if "kind" in entry.where.keys:
            yield f"Kind: {entry.kind}"
        if entry.retry:
            yield f"Retry: {entry.retry.partition('_')[0]}"
    for example in entry.examples:
        yield example.title
        yield from (step.note for step in example.own_steps)
        for step in example.own_steps:
            if step is not example.readback or not entry.nothing_landed:
                yield from (step.tool, step.method)
                # A variable is shown as its value.
                sent = strings_in([step.request, step.args, step.query, step.json])
                yield from (text for text in sent if "${" not in text)


def test_the_showcases_refusals_fit_in_28_000_characters(texts):
    assert sum(len(texts[entry.id]) for entry in SHOWCASE.refusals) <= 28_000


@pytest.mark.slow
def test_the_markdown_versions_are_within_a_quarter_of_the_guides_text(texts, showcase):
    published = [showcase.text(f"refusal/{entry.name}.md") for entry in SHOWCASE.refusals]
    assert sum(map(len, published)) <= 1.25 * sum(len(texts[entry.id]) for entry in SHOWCASE.refusals)
    assert not re.search("executor|when recorded|proven|` is `json", "".join(published))
    scripts = re.findall(r"\[Script\]\((.*)\)", showcase.text("refusal/guard_mismatch.md"))
    examples = json.loads(showcase.text("refusal/guard_mismatch.json"))["examples"]
    assert scripts == [example["script"] for example in examples]
    assert all("launch-plan" in showcase.text(script.removeprefix(showcase.url)) for script in scripts)


@pytest.mark.parametrize("id", SHOWCASE.entries)
def test_all_that_the_author_wrote_is_there(texts, id):
    written = [text.strip() for text in written_texts(SHOWCASE.entries[id]) if text]
    assert len(written) > 5
    assert [text for text in written if text not in texts[id]] == []


@pytest.mark.parametrize("entry", SHOWCASE.refusals, ids=lambda entry: entry.name)
def test_each_fact_stands_once_and_each_example_is_marked(texts, entry):
    text = texts[entry.id]
    for advice in (*entry.fix, *entry.does_not_mean, *entry.procedure):
        assert text.count(advice) == 1
    assert not re.search(r"^(Fix|Landed|Procedure|More):", text, re.MULTILINE)
    assert not re.search("Verified|Not checked", text)
    assert text.count("(use your own values)\n") == len(entry.examples)


@pytest.fixture
def markdown(make_catalog):
    def render(entry, results=()):
        settings = "base_url: https://a.example/\nexecutor: a\nexecutors: {a: {uses: cli}, b: {uses: cli}}"
        files = {"catalog.yml": settings, "refusals/x.yml": json.dumps({"title": "X", "retry": "never"} | entry)}
        catalog, findings = load_catalog(make_catalog(files))
        assert findings == []
        return entry_markdown(SiteContent(catalog, Report(tuple(results))), catalog.get("refusal.x"))

    return render


def result(index=0, checked=("code",), outcome="passed", executor="a", **more):
    return Result(entry="refusal.x", index=index, executor=executor, outcome=outcome, checked=checked, **more)


def refused(text, data=None):
    return [result(exchanges=(Exchange("before", 0, Reply(outcome="refused", text=text, json=data)),))]


def test_a_default_is_not_shown_as_if_it_were_stated(markdown):
    assert not re.search("Code|Kind|Type", markdown({"skip": "No tool."}))
    stated = markdown({"skip": "No tool.", "code": "x", "kind": "slip", "type": "urn:x:y"})
    assert all(fact in stated for fact in ("- Code: `x`", "- Kind: slip", "- Type: `urn:x:y`"))


def test_a_readback_with_a_note_is_shown(markdown):
    entry = {"landed": "nothing", "before": "false", "readback": {"run": "ls", "note": "Still empty."}}
    assert "Read back: `ls` (Still empty.)" in markdown(entry)


ADVISED = {"before": "false", "fix": ["Read [this](https://a.example/b).", "Wait {days} days."], "landed": "nothing"}


@pytest.mark.parametrize("link", ["[this](https://a.example/b)", "this (https://a.example/b)"])
def test_a_reply_of_either_release_loses_only_the_entrys_own_words(markdown, link):
    text = f'No.\nLanded: nothing.\nFix:\n- Read {link}.\n- Wait 3 days.\nAlso this.\nMore: guide(["refusal.x"])'
    assert "Refusal, in part:\n\n```text\nNo.\nAlso this.\n```" in markdown(ADVISED, refused(text))


def test_a_reply_that_says_something_else_is_shown_whole(markdown):
    text = "No.\nLanded: half.\nFix: Give up."
    assert f"Refusal:\n\n```text\n{text}\n```" in markdown(ADVISED, refused(text))
    body = '{"code":"x","title":"X","fix":"Give up.","landed":3}'
    assert f"Refusal: `{body}`" in markdown(ADVISED, refused(body, json.loads(body)))


def test_a_field_stays_if_the_message_cuts_it_short(markdown, make_catalog):
    entry = {"before": "false", "message": "No {a} or {b}.", "fields": {"a": "A.", "b": "B."}}
    markdown(entry)
    raised = refusals.load(make_catalog({})).refuse("x", a="short", b="b" * 400)
    text = markdown(entry, refused(raised.text(), {"code": "x", "message": raised.message} | raised.fields))
    assert f'Refusal, in part: `{raised.message}` and `{{"b":"{"b" * 400}"}}`' in text


def test_only_an_example_that_did_not_pass_says_how_it_went(markdown):
    entry = {"examples": [{"before": "false"}, {"before": "false"}, {"before": "false", "skip": "It needs a printer."}]}
    _, passed, failed, skipped = markdown(entry, [result(0), result(1, outcome="failed")]).split("## Example")
    assert passed.split("\n\n")[1:] == ["Wrong call: `false`", ""]
    assert "the tool does not do what this example says" in failed
    assert "It needs a printer." in skipped
