"""A set of secrets that can be searched for in a text, in a time that does not grow with their number."""

import os
import re
import threading
from collections.abc import Iterator
from typing import NamedTuple

from refusals.redaction import encodings, names

HIDDEN = "[redacted]"
# In the calls that pages show, the second and later secrets have numbers, so that a reader can tell them apart.
NUMBERED_HIDDEN = re.compile(r"\[redacted(?: (?P<number>\d+))?\]")
# Up to this many forms, looking for each in turn is quicker than the index.
_MOST_WITHOUT_INDEX = 100
# Each finds every piece of one length. No encoder changes letters and digits, so an escaped secret has them too.
_PIECES = (re.compile("(?=([A-Za-z0-9]{8}))"), re.compile("(?=([A-Za-z0-9]{3}))"))
_NO_PIECE = ""
# A refusal cuts a long value short, and so may a tool.
_MARKS_OF_A_CUT = ("[…", "…", "...")
_SHORTEST_START = 16


class Known(NamedTuple):
    """What is known of a secret. `name` is shown in its place.

    `origin` says where it comes from, for a diagnostic. It is empty for a value that may also be ordinary words, which
    the gate then lets pass.
    """

    name: str
    origin: str


class KnownSecrets:
    """Secrets in all their forms, each with the name to show in its place. Threads may share it."""

    def __init__(self) -> None:
        self._known: dict[str, Known] = {}
        # Each form is filed under one piece of itself. A text that lacks the piece cannot have the form.
        self._forms_by_piece: dict[str, list[str]] = {}
        self._not_indexed: list[str] = []
        self._lock = threading.Lock()

    def __bool__(self) -> bool:
        return bool(self._known)

    def __contains__(self, secret: str) -> bool:
        return secret in self._known

    def add(self, secret: str, known: Known) -> None:
        """Add a secret. One that gets several names keeps the same one, in whatever order they come."""
        if self._known.get(secret) == known:
            return
        # A log or a message may keep only some lines of a key.
        lines = [line.strip() for line in secret.split("\n") if names.can_be_sought(line.strip())]
        with self._lock:
            for form in (*encodings.base64_forms(secret), secret, *lines):
                if form not in self._known:
                    self._not_indexed.append(form)
                earlier = self._known.get(form, known)
                name = min(earlier.name, known.name, key=_variables_first)
                self._known[form] = Known(name, earlier.origin or known.origin)

    def found_in(self, text: str) -> Iterator[tuple[str, Known]]:
        """Yield each part of the text that is a secret, with what is known of it."""
        may_be_cut = any(mark in text for mark in _MARKS_OF_A_CUT)
        for form in self._candidates(text):
            if form in text:
                yield form, self._known[form]
            if may_be_cut and len(form) > _SHORTEST_START:
                yield from ((start, self._known[form]) for start in _cut_starts(form, text))
            for escaped in encodings.find_escaped(form, text):
                yield escaped, self._known[form]

    def _candidates(self, text: str) -> list[str]:
        with self._lock:
            if len(self._known) <= _MOST_WITHOUT_INDEX:
                return list(self._known)
            while self._not_indexed:
                form = self._not_indexed.pop()
                self._forms_by_piece.setdefault(self._rarest_piece(form), []).append(form)
            pieces = {_NO_PIECE}
            for pattern in _PIECES:
                pieces.update(pattern.findall(text))
            candidates: list[str] = []
            for piece in pieces:
                candidates += self._forms_by_piece.get(piece, ())
            return candidates

    def _rarest_piece(self, form: str) -> str:
        """Tokens often start alike, so a fixed piece would file them all in one place."""
        pieces = []
        for pattern in _PIECES:
            for found in pattern.finditer(form):
                if found[1] not in self._forms_by_piece:
                    return found[1]
                pieces.append(found[1])
        return min(pieces, key=lambda piece: len(self._forms_by_piece[piece]), default=_NO_PIECE)


def _cut_starts(secret: str, text: str) -> Iterator[str]:
    """Yield each start of the secret that the text has, followed by a mark for the rest."""
    for found in re.finditer(re.escape(secret[:_SHORTEST_START]), text):
        start = os.path.commonprefix([secret, text[found.start() : found.start() + len(secret)]])  # noqa: RUF071
        if text.startswith(_MARKS_OF_A_CUT, found.start() + len(start)):
            yield start


def _variables_first(name: str) -> tuple[bool, str]:
    return name == HIDDEN, name
