"""Our scan of Markdown agrees with Python-Markdown, which renders it, and with a CommonMark parser."""

import textwrap

import markdown
import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from refusals.catalog import prose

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
    assert prose.rewrite_links(text, str.upper) == expected


def test_a_fence_that_is_left_open_is_closed():
    assert prose.outside_code("a\n~~~~\nb", str.upper) == "A\n~~~~\nb\n~~~~"
