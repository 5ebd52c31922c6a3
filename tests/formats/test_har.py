"""Reading HAR files."""

import base64
import json
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from har_files import har_item, har_text
from refusals.formats import har, har_stream
from refusals.model.diagnostics import Problem

ITEMS = [har_item("POST /notes?x=1", 422, {"code": "é"}, body={"a": 1}), har_item("GET /notes")]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=40),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=8,
)


def read(path):
    warnings = []
    return list(har.read(path, warnings)), warnings


def failure_of(path):
    with pytest.raises(Problem) as raised:
        read(path)
    return raised.value.findings[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_a_file_is_recognised_by_its_content_in_any_encoding(tmp_path, encoding):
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
    (tmp_path / "a.har").write_text(har_text([har_item("GET /a", 200, "x" * har_stream.MAX_VALUE_LENGTH)]))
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


class Trickle:
    """A file that gives a few characters at a time, so that every token meets the end of a chunk."""

    def __init__(self, text, size):
        self.pieces = (text[start : start + size] for start in range(0, len(text), size))

    def read(self, _):
        return next(self.pieces, "")


@settings(max_examples=40)
@given(st.lists(JSON, max_size=4), JSON, st.integers(1, 50), st.sampled_from([None, 2]))
def test_the_stream_reads_what_json_does(items, other, size, indent):
    text = json.dumps({"first": other, "log": {"pages": other, "entries": items, "last": other}}, indent=indent)
    found = list(har_stream.read_items(har_stream.JsonStream(Trickle(text, size), "a.har")))
    assert [item for _, item in found] == items
    for where, item in found:
        assert text.split("\n")[where.line - 1][where.column - 1] == json.dumps(item)[0]
