import re
import sys
from pathlib import Path

import pytest

from kit import ROOT, refusals, run
from refusals.catalog.loader import load_catalog
from refusals.catalog.model import Refusal
from refusals.model.keys import DERIVED
from refusals.recordings.store import recorded_report

pytestmark = pytest.mark.slow

CATALOG = load_catalog(ROOT / "catalog")[0]
SOURCE = "\n".join(path.read_text() for path in (ROOT / "examples/backoffice").rglob("*.py"))


def test_it_is_clean_under_strict():
    ran = refusals("check", "--strict", "--format", "json", cwd=ROOT)
    assert (ran.status, ran.codes) == (0, [])


def test_it_verifies_with_only_python_and_records_the_same_under_any_site_url(checkout):
    (empty := checkout / "empty").mkdir()
    env = {"SITE_URL": "https://team.example/elsewhere", "PATH": str(empty), "BACKOFFICE_ROLE": "support"}
    command = Path(sys.executable).with_name("refusals")
    ran = run(command, "verify", "--record", "--strict", "--format", "json", cwd=checkout, env=env)
    assert (ran.status, ran.codes) == (0, [])
    assert {example["executor"] for example in ran.json["examples"]} >= set(CATALOG.settings.executors)

    def recordings(root):
        return {path.relative_to(root): path.read_text() for path in root.glob("catalog/replies/*/*")}

    assert recordings(checkout) == recordings(ROOT)


def test_no_answer_depends_on_the_clock():
    sql = "\n".join(path.read_text() for path in (ROOT / "examples/backoffice").glob("*.sql"))
    assert not re.search(r"\.(today|now|utcnow)\(|import time\b|'now'|current_(date|time)|date\(\)", SOURCE + sql, re.I)


def test_every_example_has_a_current_recording():
    recorded = {(result.entry, result.index, result.executor) for result in recorded_report(CATALOG).results}
    assert recorded == {
        (entry.id, index, executor)
        for entry in CATALOG.entries.values()
        for index, example in enumerate(entry.examples)
        for executor in example.executor
    }


def test_the_tool_raises_every_entry_and_no_other_words():
    raised = set(re.findall(r'refuse\(\s*"(\w+)"', SOURCE))
    assert raised == {entry.name for entry in CATALOG.refusals if not entry.retired}
    assert "Refused(" not in SOURCE


def test_it_shows_every_kind_and_nearly_every_key():
    assert {entry.kind for entry in CATALOG.refusals} == {"slip", "finding", "detour", "reclassify"}
    used = {key for entry in CATALOG.refusals for key in entry.where.keys}
    # These are for tools whose words, addresses or way of failing are someone else's.
    not_needed = {"type", "contains", "channel", "refused_if", "executor"}
    # And these for real services, which examples/meilisearch and the manual's how-to pages show.
    not_needed |= {"given", "headers"}
    assert set(Refusal.__struct_fields__) - DERIVED - used <= not_needed


@pytest.mark.parametrize(
    ("file", "old", "new", "entry", "code"),
    [
        ("tools/documents.py", "            desk.commit()\n", "", "batch_stopped", "landed_untrue"),
        ("tools/refunds.py", "UNREVIEWED_REFUNDS = 2", "UNREVIEWED_REFUNDS = 3", "fraud_review", "before_succeeded"),
        ("tools/expenses.py", "rate * len(days)", "rate * len(meals)", "per_diem_required", "expect_failed"),
    ],
)
def test_a_fault_in_the_tool_fails_its_entry(checkout, file, old, new, entry, code):
    path = checkout / "examples/backoffice" / file
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    assert refusals("verify", entry, "--executor", "python", "--format", "json", cwd=checkout).codes == [code]


def test_a_server_that_lists_every_tool_fails_the_topic_on_roles(checkout):
    path = checkout / "examples/backoffice/mcp_server.py"
    path.write_text(path.read_text().replace("in permitted(office)", "in TOOLS"))
    assert refusals("verify", "topic.roles", "--format", "json", cwd=checkout).codes == ["expect_failed"]


def test_no_recording_holds_a_schema_that_the_sdk_wrote():
    assert [path.name for path in ROOT.glob("catalog/replies/*/*") if "inputSchema" in path.read_text()] == []
