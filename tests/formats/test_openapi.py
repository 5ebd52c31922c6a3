"""The errors that are found in an OpenAPI document."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kit import ROOT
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
