"""`refusals export`: what it writes, what it leaves alone, and a real build of it by another generator."""

import json
import re
import stat
import sys

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from fixtures.sites import assert_complete
from kit import refusals, run, write
from refusals.util.yaml_io import as_front_matter

pytestmark = pytest.mark.slow


def build_export(manual, folder):
    """Run the manual's commands, with Zensical as the generator, and our 404 page unless the site has one."""
    generator = "mkdir -p overrides; cp -R -n exported/not-found/. overrides/ || true; zensical build --strict"
    commands = manual("hosts.md", "sh", "your-generator").replace("your-generator build", generator)
    return run("sh", "-ec", commands, cwd=folder)


def test_a_generator_builds_an_export_by_the_manuals_commands(project, built, small, tmp_path, manual, host, visit):
    theme = {"font": False, "custom_dir": "overrides", "features": ["content.action.edit"]}
    project(tmp_path, plugins=None, theme=theme, repo_url="https://git.example/o/r", edit_uri="edit/main/docs/")
    ran = build_export(manual, tmp_path)
    assert ran.status == 0, ran.out + ran.err
    site = built(tmp_path / "site")
    assert_complete(site, small)
    assert site.page("topic/editing").select("h2#order-of-edits, h2#keep")[1].text == "Guards¶"

    page = visit(host(site.folder) + "refusal/over-qouta/")
    page.locator("refusals-suggest").get_by_role("link", name="The quota is spent").click()
    source = "https://git.example/o/r/edit/main/catalog/refusals/quota/over_quota.yml"
    expect(page.get_by_role("link", name="Edit this entry")).to_have_attribute("href", source)
    expect(page.locator("a[rel=edit]")).to_have_attribute("href", source)


@pytest.mark.parametrize(
    ("files", "options", "folder_url"),
    [
        ({"mkdocs.yml": "repo_url: https://github.com/o/r"}, [], "https://github.com/o/r/edit/master/catalog/"),
        ({"mkdocs.yml": "repo_url: https://github.com/o/r\nedit_uri: ''"}, [], None),
        ({"mkdocs.yml": "repo_url: 'https://['\nedit_uri: edit/"}, [], None),
        (
            {"mkdocs.yml": "{repo_url: 'https://g.example', edit_uri_template: 'e/docs/{path}'}"},
            [],
            "https://g.example/e/catalog/",
        ),
        ({"zensical.toml": "[project]\nedit_uri = 'https://g.example/docs'"}, [], "https://g.example/docs/../catalog/"),
        ({"zensical.toml": "[project"}, [], None),
        ({}, ["--edit-url", "https://g.example/errors"], "https://g.example/errors/"),
    ],
)
def test_edit_links_come_from_the_option_or_the_sites_settings(project, tmp_path, files, options, folder_url):
    write(project(tmp_path), files)
    assert export(tmp_path, *options).status == 0
    page = (tmp_path / "out/pages/refusal/stale/index.md").read_text(encoding="utf-8")
    expected = [f"{folder_url}refusals/stale.yml"] if folder_url else []
    assert re.findall('href="([^"]*)">Edit this entry', page) == expected


def test_an_export_does_not_need_mkdocs(project, tmp_path):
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
    if again:
        assert export(tmp_path).status == 0
    write(tmp_path, {"out/static/llms.txt": "Mine", "catalog/topics/new.yml": "title: New"})
    ran = export(tmp_path)
    assert (ran.status, re.findall(r"error\[(\w+)", ran.err)) == (1, ["name_collision"])
    assert (tmp_path / "out/static/llms.txt").read_text() == "Mine"
    assert not (tmp_path / "out/pages/topic/new").exists()


def test_a_damaged_manifest_reaches_nothing_outside_the_export(project, tmp_path):
    export(project(tmp_path))
    manifest = tmp_path / "out/.refusals-export.json"
    digests = json.loads(manifest.read_text())["files"]["static/llms.txt"]
    outside = tmp_path / "copy.txt"
    outside.write_bytes((tmp_path / "out/static/llms.txt").read_bytes())
    claims = {"static/../../copy.txt": [*digests, ""], str(outside): digests}
    for text in (json.dumps({"files": claims}), "<<<<<<< ours"):
        manifest.write_text(text)
        assert export(tmp_path).status == 0
        assert outside.exists()


def test_a_failing_example_stops_an_export(project, tmp_path):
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


@pytest.mark.parametrize("title", ["Plain", "no", "1e3", "2024-01-01", "a: b #c", "--- x", "{{ x }}", "[Größe] \\n"])
def test_front_matter_reads_back_as_written(project, tmp_path, title):
    project(tmp_path, {"catalog/topics/odd.yml": f"title: {json.dumps(title)}"})
    assert export(tmp_path).status == 0
    page = (tmp_path / "out/pages/topic/odd/index.md").read_text(encoding="utf-8")
    front_matter = page.partition("\n---\n")[0]
    assert yaml.safe_load(front_matter) == {"title": title, "description": "", "render_macros": False, "hide": ["toc"]}


def test_a_rewritten_file_keeps_its_permissions(project, tmp_path):
    export(project(tmp_path))
    index = tmp_path / "out/static/llms.txt"
    index.chmod(0o640)
    write(tmp_path, {"catalog/topics/new.yml": "title: New"})
    assert export(tmp_path).status == 0
    assert "topic/new.md" in index.read_text()
    assert stat.S_IMODE(index.stat().st_mode) == 0o640


def test_a_file_where_a_folder_is_needed_is_a_diagnostic(project, tmp_path):
    project(tmp_path, {"out/static": "A file."})
    ran = export(tmp_path)
    assert (ran.status, re.findall(r"error\[(\w+)", ran.err)) == (1, ["unwritable_file"])
    assert "another file is in the way" in ran.err
    assert "out/static/refusal/" in ran.err


def test_the_manuals_commands_keep_the_sites_llms_txt_and_404_page(project, built, tmp_path, manual):
    llmstxt = {"llmstxt": {"sections": {"Manual": ["start.md"]}, "full_output": "llms-full.txt"}}
    theme = {"font": False, "custom_dir": "overrides"}
    project(tmp_path, {"overrides/404.html": "Our own words."}, plugins=[llmstxt], theme=theme)
    for _ in range(2):
        ran = build_export(manual, tmp_path)
        assert ran.status == 0, ran.out + ran.err
    site = built(tmp_path / "site")
    assert "Our own words." in site.text("404.html")
    assert "[Start]" in site.text("llms.txt")
    assert "Install it" in site.text("llms-full.txt")
    assert "refusal/-/llms-full.txt" in site.text("refusal/llms.txt")
    assert site.page("refusal/stale").select_one(".rf-part link[rel=describedby]")["href"] == "../llms.txt"


def test_an_llms_txt_among_the_sites_files_is_not_exported_over(project, tmp_path):
    assert export(project(tmp_path, {"docs/llms.txt": "Mine"})).status == 0
    assert [path.parent.name for path in (tmp_path / "out").rglob("llms.txt")] == ["refusal"]


@pytest.mark.parametrize("path", ["topic/index.md", "refusal/stale.md", "catalog.json"])
def test_a_file_of_the_site_that_the_copy_would_replace_stops_an_export(project, tmp_path, path):
    ran = export(project(tmp_path, {f"docs/{path}": "Mine"}))
    assert (ran.status, re.findall(r"error\[(\w+)", ran.err)) == (1, ["name_collision"])
    assert f"docs/{path}" in ran.err
    assert not (tmp_path / "out").exists()
    assert export(project(tmp_path, plugins=[{"refusals": {"prefix": "errors"}}])).status == 0


@given(st.text(st.characters(exclude_categories=["Cs"]) | st.sampled_from("\x7f\x85\u2028\ufeff\uffff\U0001f600")))
def test_any_text_in_front_matter_reads_back(text):
    keys = {"title": text, "search": {"text": [text]}}
    assert yaml.safe_load(as_front_matter(keys).removesuffix("---\n\n")) == keys
