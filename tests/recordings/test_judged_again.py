"""A recording vouches only for what its replies show."""

import json

import pytest

from kit import refusals, write
from refusals.run.for_site import site_report
from refusals.run.preflight import load_checked

TOOL = """
    [ "$1" = list ] && { ls; exit; }
    [ "$2" = ann ] || { echo added; exit; }
    touch ann; echo "E1: That name is taken in ${STAGE:-the team}." >&2; exit 1
"""
SETTINGS = r"executors: {shell: {uses: cli, code_regex: '^(E\d+):'}}"
ENTRY = """
    title: Taken
    code: E1
    message: "E1: That name is taken in the team."
    fix: Choose another.
    landed: The name was reserved.
    before: sh ${catalog}/tool.sh add ann
    readback: {run: "sh ${catalog}/tool.sh list", expect: {contains: ann}}
    after: {run: "sh ${catalog}/tool.sh add bob", expect: {contains: added}}
"""
ALL = ("refused", "code", "message", "landed", "after", "expect")


@pytest.fixture
def folder(make_catalog):
    folder = make_catalog({"catalog.yml": SETTINGS, "tool.sh": TOOL, "refusals/a.yml": ENTRY})
    assert record(folder).status == 0
    return folder


def record(folder):
    return refusals("verify", "--record", "--catalog", folder)


def published(folder, run=False):
    """What each published result has checked, and the codes of the diagnostics."""
    report = site_report(load_checked(folder)[0], run)
    return [result.checked for result in report.results], [finding.code for finding in report.findings]


def edit(folder, change):
    path = folder / "replies/refusal/a.json"
    data = json.loads(path.read_text())
    change(data["examples"][0])
    path.write_text(json.dumps(data))


def test_a_recording_proves_what_the_run_proved(folder):
    assert published(folder) == published(folder, run=True) == ([ALL], [])


@pytest.mark.parametrize(
    "change",
    [
        lambda run: run["replies"][0].update(stderr="E1: The disk is full."),
        lambda run: run["replies"][0].update(stderr="E1: The disk is full: ${env.DISK}"),
        lambda run: run["replies"][0].update(stderr="E2: That name is taken in the team."),
        lambda run: run["replies"][0].update(outcome="ok"),
        lambda run: run["replies"][0].update(status=0),
        lambda run: run["replies"][1].update(stdout=""),
        lambda run: run["replies"][2].update(outcome="refused"),
        lambda run: run["replies"][2].update(status=1),
        lambda run: run["replies"][2].update(stdout="ignored"),
        lambda run: run["replies"].pop(),
        lambda run: run["replies"].clear(),
    ],
)
def test_an_edited_reply_is_not_published_and_recording_again_repairs_it(folder, change):
    edit(folder, change)
    assert published(folder) == ([], ["recording_stale"])
    record(folder)
    assert published(folder) == ([ALL], [])


def test_a_claim_cannot_be_added_to_checked(folder):
    write(folder, {"refusals/a.yml": ENTRY + "    retry: after_fix\n    unlocks: undo\n"})
    edit(folder, lambda run: run.update(checked=run["checked"] + " retry unlocks status"))
    assert published(folder) == ([ALL], [])


def test_words_that_redaction_removed_stay_proven(folder):
    write(folder, {"catalog.yml": SETTINGS.replace("}}", ", redact: {team: group}}}")})
    record(folder)
    assert "the group" in (folder / "replies/refusal/a.json").read_text()
    assert published(folder) == ([ALL], [])


def as_the_oldest_files_have_it(run):
    del run["judged_live"]
    run["checked"] = "refused code message landed after expect"


def test_an_older_recording_loses_what_it_cannot_show_with_no_warning(folder):
    edit(folder, as_the_oldest_files_have_it)
    assert published(folder) == ([tuple(name for name in ALL if name != "landed")], [])
    assert refusals("verify", "--strict", "--catalog", folder).status == 0
    edit(folder, lambda run: run["replies"][0].update(stderr="E1: That name is taken in ${env.STAGE}."))
    assert published(folder) == ([("refused", "code", "after", "expect")], [])
    edit(folder, lambda run: run["replies"][0].update(stderr="E1: The disk is full."))
    assert published(folder) == ([], ["recording_stale"])


def test_a_live_run_takes_back_what_the_tool_no_longer_proves(folder):
    write(folder, {"tool.sh": "    touch ann" + TOOL})
    assert published(folder, run=True) == ([tuple(name for name in ALL if name != "landed")], [])


def test_a_failed_run_marks_the_recording_and_keeps_its_replies(folder):
    path = folder / "replies/refusal/a.json"
    good = path.read_text()
    write(folder, {"tool.sh": "true"})
    assert record(folder).status == 1
    assert path.read_text().replace('      "failed": true,\n', "") == good != path.read_text()
    assert published(folder) == ([], ["recording_stale"])
    write(folder, {"tool.sh": TOOL})
    assert (record(folder).status, path.read_text()) == (0, good)


def test_a_failed_edit_leaves_the_file_so_that_undoing_it_needs_no_run(folder):
    write(folder, {"refusals/a.yml": ENTRY.replace("add bob", "add ann")})
    assert "Recorded: 0 files changed." in record(folder).out
    write(folder, {"refusals/a.yml": ENTRY})
    assert published(folder) == ([ALL], [])
