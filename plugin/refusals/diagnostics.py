"""All that we tell a user: a finding, and the place it points to."""

import re
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

Details = tuple[tuple[str, str], ...]

_LISTED = 40


class Location(Struct, frozen=True, gc=False):
    """A place in a file. For a mapping, `keys` holds the line and column of each key."""

    file: str | None = None
    text: str = ""
    line: int | None = None
    column: int = 1
    width: int = 0
    keys: dict[str, tuple[int, int]] = {}

    def at(self, key: str) -> "Location":
        """The place of `key`, or this place if the key is not written."""
        if key not in self.keys:
            return self
        return Location(self.file, self.text, *self.keys[key], width=len(key))

    def find(self, snippet: str) -> "Location":
        """The first place of `snippet` from here on, or this place."""
        first = self.line or 1
        pattern = re.compile(re.escape(snippet) + r"(?![\w-])")
        for number, line in enumerate(self.text.split("\n")[first - 1 :], first):
            if found := pattern.search(line, self.column - 1 if number == first else 0):
                return Location(self.file, self.text, number, found.start() + 1, len(snippet))
        return self

    def __repr__(self) -> str:
        return f"<{self.file}:{self.line}:{self.column}>"


NOWHERE = Location()


class Finding(Struct, frozen=True, kw_only=True):
    """One diagnostic. `details` are labelled blocks, such as the call and the reply."""

    code: str
    severity: Literal["error", "warning"]
    file: str | None
    line: int | None
    column: int | None
    message: str
    fix: str
    width: int = 0
    excerpt: str = ""
    details: Details = ()


class Problem(Exception):
    """Stops the work at hand with findings that say why."""

    def __init__(self, *findings: Finding) -> None:
        super().__init__(*findings)
        self.findings = findings

    def __str__(self) -> str:
        return "\n\n".join(as_text(finding) for finding in self.findings)


def error(code: str, where: Location, message: str, fix: str, details: Details = ()) -> Finding:
    """Pass `code` as a literal: a test reads the codes from the source."""
    return _finding(code, "error", where, message, fix, details)


def warning(code: str, where: Location, message: str, fix: str, details: Details = ()) -> Finding:
    """Pass `code` as a literal: a test reads the codes from the source."""
    return _finding(code, "warning", where, message, fix, details)


def _finding(
    code: str, severity: Literal["error", "warning"], where: Location, message: str, fix: str, details: Details
) -> Finding:
    lines = where.text.split("\n", where.line) if where.line else []
    return Finding(
        code=code,
        severity=severity,
        file=where.file,
        line=where.line,
        column=where.column if where.line else None,
        message=message,
        fix=fix,
        width=where.width,
        excerpt=lines[where.line - 1] if where.line and where.line <= len(lines) else "",
        details=details,
    )


def has_errors(findings: Iterable[Finding]) -> bool:
    return any(finding.severity == "error" for finding in findings)


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    """By file and line, each once."""
    return sorted(dict.fromkeys(findings), key=lambda f: (f.file or "", f.line or 0, f.column or 0))


def nearest(word: str, choices: Iterable[str], count: int = 1) -> list[str]:
    """The choices that `word` is most likely a slip for, whatever the letter case."""
    from difflib import get_close_matches  # Only a failing run pays for the import.

    folded = {choice.lower(): choice for choice in choices}
    return [folded[match] for match in get_close_matches(word.lower(), folded, count, 0.7)]


def choose(word: str, choices: Iterable[str], noun: str = "choices") -> str:
    """A fix that names the nearest choice and, if they are few, all of them."""
    choices = list(choices)
    parts = [f'did you mean "{match}"?' for match in nearest(word, choices)]
    if not choices:
        parts.append(f"there are no {noun}.")
    elif len(choices) <= _LISTED and len(choices) > len(parts):
        parts.append(f"{'The' if parts else 'use one of the'} {noun}: {', '.join(choices)}.")
    return " ".join(parts) or f"use one of the {len(choices)} {noun}."


_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def visible(text: str) -> str:
    """Text whose control characters cannot act on a terminal. Tabs and line feeds stay."""
    return _INVISIBLE.sub(lambda found: ascii(found[0])[1:-1], text)


def shortened(text: str, lines: int = 30, characters: int = 2400) -> str:
    """The start of a long text, with a mark that says how much is left out."""
    kept = "\n".join(text[:characters].split("\n")[:lines])
    return text if kept == text else f"{kept}\n[… {len(text) - len(kept):,} more characters]"


def as_text(finding: Finding) -> str:
    """A finding as the terminal and a build log show it."""
    pad = " " * len(str(finding.line or " "))
    message = shortened(finding.message).replace("\n", f"\n{pad} | ")
    out = [f"{finding.severity}[{finding.code}]: {message}"]
    if finding.file:
        place = (finding.file.replace("\n", "\\n"), finding.line, finding.column)
        out.append(f"{pad}--> " + ":".join(str(part) for part in place if part))
    if finding.excerpt.strip():
        excerpt, marker = _underlined(finding)
        out += [f"{pad} |", f"{finding.line} | {excerpt}", f"{pad} | {marker}"]
    widest = max((len(label) for label, _ in finding.details), default=0)
    notes = [(f"{label}:".ljust(widest + 1), text.rstrip() or "(empty)") for label, text in finding.details]
    for label, text in [*notes, ("fix:", finding.fix), ("more:", f"refusals explain {finding.code}")]:
        # The bar keeps a tool's words from starting a line, where a CI runner would read them as a command.
        out.append(f"{pad} = {label} " + shortened(text).replace("\n", f"\n{pad} | {' ' * len(label)} "))
    return visible("\n".join(out))


def _underlined(finding: Finding) -> tuple[str, str]:
    line, column = finding.excerpt.replace("\t", " ").rstrip(), (finding.column or 1) - 1
    if column > 120:
        line, column = "…" + line[column - 60 :], 61
    if len(line) > 200:
        line = line[:200] + "…"
    rest = len(line) - column
    return line, " " * len(visible(line[:column])) + "^" * max(1, min(finding.width or rest, rest))
