"""A key that is added to a model shows up in a diff with no edit in `refusals.review.diff`."""

import re
import shutil
import sys

import pytest
import yaml

from kit import ROOT, run, write

MODELS = re.compile(r"^class (?:Entry|Example|Fixture|Step|ExecutorConfig|CatalogSettings)\(.*\n", re.MULTILINE)
DECLARATION = '    extra: Annotated[__import__("typing").Any, key("More.")] = None\n'


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    """A folder with a copy of the package, in which each model has the key `extra` too."""
    folder = tmp_path_factory.mktemp("lib")
    shutil.copytree(ROOT / "plugin/refusals", folder / "refusals", ignore=shutil.ignore_patterns("own_catalog"))
    for path in [*folder.glob("refusals/catalog/*.py"), *folder.glob("refusals/model/*.py")]:
        path.write_text(MODELS.sub(lambda found: found[0] + DECLARATION, path.read_text("utf-8")), "utf-8")
    return folder


def catalog_with(value):
    extra = {} if value is None else {"extra": value}
    fixture = {"setup": "ls"} | extra
    settings = {"executors": {"local": {"uses": "cli"} | extra}, "fixtures": {"seed": fixture}} | extra
    example = {"before": {"run": "ls a"} | extra, "after": "ls"} | extra
    return {
        "catalog.yml": yaml.safe_dump(settings),
        "refusals/a.yml": yaml.safe_dump({"title": "A", "examples": [example]} | extra),
        "topics/b.yml": yaml.safe_dump({"title": "B"} | extra),
    }


@pytest.mark.parametrize(
    ("old", "new"), [(None, "text"), ("text", None), (None, False), (0, 1), (["a", "b"], ["b", "a"]), ({}, {"a": 1})]
)
def test_a_new_key_is_compared_as_a_plain_value(extended, tmp_path, old, new):
    write(tmp_path / "old", catalog_with(old))
    write(tmp_path / "catalog", catalog_with(new))
    command = (sys.executable, "-m", "refusals", "diff", "old", "--format", "json")
    changes = run(*command, cwd=tmp_path, env={"PYTHONPATH": str(extended)}).json["changes"]
    assert {change["kind"] for change in changes} == {"other"}
    assert {(change["entry"], change["what"], change["name"]) for change in changes} == {
        ("catalog.yml", "extra", None),
        ("catalog.yml", "executor's keys changed", "local: extra"),
        ("catalog.yml", "fixture's extra", "seed"),
        ("refusal.a", "extra", None),
        ("refusal.a", "example's extra", None),
        ("refusal.a", "example's before", None),
        ("topic.b", "extra", None),
    }
