"""The lint rules and the `ignore` lists, through `refusals check`."""

import shutil

import pytest
import yaml

from kit import CASES, CLI_CATALOG, ROOT, need, refusals
from refusals.review.lint.run import CODES

GOOD = {
    "title": "No such branch",
    "message": "There is no branch {name} in this clone.",
    "why": "Only branches that were fetched are known.",
    "fix": "Create it with `-c`.",
    "landed": "nothing",
    "before": "git switch feat",
    "after": "git switch -c feat",
}
FIELDS = {"at": "Where.", "max-size": "Most.", "_why": "Why.", "pointer": "Path."}
HTTP = "executors: {api: {uses: http, url: 'http://127.0.0.1:1'}}\n"
PYTHON = "executors: {python: {uses: python, target: tool}}\n"
TOOL = """
from refusals import Refused

def answer(value=None, refuse=False):
    if refuse:
        raise Refused("entry", value)
    return value
"""


def entry(**changes):
    return yaml.safe_dump({key: value for key, value in (GOOD | changes).items() if value is not None}, sort_keys=False)


def check(folder, *arguments):
    return refusals("check", "--catalog", folder, "--format", "json", *arguments)


def calls(before, after):
    return {"before": {"request": before}, "after": {"request": after}}


@pytest.mark.parametrize(
    ("changes", "codes"),
    [
        ({}, []),
        ({"why": None}, ["no_why"]),
        ({"fix": None}, ["no_fix"]),
        ({"fix": None, "procedure": ["Fetch.", "Switch."]}, []),
        ({"fix": None, "retry": "later"}, []),
        ({"fix": ["One.", "Two."]}, []),
        ({"fix": ["One.", "Two.", "Three."]}, ["too_many_fixes"]),
        ({"landed": None}, ["landed_unstated"]),
        ({"kind": "detour"}, ["no_procedure"]),
        ({"kind": "reclassify", "fix": None}, ["no_procedure"]),
        ({"kind": "detour", "procedure": ["Fetch."]}, []),
        ({"message": "Not found"}, []),
        ({"message": None, "contains": "invalid reference"}, []),
        ({"message": "UNIQUE constraint failed: users.email"}, ["leaked_internals"]),
        ({"message": None, "contains": "feat"}, ["contains_echo"]),
        ({"message": None, "contains": ["feat", "invalid reference"]}, []),
        ({"message": None, "contains": "oops", "before": {"run": "git switch", "stdin": "oops"}}, ["contains_echo"]),
        ({"after": "git status"}, ["never_repeated"]),
        ({"after": ["git branch feat", "git switch feat", "git status"]}, []),
        ({"after": "git status", "kind": "finding"}, ["never_repeated"]),
        ({"after": "git status", "kind": "finding", "unlocks": "git status"}, []),
        ({"after": "git status", "kind": "finding", "fix": "Report the status."}, []),
        ({"after": "git log feat", "kind": "finding"}, []),
        ({"after": "git status", "retry": "never"}, []),
        ({"before": "git swich feat"}, []),
        ({"before": "cat missing", "after": "cat present", "files": {"present": "a"}}, []),
        ({"fields": FIELDS, "status": 404}, ["field_name"] * 3),
        ({"fields": FIELDS}, []),
        ({"fix": "word " * 120}, ["too_long"]),
        ({"why": "word " * 121}, ["too_long"]),
        ({"body": "word " * 500}, []),
        *(
            ({"after": f"git switch -c feat{rest}"}, ["shell_operator"])
            for rest in (" | cat", " && git status", " > out", " >>out", " 2>&1", "; git status", " || true", " < in")
        ),
        *(
            ({"after": f"git switch -c feat {rest}"}, [])
            for rest in ("'|'", '"a && b"', r"\;", "a|b", "ruff>=1", "<id>", "${env.A:-a | b}")
        ),
        ({"after": {"run": ["git", "switch", "|"]}}, []),
        ({"why": None, "fix": None, "landed": None, "retired": {"since": "2"}}, []),
    ],
)
def test_a_rule(make_catalog, changes, codes):
    folder = make_catalog({"refusals/entry.yml": entry(**changes)})
    ran = check(folder)
    assert (ran.codes, ran.status) == (codes, 0)
    assert all(found["severity"] == "warning" and found["line"] for found in ran.json["diagnostics"])
    assert set(codes) <= set(CODES)


@pytest.mark.parametrize(
    ("changes", "codes"),
    [
        (calls("GET /docs/9", "GET /docs/1"), []),
        (calls("GET /doc/1", "GET /docs/1?full=1"), []),
        (calls("PUT /docs/1", "PATCH /docs/1"), []),
        (calls("POST /docs/1", "GET /docs/1") | {"status": 405}, []),
        (calls("PUT /docs/1", "GET /docs/1"), ["never_repeated"]),
        (calls("GET /docs/9", "GET /health"), ["never_repeated"]),
        (calls("GET http://api.test/docs/9", "GET /docs/1"), []),
        (calls("GET http://api.test/docs/9", "GET http://api.test/users/me"), ["never_repeated"]),
    ],
)
def test_a_corrected_path_or_method_is_the_same_operation(make_catalog, changes, codes):
    assert check(make_catalog({"catalog.yml": HTTP, "refusals/entry.yml": entry(**changes)})).codes == codes


def test_strict_fails_on_a_warning(make_catalog):
    assert check(make_catalog({"refusals/entry.yml": entry(why=None)}), "--strict").status == 1


def test_errors_come_before_lint(make_catalog):
    folder = make_catalog({"refusals/a.yml": entry(why=None), "refusals/b.yml": entry(stauts=404)})
    assert check(folder).codes == ["unknown_key"]


def test_a_shell_operator_in_an_executor(make_catalog):
    folder = make_catalog({"catalog.yml": "executors:\n  local:\n    uses: cli\n    setup: git init && git add .\n"})
    assert [(found["code"], found["line"]) for found in check(folder).json["diagnostics"]] == [("shell_operator", 4)]


@pytest.mark.parametrize(
    ("first", "second", "flagged"),
    [
        ({}, {"message": "It is in another clone."}, []),
        ({"message": None}, {}, ["a"]),
        ({}, {"message": "There is no branch {other} in this clone."}, ["a", "b"]),
        ({"message": None, "contains": "gone"}, {"message": None, "contains": ["gone", "for good"]}, ["a"]),
        ({"message": None, "status": 404}, {"message": None, "status": 410}, []),
        ({"message": None}, {"message": None, "retired": {"since": "2"}}, []),
    ],
)
def test_a_shared_code(make_catalog, first, second, flagged):
    folder = make_catalog({"refusals/a.yml": entry(code="E1", **first), "refusals/b.yml": entry(code="E1", **second)})
    found = check(folder).json["diagnostics"]
    assert [(item["code"], item["file"][-5]) for item in found] == [("shared_code", name) for name in flagged]


def test_banned_words_and_the_limit_are_the_catalogs(make_catalog):
    topic = """
        ---
        title: Branches
        ---
        Not `simply`, simplyfied, [this](https://example.org/simply) or over-simply.

        But _Simply_ switch, and something went
        wrong.
    """
    settings = CLI_CATALOG + "lint: {max_words: 10, banned: [simply, something went wrong]}"
    folder = make_catalog({"catalog.yml": settings, "topics/branches.md": topic, "refusals/entry.yml": entry()})
    found = [(item["code"], item["message"].split('"')[1:2]) for item in check(folder).json["diagnostics"]]
    assert sorted(found) == [("banned_word", ["Simply"]), ("banned_word", ["something went wrong"]), ("too_long", [])]


@pytest.mark.parametrize(
    ("common", "own", "why", "expected"),
    [
        ([], ["no_why"], None, []),
        (["no_why"], [], None, []),
        ([], ["no_why"], "Because.", ["entry.yml: the rule no_why is ignored"]),
        (["no_why"], [], "Because.", ["catalog.yml: the rule no_why is ignored"]),
        (["no_why"], ["no_why"], None, ["catalog.yml: the rule no_why is ignored"]),
        (["no_wy"], [], "Because.", ['catalog.yml: "no_wy" is not a lint rule']),
        ([], ["wrong_code"], "Because.", ['entry.yml: "wrong_code" is not a lint rule']),
        (["bare_message"], ["empty_refusal"], "Because.", []),
        # With no recording and no server, nothing shows that these can go.
        (["empty_answer"], ["unlisted_tool", "leaked_internals"], "Because.", []),
    ],
)
def test_ignores(make_catalog, common, own, why, expected):
    settings = CLI_CATALOG + f"lint: {{ignore: {common}}}"
    folder = make_catalog({"catalog.yml": settings, "refusals/entry.yml": entry(why=why, lint={"ignore": own})})
    found = check(folder).json["diagnostics"]
    assert {item["code"] for item in found} <= {"unused_ignore"}
    assert [f"{item['file'].rpartition('/')[2]}: {item['message'].partition(',')[0]}" for item in found] == expected


def test_the_rules_that_read_recordings(make_catalog):
    def case(refusal="Pick a value.", answer="ok", expect=None, **changes):
        before = {"tool": "answer", "args": {"value": refusal, "refuse": True}}
        after = {"tool": "answer", "args": {"value": answer}} | ({"expect": expect} if expect else {})
        return entry(**{"message": refusal, "before": before, "after": after} | changes)

    trace = 'Traceback (most recent call last):\n  File "a.py", line 1, in f'
    entries = {
        "fine": case(),
        "zero": case(answer=0),
        "expected": case(answer=[], expect={"json": []}),
        "no_rows": case(answer={"rows": []}),
        "none": case(answer=None),
        "trace": case(answer=trace),
        "warned_once": case(trace),
        "ignored": case(answer=[], lint={"ignore": ["empty_answer"]}),
        "needless": case(lint={"ignore": ["empty_answer"]}),
    }
    files = {f"refusals/{name}.yml": text for name, text in entries.items()}
    folder = make_catalog({"catalog.yml": PYTHON, "tool.py": TOOL, **files})
    assert refusals("verify", "--record", "--catalog", folder).status == 0
    assert [(item["file"].rpartition("/")[2], item["code"]) for item in check(folder).json["diagnostics"]] == [
        ("needless.yml", "unused_ignore"),
        ("no_rows.yml", "empty_answer"),
        ("none.yml", "empty_answer"),
        ("trace.yml", "leaked_internals"),
        ("warned_once.yml", "leaked_internals"),
    ]


def test_an_empty_answer_and_a_stale_recording(make_catalog):
    settings = "executors: {local: {uses: cli, code_at: status}}"
    silent = entry(message=None, code="1", before="test -f a", after={"files": {"a": ""}})
    folder = make_catalog({"catalog.yml": settings, "refusals/entry.yml": silent})
    assert refusals("verify", "--record", "--catalog", folder).status == 0
    assert check(folder).codes == ["empty_answer"]
    make_catalog({"catalog.yml": settings, "refusals/entry.yml": entry()})
    assert check(folder).codes == ["recording_stale"]


@pytest.mark.slow
def test_an_unlisted_tool_is_reported_and_ignored_at_verify(make_catalog):
    need("mcp-server-memory")
    unknown = {
        "message": None,
        "contains": "not found",
        "before": {"tool": "read_grap"},
        "after": {"tool": "read_graph"},
    }
    listed = unknown | {"contains": "Invalid", "before": {"tool": "open_nodes"}}
    ignore = {"lint": {"ignore": ["unlisted_tool"]}}
    raw = unknown | {"before": {"method": "tools/call", "args": {"name": "read_grap"}}}
    files = {"a": entry(**unknown), "b": entry(**unknown, **ignore), "c": entry(**listed, **ignore), "d": entry(**raw)}
    files = {f"refusals/{name}.yml": text for name, text in files.items()}
    settings = "executors: {memory: {uses: mcp, command: mcp-server-memory, isolate: shared}}\n"

    def verify(settings, *arguments):
        folder = make_catalog({"catalog.yml": settings, **files})
        ran = refusals("verify", "--catalog", folder, "--format", "json", *arguments)
        return [(item["file"].rpartition("/")[2], item["code"]) for item in ran.json["diagnostics"]]

    assert verify(settings) == [("a.yml", "unlisted_tool"), ("c.yml", "unused_ignore"), ("d.yml", "unlisted_tool")]
    settings += "lint: {ignore: [unlisted_tool]}"
    assert verify(settings, "a") == []
    assert verify(settings, "b") == []


def test_the_showcase_is_clean():
    ran = check(ROOT / "catalog", "--strict")
    assert (ran.codes, ran.status) == ([], 0)


@pytest.mark.parametrize("case", ["fastapi", "git", "mcp-filesystem", "mcp-memory", "pydantic", "ruff"])
def test_true_examples_of_real_tools_get_no_false_warning(case, tmp_path):
    folder = shutil.copytree(CASES / case, tmp_path / case, ignore=shutil.ignore_patterns("bad_*"))
    assert set(check(folder).codes) <= {"no_why", "no_fix", "landed_unstated"}
