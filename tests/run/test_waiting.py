"""`until` and `poll`, against a server whose jobs end a moment after their 202."""

import json

import pytest

from kit import refusals

pytestmark = pytest.mark.slow

API = """
import json, threading, uuid

jobs, names = {}, []

def work(job, name):
    if name.startswith("half"):
        names.append(name)
    if name.endswith("!"):
        job |= {"state": "failed", "code": "bad_name", "detail": "No such names."}
    elif name != "never":
        names.append(name)
        job["state"] = "done"

def app(environ, start_response):
    status, body, headers = 200, names, []
    _, kind, name = (environ["PATH_INFO"] + "/").split("/")[:3]
    if environ["REQUEST_METHOD"] == "POST":
        id = "j" + uuid.uuid4().hex[:9]
        jobs[id] = {"id": id, "state": "running"}
        threading.Timer(0.05, work, [jobs[id], environ["QUERY_STRING"]]).start()
        status, body, headers = 202, {"job": id}, [("Location", f"/jobs/{id}")]
    elif kind == "down" or (kind == "busy" and jobs[name]["state"] == "running"):
        status, body = 503, {"code": "bad_name"}
    elif kind == "take":
        status, body = (429, {"code": "bad_name"}) if len(names) == 3 else (200, names.append("x"))
    elif kind in ("jobs", "busy"):
        status, body = (200, jobs[name]) if name in jobs else (404, {"detail": "No job."})
    elif name and name not in names:
        status = 404
    start_response(f"{status} Status", headers)
    return [json.dumps(body).encode()]
"""
POLL = {
    "when": "status == `202`",
    "save": {"job": "json.job"},
    "step": {"request": "GET /jobs/${job}", "until": "json.state != 'running'"},
}


def add(name, **keys):
    return {"request": f"POST /names?{name}", **keys}


@pytest.fixture
def verify(make_catalog):
    def run(*options, poll=POLL, **keys):
        executor = {"uses": "http", "app": "api:app", "poll": poll, "timeout": 1, "code_at": "json.code"}
        executor |= {"refused_if": "json.state == 'failed'", "readback": {"request": "GET /names"}}
        entry = {"title": "T", "code": "bad_name", "before": add("ann!"), "after": add("ann")} | keys
        files = {"catalog.yml": json.dumps({"executors": {"api": executor}}), "refusals/a.yml": json.dumps(entry)}
        return refusals("verify", "--catalog", make_catalog(files | {"api.py": API}), "--format", "json", *options)

    return run


@pytest.mark.parametrize(
    ("keys", "codes"),
    [
        ({"status": 202, "message": "No such names.", "headers": {"location": "/jobs/{id}"}}, []),
        ({"status": 200}, []),
        ({"status": 400}, ["wrong_status"]),
        ({"before": add("ann")}, ["before_succeeded"]),
        ({"after": add("bob!")}, ["after_refused"]),
        ({"setup": add("bob!")}, ["setup_failed"]),
        ({"landed": "nothing", "before": add("half!")}, ["landed_untrue"]),
        ({"after": [add("ann", save={"id": "json.id"}), {"request": "GET /jobs/${id}"}]}, []),
        ({"after": add("ann", expect={"json": {"state": "running"}})}, ["expect_failed"]),
    ],
)
def test_the_jobs_last_reply_is_the_calls_reply(verify, keys, codes):
    assert verify(**keys).codes == codes


def test_the_polls_variables_do_not_replace_the_examples(verify):
    setup = {"run": "echo mine", "save": {"job": "stdout"}}
    after = [add("ann"), {"run": "echo ${job}", "expect": {"contains": "mine"}}]
    assert verify(setup=setup, after=after).codes == []


def test_a_wait_that_never_ends_is_broken_and_shows_the_last_reply(verify):
    (found,) = verify(before=add("never")).json["diagnostics"]
    assert (found["code"], "still not true after 1 s" in found["message"]) == ("call_broken", True)
    assert '"state": "running"' in found["details"]["last reply"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"step": POLL["step"] | {"request": "GET /jobs/x${job}"}}, "which was refused"),
        ({"save": {"job": "json.id"}}, "finds nothing at `json.id`"),
    ],
)
def test_a_poll_that_cannot_ask_is_broken_at_once(verify, change, words):
    (found,) = verify(poll=POLL | change).json["diagnostics"]
    assert (found["code"], words in found["message"]) == ("call_broken", True)


def test_a_server_error_from_the_poll_is_never_the_jobs_refusal(verify):
    keys = {"status": 503, "landed": "nothing", "before": add("ann")}
    assert verify(poll=POLL | {"step": POLL["step"] | {"request": "GET /busy/${job}"}}, **keys).codes == [
        "before_succeeded"
    ]
    (found,) = verify(poll=POLL | {"step": {"request": "GET /down"}}, **keys).json["diagnostics"]
    assert (found["code"], "still answered with 503" in found["message"]) == ("call_broken", True)


def test_what_the_early_sends_of_until_did_has_not_landed_with_the_refusal(verify):
    keys = {"before": {"request": "PUT /take", "until": "status == `429`"}, "after": [], "retry": "later"}
    (run,) = verify(landed="nothing", **keys | {"after": add("ann"), "retry": None}).json["examples"]
    assert "landed" in run["checked"]
    readback = {"request": "GET /names", "expect": {"contains": "x"}}
    (run,) = verify(landed="One was taken.", readback=readback, **keys).json["examples"]
    assert "landed" not in run["checked"]


def test_until_waits_through_a_refusal(verify):
    wait = {"request": "GET /names/ann", "until": "status == `200`"}
    keys = {"code": None, "status": 404, "contains": "[]", "before": {"request": "GET /names/ann"}}
    assert verify(poll=None, after=[add("ann"), wait], **keys).codes == []
    assert verify(poll=None, after=[add("ann"), wait | {"until": None}], **keys).codes == ["after_refused"]
    assert verify(poll=None, after=[add("bob"), wait], **keys).codes == ["call_broken"]


def test_a_job_that_nobody_followed_proves_nothing(verify):
    keys = {"code": None, "contains": '"job"', "fix": "Rename.", "landed": "nothing"}
    example = {"refused_if": "json.job"}
    (run,) = verify(poll=None, retry="never", after=[], **keys, **example).json["examples"]
    assert (run["outcome"], "landed" in run["unchecked"]) == ("passed", True)
    (run,) = verify(landed="nothing", fix="Rename.").json["examples"]
    assert {"landed", "after"} <= set(run["checked"])


def test_both_replies_are_recorded_and_a_new_job_id_is_no_change(verify, tmp_path):
    assert verify("--record", status=202).codes == []
    path = tmp_path / "catalog/replies/refusal/a.json"
    first = path.read_text()
    before = json.loads(first)["examples"][0]["replies"][0]
    assert (before["first_reply"]["status"], before["json"]["state"]) == (202, "failed")
    assert (verify("--strict", status=202).codes, verify("--record", status=202).codes) == ([], [])
    assert path.read_text() == first
