import pytest

from kit import ROOT, refusals, write
from refusals.model.calls import Reply
from refusals.model.results import Exchange, Result
from refusals.recordings import file_format
from refusals.run.for_site import IncrementalVerifier, site_report
from refusals.run.preflight import load_checked

TOOL = """
    import os, pathlib, time, uuid
    from refusals import Refused

    def create():
        with pathlib.Path(__file__).with_name("runs.log").open("a") as log:
            log.write("x")
        return {"id": uuid.uuid4().hex}

    def rename(id, title):
        if not title:
            hint = os.environ.get("HINT", "")
            raise Refused("empty", f"Name {id}.{hint}", at=time.time_ns(), see=os.environ["SITE_URL"] + "refusal/empty")
        return {"id": id, "folder": os.getcwd()}
"""
SETTINGS = r"""
    base_url: ${env.SITE_URL}
    executors:
      py: {uses: python, target: tool, code_at: json.code, redact: {'\b\d{19}\b': '0'}}
"""
ENTRY = """title: T
code: empty
setup: {tool: create, save: {id: json.id}}
before: {tool: rename, args: ["${id}", ""]}
after: {tool: rename, args: ["${id}", a]}
"""


@pytest.fixture
def folder(make_catalog, monkeypatch):
    monkeypatch.setenv("SITE_URL", "https://one.example/")
    return make_catalog({"catalog.yml": SETTINGS, "tool.py": TOOL, "refusals/a.yml": ENTRY, "refusals/b.yml": ENTRY})


def verify(folder, *arguments):
    return refusals("verify", "--catalog", folder, "--format", "json", *arguments)


def stored(folder):
    return {path.name: path.read_text() for path in (folder / "replies").rglob("*") if path.is_file()}


def shown(folder, run):
    return site_report(load_checked(folder)[0], run)


def test_a_file_is_left_alone_if_only_saved_redacted_or_site_values_differ(folder, monkeypatch):
    verify(folder, "--record")
    first = stored(folder)
    assert sorted(first) == ["a.json", "b.json"]
    assert '"folder": "${tmp}"' in first["a.json"]
    monkeypatch.setenv("SITE_URL", "https://two.example/docs/")
    assert verify(folder, "--strict").codes == []
    verify(folder, "--record")
    assert stored(folder) == first
    assert (
        shown(folder, run=False).results[0].exchanges[0].reply.json["see"] == "https://two.example/docs/refusal/empty"
    )


def test_pages_get_the_same_report_with_or_without_a_run(folder):
    assert shown(folder, run=False).results == ()
    assert not shown(folder, run=True).results[0].recorded
    verify(folder, "--record")
    assert shown(folder, run=True) == shown(folder, run=False)


def test_new_words_warn_until_they_are_recorded(folder, monkeypatch):
    verify(folder, "--record")
    monkeypatch.setenv("HINT", " Try harder.")
    ran = verify(folder, "a")
    assert (ran.status, ran.codes, verify(folder, "a", "--strict").status) == (0, ["recording_differs"], 1)
    verify(folder, "a", "--record")
    assert ["Try harder" in text for _, text in sorted(stored(folder).items())] == [True, False]


@pytest.mark.parametrize(
    ("file", "old", "new", "current"),
    [
        ("refusals/a.yml", "title: T", "title: U\nwhy: Prose is not verified.", 2),
        ("refusals/a.yml", "a]}", "a], note: Nor is a note.}", 2),
        ("refusals/a.yml", "a]}", "b]}", 1),
        ("refusals/a.yml", "code: empty", "code: other", 1),
        *(
            ("refusals/a.yml", "title: T", f"title: T\n{claim}", 1)
            for claim in (
                "message: Lies.",
                "contains: x",
                "landed: nothing",
                "fields: {x: y}",
                "locks: x",
                "status: 400",
            )
        ),
        ("catalog.yml", "target: tool", "target: tool, guards: [id]", 0),
    ],
)
def test_a_recording_vouches_only_for_what_it_saw(folder, file, old, new, current):
    verify(folder, "--record")
    (folder / file).write_text((folder / file).read_text().replace(old, new))
    report = shown(folder, run=False)
    assert (len(report.results), [found.code for found in report.findings]) == (
        current,
        ["recording_stale"] * (2 - current),
    )


def test_a_failure_is_never_recorded_and_never_hidden_by_a_recording(folder):
    verify(folder, "a", "--record")
    first = stored(folder)
    write(folder, {"tool.py": TOOL.replace('"empty"', '"blank"')})
    assert verify(folder, "--record").status == 1
    assert {name: text.replace('      "failed": true,\n', "") for name, text in stored(folder).items()} == first
    assert [result.outcome for result in shown(folder, run=True).results] == ["failed", "failed"]


def test_orphans_warn_and_only_our_own_files_are_removed(folder):
    verify(folder, "--record")
    (folder / "refusals/b.yml").unlink()
    assert verify(folder).codes == ["recording_orphaned"]
    write(folder, {"replies/refusal/notes.json": '{"mine": 1}'})
    verify(folder, "--record")
    assert sorted(stored(folder)) == ["a.json", "notes.json"]


def test_a_damaged_recording_is_rewritten_and_a_newer_one_is_kept(folder):
    write(folder, {"replies/refusal/a.json": "<<<<<<< HEAD\n{}"})
    assert verify(folder).codes == ["recording_stale"]
    verify(folder, "--record")
    assert verify(folder).codes == []
    write(folder, {"replies/refusal/a.json": '{"format_version": 2}'})
    assert (verify(folder, "--record").codes, stored(folder)["a.json"]) == (["newer_format"], '{"format_version": 2}')


def test_a_checkout_with_crlf_is_still_current(folder):
    verify(folder, "--record")
    for path in [*folder.rglob("*.json"), *folder.rglob("*.yml")]:
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert (len(shown(folder, run=False).results), verify(folder).codes) == (2, [])


def test_an_interrupted_write_leaves_the_old_file_and_no_other(folder, monkeypatch):
    verify(folder, "--record")
    first = stored(folder)

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setenv("HINT", " Try harder.")
    monkeypatch.setattr("os.replace", interrupt)
    assert (verify(folder, "--record").status, stored(folder)) == (130, first)


@pytest.mark.parametrize(
    "reply",
    [
        Reply("refused", "a\r\nb\n\n", status=1, stdout="a\r\nb\n", stderr="\n"),
        Reply("ok", '{"a": 1}\n', {"a": 1}, 0, stdout='{"a": 1}\n', stderr=""),
        Reply("ok", '{"a":"é"}', {"a": "é"}, 200, {"etag": "1"}, channel="http"),
        Reply("refused", "half \ud800 a pair", {"big": 10**30}, channel="tool"),
        Reply("ok", "null"),
        Reply("ok"),
    ],
)
def test_a_reply_comes_back_as_it_was_stored(tmp_path, reply):
    result = Result(
        entry="e", index=0, executor="x", outcome="passed", exchanges=(Exchange("after", 1, reply),), recorded=True
    )
    (tmp_path / "a.json").write_bytes(file_format.to_text([file_format.to_stored(result, "digest", None)]).encode())
    assert file_format.to_result(file_format.read(tmp_path / "a.json")[0], "e", 0, None) == result


def test_serving_runs_only_what_changed_or_has_no_recording(folder):
    verify(folder, "a", "--record")
    watch, log = IncrementalVerifier(), folder / "runs.log"

    def runs():
        log.write_text("")
        assert [result.outcome for result in watch.report(load_checked(folder)[0]).results] == ["passed"] * 2
        return len(log.read_text())

    assert [runs(), runs()] == [1, 0]
    write(folder, {"refusals/a.yml": ENTRY + "why: Edited."})
    assert [runs(), runs()] == [1, 0]


def test_a_build_warns_if_nothing_ran(make_catalog):
    folder = make_catalog({"refusals/a.yml": "title: T\nskip: A draft."})
    assert [[found.code for found in shown(folder, run).findings] for run in (True, False)] == [["nothing_ran"], []]


def test_format_1_stays_readable_and_current():
    """These files stand for what users have committed: never record them again."""
    report = shown(ROOT / "tests/released/format_1", run=False)
    assert (len(report.results), report.findings) == (10, ())
    assert report.results[0].exchanges[0].reply.text == '{"code":"duplicate","message":"Ticket a exists."}\n'
