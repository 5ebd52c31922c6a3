"""Message templates: `{name}` is a placeholder, `{{name}}` a literal `{name}`, and every other brace is literal."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

from refusals import limits

_PLACEHOLDER = re.compile(r"\{(\{[^\W\d]\w*\})\}|\{([^\W\d]\w*)\}")


class TooAmbiguous(Exception):
    """Repeated placeholders could be matched in more ways than we will try."""


@lru_cache(maxsize=4096)
def split(template: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The literal pieces, and the names that stand between them. There is one more piece than names."""
    pieces, names, position = [""], [], 0
    for found in _PLACEHOLDER.finditer(template):
        pieces[-1] += template[position : found.start()] + (found[1] or "")
        position = found.end()
        if found[2]:
            names.append(found[2])
            pieces.append("")
    pieces[-1] += template[position:]
    return tuple(pieces), tuple(names)


def placeholders(template: str) -> list[str]:
    return list(dict.fromkeys(split(template)[1]))


def escape(text: str) -> str:
    """The template that stands for exactly `text`."""
    return re.sub(r"\{[^\W\d]\w*\}", r"{\g<0>}", text)


def fill(template: str, values: Mapping[str, str]) -> str:
    """Fills each placeholder once: a value is never read as a template."""
    pieces, names = split(template)
    return pieces[0] + "".join(values[name] + piece for name, piece in zip(names, pieces[1:], strict=True))


def matches(template: str, text: str) -> bool:
    """Whether the whole of `text`, trimmed, is the template with non-empty values. May raise `TooAmbiguous`."""
    pieces, names = split(template.strip())
    text = text.strip()
    if not names:
        return text == pieces[0]
    if not text.startswith(pieces[0]) or not text.endswith(pieces[-1]):
        return False
    if not _fits(pieces, text):
        return False
    return len(set(names)) == len(names) or _fits_with_repeats(pieces, names, text)


def _fits(pieces: tuple[str, ...], text: str) -> bool:
    """With all placeholders free, taking each piece as early as it can stand is enough."""
    position = len(pieces[0])
    for piece in pieces[1:-1]:
        found = text.find(piece, position + 1)
        if found < 0:
            return False
        position = found + len(piece)
    return position < len(text) - len(pieces[-1])


_State = tuple[int, int, tuple[tuple[str, str], ...]]


def _fits_with_repeats(pieces: tuple[str, ...], names: tuple[str, ...], text: str) -> bool:
    last_use = {name: index for index, name in enumerate(names)}
    # A free placeholder that fails from one position fails from every later one.
    tried_from: dict[tuple[int, tuple[tuple[str, str], ...]], int] = {}

    def moves(index: int, position: int, bound: tuple[tuple[str, str], ...]) -> Iterator[_State]:
        name, piece = names[index], pieces[index + 1]
        if (value := dict(bound).get(name)) is not None:
            if text.startswith(value, position) and text.startswith(piece, position + len(value)):
                kept = tuple(pair for pair in bound if last_use[pair[0]] > index)
                yield index + 1, position + len(value) + len(piece), kept
            return
        free = last_use[name] == index
        if free and tried_from.get((index, bound), len(text) + 1) <= position:
            return
        if free:
            tried_from[index, bound] = position
        end = position if index < len(names) - 1 else max(position, len(text) - len(piece) - 1)
        while (end := text.find(piece, end + 1)) >= 0:
            yield index + 1, end + len(piece), bound if free else (*bound, (name, text[position:end]))

    stack, budget = [moves(0, len(pieces[0]), ())], limits.MATCH_STEPS
    while stack:
        if (state := next(stack[-1], None)) is None:
            stack.pop()
        elif state[0] < len(names):
            budget -= 1 + sum(len(value) for _, value in state[2]) // 256
            if budget < 0:
                raise TooAmbiguous
            stack.append(moves(*state))
        elif state[1] == len(text):
            return True
    return False
