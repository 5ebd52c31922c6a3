"""Our scan of Markdown agrees with Python-Markdown, which renders it, and with a CommonMark parser."""

import textwrap

import markdown
import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from refusals.catalog import markdown_scanner, prose
from refusals.render.markdown.conversion import to_commonmark

EXTENSIONS = ["admonition", "pymdownx.details", "pymdownx.superfences", "pymdownx.tabbed"]
LINKS_AND_CODE = """\
See [one](topic.one), `[no](topic.span)` and [two](<refusal.two#a> "Title").

```text
[no](topic.fenced)
```

Then [three](topic.three).
"""


def indented(text):
    return textwrap.indent(text, "    ")


@pytest.mark.parametrize(
    "text",
    [
        LINKS_AND_CODE,
        "!!! note\n\n" + indented(LINKS_AND_CODE),
        '??? tip "Folded"\n\n' + indented(LINKS_AND_CODE),
        '=== "Tab"\n\n' + indented(LINKS_AND_CODE),
        "1. Item\n\n" + indented(LINKS_AND_CODE),
        "- Item\n\n" + indented("!!! note\n\n" + indented(LINKS_AND_CODE)),
        textwrap.indent(LINKS_AND_CODE, "> ", lambda line: True),
    ],
    ids=["top level", "admonition", "details", "tab", "list item", "admonition in a list item", "quote"],
)
def test_links_are_those_that_python_markdown_renders(text):
    html = markdown.markdown(text, extensions=EXTENSIONS)
    rendered = [link["href"] for link in BeautifulSoup(html, "html.parser").select("a[href]")]
    assert prose.addresses(text) == rendered == ["topic.one", "refusal.two#a", "topic.three"]


BLOCKS = ["```", "````", "~~~", "```py", "## H", "text", "", "`` ` ``", "~~~~ x"]
LINKS = ["[a](topic.a)", "`[b](topic.b)`", "``x ` [c](topic.c)`` [d](topic.d)", "## [e](topic.e)"]


@given(st.lists(st.sampled_from(BLOCKS), max_size=10))
def test_sections_agree_with_commonmark_about_fences(lines):
    body = "\n".join(lines)
    headings = [token for token in MarkdownIt().parse(body) if token.type == "heading_open"]
    assert len(prose.split_sections(body)[1]) == len(headings)


@given(st.lists(st.sampled_from(BLOCKS + LINKS), max_size=10))
def test_links_agree_with_commonmark_about_code(lines):
    text = "\n".join(lines)
    page = BeautifulSoup(MarkdownIt().render(text), "html.parser")
    assert prose.addresses(text) == [link["href"] for link in page.select("a")]


def test_only_the_destinations_of_links_are_rewritten():
    text = "[a](x) ![b]( <y> 'z') [c](x(1)) `[d](x)`\n\n[e]: x\n[^f]: x\n"
    expected = "[a](X) ![b]( <Y> 'z') [c](X(1)) `[d](x)`\n\n[e]: X\n[^f]: x\n"
    assert markdown_scanner.rewrite_links(text, str.upper) == expected


def test_a_definition_inside_an_admonition_is_a_link():
    text = "!!! note\n\n    See [a].\n\n    [a]: topic.a\n"
    assert prose.addresses(text) == [link["href"] for link in rendered(text, "a")] == ["topic.a"]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("A <!-- ` --> `<!-- b -->` <!-- c --><!-- d -->e", "A `<!-- b -->` e"),
        ("A\n<!--\n```\n-->\nB <!-- c -->", "A\nB"),
        ("    code\n\n[//]: # (Ask Ann)\n", "    code\n\n"),
        ("[//]: # (Ask Ann)\n```\n[//]: # (shown)\n```", "```\n[//]: # (shown)\n```"),
        ("[Output]:\n```\nshown\n```", ...),
        ("See [two\nwords]: this.\n\n[Two words]: x", ...),
    ],
)
def test_comments_are_removed_and_code_stays(text, shown):
    assert prose.without_comments(text) == (text if shown is ... else shown)


@given(st.lists(st.sampled_from([*BLOCKS, *LINKS, "    code", "!!! note", "<!-- ` -->"]), max_size=10))
def test_the_stretches_make_up_the_text(lines):
    text = "\n".join(lines)
    joined = "".join(stretch.text for stretch in markdown_scanner.stretches(text))
    assert joined.startswith(text)
    assert not joined.removeprefix(text).strip("\n`~")


def test_a_fence_that_is_left_open_is_closed():
    assert markdown_scanner.outside_code("a\n~~~~\nb", str.upper) == "A\n~~~~\nb\n~~~~"


def rendered(text, selector):
    return BeautifulSoup(markdown.markdown(text, extensions=EXTENSIONS), "html.parser").select(selector)


LINK = "[a](topic.a)"


@pytest.mark.parametrize(
    ("text", "is_link"),
    [
        (f"Write:\n\n    {LINK}", False),
        (f"Write:\n\n\t{LINK}", False),
        (f"## Heading\n    {LINK}", False),
        (f"- Item\n\n        {LINK}", False),
        (f"- Item\n\nText\n\n    {LINK}", False),
        (f"!!! note\n\n        {LINK}", False),
        (f"Text\n    {LINK}", True),
        (f"- Item\n\n      {LINK}", True),
        (f"- Item\nwrapped\n\n    {LINK}", True),
        (f"- One\n\n    - Two\n\n        {LINK}", True),
        (f"!!!note\n\n    {LINK}", True),
    ],
)
def test_a_link_in_indented_code_is_no_link(text, is_link):
    assert bool(prose.addresses(text)) == bool(rendered(text, "a")) == is_link


INDENTS = st.sampled_from(["", "", "  ", "    ", "    ", "      ", "        ", "\t"])
CONTENTS = st.sampled_from(["- x", "10. x", "- - x", "!!! note", '=== "T"', "text", "# H", LINK, LINK])


@given(st.lists(st.tuples(INDENTS, CONTENTS, st.sampled_from(["\n", "\n\n"])), max_size=6))
def test_no_link_that_is_rendered_is_taken_for_code(parts):
    text = "".join(map("".join, parts))
    assert len(prose.addresses(text)) >= len(rendered(text, "a"))


@pytest.mark.parametrize(
    "heading", ["##\xa0Locks", "##\u3000Locks", "##Locks", "##Locks##", "##\tLocks", "Locks\n-----", "Locks\n-"]
)
def test_every_form_of_heading_is_a_section(heading):
    body = f"First.\n\n{heading}\n\nLock first."
    introduction, (section,) = prose.split_sections(body)
    assert (introduction, section.id, section.title, section.text) == ("First.", "locks", "Locks", "Lock first.")
    assert len(rendered(body, "h2")) == 1
    assert "<h2>Locks</h2>" in MarkdownIt().render(to_commonmark(body))


def test_an_unusual_heading_never_gets_an_id_that_is_an_error():
    _, sections = prose.split_sections("Same\n---\n\n## Same\n\n##Same\n\n##Index\n\n##!!!")
    assert [section.id for section in sections] == ["same_1", "same", "same_2", "index_1"]


HEADING_LINES = ["## A", "##B", "### C", "# D", "text", "text", "---", "===", "***", "", "", "```\n##E\n---\n```"]


@given(st.lists(st.sampled_from(HEADING_LINES), max_size=8))
def test_sections_are_the_headings_that_python_markdown_renders(lines):
    body = "\n".join(lines)
    titles = [heading.text for heading in rendered(body, "h2") if heading.text.isalpha()]
    assert [section.title for section in prose.split_sections(body)[1]] == titles
