"""A diff as text, as Markdown for a pull request, and as data."""

from collections.abc import Iterator
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from refusals.diagnostics import shortened, visible
from refusals.diff.change import HEADINGS, Change, Kind
from refusals.diff.compare import Diff, acceptance
from refusals.diff.word_diff import Piece, for_reading

# GitHub takes 65,536 characters in a comment. This counts bytes, and leaves room for the headings.
_MARKDOWN_ROOM = 58_000
_MARKS = {"same": "{}", "old": "[-{}-]", "new": "{{+{}+}}"}
_COUNTED = {"breaking": "breaking", "accepted": "accepted", "other": "otherwise changed"}


def _of_kind(diff: Diff) -> Iterator[tuple[Kind, list[Change]]]:
    for kind, changes in groupby(diff.changes, lambda change: change.kind):
        yield kind, list(changes)


def _count(kind: Kind, changes: list[Change]) -> int:
    return len(changes) if kind in ("breaking", "accepted") else len({change.entry for change in changes})


def tally(diff: Diff) -> str:
    """Breaking changes are counted one by one, and the rest by entry."""
    if diff.base is None:
        number = _count("added", list(diff.changes))
        return f"{number:,} {'entry' if number == 1 else 'entries'}"
    counts = [f"{_count(kind, changes):,} {_COUNTED.get(kind, kind)}" for kind, changes in _of_kind(diff)]
    return ", ".join(counts) or "No changes"


def closing(diff: Diff) -> str:
    against = f" against {diff.base}" if diff.base else ""
    return visible(" ".join([*diff.notes, f"{tally(diff)}{against}."]).replace("\n", " "))


def _pieces(change: Change, *, limited: bool) -> list[Piece]:
    if change.kind in ("added", "retired"):
        return [("same", shortened(change.new or "") if limited else change.new or "")]
    return for_reading(change.old or "", change.new or "", limited=limited)


def as_text(diff: Diff) -> str:
    """All but the breaking changes, which are diagnostics. Old words are in [-…-], and new ones in {+…+}."""
    lines: list[str] = []
    for kind, changes in _of_kind(diff):
        if kind == "breaking":
            continue
        lines += [f"{HEADINGS[kind]}:", ""] if diff.base else []
        for entry, theirs in groupby(changes, lambda change: change.entry):
            lines.append(entry)
            for change in theirs:
                words = "".join(_MARKS[mark].format(text) for mark, text in _pieces(change, limited=False))
                label = change.what + (f' "{change.name}"' if change.name else "")
                said = [f"{label}: {words}" if words else label, *([f"because: {change.reason}"] * bool(change.reason))]
                # The bar keeps the catalog's words from starting a line, where a CI runner would read a command.
                lines += ["  " + text.replace("\n", "\n    | ") for text in said]
            lines.append("")
    return visible("\n".join(lines))


@cache
def _macros() -> Any:
    folder = Path(__file__).with_name("templates")
    environment = Environment(
        loader=FileSystemLoader(folder),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=StrictUndefined,
    )
    environment.filters |= {"visible": visible, "shortened": shortened}
    return environment.get_template("diff.md.jinja").module


def as_markdown(diff: Diff) -> str:
    """A diff fits in a GitHub comment. The list of all wordings is whole."""
    macros, limited, room = _macros(), diff.base is not None, _MARKDOWN_ROOM
    warnings = [finding.message for finding in diff.findings if finding.severity == "warning"]
    blocks = [str(macros.opening(tally(diff), diff.base, [*diff.notes, *warnings][:8]))]
    room -= len(blocks[0].encode(errors="replace"))
    for kind, changes in _of_kind(diff):
        blocks += [str(macros.heading(HEADINGS[kind], kind))] if limited else []
        entry = None
        for number, change in enumerate(changes):
            accept = acceptance(change) if kind == "breaking" else None
            block = str(macros.change(change, _pieces(change, limited=limited), change.entry != entry, accept))
            entry = change.entry
            if limited and (room := room - len(block.encode(errors="replace")) - 2) < 0:
                blocks.append(str(macros.left_out(f"{len(changes) - number:,}")))
                break
            blocks.append(block)
    return "\n\n".join(block.strip() for block in blocks)


def as_data(diff: Diff) -> dict[str, object]:
    members = ("kind", "entry", "what", "name", "old", "new", "key", "reason")
    changes = [
        {member: getattr(change, member) for member in members} | {"file": change.where.file, "line": change.where.line}
        for change in diff.changes
    ]
    return {"base": diff.base, "notes": list(diff.notes), "changes": changes}
