"""`refusals init`, in a new folder and in an existing project."""

import json
import re

import jsonschema
import pytest
import yaml
from mkdocs.commands.build import build
from mkdocs.config import load_config

from fixtures.sites import Site
from kit import refusals, write
from refusals.authoring.init.project import requirement_for


def snapshot(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


def built(folder):
    build(load_config(str(folder / "mkdocs.yml"), strict=True))
    return folder / "site"


@pytest.mark.parametrize("uses", ["python", "http", "mcp", "cli"])
@pytest.mark.slow
def test_a_new_project_checks_verifies_and_builds(tmp_path, uses):
    root = tmp_path / "my: 007 #project"
    ran = refusals("init", root, "--uses", uses)
    assert ran.status == 0
    assert ("isolate: shared" in " ".join(ran.out.split())) == (uses in ("http", "mcp"))
    assert ("refusals generate typescript --output" in ran.out) == (uses == "mcp")
    assert ("[mcp]" in (root / "requirements.txt").read_text()) == (uses == "mcp")
    assert refusals("verify", "--strict", "--record", "--format", "json", cwd=root).json["summary"]["passed"] == 2
    assert refusals("check", "--strict", cwd=root).status == 0
    site = built(root)
    assert Site(site).local_addresses() == []
    assert json.loads((site / "catalog.json").read_text())["title"] == root.name
    assert json.loads((site / "refusal/note_unknown.json").read_text())["examples"][0]["verification"]["checked"]
    assert sorted(path.name for path in root.glob(".github/workflows/*")) == [
        "refusals-pages.yml",
        "refusals-review.yml",
    ]
    for path in (root / "catalog/catalog.yml", root / "catalog/refusals/note_unknown.yml"):
        schema = path.parent / re.match(r"# yaml-language-server: \$schema=(.*)", path.read_text())[1]
        jsonschema.validate(yaml.safe_load(path.read_text()), json.loads(schema.read_text()))
    before = snapshot(root)
    assert "Nothing was missing" in refusals("init", root, "--uses", uses).out
    assert snapshot(root) == before


def test_a_local_site_url_is_pointed_out_and_makes_no_type_uri(tmp_path):
    config = "site_name: Acme\nsite_url: http://localhost:8000/\nplugins: [refusals: {prefix: errors, verify: false}]"
    write(tmp_path, {"mkdocs.yml": config, "docs/index.md": "# Acme"})
    assert "`site_url` in mkdocs.yml is http://localhost:8000/" in refusals("init", tmp_path).out
    published = json.loads((built(tmp_path) / "errors/catalog.json").read_text())
    assert (published["base_url"], published["refusals"][0]["type"]) == (None, None)


def test_an_existing_project_keeps_its_files_and_builds(tmp_path):
    config = """
        # Our docs.
        site_name: Acme  # not ACME
        site_url: https://acme.example/docs/
        docs_dir: pages
        copyright: !ENV [NO_SUCH_VARIABLE, Acme]
        markdown_extensions:
          - pymdownx.emoji:
              emoji_index: !!python/name:material.extensions.emoji.twemoji
    """
    own = {"pages/index.md": "# Acme", "Requirements.txt": "flask\n", ".github/workflows/refusals-pages.yml": "ours"}
    write(tmp_path, own | {"mkdocs.yml": config.rstrip()})
    old = (tmp_path / "mkdocs.yml").read_text()
    ran = refusals("init", tmp_path)
    assert (tmp_path / "mkdocs.yml").read_text() == old + "\n\nplugins:\n  - search\n  - refusals\n"
    assert {name: (tmp_path / name).read_text() for name in own} == own
    assert not (tmp_path / "docs").exists()
    assert "add `mkdocs-refusals @" in " ".join(ran.out.split())
    site = built(tmp_path)
    assert (site / "search/search_index.json").exists()
    assert '"https://acme.example/docs/refusal/note_unknown"' in (site / "catalog.json").read_text()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "plugins:\n  - search  # ours\n\n# Next\nnav: []\n",
            "plugins:\n  - search  # ours\n  - refusals\n\n# Next\nnav: []\n",
        ),
        ("plugins:\n- a:\n    b: |\n      # text\n", "plugins:\n- a:\n    b: |\n      # text\n- refusals\n"),
        ("plugins:\n    - a", "plugins:\n    - a\n    - refusals"),
        ("plugins:\r\n  - a\r\nnav: []\r\n", "plugins:\r\n  - a\r\n  - refusals\r\nnav: []\r\n"),
        ("plugins: [search, {a: 1}]  # few\n", "plugins: [search, {a: 1}, refusals]  # few\n"),
        ("plugins: []\n", "plugins: [refusals]\n"),
        ("plugins:  # none yet\nnav: []\n", "plugins:  # none yet\n  - search\n  - refusals\nnav: []\n"),
        ("plugins:\n  search: {}\n", "plugins:\n  search: {}\n  refusals: {}\n"),
        ("plugins:\n  - search\n  # - refusals\n", "plugins:\n  - search\n  # - refusals\n  - refusals\n"),
        ("a: 1\n...\n", "a: 1\n\nplugins:\n  - search\n  - refusals\n...\n"),
        ("INHERIT: map.yml\n", "INHERIT: map.yml\n\nplugins:\n  refusals: {}\n"),
        ("plugins:\n  - refusals: {prefix: errors}\n", None),
        ("INHERIT: has.yml\n", None),
    ],
)
def test_the_plugin_is_inserted_and_nothing_else_changes(tmp_path, old, new):
    lead = "\ufeffsite_name: Café\n"
    write(tmp_path, {"map.yml": "plugins: {search: {}}", "has.yml": "plugins: [refusals]"})
    (config := tmp_path / "mkdocs.yaml").write_bytes((lead + old).encode())
    for _ in range(2):
        assert "yourself" not in refusals("init", tmp_path).out
        assert config.read_bytes().decode() == lead + (new or old)
    assert not (tmp_path / "mkdocs.yml").exists()


@pytest.mark.parametrize(
    "text", ["INHERIT: list.yml\n", "x: &p [search]\nplugins: *p\n", "plugins: !ENV [P, []]\n", "a: [\n", "{a: 1}", ""]
)
def test_a_config_that_cannot_be_added_to_is_left_with_a_note(tmp_path, text):
    write(tmp_path, {"mkdocs.yml": text, "list.yml": "plugins: [search, tags]"})
    assert "Add `refusals` to `plugins` in mkdocs.yml yourself" in refusals("init", tmp_path).out
    assert (tmp_path / "mkdocs.yml").read_text() == text


def test_a_linked_config_stays_a_link_and_keeps_its_permissions(tmp_path):
    real = write(tmp_path, {"config/site.yml": "site_name: Acme\nplugins: []\n"}) / "config/site.yml"
    real.chmod(0o640)
    (tmp_path / "mkdocs.yml").symlink_to(real)
    refusals("init", tmp_path)
    assert (tmp_path / "mkdocs.yml").is_symlink()
    assert real.read_text() == "site_name: Acme\nplugins: [refusals]\n"
    assert real.stat().st_mode & 0o777 == 0o640


def test_an_existing_catalog_gets_no_starter(tmp_path):
    write(tmp_path, {"catalog/catalog.yaml": "title: Ours"})
    refusals("init", tmp_path)
    assert sorted(path.name for path in (tmp_path / "catalog").iterdir()) == ["catalog.yaml", "schema"]


def test_a_file_in_the_way_is_reported_and_kept(tmp_path):
    write(tmp_path, {"catalog": "a file"})
    ran = refusals("init", tmp_path)
    assert (ran.status, (tmp_path / "catalog").read_text()) == (1, "a file")
    assert "error[unwritable_file]" in ran.err


@pytest.mark.parametrize(
    ("record", "line", "portable"),
    [
        (
            {
                "url": "https://me:pw@git.example/r.git",
                "vcs_info": {"vcs": "git", "commit_id": "abc"},
                "subdirectory": "s",
            },
            "git+https://git.example/r.git@abc#subdirectory=s",
            True,
        ),
        (
            {"url": "ssh://git@git.example/r", "vcs_info": {"vcs": "git", "commit_id": "abc"}},
            "git+ssh://git@git.example/r@abc",
            True,
        ),
        ({"url": "file:///src/refusals", "dir_info": {}}, "file:///src/refusals", False),
        ({}, "git+https://HOST/OWNER/REPOSITORY", False),
    ],
)
def test_the_requirement_names_the_source_of_this_install(record, line, portable):
    assert requirement_for(record, mcp=False) == (f"mkdocs-refusals @ {line}", portable)
