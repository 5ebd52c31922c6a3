"""An entry that the site excludes is left out of every other output too."""

import json

import pytest

from kit import refusals, run, write
from refusals import Refused, load

CATALOG = {
    "catalog/catalog.yml": "title: Notes",
    "catalog/refusals/internal.yml": "title: Closed\nmessage: It is closed.\nwhy: The staff console.\nskip: No server.",
    "catalog/refusals/locked.yml": "title: Locked\nwhy: Not [that](refusal.internal).\nskip: No server.",
}
EXCLUDING = {"mkdocs.yml": "plugins: [refusals]\nexclude_docs: |\n  refusal/int*.md"}


@pytest.mark.parametrize(
    "config",
    [
        EXCLUDING,
        {"mkdocs.yml": "draft_docs: internal.md"},
        {"mkdocs.yml": "plugins: [refusals: {prefix: errors}]\nexclude_docs: /errors/refusal/internal.md"},
        {"mkdocs.yml": "INHERIT: base.yml", "base.yml": "exclude_docs: |\n  refusal/*\n  !locked.md"},
        {"zensical.toml": "[project]\nexclude_docs = 'refusal/internal.md'"},
    ],
)
def test_it_is_not_exported(tmp_path, built, config):
    assert refusals("export", "out", cwd=write(tmp_path, CATALOG | config)).status == 0
    out = built(tmp_path / "out")
    assert out.files_with("internal") + out.files_with("staff console") == []
    assert "Not that." in out.text("static/refusal/locked.md")


@pytest.mark.parametrize(
    ("why", "shown"),
    [
        ("Not [`that`](refusal.internal 'Title'){.x} or [this](https://a.example).", "Not `that` or [this](https"),
        ("Not [that](internal.md#why).", "Not that."),
        ("Not [that][x] or [X].\n\n[x]: refusal.internal", "Not that or X."),
        ("Not [a [b [c]]](refusal.internal).", "Not [a [b [c]]](#)."),
        ("Write `[that](refusal.internal)`.", "Write `[that](refusal.internal)`."),
    ],
)
def test_a_link_to_it_becomes_its_words(tmp_path, why, shown):
    entry = json.dumps({"title": "Locked", "why": why, "skip": "No server."})
    write(tmp_path, CATALOG | EXCLUDING | {"catalog/refusals/locked.yml": entry})
    text = refusals("guide", "locked", cwd=tmp_path).out
    assert shown in text
    assert "internal" not in text.replace(shown, "")


@pytest.mark.parametrize("words", [[], ["internal"], ["locked"], ["refusal.*"], ["--ask", "staff console"]])
def test_it_is_not_in_the_guide_wherever_that_is_started(tmp_path, words):
    project = write(tmp_path / "project", CATALOG | EXCLUDING)
    ran = refusals("guide", "--catalog", project / "catalog", *words, cwd=tmp_path)
    assert "refusal.internal" not in ran.out + ran.err
    assert ran.status == (words == ["internal"] or "--ask" in words)


def test_a_tool_can_still_raise_it(tmp_path):
    catalog = load(write(tmp_path, CATALOG | EXCLUDING) / "catalog")
    assert catalog.refuse("internal").message == "It is closed."
    with pytest.raises(Refused):
        catalog.guide("internal")

    assert refusals("generate", "python", "--output", "errors.py", cwd=tmp_path).status == 0
    assert "staff console" not in (tmp_path / "errors.py").read_text(encoding="utf-8")
    assert "It is closed." in run("python", "-c", "import errors; print(errors.internal())", cwd=tmp_path).out


def test_the_site_of_another_catalog_excludes_nothing(tmp_path):
    write(tmp_path, CATALOG | {"mkdocs.yml": "plugins: [refusals: {catalog: other}]\nexclude_docs: refusal/"})
    assert refusals("guide", "internal", cwd=tmp_path).status == 0


@pytest.mark.parametrize("config", ["a: 1\nexclude_docs: internal.md\nnav: [", "a: 1\nexclude_docs: '!'"])
def test_nothing_is_published_if_the_exclusions_cannot_be_read(tmp_path, config):
    ran = refusals("export", "out", cwd=write(tmp_path, CATALOG | {"mkdocs.yml": config}))
    assert ran.status == 1
    assert "mkdocs.yml:2" in ran.err
    assert not (tmp_path / "out").exists()
