"""A set of secrets that can be searched for in a text, in a time that does not grow with their number.

A tool may repeat a secret in another form: inside base64, or escaped for a URL, JSON, HTML or a shell.
"""

import base64
import html
import json
import os
import re
import threading
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from refusals.redaction import names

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

_NOT_LETTER_OR_DIGIT = re.compile("[^A-Za-z0-9]")
# A shorter piece of base64 would turn up in ordinary text by chance.
_SHORTEST_BASE64 = 6
_SPECIAL_ESCAPES = {" ": ("+",), "'": ("&apos;", "'\"'\"'")}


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
        # No shorter text can hold a form, or the start of one.
        self._shortest = _SHORTEST_START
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
            for form in (*_base64_forms(secret), secret, *lines):
                if form not in self._known:
                    self._not_indexed.append(form)
                    self._shortest = min(self._shortest, len(form))
                earlier = self._known.get(form, known)
                name = min(earlier.name, known.name, key=_variables_first)
                self._known[form] = Known(name, earlier.origin or known.origin)

    def found_in(self, text: str) -> Iterator[tuple[str, Known]]:
        """Yield each part of the text that is a secret, with what is known of it."""
        if len(text) < self._shortest:
            return
        may_be_cut = any(mark in text for mark in _MARKS_OF_A_CUT)
        for form in self._candidates(text):
            if form in text:
                yield form, self._known[form]
            if may_be_cut and len(form) > _SHORTEST_START:
                yield from ((start, self._known[form]) for start in _cut_starts(form, text))
            for escaped in _find_escaped(form, text):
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


def _base64_forms(secret: str) -> list[str]:
    """Return the base64 of a secret, both alone and as a part of something longer, in both alphabets."""
    raw = secret.encode("utf-8", "backslashreplace")
    forms = [base64.b64encode(raw).decode()]
    # base64 encodes three bytes at a time, so the secret can start at three offsets.
    for offset, first_character in ((0, 0), (1, 2), (2, 3)):
        encoded = base64.b64encode(bytes(offset) + raw).decode()
        # Keep only the characters that do not depend on the neighbouring bytes.
        core = encoded[first_character : (offset + len(raw)) * 8 // 6]
        if len(core) >= _SHORTEST_BASE64:
            forms.append(core)
    url_safe_forms = [form.replace("+", "-").replace("/", "_") for form in forms]
    return forms + url_safe_forms


def _find_escaped(secret: str, text: str) -> list[str]:
    """Return each part of the text that is the secret with some of its characters escaped."""
    runs = _plain_runs(secret)
    # No encoder changes letters and digits, so these quick tests spare most texts the regex.
    if len(runs) == 1 or runs[0] not in text or not all(run in text for run in runs):
        return []
    if runs[0] and text.count(runs[0]) == text.count(secret) * secret.count(runs[0]):
        return []
    return _escaped_pattern(secret).findall(text)


@lru_cache(maxsize=1024)
def _plain_runs(secret: str) -> list[str]:
    """Return the secret's runs of letters and digits, the longest first."""
    return sorted(_NOT_LETTER_OR_DIGIT.split(secret), key=len, reverse=True)


@lru_cache(maxsize=1024)
def _escaped_pattern(secret: str) -> re.Pattern[str]:
    """Encoders differ in which characters they escape and how, so each character may take any of its forms."""
    return re.compile(_NOT_LETTER_OR_DIGIT.sub(_pattern_for_character, secret))


def _pattern_for_character(found: re.Match[str]) -> str:
    character = found[0]
    number = ord(character)
    backslashed = {json.dumps(character)[1:-1], ascii(character)[1:-1], f"\\u{number:04x}", f"\\{character}"}
    percent = "".join(f"%{byte:02x}" for byte in character.encode("utf-8", "surrogatepass"))
    forms = {character, percent, *backslashed, *_SPECIAL_ESCAPES.get(character, ())}
    forms |= {f"&#{number};", f"&#0{number};", f"&#x{number:x};", html.escape(character)}
    # Text is often encoded twice, as with JSON inside JSON or a URL inside a URL.
    forms |= {f"\\{form}" for form in backslashed}
    forms.add(percent.replace("%", "%25"))
    longest_first = sorted(forms, key=len, reverse=True)
    return f"(?i:{'|'.join(re.escape(form) for form in longest_first)})"
