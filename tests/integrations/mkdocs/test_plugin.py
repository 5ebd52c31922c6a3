"""What a build publishes, and what stops it."""

import json
import re
import sys
from itertools import product

import pytest

from kit import refusals, run

pytestmark = pytest.mark.slow

LIGHT_THEME = {"theme": {"name": "mkdocs", "highlightjs": False}}
UNVERIFIED = {"plugins": [{"refusals": {"verify": False}}], **LIGHT_THEME}


def skipped_entries(count):
    return {f"catalog/refusals/e{n}.yml": f"title: Entry {n}\nskip: No tool.\n" for n in range(count)}


def test_every_url_of_the_contract_is_a_file(small):
    endings = [".md", ".txt", ".json", "/index.md", "/index.html"]
    pages = ["refusal/stale", "refusal/old_name", "refusal/over_quota", "topic/editing", "problems/v1/out-of-date"]
    expected = {page + ending for page, ending in product(pages, endings)}
    expected |= {"topic/editing/keep.md", "topic/editing/order-of-edits.md", "refusal/index.html", "topic/index.html"}
    expected |= {"catalog.json", "llms.txt", "llms-full.txt", "schema/refusal.json", "schema/published-topic.json"}
    assert expected - small.files() == set()
    assert small.broken_links() == []


def test_copies_of_a_markdown_version_are_the_same_bytes(small):
    copies = ["stale.txt", "stale/index.md", "old_name.md", "old_name.txt", "../problems/v1/out-of-date.md"]
    assert {small.text(f"refusal/{copy}") for copy in copies} == {small.text("refusal/stale.md")}
    assert small.text("refusal/old_name.json") == small.text("refusal/stale.json")
    assert small.text("refusal/stale.md") in small.text("llms-full.txt")


def test_a_page_shows_the_words_the_real_reply_and_what_was_checked(small):
    page = small.page("refusal/stale")
    assert page.select_one(".rf-message").text == "Document {id} has moved on."
    assert [item.text for item in page.select("#fix + ul li")] == [
        "Read it again.",
        "Resend with <etag>.",
    ]
    assert page.select_one(".rf-before .rf-reply").text == "Document 7 has moved on."
    assert "Saved" in page.select_one(".rf-after ins").text
    assert page.select_one(".rf-proof").text.startswith("Example run against ")
    assert len(page.select(".rf-unchecked")) == 3
    assert small.page("refusal/over_quota").select_one(".rf-verdict").text == "No example: It takes a month to reach."


@pytest.mark.parametrize("path", ["refusal/stale", "refusal/old_name", "problems/v1/out-of-date"])
def test_each_way_to_an_entry_names_it(small, path):
    page = small.page(path)
    assert page.find("meta", {"name": "refusals:id"})["content"] == "refusal.stale"
    assert page.select_one("[data-refusals-id]")["data-refusals-id"] == "refusal.stale"
    assert page.select_one("link[rel=canonical]")["href"] == "https://example.org/docs/refusal/stale/"


def test_pages_are_in_the_sitemap_and_the_search_index_once(small):
    listed = re.findall("<loc>https://example.org/docs/(.*)</loc>", small.text("sitemap.xml"))
    ours = ["refusal/", "refusal/over_quota/", "refusal/stale/", "topic/", "topic/editing/"]
    assert sorted(listed) == sorted(["", "start/", *ours])
    found = {doc["location"]: doc["text"] for doc in json.loads(small.text("search/search_index.json"))["docs"]}
    assert "Your copy is old" in found["refusal/stale/"]
    assert "Saved" not in found["refusal/stale/"]
    assert "xylophone" in found["topic/editing/#keep"]
    assert not any(location.startswith("problems") for location in found)


def test_links_in_prose_lead_from_html_to_html_and_from_markdown_to_markdown(small):
    for path, up in (("refusal/stale", "../../"), ("problems/v1/out-of-date", "../../../")):
        links = [link["href"] for link in small.page(path).select("#why + p a")]
        assert links == [f"{up}topic/editing/#keep", f"{up}start/#first-steps"]
    markdown = small.text("refusal/stale.md")
    assert "[guards](https://example.org/docs/topic/editing/keep.md)" in markdown
    assert "[start](https://example.org/docs/start.md#first-steps)" in markdown
    assert "[start](https://example.org/docs/start.md)" in small.text("index.md")


def test_a_broken_link_in_an_entry_fails_a_strict_build(build, tmp_path):
    site = build(tmp_path, {"docs/start.md": "# Start\n"}, **UNVERIFIED)
    assert site.failed
    assert "does not contain an anchor '#first-steps'" in site.log


def test_a_page_may_link_to_entries_sections_and_published_files(build, tmp_path):
    links = ["refusal/stale.md#fix", "topic/editing.md#keep", "refusal/index.md", "refusal/stale.json", "llms.txt"]
    site = build(tmp_path, {"docs/index.md": " ".join(f"[x]({link})" for link in links)}, **UNVERIFIED)
    assert not site.failed, site.log
    assert site.broken_links() == []


def test_a_failing_example_stops_the_build(build, tmp_path):
    entry = "title: No\nbefore: {tool: say}\nafter: {tool: say}\n"
    site = build(tmp_path, {"catalog/refusals/false.yml": entry})
    assert site.failed
    assert "error[before_succeeded]" in site.log
    assert "catalog/refusals/false.yml:2" in site.log
    assert site.files() == set()


def test_a_build_that_was_to_verify_warns_if_nothing_ran(build, tmp_path):
    files = {"catalog/refusals/stale.yml": "title: Stale\nskip: No tool.\n"}
    assert "warning[nothing_ran]" in build(tmp_path, files, **LIGHT_THEME).log


def test_a_missing_catalog_says_which_option_to_set(build, tmp_path):
    site = build(tmp_path, plugins=[{"refusals": {"catalog": "errors"}}])
    assert site.failed
    assert "error[no_catalog]" in site.log
    assert "the plugin's `catalog`" in site.log


@pytest.mark.parametrize("prefix", ["../out", "a//b", "a b"])
def test_a_prefix_cannot_leave_the_site(build, tmp_path, prefix):
    site = build(tmp_path, plugins=[{"refusals": {"prefix": prefix}}])
    assert site.failed
    assert "is not a folder inside the site" in site.log


@pytest.mark.parametrize(
    "path",
    ["refusal/stale.md", "refusal/STALE/index.md", "refusal/old_name.md", "refusal.md", "catalog.json", "schema"],
)
def test_a_collision_with_a_users_file_is_an_error(build, tmp_path, path):
    site = build(tmp_path, {f"docs/{path}": "# Mine\n"}, **UNVERIFIED)
    assert site.failed
    assert "error[name_collision]" in site.log
    assert f"docs/{path}" in site.log


def test_a_users_llms_txt_stays_and_ours_moves(build, tmp_path):
    site = build(tmp_path, {"docs/llms.txt": "# Mine\n"}, **UNVERIFIED)
    assert site.text("llms.txt") == "# Mine\n"
    assert "refusal/stale.md" in site.text("refusal/llms.txt")
    assert "(https://example.org/docs/refusal/llms.txt)" in site.text("refusal/stale.md")


def test_a_recorded_catalog_gives_the_same_bytes_with_or_without_its_tool(build, project, tmp_path):
    assert refusals("verify", "--record", cwd=project(tmp_path)).status == 0
    paths = ["refusal/stale/index.html", "refusal/stale.md", "refusal/stale.json"]
    site = build(tmp_path)
    verified = [site.text(path) for path in paths]
    site = build(
        tmp_path, {"catalog/echo_tool.py": "raise SystemExit"}, plugins=["search", {"refusals": {"verify": False}}]
    )
    assert [site.text(path) for path in paths] == verified
    assert "Refusal" in verified[1]


def test_an_example_that_never_ran_claims_nothing(build, tmp_path):
    site = build(tmp_path, **UNVERIFIED)
    page = site.page("refusal/stale")
    assert page.select(".rf-reply, .rf-passed") == []
    assert page.select_one(".rf-proof").text == "Example not run"
    assert json.loads(site.text("refusal/stale.json"))["examples"][0]["verification"]["outcome"] == "unverified"


def test_urls_do_not_depend_on_use_directory_urls(build, small, tmp_path):
    site = build(tmp_path, use_directory_urls=False, **UNVERIFIED)
    ours = ("refusal", "topic", "problems", "schema")
    # An example that has not run has no script.
    expected = {path for path in small.files() if path.startswith(ours) and not path.endswith(".py")}
    assert {path for path in site.files() if path.startswith(ours)} == expected
    assert site.page("topic/editing").select_one("#see-also + ul a")["href"] == "../../refusal/stale/index.html"
    assert site.broken_links() == []


@pytest.mark.parametrize(
    ("site_url", "base_url", "root"),
    [
        ("https://a.example/v2", "https://b.example/", "https://a.example/v2/"),
        (None, "https://b.example/", "https://b.example/"),
        (None, "", "../"),
    ],
)
def test_markdown_versions_link_through_site_url_else_base_url_else_relatively(
    build, tmp_path, site_url, base_url, root
):
    settings = {"catalog/catalog.yml": f"base_url: {base_url}\nexecutors: {{x: {{uses: python, target: echo_tool}}}}\n"}
    site = build(tmp_path, settings, site_url=site_url, **UNVERIFIED)
    assert f"[guards]({root}topic/editing/keep.md)" in site.text("refusal/stale.md")
    assert json.loads(site.text("refusal/over_quota.json"))["type"] == (
        f"{base_url}refusal/over_quota" if base_url else None
    )


def test_two_catalogs_share_one_llms_txt_and_one_404_page(build, tmp_path):
    other = {"more/catalog.yml": "title: More\n", "more/refusals/stale.yml": "title: Other\nskip: No tool.\n"}
    plugins = [
        {"refusals": {"catalog": "more", "prefix": "/api/v2/", "verify": False}},
        {"refusals": {"verify": False}},
    ]
    site = build(tmp_path, other, plugins=plugins, **LIGHT_THEME)
    assert not site.failed, site.log
    assert site.page("api/v2/refusal/stale").h1.text == "Other"
    assert "(https://example.org/docs/api/v2/llms.txt)" in site.text("llms.txt")
    assert "(https://example.org/docs/start.md)" in site.text("llms.txt")
    assert "(https://example.org/docs/api/v2/refusal/stale.md)" in site.text("api/v2/llms.txt")
    assert len(site.page("404.html").select("refusals-suggest .rf-data")) == 4
    assert site.text("start/index.html").count('rel="describedby"') == 1
    assert 'url=refusal/"' in site.text("api/v2/index.html")
    assert site.broken_links() == []
    plugins[0]["refusals"]["prefix"] = ""
    assert "error[name_collision]" in build(tmp_path, other, plugins=plugins, **LIGHT_THEME).log


@pytest.mark.parametrize(
    ("nav", "extra", "listed"),
    [
        (None, 0, {"refusal/", "refusal/stale/"}),
        (None, 60, {"refusal/"}),
        (["index.md", "start.md"], 0, {"refusal/", "refusal/stale/"}),
        (["index.md", "start.md", {"Errors": "refusal/"}], 60, {"refusal/"}),
        (["index.md", "start.md", "refusal/stale.md"], 0, {"refusal/stale/"}),
    ],
)
def test_entries_are_in_the_navigation_only_while_they_are_few(build, tmp_path, nav, extra, listed):
    site = build(tmp_path, skipped_entries(extra), nav=nav, **UNVERIFIED)
    assert not site.failed, site.log
    links = {link.get("href") for link in site.page("index.html").select("a")}
    assert links & {"refusal/", "refusal/stale/", "refusal/e1/"} == listed


def test_a_navigation_that_mkdocs_makes_has_proper_section_names(small):
    labels = {label.text.strip() for label in small.page("index.html").select("label.md-nav__link")}
    assert labels >= {"Refusals", "Topics"}
    assert small.page("index.html").select_one("a.md-nav__link[href='refusal/']").text.strip() == "All refusals"


def test_a_page_outside_the_navigation_marks_its_index_as_current(build, tmp_path):
    site = build(tmp_path, nav=["index.md", "start.md", "refusal/index.md", "topic/index.md"])
    for path, current in (("refusal/stale", "All refusals"), ("topic/editing", "All topics")):
        assert [link.text.strip() for link in site.page(path).select(".md-nav__item--active > a")] == [current]


def test_odd_names_and_types_get_their_pages(build, tmp_path):
    names = ["README", "404", "a.b", "page.html", "E-1_x"]
    files = {f"catalog/refusals/{name}.yml": f"title: T{name}\nskip: No tool.\n" for name in names}
    files["catalog/refusals/typed.yml"] = "title: T\nskip: No tool.\ntype: https://example.org/docs/p/old.html#x\n"
    site = build(tmp_path, files, **UNVERIFIED)
    assert not site.failed, site.log
    assert [site.page(f"refusal/{name}/index.html").h1.text for name in names] == [f"T{name}" for name in names]
    assert 'url=../refusal/typed/"' in site.text("p/old.html")
    assert site.broken_links() == []


def test_the_edit_link_leads_to_the_entry(build, tmp_path):
    site = build(tmp_path, repo_url="https://github.com/o/r", edit_uri="edit/main/docs/", **UNVERIFIED)
    link = site.page("refusal/over_quota").find("a", string="Edit this entry")["href"]
    assert link == "https://github.com/o/r/edit/main/catalog/refusals/quota/over_quota.yml"


def test_a_catalog_inside_docs_dir_is_not_published_raw(build, tmp_path):
    files = {"docs/errors/catalog.yml": "title: x\n", "docs/errors/topics/a.md": "---\ntitle: A\n---\nText.\n"}
    site = build(tmp_path, files, plugins=[{"refusals": {"catalog": "docs/errors", "verify": False}}], **LIGHT_THEME)
    assert "topic/a/index.html" in site.files()
    assert not any(path.startswith("errors/") for path in site.files())


def test_secrets_in_calls_are_in_no_published_file(build, tmp_path):
    files = {
        "catalog/catalog.yml": """
            executors:
              api: {uses: http, app: "nowhere:app", headers: {Authorization: Bearer sesame-4711-sesame}}
        """,
        "catalog/refusals/stale.yml": """
            title: Stale
            contains: x
            before: {request: GET /a, headers: {X-Key: "${env.NO_SUCH_KEY:-hunter2-hunter2}"}}
            after: {request: GET /a}
        """,
    }
    site = build(tmp_path, files, **UNVERIFIED)
    assert "X-Key: ${env.NO_SUCH_KEY}" in site.text("refusal/stale.md")
    assert [p for p in site.files() if re.search(b"sesame-4711|hunter2", (site.folder / p).read_bytes())] == []


def test_an_error_in_a_template_is_a_diagnostic(build, tmp_path):
    files = {"overrides/refusals/topic.html": "<h1>x</h1>\n{{ entry.tittle }}\n"}
    site = build(tmp_path, files, theme={"name": "mkdocs", "custom_dir": "overrides"})
    assert site.failed
    assert "overrides/refusals/topic.html:2" in site.log


@pytest.mark.parametrize("other", ["a.html.md", "A.html.json"])
def test_a_name_that_ends_in_html_collides_with_a_name_that_needs_the_same_files(make_catalog, other):
    folder = make_catalog({f"refusals/{name}.yml": "title: A\nskip: No tool." for name in ("a.html", other)})
    assert "name_collision" in refusals("check", "--format", "json", "--catalog", folder).codes


@pytest.mark.skipif(sys.platform != "linux", reason="other systems use UTF-8 for file names in every locale")
@pytest.mark.parametrize("command", ["mkdocs build", "refusals export out --no-verify"])
@pytest.mark.parametrize(
    ("file", "body", "works"),
    [("t.yml", "Größe", True), ("t.yml", "## 日本語", False), ("größe/t.yml", "Text", False)],
    ids=["text", "section", "folder"],
)
def test_an_ascii_locale_publishes_any_text_and_reports_a_path_that_it_cannot_hold(
    project, tmp_path, command, file, body, works
):
    project(tmp_path, {f"catalog/topics/{file}": f"title: Größe\nbody: '{body}'"}, **UNVERIFIED)
    ran = run(*command.split(), cwd=tmp_path, env={"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"})
    assert "Traceback" not in ran.err
    assert (ran.status, ran.err.count("PYTHONUTF8=1")) == ((0, 0) if works else (1, 1))
    if works:
        [version] = tmp_path.glob("**/topic/t.txt")
        assert version.read_text(encoding="utf-8").count("Größe") == 2
