"""Reads YAML as people write it: where a line does not parse, finds the line that was meant."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from refusals.catalog import yaml_quoting
from refusals.catalog.yaml_nodes import Node, YamlSyntaxError, compose
from refusals.model.diagnostics import Finding, Location, Problem, error

_MOST_REPAIRS = 20
_LONGEST_LINE = 2000
# How many lines above a line are searched for the indentation that it should have.
_NEARBY_LINES = 30

_MARKDOWN_FENCE = re.compile("^```")
_CONFLICT_MARKER = re.compile("^(<{7}|={7}|>{7})")
_SPECIAL_SPACE = re.compile("[\u00a0\u2000-\u200b\u202f\u3000]")
_NO_SPACE_AFTER_COLON = re.compile(r"[\w-]+:[^\s/]")
# Causes that the parser's own words would not name.
_HIDDEN_CAUSES = {
    re.compile(r"^ *\t"): "a tab is used for indentation",
    _MARKDOWN_FENCE: "this is a Markdown fence, which is no part of the file",
    _CONFLICT_MARKER: "this is the marker of a merge conflict",
    re.compile(f"(^ *|:){_SPECIAL_SPACE.pattern}"): (
        "a no-break or other special space stands where a plain one is needed"
    ),
}


class _Repair(NamedTuple):
    """The number of the line that is wrong, and what it should be. `new_line` is None if we cannot tell."""

    number: int
    new_line: str | None


def parse(text: str, file: str) -> tuple[Node | None, list[Finding]]:
    """Return the document, or None if it cannot be read, and the findings.

    A line that can be repaired is reported, and then read in its repaired form.
    """
    lines = text.split("\n")
    findings: list[Finding] = []
    for _ in range(_MOST_REPAIRS):
        try:
            node, duplicates = compose("\n".join(lines), file)
        except Problem as problem:
            return None, [*findings, *problem.findings]
        except YamlSyntaxError as failure:
            repair = _find_repair(lines, failure)
            findings.append(_syntax_finding(failure, repair, lines[repair.number - 1], Location(file, text)))
            if repair.new_line is None:
                break
            lines[repair.number - 1] = repair.new_line
        else:
            return node, findings + duplicates
    return None, findings


def _syntax_finding(failure: YamlSyntaxError, repair: _Repair, old_line: str, file: Location) -> Finding:
    if repair.number == failure.line:
        where = Location(file.file, file.text, repair.number, failure.column, width=1)
    else:
        where = Location(file.file, file.text, repair.number)
    reason = _hidden_cause(old_line) or failure.reason
    message = f"this is not the YAML that it looks like: {reason}"
    return error("yaml_syntax", where, message, _fix_for(old_line, repair.new_line))


def _hidden_cause(line: str) -> str | None:
    for pattern, cause in _HIDDEN_CAUSES.items():
        if pattern.search(line):
            return cause
    return None


def _fix_for(old_line: str, new_line: str | None) -> str:
    if new_line is None:
        return "check the indentation, brackets and quotes here, and put text with : # { or , in quotes."
    if new_line.strip() == old_line.strip():
        spaces = len(new_line) - len(new_line.lstrip())
        return f"indent it by {spaces} spaces, and write the line as:\n{new_line}"
    return f"write the line as:\n{new_line}"


def _find_repair(lines: list[str], failure: YamlSyntaxError) -> _Repair:
    """Find the line that is wrong, and a form of it with which parsing gets further."""
    error_line = min(failure.line, len(lines))
    while error_line > 1 and not lines[error_line - 1].strip():
        error_line -= 1
    context_line = min(failure.context_line or error_line, error_line)
    previous_line = max(error_line - 1, 1)
    suspects = list(dict.fromkeys([error_line, context_line, previous_line]))
    for number in suspects:
        if _MARKDOWN_FENCE.match(lines[number - 1]) or _CONFLICT_MARKER.match(lines[number - 1]):
            return _Repair(number, None)
    for number in suspects:
        new_line = _first_working_candidate(lines, number - 1, error_line)
        if new_line is not None:
            return _Repair(number, new_line)
    if failure.unclosed:
        return _Repair(context_line, None)
    return _Repair(error_line, None)


def _first_working_candidate(lines: list[str], index: int, error_line: int) -> str | None:
    if len(lines[index]) > _LONGEST_LINE:
        return None
    for candidate in dict.fromkeys(_candidates(lines, index)):
        repaired = [*lines[:index], candidate, *lines[index + 1 :]]
        if candidate != lines[index] and _parses_past(repaired, error_line):
            return candidate
    return None


def _parses_past(lines: list[str], number: int) -> bool:
    try:
        compose("\n".join(lines), "")
    except YamlSyntaxError as failure:
        # A bracket or quote that is left open on the repaired line only moves the error down.
        return failure.line > number and _parses(lines[:number])
    except Problem:
        return False
    return True


def _parses(lines: list[str]) -> bool:
    try:
        compose("\n".join(lines), "")
    except (YamlSyntaxError, Problem):
        return False
    return True


def _candidates(lines: list[str], index: int) -> Iterator[str]:
    """Yield the lines that the author may have meant, the most likely first."""
    line = _SPECIAL_SPACE.sub(" ", lines[index]).rstrip()
    content = line.lstrip()
    indent = line.removesuffix(content)
    for spaces in dict.fromkeys([indent.replace("\t", "  "), indent.replace("\t", "    ")]):
        yield spaces + content
        yield from yaml_quoting.quoted_forms(spaces + content)
    if _NO_SPACE_AFTER_COLON.match(content):
        yield indent + content.replace(":", ": ", 1)
    # On a tie, the indentation of the keys just above comes first.
    for width in sorted(_indents_above(lines, index), key=lambda width: abs(width - len(indent))):
        yield " " * width + content


def _indents_above(lines: list[str], index: int) -> list[int]:
    """Return the columns at which the keys and the dashes of the lines above start, the nearest line first."""
    widths = []
    for line in reversed(lines[max(0, index - _NEARBY_LINES) : index]):
        if line.strip():
            widths.append(len(line) - len(line.lstrip(" -")))
            widths.append(len(line) - len(line.lstrip(" ")))
    return list(dict.fromkeys(widths))
