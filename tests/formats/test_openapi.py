"""The errors that are found in an OpenAPI document."""

import json
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kit import ROOT, refusals, write
from refusals.formats.documents import parse_document
from refusals.formats.openapi import declared_errors, error_codes, read_document

SAMPLE = ROOT / "tests/samples/openapi.yml"

KEYS = st.sampled_from(
    ["$ref", "example", "examples", "value", "schema", "properties", "allOf", "code", "error", "enum"]
)
POINTERS = st.sampled_from(["#", "#/paths", "#/x/0"])
PIECES = [*"#:-?,[]{}&*!|>'\"%@`~ \t\n\r\x85\u2028\ufeff\\", "<<", "NO", "null", "007", "1e3", "#1", "a"]
TEXT = st.text() | st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
NUMBERS = st.integers() | st.floats(allow_nan=False, allow_infinity=False)
MEDIA_TYPES = st.recursive(
    st.none() | st.booleans() | NUMBERS | TEXT | POINTERS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=10,
)


@given(MEDIA_TYPES)
def test_any_error_response_can_be_read(media):
    responses = {"400": {"content": {"application/json": media}}}
    text = json.dumps({"openapi": "3.1.0", "x": [media], "paths": {"/": {"get": {"responses": responses}}}})
    found = declared_errors(parse_document(Path("no-such-folder/api.json"), text))
    assert {error.status for error in found} == {400}


@pytest.mark.parametrize("form", ["yml", "json"])
def test_each_code_knows_the_line_that_it_is_on(form):
    document = read_document(SAMPLE)
    if form == "json":
        document = parse_document(Path("api.json"), json.dumps(document.data, indent=1))
    codes = error_codes(document)
    assert len(codes) == 5
    for found in codes:
        assert found.code in document.lines[found.where.line - 1]


@pytest.mark.parametrize("schema", [{"$ref": "#/error"}, {"allOf": [{"$ref": "#/error"}]}])
def test_memory_does_not_grow_with_responses_times_codes(schema):
    def peak(operations):
        paths = {f"/{number}": {"get": {"responses": {"400": {"schema": schema}}}} for number in range(operations)}
        error = {"properties": {"code": {"enum": [f"e{number}" for number in range(200)]}}}
        document = parse_document(Path("api.json"), json.dumps({"swagger": "2.0", "error": error, "paths": paths}))
        tracemalloc.start()
        try:
            assert len(error_codes(document)) == 200
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    # The first run also imports modules.
    assert min(peak(2), peak(2)) * 3 > peak(60)


CODES = {"properties": {"code": {"enum": ["too_wet"]}}}
OTHER = {"properties": {"code": {"enum": ["other"]}}}


@pytest.mark.parametrize(
    ("reference", "schemas"),
    [
        ("#wet", {"A": OTHER, "B": CODES | {"$anchor": "wet"}}),
        ("https://example.invalid/wet", {"A": CODES | {"$id": "https://example.invalid/wet"}}),
        ("urn:x:a#wet", {"A": {"$id": "urn:x:a", "$defs": {"b": CODES | {"$anchor": "wet"}}}}),
        ("#/components/schemas/A", {"A": {"$id": "a", "$ref": "#/$defs/b", "$defs": {"b": CODES}}}),
        ("#/components/schemas/A", {"A": {"$id": "urn:x:a", "$ref": "#/components/schemas/B"}, "B": CODES}),
        ("#/components/schemas/a~1b%20c/0", {"a/b c": [CODES]}),
        ("more codes.json#wet", {}),
        ("./more%20codes.json#/x", {}),
    ],
)
def test_a_reference_is_followed_by_pointer_anchor_or_id(tmp_path, make_catalog, entries, reference, schemas):
    folder = make_catalog({})
    ran = refusals("import", with_reference(tmp_path, reference, schemas), "--catalog", folder)
    assert (list(entries(folder)), ran.err) == (["too_wet"], "")


@pytest.mark.parametrize(
    "reference", ["#none", "#/openapi/x", "#/paths/0", "http://[", "a.json", "FOLDER", "file://FOLDER"]
)
def test_a_reference_that_leads_to_no_file_beside_the_document_is_a_warning(tmp_path, make_catalog, reference):
    reference = reference.replace("FOLDER", f"{tmp_path.as_posix()}/more codes.json#/x")
    ran = refusals("import", with_reference(tmp_path, reference, {}), "--catalog", make_catalog({}))
    assert "leads to nothing that can be read" in ran.err
    assert "api.json:1" in ran.err


def with_reference(folder, reference, schemas):
    responses = {"400": {"content": {"application/json": {"schema": {"$ref": reference}}}}}
    api = {"openapi": "3.1.0", "paths": {"/": {"get": {"responses": responses}}}, "components": {"schemas": schemas}}
    files = {"api.json": json.dumps(api), "more codes.json": json.dumps({"x": CODES | {"$anchor": "wet"}})}
    return write(folder, files) / "api.json"
