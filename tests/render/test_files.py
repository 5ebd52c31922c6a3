"""An example's files on its page: colours, line numbers, and the lines that the refusal points at."""

import json
import sys

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from kit import CLI_CATALOG, need, need_npm_packages, run
from refusals.render.html.highlight import file_html, pointed_lines


@pytest.mark.parametrize(
    ("reply", "lines"),
    [
        ("src/a.x:3:5: error\nsrc/a.x:12: note", {3, 12}),
        ("src/a.x(3,5): error TS2322", {3}),
        ('  File "${tmp}/src/a.x", line 3, in f', {3}),
        (" --> ./src/a.x:3", {3}),
        ("src\\a.x: line 3: not found", {3}),
        ("in src/a.x on line 3", {3}),
        ("lib/src/a.x:3 mysrc/a.x:4 src/a.xs:5 a.x:6 src/a.x has 7 errors", set()),
    ],
)
def test_the_lines_that_a_reply_points_at(reply, lines):
    assert pointed_lines("src/a.x", reply) == lines


@given(
    st.sampled_from(["a.py", "a.ts", "a.html", "a.yml", "a.md", "a.sh", "Makefile", "a.unknown"]),
    st.lists(st.sampled_from([*"\"'#\n\t<>&$ a:", "/*", "</pre>", "```", "if", "&amp;"])).map("".join),
)
def test_colouring_keeps_the_text_and_its_lines(name, text):
    lines = BeautifulSoup(f"<pre>{file_html(name, text, frozenset())}</pre>", "html.parser").select("pre > .rf-line")
    assert [line.text for line in lines] == text.splitlines(keepends=True)


def test_pygments_is_not_imported_until_a_file_is_shown():
    ran = run(sys.executable, "-c", "import sys, refusals.render.html.pages; print('pygments' in sys.modules)")
    assert ran.out == "False\n"


# Each has its mistake on line 2. The last command does not name its file.
PROGRAMS = {
    "ruff": ("ruff check --no-cache a.py", "a.py", '"""A <b> module."""\nimport os\n', "F401"),
    "rustc": ("rustc --emit metadata a.rs", "a.rs", 'fn main() {\n\tlet _n: i32 = "1"; // No.\n}\n', "E0308"),
    "python": ("${python} -m py_compile a.py", "a.py", "if True:\nprint(1)\n", "IndentationError"),
    "sh": ("sh -c 'bash -n *.sh'", "a.sh", "echo 1\nfi\n", "syntax error"),
}


@pytest.fixture(scope="module")
def site(build, host, tmp_path_factory):
    need("rustc")
    folder = tmp_path_factory.mktemp("files")
    files = {"catalog/catalog.yml": CLI_CATALOG, "catalog/refusals/stale.yml": None, "catalog/topics/editing.md": None}
    for name, (command, file, text, words) in PROGRAMS.items():
        entry = {"title": name, "contains": words, "retry": "never", "files": {file: text}, "before": command}
        files[f"catalog/refusals/{name}.yml"] = json.dumps(entry)
    url = host(folder / "site")
    theme = {"name": "material", "font": False, "palette": {"scheme": "default"}}
    site = build(folder, files, site_url=url, theme=theme)
    assert not site.failed, site.log
    site.url = url
    return site


@pytest.mark.slow
@pytest.mark.parametrize("name", PROGRAMS)
def test_the_line_of_a_real_error_is_marked_beside_the_wrong_call(site, name):
    wrong = site.page(f"refusal/{name}").select_one(".rf-wrong")
    assert [line.text for line in wrong.select("mark")] == [PROGRAMS[name][2].splitlines(keepends=True)[1]]
    assert "The refusal points at line 2" in wrong.text
    assert wrong.select(".rf-line > span")


@pytest.mark.slow
def test_a_file_is_copied_without_its_line_numbers_and_is_readable(site, visit):
    page = visit(f"{site.url}refusal/rustc/", permissions=["clipboard-read", "clipboard-write"])
    text = PROGRAMS["rustc"][2]
    assert page.evaluate("getComputedStyle(document.querySelector('mark'), '::before').content") == "counter(rf-line)"
    page.get_by_role("button", name="Copy the file").click()
    page.locator(".rf-copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()") == text
    page.locator("[data-rf=file] pre").select_text()
    assert page.evaluate("getSelection().toString()").rstrip("\n") == text.rstrip("\n")
    assert page.evaluate("getComputedStyle(document.querySelector('.rf-reply samp')).whiteSpace") == "pre"
    page.add_script_tag(path=need_npm_packages() / "axe-core/axe.min.js")
    page.add_style_tag(content="* { transition: none !important; }")
    for scheme in ("default", "slate"):
        page.evaluate(f"document.body.dataset.mdColorScheme = '{scheme}'")
        violations = page.evaluate("axe.run('.rf-example')")["violations"]
        assert [node["failureSummary"] for violation in violations for node in violation["nodes"]] == []
