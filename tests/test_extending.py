"""CONTRIBUTING.md is true: its paths exist, and a new key is carried through from its declaration alone."""

import json
import re
import shutil
import sys

from kit import ROOT, run, write

PACKAGE = ROOT / "plugin/refusals"
EXECUTOR = """
from refusals.executors import Executor, Reply

class Database(Executor):
    steps = ("sql",)

    def call(self, call):
        return Reply("ok", text=f"{call.sql} with {call.params!r}", json={"id": 7})
"""
TOPIC = """
title: Queries
audience: admins
calls:
  - {sql: select 1, save: {id: json.id}}
  - {sql: "select ${id}", params: ["${id}"], expect: {contains: "select 7 with [7]"}}
"""


def test_every_file_that_contributing_names_exists():
    names = re.findall(r"`([\w/*]+(?:\.py|/))`", (ROOT / "CONTRIBUTING.md").read_text())
    missing = [name for name in names if not any(PACKAGE.rglob(name)) and not any(ROOT.glob(name))]
    assert (len(names) > 10, missing) == (True, [])


def test_contributing_places_every_package():
    layers = (ROOT / "CONTRIBUTING.md").read_text()
    packages = [path.parent.name for path in PACKAGE.glob("*/__init__.py")]
    assert [name for name in packages if not re.search(f"`{name}/?`", layers)] == []


def declare(path, before, declaration):
    text = path.read_text()
    assert before in text
    path.write_text(text.replace(before, f"    {declaration}\n{before}", 1))


def test_declared_keys_are_read_sent_hashed_compared_and_published(tmp_path):
    package = shutil.copytree(PACKAGE, tmp_path / "lib/refusals", ignore=shutil.ignore_patterns("own_catalog"))
    declare(
        package / "model/calls.py", "    args: ", 'sql: Annotated[str | None, key("A query.", is_kind=True)] = None'
    )
    params = 'params: Annotated[list[Any], key("Its values.", goes_with=("sql",), variables="typed")] = []'
    declare(package / "model/calls.py", "    args: ", params)
    declare(package / "catalog/model.py", "    tags: ", 'audience: Annotated[str | None, key("Its readers.")] = None')
    settings = "executors: {db: {uses: 'database:Database'}}"
    write(tmp_path, {"database.py": EXECUTOR, "catalog/catalog.yml": settings, "catalog/topics/queries.yml": TOPIC})

    def refusals(*arguments):
        return run(sys.executable, "-m", "refusals", *arguments, cwd=tmp_path, env={"PYTHONPATH": str(package.parent)})

    assert refusals("verify", "--record").status == 0
    assert refusals("export", "out").status == 0
    published = json.loads((tmp_path / "out/static/topic/queries.json").read_text())
    assert (published["audience"], published["examples"][0]["calls"][1]["params"]) == ("admins", ["${id}"])
    assert "sql select 7" in (tmp_path / "out/static/topic/queries.md").read_text()
    assert '"params"' in (tmp_path / "out/static/schema/topic.json").read_text()

    shutil.copytree(tmp_path / "catalog", tmp_path / "old")
    write(tmp_path, {"catalog/topics/queries.yml": TOPIC.replace("admins", "all").replace("select 1", "select 2")})
    assert refusals("verify", "--format", "json").codes == ["recording_stale"]
    changes = refusals("diff", "old").out
    assert ("audience" in changes, "calls" in changes) == (True, True)
    write(tmp_path, {"catalog/topics/queries.yml": "{title: Queries, calls: {run: ls, params: [1]}}"})
    assert refusals("check", "--format", "json").codes == ["conflicting_keys"]
