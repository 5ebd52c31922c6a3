"""Reads and matches message templates. `refused` fills them in.

`{name}` is a placeholder, `{{name}}` is a literal `{name}`, and every other brace is literal. Matching uses no regex,
because one with many groups could run for hours on a long reply.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from refusals.model import limits
from refusals.refused import PLACEHOLDER

_NAME_IN_BRACES = re.compile(r"\{[^\W\d]\w*\}")
# Carrying this many characters of matched values counts as one more step of the search.
_CHARACTERS_PER_STEP = 256


class TooAmbiguous(Exception):
    """Repeated placeholders could be matched in more ways than we will try."""


class TemplateParts(NamedTuple):
    """The literal pieces of a template, and the names between them. There is one more piece than names."""

    pieces: tuple[str, ...]
    names: tuple[str, ...]


@lru_cache(maxsize=4096)
def split(template: str) -> TemplateParts:
    """Split a template at its placeholders."""
    pieces = [""]
    names = []
    position = 0
    for found in PLACEHOLDER.finditer(template):
        pieces[-1] += template[position : found.start()]
        position = found.end()
        if found["escaped"]:
            pieces[-1] += found["escaped"]
        else:
            names.append(found["name"])
            pieces.append("")
    pieces[-1] += template[position:]
    return TemplateParts(tuple(pieces), tuple(names))


def placeholders(template: str) -> list[str]:
    """Return the names of the placeholders in order, each once."""
    return list(dict.fromkeys(split(template).names))


def escape(text: str) -> str:
    """Return the template that stands for exactly `text`."""
    return _NAME_IN_BRACES.sub(r"{\g<0>}", text)


def matches(template: str, text: str) -> bool:
    """Tell whether the whole of `text`, trimmed, is the template with non-empty values. May raise `TooAmbiguous`."""
    pieces, names = split(template.strip())
    text = text.strip()
    if not names:
        return text == pieces[0]
    if not _has_pieces_in_order(pieces, text):
        return False
    if len(set(names)) == len(names):
        return True
    return _RepeatSearch(pieces, names, text).matches()


def _has_pieces_in_order(pieces: tuple[str, ...], text: str) -> bool:
    """If each placeholder may take any value, it is enough to take each piece at its earliest position."""
    if not text.startswith(pieces[0]) or not text.endswith(pieces[-1]):
        return False
    position = len(pieces[0])
    for piece in pieces[1:-1]:
        start = text.find(piece, position + 1)
        if start < 0:
            return False
        position = start + len(piece)
    return position < len(text) - len(pieces[-1])


# The name and the matched text of each placeholder that will occur again.
_Values = tuple[tuple[str, str], ...]


class _State(NamedTuple):
    """How far a match has come: the next placeholder, and where in the text it starts."""

    placeholder: int
    position: int
    values: _Values


class _RepeatSearch:
    """A depth-first search for a match in which a repeated placeholder has the same value each time."""

    def __init__(self, pieces: tuple[str, ...], names: tuple[str, ...], text: str) -> None:
        self._pieces = pieces
        self._names = names
        self._text = text
        self._last_use = {name: index for index, name in enumerate(names)}
        self._earliest_tried: dict[tuple[int, _Values], int] = {}

    def matches(self) -> bool:
        """Run the search. Raises `TooAmbiguous` after `limits.MATCH_STEPS` steps."""
        steps_left = limits.MATCH_STEPS
        stack = [self._next_states(_State(0, len(self._pieces[0]), ()))]
        while stack:
            state = next(stack[-1], None)
            if state is None:
                stack.pop()
            elif state.placeholder < len(self._names):
                carried = sum(len(value) for _, value in state.values)
                steps_left -= 1 + carried // _CHARACTERS_PER_STEP
                if steps_left < 0:
                    raise TooAmbiguous
                stack.append(self._next_states(state))
            elif state.position == len(self._text):
                return True
        return False

    def _next_states(self, state: _State) -> Iterator[_State]:
        """Return each way to match one more placeholder and the piece after it."""
        name = self._names[state.placeholder]
        value = dict(state.values).get(name)
        if value is not None:
            return self._match_again(state, value)
        if self._last_use[name] == state.placeholder:
            return self._match_only_use(state)
        return self._match_first_use(state, name)

    def _match_again(self, state: _State, value: str) -> Iterator[_State]:
        piece = self._pieces[state.placeholder + 1]
        end = state.position + len(value)
        if self._text.startswith(value, state.position) and self._text.startswith(piece, end):
            still_needed = tuple(
                (name, text) for name, text in state.values if self._last_use[name] > state.placeholder
            )
            yield _State(state.placeholder + 1, end + len(piece), still_needed)

    def _match_only_use(self, state: _State) -> Iterator[_State]:
        # A placeholder that occurs once, and fails from one position, fails from every later one.
        attempt = (state.placeholder, state.values)
        earliest = self._earliest_tried.get(attempt)
        if earliest is not None and earliest <= state.position:
            return
        self._earliest_tried[attempt] = state.position
        piece = self._pieces[state.placeholder + 1]
        for end in self._value_ends(state):
            yield _State(state.placeholder + 1, end + len(piece), state.values)

    def _match_first_use(self, state: _State, name: str) -> Iterator[_State]:
        piece = self._pieces[state.placeholder + 1]
        for end in self._value_ends(state):
            value = self._text[state.position : end]
            yield _State(state.placeholder + 1, end + len(piece), (*state.values, (name, value)))

    def _value_ends(self, state: _State) -> Iterator[int]:
        """Yield each position at which a non-empty value can end, because the next piece starts there."""
        piece = self._pieces[state.placeholder + 1]
        earliest = state.position + 1
        if state.placeholder == len(self._names) - 1:
            # The last piece must end the text.
            earliest = max(earliest, len(self._text) - len(piece))
        end = self._text.find(piece, earliest)
        while end >= 0:
            yield end
            end = self._text.find(piece, end + 1)
