"""A rebuild of `mkdocs serve` runs only some examples, and must give the same site as a new server does."""

import pytest
from mkdocs.commands.build import build
from mkdocs.config import load_config

from fixtures.sites import SMALL, Site
from kit import refusals, write

pytestmark = pytest.mark.slow

ADDRESS = "http://127.0.0.1:8000/docs/"
EDITING = "catalog/topics/editing.md"
OTHER = "catalog/refusals/other.yml"
# With no entry in the navigation, a page shows nothing of an entry that it has no link to.
NAV = ["index.md", "start.md", "refusal/index.md", "topic/index.md"]


def other(message="No.", more=""):
    calls = "before: {tool: say, args: {code: other, message: No.}}\nafter: {tool: say}"
    return {OTHER: f"title: Other\nmessage: {message}\n{calls}\n{more}"}


class Server:
    """Builds as `mkdocs serve` does, without waiting for it to notice a change."""

    def __init__(self, folder):
        self.folder = folder
        self.site = Site(folder / "served")
        self.restart()

    def config(self):
        config = load_config(str(self.folder / "mkdocs.yml"), site_dir=str(self.site.folder))
        config.site_url = ADDRESS
        return config

    def restart(self):
        self.config().plugins.on_startup(command="serve", dirty=False)
        self.edit({})

    def edit(self, files):
        write(self.folder, files)
        build(self.config(), serve_url=ADDRESS)

    def contents(self):
        return {path: (self.site.folder / path).read_bytes() for path in self.site.files()}


@pytest.fixture
def serve(project, tmp_path, monkeypatch):
    # The theme `mkdocs` writes the time of the build into its home page.
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")

    def start(files=(), **config):
        project(tmp_path, other() | dict(files), **{"nav": NAV, "theme": "mkdocs"} | config)
        return Server(tmp_path)

    yield start
    # MkDocs keeps the plugin for the next build in this process.
    load_config(str(tmp_path / "mkdocs.yml")).plugins.on_startup(command="build", dirty=False)


def test_each_kind_of_edit_gives_the_same_site_as_a_new_server(serve):
    server = serve()
    edits = [
        other(more="why: See [it](topic.editing).\naliases: [former]\nbody: '## Part'"),
        {EDITING: SMALL[EDITING].replace("title: ", "title: Renamed ")},
        other(message="Wrong words."),
        {OTHER: "title: [unclosed"},
        other(),
    ]
    for edit in edits:
        server.edit(edit)
        rebuilt = server.contents()
        server.restart()
        new = server.contents()
        assert [path for path in new | rebuilt if rebuilt.get(path) != new.get(path)] == [], edit


def test_a_changed_snippet_reaches_an_entry_that_was_not_edited(serve, tmp_path):
    files = {"note.txt": "Old note.", "catalog/topics/note.yml": "title: Note\nbody: '--8<-- \"note.txt\"'"}
    server = serve(files, markdown_extensions=[{"pymdownx.snippets": {"base_path": [str(tmp_path)]}}])
    server.edit({"note.txt": "New note."} | other(more="why: Edited."))
    assert "New note." in server.site.text("topic/note/index.html")


def test_the_error_of_a_template_stays_until_it_is_fixed(serve):
    template = '{% extends "default/refusal.html" %}{% block footer %}{{ entry.since and entry.nope }}{% endblock %}'
    server = serve({"overrides/refusals/refusal.html": template}, theme={"name": "mkdocs", "custom_dir": "overrides"})
    server.edit(other(more="since: v1"))
    server.edit({EDITING: SMALL[EDITING].replace("title: ", "title: Renamed ")})
    assert "this template fails" in server.site.text("index.html")
    server.edit(other())
    assert "this template fails" not in server.site.text("index.html")


def test_an_edited_recording_is_read_again(serve, project, tmp_path):
    project(tmp_path, other())
    assert refusals("verify", "--record", cwd=tmp_path).status == 0
    server = serve()
    recording = "catalog/replies/refusal/other.json"
    assert "Marked." not in server.site.text("refusal/other.md")
    server.edit({recording: (tmp_path / recording).read_text().replace('"said": ""', '"said": "Marked."')})
    assert "Marked." in server.site.text("refusal/other.md")


@pytest.mark.parametrize(
    "edit",
    [{OTHER: "title: [unclosed"}, {"catalog/catalog.yml": "format_version: 999"}, other(message="Wrong words.")],
    ids=["entry", "settings", "example"],
)
def test_a_strict_server_goes_on_after_an_error_that_breaks_links(serve, edit):
    files = {"docs/index.md": "# Home\n\n[Fix](refusal/other.md#fix), [data](refusal/other.json)"}
    server = serve(files | other(more="fix: Ask."), strict=True)
    server.edit(edit)
    assert server.site.page("index.html").select(".rf-errors")
