"""Makes the wrong values that mutations put in the place of right ones."""

import enum
import re
from collections.abc import Iterator
from random import Random
from typing import Any, NamedTuple

from refusals.authoring.probe.harmless import is_harmless
from refusals.util.json_values import is_number

_UUID = re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_NUMBER_OR_BOOLEAN = re.compile(r"-?[\d.]+|true|false")
_FILE_SUFFIX = re.compile(r"\.[A-Za-z]\w{0,4}$")
_SOME_TEXT = "text"
_SOME_NUMBER = 7
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_NEGATIVE_NUMBER = -1
# Just past a signed 64-bit integer. A tool fails at once to allocate this much, where 2**31 could fill the memory.
_HUGE_NUMBER = 2**63
# Just past the usual limits of 255, 1,000 and 1,024 characters.
_LONG_TEXT = "x" * 1025


class MutationKind(enum.Enum):
    """The ways in which a call is changed."""

    DROP = enum.auto()
    ADD_KEY = enum.auto()
    WRONG_TYPE = enum.auto()
    UNKNOWN_VALUE = enum.auto()
    EMPTY = enum.auto()
    TOO_SMALL = enum.auto()
    TOO_LARGE = enum.auto()
    TOO_LONG = enum.auto()
    MALFORMED_BODY = enum.auto()
    EMPTY_BODY = enum.auto()
    WRONG_CONTENT_TYPE = enum.auto()
    NO_CONTENT_TYPE = enum.auto()
    WRONG_METHOD = enum.auto()
    NO_CREDENTIAL = enum.auto()
    OTHER_ROLE = enum.auto()
    SENT_TWICE = enum.auto()
    # An optional argument is added, with a value that suits it.
    ADD_OPTION = enum.auto()
    # A call that was refused in the search for a working one.
    OTHER_VALUES = enum.auto()
    LEFT_OUT = enum.auto()
    AFTER_DELETE = enum.auto()


class WrongValue(NamedTuple):
    """A value to send instead of the right one, and the way in which it is wrong."""

    kind: MutationKind
    value: Any


class WrongValueMaker:
    """Makes wrong values. The same seed always gives the same ones."""

    def __init__(self, seed: int) -> None:
        self._bits = Random(seed).getrandbits(128)
        self._short_tag = f"{self._bits % 4096:x}"
        self._unknown_number = 9000 + self._bits % 1000
        self.unknown_key = f"unknown_{self._short_tag}"

    def for_json(self, value: Any) -> Iterator[WrongValue]:
        """Yield the wrong values for an argument or a member of a JSON body."""
        if isinstance(value, str):
            yield WrongValue(MutationKind.WRONG_TYPE, _SOME_NUMBER)
        elif value is not None:
            yield WrongValue(MutationKind.WRONG_TYPE, _SOME_TEXT)
        if isinstance(value, str | list | dict) and value:
            yield WrongValue(MutationKind.EMPTY, type(value)())
        if isinstance(value, str) and value:
            yield WrongValue(MutationKind.UNKNOWN_VALUE, self._unknown_text(value))
            yield WrongValue(MutationKind.TOO_LONG, _with_last_part(value, _LONG_TEXT))
        elif type(value) is int:
            yield WrongValue(MutationKind.UNKNOWN_VALUE, self._unknown_number)
        if is_number(value):
            yield WrongValue(MutationKind.TOO_SMALL, _NEGATIVE_NUMBER)
            yield WrongValue(MutationKind.TOO_LARGE, _HUGE_NUMBER)

    def for_any_type(self, *, is_json: bool) -> Iterator[WrongValue]:
        """Yield values for an argument whose type is not known. At least one is likely to be wrong."""
        yield WrongValue(MutationKind.UNKNOWN_VALUE, f"no such {self._short_tag}")
        if is_json:
            yield WrongValue(MutationKind.TOO_SMALL, _NEGATIVE_NUMBER)

    def for_text(self, text: str) -> Iterator[WrongValue]:
        """Yield the wrong values for a header, a query parameter or a form field, which are always sent as text."""
        yield WrongValue(MutationKind.UNKNOWN_VALUE, self._unknown_text(text))
        yield WrongValue(MutationKind.EMPTY, "")
        if _NUMBER_OR_BOOLEAN.fullmatch(text):
            yield WrongValue(MutationKind.WRONG_TYPE, _SOME_TEXT)
        yield from _past_the_limits(text)

    def for_path_segment(self, segment: str) -> Iterator[WrongValue]:
        """Yield the wrong values for an id in a request's path."""
        yield WrongValue(MutationKind.UNKNOWN_VALUE, self._unknown_text(segment))
        if segment.isdigit() or _UUID.fullmatch(segment):
            yield WrongValue(MutationKind.WRONG_TYPE, _SOME_TEXT)
        yield from _past_the_limits(segment)

    def _unknown_text(self, original: str) -> str:
        """Return a value of the same shape, so that it gets past validation and is looked up."""
        if original.isdigit():
            return str(self._unknown_number)
        if _UUID.fullmatch(original):
            digits = f"{self._bits:032x}"
            return f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-a{digits[17:20]}-{digits[20:]}"
        return _with_last_part(original, f"no-such-{self._short_tag}")


def similar_value(value: Any) -> Any:
    """Return another value of the same form, as one would choose if a name were taken: `ann2@example.org`."""
    if type(value) is int:
        return value + 1
    if _UUID.fullmatch(value):
        return value[:-1] + ("1" if value.endswith("0") else "0")
    name, at_sign, domain = value.partition("@")
    suffix = _FILE_SUFFIX.search(value)
    if suffix and not at_sign:
        return f"{value[: suffix.start()]}2{suffix[0]}"
    return f"{name}2{at_sign}{domain}"


def _past_the_limits(text: str) -> Iterator[WrongValue]:
    if _NUMBER.fullmatch(text):
        yield WrongValue(MutationKind.TOO_SMALL, str(_NEGATIVE_NUMBER))
        yield WrongValue(MutationKind.TOO_LARGE, str(_HUGE_NUMBER))
    else:
        yield WrongValue(MutationKind.TOO_LONG, _with_last_part(text, _LONG_TEXT))


def _with_last_part(original: str, name: str) -> str:
    """Only the last part of a file's path changes, so the call stays in the folder that it was in."""
    if original == "${tmp}":
        original += "/"
    folder, slash, last = original.rpartition("/")
    suffix = _FILE_SUFFIX.search(last)
    if suffix and is_harmless(name + suffix[0]):
        name += suffix[0]
    # The author chose that machine or folder for one value, and not for those that we make up.
    if not is_harmless(folder + slash + name):
        return name
    return folder + slash + name
