"""The JSON, its schemas, what pages claim about verification, and llms.txt."""

import json
import re

import pytest
import yaml
from bs4 import BeautifulSoup
from jsonschema import Draft202012Validator
from msgspec import structs

from kit import CASES, ROOT, refusals, write
from refusals.catalog.loader import entry_paths, load_catalog
from refusals.catalog.model import Refusal, Topic
from refusals.catalog.reader import keys_of, type_info
from refusals.model.calls import Reply
from refusals.model.results import Exchange, Report, Result
from refusals.render.guide.source import FolderSource
from refusals.render.html.pages import Renderer
from refusals.render.html.templating import Templates
from refusals.render.json import documents
from refusals.render.json.schemas import input_schemas, output_schemas
from refusals.render.markdown import llms
from refusals.render.markdown.entries import entry_markdown, section_markdown
from refusals.render.outline import EntryPage, pages
from refusals.render.site_content import SiteContent
from refusals.render.site_urls import Urls

INPUT = {name: Draft202012Validator(schema) for name, schema in input_schemas().items()}


def test_schemas_are_schemas():
    for schema in (input_schemas() | output_schemas()).values():
        Draft202012Validator.check_schema(schema)


@pytest.mark.parametrize(
    "folder", [ROOT / "catalog", *sorted(p.parent for p in CASES.glob("*/catalog.yml"))], ids=lambda p: p.name
)
def test_real_catalogs_fit_the_input_schemas(folder):
    INPUT["catalog"].validate(yaml.safe_load((folder / "catalog.yml").read_text()))
    for path in entry_paths(folder):
        keys = yaml.load((folder / path).read_text().split("\n---\n")[0], yaml.CSafeLoader)
        INPUT[path.partition("s/")[0]].validate(keys)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("refusal", "{before: a}"),
        ("refusal", "{title: a, befor: a}"),
        ("refusal", "{title: a, kind: oops}"),
        ("refusal", "{title: a, status: 99}"),
        ("refusal", "{title: a, name: b}"),
        ("refusal", "{title: a, before: [a, b]}"),
        ("refusal", "{title: a, examples: [{calls: a}]}"),
        ("topic", "{title: a, before: a}"),
        ("catalog", "{executors: {a: {timeout: 3}}}"),
    ],
)
def test_input_schemas_refuse_what_the_loader_refuses(name, text):
    assert not INPUT[name].is_valid(yaml.safe_load(text))


@pytest.mark.slow
def test_published_json_fits_the_published_schemas(showcase):
    def validate(name, path):
        Draft202012Validator(json.loads(showcase.text(f"schema/published-{name}.json"))).validate(
            json.loads(showcase.text(path))
        )

    validate("catalog", "catalog.json")
    catalog = json.loads(showcase.text("catalog.json"))
    assert len(catalog["refusals"]) > 10
    for row in catalog["refusals"] + catalog["topics"]:
        validate(row["id"].partition(".")[0], row["urls"]["json"].removeprefix(showcase.url))


@pytest.mark.parametrize(
    ("model", "document"), [(Refusal, documents.RefusalDocument), (Topic, documents.TopicDocument)]
)
def test_an_entrys_json_has_every_key_but_lint(model, document):
    assert set(keys_of(type_info(model))) - set(document.__struct_fields__) == {"lint"}


def test_text_or_list_is_always_a_list(small):
    entry = json.loads(small.text("refusal/over_quota.json"))
    assert (entry["contains"], entry["fix"], entry["why"], entry["code"]) == (["quota"], [], None, "over_quota")


TWO = {
    "catalog.yml": "executors: {a: {uses: cli}, b: {uses: cli}}\nexecutor: [a, b]",
    "refusals/x.yml": "title: X\ncode: null\nstatus: 400\ncontains: no\nbefore: 'false'\nafter: 'true'",
}


def result(executor, outcome="passed", checked=("refused", "contains"), reply=None):
    exchanges = (Exchange("before", 0, reply),) if reply else ()
    return Result(entry="refusal.x", index=0, executor=executor, outcome=outcome, checked=checked, exchanges=exchanges)


def views(make_catalog, results, files=TWO):
    """The entry's Markdown version, JSON and HTML."""
    catalog, findings = load_catalog(make_catalog(files))
    assert findings == []
    content = SiteContent(catalog, Report(tuple(results)))
    entry = catalog.get("refusal.x")
    document = json.loads(documents.to_json_bytes(documents.entry_document(content, entry, Urls())))
    return (
        entry_markdown(content, entry, Urls()),
        document,
        "".join(Renderer(content, Templates()).parts(EntryPage("refusal/x", entry))),
    )


@pytest.mark.parametrize(
    ("results", "outcome", "executors", "words"),
    [
        ([], "unverified", [], "Not run."),
        ([result("a")], "unverified", ["a"], "Not run on `b`."),
        ([result("a"), result("b")], "passed", ["a", "b"], "Not checked: that the message is the same"),
        (
            [result("a"), result("b", checked=["refused", "status"])],
            "passed",
            ["a", "b"],
            "Not checked: that the message is the same",
        ),
        (
            [result("a"), result("b", "failed", ["status"])],
            "failed",
            ["a"],
            "Failed on `b`",
        ),
        ([result("a", "broken"), result("b", "broken")], "broken", [], "Failed: the tool"),
    ],
)
def test_a_page_claims_only_what_passed(make_catalog, results, outcome, executors, words):
    text, document, html = views(make_catalog, results)
    verification = document["examples"][0]["verification"]
    assert (verification["outcome"], verification["executors"]) == (outcome, executors)
    assert words in text
    assert ("rf-proof rf-passed" in html) == (outcome == "passed")


@pytest.mark.parametrize(
    ("second", "outcome", "unchecked"),
    [
        ({"checked": ("refused", "status")}, "passed", []),
        ({}, "passed", ["status"]),
        ({"outcome": "failed", "checked": ("status",)}, "failed", ["status"]),
        (None, "unverified", ["status"]),
    ],
)
def test_catalog_json_says_how_all_of_an_entrys_examples_were_verified(make_catalog, second, outcome, unchecked):
    entry = """
        title: X
        code: null
        status: 400
        contains: no
        fix: Try [this](https://a.example).
        examples: [{before: a, after: b}, {before: c, after: d}]
    """
    catalog, _ = load_catalog(make_catalog({"refusals/x.yml": entry}))
    results = [result("local")]
    if second is not None:
        results.append(structs.replace(result("local", **second), index=1))
    (row,) = documents.catalog_document(SiteContent(catalog, Report(tuple(results))), Urls()).refusals
    assert (row.verification.outcome, list(row.verification.unchecked)) == (outcome, unchecked)
    assert list(row.fix) == ["Try [this](https://a.example)."]


def test_executors_agree_only_if_they_were_recorded_together(make_catalog):
    def says(words):
        write(folder, {"say.py": f"raise SystemExit({words!r})"})

    def verdict(*options):
        assert refusals("verify", "--record", "--catalog", folder, *options).status == 0
        catalog, _ = load_catalog(folder)
        entry = catalog.get("refusal.x")
        [summary] = FolderSource(catalog).content_for(entry).summaries(entry)
        return summary.outcome == "passed", "agreement" in summary.unchecked

    entry = "title: X\ncode: null\ncontains: no\nretry: never\nbefore: ${python} ${catalog}/say.py"
    folder = make_catalog(TWO | {"refusals/x.yml": entry})
    says("no")
    assert verdict("--executor", "a") == (False, True)
    assert verdict("--executor", "b") == (True, True)
    assert verdict() == (True, False)
    says("no, in other words")
    assert verdict("--executor", "b") == (True, True)


def test_advice_is_never_listed_as_not_checked(make_catalog):
    files = TWO | {"refusals/x.yml": TWO["refusals/x.yml"] + "\nlocks: [pay]\nunlocks: [undo]"}
    document = views(make_catalog, [result("a", checked=["refused"])], files)[1]
    assert document["examples"][0]["verification"]["unchecked"] == ["status", "contains", "agreement"]


@pytest.mark.parametrize("output", ["line\n" * 5000, json.dumps(list(range(9000)))], ids=["text", "json"])
def test_a_long_reply_is_visibly_shortened_except_in_json(make_catalog, output):
    reply = Reply("refused", output, json.loads(output) if output[0] == "[" else None)
    text, document, html = views(make_catalog, [result("a", reply=reply)])
    assert max(len(text), len(html)) < 16_000
    assert all(re.search(r"\[… [\d,]+ more characters\]", view) for view in (text, html))
    assert document["examples"][0]["before"]["reply"]["text"] == output


def test_colours_are_dropped_and_other_control_characters_are_spelt_out(make_catalog):
    reply = Reply("refused", "\x1b[31m\x1b[2J\x00\ud83d", {"a": "\ud83d\x7f"})
    text, document, html = views(make_catalog, [result("a", reply=reply)])
    assert all(r"\x1b[2J\x00\ud83d" in view.encode().decode() and "[31m" not in view for view in (text, html))
    assert document["examples"][0]["before"]["reply"]["json"] == reply.json


def test_a_reply_cannot_draw_the_entrys_prose_into_itself(make_catalog):
    output = "no \ufdd0gap\ufdd1 gap"
    files = TWO | {"refusals/x.yml": TWO["refusals/x.yml"] + "\nbody: More."}
    html = views(make_catalog, [result("a", reply=Reply("refused", output))], files)[2]
    assert BeautifulSoup(html, "html.parser").select_one(".rf-reply").text == output


def test_braces_in_landed_and_procedure_read_as_the_tool_says_them(make_catalog):
    entry = "title: X\nskip: No tool.\nlanded: Kept {{a}} for {id}.\nprocedure: ['Send {{b}} to {id}.']"
    text, document, html = views(make_catalog, [], {"refusals/x.yml": entry})
    html = BeautifulSoup(html, "html.parser").text
    assert all("Kept {a} for {id}." in view and "Send {b} to {id}." in view for view in (text, html))
    assert document["procedure"] == ["Send {{b}} to {id}."]


def test_a_refusal_with_no_code_is_listed_with_none(make_catalog):
    catalog, _ = load_catalog(make_catalog(TWO))
    assert llms.entry_link(catalog.get("refusal.x")).note == "400, … no …"
    index = Renderer(SiteContent(catalog), Templates()).parts(next(pages(catalog)))[0]
    assert BeautifulSoup(index, "html.parser").select_one(".rf-listing samp").text == ""


def test_a_sections_heading_loses_its_markup_where_it_is_quoted(make_catalog):
    topic = 'title: T\nbody: "## Use *one* `*a*` **[guard](topic.t)** in_it {#s}\\n## Two"'
    catalog, _ = load_catalog(make_catalog({"topics/t.yml": topic}))
    content = SiteContent(catalog)
    entry = catalog.get("topic.t")
    assert "- [Use one `*a*` guard in_it](t/s.md)" in entry_markdown(content, entry, Urls())
    assert (
        "Use one <code>*a*</code> guard in_it" in Renderer(content, Templates()).parts(EntryPage("topic/t", entry))[0]
    )


def test_last_setup_steps_with_a_note_and_an_expect_are_not_folded_away(make_catalog):
    both = "note: See., expect: {contains: x}"
    entry = f"title: X\nsetup: [{{run: a, {both}}}, {{run: b, note: B.}}, {{run: c, {both}}}]\nbefore: d\nafter: e"
    page = BeautifulSoup(views(make_catalog, [], {"refusals/x.yml": entry})[2], "html.parser")
    assert page.select_one(".rf-setup summary").text == "Setup: 2 steps"
    assert [code.text for code in page.select(".rf-setup samp")] == ["a", "b"]
    assert [part.text for part in page.select(".rf-example > .rf-step :is(strong, samp)")] == ["Setup step 3", "c"]


def test_a_changed_file_is_a_diff_and_variables_say_where_they_come_from(make_catalog):
    entry = """
        title: X
        setup: {run: date, save: {when: text}}
        before: {run: "lint ${when}", files: {a.py: "same\\nold\\nend\\n"}}
        after: {files: {a.py: "same\\nnew\\nend\\n"}}
    """
    text, _, html = views(make_catalog, [], {"refusals/x.yml": entry})
    assert "<span>  same\n</span><del>- old\n</del><ins>+ new\n</ins>" in html
    assert "```diff\n same\n-old\n+new\n end\n```" in text
    assert "`${when}` is `text` in the reply to setup step 1." in text


def test_a_file_that_is_the_wrong_input_is_not_folded_away(make_catalog):
    entry = "title: X\nfiles: {a.py: A, b.cfg: B, c.py: C}\nbefore: lint a.py\nafter: {files: {b.cfg: D}}"
    page = BeautifulSoup(views(make_catalog, [], {"refusals/x.yml": entry})[2], "html.parser")
    shown = {part: [name.text for name in page.select(f"{part} .rf-bar code")] for part in (".rf-wrong", ".rf-setup")}
    assert shown == {".rf-wrong": ["a.py", "b.cfg"], ".rf-setup": ["c.py"]}


def test_guides_text_is_the_markdown_version_with_ids_for_links(project, tmp_path):
    catalog, _ = load_catalog(project(tmp_path) / "catalog")
    content = SiteContent(catalog)
    topic = catalog.get("topic.editing")
    published = entry_markdown(content, topic, Urls("https://x/")).replace(
        "> Index: [llms.txt](https://x/llms.txt)\n\n", ""
    )
    as_ids = re.sub(
        r"https://x/(\w+)/(\w+)(?:/(.+?))?\.md", lambda m: f"{m[1]}.{m[2]}" + (f"#{m[3]}" if m[3] else ""), published
    )
    as_ids = re.sub(r"Sections:\n\n(- .*\n)+\n|\[Script\].*\n\n", "", as_ids)
    text, _, see_also = entry_markdown(content, topic).partition("## See also")
    assert (text, see_also.strip()) == (as_ids.partition("## See also")[0], "`refusal.stale`")
    assert "[below](topic.editing#keep)" in section_markdown(content, topic, topic.sections[0])


def test_llms_txt_opens_with_advice_and_splits_when_long():
    links = [llms.LlmsLink(f"Entry {number}", f"refusal/e{number}.md", "words " * 30) for number in range(10_000)]
    files = llms.llms_files(
        "Acme", None, {"Refusals": links, "Pages": [llms.LlmsLink("Home", "index.md")]}, Urls("https://x/")
    )
    assert max(map(len, files.values())) < 50_000
    index = files.pop("llms.txt")
    assert index.index("When a call is refused") < index.index("## Refusals")
    assert re.findall(r"\(https://x/(.*?)\)", index) == [*files, "index.md"]
    assert re.findall(r"\(https://x/(refusal.*?)\)", "".join(files.values())) == [link.path for link in links]
