"""`refusals zensical build`, with the real Zensical, and beside MkDocs."""

import json
import sys

import pytest

from fixtures.sites import SMALL, assert_complete
from kit import refusals, run, write

pytestmark = pytest.mark.slow

FILES = {
    "billing/catalog.yml": "title: Billing",
    "billing/refusals/declined.yml": "title: <b>Card</b> & more\nmessage: 'No \"card\" \U0001f4b3.'\nskip: No bank.",
    "billing/refusals/internal.yml": "title: Classified\nmessage: Classified.\nskip: No bank.",
    "docs/guide/README.md": """
        # Guide

        <!-- Classified -->
        See [stale](../refusal/stale.md#fix), [its data](../refusal/stale.json) and [guards](../topic/editing.md#keep).

        --8<-- "notes/snippet.md"
    """,
    "notes/snippet.md": "From a snippet.",
    "docs/hidden.md": "---\nsearch: {exclude: true}\n---\n# Unlisted",
    "docs/draft.md": "# Classified",
}
SETTINGS = {
    "plugins": ["search", "refusals", {"refusals": {"catalog": "billing", "prefix": "api/v2", "verify": False}}],
    "markdown_extensions": ["admonition", "pymdownx.snippets"],
    "exclude_docs": "api/v2/refusal/internal.md",
    "draft_docs": "draft.md",
    "repo_url": "https://github.com/o/r",
    "theme": {"name": "material", "font": False, "features": ["content.action.edit"]},
}
OF_THE_GENERATOR = ("assets/javascripts", "assets/stylesheets", "search", "sitemap.xml")


def sidebar(site, page=""):
    links = site.page(f"{page}index.html").select(".md-nav--primary a.md-nav__link:not([href^='#'])")
    return [link.text.strip() for link in links]


@pytest.mark.parametrize("directory_urls", [True, False])
def test_both_generators_give_the_same_urls_and_the_same_files_for_agents(build, zensical, tmp_path, directory_urls):
    settings = SETTINGS | {"use_directory_urls": directory_urls}
    expected = build(tmp_path / "mkdocs", FILES, **settings)
    site = zensical(tmp_path / "zensical", FILES, **settings)
    assert not site.failed, site.log
    paths = {path for path in site.files() if not path.startswith(OF_THE_GENERATOR)}
    assert paths == {path for path in expected.files() if not path.startswith(OF_THE_GENERATOR)}
    for path in paths:
        if path.endswith((".json", ".md", ".txt", ".py", ".sh")):
            assert site.text(path) == expected.text(path), path
    assert site.broken_links() == []
    for path in ("refusal/stale", "topic/editing", "problems/v1/out-of-date", "api/v2/refusal/declined"):
        page, other = site.page(path), expected.page(path)
        assert page.title.text == other.title.text
        for selector, name in (("[rel=canonical]", "href"), ("[rel=edit]", "href"), ("[name=description]", "content")):
            assert page.select_one(selector)[name] == other.select_one(selector)[name]
        assert page.article.text.split()[-30:] == other.article.text.split()[-30:]
    assert "From a snippet." in site.text("guide/index.md")
    assert "hidden.md" not in paths
    assert site.files_with("Classified") == ["guide/index.html"]
    assert "out-of-date" not in site.text("sitemap.xml")
    contents = site.page("topic/editing").select(".md-sidebar--secondary a")
    assert [link["href"] for link in contents][:2] == ["#order-of-edits", "#keep"]
    results = [item for item in json.loads(site.text("search.json"))["items"] if "refusal/stale" in item["location"]]
    assert ["old_name" in item["text"] for item in results] == [True]


def test_a_build_writes_only_the_site_and_follows_each_change(zensical, small, tmp_path):
    site = zensical(tmp_path)
    assert_complete(site, small)
    written = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*") if path.is_file()}
    others = {path for path in written if not path.startswith(("site/", ".cache/")) and "__pycache__" not in path}
    assert others == {*SMALL, "mkdocs.yml"}

    (tmp_path / "catalog/refusals/quota/over_quota.yml").unlink()
    site = zensical(tmp_path, {"catalog/refusals/quota/over_quota.yml": None, "docs/index.md": "# Changed"})
    assert site.files_with("over_quota") == []
    assert "Changed" in site.text("index.md")
    assert "First steps" in site.text("start.md")

    before = site.text("refusal/stale/index.html")
    false_example = SMALL["catalog/refusals/stale.yml"].replace("code: stale, ", "")
    site = zensical(tmp_path, {"catalog/refusals/stale.yml": false_example})
    assert site.failed
    assert "error[before_succeeded]" in site.log
    assert site.text("refusal/stale/index.html") == before

    site = zensical(tmp_path, {"docs/index.md": "[Gone](refusal/gone.md)"})
    assert site.failed
    assert "refusal/gone.md" in site.log
    assert "Traceback" not in site.log


def test_zensical_toml_with_its_own_plugins_and_a_catalog_among_the_pages(built, tmp_path):
    files = {
        "site/zensical.toml": """
            [project]
            site_name = "Notes"
            site_url = "https://example.org/"
            site_dir = "public"
            nav = ["index.md", { Errors = "refusal/" }]
            theme.custom_dir = "overrides"
            [project.plugins]
            refusals = { catalog = "docs/errors", verify = false }
            llmstxt.sections.Manual = ["index.md"]
            macros.include_yaml = ["data/values.yml"]
            minify.minify_html = true
            exclude.glob = ["refusal/internal.md"]
        """,
        "site/data/values.yml": "product: Jotter",
        "site/overrides/404.html": "{% extends 'main.html' %}{% block content %}<h1>Our words</h1>{% endblock %}",
        "site/docs/index.md": "# Start\n\nWelcome to {{ product }}.",
        "site/docs/errors/catalog.yml": "title: Notes\n# Classified",
        "site/docs/errors/refusals/locked.yml": "title: Locked\nmessage: No {{ x }}.\nfix: Wait.\nskip: No server.",
        "site/docs/errors/refusals/internal.yml": "title: Classified\nmessage: No.\nskip: No server.",
    }
    write(tmp_path, files)
    ran = refusals("zensical", "build", "--clean", "-f", "site/zensical.toml", cwd=tmp_path)
    assert ran.status == 0, ran.out + ran.err
    site = built(tmp_path / "site/public")
    assert "Welcome to Jotter" in site.text("index.html")
    assert "[Start]" in site.text("llms.txt")
    assert "Locked" in site.text("refusal/llms.txt")
    assert site.page("refusal/locked").select_one("[data-refusals-id]").text == "Locked"
    assert site.page("404.html").select_one("h1 + refusals-suggest")
    assert site.page("index.html").select_one("meta[name='refusals:search']")
    assert site.files_with("Classified") == site.files_with("data-rf-saved") == []
    assert "Locked" in sidebar(site)


def test_a_blog_a_redirect_and_dates_from_git(zensical, project, tmp_path):
    files = {
        "docs/blog/index.md": "# Blog",
        "docs/blog/posts/one.md": "---\ndate: 2020-01-02\n---\n# One\n\nSee [stale](../../refusal/stale.md).",
        "docs/private/.meta.yml": "search: {exclude: true}",
        "docs/private/page.md": "# Unlisted",
    }
    redirects = {"redirects": {"redirect_maps": {"old.md": "refusal/stale.md"}}}
    plugins = ["blog", "meta", redirects, "git-revision-date-localized", "refusals"]
    commit = "git init; git add .; git -c user.name=A -c user.email=a@example.org commit -m A --date 2019-05-05T12:00"
    assert run("sh", "-ec", commit, cwd=project(tmp_path, files)).status == 0
    site = zensical(tmp_path, files, plugins=plugins)
    assert not site.failed, site.log
    assert "May 5, 2019" in site.text("start/index.html")
    assert "refusal/stale/" in site.text("old/index.html")
    assert "https://example.org/docs/refusal/stale.md" in site.text("blog/2020/01/02/one.md")
    assert "Unlisted" not in site.text("llms.txt")
    assert "private/page.md" not in site.files()
    assert "One" not in sidebar(site)
    assert {"Blog", "2020", "All refusals"} <= set(sidebar(site))
    assert "Refusal" not in site.page("index.html").select_one(".md-nav--primary").stripped_strings


def test_a_large_catalog_has_only_its_index_in_the_navigation(zensical, tmp_path):
    files = {f"catalog/refusals/e{number}.yml": f"title: T{number}\nmessage: No.\nskip: No." for number in range(61)}
    site = zensical(tmp_path, files)
    assert sidebar(site, "refusal/e1/") == ["Home", "Start", "Refusals", "Topics"]
    assert len(site.text("refusal/e1/index.html")) < 20_000


@pytest.mark.parametrize(
    ("files", "settings", "words"),
    [
        ({}, {"plugins": ["search"]}, "error[missing_key]: `plugins` does not name `refusals`"),
        ({}, {"plugins": [{"refusals": {"prefix": "../up"}}]}, "is not a folder inside the site"),
        ({}, {"plugins": [{"refusals": {"catalogue": "x"}}]}, "unknown field `catalogue`"),
        ({}, {"site_name": None}, "site_name"),
        ({"docs/refusal/stale.md": "# Mine"}, {}, "error[name_collision]"),
    ],
)
def test_a_mistake_gets_a_diagnostic(zensical, tmp_path, files, settings, words):
    site = zensical(tmp_path, files, **settings)
    assert site.failed
    assert words in site.log
    assert not site.folder.exists()


def test_without_zensical_the_command_says_how_to_get_it(project, tmp_path):
    program = "import sys; sys.modules['zensical'] = None; from refusals.cli import main; main()"
    ran = run(sys.executable, "-c", program, "zensical", "build", cwd=project(tmp_path))
    assert ran.status == 1
    assert "pip install 'PATH[zensical]'" in ran.err


@pytest.mark.parametrize(
    "files",
    [
        {"zensical.toml": "[project]\nsite_name = 'Notes'\nsite_dir = 'public'\n[project.theme]\nfont = false"},
        {"mkdocs.yml": "site_name: Notes\nsite_dir: public\n", "pyproject.toml": "dependencies = ['zensical']"},
    ],
)
def test_init_sets_up_a_zensical_project(tmp_path, files):
    write(tmp_path, files | {"docs/index.md": "# Notes"})
    assert "refusals zensical serve" in refusals("init", cwd=tmp_path).out
    assert {path.name for path in tmp_path.glob("*.*ml")} == files.keys()
    assert "mkdocs-refusals[zensical]" in (tmp_path / "requirements.txt").read_text()
    for workflow in (tmp_path / ".github/workflows").iterdir():
        assert "refusals zensical build\n" in workflow.read_text()
        assert "path: public\n" in workflow.read_text()
    assert "Nothing was missing" in refusals("init", cwd=tmp_path).out
    assert refusals("zensical", "build", "--strict", cwd=tmp_path).status == 0
    assert (tmp_path / "public/refusal/note_unknown.json").exists()
