"""A custom executor keeps an own key whose name later became a common one."""

import json

import jsonschema
import pytest
import yaml

from kit import refusals
from refusals.catalog.executor_config import BUILT_IN_EXECUTORS, RESERVED_EXECUTOR_KEYS, ExecutorConfig
from refusals.executors.registry import BUILT_IN
from refusals.model.keys import declared_keys
from refusals.render.json.schemas import input_schemas

LATER_KEYS = [key.name for key in declared_keys(ExecutorConfig) if key.name not in RESERVED_EXECUTOR_KEYS]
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
    def make(own, common=None):
        config = {"uses": "echo_settings:Echo", **own, **(common or {})}
        topic = {"title": "T", "calls": {"tool": "show", "expect": {"json": own}}}
        files = {"catalog.yml": json.dumps({"executors": {"x": config}}), "topics/t.yml": json.dumps(topic)}
        return make_catalog({**files, "echo_settings.py": EXECUTOR.format(fields=list(own))})

    return make


def test_the_catalog_knows_the_built_in_executors():
    assert set(BUILT_IN_EXECUTORS) == set(BUILT_IN)


@pytest.mark.parametrize("key", LATER_KEYS)
@pytest.mark.parametrize("value", [3, ["no/such.sql"], {"major": 1}])
def test_the_own_key_wins(catalog, key, value):
    folder = catalog({key: value})
    assert refusals("verify", "--record", "--strict", "--catalog", folder).status == 0
    assert refusals("check", "--format", "json", "--catalog", folder).codes == []
    assert "Verified on `x`" in refusals("guide", "topic.t", "--catalog", folder).out
    jsonschema.validate(yaml.safe_load((folder / "catalog.yml").read_text()), input_schemas()["catalog"])


def test_the_digest_is_that_of_the_first_release(catalog):
    folder = catalog({"version": 3, "sources": ["a.sql"]})
    refusals("verify", "--record", "--catalog", folder)
    assert json.loads((folder / "replies/topic/t.json").read_text())["examples"][0]["digest"] == "3b9d721a34b6d7cc"


def test_a_key_that_the_class_lacks_is_the_common_one(catalog):
    own = {"sources": ["a.sql"]}
    refusals("verify", "--record", "--catalog", catalog(own))
    folder = catalog(own, {"version": {"run": "echo 7.1", "save": {"version": "stdout"}}})
    ran = refusals("verify", "--format", "json", "--catalog", folder)
    assert (ran.codes, ran.json["examples"][0]["version"]) == ([], "7.1")
    assert "Verified on `x`" in refusals("guide", "topic.t", "--catalog", folder).out


@pytest.mark.parametrize(
    ("common", "code"),
    [
        ({"version": "echo 1"}, "missing_key"),
        ({"sources": {"a": 1}}, "invalid_value"),
        ({"sources": "*.rs"}, "unmatched_source"),
    ],
)
def test_the_common_key_is_checked_on_a_custom_executor(catalog, common, code):
    assert refusals("check", "--format", "json", "--catalog", catalog({}, common)).codes == [code]


def test_the_schema_checks_the_key_on_a_built_in_executor():
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"executors": {"x": {"uses": "cli", "version": {"major": 1}}}}, input_schemas()["catalog"])
