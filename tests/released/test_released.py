"""What the released manual documents keeps working, and stored data keeps its digests.

Remove a line of a .txt file only with an upgrade step in CHANGELOG.md. Never change the catalogs beside this file.
"""

from pathlib import Path

import pytest

from kit import ROOT, run
from refusals.catalog.loader import load_catalog
from refusals.recordings.digest import Digests
from released.surface import CATALOG, surface

HERE = Path(__file__).parent
DIGESTS = {
    CATALOG: {
        "refusal.held 0 api": "166e51d7f577165d",
        "refusal.held 0 app": "f2a14f0346cae06e",
        "refusal.held 1 server": "ff2ac3b41d47e2ce",
        "refusal.held 2 shell": "204b19d0cb0ab553",
        "refusal.stale 0 tool": "37d40992d61cb91e",
        "topic.editing 0 tool": "f80a2ac7e3c538e3",
    },
    ROOT / "tests/released/format_1": {
        "refusal.duplicate 0 shared": "cc61119e0cbdd39a",
        "refusal.duplicate 0 wsgi": "3efcd41b97c8599f",
        "refusal.duplicate 1 shared": "cc61119e0cbdd39a",
        "refusal.duplicate 1 wsgi": "3efcd41b97c8599f",
        "refusal.in_a_200 0 shared": "71ff659ae893bdb1",
        "refusal.maintenance 0 shared": "1d4f27a3eca1f037",
        "refusal.no_token 0 shared": "27accaafe95ce52f",
        "refusal.rate_limited 0 shared": "5f77a32d93533b3a",
        "refusal.stdin 0 shell": "6ead73abd9a0b1e1",
        "refusal.typed 0 shared": "b4f31ad0a35053e9",
    },
}


def test_nothing_that_was_released_is_gone():
    released = {line for file in HERE.glob("*.txt") for line in file.read_text().splitlines()}
    assert len(released) > 1000
    assert sorted(released - surface()) == []


@pytest.mark.parametrize("folder", DIGESTS, ids=lambda folder: folder.name)
def test_the_digests_of_format_1_stay(folder):
    catalog, findings = load_catalog(folder)
    digests = Digests(catalog)
    found = {
        f"{entry.id} {index} {executor}": digests.of(entry, example, executor)
        for entry in catalog.entries.values()
        for index, example in enumerate(entry.examples)
        for executor in example.executor
    }
    assert (found, findings) == (DIGESTS[folder], [])


def test_pytest_keeps_its_option_its_ini_key_and_its_test_ids(make_catalog):
    project = make_catalog({"topics/hello.yml": "{title: Hello, calls: echo hello}"}).parent
    for option in (["--refusals"], ["-o", "refusals=catalog"]):
        ran = run("pytest", "-p", "refusals", "-v", *option, cwd=project, env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})
        assert "catalog/topics/hello.yml::topic.hello[0] PASSED" in ran.out
