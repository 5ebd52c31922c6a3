"""A rebuild of `mkdocs serve` keeps the pages of unchanged entries, and must give the same site as a full build."""

import gzip
import json
import os

import pytest
from mkdocs.commands.build import build
from mkdocs.config import load_config
from mkdocs.exceptions import Abort

from fixtures.sites import SETTINGS, SMALL
from kit import refusals, write
from refusals.util import file_cache

ADDRESS = "http://127.0.0.1:8000/docs/"
STALE = "catalog/refusals/stale.yml"
EDITING = "catalog/topics/editing.md"
OTHER = "catalog/refusals/other.yml"
SHARING = "catalog/refusals/b.yml"
NAV = ["index.md", "start.md", "refusal/index.md", "topic/index.md"]
ALONE = {"catalog/refusals/alone.yml": "title: Alone\nskip: Not here.\ntype: https://example.org/docs/problems/alone\n"}


def other(message="No.", more=""):
    calls = "before: {tool: say, args: {code: other, message: No.}}\nafter: {tool: say}"
    return {OTHER: f"title: Other\nmessage: {message}\n{calls}\n{more}"}


class Server:
    """Builds as `mkdocs serve` does, without waiting for it to notice a change."""

    def __init__(self, folder):
        self.folder = folder
        self.site = folder / "served"
        self.config().plugins.on_startup(command="serve", dirty=False)
        self.rebuild()

    def config(self):
        config = load_config(str(self.folder / "mkdocs.yml"), site_dir=str(self.site))
        config.site_url = ADDRESS
        return config

    def rebuild(self):
        build(self.config(), serve_url=ADDRESS)

    def keeps_after(self, files):
        """Writes the files, None deleting one, and tells whether the rebuild left an unrelated entry alone."""
        marker = self.site / "refusal/alone.json"
        os.utime(marker, (1, 1))
        for name in [name for name, text in files.items() if text is None]:
            (self.folder / name).unlink()
        write(self.folder, {name: text for name, text in files.items() if text is not None})
        self.rebuild()
        return marker.stat().st_mtime == 1

    def contents(self):
        found = {}
        for path in self.site.rglob("*"):
            content = path.read_bytes() if path.is_file() else None
            if path.name == "search_index.json":
                content = json.loads(content)
            elif path.suffix == ".gz":
                content = gzip.decompress(content)
            found[path.relative_to(self.site).as_posix()] = content
        return found

    def assert_same_as_a_full_build(self):
        partial = self.contents()
        assert not self.keeps_after({})
        full = self.contents()
        assert [path for path in full | partial if partial.get(path, 0) != full.get(path, 0)] == []


@pytest.fixture
def serve(project, tmp_path, monkeypatch):
    # So that the cache holds the files that a test has only just written.
    monkeypatch.setattr(file_cache, "_SECONDS_UNTIL_TRUSTED", -1)
    # The theme `mkdocs` writes the time of the build into its home page.
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")

    def start(files=(), **config):
        project(tmp_path, ALONE | other() | dict(files), **{"nav": NAV} | config)
        return Server(tmp_path)

    yield start
    # MkDocs keeps the plugin for the next build in this process.
    load_config(str(tmp_path / "mkdocs.yml")).plugins.on_startup(command="build", dirty=False)


@pytest.mark.slow
@pytest.mark.parametrize(
    "config",
    [
        {},
        {"theme": "mkdocs", "use_directory_urls": False, "draft_docs": "refusal/over_quota.md"},
        {
            "plugins": [
                "search",
                "macros",
                "literate-nav",
                {"redirects": {"redirect_maps": {"a.md": "refusal/alone.md"}}},
                "refusals",
            ]
        },
    ],
    ids=["material", "mkdocs", "plugins"],
)
def test_each_kind_of_edit_gives_the_same_site_as_a_full_build(serve, config):
    server = serve(**config)
    edits = [
        other(more="why: See [it](topic.editing).\naliases: [former]\nbody: '## Part'"),
        {EDITING: SMALL[EDITING].replace("title: ", "title: Renamed ")},
        other(message="Wrong words."),
        {OTHER: "title: [unclosed"},
        other(),
    ]
    for edit in edits:
        assert server.keeps_after(edit), edit
        server.assert_same_as_a_full_build()


@pytest.mark.slow
def test_a_change_that_every_page_may_show_builds_every_page(serve):
    theme = {"name": "mkdocs", "custom_dir": "overrides"}
    sharing = "title: S\nskip: Not here.\ntype: https://example.org/docs/problems.html#"
    files = {"overrides/unused.html": "", "catalog/refusals/a.yml": sharing + "a", SHARING: sharing + "b"}
    server = serve(files, theme=theme, nav=[*NAV, "refusal/stale.md"])
    changes = [
        {"docs/start.md": "# Another title"},
        {"overrides/unused.html": "changed"},
        {"catalog/snippet.txt": "A page may include this."},
        {SHARING: "title: S\nskip: Not here.\ntype: https://example.org/docs/other.html"},
        {"catalog/catalog.yml": SETTINGS.replace("Echo", "Parrot")},
        {"mkdocs.yml": (server.folder / "mkdocs.yml").read_text() + "copyright: Ours\n"},
        {STALE: SMALL[STALE].replace("title: ", "title: Renamed ")},
        {"catalog/topics/new.yml": "title: New\nbody: Text."},
        {"catalog/topics/new.yml": None},
    ]
    for number, change in enumerate(changes):
        assert not server.keeps_after(change | other(more=f"why: Edit {number}.")), change
    assert server.keeps_after(other())


def test_settings_that_are_saved_during_a_build_reach_every_page(serve, tmp_path):
    server = serve(theme="mkdocs")
    appends = f"echo 'copyright: Ours' >> {(tmp_path / 'mkdocs.yml').as_posix()}"
    assert server.keeps_after(other(more=f"setup: {{run: [sh, -c, {json.dumps(appends)}]}}"))
    assert not server.keeps_after(other())


def test_the_error_of_a_template_stays_until_it_is_fixed(serve):
    template = '{% extends "default/refusal.html" %}{% block footer %}{{ entry.since and entry.nope }}{% endblock %}'
    server = serve({"overrides/refusals/refusal.html": template}, theme={"name": "mkdocs", "custom_dir": "overrides"})
    assert server.keeps_after(other(more="since: v1"))
    server.keeps_after({EDITING: SMALL[EDITING].replace("title: ", "title: Renamed ")})
    assert "this template fails" in (server.site / "index.html").read_text()


def test_a_theme_can_list_the_kept_pages(serve):
    template = "<body>{% for file in pages %}{{ file.page.title }};{% endfor %}</body>"
    server = serve({"overrides/main.html": template}, theme={"name": "mkdocs", "custom_dir": "overrides"})
    assert server.keeps_after(other(more="why: Edited."))
    server.assert_same_as_a_full_build()


def test_a_site_with_a_hook_builds_every_page(serve):
    server = serve({"hook.py": ""}, hooks=["hook.py"], theme="mkdocs")
    assert not server.keeps_after(other(more="why: Edited."))


def test_nothing_is_kept_from_a_build_that_failed(serve):
    server = serve(theme="mkdocs")
    start = server.folder / "docs/start.md"
    start.rename(start.with_suffix(".away"))
    start.write_text("---\ntemplate: missing.html\n---\n")
    with pytest.raises((Abort, OSError)):
        server.rebuild()
    start.with_suffix(".away").replace(start)
    write(server.folder, other(more="why: Edited."))
    server.rebuild()
    server.assert_same_as_a_full_build()


def test_an_edited_recording_is_read_again(serve, project, tmp_path):
    project(tmp_path, other())
    assert refusals("verify", "--record", cwd=tmp_path).status == 0
    server = serve(theme="mkdocs", plugins=["search", "refusals"])
    recording = "catalog/replies/refusal/other.json"
    assert "Marked." not in (server.site / "refusal/other.md").read_text()
    assert server.keeps_after(
        {recording: (tmp_path / recording).read_text().replace('"said": ""', '"said": "Marked."')}
    )
    assert "Marked." in (server.site / "refusal/other.md").read_text()


def test_a_file_that_has_just_changed_is_not_cached(tmp_path):
    path = write(tmp_path, {"a": "text"}) / "a"
    cache = file_cache.FileCache()
    assert [cache.get(path, lambda number=number: number) for number in (1, 2)] == [1, 2]
    os.utime(path, (1, 1))
    assert [cache.get(path, lambda number=number: number) for number in (3, 4)] == [3, 3]
    assert cache.get(path, lambda: 5, settings="others") == 5
