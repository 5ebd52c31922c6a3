"""What the digest depends on. tests/released pins its values."""

from msgspec import Struct, field

from refusals.catalog.loader import load_catalog
from refusals.recordings.digest import Digests, _hashed_form


class Released(Struct):
    timeout: int = 30


def test_renaming_an_attribute_keeps_the_hashed_form():
    class Renamed(Struct):
        seconds: int = field(default=30, name="timeout")

    assert _hashed_form(Renamed(5)) == _hashed_form(Released(5)) == {"timeout": 5}


def test_a_new_key_is_hashed_only_where_it_is_set():
    class Extended(Released):
        follow: bool = True

    assert _hashed_form(Extended(5)) == {"timeout": 5}
    assert _hashed_form(Extended(5, follow=False)) == {"timeout": 5, "follow": False}


def digest_of_upload(make_catalog, parts, content):
    entry = f"title: T\nretry: never\nbefore: {{request: POST /a, multipart: {{{parts}}}}}"
    settings = "executors: {api: {uses: http, app: 'api:app'}}"
    catalog, findings = load_catalog(make_catalog({"catalog.yml": settings, "refusals/a.yml": entry, "a.csv": content}))
    assert findings == []
    (entry,) = catalog.refusals
    return Digests(catalog).of(entry, entry.examples[0], "api")


def test_the_order_of_parts_and_the_content_of_an_uploaded_file_are_hashed(make_catalog):
    file = 'data: {file: "${catalog}/a.csv"}'
    first = digest_of_upload(make_catalog, f"key: k, {file}", b"1\n")
    assert digest_of_upload(make_catalog, f"key: k, {file}", b"1\r\n") == first
    assert digest_of_upload(make_catalog, f"key: k, {file}", b"2\n") != first
    assert digest_of_upload(make_catalog, f"{file}, key: k", b"1\n") != first
