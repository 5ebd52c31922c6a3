"""`refusals import`, from the file to the entries that the loader reads."""

import json

import pytest
import yaml

from kit import ROOT, refusals, write
from refusals.formats.openapi import read_document

SAMPLES = ROOT / "tests/samples"
CSV = (SAMPLES / "codes.csv").read_text()
LISTED = {
    "007": ("007", "No licence", 403, "The licence of {agent} has lapsed, so nothing ran.", ("Renew it.",)),
    "QUOTA": ("QUOTA", "Café quota used up", 429, 'You have had "enough" for today.', ("Wait until tomorrow.",)),
    "auth-user-not-found": (
        "auth/user-not-found",
        "No such user",
        404,
        "No user is called {name}.",
        ("Check the spelling.",),
    ),
}
RECORDS = json.loads((SAMPLES / "codes.json").read_text())


@pytest.fixture
def imported(tmp_path, make_catalog, entries):
    """Imports a file with this name and content, and returns the run and the catalog's refusals."""

    def run(name, content, existing=None):
        folder = make_catalog(existing or {})
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        ran = refusals("import", name, cwd=tmp_path)
        return ran, entries(folder)

    return run


def separated(delimiter):
    """The sample records as a table with this delimiter, and every cell in quotes."""
    rows = [RECORDS[0].keys(), *(record.values() for record in RECORDS)]
    text = ""
    for row in rows:
        cells = ['"' + str(cell).replace('"', '""') + '"' for cell in row]
        text += delimiter.join(cells) + "\n"
    return text


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CSV),
        ("a.csv", "\ufeffsep=;\r\n" + separated(";").replace("\n", "\r\n")),
        ("a.txt", separated("\t").encode("utf-16")),
        ("a.csv", separated(" , ")),
        ("a.csv", "Our error codes,,,,\nCode\n,,,,\n" + CSV.replace("\nauth", "\n,,,,\n\nauth") + "Total,,1236,,\n"),
        (
            "a.csv",
            CSV.replace("code,title,status,message,fix", "Error Code, TITLE ,HTTP-Status,Message (en),Resolution"),
        ),
        ("a.csv", CSV.replace("007", '="007"').replace("403", "403.0").replace("404", "404 Not Found")),
        ("a.csv", CSV.replace("No licence", "\x1b[1mNo\u00a0licence\x1b[0m\0") + CSV),
        ("a.json", json.dumps(RECORDS)),
        ("a.json", json.dumps({"version": 2, "errors": RECORDS}, indent="\t")),
        ("a.json", json.dumps({record["code"]: {**record, "code": None} for record in RECORDS})),
        ("a.json", json.dumps({"client": RECORDS[:2], "server": RECORDS[2:]})),
        ("a.yaml", yaml.safe_dump(RECORDS).replace("'007'", "007")),
        ("a.yaml", f"---\n{yaml.safe_dump(RECORDS)}---\n"),
        ("a.csv", "# Ours, as of May\n" + CSV + "# The end, for now\n" + CSV.partition("\n")[0].upper()),
    ],
    ids=lambda value: value if len(value) < 8 else "",
)
def test_a_list_reads_the_same_however_it_was_saved(imported, name, content):
    ran, found = imported(name, content)
    assert ran.status == 0
    assert {name: (e.code, e.title, e.status, e.message, e.fix) for name, e in found.items()} == LISTED
    assert all(name in entry.skip for entry in found.values())


def test_bare_codes_and_messages_by_code(imported):
    assert list(imported("a.json", '["E1", -32602]')[1]) == ["E1", "minus-32602"]
    assert imported("b.json", '{"notFound": "No {id} here."}')[1]["notFound"].title == "Not found"


@pytest.mark.parametrize(
    ("name", "content", "codes", "expected_output"),
    [
        ("a.json", '{"code": "a", "title": "A"}', ["a"], ""),
        ("a.json", '{"a": {"message": "No a."}, "data": {"message": "No data."}}', ["a", "data"], ""),
        ("a.json", '{"errors": [{"code": "a"}], "warnings": [{"code": "w"}]}', ["a"], "Not read: warnings."),
        ("a.json", '[{"code": "a", "message": {"en": "No."}}]', ["a"], "Not read: message."),
        ("errors.json", '{"errors": {"a": [7, "No."]}}', ["a"], '"a" holds a list'),
        ("a.json", '{"a": "One.", "a": "Two."}', ["a"], '"a" is written twice'),
        ("a.yml", "a: One.\na: Two.\n", ["a"], '"a" is written twice'),
        ("a.json", '[{"code": 1.10}, {"code": 1.1}]', ["1.1", "1.10"], ""),
        ("a.yml", "- code: 1.10\n- code: 1.1\n", ["1.1", "1.10"], ""),
        ("a.csv", "code,title\n#101,A\n#old,B\n", ["#101"], "left out as a comment"),
        ("a.csv", "code,title\na,A\n" + ",No code\n" * 21, ["a"], "21 warnings. The first 20 are shown."),
    ],
)
def test_no_row_is_lost_silently(imported, name, content, codes, expected_output):
    ran, found = imported(name, content)
    assert sorted(entry.code for entry in found.values()) == codes
    if expected_output:
        assert expected_output in ran.out + ran.err
    else:
        assert not ran.err
        assert "Not read" not in ran.out


def test_a_type_stands_for_a_code_unless_codes_share_it(imported):
    existing = {f"refusals/{name}.yml": f"title: Ours\ntype: urn:{name}\nskip: no tool\n" for name in ("a", "b")}
    _, found = imported("a.csv", "code,type\na,urn:a\nsibling,urn:a\nB1,urn:b\n", existing)
    assert sorted(found) == ["a", "b", "sibling"]


def test_swagger_2(imported):
    responses = {
        "404": {"description": "Missing", "examples": {"application/json": {"code": "gone", "message": "It is gone."}}},
        "409": {"description": "Clash", "schema": {"$ref": "#/definitions/Clash"}},
    }
    definitions = {"Clash": {"properties": {"code": {"enum": ["taken"]}}}}
    document = {"swagger": "2.0", "paths": {"/a": {"get": {"responses": responses}}}, "definitions": definitions}
    _, found = imported("a.json", json.dumps(document))
    assert [(e.code, e.status, e.title, e.message) for e in found.values()] == [
        ("gone", 404, "Missing", "It is gone."),
        ("taken", 409, "Clash", None),
    ]


def test_nothing_is_replaced_and_a_second_import_adds_nothing(tmp_path, imported):
    existing = {
        "refusals/deep/by_code.yaml": "title: Ours\ncode: '007'\nskip: no tool\naliases: [old]\n",
        "refusals/quota.md": "---\ntitle: Ours\nskip: no tool\n---\n",
    }
    codes = "code\n007\nold\nquota\nQUOTA\na/b\na-b\nA/B\nindex\ncon\n../..x\n日本\nx.html\nx\nx.md\nx_LOCAL_1\n"
    ran, found = imported("a.csv", codes, existing)
    assert "Drafted 12 entries. The catalog already has 3." in ran.out
    assert {name: (tmp_path / "catalog" / name).read_text() for name in existing} == existing
    assert {entry.code for entry in found.values()} == set(codes.split()) - {"code", "old"}
    assert found["QUOTA-2"].code == "QUOTA"
    assert "Drafted 0 entries" in refusals("import", "a.csv", cwd=tmp_path).out


def test_a_dry_run_writes_nothing(tmp_path, make_catalog):
    ran = refusals("import", SAMPLES / "codes.csv", "--dry-run", "--catalog", make_catalog({}))
    assert [draft["status"] for draft in yaml.safe_load_all(ran.out)] == [403, 404, 429]
    assert not (tmp_path / "catalog/refusals").exists()


def test_what_cannot_be_used_is_reported_with_its_line(imported):
    rows = 'code,status,message,owner,why\na,400/404,"two\nlines",Ann,See [it](topic.x).\n,400,No code,Bob\nb,,{only}\n'
    ran, found = imported("a.csv", rows)
    assert [line.split()[-1] for line in ran.err.splitlines() if "-->" in line] == [
        "a.csv:2:1",
        "a.csv:4:1",
        "a.csv:5:1",
    ]
    assert "Not read: owner." in ran.out
    assert (found["a"].status, found["a"].message, found["b"].message) == (None, "two\nlines", None)
    assert found["a"].why == r"See \[it\](topic.x)."


@pytest.mark.parametrize(
    ("name", "content", "expected_output"),
    [
        ("a.csv", "number,words\n1,x\n", "error[missing_key]"),
        ("a.csv", "code,title\n", "lists no errors"),
        ("a.csv", 'code,title\na,"open\nb,B\n', "a.csv:2:1"),
        ("a.csv", "code,title\na,A\nb,one, two\n", "a.csv:3:1"),
        ("a.csv", CSV.encode("cp1252"), "error[bad_encoding]"),
        ("a.xlsx", b"PK\3\4", "save the sheet as CSV"),
        ("a.json", '[\n{"code": "a"}\n{"code": "b"}]', "a.json:3:1"),
        ("a.json", '// ours\n[{"code": "a"}]', "not valid JSON"),
        ("a.json", "[" * 100_000, "error[limit_exceeded]"),
        ("a.jsonl", '{"code": "a"}\n{"code": "b"}\n', "a.jsonl:2:1"),
        ("a.yml", "- code: a\n---\n- code: b\n", "a.yml:2:1"),
        ("a.csv", "code,message\na,A\n\nstatus,code,title\n404,b,B\n", "a.csv:4:1"),
        ("a.csv", "code,title,message\na,A,A\n\nstatus,code\n404,b\n", "a.csv:4:1"),
        ("a.json", "7", "not a list of codes"),
        ("a.yml", "openapi: 3.0.0\npaths: *none\n", "a.yml:2:8"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_a_file_that_cannot_be_read_writes_nothing(imported, name, content, expected_output):
    ran, found = imported(name, content)
    assert (ran.status, found) == (1, {})
    assert expected_output in ran.err


@pytest.mark.parametrize("form", ["yml", "json"])
def test_openapi(tmp_path, imported, form):
    text = (SAMPLES / "openapi.yml").read_text()
    if form == "json":
        text = json.dumps(read_document(SAMPLES / "openapi.yml").data, indent=1)
    ran, found = imported(f"api.{form}", text)
    stale = "https://api.example/problems/stale"
    assert {name: (e.code, e.status, e.title, e.message) for name, e in found.items()} == {
        "the_token_is_missing": (None, 401, "The token is missing", None),
        "missing": ("missing", 404, "No document has this id", "No document has the id 7."),
        "locked": ("locked", 409, "The document is locked", "Ann holds the lock."),
        "stale": (stale, 409, "Someone edited it first", None),
        "NO": ("NO", None, "Not in Norway", None),
        "title-too-long": ("title/too-long", 422, "The title is too long", None),
    }
    assert (found["stale"].type, ran.err) == (stale, "")
    assert "Drafted 0 entries" in refusals("import", f"api.{form}", cwd=tmp_path).out


def test_references_into_other_files_and_to_nowhere(tmp_path, imported):
    parts = {"parts/errors.yml": "Gone: {$ref: '#/a~1b'}\na/b: {content: {x: {example: {error: {code: gone}}}}}"}
    write(tmp_path, parts)
    api = """
openapi: 3.0.3
paths:
  /a:
    get:
      responses:
        410: {$ref: "parts/errors.yml#/Gone"}
        411: {$ref: "#/components/responses/Lost"}
        412: {$ref: "#/paths/~1a/get/responses/412"}
"""
    ran, found = imported("api.yml", api)
    assert [(entry.code, entry.status) for entry in found.values()] == [("gone", 410)]
    assert "api.yml:8:15" in ran.err


def test_types_with_fragments_are_kept_and_one_that_cannot_be_is_null(imported):
    root = "https://x.example/"
    rows = f"code,type\na,{root}p#a\nb,{root}p#b\nc,{root}p#b\nd,about:blank\ne,\n"
    ran, found = imported("a.csv", rows, {"catalog.yml": f"base_url: {root}"})
    assert [entry.type_uri for entry in found.values()] == [f"{root}p#a", f"{root}p#b", None, None, f"{root}refusal/e"]
    assert "so `type` is null" in ran.err
