"""Makes the wrong values that mutations put in the place of right ones."""

import enum
import re
from collections.abc import Iterator
from random import Random
from typing import Any, NamedTuple

_UUID = re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_NUMBER_OR_BOOLEAN = re.compile(r"-?[\d.]+|true|false")
_FILE_SUFFIX = re.compile(r"\.[A-Za-z]\w{0,4}$")
_SOME_TEXT = "text"
_SOME_NUMBER = 7


class MutationKind(enum.Enum):
    """The ways in which a call is changed."""

    DROP = enum.auto()
    ADD_KEY = enum.auto()
    WRONG_TYPE = enum.auto()
    UNKNOWN_VALUE = enum.auto()
    EMPTY = enum.auto()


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
        elif type(value) is int:
            yield WrongValue(MutationKind.UNKNOWN_VALUE, self._unknown_number)

    def for_text(self, text: str) -> Iterator[WrongValue]:
        """Yield the wrong values for a header, a query parameter or a form field, which are always sent as text."""
        yield WrongValue(MutationKind.UNKNOWN_VALUE, self._unknown_text(text))
        yield WrongValue(MutationKind.EMPTY, "")
        if _NUMBER_OR_BOOLEAN.fullmatch(text):
            yield WrongValue(MutationKind.WRONG_TYPE, _SOME_TEXT)

    def for_path_segment(self, segment: str) -> Iterator[WrongValue]:
        """Yield the wrong values for an id in a request's path."""
        yield WrongValue(MutationKind.UNKNOWN_VALUE, self._unknown_text(segment))
        if segment.isdigit() or _UUID.fullmatch(segment):
            yield WrongValue(MutationKind.WRONG_TYPE, _SOME_TEXT)

    def _unknown_text(self, original: str) -> str:
        """Return a value of the same shape, so that it gets past validation and is looked up."""
        if original.isdigit():
            return str(self._unknown_number)
        if _UUID.fullmatch(original):
            digits = f"{self._bits:032x}"
            return f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-a{digits[17:20]}-{digits[20:]}"
        return self._unknown_name(original)

    def _unknown_name(self, original: str) -> str:
        """Only the last part of a file's path changes, so the call stays in the folder that it was in."""
        if original == "${tmp}":
            original += "/"
        folder, slash, last = original.rpartition("/")
        name = f"no-such-{self._short_tag}"
        suffix = _FILE_SUFFIX.search(last)
        if suffix:
            name += suffix[0]
        slash_is_inside_variable = folder.count("${") != folder.count("}")
        if slash_is_inside_variable:
            return name
        return folder + slash + name
