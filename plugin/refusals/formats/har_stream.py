"""Reads the list `log.entries` of a HAR file one item at a time, so that the whole file is never in memory."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from refusals.model.diagnostics import Location, Problem, error
from refusals.model.limits import MIB

# The most characters in one value, such as a request with its reply.
MAX_VALUE_LENGTH = 32 * MIB
RECORD_AGAIN = "record the traffic again, and let the recorder end normally so that it writes the whole file."

_CHUNK_LENGTH = MIB // 4
# A number, a constant or an escape that stops this near the end of the buffer may go on in the next chunk.
_LONGEST_TOKEN = 32
_NOT_WHITE_SPACE = re.compile(r"[^ \t\r\n]")
_DECODER = json.JSONDecoder(strict=False)


class JsonStream:
    """A position in a JSON text. The caller walks through objects and lists, and reads the values that it wants."""

    def __init__(self, file: TextIO, shown: str) -> None:
        self._file = file
        self._shown = shown
        self._buffer = ""
        self._position = 0
        self._line = 1
        self._column = 1

    @property
    def where(self) -> Location:
        """The current place. It has no text, because a line of the file may hold a credential."""
        return Location(self._shown, line=self._line, column=self._column)

    def peek(self) -> str:
        """Skip white space, and return the next character. It is empty at the end of the file."""
        while True:
            found = _NOT_WHITE_SPACE.search(self._buffer, self._position)
            self._move_to(found.start() if found else len(self._buffer))
            if found:
                return found[0]
            if not self._read_more():
                return ""

    def each_key(self) -> Iterator[str]:
        """Yield each key of the object that starts here. The caller must read its value before the next."""
        for _ in self._parts("{", "}"):
            if self.peek() != '"':
                raise self._syntax_error("a key in double quotes is missing")
            key = self.value()
            self._take(":")
            yield key

    def each_item(self) -> Iterator[tuple[Location, Any]]:
        """Yield the place and the value of each item of the list that starts here."""
        for _ in self._parts("[", "]"):
            self.peek()
            yield self.where, self.value()

    def value(self) -> Any:
        """Read the whole value that starts here. Raises `Problem`."""
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._position)
            except json.JSONDecodeError as failure:
                # For a string with no end, the failure's position is the string's start.
                is_cut = self._is_near_end(failure.pos) or failure.msg.startswith("Unterminated")
                if is_cut and self._read_more():
                    continue
                self._move_to(failure.pos)
                raise self._syntax_error("it ends too early" if is_cut else failure.msg.lower()) from None
            except (RecursionError, ValueError):
                raise self._syntax_error("a value is nested too deeply, or a number is too long") from None
            if not (self._is_near_end(end) and self._read_more()):
                self._move_to(end)
                return value

    def require_end(self) -> None:
        """Raise `Problem` if more than white space follows, as when two files were joined."""
        if self.peek() not in ("", "\x1a"):
            raise self._syntax_error("more text follows its end")

    def _parts(self, opening: str, closing: str) -> Iterator[None]:
        self._take(opening)
        if self.peek() != closing:
            yield
            while self.peek() == ",":
                self._take(",")
                yield
        self._take(closing)

    def _take(self, character: str) -> None:
        found = self.peek()
        if found != character:
            raise self._syntax_error(f"a {character} is missing" if found else "it ends too early")
        self._move_to(self._position + 1)

    def _is_near_end(self, position: int) -> bool:
        return len(self._buffer) - position < _LONGEST_TOKEN

    def _move_to(self, position: int) -> None:
        last_break = self._buffer.rfind("\n", self._position, position)
        if last_break < 0:
            self._column += position - self._position
        else:
            self._line += self._buffer.count("\n", self._position, position)
            self._column = position - last_break
        self._position = position

    def _read_more(self) -> bool:
        """Add text to the buffer. Return false at the end of the file."""
        unread = len(self._buffer) - self._position
        if unread >= MAX_VALUE_LENGTH:
            message = f"this request and its reply are larger than the limit of {MAX_VALUE_LENGTH // MIB} MiB"
            raise Problem(error("limit_exceeded", self.where, message, "record the traffic without large downloads."))
        # Doubling keeps the number of attempts to decode a long value small.
        more = self._file.read(min(max(unread, _CHUNK_LENGTH), MAX_VALUE_LENGTH - unread))
        if more:
            self._buffer = self._buffer[self._position :] + more
            self._position = 0
        return bool(more)

    def _syntax_error(self, reason: str) -> Problem:
        return Problem(error("yaml_syntax", self.where, f"this HAR file is not valid JSON: {reason}", RECORD_AGAIN))


def read_items(stream: JsonStream) -> Iterator[tuple[Location, Any]]:
    """Yield the place and the value of each item of `log.entries`. Raises `Problem`."""
    has_entries = False
    for key in stream.each_key():
        if key != "log" or stream.peek() != "{":
            stream.value()
            continue
        for inner_key in stream.each_key():
            if inner_key == "entries" and stream.peek() == "[":
                has_entries = True
                yield from stream.each_item()
            else:
                stream.value()
    stream.require_end()
    if not has_entries:
        raise Problem(error("missing_key", stream.where, "this HAR file has no list at `log.entries`", RECORD_AGAIN))
