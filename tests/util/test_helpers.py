"""The small modules that several packages share."""

import os

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from refusals.catalog.yaml_nodes import compose, to_data
from refusals.util.atomic_write import write_atomically
from refusals.util.urls import RequestLine, is_local
from refusals.util.yaml_io import inline_yaml


@pytest.mark.parametrize(
    "url",
    [
        "http://localhost",
        "HTTP://LOCALHOST:8000/docs/",
        "http://127.0.0.1:${port}/v1",
        "http://127.0.1.1/",
        "https://user:secret@[::1]:8443",
        "http://0.0.0.0:8000",
    ],
)
def test_a_local_address(url):
    assert is_local(url)


@pytest.mark.parametrize(
    "url",
    [
        "http://localhost.example.org/",
        "http://127.0.0.1.example.org/",
        "http://127.0.0.1:80@example.org/",
        "http://example.org/http://localhost/",
        "http://192.0.2.1/",
        "urn:localhost",
        "http://[",
        "",
    ],
)
def test_an_address_that_is_not_local(url):
    assert not is_local(url)


@pytest.mark.parametrize(
    ("text", "method", "route", "parameters"),
    [
        ("GET /docs/", "GET", "/docs", []),
        ("  PUT   /a%20b?rev=&x=1\n", "PUT", "/a b", [("rev", ""), ("x", "1")]),
        ("GET https://example.org/docs?next=/a/", "GET", "/docs", [("next", "/a/")]),
        ("GET //docs/1#top", "GET", "//docs/1", []),
        ("GET ${next}", "GET", "${next}", []),
        ("", "", "", []),
    ],
)
def test_the_parts_of_a_request_line(text, method, route, parameters):
    line = RequestLine.parse(text)
    assert (line.method, line.route, line.parameters) == (method, route, parameters)


@given(st.text() | st.sampled_from(["no", "null", "1.10", "1:30", "a: b", "#x", "- a", "a\nb\n", "2026-01-01"]))
def test_inline_yaml_is_one_line_and_reads_back_by_both_sets_of_rules(text):
    document = f"key: {inline_yaml(text)}"
    assert "\n" not in document
    assert yaml.safe_load(document) == to_data(compose(document, "")[0]) == {"key": text}


def test_an_atomic_write_keeps_the_permissions_and_leaves_no_other_file(tmp_path):
    path = tmp_path / "new/file"
    write_atomically(path, b"old")
    path.chmod(0o640)
    write_atomically(path, b"new")
    assert (path.read_bytes(), path.stat().st_mode & 0o777, os.listdir(path.parent)) == (b"new", 0o640, ["file"])


def test_an_atomic_write_does_not_follow_a_link(tmp_path):
    (tmp_path / "other").write_bytes(b"theirs")
    (tmp_path / "link").symlink_to("other")
    write_atomically(tmp_path / "link", b"ours")
    assert [(tmp_path / name).read_bytes() for name in ("other", "link")] == [b"theirs", b"ours"]


def test_a_failed_atomic_write_leaves_nothing_behind(tmp_path):
    (tmp_path / "folder").mkdir()
    with pytest.raises(IsADirectoryError):
        write_atomically(tmp_path / "folder", b"ours")
    assert os.listdir(tmp_path) == ["folder"]
