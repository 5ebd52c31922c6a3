"""Real builds with each theme and MkDocs fork, and beside plugins that change a page's text or address."""

import json

import pytest

from fixtures.sites import assert_complete
from kit import need, run

pytestmark = pytest.mark.slow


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
    variables = ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"]
    identity = dict.fromkeys(variables, "a@example.invalid")
    for argv in (
        [need("git"), "init", "-q"],
        ["git", "commit", "--allow-empty", "-m", "x"],
        [need("mike"), "deploy", "1.2", "latest"],
    ):
        ran = run(*argv, cwd=tmp_path, env=identity)
        assert ran.status == 0, ran.err
    document = json.loads(run("git", "show", "gh-pages:1.2/refusal/over_quota.json", cwd=tmp_path).out)
    assert document["urls"]["md"] == "https://example.org/docs/1.2/refusal/over_quota.md"
    assert document["type"] == "https://example.org/docs/refusal/over_quota"


def test_macros_still_work_on_ordinary_pages_and_their_markdown_versions(build, small, tmp_path):
    files = {"docs/index.md": "# Home\n\nVersion {{ version }}.\n"}
    site = build(tmp_path, files, plugins=["search", "macros", "refusals"], extra={"version": "4.2"})
    assert not site.failed, site.log
    assert_complete(site, small)
    assert "Version 4.2." in site.text("index.md")


def test_a_page_that_another_plugin_encrypts_gets_no_markdown_version(build, tmp_path):
    cipher = (
        "def on_page_content(html, page, **_):\n    return html.encode().hex() if 'password' in page.meta else html"
    )
    files = {"encryptcontent.py": cipher, "docs/private.md": "---\npassword: x\n---\n# Private\n\nLaunch at dawn."}
    site = build(tmp_path, files, hooks=["encryptcontent.py"], plugins=["refusals"], theme="mkdocs")
    assert not site.failed, site.log
    assert [path for path in site.files() if b"Launch at dawn" in (site.folder / path).read_bytes()] == []
    assert "refusal/stale.md" in site.text("llms.txt")


@pytest.mark.parametrize(
    "cipher",
    [
        "def on_page_content(html, **_):\n    return html.encode().hex()",
        # As mkdocs-encryptcontent does it, after the search plugin has read the page.
        "def on_page_context(context, page, **_):\n    page.content = page.content.encode().hex()",
    ],
    ids=["content", "context"],
)
def test_no_file_gives_away_an_entry_that_another_plugin_encrypts(build, tmp_path, cipher):
    files = {"encryptcontent.py": cipher, "docs/index.md": None}
    site = build(tmp_path, files, hooks=["encryptcontent.py"], plugins=["refusals"])
    assert not site.failed, site.log
    assert b"Your copy is old".hex() in site.text("refusal/stale/index.html")
    for words in ("Your copy is old", "has moved on", "xylophone", "How edits are applied"):
        assert site.files_with(words) == []
    assert {"llms.txt", "index.html"} <= site.files()
