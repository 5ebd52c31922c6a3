"""own_catalog/ holds against the real command, and reads well offline."""

import re
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from kit import ROOT, need, refusals, run
from refusals.catalog.loader import load_catalog
from refusals.cli.explain import OWN_CATALOG
from refusals.recordings.store import Recordings

pytestmark = pytest.mark.slow

CATALOG = load_catalog(OWN_CATALOG)[0]
GROUPS = sorted({entry.group for entry in CATALOG.refusals})
RECORD = "If a diagnostic changed on purpose, run: refusals verify --record --catalog plugin/refusals/own_catalog"


@pytest.mark.parametrize("group", GROUPS)
def test_the_examples_pass_and_answer_as_recorded(group):
    for program in ("git", "iconv", "sh"):
        need(program)
    entries = [entry for entry in CATALOG.refusals if entry.group == group and not entry.retired]
    ran = refusals("verify", "--strict", "--catalog", OWN_CATALOG, *(entry.id for entry in entries))
    assert ran.status == 0, f"{ran.out}{ran.err}\n{RECORD}"
    examples = sum(len(entry.examples) for entry in entries)
    assert ran.out.startswith(f"{examples} passed, 0 failed, 0 broken, 0 skipped.")


def test_a_fix_that_does_not_remove_the_diagnostic_fails(tmp_path):
    copy = Path(shutil.copytree(OWN_CATALOG, tmp_path / "copy"))
    entry = copy / "refusals/catalog/unknown_key.yml"
    entry.write_text(entry.read_text().replace("before: git switch", "befor: git switch"))
    assert "after_refused" in refusals("verify", "unknown_key", "--catalog", copy, "--format", "json").codes


def test_it_is_clean_under_lint():
    ran = refusals("check", "--strict", "--catalog", OWN_CATALOG)
    assert ran.status == 0, f"{ran.out}\n{RECORD}"


def test_every_example_has_a_current_recording_that_checked_its_code():
    recordings = Recordings(CATALOG)
    for entry in CATALOG.refusals:
        for index, executor, _ in recordings.slots(entry):
            assert (entry.id, index, executor) in recordings.current, RECORD
            assert {"code", "after"} <= set(recordings.current[entry.id, index, executor].checked)


def test_recordings_hold_nothing_of_the_machine_that_made_them():
    places = (ROOT, Path(sys.prefix), Path.home(), Path(tempfile.gettempdir()))
    local = [*(re.escape(f"{place}/") for place in places), r"127\.0\.0\.1:\d", r"[Pp]ython ?3\.\d", "site-packages"]
    for path in (OWN_CATALOG / "replies").rglob("*.json"):
        assert not re.findall("|".join(local), path.read_text("utf-8")), path.name


@pytest.mark.parametrize("code", [entry.code for entry in CATALOG.refusals if not entry.retired])
def test_explain_shows_the_fix_and_the_real_diagnostic(code, tmp_path):
    ran = refusals("explain", code, cwd=tmp_path)
    assert ran.status == 0
    assert "\n## Fix\n" in ran.out
    assert re.search(rf"^(error|warning)\[{code}\]: ", ran.out, re.MULTILINE)


def test_explain_needs_no_program_and_ignores_the_catalog_at_hand(tmp_path, make_catalog):
    make_catalog({"refusals/yaml_syntax.yml": "title: Theirs: broken\n"})
    ran = run(sys.executable, "-m", "refusals", "explain", "error[yaml_syntax]:", cwd=tmp_path, env={"PATH": ""})
    assert (ran.status, ran.err) == (0, "")
    assert ran.out.startswith(f"# {CATALOG.get('refusal.yaml_syntax').title}\n")
