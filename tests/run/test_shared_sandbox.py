"""In a shared sandbox, an example gets the verdict that it would get alone."""

import json

import pytest

from kit import refusals

pytestmark = pytest.mark.slow


def outcomes(make_catalog, executor, *calls, files=()):
    """Runs one topic for each item of `calls`, in that order."""
    files = dict(files) | {"catalog.yml": json.dumps({"executors": {"tool": executor}})}
    for number, keys in enumerate(calls):
        files[f"topics/t{number}.yml"] = json.dumps({"title": "T"} | keys)
    report = refusals("verify", "--catalog", make_catalog(files), "--format", "json").json
    return [example["outcome"] for example in report["examples"]]


SHARED = {"uses": "cli", "isolate": "shared"}


@pytest.mark.parametrize(
    "leaves_a_file",
    [
        {"files": {"docs/a": "x"}, "calls": "true"},
        {"calls": {"files": {"docs/a": "x"}, "run": "true"}},
        {"calls": ["mkdir docs", "touch docs/a"]},
    ],
)
def test_an_examples_files_are_gone_for_the_next(make_catalog, leaves_a_file):
    assert outcomes(make_catalog, SHARED, leaves_a_file, {"calls": "ls docs"}) == ["passed", "failed"]


def test_what_the_executors_setup_made_is_put_back(make_catalog):
    executor = SHARED | {"setup": ["mkdir docs", "sh -c 'echo ours > docs/a'"]}
    replaces = {"files": {"docs/a": "theirs", "docs/b": "theirs"}, "calls": "grep theirs docs/a"}
    reads = {"calls": {"run": "grep -r . docs", "expect": {"contains": "ours", "lacks": "theirs"}}}
    assert outcomes(make_catalog, executor, replaces, reads, reads) == ["passed"] * 3


def test_the_first_examples_files_do_not_reach_the_executors_setup(make_catalog):
    executor = SHARED | {"setup": "sh -c 'ls > listing'"}
    first = {"files": {"own": "x"}, "calls": "ls own"}
    assert outcomes(make_catalog, executor, first, {"calls": "grep own listing"}) == ["passed", "failed"]


def test_reset_clears_what_an_earlier_run_left(make_catalog):
    executor = SHARED | {"reset": "rm -f ${catalog}/left"}
    assert outcomes(make_catalog, executor, {"calls": "test ! -e ${catalog}/left"}, files={"left": ""}) == ["passed"]


def test_the_first_reset_may_find_nothing_to_delete(make_catalog):
    makes = {"calls": "touch made"}
    assert outcomes(make_catalog, SHARED | {"reset": "rm made"}, makes, makes) == ["passed", "passed"]


STORE = """
from dataclasses import dataclass
from refusals.executors import Executor, Reply

class Store(Executor):
    @dataclass
    class Settings:
        url: str

    used = False

    def call(self, call):
        was_used, self.used = self.used, True
        return Reply("refused", text="Used.") if was_used else Reply("ok")
"""


def test_a_custom_executors_url_does_not_make_examples_share_it(make_catalog):
    executor = {"uses": "url_store:Store", "url": "memory:"}
    once = {"calls": {"tool": "use"}}
    assert outcomes(make_catalog, executor, once, once, files={"url_store.py": STORE}) == ["passed", "passed"]
