"""`refusals verify`: selecting examples, and each format of the report."""

import os
import pty
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from kit import refusals

GOOD = "title: T\ncontains: No such file\nbefore: cat a\nafter: 'true'\n"
WRONG = "title: T\nmessage: 'cat: {file}: Gone'\nbefore: cat a\nafter: 'true'\n"
SKIPPED = GOOD + "skip: It needs a tape drive.\n"
MIXED = {
    "refusals/good.yml": GOOD + "aliases: [old]\ncode: E1",
    "refusals/skipped.yml": SKIPPED,
    "refusals/wrong.yml": WRONG,
    "refusals/z.yml": "title: T\ncontains: x\nbefore: sh -c \"printf '<&\\033[2J\\n::error::x'; exit 9\"\nafter: b",
}


@pytest.fixture
def verify(make_catalog, tmp_path):
    def run(files, *arguments):
        make_catalog(files)
        return refusals("verify", *arguments, cwd=tmp_path)

    return run


def test_a_failure_shows_the_call_the_reply_and_expected_beside_actual(verify):
    ran = verify(MIXED)
    assert ran.status == 1
    assert (
        "error[wrong_words]: the tool's message is not the entry's\n"
        " --> catalog/refusals/wrong.yml:2:1\n"
        "  |\n"
        "2 | message: 'cat: {file}: Gone'\n"
        "  | ^^^^^^^\n"
        "  = call:     cat a\n"
        "  = reply:    exit 1\n"
        "  |           cat: a: No such file or directory\n"
        "  = expected: cat: {file}: Gone\n"
        "  = actual:   cat: a: No such file or directory\n"
        "  = fix: if the entry is right, correct the tool or the call. "
        "If the tool is right, check the placeholders in this line, and use it:\n"
        '  |      message: "cat: {file}: No such file or directory"\n'
    ) in ran.out
    assert ran.out.endswith(
        "skipped refusal.skipped: It needs a tape drive.\n"
        "1 passed, 1 failed, 1 broken, 1 skipped. 1 claim unchecked. 2 errors.\n"
    )
    assert "\x1b" not in ran.out
    assert not any(line.lstrip().startswith("::") for line in ran.out.splitlines())


def test_stdout_contains_only_the_json(verify):
    report = verify(MIXED, "--format", "json").json
    assert report["summary"] == {"passed": 1, "failed": 1, "broken": 1, "skipped": 1}
    assert report["examples"][2] == {
        "entry": "refusal.wrong",
        "index": 0,
        "executor": "local",
        "outcome": "failed",
        "checked": ["refused"],
        "unchecked": ["code"],
    }
    first = report["diagnostics"][0]
    assert [first[key] for key in ("code", "severity", "file", "line", "column")] == [
        "wrong_words",
        "error",
        "catalog/refusals/wrong.yml",
        2,
        1,
    ]


def test_junit_counts_each_outcome_and_escapes_control_characters(verify):
    suite = ElementTree.fromstring(verify(MIXED, "--format", "junit").out)[0]
    assert [suite.get(name) for name in ("tests", "failures", "errors", "skipped")] == ["4", "1", "1", "1"]
    assert "<&\\x1b[2J" in suite.find("*/error").text


def test_an_invalid_catalog_runs_nothing_and_fails_in_junit_too(verify, tmp_path):
    touch = f"title: T\ncalls: touch {tmp_path}/ran"
    ran = verify({"topics/a.yml": touch, "refusals/b.yml": "titel: T\nskip: later"}, "--format", "junit")
    assert (ran.status, ElementTree.fromstring(ran.out).find("*/*/error").get("type")) == (1, "unknown_key")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("word", ["refusal.good", "good", "old", "E1"])
def test_an_entry_is_selected_by_any_of_its_names(verify, word):
    ran = verify(MIXED, word, "--format", "json")
    assert (ran.status, [example["entry"] for example in ran.json["examples"]]) == (0, ["refusal.good"])


@pytest.mark.parametrize(
    ("arguments", "code"),
    [(["good", "godo"], "unknown_entry"), (["--executor", "locl"], "unknown_executor"), (["skipped"], "nothing_ran")],
)
def test_a_selection_that_runs_nothing_fails(verify, arguments, code):
    ran = verify(MIXED, *arguments, "--format", "json")
    assert (ran.status, ran.codes) == (1, [code])


def test_a_catalog_with_no_examples_warns_and_counts_its_skips(verify):
    ran = verify({"refusals/a.yml": "title: T\nskip: A draft."}, "--format", "json")
    assert (ran.status, ran.json["summary"]["skipped"], ran.codes) == (0, 1, ["nothing_ran"])


def test_a_retired_entry_is_not_run(verify):
    ran = verify({"refusals/a.yml": WRONG + "retired: {since: 2}", "refusals/b.yml": GOOD}, "--format", "json")
    assert (ran.status, [example["outcome"] for example in ran.json["examples"]]) == (0, ["skipped", "passed"])


def test_shards_cover_everything_once_and_an_empty_one_is_fine(verify):
    shards = [verify(MIXED, "--shard", f"{number}/5", "--format", "json") for number in range(1, 6)]
    assert [len(shard.json["examples"]) for shard in shards] == [1, 1, 1, 1, 0]
    assert len({example["entry"] for shard in shards for example in shard.json["examples"]}) == 4
    assert [shard.status for shard in shards] == [0, 0, 1, 1, 0]
    assert verify(MIXED, "--shard", "6/5").status == 2


def test_running_on_one_executor_of_several_does_not_check_agreement(verify):
    settings = "executor: [a, b]\nexecutors: {a: {uses: cli}, b: {uses: cli}}"
    ran = verify({"catalog.yml": settings, "refusals/a.yml": GOOD}, "--executor", "b", "--format", "json")
    examples = ran.json["examples"]
    assert [(example["executor"], "agreement" in example["checked"]) for example in examples] == [("b", False)]


def test_examples_run_at_the_same_time(verify, tmp_path):
    # Opening a named pipe blocks until its other end is open, so neither example can finish alone.
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    files = {"topics/a.yml": f"title: T\ncalls: cat {pipe}", "topics/b.yml": f"title: T\ncalls: sh -c 'echo > {pipe}'"}
    assert verify(files, "--jobs", "2").status == 0


def test_progress_shows_on_a_terminal_only(verify, tmp_path):
    assert verify({"refusals/a.yml": GOOD}).err == ""
    reader, terminal = pty.openpty()
    argv = [sys.executable, "-m", "refusals", "verify"]
    subprocess.run(
        argv, cwd=tmp_path, stderr=terminal, stdout=subprocess.DEVNULL, env=os.environ | {"TERM": "xterm"}, check=True
    )
    shown = os.read(reader, 65536).decode()
    os.close(reader)
    os.close(terminal)
    assert "Verifying" in shown


def test_an_unset_variable_in_every_refusal_is_reported(verify):
    settings = "executors: {a: {uses: cli, every_refusal: {lacks: '${env.NO_SUCH_WORD}'}}}"
    assert verify({"catalog.yml": settings, "refusals/a.yml": GOOD}, "--format", "json").codes == ["unset_variable"]


def test_each_junit_case_has_its_own_name(verify):
    ran = verify({"topics/a.yml": "title: A\nwhyy: a\nfixx: b"}, "--format", "junit")
    names = [case.get("name") for case in ElementTree.fromstring(ran.out).iter("testcase")]
    assert names == ["unknown_key", "unknown_key (2)"]
