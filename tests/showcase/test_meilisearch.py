"""examples/meilisearch: a catalog for a real server that we did not write."""

import functools
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from fixtures.scripts import assert_refused_and_then_fixed, run_script, scripts_of
from kit import ROOT, free_port, listens, need, refusals, run, wait_for
from manual.pages import blocks
from refusals.catalog.loader import load_catalog
from refusals.recordings.store import recorded_report

pytestmark = pytest.mark.slow

EXAMPLE = ROOT / "examples/meilisearch"
CATALOG = load_catalog(EXAMPLE / "catalog")[0]
VERSION = "1.5.1"
PROSE_KEYS = {"title", "why", "fix", "does_not_mean", "procedure"}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The site that the README's command builds. The build runs every example against the real server."""
    need("meilisearch")
    folder = tmp_path_factory.mktemp("meilisearch")
    shutil.copytree(EXAMPLE, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("site"))
    program, *arguments = shlex.split(blocks("examples/meilisearch/README.md")[0].text, comments=True)
    assert "--strict" in arguments
    ran = run(Path(sys.executable).with_name(program), *arguments, cwd=folder)
    assert ran.status == 0, ran.err
    return folder / "site"


def lines_besides_prose(path):
    """Count the lines of an entry's file that are not blank and do not belong to a key with prose."""
    text = path.read_text()
    lines = dict(enumerate(text.splitlines()))
    for key, value in yaml.compose(text).value:
        if key.value in PROSE_KEYS:
            # A block list ends at the start of the line after it.
            end = value.end_mark.line + bool(value.end_mark.column)
            for number in range(key.start_mark.line, end):
                del lines[number]
    return sum(1 for line in lines.values() if line.strip())


def test_the_readmes_command_verifies_every_example(site):
    for entry in CATALOG.entries.values():
        published = json.loads((site / f"{entry.id.replace('.', '/')}.json").read_text())
        verifications = [example["verification"] for example in published["examples"]]
        assert {(each["outcome"], each["version"]) for each in verifications} == {("passed", VERSION)}, entry.id


@pytest.mark.parametrize("entry", CATALOG.entries.values(), ids=lambda entry: entry.name)
def test_each_examples_script_runs_on_a_new_server(site, built, entry, tmp_path):
    settings = CATALOG.settings.executors["meilisearch"].env
    for number, script in enumerate(scripts_of(built(site), entry)):
        port = free_port()
        command = f"meilisearch --no-analytics --http-addr 127.0.0.1:{port} --max-indexing-threads 1".split()
        folder = tmp_path / str(number)
        folder.mkdir()
        options = {"cwd": folder, "env": os.environ | settings, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, **options) as server:
            try:
                wait_for(functools.partial(listens, port), "Meilisearch")
                provided = {"API_URL": f"http://127.0.0.1:{port}", "API_TOKEN": settings["MEILI_MASTER_KEY"]}
                output = run_script(
                    script, folder, provided | {"WRONG_CALL_API_TOKEN": "no-such-key", "catalog": CATALOG.folder}
                )
            finally:
                server.kill()
        assert_refused_and_then_fixed(output, entry, entry.examples[number])


def test_the_readme_names_the_version_that_was_verified():
    assert f"Meilisearch {VERSION}" in (EXAMPLE / "README.md").read_text()


def test_it_is_clean_under_strict():
    ran = refusals("check", "--strict", "--format", "json", cwd=EXAMPLE)
    assert (ran.status, ran.codes) == (0, [])


def test_every_example_has_a_current_recording_that_proves_its_claims():
    results = recorded_report(CATALOG).results
    assert len(results) == sum(len(entry.examples) for entry in CATALOG.entries.values())
    unchecked = {(result.entry, result.index): result.unchecked for result in results if result.unchecked}
    assert unchecked == {("refusal.index_not_found", 0): ("landed",)}


def test_it_has_over_fifty_codes():
    assert len({entry.code for entry in CATALOG.refusals}) > 50


def test_the_median_entry_has_at_most_eight_lines_besides_its_prose():
    sizes = [lines_besides_prose(path) for path in EXAMPLE.glob("catalog/refusals/*/*.yml")]
    assert len(sizes) == len(CATALOG.refusals)
    assert statistics.median(sizes) <= 8
