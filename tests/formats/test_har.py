"""Reading HAR files."""

import base64
import json
import re
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from har_files import har_item, har_text
from kit import refusals
from refusals.formats import har
from refusals.model.diagnostics import Problem
from refusals.model.limits import MIB

ITEMS = [har_item("POST /notes?x=1", 422, {"code": "é"}, body={"a": 1}), har_item("GET /notes")]
# Half a surrogate pair is what mitmproxy writes for a byte that is not text.
PIECES = st.sampled_from(["\\", "\\ud83d", "\udc89", "\ud83d!", "\U0001f600", "é", '"', "\n", "a"])


def read(path):
    warnings = []
    return list(har.read(path, warnings)), warnings


def failure_of(path):
    with pytest.raises(Problem) as raised:
        read(path)
    return raised.value.findings[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_file_is_recognised_by_its_content_with_or_without_a_byte_order_mark(tmp_path, encoding):
    path = tmp_path / "saved.txt"
    path.write_text(har_text(ITEMS, ensure_ascii=False, indent=1), encoding, newline="\r\n")
    assert har.recognises(path)
    first, second = read(path)[0]
    assert (first.method, first.target, first.status, first.body) == ("POST", "/notes?x=1", 422, b'{"a": 1}')
    assert json.loads(first.reply_body) == {"code": "é"}
    assert (first.where.line, second.method) == (8, "GET")


@pytest.mark.parametrize("text", ["", "code,title\n", '{"log": {"title": "Cannot log"}}', '[{"log": {"entries": []}}]'])
def test_a_list_of_codes_is_not_taken_for_one(tmp_path, text):
    (tmp_path / "codes.har").write_text(text)
    assert not har.recognises(tmp_path / "codes.har")


def test_a_damaged_item_is_a_warning_and_a_request_with_no_reply_is_left_out(tmp_path):
    encoded = har_item("GET /a", 404)
    encoded["response"]["content"] = {"text": base64.b64encode(b"gone").decode(), "encoding": "base64"}
    items = [7, har_item("GET /b", 0), har_item("GET data:text/plain,x"), har_item("GET /c", "soon"), encoded]
    (tmp_path / "a.har").write_text(har_text(items))
    found, warnings = read(tmp_path / "a.har")
    assert [entry.reply_body for entry in found] == [b"gone"]
    assert [warning.code for warning in warnings] == ["invalid_value"] * 2


def test_a_cut_file_is_reported_with_its_line_and_none_of_its_text(tmp_path):
    lines = har_text(ITEMS, indent=1).splitlines()
    (tmp_path / "a.har").write_text("\n".join(lines[:12]))
    finding = failure_of(tmp_path / "a.har")
    assert (finding.code, finding.line, finding.excerpt) == ("yaml_syntax", 12, "")
    assert "ends too early" in finding.message


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with open(tmp_path / "a.har", "w") as file:
        file.write('{"log": {"entries": [ this is never parsed')
        file.truncate(har.MAX_FILE_BYTES + 1)
    assert failure_of(tmp_path / "a.har").code == "limit_exceeded"


def test_one_item_past_the_limit_is_refused(tmp_path):
    (tmp_path / "a.har").write_text(har_text([har_item("GET /a", 200, "x" * (har.MAX_ITEM_LENGTH + MIB))]))
    assert failure_of(tmp_path / "a.har").code == "limit_exceeded"


def test_the_file_is_never_in_memory_as_a_whole(tmp_path):
    path = tmp_path / "a.har"
    path.write_text(har_text([har_item("GET /a", 200, "x" * 50_000)] * 400))
    tracemalloc.start()
    count = sum(1 for _ in har.read(path, []))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 400
    assert peak < path.stat().st_size / 10


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_file_in_another_encoding_is_told_to_be_saved_again(tmp_path, make_catalog, encoding):
    (tmp_path / "a.har").write_text(har_text(ITEMS, ensure_ascii=False) + " é", encoding)
    assert (
        "error[bad_encoding]"
        in refusals("import", tmp_path / "a.har", "--catalog", make_catalog({"catalog.yml": "title: T"})).err
    )


@pytest.mark.parametrize("item", ["[" * 100_000, "1" * 5_000, '{"a": "s3cret" "b"}'], ids=["deep", "number", "comma"])
def test_an_item_that_cannot_be_parsed_is_reported_with_its_line_and_none_of_its_text(tmp_path, make_catalog, item):
    (tmp_path / "a.har").write_text('{"log": {"entries": [\n' + item + "\n]}}")
    ran = refusals("import", tmp_path / "a.har", "--catalog", make_catalog({"catalog.yml": "title: T"}))
    assert "not valid JSON" in ran.err
    assert "a.har:2" in ran.err
    assert "s3cret" not in ran.err


@settings(max_examples=60, deadline=None)
@given(st.lists(PIECES, min_size=1, max_size=6).map("".join), st.integers(0, 30))
def test_a_body_is_read_whole_wherever_a_long_line_is_cut(tmp_path_factory, body, overhang):
    path = tmp_path_factory.getbasetemp() / "cut.har"
    start = har_text([har_item("GET /a", 404, "BODY")]).index("BODY")
    body = "x" * (har._PIECE_LENGTH - start - overhang) + body
    path.write_text(har_text([har_item("GET /a", 404, body)]))
    (entry,) = read(path)[0]
    assert entry.reply_body.decode().lstrip("x") == re.sub("[\ud800-\udfff]", "\ufffd", body).lstrip("x")
