"""Writes a diff as text, as Markdown for a pull request, or as JSON data."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any, Literal, NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from refusals.model.diagnostics import shortened, visible
from refusals.review.diff.change import Change, ChangeKind, Diff
from refusals.review.diff.compare import acceptance_snippet
from refusals.util.word_diff import align

_HEADINGS = {
    ChangeKind.BREAKING: "Breaking changes",
    ChangeKind.ACCEPTED: "Breaking changes accepted on purpose",
    ChangeKind.REWORDED: "Reworded",
    ChangeKind.ADDED: "Added",
    ChangeKind.RETIRED: "Retired",
    ChangeKind.OTHER: "Other changes",
}
_TEXT_MARKS = {"same": "{}", "old": "[-{}-]", "new": "{{+{}+}}"}
# GitHub takes 65,536 characters in a comment. This counts bytes, and leaves room for the headings.
_MAX_MARKDOWN_BYTES = 58_000
_MAX_MARKDOWN_NOTES = 8
_BLOCK_SEPARATOR = "\n\n"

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


def closing_line(diff: Diff) -> str:
    """Write the last line of a report: the notes, and how much changed."""
    summary = _summary(diff)
    if diff.base:
        summary += f" against {diff.base}"
    line = " ".join([*diff.notes, f"{summary}."])
    return visible(line.replace("\n", " "))


def _summary(diff: Diff) -> str:
    """Breaking changes are counted one by one, and the rest by entry."""
    if diff.base is None:
        number = _count_entries(diff.changes)
        noun = "entry" if number == 1 else "entries"
        return f"{number:,} {noun}"
    counts = []
    for kind, changes in _by_kind(diff):
        if kind in (ChangeKind.BREAKING, ChangeKind.ACCEPTED):
            counts.append(f"{len(changes):,} {kind.value}")
        elif kind is ChangeKind.OTHER:
            counts.append(f"{_count_entries(changes):,} otherwise changed")
        else:
            counts.append(f"{_count_entries(changes):,} {kind.value}")
    return ", ".join(counts) or "No changes"


def _count_entries(changes: Sequence[Change]) -> int:
    return len({change.entry for change in changes})


def _by_kind(diff: Diff) -> Iterator[tuple[ChangeKind, list[Change]]]:
    for kind, changes in groupby(diff.changes, lambda change: change.kind):
        yield kind, list(changes)


def as_text(diff: Diff) -> str:
    """Write all but the breaking changes, which are diagnostics. Old words are in [-…-], and new ones in {+…+}."""
    lines = []
    for kind, changes in _by_kind(diff):
        if kind is ChangeKind.BREAKING:
            continue
        if diff.base:
            lines += [f"{_HEADINGS[kind]}:", ""]
        for entry, changes_to_entry in groupby(changes, lambda change: change.entry):
            lines.append(entry)
            for change in changes_to_entry:
                lines.append(_indented(_change_as_text(change)))
                if change.reason:
                    lines.append(_indented(f"because: {change.reason}"))
            lines.append("")
    return visible("\n".join(lines))


def _change_as_text(change: Change) -> str:
    text = change.what
    if change.name:
        text += f' "{change.name}"'
    marked = "".join(_TEXT_MARKS[mark].format(words) for mark, words in _pieces(change, limited=False))
    if marked:
        text += f": {marked}"
    return text


def _indented(text: str) -> str:
    # The bar keeps the catalog's text from starting a line, where a CI runner would read it as a command.
    return "  " + text.replace("\n", "\n    | ")


def as_markdown(diff: Diff) -> str:
    """Write a report that fits in a GitHub comment. The list of all wordings is never cut short."""
    macros = _macros()
    limited = diff.base is not None
    warnings = [finding.message for finding in diff.findings if finding.severity == "warning"]
    notes = [*diff.notes, *warnings][:_MAX_MARKDOWN_NOTES]
    opening = str(macros.opening(_summary(diff), diff.base, notes))
    blocks = [opening]
    room = _MAX_MARKDOWN_BYTES - _size(opening)
    for kind, changes in _by_kind(diff):
        if limited:
            blocks.append(str(macros.heading(_HEADINGS[kind], kind is ChangeKind.REWORDED)))
        for index, change in enumerate(changes):
            starts_entry = index == 0 or change.entry != changes[index - 1].entry
            block = _change_as_markdown(change, starts_entry=starts_entry, limited=limited)
            room -= _size(block) + len(_BLOCK_SEPARATOR)
            if limited and room < 0:
                blocks.append(str(macros.left_out(f"{len(changes) - index:,}")))
                break
            blocks.append(block)
    return _BLOCK_SEPARATOR.join(block.strip() for block in blocks)


def _change_as_markdown(change: Change, *, starts_entry: bool, limited: bool) -> str:
    acceptance = None
    if change.kind is ChangeKind.BREAKING:
        acceptance = acceptance_snippet(change)
    return str(_macros().change(change, _pieces(change, limited=limited), starts_entry, acceptance))


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


@cache
def _macros() -> Any:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=StrictUndefined,
    )
    environment.filters |= {"visible": visible, "shortened": shortened}
    return environment.get_template("diff.md.jinja").module


def as_json_data(diff: Diff) -> dict[str, object]:
    """Return the members that `--format json` adds to the usual report."""
    changes = [_change_as_json_data(change) for change in diff.changes]
    return {"base": diff.base, "notes": list(diff.notes), "changes": changes}


def _change_as_json_data(change: Change) -> dict[str, object]:
    return {
        "kind": change.kind.value,
        "entry": change.entry,
        "what": change.what,
        "name": change.name,
        "old": change.old,
        "new": change.new,
        "key": change.accept_key,
        "reason": change.reason,
        "file": change.where.file,
        "line": change.where.line,
    }


def _pieces(change: Change, *, limited: bool) -> list[Piece]:
    """Mark the changed words, and leave out long unchanged parts. If `limited`, long changes are cut short too."""
    new = change.new or ""
    if change.kind in (ChangeKind.ADDED, ChangeKind.RETIRED):
        return [Piece("same", shortened(new) if limited else new)]
    pieces = mark_changes(change.old or "", new)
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


def _aligned(old: Sequence[str], new: Sequence[str]) -> list[tuple[str, str]]:
    return [("".join(old[part.old]), "".join(new[part.new])) for part in align(old, new)]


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
