"""What we report to a user: a finding, the place that it points to, and its form as text."""

import re
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

# Blocks of text, each with its label.
Details = tuple[tuple[str, str], ...]
# A warning fails a run only under `--strict`, and a note never does.
Severity = Literal["error", "warning", "note"]

_MOST_LISTED_CHOICES = 40
_LEAST_SIMILARITY = 0.7
# Of a long line, a finding shows only the part around its column.
_LONGEST_EXCERPT = 200
_LAST_SHOWN_COLUMN = 120
_SHOWN_BEFORE_COLUMN = 60
# Control characters, line separators, marks that change the direction of text, and halves of surrogate pairs.
_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Location(Struct, frozen=True, gc=False):
    """A place in a file. `text` is the whole file's. For a mapping, `keys` holds the line and column of each key."""

    file: str | None = None
    text: str = ""
    line: int | None = None
    column: int = 1
    width: int = 0
    keys: dict[str, tuple[int, int]] = {}

    def at(self, key: str) -> "Location":
        """Return the place of `key`, or this place if the key is not written."""
        if key not in self.keys:
            return self
        line, column = self.keys[key]
        return Location(self.file, self.text, line, column, len(key))

    def find(self, snippet: str) -> "Location":
        """Return the first place of `snippet` from here on, or this place if there is none."""
        pattern = re.compile(re.escape(snippet) + r"(?![\w-])")
        first_line = self.line or 1
        start = self.column - 1
        for number, line in enumerate(self.text.split("\n")[first_line - 1 :], first_line):
            found = pattern.search(line, start)
            if found:
                return Location(self.file, self.text, number, found.start() + 1, len(snippet))
            start = 0
        return self

    def __repr__(self) -> str:
        return f"<{self.file}:{self.line}:{self.column}>"


NOWHERE = Location()


class Finding(Struct, frozen=True, kw_only=True):
    """One diagnostic. `excerpt` is the line that it points to. `details` are blocks such as the call and the reply."""

    code: str
    severity: Severity
    file: str | None
    line: int | None
    column: int | None
    message: str
    fix: str
    width: int = 0
    excerpt: str = ""
    details: Details = ()


class Problem(Exception):
    """Stops the current work, with findings that say why."""

    def __init__(self, *findings: Finding) -> None:
        super().__init__(*findings)
        self.findings = findings

    def __str__(self) -> str:
        return "\n\n".join(as_text(finding) for finding in self.findings)


def error(code: str, where: Location, message: str, fix: str, details: Details = ()) -> Finding:
    """Make an error. Pass `code` as a literal: a test reads the codes from the source."""
    return _finding(code, "error", where, message, fix, details)


def warning(code: str, where: Location, message: str, fix: str, details: Details = ()) -> Finding:
    """Make a warning. Pass `code` as a literal: a test reads the codes from the source."""
    return _finding(code, "warning", where, message, fix, details)


def _finding(code: str, severity: Severity, where: Location, message: str, fix: str, details: Details) -> Finding:
    return Finding(
        code=code,
        severity=severity,
        file=where.file,
        line=where.line,
        column=where.column if where.line else None,
        message=message,
        fix=fix,
        width=where.width,
        excerpt=_line_at(where),
        details=details,
    )


def _line_at(where: Location) -> str:
    if not where.line:
        return ""
    lines = where.text.split("\n", where.line)
    if where.line > len(lines):
        return ""
    return lines[where.line - 1]


def has_errors(findings: Iterable[Finding]) -> bool:
    """Tell whether any finding is an error, and not only a warning."""
    return any(finding.severity == "error" for finding in findings)


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    """Sort findings by file, line and column, and drop the duplicates."""
    unique = dict.fromkeys(findings)
    return sorted(unique, key=lambda finding: (finding.file or "", finding.line or 0, finding.column or 0))


def nearest(word: str, choices: Iterable[str], count: int = 1) -> list[str]:
    """Return up to `count` choices for which `word` may be a typo, the most likely first. Letter case is ignored."""
    from difflib import get_close_matches  # Only a failing run pays for the import.

    by_lower_case = {choice.lower(): choice for choice in choices}
    matches = get_close_matches(word.lower(), by_lower_case, count, _LEAST_SIMILARITY)
    return [by_lower_case[match] for match in matches]


def suggest_choice(word: str, choices: Iterable[str], noun: str = "choices") -> str:
    """Write a fix that names the choice nearest to `word` and, if the choices are few, all of them."""
    choices = list(choices)
    if not choices:
        return f"there are no {noun}."
    can_list = len(choices) <= _MOST_LISTED_CHOICES
    similar = nearest(word, choices)
    if similar and can_list and len(choices) > 1:
        return f'did you mean "{similar[0]}"? The {noun}: {", ".join(choices)}.'
    if similar:
        return f'did you mean "{similar[0]}"?'
    if can_list:
        return f"use one of the {noun}: {', '.join(choices)}."
    return f"use one of the {len(choices)} {noun}."


def visible(text: str) -> str:
    """Escape the control characters, so that they cannot act on a terminal. Tabs and line feeds stay."""
    return _INVISIBLE.sub(lambda found: ascii(found[0])[1:-1], text)


def shortened(text: str, lines: int = 30, characters: int = 2400) -> str:
    """Cut a long text, and end it with a mark that says how much is left out."""
    kept = "\n".join(text[:characters].split("\n")[:lines])
    if kept == text:
        return text
    return f"{kept}\n[… {len(text) - len(kept):,} more characters]"


def as_text(finding: Finding) -> str:
    """Write a finding as the terminal and a build log show it."""
    margin = " " * len(str(finding.line or " "))
    message = shortened(finding.message).replace("\n", f"\n{margin} | ")
    lines = [f"{finding.severity}[{finding.code}]: {message}"]
    if finding.file:
        place = (finding.file.replace("\n", "\\n"), finding.line, finding.column)
        lines.append(f"{margin}--> " + ":".join(str(part) for part in place if part))
    if finding.excerpt.strip():
        excerpt, underline = _underlined_excerpt(finding)
        lines += [f"{margin} |", f"{finding.line} | {excerpt}", f"{margin} | {underline}"]
    label_width = max((len(label) + 1 for label, _ in finding.details), default=0)
    for label, text in finding.details:
        lines.append(_note(margin, f"{label}:".ljust(label_width), text.rstrip() or "(empty)"))
    lines.append(_note(margin, "fix:", finding.fix))
    lines.append(_note(margin, "more:", f"refusals explain {finding.code}"))
    return visible("\n".join(lines))


def _note(margin: str, label: str, text: str) -> str:
    # The bar keeps a tool's words from starting a line, where a CI runner would read them as a command.
    line_start = f"\n{margin} | {' ' * len(label)} "
    return f"{margin} = {label} " + shortened(text).replace("\n", line_start)


def _underlined_excerpt(finding: Finding) -> tuple[str, str]:
    """Return the excerpt as it is shown, and the line of ^ to put under it."""
    line = finding.excerpt.replace("\t", " ").rstrip()
    start = (finding.column or 1) - 1
    if start > _LAST_SHOWN_COLUMN:
        line = "…" + line[start - _SHOWN_BEFORE_COLUMN :]
        start = 1 + _SHOWN_BEFORE_COLUMN
    if len(line) > _LONGEST_EXCERPT:
        line = line[:_LONGEST_EXCERPT] + "…"
    width = len(line) - start
    if finding.width:
        width = min(width, finding.width)
    indent = " " * len(visible(line[:start]))
    return line, indent + "^" * max(1, width)
