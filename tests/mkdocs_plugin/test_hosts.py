"""A real build on each host, and beside each plugin that is known to be delicate."""

import json
import re
import sys
from urllib.parse import urljoin

import pytest

from kit import need, refusals, run, write

OURS = ("refusal", "topic", "problems", "schema", "catalog.json", "llms-full.txt")


def assert_complete(site, small):
    assert {p for p in site.files() if p.startswith(OURS)} == {p for p in small.files() if p.startswith(OURS)}
    assert site.text("refusal/stale.md") == small.text("refusal/stale.md")
    page = site.page("refusal/stale")
    assert page.select_one(".rf-before .rf-reply").text == "Document 7 has moved on."
    assert page.select_one("[data-refusals-id]").text == "Someone edited it first"
    for link in (page.find("a", string="Markdown"), page.select_one("link[type='text/markdown']")):
        assert urljoin("https://example.org/docs/refusal/stale/", link["href"]).endswith("/docs/refusal/stale.md")
    assert page.find("a", string="guards")["href"] == "../../topic/editing/#keep"
    assert "xylophone" in site.page("topic/editing").select_one(".admonition").text
    assert site.broken_links() == []


@pytest.mark.parametrize("theme", ["mkdocs", "readthedocs"])
def test_built_in_themes(build, small, tmp_path, theme):
    site = build(tmp_path, theme=theme)
    assert not site.failed, site.log
    assert_complete(site, small)
    assert "Your copy is old" in site.text("search/search_index.json")
    assert site.page("404.html").select("refusals-suggest")


def test_properdocs(project, built, small, tmp_path):
    ran = run(need("properdocs"), "build", "--strict", "-f", "mkdocs.yml", cwd=project(tmp_path))
    assert ran.status == 0, ran.err
    assert_complete(built(tmp_path / "site"), small)


def test_mike_moves_links_and_not_type_uris(project, tmp_path):
    project(tmp_path)
    who = {f"GIT_{role}_{key}": "a@example.invalid" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")}
    for argv in (
        [need("git"), "init", "-q"],
        ["git", "commit", "--allow-empty", "-m", "x"],
        [need("mike"), "deploy", "1.2", "latest"],
    ):
        ran = run(*argv, cwd=tmp_path, env=who)
        assert ran.status == 0, ran.err
    document = json.loads(run("git", "show", "gh-pages:1.2/refusal/over_quota.json", cwd=tmp_path).out)
    assert document["urls"]["md"] == "https://example.org/docs/1.2/refusal/over_quota.md"
    assert document["type"] == "https://example.org/docs/refusal/over_quota"


def test_macros_still_work_on_ordinary_pages_and_their_twins(build, small, tmp_path):
    files = {"docs/index.md": "# Home\n\nVersion {{ version }}.\n"}
    site = build(tmp_path, files, plugins=["search", "macros", "refusals"], extra={"version": "4.2"})
    assert not site.failed, site.log
    assert_complete(site, small)
    assert "Version 4.2." in site.text("index.md")


@pytest.mark.parametrize("structure", ["suffix", "folder"])
def test_static_i18n_gets_the_catalog_in_each_language(build, small, tmp_path, structure):
    languages = [{"locale": "en", "name": "English", "default": True}, {"locale": "fr", "name": "Français"}]
    files = {"docs/index.fr.md": "# Accueil\n"}
    if structure == "folder":
        files = {"docs/index.md": None, "docs/start.md": None, "docs/fr/index.md": "# Accueil\n"}
        files |= {"docs/en/index.md": "# Home\n", "docs/en/start.md": "# First steps\n"}
    site = build(
        tmp_path, files, plugins=["search", "refusals", {"i18n": {"docs_structure": structure, "languages": languages}}]
    )
    assert not site.failed, site.log
    assert site.text("refusal/stale.md") == small.text("refusal/stale.md")
    assert [site.page(path).html["lang"] for path in ("refusal/stale", "fr/refusal/stale")] == ["en", "fr"]
    assert "[Accueil](https://example.org/docs/fr/index.md)" in site.text("fr/llms.txt")
    assert "<loc>https://example.org/docs/refusal/stale/</loc>" in site.text("sitemap.xml")
    assert site.broken_links() == []


def test_another_plugins_twins_and_llms_txt_are_left_alone(build, small, tmp_path):
    theirs = {"llmstxt": {"sections": {"Theirs": ["*.md"]}, "full_output": "llms-full.txt"}}
    site = build(tmp_path, plugins=["search", "refusals", theirs])
    assert not site.failed, site.log
    assert "## Theirs" in site.text("llms.txt")
    assert "> Index:" not in site.text("start/index.md") + site.text("llms-full.txt")
    assert "refusal/stale.md" in site.text("refusal/llms.txt")
    assert site.text("refusal/stale/index.md") == site.text("refusal/stale.md")


def test_a_page_that_another_plugin_encrypts_gets_no_twin(build, tmp_path):
    cipher = "def on_page_content(html, page, **_):\n    return html.encode().hex() if page.meta else html"
    files = {"encryptcontent.py": cipher, "docs/private.md": "---\npassword: x\n---\n# Private\n\nLaunch at dawn."}
    site = build(tmp_path, files, hooks=["encryptcontent.py"], plugins=["refusals"], theme="mkdocs")
    assert not site.failed, site.log
    assert [path for path in site.files() if b"Launch at dawn" in (site.folder / path).read_bytes()] == []
    assert "refusal/stale.md" in site.text("llms.txt")


def test_zensical_builds_an_export_by_the_manuals_commands(project, built, small, tmp_path, manual):
    project(tmp_path, plugins=None, theme={"font": False})
    ran = run("sh", "-ec", manual("hosts.md", "sh", "zensical build"), cwd=tmp_path)
    assert ran.status == 0, ran.out + ran.err
    site = built(tmp_path / "site")
    assert_complete(site, small)
    assert site.page("topic/editing").select("h2#order-of-edits, h2#keep")[1].text == "Guards¶"


def test_only_the_adapter_needs_mkdocs(project, tmp_path):
    script = "import sys; sys.modules['mkdocs'] = None; from refusals.cli import main; main(['export', 'out'])"
    assert run(sys.executable, "-c", script, cwd=project(tmp_path)).status == 0


def export(folder, *more):
    return refusals("export", "out", "--no-verify", *more, cwd=folder)


def test_an_export_removes_only_what_it_wrote(project, tmp_path):
    assert export(project(tmp_path)).status == 0
    out = write(tmp_path / "out", {"pages/mine.md": "Mine", "static/refusal/over_quota.txt": "Edited"})
    (tmp_path / "catalog/refusals/quota/over_quota.yml").unlink()
    assert "Removed 4 files" in export(tmp_path).out
    assert sorted(path.name for path in out.rglob("over_quota*")) == ["over_quota.txt"]
    assert (out / "pages/mine.md").read_text() == "Mine"


@pytest.mark.parametrize("again", [False, True])
def test_an_export_overwrites_no_file_of_the_users(project, tmp_path, again):
    project(tmp_path)
    assert not again or export(tmp_path).status == 0
    write(tmp_path, {"out/static/llms.txt": "Mine", "catalog/topics/new.yml": "title: New"})
    ran = export(tmp_path)
    assert (ran.status, re.findall(r"error\[(\w+)", ran.err)) == (1, ["name_collision"])
    assert (tmp_path / "out/static/llms.txt").read_text() == "Mine"
    assert not (tmp_path / "out/pages/topic/new").exists()


def test_a_damaged_ledger_reaches_nothing_outside_the_export(project, tmp_path):
    export(project(tmp_path))
    ledger = tmp_path / "out/.refusals-export.json"
    digests = json.loads(ledger.read_text())["files"]["static/llms.txt"]
    outside = tmp_path / "copy.txt"
    outside.write_bytes((tmp_path / "out/static/llms.txt").read_bytes())
    claims = {"static/../../copy.txt": [*digests, ""], str(outside): digests}
    for text in (json.dumps({"files": claims}), "<<<<<<< ours"):
        ledger.write_text(text)
        assert export(tmp_path).status == 0
        assert outside.exists()


def test_a_false_example_stops_an_export(project, tmp_path):
    project(tmp_path, {"catalog/refusals/false.yml": "title: No\nbefore: {tool: say}\nafter: {tool: say}\n"})
    ran = refusals("export", "out", cwd=tmp_path)
    assert ran.status == 1
    assert "before_succeeded" in ran.out
    assert not (tmp_path / "out").exists()


def test_export_options(project, tmp_path):
    project(tmp_path, {"mine/topic.html": "<h1>Mine: {{ entry.title }}</h1>"})
    assert export(tmp_path, "--site-url", "https://a.example/v2", "--templates", "mine").status == 0
    assert "(https://a.example/v2/llms.txt)" in (tmp_path / "out/static/refusal/stale.md").read_text()
    assert "Mine: Editing" in (tmp_path / "out/pages/topic/editing/index.md").read_text()
    assert export(tmp_path, "--site-url", "a.example").status == 2
