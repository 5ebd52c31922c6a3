"""A custom executor's own keys, and what other code may know of an executor."""

import json
import re

import jsonschema
import pytest
import yaml

from kit import ROOT, refusals
from refusals.catalog.executor_config import BUILT_IN_EXECUTORS
from refusals.executors.registry import BUILT_IN
from refusals.render.json.schemas import input_schemas

EXECUTOR = """
    from dataclasses import make_dataclass
    from typing import Any

    from refusals.executors import Executor, Reply

    class Echo(Executor):
        Settings = make_dataclass("Settings", [(name, Any) for name in {fields}])

        def call(self, call):
            return Reply("ok", text="the settings", json=vars(self.settings))
"""


@pytest.fixture
def catalog(make_catalog):
    def make(own, written):
        config = {"uses": "echo_settings:Echo", **written}
        topic = {"title": "T", "calls": {"tool": "show", "expect": {"json": own}}}
        files = {"catalog.yml": json.dumps({"executors": {"x": config}}), "topics/t.yml": json.dumps(topic)}
        return make_catalog({**files, "echo_settings.py": EXECUTOR.format(fields=list(own))})

    return make


def test_the_catalog_knows_the_built_in_executors():
    assert set(BUILT_IN_EXECUTORS) == set(BUILT_IN)


def test_only_the_catalog_looks_at_what_an_executor_uses():
    """`bindings` joins it to its class. The others treat its keys as data, or name `uses` in a message."""
    source = ROOT / "plugin" / "refusals"
    looks = re.compile(r"\.(uses|own)\b(?!\})")
    found = {path.relative_to(source).as_posix() for path in source.rglob("*.py") if looks.search(path.read_text())}
    outside_catalog = {path for path in found if not path.startswith("catalog/")}
    assert outside_catalog == {"run/bindings.py", "recordings/digest.py", "redaction/catalogs.py"}


@pytest.mark.parametrize("key", ["version", "sources", "poll", "disposable", "timeout", "size"])
@pytest.mark.parametrize("value", [3, ["no/such.sql"], {"major": 1}])
def test_a_key_under_with_is_the_executors_own(catalog, key, value):
    folder = catalog({key: value}, {"with": {key: value}})
    assert refusals("verify", "--record", "--strict", "--catalog", folder).status == 0
    assert refusals("check", "--format", "json", "--catalog", folder).codes == []
    assert json.dumps(key) in refusals("guide", "topic.t", "--catalog", folder).out
    jsonschema.validate(yaml.safe_load((folder / "catalog.yml").read_text()), input_schemas()["catalog"])


@pytest.mark.parametrize("own", [{"version": 3}, {"sources": ["catalog.yml"]}, {"disposable": True}])
@pytest.mark.parametrize("command", ["check", "verify"])
def test_a_common_key_that_the_class_has_too_is_reported_with_its_migration(catalog, own, command):
    ran = refusals(command, "--format", "json", "--catalog", catalog(own, own))
    assert ran.status != 0
    assert any(f"`with: {{{next(iter(own))}: …}}`" in found["fix"] for found in ran.json["diagnostics"])
    assert "needs the key" not in ran.out


def test_keys_that_move_under_with_keep_the_digest_of_format_1(catalog):
    own = {"version": 3, "sources": ["a.sql"]}
    folder = catalog(own, {"with": own})
    refusals("verify", "--record", "--catalog", folder)
    assert json.loads((folder / "replies/topic/t.json").read_text())["examples"][0]["digest"] == "3b9d721a34b6d7cc"


def test_an_executor_can_have_the_common_key_and_its_own(catalog):
    version_step = {"run": "echo 7.1", "save": {"version": "stdout"}}
    folder = catalog({"version": 3}, {"version": version_step, "with": {"version": 3}})
    ran = refusals("verify", "--format", "json", "--catalog", folder)
    assert (ran.codes, ran.json["examples"][0]["version"]) == ([], "7.1")


@pytest.mark.parametrize(
    ("written", "code"),
    [
        ({"version": "echo 1"}, "missing_key"),
        ({"sources": {"a": 1}}, "invalid_value"),
        ({"sources": "*.rs"}, "unmatched_source"),
        ({"with": ["a"]}, "invalid_value"),
        ({"with": {"a": 1}}, "unknown_key"),
    ],
)
def test_the_keys_of_a_custom_executor_are_checked(catalog, written, code):
    assert refusals("check", "--format", "json", "--catalog", catalog({}, written)).codes == [code]


def test_a_key_cannot_stand_both_under_with_and_beside_it(catalog):
    folder = catalog({"size": 1}, {"size": 1, "with": {"size": 2}})
    assert refusals("check", "--format", "json", "--catalog", folder).codes == ["invalid_value"]
