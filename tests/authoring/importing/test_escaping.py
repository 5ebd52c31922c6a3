"""Imported text stays text, in every format and every output, on a site that has every Markdown extension."""

import csv
import io
import json
import random
import re

import pytest
import yaml
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from kit import refusals, write
from refusals import load

PYMDOWNX = """
    arithmatex betterem blocks.admonition blocks.html caret details emoji escapeall fancylists inlinehilite keys
    mark progressbar snippets superfences tabbed tasklist tilde
"""
EXTENSIONS = [
    *("abbr", "admonition", "attr_list", "def_list", "footnotes", "md_in_html", "wikilinks"),
    *(f"pymdownx.{name}" for name in PYMDOWNX.split()),
    {"pymdownx.critic": {"mode": "accept"}},
    {"smarty": {"smart_quotes": False, "smart_ellipses": False}},
]
MARKUP = [
    *('*a*{: onclick="b" }', "{quantity: 3}", "{name}", '--8<-- "private.txt"', "{{ 7 * 7 }}", "{% raw %}", "{# c #}"),
    *("!!! note", "??? tip", '=== "Tab"', "/// html | script", "::: os", '<div markdown="1">', "<script>d</script>"),
    *(":smile:", "{--e--}", "{>>f<<}", "{~~g~>h~~}", "++ctrl+c++", "==i==", "^^j^^", "H~2~O", "$k$", r"\(l\)", "$$"),
    *("[m](javascript:n)", "![o](https://example.org/p.png)", "[q](topic.r)", "[[s]]", "[TOC]", "[^1]", "[^1]: t"),
    *("[u]: v", "*[w]: x", "[=50%]", "- [x]", "<!-- y -->", "&amp;", "&#60;", "<https://example.org>", "--force"),
    *("__init__", "snake_case", "2*3*4", r"C:\Users\.z", "# A", "## B", "> C", "404.", "a)", "iv.", "| D | E |"),
    *("|---|---|", "---", "===", ": F", "```", "~~~", "`#!py G`", "`{--H--}`", "`<b>`", "`<!--`", "`I`", "1.", "-"),
    "`&#`\n    $k$\n`<script>`",
    *"\\`*_{}[]()<>#+!&~^=:$|",
]
ORDINARY = 'Send `{"id": 1}` to /v1/orders (not "drafts") with order_id = 3, or ask {owner}: it\'s 5% off - a < b!'
TEXT_TAGS = {"p", "code", "ul", "ol", "li"}


def texts(count, seed):
    """Each piece of markup alone in a text, and then random mixtures."""
    chance = random.Random(seed)
    found = [f"Word\n\n{markup}" for markup in MARKUP]
    for _ in range(count):
        pieces = chance.choices(MARKUP, k=chance.randint(2, 6))
        spaces = chance.choices(["", " ", " ", "\n", "\n\n", "\n    ", " word "], k=len(pieces))
        found.append("Word" + "".join(map(str.__add__, spaces, pieces)))
    return found


def as_csv(texts):
    file = io.StringIO()
    csv.writer(file).writerows([("code", "why", "fix"), *((f"E{n}", text, text) for n, text in enumerate(texts))])
    return file.getvalue()


def as_records(texts):
    return [{"code": f"E{number}", "why": text, "fix": text} for number, text in enumerate(texts)]


def as_proto(texts):
    values = [re.sub("(?m)^", "// ", text) + f"\nE{number} = {number + 1};\n" for number, text in enumerate(texts)]
    return f"enum ErrorCode {{\n{''.join(values)}}}"


def as_markdown(texts):
    rows = [f"| E{number} | {text.replace('|', '&#124;')} |".replace("\n", " ") for number, text in enumerate(texts)]
    return "\n".join(["| Code | Why |", "| --- | --- |", *rows])


def as_openapi(texts):
    codes = [{"const": f"E{number}", "description": f"Title\n\n{text}"} for number, text in enumerate(texts)]
    content = {"application/json": {"schema": {"properties": {"code": {"oneOf": codes}}}}}
    return json.dumps({"openapi": "3.1.0", "paths": {"/a": {"get": {"responses": {"400": {"content": content}}}}}})


def import_file(folder, name, content):
    write(folder, {"catalog/catalog.yml": "title: Shop", name: content.encode()})
    ran = refusals("import", name, cwd=folder)
    assert ran.status == 0, ran.out + ran.err


def build_drafts(build, folder, count):
    """Builds one page that has the `why` of every draft, which is much quicker than a page for each."""
    drafts = [yaml.safe_load((folder / f"catalog/refusals/E{n}.yml").read_text(encoding="utf-8")) for n in range(count)]
    body = "".join(f"## Draft {number}\n\n{draft['why']}\n\n" for number, draft in enumerate(drafts))
    files = {"catalog/topics/all.yml": json.dumps({"title": "All", "body": body + "## End"}), "private.txt": "Private"}
    site = build(folder / "site", files, markdown_extensions=EXTENSIONS, plugins=["macros", "refusals"])
    assert not site.failed, site.log
    page = site.page("topic/all")
    for link in page.select("[class*='rf-']:not(h2)"):
        link.extract()
    markdown_version = BeautifulSoup(
        MarkdownIt("js-default", {"html": True}).render(site.text("topic/all.md")), "html.parser"
    )
    for document in (page.article, markdown_version):
        parts = re.split(r"<h2.*?</h2>", str(document))[1 : count + 1]
        yield [BeautifulSoup(part, "html.parser") for part in parts]


def assert_reads_as(shown, text):
    assert {tag.name for tag in shown.find_all()} <= TEXT_TAGS, text
    assert [tag.attrs for tag in shown.find_all() if tag.attrs.keys() - {"type"}] == [], text
    for item in shown.find_all("li"):
        item.insert(0, "-" if item.parent.name == "ul" else f"{len(item.find_previous_siblings()) + 1}.")
    assert re.sub(r"[\s`]", "", shown.text) == re.sub(r"[\s`]", "", text)


@pytest.mark.slow
def test_plain_text_reads_as_it_was_written(build, tmp_path):
    written = texts(200, seed=1)
    import_file(tmp_path, "errors.csv", as_csv(written))
    for version in build_drafts(build, tmp_path, len(written)):
        for shown, text in zip(version, written, strict=True):
            assert_reads_as(shown, text)
    catalog = load(tmp_path / "catalog")
    for number, text in enumerate(written):
        assert catalog.refuse(f"E{number}").fix[0].split() == text.split()


@pytest.mark.slow
@pytest.mark.parametrize(("name", "as_file"), [("errors.md", as_markdown), ("openapi.json", as_openapi)])
def test_markdown_keeps_its_words_and_only_harmless_markup(build, tmp_path, name, as_file):
    # Markdown's own comments are left out.
    written = [text for text in texts(200, seed=2) if "<!--" not in text and "]:" not in text]
    import_file(tmp_path, name, as_file(written))
    for version in build_drafts(build, tmp_path, len(written)):
        for shown, text in zip(version, written, strict=True):
            assert {tag.name for tag in shown.find_all()} <= {*TEXT_TAGS, "em", "strong", "div", "pre", "span", "a"}
            assert {name for tag in shown.find_all() for name in tag.attrs} <= {"class", "href", "type"}, text
            assert all(link["href"].startswith("https://") for link in shown.find_all("a")), text
            source = text.replace("\n", " ") if as_file is as_markdown else text
            words = BeautifulSoup(
                MarkdownIt().disable(["html_block", "html_inline"]).render(source), "html.parser"
            ).text
            assert set(re.findall("[A-Za-z]", words)) <= set(shown.text), text
            assert "Private" not in shown.text


@pytest.mark.parametrize(
    ("name", "as_file"),
    [
        ("errors.csv", as_csv),
        ("errors.json", lambda texts: json.dumps(as_records(texts))),
        ("errors.yml", lambda texts: yaml.safe_dump(as_records(texts))),
        ("errors.proto", as_proto),
        ("errors.md", as_markdown),
        ("openapi.json", as_openapi),
    ],
)
def test_a_draft_and_the_guide_have_only_the_backslashes_that_they_need(tmp_path, entries, name, as_file):
    odd = r"Pass --force or {size: 2*3} for $5 in C:\Users, as in items[0] :smile:"
    import_file(tmp_path, name, as_file([ORDINARY, odd]))
    drafts = entries(tmp_path / "catalog")
    assert drafts["E0"].why.endswith(ORDINARY)
    assert drafts["E1"].why.endswith(r"Pass \--force or \{size: 2\*3} for \$5 in C:\\Users, as in items\[0] \:smile:")
    assert odd in refusals("guide", "E1", cwd=tmp_path).out


def test_a_markdown_page_keeps_its_lists_links_and_code(tmp_path, entries):
    kept = "It is **full**. See [the plans](https://example.org/plans).\n\n1. Stop.\n2. Wait.\n\n```json\n{}\n```"
    changed = "- Run:\n  ```mermaid\n  <b>\n  ```\n\n[//]: # (Ask Ann)\n\n![A chart](https://example.org/c.png)"
    import_file(tmp_path, "errors.md", f"## E101: No disk\n\n{kept}\n\n{changed}")
    why = entries(tmp_path / "catalog")["E101"].why
    assert why == f"{kept}\n\n- Run:\n\n```text\n<b>\n```\n\nA chart (https://example.org/c.png)"


def test_a_title_is_text_in_the_guides_list(tmp_path):
    import_file(tmp_path, "errors.csv", "code,title\nE1,![a](https://example.org/a.png)")
    assert "<img" not in MarkdownIt().render(refusals("guide", cwd=tmp_path).out)
