"""Every command finds the catalog that mkdocs.yml names."""

import sys

import pytest

from kit import CLI_CATALOG, refusals, run, write
from refusals.catalog.site_config import plugin_uses

CATALOG = {"api/catalog.yml": CLI_CATALOG, "api/refusals/gone.yml": "title: Gone\nskip: No tool yet."}
CONFIG = {"mkdocs.yml": "site_name: A\nplugins: [search, refusals: {catalog: api}]"}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"mkdocs.yml": "plugins: [refusals, refusals: {catalog: b, prefix: /b/}]"}, [("catalog", ""), ("b", "b/")]),
        ({"properdocs.yaml": "a: !!python/name:os.getcwd\nplugins: {refusals: {catalog: b}}"}, [("b", "")]),
        ({"mkdocs.yml": "plugins: [refusals: {catalog: !ENV [UNSET, b], prefix: !ENV WHERE}]"}, [("b", "there/")]),
        ({"mkdocs.yml": "INHERIT: in/base.yml", "in/base.yml": "plugins: [refusals: {catalog: b}]"}, [("b", "")]),
        ({"mkdocs.yml": "INHERIT: base.yml\nplugins: [search]", "base.yml": "plugins: [refusals]"}, []),
        (
            {
                "mkdocs.yml": "INHERIT: base.yml\nplugins: {refusals: {prefix: p}}",
                "base.yml": "plugins: {refusals: {catalog: b}}",
            },
            [("b", "p/")],
        ),
        ({"mkdocs.yml": "plugins: [refusals: {catalog: [1]}]"}, [("catalog", "")]),
        *(({"mkdocs.yml": text}, []) for text in ("", "[", "- a", "INHERIT: mkdocs.yml", "INHERIT: no", b"\xff\x00")),
    ],
)
def test_the_plugins_options_are_read(tmp_path, monkeypatch, files, expected):
    monkeypatch.setenv("WHERE", "there")
    uses = plugin_uses(write(tmp_path, files))
    assert [(use.folder.relative_to(tmp_path).as_posix(), use.prefix) for use in uses] == expected


@pytest.mark.parametrize("command", ["check", "verify", "guide gone", "diff --all", "export out"])
def test_a_command_uses_the_named_folder(tmp_path, command):
    assert refusals(*command.split(), cwd=write(tmp_path, CATALOG)).status == 2
    assert refusals(*command.split(), cwd=write(tmp_path, CONFIG)).status == 0


def test_the_usual_folder_comes_first(tmp_path):
    write(tmp_path, CATALOG | CONFIG | {"catalog/catalog.yml": CLI_CATALOG})
    assert refusals("guide", "gone", cwd=tmp_path).status == 1


def test_init_starts_no_second_catalog(tmp_path):
    assert refusals("init", write(tmp_path, CATALOG | CONFIG)).status == 0
    assert not (tmp_path / "catalog").exists()
    assert " api/catalog.y" in (tmp_path / ".github/workflows/refusals-pages.yml").read_text()


@pytest.mark.slow
def test_pytest_uses_the_named_folder(tmp_path):
    entry = {"api/refusals/gone.yml": "title: Gone\nretry: never\nbefore: ls gone"}
    ran = run(sys.executable, "-m", "pytest", "--co", "--refusals", cwd=write(tmp_path, CATALOG | CONFIG | entry))
    assert "1 test collected" in ran.out
