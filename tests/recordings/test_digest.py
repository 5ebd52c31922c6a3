"""What the digest depends on. tests/released pins its values."""

from msgspec import Struct, field

from refusals.recordings.digest import _hashed_form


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
