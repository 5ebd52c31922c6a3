"""Every worked catalog gives the verdicts that its entries state."""

import re
import sys
from functools import cache

import pytest

from kit import CASES, need, need_npm_packages, refusals

pytestmark = pytest.mark.slow

PROGRAMS = {
    "meilisearch": "meilisearch",
    "git": "git",
    "ruff": "ruff",
    "mcp-filesystem": "mcp-server-filesystem",
    "mcp-memory": "mcp-server-memory",
    "postgres": "initdb",
}
ENTRIES = sorted(path for family in ("refusals", "topics") for path in CASES.glob(f"*/{family}/*.*"))
if sys.platform != "win32":
    ENTRIES = [path for path in ENTRIES if path.parts[-3] != "windows"]


@cache
def report_of(name):
    if name in PROGRAMS:
        need(PROGRAMS[name])
    if name == "graphql":
        need_npm_packages()
    return refusals("verify", "--catalog", name, "--format", "json", cwd=CASES).json


@pytest.mark.parametrize("path", ENTRIES, ids=lambda path: f"{path.parts[-3]}/{path.stem}")
def test_verdict(path):
    report, text = report_of(path.parts[-3]), path.read_text("utf-8")
    file, id = path.relative_to(CASES).as_posix(), f"{path.parent.name[:-1]}.{path.stem}"
    errors = [found for found in report["diagnostics"] if found["file"] == file and found["severity"] == "error"]
    examples = [example for example in report["examples"] if example["entry"] == id]
    stated = re.findall(r"^x-fails: (\w+)", text, re.MULTILINE)
    assert bool(stated) == path.stem.startswith("bad_")
    assert [found["code"] for found in errors] == stated, errors
    outcome = {(): "passed", ("call_broken",): "broken"}.get(tuple(stated), "failed")
    assert {example["outcome"] for example in examples} == {outcome}, report["diagnostics"]
    for checked in re.findall(r"^x-checked: \[(.*)\]", text, re.MULTILINE):
        assert {tuple(example["checked"]) for example in examples} == {tuple(checked.split(", "))}
