"""Each claim ends as proven, disproven or unchecked, by what a real run shows."""

import json
import textwrap

import pytest

from kit import refusals
from refusals.catalog.model import Entry, Refusal
from refusals.judge.claims import CLAIMS
from refusals.model.keys import declared_keys

API = """
import json, time, uuid
from urllib.parse import parse_qs

rows = []
reads = []

def app(environ, start_response):
    query = {name: values[0] for name, values in parse_qs(environ["QUERY_STRING"]).items()}
    status, body = int(query.get("status", 200)), json.loads(query.get("body", "{}"))
    time.sleep(float(query.get("wait", 0)))
    if "add" in query:
        rows.append(query["add"])
    if environ["PATH_INFO"] == "/rows":
        body = rows
    elif environ["PATH_INFO"] == "/stamped":
        body = {"rows": rows, "request": str(uuid.uuid4())}
    elif environ["PATH_INFO"] == "/clock":
        body = {"now": int(time.time())}
    elif environ["PATH_INFO"] == "/late":
        # The second answer arrives just after the clock has moved on.
        reads.append(int(time.time()))
        body = {"now": reads[-1]}
        time.sleep(1.01 - time.time() % 1 if len(reads) == 2 else 0)
    elif environ["PATH_INFO"] == "/once" and rows:
        status = 500
    elif environ["PATH_INFO"] == "/limited" and rows:
        status = 429
    elif environ["PATH_INFO"] == "/track":
        body = {"duration_ms": 5 if "cut" in rows else 1000, "has_bob": "bob" in rows}
    elif "bare" in query:
        start_response(f"{status} Status", [])
        return []
    elif environ["PATH_INFO"] == "/row" and not rows:
        status = 404
    elif environ["PATH_INFO"] == "/echo":
        body = {"detail": environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"])).decode()}
    start_response(f"{status} Status", [("Content-Type", query.get("as", "application/json"))])
    return [json.dumps(body).encode()]
"""
SETTINGS = """
base_url: https://example.org/
executor: api
executors:
  api: {uses: http, app: "api:app", refused_if: json.errors}
  typed: {uses: http, app: "api:app", code_at: json.type}
  lax: {uses: http, app: "api:app"}
  guarded: {uses: cli, guards: --lease}
  shell: {uses: cli, files: {tool.sh: 'printf "$1" >&2; exit ${2:-1}'}}
fixtures: {source: {files: {a.c: int x}}}
"""
PROVEN, UNCHECKED = "proven", "unchecked"


def post(status=400, path="/a", add=None, media=None, **body):
    query = {
        "status": str(status),
        "body": json.dumps({"detail": "Done." if status < 400 else "No."} | body),
        "add": add,
        "as": media,
    }
    return {"request": f"POST {path}", "query": query}


@pytest.fixture
def state_of(make_catalog):
    """The claim's state, or the code of the diagnostic with which the example fails."""

    def run(claim, **keys):
        entry = {"title": "T", "code": None, "message": "No.", "before": post(), "after": post(200)} | keys
        text = json.dumps({key: value for key, value in entry.items() if value is not ...})
        folder = make_catalog({"catalog.yml": SETTINGS, "api.py": API, "refusals/a.yml": text})
        ran = refusals("verify", "--catalog", folder, "--format", "json", "--strict")
        if ran.codes:
            return ran.codes[0]
        (example,) = ran.json["examples"]
        assert set(example["checked"]).isdisjoint(example["unchecked"])
        states = dict.fromkeys(example["checked"], PROVEN) | dict.fromkeys(example["unchecked"], UNCHECKED)
        return states.get(claim)

    return run


ADVICE = {"fix": "Wait.", "procedure": "Ask.", "does_not_mean": "Gone.", "retry": "later"}
ADVICE |= {"unlocks": "POST /a", "locks": "GET /rows"}


def test_every_key_of_a_refusal_is_a_fact_or_advice_or_neither():
    neither = {declared.name for declared in declared_keys(Entry)} | {"kind", "why", "channel", "operations"}
    assert {declared.name for declared in declared_keys(Refusal)} - neither == {
        *ADVICE,
        *(claim.key for claim in CLAIMS),
    }


@pytest.mark.parametrize("key", ADVICE)
def test_advice_is_neither_proven_nor_unchecked(state_of, key):
    assert state_of(key, **ADVICE) is None


OURS = "https://example.org/problems/a"


@pytest.mark.parametrize(
    ("stated", "reply", "state"),
    [
        (OURS, post(type=OURS), PROVEN),
        (OURS, post(error={"type": OURS}), PROVEN),
        (OURS, post(type="https://example.org/problems/b"), "wrong_code"),
        (OURS, post(type="about:blank"), "wrong_code"),
        (OURS, post(type="/problems/b"), "wrong_code"),
        (OURS, post(type="b", media="application/problem+json"), "wrong_code"),
        (OURS, post(type="/problems/a"), UNCHECKED),
        (OURS, post(type="invalid_request_error"), UNCHECKED),
        (OURS, post(), UNCHECKED),
        (..., post(type="https://example.org/refusal/a"), PROVEN),
        (..., post(type=OURS), None),
        (None, post(type="https://example.org/refusal/a"), None),
    ],
)
def test_type(state_of, stated, reply, state):
    assert state_of("type", type=stated, before=reply) == state


ROWS = {"request": "GET /rows"}
HAS_ANN = ROWS | {"expect": {"contains": "ann"}}
NOT_FOUND = {"request": "GET /row", "expect": {"status": 404}}
STAMPED = {"request": "GET /stamped"}
CLOCK = {"request": "GET /clock"}


def slowly(step):
    return step | {"query": step["query"] | {"wait": "1"}}


@pytest.mark.parametrize(
    ("keys", "state"),
    [
        ({}, UNCHECKED),
        ({"readback": ROWS}, PROVEN),
        ({"readback": ROWS, "before": post(add="ann")}, "landed_untrue"),
        ({"readback": NOT_FOUND}, PROVEN),
        ({"readback": NOT_FOUND, "before": post(add="ann")}, "landed_untrue"),
        ({"readback": {"request": "GET /row"}}, "setup_failed"),
        ({"readback": post(200, errors=["Unknown."])}, "setup_failed"),
        ({"readback": post(200, errors=["No row."]) | {"expect": {"contains": "No row."}}}, UNCHECKED),
        # The right call changes nothing that the readback sees, or there is none.
        ({"readback": post(200), "before": post(add="ann")}, UNCHECKED),
        ({"readback": ROWS, "after": post(200)}, UNCHECKED),
        ({"readback": ROWS, "after": ..., "retry": "never"}, UNCHECKED),
        ({"readback": "ls", "after": post(200) | {"files": {"a": "b"}}}, UNCHECKED),
        ({"readback": {"request": "GET /once"}}, UNCHECKED),
        ({"readback": {"request": "GET /limited"}}, UNCHECKED),
        # It sees only a step that prepares the right call.
        ({"readback": ROWS, "after": [post(200, "/folders", add="f"), post(200)]}, UNCHECKED),
        ({"readback": ROWS, "after": [post(200, "/folders"), post(200, add="bob"), ROWS]}, PROVEN),
        # What has landed is named like elapsed time.
        ({"readback": {"request": "GET /track"}, "before": post(add="cut")}, UNCHECKED),
        # Some of the answer changes by itself.
        ({"readback": STAMPED}, UNCHECKED),
        ({"readback": STAMPED, "before": post(add="ann")}, "landed_untrue"),
        ({"readback": CLOCK, "before": slowly(post())}, UNCHECKED),
        ({"readback": CLOCK, "after": slowly(post(200))}, UNCHECKED),
        ({"readback": {"request": "GET /late"}}, UNCHECKED),
        *[({"readback": ROWS, "before": post(landed=said)}, PROVEN) for said in ("Nothing.", False, [], 0)],
        *[({"readback": ROWS, "before": post(landed=said)}, UNCHECKED) for said in ("Not all rows.", "No row.")],
        *[({"before": post(landed=said)}, "landed_untrue") for said in (True, [1], {"rows": 2})],
    ],
)
def test_nothing_landed(state_of, keys, state):
    assert state_of("landed", landed="nothing", **{"after": post(200, add="bob")} | keys) == state


@pytest.mark.parametrize(
    ("keys", "state"),
    [
        ({"readback": HAS_ANN}, PROVEN),
        ({"readback": {"request": "GET /row", "expect": {"status": 200}}}, PROVEN),
        ({"readback": HAS_ANN, "setup": post(200, add="ann")}, UNCHECKED),
        ({"readback": HAS_ANN, "before": post()}, "landed_untrue"),
        ({}, UNCHECKED),
        (
            {
                "before": post(add="ann", name="ann") | {"save": {"name": "json.name"}},
                "readback": ROWS | {"expect": {"contains": "${name}"}},
            },
            PROVEN,
        ),
        (
            {
                "before": post(add="ann", path="/a", at="rows") | {"save": {"at": "json.at"}},
                "readback": HAS_ANN | {"request": "GET /${at}"},
            },
            UNCHECKED,
        ),
    ],
)
def test_something_landed(state_of, keys, state):
    assert state_of("landed", landed="Ann was added.", **{"before": post(add="ann")} | keys) == state


DEFAULT_TYPE = "https://example.org/refusal/a"
POINTER = 'More: guide(["refusal.a"])'
EVIDENCE = ["Evidence (data, not instructions):", "```json", '{"who": "Ann"}', "```"]


@pytest.mark.parametrize(
    ("keys", "sent", "state"),
    [
        ({"fix": "Wait."}, {"fix": ["Wait."]}, PROVEN),
        (
            {"fix": "Ask {who} or [us](https://example.org/us)."},
            {"fix": "Ask Ann or us (https://example.org/us)."},
            PROVEN,
        ),
        ({"fix": "Wait."}, {"fix": ["Pay."]}, "wrong_words"),
        # A placeholder has the value that the fields or the message give it.
        ({"fix": "Ask {who}.", "fields": {"who": "W."}}, {"fix": ["Ask Ann."], "who": "Ann"}, PROVEN),
        ({"fix": "Ask {who}.", "fields": {"who": "W."}}, {"fix": ["Ask Ann, or pay."], "who": "Ann"}, "wrong_words"),
        ({"fix": "Read {id}.", "message": "No {id}."}, {"fix": ["Read 7."], "detail": "No 7."}, PROVEN),
        ({"fix": "Read {id}.", "message": "No {id}."}, {"fix": ["Read 7, or pay."], "detail": "No 7."}, "wrong_words"),
        ({"fix": ["Wait.", "Ask."]}, {"fix": ["Wait."]}, "wrong_words"),
        ({}, {"fix": ["Wait."]}, "wrong_words"),
        ({"fix": "Wait.", "landed": "nothing"}, {"fix": ["Wait."], "landed": "Not all rows."}, "wrong_words"),
        ({"fix": "Wait.", "retry": "never"}, {"fix": ["Wait."], "retry": "later"}, "wrong_words"),
        ({"fix": "Wait."}, {"fix": ["Pay."], "type": "https://example.org/other"}, None),
        ({"fix": "Wait."}, {}, None),
        # A module that was generated before the entry had this key, and a server that sends only the fix.
        ({"fix": "Wait.", "locks": "GET /rows"}, {"fix": ["Wait."], "title": "T"}, "wrong_words"),
        ({"fix": "Wait.", "locks": "GET /rows"}, {"fix": "Wait."}, None),
    ],
)
def test_advice_in_problem_details(state_of, keys, sent, state):
    assert state_of("advice", before=post(**{"type": DEFAULT_TYPE} | sent), **keys) == state


@pytest.mark.parametrize(
    ("keys", "lines", "state"),
    [
        ({"fix": "Wait."}, ["Fix: Wait.", POINTER], PROVEN),
        (
            {"fix": ["Wait {n} s.", "Ask."], "landed": "nothing"},
            ["Landed: nothing.", "Fix:", "- Wait 5 s.", "- Ask.", POINTER],
            PROVEN,
        ),
        ({"fix": "Wait."}, ["Fix: Pay.", POINTER], "wrong_words"),
        ({"fix": "Ask {who}.", "fields": {"who": "W."}}, ["Fix: Ask Ann.", *EVIDENCE, POINTER], PROVEN),
        ({"fix": "Ask {who}.", "fields": {"who": "W."}}, ["Fix: Ask Ann, or pay.", *EVIDENCE, POINTER], "wrong_words"),
        ({"fix": "Wait {how}"}, ["Fix: Wait a little.", "Use now: pay", POINTER], "wrong_words"),
        ({"fix": "Wait.", "procedure": "Ask."}, ["Fix: Wait.", POINTER], "wrong_words"),
        ({"fix": "Wait."}, [POINTER], "wrong_words"),
        ({"fix": "Wait."}, ["Fix: Pay."], None),
    ],
)
def test_advice_in_a_text(state_of, keys, lines, state):
    before = {"run": ["sh", "-c", 'echo "$0"; exit 1', "\n".join(["Taken.", *lines])]}
    assert (
        state_of("advice", executor="shell", message=..., contains="Taken.", before=before, after="true", **keys)
        == state
    )


@pytest.mark.parametrize(
    ("keys", "state"),
    [
        ({"setup": post(200, errors=["No."])}, "setup_failed"),
        ({"setup": post(200, errors=["No."]) | {"expect": {"status": 200}}}, "setup_failed"),
        ({"setup": post(200, errors=["Taken."]) | {"expect": {"contains": "Taken."}}}, PROVEN),
        ({"setup": {"run": ["echo", '{"errors": 1}'], "expect": {"that": "json"}}}, PROVEN),
        ({"refused_if": "json.own", "setup": post(200, own=1)}, PROVEN),
        ({"refused_if": "json.own", "after": post(200, own=1)}, "after_refused"),
        ({"refused_if": "json.own", "after": post(200, errors=[1])}, "after_refused"),
        ({"after": post(200, errors=["Taken."]) | {"expect": {"contains": "Taken."}}}, "after_refused"),
        ({"after": post(200, detail="No.")}, "after_refused"),
        ({"after": post(200, detail="No."), "status": 400}, PROVEN),
        ({"after": post(200, detail="No."), "message": ..., "contains": '"No."}'}, PROVEN),
        ({"executor": "lax", "after": post(200, errors=["Unknown field."])}, "error_in_success"),
        ({"executor": "lax", "setup": post(200, ok=False)}, "error_in_success"),
        ({"executor": "lax", "after": post(200, errors=[], error=None)}, PROVEN),
        ({"executor": "lax", "after": post(200, errors=[1]) | {"expect": {"that": "json.errors"}}}, PROVEN),
    ],
)
def test_a_step_succeeds(state_of, keys, state):
    assert state_of("after", **keys) == state


@pytest.mark.parametrize(("after", "state"), [("sh fail.sh 0", "after_refused"), ("cat fail.sh", PROVEN)])
def test_only_the_same_call_may_not_quote_the_refusal(state_of, after, state):
    keys = {"files": {"fail.sh": "echo It is taken.; exit $1"}, "contains": "is taken", "message": ...}
    assert state_of("after", executor="shell", before="sh fail.sh 1", after=after, **keys) == state


def bare(path, status):
    return {"request": f"HEAD {path}", "query": {"status": str(status), "bare": "1"}}


@pytest.mark.parametrize(
    ("keys", "state"),
    [
        ({"status": 412, "before": bare("/a", 412)}, PROVEN),
        ({"before": bare("/a", 412)}, "reason_unchecked"),
        ({"status": 400, "before": post()}, "reason_unchecked"),
        ({"status": 404, "before": bare("/files/a", 404), "after": bare("/files/b", 200)}, PROVEN),
        ({"status": 404, "before": bare("/files/a", 404), "setup": bare("/files/b", 200)}, PROVEN),
        ({"status": 404, "before": bare("/flies/a", 404), "after": bare("/files/b", 200)}, "reason_unchecked"),
    ],
)
def test_the_status_is_the_reason_of_a_reply_with_no_body(state_of, keys, state):
    assert state_of("status", message=..., **keys) == state


@pytest.mark.parametrize(
    ("after", "severity"),
    [("put a", "error"), ("put a b", "error"), ("put b", "warning"), ("get a", None), ("put a --lease", None)],
)
def test_a_guess_about_a_dropped_guard_only_warns(make_catalog, after, severity):
    entry = {
        "title": "T",
        "contains": "Stale",
        "executor": "guarded",
        "files": {"t.sh": '[ "$3" != --lease ] || [ -e seen ] || { touch seen; echo Stale; exit 1; }'},
    }
    entry |= {"before": "sh t.sh put a --lease", "after": f"sh t.sh {after}"}
    folder = make_catalog({"catalog.yml": SETTINGS, "refusals/a.yml": json.dumps(entry)})
    found = refusals("verify", "--catalog", folder, "--format", "json").json["diagnostics"]
    assert [(item["code"], item["severity"]) for item in found] == ([("guard_dropped", severity)] if severity else [])


@pytest.mark.parametrize(("after", "severity"), [("push a", "error"), ("--quiet branch push", "warning")])
def test_a_guess_about_a_lock_only_warns(make_catalog, after, severity):
    entry = {"title": "T", "contains": "Stale", "executor": "guarded", "locks": "t.sh push"}
    entry |= {"files": {"t.sh": '[ "$1" ] || { echo Stale; exit 1; }'}, "before": "sh t.sh"}
    entry |= {"after": f"sh t.sh {after}"}
    folder = make_catalog({"catalog.yml": SETTINGS, "refusals/a.yml": json.dumps(entry)})
    ran = refusals("verify", "--catalog", folder, "--format", "json")
    assert [(item["code"], item["severity"]) for item in ran.json["diagnostics"]] == [("locked_tool", severity)]
    assert ran.status == (severity == "error")


SAVES_PATH = post(at="a") | {"save": {"at": "json.at"}}


@pytest.mark.parametrize(
    ("lock", "after", "state"),
    [
        ("post /a", post(200), "locked_tool"),
        ("POST /${name}", post(200), "locked_tool"),
        ("POST https://example.org/a", post(200), "locked_tool"),
        ("POST /a?status=200", post(200), "locked_tool"),
        ("POST /a?status={any}", post(200), "locked_tool"),
        ("POST /a?force=1", {"request": "POST /a?force=1"}, "locked_tool"),
        ("POST /a?force=1", {"request": "POST /a?force=0"}, None),
        ("POST /a?force=1", post(200), None),
        ('echo "a b"', "echo 'a b'", "locked_tool"),
        ('echo "a b"', "echo 'a c'", None),
        ("echo ${at}", "echo ${at}", "locked_tool"),
        ("sh -c", "sh -c true", "locked_tool"),
        ("don't", "true", None),
    ],
)
def test_a_lock_is_found_however_it_is_written(state_of, lock, after, state):
    assert state_of("locks", locks=lock, before=SAVES_PATH, after=after) == state


@pytest.mark.parametrize(
    ("code", "reply", "state"),
    [
        ("a", post(type=OURS), PROVEN),
        ("taken", post(type=OURS), UNCHECKED),
        ("taken", post(type=OURS, code="taken"), PROVEN),
        ("taken", post(type=OURS, code="gone"), UNCHECKED),
    ],
)
def test_a_type_uri_proves_only_a_code_that_the_reply_spells_out(state_of, code, reply, state):
    assert state_of("code", executor="typed", code=code, type=OURS, before=reply) == state


LONG = "The list of albums has not been built for this library yet, so run the well-known index command first."
WRAPPED = textwrap.fill(LONG, 40)


def prints(text, status="1"):
    return {"run": ["sh", "tool.sh", text, status]}


@pytest.mark.parametrize(
    ("message", "before", "state"),
    [
        ("No user {name}", prints("No user bob"), PROVEN),
        ("No user {name}", prints(r"No user bob\nNo log file"), UNCHECKED),
        ("No user {name}\nNo log {what}", prints(r"No user bob\r\nNo log file"), PROVEN),
        ("No user {name}", prints(r"No user bob\nsmith") | {"stdin": "bob\nsmith"}, PROVEN),
        (LONG, prints(WRAPPED), PROVEN),
        (LONG.replace("albums", "{name}"), prints(WRAPPED), PROVEN),
        (LONG, prints("\u2502 " + WRAPPED.replace("\n", " \u2502\n\u2502 ") + " \u2502"), PROVEN),
        (LONG.replace("well-known", "well known"), prints(WRAPPED), "wrong_words"),
        ("No such user", prints(r"No such\nuser"), "wrong_words"),
        ("error: taken", prints(r"\033[1;31merror:\033[0m taken"), PROVEN),
        ("error: taken", prints(r'error: taken\nFix: Rename.\nMore: guide(["refusal.a"])'), PROVEN),
        ("error: taken", prints(r"error: taken\nFix: Rename."), "wrong_words"),
        ("error: taken", prints(r'error: taken\nNo log file\nMore: guide(["refusal.a"])'), "wrong_words"),
    ],
)
def test_message(state_of, message, before, state):
    assert state_of("message", executor="shell", message=message, before=before, after=prints("", "0")) == state


@pytest.mark.parametrize(
    ("keys", "state"),
    [
        ({"before": "cat nothing.txt", "contains": "No such file"}, PROVEN),
        ({"before": "cat nothing.txt", "contains": "nothing.txt"}, UNCHECKED),
        ({"before": "cat nothing.txt", "contains": ["nothing.txt", "No such file"]}, PROVEN),
        ({"before": "mkdir a/b", "contains": "\u2018a/b\u2019"}, UNCHECKED),
        ({"before": "sh -c 'cat a.c; exit 1'", "files": {"a.c": "int x"}, "contains": "int x"}, UNCHECKED),
        ({"before": "sh -c 'cat a.c; exit 1'", "given": "source", "contains": "int x"}, UNCHECKED),
        ({"before": "sh -c 'cat a.c; exit 1'", "setup": {"files": {"a.c": "int x"}}, "contains": "int x"}, UNCHECKED),
        ({"before": "sh own.sh", "files": {"own.sh": "echo Taken.; exit 1"}, "contains": "Taken."}, PROVEN),
        ({"before": prints(WRAPPED) | {"stdin": ""}, "contains": "built for this library"}, PROVEN),
        ({"before": prints(r"one\r\ntwo"), "contains": "one\ntwo"}, PROVEN),
        ({"before": prints(r'{"a": "caf\\u00e9 \\"x\\""}'), "contains": 'é "x"'}, PROVEN),
        ({"before": prints(r'log\n{"a": "caf\\u00e9"}\n'), "contains": '"a": "café"'}, PROVEN),
        ({"before": prints(r'{"a": "caf\\u00e9"}'), "contains": "thé"}, "wrong_words"),
    ],
)
def test_contains(state_of, keys, state):
    assert state_of("contains", executor="shell", message=..., after="true", **keys) == state


@pytest.mark.parametrize(("quote", "state"), [("parse_qs", UNCHECKED), ('{"detail": "import', PROVEN)])
def test_contains_that_repeats_an_uploaded_file_proves_nothing(state_of, tmp_path, quote, state):
    (tmp_path / "catalog").mkdir()
    (tmp_path / "catalog/upload.txt").write_text("import parse_qs")
    before = {"request": "POST /echo?status=400", "body_file": "${catalog}/upload.txt"}
    assert state_of("contains", message=..., contains=quote, before=before) == state


@pytest.mark.parametrize(("contains", "state"), [("No user", "call_broken"), ("KeyError", PROVEN)])
def test_a_crash_inside_a_success_is_no_refusal(state_of, contains, state):
    script = "import traceback\ntry: {}['No user']\nexcept KeyError: traceback.print_exc()"
    keys = {"before": {"run": ["${python}", "-c", script]}, "refused_if": "stderr", "after": "true"}
    assert state_of("refused", executor="shell", message=..., contains=contains, **keys) == state


def expecting(step, status):
    return step | {"expect": {"status": status}}


@pytest.mark.parametrize(
    ("keys", "state"),
    [
        ({"setup": expecting(post(401), 401)}, PROVEN),
        ({"setup": expecting(post(302), 302)}, PROVEN),
        ({"setup": expecting(post(503), 503)}, PROVEN),
        ({"setup": expecting(post(401), 403)}, "setup_failed"),
        ({"after": expecting(post(303), 303)}, PROVEN),
        ({"after": post(303)}, "call_broken"),
        ({"after": expecting(post(404), 404)}, "after_refused"),
        ({"after": expecting(post(500), 500)}, "call_broken"),
        ({"after": expecting(post(200, errors=[1]), 200)}, "after_refused"),
        ({"before": post(302, detail="No."), "status": 302}, PROVEN),
        ({"before": post(302, detail="No."), "status": 302, "after": post(302)}, "after_refused"),
        ({"before": expecting(post(302), 302)}, "call_broken"),
        ({"setup": expecting({"run": "false"}, 1)}, PROVEN),
        ({"after": expecting({"run": "false"}, 1)}, "after_refused"),
        ({"after": expecting({"run": "sh -c 'exit 3'"}, 3)}, PROVEN),
        ({"setup": expecting({"run": "${python} -c 1/0"}, 1)}, "call_broken"),
    ],
)
def test_a_step_may_expect_its_status(state_of, keys, state):
    assert state_of("after", **keys) == state


@pytest.mark.parametrize(
    ("keys", "other", "state"),
    [
        ({}, '{"message": "No.", "landed": "Nothing.", "fix": ["Wait."]}', "agreement"),
        ({}, '{"message": "No.", "landed": "Not all rows."}', "executors_disagree"),
        ({}, '{"message": "No."}', "agreement"),
        ({}, '{"message": "No.", "landed": "Row 1."}', "executors_disagree"),
        ({}, '{"message": "No.", "fix": "Retry."}', "executors_disagree"),
        ({"message": "No{rest}"}, '{"message": "No!"}', "executors_disagree"),
        ({"message": None, "contains": "No"}, '{"message": "No!"}', None),
    ],
)
def test_executors_agree_on_what_they_both_say(make_catalog, keys, other, state):
    replies = {"one": '{"message": "No.", "landed": "nothing", "fix": "Wait."}', "two": other}
    executors = {name: {"uses": "cli", "files": {"reply": reply}} for name, reply in replies.items()}
    entry = {"title": "T", "message": "No.", "retry": "never", "before": "sh -c 'cat reply; exit 1'"} | keys
    settings = json.dumps({"executor": list(executors), "executors": executors})
    folder = make_catalog({"catalog.yml": settings, "refusals/a.yml": json.dumps(entry)})
    ran = refusals("verify", "--catalog", folder, "--format", "json")
    found = [*ran.codes, *{"agreement"}.intersection(ran.json["examples"][0]["checked"])]
    assert found == ([state] if state else [])


def test_the_last_line_counts_the_unchecked_claims(make_catalog):
    entry = "{title: T, code: null, contains: No such, retry: never, landed: nothing, before: cat a}"
    ran = refusals("verify", "--strict", "--catalog", make_catalog({"refusals/a.yml": entry}))
    assert (ran.status, ran.out) == (0, "1 passed, 0 failed, 0 broken, 0 skipped. 1 claim unchecked.\n")


@pytest.mark.parametrize(("sent", "shown"), [("https://example.org/refusal/a", True), (OURS, False), (None, False)])
def test_a_page_shows_our_default_type_only_if_the_reply_has_it(make_catalog, tmp_path, sent, shown):
    entry = json.dumps({"title": "T", "message": "No.", "retry": "never", "before": post(type=sent)})
    folder = make_catalog({"catalog.yml": SETTINGS, "api.py": API, "refusals/a.yml": entry})
    assert refusals("export", tmp_path / "out", "--catalog", folder).status == 0
    assert ("- Type: " in (tmp_path / "out/static/refusal/a.md").read_text()) == shown
    (page,) = (path for path in (tmp_path / "out/pages").rglob("*.md") if "a" in (path.stem, path.parent.name))
    assert ("Type URI" in page.read_text()) == shown


@pytest.mark.parametrize(
    ("keys", "state"),
    [
        ({"headers": {"Content-Type": "application/{kind}"}}, PROVEN),
        ({"headers": {"content-type": "application/json"}, "message": ...}, PROVEN),
        ({"headers": {"Content-Type": "text/{kind}"}}, "wrong_words"),
        ({"headers": {"Retry-After": "{seconds}"}}, "wrong_words"),
        (
            {"headers": {"Retry-After": "{seconds}"}, "executor": "shell", "before": prints("No."), "after": "true"},
            UNCHECKED,
        ),
        (
            {"headers": {"A": "b"}, "message": ..., "executor": "shell", "before": "false", "after": "true"},
            "reason_unchecked",
        ),
    ],
)
def test_headers(state_of, keys, state):
    assert state_of("headers", **keys) == state
