"""Text stays text, in pages and Markdown versions, with snippets and macros switched on."""

import ast
import json
import re

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from kit import need, refusals, run
from refusals.render.code_blocks import CodeBlock
from refusals.render.html import highlight
from refusals.render.markdown import commonmark, conversion

pytestmark = pytest.mark.slow

TITLE = 'Error: <script>alert(1)</script> `a` {{ 6*7 }} {% x %} --8<-- "secret.txt" | *b* [c](d) &amp; #'
REPLY = (
    'Error: <img src=x> href="a.md"\n```\n{{ 6*7 }} {# x\n--8<-- "secret.txt"\n\ta\t| b\n\n````\n</pre></head>\n# end'
)
PROSE = "Send <id>, not <b>; press <kbd>Ctrl</kbd>. `<raw>` {{ 6*7 }}\n\nThen:\n\n    <indented>\n\n```\n<open>"
ENTRY = {
    "title": TITLE,
    "code": "a|b<c>`d`",
    "contains": REPLY,
    "why": PROSE,
    "landed": "<u>All</u> of it",
    "tags": ['<i>"x"'],
    "fields": {"code": "<hr>"},
    "examples": [
        {
            "title": TITLE,
            "files": {"a.md": REPLY},
            "before": {"tool": "say", "args": {"code": "a|b<c>`d`", "message": REPLY}, "note": "<hr> *x*"},
            "after": {"tool": "say", "args": {"message": "$${literal} {{ 6*7 }}"}},
        }
    ],
}
FILES = {"catalog/refusals/odd.yml": json.dumps(ENTRY), "secret.txt": "INCLUDED"}
EXTENSIONS = ["pymdownx.snippets", "pymdownx.superfences", "attr_list", "md_in_html", "smarty", "admonition"]


def rendered(markdown):
    return BeautifulSoup(MarkdownIt("commonmark").enable("strikethrough").render(markdown), "html.parser")


@pytest.fixture(scope="module", params=["material", "mkdocs", "zensical", "export"])
def site(request, build, zensical, project, built, tmp_path_factory):
    folder = tmp_path_factory.mktemp("text")
    if request.param != "export":
        plugins = ["macros", "search", "refusals"]
        generator = zensical if request.param == "zensical" else build
        site = generator(folder, FILES, theme=request.param, plugins=plugins, markdown_extensions=EXTENSIONS)
        assert not site.failed, site.log
        return site
    project(folder, FILES, theme={"font": False}, plugins=["search", "macros"], markdown_extensions=EXTENSIONS)
    assert refusals("export", "out", cwd=folder).status == 0
    ran = run("sh", "-ec", f"cp -R out/pages/. docs; {need('zensical')} build; cp -R out/static/. site", cwd=folder)
    assert ran.status == 0, ran.out + ran.err
    return built(folder / "site")


def test_a_page_shows_titles_calls_and_replies_as_written(site):
    page = site.page("refusal/odd")
    assert page.select_one("h1.rf-title").text == TITLE
    assert page.title.text.startswith(f"a|b<c>`d`: {TITLE}")
    assert page.select_one("#example-1").text == f"Example: {TITLE}"
    assert [page.select_one(part).text for part in (".rf-message", ".rf-reply", "[data-rf=file]")] == [REPLY] * 3
    calls = [ast.parse(call.text).body[-1].value for call in page.select("[data-rf=python]")]
    calls = [{word.arg: ast.literal_eval(word.value) for word in call.keywords} for call in calls]
    assert calls == [ENTRY["examples"][0]["before"]["args"], {"message": "${literal} {{ 6*7 }}"}]
    assert TITLE in [link.text for link in site.page("refusal").select(".rf-rows a")]


def test_html_in_prose_is_text_but_for_harmless_tags(site):
    page = site.page("refusal/odd")
    assert "Ctrl" in [key.text for key in page.select("kbd")]
    assert "Send <id>, not <b>; press Ctrl. <raw> {{ 6*7 }}" in page.text
    assert [block.text.strip() for block in page.select("pre > code")] == ["<indented>", "<open>"]


def test_nothing_was_run_included_or_let_in_as_markup(site):
    for path in site.files():
        if path.endswith(".html"):
            assert not re.search(r"INCLUDED|<script>alert|<img src=x|<u>|<i>\"", site.text(path)), path


def test_a_markdown_version_reads_as_written_to_a_commonmark_parser(site):
    markdown = rendered(site.text("refusal/odd.md"))
    # An agent reads the Markdown raw, so `a` is left as it is, which makes it code.
    title = TITLE.replace("`a`", "a")
    assert (markdown.h1.text, markdown.h1.code.text) == (title, "a")
    assert [block.text for block in markdown.select("pre")].count(REPLY + "\n") == 3
    assert "a|b<c>`d`" in [code.text for code in markdown.select("li code")]
    assert "Send <id>, not <b>; press Ctrl." in markdown.text
    assert markdown.select("script, img, u, hr, id") == []
    assert title in [link.text for link in rendered(site.text("llms.txt")).select("a")]


TRICKY = st.lists(st.sampled_from([*"`*_[]()<>&#!\\~-+=.|\"' a1\t", "```", "amp;", "\n", "<b>", "12. "])).map("".join)


@given(TRICKY)
def test_a_fence_holds_any_text(text):
    assert [block.text for block in rendered(commonmark.fenced(text + "\n")).select("pre")] == [text + "\n"]


@given(TRICKY.filter(str.strip))
def test_escaped_text_and_code_read_as_written(text):
    line = commonmark.one_line(text)
    assert rendered(f"# {commonmark.escape_text(text)}").h1.text == line
    assert rendered(commonmark.escape_text(text)).p.text == line
    assert rendered(f"[{commonmark.escape_text(text)}](x)").a.text == line
    assert rendered(f"a {commonmark.code(text)}").code.text == line
    shown = rendered(f"# {commonmark.escape_outside_code(text)}").h1
    assert re.sub("[` ]", "", shown.text) == re.sub("[` ]", "", line)
    assert {tag.name for tag in shown.find_all()} <= {"code"}


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | TRICKY | st.just("${id}"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TRICKY, inner, max_size=3),
    max_leaves=8,
)


@given(JSON, JSON)
def test_colour_and_marks_leave_json_as_it_was(old, new):
    calls = highlight.compared_calls_html(CodeBlock("json", "", old), CodeBlock("json", "", new), ["id"])
    marked = [BeautifulSoup(f"<pre>{html}</pre>", "html.parser") for html in calls]
    assert [json.loads(soup.text) for soup in marked] == [old, new]


def test_a_fences_title_becomes_a_caption():
    assert conversion.to_commonmark('```yaml title="a.yml"\nb: 1\n```') == "a.yml:\n\n```yaml\nb: 1\n```"


def test_admonitions_and_tabs_stay_readable():
    body = (
        '!!! warning "Mind"\n    One.\n\n    ```sh\n    !!! kept\n    ```\n\n'
        '=== "Python"\n    ??? tip\n        Two.\n\n=== "Go"\n\n    Three [x](y){ .button }\n\n## End {#end}'
    )
    assert conversion.to_commonmark(body) == (
        "> **Warning: Mind**\n>\n> One.\n>\n> ```sh\n> !!! kept\n> ```\n\n"
        "**Python**\n\n> **Tip**\n>\n> Two.\n\n**Go**\n\nThree [x](y)\n\n## End"
    )
