"""What differs between two runs varies, and anything else is a change, whatever it looks like."""

import json
import re
import sys
import uuid
from base64 import b64encode
from datetime import UTC, datetime, timedelta, timezone
from email.utils import format_datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kit import need, refusals, run, write
from refusals.judge.varying import differences, unexplained
from refusals.model.calls import Reply
from refusals.run import second_run
from refusals.run.for_site import IncrementalVerifier, site_report
from refusals.run.preflight import load_checked

ZONES = st.sampled_from([UTC, timezone(timedelta(hours=-7))])
TIMES = st.datetimes(datetime(2021, 1, 1), datetime(2037, 1, 1), timezones=ZONES)
TIME_FORMATS = [
    datetime.isoformat,
    datetime.ctime,
    str,
    format_datetime,
    lambda time: time.strftime("%Y%m%dT%H%M%SZ"),
    lambda time: time.strftime("%Y/%m/%d %H:%M:%S"),
    lambda time: time.strftime("%d/%b/%Y:%H:%M:%S %z"),
    lambda time: time.strftime("%B %d, %Y at %I:%M:%S %p"),
    lambda time: time.strftime("%a %b %d %H:%M:%S UTC %Y"),
    lambda time: time.strftime("[%H:%M:%S]"),
    lambda time: str(time.timestamp()),
]
ID_FORMATS = [str, lambda id: f"req_{id.hex}", lambda id: b64encode(id.bytes).decode(), lambda id: f"/jobs/{id}/log"]
REPLY_FORMS = [
    lambda time, id, limit: f"{time} request={id};limit={limit}",
    lambda time, id, limit: f"Busy.\n  {id}, {limit}\n{time}\n",
    lambda time, id, limit: {"at": time, "errors": [{"id": id}, {"id": limit}]},
    lambda time, id, limit: {"jobs": {id: {"at": time, "limit": limit}}},
    lambda time, id, limit: {"text": json.dumps({"note": f"{id} of {limit} at {time}"})},
]
ENTRY = """
    title: Busy
    contains: Busy
    retry: later
    before: ${python} ${catalog}/tool.py
    """


def reply(body, **parts) -> Reply:
    if isinstance(body, str):
        return Reply("ok", text=body, **parts)
    return Reply("ok", text=json.dumps(body), json=body, **parts)


def test_three_reads_differ_at_the_same_places_unless_something_else_has_changed():
    first = reply({"note": "Read 1 at 2026-12-31 23:59:59: 10 rows", "took": 0})
    second = reply({"note": "Read 2 at 2027-01-01 00:00:01: 10 rows", "took": 1})
    third = reply({"note": "Read 3 at 2027-01-01 00:00:03: 10 rows", "took": 1})
    changed = reply({"note": "Read 0 at 2026-12-31 23:59:57: 9 rows", "took": 1})
    assert differences(first, second) == differences(second, third) != set()
    assert not differences(changed, second) <= differences(second, third)


def test_headers_are_compared_only_when_asked_for():
    first, second = reply("Busy", headers={"etag": "a"}), reply("Busy", headers={"etag": "b"})
    assert not differences(first, second)
    assert differences(first, second, headers=True)


def is_a_change(recorded, again, later) -> bool:
    varying = differences(reply(recorded), reply(again))
    return bool(unexplained(differences(reply(recorded), reply(later)), varying))


@given(
    st.sampled_from(REPLY_FORMS), st.sampled_from(TIME_FORMATS), st.sampled_from(ID_FORMATS), TIMES, TIMES, st.randoms()
)
def test_two_runs_show_what_varies_and_hide_nothing_beside_it(form, write_time, write_id, then, now, random):
    def body(time, limit="10"):
        return form(write_time(time), write_id(uuid.uuid5(uuid.NAMESPACE_OID, str(next(numbers)))), limit)

    numbers = iter(random.sample(range(10**6), 4))
    recorded, again = body(then), body(then + timedelta(seconds=2))
    assert not is_a_change(recorded, again, body(now))
    assert is_a_change(recorded, again, body(now, limit="20"))


@pytest.mark.parametrize(
    ("recorded", "again", "harmless", "changed"),
    [
        ("Took 0ms of 128ms", "Took 0ms of 128ms", "Took 3ms of 128ms", "Took 0ms of 256ms"),
        ({"timeMs": 0, "wait_ms": 128}, None, {"timeMs": 3, "wait_ms": 128}, {"timeMs": 0, "wait_ms": 256}),
        ({"took": 0}, None, {"took": 1.5}, {"took": "the lock"}),
        ("Ends 2030-03-01T00:00:00Z\n", None, "Ends 2030-03-01T00:00:00Z\r\n", "Ends 2030-09-01T00:00:00Z\n"),
        ('{"price": 10.50}', None, '{"price":10.50}', '{"price": 10.5}'),
        ({"ok": True}, None, {"ok": True}, {"ok": 1}),
        ({"id": 1}, {"id": 2}, {"id": 3}, {"id": None}),
        ({"id": 1}, {"id": 2}, {"id": 3}, {"id": 3, "more": 1}),
        ("See /jobs/a1/log", "See /jobs/b2/log", "See /jobs/c3/log", "See /jobs/c3/output"),
        ("No job a1.", "No job b2.", "No job c3.", "No job of yours."),
        ("pid   9 is busy", "pid  10 is busy", "pid 100 is busy", "pid 100  is busy"),
        ("a1: 10 for Mary Ann", "b2: 10 for Bob", "c3: 10 for A B C", "c3: 20 for Bob"),
        ([{"id": 1, "n": 1}], [{"id": 2, "n": 1}] * 2, [{"id": 3, "n": 1}] * 5, [{"id": 3, "n": 2}] * 5),
        ([{"id": 1, "n": 1}], [{"id": 2, "n": 1}] * 2, [{"id": 3, "n": 1}], [{"id": 3, "n": 2}]),
        ("Again\nAgain\nJob a1: 10", "Again\nJob b2: 10", "Job c3: 10", "Again\nJob c3: 20"),
    ],
)
def test_what_varies_covers_its_own_place_only(recorded, again, harmless, changed):
    assert not is_a_change(recorded, again or recorded, harmless)
    assert is_a_change(recorded, again or recorded, changed)


def set_tool(folder, says, first=""):
    """Write the tool, which counts its runs in a file. `says` is the inside of an f-string."""
    code = f"""
        import pathlib, sys, time, uuid
        log = pathlib.Path(__file__).with_name("runs")
        with log.open("a") as file:
            file.write(".")
        runs = len(log.read_text())
        {first}
        sys.exit(f"Busy: {says}")
        """
    return write(folder, {"tool.py": code, "runs": ""})


def count_runs(folder) -> int:
    return len((folder / "runs").read_text())


def verify(folder, *flags):
    return refusals("verify", "--catalog", folder, "--format", "json", *flags)


def recording(folder):
    return folder / "replies/refusal/busy.json"


def forget_what_varies(folder) -> None:
    data = json.loads(recording(folder).read_text())
    del data["examples"][0]["replies"][0]["varies"]
    recording(folder).write_text(json.dumps(data))


@pytest.fixture
def folder(make_catalog):
    """A recorded catalog whose tool's reply has an id and a deadline."""
    folder = set_tool(make_catalog({"refusals/busy.yml": ENTRY}), "{uuid.uuid4()} until 2030-03-01T00:00:00Z")
    verify(folder, "--record")
    return folder


def test_what_varies_is_stored_once_and_then_needs_no_second_run(folder):
    stored = recording(folder).read_text()
    assert json.loads(stored)["examples"][0]["replies"][0]["varies"] == ["text/0/2:2/0:0"]
    assert verify(folder, "--strict").status == verify(folder, "--record").status == 0
    assert recording(folder).read_text() == stored
    assert count_runs(folder) == 4


def test_with_no_recording_an_example_runs_once(folder):
    recording(folder).unlink()
    verify(folder)
    site_report(load_checked(folder)[0], run_examples=True)
    assert count_runs(folder) == 4


def test_a_deadline_that_moves_is_a_change(folder):
    set_tool(folder, "{uuid.uuid4()} until 2030-09-01T00:00:00Z")
    assert verify(folder).codes == ["recording_differs"]
    assert [finding.code for finding in site_report(load_checked(folder)[0], True).findings] == ["recording_differs"]
    verify(folder, "--record")
    assert "2030-09-01" in recording(folder).read_text()


def test_a_second_run_stands_in_for_a_list_that_a_recording_lacks(folder):
    forget_what_varies(folder)
    assert verify(folder).codes == []
    assert site_report(load_checked(folder)[0], run_examples=True).findings == ()
    assert run(sys.executable, "-m", "pytest", "-W", "error::UserWarning", "--refusals", folder, cwd=folder).status == 0
    assert "varies" not in recording(folder).read_text()
    verify(folder, "--record")
    assert "varies" in recording(folder).read_text()


def test_serve_runs_an_edited_example_twice_and_then_remembers(folder):
    forget_what_varies(folder)
    verifier = IncrementalVerifier()
    verifier.report(load_checked(folder)[0])
    write(folder, {"refusals/busy.yml": ENTRY.replace("title: Busy", "title: In use")})
    for _ in range(2):
        assert verifier.report(load_checked(folder)[0]).findings == ()
    assert count_runs(folder) == 4


def test_a_second_run_that_fails_hides_nothing(folder):
    set_tool(folder, "{uuid.uuid4()} until tomorrow", first='if runs == 2: sys.exit("Gone: for good, too")')
    ran = refusals("verify", "--catalog", folder)
    assert ran.status == 0
    assert re.search(r"recording_differs.*second run\W+failed", ran.out + ran.err, re.DOTALL)


def test_the_warning_points_at_the_step_whose_reply_changed(make_catalog):
    entry = "title: T\ncalls:\n  - echo same\n  - cat ${catalog}/word\n  - echo same\n"
    folder = make_catalog({"topics/t.yml": entry, "word": "one"})
    verify(folder, "--record")
    write(folder, {"word": "two"})
    assert [(found["code"], found["line"]) for found in verify(folder).json["diagnostics"]] == [
        ("recording_differs", 4)
    ]


def test_a_value_from_the_start_of_a_shared_server_varies_in_a_header_too(make_catalog):
    server = """
        import http.server, sys, uuid
        started = uuid.uuid4()

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200)
                self.send_header("X-Boot", str(started))
                self.end_headers()

        http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
        """
    executor = {"uses": "http", "start": "${python} ${catalog}/server.py ${port}", "isolate": "shared"}
    executor["url"] = "http://127.0.0.1:${port}"
    topic = {"title": "T", "calls": {"request": "GET /", "expect": {"that": 'headers."x-boot"'}}}
    settings = json.dumps({"executors": {"api": executor}})
    folder = make_catalog({"catalog.yml": settings, "server.py": server, "topics/t.yml": json.dumps(topic)})
    assert verify(folder, "--record").codes == []
    assert "headers/x-boot" in (folder / "replies/topic/t.json").read_text()
    assert verify(folder).codes == []


def test_all_examples_share_one_wait(make_catalog, monkeypatch):
    waits = []
    monkeypatch.setattr(second_run, "wait_for_second_run", waits.append)
    folder = make_catalog({f"topics/t{number}.yml": "title: T\ncalls: echo hello" for number in range(3)})
    for _ in range(2):
        verify(folder, "--record")
    assert len(waits) == 1


@pytest.mark.slow
def test_the_pause_lets_a_clock_move_for_a_recording_and_for_a_draft(make_catalog):
    folder = set_tool(
        make_catalog({"refusals/busy.yml": ENTRY}), "at={time.strftime('%Y-%m-%d %H:%M:%S')};limit=10 took 0ms"
    )
    assert run("refusals", "verify", "--record", "--catalog", folder).status == 0
    assert "varies" in recording(folder).read_text()
    calls = ("--before", "${python} ${catalog}/tool.py", "--after", "echo")
    drafted = run("refusals", "new", "late", *calls, "--dry-run", "--catalog", folder)
    assert "Busy: at={value};limit=10 took {time}" in drafted.out


@pytest.mark.parametrize(("limit", "codes"), [("10", []), ("{deadline}", ["executors_disagree"])])
def test_executors_agree_apart_from_what_a_second_run_shows_to_vary(make_catalog, limit, codes):
    executors = {name: {"uses": "cli", "files": {"deadline": f"2030-0{name[1]}-01T00:00:00Z"}} for name in ("e1", "e2")}
    settings = json.dumps({"executor": list(executors), "executors": executors})
    entry = ENTRY.replace("contains: Busy", 'message: "Busy: {rest}"')
    folder = make_catalog({"catalog.yml": settings, "refusals/busy.yml": entry})
    set_tool(folder, f"job {{runs}} until {limit}", first='deadline = open("deadline").read()')
    assert verify(folder).codes == codes


def test_diff_shows_a_moved_deadline_and_not_a_new_id(folder):
    for command in (
        ["init", "-q"],
        ["add", "."],
        ["-c", "user.name=A", "-c", "user.email=a@b.c", "commit", "-qm", "A"],
    ):
        assert run(need("git"), *command, cwd=folder).status == 0
    for deadline, is_shown in (("2030-03-01T00:00:00Z", False), ("2030-09-01T00:00:00Z", True)):
        recording(folder).unlink()
        verify(set_tool(folder, f"{{uuid.uuid4()}} until {deadline}"), "--record")
        assert ("recorded reply" in refusals("diff", "HEAD", "--catalog", folder, cwd=folder).out) is is_shown


def test_probe_drafts_one_entry_for_a_short_refusal_with_an_id(make_catalog):
    tool = """
        import uuid

        class Refusal(ValueError):
            def __init__(self, message):
                super().__init__(message)
                self.retry = False

        def order(item, count):
            if item != "pen" or count != 2:
                raise Refusal(f"Refused, {uuid.uuid4()}")
        """
    executor = {"uses": "python", "target": "tool", "disposable": True, "refuses_with": "ValueError"}
    topic = "title: T\ncalls: {tool: order, args: {item: pen, count: 2}}"
    settings = json.dumps({"executors": {"py": executor}})
    folder = make_catalog({"catalog.yml": settings, "tool.py": tool, "topics/t.yml": topic})
    refusals("probe", "--write", "--catalog", folder)
    (draft,) = (folder / "refusals").iterdir()
    assert draft.name == "refused.yml"
    assert "Refused, {value}" in draft.read_text()
