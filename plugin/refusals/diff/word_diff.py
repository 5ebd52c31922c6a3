"""Marks the words that differ between two texts."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Literal

Mark = Literal["same", "old", "new"]
Piece = tuple[Mark, str]

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = re.compile(r"\{\w+\}|(?:[^\W\u3040-\u9fff]|(?<=\w)['\u2019-](?=\w))+|\s+|.", re.DOTALL)
# The matcher's time grows with the product of the two lengths.
_MOST_PAIRS = 1_000_000
_CONTEXT = 100
_LONGEST_PIECE = 1200
_MOST_CHARACTERS = 5000


def marked(old: str, new: str) -> list[Piece]:
    """The pieces of both texts, in order. Without the "new" ones they are `old`, and the other way round."""
    pieces: list[Piece] = []
    for was, now in _stretches(old.splitlines(keepends=True), new.splitlines(keepends=True)):
        for first, second in [(was, now)] if was == now else _stretches(_WORD.findall(was), _WORD.findall(now)):
            pieces += [("same", first)] if first == second else [("old", first), ("new", second)]
    return _joined(pieces)


def _stretches(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[str, str]]:
    start, end, shorter = 0, 0, min(len(old), len(new))
    while start < shorter and old[start] == new[start]:
        start += 1
    while end < shorter - start and old[-end - 1] == new[-end - 1]:
        end += 1
    first, second = old[start : len(old) - end], new[start : len(new) - end]
    yield "".join(old[:start]), "".join(new[:start])
    if len(first) * len(second) > _MOST_PAIRS:
        yield "".join(first), "".join(second)
    else:
        for _, a, b, c, d in SequenceMatcher(str.isspace, first, second).get_opcodes():
            yield "".join(first[a:b]), "".join(second[c:d])
    yield "".join(old[len(old) - end :]), "".join(new[len(new) - end :])


def _joined(pieces: list[Piece]) -> list[Piece]:
    """Changes with only a space between them read better as one."""
    pieces = [piece for piece in pieces if piece[1]]
    out: list[Piece] = []
    waiting = {"old": "", "new": ""}
    for index, (mark, text) in enumerate([*pieces, ("same", "")]):
        following = pieces[index + 1][0] if index + 1 < len(pieces) else "same"
        if mark != "same":
            waiting[mark] += text
        elif text == " " and any(waiting.values()) and following != "same":
            waiting = {side: held + text for side, held in waiting.items()}
        else:
            out += [piece for piece in (("old", waiting["old"]), ("new", waiting["new"])) if piece[1]]
            waiting = {"old": "", "new": ""}
            if out and out[-1][0] == "same":
                text = out.pop()[1] + text
            out += [("same", text)] if text else []
    return out


def for_reading(old: str, new: str, *, limited: bool) -> list[Piece]:
    """Like `marked`, with long unchanged stretches left out. If `limited`, long changes are cut short too."""
    pieces, out, room = marked(old, new), list[Piece](), _MOST_CHARACTERS
    for index, (mark, text) in enumerate(pieces):
        if limited and room < 0:
            return [*out, ("same", " [… more changes]")]
        if mark == "same" and len(text) > 3 * _CONTEXT:
            lead = text[:_CONTEXT].rsplit(" ", 1)[0] + " " if index else ""
            text = lead + "[…]" + (" " + text[-_CONTEXT:].split(" ", 1)[-1] if index + 1 < len(pieces) else "")
        elif limited and len(text) > _LONGEST_PIECE:
            text = f"{text[:_LONGEST_PIECE]} [… {len(text) - _LONGEST_PIECE:,} more characters]"
        elif mark != "same" and text.isspace():
            text = text.replace(" ", "␣").replace("\t", "⇥").replace("\n", "↵")
        out.append((mark, text))
        room -= len(text) + 20
    return out
