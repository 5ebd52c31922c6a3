"""Marks the words that differ between two texts."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from refusals.util.word_diff import align

_TOKEN = re.compile(
    r"""
    \{\w+\}                                                # A placeholder.
    | (?:[^\W\u3040-\u9fff] | (?<=\w)['\u2019-](?=\w))+    # A word, with its apostrophes and hyphens.
    | \s+
    | .                                                    # Also Chinese and Japanese, which have no spaces.
    """,
    re.DOTALL | re.VERBOSE,
)

# These are in characters.
_CONTEXT = 100
_MAX_PIECE = 1200
_MAX_TOTAL = 5000
_MARKUP_PER_PIECE = 20


class Piece(NamedTuple):
    """A part of a text that is in both versions ("same"), or only in the "old" or the "new" one."""

    mark: Literal["same", "old", "new"]
    text: str


def mark_changes(old: str, new: str) -> list[Piece]:
    """Split both texts into pieces, in order. Without the "new" pieces they give `old`, and the other way round."""
    pieces = []
    for old_lines, new_lines in _aligned(old.splitlines(keepends=True), new.splitlines(keepends=True)):
        if old_lines == new_lines:
            pieces.append(Piece("same", old_lines))
            continue
        for old_words, new_words in _aligned(_TOKEN.findall(old_lines), _TOKEN.findall(new_lines)):
            if old_words == new_words:
                pieces.append(Piece("same", old_words))
            else:
                pieces += [Piece("old", old_words), Piece("new", new_words)]
    return _merged([piece for piece in pieces if piece.text])


def _aligned(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield each part of `old` with the part of `new` that takes its place. Either may be empty."""
    for part in align(old, new):
        yield "".join(old[part.old]), "".join(new[part.new])


def _merged(pieces: list[Piece]) -> list[Piece]:
    """Join neighbouring pieces. Two changes with only a space between them are easier to read as one."""
    merged: list[Piece] = []
    removed = ""
    added = ""
    for index, piece in enumerate(pieces):
        change_follows = index + 1 < len(pieces) and pieces[index + 1].mark != "same"
        if piece.mark == "old":
            removed += piece.text
        elif piece.mark == "new":
            added += piece.text
        elif piece.text == " " and (removed or added) and change_follows:
            removed += " "
            added += " "
        else:
            _extend(merged, Piece("old", removed), Piece("new", added), piece)
            removed = ""
            added = ""
    _extend(merged, Piece("old", removed), Piece("new", added))
    return merged


def _extend(merged: list[Piece], *pieces: Piece) -> None:
    """Append the pieces that are not empty, and join each to the last one if it has the same mark."""
    for piece in pieces:
        if merged and merged[-1].mark == piece.mark:
            merged[-1] = Piece(piece.mark, merged[-1].text + piece.text)
        elif piece.text:
            merged.append(piece)


def pieces_for_display(old: str, new: str, *, limited: bool) -> list[Piece]:
    """Like `mark_changes`, with long unchanged parts left out. If `limited`, long changes are cut short too."""
    pieces = mark_changes(old, new)
    shown = []
    room = _MAX_TOTAL
    for index, (mark, text) in enumerate(pieces):
        if limited and room < 0:
            shown.append(Piece("same", " [… more changes]"))
            break
        if mark == "same" and len(text) > 3 * _CONTEXT:
            text = _context_only(text, after_change=index > 0, before_change=index + 1 < len(pieces))
        elif limited and len(text) > _MAX_PIECE:
            text = f"{text[:_MAX_PIECE]} [… {len(text) - _MAX_PIECE:,} more characters]"
        elif mark != "same" and text.isspace():
            text = text.replace(" ", "␣").replace("\t", "⇥").replace("\n", "↵")
        shown.append(Piece(mark, text))
        room -= len(text) + _MARKUP_PER_PIECE
    return shown


def _context_only(text: str, *, after_change: bool, before_change: bool) -> str:
    """Keep only the whole words that are next to a change."""
    parts = []
    if after_change:
        parts.append(text[:_CONTEXT].rsplit(" ", 1)[0])
    parts.append("[…]")
    if before_change:
        parts.append(text[-_CONTEXT:].split(" ", 1)[-1])
    return " ".join(parts)
