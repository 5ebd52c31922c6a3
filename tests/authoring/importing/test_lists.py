"""Lists in the forms that real projects keep them, from the file to the drafted entries."""

import json
import re
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kit import CLI_CATALOG, refusals, write
from refusals.catalog import messages
from refusals.formats import code_lines, markdown_page, placeholders, protobuf, records
from refusals.formats.code_lists import InputFile
from refusals.formats.guesses import Undecided
from refusals.model.diagnostics import Problem
from refusals.review.coverage.sources import in_openapi

PAGE = """\
---
title: Errors
---
# Errors

| Field | Type | Description |
| --- | --- | --- |
| `request_id` | string | Quote it to support. |

```sh
# NOT_A_HEADING
```

## Oven

| Status | Error code | Message |
| --- | --- | --- |
| 409 | [`OVEN_BUSY`](#oven_busy) | The oven bakes <name> \\| wait. |

### OVEN_BUSY

One tray fits.

#### Possible solutions

Wait.

## Dough

### `E204`: Too wet

**Status:** 422

It has *too much* water.

### `error.code`

## Getting help
"""
PROTO = """\
syntax = "proto3";
enum Size { SMALL = 0; LARGE = 1; }
message Failure {
  enum Reason {
    option allow_alias = true;
    REASON_UNSPECIFIED = 0;
    // About the group below.

    /* One tray
     * fits. */
    OVEN_BUSY = 1 [(errors.code) = 409, (note) = {text: "a; }"}];
    TOO_WET = 0x10; // Add flour.
    // OLD = 3;
  }
  Reason reason = 1;
}
"""


class Imported(NamedTuple):
    entries: list
    summary: str
    warning_lines: list[int]
    error: str


@pytest.fixture
def imported(tmp_path_factory, tmp_path, entries):
    """Imports a file into an empty catalog. Content that is not text is written as JSON."""

    def run(name, content, code_at=None):
        write(tmp_path, {name: content if isinstance(content, str) else json.dumps(content)})
        folder = write(tmp_path_factory.mktemp("catalog"), {"catalog.yml": CLI_CATALOG})
        ran = refusals("import", tmp_path / name, "--catalog", folder, *(["--code-at", code_at] if code_at else []))
        if ran.status:
            return Imported([], "", [], ran.err)
        *written, summary = ran.out.splitlines()
        by_name = entries(folder)
        in_order = [by_name[Path(line).stem] for line in written]
        return Imported(in_order, summary, [int(line) for line in re.findall(r"--> \S+?:(\d+)", ran.err)], "")

    return run


def drafted(result, *keys):
    """The values of these keys in each draft, by its code."""
    return {entry.code: tuple(getattr(entry, key) for key in keys) for entry in result.entries}


def api(media, **more):
    responses = {"422": {"description": "Refused", "content": {"application/json": media}}}
    return {"openapi": "3.2.0", "paths": {"/a": {"post": {"responses": responses}}}, **more}


def members(**properties):
    return {"properties": properties}


def enum(*values):
    return {"type": "string", "enum": list(values)}


@pytest.mark.parametrize(
    ("name", "content", "codes", "source"),
    [
        ("a.txt", "# Ours\noven_busy\n\nerror\ntoo_wet\n", "oven_busy error too_wet", "the start of each line"),
        ("a.txt", "E1: No oven, no bread.\nE2 - Too wet.\n", "E1 E2", "the start of each line"),
        ("a.csv", "Error codes\nCode\nE1\n", "E1", 'the column "Code"'),
        ("a.csv", "Code,Label,Message\n400,TOO_WET,Wet.\n400,TOO_DRY,Dry.\n", "TOO_WET TOO_DRY", 'the column "Label"'),
        ("a.csv", "Code,Label\n404,Not found\n409,In use\n", "404 409", 'the column "Code"'),
        (
            "a.csv",
            "name,codes\nA_B,400\nC_D,400\nE_F,400 403\nG_H,-503\nI_J,400",
            "A_B C_D E_F G_H I_J",
            'the column "name"',
        ),
        ("a.csv", "Symbol,Meaning\nTOO_WET,Wet.\n", "TOO_WET", 'the column "Symbol"'),
        ("a.csv", "code,subcode,message\n190,1,A.\n190,2,B.\n200,,C.\n", "190.1 190.2 200", 'the column "code"'),
        ("a.json", [{"slug": "too-wet", "message": "Wet."}], "too-wet", 'the member "slug"'),
        ("a.json", {"A_B": {"code": 400}, "C_D": {"code": 400}}, "A_B C_D", "the keys"),
        ("a.json", {"No oven here.": 12, "It is wet.": 13}, "12 13", "the values"),
        ("a.json", [{"code": 9, "subcodes": [{"subcode": 1, "message": "A."}]}], "9 9.1", 'the member "code"'),
    ],
)
def test_the_codes_are_found_and_their_source_is_named(imported, name, content, codes, source):
    result = imported(name, content)
    assert (list(drafted(result)), result.warning_lines) == (codes.split(), [])
    assert f"The codes are from {source}." in result.summary


@pytest.mark.parametrize(
    "content",
    [
        {"oven": {"OVEN_BUSY": "It is busy."}, "dough": {"TOO_WET": "It is wet."}},
        {"oven": ["OVEN_BUSY"], "dough": ["TOO_WET"]},
        {"oven": [{"code": "OVEN_BUSY"}], "dough": [{"code": "TOO_WET"}]},
        [{"name": "oven", "errors": [{"code": "OVEN_BUSY"}]}, {"name": "dough", "errors": [{"code": "TOO_WET"}]}],
        [{"code": "OVEN_BUSY", "type": "oven"}, {"code": "TOO_WET", "categories": ["dough"]}],
    ],
)
def test_a_category_is_a_tag_and_no_code(imported, content):
    assert drafted(imported("a.json", content), "tags") == {"OVEN_BUSY": (("oven",),), "TOO_WET": (("dough",),)}


def test_a_code_column_of_statuses_gives_the_status(imported):
    result = imported("a.csv", "code,reason\n400.0,TOO_WET\n# Ours, too\n400,TOO_DRY\n---\n")
    assert drafted(result, "status", "tags") == {"TOO_WET": (400, ()), "TOO_DRY": (400, ())}


@pytest.mark.parametrize(
    ("name", "text"),
    [("list.csv", "name,description\nfull,The disk is full\nempty,Out of paper\n"), ("list.json", '["full", "empty"]')],
)
def test_codes_that_are_ordinary_words_are_imported(imported, name, text):
    assert list(drafted(imported(name, text))) == ["full", "empty"]


def test_a_message_may_be_the_key(imported):
    result = imported("a.json", {"Oven '{0}' is hot.": {"code": 7}, "Wait a bit.": {"code": 8}, "Stop": {"code": 9}})
    assert drafted(result, "title", "message") == {
        "7": ("Oven '…' is hot", "Oven '{arg0}' is hot."),
        "8": ("Wait a bit", "Wait a bit."),
        "9": ("Stop", "Stop"),
    }


def test_sub_classes_continue_the_lines_of_their_class(imported):
    classes = {"NO_BAKE": {"message": ["Cannot bake.", "  Reason:"], "subClass": {"WET": {"message": ["<n> ml."]}}}}
    assert drafted(imported("a.json", classes), "message") == {
        "NO_BAKE": ("Cannot bake.\n  Reason:",),
        "NO_BAKE.WET": ("Cannot bake.\n  Reason: {n} ml.",),
    }


def test_plural_headings_are_read_and_an_empty_one_hides_nothing(imported):
    listed = [{"code": "a", "Possible causes": "Wet.", "fixes": "Dry."}, {"code": "b", "causes": None, "meaning": "X."}]
    assert drafted(imported("a.json", listed), "why", "fix") == {"a": ("Wet.", ("Dry.",)), "b": ("X.", ())}


@pytest.mark.parametrize(
    ("written", "template"),
    [
        ("%s has %5.2f%% of %s", "{value1} has {value2}% of {value3}"),
        ("%1 is not %2.", "{arg1} is not {arg2}."),
        ("%(user)s and %2$d", "{user} and {arg2}"),
        ("{0} is not {1:N2} or {0}", "{arg0} is not {arg1} or {arg0}"),
        ("${a}, %{b}, {c!r} and {{d}}", "{a}, {b}, {c} and {{d}}"),
        ("No <file-name> in {}", "No {file_name} in {value1}"),
        ("100% sure of a%20space, List<T> and <b>this</b>", "100% sure of a%20space, List<T> and <b>this</b>"),
    ],
)
def test_placeholders_become_ours(written, template):
    assert placeholders.as_template(written, placeholders.styles_in([written])) == template


def test_angle_brackets_are_literal_in_a_file_with_another_style():
    styles = placeholders.styles_in(["No {0}."] * 5 + ["Add a <title>."])
    assert placeholders.as_template("Add a <title>.", styles) == "Add a <title>."


@given(st.lists(st.sampled_from(["%s", "%d", "%%", " a ", ". ", "'"]), max_size=8))
def test_a_printf_message_matches_what_it_prints(pieces):
    written = "Got " + "".join(pieces) + " %s."
    values = tuple(range(1 + pieces.count("%s") + pieces.count("%d")))
    template = placeholders.as_template(written, placeholders.styles_in([written]))
    assert messages.matches(template, written % values)


def test_markdown_tables_and_headings_are_read_together(imported):
    result = imported("a.md", PAGE)
    assert drafted(result, "title", "status", "message", "why", "fix", "tags") == {
        "OVEN_BUSY": ("Oven busy", 409, "The oven bakes {name} | wait.", "One tray fits.", ("Wait.",), ("Oven",)),
        "E204": ("Too wet", 422, None, "It has *too much* water.", (), ("Dough",)),
    }
    assert result.summary.endswith("Not read: the table on line 6, error.code.")


def test_protobuf_gives_the_enum_of_errors_with_its_comments(imported):
    result = imported("a.proto", PROTO)
    assert drafted(result, "status", "why") == {"OVEN_BUSY": (409, "One tray\nfits."), "TOO_WET": (None, "Add flour.")}
    assert result.summary.endswith("Not read: Size, REASON_UNSPECIFIED.")


def test_a_protobuf_value_that_cannot_be_read_is_reported(imported):
    result = imported("a.proto", "enum Error {\n  TOO_WET = 1;\n  reserved 2;\n  TOO_DRY = 3\n}")
    assert (list(drafted(result)), result.warning_lines) == (["TOO_WET"], [4])


def test_a_protobuf_name_is_never_cut_and_a_newer_edition_is_read(imported):
    text = 'edition = "2024";\nexport enum Error {\n  reserved OLD;\n  CAFÉ = 1;\n  TOO_WET = 2 /* Dry it. */;\n}'
    result = imported("a.proto", text)
    assert (drafted(result, "why"), result.warning_lines) == ({"TOO_WET": ("Dry it.",)}, [4])


ISSUES = {"anyOf": [members(issue=enum("OVEN_BUSY"), where=enum("body", "query_string")), members(issue=enum("WET_1"))]}
SHARED = {"$ref": "#/components/base"}


@pytest.mark.parametrize(
    ("media", "codes"),
    [
        ({"schema": members(details={"items": ISSUES}, links=members(name=enum("NEXT_PAGE")))}, "OVEN_BUSY WET_1"),
        ({"schema": members(complaint=enum("too_wet", "oven_busy"), unit=enum("fl_oz"))}, "too_wet oven_busy"),
        ({"schema": members(code=enum("outer"), details={"items": ISSUES})}, "outer"),
        ({"schema": members(code={"type": "string"}, type=enum("api_error")), "example": {"code": "wet"}}, "wet"),
        ({"schema": members(code={"type": "integer"}, type=enum("too_wet"))}, "too_wet"),
        (
            {"schema": {"oneOf": [SHARED], "discriminator": {"propertyName": "code", "mapping": {"a": "A", "b": "B"}}}},
            "a b",
        ),
        ({"schema": SHARED | members(code={"const": "beside"})}, "beside"),
        ({"itemSchema": SHARED | {"examples": [{"code": "beside"}]}}, "beside"),
        ({"example": {"details": [{"issue": "TOO_WET"}, {"issue": "OVEN_BUSY"}]}}, "TOO_WET OVEN_BUSY"),
        ({"examples": {"a": {"dataValue": {"code": "a"}}, "b": {"serializedValue": '{"code": "b"}'}}}, "a b"),
    ],
)
def test_import_and_coverage_find_the_same_codes_in_openapi(tmp_path, imported, media, codes):
    result = imported("a.json", api(media, components={"base": members(code={"type": "string"})}))
    assert drafted(result, "status") == dict.fromkeys(codes.split(), (422,))
    assert [found.code for found in in_openapi(tmp_path / "a.json").codes] == codes.split()


def test_additional_operations_and_a_description_beside_a_reference(imported):
    copy = {"responses": {"404": {"$ref": "#/shared", "description": "No such tray"}}}
    document = {"openapi": "3.2.0", "shared": {"description": "Any"}, "paths": {"/a": {}}}
    document["paths"]["/a"]["additionalOperations"] = {"COPY": copy}
    skip = "Imported from a.json, COPY /a. It has no example yet."
    assert drafted(imported("a.json", document), "title", "skip") == {None: ("No such tray", skip)}


@pytest.mark.parametrize(
    ("name", "content", "code_at", "codes"),
    [
        ("a.csv", "number,words\n1,x\n", "Number", "1"),
        ("a.json", [{"code": 1, "id": "WET"}], "id", "WET"),
        ("a.json", {"WET": {"code": 1}}, "keys", "WET"),
        ("a.json", ["rye"], "values", "rye"),
        ("a.txt", "rye\nspelt\n", "lines", "rye spelt"),
        ("a.md", PAGE, "field", "request_id"),
        ("a.proto", PROTO, "number", "1 16"),
        ("a.proto", PROTO, "Size", "SMALL LARGE"),
        ("a.json", api({"schema": members(code=enum("a"), x={"items": ISSUES})}), "json.x[0].issue", "OVEN_BUSY WET_1"),
    ],
    ids=lambda value: value if len(str(value)) < 20 else "",
)
def test_code_at_chooses_the_field_and_a_wrong_one_is_an_error(imported, name, content, code_at, codes):
    assert list(drafted(imported(name, content, code_at))) == codes.split()
    assert imported(name, content, "nowhere").error.startswith(("error[invalid_value]", "error[missing_key]"))


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.json", {"name": "oven", "version": "1.0.0", "scripts": {"test": "node t.js"}}, "no words about errors"),
        ("a.json", [{"id": 1, "name": "Ann"}, {"id": 2, "name": "Bob"}], "no words about errors"),
        ("a.json", [{"x": "left", "y": "top"}], "no object in this list"),
        ("a.json", ["Rye bread", "Spelt flour"], "no words about errors"),
        ("a.json", {"type": "object", "description": "An error.", "properties": {}}, "JSON Schema"),
        ("a.csv", "id,name,town\n1,Ann,Oslo\n", "no words about errors"),
        ("a.txt", "click\nruff\nmkdocs-material\n", "do not look like error codes"),
        ("a.md", "# Oven\n\n## Options\n\n### max_heat\n\n### noFan\n\n## 1.2.0\n", "no heading is one"),
        ("a.proto", "enum Size { SMALL = 0; }", "no enum is named"),
    ],
)
def test_a_file_that_lists_no_errors_is_refused_with_the_reason(imported, name, content, reason):
    assert reason in imported(name, content).error


GROUP = {"TooWet": {"message": "It is wet."}, "TooDry": {"message": "It is dry."}}


@pytest.mark.parametrize(
    ("name", "content", "readings"),
    [
        ("a.csv", "Code,Label\n404,NOT_FOUND\n409,IN_USE\n", {"Code": "404, 409", "Label": "NOT_FOUND, IN_USE"}),
        (
            "a.csv",
            "id,name,message\n1,WET,Wet.\n2,TOO_DRY,Dry.\n3,TOO_HOT,Hot.",
            {"id": "1, 2, 3", "name": "WET, TOO_DRY, TOO_HOT"},
        ),
        ("a.json", [{"errno": 7, "symbol": "TOO_WET"}], {"errno": "7", "symbol": "TOO_WET"}),
        (
            "errors.json",
            {"Language": "en", "Messages": GROUP},
            {"Messages": "TooWet, TooDry", "keys": "Language, TooWet, TooDry"},
        ),
        (
            "a.yml",
            "version: v2\noven: [NO_FAN]\ndough: [TOO_WET]",
            {"groups": "NO_FAN, TOO_WET", "keys": "version, NO_FAN, TOO_WET"},
        ),
        ("a.md", "| Id | Error |\n|---|---|\n| 7 | TOO_WET |", {"Id": "7", "Error": "TOO_WET"}),
        (
            "a.txt",
            "400  TOO_WET  It is wet.\n400  TOO_DRY  It is dry.",
            {"column 2": "TOO_WET, TOO_DRY", "column 1": "400"},
        ),
        ("a.proto", "enum ZipCode { A = 1; } enum Reason { B = 1; }", {"ZipCode": "A", "Reason": "B"}),
        ("a.txt", "rye\nspelt\n", {"lines": "rye, spelt"}),
    ],
    ids=lambda value: value if len(str(value)) < 12 else "",
)
def test_an_import_in_doubt_stops_and_each_advice_gives_the_codes_that_it_shows(imported, name, content, readings):
    advice = re.findall(r"--code-at '([^']+)' gives ([^;.]+)", imported(name, content).error)
    assert dict(advice) == readings
    for field, codes in advice:
        assert ", ".join(drafted(imported(name, content, field))) == codes


def test_errors_that_share_a_number_stay_apart_and_one_list_can_be_chosen(imported):
    table = "## {}\n\n| Code | Meaning |\n|---|---|\n| {} | {} |\n\n"
    page = table.format("Oven", 4004, "No fan.") + table.format("Mixer", 4004, "No bowl.")
    page += table.format("Opcodes", 1, "Heartbeat")
    result = imported("a.md", page)
    assert ([entry.why for entry in result.entries], result.warning_lines) == (["No fan.", "No bowl."], [11])
    assert drafted(imported("a.md", page, "Mixer"), "why") == {"4004": ("No bowl.",)}


PROPERTIES = """\
# code, and message
! Ours
101=Oven ''{0}'' is hot, or a=b
wet = Caf\\u00e9 dough \\
    is wet
103: No fan
"""
ALIGNED = """\
Code   Name       HTTP   Message
-----  ---------  -----  --------------
E101   OVEN_BUSY  409    The oven bakes
                         another tray.
E102   TOO_WET           It is wet.
"""


def test_a_properties_file_gives_codes_and_messages(imported):
    assert drafted(imported("a.properties", PROPERTIES), "message") == {
        "101": ("Oven '{arg0}' is hot, or a=b",),
        "wet": ("Café dough is wet",),
        "103": ("No fan",),
    }


def test_aligned_columns_are_read_by_their_headings_or_else_by_their_values(imported):
    expected = {"E101": ("Oven busy", 409, "The oven bakes another tray."), "E102": ("Too wet", None, "It is wet.")}
    assert drafted(imported("a.txt", ALIGNED), "title", "status", "message") == expected
    bare = imported("a.txt", "Part one\n\n101  E  oven_busy\n102  W  too_wet\nPart two\n103  E  no_fan\n")
    assert drafted(bare, "title", "why") == {
        "101": ("Oven busy", None),
        "102": ("Too wet", None),
        "103": ("No fan", None),
    }
    assert (bare.warning_lines, bare.summary.endswith("Not read: column 2.")) == ([1], True)


def test_a_title_is_not_taken_from_words_that_other_errors_have_too(imported):
    def response(description, **example):
        return {"description": description, "content": {"application/json": {"example": example}}}

    responses = {
        "400": response("Default", code="too_wet"),
        "401": {"description": "Default"},
        "404": response("No such tray", code="gone"),
        "409": response("A", code="oven_busy", title="Error"),
        "410": response("B", code="no_fan", title="Error"),
    }
    result = imported("a.json", {"openapi": "3.1.0", "paths": {"/": {"get": {"responses": responses}}}})
    assert [entry.title for entry in result.entries] == [
        "Too wet",
        "Unauthorized",
        "No such tray",
        "Oven busy",
        "No fan",
    ]


def test_aliases_that_repeat_without_end_are_not_followed(imported):
    aliases = "a0: &a0 {message: No.}\n"
    for level in range(1, 6):
        repeats = ", ".join(f"error{number}: *a{level - 1}" for number in range(99))
        aliases += f"a{level}: &a{level} {{{repeats}}}\n"
    assert imported("a.yml", aliases).error.startswith("error[limit_exceeded]")
    paths = "openapi: 3.1.0\npaths: {/: {get: {responses: {400: {content: {x: {example: *a5}}}}}}}"
    assert drafted(imported("a.yml", aliases + paths), "status") == {None: (400,)}


def test_a_draft_with_no_code_keeps_no_real_code_out(tmp_path, make_catalog, entries):
    folder = make_catalog({})
    bare = {"openapi": "3.1.0", "paths": {"/": {"get": {"responses": {"404": {"description": "Not found"}}}}}}
    write(tmp_path, {"api.json": json.dumps(bare), "a.csv": "code,slug\n1,not_found\n"})
    refusals("import", "api.json", cwd=tmp_path)
    ran = refusals("import", "a.csv", "--code-at", "slug", cwd=tmp_path)
    assert 'Drafted 1 entry. The codes are from the column "slug".' in ran.out
    assert {entry.code for entry in entries(folder).values()} == {None, "not_found"}
    assert "Drafted 0 entries" in refusals("import", "a.csv", "--code-at", "slug", cwd=tmp_path).out


CLASSES = "oven:\n  A_B:\n    message: [One., Two.]\n    subClass:\n      C: {message: No.}\nx:\n  - code: 1\n  - E2\n"


@pytest.mark.parametrize(
    ("reader", "name", "sample"),
    [
        (markdown_page, "a.md", PAGE),
        (protobuf, "a.proto", PROTO),
        (records, "a.yml", CLASSES),
        (code_lines, "a.properties", ALIGNED + PROPERTIES),
    ],
    ids=["markdown", "protobuf", "records", "lines"],
)
@settings(max_examples=40)
@given(data=st.data())
def test_any_mix_of_lines_gives_rows_in_the_file_or_a_diagnostic(tmp_path_factory, reader, name, sample, data):
    lines = data.draw(st.lists(st.sampled_from(sample.split("\n")), max_size=15))
    file = InputFile(tmp_path_factory.getbasetemp() / name)
    file.text = "\n".join(lines)
    try:
        places = [row.where.line for row in reader.read(file).rows]
    except Undecided as doubt:
        places = [doubt.where.line]
    except Problem as problem:
        places = [finding.line for finding in problem.findings]
    assert all(1 <= line <= len(lines) + 1 for line in places)
